//! The beta-binomial distribution.

use super::beta::BetaAt;
use super::counts::{Outline, log_mass, tails_from_deviance, tails_from_log};
use crate::family::{Family, Moments, Source, Summary};
use crate::math::special::{beta_quantile, through_scalar};
use crate::math::{
    Level, Real, Tails, count_peak, exp, floor, gamma_peak, is_finite, ln_add_exp, min, sqrt, table_deviance, weighted,
};
use crate::numeric::sum_outward;

crate::family! {
    /// The beta-binomial distribution, with probability C(n, k) B(k + a, n − k + b) / B(a, b) for k = 0, …, n, where n
    /// is `total_count`, a is `concentration1` and b is `concentration0`.
    ///
    /// It matches `scipy.stats.betabinom(total_count, concentration1, concentration0)`.
    ///
    /// ```
    /// use ndprob::prelude::*;
    ///
    /// // With a flat prior every count is equally likely.
    /// let p: f64 = BetaBinomial::new(9, 1.0, 1.0)?.prob(3)?.item()?;
    /// assert!((p - 0.1).abs() < 1e-14);
    /// # Ok::<(), ndprob::Error>(())
    /// ```
    pub struct BetaBinomial;

    /// From the number of trials, and the pseudo-counts of successes and of failures.
    fn new(total_count: Count, concentration1: Positive, concentration0: Positive) -> BetaBinomialAt
    where concentration0: "small enough that the three parameters have a finite sum"
        if is_finite((total_count + concentration1 + concentration0) * 1.000_001);
    { BetaBinomialAt { trials: total_count, a: concentration1, b: concentration0 } }
}

#[derive(Clone, Copy)]
struct BetaBinomialAt<R> {
    trials: R,
    a: R,
    b: R,
}

impl<R: Real> BetaBinomialAt<R> {
    #[inline(always)]
    fn prior(self) -> BetaAt<R> {
        BetaAt { a: self.a, b: self.b }
    }

    /// The distribution of the failures. Floats are densest near 0, so sums near the top use this.
    fn mirrored(self) -> Self {
        Self { a: self.b, b: self.a, ..self }
    }

    fn concentration(self) -> f64 {
        (self.a + self.b).get()
    }

    /// The variance over that of the binomial distribution with the same mean.
    fn inflation(self) -> f64 {
        1.0 + (self.trials.get() - 1.0).max(0.0) / (self.concentration() + 1.0)
    }

    fn outline(self) -> Outline {
        let (n, (p, q)) = (self.trials.get(), BetaAt { a: self.a.get(), b: self.b.get() }.mean_shares());
        let stddev = sqrt(n * p * q) * sqrt(self.inflation());
        Outline {
            mean: n * p,
            stddev,
            skewness: (q - p) * (1.0 + (n - 1.0) / (self.concentration() / 2.0 + 1.0)) / stddev,
        }
    }

    /// The log of the total probability from `start` to `end`.
    fn log_mass(self, start: f64, end: f64) -> R {
        let (Self { a, b, .. }, n) = (self, self.trials.get());
        // The probability of k + 1 over that of k, as a quotient of two factors that cannot overflow.
        let rise = |k: f64| ((a + k) / (k + 1.0), (b + (n - k - 1.0)) / (n - k));
        let step = |k: f64| {
            let (top, bottom) = rise(if end < start { k - 1.0 } else { k });
            if end < start { bottom / top } else { top / bottom }
        };
        log_mass(&|k| self.careful_log_prob(R::of(k)), step, (start, end), self.outline().stddev)
    }

    /// The log of the upper or the lower tail at `k`.
    fn log_tail(self, k: f64, upper: bool) -> R {
        let n = self.trials.get();
        // Seen from the end that the tail runs to, it starts `near` from that end and `far` from the other.
        let (at, near, far) = if upper { (self.mirrored(), n - k - 1.0, k + 1.0) } else { (self, k, n - k) };
        let half = floor(n / 2.0);
        if near <= half || n <= 4096.0 {
            at.log_mass(near, 0.0)
        } else {
            ln_add_exp(at.mirrored().log_mass(far, n - half - 1.0), at.log_mass(half, 0.0))
        }
    }

    #[inline(never)]
    fn summed_tails(self, k: f64) -> Tails<R> {
        let (n, own, other) = (self.trials.get(), self.outline(), self.mirrored().outline());
        if self.a == self.b && 2.0 * k + 1.0 == n && !R::DUAL {
            return Tails::new(R::of(0.5), R::of(0.5));
        }
        let upper = if own.mean < other.mean { k + 0.5 > own.mean } else { n - k - 0.5 < other.mean };
        if own.is_beyond_summing() && other.is_beyond_summing() {
            return tails_from_deviance(self.deviance(R::of(k)), upper);
        }
        match self.log_tail(k, upper) {
            // A tiny concentration can put nearly all the mass on one side of the mean.
            log_tail if log_tail > -0.1 => tails_from_log(!upper, self.log_tail(k, !upper)),
            log_tail => tails_from_log(upper, log_tail),
        }
    }

    #[inline(always)]
    fn deviance(self, k: R) -> R {
        table_deviance([[k, self.trials - k], [self.a, self.b]])
    }
}

impl<R: Real> Family<R> for BetaBinomialAt<R> {
    const DISCRETE: bool = true;
    const ITERATIVE: bool = true;
    const NORMALIZER_USES: &[&str] = &["total_count", "concentration1", "concentration0"];

    #[inline(always)]
    fn support(self) -> (R, R) {
        (R::of(0.0), self.trials)
    }

    #[inline(always)]
    fn log_normalizer(self) -> R {
        let Self { trials, a, b } = self;
        gamma_peak(trials + (a + b)) - gamma_peak(a + b) - count_peak(trials)
    }

    #[inline(always)]
    fn log_kernel(self, k: R) -> R {
        let (Self { a, b, .. }, failures) = (self, self.trials - k);
        // Each pair of peaks stays together, so that at the ends their steep slopes cancel exactly.
        let peaks = (gamma_peak(a) - gamma_peak(k + a)) + (gamma_peak(b) - gamma_peak(failures + b));
        peaks + count_peak(k) + count_peak(failures) - self.deviance(k)
    }

    fn tails(self, k: R) -> Tails<R> {
        let (trials, k) = (self.trials.get(), k.get());
        through_scalar(
            [self.a, self.b],
            |[a, b]| BetaBinomialAt { trials, a, b }.summed_tails(k),
            |[a, b]| BetaBinomialAt { trials: Real::of(trials), a, b }.summed_tails(k),
        )
    }

    fn quantile(self, level: Level<R>) -> R {
        let n = self.trials.get();
        if n < 100.0 {
            return self.outline().quantile(self, level);
        }
        // The beta distribution with the same mean and variance is worth its cost once the sums are long.
        let shrink = (n - 1.0) / n / (1.0 + self.concentration() / n);
        let [a, b] = [self.a, self.b].map(|shape| (shape.get() * shrink).max(f64::MIN_POSITIVE));
        self.search_quantile(level, n * beta_quantile(a, b, level.cast()).cdf)
    }

    #[inline(always)]
    fn draw(self, source: &mut impl Source<R>) -> R {
        let (success, failure) = self.prior().draw_shares(source);
        source.binomial(self.trials, success, failure)
    }

    fn entropy(self) -> R {
        let at = if self.b < self.a { self.mirrored() } else { self };
        if at.b >= 1.0 || at.trials == 0.0 || R::DUAL {
            return at.outline().entropy(at);
        }
        // There is a peak at each end.
        let from_end = |at: Self, last: f64| {
            let term = |k: f64| {
                let log = at.careful_log_prob(R::of(k)).get();
                weighted(exp(log), -log)
            };
            sum_outward(&term, 0.0, last, 0.0)
        };
        let (n, half) = (self.trials.get(), floor(self.trials.get() / 2.0));
        R::of(from_end(at, half) + from_end(at.mirrored(), n - half - 1.0))
    }
}

impl Summary for BetaBinomialAt<f64> {
    fn moments(self) -> Moments {
        let (t, (p, q)) = (self.concentration(), self.prior().mean_shares());
        let variance = self.trials * p * q * self.inflation();
        let binomial_part = t / (t + 2.0) * ((t - 1.0) / (t + 3.0) - 6.0 * p * q * (t / (t + 3.0))) / variance;
        let beta_part = 6.0 * ((t + 1.0) / (t + 2.0) / (p * q) - 5.0 + 4.0 / (t + 2.0)) / (t + 3.0);
        self.outline().moments(variance, binomial_part + beta_part)
    }

    fn mode(self) -> f64 {
        min(floor((self.trials + 1.0) * self.prior().mode()), self.trials)
    }
}
