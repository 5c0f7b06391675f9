//! Predictive draws and the pointwise log-likelihood.

use super::{CONJUGATE, OBSERVED, assert_moments, conjugate};
use crate::autodiff::assert_near;
use crate::{assert_fails, on_threads};
use ndprob::model::{MaximizeOptions, Model, Posterior};
use ndprob::ndarray::Axis;
use ndprob::prelude::*;
use ndprob::{ErrorKind, Result};

const DRAWS: usize = 20_000;

fn posterior() -> Result<Posterior> {
    conjugate()?.maximize(&MaximizeOptions::new())?.sample(DRAWS, Key::new(1))
}

#[test]
fn prior_draws_pass_through_the_whole_model() -> Result<()> {
    let draws = on_threads(1, || conjugate()?.prior_predictive(DRAWS, Key::new(1)))?;
    assert_eq!(draws, on_threads(3, || conjugate()?.prior_predictive(DRAWS, Key::new(1)))?);
    assert_eq!(draws.get("twice")?, draws.get("mu")? * 2.0);
    let y = draws.get("y")?;
    assert_eq!(y.shape(), [1, DRAWS, 4]);
    assert_moments(&y.index_axis(Axis(2), 0), [0.0, 1.5], DRAWS as f64);
    // Two observations share their mean and not their noise.
    assert_moments(&(&y.index_axis(Axis(2), 0) - &y.index_axis(Axis(2), 3)), [0.0, 2_f64.sqrt()], DRAWS as f64);
    let flat = Model::new(|m| m.free("x", &[], Constraint::real()).map(drop))?;
    assert_fails(flat.prior_predictive(1, Key::new(1)), ErrorKind::Unsupported, "\"x\"");
    Ok(())
}

#[test]
fn a_posterior_predicts_the_data_new_data_and_a_new_group() -> Result<()> {
    let (posterior, [mean, sd]) = (posterior()?, CONJUGATE);
    let replicated = conjugate()?.posterior_predictive(&posterior, Key::new(2))?;
    assert_moments(&replicated.get("y")?.index_axis(Axis(2), 1), [mean, sd.hypot(1.0)], DRAWS as f64);
    let later = Model::new(|m| {
        let mu = m.free("mu", &[], Constraint::real())?;
        m.predict("scaled", Normal::new(mu * [3.0], 0.5)?)?;
        m.predict("in a new group", Normal::new(m.param("group", Normal::new(mu, 2.0)?)?, 1.0)?)
    })?;
    let draws = later.posterior_predictive(&posterior, Key::new(3))?;
    assert_moments(draws.get("scaled")?, [3.0 * mean, (3.0 * sd).hypot(0.5)], DRAWS as f64);
    assert_moments(draws.get("in a new group")?, [mean, sd.hypot(5_f64.sqrt())], DRAWS as f64);
    let wider = Model::new(|m| m.free("mu", &[2], Constraint::real()).map(drop))?;
    assert_fails(wider.posterior_predictive(&posterior, Key::new(1)), ErrorKind::Shape, "\"mu\"");
    Ok(())
}

#[test]
fn cross_validation_matches_refitting_without_each_observation() -> Result<()> {
    let (model, posterior) = (conjugate()?, posterior()?);
    let expected = Normal::new(posterior.get("mu")?.view().insert_axis(Axis(2)), 1.0)?.log_prob(OBSERVED)?;
    assert_near("log-likelihood", model.log_likelihood(&posterior)?.get("y")?, &expected, 1e-13);
    let others = OBSERVED.map(|own| (7.2 - own) / 3.8);
    let exact = Normal::new(others, (1.0 + 1.0 / 3.8_f64).sqrt())?.log_prob(OBSERVED)?;
    assert_near("pointwise", &model.loo(&posterior)?.pointwise, &exact, 0.01);
    Ok(())
}
