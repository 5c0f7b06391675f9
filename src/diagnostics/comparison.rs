//! Ranking models by how well they predict.

use super::Loo;
use super::chains::spread;
use crate::Result;
use crate::error::ensure;
use crate::table;
use std::fmt;

/// One model's line of a [`Comparison`].
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Standing {
    /// The name that it was given.
    pub name: String,
    /// Its own result.
    pub loo: Loo,
    /// Its `elpd` less the best model's.
    pub difference: f64,
    /// The standard error of that. A difference within two of these, or under 4, tells little.
    pub difference_error: f64,
    /// Its share in the mixture of all that predicts best: the stacking of Yao, Vehtari, Simpson and Gelman (2018).
    pub weight: f64,
}

/// Models from the best to the worst. It prints as a table, and derefs to its lines.
#[derive(Clone, Debug)]
pub struct Comparison(Vec<Standing>);

/// Ranks named models of the same observations.
#[inline]
pub fn compare(models: &[(&str, &Loo)]) -> Result<Comparison> {
    let mut models = models.to_vec();
    models.sort_by(|a, b| b.1.elpd.total_cmp(&a.1.elpd));
    ensure!(!models.is_empty(), InvalidValue, "there are no models to compare");
    let (first, best) = models[0];
    for (name, loo) in &models {
        let (own, other) = (loo.pointwise.len(), best.pointwise.len());
        ensure!(own == other, Shape, "{name:?} has {own} observations, but {first:?} has {other}");
    }
    let standing = |(&(name, loo), weight): (&(&str, &Loo), f64)| {
        let gaps: Vec<_> = loo.pointwise.iter().zip(&best.pointwise).map(|(own, best)| own - best).collect();
        Standing {
            name: name.into(),
            loo: loo.clone(),
            difference: gaps.iter().sum(),
            difference_error: spread(&gaps).sqrt(),
            weight,
        }
    };
    Ok(Comparison(models.iter().zip(stacking_weights(&models)).map(standing).collect()))
}

/// The weights of a mixture that maximise the sum of its log-densities. Each round finds the best trade between the model
/// that most wants weight and the one that can best spare it.
#[inline]
fn stacking_weights(models: &[(&str, &Loo)]) -> Vec<f64> {
    let logs: Vec<Vec<f64>> = models.iter().map(|(_, loo)| loo.pointwise.iter().copied().collect()).collect();
    let peaks: Vec<_> =
        (0..logs[0].len()).map(|i| logs.iter().fold(f64::NEG_INFINITY, |peak, own| peak.max(own[i]))).collect();
    let density = |(log, peak): (&f64, &f64)| (log - peak).exp().max(1e-200);
    let densities: Vec<Vec<_>> = logs.iter().map(|own| own.iter().zip(&peaks).map(density).collect()).collect();
    let mut weights = vec![1.0 / models.len() as f64; models.len()];
    for _ in 0..100 * models.len() {
        let mixed: Vec<f64> = (0..peaks.len())
            .map(|i| densities.iter().zip(&weights).map(|(own, weight)| own[i] * weight).sum())
            .collect();
        let slopes: Vec<f64> =
            densities.iter().map(|own| own.iter().zip(&mixed).map(|(own, all)| own / all).sum()).collect();
        let by_slope = |a: &usize, b: &usize| slopes[*a].total_cmp(&slopes[*b]);
        let gainer = (0..weights.len()).max_by(by_slope).unwrap_or(0);
        let loser = (0..weights.len()).filter(|&k| weights[k] > 1e-12).min_by(by_slope).unwrap_or(0);
        if slopes[gainer] - slopes[loser] < 1e-9 * peaks.len() as f64 {
            break;
        }
        let gaps = || densities[gainer].iter().zip(&densities[loser]).map(|(a, b)| a - b).zip(&mixed);
        let (mut low, mut high) = (0.0, weights[loser]);
        for _ in 0..45 {
            let trade = f64::midpoint(low, high);
            *if gaps().map(|(gap, all)| gap / (all + trade * gap)).sum::<f64>() > 0.0 { &mut low } else { &mut high } =
                trade;
        }
        (weights[gainer], weights[loser]) = (weights[gainer] + low, weights[loser] - low);
    }
    weights
}

impl std::ops::Deref for Comparison {
    type Target = [Standing];

    #[inline]
    fn deref(&self) -> &[Standing] {
        &self.0
    }
}

impl fmt::Display for Comparison {
    #[inline]
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let line = |Standing { name, loo, difference, difference_error, weight }: &Standing| {
            let numbers = [loo.elpd, loo.standard_error, loo.p_loo, *difference, *difference_error]
                .map(|own| format!("{own:.1}"));
            [name.clone()]
                .into_iter()
                .chain(numbers)
                .chain([format!("{weight:.2}"), loo.unreliable().to_string()])
                .collect()
        };
        table::write(
            f,
            &["", "elpd", "se", "p_loo", "elpd_diff", "se_diff", "weight", "high_k"],
            self.iter().map(line).collect(),
        )
    }
}
