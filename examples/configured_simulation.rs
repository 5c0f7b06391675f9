//! A simulation whose inputs come from a TOML file.
//!
//! `cargo run --release --features serde --example configured_simulation [FILE]`

use ndprob::ndarray::ArrayD;
use ndprob::prelude::*;
use ndprob::{Catalog, Description};
use std::collections::BTreeMap;

#[derive(serde::Deserialize)]
struct Project {
    trials: usize,
    budget: f64,
    costs: BTreeMap<String, Description>,
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    run(std::env::args().nth(1))
}

pub(crate) fn run(argument: Option<String>) -> Result<(), Box<dyn std::error::Error>> {
    let path = argument.unwrap_or(concat!(env!("CARGO_MANIFEST_DIR"), "/examples/data/project.toml").into());
    let project: Project = toml::from_str(&std::fs::read_to_string(path)?)?;
    // `Catalog::all()` would take any family, but far longer to compile.
    let families: Catalog = Catalog::new().with::<Gamma>().with::<LogNormal>().with::<Normal>().with::<Triangular>();
    let catalog = families.with::<Truncated>().with::<ZeroInflated>();

    let (mut total, mut expected) = (ArrayD::<f64>::zeros(vec![project.trials]), 0.0);
    for (number, (name, description)) in (0..).zip(&project.costs) {
        let cost = catalog.build(description).map_err(|error| format!("the cost {name:?}: {error}"))?;
        let mean = cost.mean()?.item()?;
        println!("{name:10} {mean:7.1}");
        total += &cost.sample_keyed(&[project.trials], Key::new(1).child(number))?;
        expected += mean;
    }
    let (mean, overruns) =
        (total.sum() / project.trials as f64, total.iter().filter(|&&cost| cost > project.budget).count());
    println!(
        "total      {mean:7.1}, and over budget in {:.1}% of trials",
        100.0 * overruns as f64 / project.trials as f64
    );
    assert!((mean - expected).abs() < 4.0 * total.std(1.0) / (project.trials as f64).sqrt());
    Ok(())
}
