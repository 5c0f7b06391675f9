use crate::monte_carlo::{assert_close, assert_fails, reference};
use ndprob::Result;
use ndprob::monte_carlo::{ControlVariates, Estimator, Sobol, antithetic, ks_test, latin_hypercube, uniform_points};
use ndprob::ndarray::{Array1, Array2, ArrayView1, Axis, array, s};
use ndprob::prelude::*;
use std::f64::consts::E;

/// Π exp(u) / (e − 1), whose integral is 1.
fn smooth(points: &Array2<f64>) -> Result<Array1<f64>> {
    Ok(points.map_axis(Axis(1), |point| point.iter().map(|u| u.exp() / (E - 1.0)).product()))
}

fn fills_every_cell(cells: impl Iterator<Item = usize>) -> bool {
    let mut cells: Vec<_> = cells.collect();
    cells.sort_unstable();
    cells.iter().copied().eq(0..cells.len())
}

fn is_stratified(axis: ArrayView1<'_, f64>) -> bool {
    fills_every_cell(axis.iter().map(|u| (u * axis.len() as f64) as usize))
}

#[test]
fn plain_sobol_points_equal_scipys() -> Result<()> {
    for row in reference("sobol") {
        let [dim, first, count] = [0, 1, 2].map(|i| row[i] as usize);
        let points = Sobol::new(dim)?.points(first..first + count)?;
        let sum: u128 = points.iter().zip(1..).map(|(u, place)| (u * 2f64.powi(32)) as u128 * place).sum();
        assert_eq!(sum % ((1 << 53) - 111), row[3] as u128, "{count} points from {first} in {dim} dimensions");
    }
    Ok(())
}

#[test]
fn scrambled_points_stay_a_net_up_to_the_last_point() -> Result<()> {
    let sobol = Sobol::new(7)?.scrambled(Key::new(1));
    for first in [0, 5 << 10, (1 << 32) - 1024] {
        let points = sobol.points(first..first + 1024)?;
        assert!(points.columns().into_iter().all(is_stratified), "from {first}");
        for across in (0..=10).map(|bits| 1 << bits) {
            let cell = |u: f64, cells: usize| (u * cells as f64) as usize;
            let cells = points.rows().into_iter().map(|p| cell(p[0], across) + across * cell(p[1], 1024 / across));
            assert!(fills_every_cell(cells), "from {first}, {across} cells across");
        }
    }
    Ok(())
}

#[test]
fn any_range_of_points_is_a_slice_of_the_whole() -> Result<()> {
    for dim in [1, 3, 600] {
        let (sobol, key) = (Sobol::new(dim)?.scrambled(Key::new(2)), Key::new(2));
        assert_eq!(sobol.points(333..1100)?, sobol.points(0..1200)?.slice(s![333..1100, ..]));
        assert_eq!(uniform_points(333..1100, dim, key)?, uniform_points(0..1200, dim, key)?.slice(s![333..1100, ..]));
    }
    Ok(())
}

#[test]
fn each_scrambled_point_is_uniform() -> Result<()> {
    let sobol = Sobol::new(2)?;
    let points = (0..4000).map(|seed| sobol.scrambled(Key::new(seed)).points(5..6)).collect::<Result<Vec<_>>>()?;
    // The difference is uniform only if the axes are scrambled independently.
    for level in [|p: &Array2<f64>| p[[0, 0]], |p: &Array2<f64>| (p[[0, 0]] - p[[0, 1]]).rem_euclid(1.0)] {
        let normal = Normal::new(0.0, 1.0)?;
        assert!(ks_test(normal.icdf(points.iter().map(level).collect::<Vec<_>>())?, &normal)?.p_value > 0.001);
    }
    Ok(())
}

#[test]
fn the_error_of_a_smooth_integral_falls_faster_than_one_over_n() -> Result<()> {
    let error = |points| -> Result<f64> {
        let estimate = Sobol::new(3)?.integrate(points, 32, Key::new(3), smooth)?;
        Ok((estimate.variance().item()? + (estimate.mean().item()? - 1.0).powi(2)).sqrt())
    };
    // A nested scramble approaches 1.5, where a mere shift gives 1 at best.
    let order = (error(1 << 7)? / error(1 << 15)?).log2() / 8.0;
    assert!(order > 1.2, "the error falls as n^-{order}");
    Ok(())
}

#[test]
fn intervals_from_scrambles_cover_the_truth_95_times_in_100() -> Result<()> {
    let (sobol, mut covered) = (Sobol::new(3)?, 0);
    for seed in 0..1000 {
        let (low, high) = sobol.integrate(64, 16, Key::new(seed), smooth)?.interval(0.95)?;
        covered += usize::from((low.item()?..high.item()?).contains(&1.0));
    }
    assert!((927..=973).contains(&covered), "{covered} of 1,000");
    Ok(())
}

#[test]
fn latin_hypercubes_stratify_each_axis_independently() -> Result<()> {
    let points = latin_hypercube(10_000, 3, Key::new(4))?;
    assert!(points.columns().into_iter().all(is_stratified));
    let correlation = 12.0 * (points.column(0).dot(&points.column(2)) / 1e4 - 0.25);
    assert!(correlation.abs() < 0.035, "the axes have correlation {correlation}");
    Ok(())
}

#[test]
fn antithetic_pairs_and_controls_leave_the_variance_that_theory_gives() -> Result<()> {
    let (key, variance) = (Key::new(5), (E * E - 1.0) / 2.0 - (E - 1.0).powi(2));
    let paired =
        Estimator::new(key).run(100_000, |rows, key| antithetic(&uniform_points(rows, 1, key)?, |u| Ok(u.exp())))?;
    assert_close(paired.variance()[0], (variance + E - (E - 1.0).powi(2)) / 2.0, 0.015);
    assert_close(paired.mean()[0], E - 1.0, 4e-4);

    let pilot = uniform_points(0..10_000, 1, key.child(0))?;
    let control = ControlVariates::fit(pilot.column(0).exp(), &pilot, 0.5)?;
    let adjusted = Estimator::new(key).run(100_000, |rows, key| {
        let u = uniform_points(rows, 1, key)?;
        control.adjust(u.column(0).exp(), &u)
    })?;
    assert_close(adjusted.variance().item()?, variance - 3.0 * (3.0 - E).powi(2), 0.015);
    assert_close(adjusted.mean().item()?, E - 1.0, 4e-4);
    Ok(())
}

#[test]
fn controls_of_very_different_scales_are_recovered() -> Result<()> {
    let controls = uniform_points(0..50, 2, Key::new(6))?.dot(&array![[1e-9, 1e9], [0.0, 1e9]]);
    let values = controls.dot(&array![2e9, -3e-9]) + 7.0;
    let control = ControlVariates::fit(&values, &controls, [0.5e-9, 1e9])?;
    assert_close(control.coefficients()[1], -3e-9, 1e-12);
    control.adjust(&values, &controls)?.iter().for_each(|&value| assert_close(value, 5.0, 1e-12));
    Ok(())
}

#[test]
fn bad_sizes_and_controls_are_errors() -> Result<()> {
    let key = Key::new(7);
    assert_fails(Sobol::new(0), "at least one dimension");
    assert_fails(Sobol::new(Sobol::MAX_DIM + 1), "21202 dimensions");
    assert_fails(Sobol::new(1)?.points(1 << 32..(1 << 32) + 1), "2^32");
    assert_fails(Sobol::new(1)?.integrate(8, 1, key, smooth), "2 scrambles");
    assert_fails(latin_hypercube(1 << 40, 1 << 18, key), "cannot allocate");
    assert_fails(antithetic(&array![[1.5]], smooth), "points[0, 0] is 1.5");
    assert_fails(ControlVariates::fit([1.0, 2.0, 4.0], [3.0; 3], 3.0), "constant");
    assert_fails(ControlVariates::fit([1.0, 2.0, 4.0], [[0.1, 0.3], [0.2, 0.6], [0.7, 2.1]], [0.0; 2]), "combination");
    assert_fails(ControlVariates::fit([1.0, 2.0], [1.0, f64::NAN], 0.0), "controls[1] is NaN");
    assert_fails(ControlVariates::fit([1.0, 2.0], [1.0; 3], 0.0), "[2] and [3]");
    Ok(())
}
