//! The door from generic code to the iterative functions, which are compiled for two types of number only.

use crate::math::{Dual, Real, Repr, Tails, exp, exp_m1, ln, ln_1p};
use std::f64::consts::LN_2;

/// The one dual number that iterative functions are compiled for.
pub(crate) type Sloped = Dual<f64, 3>;

/// Tails that depend on up to three `inputs`: from `plain`, or from `sloped` and the chain rule if `R` is dual.
#[inline(always)]
pub(crate) fn through_scalar<R: Real, const N: usize>(
    inputs: [R; N],
    plain: impl FnOnce([f64; N]) -> Tails<f64>,
    sloped: impl FnOnce([Sloped; N]) -> Tails<Sloped>,
) -> Tails<R> {
    if !R::DUAL {
        return plain(inputs.map(R::get)).map(R::of);
    }
    sloped(std::array::from_fn(|i| Sloped::variable(inputs[i].get(), i))).map(|form| {
        let parts = inputs.iter().zip(form.slopes);
        parts.fold(R::of(form.value), |sum, (input, slope)| sum + input.chain(Real::of(0.0), Real::of(slope)))
    })
}

/// Whether adding `term` no longer changes `sum` or its derivatives.
#[inline(always)]
pub(crate) fn is_negligible<R: Real>(term: R, sum: R) -> bool {
    let small = |term: f64, sum: f64| term <= sum * (f64::EPSILON / 4.0);
    small(term.get().abs(), sum.get().abs())
        && (!R::DUAL || small(Repr::steepest(term), sum.steepest() + sum.get().abs()))
}

/// A tail that is not close to 1. It is `factor · exp(exponent)`, so that only a caller who wants its logarithm pays.
#[derive(Clone, Copy)]
pub(super) struct Tail<R> {
    upper: bool,
    value: R,
    factor: R,
    exponent: R,
}

impl<R: Real> Tail<R> {
    #[inline(always)]
    pub fn new(upper: bool, factor: R, exponent: R) -> Self {
        Self { upper, value: factor * exp(exponent), factor, exponent }
    }

    #[inline(always)]
    pub fn exactly(upper: bool, value: R) -> Self {
        Self { upper, value, factor: value, exponent: R::of(0.0) }
    }

    /// From `hazard` = −log_cdf. Its logarithm is asked for only if it is close to underflow.
    #[inline(always)]
    pub fn from_reversed_hazard(hazard: R, log_hazard: impl FnOnce() -> R) -> Self {
        if hazard > LN_2 {
            Self::new(false, R::of(1.0), -hazard)
        } else if hazard < 1e-290 {
            Self::new(true, R::of(1.0), log_hazard())
        } else {
            Self::exactly(true, -exp_m1(-hazard))
        }
    }

    pub fn is_upper_smaller(self) -> bool {
        self.upper == (self.value < 0.5)
    }

    pub fn swapped(self) -> Self {
        Self { upper: !self.upper, ..self }
    }

    #[inline(always)]
    pub fn tails(self) -> Tails<R> {
        Tails::from_smaller(self.upper, self.value, self.log(self.upper))
    }

    /// The logarithm of the upper or the lower tail.
    #[inline(always)]
    pub fn log(self, upper: bool) -> R {
        if upper == self.upper { self.exponent + ln(self.factor) } else { ln_1p(-self.value) }
    }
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

/// The float halfway between two others by count, so that 64 halvings close any bracket. It is `low` for neighbours.
pub(crate) fn middle_float(low: f64, high: f64) -> f64 {
    // Flipping the magnitude of a negative float orders the bits as the values are, and is its own inverse.
    let flip = |bits: i64| bits ^ ((bits >> 63) & i64::MAX);
    let (low, high) = (flip(low.to_bits() as i64), flip(high.to_bits() as i64));
    f64::from_bits(flip((low >> 1) + (high >> 1) + (low & high & 1)) as u64)
}

/// The least float in `(low, high]` that passes a test which `high` is taken to pass.
pub(crate) fn first_float(mut low: f64, mut high: f64, passes: &dyn Fn(f64) -> bool) -> f64 {
    loop {
        let middle = middle_float(low, high);
        if middle.to_bits() == low.to_bits() {
            return high;
        }
        *(if passes(middle) { &mut high } else { &mut low }) = middle;
    }
}
