//! Numerical integration.

use crate::math::special::LEGENDRE;
use crate::math::{Level, Real, Side, exp, sigmoid};
use std::f64::consts::FRAC_PI_2;

/// The integral of `f` from `from` to `to`, by the 24-point Gauss–Legendre rule.
#[inline(always)]
pub(crate) fn gauss_legendre<R: Real>(f: impl Fn(f64) -> R, from: f64, to: f64) -> R {
    let half = (to - from) / 2.0;
    let middle = from + half;
    let pair = |&(node, weight): &(f64, f64)| (f(middle - half * node) + f(middle + half * node)) * weight;
    LEGENDRE.iter().map(pair).fold(R::of(0.0), |sum, term| sum + term) * half
}

/// E f(X), as the integral of `f(quantile(p))` by the tanh-sinh rule of Takahasi and Mori (1974).
///
/// Each half of the range is reached through its own tail. The step is halved until the sum settles, which takes about
/// 130 quantiles for a smooth distribution and never more than 1,600.
#[inline]
pub(crate) fn expectation(quantile: &dyn Fn(Level<f64>) -> f64, f: &dyn Fn(f64) -> f64) -> f64 {
    let centre = f(quantile(Level::new(0.5, Side::CDF))) * (FRAC_PI_2 / 2.0);
    let (mut sum, mut size, mut estimate) = (centre, centre.abs(), f64::NAN);
    for halvings in 2..=7 {
        let step = 1.0 / f64::from(1 << halvings);
        for side in [Side::CDF, Side::SF] {
            // After the first pass only the odd multiples of the step are new.
            for t in (1..=6 << halvings).step_by(if halvings == 2 { 1 } else { 2 }).map(|i| f64::from(i) * step) {
                let growth = exp(t);
                let tail = sigmoid(FRAC_PI_2 * (1.0 / growth - growth));
                let weight = FRAC_PI_2 * (growth + 1.0 / growth) * tail * (1.0 - tail);
                let term = weight * f(quantile(Level::new(tail, side)));
                // This far out a quantile may round onto an edge where `f` is infinite.
                if tail < 1e-14 && (!term.is_finite() || term.abs() < 1e-18 * size * step) {
                    break;
                }
                (sum, size) = (sum + term, size + term.abs());
            }
        }
        let previous = std::mem::replace(&mut estimate, sum * step);
        if !estimate.is_finite() || (estimate - previous).abs() <= 1e-11 * size * step {
            break;
        }
    }
    estimate
}
