//! The categorical distribution, with each category as a unit vector.

use super::categorical::{entropy_gradient, score_class};
use super::choose::choose;
use super::classes::{entropy, likeliest};
use super::edges::are_counts;
use super::shares::{share_covariance, share_shape};
use super::weights::Weights;
use crate::distribution::blocks::Blockwise;
use crate::distribution::events::{Ask, Batch, block_methods, common_methods};
use crate::distribution::raw::Statistic::{self, *};
use crate::distribution::raw::{Raw, Request};
use crate::engine::{IntoOperand, Operand, Target};
use crate::transform::Constraint;
use crate::transform::Region;
use crate::{Distribution, Float, Key, Result};
use ndarray::ArrayD;

/// The distribution that gives the j-th unit vector the probability `probs[j] / Σ probs`.
///
/// It matches `torch.distributions.OneHotCategorical(probs)`, and draws what [`Categorical`](crate::Categorical) does.
///
/// ```
/// use ndprob::prelude::*;
///
/// let draw = OneHotCategorical::new([0.0, 2.0, 0.0])?.sample(&[], &mut ndprob::rng(1))?;
/// assert_eq!(draw.as_slice(), Some(&[0.0, 1.0, 0.0][..]));
/// # Ok::<(), ndprob::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct OneHotCategorical<'a, T: Float = f64>(Batch<'a, T>);

impl<'a, T: Float> OneHotCategorical<'a, T> {
    /// From weights along the last axis. They need not sum to 1.
    pub fn new(probs: impl IntoOperand<'a, T>) -> Result<Self> {
        Self::build(Weights::Probs, probs.into_operand()?)
    }

    /// From the logarithms of weights.
    pub fn from_logits(logits: impl IntoOperand<'a, T>) -> Result<Self> {
        Self::build(Weights::Logits, logits.into_operand()?)
    }

    fn build(form: Weights, weights: Operand<'a, T>) -> Result<Self> {
        let weights = form.given("OneHotCategorical", weights)?;
        Batch::new("OneHotCategorical", &weights.event.clone(), vec![weights]).map(Self)
    }

    fn density(&self, ask: Ask<'_, '_, '_, T>) -> Result<T> {
        let inputs = [self.0.log_probs()?.rows(), self.0.value(&ask)?];
        self.0.answer(ask, inputs, [0, 4 * self.0.event[0]], |[logs, x], _, weight, [by_logs]| {
            if are_counts::<T>(x, 1.0) { score_class(logs, likeliest(x), weight, by_logs) } else { f64::NEG_INFINITY }
        })
    }
}

fn set_unit(class: usize, out: &mut [f64]) {
    out.fill(0.0);
    out[class] = 1.0;
}

impl<T: Float> Distribution<T> for OneHotCategorical<'_, T> {}

impl<T: Float> Blockwise<T> for OneHotCategorical<'_, T> {
    block_methods!();

    fn draw_block(&self, shape: &[usize], key: Key, target: &mut Target<'_, T>) -> Result<()> {
        choose(&self.0, (shape, key), target, set_unit)
    }
}

impl<T: Float> Raw<T> for OneHotCategorical<'_, T> {
    common_methods!();

    fn raw_support(&self) -> Result<Constraint<'_, T>> {
        Ok(Constraint::of(Region::Counts(Operand::scalar(T::one()))))
    }

    fn raw_statistic(&self, statistic: Statistic) -> Result<ArrayD<T>> {
        let table = if statistic == Entropy { self.0.log_probs()? } else { self.0.probs()? };
        let known = &[Mean, Variance, Covariance, Skewness, Kurtosis, Mode, Median, Entropy];
        self.0.summarize((statistic, known), [table.rows()], 0, |statistic, [row], _, out| match statistic {
            Mean => out.copy_from_slice(row),
            Mode => set_unit(likeliest(row), out),
            Median => out.iter_mut().zip(row).for_each(|(median, &p)| *median = f64::from(p > 0.5)),
            Skewness | Kurtosis => share_shape(statistic, row, [1.0, f64::INFINITY], out),
            Entropy => out[0] = entropy(row),
            _ => share_covariance(row, 1.0, out),
        })
    }

    fn raw_entropy_grad(&self, request: Request<'_, '_, T>) -> Result<T> {
        entropy_gradient(&self.0, request)
    }
}
