//! The effects of coaching in eight schools (Rubin, 1981), which share a distribution.

use ndprob::model::{Model, NutsOptions};
use ndprob::prelude::*;

const EFFECTS: [f64; 8] = [28.0, 8.0, -3.0, 7.0, -1.0, 1.0, 18.0, 12.0];
const ERRORS: [f64; 8] = [15.0, 10.0, 16.0, 11.0, 9.0, 11.0, 10.0, 18.0];

pub(crate) fn main() -> ndprob::Result<()> {
    let model = Model::new(|m| {
        let mu = m.param("mu", Normal::new(0.0, 5.0)?)?;
        let tau = m.param("tau", HalfCauchy::new(5.0)?)?;
        // Effects drawn directly from Normal(mu, tau) would form a funnel, whose neck the sampler cannot enter.
        let z = m.param("z", Normal::new(0.0, 1.0)?.expand(&[8])?)?;
        let theta = m.record("theta", mu + tau * z)?;
        m.observe("y", Normal::new(theta, ERRORS)?, EFFECTS)
    })?;
    let posterior = model.nuts(&NutsOptions::new().draws(5000).target_accept(0.95), Key::new(8))?;
    println!("{}", posterior.summary()?);

    // These are posteriordb's means. They and this run each have a Monte Carlo error of about 0.03.
    for (name, expected) in [("mu", 4.41), ("tau", 3.60)] {
        assert!(posterior.get(name)?.mean().is_some_and(|mean| (mean - expected).abs() < 0.15));
    }
    Ok(())
}
