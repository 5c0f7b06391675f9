//! Chooses a family for the distances from 3,020 households in Bangladesh to their nearest safe wells (Gelman and Hill, 2006).
//!
//! `cargo run --release --features plot --example choose_family [FOLDER FOR THE PICTURES]`

use ndprob::monte_carlo::Distance;
use ndprob::prelude::*;
use ndprob::tensor::NpzReader;
use ndprob::{Catalog, plot};
use std::path::PathBuf;

fn main() -> ndprob::Result<()> {
    run(std::env::args().nth(1))
}

pub(crate) fn run(argument: Option<String>) -> ndprob::Result<()> {
    let folder = argument.map_or_else(std::env::temp_dir, PathBuf::from);
    let metres =
        NpzReader::open(concat!(env!("CARGO_MANIFEST_DIR"), "/examples/data/wells.npz"))?.load::<f64>("distance")?;

    let catalog: Catalog =
        Catalog::new().with::<Beta>().with::<Gamma>().with::<LogLogistic>().with::<LogNormal>().with::<Weibull>();
    let ranking = catalog.fit(&metres, &FitOptions::new())?;
    println!("{ranking}\n");

    let best = ranking.best()?;
    let (low, high) = best.fit.quantile_interval(0.99, 0.95)?;
    println!("One household in a hundred is over {:.0} m away ({low:.0} to {high:.0}).", best.distribution.icdf(0.99)?);
    // The best of several families may still fit badly.
    let test = best.fit.bootstrap_test(&metres, Distance::AndersonDarling, 199, Key::new(1))?;
    println!("Anderson–Darling distance {:.2}, p = {:.3}", test.statistic, test.p_value);
    plot::histogram(folder.join("fit_histogram.svg"), &metres, &best.distribution)?;
    plot::qq(folder.join("fit_qq.svg"), &metres, &best.distribution)?;

    // This is SciPy's greatest log-likelihood among those families.
    assert!(best.family == "Gamma" && (best.fit.log_likelihood().item()? + 14495.375).abs() < 0.01);
    Ok(())
}
