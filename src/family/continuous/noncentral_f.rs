//! The noncentral F distribution.

use super::beta_prime::share_of;
use crate::family::parts::integrals::{entropy_over, is_tame, product_moments, reciprocal_gamma_moments};
use crate::family::parts::noncentral::{NoncentralGamma, NoncentralShare};
use crate::family::parts::range::scaled_exp;
use crate::family::{Family, Moments, Source, Summary};
use crate::math::{Level, Real, Tails, exp, ln, ln_or_redo, weighted};
use crate::numeric::summit;

crate::family! {
    /// The noncentral F distribution: that of the ratio of a noncentral χ² variable to a central one, each over its
    /// degrees of freedom.
    ///
    /// It matches `scipy.stats.ncf(df1, df2, noncentrality)`.
    ///
    /// ```
    /// use ndprob::prelude::*;
    ///
    /// let below: f64 = NoncentralF::new(3.0, 8.0, 2.0)?.cdf(1.5)?.item()?;
    /// assert!((below - 0.50129721).abs() < 1e-8);
    /// # Ok::<(), ndprob::Error>(())
    /// ```
    pub struct NoncentralF;

    /// From the degrees of freedom of the numerator and of the denominator, and the numerator's noncentrality.
    fn new(df1: Positive, df2: Positive, noncentrality: NonNegative) -> NoncentralFAt
    where
        df1: "from 0.001 to 1e9" if is_tame(df1);
        df2: "from 0.001 to 1e9" if is_tame(df2);
        noncentrality: "at most 1e9" if noncentrality <= 1e9;
    {
        let top = NoncentralGamma { shape: df1 * 0.5, mean: noncentrality * 0.5 };
        NoncentralFAt { share: NoncentralShare { top, b: df2 * 0.5 }, scale: df2 / df1 }
    }
}

/// The value over `scale` is the odds of the share.
#[derive(Clone, Copy)]
struct NoncentralFAt<R> {
    share: NoncentralShare<R>,
    scale: R,
}

impl<R: Real> Family<R> for NoncentralFAt<R> {
    const ITERATIVE: bool = true;

    #[inline(always)]
    fn support(self) -> (R, R) {
        (R::of(0.0), R::of(f64::INFINITY))
    }

    #[inline(always)]
    fn log_kernel(self, x: R) -> R {
        if const { R::LANE } {
            self.share.lane_log_density(x / self.scale) - ln_or_redo(x)
        } else {
            self.careful_log_prob(x)
        }
    }

    fn careful_log_prob(self, x: R) -> R {
        let top = self.share.top;
        if x == 0.0 {
            weighted(top.shape - 1.0, ln(x)) - top.mean
        } else {
            self.share.log_density(share_of(x, self.scale)) - ln(x)
        }
    }

    fn tails(self, x: R) -> Tails<R> {
        self.share.tails(share_of(x, self.scale))
    }

    fn quantile(self, level: Level<R>) -> R {
        self.search_quantile(level, scaled_exp(self.scale.get(), self.share.guess(level)))
    }

    #[inline(always)]
    fn draw(self, source: &mut impl Source<R>) -> R {
        scaled_exp(self.scale, self.share.draw(source))
    }

    fn entropy(self) -> R {
        entropy_over(&|t| (self.share.log_density(Tails::from_logit(R::of(t))), R::of(t)), self.share.around())
            + ln(self.scale)
    }

    fn mean(self) -> R {
        self.scale * (self.share.top.shape + self.share.top.mean) / (self.share.b - 1.0)
    }
}

impl Summary for NoncentralFAt<f64> {
    fn moments(self) -> Moments {
        let NoncentralShare { top, b } = self.share;
        product_moments(top.moments(), reciprocal_gamma_moments(b)).affine(0.0, 1.0 / top.shape).finite_below(b)
    }

    fn mode(self) -> f64 {
        let log_prob = |t: f64| self.share.log_density(Tails::from_logit(t)) - t;
        if self.share.top.shape < 1.0 {
            0.0
        } else {
            self.scale * exp(summit(&log_prob, self.share.around().within(-100.0, 100.0)))
        }
    }
}
