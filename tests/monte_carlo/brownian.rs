use crate::monte_carlo::{assert_close, assert_fails};
use crate::on_threads;
use ndprob::Result;
use ndprob::monte_carlo::{Brownian, Construction, Estimator, Sobol};
use ndprob::ndarray::{Array2, Axis, array, s};
use ndprob::prelude::*;

const CONSTRUCTIONS: [Construction; 3] =
    [Construction::Increments, Construction::Bridge, Construction::PrincipalComponents];

/// The path of each coordinate by itself, in a row. Their products sum to the covariance.
fn responses(motion: &Brownian) -> Result<Array2<f64>> {
    // The standard normal cdf at 1 and at 0.
    let points =
        Array2::from_shape_fn(
            (motion.dim(), motion.dim()),
            |(i, j)| if i == j { 0.841_344_746_068_542_9 } else { 0.5 },
        );
    let paths = motion.transform_uniform(points)?;
    let width = paths.len() / motion.dim();
    Ok(paths.into_shape_with_order((motion.dim(), width)).unwrap())
}

#[test]
fn every_construction_has_exactly_the_covariance_of_brownian_motion() -> Result<()> {
    let even: Vec<_> = (1..=70).map(|step| f64::from(step) / 35.0).collect();
    let singular = array![[1.0, 2.0, 0.5], [2.0, 4.0, 1.0], [0.5, 1.0, 3.0]];
    for times in [&[0.7][..], &[0.0, 0.1, 0.15, 1.0, 1.01, 3.0, 8.0], &even] {
        for covariance in [array![[1.0]], array![[1.0, -0.6], [-0.6, 2.0]], singular.clone()] {
            for construction in CONSTRUCTIONS {
                let (own, motions) =
                    (responses(&Brownian::correlated(times, &covariance, construction)?)?, covariance.nrows());
                for ((i, j), found) in own.t().dot(&own).indexed_iter() {
                    let expected = times[i / motions].min(times[j / motions]) * covariance[[i % motions, j % motions]];
                    assert!((found - expected).abs() < 1e-12, "{construction:?} at {times:?}: {found} for {expected}");
                }
            }
        }
    }
    Ok(())
}

#[test]
fn the_first_coordinates_carry_what_each_construction_says() -> Result<()> {
    let times = [0.5, 1.0, 2.0, 4.0];
    let bridge = responses(&Brownian::new(times, Construction::Bridge)?)?;
    bridge.row(0).iter().zip(times).for_each(|(&found, time)| assert_close(found, time / 2.0, 1e-14));
    let increments = responses(&Brownian::new(times, Construction::Increments)?)?;
    assert!(increments.indexed_iter().all(|((coordinate, time), &own)| (own == 0.0) == (time < coordinate)));
    let components =
        responses(&Brownian::correlated(times, [[1.0, 0.6], [0.6, 1.0]], Construction::PrincipalComponents)?)?;
    let products = components.dot(&components.t());
    assert!(products.diag().iter().is_sorted_by(|a, b| a >= b), "{products}");
    assert!(products.indexed_iter().all(|((i, j), own)| i == j || own.abs() < 1e-13), "{products}");
    Ok(())
}

#[test]
fn keyed_paths_have_that_covariance_and_do_not_depend_on_rows_or_threads() -> Result<()> {
    let (times, key) = ([0.5, 1.0, 3.0_f64], Key::new(1));
    for construction in CONSTRUCTIONS {
        let motion = Brownian::new(times, construction)?;
        let found =
            Estimator::new(key).covariances().run(400_000, |rows, key| motion.sample_rows(rows, key))?.covariance()?;
        // These entries have relative standard errors of up to 0.0042.
        found.indexed_iter().for_each(|(at, &own)| assert_close(own, times[at[0].min(at[1])], 0.018));
        let whole = on_threads(3, || motion.sample_rows(0..50_000, key))?;
        assert_eq!(whole, on_threads(1, || motion.sample_rows(0..50_000, key))?);
        for rows in [7..8, 49_001..49_030] {
            assert_eq!(motion.sample_rows(rows.clone(), key)?, whole.slice(s![rows, ..]).into_dyn());
        }
    }
    Ok(())
}

#[test]
fn a_bridge_or_components_make_sobol_points_far_better_on_a_long_path() -> Result<()> {
    let times: Vec<_> = (1..=64).map(|step| f64::from(step) / 64.0).collect();
    // The mean m of a path is normal, and E exp(−m²) is 1 / √(1 + 2 Var m).
    let exact = 1.0 / (1.0 + 2.0 * 65.0 * 129.0 / (6.0 * 64.0 * 64.0_f64)).sqrt();
    let mut errors = Vec::new();
    for construction in CONSTRUCTIONS {
        let motion = Brownian::new(&times, construction)?;
        let estimate = Sobol::new(64)?.integrate(1024, 16, Key::new(2), |points| {
            Ok((-motion.transform_uniform(points)?.mean_axis(Axis(1)).unwrap().pow2()).exp())
        })?;
        errors.push(estimate.standard_error().item()?);
        assert!((estimate.mean().item()? - exact).abs() < 4.0 * errors[errors.len() - 1], "{construction:?}");
    }
    // Each construction has under a tenth of the variance of the one before it.
    assert!(errors.is_sorted_by(|before, own| before * before > 10.0 * own * own), "{errors:?}");
    Ok(())
}

#[test]
fn bad_times_covariances_and_points_are_named() -> Result<()> {
    for construction in CONSTRUCTIONS {
        assert_fails(Brownian::new([1.0, 2.0, 2.0], construction), "times[2] is 2, but must be above 2");
        assert_fails(Brownian::new([-1.0, 2.0], construction), "times[0] is -1");
        assert_fails(Brownian::new([0.0], construction), "a time after 0");
        assert_fails(Brownian::correlated([1.0], [[1.0, 2.0], [2.0, 1.0]], construction), "eigenvalue -");
        assert_fails(Brownian::correlated([1.0], [[1.0, 0.5], [0.0, 1.0]], construction), "not symmetric");
        let motion = Brownian::new([1.0, 2.0], construction)?;
        assert_fails(motion.transform_uniform([0.5, 1.0]), "points[1] is 1");
        assert_fails(motion.transform_uniform([0.5]), "must end with 2");
        assert_eq!(motion.sample_rows(0..0, Key::new(1))?.shape(), [0, 2]);
    }
    let uneven: Vec<_> = (1..=2000).map(|step| f64::from(step).sqrt()).collect();
    assert_fails(Brownian::new(uneven, Construction::PrincipalComponents), "at most 1024 uneven times");
    Ok(())
}
