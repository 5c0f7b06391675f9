//! Each operation runs on a tape, against differences, and in a model, whose program must agree with the tape.

pub mod distributions;
mod operations;
mod traps;

use crate::compose::support::wiggles;
use ndprob::Result;
use ndprob::autodiff::{Tape, Var, check_gradient};
use ndprob::model::Model;
use ndprob::ndarray::{ArrayD, ArrayRefD};
use ndprob::prelude::*;

pub type Function<'f> = &'f dyn for<'t> Fn(&'t Tape, &[Var<'t>]) -> Result<Var<'t>>;

/// Each number must be within `tolerance` of the expected one, or of that share of it if it is above 1.
#[track_caller]
pub fn assert_near<'n>(
    what: &str,
    found: impl IntoIterator<Item = &'n f64>,
    expected: impl IntoIterator<Item = &'n f64>,
    tolerance: f64,
) {
    let (found, expected) = (Vec::from_iter(found), Vec::from_iter(expected));
    assert_eq!(found.len(), expected.len(), "{what}");
    for (at, (&found, &expected)) in found.into_iter().zip(expected).enumerate() {
        let is_near = expected.is_finite() && (found - expected).abs() <= tolerance * expected.abs().max(1.0);
        assert!(found == expected || is_near, "{what}, number {at}: found {found:e}, expected {expected:e}");
    }
}

fn model_of(inputs: &[ArrayD<f64>], function: Function<'_>) -> Result<Model<'static>> {
    Model::new(|m| {
        let free = |(k, input): (usize, &ArrayD<f64>)| m.free(&format!("x{k}"), input.shape(), Constraint::real());
        let vars = inputs.iter().enumerate().map(free).collect::<Result<Vec<_>>>()?;
        m.factor("total", m.record("each", function(m, &vars)?)?)
    })
}

/// A sampler may try any position. A model must then refuse the parameters that a tape refuses, and not panic or hang.
pub fn survives_any_position(what: &str, inputs: &[ArrayD<f64>], function: Function<'_>) {
    let model = model_of(inputs, function).unwrap();
    for k in 0..inputs.len() {
        for odd in [f64::NAN, -1.0, 0.0, f64::INFINITY, -f64::INFINITY, 1e308, -1e308, 1e-320] {
            let (mut moved, tape) = (inputs.to_vec(), Tape::new());
            moved[k].fill(odd);
            let position = Vec::from_iter(moved.iter().flatten().copied());
            let found = model.log_density_grad(&position, &mut position.clone()).map_err(|error| error.kind());
            let on_tape =
                function(&tape, &Vec::from_iter(moved.iter().map(|own| tape.var(own).unwrap()))).and_then(Var::value);
            let is_refused = found == Err(ndprob::ErrorKind::InvalidParameter);
            assert!(
                is_refused || (on_tape.is_ok() && found.is_ok()),
                "{what} with input {k} at {odd:e}: {found:?}, {on_tape:?}"
            );
            assert!(model.constrain(&position).is_ok() || is_refused, "{what} with input {k} at {odd}");
        }
    }
}

/// Checks that a model of the function has the tape's value and gradient, and gives the function's numbers.
pub fn replayed(what: &str, inputs: &[ArrayD<f64>], function: Function<'_>) -> ArrayD<f64> {
    let run = || {
        let tape = Tape::new();
        let vars = inputs.iter().map(|input| tape.var(input)).collect::<Result<Vec<_>>>()?;
        let output = function(&tape, &vars)?;
        let (values, weights) = (output.value()?, wiggles(&output.shape()) + 1.5);
        let (gradients, mut expected) = (tape.vjp(output, &weights)?, vec![(&values * &weights).sum()]);
        vars.iter().try_for_each(|&var| gradients.get(var).map(|own| expected.extend(&own)))?;

        let model = model_of(inputs, &|tape, vars| Ok(function(tape, vars)? * &weights))?;
        let (position, mut found) = (Vec::from_iter(inputs.iter().flatten().copied()), vec![0.0; expected.len()]);
        found[0] = model.log_density_grad(&position, &mut found[1..])?;
        assert_near(&format!("{what} in a model"), &found, &expected, 1e-10);
        assert_near(&format!("{what} without a gradient"), [&model.log_density(&position)?], &expected[..1], 1e-10);
        Ok::<_, ndprob::Error>(values)
    };
    run().unwrap_or_else(|error| panic!("{what}: {error}"))
}

/// [`replayed`], with the gradient held to differences and the numbers to the `expected` ones.
pub fn check(what: &str, inputs: &[ArrayD<f64>], function: Function<'_>, expected: &ArrayRefD<f64>) {
    let what = format!("{what} of {:?}", inputs.iter().map(|input| input.shape()).collect::<Vec<_>>());
    check_gradient(inputs, function).unwrap_or_else(|error| panic!("{what}: {error}"));
    let found = replayed(&what, inputs, function);
    assert_eq!(found.shape(), expected.shape(), "{what}");
    assert_near(&what, &found, expected, 1e-11);
}
