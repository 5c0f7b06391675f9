//! Mistakes that are found when a model is built.

use crate::assert_fails;
use crate::compose::support::INF;
use ndprob::ErrorKind::{self, Index, InvalidParameter, InvalidValue, Shape, Unsupported};
use ndprob::Result;
use ndprob::autodiff::Var;
use ndprob::model::{Model, Scope};
use ndprob::ndarray::Axis;
use ndprob::prelude::*;

const NAN: f64 = f64::NAN;

/// Adds statements after a positive parameter `x` of three numbers.
#[track_caller]
fn refused(kind: ErrorKind, words: &[&str], statements: for<'t> fn(&'t Scope, Var<'t>) -> Result<()>) {
    let outcome = Model::new(|m| statements(m, m.param("x", Gamma::new([2.0; 3], 1.0)?)?));
    words.iter().for_each(|words| assert_fails(outcome.clone(), kind, words));
}

#[test]
fn a_shape_mismatch_names_its_statement() {
    refused(Shape, &["\"y\"", "[3]", "[2]"], |m, x| m.observe("y", Normal::new(x, 1.0)?, [1.0, 2.0]));
    refused(Shape, &["\"y\"", "[2]"], |m, x| m.observe("y", Normal::new(x + [1.0, 2.0], 1.0)?, 0.0));
    refused(Shape, &["\"y\"", "repeat"], |m, x| m.observe("y", Normal::new(x.unsqueeze(Axis(1)), 1.0)?, [1.0; 3]));
    refused(Shape, &["\"y\"", "weights"], |m, x| m.observe_weighted("y", Normal::new(x, 1.0)?, [1.0; 3], [1.0; 2]));
    refused(Index, &["\"f\"", "index 5"], |m, x| m.factor("f", x.get(5)));
    refused(Shape, &["after statement \"x\""], |m, x| m.observe("y", Normal::new(x, [1.0, 2.0])?, 0.0));
}

#[test]
fn a_repeated_name_or_a_discrete_parameter_is_refused() {
    refused(InvalidValue, &["\"x\"", "earlier statement"], |m, x| m.factor("x", x));
    refused(Unsupported, &["\"k\"", "discrete"], |m, x| m.param("k", Poisson::new(x)?).map(drop));
    refused(Unsupported, &["\"k\"", "atoms"], |m, x| {
        m.param("k", Censored::new(Normal::new(x, 1.0)?, 0.0, INF)?).map(drop)
    });
    refused(Unsupported, &["\"k\""], |m, _| m.free("k", &[], Constraint::integer_interval(0.0, 3.0)?).map(drop));
}

#[test]
fn nan_in_data_is_refused_with_its_index() {
    refused(InvalidValue, &["\"y\"", "NaN at index [1]"], |m, x| m.observe("y", Normal::new(x, 1.0)?, [0.0, NAN, 1.0]));
    refused(InvalidValue, &["\"y\"", "NaN at index [2]"], |m, x| {
        m.observe("y", Normal::new(x * [0.0, 1.0, NAN], 1.0)?, [0.0; 3])
    });
    refused(InvalidValue, &["\"f\"", "NaN at index [1, 0]"], |m, x| {
        m.factor("f", m.constant([[1.0; 3], [NAN, 0.0, 0.0]])?.matmul(x))
    });
}

#[test]
fn data_outside_a_fixed_support_is_refused() -> Result<()> {
    let outside = ["\"y\"", "index [1]", "outside the support"];
    refused(InvalidValue, &outside, |m, x| m.observe("y", Poisson::new(x)?, [1.0, 2.5, 0.0]));
    refused(InvalidValue, &outside, |m, x| m.observe("y", Gamma::new(x, 1.0)?, [1.0, -2.0, 3.0]));
    refused(InvalidValue, &outside, |m, x| m.observe("y", Uniform::new(0.0, x)?, [1.0, -2.0, 3.0]));
    refused(InvalidValue, &outside, |m, x| m.observe("y", Binomial::from_logits(4.0, x)?, [1.0, 5.0, 3.0]));
    refused(InvalidValue, &outside, |m, x| m.observe("y", Categorical::new(x)?, [1.0, 3.0]));
    refused(InvalidValue, &outside, |m, x| m.observe("y", Dirichlet::new(x)?, [[0.2, 0.3, 0.5], [0.2; 3]]));
    refused(InvalidValue, &["\"y\"", "index [1]"], |m, x| m.observe("y", Normal::new(x, 1.0)?, [1.0, INF, 3.0]));
    let moving = Model::new(|m| m.observe("y", Uniform::new(0.0, m.param("top", Gamma::new(2.0, 1.0)?)?)?, 50.0))?;
    assert_eq!(moving.log_density(&[0.0])?, -INF);
    assert!(moving.log_density(&[4.0])?.is_finite());
    Ok(())
}

#[test]
fn an_error_that_the_closure_drops_still_fails_the_model() {
    refused(InvalidParameter, &["\"y\"", "weights"], |m, x| {
        _ = m.observe_weighted("y", Normal::new(x, 1.0)?, [0.0; 3], -1.0);
        Ok(())
    });
    refused(Index, &["index 4"], |_, x| {
        _ = x.get(4);
        Ok(())
    });
}

#[test]
fn the_closure_cannot_read_a_parameter() {
    refused(Unsupported, &["select"], |_, x| x.value().map(drop));
    refused(Unsupported, &["detach"], |_, x| Normal::new(x, 1.0)?.mean().map(drop));
}
