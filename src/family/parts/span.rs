//! An interval whose width may overflow, and whose shares may underflow.

use super::range::unless_tiny;
use crate::family::rescue;
use crate::math::{Real, Tails, exp, is_finite, ln};
use std::f64::consts::LN_2;

#[derive(Clone, Copy)]
pub(crate) struct Span<R> {
    pub low: R,
    pub high: R,
}

impl<R: Real> Span<R> {
    #[inline(always)]
    pub fn ln_width(self) -> R {
        let width = self.high - self.low;
        if R::LANE || is_finite(width) { ln(width) } else { ln(self.high * 0.5 - self.low * 0.5) + LN_2 }
    }

    /// The share of the width that lies between two points. A lane gives NaN if the width overflows.
    #[inline(always)]
    pub fn share(self, low: R, high: R) -> R {
        let width = self.high - self.low;
        let quick = if is_finite(width) { (high - low) / width } else { R::of(f64::NAN) };
        rescue(quick, || (high * 0.5 - low * 0.5) / (self.high * 0.5 - self.low * 0.5))
    }

    /// The logarithm of a [`share`](Self::share), even where that underflows.
    #[inline(always)]
    pub fn ln_share(self, low: R, high: R) -> R {
        let share = self.share(low, high);
        rescue(ln(unless_tiny(share)), || Self { low, high }.ln_width() - self.ln_width())
    }

    /// The shares below and above `x`.
    #[inline(always)]
    pub fn tails(self, x: R) -> Tails<R> {
        let upper = x - self.low > self.high - x;
        let (low, high) = if upper { (x, self.high) } else { (self.low, x) };
        Tails::from_smaller(upper, self.share(low, high), self.ln_share(low, high))
    }

    /// The point that is `share` of the width from one end.
    #[inline(always)]
    pub fn inward(self, from_high: bool, share: R, ln_share: impl FnOnce() -> R) -> R {
        let quick = (self.high - self.low) * unless_tiny(share);
        let distance = rescue(quick, || match share < R::TINY {
            true => exp(ln_share() + self.ln_width()),
            false => self.high * share - self.low * share,
        });
        if from_high { self.high - distance } else { self.low + distance }
    }
}
