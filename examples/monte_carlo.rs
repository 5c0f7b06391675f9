//! Prices a grid of European calls by Monte Carlo, beside the Black–Scholes values.

use ndprob::ndarray::{Array2, Axis, array};
use ndprob::prelude::*;
use ndprob::tensor;

const PATHS: usize = 4_000_000;
const PATHS_AT_ONCE: usize = 50_000;
const SPOT: f64 = 100.0;
const RATE: f64 = 0.05;

pub(crate) fn main() -> ndprob::Result<()> {
    // A column of volatilities against a row of strikes makes the grid. The options expire in one year.
    let volatility = array![[0.1], [0.2], [0.4]];
    let strike = array![80.0, 100.0, 120.0];
    let drift = SPOT.ln() + RATE - 0.5 * &volatility * &volatility;
    let price = LogNormal::new(&drift, &volatility)?;
    let discount = (-RATE).exp();

    let started = std::time::Instant::now();
    let (mut sum, mut sum_of_squares) = (Array2::<f64>::zeros((3, 3)), Array2::<f64>::zeros((3, 3)));
    for first in (0..PATHS).step_by(PATHS_AT_ONCE) {
        // A row of the key's table is the same whichever block, thread or machine draws it.
        let prices = price.sample_rows(first..first + PATHS_AT_ONCE, Key::new(2026))?;
        let payoffs = tensor::map2(&prices, &strike, |price: f64, strike: f64| discount * (price - strike).max(0.0))?;
        sum += &payoffs.sum_over(Axis(0))?;
        sum_of_squares += &payoffs.sum_squares_over(Axis(0))?;
    }
    let estimate = sum / PATHS as f64;
    let error = ((sum_of_squares / PATHS as f64 - &estimate * &estimate) / (PATHS - 1) as f64).sqrt();
    let elapsed = started.elapsed();

    let d2 = (&drift - &strike.ln()) / &volatility;
    let normal = Normal::new(0.0, 1.0)?;
    let exact = SPOT * normal.cdf(&d2 + &volatility)? - discount * &strike * normal.cdf(&d2)?;

    println!("volatility  strike  estimate  std. error  Black–Scholes");
    for ((i, j), value) in estimate.indexed_iter() {
        let (volatility, error, exact) = (volatility[[i, 0]], error[[i, j]], exact[[i, j]]);
        println!("{volatility:10.2}  {:6.0}  {value:8.4}  {error:10.4}  {exact:13.4}", strike[j]);
        assert!((value - exact).abs() < 4.0 * error, "the estimate is more than four standard errors out");
    }
    let (kernels, threads) = (ndprob::instruction_set(), ndprob::rayon::current_num_threads());
    println!("{PATHS} paths for each volatility in {elapsed:.2?}, on {kernels:?} kernels and {threads} threads");
    Ok(())
}
