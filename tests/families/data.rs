//! A family as data, and from data.

use super::reference::{all_sets, ordinary_sets};
use super::{Entry, columns};
use crate::descriptions::assert_round_trips;
use ndprob::Catalog;
use ndprob::prelude::*;

pub fn descriptions_round_trip(entry: Entry) {
    assert_round_trips(&entry.batch(&all_sets(entry)));
    assert_round_trips(&(entry.single)(&columns(&ordinary_sets(entry))).unwrap());
}

pub fn a_fit_is_at_least_as_likely_as_the_truth(entry: Entry) {
    let (family, constructor) = entry.name.split_once("::").unwrap_or((entry.name, "new"));
    let (catalog, mut fitted) = (Catalog::all().filtered(|own| own.name() == family), 0);
    for params in ordinary_sets(entry) {
        let data = entry.at(&params).sample_keyed(&[entry.few(3000).max(40)], Key::new(1)).unwrap();
        let truth = entry.at(&params).log_prob_sum(&data).unwrap();
        let options = FitOptions::new().constructor(constructor);
        // A search over the groups would take most of the battery's time.
        let options = if family == "StudentizedRange" { options.fixed("groups", params[0]).unwrap() } else { options };
        let ranking = catalog.fit(&data, &options).unwrap();
        match ranking.best() {
            Ok(best) => {
                let reached = best.distribution.log_prob_sum(&data).unwrap();
                assert!(reached >= truth - 1e-9 * truth.abs(), "{params:?} has {truth}, and the fit:\n{ranking}");
                fitted += 1;
            }
            Err(error) => assert!(error.to_string().contains("no maximum"), "{params:?}: {error}"),
        }
    }
    assert!(fitted > 0);
}
