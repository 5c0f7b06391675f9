//! The binomial distribution.

use crate::family::parts::counts::Outline;
use crate::family::{Chance, Family, Moments, Source, Summary};
use crate::math::special::{Standard, Standardized, beta_log_density, beta_tails};
use crate::math::{Level, Real, Tails, count_peak, floor, ln, min, share_deviance, sqrt, weighted};

crate::family! {
    /// The binomial distribution, with probability C(n, k) probs^k (1 − probs)^(n−k) for k = 0, …, n, where n is
    /// `total_count`.
    ///
    /// It matches `scipy.stats.binom(total_count, probs)`.
    ///
    /// ```
    /// use ndprob::prelude::*;
    ///
    /// assert_eq!(Binomial::new(4, 0.5)?.cdf(1)?.item()?, 5.0 / 16.0);
    /// # Ok::<(), ndprob::Error>(())
    /// ```
    pub struct Binomial;

    /// From the number of trials and the probability of success.
    fn new(total_count: Count, probs: Probability) -> BinomialAt {
        BinomialAt { trials: total_count, chance: Chance::from_probs(probs) }
    }

    /// From the number of trials and the log-odds of success, which may be infinite.
    fn from_logits(total_count: Count, logits: Extended) -> BinomialAt {
        BinomialAt { trials: total_count, chance: Chance::from_logits(logits) }
    }
}

#[derive(Clone, Copy)]
struct BinomialAt<R> {
    trials: R,
    chance: Chance<R>,
}

impl<R: Real> BinomialAt<R> {
    fn outline(self) -> Outline {
        let (n, p, q) = (self.trials.get(), self.chance.p.get(), self.chance.q.get());
        let stddev = sqrt(n * p * q);
        Outline { mean: n * p, stddev, skewness: (q - p) / stddev }
    }

    /// The distribution of the failures.
    fn mirrored(self) -> Self {
        let Chance { p, q, ln_p, ln_q } = self.chance;
        Self { chance: Chance { p: q, q: p, ln_p: ln_q, ln_q: ln_p }, ..self }
    }
}

impl<R: Real> Family<R> for BinomialAt<R> {
    const DISCRETE: bool = true;
    const ITERATIVE: bool = true;
    const STANDARD: Option<Standard> = Some(Standard::Beta);
    const NORMALIZER_USES: &[&str] = &["total_count"];

    #[inline(always)]
    fn support(self) -> (R, R) {
        (R::of(0.0), self.trials)
    }

    #[inline(always)]
    fn log_normalizer(self) -> R {
        -count_peak(self.trials)
    }

    #[inline(always)]
    fn log_kernel(self, k: R) -> R {
        let failures = self.trials - k;
        count_peak(k) + count_peak(failures) - share_deviance([k, failures], [self.chance.p, self.chance.q])
    }

    fn careful_log_prob(self, k: R) -> R {
        let (failures, chance) = (self.trials - k, self.chance);
        if k == 0.0 || failures == 0.0 {
            weighted(k, chance.ln_p) + weighted(failures, chance.ln_q)
        } else {
            beta_log_density(k, failures, chance.as_tails()) + ln(self.trials / k / failures)
        }
    }

    #[inline(always)]
    fn tails(self, k: R) -> Tails<R> {
        let (n, chance) = (self.trials, self.chance);
        beta_tails(k + 1.0, n - k, chance.as_tails()).swapped()
    }

    #[inline(always)]
    fn to_standard(self, k: R) -> Standardized<R> {
        Standardized::beta([k + 1.0, self.trials - k], [self.chance.p, self.chance.q]).decreasing_if(true)
    }

    fn quantile(self, level: Level<R>) -> R {
        self.outline().quantile(self, level)
    }

    #[inline(always)]
    fn draw(self, source: &mut impl Source<R>) -> R {
        source.binomial(self.trials, self.chance.p, self.chance.q)
    }

    fn entropy(self) -> R {
        // Floats are densest near 0, so count the rarer outcome.
        let rarer = if self.chance.q < self.chance.p { self.mirrored() } else { self };
        rarer.outline().entropy(rarer)
    }

    fn mean(self) -> R {
        self.trials * self.chance.p
    }
}

impl Summary for BinomialAt<f64> {
    fn moments(self) -> Moments {
        let Chance { p, q, .. } = self.chance;
        let variance = self.trials * p * q;
        self.outline().moments(variance, (1.0 - 6.0 * p * q) / variance)
    }

    fn mode(self) -> f64 {
        min(floor((self.trials + 1.0) * self.chance.p), self.trials)
    }
}
