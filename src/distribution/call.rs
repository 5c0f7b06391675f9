//! One call: a stage for a distribution's tiles, and the things that can be done with its results.

use super::gradient::{Gradient, unknown_name};
use super::raw::Axes;
use crate::engine::{Destination, Operand, Sink, Target, collect, filled, to_owned, with_fresh};
use crate::error::ensure;
use crate::plan::{Argument, Effort, Gradients, Plan, Slot, Stage, distinct, joint_batch};
use crate::shape::{Shape, batch_axes, event_axes, size};
use crate::tensor::Along;
use crate::{Float, Result, broadcast_shapes};
use ndarray::ArrayD;
use smallvec::SmallVec;

type PerInput<A> = SmallVec<[A; 10]>;

#[derive(Clone, Copy)]
pub(crate) struct Call<'c, T> {
    pub axes: Axes<'c>,
    /// The shape of the events that there are results for. It leaves out the joined axes.
    pub shape: &'c [usize],
    pub slots: &'c [Slot<'c, T>],
    pub arguments: &'c [Argument<'c, T>],
    /// The shape of the stage's results. If there is none they are numbers, which are summed over the joined axes.
    pub result: Option<&'c [usize]>,
    pub effort: Effort,
    /// A result that has no gradient, as the log-density of an impossible value has none.
    pub flat: Option<f64>,
    /// The position of the first event among the key's, if the results are draws.
    pub phase: Option<usize>,
    pub stage: &'c Stage<'c>,
    /// Whether the stage treats each number of a row as it would a lone one.
    pub is_number_by_number: bool,
}

impl<'c, T: Float> Call<'c, T> {
    /// A call that gives a number for each batch element, and takes no argument.
    pub fn new(axes: Axes<'c>, slots: &'c [Slot<'c, T>], effort: Effort, stage: &'c Stage<'c>) -> Self {
        let (result, flat, phase) = (None, None, None);
        Self {
            axes,
            shape: axes.batch,
            slots,
            arguments: &[],
            result,
            effort,
            flat,
            phase,
            stage,
            is_number_by_number: false,
        }
    }

    pub fn plan<'p>(&'p self, job: &'p [usize]) -> Plan<'p, T> {
        Plan { phase: self.phase.unwrap_or(0), ..Plan::new(job, self.slots, self.arguments, self.effort) }
    }

    pub fn job(&self) -> Shape {
        Shape::joined(&[self.shape, self.axes.joined_axes()])
    }

    /// The results, in a new array.
    pub fn array(self) -> Result<ArrayD<T>> {
        let job = self.job();
        if self.arguments.is_empty() && self.phase.is_none() && (self.result.is_some() || self.axes.joined == 0) {
            let is_full = |slot: &Slot<'_, T>| {
                slot.as_parameter()
                    .is_some_and(|own| size(&own.operand.input().distinct_shape()) == size(&job) * size(&slot.event))
            };
            if !self.slots.iter().any(is_full)
                && size(&joint_batch(self.slots, 0..self.slots.len(), &|_| false)?) < size(&job)
            {
                return to_owned(
                    Operand::owned(self.distinct_array()?).input(),
                    &Shape::joined(&[&job, self.result.unwrap_or(&[])]),
                );
            }
        }
        collect(|target| self.fill(target))
    }

    /// The results for each distinct set of parameters, which a batch that was expanded has few of.
    pub fn distinct_array(self) -> Result<ArrayD<T>> {
        let slots = distinct(self.slots);
        let shape = joint_batch(&slots, 0..slots.len(), &|_| false)?;
        collect(|target| {
            Plan::new(&shape, &slots, &[], self.effort).fill(self.result.unwrap_or(&[]), target, self.stage)
        })
    }

    /// Writes the results to `target`.
    pub fn fill(self, target: &mut Target<'_, T>) -> Result<()> {
        if self.is_number_by_number && self.axes.joined == 0 {
            return self.plan(self.shape).fill_number_by_number(target, self.stage);
        }
        if self.result.is_some() || self.axes.joined == 0 {
            return self.plan(&self.job()).fill(self.result.unwrap_or(&[]), target, self.stage);
        }
        target.check(self.shape)?;
        if !self.effort.may_fail
            && let Some(data) = target.zeroed(self.shape)?
        {
            return self.add_to(self.shape, data, None, &mut []);
        }
        // Sums need rows, and a failure must leave the caller's array as it was.
        let mut sums = filled(self.shape, T::zero())?;
        self.add_to(self.shape, sums.as_slice_mut().expect("the engine's arrays are row-major"), None, &mut [])?;
        target.copy_from(Operand::owned(sums).input())
    }

    /// `Σ weights · results`.
    pub fn total(self, weights: Option<&Operand<'_, T>>) -> Result<T> {
        self.total_with(weights, &mut [])
    }

    /// `weights · results` summed along `axes` of their shape, which are dropped.
    pub fn sum_along(self, weights: Option<&Operand<'_, T>>, axes: &dyn Along) -> Result<ArrayD<T>> {
        let shape = broadcast_shapes(&[self.shape, weights.map_or(&[], Operand::shape)])
            .map_err(|error| error.within(self.axes.name))?;
        let summed = axes.mask(&shape)?;
        let kept: Shape = shape.iter().zip(&summed).map(|(&len, &summed)| if summed { 1 } else { len }).collect();
        let remaining: Shape = shape.iter().zip(&summed).filter(|(_, summed)| !**summed).map(|(&len, _)| len).collect();
        let mut sums = filled(&remaining, T::zero())?;
        self.add_to(&kept, sums.as_slice_mut().expect("the engine's arrays are row-major"), weights, &mut [])
            .map(|()| sums)
    }

    /// [`total`](Self::total), whose gradients go to `gradients`.
    pub fn total_with(self, weights: Option<&Operand<'_, T>>, gradients: Gradients<'_, '_, T>) -> Result<T> {
        let mut total = [T::zero()];
        self.add_to(&[], &mut total, weights, gradients).map(|()| total[0])
    }

    /// Adds the weighted results into an array of `shape`.
    fn add_to(
        self,
        shape: &[usize],
        data: &mut [T],
        weights: Option<&Operand<'_, T>>,
        gradients: Gradients<'_, '_, T>,
    ) -> Result<()> {
        let (within, event) = (|error: crate::Error| error.within(self.axes.name), self.result.unwrap_or(&[]));
        let shape = Shape::joined(&[shape, &event_axes(&[], self.axes.joined)]);
        let total = Some(Sink { shape: &shape, data });
        let weights = match (weights, self.result) {
            (None, _) => return self.plan(&self.job()).sum(None, total, gradients, self.flat, self.stage),
            (Some(weights), None) => weights.clone().with_unit_axes(self.axes.joined),
            // One weight may stand for a whole event, but not for a part of one.
            (Some(weights), _) if size(&event_axes(weights.shape(), event.len())) == 1 => weights.clone(),
            (Some(weights), _) => {
                let whole = Shape::joined(&[batch_axes(weights.shape(), event.len()), event]);
                weights.clone().stretched(&whole).map_err(within)?
            }
        };
        let job = broadcast_shapes(&[&self.job(), batch_axes(weights.shape(), event.len())]).map_err(within)?;
        let weights = Argument { operand: &weights, event: &event_axes(weights.shape(), event.len()) };
        self.plan(&job).sum(Some(weights), total, gradients, self.flat, self.stage)
    }

    /// [`total`](Self::total) with its gradient for each real parameter, and for the first `count` arguments.
    pub fn gradient(self, weights: Option<&Operand<'_, T>>, count: usize) -> Result<Gradient<T>> {
        let (mut shapes, inputs) = (PerInput::new(), self.slots.len() + count);
        self.slots.iter().for_each(|slot| shapes.push(slot.as_real().map(|own| own.operand.shape())));
        self.arguments[..count].iter().for_each(|own| shapes.push(Some(own.operand.shape())));
        // Without a value, its gradient is a single 0.
        if count == 0 {
            shapes.push(Some(&[]));
        }
        let (total, numbers) = with_fresh(&shapes, |gradients| self.total_with(weights, &mut gradients[..inputs]))?;
        let names = self.slots.iter().filter_map(Slot::as_real).map(|own| own.name.clone());
        Ok(Gradient::new(total, numbers, names, &shapes))
    }

    /// [`total`](Self::total), which adds only the named gradients into the caller's slices.
    pub fn add_gradient(self, weights: Option<&Operand<'_, T>>, wanted: &mut [(&str, &mut [T])]) -> Result<T> {
        let real = || self.slots.iter().enumerate().filter_map(|(index, slot)| Some((index, slot.as_real()?)));
        let all = || {
            real().map(|(index, own)| (index, &*own.name, own.operand.shape())).chain([(
                self.slots.len(),
                "value",
                self.arguments[0].operand.shape(),
            )])
        };
        let mut gradients: PerInput<_> = (0..=self.slots.len()).map(|_| None).collect();
        for (name, data) in wanted {
            let Some((index, _, shape)) = all().find(|(_, own, _)| own == name) else {
                return Err(unknown_name("gradient", name, all().map(|(_, own, _)| own)));
            };
            ensure!(
                data.len() == size(shape),
                Shape,
                "the slice for {name:?} has {} elements, but its shape is {shape:?}",
                data.len()
            );
            let earlier = gradients[index].replace(Destination::Sink(Sink { shape, data }));
            ensure!(earlier.is_none(), Index, "the gradient {name:?} is asked for twice");
        }
        if self.effort.may_fail {
            self.plan(&self.job()).rehearse(self.stage)?;
        }
        self.total_with(weights, &mut gradients)
    }
}
