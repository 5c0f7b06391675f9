//! The non-centred eight schools model (Rubin, 1981) under the No-U-Turn sampler of nuts-rs.

use ndprob::ndarray::{Array1, aview1};
use ndprob::prelude::*;
use nuts_rs::{Chain, CpuLogpFunc, CpuMath, CpuMathError, DiagNutsSettings, HasDims, LogpError, Settings};
use std::collections::HashMap;

const EFFECTS: [f64; 8] = [28.0, 8.0, -3.0, 7.0, -1.0, 1.0, 18.0, 12.0];
const ERRORS: [f64; 8] = [15.0, 10.0, 16.0, 11.0, 9.0, 11.0, 10.0, 18.0];
const DRAWS: usize = 20_000;

/// The position holds mu, ln tau, and each school's standardised effect.
fn log_posterior(position: &[f64], gradient: &mut [f64]) -> ndprob::Result<f64> {
    let (mu, tau, z) = (position[0], position[1].exp(), aview1(&position[2..]));
    let (mut by_mu, mut by_tau, mut by_theta) = ([0.0], [0.0], [0.0; 8]);
    let by_z = &mut gradient[2..];
    by_z.fill(0.0);

    let total = Normal::new(0.0, 5.0)?.add_log_prob_grad(mu, [("value", &mut by_mu)])?
        + HalfCauchy::new(5.0)?.add_log_prob_grad(tau, [("value", &mut by_tau)])?
        + Normal::new(0.0, 1.0)?.add_log_prob_grad(z, [("value", by_z)])?
        + Normal::new(mu + tau * &z, ERRORS)?.add_log_prob_grad(EFFECTS, [("loc", &mut by_theta)])?;

    // The chain rule through theta = mu + tau z and tau = exp(position), whose log-Jacobian is the position itself.
    by_z.iter_mut().zip(by_theta).for_each(|(slope, by_theta)| *slope += tau * by_theta);
    gradient[0] = by_mu[0] + aview1(&by_theta).sum();
    gradient[1] = tau * (by_tau[0] + z.dot(&aview1(&by_theta))) + 1.0;
    Ok(total + position[1])
}

struct Model;

#[derive(Debug)]
struct ModelError(ndprob::Error);

impl std::fmt::Display for ModelError {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.0.fmt(f)
    }
}

impl std::error::Error for ModelError {}

impl LogpError for ModelError {
    /// A trajectory that overflows a parameter is a divergence, and sampling carries on.
    fn is_recoverable(&self) -> bool {
        self.0.kind() == ndprob::ErrorKind::InvalidParameter
    }
}

impl HasDims for Model {
    fn dim_sizes(&self) -> HashMap<String, u64> {
        HashMap::from([("unconstrained_parameter".into(), 10)])
    }
}

impl CpuLogpFunc for Model {
    type LogpError = ModelError;
    type ExpandedVector = Vec<f64>;
    type FlowParameters = ();

    fn dim(&self) -> usize {
        10
    }

    fn logp(&mut self, position: &[f64], gradient: &mut [f64]) -> Result<f64, ModelError> {
        log_posterior(position, gradient).map_err(ModelError)
    }

    fn expand_vector<G: ndprob::rand::Rng + ?Sized>(
        &mut self,
        _: &mut G,
        position: &[f64],
    ) -> Result<Vec<f64>, CpuMathError> {
        Ok(position.to_vec())
    }
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let settings = DiagNutsSettings { num_tune: 1000, ..Default::default() };
    let mut chain = settings.new_chain(0, CpuMath::new(Model), &mut ndprob::rng(8))?;
    chain.set_position(&[0.1; 10])?;
    let positions =
        (0..1000 + DRAWS).map(|_| Ok(chain.draw()?.0)).collect::<Result<Vec<_>, Box<dyn std::error::Error>>>()?;

    let mu: Array1<f64> = positions[1000..].iter().map(|position| position[0]).collect();
    let tau: Array1<f64> = positions[1000..].iter().map(|position| position[1].exp()).collect();
    for (name, draws, reference) in [("mu", mu, 4.41), ("tau", tau, 3.60)] {
        let mean = draws.sum() / DRAWS as f64;
        println!("{name:3} {mean:.2} ± {:.2}   (posteriordb's mean: {reference:.2})", draws.std(1.0));
        // The reference and this run each have a Monte Carlo error of about 0.03.
        assert!((mean - reference).abs() < 0.15);
    }
    Ok(())
}
