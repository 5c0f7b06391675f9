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

mod axes;
mod calls;
mod chain;
pub(crate) mod curve;
pub(crate) mod curves;
mod events;
mod join;
mod skeleton;
pub(crate) mod step;
mod vectors;

pub use crate::constraint::Constraint;
pub(crate) use skeleton::Skeleton;

use crate::constraint::Region;
use crate::description::Description;
use crate::engine::IntoOperand;
use crate::error::{ensure, error};
use crate::plan::{Parameter, Slot};
use crate::shape::{Shape, check_stretch};
use crate::{Float, Gradient, Result};
use events::EventMap;
use ndarray::ArrayD;
use std::fmt;
use std::sync::Arc;
use step::Way;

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
pub struct Transform<'a, T: Float = f64> {
    pub(crate) skeleton: Skeleton<T>,
    pub(crate) slots: Arc<[Slot<'a, T>]>,
}

impl<'a, T: Float> Transform<'a, T> {
    /// How many trailing axes make one argument.
    pub fn domain_rank(&self) -> usize {
        self.skeleton.ranks()[0]
    }

    /// How many trailing axes make one result.
    pub fn codomain_rank(&self) -> usize {
        self.skeleton.ranks()[1]
    }

    /// Whether it has a true inverse and a log-Jacobian, which `abs` and `softmax` lack.
    pub fn is_bijective(&self) -> bool {
        self.skeleton.is_bijective
    }

    /// Each parameter's name and shape. Those of the parts of a composition have paths, such as `1.scale`.
    pub fn params(&self) -> Vec<(String, Shape)> {
        self.parameters().map(|parameter| (parameter.name.to_string(), parameter.operand.shape().into())).collect()
    }

    /// The transform as plain data, from which a [`Catalog`](crate::Catalog) builds it again.
    pub fn describe(&self) -> Result<Description> {
        self.skeleton.recipe.describe(self.parameters(), None)
    }

    /// The shape of [`forward`](Self::forward), for an argument of this shape.
    pub fn forward_shape(&self, shape: &[usize]) -> Result<Shape> {
        self.skeleton.shape(Way::Forward, &self.slots, shape)
    }

    /// The shape of [`inverse`](Self::inverse), for an argument of this shape. It says how many unconstrained numbers a
    /// constrained value needs.
    pub fn inverse_shape(&self, shape: &[usize]) -> Result<Shape> {
        self.skeleton.shape(Way::Back, &self.slots, shape)
    }

    /// The image of `x`.
    pub fn forward<'x>(&self, x: impl IntoOperand<'x, T>) -> Result<ArrayD<T>> {
        self.bound(Way::Forward, &x.into_operand()?)?.values(|call| call.array())
    }

    /// The argument whose image is `y`.
    pub fn inverse<'x>(&self, y: impl IntoOperand<'x, T>) -> Result<ArrayD<T>> {
        self.bound(Way::Back, &y.into_operand()?)?.values(|call| call.array())
    }

    /// `ln |det ∂y/∂x|` at each event of `x`. Where y has more numbers than x, only its free ones count: all but the last
    /// of a simplex, the lower triangle of a matrix, and the part below the diagonal of a correlation matrix or its factor.
    /// A sphere and a set of vectors that sum to 0 are measured by their area.
    pub fn log_jacobian<'x>(&self, x: impl IntoOperand<'x, T>) -> Result<ArrayD<T>> {
        self.require_bijective()?;
        self.bound(Way::Forward, &x.into_operand()?)?.log_slopes(None, |call| call.array())
    }

    /// The gradient of `Σ upstream · forward(x)`, in `x` and in each parameter. `upstream` stretches to the result.
    pub fn forward_grad<'x>(
        &self,
        x: impl IntoOperand<'x, T>,
        upstream: impl IntoOperand<'x, T>,
    ) -> Result<Gradient<T>> {
        self.bound(Way::Forward, &x.into_operand()?)?.gradient(&upstream.into_operand()?)
    }

    /// The gradient of `Σ upstream · inverse(y)`, in `y` and in each parameter.
    pub fn inverse_grad<'x>(
        &self,
        y: impl IntoOperand<'x, T>,
        upstream: impl IntoOperand<'x, T>,
    ) -> Result<Gradient<T>> {
        self.bound(Way::Back, &y.into_operand()?)?.gradient(&upstream.into_operand()?)
    }

    /// The gradient of `Σ weights · log_jacobian(x)`, in `x` and in each parameter.
    pub fn log_jacobian_grad<'x>(
        &self,
        x: impl IntoOperand<'x, T>,
        weights: impl IntoOperand<'x, T>,
    ) -> Result<Gradient<T>> {
        self.require_bijective()?;
        let weights = weights.into_operand()?;
        self.bound(Way::Forward, &x.into_operand()?)?.log_slopes(None, |call| {
            check_stretch(weights.shape(), call.shape)?;
            call.gradient(Some(&weights), 1)
        })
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
        self.require_bijective()?;
        self.bound(Way::Forward, &x.into_operand()?)?
            .log_slopes(Some(upstream.into_operand()?), |call| call.gradient(None, 1))
    }

    pub(crate) fn require_bijective(&self) -> Result<()> {
        ensure!(
            self.is_bijective(),
            Unsupported,
            "{} is not a bijection, so it has no log-Jacobian",
            self.skeleton.description
        );
        Ok(())
    }

    fn parameters(&self) -> impl Iterator<Item = &Parameter<'a, T>> {
        self.slots.iter().filter_map(Slot::as_parameter)
    }
}

impl<T: Float> fmt::Debug for Transform<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut fields = f.debug_struct(&self.skeleton.description);
        for parameter in self.parameters() {
            fields.field(&parameter.name, &parameter.operand);
        }
        fields.finish()
    }
}

/// A bijection from unconstrained numbers onto a set. A set of whole numbers has none.
///
/// An interval is reached by `low + e^x`, `high − e^x` or a stretched sigmoid, and its bounds are the parameters `low`
/// and `high`. The simplex is reached by stick-breaking, a correlation matrix through its factor, vectors that sum to 0 by a
/// reflection, and the sphere, but for one pole, by stereographic projection. Any other set has a [`Transform`] of its name.
pub fn biject_to<'a, T: Float>(constraint: &Constraint<'a, T>) -> Result<Transform<'a, T>> {
    let transform = match constraint.region {
        Region::Orthogonal => {
            return Err(error!(Unsupported, "no bijection maps the reals onto the orthogonal matrices"));
        }
        Region::WholeInterval | Region::Counts | Region::Permutations => {
            return Err(error!(Unsupported, "no bijection maps the reals onto a set of whole numbers"));
        }
        Region::Interval => Transform::interval(constraint.ends.clone())?,
        Region::Positive => Transform::exp(),
        Region::Simplex => Transform::stick_breaking(),
        Region::Ordered => Transform::ordered(),
        Region::PositiveOrdered => EventMap::PositiveOrdered.transform(),
        Region::LowerCholesky => Transform::lower_cholesky(),
        Region::CorrelationCholesky => Transform::correlation_cholesky(),
        Region::PositiveDefinite => Transform::positive_definite(),
        Region::Correlation => EventMap::Correlation.transform(),
        Region::ZeroSum => EventMap::ZeroSum.transform(),
        Region::Sphere => EventMap::Sphere.transform(),
    };
    Ok(transform.independent(constraint.joined_axes))
}
