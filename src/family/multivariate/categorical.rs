//! The categorical distribution.

use crate::column::{Column, EventFormula, WeightForm};
use crate::engine::{IntoOperand, Operand, map};
use crate::family::parts::choose::{alias_sampler, choose};
use crate::family::parts::classes::{self, class, classes_up_to, look_up};
use crate::family::parts::weights::Weights;
use crate::kernel::{Derived, EventFamily, Support};
use crate::law::{Noise, Sampler, Statistic};
use crate::math::{Level, Real, Side, Tails, is_nan, ln, ln_add_exp, select};
use crate::{Distribution, Float, Key, Result, formula};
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
                Column::from_formula([probs, logs], 4 * (probs.width() + 1), TailTable)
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
        let form = usize::from(side.upper) + 2 * usize::from(side.log);
        let tail = look_up(self.tails.get(), 1, x, |x| 4 * classes_up_to(x, self.classes()) + form);
        Some(if x.any(f64::is_nan) { formula!(scalar [tail; x] => select(is_nan(x), x, tail)) } else { tail })
    }

    #[inline]
    fn quantile(self, side: Side, level: Column<'t>) -> Option<Column<'t>> {
        let single = level.tape().rounds_to_single();
        Some(Column::from_events([self.tails.get(), level], 1, |[table, level], out| {
            out[0] = classes::search(self.classes(), Level { given: level[0], side, single }, |class| {
                let [cdf, sf, log_cdf, log_sf] = table.as_chunks().0[class + 1];
                Tails { cdf, sf, log_cdf, log_sf }
            });
        }))
    }

    #[inline]
    fn sampler(self) -> Option<Sampler> {
        Some(alias_sampler(self.weights.shares.get().numbers()))
    }
}

/// The fields of the [`Tails`] below the first class, and then at each class.
#[derive(Clone, Copy)]
struct TailTable;

impl EventFormula<2> for TailTable {
    fn apply<R: Real>(self, [probs, logs]: [&[R]; 2], out: &mut [R]) {
        let extended = |(sum, log): (R, R), j: usize| match sum + probs[j] {
            sum if sum > 1e-290 => (sum, ln(sum)),
            sum if logs[j] == f64::NEG_INFINITY => (sum, log),
            sum => (sum, ln_add_exp(log, logs[j])),
        };
        let (rows, none) = (out.as_chunks_mut::<4>().0, (R::of(0.0), R::of(f64::NEG_INFINITY)));
        let (mut lower, mut upper) = (none, none);
        for (j, row) in rows[1..].iter_mut().enumerate().rev() {
            (row[0], row[1]) = upper;
            upper = extended(upper, j);
        }
        for (j, row) in rows.iter_mut().enumerate() {
            lower = if j == 0 { none } else { extended(lower, j - 1) };
            let is_upper = row[0] < lower.0;
            let (tail, log) = if is_upper { (row[0], row[1]) } else { lower };
            let tails = Tails::from_smaller(is_upper, tail, log);
            *row = [tails.cdf, tails.sf, tails.log_cdf + 0.0, tails.log_sf + 0.0];
        }
    }
}
