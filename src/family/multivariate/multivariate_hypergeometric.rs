//! The multivariate hypergeometric distribution.

use crate::column::Column;
use crate::constraint::Domain;
use crate::engine::IntoOperand;
use crate::family::parts::shares::spread_of_shares;
use crate::kernel::{Derived, EventFamily, Support};
use crate::law::{Noise, Statistic};
use crate::math::{count_peak, deviance, max, select};
use crate::random::variates::Hypergeometric;
use crate::{Float, Result, formula};

crate::event_family! {
    struct UrnAt<'t> {
        counts: Column<'t>,
        draws: Column<'t>,
        /// The terms of the log-probability that do not depend on the value.
        log_scale: Derived<'t>,
        dim: usize,
    }

    /// How many items of each kind there are among `draws` that are taken without replacement, from `counts` of each.
    ///
    /// It matches `scipy.stats.multivariate_hypergeom(counts, draws)`.
    ///
    /// ```
    /// use ndprob::prelude::*;
    ///
    /// let hand = MultivariateHypergeometric::<f64>::new([2, 1, 1], 2)?;
    /// assert!((hand.prob([1, 1, 0])?.item()? - 1.0 / 3.0).abs() < 1e-14);
    /// # Ok::<(), ndprob::Error>(())
    /// ```
    pub struct MultivariateHypergeometric;
}

impl<'a, T: Float> MultivariateHypergeometric<'a, T> {
    /// From the number of items of each kind, along the last axis, and the number that are drawn.
    pub fn new(counts: impl IntoOperand<'a, T>, draws: impl IntoOperand<'a, T>) -> Result<Self> {
        Self::declare(|own| {
            let dim = own.vector("counts", counts, Domain::Count)?;
            own.event(&[dim])?;
            own.cost = 40;
            own.require("counts", "sum to more than 2^53", |counts| counts.iter().sum::<f64>() <= 2.0 / f64::EPSILON)?;
            own.number("draws", draws, Domain::Count)?;
            own.derive("left", 1, &["counts", "draws"], |[counts, draws, ..]| counts.sum() - draws)?;
            own.verify(
                ("left", "draws"),
                crate::engine::Vigil::Always,
                |left| left[0] >= 0.0,
                |_| "is more than the sum of the counts",
            )?;
            own.derive("log_scale", 1, &["counts", "draws", "left"], |[counts, draws, left, _]| {
                let peak = |count| formula!([; count] => count_peak(count));
                peak(draws + left) - peak(draws) - peak(left) - peak(counts).sum()
            })
        })
    }
}

impl<'t> EventFamily<'t> for UrnAt<'t> {
    const SUPPORT: Support = Support::Counts;

    /// Each binomial coefficient is a ratio of Poisson probabilities at the expected counts, which does not cancel.
    #[inline]
    fn log_prob(self, x: Column<'t>) -> Column<'t> {
        let terms = formula!([; x, count = self.counts, draws = self.draws, total = self.counts.sum()] => {
            let (share, left) = (count / max(total, R::of(1.0)), max(count - x, R::of(0.0)));
            let log = count_peak(x) + count_peak(left) - deviance(x, share * draws) - deviance(left, share * (total - draws));
            select(x > count, R::of(f64::NEG_INFINITY), log)
        });
        terms.sum() + self.log_scale.get()
    }

    #[inline]
    fn draw(self, noise: &mut Noise<'t>) -> Column<'t> {
        let (mut total, mut wanted) = (self.counts.sum(), self.draws);
        let taken = noise.tape.arena.list(self.dim, |j| {
            let count = self.counts.get(j);
            let own = if j + 1 == self.dim { wanted } else { noise.next::<Hypergeometric>(1, &[total, count, wanted]) };
            (total, wanted) = (total - count, wanted - own);
            own
        });
        Column::concatenate(taken)
    }

    #[inline]
    fn statistic(self, statistic: Statistic) -> Option<Column<'t>> {
        let total = formula!(scalar [; total = self.counts.sum()] => max(total, R::of(1.0)));
        match statistic {
            Statistic::Mean => Some(self.counts * self.draws / total),
            Statistic::Variance | Statistic::Covariance => {
                // The spread of multinomial counts, with the correction for a finite population.
                let trials = formula!(scalar [; total, draws = self.draws] => draws * (total - draws) / max(total - 1.0, R::of(1.0)));
                let weights = formula!(scalar [; count = self.counts, draws = self.draws] => select(draws == 0.0, R::of(1.0), count));
                spread_of_shares(statistic, weights, [trials, total.constant(f64::INFINITY)])
            }
            _ => None,
        }
    }

    fn ends(self) -> Option<[Column<'t>; 2]> {
        Some([self.draws; 2])
    }
}
