//! Smooth estimates of a density.

use crate::diagnostics::Chains;
use crate::math::{exp, square};

const POINTS: usize = 200;

/// The range that a picture of some draws shows. It leaves out the far ends of a heavy tail.
pub(super) fn bulk(draws: &Chains) -> [f64; 2] {
    let [least, low, high, most] = [0.0, 0.02, 0.98, 1.0].map(|level| draws.quantile(level));
    if low == high { [least, most] } else { [least.max(low - (high - low) / 2.0), most.min(high + (high - low) / 2.0)] }
}

/// A Gaussian kernel estimate over a range, with the bandwidth of Silverman (1986). It stops at the least and the greatest
/// draw and is mirrored there, so that it does not fall off at the edge of a constraint.
pub(super) fn smoothed(draws: &Chains, [low, high]: [f64; 2]) -> Vec<(f64, f64)> {
    let (count, [least, most]) = (draws.numbers.len() as f64, [0.0, 1.0].map(|level| draws.quantile(level)));
    let [low, high] = [low.max(least), high.min(most)];
    if low >= high {
        return Vec::new();
    }
    let (width, mut bins) = ((high - low) / POINTS as f64, [0.0; POINTS]);
    for x in draws.numbers.iter().filter(|x| (low..=high).contains(x)) {
        bins[(((x - low) / width) as usize).min(POINTS - 1)] += 1.0 / count / width;
    }
    let spread = draws.sd().min((draws.quantile(0.75) - draws.quantile(0.25)) / 1.34);
    let bandwidth = (0.9 * spread * count.powf(-0.2) / width).max(1.0);
    let kernel: Vec<_> = (0..2 * POINTS).map(|gap| exp(-square(gap as f64 / bandwidth) / 2.0)).collect();
    let total = 2.0 * kernel.iter().sum::<f64>() - 1.0;
    let height = |i: usize| {
        (0..POINTS)
            .map(|j| bins[j] * (kernel[i.abs_diff(j)] + kernel[i + j + 1] + kernel[2 * POINTS - 1 - i - j]))
            .sum::<f64>()
    };
    (0..POINTS).map(|i| (low + (i as f64 + 0.5) * width, height(i) / total)).collect()
}

/// The range of heights that holds some curves.
pub(super) fn heights<'c>(points: impl IntoIterator<Item = &'c (f64, f64)>) -> [f64; 2] {
    [0.0, 1.08 * points.into_iter().map(|point| point.1).reduce(f64::max).filter(|&top| top > 0.0).unwrap_or(1.0)]
}
