//! What distributions on the classes 0, …, k − 1 share.

use crate::column::{Column, EventFormula};
use crate::error::ensure;
use crate::law::Statistic::{self, *};
use crate::math::taped::sum;
use crate::math::{Level, Real, Side, Tails, sqrt};
use crate::{Float, Result};
use std::hint::select_unpredictable;

/// Checks that `T` can name every class.
pub(crate) fn check_count<T: Float>(family: &str, count: usize) -> Result<()> {
    let limit = 2.0 / T::epsilon().widen();
    ensure!((count - 1) as f64 <= limit, TooLarge, "{family}: {} cannot number {count} classes exactly", T::NAME);
    Ok(())
}

/// The `width` numbers of each event's table that start at `place(x)`.
#[inline]
pub(crate) fn look_up<'t>(table: Column<'t>, width: usize, x: Column<'t>, place: impl Fn(f64) -> usize) -> Column<'t> {
    let rows = Column::most_rows([&table, &x]);
    let x = x.values([rows, 1]);
    table.windows([rows, width], |row| place(x[row]))
}

/// The class nearest below `x`, or else the nearest class.
#[inline(always)]
pub(crate) fn class(x: f64, count: usize) -> usize {
    // Signed conversions are single instructions.
    (x as i64).clamp(0, count as i64 - 1) as usize
}

/// How many classes are at most `x`.
#[inline(always)]
pub(crate) fn classes_up_to(x: f64, count: usize) -> usize {
    class(x, count) + usize::from(x >= 0.0)
}

/// The mean, the mode, the variance, the skewness or the kurtosis.
#[inline]
pub(crate) fn summary(statistic: Statistic, probs: Column<'_>) -> Option<Column<'_>> {
    matches!(statistic, Mean | Mode | Variance | Skewness | Kurtosis)
        .then(|| Column::from_formula([probs], 1, Moment(statistic)))
}

#[derive(Clone, Copy)]
struct Moment(Statistic);

impl EventFormula<1> for Moment {
    fn apply<R: Real>(self, [probs]: [&[R]; 1], out: &mut [R]) {
        // Distances from the mode keep their digits when one class is nearly certain.
        let mode = (1..probs.len()).fold(0, |best, j| if probs[j] > probs[best] { j } else { best }) as f64;
        let about = |centre: R, order| {
            sum(probs
                .iter()
                .enumerate()
                .map(|(j, &p)| (0..order).fold(p, |term, _| term * (-centre + (j as f64 - mode)))))
        };
        let shift = about(R::of(0.0), 1);
        out[0] = match self.0 {
            Mean => shift + mode,
            Mode => R::of(mode),
            Variance => about(shift, 2),
            Skewness => about(shift, 3) / about(shift, 2) / sqrt(about(shift, 2)),
            _ => about(shift, 4) / about(shift, 2) / about(shift, 2) - 3.0,
        };
    }
}

/// The quantile at a level, by bisection on the tails at each class but the last.
#[inline]
pub(crate) fn search(count: usize, mut level: Level<f64>, tails: impl Fn(usize) -> Tails<f64>) -> f64 {
    if level.given.is_nan() {
        return level.given;
    }
    if level.given == Tails::<f64>::certain(true).pick(level.side) {
        // Only the last possible class reaches this level, though `cdf` may round to 1 before it.
        level = Level::new(f64::NEG_INFINITY, Side::LOG_SF);
    }
    // Every search takes the same number of steps, so that the processor can overlap several.
    let (mut low, mut left) = (0, count);
    while left > 1 {
        let half = left / 2;
        (low, left) = (select_unpredictable(level.is_reached_by(tails(low + half - 1)), low, low + half), left - half);
    }
    low as f64
}
