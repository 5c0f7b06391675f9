//! The diagnostics against ArviZ's.

use super::reference;
use crate::assert_fails;
use crate::autodiff::assert_near;
use crate::compose::support::{all_close, wiggles};
use ndprob::diagnostics::{compare, ess_bulk, ess_mean, ess_tail, hdi, mcse_mean, mcse_sd, psis_loo, r_hat};
use ndprob::ndarray::{ArrayD, Axis, s, stack};
use ndprob::prelude::*;
use ndprob::{ErrorKind, Result};

fn figures(draws: &ArrayD<f64>) -> Result<Vec<f64>> {
    let each = [
        r_hat(draws),
        ess_bulk(draws),
        ess_tail(draws),
        ess_mean(draws),
        mcse_mean(draws),
        mcse_sd(draws),
        hdi(draws, 0.9),
    ];
    Ok(each.into_iter().collect::<Result<Vec<_>>>()?.into_iter().flatten().collect())
}

#[test]
fn each_kind_of_chain_has_arviz_figures() -> Result<()> {
    for kind in ["mixed", "slow", "antithetic", "stuck", "heavy", "tied", "short"] {
        let found = figures(&reference(&format!("chains.{kind}")))?;
        all_close(kind, &reference(&format!("figures.{kind}")), &found, 1e-9);
    }
    Ok(())
}

#[test]
fn further_axes_hold_separate_quantities() -> Result<()> {
    let both = stack![Axis(2), reference("chains.mixed"), reference("chains.stuck")];
    let expected = ["mixed", "stuck"].map(|kind| reference(&format!("figures.{kind}"))[0]);
    all_close("r_hat", &r_hat(&both)?, &expected, 1e-9);
    all_close("in f32", &r_hat(&both.mapv(|x| x as f32))?, &expected, 1e-4);
    assert_eq!(hdi(&both, 0.5)?.shape(), [2, 2]);
    Ok(())
}

#[test]
fn few_draws_one_chain_constants_and_nan_have_clear_results() -> Result<()> {
    assert_fails(r_hat(&wiggles(&[4, 3])), ErrorKind::Shape, "4 draws or more");
    assert_fails(ess_bulk(&wiggles(&[100])), ErrorKind::Shape, "[chain, draw");
    assert_fails(hdi(&wiggles(&[2, 9]), 1.5), ErrorKind::InvalidValue, "prob");
    let mut draws = reference("chains.mixed");
    assert!((r_hat(&draws.slice(s![..1, ..]))?.item()? - 1.0).abs() < 0.02);
    draws[[2, 7]] = f64::NAN;
    assert_fails(mcse_mean(&draws), ErrorKind::InvalidValue, "[2, 7] is NaN");
    let constant = figures(&ArrayD::from_elem(vec![2, 50], 0.1))?;
    assert!(constant[0].is_nan() && constant[1..] == [100.0, 100.0, 100.0, 0.0, 0.0, 0.1, 0.1], "{constant:?}");
    Ok(())
}

#[test]
fn cross_validation_and_comparison_match_arviz() -> Result<()> {
    let mut results = Vec::new();
    for name in ["normal", "student", "narrow"] {
        let (own, loo) =
            (|what: &str| reference(&format!("{what}.{name}")), psis_loo(&reference(&format!("logs.{name}")), 0.8)?);
        assert_near(name, &loo.pareto_k, &own("k"), 1e-8);
        assert_near(name, &loo.pointwise, &own("pointwise"), 1e-8);
        assert_near(name, &[loo.elpd, loo.standard_error, loo.p_loo], &own("loo"), 1e-8);
        assert_eq!(loo.to_string().contains("Warning"), name != "student");
        results.push((name, loo));
    }
    let table = compare(&results.iter().map(|(name, loo)| (*name, loo)).collect::<Vec<_>>())?;
    for (rank, line) in table.iter().enumerate() {
        let expected = reference(&format!("standing.{}", line.name));
        assert_near(&line.name, &[rank as f64, line.difference, line.difference_error], expected.iter().take(3), 1e-8);
        // ArviZ's optimiser stops at about this distance from the best weights.
        assert_near(&line.name, &[line.weight], &[expected[3]], 1e-3);
    }
    let fewer = psis_loo(&reference("logs.normal").slice(s![.., .., ..5]), 1.0)?;
    assert_fails(compare(&[("all", &results[0].1), ("some", &fewer)]), ErrorKind::Shape, "observations");
    Ok(())
}
