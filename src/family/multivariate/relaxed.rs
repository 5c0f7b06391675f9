//! The relaxed one-hot categorical distribution.

use crate::column::{Column, WeightForm};
use crate::constraint::{Domain, Region, keep_inside};
use crate::engine::{IntoOperand, Operand};
use crate::family::parts::weights::Weights;
use crate::kernel::{EventFamily, Support, are_open_shares};
use crate::law::Noise;
use crate::math::{indicator, is_finite, ln, ln_gamma, select};
use crate::simd::greatest;
use crate::{Float, Result, formula};

crate::event_family! {
    struct RelaxedAt<'t> { temperature: Column<'t>, weights: Weights<'t> }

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
    pub struct RelaxedOneHotCategorical;
}

impl<'a, T: Float> RelaxedOneHotCategorical<'a, T> {
    /// From the temperature, and weights along the last axis. They need not sum to 1.
    pub fn new(temperature: impl IntoOperand<'a, T>, probs: impl IntoOperand<'a, T>) -> Result<Self> {
        Self::build(temperature.into_operand()?, WeightForm::Probs, probs.into_operand()?)
    }

    /// From the temperature, and the logarithms of weights.
    pub fn from_logits(temperature: impl IntoOperand<'a, T>, logits: impl IntoOperand<'a, T>) -> Result<Self> {
        Self::build(temperature.into_operand()?, WeightForm::Logits, logits.into_operand()?)
    }

    fn build(temperature: Operand<'a, T>, form: WeightForm, weights: Operand<'a, T>) -> Result<Self> {
        Self::declare(|own| {
            own.cost = 30;
            own.number("temperature", temperature, Domain::Positive)?;
            let count = own.weights(form, weights)?;
            own.event(&[count])
        })
    }
}

impl<'t> EventFamily<'t> for RelaxedAt<'t> {
    const SUPPORT: Support = Support::Simplex;
    const REPARAMETERIZED: bool = true;
    const KEEPS_DRAWS_INSIDE: bool = true;

    #[inline]
    fn log_prob(self, x: Column<'t>) -> Column<'t> {
        let (temperature, log) = (self.temperature, self.weights.log_shares.get());
        let ln_x = formula!([x] => select(x > 0.0, ln(x), R::of(0.0)));
        let ln_share = formula!([log, temperature, ln_x] => log - temperature * ln_x).log_softmax();
        // A share must be 0 exactly where its weight is.
        let terms = formula!([ln_share, ln_x; log, x] => {
            select(is_finite(log) & (x > 0.0), ln_share - ln_x, R::of(if is_finite(log) | (x > 0.0) { f64::NEG_INFINITY } else { 0.0 }))
        });
        let count = formula!([; log] => indicator(is_finite(log))).sum();
        formula!(scalar [temperature; count] => ln_gamma(count) + (count - 1.0) * ln(temperature)) + terms.sum()
    }

    #[inline]
    fn draw(self, noise: &mut Noise<'t>) -> Column<'t> {
        let (logs, count, is_single) = (self.weights.log_shares.get(), self.weights.count(), noise.tape.is_single());
        let scores = formula!([log = logs; noise = noise.exponential(count)] => log - ln(noise));
        let peak = Column::from_events([scores], 1, |[scores], out| out[0] = greatest(scores));
        let shares = ((scores - peak) / self.temperature).softmax();
        if are_open_shares(is_single, shares) {
            return shares;
        }
        let kept = Column::from_events([shares, logs], count, |[shares, logs], out| {
            out.copy_from_slice(shares);
            if logs.iter().filter(|log| log.is_finite()).count() > 1 {
                keep_inside(Region::Simplex, is_single, out, &mut []);
                out.iter_mut().zip(logs).filter(|(_, log)| log.is_infinite()).for_each(|(share, _)| *share = 0.0);
            }
        });
        kept.with_slopes_of(shares)
    }
}
