//! The time of a whole fit to 120 observations, for each of the samples that the tests compare with SciPy.

mod common;

use ndprob::ndarray::s;
use ndprob::prelude::*;
use ndprob::tensor::NpzReader;
use ndprob::{Catalog, Result};

fn main() -> Result<()> {
    let mut file = NpzReader::open("tests/fit/scipy.npz")?;
    for name in file.names() {
        let (rows, (family, kind)) = (file.load::<f64>(&name)?, name.split_once(' ').expect("a name has two words"));
        let catalog = Catalog::all().filtered(|entry| entry.name() == family);
        let options = FitOptions::new().censored(rows.slice(s![1.., 1]))?;
        let options = if kind == "shifted" { options.shifted() } else { options };
        common::ours(&name, 1, || catalog.fit(rows.slice(s![1.., 0]), &options));
    }
    Ok(())
}
