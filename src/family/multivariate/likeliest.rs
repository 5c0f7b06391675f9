//! A categorical distribution's probabilities, and the distribution of its likeliest categories alone.

use super::categorical::Categorical;
use crate::column::Column;
use crate::distribution::{Call, Core};
use crate::error::ensure;
use crate::family::parts::weights::Weights;
use crate::kernel::Layout;
use crate::plan::{Effort, Stage};
use crate::{Float, Result};
use ndarray::ArrayD;
use std::cmp::Ordering;

const NAME: &str = "Categorical";

/// A weight and its category.
type Entry = (f64, usize);

/// The likelier comes first, and of two that tie, the lower category.
fn by_rank(a: &Entry, b: &Entry) -> Ordering {
    // Adding 0 makes the two zeros tie.
    (b.0 + 0.0).total_cmp(&(a.0 + 0.0)).then(a.1.cmp(&b.1))
}

impl<T: Float> Categorical<'_, T> {
    /// The probability of each category, along a last axis. Each row sums to 1.
    pub fn probs(&self) -> Result<ArrayD<T>> {
        self.for_each_category(&|tile| Ok(self.weights(tile.slots).shares.get()))
    }

    /// The logarithms of [`probs`](Self::probs), which stay finite where those underflow.
    pub fn log_probs(&self) -> Result<ArrayD<T>> {
        self.for_each_category(&|tile| Ok(self.weights(tile.slots).log_shares.get()))
    }

    /// The distribution given that the draw is among the `count` likeliest categories. Ties go to the lower category.
    ///
    /// ```
    /// use ndprob::prelude::*;
    ///
    /// let d = Categorical::from_logits([0.5, 2.0, -1.0, 2.0])?.top_k(2)?;
    /// assert_eq!(d.probs()?.as_slice(), Some(&[0.0, 0.5, 0.0, 0.5][..]));
    /// assert!(d.sample_indices(&[100], &mut ndprob::rng(1))?.iter().all(|token| token % 2 == 1));
    /// # Ok::<(), ndprob::Error>(())
    /// ```
    pub fn top_k(&self, count: usize) -> Result<Categorical<'static, T>> {
        ensure!(count > 0, InvalidValue, "{NAME}: top_k needs at least one category");
        self.keeping(&|tile| {
            let room = tile.tape.arena.list(self.categories(), |_| (0.0, 0));
            Ok(self.kept(tile.slots, tile.slots[0], &mut |weights, _| last_of_top_k(weights, count, room)))
        })
    }

    /// The distribution given that the draw is among the fewest likeliest categories whose probabilities sum to `mass` or
    /// more: the nucleus sampling of Holtzman et al. (2020). Ties go to the lower category.
    ///
    /// ```
    /// use ndprob::prelude::*;
    ///
    /// let d = Categorical::new([2.0, 1.0, 6.0, 1.0])?.top_p(0.7)?;
    /// assert_eq!(d.probs()?.as_slice(), Some(&[0.25, 0.0, 0.75, 0.0][..]));
    /// # Ok::<(), ndprob::Error>(())
    /// ```
    pub fn top_p(&self, mass: f64) -> Result<Categorical<'static, T>> {
        ensure!(
            mass > 0.0 && mass <= 1.0,
            InvalidValue,
            "{NAME}: top_p's mass is {mass}, but must be above 0 and at most 1"
        );
        self.keeping(&|tile| {
            let (room, shares) =
                (tile.tape.arena.list(self.categories(), |_| (0.0, 0)), self.weights(tile.slots).shares);
            let slack = 2.0 * T::epsilon().widen();
            Ok(self.kept(tile.slots, shares.get(), &mut |weights, probs| {
                last_of_top_p([weights, probs], [mass, slack], room)
            }))
        })
    }

    fn weights<'t>(&self, slots: &[Column<'t>]) -> Weights<'t> {
        Layout::of(&*self.0.law).expect("it is an event family").read(slots)
    }

    fn has_logits(&self) -> bool {
        self.0.parameters().any(|(name, _)| name == "logits")
    }

    fn for_each_category(&self, stage: &Stage<'_>) -> Result<ArrayD<T>> {
        let effort = Effort::of(4).times(self.categories());
        Call { result: Some(&[self.categories()]), ..Call::new(self.0.axes(), &self.0.slots, effort, stage) }.array()
    }

    /// The distribution whose weights `stage` gives, in the form that this one's have.
    fn keeping(&self, stage: &Stage<'_>) -> Result<Categorical<'static, T>> {
        let weights = crate::Operand::owned(self.for_each_category(stage)?);
        if self.has_logits() { Categorical::from_logits(weights) } else { Categorical::new(weights) }
    }

    /// The weights as they were given, without those that rank after the entry that `last` picks from them and `probs`.
    fn kept<'t>(
        &self,
        slots: &[Column<'t>],
        probs: Column<'t>,
        last: &mut dyn FnMut(&[f64], &[f64]) -> Entry,
    ) -> Column<'t> {
        let nothing = if self.has_logits() { f64::NEG_INFINITY } else { 0.0 };
        Column::from_events([slots[0], probs], self.categories(), |[weights, probs], out| {
            let (least, category) = last(weights, probs);
            for (j, (own, &weight)) in out.iter_mut().zip(weights).enumerate() {
                *own = if (weight > least) | ((weight == least) & (j <= category)) { weight } else { nothing };
            }
        })
    }
}

/// An entry that every other ranks before.
const EVERY: Entry = (f64::NEG_INFINITY, usize::MAX);

#[inline]
fn last_of_top_k(weights: &[f64], count: usize, room: &mut [Entry]) -> Entry {
    if count >= weights.len() {
        return EVERY;
    }
    // The candidates are cut back to `count` whenever they fill their room. After that, few weights pass the least.
    let (capacity, mut len, mut least) = (room.len().min(2 * count + 64), 0, None);
    for (category, &weight) in weights.iter().enumerate() {
        if least.is_none_or(|least| weight > least) {
            (room[len], len) = ((weight, category), len + 1);
            if len == capacity {
                (least, len) = (Some(room[..len].select_nth_unstable_by(count - 1, by_rank).1.0), count);
            }
        }
    }
    *room[..len].select_nth_unstable_by(count - 1, by_rank).1
}

/// A sum within a share `slack` of the mass reaches it, so that 0.5 and 0.3 make 0.8 however they round.
#[inline]
fn last_of_top_p([weights, probs]: [&[f64]; 2], [mass, slack]: [f64; 2], room: &mut [Entry]) -> Entry {
    if mass == 1.0 {
        return EVERY;
    }
    // The categories below this hold less than what is left out, even all together.
    let (least, mut len) = (0.5 * (1.0 - mass) / probs.len() as f64, 0);
    for (category, (&weight, &prob)) in weights.iter().zip(probs).enumerate() {
        (room[len], len) = ((weight, category), len + usize::from(prob >= least));
    }
    // Halving the candidates about their median takes linear time, where a sort would not.
    let (mut candidates, mut missing) = (&mut room[..len], mass * (1.0 - slack));
    while candidates.len() > 1 {
        let half = candidates.len() / 2;
        candidates.select_nth_unstable_by(half, by_rank);
        let (likelier, rest) = candidates.split_at_mut(half);
        let held: f64 = likelier.iter().map(|&(_, category)| probs[category]).sum();
        (candidates, missing) = if held >= missing { (likelier, missing) } else { (rest, missing - held) };
    }
    candidates[0]
}
