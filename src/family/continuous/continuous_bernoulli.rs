//! The continuous Bernoulli distribution.

use crate::family::{Family, Moments, Summary};
use crate::kernel::numeric_moments;
use crate::math::{
    Level, Real, Tails, abs, exp, exp_m1, exp_m1_over, ln, ln_1p_over, ln_add_exp, ln_ratio, min, one_minus, recip,
    sqrt, square,
};

crate::family! {
    /// The continuous Bernoulli distribution of Loaiza-Ganem and Cunningham (2019), with density proportional to
    /// probs^x (1 − probs)^(1−x) on [0, 1].
    ///
    /// For a negative logit −r it matches `scipy.stats.truncexpon(r, scale=1 / r)`.
    ///
    /// ```
    /// use ndprob::prelude::*;
    ///
    /// assert_eq!(ContinuousBernoulli::new(0.5)?.cdf(0.25)?.item()?, 0.25);
    /// # Ok::<(), ndprob::Error>(())
    /// ```
    pub struct ContinuousBernoulli;

    /// From a probability strictly between 0 and 1.
    fn new(probs: Probability) -> ContinuousBernoulliAt
    where probs: "strictly between 0 and 1" if probs > 0.0 && probs < 1.0;
    { ContinuousBernoulliAt { slope: ln_ratio(probs, one_minus(probs)) } }

    /// From the log-odds, which is the slope of the log-density.
    fn from_logits(logits: Finite) -> ContinuousBernoulliAt { ContinuousBernoulliAt { slope: logits } }
}

#[derive(Clone, Copy)]
struct ContinuousBernoulliAt<R> {
    slope: R,
}

impl<R: Real> ContinuousBernoulliAt<R> {
    /// How fast the log-density falls away from its higher end.
    #[inline(always)]
    fn decay(self) -> R {
        if self.slope > 0.0 { self.slope } else { -self.slope }
    }

    /// The distances of `x` from the higher end and from the lower.
    #[inline(always)]
    fn distances(self, x: R) -> (R, R) {
        if self.slope > 0.0 { (one_minus(x), x) } else { (x, one_minus(x)) }
    }
}

impl<R: Real> Family<R> for ContinuousBernoulliAt<R> {
    const NORMALIZER_USES: &[&str] = &["probs", "logits"];

    #[inline(always)]
    fn support(self) -> (R, R) {
        (R::of(0.0), R::of(1.0))
    }

    #[inline(always)]
    fn log_normalizer(self) -> R {
        -ln(exp_m1_over(-self.decay()))
    }

    #[inline(always)]
    fn log_kernel(self, x: R) -> R {
        -self.decay() * self.distances(x).0
    }

    #[inline(always)]
    fn tails(self, x: R) -> Tails<R> {
        let (decay, (near, far)) = (self.decay(), self.distances(x));
        let whole = exp_m1_over(-decay);
        let beyond = near * exp_m1_over(-decay * near) > whole * 0.5;
        let (length, depth) = if beyond { (far, -decay * near) } else { (near, R::of(0.0)) };
        let height = exp_m1_over(-decay * length) / whole;
        Tails::from_smaller(beyond, length * height * exp(depth), ln(length) + ln(height) + depth)
            .swapped_if(self.slope > 0.0)
    }

    #[inline(always)]
    fn quantile(self, level: Level<R>) -> R {
        let linear = level.cdf() * exp_m1_over(self.slope);
        // With these inside the branches, the compiler judges scalar code quicker than AVX2.
        let near = linear * ln_1p_over(linear * self.slope);
        let far = ln_add_exp(level.log_sf(), level.log_cdf() + self.slope) / self.slope;
        if (abs(linear * self.slope) < 0.5) & (self.slope < 40.0) { near } else { far }
    }

    #[inline(always)]
    fn entropy(self) -> R {
        one_minus(recip(exp_m1_over(min(self.decay(), R::of(700.0))))) - self.log_normalizer()
    }
}

impl Summary for ContinuousBernoulliAt<f64> {
    #[inline]
    fn moments(self) -> Moments {
        let r = self.decay();
        if r < 2.0 {
            // The closed forms cancel here.
            return numeric_moments(self);
        }
        // The cumulants of the distance from the higher end, in units of 1 / r.
        let (r, unit) = (min(r, 800.0), 1.0 / r);
        let n = 1.0 / exp_m1(r);
        let v = n * (1.0 + n) * r * r;
        let (mean, variance) = (1.0 - n * r, 1.0 - v);
        let skewness = (2.0 - v * r * (1.0 + 2.0 * n)) / (variance * sqrt(variance));
        let moments =
            Moments::new(mean, variance, skewness, (6.0 - v * (r * r + 6.0 * v)) / square(variance)).affine(0.0, unit);
        if self.slope > 0.0 { Moments { mean: 1.0 - moments.mean, skewness: -skewness, ..moments } } else { moments }
    }

    fn mode(self) -> f64 {
        if self.slope == 0.0 { 0.5 } else { f64::from(self.slope > 0.0) }
    }
}
