//! Guards for intermediate results that leave the range of floats.

use crate::family::rescue;
use crate::math::{Real, Tails, exp, is_normal, ln};

/// `x`, or NaN where it has underflowed and lost digits, which sends the caller to a form in logarithms.
#[inline(always)]
pub(crate) fn unless_tiny<R: Real>(x: R) -> R {
    if x < R::TINY { R::of(f64::NAN) } else { x }
}

/// `scale · exp(exponent)`, even where the exponential alone overflows or underflows.
#[inline(always)]
pub(crate) fn scaled_exp<R: Real>(scale: R, exponent: R) -> R {
    let factor = exp(exponent);
    rescue(if is_normal(factor) { scale * factor } else { R::of(f64::NAN) }, || exp(ln(scale) + exponent))
}

/// The tails from one that is computed without logarithms, which is quicker. There are none if it is close to underflow, if
/// its complement would lose two digits, or if slopes are wanted.
#[inline(always)]
pub(crate) fn plain_tails<R: Real>(upper: bool, tail: impl FnOnce() -> R) -> Option<Tails<R>> {
    if const { R::DUAL } {
        return None;
    }
    let tail = tail();
    if tail > 1e-200 && tail < 0.98 { Some(Tails::from_smaller(upper, tail, ln(tail))) } else { None }
}

/// The tails at the cumulative hazard `factor · growth`. `log_if_tiny` is its logarithm, for where that underflows.
#[inline(always)]
pub(crate) fn tails_of_hazard<R: Real>(factor: R, growth: R, log_if_tiny: impl Fn() -> R) -> Tails<R> {
    let hazard = unless_tiny(factor * unless_tiny(growth));
    if R::LANE || hazard > 0.0 {
        Tails::from_hazard(hazard, ln(hazard))
    } else {
        Tails::from_hazard(exp(log_if_tiny()), log_if_tiny())
    }
}
