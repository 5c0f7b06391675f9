//! The Poisson distribution.

use crate::family::parts::counts::Outline;
use crate::family::{Family, Moments, Source, Summary};
use crate::math::special::{Standard, Standardized, gamma_tails, ln_gamma};
use crate::math::{LN_SQRT_2PI, Level, Real, Tails, exp, floor, ln, poisson_log_prob, sqrt, weighted};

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

impl<R: Real> PoissonAt<R> {
    fn outline(self) -> Outline {
        let (mean, stddev) = (self.rate.get(), sqrt(self.rate.get()));
        Outline { mean, stddev, skewness: 1.0 / stddev }
    }
}

impl<R: Real> Family<R> for PoissonAt<R> {
    const DISCRETE: bool = true;
    const ITERATIVE: bool = true;
    const STANDARD: Option<Standard> = Some(Standard::Gamma);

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

    #[inline(always)]
    fn tails(self, k: R) -> Tails<R> {
        gamma_tails(k + 1.0, self.rate, self.ln_rate).swapped()
    }

    #[inline(always)]
    fn to_standard(self, k: R) -> Standardized<R> {
        Standardized::gamma(k + 1.0, self.rate).decreasing_if(true)
    }

    fn quantile(self, level: Level<R>) -> R {
        self.outline().quantile(self, level)
    }

    #[inline(always)]
    fn draw(self, source: &mut impl Source<R>) -> R {
        source.poisson(self.rate)
    }

    fn entropy(self) -> R {
        if self.rate == f64::INFINITY { self.ln_rate * 0.5 + LN_SQRT_2PI + 0.5 } else { self.outline().entropy(self) }
    }

    fn mean(self) -> R {
        self.rate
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
