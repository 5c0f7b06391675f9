//! The relaxed one-hot categorical distribution.

use super::edges::{is_on_simplex, keep_inside_unit};
use super::given::Given;
use super::weights::Weights;
use crate::distribution::blocks::Blockwise;
use crate::distribution::events::{Ask, Batch, block_methods, common_methods};
use crate::distribution::raw::{Raw, Request, Statistic};
use crate::engine::events::{Job, Rows, add, add_each};
use crate::engine::{IntoOperand, Operand, Target};
use crate::family::Domain;
use crate::linalg::dot;
use crate::math::special::ln_gamma;
use crate::math::{exp, ln, weighted};
use crate::random::variates::Exponential;
use crate::simd::greatest;
use crate::transform::Constraint;
use crate::{Distribution, Float, Key, Result};
use ndarray::ArrayD;

/// The Gumbel-softmax or Concrete distribution (Maddison et al., 2017), with density
/// (k − 1)! τ^(k−1) Π p_j x_j^(−τ−1) / (Σ p_j x_j^−τ)^k on the simplex, where τ is the temperature.
///
/// It matches `torch.distributions.RelaxedOneHotCategorical(temperature, probs)`. A category of weight 0 always has
/// the share 0, and the density is that of the other shares. The moments have no closed form.
///
/// ```
/// use ndprob::prelude::*;
///
/// let d = RelaxedOneHotCategorical::from_logits(0.5, [0.0, 1.0, 2.0])?;
/// let gradient = d.rsample(&[], &mut ndprob::rng(1))?.grad([0.0, 0.0, 1.0])?;
/// assert!(gradient.param("logits")?[[2]] > 0.0);
/// # Ok::<(), ndprob::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct RelaxedOneHotCategorical<'a, T: Float = f64>(Batch<'a, T>);

impl<'a, T: Float> RelaxedOneHotCategorical<'a, T> {
    /// From the temperature, and weights along the last axis. They need not sum to 1.
    pub fn new(temperature: impl IntoOperand<'a, T>, probs: impl IntoOperand<'a, T>) -> Result<Self> {
        Self::build(temperature.into_operand()?, Weights::Probs, probs.into_operand()?)
    }

    /// From the temperature, and the logarithms of weights.
    pub fn from_logits(temperature: impl IntoOperand<'a, T>, logits: impl IntoOperand<'a, T>) -> Result<Self> {
        Self::build(temperature.into_operand()?, Weights::Logits, logits.into_operand()?)
    }

    fn build(temperature: Operand<'a, T>, form: Weights, weights: Operand<'a, T>) -> Result<Self> {
        const NAME: &str = "RelaxedOneHotCategorical";
        let (temperature, weights) =
            (Given::number("temperature", temperature, Domain::Positive), form.given(NAME, weights)?);
        Batch::new(NAME, &weights.event.clone(), vec![temperature, weights]).map(Self)
    }

    /// The room and the cost of each kernel.
    fn sizes(&self) -> [usize; 2] {
        [3, 30].map(|each| self.0.event[0].saturating_mul(each))
    }

    fn noise(&self, key: Key) -> Rows<'static, T> {
        Rows::noise::<Exponential>(key.stream(0), self.0.event[0])
    }

    fn density(&self, ask: Ask<'_, '_, '_, T>) -> Result<T> {
        let inputs = [self.0.rows(0)?, self.0.log_probs()?.rows(), self.0.value(&ask)?];
        self.0.answer(ask, inputs, self.sizes(), |rows, room, weight, gradients| {
            if is_on_simplex::<T>(rows[2]) { density(rows, room, weight, gradients) } else { f64::NEG_INFINITY }
        })
    }
}

#[inline]
fn density([temperature, logs, x]: [&[f64]; 3], room: &mut [f64], weight: f64, gradients: [&mut [f64]; 3]) -> f64 {
    if (0..x.len()).any(|j| logs[j].is_finite() != (x[j] > 0.0)) {
        return f64::NEG_INFINITY;
    }
    let (temperature, [by_temperature, by_logs, by_x]) = (temperature[0], gradients);
    let (ln_x, room) = room.split_at_mut(x.len());
    let (scores, ln_shares) = room.split_at_mut(x.len());
    let alive = || (0..x.len()).filter(|&j| x[j] > 0.0);
    scores.fill(f64::NEG_INFINITY);
    for j in alive() {
        ln_x[j] = ln(x[j]);
        scores[j] = logs[j] - temperature * ln_x[j];
    }
    Weights::Logits.log_normalize(scores, ln_shares);
    let count = alive().count() as f64;
    let by_score = |j: usize| if x[j] > 0.0 { 1.0 - count * exp(ln_shares[j]) } else { 0.0 };
    add(by_temperature, || {
        weight * ((count - 1.0) / temperature - alive().map(|j| by_score(j) * ln_x[j]).sum::<f64>())
    });
    add_each(by_logs, |j| weight * by_score(j));
    add_each(by_x, |j| if x[j] > 0.0 { -weight * (temperature * by_score(j) + 1.0) / x[j] } else { 0.0 });
    ln_gamma(count) + (count - 1.0) * ln(temperature) + alive().map(|j| ln_shares[j] - ln_x[j]).sum::<f64>()
}

/// Writes the draw to `out`, and the logits of which it is the softmax to `scores`.
#[inline]
fn relax(temperature: f64, logs: &[f64], noise: &[f64], scores: &mut [f64], out: &mut [f64]) {
    (0..out.len()).for_each(|j| scores[j] = logs[j] - ln(noise[j]));
    let peak = greatest(scores);
    scores.iter_mut().for_each(|score| *score = (*score - peak) / temperature);
    Weights::Logits.normalize(scores, out);
}

impl<T: Float> Distribution<T> for RelaxedOneHotCategorical<'_, T> {}

impl<T: Float> Blockwise<T> for RelaxedOneHotCategorical<'_, T> {
    block_methods!();

    fn draw_block(&self, shape: &[usize], key: Key, target: &mut Target<'_, T>) -> Result<()> {
        let inputs = [self.0.rows(0)?, self.0.log_probs()?.rows(), self.noise(key)];
        let job = Job::new(shape, inputs, self.sizes()[1])?.with_room(self.0.event[0]);
        job.fill(&self.0.event, target, |[temperature, logs, noise], scores, out| {
            relax(temperature[0], logs, noise, scores, out);
            if logs.iter().filter(|log| log.is_finite()).count() > 1 {
                keep_inside_unit::<T>(out);
                out.iter_mut().zip(logs).filter(|(_, log)| log.is_infinite()).for_each(|(share, _)| *share = 0.0);
            }
        })
    }
}

impl<T: Float> Raw<T> for RelaxedOneHotCategorical<'_, T> {
    common_methods!();

    fn raw_support(&self) -> Result<Constraint<'_, T>> {
        Ok(Constraint::simplex())
    }

    fn raw_statistic(&self, statistic: Statistic) -> Result<ArrayD<T>> {
        Err(self.0.lacks(statistic))
    }

    fn raw_has_draw_grad(&self) -> bool {
        true
    }

    fn raw_draw_grad(&self, key: Key, request: Request<'_, '_, T>) -> Result<()> {
        let inputs = [self.0.rows(0)?, self.0.log_probs()?.rows(), self.noise(key), self.0.upstream(&request)?];
        self.0.draw_gradient(request, inputs, self.sizes(), |[temperature, logs, noise, upstream], room, gradients| {
            let ((scores, x), [by_temperature, by_logs]) = (room[..2 * logs.len()].split_at_mut(logs.len()), gradients);
            relax(temperature[0], logs, noise, scores, x);
            let mean = dot(x, upstream);
            let by_log = |j: usize| x[j] * (upstream[j] - mean) / temperature[0];
            add_each(by_logs, by_log);
            add(by_temperature, || -(0..x.len()).map(|j| weighted(by_log(j), scores[j])).sum::<f64>());
        })
    }
}
