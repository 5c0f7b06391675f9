//! The categorical distribution.

use super::choose::choose;
use super::classes::{self, class, cut, log_tail_outside};
use super::weights::{self, Weights};
use crate::distribution::blocks::Blockwise;
use crate::distribution::events::{Ask, Batch, block_methods, common_methods};
use crate::distribution::raw::{Raw, Request, Statistic};
use crate::engine::events::{Job, Rows, Table, add_each};
use crate::engine::{IntoOperand, Operand, Sink, Target, map};
use crate::math::{Side, Tails, exp, ln, ln_add_exp, weighted};
use crate::transform::Constraint;
use crate::{Distribution, Float, Key, Result};
use ndarray::ArrayD;
use rand::Rng;

/// The categorical distribution, which gives j = 0, …, k − 1 the probability `probs[j] / Σ probs`.
///
/// The weights lie along the last axis. It matches `torch.distributions.Categorical(probs)`. Each row is read once in
/// a call, and each draw from it then costs O(log k).
///
/// ```
/// use ndprob::prelude::*;
///
/// let d = Categorical::new([1.0, 0.0, 3.0])?;
/// assert_eq!(d.cdf(1)?.item()?, 0.25);
/// assert!(d.sample_indices(&[100], &mut ndprob::rng(1))?.iter().all(|&class| class != 1));
/// # Ok::<(), ndprob::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Categorical<'a, T: Float = f64>(Batch<'a, T>);

impl<'a, T: Float> Categorical<'a, T> {
    /// From weights that are not negative. They need not sum to 1.
    pub fn new(probs: impl IntoOperand<'a, T>) -> Result<Self> {
        Self::build(Weights::Probs, probs.into_operand()?)
    }

    /// From the logarithms of weights. A category whose logit is −∞ is never drawn.
    pub fn from_logits(logits: impl IntoOperand<'a, T>) -> Result<Self> {
        Self::build(Weights::Logits, logits.into_operand()?)
    }

    fn build(form: Weights, weights: Operand<'a, T>) -> Result<Self> {
        let weights = form.given("Categorical", weights)?;
        classes::check_count::<T>("Categorical", weights.event[0])?;
        Batch::new("Categorical", &[], vec![weights]).map(Self)
    }

    /// What `sample` draws, as indices.
    pub fn sample_indices(&self, shape: &[usize], rng: &mut (impl Rng + ?Sized)) -> Result<ArrayD<usize>> {
        self.sample_indices_keyed(shape, Key::from_rng(rng))
    }

    /// [`sample_indices`](Self::sample_indices) from a key.
    pub fn sample_indices_keyed(&self, shape: &[usize], key: Key) -> Result<ArrayD<usize>> {
        let draws = Operand::owned(self.sample_keyed(shape, key)?);
        map([draws.input()], 1, |[class]| class.widen() as usize)
    }

    /// The number of categories.
    pub fn categories(&self) -> usize {
        self.0.given[0].event[0]
    }

    /// The normalised log-probabilities, in the shape that the weights were given in.
    pub(crate) fn log_probs(&self) -> Result<ArrayD<T>> {
        self.0.log_probs()?.to_array(self.0.given[0].batch(), &[self.categories()])
    }

    /// Adds a gradient for [`log_probs`](Self::log_probs) into the sink for the user's weights. Both the weights and
    /// the sink must stretch to the gradient's shape.
    pub(crate) fn pull_back_log_probs(&self, gradient: &Operand<'_, T>, sink: Sink<'_, T>) -> Result<()> {
        weights::pull_back(&self.0, gradient, sink)
    }

    fn density(&self, ask: Ask<'_, '_, '_, T>) -> Result<T> {
        let value = self.0.value(&ask)?;
        self.0.answer(ask, [self.0.log_probs()?.rows(), value], [0, 2], |[logs, x], _, weight, [by_logs]| {
            match class(x[0], logs.len()) {
                Some(class) => score_class(logs, class, weight, by_logs),
                None => f64::NEG_INFINITY,
            }
        })
    }

    /// Fills `target` with `answer(table, argument)`, where the table is read by [`stored_tails`].
    fn answer_from_tails(
        &self,
        (argument, cost): (&Operand<'_, T>, usize),
        target: &mut Target<'_, T>,
        answer: impl Fn(&[f64], f64) -> f64 + Sync,
    ) -> Result<()> {
        let shape = self.0.axes().job(argument, None)?;
        let job = Job::new(&shape, [self.tail_table()?.rows(), Rows::of(argument, &[])?], cost)?;
        job.fill(&[], target, |[table, argument], _, out| out[0] = answer(table, argument[0]))
    }

    fn tail_table(&self) -> Result<Table> {
        self.0.weight_table([4, 2], tabulate_tails)
    }
}

/// The log-probability of a class, with its weighted gradient.
pub(super) fn score_class(log_probs: &[f64], class: usize, weight: f64, by_log_probs: &mut [f64]) -> f64 {
    if let Some(slot) = by_log_probs.get_mut(class).filter(|_| log_probs[class].is_finite()) {
        *slot += weight;
    }
    log_probs[class]
}

/// Four numbers for each class: the fields of its [`Tails`].
#[inline]
fn tabulate_tails(form: Weights, weights: &[f64], room: &mut [f64], out: &mut [f64]) {
    let (probs, logs) = room.split_at_mut(weights.len());
    form.normalize(weights, probs);
    form.log_normalize(weights, logs);
    let extended = |(sum, log): (f64, f64), j: usize| match sum + probs[j] {
        sum if sum > 1e-290 => (sum, ln(sum)),
        sum if logs[j] == f64::NEG_INFINITY => (sum, log),
        sum => (sum, ln_add_exp(log, logs[j])),
    };
    let (rows, mut lower, mut upper) = (out.as_chunks_mut::<4>().0, (0.0, f64::NEG_INFINITY), (0.0, f64::NEG_INFINITY));
    for (j, row) in rows.iter_mut().enumerate().rev() {
        (row[0], row[1]) = upper;
        upper = extended(upper, j);
    }
    for (j, row) in rows.iter_mut().enumerate() {
        lower = extended(lower, j);
        let is_upper = row[0] < lower.0;
        let (tail, log) = if is_upper { (row[0], row[1]) } else { lower };
        let tails = Tails::from_smaller(is_upper, tail, log);
        *row = [tails.cdf, tails.sf, tails.log_cdf, tails.log_sf];
    }
}

fn stored_tails(table: &[f64], class: usize) -> Tails<f64> {
    let [cdf, sf, log_cdf, log_sf] = table.as_chunks().0[class];
    Tails { cdf, sf, log_cdf, log_sf }
}

/// The gradient of the entropy of the categories.
pub(super) fn entropy_gradient<T: Float>(batch: &Batch<'_, T>, request: Request<'_, '_, T>) -> Result<T> {
    let logs = batch.log_probs()?.rows();
    let cost = 20 * logs.width();
    batch.entropy_gradient(request, [logs], cost, |[logs], _, weight, [by_logs]| {
        // The term −p of the derivative vanishes when it is pulled back through the normalisation.
        add_each(by_logs, |j| -weight * weighted(exp(logs[j]), logs[j]));
        classes::entropy(logs)
    })
}

impl<T: Float> Distribution<T> for Categorical<'_, T> {}

impl<T: Float> Blockwise<T> for Categorical<'_, T> {
    block_methods!();

    fn draw_block(&self, shape: &[usize], key: Key, target: &mut Target<'_, T>) -> Result<()> {
        choose(&self.0, (shape, key), target, |class, out| out[0] = class as f64)
    }
}

impl<T: Float> Raw<T> for Categorical<'_, T> {
    common_methods!();

    fn raw_support(&self) -> Result<Constraint<'_, T>> {
        Ok(classes::support(self.categories()))
    }

    fn raw_statistic(&self, statistic: Statistic) -> Result<ArrayD<T>> {
        if statistic == Statistic::Median {
            return self.icdf(T::narrow(0.5));
        }
        let inputs = [self.0.log_probs()?.rows()];
        self.0.summarize((statistic, classes::SUMMARIES), inputs, 0, |statistic, [logs], _, out| {
            out[0] = classes::summary(statistic, logs);
        })
    }

    fn raw_tail(&self, side: Side, value: &Operand<'_, T>, target: &mut Target<'_, T>) -> Result<()> {
        let count = self.categories();
        self.answer_from_tails((value, 30), target, |table, x| {
            let tails = cut(x, count).map_or_else(|| Tails::certain(x >= 0.0), |class| stored_tails(table, class));
            if x.is_nan() { x } else { tails.pick(side) }
        })
    }

    fn raw_quantile(&self, side: Side, level: &Operand<'_, T>, target: &mut Target<'_, T>) -> Result<()> {
        let count = self.categories();
        self.answer_from_tails((level, 100), target, |table, level| {
            classes::search::<T>(count, level, side, |class| stored_tails(table, class))
        })
    }

    fn raw_tail_grad(&self, upper: bool, request: Request<'_, '_, T>) -> Result<T> {
        let ask = Ask::Gradient(request);
        let inputs = [self.tail_table()?.rows(), self.0.log_probs()?.rows(), self.0.value(&ask)?];
        self.0.answer(ask, inputs, [0, 10 * self.categories()], |[table, logs, x], _, weight, [by_logs]| {
            let Some(class) = cut(x[0], logs.len()) else { return log_tail_outside(x[0], upper) };
            let log_tail = stored_tails(table, class).pick(Side { upper, log: true });
            if log_tail.is_finite() {
                add_each(by_logs, |j| if (j > class) == upper { weight * exp(logs[j] - log_tail) } else { 0.0 });
            }
            log_tail
        })
    }

    fn raw_entropy_grad(&self, request: Request<'_, '_, T>) -> Result<T> {
        entropy_gradient(&self.0, request)
    }
}
