//! The fit of a von Mises–Fisher distribution.

use super::batch::{Fittable, Model, Unknown};
use super::multivariate::dimension;
use super::problem::{Outcome, Problem, Solution};
use super::{Fit, FitOptions};
use crate::constraint::simplex_tolerance;
use crate::engine::Operand;
use crate::error::ensure;
use crate::family::multivariate::von_mises_fisher::Bessel;
use crate::linalg::dot;
use crate::math::special::first_float;
use crate::math::{Dual, square};
use crate::{Float, Result, VonMisesFisher};

impl<T: Float> Fit<T> for VonMisesFisher<'static, T> {}

impl<T: Float> Fittable<T> for VonMisesFisher<'static, T> {
    fn model(data: &Operand<'_, T>, _: &FitOptions<'_, T>) -> Result<Model> {
        let dim = dimension("VonMisesFisher", data)?;
        ensure!(dim > 1, Shape, "VonMisesFisher fit: the data have one coordinate, but need two or more");
        Ok(Model {
            event: [dim].into(),
            admits: Box::new(move |x| (dot(x, x) - 1.0).abs() <= simplex_tolerance(T::SINGLE, dim)),
            rule: "a vector of length 1".into(),
            covariance: Some(covariance),
            ..Model::new(
                "VonMisesFisher",
                vec![Unknown::new("direction", &[dim], dim - 1), Unknown::new("concentration", &[], 1)],
                solve,
            )
        })
    }

    fn build(_: usize, parameters: &[Operand<'static, T>]) -> Result<Self> {
        VonMisesFisher::new(parameters[0].clone(), parameters[1].clone())
    }
}

/// The direction moves only across itself, and independently of the concentration.
#[inline]
fn covariance(values: &[f64]) -> Box<dyn Fn(usize, usize) -> f64 + '_> {
    let (&kappa, mode) = values.split_last().expect("the concentration is last");
    let length = Bessel::new(Dual::<f64, 1>::variable(kappa, 0), mode.len() as f64).length;
    Box::new(move |i, j| match (mode.get(i), mode.get(j)) {
        (Some(a), Some(b)) => (f64::from(i == j) - a * b) / (kappa * length.value),
        (None, None) => 1.0 / length.slopes[0],
        _ => 0.0,
    })
}

/// The direction is that of the mean, and the concentration gives the mean distance from it that the data have.
#[inline]
fn solve(problem: &Problem) -> Outcome {
    let mut mode = problem.fixed[0].clone().map_or_else(|| problem.means_of(|x, _| x), Ok)?;
    let (dim, length) = (mode.len(), dot(&mode, &mode).sqrt());
    if length == 0.0 && problem.fixed[0].is_none() {
        mode[0] = 1.0;
    } else {
        VonMisesFisher::new(&mode, problem.fixed[1].as_ref().map_or(0.0, |own| own[0]))?;
        mode.iter_mut().for_each(|x| *x /= length);
    }
    let shortfall: f64 = problem.means_of(|x, j| square(x - mode[j]) / 2.0)?.iter().sum();
    let kappa = match &problem.fixed[1] {
        Some(own) => own[0],
        None if shortfall < 1e-28 => {
            return Ok(Solution::without_maximum([mode, vec![f64::INFINITY]].concat(), f64::INFINITY));
        }
        None => first_float(0.0, 1e300, &|kappa| Bessel::new(kappa, dim as f64).shortfall <= shortfall),
    };
    let values = [mode, vec![kappa]].concat();
    let spread = covariance(&values);
    let error = |i: usize| {
        if problem.fixed[i / dim].is_some() { 0.0 } else { (spread(i, i).max(0.0) / problem.total_weight).sqrt() }
    };
    let log_likelihood = (Bessel::new(kappa, dim as f64).log_peak - kappa * shortfall) * problem.total_weight;
    Ok(Solution::converged(values.clone(), (0..=dim).map(error).collect(), log_likelihood))
}
