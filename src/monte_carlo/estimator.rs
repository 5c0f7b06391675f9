//! Running a simulation block by block.

use super::estimate::{Estimate, Plan};
use super::sketch::FRACTION;
use crate::engine::{alone, join};
use crate::error::ensure;
use crate::{Float, Key, Result};
use ndarray::{Array, ArrayD, Dimension};
use std::ops::{ControlFlow, Range};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

/// Averages the rows of a simulation, in parallel and without keeping them.
///
/// The simulation is a function of a range of rows and a key, and returns an array with those rows on its first axis.
/// Every block gets the same key, so draw with [`sample_rows`](crate::Distribution::sample_rows), and take a
/// [`child`](Key::child) for each independent quantity. If the parameters themselves have a row for each of the block's
/// rows, draw with `sample_keyed(&[], key.skip(n))`, where n is `rows.start` times the draws in one row. Without the skip
/// every block would repeat the same draws.
///
/// ```
/// use ndprob::monte_carlo::Estimator;
/// use ndprob::prelude::*;
///
/// let d = Normal::new([0.0, 3.0], 1.0)?;
/// let squares = Estimator::new(Key::new(1)).run(100_000, |rows, key| Ok(d.sample_rows(rows, key)?.pow2()))?;
/// assert!((squares.mean()[1] - 10.0).abs() < 4.0 * squares.standard_error()[1]);
/// # Ok::<(), ndprob::Error>(())
/// ```
#[derive(Clone, Copy, Debug)]
#[must_use]
pub struct Estimator {
    key: Key,
    block_rows: usize,
    quantile_error: Option<f64>,
    has_covariances: bool,
    absolute_error: Option<f64>,
    relative_error: Option<f64>,
}

type Simulate<'s> = dyn Fn(Range<usize>, Key) -> Result<ArrayD<f64>> + Sync + 's;

impl Estimator {
    /// An estimator that passes `key` to the simulation.
    pub fn new(key: Key) -> Self {
        Self {
            key,
            block_rows: 8192,
            quantile_error: None,
            has_covariances: false,
            absolute_error: None,
            relative_error: None,
        }
    }

    /// Sets the rows in a block, in place of 8,192. Use fewer if a row is wide or slow. The last bits of the result
    /// depend on it.
    pub fn block_rows(self, block_rows: usize) -> Self {
        Self { block_rows, ..self }
    }

    /// Keeps what [`Estimate::quantile`] and [`Estimate::expected_shortfall`] need, to a relative error from 1e-6 to
    /// 0.5. Each output takes up to `16 / relative_error` bytes for each power of two that its values span.
    pub fn quantiles(self, relative_error: f64) -> Self {
        Self { quantile_error: Some(relative_error), ..self }
    }

    /// Keeps what [`Estimate::covariance`] needs. Time and memory then grow with the square of the number of outputs.
    pub fn covariances(self) -> Self {
        Self { has_covariances: true, ..self }
    }

    /// Stops early once every standard error is below `error`. A run in which nothing has varied yet carries on.
    pub fn target_error(self, error: f64) -> Self {
        Self { absolute_error: Some(error), ..self }
    }

    /// Stops early once every standard error is below `share` of its mean, or meets
    /// [`target_error`](Self::target_error). An output that has not varied does not hold the others up.
    pub fn target_relative_error(self, share: f64) -> Self {
        Self { relative_error: Some(share), ..self }
    }

    /// Simulates rows `0..rows`, or fewer if a target is met. A value that is NaN or infinite is an error.
    pub fn run<T: Float, D: Dimension>(
        &self,
        rows: usize,
        simulate: impl Fn(Range<usize>, Key) -> Result<Array<T, D>> + Sync,
    ) -> Result<Estimate> {
        ensure!(rows > 0, InvalidValue, "Estimator: there must be at least one row");
        self.run_rows(0..rows, simulate, |_| ControlFlow::Continue(()))
    }

    /// Simulates a range of rows that starts a block, such as a [`shard`](Self::shard) or the rest of a cancelled run.
    ///
    /// `progress` sees the estimate so far, every 16 to 1,024 blocks and at the end. If it breaks, that estimate is
    /// the result. It and the targets see only this range's rows.
    pub fn run_rows<T: Float, D: Dimension>(
        &self,
        rows: Range<usize>,
        simulate: impl Fn(Range<usize>, Key) -> Result<Array<T, D>> + Sync,
        mut progress: impl FnMut(&Estimate) -> ControlFlow<()>,
    ) -> Result<Estimate> {
        let widened = |rows, key| Ok(simulate(rows, key)?.into_dyn().mapv_into_any(T::widen));
        self.run_rounds(rows, &widened, &mut progress)
    }

    /// The rows of `0..rows` that fall to worker `index` of `workers`: a fair share of whole blocks, perhaps none.
    pub fn shard(&self, rows: usize, index: usize, workers: usize) -> Result<Range<usize>> {
        self.plan()?;
        ensure!(index < workers, Index, "Estimator: there is no worker {index} among {workers}");
        let blocks = rows.div_ceil(self.block_rows) as u128;
        let edge = |index: usize| (blocks * index as u128 / workers as u128) as usize;
        Ok(edge(index) * self.block_rows..edge(index + 1).saturating_mul(self.block_rows).min(rows))
    }

    fn plan(&self) -> Result<Plan> {
        ensure!(self.block_rows > 0, InvalidValue, "Estimator: a block must have at least one row");
        for target in [self.absolute_error, self.relative_error].into_iter().flatten() {
            ensure!(target > 0.0, InvalidValue, "Estimator: the target error is {target}, but must be positive");
        }
        let mut dropped_bits = None;
        if let Some(error) = self.quantile_error {
            ensure!(
                (1e-6..=0.5).contains(&error),
                InvalidValue,
                "Estimator: the quantiles' relative error is {error}, but must be from 1e-6 to 0.5"
            );
            // With k bits kept, the middle of a bucket is within 2^−(k + 1) of every value in it.
            dropped_bits = (0..FRACTION).find(|kept| error * (2u64 << kept) as f64 >= 1.0).map(|kept| FRACTION - kept);
        }
        let (key_bits, key_offset) = (self.key.to_bits(), self.key.offset());
        Ok(Plan {
            key_bits,
            key_offset,
            block_rows: self.block_rows as u64,
            dropped_bits,
            has_covariances: self.has_covariances,
        })
    }

    #[inline]
    fn run_rounds(
        &self,
        rows: Range<usize>,
        simulate: &Simulate<'_>,
        progress: &mut dyn FnMut(&Estimate) -> ControlFlow<()>,
    ) -> Result<Estimate> {
        let plan = self.plan()?;
        let mut estimate = Estimate::empty(plan);
        ensure!(rows.start <= rows.end, InvalidValue, "Estimator: the rows {rows:?} end before they start");
        if rows.is_empty() {
            return Ok(estimate);
        }
        ensure!(
            rows.start.is_multiple_of(self.block_rows),
            InvalidValue,
            "Estimator: the rows {rows:?} must start at a multiple of the block size, {}",
            self.block_rows
        );
        let job = Job { estimator: self, plan, end_row: rows.end, simulate, failed: AtomicUsize::new(usize::MAX) };
        let (first, end) = (rows.start / self.block_rows, rows.end.div_ceil(self.block_rows));
        let mut next = first;
        while next < end {
            // Rounds grow, so that threads seldom wait and a run passes its target by a quarter at most.
            let round = ((next - first) / 4).clamp(16, 1024).min(end - next);
            estimate = estimate.joined(job.blocks(next..next + round)?)?;
            next += round;
            if progress(&estimate).is_break() || self.meets_target(&estimate) {
                break;
            }
        }
        Ok(estimate)
    }

    #[inline]
    fn meets_target(&self, estimate: &Estimate) -> bool {
        if self.absolute_error.is_none() && self.relative_error.is_none() {
            return false;
        }
        let allowed =
            |mean: f64| self.absolute_error.unwrap_or(0.0).max(self.relative_error.unwrap_or(0.0) * mean.abs());
        let errors = estimate.standard_error();
        // A rare event that has not yet happened has an error of 0, so some output must have varied.
        errors.iter().any(|&error| error > 0.0)
            && errors.iter().zip(&estimate.mean()).all(|(&error, &mean)| error == 0.0 || error < allowed(mean))
    }
}

struct Job<'j> {
    estimator: &'j Estimator,
    plan: Plan,
    end_row: usize,
    simulate: &'j Simulate<'j>,
    /// The first block known to fail. Later ones are skipped, and earlier ones run, so the error is always the same.
    failed: AtomicUsize,
}

impl Job<'_> {
    #[inline]
    fn blocks(&self, blocks: Range<usize>) -> Result<Estimate> {
        if blocks.start > self.failed.load(Relaxed) {
            return Ok(Estimate::empty(self.plan));
        }
        if blocks.len() == 1 {
            return self.block(blocks.start).inspect_err(|_| _ = self.failed.fetch_min(blocks.start, Relaxed));
        }
        let middle = blocks.start + blocks.len() / 2;
        let half =
            |blocks: Range<usize>| if blocks.len() == 1 { alone(|| self.blocks(blocks)) } else { self.blocks(blocks) };
        let (left, right) = join(true, || half(blocks.start..middle), || half(middle..blocks.end));
        left?.joined(right?)
    }

    #[inline]
    fn block(&self, block: usize) -> Result<Estimate> {
        let Estimator { key, block_rows, .. } = *self.estimator;
        let start = block * block_rows;
        let rows = start..start.saturating_add(block_rows).min(self.end_row);
        let values = (self.simulate)(rows.clone(), key)?;
        check_rows(values.shape(), &rows)?;
        let ordered = values.as_standard_layout();
        let flat = ordered.as_slice().expect("the layout is standard");
        Estimate::of_block(self.plan, block as u64, &values.shape()[1..], flat)
    }
}

/// Checks the shape of what a user's function gave for `rows`.
fn check_rows(shape: &[usize], rows: &Range<usize>) -> Result<()> {
    ensure!(
        shape.first() == Some(&rows.len()) && !shape.contains(&0),
        Shape,
        "the function gave shape {shape:?} for rows {rows:?}, but must give {} rows that are not empty",
        rows.len()
    );
    Ok(())
}
