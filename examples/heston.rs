//! The price of a call under Heston's (1993) model, in which the variance of a share's returns is itself random.
//!
//! Each step of the variance is exact: a scaled noncentral χ² draw, which is never negative even though this variance
//! often comes close to 0. Only its integral over time is approximate, by the trapezium rule. The parameters are the first
//! case of Broadie and Kaya (2006).
//!
//! `cargo run --release --example heston [PATHS]`

use ndprob::monte_carlo::Estimator;
use ndprob::ndarray::{ArrayD, Axis, stack};
use ndprob::prelude::*;
use std::ops::Range;

const SPOT: f64 = 100.0;
const STRIKE: f64 = 100.0;
const RATE: f64 = 0.0319;
const FIRST_VARIANCE: f64 = 0.010201;
/// The variance reverts to this mean at this speed, with this volatility, and this correlation with the share.
const MEAN: f64 = 0.019;
const SPEED: f64 = 6.21;
const VOLATILITY: f64 = 0.61;
const CORRELATION: f64 = -0.7;
/// The steps in the year until the call is due.
const STEPS: u64 = 32;
/// The price from the model's characteristic function, which scripts/monte_carlo_reference.py integrates.
const EXACT: f64 = 6.806_113;

/// The share's price at the end of each path.
fn final_prices(rows: Range<usize>, key: Key) -> ndprob::Result<ArrayD<f64>> {
    let (key, step) = (key.skip(rows.start as u64), 1.0 / STEPS as f64);
    let decay = (-SPEED * step).exp();
    let (unit, df) = (VOLATILITY.powi(2) * (1.0 - decay) / (4.0 * SPEED), 4.0 * SPEED * MEAN / VOLATILITY.powi(2));
    let mut variance = ArrayD::from_elem(vec![rows.len()], FIRST_VARIANCE);
    let mut log_price = ArrayD::from_elem(vec![rows.len()], SPOT.ln());
    for number in 0..STEPS {
        let next =
            NoncentralChi2::new(df, &variance * (decay / unit))?.sample_keyed(&[], key.child(2 * number))? * unit;
        let integral = (&variance + &next) * (step / 2.0);
        // The variance's own equation gives the noise that drove it, which the share has a part of.
        let shared = (&next - &variance - SPEED * MEAN * step + &integral * SPEED) / VOLATILITY;
        let centre = log_price + RATE * step - &integral / 2.0 + shared * CORRELATION;
        let spread = (integral * (1.0 - CORRELATION.powi(2))).sqrt();
        (log_price, variance) = (Normal::new(centre, spread)?.sample_keyed(&[], key.child(2 * number + 1))?, next);
    }
    Ok(log_price.exp())
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    run(std::env::args().nth(1))
}

pub(crate) fn run(argument: Option<String>) -> Result<(), Box<dyn std::error::Error>> {
    let paths = argument.map_or(Ok(100_000), |text| text.parse())?;
    let estimate = Estimator::new(Key::new(1)).covariances().run(paths, |rows, key| {
        let prices = final_prices(rows, key)?;
        Ok(stack![Axis(1), prices.mapv(|price| (price - STRIKE).max(0.0)), prices] * (-RATE).exp())
    })?;

    // The discounted share is worth its spot price, so its error shows much of the call's.
    let (means, covariance) = (estimate.mean(), estimate.covariance()?);
    let slope = covariance[[0, 1]] / covariance[[1, 1]];
    let call = means[0] - slope * (means[1] - SPOT);
    let error = ((covariance[[0, 0]] - slope * covariance[[0, 1]]) / paths as f64).sqrt();
    println!("plain                   {:.4} ± {:.4}", means[0], estimate.standard_error()[0]);
    println!("controlled by the share {call:.4} ± {error:.4}\nexact                   {EXACT:.4}");
    assert!((call - EXACT).abs() < 4.0 * error);
    Ok(())
}
