//! Batch axes taken as part of the event.

use super::base::{self, parameter};
use crate::distribution::raw::{Axes, Parameter, Parts, Raw, Request, Statistic, job_shape};
use crate::distribution::{Rebatch, blocks};
use crate::engine::{Operand, Sink, Target, filled};
use crate::error::ensure;
use crate::shape::Shape;
use crate::transform::Constraint;
use crate::transform::arrays::{padded, sum_last, with_unit_axes};
use crate::{Distribution, DynDistribution, Float, Key, Result};
use ndarray::ArrayD;

/// A distribution whose last batch axes are taken as one event, so that `log_prob` sums over them.
///
/// Its parameters are the base's, under `base`.
///
/// ```
/// use ndprob::prelude::*;
///
/// let diagonal = Independent::new(Normal::new([[0.0, 1.0, 2.0], [3.0, 4.0, 5.0]], 1.0)?, 1)?;
/// assert_eq!(diagonal.event_shape(), [3]);
/// assert_eq!(diagonal.log_prob([0.0, 0.0, 0.0])?.shape(), [2]);
/// # Ok::<(), ndprob::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Independent<'a, T: Float = f64> {
    pub(super) base: DynDistribution<'a, T>,
    pub(super) axes: usize,
    event: Shape,
}

impl<'a, T: Float> Independent<'a, T> {
    /// Takes the last `axes` batch axes of `base` into the event.
    pub fn new(base: impl Distribution<T> + 'a, axes: usize) -> Result<Self> {
        Self::build(base.into_dyn(), axes)
    }

    pub(super) fn build(base: DynDistribution<'a, T>, axes: usize) -> Result<Self> {
        let batch = base.raw_batch();
        ensure!(axes <= batch.len(), Shape, "Independent: cannot take {axes} axes from batch shape {batch:?}");
        let event = Shape::joined(&[&batch[batch.len() - axes..], base.raw_event()]);
        Ok(Self { base, axes, event })
    }

    /// The axes that were batch axes of the base.
    fn taken(&self) -> &[usize] {
        &self.event[..self.axes]
    }

    /// The key with an element for each of the base's draws.
    fn base_key(&self, key: Key) -> Key {
        key.widened(self.taken().iter().product())
    }

    /// Runs one of the base's gradients with the weights repeated over the event.
    fn spread(&self, request: Request<'_, '_, T>, method: &dyn Fn(Request<'_, '_, T>) -> Result<T>) -> Result<T> {
        let Request { value, weights, parameters, mut by_value } = request;
        let weights = weights.map(|weights| with_unit_axes(weights, self.axes));
        method(Request {
            value,
            weights: weights.as_ref(),
            parameters,
            by_value: by_value.as_mut().map(Sink::reborrow),
        })
    }

    /// The base's variances or covariances, on the diagonal of a larger matrix.
    fn diagonal_covariance(&self) -> Result<ArrayD<T>> {
        let own = self.base.raw_event();
        let parts =
            self.base.raw_statistic(if own.is_empty() { Statistic::Variance } else { Statistic::Covariance })?;
        let (side, len) = (own.iter().product::<usize>(), self.event.size()?);
        let mut matrices = filled(&Shape::joined(&[self.raw_batch(), &self.event, &self.event]), T::zero())?;
        let slots = matrices.as_slice_mut().expect("the engine's arrays are row-major");
        for (at, &entry) in parts.iter().enumerate() {
            let row = at / side;
            slots[row * len + row % len / side * side + at % side] = entry;
        }
        Ok(matrices)
    }
}

impl<T: Float> Distribution<T> for Independent<'_, T> {}

impl<T: Float> Raw<T> for Independent<'_, T> {
    fn raw_name(&self) -> &'static str {
        "Independent"
    }

    fn raw_batch(&self) -> &[usize] {
        let batch = self.base.raw_batch();
        &batch[..batch.len() - self.axes]
    }

    fn raw_event(&self) -> &[usize] {
        &self.event
    }

    fn raw_parameter(&self, index: usize) -> Option<Parameter<'_, T>> {
        parameter(&self.base, index, |_| None)
    }

    fn raw_support(&self) -> Result<Constraint<'_, T>> {
        Ok(self.base.raw_support()?.independent(self.axes))
    }

    fn raw_has_atoms(&self) -> bool {
        self.base.raw_has_atoms()
    }

    fn raw_rebatch(&self, change: &Rebatch) -> Result<Self> {
        Self::build(self.base.raw_rebatch(&change.for_base(self.taken()))?, self.axes)
    }

    fn raw_draw(&self, shape: &[usize], key: Key, target: &mut Target<'_, T>) -> Result<()> {
        let (shape, key) = (Shape::joined(&[shape, self.taken()]), self.base_key(key));
        key.check_room(shape.size()?)?;
        self.base.raw_draw(&shape, key, target)
    }

    fn raw_score(&self, value: &Operand<'_, T>, target: &mut Target<'_, T>) -> Result<()> {
        blocks::score((self, 1), value, target, |block, value, target| {
            let job = job_shape(block, value)?;
            let mut sums = filled(&job, T::zero())?;
            block.raw_score_sum(value, None, Sink::over(&mut sums, &job))?;
            target.set(sums)
        })
    }

    fn raw_score_sum(&self, value: &Operand<'_, T>, weights: Option<&Operand<'_, T>>, sink: Sink<'_, T>) -> Result<()> {
        Axes::of(self).job(value, weights)?;
        let weights = weights.map(|weights| with_unit_axes(weights, self.axes));
        self.base.raw_score_sum(
            value,
            weights.as_ref(),
            Sink { shape: &padded(sink.shape, self.axes), data: sink.data },
        )
    }

    fn raw_statistic(&self, statistic: Statistic) -> Result<ArrayD<T>> {
        match statistic {
            Statistic::Entropy => sum_last(self.base.raw_statistic(statistic)?, self.axes),
            Statistic::Covariance if self.axes > 0 => self.diagonal_covariance(),
            _ => self.base.raw_statistic(statistic),
        }
    }

    fn raw_score_grad(&self, request: Request<'_, '_, T>) -> Result<T> {
        base::weights(self, &request)?;
        self.spread(request, &|request| self.base.raw_score_grad(request))
    }

    fn raw_entropy_grad(&self, request: Request<'_, '_, T>) -> Result<T> {
        self.spread(request, &|request| self.base.raw_entropy_grad(request))
    }

    fn raw_draw_grad(&self, key: Key, request: Request<'_, '_, T>) -> Result<()> {
        self.base.raw_draw_grad(self.base_key(key), request)
    }

    fn raw_has_draw_grad(&self) -> bool {
        self.base.raw_has_draw_grad()
    }

    fn raw_parts(&self) -> Parts<'_, T> {
        Parts::Independent(&self.base, self.axes)
    }
}
