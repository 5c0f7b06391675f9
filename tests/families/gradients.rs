//! Gradients against finite differences, under broadcasting.

use crate::families::reference::{Misses, Point, evaluate, ordinary_sets, points};
use crate::families::{Entry, is_discrete, rank_zero};
use ndprob::ErrorKind;
use ndprob::ndarray::{ArrayD, array};
use ndprob::prelude::*;

/// The five-point derivative of `f` in element `at` of array `which`.
fn slope(arrays: &[ArrayD<f64>], which: usize, at: usize, f: &dyn Fn(&[ArrayD<f64>]) -> f64) -> f64 {
    let step = 1e-5 * arrays[which].as_slice().unwrap()[at].abs().clamp(1e-3, 1.0);
    let moved = |steps: f64| {
        let mut arrays = arrays.to_vec();
        arrays[which].as_slice_mut().unwrap()[at] += steps * step;
        f(&arrays)
    };
    (8.0 * (moved(1.0) - moved(-1.0)) - (moved(2.0) - moved(-2.0))) / (12.0 * step)
}

/// Parameters of shapes [2], [2, 1] and [], each a little off the given ones where it is real.
fn spread(entry: Entry, params: &[f64]) -> Vec<ArrayD<f64>> {
    let shapes: [&[usize]; 5] = [&[2], &[2, 1], &[], &[2], &[]];
    let vary = |(&value, shape): (&f64, &[usize])| {
        let step = if value.fract() == 0.0 { 0.0 } else { 0.003 };
        ArrayD::from_shape_fn(shape, |at| value * (1.0 + if shape.is_empty() { 0.0 } else { step * at[0] as f64 }))
    };
    params.iter().zip(shapes).take(entry.arity).map(vary).collect()
}

pub fn gradients_match_finite_differences(entry: Entry) {
    let mut misses = Misses::default();
    for params in ordinary_sets(entry).into_iter().take(entry.few(100)) {
        let mut arrays = spread(entry, &params);
        let d = (entry.double)(&arrays).unwrap();
        arrays.push(entry.at(&params).icdf([[[0.07]], [[0.43]], [[0.88]]]).unwrap());
        let (x, weights) = (&arrays[entry.arity], array![[[0.5]], [[2.0]], [[-1.0]]].into_dyn());
        for method in ["log_prob", "cdf", "log_cdf", "log_sf", "entropy", "mean"] {
            let total = |arrays: &[ArrayD<f64>]| {
                let (d, x) = ((entry.double)(&arrays[..entry.arity]).unwrap(), &arrays[entry.arity]);
                match method {
                    "entropy" => d.entropy().unwrap().sum(),
                    "mean" => d.mean().unwrap().sum(),
                    _ => x
                        .iter()
                        .zip(&weights)
                        .map(|(&x, weight)| weight * evaluate(&d, method, &[x]).unwrap().sum())
                        .sum(),
                }
            };
            let gradient = match method {
                "log_prob" => d.log_prob_grad_weighted(x, &weights),
                "log_cdf" => d.log_cdf_grad_weighted(x, &weights),
                "log_sf" => d.log_sf_grad_weighted(x, &weights),
                "cdf" => d.cdf_grad_weighted(x, &weights),
                "mean" => d.mean_grad(),
                _ => d.entropy_grad(),
            };
            let gradient = gradient.unwrap();
            if !total(&arrays).is_finite() {
                continue;
            }
            misses.check(gradient.total(), total(&arrays), 1e-11, || format!("{params:?} {method} total"));
            let by_value =
                (!["entropy", "mean"].contains(&method) && !is_discrete(&d)).then(|| ("value", gradient.value()));
            for (name, slopes) in gradient.params().chain(by_value) {
                let which = d.params().iter().position(|(own, _)| own == name).unwrap_or(entry.arity);
                assert_eq!(slopes.shape(), arrays[which].shape());
                for (at, &got) in slopes.iter().enumerate() {
                    let expected = slope(&arrays, which, at, &total);
                    misses.check(got, expected, 2e-6 * expected.abs().max(1.0), || {
                        format!("{params:?} {method} by {name}[{at}]")
                    });
                }
            }
        }

        // Asking for one gradient must give what asking for all of them does, in f32 too.
        let all = d.log_prob_grad(x).unwrap();
        let narrow: Vec<_> = arrays.iter().map(|array| array.mapv(|value| value as f32)).collect();
        let single = (entry.single)(&narrow[..entry.arity]).unwrap().log_prob_grad(&narrow[entry.arity]).unwrap();
        for (name, expected) in all.params() {
            let mut sums = vec![1.0; expected.len()];
            assert_eq!(d.add_log_prob_grad(x, [(name, &mut sums)]).unwrap(), all.log_prob());
            for ((got, &rough), &expected) in sums.into_iter().zip(single.param(name).unwrap()).zip(expected) {
                misses
                    .check(got - 1.0, expected, 1e-13 * expected.abs().max(1.0), || format!("{params:?} {name} alone"));
                misses.check(rough.into(), expected, 2e-4 * expected.abs().max(1.0), || {
                    format!("{params:?} {name} in f32")
                });
            }
        }
    }
    misses.finish();
}

/// The reference table reaches tails of 1e-120 and beyond.
pub fn gradients_hold_far_in_the_tails(entry: Entry) {
    let (mut misses, ordinary) = (Misses::default(), ordinary_sets(entry));
    for Point { params, x, log_prob, log_tails } in
        points(entry).into_iter().filter(|point| ordinary.contains(&point.params))
    {
        let d = entry.at(&params);
        let gradients =
            [("log_cdf", d.log_cdf_grad(x)), ("log_sf", d.log_sf_grad(x)), ("log_prob", d.log_prob_grad(x))];
        for (side, (method, gradient)) in gradients
            .into_iter()
            .map(|(method, own)| (method, own.unwrap()))
            .enumerate()
            .filter(|(_, own)| own.1.total().is_finite())
        {
            if side < 2 && !is_discrete(&d) {
                // A log-tail's slope is the density over the tail, both of which the table has.
                let expected = [1.0, -1.0][side] * (log_prob.value - log_tails[side].value).exp();
                misses.check(gradient.value().sum(), expected, 1e-7 * expected.abs() + 1e-300, || {
                    format!("{params:?} {method} by value at {x}")
                });
            }
            for (name, found) in gradient.params() {
                let which = d.params().iter().position(|(own, _)| own == name).unwrap();
                let difference = |share: f64| {
                    let step = share * params[which].abs().max(1e-3);
                    let at = |step: f64| {
                        let moved: Vec<_> =
                            (0..params.len()).map(|i| params[i] + if i == which { step } else { 0.0 }).collect();
                        (entry.double)(&rank_zero(&moved))
                            .map_or(f64::NAN, |d| evaluate(&d, method, &[x]).unwrap().sum())
                    };
                    (at(step) - at(-step)) / (2.0 * step)
                };
                // Where two steps disagree, the support moves past the value, or the values have too few digits.
                let (expected, coarse) = (difference(1e-6), difference(3.7e-6));
                if (expected - coarse).abs() < 1e-6 * expected.abs() {
                    misses.check(found.sum(), expected, 2e-5 * expected.abs(), || {
                        format!("{params:?} {method} by {name} at {x}")
                    });
                }
            }
        }
    }
    misses.finish();
}

pub fn pathwise_derivatives_match_the_quantiles(entry: Entry) {
    let mut misses = Misses::default();
    for params in ordinary_sets(entry) {
        let d = entry.at(&params);
        let draws = d.rsample_keyed(&[6], Key::new(3));
        if is_discrete(&d) || entry.name == "Tweedie" {
            return assert_eq!(draws.unwrap_err().kind(), ErrorKind::Unsupported);
        }
        let draws = draws.unwrap();
        assert_eq!(draws.value(), d.sample_keyed(&[6], Key::new(3)).unwrap());
        let (levels, chained) = (d.cdf(draws.value()).unwrap(), draws.grad(2.0).unwrap());
        for (which, (name, _)) in d.params().into_iter().enumerate().filter(|(_, (name, _))| name != "groups") {
            let derivatives = draws.derivative(&name).unwrap();
            for (&got, &level) in derivatives.iter().zip(&levels) {
                let expected = slope(&rank_zero(&params), which, 0, &|arrays| {
                    crate::families::one((entry.double)(arrays).unwrap().icdf(level))
                });
                misses.check(got, expected, 2e-6 * expected.abs().max(1.0), || {
                    format!("{params:?} by {name} at level {level}")
                });
            }
            let sum = 2.0 * derivatives.sum();
            misses.check(chained.param(&name).unwrap().sum(), sum, 1e-12 * sum.abs().max(1.0), || {
                format!("{params:?} chained by {name}")
            });
        }
    }
    misses.finish();
}

pub fn any_real_parameter_may_be_a_var(entry: Entry) {
    // This takes hundreds of entropies, which for the two costliest families are nested integrals.
    if entry.few(100) == 1 {
        return a_density_takes_a_var(entry);
    }
    let params = ordinary_sets(entry).into_iter().next().unwrap();
    let (arrays, d, tape) = (spread(entry, &params), entry.at(&params), ndprob::autodiff::Tape::new());
    let gradient = d.log_prob_grad(d.icdf(0.4).unwrap()).unwrap();
    let is_real: Vec<_> = d.params().iter().map(|(name, _)| gradient.param(name).is_ok()).collect();
    let real: Vec<_> =
        arrays.iter().zip(&is_real).filter(|(_, is_real)| **is_real).map(|(own, _)| own.clone()).collect();
    let whole: Vec<_> = arrays.iter().map(|own| tape.constant(own).unwrap()).collect();
    let outcome = crate::autodiff::distributions::check_calls(entry.name, &real, &|vars| {
        let mut vars = vars.iter().copied();
        let each = |(&whole, &is_real): (_, &bool)| if is_real { vars.next().unwrap() } else { whole };
        (entry.recorded)(&whole.iter().zip(&is_real).map(each).collect::<Vec<_>>())
    });
    outcome.unwrap();
}

fn a_density_takes_a_var(entry: Entry) {
    let (params, tape) = (ordinary_sets(entry).remove(0), ndprob::autodiff::Tape::new());
    let vars = params.iter().enumerate().map(|(k, &own)| if k == 1 { tape.var(own) } else { tape.constant(own) });
    let d = (entry.recorded)(&vars.collect::<ndprob::Result<Vec<_>>>().unwrap()).unwrap();
    assert_eq!(tape.log_prob(&d, 1.5).unwrap().value().unwrap(), entry.at(&params).log_prob(1.5).unwrap());
}
