//! The Weibull distribution.

use crate::family::parts::power::exponential_moments;
use crate::family::parts::range::scaled_exp;
use crate::family::{Family, Moments, Source, Summary};
use crate::math::special::ln_gamma_1p;
use crate::math::{
    EULER_GAMMA, Level, Real, Tails, exp, ln, ln_1p, ln_ratio, ln_ratio_or_redo, one_minus, recip, weighted,
};

crate::family! {
    /// The Weibull distribution, with density (k / scale) z^(k−1) exp(−z^k) for z = x / scale ≥ 0, where k is the
    /// concentration.
    ///
    /// It matches `scipy.stats.weibull_min(concentration, scale=scale)`.
    ///
    /// ```
    /// use ndprob::prelude::*;
    ///
    /// assert_eq!(Weibull::new(600.0, 1.7)?.log_sf(600.0)?.item()?, -1.0);
    /// # Ok::<(), ndprob::Error>(())
    /// ```
    pub struct Weibull;

    /// From the scale and the concentration (or shape).
    fn new(scale: Positive, concentration: Positive) -> WeibullAt { WeibullAt { scale, concentration } }
}

#[derive(Clone, Copy)]
struct WeibullAt<R> {
    scale: R,
    concentration: R,
}

impl<R: Real> Family<R> for WeibullAt<R> {
    const NORMALIZER_USES: &[&str] = &["scale", "concentration"];

    #[inline(always)]
    fn support(self) -> (R, R) {
        (R::of(0.0), R::of(f64::INFINITY))
    }

    #[inline(always)]
    fn log_normalizer(self) -> R {
        ln_ratio_or_redo(self.concentration, self.scale)
    }

    #[inline(always)]
    fn log_kernel(self, x: R) -> R {
        let log = ln_ratio_or_redo(x, self.scale);
        let hazard = exp(self.concentration * log);
        if hazard > R::HUGE { -hazard } else { weighted(self.concentration - 1.0, log) - hazard }
    }

    #[inline(always)]
    fn tails(self, x: R) -> Tails<R> {
        Tails::from_hazard(exp(self.pivot(x)), self.pivot(x))
    }

    #[inline(always)]
    fn quantile(self, level: Level<R>) -> R {
        scaled_exp(self.scale, level.log_hazard() / self.concentration)
    }

    #[inline(always)]
    fn draw(self, source: &mut impl Source<R>) -> R {
        scaled_exp(self.scale, ln(source.exponential()) / self.concentration)
    }

    #[inline(always)]
    fn pivot(self, x: R) -> R {
        self.concentration * ln_ratio(x, self.scale)
    }

    #[inline(always)]
    fn entropy(self) -> R {
        one_minus(recip(self.concentration)) * EULER_GAMMA - self.log_normalizer() + 1.0
    }

    fn mean(self) -> R {
        self.scale * exp(ln_gamma_1p(recip(self.concentration)))
    }
}

impl Summary for WeibullAt<f64> {
    #[inline]
    fn moments(self) -> Moments {
        exponential_moments(1.0 / self.concentration, &ln_gamma_1p, &Level::log_hazard).affine(0.0, self.scale)
    }

    fn mode(self) -> f64 {
        let k = self.concentration;
        if k > 1.0 { self.scale * exp(ln_1p(-1.0 / k) / k) } else { 0.0 }
    }
}
