//! The wrappers' gradients against finite differences, under broadcasting.

use crate::compose::support::*;
use ndprob::Result;
use ndprob::ndarray::{ArrayD, arr0};
use ndprob::prelude::*;

type Build = fn(&[ArrayD<f64>]) -> Result<DynDistribution<'static>>;

fn normal(p: &[ArrayD<f64>]) -> Result<Normal<'static>> {
    Normal::new(p[0].clone(), p[1].clone())
}

fn number(value: f64) -> ArrayD<f64> {
    arr0(value).into_dyn()
}

/// Checks the density's gradient, and the tails' for a univariate distribution. The last input is the value.
fn check(what: &str, build: Build, inputs: &[ArrayD<f64>], moves: bool) -> Result<()> {
    let (d, last) = (build(inputs)?, inputs.len() - 1);
    let (x, free) = (&inputs[last], last + usize::from(moves));
    let weights = wiggles(d.log_prob(x)?.shape());
    for method in 0..if d.event_shape().is_empty() { 3 } else { 1 } {
        let sum = |p: &[ArrayD<f64>]| {
            let (d, x) = (build(p)?, p.get(last).unwrap_or(x));
            Ok((if method == 0 {
                d.log_prob(x)
            } else if method == 1 {
                d.log_cdf(x)
            } else {
                d.log_sf(x)
            }? * &weights)
                .sum())
        };
        let gradient = match method {
            0 => d.log_prob_grad_weighted(x, &weights),
            1 => d.log_cdf_grad_weighted(x, &weights),
            _ => d.log_sf_grad_weighted(x, &weights),
        }?;
        assert_eq!(gradient.params().count(), last, "{what}");
        close(what, gradient.total(), sum(inputs)?, 1e-11);
        check_slopes(&format!("{what}, method {method}"), &inputs[..free], &slopes(&gradient), &sum);
    }
    Ok(())
}

/// Checks the pathwise gradient of a distribution whose draws move smoothly with its parameters.
fn check_draws(what: &str, build: Build, inputs: &[ArrayD<f64>]) -> Result<()> {
    let (d, key) = (build(inputs)?, Key::new(5));
    let draws = d.rsample_keyed(&[7], key)?;
    let weights = wiggles(draws.value().shape());
    let sum = |p: &[ArrayD<f64>]| Ok((build(p)?.sample_keyed(&[7], key)? * &weights).sum());
    check_slopes(what, inputs, &slopes(&draws.grad(&weights)?), &sum);
    Ok(())
}

fn bounded() -> [ArrayD<f64>; 5] {
    [
        array(&[2, 1], &[-3.0, 0.4]),
        number(1.3),
        array(&[3], &[-1.0, -0.5, 0.0]),
        number(2.0),
        array(&[2, 1, 1], &[0.3, 1.6]),
    ]
}

#[test]
fn bounds_and_their_base_have_gradients() -> Result<()> {
    let truncated: Build = |p| Ok(Truncated::new(normal(p)?, p[2].clone(), p[3].clone())?.into_dyn());
    let censored: Build = |p| Ok(Censored::new(normal(p)?, p[2].clone(), p[3].clone())?.into_dyn());
    for (what, build) in [("truncated", truncated), ("censored", censored)] {
        check(what, build, &bounded(), true)?;
        check_draws(what, build, &bounded()[..4])?;
    }
    let at_bounds = |p: &[ArrayD<f64>]| Ok(censored(p)?.log_prob_sum(&p[2])? + censored(p)?.log_prob_sum(&p[3])?);
    let (p, d) = (bounded(), censored(&bounded())?);
    let both: Vec<_> =
        slopes(&d.log_prob_grad(&p[2])?).iter().zip(slopes(&d.log_prob_grad(&p[3])?)).map(|(a, b)| a + &b).collect();
    check_slopes("at the bounds", &p[..4], &both, &at_bounds);
    let outside = truncated(&p)?.log_prob_grad(5.0)?;
    assert!(outside.total() == -INF && slopes(&outside).iter().flatten().all(|&slope| slope == 0.0));
    let masked =
        truncated(&p)?.log_prob_grad_weighted(array(&[2, 1, 1], &[f64::NAN, 1.0]), array(&[2, 1, 1], &[0.0, 1.0]))?;
    assert!(masked.total().is_finite() && slopes(&masked).iter().flatten().all(|slope| slope.is_finite()));
    Ok(())
}

#[test]
fn discrete_wrappers_have_gradients() -> Result<()> {
    let (rates, counts) = (array(&[2, 1], &[1.5, 6.0]), array(&[3, 1, 1], &[0.0, 2.0, 4.0]));
    let inputs = [rates.clone(), array(&[3], &[0.2, 0.5, 0.7]), counts.clone()];
    check("probs", |p| Ok(ZeroInflated::new(Poisson::new(p[0].clone())?, p[1].clone())?.into_dyn()), &inputs, false)?;
    check(
        "logits",
        |p| Ok(ZeroInflated::from_logits(Poisson::new(p[0].clone())?, p[1].clone())?.into_dyn()),
        &inputs,
        false,
    )?;
    let inputs = [rates, counts + 1.0];
    check(
        "truncated",
        |p| Ok(Truncated::new(Poisson::new(p[0].clone())?, 1.0, [6.0, INF])?.into_dyn()),
        &inputs,
        false,
    )?;
    check("censored", |p| Ok(Censored::new(Poisson::new(p[0].clone())?, 1.0, 6.0)?.into_dyn()), &inputs, false)
}

#[test]
fn mixtures_have_gradients() -> Result<()> {
    let inputs = [wiggles(&[2, 3]) + 1.5, wiggles(&[3]), number(1.2), wiggles(&[4, 1])];
    let batched: Build = |p| Ok(Mixture::new(Categorical::new(p[0].clone())?, normal(&p[1..])?)?.into_dyn());
    check("batched", batched, &inputs, true)?;
    let nested: Build = |p| {
        let mixture = Mixture::new(Categorical::from_logits(p[0].clone())?, normal(&p[1..])?)?;
        Ok(Truncated::new(mixture, p[3].clone(), p[4].clone())?.into_dyn())
    };
    let bounded = [&inputs[..3], &[number(-1.5), number(3.0)], &inputs[3..]].concat();
    check("nested", nested, &bounded, true)?;
    check_draws("nested", nested, &bounded[..5])?;
    let listed: Build = |p| {
        let parts = vec![normal(&p[1..])?.into_dyn(), Gamma::new(p[3].clone(), p[4].clone())?.into_dyn()];
        Ok(Mixture::from_list(Categorical::new(p[0].clone())?, parts)?.into_dyn())
    };
    let own = [array(&[2], &[1.0, 2.0]), wiggles(&[3]), number(1.2), number(2.5), number(0.8), wiggles(&[4, 1])];
    check("listed", listed, &own, true)?;
    let vectors: Build =
        |p| Ok(Mixture::new(Categorical::new(p[0].clone())?, Independent::new(normal(&p[1..])?, 1)?)?.into_dyn());
    check("vectors", vectors, &[inputs[0].clone(), wiggles(&[3, 2]), number(1.2), wiggles(&[4, 1, 2])], true)?;
    let normals: Build = |p| {
        let components = MultivariateNormal::new(p[1].clone(), symmetric(&p[2]))?;
        Ok(Mixture::new(Categorical::new(p[0].clone())?, components)?.into_dyn())
    };
    let matrices = array(&[2, 3, 3], [A, B].as_flattened().as_flattened());
    check("normals", normals, &[own[0].clone(), wiggles(&[2, 3]), matrices, wiggles(&[4, 3])], true)?;

    // At a weight of 0, the slope is the ratio of the densities, less 1.
    let absent = Mixture::new(Categorical::new([1.0, 0.0])?, Normal::new([0.0, 1.0], 1.0)?)?.log_prob_grad(1.0)?;
    close("absent", absent.param("weights.probs")?[[1]], 0.5f64.exp() - 1.0, 1e-14);
    Ok(())
}

#[test]
fn transformed_distributions_have_gradients() -> Result<()> {
    let curved: Build = |p| {
        Ok(Transformed::new(normal(p)?, Transform::softplus().then(Transform::affine(p[2].clone(), p[3].clone())?))?
            .into_dyn())
    };
    let inputs =
        [wiggles(&[3, 1]), number(1.2), array(&[2], &[-2.0, 2.0]), array(&[2], &[1.5, -0.7]), wiggles(&[4, 1, 1])];
    check("curved", curved, &inputs, true)?;
    check_draws("curved", curved, &inputs[..4])?;
    let ordered: Build = |p| {
        Ok(Transformed::new(normal(p)?, Transform::affine(p[2].clone(), p[3].clone())?.then(Transform::ordered()))?
            .into_dyn())
    };
    let inputs = [
        wiggles(&[2, 3]),
        number(1.2),
        number(0.3),
        wiggles(&[3]),
        array(&[2, 1, 3], &[-1.0, 0.2, 0.9, 0.1, 1.0, 3.0]),
    ];
    check("ordered", ordered, &inputs, true)?;
    assert_eq!(ordered(&inputs)?.params()[0].0, "base.loc");
    assert_eq!(ordered(&inputs)?.log_prob([2.0, 1.0, 3.0])?[[0]], -INF);
    check_draws("ordered", ordered, &inputs[..4])
}
