//! The Poisson distribution.

use crate::family::{Family, Moments, Source, Summary};
use crate::math::special::{gamma_tails, ln_gamma};
use crate::math::{Level, Real, Tails, exp, floor, ln, normal_quantile, poisson_log_prob, sqrt, weighted};
use crate::numeric::discrete_entropy;

crate::family! {
    /// The Poisson distribution, with probability rate^k exp(−rate) / k! for k = 0, 1, ….
    ///
    /// It matches `scipy.stats.poisson(rate)`.
    ///
    /// ```
    /// use ndprob::prelude::*;
    ///
    /// assert_eq!(Poisson::new(2.5)?.log_prob(0)?.item()?, -2.5);
    /// # Ok::<(), ndprob::Error>(())
    /// ```
    pub struct Poisson;

    /// From the mean, which may be 0.
    fn new(rate: NonNegative) -> PoissonAt { PoissonAt { rate, ln_rate: ln(rate) } }

    /// From the logarithm of the mean, as in a log-linear model.
    fn from_log_rate(log_rate: Logarithm) -> PoissonAt { PoissonAt { rate: exp(log_rate), ln_rate: log_rate } }
}

#[derive(Clone, Copy)]
pub(super) struct PoissonAt<R> {
    pub rate: R,
    pub ln_rate: R,
}

impl<R: Real> Family<R> for PoissonAt<R> {
    const DISCRETE: bool = true;
    const ITERATIVE: bool = true;

    #[inline(always)]

    fn support(self) -> (R, R) {
        (R::of(0.0), R::of(f64::INFINITY))
    }

    #[inline(always)]

    fn log_kernel(self, k: R) -> R {
        poisson_log_prob(k, self.rate)
    }

    fn careful_log_prob(self, k: R) -> R {
        if self.rate < R::TINY { weighted(k, self.ln_rate) - self.rate - ln_gamma(k + 1.0) } else { self.log_kernel(k) }
    }

    fn tails(self, k: R) -> Tails<R> {
        gamma_tails(k + 1.0, self.rate, self.ln_rate).swapped()
    }

    fn quantile(self, level: Level<R>) -> R {
        let z = normal_quantile(level.cast::<f64>());
        self.search_quantile(level, self.rate.get() + z * sqrt(self.rate.get()) + (z * z - 1.0) / 6.0)
    }

    #[inline(always)]

    fn draw(self, source: &mut impl Source<R>) -> R {
        source.poisson(self.rate)
    }

    fn entropy(self) -> R {
        let rate = self.rate.get();
        let log_prob = |k: f64| self.careful_log_prob(R::of(k)).get();
        R::of(if R::DUAL { f64::NAN } else { discrete_entropy(&log_prob, (0.0, f64::INFINITY), rate, sqrt(rate)) })
    }
}

impl Summary for PoissonAt<f64> {
    fn moments(self) -> Moments {
        Moments::new(self.rate, self.rate, 1.0 / sqrt(self.rate), 1.0 / self.rate).unless_constant()
    }

    fn mode(self) -> f64 {
        floor(self.rate)
    }
}
