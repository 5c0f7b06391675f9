//! Choosing a category at random.
//!
//! Weights are summed in eight interleaved columns, which is one vector addition for every eight. A uniform variate
//! picks a column and then, by bisection, a category in it.

use crate::column::{Column, WeightForm};
use crate::kernel::Declaration;
use crate::law::{Noise, Sampler};
use crate::simd::{self, TILE, dispatch};
use crate::{Float, Result};
use std::sync::Arc;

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
    f64::from_bits(point.to_bits().min(limit.to_bits().saturating_sub(1)))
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
    // A model may draw with invalid weights before it refuses them.
    passed.min(weights.len() - 1)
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
    let passed = before[1..].iter().map(|&sum| usize::from(sum <= point)).sum::<usize>().min(COLUMNS - 1);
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

impl<T: Float> Declaration<'_, T> {
    /// Adds the table `sums` that [`choose`] reads, for weights that have been declared.
    pub(crate) fn sums(&mut self, form: WeightForm, count: usize) -> Result<()> {
        match form {
            WeightForm::Probs => {
                self.derive("sums", count, &[form.name()], |[probs, ..]| sums(WeightForm::Probs, probs))
            }
            WeightForm::Logits => {
                self.derive("sums", count, &[form.name()], |[logits, ..]| sums(WeightForm::Logits, logits))
            }
        }
    }
}

#[inline]
fn sums(form: WeightForm, weights: Column<'_>) -> Column<'_> {
    let (shape @ [rows, count], lines) = (weights.shape(), weights.lines());
    // Short rows take each step together, so that one's chain of dependent operations overlaps the next's.
    let (sums, group) = (weights.scratch(rows * count), (TILE / count).max(1));
    for (first, sums) in (0..).step_by(group).zip(sums.chunks_mut(group * count)) {
        form.scale_rows(lines.skip(first), sums);
        for row in (first..first + sums.len() / count).map(|row| lines.row(row)) {
            simd::prefetch_beyond(&row[..count.min(TILE)], size_of::<[f64; TILE]>());
        }
        running_sums(sums, count);
    }
    weights.tape().column(sums, shape)
}

/// A category for each event.
#[inline]
pub(crate) fn choose<'t>(sums: Column<'t>, noise: &mut Noise<'t>) -> Column<'t> {
    Column::from_events([sums, noise.uniform(1)], 1, |[sums, uniform], out| {
        out[0] = pick(sums, uniform[0]) as i64 as f64
    })
}

/// The alias table of Walker (1977), as Vose (1991) builds it: a threshold out of 2⁶⁴, and an alias, for each category.
#[inline]
fn alias_cells(probs: &[f64]) -> Vec<(u64, usize)> {
    let mut heights: Vec<f64> = probs.iter().map(|p| p * probs.len() as f64).collect();
    let (mut short, mut tall): (Vec<usize>, Vec<usize>) = (0..probs.len()).partition(|&class| heights[class] < 1.0);
    // A cell keeps its own class below its threshold, and gives its alias above. Rounding may leave a short cell with no
    // tall one to fill it, and then the likeliest class does.
    let fallback = super::shares::likeliest(probs);
    let mut cells: Vec<_> =
        (0..probs.len()).map(|class| (0, if heights[class] < 1.0 { fallback } else { class })).collect();
    while let Some(class) = short.pop() {
        cells[class].0 = (heights[class] * 2f64.powi(64)) as u64;
        if let Some(&other) = tall.last() {
            (cells[class].1, heights[other]) = (other, (heights[other] + heights[class]) - 1.0);
            short.extend(tall.pop_if(|_| heights[other] < 1.0));
        }
    }
    cells
}

/// The [`alias_cells`] of each event's probabilities, for [`choose_by_alias`].
#[inline]
pub(crate) fn alias_table(probs: Column<'_>) -> Column<'_> {
    Column::from_events([probs], 2 * probs.width(), |[probs], out| {
        for (slot, (threshold, alias)) in out.as_chunks_mut().0.iter_mut().zip(alias_cells(probs)) {
            *slot = [threshold as f64 / 2f64.powi(64), alias as f64];
        }
    })
}

/// A category for each event, in constant time.
#[inline]
pub(crate) fn choose_by_alias<'t>(table: Column<'t>, noise: &mut Noise<'t>) -> Column<'t> {
    Column::from_events([table, noise.uniform(2)], 1, |[table, uniform], out| {
        let class = super::classes::class(uniform[0] * (table.len() / 2) as f64, table.len() / 2);
        out[0] =
            std::hint::select_unpredictable(uniform[1] < table[2 * class], class as i64 as f64, table[2 * class + 1]);
    })
}

/// Draws one category at a time in constant time.
#[inline]
pub(crate) fn alias_sampler(probs: &[f64]) -> Sampler {
    let cells = alias_cells(probs);
    Arc::new(move |rng| {
        let product = u128::from(rng.next_u64()) * cells.len() as u128;
        let (class, (threshold, alias)) = ((product >> 64) as usize, cells[(product >> 64) as usize]);
        std::hint::select_unpredictable((product as u64) < threshold, class, alias) as i64 as f64
    })
}
