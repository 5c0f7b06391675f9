//! Sharing blocks among threads, and joining their results.

use super::plan::{Block, Plan};
use crate::engine::{Sink, Target, filled_vec};
use crate::shape::{Shape, checked_size};
use crate::simd::TILE;
use crate::{Float, Result};
use ndarray::ArrayD;
use rayon::prelude::*;
use std::ops::Range;
use std::sync::OnceLock;

/// A sink that may be wanted, whose last `event_rank` axes are not the job's.
pub(super) struct Slot<'s, T> {
    sink: Option<Sink<'s, T>>,
    event_rank: usize,
    /// If many blocks add to each element, their sums so far, so that `f32` loses nothing to the number of blocks.
    wide: Vec<f64>,
}

impl<'s, T> Slot<'s, T> {
    pub fn new(sink: Option<Sink<'s, T>>, event_rank: usize) -> Self {
        Self { sink, event_rank, wide: Vec::new() }
    }
}

/// One block's sums for a window of a sink.
struct Share<T> {
    shape: Shape,
    window: Range<usize>,
    sums: Vec<T>,
}

type Summand<'m, T> = dyn Fn(&Block, &mut [Option<Sink<'_, T>>]) -> Result<T> + Sync + 'm;

impl Plan {
    /// Fills `target` with each block's results, of shape `event` for each event.
    pub fn fill<T: Float>(
        &self,
        event: &[usize],
        target: &mut Target<'_, T>,
        method: &(dyn Fn(&Block) -> Result<ArrayD<T>> + Sync),
    ) -> Result<()> {
        let (shape, each) = (Shape::joined(&[&self.job, event]), checked_size(event)?);
        target.check(&shape)?;
        // The last block meets every check that another does, so it runs before anything is written.
        let (last, failure) = (method(&self.block(self.count() - 1))?, OnceLock::new());
        let cost = self.width.div_ceil(each.max(1)).saturating_mul(5);
        target.fill(&shape, cost, self.events() * each, &|range, writer| {
            for number in self.holding(range.start / each)..=self.holding((range.end - 1) / each) {
                let block = self.block(number);
                let (_, window) = block.window(&shape, event.len());
                let made = (number < self.count() - 1).then(|| method(&block));
                let results = match &made {
                    None => Some(&last),
                    Some(made) => made.as_ref().map_err(|error| failure.get_or_init(|| error.clone())).ok(),
                };
                let results = results.map(|results| results.as_slice().expect("the engine's arrays are row-major"));
                let end = range.end.min(window.end);
                for start in (range.start.max(window.start)..end).step_by(TILE) {
                    writer.write(TILE.min(end - start), |out| match results {
                        Some(results) => out.copy(&results[start - window.start..]),
                        None => out.splat(T::nan()),
                    });
                }
            }
        })?;
        failure.into_inner().map_or(Ok(()), Err)
    }

    /// Runs `method` on each block with that block's part of each sink, and sums what it returns.
    pub fn sum<T: Float>(&self, mut slots: Vec<Slot<'_, T>>, method: &Summand<'_, T>) -> Result<T> {
        for Slot { sink, wide, .. } in &mut slots {
            let len = sink.as_ref().map_or(0, |sink| sink.data.len());
            if len <= self.events() * self.width {
                *wide = filled_vec(len, 0.0)?;
            }
        }
        let (threads, mut total) = (crate::engine::thread_count(), 0.0);
        let wave = if threads == 1 { 1 } else { 4 * threads };
        for first in (0..self.count()).step_by(wave) {
            let run = |number| self.shares(number, &slots, method);
            let done: Vec<_> = match wave {
                1 => vec![run(first)],
                _ => (first..self.count().min(first + wave)).into_par_iter().map(run).collect(),
            };
            for outcome in done {
                let (sum, shares) = outcome?;
                total += sum.widen();
                slots.iter_mut().zip(shares).for_each(|(slot, share)| slot.take(share));
            }
        }
        for Slot { sink, wide, .. } in slots {
            sink.into_iter().flat_map(|sink| sink.data).zip(wide).for_each(|(slot, sum)| *slot += T::narrow(sum));
        }
        Ok(T::narrow(total))
    }

    fn shares<T: Float>(
        &self,
        number: usize,
        slots: &[Slot<'_, T>],
        method: &Summand<'_, T>,
    ) -> Result<(T, Vec<Option<Share<T>>>)> {
        let block = self.block(number);
        let zeros = |slot: &Slot<'_, T>| {
            let (shape, window) = block.window(slot.sink.as_ref()?.shape, slot.event_rank);
            Some(filled_vec(window.len(), T::zero()).map(|sums| Share { shape, window, sums }))
        };
        let mut shares = slots.iter().map(|slot| zeros(slot).transpose()).collect::<Result<Vec<_>>>()?;
        let sinks =
            shares.iter_mut().map(|share| share.as_mut().map(|one| Sink { shape: &one.shape, data: &mut one.sums }));
        let sum = method(&block, &mut sinks.collect::<Vec<_>>())?;
        Ok((sum, shares))
    }
}

impl<T: Float> Slot<'_, T> {
    fn take(&mut self, share: Option<Share<T>>) {
        let (Some(sink), Some(Share { window, sums, .. })) = (&mut self.sink, share) else { return };
        if self.wide.is_empty() {
            sink.data[window].iter_mut().zip(sums).for_each(|(slot, sum)| *slot += sum);
        } else {
            self.wide[window].iter_mut().zip(sums).for_each(|(slot, sum)| *slot += sum.widen());
        }
    }
}
