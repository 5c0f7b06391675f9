//! The likelihood of a univariate family.

use super::FitStatus;
use super::problem::{Outcome, Problem, Refusal, Solution};
use super::search::Search;
use crate::math::{abs, sqrt};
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

impl Likelihood<'_> {
    pub fn total(&self, values: &[f64], gradient: &mut [f64]) -> Result<f64> {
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
        let found = if free.is_empty() { None } else { self.climb(&values, &free)? };
        found.map_or_else(|| self.exact(&values, &vec![f64::NAN; values.len()]), Ok)
    }

    /// Far from the origin a location has few digits to spare, so there the search runs on the data's offsets from it.
    #[inline]
    fn climb(&self, start: &[f64], free: &[usize]) -> Result<Option<Solution>> {
        let is_far =
            |&index: &usize| matches!(self.kinds[index], Kind::Loc(scale) if abs(start[index]) > 100.0 * start[scale]);
        let Some(loc) = free.iter().copied().find(is_far) else {
            return Ok(Search::new(self, free).climb(start.into()));
        };
        let (mut problem, mut offsets) = (self.problem.clone(), start.to_vec());
        problem.values.iter_mut().for_each(|x| *x -= start[loc]);
        offsets[loc] = 0.0;
        let Some(mut found) = Search::new(&Likelihood { problem: &problem, ..*self }, free).climb(offsets) else {
            return Ok(None);
        };
        found.values[loc] += start[loc];
        if found.status == FitStatus::Converged {
            found.log_likelihood = self.height(&found.values)?;
        }
        Ok(Some(found))
    }
}
