//! The chance that ten waits, each with a mean of 1, add up to more than 50. It is about 1e-12.
//!
//! Plain sampling would need 10¹⁸ draws for three digits. Importance sampling draws longer waits, so that the event is
//! common, and weighs each by how much less likely it really is.
//!
//! `cargo run --release --example rare_event [RELATIVE_ERROR]`

use indicatif::ProgressBar;
use ndprob::monte_carlo::Estimator;
use ndprob::ndarray::Axis;
use ndprob::prelude::*;
use std::ops::ControlFlow;

const WAITS: usize = 10;
const LIMIT: f64 = 50.0;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    run(std::env::args().nth(1))
}

pub(crate) fn run(argument: Option<String>) -> Result<(), Box<dyn std::error::Error>> {
    let target: f64 = argument.map_or(Ok(0.005), |text| text.parse())?;
    let real = Exponential::new([1.0; WAITS])?;
    let proposal = Exponential::new([WAITS as f64 / LIMIT; WAITS])?;
    let weighted_hits = |rows, key| {
        let waits = proposal.sample_rows(rows, key)?;
        let mut hits = real.log_prob_sum_axes(&waits, Axis(1))? - proposal.log_prob_sum_axes(&waits, Axis(1))?;
        hits.zip_mut_with(&waits.sum_axis(Axis(1)), |hit, &total| *hit = if total > LIMIT { hit.exp() } else { 0.0 });
        Ok(hits)
    };

    let bar = ProgressBar::new(100);
    let estimator = Estimator::new(Key::new(1)).target_relative_error(target);
    let estimate = estimator.run_rows(0..usize::MAX, weighted_hits, |so_far| {
        // The error falls as the square root of the count, so this is the share of the work that is done.
        bar.set_position((100.0 * (target * so_far.mean().sum() / so_far.standard_error().sum()).powi(2)) as u64);
        ControlFlow::Continue(())
    })?;
    bar.finish_and_clear();

    // The event is that a Poisson process has fewer than ten arrivals by the limit.
    let poisson = |count: usize| (1..=count).map(|k| LIMIT / k as f64).product::<f64>() * (-LIMIT).exp();
    let exact: f64 = (0..WAITS).map(poisson).sum();
    let (chance, error) = (estimate.mean().item()?, estimate.standard_error().item()?);
    println!("estimate {chance:.4e} ± {error:.1e}, from {} draws\nexact    {exact:.4e}", estimate.count());
    assert!((chance - exact).abs() < 4.0 * error && error < target * chance);
    Ok(())
}
