//! The log-logistic distribution.

use crate::family::parts::power::exponential_moments;
use crate::family::parts::range::scaled_exp;
use crate::family::{Family, Moments, Summary};
use crate::math::special::ln_gamma_1p;
use crate::math::{Level, Real, Tails, exp, ln_1p, ln_ratio, ln_ratio_or_redo, recip, weighted};

crate::family! {
    /// The log-logistic distribution, with density (k / scale) z^(k−1) / (1 + z^k)² for z = x / scale ≥ 0, where k is
    /// the concentration.
    ///
    /// It matches `scipy.stats.fisk(concentration, scale=scale)`.
    ///
    /// ```
    /// use ndprob::prelude::*;
    ///
    /// assert_eq!(LogLogistic::new(3.0, 2.0)?.cdf(3.0)?.item()?, 0.5);
    /// # Ok::<(), ndprob::Error>(())
    /// ```
    pub struct LogLogistic;

    /// From the median and the concentration (or shape).
    fn new(scale: Positive, concentration: Positive) -> LogLogisticAt { LogLogisticAt { scale, concentration } }
}

#[derive(Clone, Copy)]
struct LogLogisticAt<R> {
    scale: R,
    concentration: R,
}

impl<R: Real> Family<R> for LogLogisticAt<R> {
    const NORMALIZER_USES: &[&str] = &["scale", "concentration"];

    #[inline(always)]
    fn support(self) -> (R, R) {
        (R::of(0.0), R::of(f64::INFINITY))
    }

    #[inline(always)]
    fn log_normalizer(self) -> R {
        ln_ratio_or_redo(self.concentration, self.scale)
    }

    #[inline(always)]
    fn log_kernel(self, x: R) -> R {
        let (k, log) = (self.concentration, ln_ratio_or_redo(x, self.scale));
        let (power, depth) = if log > 0.0 { (k + 1.0, -log) } else { (k - 1.0, log) };
        weighted(power, depth) - ln_1p(exp(k * depth)) * 2.0
    }

    #[inline(always)]
    fn tails(self, x: R) -> Tails<R> {
        Tails::from_logit(self.pivot(x))
    }

    #[inline(always)]
    fn quantile(self, level: Level<R>) -> R {
        scaled_exp(self.scale, level.logit() / self.concentration)
    }

    #[inline(always)]
    fn pivot(self, x: R) -> R {
        self.concentration * ln_ratio(x, self.scale)
    }

    #[inline(always)]
    fn entropy(self) -> R {
        -self.log_normalizer() + 2.0
    }

    fn mean(self) -> R {
        self.scale * exp(ln_gamma_1p(recip(self.concentration)) + ln_gamma_1p(-recip(self.concentration)))
    }
}

impl Summary for LogLogisticAt<f64> {
    #[inline]
    fn moments(self) -> Moments {
        let cumulant = |t: f64| if t < 1.0 { ln_gamma_1p(t) + ln_gamma_1p(-t) } else { f64::INFINITY };
        exponential_moments(1.0 / self.concentration, &cumulant, &Level::logit)
            .affine(0.0, self.scale)
            .finite_below(self.concentration)
    }

    fn mode(self) -> f64 {
        let k = self.concentration;
        if k > 1.0 { self.scale * exp(ln_1p(-2.0 / (k + 1.0)) / k) } else { 0.0 }
    }
}
