//! Sharing a job among the current rayon pool's threads.

use crate::Result;
use rayon::prelude::*;
use std::cell::Cell;
use std::error::Error as _;
use std::ops::Range;
use std::sync::LazyLock;

/// The least work, in nanoseconds, that repays handing a task to another thread.
pub(super) const TASK_COST: usize = 25_000;

thread_local! {
    static IS_ALONE: Cell<bool> = const { Cell::new(false) };
}

/// How many threads a job that starts here may use.
pub(crate) fn thread_count() -> usize {
    // Left to itself, rayon panics if the system cannot start its global pool. An error without a source says only that
    // the pool exists already.
    static HAS_GLOBAL_POOL: LazyLock<bool> =
        LazyLock::new(|| !rayon::ThreadPoolBuilder::new().build_global().is_err_and(|error| error.source().is_some()));
    let has_pool = !IS_ALONE.get() && (rayon::current_thread_index().is_some() || *HAS_GLOBAL_POOL);
    if has_pool { rayon::current_num_threads() } else { 1 }
}

/// Whether a job should use threads. Small jobs never touch rayon.
#[inline]
pub(crate) fn is_parallel(len: usize, cost: usize) -> bool {
    len.saturating_mul(cost) >= 4 * TASK_COST && thread_count() > 1
}

/// Runs one task of a parallel job, and keeps every call that it makes on this thread.
///
/// A thread that waited for others would meanwhile take another task of the job. If the task is a user's function that
/// holds a lock, the thread would then wait for itself.
pub(crate) fn alone<R>(task: impl FnOnce() -> R) -> R {
    struct Restore(bool);
    impl Drop for Restore {
        fn drop(&mut self) {
            IS_ALONE.set(self.0);
        }
    }
    let _restore = Restore(IS_ALONE.replace(true));
    task()
}

/// Runs both halves of a job, side by side if `parallel` and if there are threads.
pub(crate) fn join<A: Send, B: Send>(
    parallel: bool,
    first: impl FnOnce() -> A + Send,
    second: impl FnOnce() -> B + Send,
) -> (A, B) {
    if parallel && thread_count() > 1 { rayon::join(first, second) } else { (first(), second()) }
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
    let share = len / (8 * thread_count());
    let step = share.max(TASK_COST / cost).max(1).next_multiple_of(granule.max(1));
    (0..len.div_ceil(step)).into_par_iter().for_each(|i| alone(|| task(i * step..len.min((i + 1) * step))));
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
        out.par_chunks_mut(items * length).enumerate().try_for_each(|(task, run)| alone(|| work(task * items, run)))
    }
    match out.len() {
        0 => Ok(()),
        size if size <= length || !is_parallel(size, cost) => work(0, out),
        _ => share(out, length, GRAIN.div_ceil(length.saturating_mul(cost)), &work),
    }
}
