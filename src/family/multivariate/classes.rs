//! What distributions on the classes 0, …, k − 1 share.

use crate::distribution::raw::Statistic::{self, *};
use crate::engine::Operand;
use crate::error::ensure;
use crate::math::{Level, Side, Tails, exp, weighted};
use crate::transform::Constraint;
use crate::{Float, Result};
use std::hint::select_unpredictable;

/// The statistics that [`summary`] gives. The median is a quantile.
pub(super) const SUMMARIES: &[Statistic] = &[Mean, Variance, Mode, Skewness, Kurtosis, Entropy];

/// The class that `x` names.
#[inline]
pub(super) fn class(x: f64, count: usize) -> Option<usize> {
    // Signed conversions are single instructions.
    let whole = x as i64;
    (((whole as u64) < count as u64) & (whole as f64 == x)).then_some(whole as usize)
}

/// The last class that is at most `x`, if there are classes on both sides of `x`.
pub(super) fn cut(x: f64, count: usize) -> Option<usize> {
    (x >= 0.0 && x < (count - 1) as f64).then_some(x as usize)
}

/// The logarithm of a tail at a point that is no [`cut`].
pub(super) fn log_tail_outside(x: f64, upper: bool) -> f64 {
    if x.is_nan() { x } else { Tails::<f64>::certain(x >= 0.0).pick(Side { upper, log: true }) }
}

pub(super) fn support<T: Float>(count: usize) -> Constraint<'static, T> {
    Constraint::bounded(Operand::scalar(T::zero()), Operand::scalar(T::narrow((count - 1) as f64)), true)
}

/// Checks that `T` can name every class.
pub(super) fn check_count<T: Float>(family: &str, count: usize) -> Result<()> {
    let limit = 2.0 / T::epsilon().widen();
    ensure!((count - 1) as f64 <= limit, TooLarge, "{family}: {} cannot number {count} classes exactly", T::NAME);
    Ok(())
}

pub(super) fn entropy(log_probs: &[f64]) -> f64 {
    log_probs.iter().fold(0.0, |total, &log| total - weighted(exp(log), log))
}

/// The first place of the greatest element.
pub(super) fn likeliest(weights: &[f64]) -> usize {
    (1..weights.len()).fold(0, |best, j| if weights[j] > weights[best] { j } else { best })
}

#[inline]
pub(super) fn summary(statistic: Statistic, log_probs: &[f64]) -> f64 {
    // Distances from the mode keep their digits when one class is nearly certain.
    let mode = likeliest(log_probs) as f64;
    let expect = |f: &dyn Fn(f64) -> f64| -> f64 {
        log_probs.iter().enumerate().map(|(j, &log)| exp(log) * f(j as f64 - mode)).sum()
    };
    let shift = expect(&|distance| distance);
    let central = |order: i32| expect(&|distance| (distance - shift).powi(order));
    match statistic {
        Mean => mode + shift,
        Mode => mode,
        Variance => central(2),
        Skewness => central(3) / central(2) / central(2).sqrt(),
        Kurtosis => central(4) / central(2) / central(2) - 3.0,
        _ => entropy(log_probs),
    }
}

/// The quantile at a level, by bisection on the tails at each [`cut`].
pub(super) fn search<T: Float>(count: usize, given: f64, side: Side, tails: impl Fn(usize) -> Tails<f64>) -> f64 {
    let mut level = Level { single: T::SINGLE, ..Level::new(given, side) };
    if given == top(side) {
        // Only the last possible class reaches this level, though `cdf` may round to 1 before it.
        level = Level::new(f64::NEG_INFINITY, Side::LOG_SF);
    }
    let (mut low, mut high) = (0, count - 1);
    while low < high {
        let middle = low.midpoint(high);
        (low, high) = select_unpredictable(level.is_reached_by(tails(middle)), (low, middle), (middle + 1, high));
    }
    if given.is_nan() { given } else { low as f64 }
}

/// The level at which the upper tail is 0.
#[inline]
fn top(side: Side) -> f64 {
    Tails::<f64>::certain(true).pick(side)
}
