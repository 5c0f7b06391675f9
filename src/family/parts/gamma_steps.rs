//! Differences of gamma functions that do not cancel when the step is small beside the start.

use crate::math::special::ln_minus_digamma;
use crate::math::{Real, gamma_peak, ln_1p_ratio};

/// `ln(Γ(a + step) / (Γ(a) a^step))`, which tends to 0 as `a` grows.
pub(crate) fn ln_gamma_step<R: Real>(a: R, step: R) -> R {
    let (plain, size) = (a.plain(), step.plain());
    let value = (plain + size) * ln_1p_ratio(size, plain) - size + (gamma_peak(plain) - gamma_peak(plain + size));
    // The step is a constant wherever this is used.
    a.chain(value, if R::DUAL { digamma_step(plain, size) - size / plain } else { value })
}

/// `ψ(a + step) − ψ(a)`.
#[inline(always)]
pub(crate) fn digamma_step<R: Real>(a: R, step: R) -> R {
    if step == 0.0 { step } else { ln_1p_ratio(step, a) + (ln_minus_digamma(a) - ln_minus_digamma(a + step)) }
}
