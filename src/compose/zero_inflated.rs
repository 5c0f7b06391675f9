//! A distribution with extra mass at zero.

use super::base::{self, Kind, chain, draw, ends, parameter, score, split_sinks, univariate};
use super::moments::{self, order, shifted_moment, standardized};
use super::tails::{from_smaller, log_tails, quantile, search, weights_on_smaller};
use crate::distribution::blocks::{Blockwise, in_blocks};
use crate::distribution::raw::{Parameter, Raw, Request, Statistic, job_shape};
use crate::distribution::{Rebatch, tail};
use crate::engine::{IntoOperand, Operand, Sink, Target, noise_array};
use crate::family::{Chance, Domain};
use crate::math::{Lane, Real, Side, exp, ln_add_exp, max, min};
use crate::random::variates::SignedTail;
use crate::transform::Constraint;
use crate::transform::arrays::{Sinks, add_to, lanewise, times, total, zip};
use crate::{Distribution, DynDistribution, Float, Key, Result};
use ndarray::ArrayD;

const NAME: &str = "ZeroInflated";

/// A univariate distribution that gives 0 with probability `probs`, and a draw from its base otherwise.
///
/// `log_prob(0)` is a probability, to which a continuous base adds nothing. Its parameters are the base's under `base`,
/// then `probs` or `logits`.
///
/// ```
/// use ndprob::prelude::*;
///
/// let claims = ZeroInflated::new(Poisson::new(4.0)?, 0.25)?;
/// assert_eq!(claims.mean()?.item()?, 3.0);
/// # Ok::<(), ndprob::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct ZeroInflated<'a, T: Float = f64> {
    base: DynDistribution<'a, T>,
    kind: Kind,
    gate: Operand<'a, T>,
    logits: bool,
}

impl<'a, T: Float> ZeroInflated<'a, T> {
    /// From the probability of an extra zero.
    pub fn new(base: impl Distribution<T> + 'a, probs: impl IntoOperand<'a, T>) -> Result<Self> {
        Self::build(base.into_dyn(), probs.into_operand()?, false)
    }

    /// From the log-odds of an extra zero.
    pub fn from_logits(base: impl Distribution<T> + 'a, logits: impl IntoOperand<'a, T>) -> Result<Self> {
        Self::build(base.into_dyn(), logits.into_operand()?, true)
    }

    fn build(base: DynDistribution<'a, T>, gate: Operand<'a, T>, logits: bool) -> Result<Self> {
        let (name, domain) = if logits { ("logits", Domain::Extended) } else { ("probs", Domain::Probability) };
        domain.check((NAME, name), &gate)?;
        let (base, kind) = univariate(NAME, base, &[gate.shape()])?;
        Ok(Self { base, kind, gate, logits })
    }

    fn own_kind(&self) -> Kind {
        if self.kind == Kind::Discrete { Kind::Discrete } else { Kind::Mixed }
    }

    fn chance(&self, gate: f64) -> Chance<f64> {
        if self.logits { Chance::from_logits(gate) } else { Chance::from_probs(gate) }
    }

    /// `ln(p · [counts] + q · e^base)`: a density or a tail, from the base's and from whether the extra zero counts.
    fn blend(&self, [counts, base]: &[ArrayD<T>; 2]) -> Result<ArrayD<T>> {
        let (ln_p, ln_q) = (
            zip([&self.gate], &|[gate]| self.chance(gate).ln_p)?,
            zip([&self.gate], &|[gate]| self.chance(gate).ln_q)?,
        );
        lanewise!([counts, base, &ln_p, &ln_q], |counts, base, ln_p, ln_q| {
            if counts == 0.0 { ln_q + base } else { ln_add_exp(ln_p, ln_q + base) }
        })
    }

    /// Adds the gradient of `Σ weights · blend(terms)`, where the base's term is as for [`chain`].
    fn blend_grad(
        &self,
        (upper, terms): (Option<bool>, &[ArrayD<T>; 2]),
        value: (&Operand<'_, T>, &mut Option<Sink<'_, T>>),
        weights: &Operand<'_, T>,
        sinks: Sinks<'_, '_, T>,
    ) -> Result<()> {
        let (logs, (sinks, [by_gate])) = (self.blend(terms)?, split_sinks(sinks));
        let scaled = |factor: &(dyn Fn(Chance<f64>, f64, f64) -> f64 + Sync)| {
            zip([weights, &self.gate, &terms[0], &terms[1], &logs], &|[weight, gate, counts, base, log]| {
                let zero = if counts == 0.0 { f64::NEG_INFINITY } else { -log };
                if log == f64::NEG_INFINITY { 0.0 } else { times(weight, factor(self.chance(gate), zero, base - log)) }
            })
        };
        add_to(by_gate, || {
            scaled(&|chance, zero, base| {
                let slope = if self.logits { chance.ln_p + chance.ln_q } else { 0.0 };
                exp(zero + slope) - exp(base + slope)
            })
        })?;
        chain(&self.base, upper, value, &scaled(&|chance, _, base| exp(chance.ln_q + base))?, sinks)
    }

    fn score_terms(&self, value: &Operand<'_, T>) -> Result<[ArrayD<T>; 2]> {
        job_shape(self, value)?;
        let (is_zero, logs) = (lanewise!([value], |x| Lane::of(f64::from(x == 0.0)))?, score(&self.base, value)?);
        let zero = Operand::scalar(T::zero());
        let has_atom = match self.kind {
            Kind::Discrete => return Ok([is_zero, logs]),
            Kind::Continuous => zero,
            Kind::Mixed => {
                let (at, before) = (log_tails(&self.base, &zero)?, log_tails(&self.base, &self.kind.below(&zero)?)?);
                Operand::owned(zip([&at[0], &at[1], &before[0], &before[1]], &|[a, b, c, d]| {
                    f64::from(a != c || b != d)
                })?)
            }
        };
        let logs = lanewise!([&logs, value, &has_atom], |log, x, has_atom| {
            if (x == 0.0) & (has_atom == 0.0) { Lane::of(f64::NEG_INFINITY) } else { log }
        })?;
        Ok([is_zero, logs])
    }

    fn tail_terms(&self, upper: bool, value: &Operand<'_, T>) -> Result<[ArrayD<T>; 2]> {
        job_shape(self, value)?;
        let counts = zip([value], &|[x]| f64::from(if upper { x < 0.0 } else { x >= 0.0 }))?;
        Ok([counts, tail(&self.base, Side { upper, log: true }, value)?])
    }

    fn moment(&self, statistic: Statistic) -> Result<ArrayD<T>> {
        let wanted = order(statistic);
        let of_base =
            |own: Statistic| self.base.raw_statistic(if order(own) <= wanted { own } else { Statistic::Mean });
        let (mean, stddev) = (of_base(Statistic::Mean)?, of_base(Statistic::Stddev)?);
        let (skewness, kurtosis) = (of_base(Statistic::Skewness)?, of_base(Statistic::Kurtosis)?);
        zip([&self.gate, &mean, &stddev, &skewness, &kurtosis], &|[gate, mean, spread @ ..]| {
            let Chance { p, q, .. } = self.chance(gate);
            let central = |order| {
                times(p, (-times(q, mean)).powi(order)) + times(q, shifted_moment(order, times(p, mean), spread))
            };
            if wanted == 1 { times(q, mean) } else { standardized(statistic, central(2), central(wanted)) }
        })
    }
}

/// The ranges from `low` to `high`, widened to hold zero.
fn with_zero<T: Float>([low, high]: [&Operand<'_, T>; 2]) -> Result<[ArrayD<T>; 2]> {
    Ok([zip([low], &|[low]| min(low, 0.0))?, zip([high], &|[high]| max(high, 0.0))?])
}

impl<T: Float> Distribution<T> for ZeroInflated<'_, T> {}

impl<T: Float> Blockwise<T> for ZeroInflated<'_, T> {
    fn draw_block(&self, shape: &[usize], key: Key, target: &mut Target<'_, T>) -> Result<()> {
        let (levels, draws) =
            (noise_array::<SignedTail, T>(shape, key.stream(0))?, draw(&self.base, shape, key.stream(1))?);
        let (p, q) =
            (zip([&self.gate], &|[gate]| self.chance(gate).p)?, zip([&self.gate], &|[gate]| self.chance(gate).q)?);
        target.set(lanewise!([&draws, &levels, &p, &q], |x, level, p, q| {
            let zero = if level < 0.0 { -level < p } else { level > q };
            if zero { Lane::of(0.0) } else { x }
        })?)
    }

    fn score_block(&self, value: &Operand<'_, T>, target: &mut Target<'_, T>) -> Result<()> {
        target.set(self.blend(&self.score_terms(value)?)?)
    }

    fn score_grad_block(&self, mut request: Request<'_, '_, T>) -> Result<T> {
        let (weights, terms) = (base::weights(self, &request)?, self.score_terms(request.value)?);
        self.blend_grad((None, &terms), (request.value, &mut request.by_value), &weights, request.parameters)?;
        total(&self.blend(&terms)?, &weights)
    }
}

impl<T: Float> Raw<T> for ZeroInflated<'_, T> {
    in_blocks!();

    fn raw_name(&self) -> &'static str {
        NAME
    }

    fn raw_batch(&self) -> &[usize] {
        self.base.raw_batch()
    }

    fn raw_parameter(&self, index: usize) -> Option<Parameter<'_, T>> {
        let name = if self.logits { "logits" } else { "probs" };
        parameter(&self.base, index, |own| (own == 0).then(|| Parameter::new(name, &self.gate, true)))
    }

    fn raw_support(&self) -> Result<Constraint<'_, T>> {
        let [low, high] = with_zero(ends(&self.base)?.each_ref())?.map(Operand::owned);
        Ok(Constraint::bounded(low, high, self.kind == Kind::Discrete))
    }

    fn raw_has_atoms(&self) -> bool {
        self.kind != Kind::Discrete
    }

    fn raw_rebatch(&self, change: &Rebatch) -> Result<Self> {
        Ok(Self { base: self.base.raw_rebatch(change)?, gate: change.operand(&self.gate, 0), ..*self })
    }

    fn raw_statistic(&self, statistic: Statistic) -> Result<ArrayD<T>> {
        match statistic {
            Statistic::Mode if self.kind == Kind::Discrete => {
                let mode = Operand::owned(self.base.raw_statistic(statistic)?);
                let (at_mode, at_zero) = (score(self, &mode)?, score(self, &Operand::scalar(T::zero()))?);
                zip([&mode, &at_mode, &at_zero], &|[mode, at_mode, at_zero]| if at_mode > at_zero { mode } else { 0.0 })
            }
            Statistic::Mode | Statistic::Median | Statistic::Entropy | Statistic::Covariance => {
                moments::numerically(self, self.own_kind(), statistic)
            }
            _ => self.moment(statistic),
        }
    }

    fn raw_tail(&self, side: Side, value: &Operand<'_, T>, target: &mut Target<'_, T>) -> Result<()> {
        let tails = [self.blend(&self.tail_terms(false, value)?)?, self.blend(&self.tail_terms(true, value)?)?];
        target.set(from_smaller(side, &tails)?)
    }

    fn raw_quantile(&self, side: Side, level: &Operand<'_, T>, target: &mut Target<'_, T>) -> Result<()> {
        job_shape(self, level)?;
        let of_base = Operand::owned(quantile(&self.base, side, level)?);
        target.set(search((self, self.own_kind()), (side, level), with_zero([&of_base; 2])?)?)
    }

    fn raw_tail_grad(&self, upper: bool, mut request: Request<'_, '_, T>) -> Result<T> {
        let (weights, x) = (base::weights(self, &request)?, request.value);
        let terms = [self.tail_terms(false, x)?, self.tail_terms(true, x)?];
        let tails = [self.blend(&terms[0])?, self.blend(&terms[1])?];
        for (side, scaled) in weights_on_smaller(upper, &weights, &tails)?.map(Operand::owned).iter().enumerate() {
            self.blend_grad((Some(side == 1), &terms[side]), (x, &mut request.by_value), scaled, request.parameters)?;
        }
        total(&from_smaller(Side { upper, log: true }, &tails)?, &weights)
    }
}
