//! Distributions built from distributions.
//!
//! A wrapper holds a [`DynDistribution`](crate::DynDistribution) and works on whole arrays, so it is compiled once for
//! each float type whatever it wraps.

mod base;
mod cdf;
mod censored;
mod chosen;
mod components;
mod independent;
mod kl;
mod mixture;
mod moments;
mod rule;
mod tails;
mod transformed;
mod truncated;
mod window;
mod zero_inflated;

pub use censored::Censored;
pub use independent::Independent;
pub use kl::{
    KlEstimate, cross_entropy, kl_divergence, kl_divergence_grad, kl_divergence_grad_weighted, kl_monte_carlo,
    kl_monte_carlo_keyed,
};
pub use mixture::Mixture;
pub use transformed::Transformed;
pub use truncated::Truncated;
pub use zero_inflated::ZeroInflated;
