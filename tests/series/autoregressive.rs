//! Random walks and autoregressions.

use super::{assert_near, reference, wave};
use crate::assert_fails;
use ndprob::autodiff::check_gradient;
use ndprob::ndarray::{arr0, array, s};
use ndprob::prelude::*;
use ndprob::{ErrorKind, Result};

const COEFFICIENTS: [f64; 4] = [0.5, -0.3, 0.2, 0.35];

#[test]
fn a_walk_has_the_density_of_its_steps() -> Result<()> {
    let path = wave(&[1100]);
    let steps = Normal::new(0.3, 1.5)?.log_prob_sum(&path.slice(s![1..]) - &path.slice(s![..-1]))?;
    for (walk, start) in
        [(GaussianRandomWalk::new(0.3, 1.5, 1100)?, 0.0), (GaussianRandomWalk::from_start(0.3, 1.5, 7.0, 1100)?, 7.0)]
    {
        assert_near(&walk.log_prob(&path)?, &(Normal::new(start + 0.3, 1.5)?.log_prob(path[0])? + steps), 1e-13);
    }
    for scale in [1e-310, 1e300] {
        let found = GaussianRandomWalk::new(0.0, scale, 2)?.log_prob([scale, -scale])?;
        assert_near(&found, &[-2.5 - 2.0 * f64::ln(scale) - std::f64::consts::TAU.ln()], 1e-13);
    }
    Ok(())
}

#[test]
fn a_stationary_autoregression_matches_statsmodels() -> Result<()> {
    let of_length = |steps| Autoregressive::new(0.7, COEFFICIENTS, 1.5, steps);
    for row in reference("ar_log_prob") {
        assert_near(&of_length(row[0] as usize)?.log_prob(wave(&[row[0] as usize]))?, &row[1..], 1e-12);
    }
    assert_near(of_length(7)?.covariance()?.slice(s![0, ..]), &reference("ar_autocovariances")[0], 1e-13);
    let forecast = of_length(1200)?.forecast(wave(&[1200]), 6)?;
    assert_near(forecast.mean()?.iter().chain(&forecast.variance()?), &reference("ar_forecast")[0], 1e-12);
    Ok(())
}

#[test]
fn a_root_near_the_unit_circle_keeps_its_digits() -> Result<()> {
    let gap = 2f64.powi(-40);
    let d = Autoregressive::new(gap, [1.0 - gap], 1.0, 2)?;
    assert_near(&d.mean()?, &[1.0; 2], 1e-15);
    assert_near(&d.variance()?, &[1.0 / (gap * (2.0 - gap)); 2], 1e-15);
    Ok(())
}

#[test]
fn a_path_and_its_forecast_make_the_density_of_the_longer_path() -> Result<()> {
    let paths = wave(&[3, 9]);
    let (past, future) = (paths.slice(s![.., ..6]), paths.slice(s![.., 6..]));
    let walk = |steps| GaussianRandomWalk::new(0.3, [1.0, 2.0, 3.0], steps);
    assert_near(
        &(walk(6)?.log_prob(past)? + walk(6)?.forecast(past, 3)?.log_prob(future)?),
        &walk(9)?.log_prob(&paths)?,
        1e-14,
    );
    let d = |steps| Autoregressive::new(0.7, COEFFICIENTS, 1.5, steps);
    assert_near(&(d(6)?.log_prob(past)? + d(6)?.forecast(past, 3)?.log_prob(future)?), &d(9)?.log_prob(&paths)?, 1e-14);
    Ok(())
}

#[test]
fn gradients_match_differences() -> Result<()> {
    let (coefficients, history) = (array![[0.5, -0.3, 0.2], [1.2, -0.5, 0.1]], array![1.0, 2.0, 4.0]);
    let inputs = [arr0(0.7).into_dyn(), coefficients.into_dyn(), arr0(1.5).into_dyn(), history.into_dyn(), wave(&[6])];
    for steps in [2, 6] {
        check_gradient(&inputs, |tape, own| {
            let path = own[4].slice(s![..steps]);
            let all = [
                Autoregressive::new(own[0], own[1], own[2], steps)?.into_dyn(),
                Autoregressive::from_history(own[0], own[1], own[2], own[3], steps)?.into_dyn(),
                GaussianRandomWalk::from_start(own[0], own[2], own[3], steps)?.into_dyn(),
            ];
            let mut parts = Vec::new();
            for d in &all {
                let draws = tape.rsample_keyed(d, &[2], Key::new(1))?;
                parts
                    .extend([tape.log_prob(d, path)?, tape.entropy(d)?, tape.mean(d)?, draws].map(|own| own.flatten()));
            }
            Ok(tape.concatenate(ndprob::ndarray::Axis(0), &parts))
        })?;
    }
    // A long path is scored in stretches, whose gradients overlap.
    check_gradient(&[inputs[1].clone(), wave(&[530])], |tape, own| {
        tape.log_prob(&Autoregressive::new(0.7, own[0], 1.5, 530)?, own[1])
    })
}

#[test]
fn bad_parameters_get_errors_that_say_where() -> Result<()> {
    let stationary = |coefficients: [[f64; 2]; 2]| Autoregressive::new(0.0, coefficients, 1.0, 5);
    let words = "coefficients[1] are not stationary: the partial autocorrelation at lag 2 is -1.5";
    assert_fails(stationary([[0.5, 0.2], [0.0, -1.5]]), ErrorKind::InvalidParameter, words);
    for unit_root in [[0.5, 0.5], [0.3, 0.7], [1.9, -0.9], [-0.9, 0.1], [0.001, 0.999]] {
        assert_fails(
            stationary([unit_root, [0.0; 2]]),
            ErrorKind::InvalidParameter,
            "coefficients[0] are not stationary",
        );
    }
    assert_fails(Autoregressive::new(0.0, [f64::NAN], 1.0, 5), ErrorKind::InvalidParameter, "coefficients[0] is NaN");
    assert_fails(Autoregressive::new(0.0, vec![0.0; 5000], 1.0, 5), ErrorKind::TooLarge, "5000 coefficients");
    assert_fails(
        Autoregressive::from_history(0.0, [0.5; 3], 1.0, [1.0; 2], 5),
        ErrorKind::Shape,
        "history has shape [2]",
    );
    assert_fails(GaussianRandomWalk::new(0.0, 1.0, 0), ErrorKind::Shape, "steps is 0");
    assert_fails(GaussianRandomWalk::new(0.0, 1.0, usize::MAX), ErrorKind::TooLarge, "overflows");
    assert_fails(GaussianRandomWalk::new(0.0, 1.0, 3)?.forecast(1.0, 2), ErrorKind::Shape, "event shape [3]");
    assert_fails(
        Autoregressive::new(0.0, COEFFICIENTS, 1.0, 2)?.forecast([0.0; 2], 1),
        ErrorKind::Shape,
        "last 4 values",
    );
    Ok(())
}
