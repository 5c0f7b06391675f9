//! Differences of gamma functions that do not cancel when the step is small beside the start.

use crate::math::special::ln_minus_digamma;
use crate::math::{gamma_peak, ln_1p_ratio};

/// `ln(Γ(a + step) / (Γ(a) a^step))`, which tends to 0 as `a` grows.
#[inline]
pub(super) fn ln_gamma_step(a: f64, step: f64) -> f64 {
    (a + step) * ln_1p_ratio(step, a) - step + (gamma_peak(a) - gamma_peak(a + step))
}

/// `ψ(a + step) − ψ(a)`.
#[inline]
pub(super) fn digamma_step(a: f64, step: f64) -> f64 {
    if step == 0.0 { 0.0 } else { ln_1p_ratio(step, a) + (ln_minus_digamma(a) - ln_minus_digamma(a + step)) }
}
