//! Bayesian logistic regression by variational inference, on minibatches of 50,000 rows.

use ndprob::model::{MaximizeOptions, Model, VariationalOptions};
use ndprob::prelude::*;
use ndprob::tensor::matvec;

pub(crate) fn main() -> ndprob::Result<()> {
    let mut rng = ndprob::rng(3);
    let features = Normal::new([0.0, 1.0, 2.0], 1.0)?.sample(&[50_000], &mut rng)?;
    let labels = Bernoulli::from_logits(matvec(&features, [1.5, -0.8, 0.0])?)?.sample(&[], &mut rng)?;
    let model = Model::new(|m| {
        let beta = m.param("beta", Normal::new(0.0, [5.0; 3])?)?;
        m.observe("labels", Bernoulli::from_logits(m.constant(&features)?.matmul(beta))?, &labels)
    })?;

    let approximation = model.variational(&VariationalOptions::new().full_rank(true).minibatch(512), Key::new(1))?;
    let summary = approximation.sample(4000, Key::new(2))?.summary()?;
    println!("{summary}\nPareto k {:.2}, where above 0.7 would be a poor fit", approximation.pareto_k());
    assert!(approximation.pareto_k() < 0.7);

    // With this much data the posterior is nearly normal, so its mode and its curvature describe it.
    let best = model.maximize(&MaximizeOptions::new())?;
    for ((row, mode), error) in summary.rows.iter().zip(best.get("beta")?).zip(best.standard_error("beta")?) {
        assert!((row.mean - mode).abs() < 0.2 * error && (row.sd / error - 1.0).abs() < 0.05);
    }
    Ok(())
}
