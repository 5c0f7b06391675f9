//! The Pareto distribution.

use crate::family::parts::extreme::excess_moments;
use crate::family::parts::range::scaled_exp;
use crate::family::{Family, Moments, Source, Summary};
use crate::math::{Level, Real, Tails, ln, ln_ratio, ln_ratio_or_redo, recip};

crate::family! {
    /// The Pareto distribution, with density alpha scale^alpha / x^(alpha+1) for x ≥ scale.
    ///
    /// It matches `scipy.stats.pareto(alpha, scale=scale)`.
    ///
    /// ```
    /// use ndprob::prelude::*;
    ///
    /// assert_eq!(Pareto::new(1.0, 2.0)?.mean()?.item()?, 2.0);
    /// # Ok::<(), ndprob::Error>(())
    /// ```
    pub struct Pareto;

    /// From the least value and the tail index.
    fn new(scale: Positive, alpha: Positive) -> ParetoAt { ParetoAt { scale, alpha } }
}

#[derive(Clone, Copy)]
struct ParetoAt<R> {
    scale: R,
    alpha: R,
}

impl<R: Real> Family<R> for ParetoAt<R> {
    const NORMALIZER_USES: &[&str] = &["scale", "alpha"];

    #[inline(always)]
    fn support(self) -> (R, R) {
        (self.scale, R::of(f64::INFINITY))
    }

    #[inline(always)]
    fn log_normalizer(self) -> R {
        ln_ratio_or_redo(self.alpha, self.scale)
    }

    #[inline(always)]
    fn log_kernel(self, x: R) -> R {
        -(self.alpha + 1.0) * ln_ratio_or_redo(x, self.scale)
    }

    #[inline(always)]
    fn tails(self, x: R) -> Tails<R> {
        Tails::from_hazard(self.pivot(x), ln(self.alpha) + ln(ln_ratio(x, self.scale)))
    }

    #[inline(always)]
    fn quantile(self, level: Level<R>) -> R {
        scaled_exp(self.scale, -level.log_sf() / self.alpha)
    }

    #[inline(always)]
    fn draw(self, source: &mut impl Source<R>) -> R {
        scaled_exp(self.scale, source.exponential() / self.alpha)
    }

    #[inline(always)]
    fn pivot(self, x: R) -> R {
        self.alpha * ln_ratio(x, self.scale)
    }

    #[inline(always)]
    fn entropy(self) -> R {
        recip(self.alpha) - self.log_normalizer() + 1.0
    }

    fn mean(self) -> R {
        self.scale + self.scale / (self.alpha - 1.0)
    }
}

impl Summary for ParetoAt<f64> {
    fn moments(self) -> Moments {
        excess_moments(1.0 / self.alpha).affine(self.scale, self.scale / self.alpha).finite_below(self.alpha)
    }

    fn mode(self) -> f64 {
        self.scale
    }
}
