//! Maximum-likelihood fits.

mod general;
mod hard_data;
mod tallies;

use crate::{assert_fails, on_threads};
use ndprob::ndarray::{Array1, Array2, ArrayD, Axis, array};
use ndprob::prelude::*;
use ndprob::{Distribution, ErrorKind, Fit, Result};

const ROWS: Axis = Axis(0);

fn number(array: Result<&ArrayD<f64>>) -> f64 {
    array.and_then(|array| array.item()).unwrap()
}

#[track_caller]
fn assert_near(got: f64, expected: f64, tolerance: f64) {
    assert!((got - expected).abs() <= tolerance * expected.abs().max(1e-300), "got {got}, expected {expected}");
}

/// What is wrong with the fit to one row of the table, if anything.
fn fault<D: Fit + Distribution>(data: &[f64], scipy: f64) -> Option<String> {
    let fit = D::fit(data, ROWS).unwrap();
    let (reached, status) = (fit.log_likelihood().sum(), fit.status()[[]]);
    let scored = fit.distribution().and_then(|d| d.log_prob_sum(data)).unwrap_or(f64::NAN);
    let is_right = reached >= scipy - 1e-10 * scipy.abs() && (scored - reached).abs() <= 1e-10 * reached.abs();
    (!is_right || status != FitStatus::Converged)
        .then(|| format!("{status:?} at {reached}, SciPy {scipy}: {:?}", fit.distribution()))
}

#[test]
fn every_fit_is_at_least_as_likely_as_scipys() {
    let mut faults = vec![];
    for line in include_str!("scipy.tsv").lines().filter(|line| !line.starts_with("family")) {
        let cells: Vec<&str> = line.split('\t').collect();
        let data: Vec<f64> = cells[2].split(',').map(|text| text.parse().unwrap()).collect();
        macro_rules! by_name {
            ($($family:ident)+) => {
                match cells[0] {
                    $(stringify!($family) => fault::<$family<'static>>(&data, cells[1].parse().unwrap()),)+
                    other => panic!("no fit for {other}"),
                }
            };
        }
        faults.extend(by_name!(
            Normal LogNormal Exponential Uniform Laplace Logistic Cauchy Gumbel Gamma Beta Weibull Pareto StudentT
            GeneralizedExtremeValue GeneralizedPareto VonMises Bernoulli Binomial Poisson Geometric NegativeBinomial
        ));
    }
    assert!(faults.is_empty(), "{faults:#?}");
}

/// Over many batches, errors in units of the standard error must have mean 0 and variance 1.
fn assert_calibrated<D: Fit + Distribution>(truth: D) {
    assert_calibrated_with(truth, &FitOptions::new());
}

fn assert_calibrated_with<D: Fit + Distribution>(truth: D, options: &FitOptions<'_>) {
    let data = truth.sample_keyed(&[600, 300], Key::new(1)).unwrap();
    let fit = D::fit_with(&data, ROWS, options).unwrap();
    assert!(fit.converged(), "{truth:?}");
    for (name, _) in truth.params() {
        let scores = (fit.param(&name).unwrap() - &truth.param(&name).unwrap()) / fit.standard_error(&name).unwrap();
        let (mean, spread) = (scores.mean().unwrap(), scores.std(1.0));
        assert!(mean.abs() < 0.25 && (spread - 1.0).abs() < 0.15, "{truth:?} {name}: mean {mean}, spread {spread}");
    }
}

#[test]
fn standard_errors_match_the_spread_of_the_estimates() -> Result<()> {
    assert_calibrated(Normal::new(1.0, 2.0)?);
    assert_calibrated(Laplace::new(1.0, 2.0)?);
    assert_calibrated(Gamma::new(2.5, 0.3)?);
    assert_calibrated(StudentT::new(2.5, -1.0, 0.5)?);
    // One search in place of three, which the comparison with SciPy covers.
    assert_calibrated_with(
        GeneralizedExtremeValue::new(10.0, 2.0, 0.2)?,
        &FitOptions::new().start("concentration", 0.0)?,
    );
    assert_calibrated(VonMises::new(0.5, 3.0)?);
    assert_calibrated(Geometric::new(0.2)?);
    assert_calibrated(NegativeBinomial::new(2.0, 0.7)?);
    assert_calibrated(Categorical::new([0.2, 0.5, 0.3])?);
    assert_calibrated(Dirichlet::new([0.4, 2.0, 7.0])?);
    assert_calibrated(MultivariateNormal::new([1.0, -2.0], [[2.0, 0.6], [0.6, 0.5]])?);
    Ok(())
}

#[test]
fn weights_count_as_repeats_and_zero_hides_a_value() -> Result<()> {
    let options = FitOptions::new().weights([[2, 1], [1, 1], [0, 0], [3, 1]])?;
    let weighted = Weibull::fit_with([[0.5], [1.5], [f64::NAN], [4.0]], ROWS, &options)?;
    let repeated = Weibull::fit([0.5, 0.5, 1.5, 4.0, 4.0, 4.0], ROWS)?;
    for name in ["scale", "concentration"] {
        assert_near(weighted.param(name)?[0], number(repeated.param(name)), 1e-9);
        assert_near(weighted.standard_error(name)?[0], number(repeated.standard_error(name)), 1e-6);
    }
    Ok(())
}

#[test]
fn fixed_parameters_stay_and_starts_do_not_matter() -> Result<()> {
    let data = array![[1.0, 2.0, 6.0], [2.0, 4.0, 12.0]];
    let fit =
        Gamma::fit_with(&data, Axis(1), &FitOptions::new().fixed("concentration", [3.0, 12.0])?.start("rate", 1e4)?)?;
    assert_near(fit.param("rate")?[0], 1.0, 1e-10);
    assert_near(fit.param("rate")?[1], 2.0, 1e-10);
    // The information for the rate is n a / rate².
    assert_near(fit.standard_error("rate")?[0], 1.0 / 3.0, 1e-7);
    assert_eq!(fit.standard_error("concentration")?.sum(), 0.0);

    let trials = Binomial::fit_with([3, 5], ROWS, &FitOptions::<f64>::new().fixed("total_count", 10)?)?;
    assert_eq!(number(trials.param("probs")), 0.4);
    let unseen = Categorical::fit_with([0, 1, 1, 1], ROWS, &FitOptions::<f64>::new().start("probs", [1, 1, 1])?)?;
    assert_eq!(unseen.param("probs")?, array![0.25, 0.75, 0.0].into_dyn());
    Ok(())
}

#[test]
fn an_element_with_no_maximum_is_flagged_and_the_others_fit() -> Result<()> {
    fn check<D: Fit>(bad: [f64; 6], good: [f64; 6]) {
        let fit = D::fit([bad, good], Axis(1)).unwrap();
        assert_eq!(
            fit.status().as_slice().unwrap(),
            [FitStatus::NoMaximum, FitStatus::Converged],
            "{}",
            std::any::type_name::<D>()
        );
    }
    let (constant, spread) = ([0.3; 6], [0.1, 0.2, 0.25, 0.3, 0.33, 0.9]);
    check::<Normal>(constant, spread);
    check::<Uniform>(constant, spread);
    check::<Logistic>(constant, spread);
    check::<Gumbel>(constant, spread);
    check::<Weibull>(constant, spread);
    check::<Pareto>(constant, spread);
    check::<VonMises>(constant, spread);
    check::<Gamma>(constant, spread);
    check::<Beta>(constant, spread);
    check::<Gamma>([0.0, 1.0, 2.0, 3.0, 4.0, 5.0], spread);
    check::<Exponential>([0.0; 6], spread);
    check::<Cauchy>([1.0, 1.0, 1.0, 1.0, 2.0, 3.0], spread);
    check::<StudentT>([1.0, 2.0, 3.0, 4.0, 5.0, 6.0], spread);
    check::<GeneralizedPareto>([0.0, 0.9, 0.95, 0.97, 0.99, 1.0], [0.1, 0.2, 0.5, 1.0, 3.0, 9.0]);
    check::<NegativeBinomial>([3.0, 4.0, 3.0, 4.0, 3.0, 4.0], [0.0, 1.0, 9.0, 2.0, 30.0, 4.0]);
    check::<Binomial>([0.0, 1.0, 9.0, 2.0, 30.0, 4.0], [3.0, 4.0, 3.0, 4.0, 3.0, 4.0]);
    let collinear = MultivariateNormal::fit([[0.1, 0.3], [0.2, 0.6], [0.7, 2.1]], ROWS)?;
    assert!(collinear.status()[[]] == FitStatus::NoMaximum && collinear.distribution().is_err());

    // An edge that is a valid parameter is a maximum.
    let never = Bernoulli::<f64>::fit([false; 4], ROWS)?;
    assert!(never.converged() && number(never.param("probs")) == 0.0 && number(never.standard_error("probs")).is_nan());
    Ok(())
}

#[test]
fn bad_data_is_an_error_that_names_the_index() -> Result<()> {
    let (value, options) = (ErrorKind::InvalidValue, FitOptions::<f64>::new);
    assert_fails(Normal::fit(Array1::<f64>::zeros(0), ROWS), value, "empty");
    assert_fails(Normal::fit([[1.0, 2.0], [f64::NAN, 3.0]], Axis(1)), value, "Normal fit: data[1, 0] is NaN");
    assert_fails(Gamma::fit([1.0, -2.0], ROWS), value, "data[1] is -2.0, but must be finite and not negative");
    assert_fails(Poisson::fit([1.5], ROWS), value, "whole number");
    assert_fails(Dirichlet::fit([[0.5, 0.5], [0.5, 0.6]], ROWS), value, "data[1] is [0.5, 0.6]");
    assert_fails(Normal::fit([1.0], Axis(1)), ErrorKind::Index, "axis 1");
    assert_fails(Normal::fit_with([1.0, 2.0], ROWS, &options().weights([1.0, -1.0])?), value, "weights[1] is -1.0");
    assert_fails(Normal::fit_with([1.0, 2.0], ROWS, &options().fixed("mu", 0.0)?), ErrorKind::Index, "\"mu\"");
    assert_fails(
        Normal::fit_with([1.0, 2.0], ROWS, &options().fixed("scale", -1.0)?),
        ErrorKind::InvalidParameter,
        "scale is -1",
    );
    assert_fails(Pareto::fit_with([3.0, 1.0], ROWS, &options().fixed("scale", 2.0)?), value, "data[1] is 1.0");
    assert_fails(Binomial::fit_with([3.0, 9.0], ROWS, &options().fixed("total_count", 5)?), value, "data[1] is 9.0");
    assert_fails(MultivariateNormal::fit([1.0, 2.0], ROWS), ErrorKind::Shape, "last axis");
    Ok(())
}

#[test]
fn fits_work_in_f32_and_ignore_the_number_of_threads() -> Result<()> {
    let data: ArrayD<f32> = Gamma::new(Array2::from_elem((3, 4), 2.0_f32), 1.0)?.sample_keyed(&[2000], Key::new(2))?;
    let on_threads = |threads| on_threads(threads, || Gamma::fit(&data, ROWS));
    let (one, many) = (on_threads(1)?, on_threads(5)?);
    assert_eq!(one.param("rate")?, many.param("rate")?);
    assert!(one.converged() && one.param("concentration")?.iter().all(|a| (a - 2.0).abs() < 0.25));
    Ok(())
}
