//! The negative binomial distribution.

use crate::family::parts::counts::Outline;
use crate::family::{Chance, Family, Moments, Source, Summary, rescue};
use crate::math::special::{Standard, Standardized, beta_log_density, beta_tails, digamma, gamma_entropy, ln_gamma};
use crate::math::{
    Level, Real, Tails, count_peak, exp, exp_m1, exp_m1_over, floor, gamma_peak, is_finite, is_normal, ln, ln_1p_ratio,
    one_minus, share_deviance, sqrt,
};

crate::family! {
    /// The negative binomial distribution: the successes before r failures, where r is `total_count` and need not be
    /// whole. The probability of k = 0, 1, … is Γ(k + r) / (k! Γ(r)) probs^k (1 − probs)^r.
    ///
    /// It matches `scipy.stats.nbinom(total_count, 1 - probs)`.
    ///
    /// ```
    /// use ndprob::prelude::*;
    ///
    /// assert_eq!(NegativeBinomial::new(3.0, 0.75)?.mean()?.item()?, 9.0);
    /// assert_eq!(NegativeBinomial::from_mean(9.0, 3.0)?.variance()?.item()?, 36.0);
    /// # Ok::<(), ndprob::Error>(())
    /// ```
    pub struct NegativeBinomial;

    /// From the number of failures and the probability of success.
    fn new(total_count: Positive, probs: Probability) -> NegativeBinomialAt
    where probs: "below 1" if probs < 1.0;
    { NegativeBinomialAt { failures: total_count, chance: Chance::from_probs(probs) } }

    /// From the number of failures and the log-odds of success.
    fn from_logits(total_count: Positive, logits: Logarithm) -> NegativeBinomialAt {
        NegativeBinomialAt { failures: total_count, chance: Chance::from_logits(logits) }
    }

    /// From the mean and the dispersion, so that the variance is mean + mean² / dispersion.
    ///
    /// The dispersion is Stan's `phi` and R's `size`, and the reciprocal of statsmodels' `alpha`.
    fn from_mean(mean: NonNegative, dispersion: Positive) -> NegativeBinomialAt {
        NegativeBinomialAt { failures: dispersion, chance: chance_from_odds(mean, dispersion) }
    }
}

/// The chance whose odds are `top / bottom`.
#[inline(always)]
fn chance_from_odds<R: Real>(top: R, bottom: R) -> Chance<R> {
    let (x, y) = if is_finite(top + bottom) { (top, bottom) } else { (top * 0.5, bottom * 0.5) };
    Chance { p: x / (x + y), q: y / (x + y), ln_p: -ln_1p_ratio(bottom, top), ln_q: -ln_1p_ratio(top, bottom) }
}

#[derive(Clone, Copy)]
struct NegativeBinomialAt<R> {
    failures: R,
    chance: Chance<R>,
}

impl<R: Real> NegativeBinomialAt<R> {
    /// `size · p / q`, or NaN if either probability has underflowed.
    #[inline(always)]
    fn times_odds(self, size: R) -> R {
        let Chance { p, q, .. } = self.chance;
        if is_normal(p) & is_normal(q) { size * (p / q) } else { R::of(f64::NAN) }
    }

    fn logit(self) -> R {
        self.chance.ln_p - self.chance.ln_q
    }

    fn mean_of(self, failures: R) -> f64 {
        rescue(self.times_odds(failures), || exp(ln(failures) + self.logit())).get()
    }

    fn outline(self) -> Outline {
        let (r, Chance { p, q, ln_p, ln_q }) = (self.failures, self.chance);
        let root = if is_normal(r * p) { sqrt(r * p) } else { exp((ln(r) + ln_p) * 0.5) };
        let stddev = rescue(root / q, || exp(ln(root) - ln_q));
        Outline { mean: self.mean_of(r), stddev: stddev.get(), skewness: ((p + 1.0) / root).get() }
    }
}

impl<R: Real> Family<R> for NegativeBinomialAt<R> {
    const DISCRETE: bool = true;
    const ITERATIVE: bool = true;
    const STANDARD: Option<Standard> = Some(Standard::Beta);

    #[inline(always)]
    fn support(self) -> (R, R) {
        (R::of(0.0), R::of(f64::INFINITY))
    }

    #[inline(always)]
    fn log_kernel(self, k: R) -> R {
        let (r, Chance { p, q, .. }) = (self.failures, self.chance);
        // The peaks stay together, so that at k = 0 their steep slopes cancel exactly.
        (gamma_peak(r) - gamma_peak(k + r)) + count_peak(k) - share_deviance([k, r], [p, q])
    }

    fn careful_log_prob(self, k: R) -> R {
        if k == 0.0 {
            self.failures * self.chance.ln_q
        } else {
            beta_log_density(k, self.failures, self.chance.as_tails()) - ln(k)
        }
    }

    fn tails(self, k: R) -> Tails<R> {
        beta_tails(k + 1.0, self.failures, self.chance.as_tails()).swapped()
    }

    #[inline(always)]
    fn to_standard(self, k: R) -> Standardized<R> {
        Standardized::beta([k + 1.0, self.failures], [self.chance.p, self.chance.q]).decreasing_if(true)
    }

    fn quantile(self, level: Level<R>) -> R {
        self.outline().quantile(self, level)
    }

    #[inline(always)]
    fn draw(self, source: &mut impl Source<R>) -> R {
        let gamma = source.gamma_draw(self.failures);
        source.poisson(rescue(self.times_odds(gamma.value_or_nan()), || exp(gamma.ln() + self.logit())))
    }

    fn entropy(self) -> R {
        // Past these log-odds, the counts differ from a gamma variable only near 0, where the mass is about q^r.
        const WIDE: f64 = 45.0;
        let (r, excess) = (self.failures, self.logit() - WIDE);
        if excess <= 0.0 {
            return self.outline().entropy(self);
        }
        if r >= 1.0 {
            return gamma_entropy(r) + self.logit();
        }
        let wide = Self { chance: Chance::from_logits(R::of(WIDE)), ..self };
        let (base, decay) = (wide.outline().entropy(wide), r * excess);
        // The difference from the gamma's entropy shrinks as q^r. That entropy's pole, −1/r, is part of the growth.
        let regular = r + ln_gamma(r) + one_minus(r) * digamma(r + 1.0) + 1.0;
        let growth = if decay < 1e-5 { decay * (-decay / 6.0 + 0.5) } else { one_minus(exp_m1_over(-decay)) };
        base + excess * growth + exp_m1(-decay) * (base - regular - WIDE)
    }

    fn mean(self) -> R {
        self.failures * self.chance.p / self.chance.q
    }
}

impl Summary for NegativeBinomialAt<f64> {
    #[inline]
    fn moments(self) -> Moments {
        let (outline, Chance { p, q, .. }) = (self.outline(), self.chance);
        let variance = rescue(outline.mean / q, || outline.stddev * outline.stddev);
        outline.moments(variance, (6.0 + q * q / p) / self.failures)
    }

    fn mode(self) -> f64 {
        if self.failures > 1.0 { floor(self.mean_of(self.failures - 1.0)) } else { 0.0 }
    }
}
