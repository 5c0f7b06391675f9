//! The half-Cauchy distribution.

use crate::family::parts::range::unless_tiny;
use crate::family::{Family, Moments, Summary, rescue};
use crate::math::{LN_PI, LN_SQRT_2PI, Level, Real, Tails, atan, exp, ln, ln_1p_or_redo, ln_ratio, sin_cos_pi, square};
use std::f64::consts::{FRAC_2_PI, LN_2};

crate::family! {
    /// The half-Cauchy distribution, with density 2 / (π scale (1 + z²)) for z = x / scale ≥ 0.
    ///
    /// It matches `scipy.stats.halfcauchy(scale=scale)`.
    ///
    /// ```
    /// use ndprob::prelude::*;
    ///
    /// assert_eq!(HalfCauchy::new(5.0)?.mean()?.item()?, f64::INFINITY);
    /// # Ok::<(), ndprob::Error>(())
    /// ```
    pub struct HalfCauchy;

    /// From the median.
    fn new(scale: Positive) -> HalfCauchyAt { HalfCauchyAt { scale } }
}

#[derive(Clone, Copy)]
struct HalfCauchyAt<R> {
    scale: R,
}

impl<R: Real> Family<R> for HalfCauchyAt<R> {
    const NORMALIZER_USES: &[&str] = &["scale"];

    #[inline(always)]
    fn support(self) -> (R, R) {
        (R::of(0.0), R::of(f64::INFINITY))
    }

    #[inline(always)]
    fn log_normalizer(self) -> R {
        -ln(self.scale) + (LN_2 - LN_PI)
    }

    #[inline(always)]
    fn log_kernel(self, x: R) -> R {
        -rescue(ln_1p_or_redo(square(x / self.scale)), || ln_ratio(x, self.scale) * 2.0)
    }

    #[inline(always)]
    fn tails(self, x: R) -> Tails<R> {
        let upper = x > self.scale;
        let (near, far) = if upper { (self.scale, x) } else { (x, self.scale) };
        let tail = atan(near / far) * FRAC_2_PI;
        Tails::from_smaller(upper, tail, rescue(ln(unless_tiny(tail)), || ln_ratio(near, far) + (LN_2 - LN_PI)))
    }

    #[inline(always)]
    fn quantile(self, level: Level<R>) -> R {
        let (sin, cos) = sin_cos_pi(unless_tiny(level.smaller() * 0.5));
        let (top, bottom) = if level.is_upper() { (cos, sin) } else { (sin, cos) };
        rescue(self.scale * (top / bottom), || match level.smaller() < 1e-20 {
            true => exp(ln(self.scale) - level.signed(level.ln_smaller() + (LN_PI - LN_2))),
            false => R::of(f64::INFINITY),
        })
    }

    #[inline(always)]
    fn pivot(self, x: R) -> R {
        x / self.scale
    }

    #[inline(always)]
    fn entropy(self) -> R {
        ln(self.scale) + 2.0 * LN_SQRT_2PI
    }
}

impl Summary for HalfCauchyAt<f64> {
    fn moments(self) -> Moments {
        Moments::new(f64::INFINITY, f64::INFINITY, f64::NAN, f64::NAN)
    }

    fn mode(self) -> f64 {
        0.0
    }
}
