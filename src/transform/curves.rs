//! The built-in transforms of each number on its own.

use super::Transform;
use super::curve::Curve;
use crate::constraint::Domain;
use crate::engine::{IntoOperand, Operand, Vigil, check_each, check_or_defer, map};
use crate::error::error;
use crate::math::{
    self, Level, Real, Side, abs, exp, exp_of_negative, is_finite, ln, ln_1m_exp, ln_1p, nan_unless, one_minus, pow,
    select, sigmoid, softplus, weighted,
};
use crate::shape::unravel;
use crate::{ErrorKind, Float, Result};
use std::f64::consts::LN_2;

/// Declares a [`Curve`] from its parameters, its three formulas, and anything else that it has.
macro_rules! curve {
    ($name:ident[$($parameter:ident: $domain:ident),*] |$x:ident| $forward:expr, |$y:ident| $inverse:expr, $log_slope:expr; $($rest:tt)*) => {
        pub(crate) struct $name;

        #[allow(unused_variables, reason = "the formulas share their names")]
        const _: () = {
            const P: usize = <[&str]>::len(&[$(stringify!($parameter)),*]);

            impl Curve<P> for $name {
                const NAME: &'static str = stringify!($name);
                const PARAMETERS: [(&'static str, Domain); P] = [$((stringify!($parameter), Domain::$domain)),*];
                $($rest)*

                #[inline(always)]
                fn forward<R: Real>($x: R, [$($parameter),*]: [R; P]) -> R {
                    $forward
                }

                #[inline(always)]
                fn inverse<R: Real>($y: R, [$($parameter),*]: [R; P]) -> R {
                    $inverse
                }

                #[inline(always)]
                fn log_slope<R: Real>($x: R, [$($parameter),*]: [R; P]) -> R {
                    $log_slope
                }
            }
        };
    };
}

curve! {
    Affine[loc: Finite, scale: Extended] |x| loc + scale * x, |y| (y - loc) / scale, ln(abs(scale));
    const IS_LINEAR: bool = true;
}

curve! {
    Power[exponent: Extended] |x| pow(x, exponent), |y| exp(ln(y) / exponent), ln(abs(exponent)) + weighted(exponent - 1.0, ln(x));
    const DOMAIN: [f64; 2] = [0.0, f64::INFINITY];

    #[inline(always)]
    fn inverse_log_slope<R: Real>(y: R, _: R, [exponent]: [R; 1]) -> R {
        weighted(one_minus(exponent) / exponent, ln(y)) - ln(abs(exponent))
    }
}

curve!(Exp[] |x| exp(x), |y| ln(y), x;);

curve!(Sigmoid[] |x| sigmoid(x), |y| Level::new(y, Side::CDF).logit(), log_sigmoid_slope(x););

curve!(Softplus[] |x| softplus(x), |y| nan_unless(y >= 0.0, y + ln_1m_exp(-y)), -softplus(-x););

curve!(Tanh[] |x| math::tanh(x), |y| atanh(y), log_tanh_slope(x););

curve!(Abs[] |x| abs(x), |y| nan_unless(y >= 0.0, y), R::of(f64::NAN););

curve! {
    Interval[low: Extended, high: Extended]
    |x| {
        // Measuring from the nearer bound keeps the digits of a result close to it.
        let between = select(x > 0.0, high - (high - low) * sigmoid(-x), low + (high - low) * sigmoid(x));
        by_ends([low, high], [between, low + exp(x), high - exp(x), x])
    },
    |y| by_ends([low, high], [ln(y - low) - ln(high - y), ln(y - low), ln(high - y), y]),
    by_ends([low, high], [ln(high - low) + log_sigmoid_slope(x), x, x, R::of(0.0)]);
}

/// The result for an interval with two finite ends, with a lower one alone, with an upper one alone, or with none.
#[inline(always)]
fn by_ends<R: Real>([low, high]: [R; 2], [both, above, below, neither]: [R; 4]) -> R {
    select(is_finite(low), select(is_finite(high), both, above), select(is_finite(high), below, neither))
}

#[inline(always)]
pub(crate) fn log_sigmoid_slope<R: Real>(x: R) -> R {
    -abs(x) - ln_1p(exp_of_negative(-abs(x))) * 2.0
}

#[inline(always)]
pub(crate) fn log_tanh_slope<R: Real>(x: R) -> R {
    log_sigmoid_slope(x * 2.0) + 2.0 * LN_2
}

#[inline(always)]
fn atanh<R: Real>(y: R) -> R {
    let size = select(y < 0.0, -y, y);
    ln_1p(size * 2.0 / one_minus(size)) * select(y < 0.0, R::of(-0.5), R::of(0.5))
}

impl<'a, T: Float> Transform<'a, T> {
    /// `loc + scale · x`. The scale may be negative, but not 0.
    pub fn affine(loc: impl IntoOperand<'a, T>, scale: impl IntoOperand<'a, T>) -> Result<Self> {
        let (loc, scale) = (loc.into_operand()?, scale.into_operand()?);
        check_nonzero((Affine::NAME, "scale"), &scale)?;
        Self::from_curve(Affine, (loc, scale))
    }

    /// `x^exponent` for positive x. The exponent may be negative, but not 0.
    pub fn power(exponent: impl IntoOperand<'a, T>) -> Result<Self> {
        let exponent = exponent.into_operand()?;
        check_nonzero((Power::NAME, "exponent"), &exponent).map(|()| Self::curve::<Power, 1>([exponent]))
    }

    /// `e^x`, onto the positive numbers.
    pub fn exp() -> Self {
        Self::curve::<Exp, 0>([])
    }

    /// `1 / (1 + e^−x)`, onto (0, 1).
    pub fn sigmoid() -> Self {
        Self::curve::<Sigmoid, 0>([])
    }

    /// `ln(1 + e^x)`, onto the positive numbers.
    pub fn softplus() -> Self {
        Self::curve::<Softplus, 0>([])
    }

    /// The hyperbolic tangent, onto (−1, 1).
    pub fn tanh() -> Self {
        Self::curve::<Tanh, 0>([])
    }

    /// `|x|`. It is not a bijection: `inverse` gives the root that is not negative.
    pub fn abs() -> Self {
        let mut own = Self::curve::<Abs, 0>([]);
        own.skeleton.is_bijective = false;
        own
    }

    pub(super) fn interval([low, high]: [Operand<'a, T>; 2]) -> Result<Self> {
        check_or_defer(&[&low, &high], Vigil::OnFailure, |ends| {
            let is_open = map([ends[0].input(), ends[1].input()], 1, |[low, high]| low < high)?;
            let Some(at) = is_open.iter().position(|is_open| !is_open) else { return Ok(()) };
            Err(error!(
                InvalidParameter,
                "biject_to: the interval at index {:?} is a single point",
                unravel(at, is_open.shape())
            ))
        })?;
        Ok(Self::curve::<Interval, 2>([low, high]))
    }
}

fn check_nonzero<T: Float>(names: (&'static str, &'static str), operand: &Operand<'_, T>) -> Result<()> {
    check_each(ErrorKind::InvalidParameter, names, operand, "finite and other than 0", |x| {
        x.is_finite() && !x.is_zero()
    })
}
