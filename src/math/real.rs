//! The numbers that scalar mathematics is written over.

use crate::Float;
use std::fmt::Debug;
use std::ops::{Add, Div, Mul, Neg, Sub};

/// A real number: `f64`, one lane of a vector kernel, or a number that carries its derivatives.
///
/// A formula written once over `Real` serves as the `f32` and `f64` kernels and as its own gradient. Constants go on
/// the right of an operator (`x * 0.5`, `x < 1.0`) or through [`Real::of`]. The trait is sealed.
pub trait Real:
    Repr
    + Debug
    + PartialOrd
    + PartialOrd<f64>
    + Neg<Output = Self>
    + Add<Output = Self>
    + Sub<Output = Self>
    + Mul<Output = Self>
    + Div<Output = Self>
    + Add<f64, Output = Self>
    + Sub<f64, Output = Self>
    + Mul<f64, Output = Self>
    + Div<f64, Output = Self>
{
    /// A constant.
    fn of(value: f64) -> Self;

    /// The value, without any derivatives.
    fn get(self) -> f64;
}

/// The private half of [`Real`].
pub trait Repr: Copy {
    /// The same number without derivatives.
    type Plain: Plain;
    /// Whether the precision is that of `f32`.
    const SINGLE: bool;
    /// Whether this is a lane of a vector kernel. There a function may give NaN for a rare input, which asks the
    /// engine to redo the element in `f64`.
    const LANE: bool;
    /// Whether every function is expanded in place, as a loop needs if it is to be vectorised.
    const INLINE: bool = false;
    /// Whether derivatives are carried.
    const DUAL: bool = false;
    /// The least positive normal number.
    const TINY: f64 = if Self::SINGLE { f32::MIN_POSITIVE as f64 } else { f64::MIN_POSITIVE };
    /// The greatest finite number.
    const HUGE: f64 = if Self::SINGLE { f32::MAX as f64 } else { f64::MAX };

    /// The value alone.
    fn plain(self) -> Self::Plain;

    /// A value whose derivatives are zero.
    fn constant(value: Self::Plain) -> Self;

    /// The chain rule: `f(self)`, given f's value and slope at `self`.
    fn chain(self, value: Self::Plain, slope: Self::Plain) -> Self;

    /// The chain rule for `f(self, other)`.
    fn chain2(self, other: Self, value: Self::Plain, slopes: [Self::Plain; 2]) -> Self;

    /// `self * factor + addend`.
    fn times_plus(self, factor: Self, addend: Self) -> Self;

    /// `if holds { self } else { other }`, in a form that vectorises when derivatives are carried.
    #[inline(always)]
    fn when(self, holds: bool, other: Self) -> Self {
        if holds { self } else { other }
    }

    /// The greatest magnitude among the derivatives, for tests of convergence.
    fn steepest(self) -> f64 {
        0.0
    }
}

/// A [`Real`] that is one float.
pub trait Plain: Real + Repr<Plain = Self> {
    /// The float inside.
    type Float: Float;

    /// Wraps a float.
    fn wrap(value: Self::Float) -> Self;

    /// Unwraps the float.
    fn float(self) -> Self::Float;
}

macro_rules! plain_repr {
    () => {
        type Plain = Self;

        #[inline(always)]
        fn plain(self) -> Self {
            self
        }

        #[inline(always)]
        fn constant(value: Self) -> Self {
            value
        }

        #[inline(always)]
        fn chain(self, value: Self, _: Self) -> Self {
            value
        }

        #[inline(always)]
        fn chain2(self, _: Self, value: Self, _: [Self; 2]) -> Self {
            value
        }
    };
}

pub(super) use plain_repr;

impl Repr for f64 {
    const SINGLE: bool = false;
    const LANE: bool = false;
    plain_repr!();

    #[inline(always)]
    fn times_plus(self, factor: Self, addend: Self) -> Self {
        self * factor + addend
    }
}

impl Real for f64 {
    #[inline(always)]
    fn of(value: f64) -> Self {
        value
    }

    #[inline(always)]
    fn get(self) -> f64 {
        self
    }
}

impl Plain for f64 {
    type Float = f64;

    #[inline(always)]
    fn wrap(value: f64) -> Self {
        value
    }

    #[inline(always)]
    fn float(self) -> f64 {
        self
    }
}

/// The body of a `PartialOrd` impl. Each comparison is spelt out, because the defaults do not vectorise.
macro_rules! comparisons {
    ($other:ty, |$a:ident, $b:ident| $pair:expr) => {
        comparisons!(@each $other, $a, $b, $pair, partial_cmp -> Option<Ordering>, lt -> bool, le -> bool, gt -> bool, ge -> bool);
    };
    (@each $other:ty, $a:ident, $b:ident, $pair:expr, $($method:ident -> $result:ty),+) => {$(
        #[inline(always)]
        fn $method(&self, $b: &$other) -> $result {
            let $a = self;
            let (left, right) = $pair;
            PartialOrd::$method(&left, &right)
        }
    )+};
}
pub(super) use comparisons;

/// Evaluates a function's body in place in a vector kernel, which needs that. Elsewhere it goes behind a call, since a
/// copy for each use would only slow the build.
macro_rules! inline_in_lanes {
    ($real:ty, $body:expr) => {
        if const { <$real as $crate::math::Repr>::INLINE } { $body } else { $crate::math::real::call(move || $body) }
    };
}
pub(crate) use inline_in_lanes;

#[inline]
pub(crate) fn call<A>(function: impl FnOnce() -> A) -> A {
    function()
}
