//! The Conway–Maxwell–Poisson distribution.

use crate::family::parts::counts::{Outline, summed_tails};
use crate::family::parts::integrals::{count_entropy, is_tame};
use crate::family::{Family, Moments, Source, Summary};
use crate::math::special::in_scalar_code;
use crate::math::{Level, Real, Tails, exp, ln};
use crate::numeric::{DampedWeights, log_series};
use crate::random::variates::DampedCount;

crate::family! {
    /// The Conway–Maxwell–Poisson distribution, with probability in proportion to rate^k / k!^decay for k = 0, 1, ….
    ///
    /// ```
    /// use ndprob::prelude::*;
    ///
    /// let below: f64 = ConwayMaxwellPoisson::new(3.0, 1.5)?.cdf(2.0)?.item()?;
    /// assert!((below - 0.72270565).abs() < 1e-8);
    /// # Ok::<(), ndprob::Error>(())
    /// ```
    pub struct ConwayMaxwellPoisson;

    /// From the rate and the decay, which is 1 for a Poisson distribution and more for a narrower one.
    fn new(rate: Moderate, decay: Positive) -> ConwayMaxwellPoissonAt
    where
        decay: "from 0.001 to 100" if is_tame(decay) && decay <= 100.0;
        rate: "such that rate^(1 / decay) is at most 1e9" if ln(rate) <= decay * 20.723_3;
    {
        ConwayMaxwellPoissonAt(DampedWeights::new(rate, decay))
    }
}

#[derive(Clone, Copy)]
struct ConwayMaxwellPoissonAt<R>(DampedWeights<R>);

fn ln_total<R: Real>([rate, decay]: [R; 2]) -> R {
    DampedWeights::new(rate, decay).log_total()
}

impl<R: Real> ConwayMaxwellPoissonAt<R> {
    /// The mean of a power of the distance above the mode.
    fn moment(self, order: u8) -> R {
        let (mode, normalizer) = (self.0.mode(), self.log_normalizer());
        let log = |k: f64| self.0.log(R::of(k)) + normalizer + f64::from(order) * ln((k - mode).abs());
        let below = if mode > 0.0 { exp(log_series(&log, mode - 1.0, 0.0)) } else { R::of(0.0) };
        exp(log_series(&log, mode + 1.0, f64::INFINITY)) + if order.is_multiple_of(2) { below } else { -below }
    }
}

impl<R: Real> Family<R> for ConwayMaxwellPoissonAt<R> {
    const DISCRETE: bool = true;
    const ITERATIVE: bool = true;
    const NORMALIZER_USES: &[&str] = &["rate", "decay"];

    #[inline(always)]
    fn support(self) -> (R, R) {
        (R::of(0.0), R::of(f64::INFINITY))
    }

    #[inline(always)]
    fn log_normalizer(self) -> R {
        -in_scalar_code([self.0.rate, self.0.decay], ln_total, ln_total)
    }

    #[inline(always)]
    fn log_kernel(self, k: R) -> R {
        self.0.log(k)
    }

    fn tails(self, k: R) -> Tails<R> {
        let normalizer = self.log_normalizer();
        summed_tails(&|k| self.0.log(R::of(k)) + normalizer, k.get(), k >= self.0.mode())
    }

    fn quantile(self, level: Level<R>) -> R {
        Outline {
            mean: self.0.mode() + 0.5,
            stddev: self.0.spread(),
            skewness: 1.0 / (self.0.decay.get() * self.0.spread()),
        }
        .quantile(self, level)
    }

    #[inline(always)]
    fn draw(self, source: &mut impl Source<R>) -> R {
        source.variate::<DampedCount>([self.0.rate, self.0.decay, self.0.decay])
    }

    fn entropy(self) -> R {
        let normalizer = self.log_normalizer();
        count_entropy(
            &|k| self.0.log(R::of(k)) + normalizer,
            [0.0, f64::INFINITY],
            [self.0.mode(), self.0.spread()],
            R::of(1.0),
        )
    }

    fn mean(self) -> R {
        self.moment(1) + self.0.mode()
    }
}

impl Summary for ConwayMaxwellPoissonAt<f64> {
    fn moments(self) -> Moments {
        Moments::from_raw([1, 2, 3, 4].map(|order| self.moment(order))).affine(self.0.mode(), 1.0)
    }

    fn mode(self) -> f64 {
        self.0.mode()
    }
}
