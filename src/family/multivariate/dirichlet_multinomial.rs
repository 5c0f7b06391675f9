//! The Dirichlet-multinomial distribution.

use super::dirichlet::declare_concentrations;
use crate::column::Column;
use crate::constraint::Domain;
use crate::engine::IntoOperand;
use crate::family::parts::gamma_steps::digamma_step;
use crate::family::parts::shares::{apportion, likeliest, spread_of_shares};
use crate::kernel::{EventFamily, Support};
use crate::law::{Noise, Statistic};
use crate::math::{Plain, count_peak, deviance_given, gamma_peak, is_normal, ln};
use crate::{Float, Result, formula};

crate::event_family! {
    struct DirichletMultinomialAt<'t> { total_count: Column<'t>, concentration: Column<'t> }

    /// The multinomial distribution with Dirichlet probabilities: n! Γ(A) / Γ(n + A) · Π Γ(x_j + a_j) / (x_j! Γ(a_j)), where
    /// n is `total_count`, a is `concentration` and A = Σ a.
    ///
    /// It matches `scipy.stats.dirichlet_multinomial(concentration, total_count)`.
    ///
    /// ```
    /// use ndprob::prelude::*;
    ///
    /// // With a flat prior the six ways to share out two trials are equally likely.
    /// let p: f64 = DirichletMultinomial::new(2, [1.0; 3])?.prob([0, 2, 0])?.item()?;
    /// assert!((p - 1.0 / 6.0).abs() < 1e-14);
    /// # Ok::<(), ndprob::Error>(())
    /// ```
    pub struct DirichletMultinomial;
}

impl<'a, T: Float> DirichletMultinomial<'a, T> {
    /// From the number of trials, and concentrations along the last axis.
    pub fn new(total_count: impl IntoOperand<'a, T>, concentration: impl IntoOperand<'a, T>) -> Result<Self> {
        Self::declare(|own| {
            own.number("total_count", total_count, Domain::Count)?;
            declare_concentrations(own, concentration)
        })
    }
}

/// The counts and the concentrations are the rows of a table, and sum to `trials` and `prior`. The log-probability is the
/// sum of this over the columns, less that of their sum.
#[inline(always)]
fn column_term<P: Plain>(x: P, a: P, trials: P, prior: P) -> P {
    #[inline(always)]
    fn cell<P: Plain>(count: P, [row, column, total]: [P; 3], excess: P) -> P {
        match row * (column / total) {
            mean if is_normal(mean) | (count == 0.0) => deviance_given(count, mean, excess),
            _ if P::LANE => P::of(f64::NAN),
            _ => count * (ln(count) - ln(row) - ln(column) + ln(total)) + excess,
        }
    }
    let (column, total) = (a + x, prior + trials);
    // How far the count is below what independence would give.
    let gap = if (x == trials) & (a == prior) { P::of(0.0) } else { a * (trials / total) - x * (prior / total) };
    let peaks = count_peak(x) + (gamma_peak(a) - gamma_peak(column));
    peaks - cell(x, [trials, column, total], gap) - cell(a, [prior, column, total], -gap)
}

impl<'t> EventFamily<'t> for DirichletMultinomialAt<'t> {
    const SUPPORT: Support = Support::Counts;

    #[inline]
    fn log_prob(self, x: Column<'t>) -> Column<'t> {
        let (trials, prior) = (self.total_count, self.concentration.sum());
        // The slopes in the rows' sums cancel over the table, so they are left out.
        let term = |x, a| {
            formula!([a; x, trials, prior] => {
                let value = column_term(x.plain(), a.plain(), trials.plain(), prior.plain());
                a.chain(value, if R::DUAL { digamma_step(a.plain(), x.plain()) } else { value })
            })
        };
        term(x, self.concentration).sum() - term(trials, prior)
    }

    #[inline]
    fn draw(self, noise: &mut Noise<'t>) -> Column<'t> {
        let probs = noise.dirichlet(self.concentration);
        noise.multinomial(self.total_count, probs)
    }

    #[inline]
    fn statistic(self, statistic: Statistic) -> Option<Column<'t>> {
        let Self { total_count: trials, concentration: a } = self;
        let excess = a.scratch(a.width());
        match statistic {
            Statistic::Mean => Some(trials * (a / a.sum())),
            Statistic::Mode => Some(Column::from_events([trials, a], a.width(), |[trials, a], out| {
                // A further trial multiplies the probability by 1 + (a − 1) / (count + 1). If no concentration exceeds 1,
                // the greatest takes every trial.
                let best = likeliest(a);
                excess.iter_mut().zip(a).for_each(|(excess, a)| *excess = (a - 1.0).max(0.0));
                excess[best] = if a[best] > 1.0 { excess[best] } else { 1.0 };
                apportion(trials[0], excess, out);
            })),
            _ => spread_of_shares(statistic, a, [trials, a.sum()]),
        }
    }
}
