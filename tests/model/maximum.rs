//! Maxima against statsmodels, SciPy and closed forms.

use super::{CONJUGATE, assert_moments, conjugate, reference};
use crate::assert_fails;
use crate::autodiff::assert_near;
use crate::compose::support::{INF, all_close, array};
use ndprob::autodiff::Var;
use ndprob::model::{MaximizeOptions, Maximum, MaximumStatus, Model, Scope};
use ndprob::ndarray::{ArrayD, Axis, concatenate, s};
use ndprob::prelude::*;
use ndprob::{ErrorKind, Result};

fn maximum(statements: impl FnOnce(&Scope) -> Result<()>) -> Result<Maximum> {
    Model::new(statements)?.maximize(&MaximizeOptions::new())
}

fn line<'t>(m: &'t Scope, name: &str, x: &ArrayD<f64>) -> Result<Var<'t>> {
    Ok(m.constant(x)?.matmul(m.free(name, &x.shape()[1..], Constraint::real())?))
}

fn logistic(x: &ArrayD<f64>, y: &ArrayD<f64>) -> Result<Maximum> {
    maximum(|m| m.observe("y", Bernoulli::from_logits(line(m, "beta", x)?)?, y))
}

/// The reference has the estimates, their standard errors and the log-likelihood.
fn assert_matches(fit: &str, best: &Maximum, names: &[&str]) {
    assert_eq!(best.status(), MaximumStatus::Converged, "{fit}");
    let estimates = names.iter().flat_map(|name| best.get(name).unwrap());
    let errors = names.iter().flat_map(|name| best.standard_error(name).unwrap());
    all_close(fit, &reference(&format!("fit.{fit}")), estimates.chain(errors).chain(&[best.log_likelihood()]), 1e-5);
}

#[test]
fn a_logistic_regression_matches_statsmodels() -> Result<()> {
    let best = logistic(&reference("x"), &reference("classes"))?;
    assert_matches("logistic", &best, &["beta"]);
    assert_near("criteria", &[best.aic(), best.bic()], &reference("criteria.logistic"), 1e-10);
    assert_near("profile", &best.profile_interval("beta", &[3], 0.95)?, &reference("profile.logistic"), 1e-6);
    assert!(best.to_string().contains("beta[3]"), "{best}");
    Ok(())
}

#[test]
fn a_negative_binomial_regression_matches_statsmodels() -> Result<()> {
    let best = maximum(|m| {
        let (mean, alpha) = (line(m, "beta", &reference("x"))?.exp(), m.free("alpha", &[], Constraint::positive())?);
        m.observe("y", NegativeBinomial::from_mean(mean, alpha.recip())?, reference("counts"))
    })?;
    assert_matches("negative_binomial", &best, &["beta", "alpha"]);
    Ok(())
}

#[test]
fn a_zero_inflated_regression_matches_statsmodels() -> Result<()> {
    let x = reference("x");
    let best = maximum(|m| {
        let (gate, log_rate) = (line(m, "gate", &x.slice(s![.., ..2]).to_owned().into_dyn())?, line(m, "beta", &x)?);
        m.observe("y", ZeroInflated::from_logits(Poisson::from_log_rate(log_rate)?, gate)?, reference("inflated"))
    })?;
    assert_matches("zero_inflated", &best, &["gate", "beta"]);
    Ok(())
}

#[test]
fn a_right_and_interval_censored_weibull_regression_matches_scipy() -> Result<()> {
    let (low, high) = (reference("low"), reference("high"));
    let best = maximum(|m| {
        let lifetime =
            Weibull::new(line(m, "beta", &reference("x"))?.exp(), m.free("k", &[], Constraint::positive())?)?;
        let is_exact = m.constant(&low)?.equal(&high);
        m.factor("y", is_exact.select(m.log_prob(&lifetime, &low)?, m.log_prob_between(&lifetime, &low, &high)?))
    })?;
    assert_matches("weibull", &best, &["beta", "k"]);
    Ok(())
}

#[test]
fn badly_scaled_predictors_only_scale_the_answer() -> Result<()> {
    let (scales, expected) = (array(&[4], &[1.0, 1e7, 1e-6, 300.0]), reference("fit.logistic"));
    let best = logistic(&(reference("x") * &scales), &reference("classes"))?;
    let found = concatenate![Axis(0), best.get("beta")? * &scales, best.standard_error("beta")? * &scales];
    all_close("scaled", &found, expected.iter().take(8), 1e-5);
    // Years make the first steps of a log-linear model overflow, and are nearly collinear with the intercept.
    let poisson =
        |x: &ArrayD<f64>| maximum(|m| m.observe("y", Poisson::new(line(m, "beta", x)?.exp())?, reference("counts")));
    let (plain, years) =
        (poisson(&reference("x"))?, poisson(&(reference("x") + array(&[4], &[0.0, 2000.0, 0.0, 0.0])))?);
    all_close("slopes", &years.get("beta")?.slice(s![1..]).into_dyn(), plain.get("beta")?.iter().skip(1), 1e-6);
    all_close(
        "errors",
        &years.standard_error("beta")?.slice(s![1..]).into_dyn(),
        plain.standard_error("beta")?.iter().skip(1),
        1e-5,
    );
    Ok(())
}

#[test]
fn errors_are_on_the_constrained_scale_and_reach_recorded_quantities() -> Result<()> {
    let best = maximum(|m| {
        let (mu, sigma) = (m.free("mu", &[], Constraint::real())?, m.free("sigma", &[], Constraint::positive())?);
        _ = m.record("upper", mu + 2.0 * sigma)?;
        m.observe("y", Normal::new(mu, sigma)?, [1.0, 1.0, 7.0, 7.0])
    })?;
    assert_near("estimates", best.values().iter().flat_map(|(_, own)| own), &[4.0, 3.0, 10.0], 1e-7);
    assert_near("covariance", &best.covariance(&["sigma", "upper"])?, &[1.125, 2.25, 2.25, 6.75], 1e-6);
    // Twice the fall of the log-likelihood is 4 (r − 1 − ln r), where r is (3 / σ)².
    let falls =
        best.profile_interval("sigma", &[], 0.95)?.map(|end| (3.0 / end).powi(2)).map(|r| 4.0 * (r - 1.0 - r.ln()));
    assert_near("profile", &falls, &[3.841_458_820_694_124; 2], 1e-5);
    Ok(())
}

#[test]
fn a_mode_leaves_out_the_jacobian_and_laplace_draws_are_exact_for_a_normal() -> Result<()> {
    assert_near("mode", maximum(|m| m.param("x", Gamma::new(3.0, 1.0)?).map(drop))?.get("x")?, &[2.0], 1e-7);
    let draws = conjugate()?.maximize(&MaximizeOptions::new())?.sample(40_000, Key::new(1))?;
    assert_moments(draws.get("mu")?, CONJUGATE, 40_000.0);
    Ok(())
}

#[test]
fn the_search_survives_leaving_the_support_and_a_start_picks_the_peak() -> Result<()> {
    let unconstrained =
        maximum(|m| m.observe("y", Exponential::new(m.free("rate", &[], Constraint::real())?)?, [900.0, 1100.0]))?;
    all_close("rate", unconstrained.get("rate")?, &[1e-3], 1e-6);
    let model = Model::new(|m| m.observe("y", Cauchy::new(m.free("x", &[], Constraint::real())?, 1.0)?, [-5.0, 5.0]))?;
    for side in [-1.0, 1.0] {
        let best = model.maximize(&MaximizeOptions::new().start("x", 9.0 * side)?)?;
        assert_near("peak", best.get("x")?, &[side * 24_f64.sqrt()], 1e-7);
    }
    Ok(())
}

#[test]
fn it_says_when_there_is_no_maximum_or_the_hessian_is_singular() -> Result<()> {
    let (x, y) = (reference("x"), reference("classes"));
    let separated = logistic(&x, &x.index_axis(Axis(1), 1).mapv(|x| f64::from(x > 0.0)))?;
    let one_class_in_a_group = logistic(&x, &ndprob::tensor::map2(&y, x.index_axis(Axis(1), 3), f64::max)?)?;
    let no_spread =
        maximum(|m| m.observe("y", Normal::new(2.0, m.free("sigma", &[], Constraint::positive())?)?, [2.0; 3]))?;
    let on_an_edge =
        maximum(|m| m.observe("y", Bernoulli::new(m.free("p", &[], Constraint::interval(0.0, 1.0)?)?)?, [1.0; 5]))?;
    for best in [separated, one_class_in_a_group, no_spread, on_an_edge] {
        assert_eq!(best.status(), MaximumStatus::NoMaximum, "{best}");
        assert_fails(best.sample(1, Key::new(1)), ErrorKind::Unsupported, "no maximum");
    }
    let collinear = logistic(&concatenate![Axis(1), x, x.slice(s![.., 1..2]).into_dyn()], &y)?;
    assert_eq!(collinear.status(), MaximumStatus::Singular);
    assert_fails(collinear.standard_error("beta"), ErrorKind::Unsupported, "singular");
    let nowhere = maximum(|m| m.factor("wall", m.free("x", &[], Constraint::real())? - INF));
    assert_fails(nowhere, ErrorKind::InvalidParameter, "\"wall\"");
    Ok(())
}
