//! Choosing a category at random.
//!
//! Weights are summed in eight interleaved columns, which is one vector addition for every eight. A uniform variate
//! picks a column and then, by bisection, a category in it.

use super::weights::Weights;
use crate::distribution::events::Batch;
use crate::engine::Target;
use crate::engine::events::{Job, Rows};
use crate::random::variates::Uniform;
use crate::simd::dispatch;
use crate::{Float, Key, Result};

const COLUMNS: usize = 8;

/// Running sums down each column.
fn running_sums(form: Weights, weights: &[f64], out: &mut [f64]) {
    dispatch(
        out,
        #[inline(always)]
        |out| {
            form.scaled(weights, out);
            let (rows, rest) = out.as_chunks_mut::<COLUMNS>();
            let mut sums = [0.0; COLUMNS];
            for row in rows {
                for column in 0..COLUMNS {
                    sums[column] += row[column];
                }
                *row = sums;
            }
            rest.iter_mut().zip(sums).for_each(|(weight, sum)| *weight += sum);
        },
    );
}

/// The category for a uniform variate. Its weight is never 0.
fn pick(sums: &[f64], uniform: f64) -> usize {
    // The last sums are the columns' totals, from some column round to the one before it.
    let first = sums.len().saturating_sub(COLUMNS);
    let mut before = [0.0; COLUMNS + 1];
    for i in 0..COLUMNS {
        before[i + 1] = before[i] + sums.get(first + i).unwrap_or(&0.0);
    }
    let point = (uniform * before[COLUMNS]).min(before[COLUMNS].next_down());
    let passed = before[1..].iter().filter(|&&sum| sum <= point).count();
    let last = first + passed;
    let point = (point - before[passed]).min(sums[last].next_down());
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
        let job = Job::new(shape, [weights, uniform], count.saturating_add(20))?.with_room(count);
        return job.fill(&batch.event, target, |[weights, uniform], sums, out| {
            running_sums(form, weights, sums);
            write(pick(sums, uniform[0]), out);
        });
    }
    let sums = batch.weight_table([1, 0], |form, weights, _, out| running_sums(form, weights, out))?;
    let job = Job::new(shape, [sums.rows::<T>(), uniform], 20)?;
    job.fill(&batch.event, target, |[sums, uniform], _, out| write(pick(sums, uniform[0]), out))
}
