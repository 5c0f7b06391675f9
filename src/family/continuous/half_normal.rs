//! The half-normal distribution.

use crate::family::parts::range::unless_tiny;
use crate::family::{Family, Moments, Source, Summary, rescue};
use crate::math::{
    LN_SQRT_2PI, Level, Real, Tails, abs, erf, exp, half_normal_quantile, ln, ln_bell, normal_tails, sqrt, square,
};
use std::f64::consts::{FRAC_1_SQRT_2, FRAC_2_PI, LN_2, PI, SQRT_2};

crate::family! {
    /// The half-normal distribution, with density √(2/π) exp(−z²/2) / scale for z = x / scale ≥ 0.
    ///
    /// It matches `scipy.stats.halfnorm(scale=scale)`.
    ///
    /// ```
    /// use ndprob::prelude::*;
    ///
    /// assert_eq!(HalfNormal::new(2.0)?.sf(0.0)?.item()?, 1.0);
    /// # Ok::<(), ndprob::Error>(())
    /// ```
    pub struct HalfNormal;

    /// From the standard deviation of the normal distribution that is folded.
    fn new(scale: Positive) -> HalfNormalAt { HalfNormalAt { scale } }
}

#[derive(Clone, Copy)]
pub(super) struct HalfNormalAt<R> {
    pub scale: R,
}

impl<R: Real> Family<R> for HalfNormalAt<R> {
    const NORMALIZER_USES: &[&str] = &["scale"];

    #[inline(always)]
    fn support(self) -> (R, R) {
        (R::of(0.0), R::of(f64::INFINITY))
    }

    #[inline(always)]
    fn log_normalizer(self) -> R {
        -ln(self.scale) + (LN_2 - LN_SQRT_2PI)
    }

    #[inline(always)]
    fn log_kernel(self, x: R) -> R {
        ln_bell(x / self.scale)
    }

    #[inline(always)]
    fn tails(self, x: R) -> Tails<R> {
        let z = x / self.scale;
        let (outside, inside) = (normal_tails(z), erf(z * FRAC_1_SQRT_2));
        let ln_inside = rescue(ln(unless_tiny(inside)), || ln(x) + self.log_normalizer());
        let (tail, log_tail) = if z > 0.7 { (outside.sf * 2.0, outside.log_sf + LN_2) } else { (inside, ln_inside) };
        Tails::from_smaller(z > 0.7, tail, log_tail)
    }

    #[inline(always)]
    fn quantile(self, level: Level<R>) -> R {
        let z = half_normal_quantile(-level.log_sf());
        rescue(self.scale * unless_tiny(z), || {
            if z < 1.0 { exp(level.log_cdf() - self.log_normalizer()) } else { self.scale * z }
        })
    }

    #[inline(always)]
    fn draw(self, source: &mut impl Source<R>) -> R {
        abs(source.normal()) * self.scale
    }

    #[inline(always)]
    fn pivot(self, x: R) -> R {
        x / self.scale
    }

    #[inline(always)]
    fn entropy(self) -> R {
        -self.log_normalizer() + 0.5
    }

    fn mean(self) -> R {
        self.scale * sqrt(2.0 / PI)
    }
}

impl Summary for HalfNormalAt<f64> {
    fn moments(self) -> Moments {
        let skewness = SQRT_2 * (4.0 - PI) / ((PI - 2.0) * sqrt(PI - 2.0));
        Moments::new(sqrt(FRAC_2_PI), 1.0 - FRAC_2_PI, skewness, 8.0 * (PI - 3.0) / square(PI - 2.0))
            .affine(0.0, self.scale)
    }

    fn mode(self) -> f64 {
        0.0
    }
}
