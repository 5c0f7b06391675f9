//! The categorical distribution.

use crate::column::{Column, WeightForm};
use crate::engine::{IntoOperand, Operand, map};
use crate::family::parts::choose::{alias_sampler, choose};
use crate::family::parts::classes::{self, class, look_up};
use crate::family::parts::tail_table::TailTable;
use crate::family::parts::weights::Weights;
use crate::kernel::{Derived, EventFamily, Support};
use crate::law::{Noise, Sampler, Statistic};
use crate::math::Side;
use crate::{Distribution, Float, Key, Result};
use ndarray::ArrayD;
use rand::Rng;

crate::event_family! {
    struct CategoricalAt<'t> { weights: Weights<'t>, sums: Derived<'t>, tails: Derived<'t> }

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
    pub struct Categorical;
}

impl<'a, T: Float> Categorical<'a, T> {
    /// From weights that are not negative. They need not sum to 1.
    pub fn new(probs: impl IntoOperand<'a, T>) -> Result<Self> {
        Self::build(WeightForm::Probs, probs.into_operand()?)
    }

    /// From the logarithms of weights. A category whose logit is −∞ is never drawn.
    pub fn from_logits(logits: impl IntoOperand<'a, T>) -> Result<Self> {
        Self::build(WeightForm::Logits, logits.into_operand()?)
    }

    fn build(form: WeightForm, weights: Operand<'a, T>) -> Result<Self> {
        Self::declare(|own| {
            let count = own.weights(form, weights)?;
            classes::check_count::<T>(own.family, count)?;
            own.sums(form, count)?;
            own.derive("tails", 4 * (count + 1), &["shares", "log_shares"], |[probs, logs, ..]| {
                TailTable::of_shares(probs, logs)
            })
        })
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
        self.0.slots[0].event[0]
    }
}

impl<'t> EventFamily<'t> for CategoricalAt<'t> {
    const SUPPORT: Support = Support::Classes;

    #[inline]
    fn log_prob(self, x: Column<'t>) -> Column<'t> {
        look_up(self.weights.log_shares.get(), 1, x, |x| class(x, self.classes()))
    }

    #[inline]
    fn draw(self, noise: &mut Noise<'t>) -> Column<'t> {
        choose(self.sums.get(), noise)
    }

    #[inline]
    fn statistic(self, statistic: Statistic) -> Option<Column<'t>> {
        if statistic == Statistic::Entropy {
            Some(self.weights.entropy())
        } else {
            classes::summary(statistic, self.weights.shares.get())
        }
    }

    fn classes(self) -> usize {
        self.weights.count()
    }

    #[inline]
    fn tail(self, side: Side, x: Column<'t>) -> Option<Column<'t>> {
        Some(TailTable(self.tails.get()).tail(side, x))
    }

    #[inline]
    fn quantile(self, side: Side, level: Column<'t>) -> Option<Column<'t>> {
        Some(TailTable(self.tails.get()).quantile(side, level))
    }

    #[inline]
    fn sampler(self) -> Option<Sampler> {
        Some(alias_sampler(self.weights.shares.get().numbers()))
    }
}
