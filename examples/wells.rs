//! From a survey of 3,020 households to a comparison of two models. docs/tutorial.md goes through it.
//!
//! `cargo run --release --all-features --example wells [FOLDER FOR THE PICTURES]`

use ndprob::diagnostics::compare;
use ndprob::model::{MaximizeOptions, Model, NutsOptions};
use ndprob::ndarray::{ArrayD, Axis, array, stack};
use ndprob::prelude::*;
use ndprob::tensor::NpzReader;
use ndprob::{Result, plot};
use std::path::PathBuf;

fn regression(predictors: &ArrayD<f64>, switched: &ArrayD<bool>) -> Result<Model<'static>> {
    Model::new(|m| {
        let intercept = m.param("intercept", Normal::new(0.0, 2.5)?)?;
        let slopes = m.param("slopes", Normal::new(0.0, [2.5; 3])?)?;
        m.observe("switched", Bernoulli::from_logits(intercept + m.constant(predictors)?.matmul(slopes))?, switched)
    })
}

fn main() -> Result<()> {
    run(std::env::args().nth(1))
}

pub(crate) fn run(argument: Option<String>) -> Result<()> {
    let folder = argument.map_or_else(std::env::temp_dir, PathBuf::from);
    let mut survey = NpzReader::open(concat!(env!("CARGO_MANIFEST_DIR"), "/examples/data/wells.npz"))?;
    let (switched, arsenic) = (survey.load::<bool>("switched")?, survey.load::<f64>("arsenic")?);
    let (distance, education) = (survey.load::<f64>("distance")? / 100.0, survey.load::<f64>("education")? / 4.0);

    let linear = regression(&stack![Axis(1), distance, arsenic, education], &switched)?;
    let logarithmic = regression(&stack![Axis(1), distance, arsenic.ln(), education], &switched)?;
    let best = logarithmic.maximize(&MaximizeOptions::new())?;
    println!("{best}\n");

    let options = NutsOptions::new();
    let (rival, posterior) = (linear.nuts(&options, Key::new(1))?, logarithmic.nuts(&options, Key::new(2))?);
    let summary = posterior.summary()?;
    println!("{summary}\n");
    plot::trace(folder.join("wells_trace.svg"), &posterior, &["slopes[0]", "slopes[1]"])?;
    plot::density(folder.join("wells_density.svg"), &posterior, &["slopes"])?;
    plot::forest(folder.join("wells_forest.svg"), &posterior, &[])?;
    let replicated = logarithmic.posterior_predictive(&posterior, Key::new(3))?;
    plot::predictive_check(folder.join("wells_check.svg"), &replicated, "switched", &switched)?;

    let comparison = compare(&[("arsenic", &linear.loo(&rival)?), ("log arsenic", &logarithmic.loo(&posterior)?)])?;
    println!("{comparison}\n");

    // A household 50 m from a safe well, with four years of school, at two levels of arsenic.
    let households = array![[0.5, 0.6_f64.ln(), 1.0], [0.5, 3.0_f64.ln(), 1.0]].into_dyn();
    let choices = regression(&households, &ArrayD::default(vec![2]))?.posterior_predictive(&posterior, Key::new(4))?;
    println!("chance of switching {:.2}", choices.get("switched")?.mean_over([Axis(0), Axis(1)])?);
    posterior.save(folder.join("wells.npz"))?;

    // These are statsmodels' estimates, and half the gap between its two values of AIC.
    let estimates = best.get("slopes")?;
    assert!(estimates.iter().zip([-0.9789, 0.8889, 0.1724]).all(|(found, expected)| (found - expected).abs() < 0.003));
    assert!(summary.warnings.is_empty() && comparison[0].name == "log arsenic");
    assert!((comparison[1].difference + 16.1).abs() < 1.0);
    Ok(())
}
