//! Statistics of a whole that is shared out among categories in proportion to weights.

use crate::column::Column;
use crate::law::Statistic::{self, *};
use std::cmp::Reverse;
use std::collections::BinaryHeap;

/// The variance, covariance, skewness or kurtosis of counts whose shares are drawn from a Dirichlet distribution.
///
/// Infinite `trials` give those of the shares themselves, and an infinite `concentration` those of multinomial counts.
#[inline]
pub(crate) fn spread_of_shares<'t>(
    statistic: Statistic,
    weights: Column<'t>,
    [trials, concentration]: [Column<'t>; 2],
) -> Option<Column<'t>> {
    let width = match statistic {
        Variance | Skewness | Kurtosis => weights.width(),
        Covariance => weights.width().pow(2),
        _ => return None,
    };
    Some(Column::from_events([weights, trials, concentration], width, |[weights, n, total], out| {
        match (statistic, n[0], total[0]) {
            (Skewness | Kurtosis, n, total) => share_shape(statistic, weights, [n, total], out),
            (_, f64::INFINITY, total) => share_covariance(weights, 1.0 / (total + 1.0), out),
            (_, n, f64::INFINITY) => share_covariance(weights, n, out),
            (_, n, total) => share_covariance(weights, n * ((n + total) / (1.0 + total)), out),
        }
    }))
}

/// The first place of the greatest element.
pub(crate) fn likeliest(weights: &[f64]) -> usize {
    (1..weights.len()).fold(0, |best, j| if weights[j] > weights[best] { j } else { best })
}

/// Each category's share, and that of the rest.
fn splits(weights: &[f64]) -> impl Iterator<Item = (f64, f64)> {
    let total = weights.iter().sum::<f64>();
    weights.iter().enumerate().map(move |(j, &own)| {
        // Only the largest weight can cancel against the total.
        let rest = if own > total / 2.0 { weights[..j].iter().chain(&weights[j + 1..]).sum() } else { total - own };
        (own / total, rest / total)
    })
}

/// `scale` times the covariance of one draw from the categories, or its diagonal if `out` is a vector.
#[inline]
fn share_covariance(weights: &[f64], scale: f64, out: &mut [f64]) {
    let (len, total) = (weights.len(), weights.iter().sum::<f64>());
    let step = if out.len() == len { 1 } else { len + 1 };
    if step > 1 {
        let entry = |at: usize| -scale * (weights[at / len] / total) * (weights[at % len] / total);
        out.iter_mut().enumerate().for_each(|(at, slot)| *slot = entry(at));
    }
    out.iter_mut().step_by(step).zip(splits(weights)).for_each(|(slot, (p, q))| *slot = scale * p * q);
}

/// The skewness or the kurtosis of each category's count, which is beta-binomial.
#[inline]
fn share_shape(statistic: Statistic, weights: &[f64], [trials, concentration]: [f64; 2], out: &mut [f64]) {
    let s = concentration;
    let ratio = |above: f64, below: f64| if s.is_finite() { (s + above) / (s + below) } else { 1.0 };
    // The part of the variance that is due to the trials, and that part over their number.
    let binomial = if trials.is_finite() { 1.0 / (1.0 + trials / s) } else { 0.0 };
    let spread = binomial / trials;
    for (slot, (p, q)) in out.iter_mut().zip(splits(weights)) {
        *slot = if p * q == 0.0 || trials == 0.0 {
            f64::NAN
        } else if statistic == Skewness {
            (q - p) / (p * q).sqrt()
                * (2.0 - binomial)
                * (ratio(1.0, 2.0) * (ratio(0.0, 2.0) / trials + 1.0 / (s + 2.0))).sqrt()
        } else {
            let (leading, later) = (ratio(1.0, 2.0), 6.0 / (s + 3.0));
            let by_trials = leading * spread * (ratio(-1.0, 3.0) / (p * q) - 6.0 * ratio(0.0, 3.0));
            by_trials + later * (leading / (p * q) - 5.0 * ratio(1.2, 2.0))
        };
    }
}

/// The likeliest counts, where a category's next trial multiplies the probability by a rising function of
/// `weight / (count + 1)`. This is Jefferson's apportionment: whole quotas first, and then the greatest quotients.
#[inline]
pub(crate) fn apportion(trials: f64, weights: &[f64], counts: &mut [f64]) {
    counts.iter_mut().zip(splits(weights)).for_each(|(count, (share, _))| *count = (trials * share).floor());
    let left = (trials - counts.iter().sum::<f64>()) as usize;
    // Floats that are not negative are ordered as their bits are.
    let claim = |j: usize, count: f64| ((weights[j].abs() / (count + 1.0)).to_bits(), Reverse(j));
    let mut claims: BinaryHeap<_> = counts.iter().enumerate().map(|(j, &count)| claim(j, count)).collect();
    for _ in 0..left.min(weights.len()) {
        let Some((_, Reverse(j))) = claims.pop() else { return };
        counts[j] += 1.0;
        claims.push(claim(j, counts[j]));
    }
}
