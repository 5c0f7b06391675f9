//! One call: a stage for a distribution's tiles, and the things that can be done with its results.

use super::gradient::{Gradient, unknown_name};
use super::raw::Axes;
use crate::engine::{Destination, Operand, Sink, Target, collect, filled, to_owned, with_fresh};
use crate::error::ensure;
use crate::plan::{Argument, Effort, Gradients, Plan, Slot, Stage, joint_batch};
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
                && size(&joint_batch(self.slots, &mut (0..self.slots.len()), &|_| false)?) < size(&job)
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
        let slots: Vec<_> = self.slots.iter().map(Slot::distinct).collect();
        let shape = joint_batch(&slots, &mut (0..slots.len()), &|_| false)?;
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
        let weights = match (weights, self.result) {
            (None, _) => None,
            (Some(weights), None) => Some(weights.clone().with_unit_axes(self.axes.joined)),
            // One weight may stand for a whole event, but not for a part of one.
            (Some(weights), _) if size(&event_axes(weights.shape(), event.len())) == 1 => Some(weights.clone()),
            (Some(weights), _) => Some(
                weights
                    .clone()
                    .stretched(&Shape::joined(&[batch_axes(weights.shape(), event.len()), event]))
                    .map_err(within)?,
            ),
        };
        let own = weights.as_ref().map_or(&[][..], Operand::shape);
        let job = broadcast_shapes(&[&self.job(), batch_axes(own, event.len())]).map_err(within)?;
        let shape = Shape::joined(&[shape, &event_axes(&[], self.axes.joined)]);
        let event = event_axes(own, event.len());
        let weights = weights.as_ref().map(|operand| Argument { operand, event: &event });
        self.plan(&job).sum(weights, Some(Sink { shape: &shape, data }), gradients, self.flat, self.stage)
    }

    /// [`total`](Self::total) with its gradient for each real parameter, and for the first `count` arguments.
    pub fn gradient(self, weights: Option<&Operand<'_, T>>, count: usize) -> Result<Gradient<T>> {
        let real = || {
            self.slots
                .iter()
                .enumerate()
                .filter_map(|(index, slot)| Some((index, slot.as_parameter().filter(|own| own.is_real)?)))
        };
        let inputs = real().map(|(index, own)| (index, own.operand.shape()));
        let arguments =
            (self.slots.len()..).zip(&self.arguments[..count]).map(|(index, own)| (index, own.operand.shape()));
        let (mut indices, mut shapes) = (PerInput::new(), PerInput::new());
        inputs.chain(arguments).for_each(|(index, shape)| _ = (indices.push(index), shapes.push(shape)));
        // Without a value, its gradient is a single 0.
        if count == 0 {
            shapes.push(&[]);
        }
        let (total, numbers) = with_fresh(&shapes, |fresh| {
            let mut gradients = PerInput::new();
            (0..self.slots.len() + self.arguments.len()).for_each(|_| gradients.push(None));
            indices.iter().zip(fresh).for_each(|(&index, fresh)| gradients[index] = Some(Destination::Fresh(fresh)));
            self.total_with(weights, &mut gradients)
        })?;
        Ok(Gradient::new(total, numbers, &mut real().map(|(_, own)| own.name.clone()), &shapes))
    }

    /// [`total`](Self::total), which adds only the named gradients into the caller's slices.
    pub fn add_gradient(self, weights: Option<&Operand<'_, T>>, wanted: &mut [(&str, &mut [T])]) -> Result<T> {
        let real = || {
            self.slots
                .iter()
                .enumerate()
                .filter_map(|(index, slot)| Some((index, slot.as_parameter().filter(|own| own.is_real)?)))
        };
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
