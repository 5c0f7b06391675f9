//! The multinomial distribution.

use super::edges::are_counts;
use super::given::Given;
use super::shares::{apportion, share_covariance, share_shape};
use super::weights::Weights;
use crate::distribution::blocks::Blockwise;
use crate::distribution::events::{Ask, Batch, block_methods, common_methods};
use crate::distribution::raw::Raw;
use crate::distribution::raw::Statistic::{self, *};
use crate::engine::events::{Block, Job, Rows, add_each};
use crate::engine::{IntoOperand, Operand, Target};
use crate::family::Domain;
use crate::math::{count_peak, deviance, exp, is_normal, ln, nan_unless, poisson_log_prob, weighted};
use crate::random::variates::{Binomial, Variate};
use crate::simd::{self, Buffers, TILE};
use crate::transform::{Constraint, Region};
use crate::{Distribution, Float, Key, Result};
use ndarray::ArrayD;

/// The multinomial distribution, with probability n! Π p_j^x_j / x_j! for counts that sum to n, which is `total_count`.
///
/// It matches `scipy.stats.multinomial(total_count, probs)`. A draw's time does not grow with n.
///
/// ```
/// use ndprob::prelude::*;
///
/// let d = Multinomial::new(8, [1.0, 3.0])?;
/// assert_eq!(d.mean()?.as_slice(), Some(&[2.0, 6.0][..]));
/// # Ok::<(), ndprob::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Multinomial<'a, T: Float = f64>(Batch<'a, T>);

impl<'a, T: Float> Multinomial<'a, T> {
    /// From the number of trials, and weights along the last axis. They need not sum to 1.
    pub fn new(total_count: impl IntoOperand<'a, T>, probs: impl IntoOperand<'a, T>) -> Result<Self> {
        Self::build(total_count.into_operand()?, Weights::Probs, probs.into_operand()?)
    }

    /// From the number of trials, and the logarithms of weights.
    pub fn from_logits(total_count: impl IntoOperand<'a, T>, logits: impl IntoOperand<'a, T>) -> Result<Self> {
        Self::build(total_count.into_operand()?, Weights::Logits, logits.into_operand()?)
    }

    fn build(trials: Operand<'a, T>, form: Weights, weights: Operand<'a, T>) -> Result<Self> {
        let weights = form.given("Multinomial", weights)?;
        let event = weights.event.clone();
        Batch::new("Multinomial", &event, vec![Given::number("total_count", trials, Domain::Count), weights]).map(Self)
    }

    fn density(&self, ask: Ask<'_, '_, '_, T>) -> Result<T> {
        let (count, tables) = (self.0.event[0], [self.0.probs()?, self.0.log_probs()?]);
        let (terms, [probs, logs]) = (Rows::derived(count.saturating_add(1), terms), tables.map(|table| table.rows()));
        let inputs = [terms, self.0.rows(0)?, probs, logs, self.0.value(&ask)?];
        self.0.answer(ask, inputs, [0, 20 * count], |[terms, n, probs, logs, x], _, weight, [_, by_logs]| {
            let log_prob = match simd::sum(&terms[..count]) - terms[count] {
                _ if !are_counts::<T>(x, n[0]) => f64::NEG_INFINITY,
                sum if sum.is_finite() => sum,
                _ => careful_log_prob(n[0], probs, logs, x),
            };
            if log_prob.is_finite() {
                // Taking off the means changes nothing after the normalisation, and keeps huge counts from cancelling.
                add_each(by_logs, |j| weight * (x[j] - n[0] * probs[j]));
            }
            log_prob
        })
    }
}

/// The counts are independent Poisson ones, given their sum. These are the log-probabilities of each, and then of the sum.
#[inline]
fn terms(block: &Block<'_>, out: &mut [f64]) {
    block.across(
        out,
        |[n, probs, _, x]| x.iter().zip(probs).map(move |(&x, &p)| [x, p, n[0]]).chain([[n[0], 1.0, n[0]]]),
        #[inline(always)]
        |[x, p, n]| nan_unless(is_normal(p) | (x == 0.0), poisson_log_prob(x, n * p)),
    );
}

/// The log-probability from [`terms`] as scalar code, where a probability may have underflowed.
#[inline]
fn careful_log_prob(trials: f64, probs: &[f64], logs: &[f64], x: &[f64]) -> f64 {
    let gap = |j: usize| match probs[j].is_normal() || x[j] == 0.0 {
        true => deviance(x[j], trials * probs[j]),
        false => x[j] * (ln(x[j] / trials) - logs[j] - 1.0),
    };
    (0..x.len()).map(|j| count_peak(x[j]) - gap(j)).sum::<f64>() - count_peak(trials)
}

/// The expectation of the [`terms`], each over its binomial margin.
#[inline]
fn entropy(trials: f64, probs: &[f64]) -> f64 {
    let term = |k: f64, p: f64| count_peak(k) - deviance(k, trials * p);
    let expected = |&p: &f64| {
        let (mean, spread) = (trials * p, (trials * p * (1.0 - p)).sqrt());
        if spread > 1e8 {
            return count_peak(mean) - 0.5 * (1.0 - p);
        }
        // On a smooth bell, a sum that takes four points to a standard deviation is exact to rounding.
        let (step, reach) = ((spread / 4.0).floor().max(1.0), 10.0 * spread + 30.0);
        let first = (mean - reach).floor().max(0.0);
        let counts = (0..(2.0 * reach / step) as usize + 2).map(|i| first + i as f64 * step).filter(|&k| k <= trials);
        let (sum, mass) = counts.fold((0.0, 0.0), |(sum, mass), k| {
            let chance = exp(term(k, p) + term(trials - k, 1.0 - p) - count_peak(trials));
            (sum + weighted(chance, term(k, p)), mass + chance)
        });
        sum / mass
    };
    count_peak(trials) - probs.iter().map(expected).sum::<f64>()
}

/// Replaces each event's probabilities in `out` by counts, with a binomial draw for each category in turn.
///
/// The block's first input is the number of trials.
#[inline]
pub(super) fn scatter_trials(block: &Block<'_>, key: Key, out: &mut [f64]) {
    let (len, count) = (block.len, out.len() / block.len);
    let (mut left, mut before) = ([0.0; TILE], [0.0; TILE]);
    // Going from the last category down, each is drawn against the sum of those before it.
    let mut sums = out.to_vec();
    for (i, row) in sums.chunks_exact_mut(count).enumerate() {
        left[i] = block.rows::<1>(i)[0][0];
        (1..count).for_each(|j| row[j] += row[j - 1]);
    }
    let Buffers([success, failure, drawn]) = &mut Buffers::new();
    for j in (1..count).rev() {
        (0..len).for_each(|i| before[i] = sums[i * count + j]);
        let success =
            success.blank(len).fill_with(|i| if before[i] > 0.0 { out[i * count + j] / before[i] } else { 0.0 });
        let failure =
            failure.blank(len).fill_with(|i| if before[i] > 0.0 { sums[i * count + j - 1] / before[i] } else { 1.0 });
        let key = key.stream(j as u64).skip(block.first as u64);
        let drawn = Binomial::fill(key, [&left[..len], &success, &failure], drawn.blank(len));
        for i in 0..len {
            (out[i * count + j], left[i]) = (drawn[i], left[i] - drawn[i]);
        }
    }
    (0..len).for_each(|i| out[i * count] = left[i]);
}

pub(super) fn support<'a, T: Float>(batch: &Batch<'a, T>) -> Constraint<'a, T> {
    Constraint::of(Region::Counts(batch.given[0].operand.clone()))
}

impl<T: Float> Distribution<T> for Multinomial<'_, T> {}

impl<T: Float> Blockwise<T> for Multinomial<'_, T> {
    block_methods!();

    fn draw_block(&self, shape: &[usize], key: Key, target: &mut Target<'_, T>) -> Result<()> {
        let (count, inputs) = (self.0.event[0], [self.0.rows(0)?, self.0.probs()?.rows()]);
        Job::new(shape, inputs, 40 * count)?.fill_blocks(&[count], target, &|block, _, out| {
            out.chunks_exact_mut(count).enumerate().for_each(|(i, row)| row.copy_from_slice(block.rows::<2>(i)[1]));
            scatter_trials(block, key, out);
        })
    }
}

impl<T: Float> Raw<T> for Multinomial<'_, T> {
    common_methods!();

    fn raw_support(&self) -> Result<Constraint<'_, T>> {
        Ok(support(&self.0))
    }

    fn raw_statistic(&self, statistic: Statistic) -> Result<ArrayD<T>> {
        let known = &[Mean, Variance, Covariance, Skewness, Kurtosis, Mode, Entropy];
        let inputs = [self.0.rows(0)?, self.0.probs()?.rows()];
        self.0.summarize((statistic, known), inputs, 0, |statistic, [trials, probs], _, out| match statistic {
            Mean => out.iter_mut().zip(probs).for_each(|(mean, p)| *mean = trials[0] * p),
            Skewness | Kurtosis => share_shape(statistic, probs, [trials[0], f64::INFINITY], out),
            Mode => apportion(trials[0], probs, out),
            Entropy => out[0] = entropy(trials[0], probs),
            _ => share_covariance(probs, trials[0], out),
        })
    }
}
