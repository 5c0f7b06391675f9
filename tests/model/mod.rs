//! Models, and the ways from one to an answer. scripts/model_reference.py writes the reference arrays.

mod building;
mod density;
mod diagnostics;
mod maximum;
#[cfg(feature = "nuts")]
mod nuts;
#[cfg(feature = "plot")]
mod plots;
mod posterior;
mod predictive;
pub mod programs;
mod variational;

use ndprob::Result;
use ndprob::model::Model;
use ndprob::ndarray::{ArrayD, ArrayRefD};
use ndprob::prelude::*;
use ndprob::tensor::NpzReader;

fn reference(name: &str) -> ArrayD<f64> {
    NpzReader::open("tests/model/reference.npz").and_then(|mut file| file.load(name)).unwrap()
}

const OBSERVED: [f64; 4] = [1.2, 3.1, 2.4, 0.5];
/// The mean and the standard deviation of the posterior of [`conjugate`].
const CONJUGATE: [f64; 2] = [1.5, 0.5 * 0.912_870_929_175_276_9];

/// The mean of a normal with a known scale. Its prior has a precision of 0.8, to which the data add 4.
fn conjugate() -> Result<Model<'static>> {
    Model::new(|m| {
        let mu = m.param("mu", Normal::new(0.0, 1.25_f64.sqrt())?)?;
        _ = m.record("twice", 2.0 * mu)?;
        m.observe("y", Normal::new(mu, 1.0)?, OBSERVED)
    })
}

/// Holds draws to a mean and a standard deviation, within four standard errors of `effective` independent normal draws.
#[track_caller]
fn assert_moments(draws: &ArrayRefD<f64>, [mean, sd]: [f64; 2], effective: f64) {
    let (found, error) = ([draws.mean().unwrap(), draws.std(1.0)], 4.0 * sd / effective.sqrt());
    assert!(
        (found[0] - mean).abs() < error && (found[1] - sd).abs() < error,
        "found {found:?}, expected {mean} ± {sd}"
    );
}

#[test]
fn the_tutorial_quotes_its_example() {
    let blocks = include_str!("../../docs/tutorial.md").split("```rust,ignore\n").skip(1);
    for line in blocks.flat_map(|block| block.lines().take_while(|&line| line != "```")) {
        assert!(include_str!("../../examples/wells.rs").contains(line), "{line}");
    }
}
