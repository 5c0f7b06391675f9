//! The likelihood of a univariate family, and a damped Newton search for its maximum.

use super::FitStatus;
use super::problem::{Outcome, Problem, Refusal, Solution};
use crate::linalg::{cholesky, dot, solve, solve_transposed};
use crate::math::{abs, exp, ln, sigmoid, sqrt};
use crate::{ErrorKind, Result};

/// The weighted log-likelihood at some parameters. It adds the gradient to the last slice, unless that is empty.
pub type Score = fn(&[f64], &[f64], &[f64], &mut [f64]) -> Result<f64>;

/// How the search moves a parameter.
#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    /// By adding multiples of the given parameter.
    Loc(usize),
    /// By adding.
    Plain,
    /// By factors.
    Positive,
    /// On the log-odds.
    Probability,
    /// Not at all.
    Whole,
}

pub struct Likelihood<'p> {
    pub problem: &'p Problem,
    pub kinds: &'static [Kind],
    pub score: Score,
}

/// A point of the search. The slopes are per unit weight, in the free parameters' own units.
struct Point {
    values: Vec<f64>,
    height: f64,
    slopes: Vec<f64>,
}

impl Likelihood<'_> {
    fn total(&self, values: &[f64], gradient: &mut [f64]) -> Result<f64> {
        (self.score)(values, &self.problem.values, &self.problem.weights, gradient)
    }

    /// `estimates` with the fixed parameters in place.
    fn with_fixed(&self, estimates: &[f64]) -> Vec<f64> {
        estimates.iter().enumerate().map(|(index, &estimate)| self.problem.fixed_or(index, estimate)).collect()
    }

    /// The log-likelihood at estimates that the data gave, which is unbounded if they have left the valid parameters.
    pub fn height(&self, estimates: &[f64]) -> Result<f64> {
        match self.total(&self.with_fixed(estimates), &mut []) {
            Err(error) if error.kind() == ErrorKind::InvalidParameter => Ok(f64::INFINITY),
            result => result,
        }
    }

    /// Checks the caller's own values, with harmless ones standing in for the rest.
    pub fn check_given(&self, harmless: &[f64]) -> Result<()> {
        let started: Vec<f64> =
            harmless.iter().enumerate().map(|(index, &value)| self.start_or(index, value)).collect();
        (self.score)(&self.with_fixed(&started), &[], &[], &mut []).map(drop)
    }

    fn start_or(&self, index: usize, estimate: f64) -> f64 {
        self.problem.starts[index].as_ref().map_or(estimate, |start| start[0])
    }

    fn first_impossible(&self, values: &[f64]) -> Refusal {
        let impossible =
            |x: &f64| (self.score)(values, &[*x], &[1.0], &mut []).is_ok_and(|height| height == f64::NEG_INFINITY);
        Refusal::Impossible(self.problem.values.iter().position(impossible).unwrap_or(0))
    }

    /// The solution where the estimates and their variances per unit weight have closed forms.
    #[inline]
    pub fn exact(&self, estimates: &[f64], deviations: &[f64]) -> Outcome {
        let (values, log_likelihood) = (self.with_fixed(estimates), self.height(estimates)?);
        let error = |(index, deviation): (usize, &f64)| match self.problem.fixed[index] {
            Some(_) => 0.0,
            None if *deviation > 0.0 => deviation / sqrt(self.problem.total_weight),
            None => f64::NAN,
        };
        match log_likelihood {
            f64::NEG_INFINITY => Err(self.first_impossible(&values)),
            f64::INFINITY => Ok(Solution::without_maximum(values, log_likelihood)),
            _ => Ok(Solution {
                values,
                errors: deviations.iter().enumerate().map(error).collect(),
                log_likelihood,
                status: FitStatus::Converged,
            }),
        }
    }

    /// The maximum that a search finds from `guess` or from the caller's starting values, with the parameters at `held`
    /// kept as guessed.
    #[inline]
    pub fn search(&self, guess: &[f64], held: &[usize]) -> Outcome {
        let is_free = |index: &usize| self.problem.fixed[*index].is_none() && !held.contains(index);
        let free: Vec<usize> = (0..guess.len()).filter(is_free).collect();
        let mut values = self.with_fixed(guess);
        free.iter().for_each(|&index| values[index] = self.start_or(index, values[index]));
        // A wider scale brings every observation into the support, and out of reach of overflow.
        let scale = self.kinds.iter().find_map(|kind| if let Kind::Loc(scale) = kind { Some(*scale) } else { None });
        for _ in 0..600 {
            match scale.filter(is_free) {
                Some(scale) if self.height(&values)? == f64::NEG_INFINITY && values[scale] < 1e300 => {
                    values[scale] *= 4.0
                }
                _ => break,
            }
        }
        match self.point(values.clone(), &free) {
            Some(start) if !free.is_empty() => Ok(self.climb(start, &free)),
            _ => self.exact(&values, &vec![f64::NAN; values.len()]),
        }
    }

    /// The derivative of parameter `index` in the search's own coordinate.
    fn unit(&self, values: &[f64], index: usize) -> f64 {
        match self.kinds[index] {
            Kind::Loc(scale) => values[scale],
            Kind::Plain | Kind::Whole => 1.0,
            Kind::Positive => values[index],
            Kind::Probability => values[index] * (1.0 - values[index]),
        }
    }

    fn moved(&self, values: &[f64], free: &[usize], step: impl Fn(usize) -> f64) -> Vec<f64> {
        let mut moved = values.to_vec();
        for (k, &index) in free.iter().enumerate().filter(|&(k, _)| step(k) != 0.0) {
            let value = values[index];
            moved[index] = match self.kinds[index] {
                Kind::Positive => value * exp(step(k)),
                Kind::Probability => sigmoid(ln(value / (1.0 - value)) + step(k)),
                _ => value + step(k) * self.unit(values, index),
            };
        }
        moved
    }

    /// The point at `values`, if the likelihood is finite there.
    #[inline]
    fn point(&self, values: Vec<f64>, free: &[usize]) -> Option<Point> {
        let (mut gradient, weight) = (vec![0.0; values.len()], self.problem.total_weight);
        let height = self.total(&values, &mut gradient).ok()? / weight;
        let slopes: Vec<f64> = free.iter().map(|&index| gradient[index] * self.unit(&values, index) / weight).collect();
        (height.is_finite() && slopes.iter().all(|slope| slope.is_finite())).then_some(Point { values, height, slopes })
    }

    /// Minus the Hessian, by central differences of the analytic gradient.
    fn curvature(&self, at: &Point, free: &[usize]) -> Option<Vec<f64>> {
        let mut rows = vec![];
        for (k, &index) in free.iter().enumerate() {
            // Near an edge of the support the difference must be shorter, and far from the origin it must be longer.
            let least = if matches!(self.kinds[index], Kind::Loc(_)) {
                abs(at.values[index]) * 1e-15 / self.unit(&at.values, index)
            } else {
                0.0
            };
            let (before, after, width) = [1e-5, 1e-7, 1e-9].into_iter().find_map(|width: f64| {
                let nearby =
                    |step: f64| self.point(self.moved(&at.values, free, |j| if j == k { step } else { 0.0 }), free);
                let (before, after) = (nearby(-width.max(least))?, nearby(width.max(least))?);
                let actual = (after.values[index] - before.values[index]) / self.unit(&at.values, index);
                Some((before, after, if least > 0.0 { actual } else { 2.0 * width }))
            })?;
            // A location's unit moves with the scale, which is no part of the curvature.
            let slope = |point: &Point, j: usize| match self.kinds[free[j]] {
                Kind::Loc(scale) => point.slopes[j] * (at.values[scale] / point.values[scale]),
                _ => point.slopes[j],
            };
            rows.extend((0..free.len()).map(|j| (slope(&before, j) - slope(&after, j)) / width));
        }
        let n = free.len();
        Some((0..n * n).map(|cell| 0.5 * (rows[cell] + rows[cell % n * n + cell / n])).collect())
    }

    #[inline]
    fn climb(&self, mut at: Point, free: &[usize]) -> Solution {
        let (origin, n) = (at.values.clone(), free.len());
        let mut errors = vec![f64::NAN; origin.len()];
        let mut status = FitStatus::NotConverged;
        for _ in 0..300 {
            let Some((factor, damping)) = self.curvature(&at, free).and_then(|curvature| damped_factor(&curvature, n))
            else {
                break;
            };
            let mut step = at.slopes.clone();
            solve(&factor, &mut step);
            let gain = dot(&step, &step);
            solve_transposed(&factor, &mut step);
            let longest = step.iter().fold(0.0, |most: f64, part| most.max(abs(*part)));
            let noise = 1e-14 * abs(at.height).max(1.0);
            let trial = |halvings: i32| {
                let share = (2.0 / longest).min(1.0) * 0.5_f64.powi(halvings);
                let next = self.point(self.moved(&at.values, free, |k| share * step[k]), free)?;
                (next.height > at.height - if halvings == 0 && gain < 1e-10 { noise } else { 0.0 }).then_some(next)
            };
            let next = (0..50).find_map(trial);
            let stalled = next.is_none();
            at = next.unwrap_or(at);
            if damping < 1e-6 && longest < 1e-3 && (gain < noise || (stalled && gain < 1e-9)) {
                status = FitStatus::Converged;
                for (k, &index) in free.iter().enumerate().filter(|_| damping == 0.0) {
                    let mut column: Vec<f64> = (0..n).map(|j| f64::from(j == k)).collect();
                    solve(&factor, &mut column);
                    errors[index] =
                        sqrt(dot(&column, &column) / self.problem.total_weight) * self.unit(&at.values, index);
                }
                break;
            }
            // Long steps that gain nothing, or a parameter that runs off by many orders, lead to an edge.
            let ran_off = free
                .iter()
                .any(|&index| !(1e-25..1e25).contains(&(self.unit(&at.values, index) / self.unit(&origin, index))));
            if ran_off || stalled || (longest > 0.1 && gain < noise) {
                status = if ran_off || gain < 1e-9 { FitStatus::NoMaximum } else { status };
                break;
            }
        }
        (0..errors.len()).filter(|&index| self.problem.fixed[index].is_some()).for_each(|index| errors[index] = 0.0);
        Solution { values: at.values, errors, log_likelihood: at.height * self.problem.total_weight, status }
    }
}

/// The Cholesky factor of the curvature with its diagonal raised until there is one (Marquardt), and by what share.
fn damped_factor(curvature: &[f64], n: usize) -> Option<(Vec<f64>, f64)> {
    [0.0].into_iter().chain((-16..40).map(|power| 4_f64.powi(power))).find_map(|damping| {
        let mut factor = curvature.to_vec();
        factor.iter_mut().step_by(n + 1).for_each(|diagonal| *diagonal += damping * abs(*diagonal).max(1e-12));
        cholesky(&mut factor, n).then_some((factor, damping))
    })
}
