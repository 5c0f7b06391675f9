//! The fits that need only the share of the data in each class or bin.

use super::batch::{Fittable, Model, Unknown};
use super::problem::{Outcome, Problem, Refusal, Solution};
use super::trials::likeliest_chances;
use super::{Fit, FitOptions, FitStatus};
use crate::engine::{Operand, filled_vec, for_tiles};
use crate::error::{ensure, error};
use crate::math::{LN_SQRT_2PI, Level, Side, Tails, exp, ln, normal_quantile, normal_tails, sqrt, weighted};
use crate::shape::size;
use crate::{
    Categorical, Delta, Distribution, Float, Histogram, OrderedLogistic, OrderedProbit, PoissonBinomial, Result,
};

impl Problem {
    /// The share of the weight in each of `count` classes.
    fn shares(&self, count: usize, class: impl Fn(f64) -> usize) -> Result<Vec<f64>> {
        let mut shares = filled_vec(count, 0.0)?;
        self.values.iter().zip(&self.weights).for_each(|(&x, weight)| shares[class(x)] += weight);
        shares.iter_mut().for_each(|share| *share /= self.total_weight);
        Ok(shares)
    }

    /// The values and the errors of a parameter whose estimate is the `shares`.
    fn shares_or_fixed(&self, index: usize, shares: Vec<f64>) -> [Vec<f64>; 2] {
        let error = |&p: &f64| if 0.0 < p && p < 1.0 { sqrt(p * (1.0 - p) / self.total_weight) } else { f64::NAN };
        match &self.fixed[index] {
            Some(fixed) => [fixed.clone(), vec![0.0; fixed.len()]],
            None => [shares.clone(), shares.iter().map(error).collect()],
        }
    }
}

/// The last axis of a parameter that was fixed or given a start.
fn given_len<T: Float>(options: &FitOptions<'_, T>, name: &str) -> Option<usize> {
    let mut given = options.fixed.iter().chain(&options.starts).filter(|(own, _)| own == name);
    given.find_map(|(_, value)| value.shape().last().copied())
}

/// One more than the largest finite datum.
fn classes_in<T: Float>(data: &Operand<'_, T>) -> usize {
    let (mut largest, distinct) = (0.0_f64, data.distinct());
    for_tiles([Some(distinct.input())], distinct.shape(), 0..size(distinct.shape()), 0, &mut |_, [tile]| {
        largest = tile.iter().filter(|x| x.is_finite()).fold(largest, |most, x| most.max(x.widen()));
    });
    (largest as usize).saturating_add(1)
}

impl Model {
    fn on_classes(self, count: usize) -> Self {
        let admits = move |x: &[f64]| x[0] >= 0.0 && x[0].fract() == 0.0 && x[0] < count as f64;
        Self { admits: Box::new(admits), rule: "a category's number".into(), ..self }
    }
}

impl<T: Float> Fit<T> for Categorical<'static, T> {}

/// The number of categories is the last axis of a starting value for `probs`, or else one more than the largest datum.
impl<T: Float> Fittable<T> for Categorical<'static, T> {
    fn model(data: &Operand<'_, T>, options: &FitOptions<'_, T>) -> Result<Model> {
        let count = given_len(options, "probs").unwrap_or_else(|| classes_in(data));
        ensure!(count > 0, Shape, "Categorical fit: probs has no categories");
        let solve = move |problem: &Problem| {
            let [probs, errors] = problem.shares_or_fixed(0, problem.shares(count, |x| x as usize)?);
            let log_probs = Categorical::new(&probs)?.log_prob(&problem.values)?;
            problem.solved(probs, errors, &log_probs)
        };
        Ok(Model {
            covariance: Some(|probs| Box::new(|i, j| probs[i] * (f64::from(i == j) - probs[j]))),
            ..Model::new("Categorical", vec![Unknown::new("probs", &[count], count - 1)], solve).on_classes(count)
        })
    }

    fn build(_: usize, parameters: &[Operand<'static, T>]) -> Result<Self> {
        Categorical::new(parameters[0].clone())
    }
}

impl<T: Float> Fit<T> for PoissonBinomial<'static, T> {}

/// The number of trials is the last axis of a starting value for `probs`, or else the largest datum. Counts cannot tell the
/// trials apart, so the estimates come in rising order. They often tie, and have no standard errors.
impl<T: Float> Fittable<T> for PoissonBinomial<'static, T> {
    fn model(data: &Operand<'_, T>, options: &FitOptions<'_, T>) -> Result<Model> {
        let trials = given_len(options, "probs").unwrap_or_else(|| (classes_in(data) - 1).max(1));
        ensure!(
            (1..=1000).contains(&trials),
            Shape,
            "PoissonBinomial fit: there are {trials} trials, but 1 to 1,000 can be fitted"
        );
        let solve = move |problem: &Problem| {
            let (probs, is_converged) = match &problem.fixed[0] {
                Some(fixed) => (fixed.clone(), true),
                None => likeliest_chances(&problem.shares(trials + 1, |x| x as usize)?, problem.starts[0].as_deref())?,
            };
            let log_probs = PoissonBinomial::new(&probs)?.log_prob(&problem.values)?;
            let errors = vec![if problem.fixed[0].is_some() { 0.0 } else { f64::NAN }; trials];
            let status = if is_converged { FitStatus::Converged } else { FitStatus::NotConverged };
            Ok(Solution { status, ..problem.solved(probs, errors, &log_probs)? })
        };
        let model = Model::new("PoissonBinomial", vec![Unknown::new("probs", &[trials], trials)], solve);
        Ok(Model { rule: "a count of successes".into(), ..model.on_classes(trials + 1) })
    }

    fn build(_: usize, parameters: &[Operand<'static, T>]) -> Result<Self> {
        PoissonBinomial::new(parameters[0].clone())
    }
}

impl<T: Float> Fit<T> for Histogram<'static, T> {}

/// The `edges` must be fixed, since narrow bins around the data would have any likelihood.
impl<T: Float> Fittable<T> for Histogram<'static, T> {
    fn model(_: &Operand<'_, T>, options: &FitOptions<'_, T>) -> Result<Model> {
        let unfixed = || error!(InvalidParameter, "give two or more edges, as `fixed(\"edges\", …)`");
        let edges = given_len(options, "edges").filter(|&len| len > 1);
        let count = edges.ok_or_else(|| unfixed().within("Histogram fit"))? - 1;
        let solve = move |problem: &Problem| {
            let edges = problem.fixed[0].as_ref().ok_or_else(unfixed)?;
            let shares = problem.shares(count, |x| edges[1..count].partition_point(|&edge| edge <= x))?;
            let [weights, errors] = problem.shares_or_fixed(1, shares);
            let log_probs = Histogram::new(edges, &weights)?.log_prob(&problem.values)?;
            problem.solved([&edges[..], &weights].concat(), [vec![0.0; count + 1], errors].concat(), &log_probs)
        };
        let parameters = vec![Unknown::new("edges", &[count + 1], 0), Unknown::new("weights", &[count], count - 1)];
        Ok(Model {
            covariance: Some(|all| Box::new(|i, j| all[i] * (f64::from(i == j) - all[j]))),
            ..Model::new("Histogram", parameters, solve)
        })
    }

    fn build(_: usize, parameters: &[Operand<'static, T>]) -> Result<Self> {
        Histogram::new(parameters[0].clone(), parameters[1].clone())
    }
}

impl<T: Float> Fit<T> for Delta<'static, T> {}

impl<T: Float> Fittable<T> for Delta<'static, T> {
    fn model(_: &Operand<'_, T>, _: &FitOptions<'_, T>) -> Result<Model> {
        Ok(Model::new("Delta", vec![Unknown::new("value", &[], 1)], |problem| {
            let value = problem.fixed_or(0, problem.values[0]);
            match problem.values.iter().position(|&x| x != value) {
                Some(other) => Err(Refusal::Impossible(problem.origins[other])),
                None => Ok(Solution::converged(vec![value], vec![0.0], 0.0)),
            }
        }))
    }

    fn build(_: usize, parameters: &[Operand<'static, T>]) -> Result<Self> {
        Delta::new(parameters[0].clone())
    }
}

/// For a total weight of 1, the covariance of two of an ordered family's numbers, of which the first is the predictor.
fn cutpoint_covariance<const PROBIT: bool>(values: &[f64], i: usize, j: usize) -> f64 {
    let at = |k: usize| {
        let z = values[k] - values[0];
        let tails = if PROBIT { normal_tails(z) } else { Tails::from_logit(z) };
        (tails, if PROBIT { exp(-0.5 * z * z - LN_SQRT_2PI) } else { tails.cdf * tails.sf })
    };
    let ((lower, first), (upper, second)) = (at(i.min(j)), at(i.max(j)));
    lower.cdf / first * (upper.sf / second)
}

/// Each cutpoint is the link's quantile at the share of the data below it.
fn cutpoints<const PROBIT: bool>(problem: &Problem, classes: usize) -> Outcome {
    let predictor = problem.fixed_or(0, 0.0);
    if problem.fixed[1].is_some() || !predictor.is_finite() {
        return Err(error!(InvalidParameter, "only the predictor can be fixed, at a finite number").into());
    }
    let shares = problem.shares(classes, |x| x as usize)?;
    let running = |sum: &mut f64, share: &f64| {
        *sum += share;
        Some(*sum)
    };
    let above: Vec<f64> = shares[1..].iter().rev().scan(0.0, running).collect();
    let cut = |(below, &above): (f64, &f64)| match PROBIT {
        true => normal_quantile(if below < above { Level::new(below, Side::CDF) } else { Level::new(above, Side::SF) }),
        false => ln(below) - ln(above),
    };
    let cuts = shares.iter().scan(0.0, running).zip(above.iter().rev()).map(|pair| predictor + cut(pair));
    let values: Vec<f64> = [predictor].into_iter().chain(cuts).collect();
    let log_likelihood = problem.total_weight * shares.iter().map(|&share| weighted(share, ln(share))).sum::<f64>();
    if shares.contains(&0.0) {
        return Ok(Solution::without_maximum(values, log_likelihood));
    }
    let error =
        |k| if k == 0 { 0.0 } else { sqrt(cutpoint_covariance::<PROBIT>(&values, k, k) / problem.total_weight) };
    let errors = (0..classes).map(error).collect();
    Ok(Solution::converged(values, errors, log_likelihood))
}

macro_rules! ordered_fit {
    ($family:ident, $is_probit:literal) => {
        impl<T: Float> Fit<T> for $family<'static, T> {}

        /// The predictor is 0 unless it is fixed, since moving it with the cutpoints changes nothing.
        impl<T: Float> Fittable<T> for $family<'static, T> {
            fn model(data: &Operand<'_, T>, options: &FitOptions<'_, T>) -> Result<Model> {
                let cuts = given_len(options, "cutpoints").unwrap_or_else(|| classes_in(data) - 1).max(1);
                let parameters = vec![Unknown::new("predictor", &[], 0), Unknown::new("cutpoints", &[cuts], cuts)];
                let solve = move |problem: &Problem| cutpoints::<$is_probit>(problem, cuts + 1);
                Ok(Model {
                    covariance: Some(|values| Box::new(|i, j| cutpoint_covariance::<$is_probit>(values, i, j))),
                    ..Model::new(stringify!($family), parameters, solve).on_classes(cuts + 1)
                })
            }

            fn build(_: usize, parameters: &[Operand<'static, T>]) -> Result<Self> {
                $family::new(parameters[0].clone(), parameters[1].clone())
            }
        }
    };
}

ordered_fit!(OrderedLogistic, false);
ordered_fit!(OrderedProbit, true);
