//! Pictures of a posterior, a fit or a forecast, each written to an SVG file by one call.
//!
//! `names` lists quantities, such as `"theta"`, or single numbers of them, such as `"theta[2]"`. If it is empty, all are drawn.

mod canvas;
mod curves;
mod density;
mod fit;
mod forecast;
mod forest;
mod predictive;
mod trace;

pub use density::density;
pub use fit::{histogram, qq};
pub use forecast::forecast;
pub use forest::forest;
pub use predictive::predictive_check;
pub use trace::trace;

use crate::Result;
use crate::diagnostics::{Chains, label, quantity};
use crate::distribution::unknown_name;
use crate::error::ensure;
use crate::model::Posterior;
use crate::shape::size;

/// The label and the draws of each number that `names` picks. There may be at most `limit`.
fn picked(posterior: &Posterior, names: &[&str], limit: usize) -> Result<Vec<(String, Chains)>> {
    let all = posterior.values();
    let (mut picked, own) = (Vec::new(), all.iter().map(|(name, _)| name.as_str()));
    let [chains, draws] = posterior.counts();
    ensure!(chains > 0 && draws > 1, Shape, "there are {chains} chains of {draws} draws, which is too few to plot");
    for wanted in if names.is_empty() { own.clone().collect() } else { names.to_vec() } {
        let before = picked.len();
        for (name, array) in all.iter().filter(|(name, _)| wanted.starts_with(name.as_str())) {
            let labels =
                (0..size(&array.shape()[2..])).map(|number| (number, label(name, &array.shape()[2..], number)));
            for (number, label) in labels.filter(|(_, label)| name == wanted || label == wanted) {
                ensure!(
                    picked.len() < limit,
                    InvalidValue,
                    "this plot has room for {limit} numbers: pick some by name"
                );
                let chains = quantity(array.view(), number)?;
                canvas::check_size(&label, &chains.numbers)?;
                picked.push((label, chains));
            }
        }
        if picked.len() == before && all.get(wanted).is_err() {
            return Err(unknown_name("quantity", wanted, own));
        }
    }
    ensure!(!picked.is_empty(), InvalidValue, "there is no number to plot");
    Ok(picked)
}
