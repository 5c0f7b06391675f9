//! The geometric distribution.

use crate::family::parts::range::unless_tiny;
use crate::family::{Chance, Family, Moments, Source, Summary, rescue};
use crate::math::{Level, Real, Tails, exp, floor, ln, ln_1p, one_minus, sqrt, weighted};

crate::family! {
    /// The geometric distribution: the number of failures before the first success, with probability
    /// probs (1 − probs)^k for k = 0, 1, ….
    ///
    /// It matches `scipy.stats.geom(probs, loc=-1)`.
    ///
    /// ```
    /// use ndprob::prelude::*;
    ///
    /// assert_eq!(Geometric::new(0.25)?.mean()?.item()?, 3.0);
    /// # Ok::<(), ndprob::Error>(())
    /// ```
    pub struct Geometric;

    /// From the probability of success.
    fn new(probs: Probability) -> GeometricAt
    where probs: "above 0" if probs > 0.0;
    { GeometricAt(Chance::from_probs(probs)) }

    /// From the log-odds of success, which may be +∞.
    fn from_logits(logits: Extended) -> GeometricAt
    where logits: "above -inf" if logits > f64::NEG_INFINITY;
    { GeometricAt(Chance::from_logits(logits)) }
}

#[derive(Clone, Copy)]
struct GeometricAt<R>(Chance<R>);

impl<R: Real> GeometricAt<R> {
    /// The count at which the cumulative hazard passes `hazard`.
    #[inline(always)]
    fn count(self, hazard: R, log_hazard: impl FnOnce() -> R) -> R {
        floor(rescue(hazard / unless_tiny(-self.0.ln_q), || exp(log_hazard() - self.0.ln_p)))
    }
}

impl<R: Real> Family<R> for GeometricAt<R> {
    const DISCRETE: bool = true;

    #[inline(always)]
    fn support(self) -> (R, R) {
        (R::of(0.0), R::of(f64::INFINITY))
    }

    #[inline(always)]
    fn log_kernel(self, k: R) -> R {
        self.0.ln_p + weighted(k, self.0.ln_q)
    }

    #[inline(always)]
    fn tails(self, k: R) -> Tails<R> {
        let Chance { ln_p, ln_q, .. } = self.0;
        // The logarithm is read only where the hazard is tiny, and there −ln q is p.
        let log_hazard = ln_1p(k) + ln_p;
        Tails::from_hazard(
            rescue((k + 1.0) * unless_tiny(-ln_q), || if ln_p < -1.0 { exp(log_hazard) } else { -(k + 1.0) * ln_q }),
            log_hazard,
        )
    }

    #[inline(always)]
    fn quantile(self, level: Level<R>) -> R {
        self.count(-level.log_sf(), || level.log_hazard())
    }

    #[inline(always)]
    fn draw(self, source: &mut impl Source<R>) -> R {
        let hazard = source.exponential();
        self.count(hazard, || ln(hazard))
    }

    #[inline(always)]
    fn entropy(self) -> R {
        if self.0.p < 1e-20 { one_minus(self.0.ln_p) } else { self.0.entropy() / self.0.p }
    }

    fn mean(self) -> R {
        self.0.q / self.0.p
    }
}

impl Summary for GeometricAt<f64> {
    fn moments(self) -> Moments {
        let Chance { p, q, .. } = self.0;
        Moments::from_stddev(q / p, sqrt(q) / p, (2.0 - p) / sqrt(q), 6.0 + p * p / q).unless_constant()
    }

    fn mode(self) -> f64 {
        0.0
    }
}
