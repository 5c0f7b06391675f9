//! The Poisson binomial distribution.
//!
//! The ratio of each probability to the one before it stays in range however small they are, so the recursion over the
//! trials works on those ratios.

use crate::column::Column;
use crate::constraint::Domain;
use crate::engine::IntoOperand;
use crate::family::parts::classes::{self, class, look_up};
use crate::family::parts::shares::likeliest;
use crate::family::parts::tail_table::TailTable;
use crate::family::parts::weights::entropy;
use crate::kernel::{Derived, EventFamily, Support};
use crate::law::{Noise, Statistic};
use crate::math::{Side, exp, indicator, ln, ln_1p, one_minus};
use crate::{Float, Result, formula};

crate::event_family! {
    struct PoissonBinomialAt<'t> { probs: Column<'t>, logs: Derived<'t>, tails: Derived<'t> }

    /// The number of successes in independent trials that each have their own probability.
    ///
    /// It matches `scipy.stats.poisson_binom(probs)`. A call that scores costs O(n²) for each set of n trials, and a draw O(n).
    ///
    /// ```
    /// use ndprob::prelude::*;
    ///
    /// let wins = PoissonBinomial::new([0.5, 0.25, 1.0])?;
    /// assert!((wins.prob(2)?.item()? - 0.5f64).abs() < 1e-15);
    /// # Ok::<(), ndprob::Error>(())
    /// ```
    pub struct PoissonBinomial;
}

impl<'a, T: Float> PoissonBinomial<'a, T> {
    /// From the probability of each trial, along the last axis.
    pub fn new(probs: impl IntoOperand<'a, T>) -> Result<Self> {
        Self::declare(|own| {
            let count = own.vector("probs", probs, Domain::Probability)? + 1;
            (own.breadth, own.cost) = (count, count);
            classes::check_count::<T>(own.family, count)?;
            own.derive("logs", count, &["probs"], |[probs, ..]| log_probs(probs))?;
            own.derive("tails", 4 * (count + 1), &["logs"], |[logs, ..]| {
                TailTable::of_shares(formula!([logs] => exp(logs)), logs)
            })
        })
    }
}

/// The least and greatest counts that are possible.
fn possible(probs: &[f64]) -> [usize; 2] {
    [probs.iter().filter(|&&p| p == 1.0).count(), probs.iter().filter(|&&p| p > 0.0).count()]
}

/// Writes P(k) / P(k − 1) for each possible count k but the least. `room` is as long as `out`.
#[inline]
fn write_ratios(probs: &[f64], room: &mut [f64], out: &mut [f64]) {
    let ratios = &mut out[possible(probs)[0]..];
    ratios[0] = f64::INFINITY;
    for (done, &p) in probs.iter().filter(|&&p| 0.0 < p && p < 1.0).enumerate() {
        let q = 1.0 - p;
        room[..=done].iter_mut().zip(&*ratios).for_each(|(gain, ratio)| *gain = q + p / ratio);
        ratios[1..=done + 1].iter_mut().zip(&*room).for_each(|(ratio, gain)| *ratio = (q * *ratio + p) / gain);
    }
}

#[inline]
fn log_probs(probs: Column<'_>) -> Column<'_> {
    let (probs, count) = (probs.widened(), probs.width() + 1);
    let room = probs.scratch(count);
    let ratios = Column::from_events([probs], count, |[probs], out| write_ratios(probs, room, out));
    let logs = Column::from_events([probs, ratios], count, |[probs, ratios], logs| {
        let [low, high] = possible(probs);
        let mode = low + ratios[low + 1..=high].partition_point(|&ratio| ratio > 1.0);
        logs.fill(f64::NEG_INFINITY);
        logs[mode] = 0.0;
        (mode + 1..=high).for_each(|k| logs[k] = logs[k - 1] + ln(ratios[k]));
        (low..mode).rev().for_each(|k| logs[k] = logs[k + 1] - ln(ratios[k + 1]));
        let log_total = ln_1p((low..=high).filter(|&k| k != mode).map(|k| exp(logs[k])).sum::<f64>());
        logs.iter_mut().for_each(|log| *log -= log_total);
    });
    probs.tape().step((logs.numbers(), logs.shape()), &[probs], move |upstream| {
        probs.with_adjoint(|mut sums| {
            for (row, weights) in upstream.values::<f64>(logs.shape()).chunks_exact(count).enumerate() {
                let (own, ratios) = (probs.lines().row(row), ratios.lines().row(row));
                let range = possible(own);
                sums.row(row).iter_mut().zip(own).for_each(|(sum, &p)| *sum += slope(p, ratios, range, weights));
            }
        });
    })
}

/// The slope of `Σ weights[k] · ln P(k)` in one trial's probability.
///
/// Without that trial, let the chances of k and of k − 1 be `same` and `fewer` times P(k). Then q · same + p · fewer = 1,
/// and the slope of ln P(k) is fewer − same. Working inwards from each end, each is found while its term is the larger.
#[inline]
fn slope(p: f64, ratios: &[f64], [low, high]: [usize; 2], weights: &[f64]) -> f64 {
    let (q, mut sum, mut fewer, mut next) = (1.0 - p, 0.0, 0.0, low);
    while next <= high && q > 0.0 && p * fewer <= 0.5 {
        let same = (1.0 - p * fewer) / q;
        (sum, next) = (sum + weights[next] * (fewer - same), next + 1);
        fewer = ratios.get(next).map_or(0.0, |ratio| same / ratio);
    }
    let mut same = 0.0;
    for k in (next..=high).rev() {
        let fewer = (1.0 - q * same) / p;
        (sum, same) = (sum + weights[k] * (fewer - same), fewer * ratios[k]);
    }
    sum
}

impl<'t> EventFamily<'t> for PoissonBinomialAt<'t> {
    const SUPPORT: Support = Support::Classes;

    #[inline]
    fn log_prob(self, x: Column<'t>) -> Column<'t> {
        look_up(self.logs.get(), 1, x, |x| class(x, self.classes()))
    }

    #[inline]
    fn draw(self, noise: &mut Noise<'t>) -> Column<'t> {
        formula!([; p = self.probs, uniform = noise.uniform(self.probs.width())] => indicator(uniform < p)).sum()
    }

    #[inline]
    fn statistic(self, statistic: Statistic) -> Option<Column<'t>> {
        let (p, spread) = (self.probs, formula!(scalar [p = self.probs] => p * one_minus(p)));
        let variance = spread.sum();
        Some(match statistic {
            Statistic::Mean => p.sum(),
            Statistic::Variance => variance,
            Statistic::Skewness => statistic.standardized(variance, (spread * (p * -2.0 + 1.0)).sum()),
            Statistic::Kurtosis => (spread * (spread * -6.0 + 1.0)).sum() / variance / variance,
            Statistic::Entropy => entropy(self.logs.get()),
            Statistic::Mode => Column::from_events([self.logs.get()], 1, |[logs], out| out[0] = likeliest(logs) as f64),
            _ => return None,
        })
    }

    fn classes(self) -> usize {
        self.probs.width() + 1
    }

    #[inline]
    fn tail(self, side: Side, x: Column<'t>) -> Option<Column<'t>> {
        Some(TailTable(self.tails.get()).tail(side, x))
    }

    #[inline]
    fn quantile(self, side: Side, level: Column<'t>) -> Option<Column<'t>> {
        Some(TailTable(self.tails.get()).quantile(side, level))
    }
}
