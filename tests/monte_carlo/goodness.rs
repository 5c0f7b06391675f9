use crate::monte_carlo::{assert_close, assert_fails, reference};
use ndprob::Result;
use ndprob::monte_carlo::{
    Distance, anderson_darling_test, chi_square_test, cramer_von_mises_test, ks_test, two_sample_ks_test,
};
use ndprob::prelude::*;

#[test]
fn ks_p_values_match_scipy() -> Result<()> {
    let normal = Normal::new(0.0, 1.0)?;
    for row in reference("ks") {
        let (n, distance, expected) = (row[0], row[1], row[2]);
        for sign in [1.0, -1.0] {
            // Evenly spaced levels, moved up so that the first is `distance`.
            let levels: Vec<f64> = (0..n as usize).map(|i| (distance + i as f64 / n).min(1.0)).collect();
            let test = ks_test(normal.icdf(levels)? * sign, &normal)?;
            assert_close(test.statistic, distance, 1e-12);
            let allowed = if n <= 2500.0 || expected < 5e-4 { 1e-8 * expected } else { 2e-5 };
            assert!((test.p_value - expected).abs() <= allowed, "{test:?} for {row:?}");
        }
    }
    Ok(())
}

#[test]
fn chi_square_matches_scipy_and_ignores_impossible_bins() -> Result<()> {
    let data: Vec<f64> = [(0.0, 30), (1.0, 25), (2.0, 20), (3.0, 15), (9.0, 10)].map(|(x, n)| vec![x; n]).concat();
    let (poisson, edges) = (Poisson::new(1.5)?, [-1.0, 0.0, 1.0, 1.5, 2.0, 3.0]);
    for row in reference("chi_square") {
        let test = chi_square_test(&data, &poisson, edges, row[0] as usize)?;
        assert_close(test.statistic, row[1], 1e-12);
        assert_close(test.p_value, row[2], 1e-12);
    }
    assert_eq!(chi_square_test([-2.0, 1.0], &poisson, edges, 0)?.p_value, 0.0);
    Ok(())
}

#[test]
fn each_datum_may_have_its_own_parameters() -> Result<()> {
    let right = Normal::new([0.0, 10.0], 1.0)?;
    let data = right.sample_rows(0..10_000, Key::new(1))?;
    assert!(ks_test(&data, &right)?.p_value > 0.001);
    assert!(ks_test(&data, &Normal::new([0.0, 10.15], 1.0)?)?.p_value < 1e-6);
    Ok(())
}

#[test]
fn tests_without_a_meaning_are_errors() -> Result<()> {
    let normal = Normal::new(0.0, 1.0)?;
    assert_fails(ks_test([1.0], &Poisson::new(1.5)?), "not a continuous");
    assert_fails(ks_test([1.0, f64::NAN], &normal), "data[1] is NaN");
    assert_fails(ks_test(Vec::<f64>::new(), &normal), "no data");
    assert_fails(chi_square_test([1.0], &normal, [1.0, 0.0], 0), "must increase");
    assert_fails(chi_square_test([1.0], &normal, [0.0], 1), "no degree of freedom");
    assert_fails(chi_square_test([1.0], &Normal::new([0.0; 2], 1.0)?, [0.0, 1.0], 0), "shapes [2]");
    Ok(())
}

/// Data that NumPy can make too.
fn waves(len: u32, shape: impl Fn(f64) -> f64) -> Vec<f64> {
    (0..len).map(|i| shape((1.0 + 2.3 * f64::from(i)).sin())).collect()
}

#[test]
fn quadratic_tests_match_scipy() -> Result<()> {
    let (data, normal) = (waves(60, |x| 1.6 * x), Normal::new(0.0, 1.0)?);
    let tests = [cramer_von_mises_test(&data, &normal)?, anderson_darling_test(&data, &normal)?];
    for (test, (statistic, p_value)) in tests.iter().zip([(0.4467159133248317, 0.054202), (3.202613233333267, 0.02179)])
    {
        assert_close(test.statistic, statistic, 1e-12);
        assert!((test.p_value - p_value).abs() < 0.05 / 60.0, "{test:?}");
    }
    Ok(())
}

#[test]
fn the_two_sample_test_matches_scipy() -> Result<()> {
    let (x, y) = (|x: f64| 1.6 * x, |x: f64| 2.0 * x.powi(3) + 0.3);
    for (first, second, statistic, p_value) in [
        (waves(60, x), waves(45, y), 2.0 / 9.0, 0.13872209324195223),
        (waves(60, x), waves(45, |own| y(own) + 3.0), 8.0 / 9.0, 8.344833505474117e-22),
        (waves(60, |own| x(own).round()), waves(45, |own| y(own).round()), 0.21666666666666667, 0.15788642934383956),
        (waves(9000, |x| x), waves(7000, |x| 1.002 * x + 0.003), 0.031857142857142806, 0.0006598107811333493),
    ] {
        let test = two_sample_ks_test(first, second)?;
        assert_close(test.statistic, statistic, 1e-12);
        assert!((test.p_value / p_value - 1.0).abs() < 1e-9, "{test:?}");
    }
    Ok(())
}

#[test]
fn bootstrap_p_values_match_scipy() -> Result<()> {
    let data = waves(40, f64::exp);
    let fit = Gamma::fit(&data, ndprob::ndarray::Axis(0))?;
    for (distance, statistic, p_value) in [
        (Distance::KolmogorovSmirnov, 0.12627934517091063, 0.1205_f64),
        (Distance::CramerVonMises, 0.17354197456305656, 0.01397),
        (Distance::AndersonDarling, 1.213328867057328, 0.00373),
    ] {
        let test = fit.bootstrap_test(&data, distance, 9999, Key::new(1))?;
        assert_close(test.statistic, statistic, 1e-8);
        assert!((test.p_value - p_value).abs() < 3.5 * (p_value / 9999.0).sqrt(), "{test:?}");
    }
    Ok(())
}
