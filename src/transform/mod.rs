//! Constraints, and the transforms that map onto them.
//!
//! ```
//! use ndprob::prelude::*;
//!
//! let onto_simplex = biject_to(&Constraint::simplex())?;
//! let shares = onto_simplex.forward([0.0, 0.0, 0.0])?;
//! assert!(shares.iter().all(|share: &f64| (share - 0.25).abs() < 1e-15));
//! # Ok::<(), ndprob::Error>(())
//! ```

pub(crate) mod arrays;
mod axes;
mod chain;
mod constraint;
mod events;
mod join;
mod pointwise;
mod step;
pub(crate) mod tape;
mod vectors;

pub use constraint::Constraint;
pub(crate) use constraint::{Region, simplex_tolerance};
pub(crate) use step::{Step, Way};

use crate::distribution::raw::Parameter;
use crate::distribution::{Parameters, all_gradients};
use crate::engine::{IntoOperand, Operand};
use crate::error::{ensure, error};
use crate::shape::Shape;
use crate::{Float, Gradient, Result};
use arrays::{Sinks, add_to, total};
use events::EventMap;
use ndarray::ArrayD;
use std::fmt;
use std::sync::Arc;

/// A map between sets of numbers, vectors or matrices, with its inverse, its log-Jacobian and their gradients.
///
/// It acts on the trailing axes of its argument, and its parameters broadcast. An argument outside its domain gives NaN.
/// Cloning is cheap.
///
/// ```
/// use ndprob::prelude::*;
///
/// let squash = Transform::tanh().then(Transform::affine(0.0, 3.0)?);
/// assert_eq!(squash.forward(20.0)?.item()?, 3.0);
/// assert!(squash.log_jacobian(20.0)?.item()? < -37.5);
/// # Ok::<(), ndprob::Error>(())
/// ```
#[derive(Clone)]
pub struct Transform<'a, T: Float = f64>(pub(crate) Arc<dyn Step<'a, T> + 'a>);

impl<'a, T: Float> Transform<'a, T> {
    pub(crate) fn of(step: impl Step<'a, T> + 'a) -> Self {
        Self(Arc::new(step))
    }

    /// How many trailing axes make one argument.
    pub fn domain_rank(&self) -> usize {
        self.0.ranks()[0]
    }

    /// How many trailing axes make one result.
    pub fn codomain_rank(&self) -> usize {
        self.0.ranks()[1]
    }

    /// Whether it has a true inverse and a log-Jacobian, which `abs` and `softmax` lack.
    pub fn is_bijective(&self) -> bool {
        self.0.is_bijective()
    }

    /// Each parameter's name and shape. Those of the parts of a composition have paths, such as `1.scale`.
    pub fn params(&self) -> Vec<(String, Shape)> {
        self.parameters().map(|parameter| (parameter.name(), parameter.operand.shape().into())).collect()
    }

    /// The shape of [`forward`](Self::forward), for an argument of this shape.
    pub fn forward_shape(&self, shape: &[usize]) -> Result<Shape> {
        self.shape(Way::Forward, shape)
    }

    /// The shape of [`inverse`](Self::inverse), for an argument of this shape. It says how many unconstrained numbers a
    /// constrained value needs.
    pub fn inverse_shape(&self, shape: &[usize]) -> Result<Shape> {
        self.shape(Way::Back, shape)
    }

    /// The image of `x`.
    pub fn forward<'x>(&self, x: impl IntoOperand<'x, T>) -> Result<ArrayD<T>> {
        self.0.map(Way::Forward, &self.stretched(Way::Forward, &x.into_operand()?)?)
    }

    /// The argument whose image is `y`.
    pub fn inverse<'x>(&self, y: impl IntoOperand<'x, T>) -> Result<ArrayD<T>> {
        self.0.map(Way::Back, &self.stretched(Way::Back, &y.into_operand()?)?)
    }

    /// `ln |det ∂y/∂x|` at each event of `x`. Where y has more numbers than x, only its free ones count: all but the last
    /// of a simplex, the lower triangle of a matrix, and the part below the diagonal of a correlation factor.
    pub fn log_jacobian<'x>(&self, x: impl IntoOperand<'x, T>) -> Result<ArrayD<T>> {
        self.require_bijective()?;
        self.0.log_jacobian(&self.stretched(Way::Forward, &x.into_operand()?)?)
    }

    /// The gradient of `Σ upstream · forward(x)`, in `x` and in each parameter. `upstream` stretches to the result.
    pub fn forward_grad<'x>(
        &self,
        x: impl IntoOperand<'x, T>,
        upstream: impl IntoOperand<'x, T>,
    ) -> Result<Gradient<T>> {
        self.gradient(Way::Forward, &x.into_operand()?, Some(upstream.into_operand()?), None)
    }

    /// The gradient of `Σ upstream · inverse(y)`, in `y` and in each parameter.
    pub fn inverse_grad<'x>(
        &self,
        y: impl IntoOperand<'x, T>,
        upstream: impl IntoOperand<'x, T>,
    ) -> Result<Gradient<T>> {
        self.gradient(Way::Back, &y.into_operand()?, Some(upstream.into_operand()?), None)
    }

    /// The gradient of `Σ weights · log_jacobian(x)`, in `x` and in each parameter.
    pub fn log_jacobian_grad<'x>(
        &self,
        x: impl IntoOperand<'x, T>,
        weights: impl IntoOperand<'x, T>,
    ) -> Result<Gradient<T>> {
        self.gradient(Way::Forward, &x.into_operand()?, None, Some(weights.into_operand()?))
    }

    /// Given the gradient of a log-density at `forward(x)`, the gradient of the log-density of `x` itself, which HMC
    /// needs. The result's `total` is the summed log-Jacobian: the term to add to the log-density.
    ///
    /// ```
    /// use ndprob::prelude::*;
    ///
    /// let (positive, x) = (Transform::exp(), 0.0);
    /// let prior = Exponential::new(3.0)?.log_prob_grad(positive.forward(x)?)?;
    /// let free = positive.unconstrained_grad(x, prior.value())?;
    /// assert_eq!((free.total(), free.value().item()?), (0.0, -2.0));
    /// # Ok::<(), ndprob::Error>(())
    /// ```
    pub fn unconstrained_grad<'x>(
        &self,
        x: impl IntoOperand<'x, T>,
        upstream: impl IntoOperand<'x, T>,
    ) -> Result<Gradient<T>> {
        self.gradient(Way::Forward, &x.into_operand()?, Some(upstream.into_operand()?), Some(Operand::scalar(T::one())))
    }

    fn gradient(
        &self,
        way: Way,
        given: &Operand<'_, T>,
        upstream: Option<Operand<'_, T>>,
        weights: Option<Operand<'_, T>>,
    ) -> Result<Gradient<T>> {
        let input = self.stretched(way, given)?;
        let upstream = upstream.map(|upstream| upstream.stretched(&self.shape(way, input.shape())?)).transpose()?;
        let parameters: Parameters<'_, T> = self.parameters().collect();
        all_gradients(&parameters, (given, true), None, &|mut request| {
            if let Some(upstream) = &upstream {
                add_to(&mut request.by_value, || self.0.pull(way, &input, upstream, request.parameters))?;
            }
            let Some(weights) = &weights else {
                return upstream.as_ref().map_or(Ok(T::zero()), |upstream| total(&self.0.map(way, &input)?, upstream));
            };
            self.require_bijective()?;
            let logs = self.0.log_jacobian(&input)?;
            let weights = weights.clone().stretched(logs.shape())?;
            add_to(&mut request.by_value, || self.0.pull_jacobian(&input, &weights, request.parameters))?;
            total(&logs, &weights)
        })
    }

    pub(crate) fn require_bijective(&self) -> Result<()> {
        ensure!(
            self.is_bijective(),
            Unsupported,
            "{} is not a bijection, so it has no log-Jacobian",
            self.0.describe()
        );
        Ok(())
    }

    pub(crate) fn parameters(&self) -> impl Iterator<Item = Parameter<'_, T>> {
        (0..).map_while(|index| self.0.parameter(index))
    }

    /// Takes this transform's sinks from the front of `sinks`.
    fn take_sinks<'r, 's>(&self, sinks: &mut Sinks<'r, 's, T>) -> Sinks<'r, 's, T> {
        sinks.split_off_mut(..self.parameters().count()).expect("there is a sink for each parameter")
    }

    pub(crate) fn shape(&self, way: Way, shape: &[usize]) -> Result<Shape> {
        let rank = way.order(self.0.ranks())[0];
        ensure!(
            shape.len() >= rank,
            Shape,
            "{} takes {rank} trailing axes, but the shape is {shape:?}",
            self.0.describe()
        );
        self.0.shape(way, shape).map_err(|error| error.within(self.0.describe()))
    }

    /// `input`, stretched against every parameter.
    pub(crate) fn stretched<'x>(&self, way: Way, input: &Operand<'x, T>) -> Result<Operand<'x, T>> {
        let full = self.shape(way.reversed(), &self.shape(way, input.shape())?)?;
        input.clone().stretched(&full)
    }
}

impl<T: Float> fmt::Debug for Transform<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut fields = f.debug_struct(&self.0.describe());
        for parameter in self.parameters() {
            fields.field(&parameter.name(), parameter.operand);
        }
        fields.finish()
    }
}

/// A bijection from unconstrained numbers onto a set. A set of whole numbers has none.
///
/// An interval is reached by `low + e^x`, `high − e^x` or a stretched sigmoid, and its bounds are the parameters `low`
/// and `high`. Every other set is reached by the [`Transform`] of its name, and the simplex by stick-breaking.
pub fn biject_to<'a, T: Float>(constraint: &Constraint<'a, T>) -> Result<Transform<'a, T>> {
    let transform = match &constraint.region {
        Region::Interval { whole: true, .. } | Region::Counts(_) => {
            return Err(error!(Unsupported, "no bijection maps the reals onto a set of whole numbers"));
        }
        Region::Interval { low, high, .. } => Transform::interval(low.clone(), high.clone())?,
        Region::Positive => Transform::exp(),
        Region::Simplex => Transform::stick_breaking(),
        Region::Ordered => Transform::ordered(),
        Region::PositiveOrdered => Transform::of(EventMap::PositiveOrdered),
        Region::LowerCholesky => Transform::lower_cholesky(),
        Region::CorrelationCholesky => Transform::correlation_cholesky(),
        Region::PositiveDefinite => Transform::positive_definite(),
    };
    Ok(transform.independent(constraint.joined_axes))
}
