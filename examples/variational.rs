//! Bayesian logistic regression by stochastic variational inference, with pathwise gradients from `rsample`.

use ndprob::ndarray::{Array1, ArrayD, Axis, array};
use ndprob::prelude::*;
use ndprob::tensor::{matmul, matvec};

const POINTS: usize = 2000;
const DRAWS: usize = 8;
const STEPS: usize = 1500;

fn main() -> ndprob::Result<()> {
    let mut rng = ndprob::rng(3);
    let truth = array![1.5, -0.8, 0.0];
    let features = Normal::new(0.0, 1.0)?.sample(&[POINTS, 3], &mut rng)?;
    let labels = Bernoulli::from_logits(matvec(&features, &truth)?)?.sample(&[], &mut rng)?;
    let prior = Normal::new(0.0, 5.0)?;

    // The approximate posterior has an independent normal distribution for each coefficient.
    let (mut loc, mut scale) = (Array1::<f64>::zeros(3).into_dyn(), ArrayD::from_elem(vec![3], 0.05));
    for step in 0..STEPS {
        let posterior = Normal::new(&loc, &scale)?;
        let draws = posterior.rsample(&[DRAWS], &mut rng)?;
        let likelihood = Bernoulli::from_logits(matmul(draws.value(), features.t())?)?.log_prob_grad(&labels)?;
        let by_draws = matmul(likelihood.param("logits")?, &features)? + prior.log_prob_grad(draws.value())?.value();

        // The evidence lower bound is the mean log joint density plus the entropy.
        let (joint, entropy) = (draws.grad(by_draws / DRAWS as f64)?, posterior.entropy_grad()?);
        let (by_loc, by_scale) = (joint.param("loc")?.to_owned(), joint.param("scale")? + entropy.param("scale")?);
        // Steps along the natural gradient, which is the plain one times the variance.
        let rate = 0.3 / (1.0 + step as f64 / 20.0);
        loc += &(rate * &scale * &scale * by_loc);
        scale *= &(0.5 * rate * &scale * by_scale).exp();
    }

    // With this much data the posterior is nearly normal, and the best scale is 1 / √curvature for each coefficient.
    let spread = Bernoulli::from_logits(matvec(&features, &loc)?)?.variance()?;
    let curvature = (features.powi(2) * spread.insert_axis(Axis(1))).sum_axis(Axis(0));
    println!("  true  posterior mean  scale  1/√curvature");
    for i in 0..3 {
        let expected = curvature[i].sqrt().recip();
        println!("{:6.2}  {:14.3}  {:5.3}  {expected:12.3}", truth[i], loc[i], scale[i]);
        assert!((loc[i] - truth[i]).abs() < 4.0 * scale[i] && (scale[i] / expected - 1.0).abs() < 0.05);
    }
    Ok(())
}
