//! Runs a method that makes whole-array temporaries on one block of its job at a time, which bounds its memory.
//!
//! A block is a smaller call of the same kind: the distribution, the value and the weights are sliced to it. The cuts
//! depend on the shapes alone and sums are added in order, so threads change no bits.

mod plan;
mod run;

use super::raw::{Axes, Raw, Request, add_weighted};
use crate::engine::{Operand, Sink, Target, collect};
use crate::shape::check_stretch;
use crate::{Float, Key, Result};
use plan::Plan;
use run::Slot;

/// A distribution whose methods are written for a job that fits in memory several times over.
pub(crate) trait Blockwise<T: Float>: Raw<T> + Sized {
    /// How many numbers of each event a temporary holds while scoring. It is 0 if only parameters have temporaries.
    fn scoring_width(&self) -> usize {
        self.raw_event().iter().product()
    }

    /// The same while drawing.
    fn drawing_width(&self) -> usize {
        self.raw_event().iter().product()
    }

    /// [`Raw::raw_score`] of one block.
    fn score_block(&self, value: &Operand<'_, T>, target: &mut Target<'_, T>) -> Result<()>;

    /// [`Raw::raw_draw`] of one block.
    fn draw_block(&self, shape: &[usize], key: Key, target: &mut Target<'_, T>) -> Result<()>;

    /// [`Raw::raw_score_grad`] of one block.
    fn score_grad_block(&self, request: Request<'_, '_, T>) -> Result<T>;
}

/// Fills `target` with `method` of each block, which holds `width` numbers for each event.
pub(crate) fn score<T: Float, D: Raw<T>>(
    (d, width): (&D, usize),
    value: &Operand<'_, T>,
    target: &mut Target<'_, T>,
    method: fn(&D, &Operand<'_, T>, &mut Target<'_, T>) -> Result<()>,
) -> Result<()> {
    let Some(plan) = Plan::new(d, &Axes::of(d).job(value, None)?, [width, 1])? else { return method(d, value, target) };
    plan.fill(&[], target, &|block| {
        let value = block.operand(value, d.raw_event().len());
        collect(|target| method(block.distribution(d)?.as_ref().unwrap_or(d), &value, target))
    })
}

pub(crate) fn draw<T: Float, D: Blockwise<T>>(
    d: &D,
    shape: &[usize],
    key: Key,
    target: &mut Target<'_, T>,
) -> Result<()> {
    let Some(plan) = Plan::new(d, shape, [d.drawing_width(), d.raw_event().iter().product()])? else {
        return d.draw_block(shape, key, target);
    };
    plan.fill(d.raw_event(), target, &|block| {
        let (shape, positions) = block.window(shape, 0);
        let key = key.skip(positions.start as u64);
        collect(|target| block.distribution(d)?.as_ref().unwrap_or(d).draw_block(&shape, key, target))
    })
}

pub(crate) fn score_sum<T: Float, D: Blockwise<T>>(
    d: &D,
    value: &Operand<'_, T>,
    weights: Option<&Operand<'_, T>>,
    sink: Sink<'_, T>,
) -> Result<()> {
    let job = Axes::of(d).job(value, weights)?;
    check_stretch(sink.shape, &job)?;
    let add = |d: &D, value: &Operand<'_, T>, weights: Option<&Operand<'_, T>>, job: &[usize], sink: Sink<'_, T>| {
        add_weighted(&Operand::owned(collect(|target| d.score_block(value, target))?), weights, job, sink)
    };
    let Some(plan) = Plan::new(d, &job, [d.scoring_width().max(1), 1])? else {
        return add(d, value, weights, &job, sink);
    };
    plan.sum(vec![Slot::new(Some(sink), 0)], &|block, sinks| {
        let (value, weights) = (block.operand(value, d.raw_event().len()), weights.map(|all| block.operand(all, 0)));
        let (part, sink) = (block.distribution(d)?, sinks[0].take().expect("the sum is wanted"));
        add(part.as_ref().unwrap_or(d), &value, weights.as_ref(), &block.window(&job, 0).0, sink).map(|()| T::zero())
    })
    .map(drop)
}

pub(crate) fn score_grad<T: Float, D: Blockwise<T>>(d: &D, request: Request<'_, '_, T>) -> Result<T> {
    let (job, event) = (Axes::of(d).job(request.value, request.weights)?, d.raw_event());
    let width = d.scoring_width().max(event.iter().product()).max(1);
    let Some(plan) = Plan::new(d, &job, [width, 1])? else { return d.score_grad_block(request) };
    let Request { value, weights, parameters, mut by_value } = request;
    let sinks = parameters.iter_mut().map(|sink| sink.as_mut().map(Sink::reborrow));
    let slots = sinks.zip(&plan.event_ranks).map(|(sink, &rank)| Slot::new(sink, rank));
    let slots = slots.chain([Slot::new(by_value.as_mut().map(Sink::reborrow), event.len())]).collect();
    plan.sum(slots, &|block, sinks| {
        let (value, weights) = (block.operand(value, event.len()), weights.map(|all| block.operand(all, 0)));
        let (by_value, parameters) = sinks.split_last_mut().expect("the value has a slot");
        let by_value = by_value.as_mut().map(Sink::reborrow);
        let request = Request { value: &value, weights: weights.as_ref(), parameters, by_value };
        block.distribution(d)?.as_ref().unwrap_or(d).score_grad_block(request)
    })
}

/// The methods of `Raw` that [`Blockwise`] supplies.
macro_rules! in_blocks {
    () => {
        fn raw_draw(&self, shape: &[usize], key: Key, target: &mut Target<'_, T>) -> Result<()> {
            $crate::distribution::blocks::draw(self, shape, key, target)
        }

        fn raw_score(&self, value: &$crate::Operand<'_, T>, target: &mut Target<'_, T>) -> Result<()> {
            $crate::distribution::blocks::score((self, self.scoring_width()), value, target, Self::score_block)
        }

        fn raw_score_sum(
            &self,
            value: &$crate::Operand<'_, T>,
            weights: Option<&$crate::Operand<'_, T>>,
            sink: $crate::engine::Sink<'_, T>,
        ) -> Result<()> {
            $crate::distribution::blocks::score_sum(self, value, weights, sink)
        }

        fn raw_score_grad(&self, request: $crate::distribution::raw::Request<'_, '_, T>) -> Result<T> {
            $crate::distribution::blocks::score_grad(self, request)
        }
    };
}
pub(crate) use in_blocks;
