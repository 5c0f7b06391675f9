//! Transforms of each number on its own.

use super::arrays::{Sinks, add_to, first_index, lanewise, times, zip};
use super::{Constraint, Step, Transform, Way};
use crate::distribution::Rebatch;
use crate::distribution::raw::Parameter;
use crate::engine::{IntoOperand, Operand, check_each, filled};
use crate::error::error;
use crate::math::{
    self, Dual, Level, Real, Repr, Side, exp, is_finite, ln, ln_1m_exp, ln_1p, one_minus, pow, sigmoid, softplus,
};
use crate::shape::Shape;
use crate::{ErrorKind, Float, Result, broadcast_shapes};
use ndarray::ArrayD;
use std::f64::consts::LN_2;

/// A monotone function with up to two parameters.
trait Curve {
    const NAME: &'static str;
    const PARAMETERS: &'static [&'static str] = &[];
    const BIJECTIVE: bool = true;

    fn forward<R: Real>(x: R, parameters: [R; 2]) -> R;

    fn inverse<R: Real>(y: R, parameters: [R; 2]) -> R;

    fn log_slope<R: Real>(x: R, parameters: [R; 2]) -> R;

    fn rises(_parameters: [f64; 2]) -> bool {
        true
    }
}

/// Declares a [`Curve`] from its three formulas.
macro_rules! curve {
    ($name:ident { $($rest:tt)* } |$x:ident, $parameters:pat_param| $forward:expr, $inverse:expr, $log_slope:expr $(,)?) => {
        struct $name;

        #[allow(unused_variables, reason = "the formulas share their names")]
        impl Curve for $name {
            const NAME: &'static str = stringify!($name);
            $($rest)*

            #[inline(always)]
            fn forward<R: Real>($x: R, $parameters: [R; 2]) -> R {
                $forward
            }

            #[inline(always)]
            fn inverse<R: Real>($x: R, $parameters: [R; 2]) -> R {
                $inverse
            }

            #[inline(always)]
            fn log_slope<R: Real>($x: R, $parameters: [R; 2]) -> R {
                $log_slope
            }
        }
    };
}

curve!(Affine {
    const PARAMETERS: &'static [&'static str] = &["loc", "scale"];

    fn rises([_, scale]: [f64; 2]) -> bool {
        scale > 0.0
    }
} |x, [loc, scale]| loc + scale * x, (x - loc) / scale, ln(math::abs(scale)));

curve!(Power {
    const PARAMETERS: &'static [&'static str] = &["exponent"];

    fn rises([exponent, _]: [f64; 2]) -> bool {
        exponent > 0.0
    }
} |x, [exponent, _]|
    pow(x, exponent),
    exp(ln(x) / exponent),
    unless_negative(x, ln(math::abs(exponent)) + math::weighted(exponent - 1.0, ln(x))),
);

curve!(Exp {} | x, _ | exp(x), ln(x), x);

curve!(Sigmoid {} | x, _ | sigmoid(x), Level::new(x, Side::CDF).logit(), log_sigmoid_slope(x));

curve!(Softplus {} | x, _ | softplus(x), unless_negative(x, x + ln_1m_exp(-x)), -softplus(-x));

curve!(Tanh {} | x, _ | math::tanh(x), atanh(x), log_tanh_slope(x));

curve!(Abs { const BIJECTIVE: bool = false; } |x, _| math::abs(x), unless_negative(x, x), R::of(f64::NAN));

curve!(Interval {
    const PARAMETERS: &'static [&'static str] = &["low", "high"];

    fn rises([low, high]: [f64; 2]) -> bool {
        low.is_finite() || !high.is_finite()
    }
} |x, [low, high]|
    match (is_finite(low), is_finite(high)) {
        // Measuring from the nearer bound keeps the digits of a result close to it.
        (true, true) if x > 0.0 => high - (high - low) * sigmoid(-x),
        (true, true) => low + (high - low) * sigmoid(x),
        (true, false) => low + exp(x),
        (false, true) => high - exp(x),
        (false, false) => x,
    },
    match (is_finite(low), is_finite(high)) {
        (true, true) => ln(x - low) - ln(high - x),
        (true, false) => ln(x - low),
        (false, true) => ln(high - x),
        (false, false) => x,
    },
    match (is_finite(low), is_finite(high)) {
        (true, true) => ln(high - low) + log_sigmoid_slope(x),
        (false, false) => R::of(0.0),
        _ => x,
    },
);

#[inline(always)]
fn unless_negative<R: Real>(x: R, result: R) -> R {
    if x < 0.0 { R::of(f64::NAN) } else { result }
}

#[inline(always)]
pub(super) fn log_sigmoid_slope<R: Real>(x: R) -> R {
    let size = math::abs(x);
    -size - ln_1p(exp(-size)) * 2.0
}

#[inline(always)]
pub(super) fn log_tanh_slope<R: Real>(x: R) -> R {
    log_sigmoid_slope(x * 2.0) + 2.0 * LN_2
}

#[inline(always)]
fn atanh<R: Real>(y: R) -> R {
    let size = if y < 0.0 { -y } else { y };
    ln_1p(size * 2.0 / one_minus(size)) * if y < 0.0 { -0.5 } else { 0.5 }
}

type Kernel<T> = fn([&Operand<'_, T>; 3]) -> Result<ArrayD<T>>;
type Sloped = fn(Dual<f64, 3>, [Dual<f64, 3>; 2]) -> Dual<f64, 3>;

/// Function pointers, so that a program compiles only the curves that it names. They come in the order forward, inverse
/// and log-slope.
#[derive(Clone)]
struct Pointwise<'a, T> {
    name: &'static str,
    names: &'static [&'static str],
    bijective: bool,
    parameters: [Operand<'a, T>; 2],
    kernels: [Kernel<T>; 3],
    sloped: [Sloped; 3],
    rises: fn([f64; 2]) -> bool,
}

const LOG_SLOPE: usize = 2;

impl<'a, T: Float> Transform<'a, T> {
    fn curve<C: Curve>(given: &[Operand<'a, T>]) -> Self {
        Self::of(Pointwise {
            name: C::NAME,
            names: C::PARAMETERS,
            bijective: C::BIJECTIVE,
            parameters: [0, 1].map(|index| given.get(index).cloned().unwrap_or(Operand::scalar(T::zero()))),
            kernels: [
                |[x, a, b]| lanewise!([x, a, b], |x, a, b| C::forward(x, [a, b])),
                |[y, a, b]| lanewise!([y, a, b], |y, a, b| C::inverse(y, [a, b])),
                |[x, a, b]| lanewise!([x, a, b], |x, a, b| if math::is_nan(x) { x } else { C::log_slope(x, [a, b]) }),
            ],
            sloped: [C::forward, C::inverse, C::log_slope],
            rises: C::rises,
        })
    }

    /// `loc + scale · x`. The scale may be negative, but not 0.
    pub fn affine(loc: impl IntoOperand<'a, T>, scale: impl IntoOperand<'a, T>) -> Result<Self> {
        let (loc, scale) = (loc.into_operand()?, scale.into_operand()?);
        check_each(ErrorKind::InvalidParameter, (Affine::NAME, "loc"), &loc, "finite", T::is_finite)?;
        check_nonzero((Affine::NAME, "scale"), &scale)?;
        broadcast_shapes(&[loc.shape(), scale.shape()]).map_err(|error| error.within(Affine::NAME))?;
        Ok(Self::curve::<Affine>(&[loc, scale]))
    }

    /// `x^exponent` for positive x. The exponent may be negative, but not 0.
    pub fn power(exponent: impl IntoOperand<'a, T>) -> Result<Self> {
        let exponent = exponent.into_operand()?;
        check_nonzero((Power::NAME, "exponent"), &exponent).map(|()| Self::curve::<Power>(&[exponent]))
    }

    /// `e^x`, onto the positive numbers.
    pub fn exp() -> Self {
        Self::curve::<Exp>(&[])
    }

    /// `1 / (1 + e^−x)`, onto (0, 1).
    pub fn sigmoid() -> Self {
        Self::curve::<Sigmoid>(&[])
    }

    /// `ln(1 + e^x)`, onto the positive numbers.
    pub fn softplus() -> Self {
        Self::curve::<Softplus>(&[])
    }

    /// The hyperbolic tangent, onto (−1, 1).
    pub fn tanh() -> Self {
        Self::curve::<Tanh>(&[])
    }

    /// `|x|`. It is not a bijection: `inverse` gives the root that is not negative.
    pub fn abs() -> Self {
        Self::curve::<Abs>(&[])
    }

    pub(super) fn interval(low: Operand<'a, T>, high: Operand<'a, T>) -> Result<Self> {
        match first_index(&zip([&low, &high], &|[low, high]| f64::from(low < high))?, |open| open.is_zero()) {
            Some(index) => {
                Err(error!(InvalidParameter, "biject_to: the interval at index {index:?} is a single point"))
            }
            None => Ok(Self::curve::<Interval>(&[low, high])),
        }
    }
}

fn check_nonzero<T: Float>(names: (&'static str, &'static str), operand: &Operand<'_, T>) -> Result<()> {
    check_each(ErrorKind::InvalidParameter, names, operand, "finite and other than 0", |x| {
        x.is_finite() && !x.is_zero()
    })
}

impl<T: Float> Pointwise<'_, T> {
    fn run(&self, formula: usize, input: &Operand<'_, T>) -> Result<ArrayD<T>> {
        self.kernels[formula]([input, &self.parameters[0], &self.parameters[1]])
    }

    fn differentiate(
        &self,
        formula: usize,
        input: &Operand<'_, T>,
        weights: &Operand<'_, T>,
        sinks: Sinks<'_, '_, T>,
    ) -> Result<ArrayD<T>> {
        let ([a, b], sloped) = (&self.parameters, self.sloped[formula]);
        let slopes = |index: usize| {
            zip([input, a, b, weights], &|[x, a, b, weight]| {
                let result = sloped(Dual::variable(x, 0), [Dual::variable(a, 1), Dual::variable(b, 2)]);
                times(weight, if result.plain().is_nan() { f64::NAN } else { result.slopes[index] })
            })
        };
        for (index, sink) in sinks.iter_mut().enumerate() {
            add_to(sink, || slopes(1 + index))?;
        }
        slopes(0)
    }
}

impl<'a, T: Float> Step<'a, T> for Pointwise<'a, T> {
    fn describe(&self) -> String {
        self.name.into()
    }

    fn ranks(&self) -> [usize; 2] {
        [0, 0]
    }

    fn shape(&self, _: Way, input: &[usize]) -> Result<Shape> {
        broadcast_shapes(&[input, self.parameters[0].shape(), self.parameters[1].shape()])
    }

    fn map(&self, way: Way, input: &Operand<'_, T>) -> Result<ArrayD<T>> {
        self.run(way as usize, input)
    }

    fn log_jacobian(&self, x: &Operand<'_, T>) -> Result<ArrayD<T>> {
        self.run(LOG_SLOPE, x)
    }

    fn pull(
        &self,
        way: Way,
        input: &Operand<'_, T>,
        upstream: &Operand<'_, T>,
        sinks: Sinks<'_, '_, T>,
    ) -> Result<ArrayD<T>> {
        self.differentiate(way as usize, input, upstream, sinks)
    }

    fn pull_jacobian(
        &self,
        x: &Operand<'_, T>,
        weights: &Operand<'_, T>,
        sinks: Sinks<'_, '_, T>,
    ) -> Result<ArrayD<T>> {
        self.differentiate(LOG_SLOPE, x, weights, sinks)
    }

    fn image(&self, way: Way, set: &Constraint<'_, T>) -> Result<Constraint<'static, T>> {
        set.monotone_image(self.name, &|end| self.map(way, end))
    }

    fn is_bijective(&self) -> bool {
        self.bijective
    }

    fn direction(&self) -> Result<ArrayD<T>> {
        if self.names.is_empty() {
            return filled(&[], T::one());
        }
        let rises = self.rises;
        zip([&self.parameters[0], &self.parameters[1]], &|parameters| if rises(parameters) { 1.0 } else { -1.0 })
    }

    fn parameter(&self, index: usize) -> Option<Parameter<'_, T>> {
        Some(Parameter::new(self.names.get(index)?, &self.parameters[index], true))
    }

    fn rebatch(&self, change: &Rebatch, full: &[usize], batch_rank: usize) -> Result<Option<Transform<'a, T>>> {
        let parameters = self.parameters.each_ref().map(|operand| change.operand(operand, full.len() - batch_rank));
        Ok(Some(Transform::of(Self { parameters, ..*self })))
    }
}
