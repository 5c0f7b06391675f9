//! The beta distribution.

use crate::family::elementwise::sample_log_methods;
use crate::family::{Chance, Family, Moments, Source, Summary, rescue};
use crate::math::special::{beta_quantile, beta_tails, ln_beta, ln_minus_digamma};
use crate::math::{
    Level, Real, Tails, deviance, gamma_peak, ln, ln_1p, ln_ratio, one_minus, sigmoid, softplus, sqrt, weighted,
};

crate::family! {
    /// The beta distribution, with density x^(a−1) (1 − x)^(b−1) / B(a, b) on [0, 1], where a is `concentration1` and b is
    /// `concentration0`.
    ///
    /// It matches `scipy.stats.beta(concentration1, concentration0)`.
    ///
    /// ```
    /// use ndprob::prelude::*;
    ///
    /// assert_eq!(Beta::new(1.0, 3.0)?.mean()?.item()?, 0.25);
    /// # Ok::<(), ndprob::Error>(())
    /// ```
    pub struct Beta;

    /// From the pseudo-counts of ones and of zeros.
    fn new(concentration1: Positive, concentration0: Positive) -> BetaAt { BetaAt { a: concentration1, b: concentration0 } }

    /// From the mean and the total concentration a + b.
    fn from_mean(mean: Probability, concentration: Positive) -> BetaAt
    where mean: "strictly between 0 and 1" if mean * concentration > 0.0 && one_minus(mean) * concentration > 0.0;
    { BetaAt { a: mean * concentration, b: one_minus(mean) * concentration } }
}

sample_log_methods!(Beta);

#[derive(Clone, Copy)]
pub(super) struct BetaAt<R> {
    pub a: R,
    pub b: R,
}

impl<R: Real> Family<R> for BetaAt<R> {
    const ITERATIVE: bool = true;
    const NORMALIZER_USES: &[&str] = &["concentration1", "concentration0", "mean", "concentration"];

    #[inline(always)]

    fn support(self) -> (R, R) {
        (R::of(0.0), R::of(1.0))
    }

    #[inline(always)]

    fn log_normalizer(self) -> R {
        gamma_peak(self.a) + gamma_peak(self.b) - gamma_peak(self.a + self.b)
    }

    #[inline(always)]

    fn log_kernel(self, x: R) -> R {
        let (total, rest) = (self.a + self.b, one_minus(x));
        -deviance(self.a, total * x) - deviance(self.b, total * rest) - ln(x * rest)
    }

    fn careful_log_prob(self, x: R) -> R {
        weighted(self.a - 1.0, ln(x)) + weighted(self.b - 1.0, ln_1p(-x)) - ln_beta(self.a, self.b)
    }

    fn tails(self, x: R) -> Tails<R> {
        beta_tails(self.a, self.b, Chance::from_probs(x).as_tails())
    }

    fn quantile(self, level: Level<R>) -> R {
        R::of(beta_quantile(self.a.get(), self.b.get(), level.cast()).cdf)
    }

    #[inline(always)]

    fn draw(self, source: &mut impl Source<R>) -> R {
        let (first, second) = (source.gamma_draw(self.a), source.gamma_draw(self.b));
        let (x, y) = (first.value_or_nan() * 0.5, second.value_or_nan() * 0.5);
        rescue(x / (x + y), || sigmoid(first.ln() - second.ln()))
    }

    #[inline(always)]

    fn draw_log(self, source: &mut impl Source<R>) -> R {
        let first = source.log_gamma(self.a);
        -softplus(source.log_gamma(self.b) - first)
    }

    fn entropy(self) -> R {
        let (a, b, total) = (self.a, self.b, self.a + self.b);
        let gaps =
            (a - 1.0) * ln_minus_digamma(a) + (b - 1.0) * ln_minus_digamma(b) - (total - 2.0) * ln_minus_digamma(total);
        ln_ratio(a, total) + ln_ratio(b, total) + gaps - self.log_normalizer()
    }
}

impl Summary for BetaAt<f64> {
    fn moments(self) -> Moments {
        let total = self.a + self.b;
        let (p, q) = (1.0 / (1.0 + self.b / self.a), 1.0 / (1.0 + self.a / self.b));
        let (tilt, shrink) = ((self.b - self.a) / total / sqrt(p * q), (total + 1.0) / (total + 2.0));
        Moments::new(
            p,
            p * q / (total + 1.0),
            2.0 * tilt * shrink / sqrt(total + 1.0),
            6.0 * (tilt * tilt * shrink - 1.0) / (total + 3.0),
        )
    }

    fn mode(self) -> f64 {
        let Self { a, b } = self;
        if a > 1.0 && b > 1.0 { 1.0 / (1.0 + (b - 1.0) / (a - 1.0)) } else { f64::from(a > b) }
    }
}
