//! The floats that vector kernels compute with.

use super::real::{Plain, Real, Repr, comparisons, plain_repr};
use crate::Float;
use std::cmp::Ordering;
use std::ops::{Add, Div, Mul, Neg, Sub};

/// A float inside a vector kernel.
///
/// Its multiply-add is fused. That is one instruction under [`dispatch`](crate::simd::dispatch) but a slow library call
/// outside, so bare `f64` does not fuse and is the type for scalar code. Each rounds the same on every machine.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Lane<T>(pub T);

/// Rounds exactly as a [`Lane`] does, on a processor that has no vector kernels. Its functions are called and not
/// expanded in place, so they are compiled once and not once for each formula.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct LoneLane<T>(pub T);

macro_rules! lane {
    ($lane:ident, inline: $inline:expr) => {
        impl<T: Float> Repr for $lane<T> {
            const SINGLE: bool = T::SINGLE;
            const LANE: bool = true;
            const INLINE: bool = $inline;
            plain_repr!();

            #[inline(always)]
            fn times_plus(self, factor: Self, addend: Self) -> Self {
                Self(self.0.mul_add(factor.0, addend.0))
            }
        }

        impl<T: Float> Real for $lane<T> {
            #[inline(always)]
            fn of(value: f64) -> Self {
                Self(T::narrow(value))
            }

            #[inline(always)]
            fn get(self) -> f64 {
                self.0.widen()
            }
        }

        impl<T: Float> Plain for $lane<T> {
            type Float = T;

            #[inline(always)]
            fn wrap(value: T) -> Self {
                Self(value)
            }

            #[inline(always)]
            fn float(self) -> T {
                self.0
            }
        }

        impl<T: Float> Neg for $lane<T> {
            type Output = Self;

            #[inline(always)]
            fn neg(self) -> Self {
                Self(-self.0)
            }
        }

        impl<T: Float> PartialEq<f64> for $lane<T> {
            #[inline(always)]
            fn eq(&self, other: &f64) -> bool {
                self.0 == T::narrow(*other)
            }
        }

        impl<T: Float> PartialOrd<f64> for $lane<T> {
            comparisons!(f64, |a, b| (a.0, T::narrow(*b)));
        }

        impl<T: Float> PartialOrd for $lane<T> {
            comparisons!(Self, |a, b| (a.0, b.0));
        }

        lane!(@operators $lane, Add::add, Sub::sub, Mul::mul, Div::div);
    };
    (@operators $lane:ident, $($operator:ident::$method:ident),+) => {$(
        impl<T: Float> $operator for $lane<T> {
            type Output = Self;

            #[inline(always)]
            fn $method(self, other: Self) -> Self {
                Self(self.0.$method(other.0))
            }
        }

        impl<T: Float> $operator<f64> for $lane<T> {
            type Output = Self;

            #[inline(always)]
            fn $method(self, other: f64) -> Self {
                self.$method(Self::of(other))
            }
        }
    )+};
}

lane!(Lane, inline: cfg!(vector_kernels));
lane!(LoneLane, inline: false);
