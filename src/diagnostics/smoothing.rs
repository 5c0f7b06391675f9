//! Pareto-smoothed importance weights (Vehtari, Simpson, Gelman, Yao and Gabry, 2024).

use crate::math::{exp, exp_m1, ln, ln_1p};

#[inline]
pub(super) fn log_sum_exp(logs: impl Iterator<Item = f64> + Clone) -> f64 {
    let peak = logs.clone().fold(f64::NEG_INFINITY, f64::max);
    peak + ln(logs.map(|log| exp(log - peak)).sum::<f64>())
}

/// Replaces the greatest weights by the quantiles of a generalised Pareto distribution that is fitted to them, and scales
/// all to a sum of 1. There must be 25 or more, which are worth `efficiency` times as many independent ones.
///
/// It gives the shape k. That is −∞ if the greatest weights are all equal, and ∞ if no shape can be fitted.
#[inline]
pub(crate) fn smooth_log_weights(logs: &mut [f64], efficiency: f64) -> f64 {
    let mut order: Vec<_> = (0..logs.len()).collect();
    order.sort_by(|&a, &b| logs[a].total_cmp(&logs[b]));
    let (count, peak) = (logs.len() as f64, logs[order[logs.len() - 1]]);
    let len = (count / 5.0).min(3.0 * (count / efficiency).sqrt()).max(5.0) as usize;
    let (cutoff, tail) = (exp(logs[order[logs.len() - len - 1]] - peak), &order[logs.len() - len..]);
    let excesses: Vec<_> = tail.iter().map(|&at| exp(logs[at] - peak) - cutoff).collect();
    let fitted = fit_pareto(&excesses);
    if let Some([shape, scale]) = fitted {
        for (rank, &at) in tail.iter().enumerate() {
            let depth = -ln_1p(-(rank as f64 + 0.5) / len as f64);
            let excess = scale * if shape == 0.0 { depth } else { exp_m1(shape * depth) / shape };
            logs[at] = peak + ln(cutoff + excess).min(0.0);
        }
    }
    let total = log_sum_exp(logs.iter().copied());
    logs.iter_mut().for_each(|log| *log -= total);
    fitted
        .map_or(if excesses[len - 1] - excesses[0] < 1e-9 { f64::NEG_INFINITY } else { f64::INFINITY }, |[shape, _]| {
            shape
        })
}

/// The shape and the scale for sorted excesses, by the method of Zhang and Stephens (2009): a mean of θ = −shape / scale
/// over a grid, weighted by the profile likelihood. The shape is then drawn towards ½, as if by ten more excesses.
#[inline]
fn fit_pareto(excesses: &[f64]) -> Option<[f64; 2]> {
    let (count, points) = (excesses.len() as f64, 30 + excesses.len().isqrt());
    let quartile = Some(excesses[(excesses.len() + 2) / 4 - 1]).filter(|&quartile| quartile > excesses[0])?;
    let shape_at = |theta: f64| excesses.iter().map(|x| ln_1p(-theta * x)).sum::<f64>() / count;
    let point = |j: usize| {
        let theta =
            1.0 / excesses[excesses.len() - 1] + (1.0 - (points as f64 / (j as f64 + 0.5)).sqrt()) / (3.0 * quartile);
        let shape = shape_at(theta);
        (theta, count * (ln(-theta / shape) - shape - 1.0))
    };
    let grid: Vec<_> = (0..points).map(point).filter(|(_, log)| !log.is_nan()).collect();
    let total = log_sum_exp(grid.iter().map(|&(_, log)| log));
    let theta: f64 = grid.iter().map(|&(theta, log)| theta * exp(log - total)).sum();
    let shape = shape_at(theta);
    Some([(count * shape + 5.0) / (count + 10.0), -shape / theta]).filter(|fitted| fitted.iter().all(|x| x.is_finite()))
}
