//! The fits of vectors that are made of independent normal numbers with one scale.

use super::batch::{Fittable, Model, Unknown};
use super::multivariate::dimension;
use super::problem::{Outcome, Problem, Solution};
use super::{Fit, FitOptions};
use crate::constraint::Region;
use crate::engine::Operand;
use crate::error::ensure;
use crate::math::{LN_SQRT_2PI, ln, square};
use crate::{Float, GaussianRandomWalk, Normal, Result, ZeroSumNormal};

impl<T: Float> Fit<T> for GaussianRandomWalk<'static, T> {}

/// Each observation is a path from 0, along the last axis.
impl<T: Float> Fittable<T> for GaussianRandomWalk<'static, T> {
    fn model(data: &Operand<'_, T>, _: &FitOptions<'_, T>) -> Result<Model> {
        let steps = dimension("GaussianRandomWalk", data)?;
        Ok(Model {
            event: [steps].into(),
            ..Model::new(
                "GaussianRandomWalk",
                vec![Unknown::new("drift", &[], 1), Unknown::new("scale", &[], 1)],
                move |problem| walk(problem, steps),
            )
        })
    }

    fn build(steps: usize, parameters: &[Operand<'static, T>]) -> Result<Self> {
        GaussianRandomWalk::new(parameters[0].clone(), parameters[1].clone(), steps)
    }
}

impl<T: Float> Fit<T> for ZeroSumNormal<'static, T> {}

impl<T: Float> Fittable<T> for ZeroSumNormal<'static, T> {
    fn model(data: &Operand<'_, T>, _: &FitOptions<'_, T>) -> Result<Model> {
        let dim = dimension("ZeroSumNormal", data)?;
        ensure!(dim > 1, Shape, "ZeroSumNormal fit: the data have one coordinate, but need two or more");
        Ok(Model {
            event: [dim].into(),
            admits: Box::new(|x| Region::ZeroSum.contains(T::SINGLE, x, 0.0, &mut [])),
            rule: "numbers that sum to 0".into(),
            ..Model::new("ZeroSumNormal", vec![Unknown::new("scale", &[], 1)], move |problem| {
                with_scale(problem, None, problem.means_of(|x, _| x * x)?.iter().sum(), dim - 1)
            })
        })
    }

    fn build(dim: usize, parameters: &[Operand<'static, T>]) -> Result<Self> {
        ZeroSumNormal::new(parameters[0].clone(), dim)
    }
}

#[inline]
fn walk(problem: &Problem, steps: usize) -> Outcome {
    let mean = |of_path: &dyn Fn(&[f64]) -> f64| {
        problem
            .values
            .chunks(steps)
            .zip(&problem.weights)
            .map(|(path, weight)| weight / problem.total_weight * of_path(path))
            .sum::<f64>()
    };
    let drift = problem.fixed[0].as_ref().map_or_else(|| mean(&|path| path[steps - 1]) / steps as f64, |own| own[0]);
    let squares = mean(&|path| [0.0].iter().chain(path).zip(path).map(|(from, to)| square(to - from - drift)).sum());
    with_scale(problem, Some(drift), squares, steps)
}

/// The solution where each observation has `count` normal numbers, whose squared errors sum to `squares` on average.
#[inline]
fn with_scale(problem: &Problem, loc: Option<f64>, squares: f64, count: usize) -> Outcome {
    let (fixed, count) = (problem.fixed.last().and_then(Option::as_ref), count as f64);
    let scale = fixed.map_or((squares / count).sqrt(), |own| own[0]);
    let values: Vec<f64> = loc.into_iter().chain([scale]).collect();
    if fixed.is_none() && scale == 0.0 {
        return Ok(Solution::without_maximum(values, f64::INFINITY));
    }
    Normal::<f64>::new(loc.unwrap_or(0.0), scale)?;
    let error = |(k, fixed): (usize, &Option<_>)| match fixed {
        Some(_) => 0.0,
        None => scale / (problem.total_weight * count * if k + 1 == values.len() { 2.0 } else { 1.0 }).sqrt(),
    };
    let (errors, each) = (
        problem.fixed.iter().enumerate().map(error).collect(),
        squares / square(scale) / 2.0 + count * (ln(scale) + LN_SQRT_2PI),
    );
    Ok(Solution::converged(values, errors, -each * problem.total_weight))
}
