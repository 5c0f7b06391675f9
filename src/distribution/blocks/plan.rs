//! Where a job is cut.

use crate::distribution::Rebatch;
use crate::distribution::raw::{Raw, parameters};
use crate::engine::Operand;
use crate::engine::events::batch_axes;
use crate::shape::{Shape, checked_size, unravel};
use crate::{Float, Result};
use std::ops::Range;

/// How many numbers a block's temporary holds. A dozen of them fit the second-level cache.
const NUMBERS: usize = 1 << 14;

/// A parameter is shared if each of its batch elements serves this many events.
const SHARED: usize = 4;

/// Blocks that each take one index of the axes before `axis`, up to `step` of that one, and all of the later ones.
pub(super) struct Plan {
    pub job: Shape,
    axis: usize,
    step: usize,
    /// How many numbers a block holds for each event.
    pub width: usize,
    /// For each parameter, how many of its last axes are not batch axes.
    pub event_ranks: Vec<usize>,
}

impl Plan {
    /// `None` if the job is best run whole. For each event a temporary holds `held` numbers, and the result `result`.
    pub fn new<T: Float, D: Raw<T>>(d: &D, job: &[usize], [held, result]: [usize; 2]) -> Result<Option<Self>> {
        let len = checked_size(job)?;
        let is_small = len.saturating_mul(held) <= NUMBERS
            && (d.raw_batch().is_empty() || parameters(d).all(|one| size(one.operand.shape()) <= NUMBERS));
        if len <= 1 || is_small {
            return Ok(None);
        }
        // The parameters of one batch element show which axes are batch axes, however deeply they are nested.
        let mut element: Option<D> = None;
        for after in (0..d.raw_batch().len()).rev() {
            element = Some(element.as_ref().unwrap_or(d).raw_rebatch(&Rebatch::Index { after, index: 0 })?);
        }
        let event_ranks = parameters(element.as_ref().unwrap_or(d)).map(|one| one.operand.shape().len()).collect();
        let operands: Vec<_> = parameters(d).map(|one| one.operand).collect();
        Ok(Self::cut(job, [held, result], &operands, event_ranks))
    }

    fn cut<T: Float>(
        job: &[usize],
        [held, result]: [usize; 2],
        operands: &[&Operand<'_, T>],
        event_ranks: Vec<usize>,
    ) -> Option<Self> {
        let (len, mut width, mut repeated) = (size(job), held, 0usize);
        for (operand, &rank) in operands.iter().zip(&event_ranks) {
            let count = size(batch_axes(operand.distinct().shape(), rank));
            let each = size(&operand.shape()[operand.shape().len() - rank..]);
            if count > len / SHARED {
                width = width.max(each);
            } else if each > held {
                // Every block works through a shared matrix or row of weights again, so it must be long beside them.
                repeated = repeated.saturating_add(count * each);
            }
        }
        let events = (NUMBERS.max(repeated.saturating_mul(SHARED)) / width.max(result).max(1)).max(1);
        if width == 0 || len <= events {
            return None;
        }
        let axis = (0..job.len()).find(|&axis| size(&job[axis + 1..]) <= events)?;
        let cuts = job[axis].div_ceil(events / size(&job[axis + 1..]));
        Some(Self { job: job.into(), axis, step: job[axis].div_ceil(cuts), width, event_ranks })
    }

    /// How many blocks share an index of the earlier axes.
    fn cuts(&self) -> usize {
        self.job[self.axis].div_ceil(self.step)
    }

    pub fn count(&self) -> usize {
        size(&self.job[..self.axis]) * self.cuts()
    }

    /// The most events in a block.
    pub fn events(&self) -> usize {
        self.step * size(&self.job[self.axis + 1..])
    }

    /// The number of the block that holds a row-major position of the job.
    pub fn holding(&self, position: usize) -> usize {
        let span = size(&self.job[self.axis..]);
        position / span * self.cuts() + position % span / self.events()
    }

    #[inline]
    pub fn block(&self, number: usize) -> Block {
        let (earlier, start) =
            (unravel(number / self.cuts(), &self.job[..self.axis]), number % self.cuts() * self.step);
        let ranges = earlier.iter().map(|&index| index..index + 1);
        let ranges = ranges.chain(std::iter::once(start..self.job[self.axis].min(start + self.step)));
        Block((0..self.job.len()).rev().zip(ranges).collect())
    }
}

fn size(shape: &[usize]) -> usize {
    shape.iter().product()
}

/// A range of each cut axis, outermost first. An axis is named by how many of the job's come after it.
pub(super) struct Block(Vec<(usize, Range<usize>)>);

impl Block {
    /// The cuts that touch `shape`, whose last `event_rank` axes are not the job's, each with its axis of that shape.
    fn cuts(&self, shape: &[usize], event_rank: usize) -> impl Iterator<Item = (usize, Range<usize>)> {
        self.0.iter().filter_map(move |(after, range)| {
            let axis = shape.len().checked_sub(event_rank + after + 1)?;
            (shape[axis] != 1).then(|| (axis, range.clone()))
        })
    }

    pub fn operand<'a, T: Float>(&self, whole: &Operand<'a, T>, event_rank: usize) -> Operand<'a, T> {
        self.cuts(whole.shape(), event_rank).fold(whole.clone(), |part, (axis, range)| part.sliced(axis, range, 1))
    }

    /// The block's part of `d`, or `None` if that is all of it.
    pub fn distribution<T: Float, D: Raw<T>>(&self, d: &D) -> Result<Option<D>> {
        let (batch, mut part) = (d.raw_batch(), None::<D>);
        for (axis, range) in self.cuts(batch, 0) {
            let change = Rebatch::Slice { after: batch.len() - 1 - axis, range };
            part = Some(part.as_ref().unwrap_or(d).raw_rebatch(&change)?);
        }
        Ok(part)
    }

    /// The shape and the positions of the block's part of a row-major array. They are always adjacent.
    pub fn window(&self, shape: &[usize], event_rank: usize) -> (Shape, Range<usize>) {
        let (mut part, mut start) = (Shape::new(shape), 0);
        for (axis, range) in self.cuts(shape, event_rank) {
            (part.0[axis], start) = (range.len(), start + range.start * size(&shape[axis + 1..]));
        }
        let end = start + size(&part);
        (part, start..end)
    }
}
