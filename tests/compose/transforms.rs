//! Transforms: inverses, log-Jacobians and gradients.

use crate::compose::support::*;
use ndprob::ndarray::{Array2, ArrayD, Axis};
use ndprob::prelude::*;
use ndprob::{ErrorKind, Result};

/// A bijection, the shape of one argument, and which numbers of its result are free, if not all.
type Case = (Transform<'static>, Vec<usize>, Option<Vec<usize>>);

fn cases() -> Result<Vec<Case>> {
    let each = |transform: Transform<'static>| (transform.independent(1), vec![4], None);
    let lower = Some(vec![0, 3, 4, 6, 7, 8]);
    let interval = Constraint::interval([-1.0, 2.0, -INF, -INF], [3.0, INF, 1.0, INF])?;
    let pieces = [(Transform::exp(), 1), (Transform::stick_breaking(), 2), (Transform::ordered(), 2)];
    Ok(vec![
        each(Transform::affine(1.0, [2.0, -0.5, 3.0, 1.0])?),
        each(Transform::exp().then(Transform::power([2.0, -0.5, 1.0, 0.3])?)),
        each(Transform::sigmoid()),
        each(Transform::softplus()),
        each(Transform::tanh()),
        each(Transform::sigmoid().then(Transform::tanh().inverted())),
        each(Transform::cdf(Normal::new(0.3, [1.0, 2.0, 0.5, 3.0])?)?),
        each(Transform::sigmoid().then(Transform::cdf(Gamma::new(2.0, 1.5)?)?.inverted())),
        each(Transform::compose([])),
        each(biject_to(&interval)?),
        (Transform::cumulative_sum(), vec![4], None),
        (Transform::ordered(), vec![4], None),
        (biject_to(&Constraint::positive_ordered())?, vec![4], None),
        (Transform::stick_breaking(), vec![3], Some(vec![0, 1, 2])),
        (Transform::lower_cholesky(), vec![6], lower.clone()),
        (Transform::positive_definite(), vec![6], lower),
        (Transform::correlation_cholesky(), vec![6], Some(vec![4, 8, 9, 12, 13, 14])),
        (
            Transform::compose([Transform::tanh(), Transform::reshape(&[4], &[2, 2])?, Transform::ordered()]),
            vec![4],
            None,
        ),
        (Transform::concatenate(pieces)?, vec![5], Some(vec![0, 1, 2, 4, 5])),
        (Transform::stack([Transform::exp(), Transform::tanh()])?, vec![2], None),
        (Transform::stack([Transform::ordered(), Transform::cumulative_sum()])?, vec![2, 3], None),
    ])
}

/// By Gram–Schmidt.
fn log_determinant(mut matrix: Array2<f64>) -> f64 {
    let mut sum = 0.0;
    for i in 0..matrix.nrows() {
        let row = matrix.row(i).to_owned();
        sum += row.dot(&row).ln() / 2.0;
        for mut later in matrix.rows_mut().into_iter().skip(i + 1) {
            let share = later.dot(&row) / row.dot(&row);
            later.scaled_add(-share, &row);
        }
    }
    sum
}

#[test]
fn log_jacobians_match_numerical_ones_and_inverses_invert() -> Result<()> {
    for (transform, event, free) in cases()? {
        let (what, batch) = (format!("{transform:?}"), wiggles(&[&[2], &event[..]].concat()));
        all_close(&what, &transform.inverse(transform.forward(&batch)?)?, &batch, 1e-11);
        let x = batch.index_axis(Axis(0), 1).to_owned();
        let free = free.unwrap_or((0..x.len()).collect());
        let at = |row: usize, column: usize, step: f64| {
            let mut moved = x.clone();
            *moved.iter_mut().nth(column).unwrap() += step;
            *transform.forward(&moved).unwrap().iter().nth(free[row]).unwrap()
        };
        let jacobian = Array2::from_shape_fn((x.len(), x.len()), |(i, j)| (at(i, j, 1e-5) - at(i, j, -1e-5)) / 2e-5);
        close(&what, transform.log_jacobian(&batch)?[[1]].exp(), log_determinant(jacobian).exp(), 1e-7);
    }
    Ok(())
}

#[test]
fn gradients_match_finite_differences() -> Result<()> {
    for (transform, event, _) in cases()? {
        let (what, x) = (format!("{transform:?}"), wiggles(&[&[2], &event[..]].concat()));
        let y = transform.forward(&x)?;
        let upstream = wiggles(y.shape()) + 0.2;
        let sum = |x: &[ArrayD<f64>]| {
            Ok((transform.forward(&x[0])? * &upstream).sum() + transform.log_jacobian(&x[0])?.sum())
        };
        let gradient = transform.unconstrained_grad(&x, &upstream)?;
        check_slopes(&what, std::slice::from_ref(&x), &[gradient.value().to_owned()], &sum);
        // Going back and then forward is the identity.
        let by_y = transform.inverse_grad(&y, &x)?;
        all_close(&what, transform.forward_grad(&x, by_y.value())?.value(), &x, 1e-9);
    }
    Ok(())
}

#[test]
fn parameters_have_gradients_in_both_directions() -> Result<()> {
    let build = |p: &[ArrayD<f64>]| -> Result<Transform<'static>> {
        Ok(Transform::compose([
            biject_to(&Constraint::interval(p[0].clone(), p[1].clone())?)?,
            Transform::cdf(Gamma::new(p[2].clone(), p[3].clone())?)?,
            Transform::power(p[4].clone())?.inverted(),
        ]))
    };
    let inputs = [
        array(&[], &[0.5]),
        array(&[2], &[2.0, 3.0]),
        array(&[], &[2.5]),
        array(&[], &[1.2]),
        array(&[2], &[2.0, -1.5]),
        wiggles(&[3, 1]),
    ];
    let (weights, y) = (wiggles(&[3, 2]), build(&inputs)?.forward(&inputs[5])?);
    let gradient = build(&inputs)?.log_jacobian_grad(&inputs[5], &weights)?;
    check_slopes("log-Jacobian", &inputs, &slopes(&gradient), &|p| {
        Ok((build(p)?.log_jacobian(&p[5])? * &weights).sum())
    });
    let gradient = build(&inputs)?.inverse_grad(&y, &weights)?;
    check_slopes("inverse", &inputs[..5], &slopes(&gradient), &|p| Ok((build(p)?.inverse(&y)? * &weights).sum()));
    Ok(())
}

#[test]
fn values_match_torch_and_hold_in_the_tails() -> Result<()> {
    let x = [0.5, -1.0, 2.0];
    all_close("stick", &Transform::stick_breaking().forward(x)?, &reference("stick").unwrap(), 1e-14);
    all_close("correlation", &Transform::correlation_cholesky().forward(x)?, &reference("correlation").unwrap(), 1e-13);
    close("tanh", Transform::tanh().log_jacobian(20.0)?.item()?, -38.61370563888011, 1e-15);
    close("tanh in f32", Transform::tanh().log_jacobian(-20.0f32)?.item()?.into(), -38.61370563888011, 1e-6);
    all_close("sigmoid", &Transform::sigmoid().log_jacobian([-900.0, 900.0])?, &[-900.0; 2], 0.0);
    all_close("softplus", &Transform::softplus().inverse([1e-300, 900.0])?, &[1e-300f64.ln(), 900.0], 1e-15);
    all_close("softmax", &Transform::softmax().forward([1000.0, 1000.0, -INF])?, &[0.5, 0.5, 0.0], 0.0);
    all_close("abs", &Transform::abs().forward([-2.0, 3.0])?, &[2.0, 3.0], 0.0);
    for transform in [Transform::stick_breaking(), Transform::correlation_cholesky()] {
        let far = [200.0, -150.0, 100.0];
        all_close("far", &transform.inverse(transform.forward(far)?)?, &far, 1e-13);
    }
    assert_eq!(Transform::stick_breaking().forward(wiggles(&[2, 0]))?, array(&[2, 1], &[1.0, 1.0]));
    assert_eq!(Transform::correlation_cholesky().inverse([[1.0]])?.shape(), [0]);
    Ok(())
}

#[test]
fn biject_to_lands_in_each_set() -> Result<()> {
    let sets = [
        Constraint::real(),
        Constraint::positive().independent(1),
        Constraint::at_least(2.0)?,
        Constraint::at_most(-2.0)?,
        Constraint::interval(4.0, 5.0)?,
        Constraint::simplex(),
        Constraint::ordered(),
        Constraint::positive_ordered(),
        Constraint::lower_cholesky(),
        Constraint::correlation_cholesky(),
        Constraint::positive_definite(),
    ];
    for set in sets {
        let transform = biject_to(&set)?;
        assert_eq!(transform.codomain_rank(), set.event_rank());
        assert!(set.check(transform.forward(wiggles(&[5, 6]) * 3.0)?)?.iter().all(|&inside| inside), "{set:?}");
    }
    Ok(())
}

#[test]
fn constraints_refuse_what_is_just_outside() -> Result<()> {
    let matrix = |values: [f64; 4]| array(&[2, 2], &values);
    let cases = [
        (Constraint::real(), array(&[], &[INF])),
        (Constraint::positive(), array(&[], &[0.0])),
        (Constraint::at_least(2.0)?, array(&[], &[1.999])),
        (Constraint::at_most(2.0)?, array(&[], &[2.001])),
        (Constraint::interval(0.0, 1.0)?, array(&[], &[f64::NAN])),
        (Constraint::integer_interval(0.0, 3.0)?, array(&[], &[1.5])),
        (Constraint::simplex(), array(&[2], &[0.5, 0.500001])),
        (Constraint::simplex(), array(&[2], &[-0.5, 1.5])),
        (Constraint::ordered(), array(&[2], &[1.0, 1.0])),
        (Constraint::positive_ordered(), array(&[2], &[0.0, 1.0])),
        (Constraint::lower_cholesky(), matrix([1.0, 1e-9, 0.0, 1.0])),
        (Constraint::lower_cholesky(), matrix([1.0, 0.0, 0.5, -1.0])),
        (Constraint::correlation_cholesky(), matrix([1.0, 0.0, 0.6, 0.81])),
        (Constraint::positive_definite(), matrix([1.0, 1.0, 1.0, 1.0])),
        (Constraint::positive_definite(), matrix([1.0, 0.5, 0.5001, 1.0])),
    ];
    for (set, value) in cases {
        assert!(!set.check(&value)?[[]], "{value} is not in {set:?}");
    }
    // The asymmetry that an inverse leaves.
    assert!(Constraint::positive_definite().check(matrix([1.0, 0.5, 0.5 + 1e-12, 1.0]))?[[]]);
    Ok(())
}

#[test]
fn bad_input_names_its_cause() -> Result<()> {
    use ErrorKind::*;
    fails(Transform::affine(0.0, [1.0, 0.0]), InvalidParameter, "scale[1] is 0");
    fails(Transform::power(f64::NAN), InvalidParameter, "exponent is NaN");
    fails(Transform::<f64>::reshape(&[4], &[3]), Shape, "differ in size");
    fails(Transform::lower_cholesky().forward([0.0; 4]), Shape, "no event has the shape [4]");
    fails(Transform::positive_definite().inverse(wiggles(&[2, 3])), Shape, "[2, 3]");
    fails(Transform::softmax().log_jacobian([0.0]), Unsupported, "not a bijection");
    fails(Transform::<f64>::stack([Transform::exp(), Transform::ordered()]), Shape, "event ranks");
    fails(Transform::concatenate([(Transform::exp(), 2)])?.forward([0.0; 3]), Shape, "length 2");
    fails(biject_to(&Constraint::integer_interval(0.0, 3.0)?), Unsupported, "whole numbers");
    let outside = [
        Transform::softplus().inverse(-1.0)?,
        Transform::sigmoid().inverse(1.5)?,
        Transform::tanh().inverse(-2.0)?,
        Transform::stick_breaking().inverse([0.5, 0.9])?,
    ];
    assert!(outside.iter().flatten().all(|x: &f64| x.is_nan()), "{outside:?}");
    Ok(())
}
