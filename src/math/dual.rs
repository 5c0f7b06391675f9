//! Forward-mode derivatives, for a formula of a few numbers.

use super::real::{Plain, Real, Repr, comparisons, inline_in_lanes};
use crate::simd::unrolled;
use std::cmp::Ordering;
use std::ops::{Add, Div, Mul, Neg, Sub};

/// A value with its partial derivatives in `N` variables.
#[derive(Clone, Copy, Debug)]
pub struct Dual<P, const N: usize> {
    pub(crate) value: P,
    pub(crate) slopes: [P; N],
    /// Bit i is clear where slope i is known to be zero. After inlining the bits are constants, so the compiler drops
    /// the products with zero that IEEE rules would make it keep, and what is left is the hand-written gradient.
    active: u8,
}

impl<P: Plain, const N: usize> Dual<P, N> {
    /// Variable number `index`.
    #[inline(always)]
    pub(crate) fn variable(value: P, index: usize) -> Self {
        Self::constant(value).with_slope(index, P::of(1.0))
    }

    /// Replaces one partial derivative.
    #[inline(always)]
    pub(crate) fn with_slope(mut self, index: usize, slope: P) -> Self {
        self.slopes[index] = slope;
        self.active |= 1 << index;
        self
    }
}

/// A slope times a factor. In scalar code zero times infinity is zero, so edges of the support give limits.
#[inline(always)]
fn scaled<P: Plain>(slope: P, factor: P) -> P {
    if const { !P::LANE } && (slope == 0.0 || factor == 0.0) { P::of(0.0) } else { slope * factor }
}

impl<P: Plain, const N: usize> Repr for Dual<P, N> {
    type Plain = P;
    const SINGLE: bool = P::SINGLE;
    const LANE: bool = P::LANE;
    const INLINE: bool = P::INLINE;
    const DUAL: bool = true;

    #[inline(always)]
    fn plain(self) -> P {
        self.value
    }

    #[inline(always)]
    fn constant(value: P) -> Self {
        Self { value, slopes: [P::of(0.0); N], active: 0 }
    }

    #[inline(always)]
    fn chain(mut self, value: P, slope: P) -> Self {
        inline_in_lanes!(P, {
            unrolled!(i < N, {
                let own = self.slopes[i];
                self.slopes[i] = if self.active >> i & 1 == 1 { scaled(own, slope) } else { own };
            });
            Self { value, ..self }
        })
    }

    #[inline(always)]
    fn chain2(self, other: Self, value: P, [by_self, by_other]: [P; 2]) -> Self {
        inline_in_lanes!(P, {
            let mut slopes = self.slopes;
            unrolled!(i < N, {
                let (left, right) = (scaled(self.slopes[i], by_self), scaled(other.slopes[i], by_other));
                slopes[i] = match (self.active >> i & 1 == 1, other.active >> i & 1 == 1) {
                    (true, true) => left + right,
                    (true, false) => left,
                    (false, true) => right,
                    (false, false) => P::of(0.0),
                };
            });
            Self { value, slopes, active: self.active | other.active }
        })
    }

    #[inline(always)]
    fn times_plus(self, factor: Self, addend: Self) -> Self {
        Self { value: self.value.times_plus(factor.value, addend.value), ..self * factor + addend }
    }

    #[inline(always)]
    fn when(mut self, holds: bool, other: Self) -> Self {
        if const { !P::LANE } {
            return if holds { self } else { other };
        }
        // A branch would make `active` vary from one element to the next, and every later step would test it.
        unrolled!(i < N, { self.slopes[i] = self.slopes[i].when(holds, other.slopes[i]) });
        Self { value: self.value.when(holds, other.value), slopes: self.slopes, active: self.active | other.active }
    }

    fn steepest(self) -> f64 {
        self.slopes.iter().fold(0.0, |most, slope| most.max(slope.get().abs()))
    }
}

impl<P: Plain, const N: usize> Real for Dual<P, N> {
    #[inline(always)]
    fn of(value: f64) -> Self {
        Self::constant(P::of(value))
    }

    #[inline(always)]
    fn get(self) -> f64 {
        self.value.get()
    }
}

macro_rules! dual_operator {
    ($operator:ident::$method:ident, |$a:ident, $b:ident, $one:ident| $slopes:expr) => {
        impl<P: Plain, const N: usize> $operator for Dual<P, N> {
            type Output = Self;

            #[inline(always)]
            fn $method(self, other: Self) -> Self {
                let ($a, $b, $one) = (self.value, other.value, P::of(1.0));
                self.chain2(other, $a.$method($b), $slopes)
            }
        }

        impl<P: Plain, const N: usize> $operator<f64> for Dual<P, N> {
            type Output = Self;

            #[inline(always)]
            fn $method(self, other: f64) -> Self {
                let ($a, $b, $one) = (self.value, P::of(other), P::of(1.0));
                self.chain($a.$method($b), $slopes[0])
            }
        }
    };
}

dual_operator!(Add::add, |a, b, one| [one, one]);
dual_operator!(Sub::sub, |a, b, one| [one, -one]);
dual_operator!(Mul::mul, |a, b, _one| [b, a]);
dual_operator!(Div::div, |a, b, one| [one / b, -(a / b) * (one / b)]);

impl<P: Plain, const N: usize> Neg for Dual<P, N> {
    type Output = Self;

    #[inline(always)]
    fn neg(self) -> Self {
        self.chain(-self.value, P::of(-1.0))
    }
}

impl<P: Plain, const N: usize> PartialEq for Dual<P, N> {
    #[inline(always)]
    fn eq(&self, other: &Self) -> bool {
        self.value == other.value
    }
}

impl<P: Plain, const N: usize> PartialEq<f64> for Dual<P, N> {
    #[inline(always)]
    fn eq(&self, other: &f64) -> bool {
        self.value == *other
    }
}

impl<P: Plain, const N: usize> PartialOrd for Dual<P, N> {
    comparisons!(Self, |a, b| (a.value, b.value));
}

impl<P: Plain, const N: usize> PartialOrd<f64> for Dual<P, N> {
    comparisons!(f64, |a, b| (a.value, *b));
}
