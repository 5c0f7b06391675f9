//! The series. benches/series_peers.py times NumPyro, statsmodels, SciPy and torch on the same workloads.
//!
//! Times are for each step, and include the constructor.

mod common;

use common::ours;
use ndprob::ndarray::{Array2, arr1};
use ndprob::prelude::*;
use ndprob::{Distribution, Result};

fn walk(steps: usize) -> Result<GaussianRandomWalk<'static>> {
    GaussianRandomWalk::new(0.0, 1.5, steps)
}

fn autoregression(steps: usize) -> Result<Autoregressive<'static>> {
    Autoregressive::new(0.7, [0.5, -0.3, 0.2], 1.5, steps)
}

/// Four states. A chain that goes only one way leaves its first states so improbable that it needs logarithms.
fn hidden_markov(is_one_way: bool, steps: usize) -> Result<HiddenMarkov<'static>> {
    let transition = match is_one_way {
        true => [[0.9, 0.1, 0.0, 0.0], [0.0, 0.9, 0.1, 0.0], [0.0, 0.0, 0.9, 0.1], [0.0, 0.0, 0.0, 1.0]],
        false => [[0.8, 0.1, 0.0, 0.1], [0.1, 0.8, 0.1, 0.0], [0.0, 0.1, 0.8, 0.1], [0.1, 0.0, 0.1, 0.8]],
    };
    HiddenMarkov::new([0.25; 4], transition, Normal::new([-3.0, -1.0, 1.0, 3.0], 1.0)?, steps)
}

/// A level and a slope, and then the effects of any seasons.
fn structural(states: usize, steps: usize) -> Result<LinearGaussianStateSpace<'static>> {
    let transition = Array2::from_shape_fn((states, states), |at| match at {
        (0, 0 | 1) | (1, 1) => 1.0,
        (2, 2..) => -1.0,
        (i, j) => f64::from(i > 2 && j + 1 == i),
    });
    let moves = Array2::from_diag(&arr1(&[0.5, 0.01, 0.1, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0][..states]));
    let observation = Array2::from_shape_fn((1, states), |(_, j)| f64::from(j == 0 || j == 2));
    LinearGaussianStateSpace::new(0.0, Array2::<f64>::eye(states), transition, moves, observation, [[1.0]], steps)
}

fn density_and_draws<D: Distribution>(name: &str, build: impl Fn(usize) -> Result<D>) -> Result<()> {
    for (paths, steps) in [(1, 100_000), (1000, 100)] {
        let (draws, shape) = (build(steps)?.sample_keyed(&[paths], Key::new(1))?, format!("{paths} x {steps}"));
        ours(&format!("{name} log_prob, {shape}"), paths * steps, || build(steps)?.log_prob(&draws));
        ours(&format!("{name} sample, {shape}"), paths * steps, || build(steps)?.sample_keyed(&[paths], Key::new(1)));
    }
    Ok(())
}

/// The gradient in every parameter and in the path. Its time for each step should not grow with the length.
fn gradients<D: Distribution>(name: &str, build: impl Fn(usize) -> Result<D>) -> Result<()> {
    for steps in [100_000, 1_000_000] {
        let path = build(steps)?.sample_keyed(&[], Key::new(1))?;
        ours(&format!("{name} gradient, 1 x {steps}"), steps, || build(steps)?.log_prob_grad(&path));
    }
    Ok(())
}

fn main() -> Result<()> {
    density_and_draws("random walk", walk)?;
    density_and_draws("autoregression", autoregression)?;
    for (name, is_one_way) in [("hidden Markov", false), ("one-way hidden Markov", true)] {
        density_and_draws(name, |steps| hidden_markov(is_one_way, steps))?;
        gradients(name, |steps| hidden_markov(is_one_way, steps))?;
    }
    for (name, states) in [("trend", 2), ("trend and 12 seasons", 13)] {
        density_and_draws(name, |steps| structural(states, steps))?;
        gradients(name, |steps| structural(states, steps))?;
    }
    Ok(())
}
