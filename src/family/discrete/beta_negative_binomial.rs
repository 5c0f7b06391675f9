//! The beta negative binomial distribution.

use crate::family::parts::counts::{log_short_sum, tails_from_log};
use crate::family::parts::integrals::{
    count_entropy, from_smaller_side, is_tame, product_moments, reciprocal_gamma_moments,
};
use crate::family::{Family, Moments, Source, Summary};
use crate::math::special::{beta_log_density, beta_quantile, beta_tails};
use crate::math::{Level, Real, Tails, count_peak, exp, floor, gamma_peak, ln_ratio, sqrt, square, table_deviance};
use crate::numeric::{Around, log_integral};

crate::family! {
    /// The beta negative binomial distribution: that of the successes before `total_count` failures, when the chance of
    /// success is a beta variable.
    ///
    /// It matches `scipy.stats.betanbinom(total_count, concentration0, concentration1)`.
    ///
    /// ```
    /// use ndprob::prelude::*;
    ///
    /// let below: f64 = BetaNegativeBinomial::new(4.0, 2.0, 5.0)?.cdf(2.0)?.item()?;
    /// assert!((below - 0.72727273).abs() < 1e-8);
    /// # Ok::<(), ndprob::Error>(())
    /// ```
    pub struct BetaNegativeBinomial;

    /// From the number of failures, which need not be whole, and the pseudo-counts of successes and of failures.
    fn new(total_count: Positive, concentration1: Positive, concentration0: Positive) -> BetaNegativeBinomialAt
    where
        total_count: "from 0.001 to 1e9" if is_tame(total_count);
        concentration1: "from 0.001 to 1e9" if is_tame(concentration1);
        concentration0: "from 0.001 to 1e9" if is_tame(concentration0);
    {
        BetaNegativeBinomialAt { failures: total_count, a: concentration1, b: concentration0 }
    }
}

#[derive(Clone, Copy)]
struct BetaNegativeBinomialAt<R> {
    failures: R,
    a: R,
    b: R,
}

impl<R: Real> BetaNegativeBinomialAt<R> {
    /// One tail, as the mean of the negative binomial's over the logit of the chance.
    fn log_tail(self, k: R, upper: bool) -> R {
        let Self { failures, a, b } = self;
        let [rising, falling] = [a + k + 1.0, b + failures].map(R::get);
        let log = |t: f64| {
            let chance = Tails::from_logit(R::of(t));
            beta_log_density(a, b, chance) + beta_tails(k + 1.0, failures, chance).swapped_if(!upper).log_cdf
        };
        log_integral(&log, Around::new(ln_ratio(rising, falling.max(1.0)), sqrt(1.0 / rising + 1.0 / (1.0 + falling))))
    }

    /// About the median, and the spread of the logarithm.
    fn outline(self) -> [f64; 2] {
        let [failures, a, b] = [self.failures, self.a, self.b].map(R::get);
        [failures * a / b.max(1.0), sqrt(1.0 / failures + 1.0 / a + 1.0 / b + b / failures / a)]
    }
}

impl<R: Real> Family<R> for BetaNegativeBinomialAt<R> {
    const DISCRETE: bool = true;
    const ITERATIVE: bool = true;
    const NORMALIZER_USES: &[&str] = &["total_count", "concentration1", "concentration0"];

    #[inline(always)]
    fn support(self) -> (R, R) {
        (R::of(0.0), R::of(f64::INFINITY))
    }

    #[inline(always)]
    fn log_normalizer(self) -> R {
        let Self { failures, a, b } = self;
        gamma_peak(a) + gamma_peak(b) + gamma_peak(failures) - gamma_peak(failures + b) - gamma_peak(a + b)
    }

    #[inline(always)]
    fn log_kernel(self, k: R) -> R {
        let Self { failures, a, b } = self;
        let peaks = count_peak(k) + gamma_peak(k + (failures + a + b)) - gamma_peak(k + a) - gamma_peak(k + failures);
        peaks - table_deviance([[k, failures], [a, b]])
    }

    fn tails(self, k: R) -> Tails<R> {
        let Self { failures, a, b } = self;
        let step =
            |j: f64| (k - j) / (failures + (k - j - 1.0)) * ((failures + a + b + (k - j - 1.0)) / (a + (k - j - 1.0)));
        let summed =
            if k < 400.0 { log_short_sum(step, k.get() + 1.0).map(|log| log + self.careful_log_prob(k)) } else { None };
        match summed {
            // The complement keeps enough digits this far.
            Some(log) if log < -0.05 => tails_from_log(false, log),
            Some(_) => tails_from_log(true, self.log_tail(k, true)),
            None => from_smaller_side(k > self.outline()[0], &|upper| self.log_tail(k, upper)),
        }
    }

    fn quantile(self, level: Level<R>) -> R {
        // The scaled odds of a beta variable have the same upper tail.
        let [failures, a, b] = [self.failures, self.a, self.b].map(R::get);
        let shape = failures * a / (failures + a + b);
        let share = beta_quantile(shape, b, level.cast());
        self.search_quantile(level, (failures + a + b) * exp(share.log_cdf - share.log_sf))
    }

    #[inline(always)]
    fn draw(self, source: &mut impl Source<R>) -> R {
        let ln_mean = source.log_gamma(self.failures) + source.log_gamma(self.a) - source.log_gamma(self.b);
        source.poisson(exp(ln_mean))
    }

    fn entropy(self) -> R {
        let ([centre, spread], normalizer) = (self.outline(), self.log_normalizer());
        count_entropy(
            &|k| self.log_kernel(R::of(k)) + normalizer,
            [0.0, f64::INFINITY],
            [centre, spread * centre.max(128.0)],
            self.b + 1.0,
        )
    }

    fn mean(self) -> R {
        self.failures * self.a / (self.b - 1.0)
    }
}

impl Summary for BetaNegativeBinomialAt<f64> {
    /// A Poisson count's cumulants are sums of those of its random mean.
    fn moments(self) -> Moments {
        let gamma = |shape: f64| Moments::new(shape, shape, 2.0 / sqrt(shape), 6.0 / shape);
        let rate =
            product_moments(product_moments(gamma(self.failures), gamma(self.a)), reciprocal_gamma_moments(self.b))
                .affine(0.0, 1.0 / self.b);
        let [first, second, third, fourth] = [
            rate.mean,
            rate.variance,
            rate.skewness * rate.variance * rate.stddev,
            rate.kurtosis * square(rate.variance),
        ];
        let variance = first + second;
        let skewness = (first + 3.0 * second + third) / variance / sqrt(variance);
        Moments::new(first, variance, skewness, (first + 7.0 * second + 6.0 * third + fourth) / square(variance))
            .finite_below(self.b)
    }

    fn mode(self) -> f64 {
        floor((self.failures * self.a - self.failures - self.a - self.b) / (self.b + 1.0) + 1.0).max(0.0)
    }
}
