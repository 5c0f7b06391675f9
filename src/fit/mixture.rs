//! Finite mixtures of one family. EM (Dempster, Laird and Rubin, 1977) finds a slope of the likelihood, and Newton's method
//! climbs it, since EM slows to a crawl near the top and gives no covariance.

use super::general::climb;
use super::likelihood::Likelihood;
use super::problem::{Outcome, Problem, Refusal, Solution};
use super::search::{Kind, Search, Surface};
use super::univariate::Solver;
use crate::Result;
use crate::error::error;
use crate::kernel::End;
use crate::math::{abs, exp, ln};

/// The most rounds of EM from one start, and the gain for each unit of weight below which it hands over.
const ROUNDS: usize = 60;
const GAIN: f64 = 1e-4;

/// The numbers of a mixture are each parameter of every component, and then the components' weights.
struct Mixture<'m> {
    solver: &'m Solver,
    likelihood: Likelihood<'m>,
    count: usize,
}

/// For each component, its share of each observation's weight.
type Shares = Vec<Vec<f64>>;

#[inline]
pub fn solve(solver: &Solver, problem: &Problem, count: usize) -> Outcome {
    let (points, anatomy) = (problem.simplified(), solver.anatomy());
    let unfitted = || Solution::without_maximum(vec![f64::NAN; problem.fixed.len() * count], f64::INFINITY);
    if points.weights.len() < count {
        return Ok(unfitted());
    }
    let (median, spread) = points.robust_placement();
    let kinds = anatomy.kinds(&solver.formulas, if spread > 0.0 { spread } else { 1.0 });
    let is_end = |k: usize| anatomy.ends.iter().any(|end| matches!(*end, End::Parameter(own, _) if own == k));
    let mut unmovable = solver.formulas.parameters().enumerate().filter(|&(k, _)| kinds[k] == Kind::Whole || is_end(k));
    if let Some((_, (name, _))) = unmovable.find(|&(k, _)| problem.fixed[k].is_none()) {
        return Err(error!(
            Unsupported,
            "in a mixture {name} must be fixed, since it is whole or is an end of the support"
        )
        .into());
    }
    let mixture =
        Mixture { solver, likelihood: Likelihood { problem, family: &solver.formulas, kinds: &kinds }, count };
    let typical: Vec<_> =
        (0..problem.weights.len()).map(|row| problem.typical(row).clamp(f64::MIN, f64::MAX)).collect();
    let distances: Vec<_> = typical.iter().map(|x| abs(x - median)).collect();
    // Components may lie side by side with like weights, or apart with any weights, or one within another.
    let mut splits = vec![
        by_rank(&typical, &problem.weights, count),
        by_nearness(&typical, count),
        by_rank(&distances, &problem.weights, count),
    ];
    splits.dedup();
    let (mut best, mut refusal) = (None::<Solution>, None);
    for split in splits {
        match mixture.maximized(&split) {
            Ok(found) => {
                best = best.into_iter().chain(found.and_then(|own| mixture.polished(own))).reduce(Solution::or_better)
            }
            Err(own) => _ = refusal.get_or_insert(own),
        }
    }
    match (best, refusal) {
        (Some(best), _) => Ok(mixture.ordered(best)),
        (None, refusal) => refusal.map_or_else(|| Ok(unfitted()), Err),
    }
}

/// Puts the observations into groups of equal weight, in the order of their keys.
fn by_rank(keys: &[f64], weights: &[f64], count: usize) -> Vec<usize> {
    let (mut order, mut groups) = (Vec::from_iter(0..keys.len()), vec![0; keys.len()]);
    order.sort_by(|&a, &b| keys[a].total_cmp(&keys[b]));
    let (total, mut below) = (weights.iter().sum::<f64>(), 0.0);
    for row in order {
        groups[row] = (((below + weights[row] / 2.0) / total * count as f64) as usize).min(count - 1);
        below += weights[row];
    }
    groups
}

/// Puts the observations into groups by k-means, from centres that are each as far as can be from those before it.
fn by_nearness(keys: &[f64], count: usize) -> Vec<usize> {
    let nearest = |centres: &[f64], x: f64| {
        (0..centres.len()).min_by(|&a, &b| abs(x - centres[a]).total_cmp(&abs(x - centres[b]))).unwrap_or(0)
    };
    let mut centres = vec![keys.iter().copied().fold(f64::INFINITY, f64::min)];
    while centres.len() < count {
        let gaps = keys.iter().map(|&x| (abs(x - centres[nearest(&centres, x)]), x));
        centres.push(gaps.max_by(|a, b| a.0.total_cmp(&b.0)).map_or(0.0, |(_, x)| x));
    }
    centres.sort_by(f64::total_cmp);
    for _ in 0..10 {
        let mut sums = vec![[0.0; 2]; count];
        keys.iter().map(|&x| (nearest(&centres, x), x)).for_each(|(k, x)| sums[k] = [sums[k][0] + x, sums[k][1] + 1.0]);
        centres
            .iter_mut()
            .zip(sums)
            .filter(|(_, sums)| sums[1] > 0.0)
            .for_each(|(centre, [sum, len])| *centre = sum / len);
    }
    keys.iter().map(|&x| nearest(&centres, x)).collect()
}

impl Mixture<'_> {
    fn component(&self, values: &[f64], number: usize) -> Vec<f64> {
        values[number..].iter().copied().step_by(self.count).take(self.likelihood.kinds.len()).collect()
    }

    fn weights<'v>(&self, values: &'v [f64]) -> &'v [f64] {
        &values[values.len() - self.count..]
    }

    /// The E step: the log-likelihood, and the shares. The components' weights need not sum to 1.
    #[inline]
    fn expected(&self, values: &[f64]) -> Result<(f64, Shares)> {
        let (weights, sum) = (self.weights(values), self.weights(values).iter().sum::<f64>());
        let mut shares =
            (0..self.count).map(|k| self.likelihood.terms(&self.component(values, k))).collect::<Result<Shares>>()?;
        let mut total = 0.0;
        for (row, weight) in self.likelihood.problem.weights.iter().enumerate() {
            let peak = shares.iter().fold(f64::NEG_INFINITY, |peak, own| peak.max(own[row]));
            shares.iter_mut().zip(weights).for_each(|(own, prior)| own[row] = prior / sum * exp(own[row] - peak));
            let mass: f64 = shares.iter().map(|own| own[row]).sum();
            shares.iter_mut().for_each(|own| own[row] *= weight / mass);
            total += weight * (peak + ln(mass));
        }
        Ok((total, shares))
    }

    /// The M step for one component, from its `last` values if it has any. It gives nothing if the component has collapsed.
    #[inline]
    fn refitted(&self, number: usize, shares: &[f64], last: Option<Vec<f64>>) -> Result<Option<Vec<f64>>, Refusal> {
        let rows: Vec<_> = (0..shares.len()).filter(|&row| shares[row] > 0.0).collect();
        if rows.is_empty() {
            return Ok(None);
        }
        let mut own = self.likelihood.problem.picked(&rows, rows.iter().map(|&row| shares[row]).collect());
        for settings in [&mut own.fixed, &mut own.starts] {
            settings.pop();
            settings.iter_mut().flatten().for_each(|all| *all = vec![all[number]]);
        }
        let found = match last {
            None => Some(self.solver.solve(&own)?),
            Some(last) => {
                own.starts = last.iter().map(|&value| Some(vec![value])).collect();
                let free: Vec<_> = (0..last.len()).filter(|&k| own.fixed[k].is_none()).collect();
                self.solver
                    .by_special(&own)
                    .map_or_else(|| climb(&Likelihood { problem: &own, ..self.likelihood }, last, &free), Result::ok)
            }
        };
        Ok(found.filter(|own| own.reported_log_likelihood().is_finite()).map(|own| own.values))
    }

    /// Where EM leads from observations that are split into groups.
    #[inline]
    fn maximized(&self, groups: &[usize]) -> Result<Option<Vec<f64>>, Refusal> {
        let (problem, count, own) = (self.likelihood.problem, self.count, self.likelihood.kinds.len());
        // A trace of every observation keeps each component from starting on one point.
        let share = |k: usize| {
            groups
                .iter()
                .zip(&problem.weights)
                .map(|(&group, weight)| weight * if group == k { 1.0 } else { 1e-4 })
                .collect()
        };
        let (mut shares, mut values, mut height): (Shares, _, _) =
            ((0..count).map(share).collect(), vec![0.0; (own + 1) * count], f64::NEG_INFINITY);
        for round in 0..ROUNDS {
            for (k, shares) in shares.iter().enumerate() {
                let Some(found) = self.refitted(k, shares, (round > 0).then(|| self.component(&values, k)))? else {
                    return Ok(None);
                };
                let found = found.into_iter().chain([shares.iter().sum::<f64>() / problem.total_weight]);
                for (index, value) in found.enumerate() {
                    let given = problem.fixed[index].as_ref().or(problem.starts[index].as_ref().filter(|_| round == 0));
                    values[index * count + k] = given.map_or(value, |all| all[k]);
                }
            }
            if self.weights(&values).iter().any(|weight| !(weight.is_finite() && *weight > 0.0)) {
                return Err(
                    error!(InvalidParameter, "the weights of the components must be positive and finite").into()
                );
            }
            let before = height;
            (height, shares) = self.expected(&values)?;
            if !height.is_finite() {
                return Ok(None);
            } else if height - before < GAIN * problem.total_weight {
                break;
            }
        }
        Ok(Some(values))
    }

    /// The log-likelihood. Its gradient is that of each component under its shares, by Fisher's identity.
    #[inline]
    fn total(&self, values: &[f64], gradient: &mut [f64]) -> Result<f64> {
        let ((total, shares), weights) = (self.expected(values)?, self.weights(values));
        for (k, shares) in shares.iter().enumerate().filter(|_| total.is_finite()) {
            let mut slopes = vec![0.0; self.likelihood.kinds.len()];
            self.likelihood.weighted(&self.component(values, k), shares, &mut slopes)?;
            slopes.push(
                shares.iter().sum::<f64>() / weights[k]
                    - self.likelihood.problem.total_weight / weights.iter().sum::<f64>(),
            );
            gradient.iter_mut().skip(k).step_by(self.count).zip(slopes).for_each(|(sum, slope)| *sum += slope);
        }
        Ok(total)
    }

    #[inline]
    fn polished(&self, values: Vec<f64>) -> Option<Solution> {
        let (problem, count, first) = (self.likelihood.problem, self.count, values.len() - self.count);
        let kinds: Vec<_> =
            self.likelihood.kinds.iter().chain(&[Kind::Positive]).flat_map(|&kind| vec![kind; count]).collect();
        // Only the ratios of the weights matter, so the greatest stays where it is.
        let greatest = (first..values.len()).max_by(|&a, &b| values[a].total_cmp(&values[b]))?;
        let is_fixed = |at: usize| problem.fixed[at / count].is_some();
        let free: Vec<_> = (0..values.len()).filter(|&at| !is_fixed(at) && at != greatest).collect();
        let total = &|values: &[f64], gradient: &mut [f64]| self.total(values, gradient);
        let mut found = match free[..] {
            [] => Solution::converged(values.clone(), vec![0.0; values.len()], self.expected(&values).ok()?.0),
            _ => Search::new(Surface { total, kinds: &kinds, weight: problem.total_weight }, &free).climb(values)?,
        };
        let (sum, len) = (self.weights(&found.values).iter().sum::<f64>(), found.values.len());
        found.values[first..].iter_mut().for_each(|weight| *weight /= sum);
        for direction in found.factor.chunks_mut(len) {
            let change: f64 = direction[first..].iter().sum();
            direction[first..]
                .iter_mut()
                .zip(&found.values[first..])
                .for_each(|(part, share)| *part = (*part - share * change) / sum);
        }
        let has_errors = free.first().is_none_or(|&at| !found.errors[at].is_nan());
        for at in (0..len).filter(|&at| is_fixed(at) || (has_errors && at >= first)) {
            found.errors[at] =
                found.factor.iter().skip(at).step_by(len).fold(0.0, |error, &part| libm::hypot(error, part));
        }
        Some(found)
    }

    /// The same solution with its components in the order of their medians, unless the caller has told them apart.
    #[inline]
    fn ordered(&self, found: Solution) -> Solution {
        let Likelihood { problem, family, .. } = self.likelihood;
        let components: Vec<_> = (0..self.count).map(|k| self.component(&found.values, k)).collect();
        let differs = |all: &Vec<f64>| all.iter().any(|&own| own != all[0]);
        if problem.fixed.iter().chain(&problem.starts).flatten().any(differs)
            || !components.iter().all(|own| family.is_valid(own))
        {
            return found;
        }
        let mut order: Vec<_> = components.iter().map(|own| family.quantile(own, 0.5)).zip(0..).collect();
        order.sort_by(|a, b| a.0.total_cmp(&b.0));
        let sorted = |numbers: &[f64]| {
            numbers.chunks(self.count).flat_map(|own| order.iter().map(|&(_, k): &(f64, usize)| own[k])).collect()
        };
        Solution {
            values: sorted(&found.values),
            errors: sorted(&found.errors),
            factor: sorted(&found.factor),
            ..found
        }
    }
}
