//! The mean and spread of a set of rows, in a form that merges.

use super::correlations::{self, Parts};
use super::gathered;
use crate::Result;
use crate::engine::filled_vec;
use crate::simd::dispatch;

/// Independent running sums. Results depend on this number, so it is the same for every instruction set.
const LANES: usize = 32;

/// One output's summary.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Column {
    pub mean: f64,
    /// The root mean square deviation. Its square would underflow for the smallest probabilities.
    pub spread: f64,
}

#[derive(Clone, Debug, PartialEq)]
pub(super) struct Moments {
    pub count: u64,
    pub columns: Vec<Column>,
    /// Empty unless covariances were asked for.
    pub correlations: Vec<f64>,
}

impl Moments {
    /// Summarises one or more rows of `width` ≥ 1 values. A column that is not all finite gets a NaN mean.
    #[inline]
    pub fn of(values: &[f64], width: usize) -> Result<Self> {
        let count = values.len() / width;
        let sums = shifted_sums(values, width)?;
        let columns = sums.iter().enumerate().map(|(j, &[sum, squares])| match (1e-280..1e280).contains(&squares) {
            true => Column::from_sums(values[j], [sum, squares], count),
            false => Column::rescaled(values[j..].iter().step_by(width).copied(), count),
        });
        Ok(Self { count: count as u64, columns: gathered(columns)?, correlations: Vec::new() })
    }

    /// The pairwise update of Chan, Golub and LeVeque (1979).
    pub fn absorb(&mut self, later: &Self) {
        let count = self.count + later.count;
        let [own, other] = [self.count, later.count].map(|part| part as f64 / count as f64);
        let (own_root, other_root) = (own.sqrt(), other.sqrt());
        let mut parts = Vec::new();
        for (a, b) in self.columns.iter_mut().zip(&later.columns) {
            let before = *a;
            let half_gap = 0.5 * b.mean - 0.5 * a.mean;
            let within = libm::hypot(a.spread * own_root, b.spread * other_root);
            a.spread = libm::hypot(within, half_gap * (2.0 * own_root * other_root));
            a.mean = if own >= other { a.mean + half_gap * (2.0 * other) } else { b.mean - half_gap * (2.0 * own) };
            if !self.correlations.is_empty() {
                parts.push(Parts::new([before, *b], [own_root, other_root], a.spread));
            }
        }
        correlations::absorb(&mut self.correlations, &later.correlations, &parts);
        self.count = count;
    }
}

impl Column {
    /// From the sums of deviations from `shift`, and of their squares. The shift is one of the values, so cancellation
    /// magnifies rounding by no more than `count`.
    fn from_sums(shift: f64, [sum, squares]: [f64; 2], count: usize) -> Self {
        let offset = sum / count as f64;
        Self { mean: shift + offset, spread: (squares / count as f64 - offset * offset).max(0.0).sqrt() }
    }

    /// For values whose squares would leave the range of floats.
    fn rescaled(values: impl Iterator<Item = f64> + Clone, count: usize) -> Self {
        let scale = values.clone().fold(f64::MIN_POSITIVE, |most, x| most.max(x.abs()));
        let shift = values.clone().next().unwrap_or(0.0) / scale;
        let sums = values.map(|x| x / scale - shift).fold([0.0; 2], |[sum, squares], x| [sum + x, squares + x * x]);
        let unit = Self::from_sums(shift, sums, count);
        Self { mean: unit.mean * scale, spread: unit.spread * scale }
    }
}

/// For each column, the sum of its deviations from the first row, and the sum of their squares.
#[inline]
fn shifted_sums(values: &[f64], width: usize) -> Result<Vec<[f64; 2]>> {
    let mut totals = filled_vec(width, [0.0; 2])?;
    let mut add_lanes = |sums: &[f64], squares: &[f64]| {
        for (j, (sum, square)) in (0..width).cycle().zip(sums.iter().zip(squares)) {
            totals[j] = [totals[j][0] + sum, totals[j][1] + square];
        }
    };
    if LANES.is_multiple_of(width) {
        // A length that the compiler knows keeps the sums in registers.
        let shifts: [f64; LANES] = std::array::from_fn(|lane| values[lane & (width - 1)]);
        let (runs, rest) = values.as_chunks::<LANES>();
        let (mut sums, mut squares) = dispatch(
            &mut (),
            #[inline(always)]
            |_| {
                let (mut sums, mut squares) = ([0.0; LANES], [0.0; LANES]);
                for run in runs {
                    add_run(run, &shifts, &mut sums, &mut squares);
                }
                (sums, squares)
            },
        );
        add_run(rest, &shifts, &mut sums, &mut squares);
        add_lanes(&sums, &squares);
    } else {
        let lanes = LANES.next_multiple_of(width);
        let shifts = gathered((0..lanes).map(|lane| values[lane % width]))?;
        let (mut sums, mut squares) = (filled_vec(lanes, 0.0)?, filled_vec(lanes, 0.0)?);
        dispatch(
            &mut sums[..],
            #[inline(always)]
            |sums| {
                for run in values.chunks(lanes) {
                    add_run(run, &shifts, sums, &mut squares);
                }
            },
        );
        add_lanes(&sums, &squares);
    }
    Ok(totals)
}

#[inline(always)]
fn add_run(run: &[f64], shifts: &[f64], sums: &mut [f64], squares: &mut [f64]) {
    let (shifts, sums, squares) = (&shifts[..run.len()], &mut sums[..run.len()], &mut squares[..run.len()]);
    for lane in 0..run.len() {
        let deviation = run[lane] - shifts[lane];
        sums[lane] += deviation;
        squares[lane] += deviation * deviation;
    }
}
