//! Series whose parameters are a model's.

use super::{assert_near, wave};
use crate::assert_fails;
use ndprob::model::{MaximizeOptions, MaximumStatus, Model};
use ndprob::ndarray::Axis;
use ndprob::prelude::*;
use ndprob::{ErrorKind, Result};

#[test]
fn a_model_observes_a_path_with_gaps_only_where_the_family_allows_them() -> Result<()> {
    let mut path = wave(&[40, 1]);
    path[[5, 0]] = f64::NAN;
    let model = Model::new(|m| {
        let variance = m.free("variance", &[1, 1], Constraint::positive())?;
        m.observe("y", LinearGaussianStateSpace::new(0.0, [[4.0]], [[1.0]], variance, [[1.0]], [[0.5]], 40)?, &path)
    })?;
    let plain =
        LinearGaussianStateSpace::new(0.0, [[4.0]], [[1.0]], [[1.0]], [[1.0]], [[0.5]], 40)?.log_prob_grad(&path)?;
    let mut slope = [0.0];
    // At position 0 the variance is 1, and the logarithm of its Jacobian is 0 with slope 1.
    assert_near(&[model.log_density_grad(&[0.0], &mut slope)?], &[plain.log_prob()], 1e-14);
    assert_near(&slope, &[plain.param("transition_covariance")?[[0, 0]] + 1.0], 1e-14);
    let walk = Model::new(|m| m.observe("y", GaussianRandomWalk::new(0.0, 1.0, 40)?, path.index_axis(Axis(1), 0)));
    assert_fails(walk, ErrorKind::InvalidValue, "NaN at index [5]");
    Ok(())
}

#[test]
fn maximum_likelihood_recovers_an_autoregression_and_a_chain() -> Result<()> {
    let (coefficients, transition, locs) = ([1.2, -0.4], [[0.9, 0.1], [0.3, 0.7]], [-1.0, 2.0]);
    let path = Autoregressive::new(0.0, coefficients, 1.0, 2000)?.sample_keyed(&[], Key::new(1))?;
    let switching =
        HiddenMarkov::new([0.5; 2], transition, Normal::new(locs, 1.0)?, 2000)?.sample_keyed(&[], Key::new(2))?;
    let model = Model::new(|m| {
        let d = Autoregressive::new(0.0, m.free("coefficients", &[2], Constraint::real())?, 1.0, 2000)?;
        m.predict("next", d.forecast(&path, 3)?)?;
        m.observe("x", d, &path)?;
        let (moves, locs) =
            (m.free("transition", &[2, 2], Constraint::simplex())?, m.free("locs", &[2], Constraint::ordered())?);
        m.observe("y", HiddenMarkov::new([0.5; 2], moves, Normal::new(locs, 1.0)?, 2000)?, &switching)
    })?;
    let best = model.maximize(&MaximizeOptions::new())?;
    assert_eq!(best.status(), MaximumStatus::Converged);
    for (name, truth) in
        [("coefficients", &coefficients[..]), ("transition", transition.as_flattened()), ("locs", &locs)]
    {
        for ((found, error), truth) in best.get(name)?.iter().zip(best.standard_error(name)?).zip(truth) {
            assert!((found - truth).abs() < 4.0 * error && *error < 0.06, "{name}: {found} ± {error} for {truth}");
        }
    }
    let outside = model.log_density_grad(&[0.5, 0.7, 0.0, 0.0, 0.0, 0.0], &mut [0.0; 6]);
    assert_fails(outside, ErrorKind::InvalidParameter, "not stationary");
    Ok(())
}

#[test]
fn a_walk_is_a_prior_on_a_path() -> Result<()> {
    let model = Model::new(|m| {
        let level = m.param("level", GaussianRandomWalk::new(0.0, 0.5, 20)?)?;
        m.observe("y", Normal::new(level, 2.0)?, wave(&[20]))
    })?;
    // The mode of the posterior is what Kalman's smoother finds.
    let same = LinearGaussianStateSpace::new(0.0, [[0.25]], [[1.0]], [[0.25]], [[1.0]], [[4.0]], 20)?;
    assert_near(model.maximize(&MaximizeOptions::new())?.get("level")?, &same.smooth(wave(&[20, 1]))?.0, 1e-6);
    Ok(())
}

#[cfg(feature = "plot")]
#[test]
fn a_forecast_is_drawn_as_two_bands_after_a_line_with_gaps() -> Result<()> {
    let file = tempfile::NamedTempFile::new().unwrap();
    for steps in [1, 8] {
        ndprob::plot::forecast(file.path(), "y", [1.0, 2.0, f64::NAN, 3.0], wave(&[50, steps]))?;
        let svg = std::fs::read_to_string(file.path()).unwrap();
        assert_eq!(["<polygon", "<circle", "NaN"].map(|part| svg.matches(part).count()), [2, 1, 0]);
    }
    assert_fails(ndprob::plot::forecast(file.path(), "y", [1.0], wave(&[50])), ErrorKind::Shape, "[paths, steps]");
    assert_fails(
        ndprob::plot::forecast(file.path(), "y", [f64::INFINITY], wave(&[5, 2])),
        ErrorKind::InvalidValue,
        "not finite",
    );
    Ok(())
}
