//! The relaxed Bernoulli distribution.

use crate::family::{Family, Summary};
use crate::math::{Level, Real, Tails, exp, ln, ln_1p, ln_ratio, one_minus, sigmoid, softplus, weighted};
use crate::numeric::expectation;

crate::family! {
    /// The relaxed Bernoulli (or binary concrete) distribution of Maddison, Mnih and Teh (2017): that of
    /// sigmoid((logits + L) / temperature), where L is standard logistic. Its density on [0, 1] is
    /// temperature · σ(u) σ(−u) / (x (1 − x)), where u = temperature · logit(x) − logits.
    ///
    /// SciPy has none; logit(x) follows `scipy.stats.logistic(logits / temperature, 1 / temperature)`.
    ///
    /// ```
    /// use ndprob::prelude::*;
    ///
    /// assert_eq!(RelaxedBernoulli::from_logits(0.1, 0.0)?.cdf(0.5)?.item()?, 0.5);
    /// # Ok::<(), ndprob::Error>(())
    /// ```
    pub struct RelaxedBernoulli;

    /// From the temperature, and the probability that a draw is above one half.
    fn new(temperature: Positive, probs: Probability) -> RelaxedBernoulliAt
    where probs: "strictly between 0 and 1" if probs > 0.0 && probs < 1.0;
    { RelaxedBernoulliAt { temperature, logits: ln_ratio(probs, one_minus(probs)) } }

    /// From the temperature, and the log-odds that a draw is above one half.
    fn from_logits(temperature: Positive, logits: Finite) -> RelaxedBernoulliAt { RelaxedBernoulliAt { temperature, logits } }
}

#[derive(Clone, Copy)]
struct RelaxedBernoulliAt<R> {
    temperature: R,
    logits: R,
}

impl<R: Real> RelaxedBernoulliAt<R> {
    #[inline(always)]
    fn logit_at(self, level: Level<R>) -> R {
        (level.logit() + self.logits) / self.temperature
    }
}

impl<R: Real> Family<R> for RelaxedBernoulliAt<R> {
    const NORMALIZER_USES: &[&str] = &["temperature"];

    #[inline(always)]
    fn support(self) -> (R, R) {
        (R::of(0.0), R::of(1.0))
    }

    #[inline(always)]
    fn log_normalizer(self) -> R {
        ln(self.temperature)
    }

    #[inline(always)]
    fn log_kernel(self, x: R) -> R {
        let (ln_x, ln_rest) = (ln(x), ln_1p(-x));
        let u = self.temperature * (ln_x - ln_rest) - self.logits;
        // Written from the nearer end, where one power carries the limit.
        let (near, far, tilt, depth) =
            if u > 0.0 { (ln_rest, ln_x, self.logits, -u) } else { (ln_x, ln_rest, -self.logits, u) };
        weighted(self.temperature - 1.0, near - far) - far * 2.0 + tilt - ln_1p(exp(depth)) * 2.0
    }

    #[inline(always)]
    fn tails(self, x: R) -> Tails<R> {
        Tails::from_logit(self.pivot(x))
    }

    #[inline(always)]
    fn quantile(self, level: Level<R>) -> R {
        sigmoid(self.logit_at(level))
    }

    #[inline(always)]
    fn pivot(self, x: R) -> R {
        self.temperature * ln_ratio(x, one_minus(x)) - self.logits
    }

    #[inline(always)]
    fn entropy(self) -> R {
        if const { R::DUAL || R::LANE } {
            return R::of(f64::NAN);
        }
        let log_jacobian = expectation(&|level| self.logit_at(level.cast()).get(), &|y| -softplus(y) - softplus(-y));
        R::of(2.0 - ln(self.temperature.get()) + log_jacobian)
    }
}

impl Summary for RelaxedBernoulliAt<f64> {}
