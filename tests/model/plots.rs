//! Pictures.

use super::posterior::named;
use super::{OBSERVED, conjugate, reference};
use crate::assert_fails;
use ndprob::prelude::*;
use ndprob::{ErrorKind, Result, plot};
use std::path::Path;

type Picture = fn(&Path, &ndprob::model::Posterior, &[&str]) -> Result<()>;

const PICTURES: [Picture; 3] = [
    |path, posterior, names| plot::trace(path, posterior, names),
    |path, posterior, names| plot::density(path, posterior, names),
    |path, posterior, names| plot::forest(path, posterior, names),
];

fn drawn(draw: impl FnOnce(&Path) -> Result<()>) -> Result<String> {
    let file = tempfile::NamedTempFile::new().unwrap();
    draw(file.path()).map(|()| std::fs::read_to_string(file.path()).unwrap())
}

#[test]
fn a_name_with_markup_stays_text_and_odd_draws_are_drawn() -> Result<()> {
    let (name, mixed) = ("<b>a & b\u{1}", reference("chains.mixed"));
    for draws in [reference("chains.heavy"), reference("chains.tied"), &mixed * 0.0, &mixed * 1e-200, &mixed + 1e17] {
        for picture in PICTURES {
            let svg = drawn(|path| picture(path, &named([(name, draws.clone())])?, &[]))?;
            assert!(svg.contains("&lt;b&gt;a &amp; b\u{fffd}") && !svg.contains("<b>") && !svg.contains("NaN"));
        }
    }
    Ok(())
}

#[test]
fn an_unknown_name_or_a_nan_is_an_error() -> Result<()> {
    let posterior = named([("good", reference("chains.mixed")), ("bad", reference("chains.mixed").mapv(f64::ln))])?;
    for picture in PICTURES {
        assert_fails(drawn(|path| picture(path, &posterior, &["goof"])), ErrorKind::Index, "goof");
        assert_fails(drawn(|path| picture(path, &posterior, &[])), ErrorKind::InvalidValue, "\"bad\"");
        assert_fails(picture(Path::new("no/such/folder.svg"), &posterior, &["good"]), ErrorKind::File, "no/such");
    }
    Ok(())
}

#[test]
fn a_predictive_check_draws_fifty_sets_under_the_data() -> Result<()> {
    let draws = conjugate()?.prior_predictive(500, Key::new(1))?;
    let svg = drawn(|path| plot::predictive_check(path, &draws, "y", OBSERVED))?;
    assert_eq!((svg.matches("#9ECAE1").count(), svg.matches("#084594").count()), (50, 1));
    assert_fails(drawn(|path| plot::predictive_check(path, &draws, "y", [1.0])), ErrorKind::Shape, "\"y\"");
    Ok(())
}

#[test]
fn data_are_drawn_against_a_distribution() -> Result<()> {
    for d in [Cauchy::new(0.0, 1.0)?.into_dyn(), Poisson::new(3.0)?.into_dyn(), Gamma::new(0.1, 1.0)?.into_dyn()] {
        for data in [d.sample_keyed(&[500], Key::new(1))?, d.sample_keyed(&[1], Key::new(1))?] {
            for svg in [drawn(|path| plot::qq(path, &data, &d))?, drawn(|path| plot::histogram(path, &data, &d))?] {
                assert!(svg.contains("<polyline") && !svg.contains("NaN"));
            }
        }
        assert_fails(drawn(|path| plot::qq(path, [1.0, f64::NAN], &d)), ErrorKind::InvalidValue, "not finite");
    }
    Ok(())
}
