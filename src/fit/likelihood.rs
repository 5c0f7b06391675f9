//! The likelihood of a univariate family.

use super::FitStatus;
use super::problem::{Known, Outcome, Problem, Refusal, Solution};
use super::search::{Kind, Search, Surface};
use crate::distribution::{Call, Core};
use crate::engine::{Destination, IntoOperand, Operand, Sink};
use crate::kernel::Formulas;
use crate::law::{Law, Work};
use crate::math::{Side, abs, sqrt};
use crate::plan::{Argument, Stage, Tile};
use crate::{ErrorKind, Result};
use smallvec::SmallVec;
use std::ops::Range;

#[derive(Clone, Copy)]
pub struct Likelihood<'p> {
    pub problem: &'p Problem,
    pub family: &'p Formulas,
    pub kinds: &'p [Kind],
}

/// Some observations of which the same kind of thing is known, with the lower and the upper end of each.
type Group<'g> = (Known, Range<usize>, [&'g [f64]; 2]);

impl Likelihood<'_> {
    /// The weighted log-likelihood. It adds the gradient to the second slice, unless that is empty.
    #[inline]
    pub fn total(&self, values: &[f64], gradient: &mut [f64]) -> Result<f64> {
        let Problem { weights, window: [from, to], total_weight, .. } = self.problem;
        let total = self.weighted(values, weights, gradient)?;
        if from.is_empty() {
            return Ok(total);
        }
        // Each observation is divided by the mass of its window. Where all share that, it is found once.
        let is_shared = from.len() == 1 && self.problem.each.iter().all(Vec::is_empty);
        let weights = if is_shared { &[*total_weight][..] } else { weights };
        let known = if to.iter().all(|&end| end == f64::INFINITY) { Known::Above } else { Known::Between };
        let mut slopes = vec![0.0; gradient.len()];
        let mass = self.sum((known, 0..weights.len(), [from, to]), values, weights, &mut slopes)?;
        gradient.iter_mut().zip(slopes).for_each(|(slope, own)| *slope -= own);
        Ok(if mass.is_finite() { total - mass } else { f64::NEG_INFINITY })
    }

    /// [`total`](Self::total) with other weights, and with no regard to truncation.
    #[inline]
    pub fn weighted(&self, values: &[f64], weights: &[f64], gradient: &mut [f64]) -> Result<f64> {
        self.groups().map(|group| self.sum(group.clone(), values, &weights[group.1], gradient)).sum()
    }

    /// Each observation's own log-likelihood, with no regard to truncation.
    #[inline]
    pub fn terms(&self, values: &[f64]) -> Result<Vec<f64>> {
        let mut terms = Vec::with_capacity(self.problem.weights.len());
        for group in self.groups() {
            self.ask(group, values, &mut |call| call.array().map(|own| terms.extend(&own)))?;
        }
        Ok(terms)
    }

    #[inline]
    fn groups(&self) -> impl Iterator<Item = Group<'_>> {
        let (problem, mut start) = (self.problem, 0);
        std::iter::from_fn(move || {
            let (known, mut low, mut end) =
                ((start < problem.weights.len()).then(|| problem.known(start))?, start, problem.weights.len());
            while end - low > 1 {
                let middle = low.midpoint(end);
                *if problem.known(middle) == known { &mut low } else { &mut end } = middle;
            }
            let rows = std::mem::replace(&mut start, end)..end;
            Some((known, rows.clone(), [&problem.values[rows.clone()], &problem.upper_ends()[rows]]))
        })
    }

    #[inline]
    fn sum(&self, group: Group<'_>, values: &[f64], weights: &[f64], gradient: &mut [f64]) -> Result<f64> {
        let mut total = 0.0;
        self.ask(group, values, &mut |call| {
            let mut sinks: SmallVec<[_; 12]> = (0..call.slots.len() + call.arguments.len()).map(|_| None).collect();
            for (k, data) in gradient.chunks_mut(1).enumerate() {
                // The shift is the last argument.
                let slot = if k < self.family.spec.parameters.len() { k } else { sinks.len() - 1 };
                let is_wanted = self.kinds[k] != Kind::Whole && self.problem.each[k].is_empty();
                sinks[slot] = is_wanted.then_some(Destination::Sink(Sink { shape: &[], data }));
            }
            call.total_with(Some(&weights.into_operand()?), &mut sinks).map(|own| total = own)
        })?;
        Ok(total)
    }

    /// Hands over the call that gives the log-likelihood of each observation of a group.
    #[inline]
    fn ask(
        &self,
        (known, rows, ends): Group<'_>,
        values: &[f64],
        answer: &mut dyn FnMut(Call<'_, f64>) -> Result<()>,
    ) -> Result<()> {
        let mut operands = SmallVec::<[_; 6]>::new();
        for (&value, each) in values.iter().zip(&self.problem.each) {
            operands.push(if each.is_empty() { Operand::scalar(value) } else { each[rows.clone()].into_operand()? });
        }
        let (own, shift) = operands.split_at(self.family.spec.parameters.len());
        let (batch, ends) = (self.family.batch(own)?, [ends[0].into_operand()?, ends[1].into_operand()?]);
        let (law, is_shifted) = (batch.dyn_law(), self.family.is_shifted);
        let needed = match known {
            Known::Between => &ends[..],
            _ => std::slice::from_ref(&ends[usize::from(known == Known::AtMost)]),
        };
        let arguments: SmallVec<[_; 3]> =
            needed.iter().chain(shift).map(|operand| Argument { operand, event: &[] }).collect();
        let stage: &Stage<'_> = &|Tile { slots, arguments, .. }| {
            let end = |k: usize| if is_shifted { arguments[k] - arguments[needed.len()] } else { arguments[k] };
            match known {
                Known::Exact => law.log_prob(slots, end(0)),
                Known::Above => law.tail(slots, Side::LOG_SF, end(0)),
                Known::AtMost => law.tail(slots, Side::LOG_CDF, end(0)),
                Known::Between => <dyn Law<f64>>::window(law, slots, [end(0), end(1)]).map(|own| own.log_mass),
            }
        };
        let effort = law.effort(if known == Known::Exact { Work::Density } else { Work::Tail });
        let call = Call::new(batch.axes(), &batch.slots, effort, stage);
        answer(Call { shape: &[rows.len()], arguments: &arguments, flat: Some(f64::NEG_INFINITY), ..call })
    }

    /// `estimates` with the fixed parameters in place.
    pub fn with_fixed(&self, estimates: &[f64]) -> Vec<f64> {
        estimates.iter().enumerate().map(|(index, &estimate)| self.problem.fixed_or(index, estimate)).collect()
    }

    /// The log-likelihood at estimates that the data gave, which is unbounded if they have left the valid parameters.
    #[inline]
    pub fn height(&self, estimates: &[f64]) -> Result<f64> {
        match self.total(&self.with_fixed(estimates), &mut []) {
            Err(error) if error.kind() == ErrorKind::InvalidParameter => Ok(f64::INFINITY),
            result => result,
        }
    }

    /// Checks the caller's own values, with harmless ones standing in for the rest.
    #[inline]
    pub fn check_given(&self, harmless: &[f64]) -> Result<()> {
        let started: Vec<f64> =
            harmless.iter().enumerate().map(|(index, &value)| self.start_or(index, value)).collect();
        self.family.batch(&self.with_fixed(&started).into_iter().map(Operand::scalar).collect::<Vec<_>>()).map(drop)
    }

    fn start_or(&self, index: usize, estimate: f64) -> f64 {
        self.problem.starts[index].as_ref().map_or(estimate, |start| start[0])
    }

    #[inline]
    pub fn first_impossible(&self, values: &[f64]) -> Refusal {
        match self.terms(values) {
            Ok(terms) => Refusal::Impossible(
                self.problem.origins[terms.iter().position(|&term| term == f64::NEG_INFINITY).unwrap_or(0)],
            ),
            Err(error) => error.into(),
        }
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
            _ => Ok(Solution::converged(values, deviations.iter().enumerate().map(error).collect(), log_likelihood)),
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
            return Ok(self.with_search(free, |search| search.climb(start.into())));
        };
        let (mut problem, mut offsets) = (self.problem.clone(), start.to_vec());
        problem.values.iter_mut().for_each(|x| *x -= start[loc]);
        offsets[loc] = 0.0;
        let nearer = Likelihood { problem: &problem, ..*self };
        let Some(mut found) = nearer.with_search(free, |search| search.climb(offsets)) else {
            return Ok(None);
        };
        found.values[loc] += start[loc];
        if found.status == FitStatus::Converged {
            found.log_likelihood = self.height(&found.values)?;
        }
        Ok(Some(found))
    }

    /// What a search over the `free` parameters finds. Those that the caller has fixed get errors of 0.
    #[inline]
    pub fn with_search(&self, free: &[usize], job: impl FnOnce(Search<'_>) -> Option<Solution>) -> Option<Solution> {
        let total = &|values: &[f64], gradient: &mut [f64]| self.total(values, gradient);
        let mut found =
            job(Search::new(Surface { total, kinds: self.kinds, weight: self.problem.total_weight }, free))?;
        found
            .errors
            .iter_mut()
            .zip(&self.problem.fixed)
            .filter(|(_, fixed)| fixed.is_some())
            .for_each(|(error, _)| *error = 0.0);
        Some(found)
    }
}
