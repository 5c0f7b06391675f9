//! The incomplete gamma and beta functions, for callers outside the crate.

use super::{beta_tails, gamma_tails};
use crate::math::{Real, Tails, ln, ln_1p, one_minus};

/// The regularised incomplete gamma functions: P(a, x) as `cdf`, and Q(a, x) as `sf`. Within 1e-13.
///
/// It is NaN unless `a` is positive and finite and `x` is not negative. It iterates, so a family that calls it should set
/// [`ITERATIVE`](crate::custom::Family::ITERATIVE).
///
/// ```
/// let tails = ndprob::math::incomplete_gamma(1.0, 800.0);
/// assert_eq!((tails.cdf, tails.log_sf), (1.0, -800.0));
/// ```
pub fn incomplete_gamma<R: Real>(a: R, x: R) -> Tails<R> {
    match x.get() {
        _ if !(a > 0.0 && a < f64::INFINITY && x >= 0.0) => undefined(),
        0.0 | f64::INFINITY => Tails::certain(x > 0.0),
        _ => gamma_tails(a, x, ln(x)),
    }
}

/// The regularised incomplete beta function: I_x(a, b) as `cdf`, and its complement as `sf`. Within 1e-13.
///
/// It is NaN unless `a` and `b` are positive and finite and `x` is from 0 to 1. It iterates, as [`incomplete_gamma`] does.
///
/// ```
/// assert!((ndprob::math::incomplete_beta(2.0, 1.0, 0.5).cdf - 0.25).abs() < 1e-15);
/// ```
pub fn incomplete_beta<R: Real>(a: R, b: R, x: R) -> Tails<R> {
    let is_shape = |shape: R| shape > 0.0 && shape < f64::INFINITY;
    match x.get() {
        _ if !(is_shape(a) && is_shape(b) && (0.0..=1.0).contains(&x.get())) => undefined(),
        0.0 | 1.0 => Tails::certain(x > 0.0),
        _ => beta_tails(a, b, Tails { cdf: x, sf: one_minus(x), log_cdf: ln(x), log_sf: ln_1p(-x) }),
    }
}

fn undefined<R: Real>() -> Tails<R> {
    Tails::certain(true).map(|_: R| R::of(f64::NAN))
}
