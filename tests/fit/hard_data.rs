//! Data far from the origin, in groups, or on an edge. The expected values are mpmath's, by Newton's method at 60 digits.

use super::{ROWS, assert_near, number};
use crate::assert_fails;
use ndprob::prelude::*;
use ndprob::{ErrorKind, Fit, Result};

/// `parameters` gives each one's name, estimate and standard error.
#[track_caller]
fn assert_fit<D: Fit>(data: impl Iterator<Item = f64>, log_likelihood: f64, parameters: &[(&str, f64, f64)]) {
    let fit = D::fit(data.collect::<Vec<_>>(), ROWS).unwrap();
    assert_eq!(fit.status()[[]], FitStatus::Converged);
    assert_near(fit.log_likelihood().sum(), log_likelihood, 1e-8);
    for &(name, estimate, error) in parameters {
        let found = number(fit.param(name));
        assert!((found - estimate).abs() < 1e-3 * error, "{name} is {found}, not {estimate}");
        assert_near(number(fit.standard_error(name)), error, 1e-3);
    }
}

fn steps(first: f64, step: f64, count: u8) -> impl Iterator<Item = f64> {
    (0..count).map(move |i| first + step * f64::from(i))
}

#[test]
fn data_far_from_the_origin_fits() {
    let expected = [("concentration", 121213212123.0, 5.4208196e10), ("rate", 121212.666666, 54207.952)];
    assert_fit::<Gamma>(steps(1e6, 1.0, 10), -24.7404513338, &expected);
    let expected = [("scale", 1700003831.87, 165.87848), ("concentration", 1085253.0286, 84050.346)];
    assert_fit::<Weibull>(steps(1.7e9, 60.0, 100), -890.677507577, &expected);
    let expected = [("loc", 1.7e12 + 3.25135203102, 1.2359498), ("scale", 2.61984762588, 0.9624171)];
    assert_fit::<Gumbel>([1.0, 2.0, 4.0, 8.0, 9.0].map(|x| 1.7e12 + x).into_iter(), -12.7711877378, &expected);
    let expected = [("total_count", 12281051.1598, 5559673.3), ("probs", 0.987873334045, 0.0054232099)];
    assert_fit::<NegativeBinomial>(steps(1e9, 1e5, 10), -139.869706006, &expected);
}

#[test]
fn tight_shares_fit() -> Result<()> {
    let shares = || steps(0.25, 0.5_f64.powi(24), 10);
    let expected =
        [("concentration1", 1.59929250015e12, 7.1522535e11), ("concentration0", 4.79787063705e12, 2.145673e12)];
    assert_fit::<Beta>(shares(), 141.614872001, &expected);
    let fit = Dirichlet::fit(shares().map(|x| [x, 1.0 - x]).collect::<Vec<_>>(), ROWS)?;
    assert!(fit.converged());
    assert_near(fit.param("concentration")?[0], expected[0].1, 1e-3);
    assert_near(fit.standard_error("concentration")?[0], expected[0].2, 1e-3);
    Ok(())
}

#[test]
fn shifting_the_data_shifts_a_location_and_nothing_else() -> Result<()> {
    fn check<D: Fit>() -> Result<()> {
        let offsets = [1.0, 2.0, 2.5, 3.0, 3.25, 4.0, 5.0, 8.0, 9.0, 30.0];
        let (near, far) = (D::fit(offsets, ROWS)?, D::fit(offsets.map(|x| x - 1.7e12), ROWS)?);
        assert!(near.converged() && far.converged(), "{}", std::any::type_name::<D>());
        assert_near(number(far.param("loc")) + 1.7e12, number(near.param("loc")), 1e-4);
        assert_near(number(far.standard_error("scale")), number(near.standard_error("scale")), 1e-5);
        Ok(())
    }
    check::<Logistic>()?;
    check::<Cauchy>()?;
    check::<StudentT>()?;
    check::<GeneralizedExtremeValue>()?;
    check::<GeneralizedPareto>()
}

#[test]
fn a_student_t_finds_the_higher_peak_at_one_of_two_groups() -> Result<()> {
    let expected = [("df", 0.245515945835, 0.062714934), ("scale", 3.13096625814, 1.6560705)];
    assert_fit::<StudentT>(steps(0.0, 1.0, 10).chain(steps(1000.0, 1.0, 10)), -141.865819682, &expected);
    Ok(())
}

#[test]
fn an_unbounded_likelihood_gives_nothing_that_could_win_a_comparison() {
    fn check<D: Fit + std::fmt::Debug>(data: &[f64]) {
        let fit = D::fit(data, ROWS).unwrap();
        let found = (fit.status()[[]], fit.log_likelihood()[[]]);
        assert_eq!(found, (FitStatus::NoMaximum, f64::NEG_INFINITY), "{}", std::any::type_name::<D>());
        assert_fails(fit.distribution(), ErrorKind::InvalidParameter, "");
    }
    check::<Gamma>(&[0.0, 1.0, 2.0, 5.0]);
    check::<Weibull>(&[0.0, 1.0, 2.0, 5.0]);
    check::<Beta>(&[0.1, 0.2, 0.5, 1.0]);
    check::<Normal>(&[2.0; 4]);
    check::<Cauchy>(&[1.0, 1.0, 1.0, 1.0, 2.0, 3.0]);
    check::<GeneralizedPareto>(&[0.0, 0.9, 0.95, 0.97, 0.99, 1.0]);
}
