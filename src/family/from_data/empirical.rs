//! The empirical distribution of a sample.

use super::histogram::declare_weights;
use crate::column::{Column, EventFormula, WeightForm};
use crate::constraint::Domain;
use crate::engine::IntoOperand;
use crate::family::parts::bumps;
use crate::family::parts::choose::{alias_sampler, alias_table, choose_by_alias};
use crate::family::parts::shares::likeliest;
use crate::family::parts::tail_table::TailTable;
use crate::kernel::{Derived, EventFamily, Support};
use crate::law::{Noise, Sampler, Statistic};
use crate::math::{Real, Side, is_nan, ln, select, weighted};
use crate::{Float, Result, formula};
use std::sync::Arc;

crate::event_family! {
    struct EmpiricalAt<'t> {
        data: Derived<'t>,
        weights: Derived<'t>,
        /// The data in increasing order, and their probabilities. The last of some equal values has that of them all.
        places: Derived<'t>,
        shares: Derived<'t>,
        tails: Derived<'t>,
        aliases: Derived<'t>,
    }

    /// The distribution that gives one of the `data`, in proportion to its weight.
    ///
    /// `log_prob` is the logarithm of a mass, and `icdf` matches NumPy's `quantile(method="inverted_cdf")`. The
    /// constructor sorts the data. A tail or a quantile then costs O(log n), and a draw O(1).
    ///
    /// ```
    /// use ndprob::prelude::*;
    ///
    /// let d = Empirical::new([2.5, 0.5, 2.5, 9.0])?;
    /// assert_eq!((d.prob(2.5)?.item()?, d.icdf(0.8)?.item()?), (0.5, 9.0));
    /// # Ok::<(), ndprob::Error>(())
    /// ```
    pub struct Empirical;
}

impl<'a, T: Float> Empirical<'a, T> {
    /// From data along the last axis, with equal weights.
    pub fn new(data: impl IntoOperand<'a, T>) -> Result<Self> {
        Self::from_weights(data, T::one())
    }

    /// From data and their weights, which need not sum to 1.
    pub fn from_weights(data: impl IntoOperand<'a, T>, weights: impl IntoOperand<'a, T>) -> Result<Self> {
        Self::declare(|own| {
            let count = own.vector("data", data, Domain::Finite)?;
            declare_weights(own, count, weights)?;
            own.stored("order", count, &["data"], |[data, ..]| data.order())?;
            own.stored("places", count, &["data", "order"], |[data, order, ..]| data.gathered(order))?;
            own.stored("masses", count, &["places", "weights", "order"], |[places, weights, order, _]| {
                Column::from_formula([places.detached(), weights.gathered(order)], order.width(), Merged)
            })?;
            own.stored("shares", count, &["masses"], |[masses, ..]| masses.normalized(WeightForm::Probs))?;
            own.stored("tails", 4 * (count + 1), &["masses"], |[masses, ..]| TailTable::of_weights(masses))?;
            own.stored("aliases", 2 * count, &["shares"], |[shares, ..]| alias_table(shares))
        })
    }
}

/// Gives the weights of equal places to the last of them.
#[derive(Clone, Copy)]
struct Merged;

impl EventFormula<2> for Merged {
    fn apply<R: Real>(self, [places, weights]: [&[R]; 2], out: &mut [R]) {
        out.copy_from_slice(weights);
        for i in (1..out.len()).filter(|&i| places[i] == places[i - 1]) {
            (out[i - 1], out[i]) = (R::of(0.0), out[i - 1] + out[i]);
        }
    }
}

impl<'t> EmpiricalAt<'t> {
    /// The number of the last place at or before `x`: −1 if there is none, and NaN if `x` is.
    #[inline]
    fn rank(self, x: Column<'t>) -> Column<'t> {
        Column::from_events([self.places.get(), x], 1, |[places, x], out| {
            out[0] =
                if x[0].is_nan() { x[0] } else { places.partition_point(|&place| place <= x[0]) as i64 as f64 - 1.0 }
        })
    }
}

impl<'t> EventFamily<'t> for EmpiricalAt<'t> {
    const SUPPORT: Support = Support::Atoms;

    #[inline]
    fn log_prob(self, x: Column<'t>) -> Column<'t> {
        let rank = self.rank(x);
        formula!([share = self.shares.get().gathered(rank); place = self.places.get().gathered(rank), x] => {
            select(place == x, ln(share), R::of(f64::NEG_INFINITY))
        })
    }

    #[inline]
    fn draw(self, noise: &mut Noise<'t>) -> Column<'t> {
        self.places.get().gathered(choose_by_alias(self.aliases.get(), noise))
    }

    #[inline]
    fn statistic(self, statistic: Statistic) -> Option<Column<'t>> {
        let (places, shares) = (self.places.get(), self.shares.get());
        match statistic {
            Statistic::Entropy => Some(formula!(scalar [shares] => weighted(shares, -ln(shares))).sum()),
            Statistic::Mode => {
                Some(places.gathered(Column::from_events([shares], 1, |[own], out| out[0] = likeliest(own) as f64)))
            }
            _ => {
                let shares = self.weights.get().normalized(WeightForm::Probs);
                bumps::moment(statistic, [shares, self.data.get(), places.constant(0.0)], 0.0)
            }
        }
    }

    fn ends(self) -> Option<[Column<'t>; 2]> {
        let places = self.places.get();
        Some([places.get(0), places.get(places.width() - 1)])
    }

    fn landmarks(self) -> Option<Column<'t>> {
        Some(self.places.get())
    }

    #[inline]
    fn tail(self, side: Side, x: Column<'t>) -> Option<Column<'t>> {
        Some(TailTable(self.tails.get()).tail(side, self.rank(x)))
    }

    #[inline]
    fn quantile(self, side: Side, level: Column<'t>) -> Option<Column<'t>> {
        let x = self.places.get().gathered(TailTable(self.tails.get()).quantile(side, level));
        Some(if level.any(f64::is_nan) { formula!(scalar [x; level] => select(is_nan(level), level, x)) } else { x })
    }

    #[inline]
    fn sampler(self) -> Option<Sampler> {
        let (choose, places) = (alias_sampler(self.shares.get().numbers()), self.places.get().numbers().to_vec());
        Some(Arc::new(move |rng| places[choose(rng) as usize]))
    }
}
