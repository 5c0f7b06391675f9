//! Univariate families whose tails and quantiles have closed forms, and so run on the vector kernels.

mod bernoulli;
mod exponential;
mod normal;
mod span;
mod uniform;

pub use bernoulli::Bernoulli;
pub use exponential::Exponential;
pub use normal::Normal;
pub use uniform::Uniform;

use crate::math::{Level, Real};

/// The cumulative hazard `−ln sf` at a level, or NaN where it underflows and `log_hazard` must serve.
#[inline(always)]
fn hazard<R: Real>(level: Level<R>) -> R {
    let hazard = -level.log_sf();
    if hazard < R::TINY { R::of(f64::NAN) } else { hazard }
}
