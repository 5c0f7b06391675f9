//! Threads for work that comes in whole rows or lanes.

use crate::Result;
use crate::engine::is_parallel;
use rayon::prelude::*;

/// About how many simple steps make a task worth a thread.
const GRAIN: usize = 1 << 16;

/// Calls `work(first, run)` on runs of whole items, which cover `out`. An item is `length` elements, `first` is the
/// number of a run's first item, and one element takes `cost` steps. A small job does not touch rayon.
pub(super) fn try_chunks<B: Send>(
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
