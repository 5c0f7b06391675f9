//! Fits whose parameters are vectors or matrices.
//!
//! The solvers are `#[inline]` so that only a program that uses one compiles its family.

use super::batch::{Fittable, Model, Unknown};
use super::problem::{Outcome, Problem, Solution, log_gap};
use super::{Fit, FitOptions, FitStatus};
use crate::constraint::simplex_tolerance;
use crate::engine::{Operand, filled_vec};
use crate::error::error;
use crate::linalg::{add_scaled, cholesky, dot};
use crate::math::special::{ln_minus_digamma, trigamma};
use crate::math::{Dual, abs, ln_ratio, sqrt, square};
use crate::{Dirichlet, Distribution, Float, MultivariateNormal, Result};
use ndarray::ArrayView2;

/// The length of the data's last axis, which holds each observation.
pub(super) fn dimension<T: Float>(family: &str, data: &Operand<'_, T>) -> Result<usize> {
    let shape = data.shape();
    let dim = shape.last().copied().filter(|&dim| dim > 0 && shape.len() > 1);
    dim.ok_or_else(|| error!(Shape, "{family} fit: the data has shape {shape:?}, but needs an axis of observations and a last axis of coordinates"))
}

impl<T: Float> Fit<T> for Dirichlet<'static, T> {}

impl<T: Float> Fittable<T> for Dirichlet<'static, T> {
    fn model(data: &Operand<'_, T>, _: &FitOptions<'_, T>) -> Result<Model> {
        let dim = dimension("Dirichlet", data)?;
        let tolerance = simplex_tolerance(T::SINGLE, dim);
        Ok(Model {
            event: [dim].into(),
            admits: Box::new(move |x| {
                x.iter().all(|&share| share >= 0.0) && abs(x.iter().sum::<f64>() - 1.0) <= tolerance
            }),
            rule: "shares that are not negative and sum to 1".into(),
            covariance: Some(dirichlet_covariance),
            ..Model::new("Dirichlet", vec![Unknown::new("concentration", &[dim], dim)], dirichlet)
        })
    }

    fn build(_: usize, parameters: &[Operand<'static, T>]) -> Result<Self> {
        Dirichlet::new(parameters[0].clone())
    }
}

/// `a − 1 / ψ′(a)`, without cancellation.
#[inline]
fn trigamma_shortfall(a: f64) -> f64 {
    let excess = -a * ln_minus_digamma(Dual::<f64, 1>::variable(a, 0)).slopes[0];
    a * excess / (1.0 + excess)
}

#[inline]
fn dirichlet_covariance(a: &[f64]) -> Box<dyn Fn(usize, usize) -> f64 + '_> {
    let inverse: Vec<f64> = a.iter().map(|&a| 1.0 / trigamma(a)).collect();
    let coupling = 1.0 / (a.iter().map(|&a| trigamma_shortfall(a)).sum::<f64>() - trigamma_shortfall(a.iter().sum()));
    Box::new(move |i, j| inverse[i] * (f64::from(i == j) + inverse[j] * coupling))
}

/// Newton's method, whose Hessian is a diagonal plus a constant and so inverts in linear time (Minka, 2000).
#[inline]
fn dirichlet(problem: &Problem) -> Outcome {
    let means = problem.means_of(|x, _| x)?;
    // How far each mean logarithm is below the logarithm of the mean. Tight data would lose it in a difference.
    let gaps = problem.means_of(|x, j| log_gap(x, means[j]))?;
    let variances = problem.means_of(|x, j| square(x - means[j]))?;
    let total = ((1.0 - dot(&means, &means)) / variances.iter().sum::<f64>() - 1.0).max(1e-3);
    let guess = || means.iter().map(|mean| (mean * total).max(1e-3)).collect();
    let mut a: Vec<f64> = problem.fixed[0].clone().or(problem.starts[0].clone()).unwrap_or_else(guess);
    let (mut errors, mut converged) = (vec![0.0; a.len()], problem.fixed[0].is_some());
    if !converged && (total > 1e28 || total.is_nan() || !gaps.iter().all(|gap| gap.is_finite())) {
        return Ok(Solution::without_maximum(a, f64::INFINITY));
    }
    Dirichlet::new(&a)?;
    for _ in 0..if converged { 0 } else { 500 } {
        let sum: f64 = a.iter().sum();
        let inverse: Vec<f64> = a.iter().map(|&a| 1.0 / trigamma(a)).collect();
        // The shares sum to 1 only to rounding, which a huge total would magnify.
        let drift: f64 = a.iter().zip(&means).map(|(a, mean)| mean - a / sum).sum();
        let slope = |j: usize| {
            (ln_ratio(means[j], a[j] / sum) - drift) + (ln_minus_digamma(a[j]) - ln_minus_digamma(sum) - gaps[j])
        };
        let slopes: Vec<f64> = (0..a.len()).map(slope).collect();
        let coupling = 1.0 / (a.iter().map(|&a| trigamma_shortfall(a)).sum::<f64>() - trigamma_shortfall(sum));
        let shared = dot(&slopes, &inverse) * coupling;
        let step: Vec<f64> = slopes.iter().zip(&inverse).map(|(slope, inverse)| (slope + shared) * inverse).collect();
        let share = a
            .iter()
            .zip(&step)
            .fold(1.0_f64, |share, (a, step)| if *step < 0.0 { share.min(-0.8 * a / step) } else { share });
        add_scaled(&mut a, share, &step);
        if dot(&slopes, &step) < 1e-14 {
            errors = inverse
                .iter()
                .map(|inverse| sqrt(inverse * (1.0 + inverse * coupling) / problem.total_weight))
                .collect();
            converged = true;
            break;
        }
    }
    // Rows in f32 sum to 1 less exactly than an f64 density asks.
    let rows = problem.rows();
    let log_probs =
        Dirichlet::new(&a)?.log_prob(&rows / &rows.sum_axis(ndarray::Axis(1)).insert_axis(ndarray::Axis(1)))?;
    let solution = problem.solved(a, errors, &log_probs)?;
    Ok(if converged {
        solution
    } else {
        Solution {
            status: FitStatus::NotConverged,
            ..Solution::without_maximum(solution.values, solution.log_likelihood)
        }
    })
}

impl<T: Float> Fit<T> for MultivariateNormal<'static, T> {}

impl<T: Float> Fittable<T> for MultivariateNormal<'static, T> {
    fn model(data: &Operand<'_, T>, _: &FitOptions<'_, T>) -> Result<Model> {
        let dim = dimension("MultivariateNormal", data)?;
        Ok(Model {
            event: [dim].into(),
            covariance: Some(normal_covariance),
            ..Model::new(
                "MultivariateNormal",
                vec![
                    Unknown::new("loc", &[dim], dim),
                    Unknown::new("covariance", &[dim, dim], dim.saturating_mul(dim + 1) / 2),
                ],
                move |problem| multivariate_normal(problem, dim),
            )
        })
    }

    fn build(_: usize, parameters: &[Operand<'static, T>]) -> Result<Self> {
        MultivariateNormal::new(parameters[0].clone(), parameters[1].clone())
    }
}

/// The mean and the matrix are independent, and the matrix's entries covary as a Wishart matrix's do.
#[inline]
fn normal_covariance(values: &[f64]) -> Box<dyn Fn(usize, usize) -> f64 + '_> {
    let dim = values.len().isqrt();
    let at = move |i: usize, j: usize| values[dim + i * dim + j];
    Box::new(move |first, second| {
        match [first, second].map(|own| own.checked_sub(dim).map(|cell| (cell / dim, cell % dim))) {
            [None, None] => at(first, second),
            [Some((i, j)), Some((k, l))] => at(i, k) * at(j, l) + at(i, l) * at(j, k),
            _ => 0.0,
        }
    })
}

#[inline]
fn multivariate_normal(problem: &Problem, dim: usize) -> Outcome {
    let mut loc = problem.means_of(|x, _| x)?;
    let correction = problem.means_of(|x, j| x - loc[j])?;
    add_scaled(&mut loc, 1.0, &correction);
    let loc = problem.fixed[0].clone().unwrap_or(loc);
    crate::Normal::<f64>::new(&loc, 1.0).map_err(|_| error!(InvalidParameter, "loc must be finite"))?;
    let (mut covariance, mut offsets) = (filled_vec(dim * dim, 0.0)?, loc.clone());
    for (row, weight) in problem.values.chunks(dim).zip(&problem.weights) {
        offsets.iter_mut().zip(row).zip(&loc).for_each(|((offset, x), loc)| *offset = x - loc);
        for (i, sums) in covariance.chunks_mut(dim).enumerate() {
            add_scaled(&mut sums[..=i], weight / problem.total_weight * offsets[i], &offsets[..=i]);
        }
    }
    (0..dim * dim)
        .filter(|cell| cell % dim > cell / dim)
        .for_each(|cell| covariance[cell] = covariance[cell % dim * dim + cell / dim]);
    let covariance = problem.fixed[1].clone().unwrap_or(covariance);
    let (values, mut factor) = ([&loc[..], &covariance].concat(), covariance.clone());

    // Observations in a flat subspace leave a pivot that is only rounding.
    let variance = |i: usize| covariance[i * dim + i];
    let is_full_rank =
        cholesky(&mut factor, dim) && (0..dim).all(|i| square(factor[i * dim + i]) > 1e-13 * variance(i));
    if problem.fixed[1].is_none() && !is_full_rank {
        return Ok(Solution::without_maximum(values, f64::INFINITY));
    }
    let error = |index: usize, spread: f64| {
        if problem.fixed[index].is_some() { 0.0 } else { sqrt(spread / problem.total_weight) }
    };
    let of_covariance =
        (0..dim * dim).map(|cell| error(1, square(covariance[cell]) + variance(cell / dim) * variance(cell % dim)));
    let errors = (0..dim).map(|i| error(0, variance(i))).chain(of_covariance).collect();
    let matrix = ArrayView2::from_shape((dim, dim), &covariance).expect("the matrix is square");
    problem.solved(values, errors, &MultivariateNormal::new(&loc, matrix)?.log_prob(problem.rows())?)
}
