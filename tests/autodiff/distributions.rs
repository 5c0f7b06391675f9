//! Wrappers, multivariate families and transforms with `Var`s. The univariate families are in their own battery.

use super::{Function, assert_near, check, replayed, survives_any_position};
use crate::assert_fails;
use crate::compose::support::{A, B, INF, array, wiggles};
use ndprob::autodiff::{Tape, Var, check_gradient};
use ndprob::ndarray::{ArrayD, Axis, arr2};
use ndprob::prelude::*;
use ndprob::{ErrorKind, Result};

/// Builds a distribution from `Var`s, which are constants when the plain calls are wanted.
pub type Build<'b> = &'b dyn for<'t> Fn(&[Var<'t>]) -> Result<DynDistribution<'static>>;

/// Holds each call on a tape to the plain call's numbers, and its gradient to differences.
pub fn check_calls(what: &str, inputs: &[ArrayD<f64>], build: Build<'_>) -> Result<()> {
    let (tape, key) = (Tape::new(), Key::new(5));
    let plain = build(&inputs.iter().map(|input| tape.constant(input)).collect::<Result<Vec<_>>>()?)?;
    let (x, levels) = (plain.sample_keyed(&[3], key)?, 0.5 + 0.4 * wiggles(&[&[3], plain.batch_shape()].concat()));
    let each = |name: &str, function: Function<'_>, expected: Result<ArrayD<f64>>| match expected {
        Ok(expected) if expected.iter().all(|x| x.is_finite()) => {
            check(&format!("{what} {name}"), inputs, function, &expected);
            survives_any_position(&format!("{what} {name}"), inputs, function);
        }
        Ok(_) => {}
        Err(error) => assert_eq!(error.kind(), ErrorKind::Unsupported, "{what} {name}: {error}"),
    };
    each("log_prob", &|tape, v| tape.log_prob(&build(v)?, &x), plain.log_prob(&x));
    each("entropy", &|tape, v| tape.entropy(&build(v)?), plain.entropy());
    if plain.mean_grad().is_ok() {
        each("mean", &|tape, v| tape.mean(&build(v)?), plain.mean());
    }
    if plain.event_shape().is_empty() {
        each("cdf", &|tape, v| tape.cdf(&build(v)?, &x), plain.cdf(&x));
        each("sf", &|tape, v| tape.sf(&build(v)?, &x), plain.sf(&x));
        each("log_cdf", &|tape, v| tape.log_cdf(&build(v)?, &x), plain.log_cdf(&x));
        each("log_sf", &|tape, v| tape.log_sf(&build(v)?, &x), plain.log_sf(&x));
        let (low, high) = (&x - 1.3, &x + 0.2);
        each("between", &|tape, v| tape.log_prob_between(&build(v)?, &low, &high), plain.log_prob_between(&low, &high));
        if plain.icdf_grad(&levels).is_ok() && !plain.support()?.is_discrete() {
            each("icdf", &|tape, v| tape.icdf(&build(v)?, &levels), plain.icdf(&levels));
            each("isf", &|tape, v| tape.isf(&build(v)?, &levels), plain.isf(&levels));
        }
    }
    // A pathwise gradient holds a quantile fixed and not the noise, so differences cannot check it.
    if plain.rsample_keyed(&[3], key).is_ok() {
        let draws: Function<'_> = &|tape, v| tape.rsample_keyed(&build(v)?, &[3], key);
        assert_near(what, &replayed(what, inputs, draws), &x, 1e-12);
        survives_any_position(what, inputs, draws);
    }
    Ok(())
}

fn numbers(values: &[f64]) -> Vec<ArrayD<f64>> {
    values.iter().map(|&value| array(&[], &[value])).collect()
}

macro_rules! calls {
    ($($name:ident: $inputs:expr => |$v:ident| $build:expr;)+) => {$(
        #[test]
        fn $name() -> Result<()> {
            check_calls(stringify!($name), &$inputs, &|$v| Ok($build?.into_dyn()))
        }
    )+};
}

fn symmetric(matrix: Var<'_>) -> Var<'_> {
    (matrix + matrix.t()) / 2.0
}

fn vector() -> ArrayD<f64> {
    wiggles(&[3]) + 2.0
}

fn matrix(rows: [[f64; 3]; 3]) -> ArrayD<f64> {
    arr2(&rows).into_dyn()
}

calls! {
    truncated: [wiggles(&[2]), array(&[], &[-1.5]), array(&[2, 1], &[2.0, 3.0])] => |v| Truncated::new(Normal::new(v[0], 1.3)?, v[1], v[2]);
    truncated_counts: numbers(&[3.5]) => |v| Truncated::new(Poisson::new(v[0])?, 1.0, INF);
    censored: numbers(&[2.0, 1.5]) => |v| Censored::new(Weibull::new(v[0], v[1])?, 0.0, [1.0, 2.5]);
    zero_inflated: numbers(&[3.5, -0.4]) => |v| ZeroInflated::from_logits(Poisson::new(v[0])?, v[1]);
    mixture: [vector(), wiggles(&[2, 3]), array(&[], &[0.8])] => |v| Mixture::new(Categorical::new(v[0])?, Normal::new(v[1], v[2])?);
    mixture_of_a_list: [wiggles(&[2]), array(&[], &[2.0])] => |v| Mixture::from_list(
        Categorical::from_logits(v[0])?,
        vec![Gamma::new(v[1], 1.0)?.into_dyn(), Normal::new(v[1], 0.5)?.into_dyn()],
    );
    transformed: [vector(), array(&[], &[-0.7])] => |v| Transformed::new(Gamma::new(v[0], 2.0)?, Transform::affine(40.0, v[1])?);
    independent: [wiggles(&[2, 3]), vector()] => |v| Independent::new(Normal::new(v[0], v[1])?, 1);
    expanded: [vector()] => |v| Gamma::new(v[0], v[0].get(1))?.expand(&[2, 3]);
    categorical: [wiggles(&[2, 3])] => |v| Categorical::from_logits(v[0]);
    ordered_logistic: [wiggles(&[2]), array(&[2], &[-0.5, 0.7])] => |v| OrderedLogistic::new(v[0], v[1]);
    dirichlet: [wiggles(&[2, 3]) + 2.0] => |v| Dirichlet::new(v[0]);
    multinomial: [vector()] => |v| Multinomial::new(7.0, v[0]);
    dirichlet_multinomial: [vector()] => |v| DirichletMultinomial::new(7.0, v[0]);
    multivariate_normal: [wiggles(&[2, 3]), matrix(A)] => |v| MultivariateNormal::new(v[0], symmetric(v[1]));
    normal_from_a_precision: [vector(), matrix(B)] => |v| MultivariateNormal::from_precision(v[0], symmetric(v[1]));
    normal_from_a_factor: [vector(), matrix(A)] => |v| MultivariateNormal::from_cholesky(v[0], symmetric(v[1]).cholesky());
    low_rank_normal: [vector(), wiggles(&[3, 2]), vector()] => |v| LowRankMultivariateNormal::new(v[0], v[1], v[2]);
    multivariate_t: [array(&[], &[4.5]), vector(), matrix(A)] => |v| MultivariateStudentT::new(v[0], v[1], symmetric(v[2]));
    wishart: [array(&[], &[5.5]), matrix(B)] => |v| Wishart::new(v[0], symmetric(v[1]));
    lkj: numbers(&[1.7]) => |v| LKJCholesky::new(3, v[0]);
}

#[test]
fn values_levels_and_ends_may_be_vars() -> Result<()> {
    let inputs = [array(&[2], &[0.2, 0.7]), array(&[], &[2.5])];
    check_gradient(&inputs, |tape, v| {
        let d = Gamma::new(v[1], 1.5)?;
        Ok(tape.log_prob(&d, v[0])?
            + tape.log_sf(&d, v[0])?
            + tape.icdf(&d, v[0])?
            + tape.log_prob_between(&d, v[0], v[1])?)
    })?;
    check_gradient(&[wiggles(&[2, 3])], |tape, v| {
        tape.log_prob(&Dirichlet::new([2.0, 3.0, 0.5])?, v[0].softmax(Axis(1)))
    })
}

#[test]
fn divergences_pass_gradients_to_both_sides() -> Result<()> {
    let inputs = [wiggles(&[2, 1]), vector(), array(&[], &[0.7])];
    let (p, q) = (Normal::new(&inputs[0], &inputs[1])?, Normal::new(1.0, 0.7)?);
    let kl: Function<'_> = &|tape, v| tape.kl_divergence(&Normal::new(v[0], v[1])?, &Normal::new(1.0, v[2])?);
    check("KL", &inputs, kl, &kl_divergence(&p, &q)?);
    let cross: Function<'_> = &|tape, v| tape.cross_entropy(&Normal::new(v[0], v[1])?, &Normal::new(1.0, v[2])?);
    check("cross-entropy", &inputs, cross, &cross_entropy(&p, &q)?);
    let inputs = [vector(), matrix(A), matrix(B)];
    let expected = kl_divergence(&MultivariateNormal::new(&inputs[0], A)?, &MultivariateNormal::new([0.0; 3], B)?)?;
    let kl: Function<'_> = &|tape, v| {
        let p = MultivariateNormal::new(v[0], symmetric(v[1]))?;
        tape.kl_divergence(&p, &MultivariateNormal::new([0.0; 3], symmetric(v[2]))?)
    };
    check("KL of vectors", &inputs, kl, &expected);
    Ok(())
}

#[test]
fn transforms_pass_gradients_to_their_inputs_and_parameters() -> Result<()> {
    let x = wiggles(&[2, 3]);
    for transform in
        [Transform::stick_breaking(), Transform::ordered(), Transform::correlation_cholesky(), Transform::softplus()]
    {
        let (what, inputs) = (format!("{transform:?}"), std::slice::from_ref(&x));
        check(&what, inputs, &|tape, v| tape.forward(&transform, v[0]), &transform.forward(&x)?);
        check(&what, inputs, &|tape, v| tape.log_jacobian(&transform, v[0]), &transform.log_jacobian(&x)?);
        check(&what, inputs, &|tape, v| tape.inverse(&transform, tape.forward(&transform, v[0])?), &x);
    }
    check_gradient(&[x, vector()], |tape, v| {
        let transform = Transform::affine(1.0, v[1])?.then(Transform::sigmoid());
        Ok(tape.forward(&transform, v[0])? + tape.log_jacobian(&transform, v[0])?)
    })
}

#[test]
fn draws_have_the_pathwise_gradients_of_the_plain_calls() -> Result<()> {
    let (tape, key, weights) = (Tape::new(), Key::new(3), wiggles(&[700, 3]));
    let shapes = tape.var(vector())?;
    let draws = tape.rsample_keyed(&Gamma::new(shapes, 2.0)?, &[700], key)?;
    let expected = Gamma::new(vector(), 2.0)?.rsample_keyed(&[700], key)?.grad(&weights)?;
    assert_near("gamma", &tape.vjp(draws, &weights)?.get(shapes)?, expected.param("concentration")?, 1e-12);
    assert_fails(tape.rsample_keyed(&Poisson::new(shapes)?, &[2], key), ErrorKind::Unsupported, "no pathwise");
    Ok(())
}

#[test]
fn a_saturated_policy_in_f32_keeps_its_gradient() -> Result<()> {
    let tape = Tape::<f32>::new();
    let loc = tape.var([30.0, 0.0])?;
    let policy = Transformed::new(Normal::new(loc, 1.0)?, Transform::tanh().independent(1))?;
    let (actions, log_prob) = tape.sample_with_log_prob(&policy, &[64], &mut ndprob::rng(1))?;
    assert_eq!((&*actions.shape(), &*log_prob.shape()), (&[64, 2][..], &[64][..]));
    // Far out, the log-slope of tanh is ln 4 − 2x.
    assert!((tape.gradient(log_prob.mean())?.get(loc)?[0] - 2.0).abs() < 1e-5);
    Ok(())
}
