//! Distributions built from distributions.
//!
//! A wrapper's law calls the law inside it on each tile, through a pointer, so it is compiled once for each float type
//! whatever it wraps. Its slots are those of what it wraps, and then its own.

mod blend;
mod bounded;
mod cdf;
mod censored;
mod components;
mod image;
mod independent;
mod mixture;
mod transformed;
mod truncated;
mod zero_inflated;

pub use censored::Censored;
pub use independent::Independent;
pub use mixture::Mixture;
pub use transformed::Transformed;
pub use truncated::Truncated;
pub use zero_inflated::ZeroInflated;
