//! Fits a Weibull distribution to a censored life test with argmin's L-BFGS.
//!
//! The data are from section 8.4.1.3 of the NIST/SEMATECH e-Handbook of Statistical Methods.

use argmin::core::{CostFunction, Error, Executor, Gradient, State, TerminationReason};
use argmin::solver::{linesearch::MoreThuenteLineSearch, quasinewton::LBFGS};
use ndprob::prelude::*;

/// Ten failures, and ten units that were still running when the test ended.
const HOURS: [f64; 11] = [54.0, 187.0, 216.0, 240.0, 244.0, 335.0, 361.0, 373.0, 375.0, 386.0, END];
const UNITS: [u8; 11] = [1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 10];
const END: f64 = 500.0;

/// The search runs on the logarithms of the scale and the shape.
struct LifeTest;

impl LifeTest {
    /// Minus the log-likelihood, and its gradient.
    fn loss(logs: &[f64]) -> ndprob::Result<(f64, Vec<f64>)> {
        let (scale, shape) = (logs[0].exp(), logs[1].exp());
        let lifetime = Censored::new(Weibull::new(scale, shape)?, f64::NEG_INFINITY, END)?;
        let g = lifetime.log_prob_grad_weighted(HOURS, UNITS)?;
        let slopes = vec![-scale * g.param("base.scale")?.item()?, -shape * g.param("base.concentration")?.item()?];
        Ok((-g.log_prob(), slopes))
    }
}

impl CostFunction for LifeTest {
    type Param = Vec<f64>;
    type Output = f64;

    fn cost(&self, logs: &Vec<f64>) -> Result<f64, Error> {
        Ok(Self::loss(logs)?.0)
    }
}

impl Gradient for LifeTest {
    type Param = Vec<f64>;
    type Gradient = Vec<f64>;

    fn gradient(&self, logs: &Vec<f64>) -> Result<Vec<f64>, Error> {
        Ok(Self::loss(logs)?.1)
    }
}

fn main() -> Result<(), Error> {
    let solver = LBFGS::new(MoreThuenteLineSearch::new(), 5).with_tolerance_grad(1e-6)?;
    let result =
        Executor::new(LifeTest, solver).configure(|state| state.param(vec![END.ln(), 0.0]).max_iters(100)).run()?;
    // A search that fails still returns a point, which may be where it started.
    if result.state.get_termination_reason() != Some(&TerminationReason::SolverConverged) {
        return Err(Error::msg(format!("the search did not converge: {}", result.state.get_termination_status())));
    }
    let logs = result.state.get_best_param().ok_or(Error::msg("the search found no point"))?;

    let (scale, shape, log_likelihood) = (logs[0].exp(), logs[1].exp(), -result.state.get_best_cost());
    println!("scale {scale:.2}, shape {shape:.4}, log-likelihood {log_likelihood:.3}");
    assert!((scale - 606.53).abs() < 0.01 && (shape - 1.7208).abs() < 1e-4 && (log_likelihood + 75.135).abs() < 1e-3);
    Ok(())
}
