//! A location and a scale.

use super::range::scaled_exp;
use crate::family::{Moments, rescue};
use crate::math::{Real, abs, asinh, is_finite, ln, ln_ratio, nan_unless, recip, select, sinh};
use std::f64::consts::LN_2;

#[derive(Clone, Copy, Debug)]
pub(crate) struct Placement<R> {
    pub loc: R,
    pub scale: R,
}

impl<R: Real> Placement<R> {
    /// `(x − loc) / scale`, even where the difference overflows.
    #[inline(always)]
    pub fn standardize(self, x: R) -> R {
        let offset = x - self.loc;
        if R::LANE || is_finite(offset) {
            // A division inside the choice would mask the load of the scale, which AMD's prefetchers do not follow.
            nan_unless(is_finite(offset), offset) / self.scale
        } else {
            x / self.scale - self.loc / self.scale
        }
    }

    /// [`standardize`](Self::standardize) for a log-density. A lane multiplies, so that a constant scale is inverted once,
    /// and may overflow or give NaN where the quotient would not.
    #[inline(always)]
    pub fn standardize_or_redo(self, x: R) -> R {
        if R::LANE { (x - self.loc) * recip(self.scale) } else { self.standardize(x) }
    }

    /// `ln |standardize(x)|`, even where the quotient overflows or underflows. For scalar code.
    pub fn ln_distance(self, x: R) -> R {
        rescue(ln(abs(x - self.loc)), || {
            if x == self.loc { R::of(f64::NEG_INFINITY) } else { ln(abs(x * 0.5 - self.loc * 0.5)) + LN_2 }
        }) - ln(self.scale)
    }

    /// `loc + scale · z`, even where the product overflows.
    #[inline(always)]
    pub fn place(self, z: R) -> R {
        rescue(self.scale.times_plus(z, self.loc), || (self.loc * 0.5 + self.scale * (z * 0.5)) * 2.0)
    }
}

/// Each of these holds even where the standardised value overflows.
impl<R: Real> Placement<R> {
    /// `ln standardize(x)`.
    #[inline(always)]
    pub fn ln_standardized(self, x: R) -> R {
        rescue(ln_ratio(x - self.loc, self.scale), || self.ln_distance(x))
    }

    /// `place(±exp(exponent))`.
    #[inline(always)]
    pub fn place_exp(self, upper: bool, exponent: R) -> R {
        let signed = |size: R| select(upper, size, -size);
        rescue(self.loc + signed(scaled_exp(self.scale, exponent)), || {
            (self.loc * 0.5 + signed(scaled_exp(self.scale, exponent - LN_2))) * 2.0
        })
    }

    /// `asinh standardize(x)`.
    #[inline(always)]
    pub fn angle(self, x: R) -> R {
        rescue(asinh(self.standardize(x)), || (self.ln_distance(x) + LN_2) * if x < self.loc { -1.0 } else { 1.0 })
    }

    /// `place(sinh angle)`.
    #[inline(always)]
    pub fn place_sinh(self, angle: R) -> R {
        rescue(self.place(sinh(angle)), || self.place_exp(angle > 0.0, abs(angle) - LN_2))
    }
}

impl Placement<f64> {
    pub fn moments(self, mean: f64, variance: f64, skewness: f64, kurtosis: f64) -> Moments {
        Moments::new(mean, variance, skewness, kurtosis).affine(self.loc, self.scale)
    }
}
