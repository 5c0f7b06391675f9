//! The exponential distribution.

use crate::family::parts::range::unless_tiny;
use crate::family::{Family, Moments, Source, Summary, rescue};
use crate::math::{Level, Real, Tails, exp, ln, one_minus, recip};

crate::family! {
    /// The exponential distribution, with density rate · exp(−rate · x) for x ≥ 0.
    ///
    /// It matches `scipy.stats.expon(scale=1 / rate)`.
    ///
    /// ```
    /// use ndprob::prelude::*;
    ///
    /// assert_eq!(Exponential::new(2.0)?.log_sf(1e6)?.item()?, -2e6);
    /// # Ok::<(), ndprob::Error>(())
    /// ```
    pub struct Exponential;

    /// From the rate, which is the reciprocal of the mean.
    fn new(rate: Positive) -> ExponentialAt { ExponentialAt { rate } }
}

#[derive(Clone, Copy)]
struct ExponentialAt<R> {
    rate: R,
}

impl<R: Real> Family<R> for ExponentialAt<R> {
    const NORMALIZER_USES: &[&str] = &["rate"];

    #[inline(always)]
    fn support(self) -> (R, R) {
        (R::of(0.0), R::of(f64::INFINITY))
    }

    #[inline(always)]
    fn log_normalizer(self) -> R {
        ln(self.rate)
    }

    #[inline(always)]
    fn log_kernel(self, x: R) -> R {
        -self.rate * x
    }

    #[inline(always)]
    fn tails(self, x: R) -> Tails<R> {
        Tails::from_hazard(self.rate * x, ln(self.rate) + ln(x))
    }

    #[inline(always)]
    fn quantile(self, level: Level<R>) -> R {
        rescue(unless_tiny(-level.log_sf()) / self.rate, || exp(level.log_hazard() - ln(self.rate)))
    }

    #[inline(always)]
    fn draw(self, source: &mut impl Source<R>) -> R {
        let standard = source.exponential();
        rescue(standard * recip(self.rate), || standard / self.rate)
    }

    #[inline(always)]
    fn pivot(self, x: R) -> R {
        self.rate * x
    }

    #[inline(always)]
    fn entropy(self) -> R {
        one_minus(ln(self.rate))
    }

    fn mean(self) -> R {
        recip(self.rate)
    }
}

impl Summary for ExponentialAt<f64> {
    fn moments(self) -> Moments {
        Moments::new(1.0, 1.0, 2.0, 6.0).affine(0.0, 1.0 / self.rate)
    }

    fn mode(self) -> f64 {
        0.0
    }
}
