//! Choosing a category at random.
//!
//! Weights are summed in eight interleaved columns, which is one vector addition for every eight. A uniform variate
//! picks a column and then, by bisection, a category in it.

use super::weights::{Weights, prefetch_after};
use crate::distribution::events::Batch;
use crate::engine::Target;
use crate::engine::events::{Job, Lines, Rows};
use crate::random::variates::Uniform;
use crate::simd::{TILE, dispatch};
use crate::{Float, Key, Result};

const COLUMNS: usize = 8;

/// Replaces each row of `len` weights by running sums down its columns.
#[inline]
fn running_sums(weights: &mut [f64], len: usize) {
    if len <= COLUMNS {
        return;
    }
    dispatch(
        weights,
        #[inline(always)]
        |weights| {
            for weights in weights.chunks_exact_mut(len) {
                let (rows, rest) = weights.as_chunks_mut::<COLUMNS>();
                let mut sums = [0.0; COLUMNS];
                for row in rows {
                    for column in 0..COLUMNS {
                        sums[column] += row[column];
                    }
                    *row = sums;
                }
                rest.iter_mut().zip(sums).for_each(|(weight, sum)| *weight += sum);
            }
        },
    );
}

/// `point`, which is not negative, or the last float before the positive `limit` if that is less.
#[inline(always)]
fn below(point: f64, limit: f64) -> f64 {
    f64::from_bits(point.to_bits().min(limit.to_bits() - 1))
}

/// [`pick`] where each column has one weight at most.
#[inline]
fn pick_among_few(weights: &[f64], uniform: f64) -> usize {
    let total = weights.iter().sum();
    let (point, mut sum, mut passed) = (below(uniform * total, total), 0.0, 0);
    for weight in weights {
        sum += weight;
        passed += usize::from(sum <= point);
    }
    passed
}

/// The category for a uniform variate. Its weight is never 0.
#[inline]
fn pick(sums: &[f64], uniform: f64) -> usize {
    let Some(totals) = sums.last_chunk::<COLUMNS>() else {
        return pick_among_few(sums, uniform);
    };
    // The last sums are the columns' totals, from some column round to the one before it.
    let first = sums.len() - COLUMNS;
    let mut before = [0.0; COLUMNS + 1];
    for i in 0..COLUMNS {
        before[i + 1] = before[i] + totals[i];
    }
    let point = below(uniform * before[COLUMNS], before[COLUMNS]);
    let passed = before[1..].iter().map(|&sum| usize::from(sum <= point)).sum::<usize>();
    let last = first + passed;
    let point = below(point - before[passed], sums[last]);
    let (mut chosen, mut candidates) = (last, last / COLUMNS + 1);
    while candidates > 1 {
        let half = candidates / 2;
        let earlier = chosen - half * COLUMNS;
        chosen = std::hint::select_unpredictable(sums[earlier] > point, earlier, chosen);
        candidates -= half;
    }
    chosen
}

/// Fills `target` with `write(category, event)` for each draw.
pub(super) fn choose<T: Float, U: Float>(
    batch: &Batch<'_, T>,
    (shape, key): (&[usize], Key),
    target: &mut Target<'_, U>,
    write: impl Fn(usize, &mut [f64]) + Sync,
) -> Result<()> {
    let (form, weights) = (Weights::of(batch), batch.weights()?);
    let (count, uniform) = (weights.width(), Rows::noise::<Uniform>(key.stream(0), 1));
    if weights.count() >= shape.iter().product() {
        // Short rows take each step together, so that one's chain of dependent operations overlaps the next's.
        let (group, width) = ((TILE / count).max(1), batch.event.iter().product::<usize>());
        let job = Job::new(shape, [weights, uniform], count.saturating_mul(2).saturating_add(20))?;
        return job.with_room(group * count).fill_blocks(&batch.event, target, &|block, room, out| {
            let [weights, uniform] = block.lines();
            for (first, out) in (0..).step_by(group).zip(out.chunks_mut(group * width)) {
                let sums = &mut room[..out.len() / width * count];
                form.scale_rows(weights.skip(first), sums);
                running_sums(sums, count);
                for ((i, sums), out) in (first..).zip(sums.chunks_exact(count)).zip(out.chunks_exact_mut(width)) {
                    prefetch_after(weights.row(i));
                    write(pick(sums, uniform.row(i)[0]), out);
                }
            }
        });
    }
    let sums = batch.weight_table([1, 0], |form, weights, _, out| {
        form.scale_rows(Lines::single(weights), out);
        running_sums(out, weights.len());
    })?;
    let job = Job::new(shape, [sums.rows::<T>(), uniform], 20)?;
    job.fill(&batch.event, target, |[sums, uniform], _, out| write(pick(sums, uniform[0]), out))
}
