//! The uniform distribution on a range of whole numbers.

use crate::family::{Family, Moments, Source, Summary, rescue};
use crate::math::{Level, Real, Tails, floor, ln, ln_1p, sqrt};
use crate::random::variates::Between;
use std::f64::consts::LN_2;

crate::family! {
    /// The discrete uniform distribution, with probability 1 / (high − low + 1) for each whole number from `low` to `high`,
    /// both included.
    ///
    /// It matches `scipy.stats.randint(low, high + 1)`.
    ///
    /// ```
    /// use ndprob::prelude::*;
    ///
    /// assert_eq!(DiscreteUniform::<f64>::new(1, 6)?.cdf(3)?.item()?, 0.5);
    /// # Ok::<(), ndprob::Error>(())
    /// ```
    pub struct DiscreteUniform;

    /// From the least and the greatest value.
    fn new(low: Integer, high: Integer) -> DiscreteUniformAt
    where high: "at least low" if high >= low;
    { DiscreteUniformAt { low, high } }
}

#[derive(Clone, Copy)]
struct DiscreteUniformAt<R> {
    low: R,
    high: R,
}

impl<R: Real> DiscreteUniformAt<R> {
    /// Half the number of values up to `k`. The whole number can overflow.
    #[inline(always)]
    fn half_count(self, k: R) -> R {
        k * 0.5 - self.low * 0.5 + 0.5
    }
}

impl<R: Real> Family<R> for DiscreteUniformAt<R> {
    const DISCRETE: bool = true;
    const NORMALIZER_USES: &[&str] = &["low", "high"];

    #[inline(always)]
    fn support(self) -> (R, R) {
        (self.low, self.high)
    }

    #[inline(always)]
    fn log_normalizer(self) -> R {
        -rescue(ln_1p(self.high - self.low), || ln(self.half_count(self.high)) + LN_2)
    }

    #[inline(always)]
    fn log_kernel(self, _: R) -> R {
        R::of(0.0)
    }

    #[inline(always)]
    fn tails(self, k: R) -> Tails<R> {
        let all = self.half_count(self.high);
        Tails::new(self.half_count(k) / all, (self.high * 0.5 - k * 0.5) / all)
    }

    #[inline(always)]
    fn quantile(self, level: Level<R>) -> R {
        let steps = floor(self.half_count(self.high) * (level.smaller() * 2.0));
        if level.is_upper() { self.high - steps } else { self.low + steps }
    }

    #[inline(always)]
    fn draw(self, source: &mut impl Source<R>) -> R {
        source.variate::<Between>([self.low, self.high, self.high])
    }

    #[inline(always)]
    fn entropy(self) -> R {
        -self.log_normalizer()
    }
}

impl Summary for DiscreteUniformAt<f64> {
    fn moments(self) -> Moments {
        let half = self.half_count(self.high);
        let (stddev, share) = (sqrt(half - 0.5) * sqrt((half + 0.5) / 3.0), 0.25 / (half * half));
        Moments::from_stddev(self.low.midpoint(self.high), stddev, 0.0, -1.2 * (1.0 + share) / (1.0 - share))
            .unless_constant()
    }

    fn mode(self) -> f64 {
        self.low
    }
}
