//! The log-uniform distribution.

use crate::family::parts::power::exponential_moments;
use crate::family::parts::range::scaled_exp;
use crate::family::{Family, Moments, Summary};
use crate::math::{Level, Real, Tails, exp_m1_over, ln, ln_ratio};

crate::family! {
    /// The log-uniform (or reciprocal) distribution, with density 1 / (x ln(high / low)) from `low` to `high`.
    ///
    /// It matches `scipy.stats.loguniform(low, high)`.
    ///
    /// ```
    /// use ndprob::prelude::*;
    ///
    /// let median: f64 = LogUniform::new(1e-6, 1.0)?.median()?.item()?;
    /// assert!((median - 1e-3).abs() < 1e-15);
    /// # Ok::<(), ndprob::Error>(())
    /// ```
    pub struct LogUniform;

    /// From the ends of the interval.
    fn new(low: Positive, high: Positive) -> LogUniformAt
    where high: "greater than low" if high > low;
    { LogUniformAt { low, high } }
}

#[derive(Clone, Copy)]
struct LogUniformAt<R> {
    low: R,
    high: R,
}

impl<R: Real> LogUniformAt<R> {
    #[inline(always)]
    fn width(self) -> R {
        ln_ratio(self.high, self.low)
    }
}

impl<R: Real> Family<R> for LogUniformAt<R> {
    const NORMALIZER_USES: &[&str] = &["low", "high"];

    #[inline(always)]
    fn support(self) -> (R, R) {
        (self.low, self.high)
    }

    #[inline(always)]
    fn log_normalizer(self) -> R {
        -ln(self.width())
    }

    #[inline(always)]
    fn log_kernel(self, x: R) -> R {
        -ln(x)
    }

    #[inline(always)]
    fn tails(self, x: R) -> Tails<R> {
        let (below, above) = (ln_ratio(x, self.low), ln_ratio(self.high, x));
        Tails::new(below / (below + above), above / (below + above))
    }

    #[inline(always)]
    fn quantile(self, level: Level<R>) -> R {
        scaled_exp(if level.is_upper() { self.high } else { self.low }, -level.signed(level.smaller() * self.width()))
    }

    #[inline(always)]
    fn entropy(self) -> R {
        (ln(self.low) + ln(self.high)) * 0.5 - self.log_normalizer()
    }

    fn mean(self) -> R {
        self.high * exp_m1_over(-self.width())
    }
}

impl Summary for LogUniformAt<f64> {
    #[inline]
    fn moments(self) -> Moments {
        exponential_moments(self.width(), &|t| ln(exp_m1_over(-t)), &|level| -level.sf()).affine(0.0, self.high)
    }

    fn mode(self) -> f64 {
        self.low
    }
}
