//! Arithmetic between `Var`s, numbers and arrays.

use super::Var;
use crate::engine::{Element, IntoOperand};
use crate::graph::{Arithmetic, Graph, View, function};
use crate::{Float, Result};
use ndarray::{ArrayBase, ArrayRef, Data, Dimension};
use std::ops::{Add, AddAssign, Div, DivAssign, Mul, MulAssign, Neg, Sub, SubAssign};

/// Implements an operator with a `Var` on the right of some other type.
macro_rules! on_the_left {
    ($operator:ident::$method:ident; $([$($generics:tt)*] $left:ty, $float:ty, |$own:ident| $operand:expr;)+) => {$(
        impl<'t, $($generics)*> $operator<Var<'t, $float>> for $left {
            type Output = Var<'t, $float>;

            #[inline]
            fn $method(self, right: Var<'t, $float>) -> Self::Output {
                let $own = self;
                right.with($operand, |graph, [right, left]| $method(graph, [left, right]))
            }
        }
    )+};
}

macro_rules! operators {
    ($($operator:ident::$method:ident, $assign:ident::$assign_method:ident, |$graph:ident, $views:ident| $body:expr;)+) => {$(
        #[inline]
        pub(super) fn $method($graph: &mut Graph, $views: [&View; 2]) -> Result<View> {
            $body
        }

        impl<'x, T: Float, Right: IntoOperand<'x, T>> $operator<Right> for Var<'_, T> {
            type Output = Self;

            fn $method(self, right: Right) -> Self {
                self.with(right, $method)
            }
        }

        impl<'x, T: Float, Right: IntoOperand<'x, T>> $assign<Right> for Var<'_, T> {
            fn $assign_method(&mut self, right: Right) {
                *self = self.with(right, $method);
            }
        }

        on_the_left! {
            $operator::$method;
            [] f32, f32, |own| own;
            [] f64, f64, |own| own;
            [T: Float] &Var<'t, T>, T, |own| own;
            [T: Float, E: Element<T>, S: Data<Elem = E>, D: Dimension] ArrayBase<S, D, E>, T, |own| &own;
            [T: Float, E: Element<T>, S: Data<Elem = E>, D: Dimension] &ArrayBase<S, D, E>, T, |own| own;
            [T: Float, E: Element<T>, D: Dimension] &ArrayRef<E, D>, T, |own| own;
            [T: Float] Vec<T>, T, |own| &own;
            [T: Float] &Vec<T>, T, |own| own;
            [T: Float] &[T], T, |own| own;
            [T: Float, const N: usize] [T; N], T, |own| &own;
            [T: Float, const N: usize] &[T; N], T, |own| own;
        }
    )+};
}

operators! {
    Add::add, AddAssign::add_assign, |graph, views| graph.arithmetic(Arithmetic::Add, &views);
    Sub::sub, SubAssign::sub_assign, |graph, views| graph.arithmetic(Arithmetic::Subtract, &views);
    Mul::mul, MulAssign::mul_assign, |graph, views| graph.arithmetic(Arithmetic::Multiply, &views);
    Div::div, DivAssign::div_assign, |graph, views| graph.function(function!([a, b] => a / b), &views);
}

impl<T: Float> Neg for Var<'_, T> {
    type Output = Self;

    fn neg(self) -> Self {
        self * -T::one()
    }
}
