//! Linear Gaussian state-space models.

use super::{assert_near, reference, wave};
use crate::assert_fails;
use ndprob::autodiff::check_gradient;
use ndprob::ndarray::{ArrayD, Axis, array, s, stack};
use ndprob::prelude::*;
use ndprob::{ErrorKind, Result};

/// The reference's model. Its transition's covariance is singular.
pub fn parameters() -> [ArrayD<f64>; 6] {
    [
        array![1.0, -1.0, 0.5].into_dyn(),
        array![[2.0, 0.3, 0.0], [0.3, 1.0, -0.4], [0.0, -0.4, 3.0]].into_dyn(),
        array![[0.9, 0.3, 0.0], [-0.2, 0.7, 0.1], [0.0, 0.4, -0.5]].into_dyn(),
        array![[1.0, 0.5, 0.0], [0.5, 0.25, 0.0], [0.0, 0.0, 0.3]].into_dyn(),
        array![[1.0, 0.0, 0.5], [0.2, -1.0, 0.0]].into_dyn(),
        array![[0.6, 0.2], [0.2, 0.9]].into_dyn(),
    ]
}

fn model([a, b, c, d, e, f]: [ArrayD<f64>; 6], steps: usize) -> Result<LinearGaussianStateSpace<'static>> {
    LinearGaussianStateSpace::new(a, b, c, d, e, f, steps)
}

fn path_with_gaps() -> ArrayD<f64> {
    let mut path = wave(&[300, 2]);
    [0, 7, 10, 11, 255, 256, 257, 598].iter().for_each(|at| path[[at / 2, at % 2]] = f64::NAN);
    path
}

#[test]
fn the_likelihood_filter_smoother_and_forecast_match_statsmodels() -> Result<()> {
    let (d, path) = (model(parameters(), 300)?, path_with_gaps());
    assert_near(&d.log_prob(&path)?, &reference("kalman_log_prob")[0], 1e-13);
    for (name, (means, covariances)) in [("kalman_filtered", d.filter(&path)?), ("kalman_smoothed", d.smooth(&path)?)] {
        assert_eq!((means.shape(), covariances.shape()), (&[300, 3][..], &[300, 3, 3][..]));
        for row in reference(name) {
            let [mean, covariance] = [&means, &covariances].map(|all| all.index_axis(Axis(0), row[0] as usize));
            assert_near(mean.iter().chain(&covariance), &row[1..], 1e-12);
        }
    }
    let forecast = d.forecast(&path, 3)?;
    for (step, row) in reference("kalman_forecast").iter().enumerate() {
        assert_near(forecast.mean()?.slice(s![step, ..]), &row[..2], 1e-12);
        assert_near(forecast.covariance()?.slice(s![step, .., step, ..]), &row[2..], 1e-12);
    }
    Ok(())
}

#[test]
fn a_very_vague_first_state_loses_no_digits() -> Result<()> {
    let d = LinearGaussianStateSpace::new(0.0, [[1e20]], [[1.0]], [[0.2]], [[1.0]], [[0.7]], 20)?;
    assert_near(&d.log_prob(wave(&[20, 1]))?, &reference("vague_level")[0], 1e-13);
    Ok(())
}

#[test]
fn an_autoregression_seen_without_noise_forecasts_as_itself() -> Result<()> {
    let (d, path) = (Autoregressive::new(0.0, [0.5, -0.3, 0.2], 1.5, 30)?, wave(&[30]));
    let first = d.covariance()?.slice_move(s![..3, ..3]);
    let (transition, moves) =
        ([[0.5, -0.3, 0.2], [1.0, 0.0, 0.0], [0.0, 1.0, 0.0]], [[2.25, 0.0, 0.0], [0.0; 3], [0.0; 3]]);
    let lags = LinearGaussianStateSpace::new(0.0, first, transition, moves, [[1.0, 0.0, 0.0]], [[0.0]], 30)?;
    assert_near(&lags.log_prob(wave(&[30, 1]))?, &d.log_prob(&path)?, 1e-13);
    let (found, expected) = (lags.forecast(wave(&[30, 1]), 4)?, d.forecast(&path, 4)?);
    assert_near(&found.mean()?, &expected.mean()?, 1e-13);
    assert_near(&found.covariance()?, &expected.covariance()?, 1e-13);
    Ok(())
}

#[test]
fn gaps_in_one_path_do_not_depend_on_the_paths_beside_it() -> Result<()> {
    let (d, gaps) = (model(parameters(), 300)?, path_with_gaps());
    let paths = stack![Axis(0), gaps, &gaps * f64::NAN, &gaps * f64::INFINITY];
    assert_eq!(d.log_prob(&paths)?.into_flat().to_vec(), [d.log_prob(&gaps)?.item()?, 0.0, f64::NEG_INFINITY]);
    let slopes = d.log_prob_grad(&gaps)?;
    assert!(slopes.value().iter().zip(&gaps).all(|(&slope, own)| (slope == 0.0) == own.is_nan()));
    assert_fails(d.smooth(&paths), ErrorKind::InvalidValue, "path[2, 0, 1] is inf");
    Ok(())
}

#[test]
fn gradients_match_differences() -> Result<()> {
    let (inputs, gaps) = ([&parameters()[..], &[wave(&[4, 2])]].concat(), path_with_gaps());
    check_gradient(&inputs, |tape, own| {
        // A covariance stays one when its root moves, and a root of two columns keeps it singular.
        let [initial, moves, errors] = [own[1], own[3].slice(s![.., 1..]), own[5]].map(|root| root.matmul(root.t()));
        let d = |steps| LinearGaussianStateSpace::new(own[0], initial, own[2], moves, own[4], errors, steps);
        let (short, long) = (d(4)?, d(300)?);
        let draws = tape.rsample_keyed(&short, &[2], Key::new(1))?;
        let parts = [
            tape.log_prob(&long, &gaps)?,
            tape.log_prob(&short, own[6])?,
            tape.entropy(&short)?,
            tape.mean(&short)?,
            draws,
        ];
        Ok(tape.concatenate(Axis(0), &parts.map(|own| own.flatten())))
    })
}

#[test]
fn bad_matrices_get_errors_that_say_where() {
    let with = |changes: &[(usize, ArrayD<f64>)]| {
        let mut own = parameters();
        changes.iter().for_each(|(place, matrix)| own[*place] = matrix.clone());
        model(own, 3)
    };
    let invalid = ErrorKind::InvalidParameter;
    let indefinite = array![[[1.0, 0.0], [0.0, 1.0]], [[1.0, 1.001], [1.001, 1.0]]].into_dyn();
    let words = "observation_covariance[1] is not positive semidefinite: its factorisation fails at row 1";
    assert_fails(with(&[(5, indefinite)]), invalid, words);
    assert_fails(with(&[(5, array![[0.0, 1.0], [1.0, 0.0]].into_dyn())]), invalid, "not positive semidefinite");
    assert_fails(with(&[(5, array![[1.0, 0.5], [0.0, 1.0]].into_dyn())]), invalid, "is not symmetric");
    assert_fails(with(&[(3, ArrayD::zeros(vec![3, 3])), (5, ArrayD::zeros(vec![2, 2]))]), invalid, "no density");
    assert_fails(
        with(&[(4, ArrayD::ones(vec![2, 2]))]),
        ErrorKind::Shape,
        "observation has shape [2, 2], but must end with [2, 3]",
    );
    assert_fails(with(&[(2, ArrayD::ones(vec![3]))]), ErrorKind::Shape, "transition has shape [3]");
}

#[test]
fn an_empty_transition_with_a_vast_side_is_refused() {
    let (vast, one) = (ArrayD::<f64>::zeros(vec![0, 1 << 47, 1]), [[1.0]]);
    assert_fails(LinearGaussianStateSpace::new(0.0, one, &vast, one, one, one, 1), ErrorKind::Shape, "must end with");
}
