//! The distribution of a histogram.

use crate::column::{Column, WeightForm};
use crate::constraint::Domain;
use crate::engine::IntoOperand;
use crate::family::parts::bins::Bins;
use crate::family::parts::bumps;
use crate::family::parts::shares::likeliest;
use crate::family::parts::tail_table::TailTable;
use crate::kernel::{Declaration, Derived, EventFamily, Support};
use crate::law::{Noise, Statistic};
use crate::math::{Side, ln, weighted};
use crate::{Float, Result, formula};

crate::event_family! {
    struct HistogramAt<'t> { edges: Derived<'t>, shares: Derived<'t>, tails: Derived<'t> }

    /// The distribution that picks a bin in proportion to its weight, and is uniform inside it.
    ///
    /// It matches `scipy.stats.rv_histogram((weights, edges), density=False)`. Its mode is the middle of the highest bin.
    ///
    /// ```
    /// use ndprob::prelude::*;
    ///
    /// assert_eq!(Histogram::new([0.0, 1.0, 5.0], [30.0, 10.0])?.cdf(3.0)?.item()?, 0.875);
    /// # Ok::<(), ndprob::Error>(())
    /// ```
    pub struct Histogram;
}

impl<'a, T: Float> Histogram<'a, T> {
    /// From k + 1 increasing edges and the k weights between them, such as counts. Both lie along the last axis.
    pub fn new(edges: impl IntoOperand<'a, T>, weights: impl IntoOperand<'a, T>) -> Result<Self> {
        Self::declare(|own| {
            let count = own.increasing("edges", edges.into_operand()?)? - 1;
            crate::error::ensure!(count > 0, Shape, "Histogram: edges has one number, but a bin needs two");
            own.require("edges", "are so far apart that the range overflows", |edges| {
                (edges[edges.len() - 1] - edges[0]).is_finite()
            })?;
            declare_weights(own, count, weights)?;
            own.stored("shares", count, &["weights"], |[weights, ..]| weights.normalized(WeightForm::Probs))?;
            own.stored("tails", 4 * (count + 1), &["weights"], |[weights, ..]| TailTable::of_weights(weights))
        })
    }
}

/// Adds `count` weights, or one that stands for them all.
pub(super) fn declare_weights<'a, T: Float>(
    own: &mut Declaration<'a, T>,
    count: usize,
    weights: impl IntoOperand<'a, T>,
) -> Result<()> {
    own.vector_of(count, "weights", weights, Domain::NonNegative)?;
    own.require("weights", "are all zero", |weights| weights.iter().any(|&weight| weight > 0.0))?;
    own.require("weights", "have a sum that overflows", move |own| {
        (own.iter().sum::<f64>() * (count / own.len()) as f64).is_finite()
    })
}

impl<'t> HistogramAt<'t> {
    fn bins(self) -> Bins<'t> {
        Bins { edges: self.edges.get(), shares: self.shares.get(), tails: TailTable(self.tails.get()) }
    }
}

impl<'t> EventFamily<'t> for HistogramAt<'t> {
    const SUPPORT: Support = Support::Line;
    const REPARAMETERIZED: bool = true;

    #[inline]
    fn log_prob(self, x: Column<'t>) -> Column<'t> {
        self.bins().log_density(x)
    }

    #[inline]
    fn draw(self, noise: &mut Noise<'t>) -> Column<'t> {
        self.bins().quantile(Side::CDF, noise.uniform(1))
    }

    #[inline]
    fn statistic(self, statistic: Statistic) -> Option<Column<'t>> {
        let Bins { edges, shares, .. } = self.bins();
        let widths = edges.slice(1..edges.width()) - edges.slice(0..shares.width());
        let centres = edges.slice(0..shares.width()) + widths * 0.5;
        match statistic {
            Statistic::Entropy => {
                Some(formula!(scalar [shares, widths] => weighted(shares, ln(widths) - ln(shares))).sum())
            }
            Statistic::Mode => Some(centres.gathered(Column::from_events([shares / widths], 1, |[heights], out| {
                out[0] = likeliest(heights) as f64
            }))),
            _ => bumps::moment(statistic, [shares, centres, widths / 12_f64.sqrt()], -1.2),
        }
    }

    fn ends(self) -> Option<[Column<'t>; 2]> {
        let edges = self.edges.get();
        Some([edges.get(0), edges.get(edges.width() - 1)])
    }

    fn landmarks(self) -> Option<Column<'t>> {
        Some(self.edges.get())
    }

    #[inline]
    fn tail(self, side: Side, x: Column<'t>) -> Option<Column<'t>> {
        Some(self.bins().tail(side, x))
    }

    #[inline]
    fn quantile(self, side: Side, level: Column<'t>) -> Option<Column<'t>> {
        Some(self.bins().quantile(side, level))
    }
}
