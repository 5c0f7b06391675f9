//! Large matrices, marginals and conditionals.

use crate::multivariate::support::{arguments, assert_close};
use ndprob::Result;
use ndprob::ndarray::{Array2, Axis, array, s};
use ndprob::prelude::*;

#[test]
fn every_dimension_matches_an_autoregression() -> Result<()> {
    for dim in [1, 3, 4, 9, 16, 37, 130] {
        let covariance = Array2::from_shape_fn((dim, dim), |(i, j)| 0.6f64.powi(i.abs_diff(j) as i32));
        let x = Array2::from_shape_fn((35, dim), |(i, j)| ((3 * i + j * j) as f64).sin());
        let steps = Normal::new(&x.slice(s![.., ..-1]) * 0.6, 0.8)?.log_prob(x.slice(s![.., 1..]))?.sum_axis(Axis(1));
        let expected = steps + Normal::new(0.0, 1.0)?.log_prob(x.column(0))?;
        let written = covariance.broadcast((35, dim, dim)).unwrap().as_standard_layout().into_owned();
        assert_close(&MultivariateNormal::new(0.0, &covariance)?.log_prob(&x)?, &expected, 1e-12, "one matrix");
        assert_close(&MultivariateNormal::new(0.0, &written)?.log_prob(&x)?, &expected, 1e-12, "many matrices");
        let many = x.broadcast((3, 35, dim)).unwrap();
        let found = MultivariateNormal::new(0.0, &covariance)?.log_prob(many)?;
        assert_close(&found, &expected.broadcast((3, 35)).unwrap(), 1e-12, "several panels");
        let draws = MultivariateNormal::new(0.0, &covariance)?.sample_keyed(&[35], Key::new(1))?;
        assert_eq!(MultivariateNormal::new(0.0, &written)?.sample_keyed(&[], Key::new(1))?, draws, "dimension {dim}");
    }
    Ok(())
}

#[test]
fn a_marginal_times_its_conditional_is_the_whole() -> Result<()> {
    let (given, x) = (arguments("normal_cholesky"), array![[[0.3, -1.0, 2.0, 0.5, 1.5]], [[1.0, 0.0, -2.0, 0.1, 0.7]]]);
    let d = MultivariateNormal::from_cholesky(&given[0], &given[1])?;
    let (known, rest) = (x.select(Axis(2), &[3, 0]), x.select(Axis(2), &[1, 2, 4]));
    let parts = d.marginal(&[3, 0])?.log_prob(&known)? + d.conditional(&[3, 0], &known)?.log_prob(&rest)?;
    assert_close(&parts, &d.log_prob(&x)?, 1e-12, "the chain rule");
    let block = d.covariance()?.select(Axis(1), &[3, 0]).select(Axis(2), &[3, 0]);
    assert_close(&d.marginal(&[3, 0])?.covariance()?, &block, 1e-14, "the marginal covariance");
    Ok(())
}

#[test]
fn a_stretched_matrix_is_factorised_once() -> Result<()> {
    // One factor for each batch element would need 80 TB.
    let identity = Array2::<f64>::eye(100);
    let d = MultivariateNormal::new(0.0, identity.broadcast((1 << 30, 100, 100)).unwrap())?;
    assert_eq!(d.index_batch(Axis(0), 12345)?.scale_tril()?, identity.view().into_dyn());
    Ok(())
}

#[test]
fn low_rank_works_where_the_full_matrix_would_not_fit() -> Result<()> {
    const DIM: usize = 500_000;
    let d = LowRankMultivariateNormal::new(0.0, Array2::<f64>::ones((DIM, 1)), 1.0)?;
    let (gradient, n) = (d.log_prob_grad(vec![1.0; DIM])?, DIM as f64);
    let expected = -0.5 * (n / (n + 1.0) + n.ln_1p() + n * std::f64::consts::TAU.ln());
    assert!((gradient.log_prob() / expected - 1.0).abs() < 1e-12, "{} against {expected}", gradient.log_prob());
    Ok(())
}

#[test]
fn infinite_and_nan_points_do_not_touch_their_neighbours() -> Result<()> {
    let d = MultivariateNormal::new(0.0, [[1.0, 0.0], [0.0, 1.0]])?;
    let found = d.log_prob([[f64::INFINITY, 1.0], [f64::NAN, 0.0], [0.0, 0.0]])?;
    assert!(
        found[[0]] == f64::NEG_INFINITY && found[[1]].is_nan() && found[[2]] == d.log_prob_sum([0.0, 0.0])?,
        "{found}"
    );
    Ok(())
}
