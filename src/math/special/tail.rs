//! What an incomplete gamma or beta function computes: one tail.

use crate::math::{Real, Tails, exp, exp_m1, ln, ln_1p};
use std::f64::consts::LN_2;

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

    #[inline(always)]
    pub fn factor(self) -> R {
        self.factor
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
