//! The Lomax distribution.

use crate::family::parts::integrals::{product_moments, reciprocal_gamma_moments};
use crate::family::parts::range::{scaled_exp, tails_of_hazard, unless_tiny};
use crate::family::{Family, Moments, Source, Summary, rescue};
use crate::math::{Level, Real, Tails, exp_m1, ln, ln_1m_exp, ln_1p_ratio, ln_ratio_or_redo, recip};

crate::family! {
    /// The Lomax distribution, with the upper tail (1 + x / scale)^−alpha for x ≥ 0.
    ///
    /// It matches `scipy.stats.lomax(alpha, scale=scale)`.
    ///
    /// ```
    /// use ndprob::prelude::*;
    ///
    /// let below: f64 = Lomax::new(2.0, 3.0)?.cdf(1.0)?.item()?;
    /// assert!((below - 0.70370370).abs() < 1e-8);
    /// # Ok::<(), ndprob::Error>(())
    /// ```
    pub struct Lomax;

    /// From the scale and the tail index.
    fn new(scale: Positive, alpha: Moderate) -> LomaxAt {
        LomaxAt { scale, alpha }
    }
}

#[derive(Clone, Copy)]
struct LomaxAt<R> {
    scale: R,
    alpha: R,
}

impl<R: Real> LomaxAt<R> {
    /// The value with this cumulative hazard.
    #[inline(always)]
    fn value(self, hazard: R, log_hazard: impl FnOnce() -> R) -> R {
        let growth = hazard / self.alpha;
        rescue(self.scale * exp_m1(unless_tiny(unless_tiny(hazard) / self.alpha)), || {
            scaled_exp(
                self.scale,
                if growth > 1e-17 { growth + ln_1m_exp(-growth) } else { log_hazard() - ln(self.alpha) },
            )
        })
    }
}

impl<R: Real> Family<R> for LomaxAt<R> {
    const NORMALIZER_USES: &[&str] = &["scale", "alpha"];

    #[inline(always)]
    fn support(self) -> (R, R) {
        (R::of(0.0), R::of(f64::INFINITY))
    }

    #[inline(always)]
    fn log_normalizer(self) -> R {
        ln_ratio_or_redo(self.alpha, self.scale)
    }

    #[inline(always)]
    fn log_kernel(self, x: R) -> R {
        -(self.alpha + 1.0) * ln_1p_ratio(x, self.scale)
    }

    #[inline(always)]
    fn tails(self, x: R) -> Tails<R> {
        tails_of_hazard(self.alpha, ln_1p_ratio(x, self.scale), || ln(x) + self.log_normalizer())
    }

    #[inline(always)]
    fn quantile(self, level: Level<R>) -> R {
        self.value(-level.log_sf(), || level.log_hazard())
    }

    #[inline(always)]
    fn draw(self, source: &mut impl Source<R>) -> R {
        let hazard = source.exponential();
        self.value(hazard, || ln(hazard))
    }

    #[inline(always)]
    fn pivot(self, x: R) -> R {
        self.alpha * ln_1p_ratio(x, self.scale)
    }

    #[inline(always)]
    fn entropy(self) -> R {
        recip(self.alpha) + 1.0 - self.log_normalizer()
    }

    fn mean(self) -> R {
        self.scale / (self.alpha - 1.0)
    }
}

impl Summary for LomaxAt<f64> {
    fn moments(self) -> Moments {
        let product = product_moments(Moments::new(1.0, 1.0, 2.0, 6.0), reciprocal_gamma_moments(self.alpha));
        product.affine(0.0, self.scale / self.alpha).finite_below(self.alpha)
    }

    fn mode(self) -> f64 {
        0.0
    }
}
