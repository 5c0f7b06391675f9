//! The sampler.

use super::{CONJUGATE, assert_moments, conjugate};
use crate::autodiff::assert_near;
use crate::compose::support::INF;
use crate::{assert_fails, on_threads};
use ndprob::autodiff::Operation;
use ndprob::diagnostics::ess_mean;
use ndprob::model::{Adaptation, Model, NutsOptions, Posterior, Scope};
use ndprob::ndarray::{ArrayD, ArrayViewD, ArrayViewMutD, Axis, s};
use ndprob::prelude::*;
use ndprob::{ErrorKind, Result, Shape};
use rayon::prelude::*;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};

fn short() -> NutsOptions {
    NutsOptions::new().chains(2).tune(300).draws(300).progress(false)
}

fn mean_of(posterior: &Posterior, statistic: &str) -> f64 {
    posterior.statistics().get(statistic).unwrap().mean().unwrap()
}

#[test]
fn draws_follow_a_known_posterior_and_do_not_depend_on_the_threads() -> Result<()> {
    let (model, options) = (conjugate()?, short().chains(3).draws(3000));
    let posterior = on_threads(1, || model.nuts(&options, Key::new(1)))?;
    assert_eq!(posterior, on_threads(2, || model.nuts(&options, Key::new(1)))?);
    assert_eq!(posterior, on_threads(5, || model.nuts(&options, Key::new(1)))?);
    let mu = posterior.get("mu")?;
    assert_ne!(mu.index_axis(Axis(0), 0), mu.index_axis(Axis(0), 1));
    assert_moments(mu, CONJUGATE, ess_mean(mu)?.item()?);
    assert_eq!((posterior.get("twice")?, posterior.summary()?.warnings.len()), (&(mu * 2.0), 0));
    assert_near("lp", &[posterior.statistics().get("lp")?[[2, 7]]], &[model.log_density(&[mu[[2, 7]]])?], 1e-12);
    Ok(())
}

#[test]
fn low_rank_adaptation_and_the_target_acceptance_change_the_steps() -> Result<()> {
    let model =
        Model::new(|m| m.param("x", MultivariateNormal::new([0.0; 2], [[1.0, 0.999], [0.999, 1.0]])?).map(drop))?;
    let run = |options: NutsOptions| model.nuts(&options, Key::new(1));
    let (diagonal, low_rank) = (run(short())?, run(short().adaptation(Adaptation::LowRank))?);
    assert!(mean_of(&low_rank, "n_steps") < mean_of(&diagonal, "n_steps") / 3.0);
    assert_moments(&low_rank.get("x")?.index_axis(Axis(2), 0), [0.0, 1.0], 300.0);
    assert!(mean_of(&run(short().target_accept(0.98))?, "acceptance_rate") > 0.95);
    assert!(mean_of(&diagonal, "acceptance_rate") < 0.9);
    assert!(run(short().max_depth(2))?.summary()?.to_string().contains("greatest tree depth"));
    assert_fails(run(short().target_accept(1.0)), ErrorKind::InvalidValue, "target_accept");
    assert_fails(run(short().chains(0)), ErrorKind::InvalidValue, "0 chains");
    assert_fails(run(short().draws(usize::MAX / 2)), ErrorKind::TooLarge, "");
    Ok(())
}

#[test]
fn an_invalid_parameter_is_a_divergence() -> Result<()> {
    let model = Model::new(|m| m.observe("y", Exponential::new(m.free("rate", &[], Constraint::real())?)?, 1.0))?;
    let posterior = model.nuts(&short().draws(3000), Key::new(1))?;
    assert!(posterior.divergences() > 0 && posterior.summary()?.to_string().contains("ended in a divergence"));
    assert_moments(posterior.get("rate")?, [2.0, 2_f64.sqrt()], 400.0);
    Ok(())
}

#[test]
fn a_start_is_searched_for_or_given_and_its_lack_names_the_statement() -> Result<()> {
    let above = |least: f64| {
        Model::new(|m| {
            let x = m.param("x", Normal::new(least + 5.0, 1.0)?)?;
            m.observe("y", Normal::new(0.0, x - least)?, 5.0)
        })
    };
    assert_eq!(above(20.0)?.nuts(&short(), Key::new(1))?.counts(), [2, 300]);
    assert_fails(above(1e3)?.nuts(&short(), Key::new(1)), ErrorKind::InvalidParameter, "statement \"y\"");
    assert_eq!(above(1e3)?.nuts(&short().start("x", 1004.0)?, Key::new(1))?.counts(), [2, 300]);
    assert_fails(above(0.0)?.nuts(&short().start("z", 1.0)?, Key::new(1)), ErrorKind::Index, "z");
    let wall = Model::new(|m| m.factor("wall", m.free("x", &[], Constraint::real())? - INF))?;
    assert_fails(wall.nuts(&short(), Key::new(1)), ErrorKind::InvalidParameter, "\"wall\"");
    Ok(())
}

/// A factor of 0, which sets the flag when it has run so many times.
struct Alarm(AtomicUsize, Arc<AtomicBool>);

impl Operation for Alarm {
    fn shape(&self, _: &[Shape]) -> Result<Shape> {
        Ok([].into())
    }

    fn forward(&self, _: &[ArrayViewD<'_, f64>], _: ArrayViewMutD<'_, f64>) -> Result<()> {
        self.1.fetch_or(self.0.fetch_sub(1, Relaxed) == 1, Relaxed);
        Ok(())
    }

    fn adjoint(
        &self,
        _: &[ArrayViewD<'_, f64>],
        _: ArrayViewD<'_, f64>,
        _: ArrayViewD<'_, f64>,
        _: &mut [ArrayViewMutD<'_, f64>],
    ) -> Result<()> {
        Ok(())
    }
}

#[test]
fn cancelling_keeps_the_draws_so_far() -> Result<()> {
    let run = |calls: usize| {
        let flag = Arc::new(AtomicBool::new(false));
        let model = Model::new(|m| {
            let x = m.param("x", Normal::new(0.0, 1.0)?)?;
            m.factor("alarm", m.apply(Alarm(calls.into(), flag.clone()), &[x])?)
        })?;
        on_threads(1, || model.nuts(&short().draws(5000).cancel_on(flag), Key::new(1)))
    };
    let (whole, part, none) = (run(usize::MAX)?, run(8000)?, run(100)?);
    let [chains, draws] = part.counts();
    assert!(chains == 2 && (1..5000).contains(&draws) && part.is_cancelled() && !whole.is_cancelled());
    assert_eq!(part.get("x")?, whole.get("x")?.slice(s![.., ..draws]).into_dyn());
    assert!(none.get("x")?.is_empty() && none.summary()?.to_string().contains("cancelled"));
    Ok(())
}

/// Three groups of four observations.
fn hierarchy(m: &Scope, y: &ArrayD<f64>) -> Result<()> {
    let (mu, tau) = (m.param("mu", Normal::new(0.0, 1.0)?)?, m.param("tau", HalfNormal::new(1.0)?)?);
    let (sigma, z) = (m.param("sigma", Gamma::new(4.0, 3.0)?)?, m.param("z", Normal::new(0.0, [1.0; 3])?)?);
    m.observe("y", Normal::new(m.record("theta", mu + tau * z)?, sigma)?, y)
}

/// Simulation-based calibration (Talts, Betancourt, Simpson, Vehtari and Gelman, 2018): the rank of a draw from the prior,
/// among draws from the posterior of its data, is uniform.
#[test]
fn a_hierarchical_model_is_calibrated() -> Result<()> {
    const RUNS: usize = 600;
    const NAMES: [&str; 4] = ["mu", "tau", "sigma", "theta"];
    let prior = Model::new(|m| hierarchy(m, &ArrayD::zeros(vec![4, 3])))?.prior_predictive(RUNS, Key::new(1))?;
    let ranks = |run: usize| {
        let truth = |name| prior.get(name).unwrap().index_axis(Axis(0), 0).index_axis_move(Axis(0), run).to_owned();
        let options = short().chains(1).tune(200).draws(9 * 12).target_accept(0.9);
        let posterior = Model::new(|m| hierarchy(m, &truth("y")))?.nuts(&options, Key::new(2).child(run as u64))?;
        Ok(NAMES.map(|name| {
            let (draws, truth) = (posterior.get(name).unwrap(), truth(name));
            draws.iter().step_by(12 * truth.len()).filter(|&draw| draw < truth.first().unwrap()).count()
        }))
    };
    let all = (0..RUNS).into_par_iter().map(ranks).collect::<Result<Vec<_>>>()?;
    for (k, name) in NAMES.into_iter().enumerate() {
        let counts: Vec<_> = (0..10).map(|rank| all.iter().filter(|own| own[k] == rank).count() as f64).collect();
        let chi_square: f64 =
            counts.iter().map(|count| (count - RUNS as f64 / 10.0).powi(2) / (RUNS as f64 / 10.0)).sum();
        // With nine degrees of freedom, one in a thousand is above this.
        assert!(chi_square < 27.9, "{name}: the counts of the ranks are {counts:?}");
    }
    Ok(())
}
