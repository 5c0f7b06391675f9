//! Bad input gets an error that names the cause.

use ndprob::ndarray::{Array2, array};
use ndprob::prelude::*;
use ndprob::{ErrorKind, Result};

const EYE: [[f64; 2]; 2] = [[1.0, 0.0], [0.0, 1.0]];

#[track_caller]
fn rejects<D: std::fmt::Debug>(result: Result<D>, kind: ErrorKind, words: &str) {
    let error = result.unwrap_err();
    assert!(error.kind() == kind && error.to_string().contains(words), "{error:?} should say {words:?}");
}

#[test]
fn invalid_parameters_name_the_batch_index_and_the_cause() {
    let (kind, normal) = (ErrorKind::InvalidParameter, |second| MultivariateNormal::new(0.0, [EYE, second]));
    rejects(normal([[1.0, 2.0], [2.0, 1.0]]), kind, "covariance at batch index [1] is not positive definite");
    rejects(normal([[1.0, 0.2], [0.1, 1.0]]), kind, "covariance at batch index [1] is not symmetric");
    rejects(normal([[1.0, f64::NAN], [0.1, 1.0]]), kind, "covariance[1, 0, 1] is NaN");
    rejects(MultivariateNormal::from_cholesky(0.0, [[1.0, 0.5], [0.5, 1.0]]), kind, "not lower triangular");
    rejects(Categorical::new([[1.0, 0.0], [0.0, 0.0]]), kind, "probs at batch index [1] are all zero");
    rejects(Categorical::new([[1.0, 0.0], [2.0, -1.0]]), kind, "probs[1, 1] is -1");
    rejects(Categorical::from_logits([f64::NEG_INFINITY; 2]), kind, "logits are all -inf");
    rejects(Categorical::from_logits([0.0, f64::INFINITY]), kind, "logits[1] is inf");
    rejects(Multinomial::new(2.5, [1.0, 1.0]), kind, "total_count is 2.5");
    rejects(Dirichlet::new([1.0, 0.0]), kind, "concentration[1] is 0");
    rejects(Dirichlet::new([1e308, 1e308]), kind, "sum that overflows");
    rejects(OrderedLogistic::new(0.0, [1.0, 1.0]), kind, "not strictly increasing");
    rejects(Wishart::new([3.0, 1.0], EYE), kind, "df at batch index [1] must exceed");
    rejects(GaussianCopula::new([[2.0, 0.0], [0.0, 1.0]]), kind, "variance other than 1");
    rejects(LKJCholesky::new(0, 1.0), kind, "dim is 0");
}

#[test]
fn wrong_shapes_are_named() -> Result<()> {
    let (kind, d) = (ErrorKind::Shape, MultivariateNormal::new(0.0, EYE)?);
    rejects(MultivariateNormal::new([0.0; 3], EYE), kind, "last axis must have length 2");
    rejects(MultivariateNormal::new(0.0, [[1.0; 3]; 2]), kind, "must be square");
    rejects(MultivariateNormal::new([[0.0; 2]; 3], [EYE; 2]), kind, "do not broadcast");
    rejects(Categorical::new(1.0), kind, "must end with a vector");
    rejects(Dirichlet::new(Array2::<f64>::zeros((2, 0))), kind, "not empty");
    rejects(d.log_prob([1.0]), kind, "event shape [2]");
    rejects(d.marginal(&[]), kind, "no coordinate would be left");
    rejects(d.marginal(&[2]), ErrorKind::Index, "no coordinate 2");
    rejects(d.conditional(&[1, 1], [0.0, 0.0]), ErrorKind::Index, "listed twice");
    rejects(d.conditional(&[1], [0.0, 0.0]), kind, "the values have shape [2]");
    rejects(GaussianCopula::new(EYE)?.with_margins(vec![]), kind, "0 margins");
    rejects(LKJCholesky::new(1 << 40, 1.0), ErrorKind::TooLarge, "overflows");
    rejects(LKJCholesky::new(1 << 24, 1.0)?.mean(), ErrorKind::TooLarge, "cannot allocate");
    Ok(())
}

#[test]
fn rounding_level_faults_are_accepted() -> Result<()> {
    assert!(MultivariateNormal::new(0.0, [[1.0, 0.1 + 0.2], [0.3, 1.0]])?.log_prob_sum([0.0f64, 0.0])?.is_finite());
    let d = Dirichlet::new([2.0; 10])?;
    assert!(f64::is_finite(d.log_prob_sum([0.1; 10])?) && d.log_prob_sum([0.1001; 10])? == f64::NEG_INFINITY);
    Ok(())
}

#[test]
fn discrete_margins_draw_but_have_no_density() -> Result<()> {
    let margins = vec![Poisson::new(3.0)?.into_dyn(), Bernoulli::new(0.25)?.into_dyn()];
    let d = StudentTCopula::new(4.0, [[1.0, 0.8], [0.8, 1.0]])?.with_margins(margins)?;
    let means = d.sample_keyed(&[20_000], Key::new(1))?.mean_axis(ndprob::ndarray::Axis(0)).unwrap();
    crate::multivariate::support::assert_close(&means, &array![3.0, 0.25], 0.015, "means");
    rejects(d.log_prob([1, 0]), ErrorKind::Unsupported, "margin 0 is discrete");
    Ok(())
}
