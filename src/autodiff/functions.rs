//! Functions of each number.

use super::{Tape, Var};
use crate::engine::IntoOperand;
use crate::graph::{Elementary, Graph, View, function};
use crate::math::{self, Real, abs, indicator, is_nan, select, softplus, weighted};
use crate::{Float, Result};

macro_rules! functions {
    ($($(#[$doc:meta])+ $name:ident($($other:ident)?): $($compile:ident)? [$($inputs:tt)+] => $body:expr $(, $known:ident)?;)+) => {$(
        $(#[$doc])+
        pub fn $name<'x>(self $(, $other: impl IntoOperand<'x, T>)?) -> Self {
            self.then(|graph, own| {
                $(let $other = graph.view_of(&$other.into_operand()?)?;)?
                graph.function(function!($($compile)? [$($inputs)+] => $body)$(.named(Elementary::$known))?, &[own $(, &$other)?])
            })
        }
    )+};
}

#[allow(clippy::extra_unused_lifetimes, reason = "one macro declares the functions of one and of two numbers")]
impl<T: Float> Var<'_, T> {
    functions! {
        /// `|x|`. Its slope at 0 is 0.
        abs(): [x] => abs(x);
        /// −1, 0 or 1.
        sign(): [; x] => unless_nan([x, x], indicator::<R>(x > 0.0) - indicator::<R>(x < 0.0));
        /// The greatest whole number that is at most `x`.
        floor(): [; x] => math::floor(x);
        /// The least whole number that is at least `x`.
        ceil(): [; x] => -math::floor(-x);
        /// `√x`.
        sqrt(): [x] => math::sqrt(x), Sqrt;
        /// `1 / x`.
        recip(): [x] => math::recip(x);
        /// `e^x`.
        exp(): [x] => math::exp(x), Exp;
        /// `e^x − 1`, accurate near 0.
        exp_m1(): [x] => math::exp_m1(x);
        /// The natural logarithm.
        ln(): [x] => math::ln(x), Ln;
        /// `ln(1 + x)`, accurate near 0.
        ln_1p(): [x] => math::ln_1p(x);
        /// The hyperbolic tangent.
        tanh(): [x] => math::tanh(x);
        /// `1 / (1 + e^−x)`.
        sigmoid(): [x] => math::sigmoid(x);
        /// `ln(1 + e^x)`.
        softplus(): [x] => softplus(x);
        /// The error function.
        erf(): [x] => math::erf(x);
        /// `1 − erf x`, accurate for large `x`.
        erfc(): [x] => math::erfc(x);
        /// `ln |Γ(x)|`.
        ln_gamma(): [x] => math::ln_gamma(x);
        /// The derivative of [`ln_gamma`](Self::ln_gamma).
        digamma(): [x] => math::digamma(x);
        /// The sine of an angle in radians.
        sin(): scalar [x] => x.chain(Real::of(libm::sin(x.get())), Real::of(libm::cos(x.get())));
        /// The cosine of an angle in radians.
        cos(): scalar [x] => x.chain(Real::of(libm::cos(x.get())), Real::of(-libm::sin(x.get())));
        /// The arctangent.
        atan(): [x] => math::atan(x);
        /// `x^exponent`. A negative `x` needs a whole exponent.
        pow(exponent): scalar [x, exponent] => power(x, exponent);
        /// The greater of each pair, or NaN if either is. At a tie the gradient goes to `self`.
        max(other): [a, b] => select(is_nan(b), b, math::max(a, b));
        /// The lesser of each pair, or NaN if either is. At a tie the gradient goes to `self`.
        min(other): [a, b] => select(is_nan(b), b, math::min(a, b));
        /// 1 where `self > other`, 0 where it is not, and NaN where either is.
        greater(other): [; a, b] => unless_nan([a, b], indicator(a > b));
        /// [`greater`](Self::greater) for `self ≥ other`.
        greater_equal(other): [; a, b] => unless_nan([a, b], indicator(a >= b));
        /// [`greater`](Self::greater) for `self < other`.
        less(other): [; a, b] => unless_nan([a, b], indicator(a < b));
        /// [`greater`](Self::greater) for `self ≤ other`.
        less_equal(other): [; a, b] => unless_nan([a, b], indicator(a <= b));
        /// [`greater`](Self::greater) for `self = other`.
        equal(other): [; a, b] => unless_nan([a, b], indicator(a == b));
    }

    /// `x²`.
    pub fn square(self) -> Self {
        self * self
    }

    /// `ln(e^self + e^other)`, without overflow.
    pub fn ln_add_exp<'x>(self, other: impl IntoOperand<'x, T>) -> Self {
        self.with(other, ln_add_exp)
    }

    /// Each number moved into `low..=high`.
    pub fn clamp<'x>(self, low: impl IntoOperand<'x, T>, high: impl IntoOperand<'x, T>) -> Self {
        self.max(low).min(high)
    }

    /// `yes` where this is not 0, and `no` elsewhere, as [`Tape::select`] gives.
    pub fn select<'x>(self, yes: impl IntoOperand<'x, T>, no: impl IntoOperand<'x, T>) -> Self {
        self.tape.select(self, yes, no)
    }
}

impl<T: Float> Tape<T> {
    /// `yes` where `condition` is true or is not 0, and `no` elsewhere.
    ///
    /// What is passed over has no effect on the result or on any gradient, even if it is NaN.
    pub fn select<'x>(
        &self,
        condition: impl IntoOperand<'x, T>,
        yes: impl IntoOperand<'x, T>,
        no: impl IntoOperand<'x, T>,
    ) -> Var<'_, T> {
        self.record(|graph| {
            let choose =
                function!([yes, no; condition] => unless_nan([condition; 2], select(condition != 0.0, yes, no)));
            let (condition, zero) = (graph.view_of(&condition.into_operand()?)?, View::full(&[], 0.0));
            let (mut yes, mut no) = (graph.view_of(&yes.into_operand()?)?, graph.view_of(&no.into_operand()?)?);
            // A model refuses data with NaN, so clear away what a mask passes over.
            if condition.block.is_some() && yes.is_flawed() {
                yes = graph.function(choose, &[&yes, &zero, &condition])?;
            }
            if condition.block.is_some() && no.is_flawed() {
                no = graph.function(choose, &[&zero, &no, &condition])?;
            }
            graph.function(choose, &[&yes, &no, &condition])
        })
    }
}

#[inline]
pub(super) fn ln_add_exp(graph: &mut Graph, views: [&View; 2]) -> Result<View> {
    let function = function!([a, b] => {
        let (high, gap) = (select(is_nan(b), b, math::max(a, b)).plain(), (a - b).plain());
        // Two infinities of one sign count as equal.
        let small = select(a == b, Real::of(1.0), math::exp_of_negative(-abs(gap)));
        let share = select(high == f64::NEG_INFINITY, Real::of(0.0), math::recip(small + 1.0));
        let [by_a, by_b] = [select(gap < 0.0, small * share, share), select(gap < 0.0, share, small * share)];
        a.chain2(b, high + math::ln_1p_to_one(small), [by_a, by_b])
    });
    graph.function(function, &views)
}

#[inline(always)]
fn unless_nan<R: Real>([a, b]: [R; 2], result: R) -> R {
    math::nan_unless(!is_nan(a) & !is_nan(b), result)
}

fn power<R: Real>(x: R, exponent: R) -> R {
    let (base, own) = (x.get(), exponent.get());
    let value = libm::pow(base, own);
    if const { !R::DUAL } {
        return R::of(value);
    }
    let lowered = if value.is_normal() { value / base } else { libm::pow(base, own - 1.0) };
    x.chain2(exponent, Real::of(value), [weighted(own, lowered), weighted(value, math::ln(base))].map(Real::of))
}
