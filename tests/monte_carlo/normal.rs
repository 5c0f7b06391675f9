use crate::monte_carlo::{assert_close, assert_fails, reference};
use ndprob::Result;
use ndprob::ndarray::{Array2, array};
use ndprob::prelude::*;
use std::f64::consts::PI;

#[test]
fn box_probabilities_match_quadrature_far_into_the_tail() -> Result<()> {
    let loadings = [0.3, -0.6, 0.8, 0.5, 0.7];
    let covariance = Array2::from_shape_fn((5, 5), |(i, j)| if i == j { 4.0 } else { 4.0 * loadings[i] * loadings[j] });
    let d = MultivariateNormal::new(1.0, covariance)?;
    for row in reference("box") {
        let limits: Vec<f64> = row.iter().map(|z| 1.0 + 2.0 * z).collect();
        let found = d.box_probability(&limits[..5], &limits[5..10], 16_384, Key::new(1))?;
        let (probability, error) = (found.probability.item()?, found.standard_error.item()?);
        assert_close(probability, row[10], 1e-4);
        assert!(error < 1e-4 * row[10], "{found:?} for {row:?}");
        // Far in the tail the scrambles' means are skewed, and the standard error is only a guide.
        assert!(row[10] < 1e-10 || (probability - row[10]).abs() < 4.0 * error, "{found:?} for {row:?}");
    }
    Ok(())
}

#[test]
fn boxes_broadcast_against_the_batch() -> Result<()> {
    let d = MultivariateNormal::new(0.0, array![[[1.0, 0.9], [0.9, 1.0]], [[1.0, -0.5], [-0.5, 1.0]]])?;
    let upper = array![[[0.0, 0.0]], [[f64::INFINITY, f64::INFINITY]], [[0.0, f64::NEG_INFINITY]], [[-50.0, 0.0]]];
    let found = d.box_probability(f64::NEG_INFINITY, upper, 1024, Key::new(2))?.probability;
    assert_eq!(found.shape(), [4, 2]);
    for (j, correlation) in [0.9_f64, -0.5].into_iter().enumerate() {
        assert_close(found[[0, j]], 0.25 + correlation.asin() / (2.0 * PI), 1e-4);
        assert_eq!([1, 2, 3].map(|i| found[[i, j]]), [1.0, 0.0, 0.0]);
    }
    let single = MultivariateNormal::new(0.0, [[1.0]])?.box_probability(-1.0, 1.0, 1, Key::new(2))?;
    assert_close(single.probability.item()?, 0.682_689_492_137_085_9, 1e-14);
    Ok(())
}

#[test]
fn uniform_points_become_the_mean_plus_the_factor_times_their_quantiles() -> Result<()> {
    let d = MultivariateNormal::from_cholesky([[0.0, 0.0], [10.0, 20.0]], [[2.0, 0.0], [1.0, 3.0]])?;
    // The standard normal cdf at 1 and at −2.
    let draws = d.transform_uniform([0.841_344_746_068_542_9, 0.022_750_131_948_179_21])?;
    assert_eq!(draws.shape(), [2, 2]);
    draws.iter().zip([2.0, -5.0, 12.0, 15.0]).for_each(|(&draw, expected)| assert_close(draw, expected, 1e-14));
    assert_fails(d.transform_uniform([0.0, 0.5]), "points[0] is 0");
    assert_fails(d.transform_uniform([0.5]), "must end with 2");
    assert_fails(d.box_probability(f64::NAN, 0.0, 8, Key::new(1)), "lower is NaN");
    assert_fails(d.box_probability(0.0, [1.0; 3], 8, Key::new(1)), "[3]");
    Ok(())
}
