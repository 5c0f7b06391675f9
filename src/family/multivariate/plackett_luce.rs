//! The Plackett–Luce distribution of rankings.

use crate::column::{Column, EventFormula};
use crate::constraint::Domain;
use crate::engine::IntoOperand;
use crate::family::parts::classes::check_count;
use crate::kernel::{EventFamily, Support};
use crate::law::{Noise, Statistic};
use crate::math::{Real, exp, ln, ln_1p};
use crate::{Float, Result, formula};

crate::event_family! {
    struct PlackettLuceAt<'t> { logits: Column<'t> }

    /// A ranking of d items, as their numbers from first to last. Each place goes to one of the items that are left, in
    /// proportion to e^`logits`.
    ///
    /// It matches TensorFlow Probability's `PlackettLuce(exp(logits))`.
    ///
    /// ```
    /// use ndprob::prelude::*;
    ///
    /// let race = PlackettLuce::new([1.0, 1.0, 2.0].map(f64::ln))?;
    /// assert!((race.prob([2, 0, 1])?.item()? - 0.25f64).abs() < 1e-15);
    /// # Ok::<(), ndprob::Error>(())
    /// ```
    pub struct PlackettLuce;
}

impl<'a, T: Float> PlackettLuce<'a, T> {
    /// From the logarithm of each item's strength, along the last axis.
    pub fn new(logits: impl IntoOperand<'a, T>) -> Result<Self> {
        Self::declare(|own| {
            let dim = own.vector("logits", logits, Domain::Finite)?;
            check_count::<T>(own.family, dim)?;
            own.cost = 30;
            own.event(&[dim])
        })
    }
}

/// The log-probability that items with these logits come in this order.
#[derive(Clone, Copy)]
struct InOrder;

impl EventFormula<1> for InOrder {
    fn apply<R: Real>(self, [logits]: [&[R]; 1], out: &mut [R]) {
        // The later items' total strength is `total · e^peak`.
        let (mut peak, mut total) = (logits[logits.len() - 1], R::of(1.0));
        for &own in logits.iter().rev().skip(1) {
            if own > peak {
                let others = total * exp(peak - own);
                (out[0], peak, total) = (out[0] - ln_1p(others), own, others + 1.0);
            } else {
                total = total + exp(own - peak);
                out[0] = out[0] + (own - peak) - ln(total);
            }
        }
    }
}

impl<'t> EventFamily<'t> for PlackettLuceAt<'t> {
    const SUPPORT: Support = Support::Permutations;

    #[inline]
    fn log_prob(self, x: Column<'t>) -> Column<'t> {
        Column::from_formula([self.logits.gathered(x)], 1, InOrder)
    }

    /// The order in which exponential clocks ring, each at its item's strength.
    #[inline]
    fn draw(self, noise: &mut Noise<'t>) -> Column<'t> {
        formula!([; logit = self.logits.log_softmax(), time = noise.exponential(self.logits.width())] => ln(time) - logit).order()
    }

    #[inline]
    fn statistic(self, statistic: Statistic) -> Option<Column<'t>> {
        (statistic == Statistic::Mode).then(|| (-self.logits).order())
    }
}
