//! A posterior's summary and its file.

use super::reference;
use crate::assert_fails;
use crate::autodiff::assert_near;
use ndprob::model::Posterior;
use ndprob::ndarray::{ArrayD, Axis, s, stack};
use ndprob::{ErrorKind, Result};

pub fn named(arrays: impl IntoIterator<Item = (&'static str, ArrayD<f64>)>) -> Result<Posterior> {
    Posterior::new(arrays.into_iter().map(|(name, array)| (name.to_owned(), array)).collect())
}

#[test]
fn the_summary_has_a_line_for_each_number_and_warns_of_the_bad_ones() -> Result<()> {
    let (mixed, stuck) = (reference("chains.mixed"), reference("chains.stuck"));
    assert_eq!(named([("a", mixed.clone())])?.summary()?.warnings, [""; 0]);
    let summary = named([("a", stack![Axis(2), mixed, stuck])])?.summary()?;
    let (row, figures) = (&summary.rows[1], reference("figures.stuck"));
    let expected = [stuck.mean().unwrap(), stuck.std(1.0), figures[0], figures[1], figures[2], figures[4]];
    assert_near("row", &[row.mean, row.sd, row.r_hat, row.ess_bulk, row.ess_tail, row.mcse], &expected, 1e-9);
    let text = summary.to_string();
    assert!(text.contains("R-hat is above 1.01 for a[1].") && text.contains("below 400 for a[1]."), "{text}");
    assert!(text.lines().nth(2).is_some_and(|line| line.starts_with("a[1]") && line.ends_with("1.52")), "{text}");
    Ok(())
}

#[test]
fn the_summary_explains_draws_that_are_too_few_constant_or_nan() -> Result<()> {
    let mixed = reference("chains.mixed");
    let cases = [
        (mixed.slice(s![.., ..2]).to_owned().into_dyn(), "Take more"),
        (mixed.slice(s![.., ..0]).to_owned().into_dyn(), "Take more"),
        (&mixed * 0.0, "has not moved"),
        (mixed.mapv(f64::ln), "not finite for a"),
    ];
    for (draws, words) in cases {
        let text = named([("a", draws)])?.summary()?.to_string();
        assert!(text.contains(words), "{text}");
    }
    assert_fails(named([("a", mixed), ("b", reference("chains.short"))]), ErrorKind::Shape, "\"b\"");
    Ok(())
}

#[test]
fn a_posterior_is_saved_and_loaded_whole_under_any_names() -> Result<()> {
    let (folder, draws) = (tempfile::tempdir().unwrap(), reference("chains.short"));
    let path = folder.path().join("posterior.npz");
    let posterior =
        named(["z", "a/b.npy", "", "σ <&>", "sample_stats.lp", "../a"].map(|name| (name, &draws * name.len() as f64)))?;
    posterior.save(&path)?;
    assert_eq!(Posterior::load(&path)?, posterior);
    assert_fails(Posterior::load("tests/model/reference.npz"), ErrorKind::File, "not a saved posterior");
    Ok(())
}

#[test]
fn a_file_of_version_1_opens() -> Result<()> {
    let posterior = Posterior::load("tests/model/posterior_v1.npz")?;
    assert_eq!((posterior.counts(), posterior.divergences(), posterior.is_cancelled()), ([2, 5], 1, true));
    assert_eq!(posterior.values().iter().map(|(name, _)| name).collect::<Vec<_>>(), ["tau", "theta"]);
    assert_eq!((posterior.get("theta")?[[1, 4, 2]], posterior.statistics().len()), (29.0, 8));
    let path = tempfile::NamedTempFile::new().unwrap().into_temp_path();
    posterior.save(&path)?;
    assert_eq!(Posterior::load(&path)?, posterior);
    Ok(())
}
