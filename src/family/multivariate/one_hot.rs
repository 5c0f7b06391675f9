//! The categorical distribution, with each category as a unit vector.

use crate::column::{Column, WeightForm};
use crate::engine::{IntoOperand, Operand};
use crate::family::parts::choose::choose;
use crate::family::parts::shares::{likeliest, spread_of_shares};
use crate::family::parts::weights::Weights;
use crate::kernel::{Derived, EventFamily, Support};
use crate::law::{Noise, Statistic};
use crate::math::indicator;
use crate::{Float, Result, formula};

crate::event_family! {
    struct OneHotAt<'t> { weights: Weights<'t>, sums: Derived<'t> }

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
    pub struct OneHotCategorical;
}

impl<'a, T: Float> OneHotCategorical<'a, T> {
    /// From weights along the last axis. They need not sum to 1.
    pub fn new(probs: impl IntoOperand<'a, T>) -> Result<Self> {
        Self::build(WeightForm::Probs, probs.into_operand()?)
    }

    /// From the logarithms of weights.
    pub fn from_logits(logits: impl IntoOperand<'a, T>) -> Result<Self> {
        Self::build(WeightForm::Logits, logits.into_operand()?)
    }

    fn build(form: WeightForm, weights: Operand<'a, T>) -> Result<Self> {
        Self::declare(|own| {
            let count = own.weights(form, weights)?;
            own.sums(form, count)?;
            own.event(&[count])
        })
    }
}

impl<'t> EventFamily<'t> for OneHotAt<'t> {
    const SUPPORT: Support = Support::Counts;

    #[inline]
    fn log_prob(self, x: Column<'t>) -> Column<'t> {
        let (logs, lines) = (self.weights.log_shares.get(), x.lines());
        logs.windows([Column::most_rows([&logs, &x]), 1], |row| likeliest(lines.row(row)))
    }

    #[inline]
    fn draw(self, noise: &mut Noise<'t>) -> Column<'t> {
        Column::from_events([choose(self.sums.get(), noise)], self.weights.count(), |[class], out| {
            out[class[0] as usize] = 1.0
        })
    }

    #[inline]
    fn statistic(self, statistic: Statistic) -> Option<Column<'t>> {
        let probs = || self.weights.shares.get();
        match statistic {
            Statistic::Entropy => Some(self.weights.entropy()),
            Statistic::Mean => Some(probs()),
            Statistic::Mode => {
                Some(Column::from_events([probs()], self.weights.count(), |[probs], out| out[likeliest(probs)] = 1.0))
            }
            Statistic::Median => Some(formula!(scalar [; p = probs()] => indicator(p > 0.5))),
            _ => spread_of_shares(statistic, probs(), [1.0, f64::INFINITY].map(|number| probs().constant(number))),
        }
    }
}
