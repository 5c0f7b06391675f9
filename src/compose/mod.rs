//! Distributions built from distributions.
//!
//! A wrapper's law calls the law inside it on each tile, through a pointer, so it is compiled once for each float type
//! whatever it wraps. Its slots are those of what it wraps, and then its own.

mod blend;
mod bounded;
mod cdf;
mod censored;
mod components;
mod compound;
mod discretized;
mod folded;
mod hidden_markov;
mod image;
mod independent;
mod loss_grid;
mod mixture;
mod order_statistic;
mod rescaled;
mod transformed;
mod truncated;
mod zero_inflated;

pub use censored::Censored;
pub use compound::Compound;
pub use discretized::Discretized;
pub use folded::Folded;
pub use hidden_markov::HiddenMarkov;
pub use independent::Independent;
pub use mixture::Mixture;
pub use order_statistic::OrderStatistic;
pub use transformed::Transformed;
pub use truncated::Truncated;
pub use zero_inflated::{Hurdle, ZeroInflated};
