//! A bootstrap particle filter for a hidden autoregression, checked against the Kalman filter, which is exact for it.
//!
//! `cargo run --release --example particle_filter [PARTICLES]`

use indicatif::ProgressIterator;
use ndprob::monte_carlo::{Resampling, Weights};
use ndprob::ndarray::Axis;
use ndprob::prelude::*;

const STEPS: usize = 100;
const PERSISTENCE: f64 = 0.9;
const STATE_NOISE: f64 = 0.5;
const SENSOR_NOISE: f64 = 1.0;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    run(std::env::args().nth(1))
}

pub(crate) fn run(argument: Option<String>) -> Result<(), Box<dyn std::error::Error>> {
    let particles: usize = argument.map_or(Ok(50_000), |text| text.parse())?;
    let key = Key::new(1);
    let noise = Normal::new(0.0, [STATE_NOISE, SENSOR_NOISE])?.sample_rows(0..STEPS, key.child(0))?;
    let mut state = 0.0;
    let observe = |step: usize| {
        state = PERSISTENCE * state + noise[[step, 0]];
        state + noise[[step, 1]]
    };
    let readings: Vec<f64> = (0..STEPS).map(observe).collect();

    let (found, exact) = (particle_filter(&readings, particles, key.child(1))?, kalman_filter(&readings));
    println!("                log-likelihood  last state");
    println!("particle filter {:14.3} {:11.3}", found.log_likelihood, found.last_state);
    println!("Kalman filter   {:14.3} {:11.3}", exact.log_likelihood, exact.last_state);
    let unit = (particles as f64).sqrt().recip();
    assert!((found.log_likelihood - exact.log_likelihood).abs() < 40.0 * unit);
    assert!((found.last_state - exact.last_state).abs() < 5.0 * unit);
    Ok(())
}

struct Filtered {
    log_likelihood: f64,
    last_state: f64,
}

fn particle_filter(readings: &[f64], count: usize, key: Key) -> ndprob::Result<Filtered> {
    let mut particles = Normal::new(0.0, STATE_NOISE)?.sample_rows(0..count, key)?;
    let mut filtered = Filtered { log_likelihood: 0.0, last_state: 0.0 };
    for (step, &reading) in readings.iter().enumerate().progress() {
        let key = key.child(step as u64);
        let weights = Weights::from_log(Normal::new(&particles, SENSOR_NOISE)?.log_prob(reading)?)?;
        filtered.log_likelihood += weights.log_evidence();
        filtered.last_state = (&particles * &weights.normalized()).sum();
        let parents = weights.resample(Resampling::Systematic, count, key.child(0))?;
        let predicted = particles.select(Axis(0), &parents.to_vec()) * PERSISTENCE;
        particles = Normal::new(predicted, STATE_NOISE)?.sample_keyed(&[], key.child(1))?;
    }
    Ok(filtered)
}

fn kalman_filter(readings: &[f64]) -> Filtered {
    let (mut mean, mut variance, mut log_likelihood) = (0.0, 0.0, 0.0);
    for reading in readings {
        (mean, variance) = (PERSISTENCE * mean, PERSISTENCE.powi(2) * variance + STATE_NOISE.powi(2));
        let (surprise, spread) = (reading - mean, variance + SENSOR_NOISE.powi(2));
        log_likelihood -= 0.5 * (surprise * surprise / spread + (std::f64::consts::TAU * spread).ln());
        let gain = variance / spread;
        (mean, variance) = (mean + gain * surprise, (1.0 - gain) * variance);
    }
    Filtered { log_likelihood, last_state: mean }
}
