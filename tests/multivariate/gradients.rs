//! Every gradient that a family has, against finite differences.

use crate::multivariate::support::{Array, Case, Kind, nudged, parameter_kind};
use crate::on_threads;
use ndprob::ndarray::array;
use ndprob::prelude::*;
use ndprob::{ErrorKind, Gradient, Result};

type Total<'t> = &'t dyn Fn(&DynDistribution<'static>, &Array) -> Result<f64>;

fn check_slope(
    what: &str,
    at: &Array,
    kind: Kind,
    gradient: &ndprob::ndarray::ArrayRefD<f64>,
    total: &dyn Fn(Array) -> Result<f64>,
) -> Result<()> {
    const STEP: f64 = 1e-6;
    assert_eq!(gradient.shape(), at.shape(), "{what}");
    for direction in 0..4 {
        let [up, down] = [STEP, -STEP].map(|step| nudged(at, kind, direction, step));
        let found = ((&up - &down) * gradient).sum() / STEP;
        let expected = (total(up)? - total(down)?) / STEP;
        assert!((found - expected).abs() <= 1e-6 * expected.abs().max(1.0), "{what}: {found}, but expected {expected}");
    }
    Ok(())
}

/// Checks one gradient method, if the family has it.
fn check(case: &Case, what: &str, gradient: Result<Gradient>, total: Total<'_>) -> Result<()> {
    let (d, arguments, value) = (case.distribution()?, case.arguments(), case.value());
    let gradient = match gradient {
        Err(error) if error.kind() == ErrorKind::Unsupported && !is_promised(case.name, what) => return Ok(()),
        other => other?,
    };
    let expected = total(&d, &value)?;
    if expected == f64::NEG_INFINITY && case.name == "delta" {
        return Ok(());
    }
    assert!((gradient.total() - expected).abs() <= 1e-12 * expected.abs().max(1.0), "{what}: the total");
    for (index, (name, _)) in d.params().iter().enumerate() {
        let kind = parameter_kind(case, name, arguments[index].ndim());
        if kind != Kind::Discrete {
            check_slope(&format!("{what} in {name}"), &arguments[index], kind, gradient.param(name)?, &|moved| {
                let mut arguments = arguments.clone();
                arguments[index] = moved;
                total(&(case.build)(&arguments)?, &value)
            })?;
        }
    }
    if what == "log_prob" && !matches!(case.kind, Kind::Discrete | Kind::Atoms) {
        check_slope("log_prob in the value", &value, case.kind, gradient.value(), &|moved| total(&d, &moved))?;
    }
    Ok(())
}

fn is_promised(case: &str, what: &str) -> bool {
    let is_among = |names: &[&str]| names.contains(&case.trim_end_matches("_logits")) || case.starts_with("normal");
    match what {
        "draws" => {
            is_among(&["dirichlet", "relaxed", "logistic_normal", "low_rank", "matrix_normal", "zero_sum", "histogram"])
        }
        "entropy" => is_among(&["dirichlet", "categorical", "one_hot"]),
        "log_prob" => true,
        _ => {
            case.starts_with("categorical") || case.starts_with("ordered") || matches!(case, "histogram" | "empirical")
        }
    }
}

pub fn gradients_match_finite_differences(case: &Case) -> Result<()> {
    let (d, value, weights, key) =
        (case.distribution()?, case.value(), array![[[0.7, -1.3]], [[2.0, 0.5]]], Key::new(5));
    let gradient = d.log_prob_grad_weighted(&value, &weights);
    check(case, "log_prob", gradient, &|d, x| d.log_prob_sum_weighted(x, &weights))?;
    check(case, "entropy", d.entropy_grad(), &|d, _| Ok(d.entropy()?.sum()))?;
    check(case, "log_cdf", d.log_cdf_grad(&value), &|d, x| Ok(d.log_cdf(x)?.sum()))?;
    if !case.name.starts_with("ordered") {
        check(case, "log_sf", d.log_sf_grad(&value), &|d, x| Ok(d.log_sf(x)?.sum()))?;
    } else {
        check(case, "log_sf", d.log_sf_grad([[0.0], [2.5]]), &|d, _| Ok(d.log_sf([[0.0], [2.5]])?.sum()))?;
    }
    // Dirichlet's derivative is that of the inverse cdf, not of its rejection sampler, so it has a test of its own.
    if case.name != "dirichlet" {
        let upstream = nudged(&Array::zeros(d.sample_keyed(&[3], key)?.shape()), Kind::Free, 0, 1.0);
        let gradient = d.rsample_keyed(&[3], key).and_then(|draws| draws.grad(&upstream));
        check(case, "draws", gradient, &|d, _| Ok((d.sample_keyed(&[3], key)? * &upstream).sum()))?;
    }
    Ok(())
}

pub fn sums_do_not_depend_on_threads(case: &Case) -> Result<()> {
    let d = case.distribution()?;
    let draws = d.sample_keyed(&[8000], Key::new(6))?;
    let run =
        |threads| on_threads(threads, || Ok::<_, ndprob::Error>((d.log_prob_grad(&draws)?, d.log_prob_sum(&draws)?)));
    let ((one, sum), (many, other_sum)) = (run(1)?, run(7)?);
    assert_eq!((one.total(), one.value(), sum), (many.total(), many.value(), other_sum));
    assert!(one.params().eq(many.params()));
    Ok(())
}

#[test]
fn dirichlet_pathwise_gradient_averages_to_that_of_the_mean() -> Result<()> {
    const DRAWS: usize = 100_000;
    for a in [[0.01, 0.02, 0.05], [0.5, 2.0, 4.0], [300.0, 100.0, 50.0]] {
        let (d, total) = (Dirichlet::new(a)?, a.iter().sum::<f64>());
        let gradient = d.rsample_keyed(&[DRAWS], Key::new(7))?.grad([1.0, 0.0, 0.0])?;
        for (j, found) in gradient.param("concentration")?.iter().enumerate() {
            let expected = (if j == 0 { total } else { 0.0 } - a[0]) / (total * total);
            let tolerance = if total < 1.0 { 0.1 } else { 0.01 };
            assert!((found / DRAWS as f64 / expected - 1.0).abs() < tolerance, "{a:?}, {j}: {found}");
        }
    }
    Ok(())
}
