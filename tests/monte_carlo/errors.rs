//! An estimate's covariances, and the standard errors of its quantiles.

use crate::monte_carlo::{assert_close, assert_fails};
use ndprob::Result;
use ndprob::monte_carlo::{Estimate, Estimator, uniform_points};
use ndprob::ndarray::{Array1, Array2, Axis, array, s};
use ndprob::prelude::*;
use std::ops::{ControlFlow, Range};

/// Outputs that rise together, fall together, sit far from 0, and never vary.
fn outputs(rows: Range<usize>, key: Key) -> Result<Array2<f64>> {
    let mixing = array![[1.0, 2.0, -1.0, 0.0], [0.0, 1.0, 0.5, 0.0]];
    let points = uniform_points(rows, 2, key)?;
    Ok(&points.slice(s![.., ..1]) * &mixing.row(0)
        + &points.slice(s![.., 1..]) * &mixing.row(1)
        + array![0.0, 5.0, -1e6, 3.0])
}

fn part(rows: Range<usize>) -> Result<Estimate> {
    let estimator = Estimator::new(Key::new(2026)).block_rows(300).covariances().quantiles(0.25);
    estimator.run_rows(rows, outputs, |_| ControlFlow::Continue(()))
}

#[test]
fn covariances_equal_those_of_the_stored_rows_at_any_scale() -> Result<()> {
    let rows = outputs(0..2000, Key::new(2026))?;
    let centred = &rows - &rows.mean_axis(Axis(0)).unwrap();
    let expected = centred.t().dot(&centred) / 1999.0;
    part(0..2000)?
        .covariance()?
        .iter()
        .zip(&expected)
        .for_each(|(&found, &expected)| assert_close(found, expected, 1e-9));
    let scales = array![1e-200, 1e200, 1.0, 1.0];
    let scaled = Estimator::new(Key::new(2026))
        .block_rows(300)
        .covariances()
        .run(2000, |rows, key| Ok(outputs(rows, key)? * &scales))?;
    assert_close(scaled.covariance()?[[0, 1]], expected[[0, 1]], 1e-12);
    assert_fails(Estimator::new(Key::new(1)).run(10, outputs)?.covariance(), "`Estimator::covariances`");
    Ok(())
}

#[test]
fn saved_words_with_covariances_open_and_merge_in_any_order() -> Result<()> {
    let words = include_str!("estimate_v2.words").split_whitespace().map(|word| u64::from_str_radix(word, 16).unwrap());
    let mut words: Vec<_> = words.collect();
    let saved = Estimate::from_words(&words)?;
    assert_eq!(part(0..900)?.to_words(), words);
    assert_eq!(part(1500..2000)?.merge(&saved)?.merge(&part(900..1500)?)?, part(0..2000)?);
    let without = Estimator::new(Key::new(2026)).block_rows(300).quantiles(0.25);
    assert_fails(saved.merge(&without.run_rows(900..1500, outputs, |_| ControlFlow::Continue(()))?), "covariances");
    (0..words.len()).for_each(|len| assert_fails(Estimate::from_words(&words[..len]), "damaged"));
    // The first node's correlations follow 9 words of header, 3 of its own and 8 for its columns.
    words[20] = 1.5_f64.to_bits();
    assert_fails(Estimate::from_words(&words), "a correlation");
    words[0] += 1;
    assert_fails(Estimate::from_words(&words), "version 3");
    Ok(())
}

#[test]
fn errors_of_quantiles_and_shortfalls_match_theory_and_cover_the_truth() -> Result<()> {
    let (count, tail, runs) = (5000.0_f64, 0.05_f64, 400);
    let waits = |rows, key| Ok(-uniform_points(rows, runs, key)?.ln());
    let estimate = Estimator::new(Key::new(3)).quantiles(1e-4).run(count as usize, waits)?;
    // Past its quantile, an exponential variable is exponential again.
    let expected = [(-tail.ln(), (1.0 - tail) / tail), (1.0 - tail.ln(), (2.0 - tail) / tail)];
    let found = [
        (estimate.quantile(0.95)?, estimate.quantile_error(0.95)?),
        (estimate.expected_shortfall(0.95)?, estimate.expected_shortfall_error(0.95)?),
    ];
    for ((values, errors), (truth, variance)) in found.into_iter().zip(expected) {
        assert_close(errors.mean().unwrap(), (variance / count).sqrt(), 0.03);
        assert_close(((values - truth) / errors).pow2().mean().unwrap().sqrt(), 1.0, 0.15);
    }
    Ok(())
}

#[test]
fn errors_include_the_histograms_rounding_and_need_rows_in_the_tail() -> Result<()> {
    let coarse = Estimator::new(Key::new(4))
        .quantiles(0.05)
        .run(200_000, |rows, key| Ok(uniform_points(rows, 1, key)? + 1.0))?;
    for level in [0.3, 0.5, 0.9, 0.99] {
        assert!((coarse.quantile(level)?[0] - (1.0 + level)).abs() < 2.0 * coarse.quantile_error(level)?[0], "{level}");
        let gap = coarse.expected_shortfall(level)?[0] - (1.5 + level / 2.0);
        assert!(gap.abs() < 2.0 * coarse.expected_shortfall_error(level)?[0], "{level}");
    }
    assert_fails(coarse.quantile_error(1e-5), "only 2 of 200000");
    assert_fails(coarse.expected_shortfall_error(1.0), "10 rows beyond");
    assert_fails(coarse.quantile_error(f64::NAN), "level is NaN");
    assert_fails(
        Estimator::new(Key::new(1)).run(99, |rows, _| Ok(Array1::<f64>::ones(rows.len())))?.quantile_error(0.5),
        "quantiles",
    );
    Ok(())
}
