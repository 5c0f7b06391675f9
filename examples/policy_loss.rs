//! Trains a squashed normal policy in `f32`, on the actor's loss of soft actor-critic (Haarnoja et al., 2018).
//!
//! The critic is a known function here, so that the best policy is known too.

use ndprob::autodiff::Tape;
use ndprob::ndarray::{ArrayD, Axis, array};
use ndprob::prelude::*;

/// How much entropy is worth beside reward.
const TEMPERATURE: f32 = 0.005;

pub(crate) fn main() -> ndprob::Result<()> {
    let (mut rng, best_weights) = (ndprob::rng(1), array![[0.4_f32, -0.2], [0.0, 0.3], [-0.3, 0.1]]);
    let (mut weights, mut log_scale) = (ArrayD::<f32>::zeros(vec![3, 2]), ArrayD::<f32>::zeros(vec![2]));
    for step in 0..=1500 {
        let states = Uniform::<f32>::new(-1.0, 1.0)?.sample(&[256, 3], &mut rng)?;
        let tape = Tape::<f32>::new();
        let (states, by_state, spread) = (tape.constant(&states)?, tape.var(&weights)?, tape.var(&log_scale)?);

        let unsquashed = Normal::new(states.matmul(by_state), spread.exp())?;
        let policy = Transformed::new(unsquashed, Transform::tanh().independent(1))?;
        let (actions, log_prob) = tape.sample_with_log_prob(&policy, &[], &mut rng)?;
        let reward = -(actions - states.matmul(&best_weights).tanh()).square().sum_over(Axis(1));
        let loss = (TEMPERATURE * log_prob - reward).mean();

        let gradients = tape.gradient(loss)?;
        weights.scaled_add(-0.3, &gradients.get(by_state)?);
        log_scale.scaled_add(-2.0, &gradients.get(spread)?);
        if step % 300 == 0 {
            println!("step {step:4}: loss {:.4}", loss.item()?);
        }
    }
    println!("weights\n{weights:.2}\nscales {:.3}", log_scale.exp());

    // The best actions are normal with a variance of half the temperature. The slope of tanh is a little under 1.
    assert!((weights - best_weights).iter().all(|error| error.abs() < 0.02));
    assert!(log_scale.exp().iter().all(|scale| (1.0..1.15).contains(&(scale / (TEMPERATURE / 2.0).sqrt()))));
    Ok(())
}
