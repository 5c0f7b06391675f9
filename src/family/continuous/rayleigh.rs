//! The Rayleigh distribution.

use crate::family::parts::range::{scaled_exp, unless_tiny};
use crate::family::{Family, Moments, Source, Summary, rescue};
use crate::math::{EULER_GAMMA, Level, Real, Tails, ln, sqrt, square};
use std::f64::consts::{FRAC_PI_2, LN_2, PI, SQRT_2};

crate::family! {
    /// The Rayleigh distribution, with density z exp(−z²/2) / scale for z = x / scale ≥ 0.
    ///
    /// It matches `scipy.stats.rayleigh(scale=scale)`.
    ///
    /// ```
    /// use ndprob::prelude::*;
    ///
    /// assert_eq!(Rayleigh::new(1.0)?.log_sf(4.0)?.item()?, -8.0);
    /// # Ok::<(), ndprob::Error>(())
    /// ```
    pub struct Rayleigh;

    /// From the mode.
    fn new(scale: Positive) -> RayleighAt { RayleighAt { scale } }
}

#[derive(Clone, Copy)]
struct RayleighAt<R> {
    scale: R,
}

impl<R: Real> Family<R> for RayleighAt<R> {
    const NORMALIZER_USES: &[&str] = &["scale"];

    #[inline(always)]
    fn support(self) -> (R, R) {
        (R::of(0.0), R::of(f64::INFINITY))
    }

    #[inline(always)]
    fn log_normalizer(self) -> R {
        ln(self.scale) * -2.0
    }

    #[inline(always)]
    fn log_kernel(self, x: R) -> R {
        let z = x / self.scale;
        ln(x) - z * 0.5 * z
    }

    #[inline(always)]
    fn tails(self, x: R) -> Tails<R> {
        let z = x / self.scale;
        Tails::from_hazard(z * 0.5 * z, (ln(x) - ln(self.scale)) * 2.0 - LN_2)
    }

    #[inline(always)]
    fn quantile(self, level: Level<R>) -> R {
        let z = sqrt(unless_tiny(-level.log_sf())) * SQRT_2;
        rescue(self.scale * z, || scaled_exp(self.scale, (level.log_hazard() + LN_2) * 0.5))
    }

    #[inline(always)]
    fn draw(self, source: &mut impl Source<R>) -> R {
        sqrt(source.exponential() * 2.0) * self.scale
    }

    #[inline(always)]
    fn pivot(self, x: R) -> R {
        x / self.scale
    }

    #[inline(always)]
    fn entropy(self) -> R {
        ln(self.scale) + (1.0 + 0.5 * (EULER_GAMMA - LN_2))
    }

    fn mean(self) -> R {
        self.scale * sqrt(FRAC_PI_2)
    }
}

impl Summary for RayleighAt<f64> {
    fn moments(self) -> Moments {
        let skewness = 2.0 * sqrt(PI) * (PI - 3.0) / ((4.0 - PI) * sqrt(4.0 - PI));
        let kurtosis = (24.0 * PI - 6.0 * PI * PI - 16.0) / square(4.0 - PI);
        Moments::new(sqrt(FRAC_PI_2), 2.0 - FRAC_PI_2, skewness, kurtosis).affine(0.0, self.scale)
    }

    fn mode(self) -> f64 {
        self.scale
    }
}
