//! The correlations between the outputs of a set of rows, in a form that merges.
//!
//! They are kept in place of covariances, which could leave the range of floats. The order is that of the strictly
//! lower triangle's rows. An output that has not varied has correlation 0 with every other.

use super::moments::Column;
use crate::Result;
use crate::engine::filled_vec;
use crate::linalg::dot;
use crate::shape::checked_size;
use crate::simd::dispatch;

/// The rows that are standardised at a time, so that they stay in the cache. Results depend on this number.
const ROWS: usize = 256;

/// The two outputs of each correlation, in order.
pub(super) fn pairs(width: usize) -> impl Iterator<Item = (usize, usize)> {
    (0..width).flat_map(|i| (0..i).map(move |j| (i, j)))
}

/// The number of correlations between `width` ≥ 1 outputs.
pub(super) fn pair_count(width: usize) -> Result<usize> {
    Ok(checked_size(&[width, width - 1])? / 2)
}

/// The correlations of the rows in `values`, which `columns` summarise.
#[inline]
pub(super) fn of(values: &[f64], columns: &[Column]) -> Result<Vec<f64>> {
    let width = columns.len();
    let (mut sums, mut scores) = (filled_vec(pair_count(width)?, 0.0)?, filled_vec(width * ROWS, 0.0)?);
    for rows in values.chunks(width * ROWS) {
        let count = rows.len() / width;
        for (j, (scores, column)) in scores.chunks_exact_mut(ROWS).zip(columns).enumerate() {
            scores.iter_mut().zip(rows.chunks_exact(width)).for_each(|(score, row)| *score = row[j]);
            standardize(&mut scores[..count], *column);
        }
        for (sum, (i, j)) in sums.iter_mut().zip(pairs(width)) {
            *sum += dot(&scores[i * ROWS..][..count], &scores[j * ROWS..]);
        }
    }
    let count = (values.len() / width) as f64;
    sums.iter_mut().for_each(|sum| *sum = (*sum / count).clamp(-1.0, 1.0));
    Ok(sums)
}

#[inline]
fn standardize(values: &mut [f64], Column { mean, spread }: Column) {
    dispatch(
        values,
        #[inline(always)]
        |values| values.iter_mut().for_each(|x| *x = half_gap_over(*x, mean, spread) * 2.0),
    );
}

/// `(x − from) / 2 spread`, which does not overflow on the way, or 0 if there is no spread.
#[inline(always)]
fn half_gap_over(x: f64, from: f64, spread: f64) -> f64 {
    if spread > 0.0 { (0.5 * x - 0.5 * from) / spread } else { 0.0 }
}

/// How an output's spread divides when two sets of rows join. The squares of the three parts sum to 1.
pub(super) struct Parts {
    earlier: f64,
    later: f64,
    between: f64,
}

impl Parts {
    /// `roots` are the square roots of each set's share of the rows, and `spread` is that of the two together.
    pub fn new([earlier, later]: [Column; 2], roots: [f64; 2], spread: f64) -> Self {
        let share = |part: f64| if spread > 0.0 { part / spread } else { 0.0 };
        Self {
            earlier: share(earlier.spread * roots[0]),
            later: share(later.spread * roots[1]),
            between: half_gap_over(later.mean, earlier.mean, spread) * (2.0 * roots[0] * roots[1]),
        }
    }
}

/// Replaces the `earlier` correlations by those of both sets of rows.
pub(super) fn absorb(earlier: &mut [f64], later: &[f64], parts: &[Parts]) {
    for ((own, other), (i, j)) in earlier.iter_mut().zip(later).zip(pairs(parts.len())) {
        let (a, b) = (&parts[i], &parts[j]);
        *own = (*own * a.earlier * b.earlier + other * a.later * b.later + a.between * b.between).clamp(-1.0, 1.0);
    }
}
