//! Transforms that only regroup axes.

use super::arrays::{Sinks, copy, sum_last, with_unit_axes};
use super::{Constraint, Step, Transform, Way};
use crate::distribution::Rebatch;
use crate::distribution::raw::Parameter;
use crate::engine::{Operand, filled};
use crate::error::{ensure, error};
use crate::shape::{Shape, checked_size};
use crate::{Float, Result};
use ndarray::ArrayD;

impl<T: Float> Transform<'_, T> {
    /// Reads events of shape `from` as events of shape `to`, in row-major order.
    pub fn reshape(from: &[usize], to: &[usize]) -> Result<Self> {
        ensure!(checked_size(from)? == checked_size(to)?, Shape, "Reshape: {from:?} and {to:?} differ in size");
        Ok(Self::of(Reshape([from.into(), to.into()])))
    }

    /// The same map with `axes` more trailing axes in each event, so that the log-Jacobian sums over them.
    #[must_use]
    pub fn independent(self, axes: usize) -> Self {
        if axes == 0 { self } else { Self::of(Grouped { inner: self, axes }) }
    }
}

struct Reshape([Shape; 2]);

impl<'a, T: Float> Step<'a, T> for Reshape {
    fn describe(&self) -> String {
        format!("Reshape({:?}, {:?})", self.0[0], self.0[1])
    }

    fn ranks(&self) -> [usize; 2] {
        [self.0[0].len(), self.0[1].len()]
    }

    fn shape(&self, way: Way, input: &[usize]) -> Result<Shape> {
        let [from, to] = way.order(self.0.each_ref());
        let batch =
            input.strip_suffix(&**from).ok_or_else(|| error!(Shape, "the shape {input:?} must end with {from:?}"))?;
        let shape = Shape::joined(&[batch, to]);
        shape.size().map(|_| shape)
    }

    fn map(&self, way: Way, input: &Operand<'_, T>) -> Result<ArrayD<T>> {
        let shape = Step::<T>::shape(self, way, input.shape())?;
        Ok(copy(input)?.into_shape_with_order(&*shape).expect("the copy is row-major and the sizes agree"))
    }

    fn log_jacobian(&self, x: &Operand<'_, T>) -> Result<ArrayD<T>> {
        filled(&x.shape()[..x.shape().len() - self.0[0].len()], T::zero())
    }

    fn pull(&self, way: Way, _: &Operand<'_, T>, upstream: &Operand<'_, T>, _: Sinks<'_, '_, T>) -> Result<ArrayD<T>> {
        self.map(way.reversed(), upstream)
    }

    fn pull_jacobian(&self, x: &Operand<'_, T>, _: &Operand<'_, T>, _: Sinks<'_, '_, T>) -> Result<ArrayD<T>> {
        filled(x.shape(), T::zero())
    }

    fn image(&self, _: Way, set: &Constraint<'_, T>) -> Result<Constraint<'static, T>> {
        Constraint::hull(std::slice::from_ref(set))
    }
}

struct Grouped<'a, T: Float> {
    inner: Transform<'a, T>,
    axes: usize,
}

impl<'a, T: Float> Step<'a, T> for Grouped<'a, T> {
    fn describe(&self) -> String {
        format!("Independent({}, {})", self.inner.0.describe(), self.axes)
    }

    fn ranks(&self) -> [usize; 2] {
        self.inner.0.ranks().map(|rank| rank.saturating_add(self.axes))
    }

    fn shape(&self, way: Way, input: &[usize]) -> Result<Shape> {
        self.inner.0.shape(way, input)
    }

    fn map(&self, way: Way, input: &Operand<'_, T>) -> Result<ArrayD<T>> {
        self.inner.0.map(way, input)
    }

    fn log_jacobian(&self, x: &Operand<'_, T>) -> Result<ArrayD<T>> {
        sum_last(self.inner.0.log_jacobian(x)?, self.axes)
    }

    fn pull(
        &self,
        way: Way,
        input: &Operand<'_, T>,
        upstream: &Operand<'_, T>,
        sinks: Sinks<'_, '_, T>,
    ) -> Result<ArrayD<T>> {
        self.inner.0.pull(way, input, upstream, sinks)
    }

    fn pull_jacobian(
        &self,
        x: &Operand<'_, T>,
        weights: &Operand<'_, T>,
        sinks: Sinks<'_, '_, T>,
    ) -> Result<ArrayD<T>> {
        let shape = &x.shape()[..weights.shape().len() + self.axes];
        self.inner.0.pull_jacobian(x, &with_unit_axes(weights, self.axes).stretched(shape)?, sinks)
    }

    fn image(&self, way: Way, set: &Constraint<'_, T>) -> Result<Constraint<'static, T>> {
        self.inner.0.image(way, set)
    }

    fn is_bijective(&self) -> bool {
        self.inner.is_bijective()
    }

    fn direction(&self) -> Result<ArrayD<T>> {
        self.inner.0.direction()
    }

    fn parameter(&self, index: usize) -> Option<Parameter<'_, T>> {
        self.inner.0.parameter(index)
    }

    fn rebatch(&self, change: &Rebatch, full: &[usize], batch_rank: usize) -> Result<Option<Transform<'a, T>>> {
        Ok(Some(self.inner.rebatch(change, full, batch_rank)?.independent(self.axes)))
    }
}
