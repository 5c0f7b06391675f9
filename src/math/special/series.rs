//! Summing series and continued fractions, with their derivatives.

use crate::math::{Real, Repr};

/// Whether adding `term` no longer changes `sum` or its derivatives.
#[inline(always)]
pub(crate) fn is_negligible<R: Real>(term: R, sum: R) -> bool {
    let small = |term: f64, sum: f64| term <= sum * (f64::EPSILON / 4.0);
    small(term.get().abs(), sum.get().abs())
        && (!R::DUAL || small(Repr::steepest(term), sum.steepest() + sum.get().abs()))
}

/// The continued fraction `1 / (first + a₁ / (b₁ + a₂ / (b₂ + …)))`, where `terms(n)` gives aₙ and bₙ.
///
/// Wallis's recurrences keep divisions out of the loop, and the product of the aₙ is the gap between convergents.
#[inline(always)]
pub(super) fn continued_fraction<R: Real>(first: R, mut terms: impl FnMut(f64) -> (R, R)) -> R {
    let (mut top, mut bottom, mut gap) = ((R::of(0.0), R::of(1.0)), (R::of(1.0), first), R::of(1.0));
    for n in 1..400 {
        let (a, b) = terms(f64::from(n));
        top = (top.1, b * top.1 + a * top.0);
        bottom = (bottom.1, b * bottom.1 + a * bottom.0);
        gap = gap * a;
        if is_negligible(gap, top.1 * bottom.0) {
            break;
        }
        if bottom.1 > 1e100 {
            (top, bottom, gap) =
                ((top.0 * 1e-100, top.1 * 1e-100), (bottom.0 * 1e-100, bottom.1 * 1e-100), gap * 1e-200);
        }
    }
    top.1 / bottom.1
}
