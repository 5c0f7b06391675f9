//! Summing the gradients of events.
//!
//! Unlike the engine's `accumulate`, each sink has rows of its own width, and a kernel adds to them in place. The job is
//! cut into parts by its shape alone, and their sums are added in order.

use super::job::Plan;
use super::rows::{batch_axes, locate};
use super::{Block, Job, Rows};
use crate::engine::{Operand, Sink, filled_vec, is_parallel};
use crate::shape::{check_stretch, checked_size};
use crate::simd::TILE;
use crate::{Float, Result};
use rayon::prelude::*;
use std::ops::Range;

/// Adds to a scalar's gradient, if that is wanted.
#[inline]
pub(crate) fn add(gradient: &mut [f64], term: impl Fn() -> f64) {
    add_each(gradient, |_| term());
}

/// Adds `term(i)` to element i of a gradient, which is empty if it is not wanted.
#[inline]
pub(crate) fn add_each(gradient: &mut [f64], mut term: impl FnMut(usize) -> f64) {
    gradient.iter_mut().enumerate().for_each(|(i, sum)| *sum += term(i));
}

/// A sink that may be wanted, and the shape of the event that a kernel adds to it.
pub(crate) type Slot<'s, T> = (Option<Sink<'s, T>>, &'s [usize]);

/// One part's sums for the elements of a sink from `first` on.
#[derive(Default)]
struct Partial {
    first: usize,
    width: usize,
    sums: Vec<f64>,
    starts: Vec<usize>,
}

impl Partial {
    #[inline(always)]
    fn row(&mut self, event: usize) -> &mut [f64] {
        if self.width == 0 { &mut [] } else { &mut self.sums[self.starts[event] - self.first..][..self.width] }
    }
}

/// A sink's batch shape and the width of its rows.
type Layout<'l> = Option<(&'l [usize], usize)>;
type BlockKernel<'k> = dyn Fn(&Block<'_>, &mut [f64], &mut [Partial]) -> f64 + Sync + 'k;

impl<T: Float> Plan<'_, T> {
    fn partial(&self, layout: Layout<'_>, range: Range<usize>) -> Result<Partial> {
        let Some((batch, width)) = layout else { return Ok(Partial::default()) };
        let (mut first, mut last, mut starts) = (usize::MAX, 0, Vec::new());
        for start in range.clone().step_by(TILE) {
            starts.resize(TILE.min(range.end - start), 0);
            locate(self.shape, batch, width, start, &mut starts);
            (first, last) = starts.iter().fold((first, last), |(first, last), &at| (first.min(at), last.max(at)));
        }
        Ok(Partial { first, width, sums: filled_vec(last + width - first, 0.0)?, starts })
    }

    fn part(
        &self,
        range: Range<usize>,
        layouts: &[Layout<'_>],
        kernel: &BlockKernel<'_>,
    ) -> Result<(f64, Vec<Partial>)> {
        let mut partials =
            layouts.iter().map(|&layout| self.partial(layout, range.clone())).collect::<Result<Vec<_>>>()?;
        let mut total = 0.0;
        // A fixed block length keeps the order of the total's sum the same for any strides.
        self.block_len(0)?;
        self.for_blocks(range, 16, &mut |block, room| {
            for (partial, layout) in partials.iter_mut().zip(layouts) {
                if let Some((batch, width)) = *layout {
                    partial.starts.resize(block.len, 0);
                    locate(self.shape, batch, width, block.first, &mut partial.starts);
                }
            }
            total += kernel(block, room, &mut partials);
        });
        Ok((total, partials))
    }

    fn sum(&self, slots: &mut [Slot<'_, T>], kernel: &BlockKernel<'_>) -> Result<T> {
        let layouts: Vec<Layout<'_>> = (slots.iter())
            .map(|(sink, event)| {
                sink.as_ref().map(|sink| (batch_axes(sink.shape, event.len()), event.iter().product()))
            })
            .collect();
        layouts.iter().flatten().try_for_each(|(batch, _)| check_stretch(batch, self.shape))?;
        let len = checked_size(self.shape)?;
        let step = (50_000 / self.cost).max(len / 64).max(1);
        let wave = if is_parallel(len, self.cost) { rayon::current_num_threads() } else { 1 };
        let part = |number: usize| self.part(number * step..len.min((number + 1) * step), &layouts, kernel);
        let (count, mut total) = (len.div_ceil(step), 0.0);
        for first in (0..count).step_by(wave) {
            let parts: Vec<_> = match wave {
                1 => vec![part(first)],
                _ => (first..count.min(first + wave)).into_par_iter().map(part).collect(),
            };
            for part in parts {
                let (sum, partials) = part?;
                total += sum;
                for ((sink, event), partial) in slots.iter_mut().zip(partials) {
                    let Some(sink) = sink else { continue };
                    // A vector that was given as one number takes the sum of its row.
                    let group = if sink.shape.ends_with(event) { 1 } else { partial.width };
                    let sums = partial.sums.chunks(group).map(|terms| T::narrow(terms.iter().sum()));
                    sink.data[partial.first / group..].iter_mut().zip(sums).for_each(|(slot, sum)| *slot += sum);
                }
            }
        }
        Ok(T::narrow(total))
    }
}

impl<'j, T: Float, const N: usize> Job<'j, T, N> {
    /// Sums `weight · kernel(rows, room, weight, gradients)` over the events whose weight is not 0.
    ///
    /// The kernel adds its weighted gradients, of which the unwanted are empty. A NaN term makes them all NaN.
    pub(crate) fn differentiate<const M: usize>(
        mut self,
        weights: Option<&Operand<'j, T>>,
        mut slots: [Slot<'_, T>; M],
        kernel: impl Fn([&[f64]; N], &mut [f64], f64, [&mut [f64]; M]) -> f64 + Sync,
    ) -> Result<T> {
        if let Some(weights) = weights {
            self.0.push(Rows::of(weights, &[])?)?;
        }
        self.0.sum(&mut slots, &|block, room, partials| {
            let partials: &mut [Partial; M] = partials.try_into().expect("each slot has a partial");
            let mut total = 0.0;
            for i in 0..block.len {
                let weight = block.inputs.get(N).map_or(1.0, |weights| weights.row(i)[0]);
                if weight != 0.0 {
                    let term = kernel(block.rows(i), room, weight, partials.each_mut().map(|partial| partial.row(i)));
                    if term.is_nan() {
                        partials.iter_mut().for_each(|partial| partial.row(i).fill(f64::NAN));
                    }
                    total += weight * term;
                }
            }
            total
        })
    }
}

/// The chain rule from a quantity that is derived from a parameter, and has its shape, back to that parameter.
///
/// `kernel(context, gradient, room, sum)` adds one event's share. `sizes` are its scratch room and its cost.
pub(crate) fn pulled_back<T: Float>(
    context: Rows<'_, T>,
    gradient: &Operand<'_, T>,
    (sink, event): (Sink<'_, T>, &[usize]),
    [room, cost]: [usize; 2],
    kernel: impl Fn(&[f64], &[f64], &mut [f64], &mut [f64]) + Sync,
) -> Result<()> {
    let shape = batch_axes(gradient.shape(), event.len());
    let job = Job::new(shape, [context, Rows::of(gradient, event)?], cost)?.with_room(room);
    let kernel = |[context, gradient]: [&[f64]; 2], room: &mut [f64], _, [sum]: [&mut [f64]; 1]| {
        kernel(context, gradient, room, sum);
        0.0
    };
    job.differentiate(None, [(Some(sink), event)], kernel).map(drop)
}
