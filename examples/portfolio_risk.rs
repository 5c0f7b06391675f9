//! The value at risk and expected shortfall of two dependent losses, one Weibull and one log-normal.
//!
//! The draws are never stored. With two losses the answer is also a single integral, which checks the simulation.
//!
//! `cargo run --release --example portfolio_risk [DRAWS]`

use indicatif::ProgressBar;
use ndprob::math::normal_tails;
use ndprob::monte_carlo::Estimator;
use ndprob::ndarray::Axis;
use ndprob::prelude::*;
use std::ops::ControlFlow;

const LEVEL: f64 = 0.99;
const CORRELATION: f64 = 0.6;
const WEIBULL_SCALE: f64 = 2.0;
const WEIBULL_SHAPE: f64 = 1.5;
const VOLATILITY: f64 = 0.8;
const BUCKET_ERROR: f64 = 0.001;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    run(std::env::args().nth(1))
}

pub(crate) fn run(argument: Option<String>) -> Result<(), Box<dyn std::error::Error>> {
    let draws: usize = argument.map_or(Ok(1_000_000), |text| text.parse())?;
    let losses = GaussianCopula::new([[1.0, CORRELATION], [CORRELATION, 1.0]])?.with_margins(vec![
        Weibull::new(WEIBULL_SCALE, WEIBULL_SHAPE)?.into_dyn(),
        LogNormal::new(0.0, VOLATILITY)?.into_dyn(),
    ])?;

    let bar = ProgressBar::new(draws as u64);
    let total = |rows, key| Ok(losses.sample_rows(rows, key)?.sum_axis(Axis(1)));
    let estimate = Estimator::new(Key::new(1)).quantiles(BUCKET_ERROR).run_rows(0..draws, total, |so_far| {
        bar.set_position(so_far.count());
        ControlFlow::Continue(())
    })?;
    bar.finish_and_clear();

    let (at_risk, shortfall) = by_quadrature();
    // The relative sampling error of either is about 3 / √draws here.
    let allowed = BUCKET_ERROR + 12.0 / (draws as f64).sqrt();
    for (name, found, exact) in [
        ("value at risk", estimate.quantile(LEVEL)?.item()?, at_risk),
        ("expected shortfall", estimate.expected_shortfall(LEVEL)?.item()?, shortfall),
    ] {
        println!("{name:18} at {LEVEL}: {found:.3}, and {exact:.3} by quadrature");
        assert!((found / exact - 1.0).abs() < allowed);
    }
    Ok(())
}

/// The value at risk minimises `t + E[max(loss − t, 0)] / (1 − level)`, and the minimum is the expected shortfall
/// (Rockafellar and Uryasev, 2000).
fn by_quadrature() -> (f64, f64) {
    let bound = |t: f64| t + mean_excess(t) / (1.0 - LEVEL);
    let (mut low, mut high) = (0.0, 100.0);
    while high - low > 1e-5 {
        let third = (high - low) / 3.0;
        if bound(low + third) < bound(high - third) { high -= third } else { low += third }
    }
    (low, bound(low))
}

/// Given the first loss's normal score the second is log-normal, so Black's formula gives the mean excess.
fn mean_excess(threshold: f64) -> f64 {
    const STEP: f64 = 0.005;
    let scale = VOLATILITY * (1.0 - CORRELATION * CORRELATION).sqrt();
    let given = |z: f64| {
        let strike = threshold - WEIBULL_SCALE * (-normal_tails(z).log_sf).powf(1.0 / WEIBULL_SHAPE);
        let mean = (VOLATILITY * CORRELATION * z + 0.5 * scale * scale).exp();
        let d = if strike > 0.0 { (mean / strike).ln() / scale + 0.5 * scale } else { f64::INFINITY };
        mean * normal_tails(d).cdf - strike * normal_tails(d - scale).cdf
    };
    let terms = (-1600..=1600).map(|i| f64::from(i) * STEP).map(|z| given(z) * (-0.5 * z * z).exp());
    terms.sum::<f64>() * STEP / std::f64::consts::TAU.sqrt()
}
