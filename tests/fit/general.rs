//! Fits from a family's formulas alone, and the settings for incomplete data.

use super::{ROWS, assert_near, number};
use crate::{assert_fails, on_threads};
use ndprob::ndarray::{Array1, ArrayD, s};
use ndprob::prelude::*;
use ndprob::tensor::NpzReader;
use ndprob::{Catalog, Distribution, ErrorKind, Fitted, Result};

const INF: f64 = f64::INFINITY;

#[test]
fn fits_to_own_other_far_shifted_and_censored_data_are_as_likely_as_scipys() -> Result<()> {
    let (mut file, mut faults) = (NpzReader::open("tests/fit/scipy.npz")?, vec![]);
    for name in file.names() {
        let (rows, (family, kind)) = (file.load::<f64>(&name)?, name.split_once(' ').unwrap());
        let (scipy, low, high) = (rows[[0, 0]], rows.slice(s![1.., 0]), rows.slice(s![1.., 1]));
        let options = FitOptions::new().censored(high)?;
        let options = if kind == "shifted" { options.shifted() } else { options };
        macro_rules! by_name {
            ($($family:ident)+) => {
                match family {
                    $(stringify!($family) => $family::fit_with(low, ROWS, &options)
                        .map(|fit| (fit.log_likelihood().sum(), fit.status()[[]], fit.dyn_distribution())),)+
                    other => panic!("no fit for {other}"),
                }
            };
        }
        let outcome = by_name!(
            Beta BetaBinomial Cauchy Chi2 DiscreteUniform Exponential FisherSnedecor Gamma GeneralizedExtremeValue
            GeneralizedPareto Gumbel HalfCauchy HalfNormal Hypergeometric InverseGamma InverseGaussian Laplace LogLogistic
            LogNormal LogUniform Logistic NegativeBinomial Normal Pareto Rayleigh SkewNormal StudentT Triangular Uniform Weibull
        );
        let scored = |d: &DynDistribution<'_>| {
            let each =
                |(&low, &high): (&f64, &f64)| if low == high { d.log_prob(low) } else { d.log_prob_between(low, high) };
            low.iter().zip(&high).map(|own| each(own).unwrap().sum()).sum::<f64>()
        };
        match outcome {
            Ok((reached, status, Ok(d)))
                if reached >= scipy - 1e-9 * scipy.abs()
                    && (scored(&d) - reached).abs() <= 1e-9 * reached.abs()
                    && (status == FitStatus::Converged || kind != "own") => {}
            other => faults.push(format!("{name}: SciPy reaches {scipy}, and this {other:?}")),
        }
    }
    assert!(faults.is_empty(), "{faults:#?}");
    Ok(())
}

/// Of 1,000 intervals for the parameter `name`, and as many for a high quantile, about 950 must hold the truth.
#[track_caller]
fn assert_covers<D>(fit: &Fitted<D>, (name, value): (&str, f64), quantile: Result<ArrayD<f64>>) -> Result<()> {
    assert!(fit.converged());
    let (quantile, (low, high)) = (quantile?.item()?, fit.quantile_interval(0.99, 0.95)?);
    let scores = (fit.param(name)? - value) / fit.standard_error(name)?;
    let hits = [
        scores.iter().filter(|own| own.abs() < 1.96).count(),
        low.iter().zip(&high).filter(|&(&low, &high)| low < quantile && quantile < high).count(),
    ];
    assert!(hits.iter().all(|own| (928..=972).contains(own)), "{hits:?}");
    Ok(())
}

fn samples(truth: &impl Distribution) -> Result<ArrayD<f64>> {
    truth.sample_keyed(&[250, 1000], Key::new(2))
}

#[test]
fn intervals_cover_the_truth_for_plain_samples() -> Result<()> {
    let truth = GeneralizedExtremeValue::new(10.0, 2.0, 0.15)?;
    assert_covers(&GeneralizedExtremeValue::fit(samples(&truth)?, ROWS)?, ("loc", 10.0), truth.icdf(0.99))?;
    let truth = LogLogistic::new(3.0, 5.0)?;
    assert_covers(&LogLogistic::fit(samples(&truth)?, ROWS)?, ("scale", 3.0), truth.icdf(0.99))?;
    let (truth, options) = (Gamma::from_scale(2.5, 3.0)?, FitOptions::new().constructor("from_scale"));
    assert_covers(&Gamma::fit_with(samples(&truth)?, ROWS, &options)?, ("scale", 3.0), truth.icdf(0.99))
}

#[test]
fn intervals_cover_the_truth_for_censored_and_truncated_samples() -> Result<()> {
    let truth = Weibull::new(5.0, 1.5)?;
    let x = samples(&truth)?;
    let known = |x: f64| match x {
        ..1.0 => (-INF, 1.0),
        3.0..5.0 => (3.0, 5.0),
        8.0.. => (8.0, INF),
        _ => (x, x),
    };
    let options = FitOptions::new().censored(x.mapv(|x| known(x).1))?;
    assert_covers(&Weibull::fit_with(x.mapv(|x| known(x).0), ROWS, &options)?, ("scale", 5.0), truth.icdf(0.99))?;

    let truth = Normal::new(1.0, 2.0)?;
    let (seen, options) =
        (samples(&Truncated::new(truth.clone(), -2.0, 6.0)?)?, FitOptions::new().truncated(-2.0, 6.0)?);
    assert_covers(&Normal::fit_with(seen, ROWS, &options)?, ("loc", 1.0), truth.icdf(0.99))
}

#[test]
fn incomplete_data_match_their_closed_forms() -> Result<()> {
    // The rate is the number of failures over the time at risk.
    let (times, ends) = ([3.0, 4.0, 6.0, 9.0], [3.0, INF, 6.0, 9.0]);
    let fit =
        Exponential::fit_with(times, ROWS, &FitOptions::new().censored(ends)?.truncated([1.0, 0.0, 2.0, 4.0], INF)?)?;
    assert_near(number(fit.param("rate")), 3.0 / 15.0, 1e-9);
    assert_near(number(fit.standard_error("rate")), 0.2 / 3_f64.sqrt(), 1e-5);

    let fit =
        Binomial::fit_with([1.0, 7.0, 0.0], ROWS, &FitOptions::new().fixed_each("total_count", [4.0, 10.0, 6.0])?)?;
    assert_near(number(fit.param("probs")), 0.4, 1e-9);
    assert_eq!((fit.free_parameters(), fit.distribution()?.batch_shape().to_vec()), (1, vec![3]));

    // Known errors give the mean with weights of 1 / σ².
    let fit = Normal::fit_with([1.0, 6.0], ROWS, &FitOptions::new().fixed_each("scale", [1.0, 2.0])?)?;
    assert_near(number(fit.param("loc")), 2.0, 1e-9);
    assert_near(number(fit.standard_error("loc")), 0.8_f64.sqrt(), 1e-5);
    Ok(())
}

#[test]
fn the_covariance_and_the_criteria_match_their_closed_forms() -> Result<()> {
    let data = Gamma::new(3.0, 2.0)?.sample_keyed(&[500], Key::new(1))?;
    let fit = Gamma::fit(&data, ROWS)?;
    let (a, b, log) = (number(fit.param("concentration")), number(fit.param("rate")), fit.log_likelihood().sum());
    let trigamma = (0..100_000).map(|k| (a + f64::from(k)).powi(-2)).sum::<f64>() + 1.0 / (a + 99_999.5);
    let expected = [a, b, b, b * b * trigamma].map(|own| own / (500.0 * (a * trigamma - 1.0)));
    fit.covariance()?.iter().zip(expected).for_each(|(&found, expected)| assert_near(found, expected, 1e-5));
    assert_near(fit.aic().sum(), 4.0 - 2.0 * log, 1e-15);
    assert_near(fit.bic().sum(), 2.0 * 500_f64.ln() - 2.0 * log, 1e-15);

    let by_scale = Gamma::fit_with(&data, ROWS, &FitOptions::new().constructor("from_scale"))?;
    assert_near(number(by_scale.param("scale")), 1.0 / b, 1e-8);
    assert_near(number(by_scale.standard_error("scale")), expected[3].sqrt() / (b * b), 1e-5);
    Ok(())
}

#[test]
fn mixtures_are_recovered_on_any_number_of_threads() -> Result<()> {
    let shares = || Categorical::new([0.2, 0.5, 0.3]);
    let truth = Mixture::new(shares()?, Normal::new([-4.0, 0.0, 3.0], [0.5, 1.0, 0.7])?)?;
    let (data, options) = (truth.sample_keyed(&[3000], Key::new(1))?, FitOptions::new().mixture(3));
    let [fit, other] = [1, 3].map(|threads| on_threads(threads, || Normal::fit_with(&data, ROWS, &options).unwrap()));
    assert!(fit.converged() && fit.param("loc")? == other.param("loc")? && fit.free_parameters() == 8);
    for (name, expected) in [("loc", [-4.0, 0.0, 3.0]), ("scale", [0.5, 1.0, 0.7]), ("weights", [0.2, 0.5, 0.3])] {
        let (gaps, errors) = (fit.param(name)? - Array1::from(expected.to_vec()), fit.standard_error(name)?);
        assert!(
            gaps.iter().zip(errors).all(|(gap, &error): (&f64, _)| gap.abs() < 3.5 * error && error < 0.05),
            "{fit:?}"
        );
    }
    assert_near(fit.dyn_distribution()?.log_prob_sum(&data)?, fit.log_likelihood().sum(), 1e-12);

    let truth = Mixture::new(shares()?, Poisson::new([1.0, 8.0, 20.0])?)?;
    let data = truth.sample_keyed(&[3000], Key::new(1))?;
    assert!(Poisson::fit_with(&data, ROWS, &options)?.log_likelihood().sum() > truth.log_prob_sum(&data)?);
    Ok(())
}

#[test]
fn bad_settings_name_their_cause() -> Result<()> {
    let fit = |options: FitOptions<'_>| Gamma::fit_with([1.0, 2.0, 4.0], ROWS, &options).map(|_| ());
    assert_fails(fit(FitOptions::new().censored([1.0, 1.0, 5.0])?), ErrorKind::InvalidValue, "[1]");
    assert_fails(fit(FitOptions::new().truncated(0.0, 3.0)?), ErrorKind::InvalidValue, "[2]");
    assert_fails(fit(FitOptions::new().constructor("from_scael")), ErrorKind::Index, "from_scale");
    assert_fails(fit(FitOptions::new().mixture(0)), ErrorKind::InvalidValue, "component");
    assert_fails(Gamma::fit([1.0, 2.0], ROWS)?.quantile_interval(1.0, 0.95), ErrorKind::InvalidValue, "level");
    Ok(())
}

#[test]
fn a_catalogue_fits_censored_data() -> Result<()> {
    // The estimate of a rate is the number of failures over the whole time on test.
    let options = FitOptions::new().censored([1.0, 2.0, f64::INFINITY])?;
    let ranking = Catalog::new().with::<Exponential>().fit([1.0, 2.0, 5.0], &options)?;
    assert_near(ranking.best()?.distribution.mean()?.item()?, 4.0, 1e-8);
    Ok(())
}

#[test]
fn a_catalogue_ranks_the_true_family_first_and_says_why_others_fail() -> Result<()> {
    // These two would take most of the time.
    let catalog = Catalog::all().filtered(|own| !["NoncentralT", "Stable"].contains(&own.name()));
    let options = FitOptions::new();
    let data = Gumbel::new(-1.0, 2.0)?.sample_keyed(&[2000], Key::new(1))?;
    let ranking = catalog.fit(&data, &options)?;
    let (best, table) = (ranking.best()?, ranking.to_string());
    assert!(best.family == "Gumbel" && ranking.fits.is_sorted_by_key(|own| own.aic), "{table}");
    assert_near(best.distribution.log_prob_sum(&data)?, 2.0 - best.aic / 2.0, 1e-12);
    let reason = |family| &ranking.failures.iter().find(|(name, _)| *name == family).unwrap().1;
    assert!(reason("Gamma").contains("not negative") && reason("Poisson").contains("discrete"), "{table}");
    assert!(reason("VonMises").contains("one turn"), "{table}");
    assert_eq!(on_threads(3, || catalog.fit(&data, &options))?.to_string(), table);

    let counts = NegativeBinomial::new(2.0, 0.7)?.sample_keyed(&[2000], Key::new(1))?;
    assert_eq!(catalog.fit(&counts, &options)?.best()?.family, "NegativeBinomial");
    // An unbounded likelihood must not win.
    let constant = Catalog::new().with::<Normal>().with::<Exponential>().fit([1.5; 9], &options)?;
    assert_eq!((constant.best()?.family, constant.failures[0].0), ("Exponential", "Normal"));
    assert_fails(catalog.fit([1.0, f64::NAN], &options), ErrorKind::InvalidValue, "[1]");
    Ok(())
}
