//! The time of one log-density with its gradient, and of whole fits. `models_peers.py` has the same models.

mod common;

use common::{is_selected, ours};
use ndprob::Result;
use ndprob::autodiff::Var;
use ndprob::model::{MaximizeOptions, MaximumStatus, Model, Scope};
use ndprob::ndarray::{Array, Array1, ArrayD, Axis, s};
use ndprob::prelude::*;
use ndprob::tensor::NpzReader;
use std::hint::black_box;

/// Numbers between −1 and 1, which stand in for data.
fn wiggles(len: usize) -> Array1<f64> {
    (0..len).map(|i| (1.0 + 2.3 * i as f64).sin()).collect()
}

fn gradient(name: &str, statements: impl FnOnce(&Scope) -> Result<()>) -> Result<()> {
    let name = format!("gradient/{name}");
    if is_selected(&name) {
        let (model, calls) = (Model::new(statements)?, if name.contains("000000") { 1 } else { 100 });
        let (position, mut gradient) = (wiggles(model.dim()).to_vec(), vec![0.0; model.dim()]);
        ours(&name, calls, || {
            (0..calls).try_for_each(|_| model.log_density_grad(black_box(&position), &mut gradient).map(drop))
        });
    }
    Ok(())
}

fn gradients() -> Result<()> {
    let standard = |len: usize| Normal::new(0.0, 1.0)?.expand(&[len]);
    gradient("schools", |m| {
        let (mu, tau) = (m.param("mu", Normal::new(0.0, 5.0)?)?, m.param("tau", HalfCauchy::new(5.0)?)?);
        m.observe("y", Normal::new(mu + tau * m.param("z", standard(8)?)?, wiggles(8) + 2.0)?, wiggles(8))
    })?;
    for rows in [3000, 1_000_000, 10_000_000] {
        gradient(&format!("logistic-{rows}"), |m| {
            let x = Array::from_shape_vec((rows, 6), wiggles(6 * rows).to_vec()).expect("the sizes agree");
            let logits = m.constant(x)?.matmul(m.param("beta", standard(6)?)?);
            m.observe("y", Bernoulli::from_logits(logits)?, wiggles(rows).mapv(|y| y > 0.0))
        })?;
    }
    gradient("groups", |m| {
        let (tau, sigma) = (m.param("tau", HalfNormal::new(1.0)?)?, m.param("sigma", HalfNormal::new(1.0)?)?);
        let group: Vec<_> = (0..10_000).map(|row| row * row % 401).collect();
        let means = (tau * m.param("z", standard(401)?)?).index_select(Axis(0), &group);
        m.observe("y", Normal::new(means, sigma)?, wiggles(10_000))
    })?;
    gradient("mixture", |m| {
        let (mu, share) = (m.param("mu", standard(2)?)?, m.param("share", Beta::new(5.0, 5.0)?)?);
        let components = Normal::new(mu, m.param("sigma", HalfNormal::new([2.0; 2])?)?)?;
        m.observe("y", Mixture::new(Categorical::new(m.stack(&[share, 1.0 - share]))?, components)?, wiggles(1000))
    })?;
    gradient("recursion", |m| {
        let (a, y) = (m.param("a", Beta::new([2.0; 3], 2.0)?)?, wiggles(200));
        let mut variances = vec![a.get(0)];
        for t in 1..y.len() {
            variances.push(a.get(0) + a.get(1) * y[t - 1].powi(2) + a.get(2) * variances[t - 1]);
        }
        m.observe("y", Normal::new(0.0, m.stack(&variances).sqrt())?, y)
    })
}

fn line<'t>(m: &'t Scope, name: &str, x: &ArrayD<f64>) -> Result<Var<'t>> {
    Ok(m.constant(x)?.matmul(m.free(name, &x.shape()[1..], Constraint::real())?))
}

/// Each time includes building the model, and the standard errors.
fn fits() -> Result<()> {
    let mut file = NpzReader::open("tests/model/reference.npz")?;
    let [x, classes, counts, inflated, low, high] =
        ["x", "classes", "counts", "inflated", "low", "high"].map(|name| file.load::<f64>(name).expect(name));
    let fit = |name: &str, statements: &dyn Fn(&Scope) -> Result<()>| {
        ours(&format!("maximize/{name}"), 1, || {
            let best = Model::new(statements)?.maximize(&MaximizeOptions::new())?;
            assert_eq!(best.status(), MaximumStatus::Converged);
            Ok(best)
        });
    };
    fit("logistic", &|m| m.observe("y", Bernoulli::from_logits(line(m, "beta", &x)?)?, &classes));
    fit("negative-binomial", &|m| {
        let (mean, alpha) = (line(m, "beta", &x)?.exp(), m.free("alpha", &[], Constraint::positive())?);
        m.observe("y", NegativeBinomial::from_mean(mean, alpha.recip())?, &counts)
    });
    fit("zero-inflated", &|m| {
        let (gate, log_rate) = (line(m, "gate", &x.slice(s![.., ..2]).to_owned().into_dyn())?, line(m, "beta", &x)?);
        m.observe("y", ZeroInflated::from_logits(Poisson::from_log_rate(log_rate)?, gate)?, &inflated)
    });
    fit("censored-weibull", &|m| {
        let lifetime = Weibull::new(line(m, "beta", &x)?.exp(), m.free("k", &[], Constraint::positive())?)?;
        let is_exact = m.constant(&low)?.equal(&high);
        m.factor("y", is_exact.select(m.log_prob(&lifetime, &low)?, m.log_prob_between(&lifetime, &low, &high)?))
    });
    Ok(())
}

fn main() -> Result<()> {
    gradients().and(fits())
}
