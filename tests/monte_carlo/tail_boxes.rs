use crate::monte_carlo::{assert_close, assert_fails, reference};
use crate::on_threads;
use ndprob::Result;
use ndprob::monte_carlo::{LogBoxProbability, ks_test, two_sample_ks_test};
use ndprob::ndarray::{Array1, Array2, Axis, arr1, array, s};
use ndprob::prelude::*;

const INF: f64 = f64::INFINITY;

/// The estimate for a row of the reference, with the centre moved to 1 and the scale doubled.
fn estimate(row: &[f64], points: usize, key: Key) -> Result<(f64, f64)> {
    let dim = (row.len() - 2) / 3;
    let (df, loadings) = (row[0], &row[1..=dim]);
    let scale = Array2::from_shape_fn((dim, dim), |(i, j)| if i == j { 4.0 } else { 4.0 * loadings[i] * loadings[j] });
    let limits: Vec<f64> = row[1 + dim..=3 * dim].iter().map(|z| 1.0 + 2.0 * z).collect();
    let (lower, upper) = limits.split_at(dim);
    let LogBoxProbability { log_probability, standard_error, .. } = match df {
        INF => MultivariateNormal::new(1.0, scale)?.log_box_probability(lower, upper, points, key)?,
        _ => MultivariateStudentT::new(df, 1.0, scale)?.log_box_probability(lower, upper, points, key)?,
    };
    Ok((log_probability.item()?, standard_error.item()?))
}

#[test]
fn log_probabilities_match_quadrature_however_far_out_the_box_is() -> Result<()> {
    for row in reference("log_box") {
        let (found, error) = estimate(&row, 1024, Key::new(1))?;
        assert!((found - row[row.len() - 1]).abs() < 4.0 * error && error < 3e-3, "{found} ± {error:e} for {row:?}");
    }
    Ok(())
}

#[test]
fn the_error_bar_covers_the_errors_far_in_a_tail_and_is_not_much_wider() -> Result<()> {
    let rows = reference("log_box");
    for row in [&rows[1], &rows[8]] {
        let score = |seed| estimate(row, 32, Key::new(seed)).map(|(found, error)| (found - row[row.len() - 1]) / error);
        let scores = (0..150).map(score).collect::<Result<Vec<_>>>()?;
        // The spread of the scrambles alone is passed more than five times over in some of these runs.
        assert!(scores.iter().all(|score| score.abs() < 3.0), "{scores:?} for {row:?}");
        let typical = (scores.iter().map(|score| score * score).sum::<f64>() / 150.0).sqrt();
        assert!((0.25..1.0).contains(&typical), "{typical} for {row:?}");
    }
    Ok(())
}

#[test]
fn boxes_with_closed_forms_are_right_and_broadcast() -> Result<()> {
    let key = Key::new(2);
    let upper = array![[[0.0, 0.0]], [[INF, INF]], [[0.0, -INF]]];
    let t = MultivariateStudentT::from_cholesky([0.3, 1e12], 0.0, [[1.0, 0.0], [0.6, 0.8]])?;
    let found = t.log_box_probability(-INF, upper, 512, key)?;
    for ((i, j), error) in found.standard_error.slice(s![..2, ..]).indexed_iter() {
        let exact = [(0.25 + 0.6_f64.asin() / std::f64::consts::TAU).ln(), 0.0][i];
        assert!((found.log_probability[[i, j]] - exact).abs() < 4.0 * error && *error < 1e-3, "{found:?}");
    }
    assert_eq!(found.log_probability.slice(s![2, ..]), array![-INF, -INF]);
    // So small a box has the density times its area.
    let (d, corner) = (MultivariateNormal::new(0.1, [[1.0, 0.5], [0.5, 1.0]])?, array![20.0, -3.0]);
    let tiny = d.log_box_probability(&corner, &corner + 2f64.powi(-40), 16, key)?.log_probability.item()?;
    assert_close(tiny, d.log_prob(&corner)?.item()? - 80.0 * 2f64.ln(), 1e-12);
    let cauchy = MultivariateStudentT::new(1.0, 0.0, [[1.0]])?.log_box_probability(1e200, INF, 1024, key)?;
    assert!((cauchy.log_probability.item()? + (std::f64::consts::PI * 1e200).ln()).abs() < 1e-3, "{cauchy:?}");
    Ok(())
}

#[test]
fn draws_in_a_box_are_like_the_plain_draws_that_land_in_it() -> Result<()> {
    let d = MultivariateNormal::new([0.5, 0.0, -1.0], [[1.0, 0.7, -0.5], [0.7, 2.0, 0.3], [-0.5, 0.3, 1.5]])?;
    let (lower, upper) = ([-INF, 0.5, -1.0], [1.0, 3.0, INF]);
    let plain = d.sample_rows(0..400_000, Key::new(3))?;
    let is_inside = |row: &usize| (0..3).all(|j| (lower[j]..upper[j]).contains(&plain[[*row, j]]));
    let kept = plain.select(Axis(0), &(0..400_000).filter(is_inside).collect::<Vec<_>>());
    let draws = d.sample_rows_in_box(lower, upper, 0..50_000, Key::new(4))?;
    for direction in [[1.0, 0.0, 0.0], [0.0, 1.0, 0.0], [0.0, 0.0, 1.0], [1.0, -1.0, 1.0]].map(|own| arr1(&own)) {
        let fit = two_sample_ks_test((&draws * &direction).sum_axis(Axis(1)), (&kept * &direction).sum_axis(Axis(1)))?;
        assert!(fit.p_value > 1e-3, "{fit:?} along {direction}");
    }
    let part = on_threads(1, || d.sample_rows_in_box(lower, upper, 49_000..50_000, Key::new(4)))?;
    assert_eq!(part, draws.slice(s![49_000.., ..]).into_dyn());
    Ok(())
}

#[test]
fn draws_far_in_a_tail_have_the_exact_margin() -> Result<()> {
    let d = MultivariateNormal::new(0.0, [[1.0, 0.8], [0.8, 1.0]])?;
    let draws =
        d.sample_rows_in_box([[50.0, 40.2], [-INF, 1.0]], [[INF, 41.0], [-30.0, INF]], 0..20_000, Key::new(5))?;
    // The first coordinate's density is the normal's times the chance of the second's interval, summed here on a grid.
    for (number, (start, step, [low, high])) in
        [(50.0, 1e-5, [40.2, 41.0]), (-30.0, -1e-5, [1.0, INF])].into_iter().enumerate()
    {
        let grid = Array1::from_shape_fn(50_000, |i| start + (i as f64 + 0.5) * step);
        let logs = Normal::new(&grid * 0.8, 0.6)?.log_prob_between(low, high)? - grid.pow2() / 2.0;
        let mut sums = (&logs - logs[0]).exp();
        sums.accumulate_axis_inplace(Axis(0), |before, own| *own += before);
        let levels = draws.slice(s![.., number, 0]).mapv(|x| sums[((x - start) / step) as usize] / sums[49_999]);
        let fit = ks_test(levels, &Uniform::new(0.0, 1.0)?)?;
        assert!(
            fit.p_value > 1e-3 && draws.slice(s![.., number, 1]).iter().all(|y| (low..=high).contains(y)),
            "{fit:?}"
        );
    }
    Ok(())
}

#[test]
fn boxes_that_cannot_be_done_are_named() -> Result<()> {
    let (d, key) = (MultivariateNormal::new(0.0, [[1.0, 0.5], [0.5, 1.0]])?, Key::new(1));
    let words = "at batch index [1]: the box is empty: coordinate 1 runs from 2 to 1";
    assert_fails(d.sample_rows_in_box([[0.0, 0.0], [0.0, 2.0]], 1.0, 0..5, key), words);
    assert_fails(d.sample_rows_in_box(1e8, INF, 0..5, key), "too far out");
    assert_fails(d.log_box_probability(1e200, INF, 8, key), "too far out");
    assert_fails(d.log_box_probability(f64::NAN, 0.0, 8, key), "lower is NaN");
    assert_fails(d.log_box_probability(0.0, 1.0, 0, key), "at least one point");
    assert_fails(MultivariateStudentT::new(1e20, 0.0, [[1.0]])?.log_box_probability(0.0, 1.0, 8, key), "df is 1e20");
    Ok(())
}
