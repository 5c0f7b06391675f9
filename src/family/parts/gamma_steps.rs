//! Differences of gamma functions that do not cancel when the step is small beside the start.

use crate::math::special::ln_minus_digamma;
use crate::math::{Real, deviance, gamma_peak, ln, ln_1p_ratio};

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

/// `ln(Γ(a + step) / Γ(a))`, which is ln E G^step for a gamma variable G. It is ∞ where that mean diverges.
pub(crate) fn ln_gamma_ratio<R: Real>(a: R, step: R) -> R {
    if a + step > 0.0 {
        deviance(a + step, a) + (gamma_peak(a) - gamma_peak(a + step)) + step * ln(a)
    } else {
        R::of(f64::INFINITY)
    }
}
