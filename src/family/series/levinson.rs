//! The stationary start of an autoregression, by Levinson's recursion run backwards (Brockwell and Davis, 1991, 5.2).
//!
//! Value k of a stationary path, given those before it, is normal about a linear prediction from them. A table of
//! *predictors* has a row for each k below the order: the k weights, the latest value's first, and then the error's
//! standard deviation over the scale. After those rows comes 1 − Σ coefficients.

use crate::Float;
use crate::column::EventFormula;
use crate::linalg::dot_in_order;
use crate::math::taped::sum;
use crate::math::{LN_SQRT_2PI, Real, abs, ln, sqrt, square};

/// The greatest size of a partial autocorrelation. Rounding can leave that of a unit root just below 1.
const LIMIT: f64 = 1.0 - 8.0 * f64::EPSILON;

pub(super) fn table_width(order: usize) -> usize {
    order * order + 1
}

/// Fills the table, or gives the lag whose partial autocorrelation is too large, and that number.
fn step_down<R: Real>(coefficients: &[R], table: &mut [R]) -> Result<(), (usize, f64)> {
    let (order, one) = (coefficients.len(), R::of(1.0));
    let (mut spread, mut reversion) = (one, one);
    for k in (0..order).rev() {
        let (row, later) = table[k * order..].split_at_mut(order);
        let longer = if k + 1 == order { coefficients } else { &later[..=k] };
        let partial = longer[k];
        if abs(partial) >= LIMIT || partial.get().is_nan() {
            return Err((k + 1, partial.get()));
        }
        let unexplained = (one - partial) * (one + partial);
        (0..k).for_each(|j| row[j] = (longer[j] + partial * longer[k - 1 - j]) / unexplained);
        (spread, reversion) = (spread / sqrt(unexplained), reversion * (one - partial));
        row[k] = spread;
    }
    table[order * order] = reversion;
    Ok(())
}

/// Why these coefficients have no stationary distribution, if they have none.
pub(super) fn fault<T: Float>(coefficients: &[T]) -> Option<String> {
    let wide: Vec<_> = coefficients.iter().map(|own| own.widen()).collect();
    let (lag, partial) = step_down(&wide, &mut vec![0.0; table_width(wide.len())]).err()?;
    Some(format!(
        "are not stationary: the partial autocorrelation at lag {lag} is {partial:?}, but must be strictly between -1 and 1"
    ))
}

/// The table, from the coefficients. It is NaN if they are not stationary.
#[derive(Clone, Copy)]
pub(super) struct Predictors;

impl EventFormula<1> for Predictors {
    fn apply<R: Real>(self, [coefficients]: [&[R]; 1], out: &mut [R]) {
        if step_down(coefficients, out).is_err() {
            out.fill(R::of(f64::NAN));
        }
    }
}

/// The expected value after the `earlier` ones, and its standard deviation over the scale.
fn predicted<R: Real>(table: &[R], mean: R, earlier: &[R]) -> (R, R) {
    let row = &table[earlier.len() * (table.len() - 1).isqrt()..];
    let offset = sum(row.iter().zip(earlier.iter().rev()).map(|(&weight, &x)| weight * (x - mean)));
    (mean + offset, row[earlier.len()])
}

/// The log-density of the first values of a path, from the table, the mean, the scale and those values.
#[derive(Clone, Copy)]
pub(super) struct OpeningDensity;

impl EventFormula<4> for OpeningDensity {
    fn apply<R: Real>(self, [table, mean, scale, x]: [&[R]; 4], out: &mut [R]) {
        out[0] = -sum((0..x.len()).map(|k| {
            let (expected, spread) = predicted(table, mean[0], &x[..k]);
            square((x[k] - expected) / (spread * scale[0])) * 0.5 + ln(spread * scale[0]) + LN_SQRT_2PI
        }));
    }
}

/// The first values of a path, from the table, the mean, the scale and standard normal noise.
#[derive(Clone, Copy)]
pub(super) struct Opening;

impl EventFormula<4> for Opening {
    fn apply<R: Real>(self, [table, mean, scale, z]: [&[R]; 4], out: &mut [R]) {
        for k in 0..out.len() {
            let (expected, spread) = predicted(table, mean[0], &out[..k]);
            out[k] = expected + spread * scale[0] * z[k];
        }
    }
}

/// Fills `out` with the autocovariances, the longest lag first and lag 0 last, by the Yule–Walker equations.
#[inline]
pub(super) fn autocovariances(table: &[f64], coefficients: &[f64], scale: f64, out: &mut [f64]) {
    let (order, last) = (coefficients.len(), out.len() - 1);
    out[last] = square(table[0] * scale);
    for lag in 1..=last {
        let weights = if lag < order { &table[lag * order..][..lag] } else { coefficients };
        out[last - lag] = dot_in_order(weights, &out[last - lag + 1..]);
    }
}
