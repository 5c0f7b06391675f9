use crate::monte_carlo::{assert_close, assert_fails, reference};
use ndprob::Result;
use ndprob::monte_carlo::{chi_square_test, ks_test};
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
