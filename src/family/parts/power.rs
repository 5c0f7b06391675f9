//! Moments of a power of a positive variable, which several families are.

use crate::family::Moments;
use crate::math::Side;
use crate::math::{Level, abs, exp, exp_m1, exp_m1_over, ln_1m_exp, min};
use crate::numeric::expectation;

/// The moments of `exp(t·Y) / t`, given Y's cumulant generating function and its quantile function. The mean is that of
/// `exp(t·Y)`, and at t = 0 the rest are Y's own.
#[inline]
pub(crate) fn moments_over_exponent(
    t: f64,
    cumulant: &dyn Fn(f64) -> f64,
    quantile: &dyn Fn(Level<f64>) -> f64,
) -> Moments {
    let ln_mean = cumulant(t);
    if cumulant(2.0 * t) - 2.0 * ln_mean < 0.01 {
        // Raw moments cancel when the spread is small, so integrate the distance from the median.
        let median = quantile(Level::new(0.5, Side::CDF));
        let moments =
            Moments::numeric(&|f| expectation(quantile, &|y| f((y - median) * exp_m1_over(t * (y - median)))));
        return Moments::from_stddev(
            exp(ln_mean),
            exp(t * median) * moments.stddev,
            moments.skewness,
            moments.kurtosis,
        );
    }
    moments_from_cumulant(t, cumulant)
}

/// [`moments_over_exponent`] from the raw moments alone, which cancel if the spread is small.
pub(crate) fn moments_from_cumulant(t: f64, cumulant: &dyn Fn(f64) -> f64) -> Moments {
    let ln_mean = cumulant(t);
    let [second, third, fourth] = [2.0, 3.0, 4.0].map(|order| cumulant(order * t) - order * ln_mean);
    if ln_mean == f64::INFINITY {
        return Moments::new(ln_mean, ln_mean, ln_mean, ln_mean);
    }
    // Each term is scaled before it is exponentiated, since the raw moments overflow long before these do.
    let ln_variance = second + ln_1m_exp(-second);
    let term = |ln_moment: f64, order: f64| exp(ln_moment + ln_1m_exp(-ln_moment) - 0.5 * order * ln_variance);
    let skewness = term(third, 3.0) - 3.0 * term(second, 3.0);
    let kurtosis = term(fourth, 4.0) * (1.0 - 4.0 * exp_m1(-third) / exp_m1(-fourth) * exp(third - fourth))
        + 6.0 * term(second, 4.0);
    Moments::from_stddev(exp(ln_mean), exp(ln_mean + 0.5 * ln_variance) / abs(t), skewness * t.signum(), kurtosis - 3.0)
}

/// The moments of `exp(t·Y)` for t > 0.
#[inline]
pub(crate) fn exponential_moments(
    t: f64,
    cumulant: &dyn Fn(f64) -> f64,
    quantile: &dyn Fn(Level<f64>) -> f64,
) -> Moments {
    // Every moment has overflowed or underflowed by this limit, which keeps the cumulants finite.
    let t = min(t, 1e300);
    let moments = moments_over_exponent(t, cumulant, quantile);
    Moments::from_stddev(moments.mean, moments.stddev * t, moments.skewness, moments.kurtosis)
}

/// The moments of `exp(Y / power)`, for a power of either sign.
pub(crate) fn root_moments(power: f64, cumulant: &dyn Fn(f64) -> f64, quantile: &dyn Fn(Level<f64>) -> f64) -> Moments {
    let signed = |level: Level<f64>| if power < 0.0 { -quantile(level.swapped()) } else { quantile(level) };
    exponential_moments(1.0 / power.abs(), &|t| cumulant(t * power.signum()), &signed)
}
