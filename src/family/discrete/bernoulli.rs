//! The Bernoulli distribution.

use crate::family::{Chance, Family, Moments, Source, Summary};
use crate::math::{Level, Real, Tails, softplus, sqrt};

crate::family! {
    /// The Bernoulli distribution: 1 with probability `probs`, and 0 otherwise.
    ///
    /// It matches `scipy.stats.bernoulli(probs)`.
    ///
    /// ```
    /// use ndprob::prelude::*;
    ///
    /// let d = Bernoulli::from_logits([-800.0, 800.0])?;
    /// assert_eq!(d.log_prob_sum([true, true])?, -800.0);
    /// # Ok::<(), ndprob::Error>(())
    /// ```
    pub struct Bernoulli;

    /// From the probability of 1.
    fn new(probs: Probability) -> BernoulliAt { BernoulliAt { chance: Chance::from_probs(probs), logits: None } }

    /// From the log-odds of 1, which may be infinite.
    fn from_logits(logits: Extended) -> BernoulliAt {
        BernoulliAt { chance: Chance::from_logits(logits), logits: Some(logits) }
    }
}

#[derive(Clone, Copy)]
struct BernoulliAt<R> {
    chance: Chance<R>,
    /// Logistic regression's inner loop needs one softplus, not one for each outcome.
    logits: Option<R>,
}

impl<R: Real> Family<R> for BernoulliAt<R> {
    const DISCRETE: bool = true;

    #[inline(always)]
    fn support(self) -> (R, R) {
        (R::of(0.0), R::of(1.0))
    }

    // Two comparisons, where the default takes four and a rounding.
    #[inline(always)]
    fn contains(self, k: R) -> bool {
        (k == 0.0) | (k == 1.0)
    }

    #[inline(always)]
    fn log_kernel(self, k: R) -> R {
        match self.logits {
            Some(logits) => -softplus(if k == 0.0 { logits } else { -logits }),
            None if k == 0.0 => self.chance.ln_q,
            None => self.chance.ln_p,
        }
    }

    #[inline(always)]
    fn tails(self, _: R) -> Tails<R> {
        self.chance.as_tails().swapped()
    }

    #[inline(always)]
    fn quantile(self, _: Level<R>) -> R {
        R::of(0.0)
    }

    #[inline(always)]
    fn draw(self, source: &mut impl Source<R>) -> R {
        // Comparing in the nearer tail keeps a rare outcome's probability in f32.
        let level = source.level();
        let success = if level.side.upper { level.given > self.chance.q } else { level.given < self.chance.p };
        if success { R::of(1.0) } else { R::of(0.0) }
    }

    #[inline(always)]
    fn entropy(self) -> R {
        self.chance.entropy()
    }

    fn mean(self) -> R {
        self.chance.p
    }
}

impl Summary for BernoulliAt<f64> {
    fn moments(self) -> Moments {
        let Chance { p, q, .. } = self.chance;
        Moments::new(p, p * q, (q - p) / sqrt(p * q), 1.0 / (p * q) - 6.0).unless_constant()
    }

    fn mode(self) -> f64 {
        f64::from(self.chance.p > self.chance.q)
    }
}
