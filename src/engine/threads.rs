//! Sharing a job among the current rayon pool's threads.

use crate::Result;
use rayon::prelude::*;
use std::ops::Range;

/// The least work, in nanoseconds, that repays handing a task to another thread.
pub(super) const TASK_COST: usize = 25_000;

/// Whether a job should use threads. Small jobs never touch rayon.
pub(crate) fn is_parallel(len: usize, cost: usize) -> bool {
    len.saturating_mul(cost) >= 4 * TASK_COST && rayon::current_num_threads() > 1
}

/// Runs `task` on ranges that cover `0..len` and start at multiples of `granule`. How they are cut depends on the
/// number of threads, so results must not depend on it.
pub(crate) fn for_ranges(len: usize, cost: usize, granule: usize, task: &(dyn Fn(Range<usize>) + Sync)) {
    if !is_parallel(len, cost) {
        return if len > 0 {
            task(0..len)
        };
    }
    // Several tasks for each thread even out cores of different speeds.
    let share = len / (8 * rayon::current_num_threads());
    let step = share.max(TASK_COST / cost).max(1).next_multiple_of(granule.max(1));
    (0..len.div_ceil(step)).into_par_iter().for_each(|i| task(i * step..len.min((i + 1) * step)));
}

/// About how many simple steps make a task worth a thread.
const GRAIN: usize = 1 << 16;

/// Calls `work(first, run)` on runs of whole items, which cover `out`. An item is `length` elements, `first` is the
/// number of a run's first item, and one element takes `cost` steps. A small job does not touch rayon.
pub(crate) fn try_chunks<B: Send>(
    out: &mut [B],
    length: usize,
    cost: usize,
    work: impl Fn(usize, &mut [B]) -> Result<()> + Sync,
) -> Result<()> {
    fn share<B: Send>(
        out: &mut [B],
        length: usize,
        items: usize,
        work: &(dyn Fn(usize, &mut [B]) -> Result<()> + Sync),
    ) -> Result<()> {
        out.par_chunks_mut(items * length).enumerate().try_for_each(|(task, run)| work(task * items, run))
    }
    match out.len() {
        0 => Ok(()),
        size if size <= length || !is_parallel(size, cost) => work(0, out),
        _ => share(out, length, GRAIN.div_ceil(length.saturating_mul(cost)), &work),
    }
}
