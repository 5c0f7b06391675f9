//! Transforms run one after another, and run backwards.

use super::arrays::{Sinks, copy, plus, sum_last, with_unit_axes, zip};
use super::{Constraint, Step, Transform, Way};
use crate::distribution::Rebatch;
use crate::distribution::raw::{Parameter, Segment};
use crate::engine::{Operand, filled};
use crate::shape::Shape;
use crate::{Float, Result};
use ndarray::ArrayD;

impl<'a, T: Float> Transform<'a, T> {
    /// Applies `parts` from first to last. With none it is the identity.
    pub fn compose(parts: impl IntoIterator<Item = Self>) -> Self {
        Self::of(Chain(parts.into_iter().collect()))
    }

    /// This transform, and then `next`.
    #[must_use]
    pub fn then(self, next: Self) -> Self {
        Self::compose([self, next])
    }

    /// The transform whose `forward` is this one's `inverse`.
    #[must_use]
    pub fn inverted(self) -> Self {
        Self::of(Inverse(self))
    }
}

/// The parameters of each part, under its number.
pub(super) fn numbered<'d, T: Float>(parts: &'d [Transform<'_, T>], index: usize) -> Option<Parameter<'d, T>> {
    let all = parts.iter().enumerate();
    all.flat_map(|(number, part)| part.parameters().map(move |parameter| parameter.under(Segment::Number(number))))
        .nth(index)
}

pub(super) fn described<T: Float>(parts: &[Transform<'_, T>]) -> String {
    parts.iter().map(|part| part.0.describe()).collect::<Vec<_>>().join(", ")
}

struct Chain<'a, T: Float>(Vec<Transform<'a, T>>);

impl<'a, T: Float> Chain<'a, T> {
    /// The parts' numbers, in the order that they run.
    fn order(&self, way: Way) -> impl DoubleEndedIterator<Item = usize> + ExactSizeIterator + use<T> {
        let len = self.0.len();
        (0..len).map(move |i| way.order([i, len - 1 - i])[0])
    }

    /// What each part is given, in the order that they run.
    fn inputs<'x>(&self, way: Way, input: &Operand<'x, T>) -> Result<Vec<Operand<'x, T>>> {
        let mut inputs = vec![input.clone()];
        for (step, number) in self.order(way).enumerate().take(self.0.len().saturating_sub(1)) {
            inputs.push(Operand::owned(self.0[number].0.map(way, &inputs[step])?));
        }
        Ok(inputs)
    }

    fn sinks<'r, 's>(&self, mut sinks: Sinks<'r, 's, T>) -> Vec<Sinks<'r, 's, T>> {
        self.0.iter().map(|part| part.take_sinks(&mut sinks)).collect()
    }
}

impl<'a, T: Float> Step<'a, T> for Chain<'a, T> {
    fn describe(&self) -> String {
        format!("Compose({})", described(&self.0))
    }

    fn ranks(&self) -> [usize; 2] {
        self.0.iter().map(|part| part.0.ranks()).fold([0, 0], |[domain, current], [takes, gives]| {
            [domain.saturating_add(takes.saturating_sub(current)), current.saturating_sub(takes).saturating_add(gives)]
        })
    }

    fn shape(&self, way: Way, input: &[usize]) -> Result<Shape> {
        self.order(way).try_fold(input.into(), |shape: Shape, number| self.0[number].shape(way, &shape))
    }

    fn map(&self, way: Way, input: &Operand<'_, T>) -> Result<ArrayD<T>> {
        match self.order(way).next_back() {
            Some(last) => self.0[last].0.map(way, &self.inputs(way, input)?[self.0.len() - 1]),
            None => copy(input),
        }
    }

    fn log_jacobian(&self, x: &Operand<'_, T>) -> Result<ArrayD<T>> {
        let batch = &x.shape()[..x.shape().len() - self.ranks()[0]];
        self.0.iter().zip(self.inputs(Way::Forward, x)?).try_fold(filled(batch, T::zero())?, |sum, (part, x)| {
            let logs = part.0.log_jacobian(&x)?;
            let extra = logs.ndim() - batch.len();
            plus(&sum, &sum_last(logs, extra)?)
        })
    }

    fn pull(
        &self,
        way: Way,
        input: &Operand<'_, T>,
        upstream: &Operand<'_, T>,
        sinks: Sinks<'_, '_, T>,
    ) -> Result<ArrayD<T>> {
        let (inputs, mut sinks) = (self.inputs(way, input)?, self.sinks(sinks));
        self.order(way).enumerate().rev().try_fold(copy(upstream)?, |upstream, (step, number)| {
            self.0[number].0.pull(way, &inputs[step], &Operand::owned(upstream), sinks[number])
        })
    }

    fn pull_jacobian(
        &self,
        x: &Operand<'_, T>,
        weights: &Operand<'_, T>,
        sinks: Sinks<'_, '_, T>,
    ) -> Result<ArrayD<T>> {
        let (inputs, mut later) = (self.inputs(Way::Forward, x)?, None);
        for ((part, x), sinks) in self.0.iter().zip(&inputs).zip(self.sinks(sinks)).rev() {
            let shape = &x.shape()[..x.shape().len() - part.domain_rank()];
            let weights = with_unit_axes(weights, shape.len() - weights.shape().len()).stretched(shape)?;
            let own = part.0.pull_jacobian(x, &weights, sinks)?;
            later = Some(match later {
                Some(later) => plus(&own, &part.0.pull(Way::Forward, x, &Operand::owned(later), sinks)?)?,
                None => own,
            });
        }
        later.map_or_else(|| filled(x.shape(), T::zero()), Ok)
    }

    fn image(&self, way: Way, set: &Constraint<'_, T>) -> Result<Constraint<'static, T>> {
        let start = Constraint::of(set.detached()?.region);
        self.order(way).try_fold(start, |set, number| self.0[number].0.image(way, &set))
    }

    fn is_bijective(&self) -> bool {
        self.0.iter().all(Transform::is_bijective)
    }

    fn direction(&self) -> Result<ArrayD<T>> {
        self.0.iter().try_fold(filled(&[], T::one())?, |sign, part| zip([&sign, &part.0.direction()?], &|[a, b]| a * b))
    }

    fn parameter(&self, index: usize) -> Option<Parameter<'_, T>> {
        numbered(&self.0, index)
    }

    fn rebatch(&self, change: &Rebatch, full: &[usize], batch_rank: usize) -> Result<Option<Transform<'a, T>>> {
        let (mut shape, mut parts) = (Shape::new(full), Vec::new());
        for part in &self.0 {
            parts.push(part.rebatch(change, &shape, batch_rank)?);
            shape = part.forward_shape(&shape)?;
        }
        Ok(Some(Transform::compose(parts)))
    }
}

struct Inverse<'a, T: Float>(Transform<'a, T>);

impl<'a, T: Float> Step<'a, T> for Inverse<'a, T> {
    fn describe(&self) -> String {
        format!("Inverse({})", self.0.0.describe())
    }

    fn ranks(&self) -> [usize; 2] {
        Way::Back.order(self.0.0.ranks())
    }

    fn shape(&self, way: Way, input: &[usize]) -> Result<Shape> {
        self.0.0.shape(way.reversed(), input)
    }

    fn map(&self, way: Way, input: &Operand<'_, T>) -> Result<ArrayD<T>> {
        self.0.0.map(way.reversed(), input)
    }

    fn log_jacobian(&self, y: &Operand<'_, T>) -> Result<ArrayD<T>> {
        Ok(-self.0.0.log_jacobian(&Operand::owned(self.0.0.map(Way::Back, y)?))?)
    }

    fn pull(
        &self,
        way: Way,
        input: &Operand<'_, T>,
        upstream: &Operand<'_, T>,
        sinks: Sinks<'_, '_, T>,
    ) -> Result<ArrayD<T>> {
        self.0.0.pull(way.reversed(), input, upstream, sinks)
    }

    fn pull_jacobian(
        &self,
        y: &Operand<'_, T>,
        weights: &Operand<'_, T>,
        sinks: Sinks<'_, '_, T>,
    ) -> Result<ArrayD<T>> {
        let x = Operand::owned(self.0.0.map(Way::Back, y)?);
        let by_x = self.0.0.pull_jacobian(&x, &Operand::owned(-copy(weights)?), sinks)?;
        self.0.0.pull(Way::Back, y, &Operand::owned(by_x), sinks)
    }

    fn image(&self, way: Way, set: &Constraint<'_, T>) -> Result<Constraint<'static, T>> {
        self.0.0.image(way.reversed(), set)
    }

    fn is_bijective(&self) -> bool {
        self.0.is_bijective()
    }

    fn direction(&self) -> Result<ArrayD<T>> {
        self.0.0.direction()
    }

    fn parameter(&self, index: usize) -> Option<Parameter<'_, T>> {
        self.0.0.parameter(index)
    }

    fn rebatch(&self, change: &Rebatch, full: &[usize], batch_rank: usize) -> Result<Option<Transform<'a, T>>> {
        Ok(Some(self.0.rebatch(change, &self.0.inverse_shape(full)?, batch_rank)?.inverted()))
    }
}
