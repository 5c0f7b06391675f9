//! Functions of one element.

use super::map::map1;
use super::{ArrayLike, Element, InPlace, Number};
use crate::math::{self, Lane, special};
use crate::{Float, Result};
use ndarray::{ArrayD, ArrayRef, Dimension};

macro_rules! functions {
    ($($(#[$doc:meta])+ $name:ident, $in_place:ident<$bound:ident>: |$x:ident| $value:expr;)+) => {
        $(
            $(#[$doc])+
            pub fn $name<A: $bound>(x: impl ArrayLike<A>) -> Result<ArrayD<A>> {
                map1(x, #[inline(always)] |$x: A| $value)
            }
        )+

        /// The functions of one element, in place.
        pub trait UnaryInPlace<A: Element>: InPlace<A> {
            $(
                #[doc = concat!("[`", stringify!($name), "`], in place.")]
                fn $in_place(&mut self) where A: $bound {
                    self.map1_inplace(#[inline(always)] |$x: A| $value);
                }
            )+
        }
    };
}

functions! {
    /// `−x`. Integers wrap.
    neg, neg_inplace<Number>: |x| x.negated();
    /// `|x|`. As in NumPy, a signed type's least integer stays as it is.
    abs, abs_inplace<Number>: |x| x.magnitude();
    /// −1, 0 or 1, and NaN for NaN.
    sign, sign_inplace<Number>: |x| sign_of(x);
    /// The greatest whole number that is at most `x`.
    floor, floor_inplace<Float>: |x| x.floor();
    /// The least whole number that is at least `x`.
    ceil, ceil_inplace<Float>: |x| x.ceil();
    /// `√x`.
    sqrt, sqrt_inplace<Float>: |x| x.sqrt();
    /// `1 / x`.
    recip, recip_inplace<Float>: |x| x.recip();
    /// `e^x`.
    exp, exp_inplace<Float>: |x| math::exp(Lane(x)).0;
    /// `e^x − 1`, accurate near 0.
    exp_m1, exp_m1_inplace<Float>: |x| math::exp_m1(Lane(x)).0;
    /// The natural logarithm.
    ln, ln_inplace<Float>: |x| math::ln(Lane(x)).0;
    /// `ln(1 + x)`, accurate near 0.
    ln_1p, ln_1p_inplace<Float>: |x| math::ln_1p(Lane(x)).0;
    /// The hyperbolic tangent.
    tanh, tanh_inplace<Float>: |x| math::tanh(Lane(x)).0;
    /// `1 / (1 + e^−x)`.
    sigmoid, sigmoid_inplace<Float>: |x| math::sigmoid(Lane(x)).0;
    /// `ln(1 + e^x)`.
    softplus, softplus_inplace<Float>: |x| math::softplus(Lane(x)).0;
    /// The error function.
    erf, erf_inplace<Float>: |x| math::erf(Lane(x)).0;
    /// `1 − erf x`, accurate for large `x`.
    erfc, erfc_inplace<Float>: |x| math::erfc(Lane(x)).0;
    /// `ln |Γ(x)|`.
    ln_gamma, ln_gamma_inplace<Float>: |x| special::ln_gamma(Lane(x)).0;
    /// The derivative of [`ln_gamma`].
    digamma, digamma_inplace<Float>: |x| special::digamma(Lane(x)).0;
}

impl<A: Element, D: Dimension> UnaryInPlace<A> for ArrayRef<A, D> {}

#[inline(always)]
fn sign_of<A: Number>(x: A) -> A {
    let otherwise = if x.is_unordered() { x } else { A::nought() };
    if x > A::nought() {
        A::unit()
    } else if x < A::nought() {
        A::unit().negated()
    } else {
        otherwise
    }
}
