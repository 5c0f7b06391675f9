//! Samplers against the tails and moments, which the reference tables have checked.

use crate::families::reference::{all_sets, ordinary_sets};
use crate::families::{Entry, bounds, one, rank_zero};
use ndprob::Float;
use ndprob::prelude::*;
use statrs::distribution::{ChiSquared, ContinuousCDF};

pub const DRAWS: usize = 200_000;

/// Pearson's test on cells of about 2% in the body, and smaller ones in both tails.
pub fn assert_follows<T: Float>(draws: &[T], exact: &DynDistribution<'_>, label: &str) {
    let levels: Vec<f64> = [2e-4, 1e-3, 5e-3].into_iter().chain((1..=25).map(|i| f64::from(i) * 0.02)).collect();
    let mut edges: Vec<f64> = exact.icdf(&levels).unwrap().into_iter().chain(exact.isf(&levels).unwrap()).collect();
    // Rounding to T moves draws across an edge, which must not matter at the scale of a cell.
    let ([low, high], blur) = (bounds(exact), 4.0 * T::epsilon().widen());
    let discrete = crate::families::is_discrete(exact);
    edges.retain(|&edge| {
        let reach = edge.abs() * blur + T::min_positive_value().widen();
        let blurred = one(exact.cdf(edge + reach)) - one(exact.cdf(edge - reach));
        edge < high
            && edge.abs() < T::max_value().widen()
            && ((discrete && reach < 0.5) || (edge > low && blurred < 1e-5))
    });
    edges.sort_by(f64::total_cmp);
    edges.dedup();
    let mut counts = vec![0.0; edges.len() + 1];
    draws.iter().for_each(|draw| counts[edges.partition_point(|&edge| edge < draw.widen())] += 1.0);

    let (mut statistic, mut cells, mut observed, mut before) = (0.0, 0.0, 0.0, 0.0);
    for (count, below) in counts.into_iter().zip(exact.cdf(&edges).unwrap().into_iter().chain([1.0])) {
        observed += count;
        let (expected, beyond) = ((below - before) * DRAWS as f64, (1.0 - below) * DRAWS as f64);
        if (expected >= 20.0 && beyond >= 20.0) || (below == 1.0 && expected > 0.0) {
            (statistic, cells, observed, before) =
                (statistic + (observed - expected).powi(2) / expected, cells + 1.0, 0.0, below);
        }
    }
    if cells > 1.0 {
        let p = ChiSquared::new(cells - 1.0).unwrap().sf(statistic);
        assert!(p > 1e-5, "{label}: chi-square {statistic:.1} on {cells} cells, p = {p:e}");
    }
}

pub fn draws_follow_the_distribution(entry: Entry) {
    for (number, params) in (0..).zip(all_sets(entry)) {
        let d = entry.at(&params);
        let draws = d.sample_keyed(&[DRAWS], Key::new(number)).unwrap();
        assert!(
            d.log_prob_sum(&draws.as_slice().unwrap()[..entry.few(DRAWS)]).unwrap().is_finite(),
            "{params:?}: a draw has no finite log_prob"
        );
        assert_follows(draws.as_slice().unwrap(), &d, &format!("{params:?}"));

        let params: Vec<f64> = params.iter().map(|&value| f64::from(value as f32)).collect();
        if let Ok(single) = (entry.single)(&rank_zero(&params)) {
            let draws = single.sample_keyed(&[DRAWS], Key::new(number).child(32)).unwrap();
            assert_follows(draws.as_slice().unwrap(), &entry.at(&params), &format!("{params:?} in f32"));
        }
    }
}

pub fn moments_match_the_draws(entry: Entry) {
    for params in ordinary_sets(entry) {
        let d = entry.at(&params);
        let draws = d.sample_keyed(&[DRAWS], Key::new(77)).unwrap();
        let assert_mean = |name: &str, terms: ndprob::ndarray::ArrayD<f64>, expected: f64| {
            let (mean, error) = (terms.mean().unwrap(), terms.std(1.0) / (terms.len() as f64).sqrt());
            assert!(
                (mean - expected).abs() < 4.5 * error + 1e-9,
                "{params:?}: {name} {expected}, but draws give {mean} ± {error}"
            );
        };
        assert_mean("entropy", -d.log_prob(&draws.as_slice().unwrap()[..entry.few(DRAWS)]).unwrap(), one(d.entropy()));
        if one(d.kurtosis()) < 100.0 {
            assert_mean("variance", (&draws - one(d.mean())).powi(2), one(d.variance()));
            assert_mean("mean", draws, one(d.mean()));
        }
    }
}
