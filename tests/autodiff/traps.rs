//! The ways in which a gradient could be lost without a word.

use super::assert_near;
use crate::compose::support::{A, array, wiggles};
use crate::{assert_fails, on_threads};
use ndprob::ErrorKind::{Index, InvalidParameter, InvalidValue, Shape, Unsupported};
use ndprob::Result;
use ndprob::autodiff::{Tape, Var, check_gradient};
use ndprob::model::Model;
use ndprob::ndarray::Axis;
use ndprob::prelude::*;
use rayon::prelude::*;

#[test]
fn a_call_that_would_give_plain_numbers_from_a_var_names_the_tape() -> Result<()> {
    let (tape, key) = (Tape::new(), Key::new(1));
    let (x, plain) = (tape.var([0.5, 2.0])?, Normal::new(0.0, 1.0)?);
    let (d, lone) = (Normal::new(x, 1.0)?, Normal::new(x.get(0), 1.0)?);
    let outcomes = [
        d.mean().map(drop),
        d.variance().map(drop),
        d.entropy().map(drop),
        d.log_prob(1.0).map(drop),
        d.log_prob_sum(1.0).map(drop),
        lone.log_prob_sum(1.0).map(drop),
        d.log_prob_grad(1.0).map(drop),
        d.cdf(1.0).map(drop),
        d.icdf(0.5).map(drop),
        d.sample_keyed(&[2], key).map(drop),
        d.rsample_keyed(&[2], key).map(drop),
        lone.single().map(drop),
        plain.log_prob(x).map(drop),
        plain.log_prob_sum(x.get(0)).map(drop),
        plain.log_prob_grad_weighted(1.0, x).map(drop),
        kl_divergence(&plain, &d).map(drop),
        Transform::exp().forward(x).map(drop),
        Transform::affine(x, 1.0)?.forward(1.0).map(drop),
        Uniform::new(0.0, x)?.support().map(drop),
        Truncated::new(plain.clone(), 0.0, x)?.log_mass().map(drop),
        MultivariateNormal::new(x, [[1.0, 0.0], [0.0, 1.0]])?.marginal(&[0]).map(drop),
        ndprob::matrix::cholesky(tape.var(A)?).map(drop),
        tape.constant(x).map(drop),
    ];
    for (number, outcome) in outcomes.into_iter().enumerate() {
        let error = outcome.expect_err(&format!("call {number}"));
        assert!(error.kind() == Unsupported && error.to_string().contains("detach"), "call {number}: {error:?}");
    }
    assert_eq!(Normal::new(x.detach(), 1.0)?.mean()?, x.value()?);
    Ok(())
}

#[test]
fn detach_stops_a_gradient_on_a_tape_and_in_a_model() -> Result<()> {
    let tape = Tape::new();
    let x = tape.var(3.0)?;
    assert_eq!(tape.gradient(x * x.detach())?.get(x)?.item()?, 3.0);
    let model = Model::new(|m| m.free("x", &[], Constraint::real()).and_then(|x| m.factor("f", x * x.detach())))?;
    let mut slope = [0.0];
    assert_eq!((model.log_density_grad(&[3.0], &mut slope)?, slope), (9.0, [3.0]));
    Ok(())
}

#[test]
fn lone_values_rows_and_stretched_parameters_stay_vars() -> Result<()> {
    for shape in [&[][..], &[1], &[1, 1], &[3], &[1, 3], &[3, 1]] {
        check_gradient(&[wiggles(shape)], |tape, v| {
            let (scores, stretched) = (wiggles(&[3, 3]), Normal::new(v[0], v[0].exp())?.expand(&[2, 3, 3])?);
            let mixed = Mixture::new(Categorical::new([0.2, 0.3, 0.5])?, stretched.clone())?.expand(&[4, 2, 3])?;
            Ok(tape.log_prob(&stretched, &scores)?.sum() + tape.log_prob(&mixed, 0.4)?.sum())
        })?;
    }
    Ok(())
}

#[test]
fn a_zero_adjoint_times_an_infinite_slope_is_zero() -> Result<()> {
    fn loss<'t>(tape: &'t Tape, x: Var<'t>) -> Result<Var<'t>> {
        let guarded = x.greater(0.0).select(x.sqrt() + x.ln() + tape.log_prob(&Gamma::new(0.5, 1.0)?, x)?, 0.0);
        Ok(guarded.sum() + (x.abs().sqrt() * 0.0).sum())
    }
    // A few numbers run as scalar instructions, some as one tile, and many as a loop.
    for repeats in [1, 10, 1000] {
        let (tape, position, expected) =
            (Tape::new(), [0.0, -1.0, 4.0].repeat(repeats), [0.0, 0.0, -0.625].repeat(repeats));
        let x = tape.var(&position)?;
        assert_near("on a tape", &tape.gradient(loss(&tape, x)?)?.get(x)?, &expected, 1e-15);
        let model = Model::new(|m| m.factor("f", loss(m, m.free("x", &[position.len()], Constraint::real())?)?))?;
        let mut found = vec![0.0; position.len()];
        assert!(model.log_density_grad(&position, &mut found)?.is_finite());
        assert_near("in a model", &found, &expected, 1e-15);
    }
    Ok(())
}

#[test]
fn tapes_and_models_run_side_by_side_while_rayon_steals_work() -> Result<()> {
    let data = wiggles(&[200_000]);
    let model = Model::new(|m| m.observe("y", Normal::new(m.free("x", &[], Constraint::real())?, 1.0)?, &data))?;
    let slopes = |k: u8| {
        let (tape, mut slope) = (Tape::new(), [0.0]);
        let x = tape.var(f64::from(k))?;
        model.log_density_grad(&[f64::from(k)], &mut slope)?;
        let own = tape.gradient(tape.log_prob(&Normal::new(x, 1.0)?, &data)?.sum())?.get(x)?.item()?;
        assert_near("slopes", &[own, slope[0]], &[data.sum() - 200_000.0 * f64::from(k); 2], 1e-10);
        Ok(())
    };
    on_threads(4, || (0..24).into_par_iter().try_for_each(slopes))
}

#[test]
fn the_first_error_is_kept_for_the_next_result() -> Result<()> {
    type Step = fn(Var<'_>) -> Var<'_>;
    let faults: [(Step, _, _); 8] = [
        (|x| x + [1.0, 2.0], Shape, "[2]"),
        (|x| x.get(3), Index, "index 3"),
        (|x| x.sum_over(Axis(1)), Index, "1"),
        (|x| x.reshape(&[2, 2]), Shape, "cannot be read as"),
        (|x| x.matmul([1.0]), Shape, "do not multiply"),
        (|x| x.cholesky(), Shape, "square"),
        (|x| x.expand(&[1 << 40, 1 << 20, 3]).exp(), ndprob::ErrorKind::TooLarge, ""),
        (|x| x.index_select(Axis(0), &[0, 7]), Index, "index 7, at position 1"),
    ];
    for (fault, kind, words) in faults {
        let tape = Tape::new();
        let later = (fault(tape.var([1.0, 2.0, 3.0])?).exp() + [1.0; 5]).get(9).sum();
        assert_fails(tape.gradient(later), kind, words);
        assert_fails(Normal::new(later, 1.0), kind, words);
    }
    Ok(())
}

#[test]
fn misuse_of_a_tape_is_an_error() -> Result<()> {
    let (tape, other) = (Tape::new(), Tape::new());
    let (x, constant) = (tape.var([1.0, -2.0])?, tape.constant(1.0)?);
    assert_fails(Normal::new(0.0, x), InvalidParameter, "scale");
    assert_fails(tape.gradient(x), Shape, "vjp");
    assert_fails(tape.gradient(x.sum())?.get(constant), InvalidValue, "constant");
    assert_fails(other.log_prob(&Normal::new(x, 1.0)?, 0.0), InvalidValue, "two tapes");
    let trials = Binomial::new(x.abs(), 0.5).and_then(|d| tape.log_prob(&d, 1.0));
    assert_fails(trials, Unsupported, "whole numbers");
    assert_eq!(tape.gradient(constant)?.get(x)?, array(&[2], &[0.0; 2]));
    assert_fails((x + other.var(1.0)?).value(), InvalidValue, "two tapes");
    Ok(())
}
