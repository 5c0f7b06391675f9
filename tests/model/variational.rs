//! Variational inference, on posteriors that are known.

use super::assert_moments;
use crate::compose::support::wiggles;
use ndprob::Result;
use ndprob::model::{MaximizeOptions, Model, VariationalOptions};
use ndprob::ndarray::Axis;
use ndprob::prelude::*;

/// A normal with scales 10 and 0.01, and a correlation of 0.98.
fn correlated() -> Result<Model<'static>> {
    Model::new(|m| m.param("x", MultivariateNormal::new([30.0, -2.0], [[100.0, 0.098], [0.098, 1e-4]])?).map(drop))
}

#[test]
fn full_rank_recovers_a_correlated_normal() -> Result<()> {
    let found = correlated()?.variational(&VariationalOptions::new().full_rank(true), Key::new(1))?;
    let draws = found.sample(20_000, Key::new(2))?;
    assert_moments(&draws.get("x")?.index_axis(Axis(2), 0), [30.0, 10.0], 20_000.0);
    assert_moments(&draws.get("x")?.index_axis(Axis(2), 1), [-2.0, 0.01], 20_000.0);
    // The bound is the log evidence, which is 0 for a prior alone.
    assert!(found.elbo()[0] < -1.0 && found.elbo()[3999].abs() < 1e-3, "{:?}", found.elbo().last());
    assert!(found.pareto_k() < 0.5, "{}", found.pareto_k());
    Ok(())
}

#[test]
fn mean_field_has_the_conditional_spread_and_its_check_says_so() -> Result<()> {
    let found = correlated()?.variational(&VariationalOptions::new(), Key::new(1))?;
    let (draws, spread) = (found.sample(2000, Key::new(2))?, 10.0 * (1.0 - 0.98_f64 * 0.98).sqrt());
    assert_moments(&draws.get("x")?.index_axis(Axis(2), 0), [30.0, spread], 1000.0);
    assert!(found.pareto_k() > 0.7, "{}", found.pareto_k());
    Ok(())
}

#[test]
fn minibatches_find_the_posterior_of_a_long_regression() -> Result<()> {
    let x = Normal::new(0.0, 1.0)?.sample(&[20_000, 3], &mut ndprob::rng(1))?;
    let y = Bernoulli::from_logits((&x * &wiggles(&[3])).sum_axis(Axis(1)))?.sample(&[], &mut ndprob::rng(2))?;
    let model = Model::new(|m| {
        let beta = m.param("beta", Normal::new(0.0, [5.0; 3])?)?;
        m.observe("y", Bernoulli::from_logits(m.constant(&x)?.matmul(beta))?, &y)
    })?;
    // With this much data the posterior is normal.
    let (best, options) =
        (model.maximize(&MaximizeOptions::new())?, VariationalOptions::new().full_rank(true).minibatch(256));
    let draws = model.variational(&options, Key::new(3))?.sample(4000, Key::new(4))?;
    for k in 0..3 {
        let expected = [best.get("beta")?[k], best.standard_error("beta")?[k]];
        assert_moments(&draws.get("beta")?.index_axis(Axis(2), k), expected, 2000.0);
    }
    Ok(())
}
