//! Arithmetic on columns, in `f64`.

use super::Column;
use crate::formula;
use crate::math::{is_nan, select};
use std::ops::{Add, Div, Mul, Neg, Sub};

macro_rules! operators {
    ($($operator:ident::$method:ident, $symbol:tt;)+) => {$(
        impl $operator for Column<'_> {
            type Output = Self;

            #[inline]
            fn $method(self, right: Self) -> Self {
                formula!([left = self, right] => left $symbol right)
            }
        }

        impl $operator<f64> for Column<'_> {
            type Output = Self;

            #[inline]
            fn $method(self, right: f64) -> Self {
                self $symbol self.constant(right)
            }
        }
    )+};
}

operators! {
    Add::add, +;
    Sub::sub, -;
    Mul::mul, *;
    Div::div, /;
}

impl Neg for Column<'_> {
    type Output = Self;

    #[inline]
    fn neg(self) -> Self {
        self * -1.0
    }
}

impl Column<'_> {
    /// The numbers as `T` holds them.
    #[inline]
    pub(crate) fn rounded<T: crate::Float>(self) -> Self {
        if T::SINGLE { formula!(T: [x = self] => x) } else { self }
    }

    /// Log-densities with −∞ in place of NaN: where one factor is 0 and another is infinite, 0 wins.
    #[inline]
    pub(crate) fn or_impossible(self) -> Self {
        if self.any(f64::is_nan) {
            formula!(scalar [log = self] => select(is_nan(log), R::of(f64::NEG_INFINITY), log))
        } else {
            self
        }
    }

    /// `yes` where this column is not 0, and `no` elsewhere. The one that is passed over gets no gradient.
    #[inline]
    #[must_use]
    pub fn choose(self, yes: Self, no: Self) -> Self {
        formula!([yes, no; mask = self] => select(mask != 0.0, yes, no))
    }
}
