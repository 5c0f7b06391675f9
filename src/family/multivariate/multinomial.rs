//! The multinomial distribution.

use crate::column::{Column, WeightForm};
use crate::constraint::Domain;
use crate::engine::{IntoOperand, Operand};
use crate::family::parts::shares::{apportion, spread_of_shares};
use crate::family::parts::weights::Weights;
use crate::kernel::{EventFamily, Support};
use crate::law::{Noise, Statistic};
use crate::math::{Real, count_peak, exp, is_normal, ln, nan_unless, one_minus, poisson_log_prob, weighted};
use crate::{Float, Result, formula};

crate::event_family! {
    struct MultinomialAt<'t> { total_count: Column<'t>, weights: Weights<'t> }

    /// The multinomial distribution, with probability n! Π p_j^x_j / x_j! for counts that sum to n, which is `total_count`.
    ///
    /// It matches `scipy.stats.multinomial(total_count, probs)`. A draw's time does not grow with n.
    ///
    /// ```
    /// use ndprob::prelude::*;
    ///
    /// let d = Multinomial::new(8, [1.0, 3.0])?;
    /// assert_eq!(d.mean()?.as_slice(), Some(&[2.0, 6.0][..]));
    /// # Ok::<(), ndprob::Error>(())
    /// ```
    pub struct Multinomial;
}

impl<'a, T: Float> Multinomial<'a, T> {
    /// From the number of trials, and weights along the last axis. They need not sum to 1.
    pub fn new(total_count: impl IntoOperand<'a, T>, probs: impl IntoOperand<'a, T>) -> Result<Self> {
        Self::build(total_count.into_operand()?, WeightForm::Probs, probs.into_operand()?)
    }

    /// From the number of trials, and the logarithms of weights.
    pub fn from_logits(total_count: impl IntoOperand<'a, T>, logits: impl IntoOperand<'a, T>) -> Result<Self> {
        Self::build(total_count.into_operand()?, WeightForm::Logits, logits.into_operand()?)
    }

    fn build(trials: Operand<'a, T>, form: WeightForm, weights: Operand<'a, T>) -> Result<Self> {
        Self::declare(|own| {
            own.cost = 30;
            own.number("total_count", trials, Domain::Count)?;
            let count = own.weights(form, weights)?;
            own.event(&[count])
        })
    }
}

impl<'t> EventFamily<'t> for MultinomialAt<'t> {
    const SUPPORT: Support = Support::Counts;

    /// The counts are independent Poisson ones, given their sum.
    #[inline]
    fn log_prob(self, x: Column<'t>) -> Column<'t> {
        let (n, p, log) = (self.total_count, self.weights.shares.get(), self.weights.log_shares.get());
        let terms = formula!([p, log; x, n] => match is_normal(p) | (x == 0.0) {
            is_held if is_held || R::LANE => nan_unless(is_held, poisson_log_prob(x, n * p)),
            _ => count_peak(x) - x * (ln(x / n) - log - 1.0),
        });
        terms.sum() - formula!([; n] => count_peak(n))
    }

    #[inline]
    fn draw(self, noise: &mut Noise<'t>) -> Column<'t> {
        noise.multinomial(self.total_count, self.weights.shares.get())
    }

    #[inline]
    fn statistic(self, statistic: Statistic) -> Option<Column<'t>> {
        let (n, p) = (self.total_count, self.weights.shares.get());
        match statistic {
            Statistic::Mean => Some(n * p),
            Statistic::Mode => Some(Column::from_events([n, p], p.width(), |[n, p], out| apportion(n[0], p, out))),
            Statistic::Entropy => {
                Some(formula!(scalar [; n] => count_peak(n)) - formula!(scalar [p; n] => expected_term(n, p)).sum())
            }
            _ => spread_of_shares(statistic, p, [n, n.constant(f64::INFINITY)]),
        }
    }
}

/// The expectation of one count's Poisson log-probability, over its binomial margin.
fn expected_term<R: Real>(trials: R, p: R) -> R {
    let (n, mean) = (trials.get(), trials * p);
    let spread = (mean * one_minus(p)).get().sqrt();
    if spread > 1e8 {
        return count_peak(mean) - one_minus(p) * 0.5;
    }
    if p == 0.0 {
        // A first success adds n p ln p.
        return p.chain(Real::of(0.0), Real::of(weighted(n, f64::NEG_INFINITY)));
    }
    // On a smooth bell, a sum that takes four points to a standard deviation is exact to rounding.
    let (step, reach) = ((spread / 4.0).floor().max(1.0), 10.0 * spread + 30.0);
    let first = (mean.get() - reach).floor().max(0.0);
    let counts = (0..(2.0 * reach / step) as usize + 2).map(|i| first + i as f64 * step).filter(|&k| k <= n);
    let (sum, mass) = counts.fold((R::of(0.0), R::of(0.0)), |(sum, mass), k| {
        let term = poisson_log_prob(R::of(k), mean);
        let chance = exp(term + poisson_log_prob(R::of(n - k), trials * one_minus(p)) - count_peak(n));
        (sum + weighted(chance, term), mass + chance)
    });
    sum / mass
}
