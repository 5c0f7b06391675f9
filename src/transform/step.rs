//! What each kind of transform implements.

use super::arrays::Sinks;
use super::{Constraint, Transform};
use crate::distribution::Rebatch;
use crate::distribution::raw::{Parameter, unsupported};
use crate::engine::Operand;
use crate::shape::Shape;
use crate::{Float, Result};
use ndarray::ArrayD;

/// A transform or its inverse.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Way {
    Forward,
    Back,
}

impl Way {
    pub fn reversed(self) -> Self {
        self.order([Self::Back, Self::Forward])[0]
    }

    /// Facts about the domain and the codomain, as facts about the input and the output.
    pub fn order<A>(self, [domain, codomain]: [A; 2]) -> [A; 2] {
        if self == Self::Forward { [domain, codomain] } else { [codomain, domain] }
    }
}

/// Inputs have passed [`shape`](Self::shape) and been stretched against every parameter, and weights have been stretched
/// to the shape of what they weigh.
pub(crate) trait Step<'a, T: Float>: Send + Sync {
    /// The structure, without the parameters' values.
    fn describe(&self) -> String;

    /// The event ranks of the domain and the codomain.
    fn ranks(&self) -> [usize; 2];

    /// The output's shape. The input has at least the axes of an event.
    fn shape(&self, way: Way, input: &[usize]) -> Result<Shape>;

    fn map(&self, way: Way, input: &Operand<'_, T>) -> Result<ArrayD<T>>;

    fn log_jacobian(&self, x: &Operand<'_, T>) -> Result<ArrayD<T>>;

    /// The gradient of `Σ upstream · map(input)` in the input. Those in the parameters are added to `sinks`.
    fn pull(
        &self,
        way: Way,
        input: &Operand<'_, T>,
        upstream: &Operand<'_, T>,
        sinks: Sinks<'_, '_, T>,
    ) -> Result<ArrayD<T>>;

    /// The same for `Σ weights · log_jacobian(x)`.
    fn pull_jacobian(&self, x: &Operand<'_, T>, weights: &Operand<'_, T>, sinks: Sinks<'_, '_, T>)
    -> Result<ArrayD<T>>;

    /// A set that holds the image of `set`, or an error if `set` is known to leave the domain. It has no joined axes.
    fn image(&self, way: Way, set: &Constraint<'_, T>) -> Result<Constraint<'static, T>>;

    fn is_bijective(&self) -> bool {
        true
    }

    /// For a map of each number on its own, 1 where it rises and −1 where it falls.
    fn direction(&self) -> Result<ArrayD<T>> {
        Err(unsupported(&self.describe(), "direction, since it does not map numbers one by one"))
    }

    fn parameter(&self, _index: usize) -> Option<Parameter<'_, T>> {
        None
    }

    /// The transform for other batch elements, or `None` if it is the same. The domain has shape `full`, of which
    /// `batch_rank` axes are the batch.
    fn rebatch(&self, _change: &Rebatch, _full: &[usize], _batch_rank: usize) -> Result<Option<Transform<'a, T>>> {
        Ok(None)
    }
}

impl<T: Float> Transform<'_, T> {
    pub(crate) fn rebatch(&self, change: &Rebatch, full: &[usize], batch_rank: usize) -> Result<Self> {
        Ok(self.0.rebatch(change, full, batch_rank)?.unwrap_or_else(|| self.clone()))
    }
}
