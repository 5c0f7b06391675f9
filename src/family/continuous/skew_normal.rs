//! The skew-normal distribution.

use crate::family::{Family, Moments, Placement, Source, Summary};
use crate::math::special::{first_float, skew_normal_tails};
use crate::math::{
    LN_SQRT_2PI, Level, Real, Tails, abs, exp, ln, normal_quantile, normal_tails, recip, sqrt, square, weighted,
};
use crate::numeric::gauss_legendre;
use std::f64::consts::{FRAC_2_PI, LN_2, PI};

crate::family! {
    /// The skew-normal distribution, with density 2 φ(z) Φ(skewness · z) / scale, where z = (x − loc) / scale.
    ///
    /// It matches `scipy.stats.skewnorm(skewness, loc, scale)`.
    ///
    /// ```
    /// use ndprob::prelude::*;
    ///
    /// let below: f64 = SkewNormal::new(0.0, 1.0, 1.0)?.cdf(0.0)?.item()?;
    /// assert!((below - 0.25).abs() < 1e-15);
    /// # Ok::<(), ndprob::Error>(())
    /// ```
    pub struct SkewNormal;

    /// From the location, the scale and Azzalini's shape, which is 0 for a normal distribution and is not the third
    /// standardised moment.
    fn new(loc: Finite, scale: Positive, skewness: Finite) -> SkewNormalAt {
        SkewNormalAt { placement: Placement { loc, scale }, slant: skewness }
    }
}

#[derive(Clone, Copy)]
struct SkewNormalAt<R> {
    placement: Placement<R>,
    slant: R,
}

impl<R: Real> SkewNormalAt<R> {
    /// `1 / √(1 + slant²)`: the weight of the normal part, beside the half-normal one.
    #[inline(always)]
    fn normal_weight(self) -> R {
        recip(if abs(self.slant) < 1e15 { sqrt(square(self.slant) + 1.0) } else { abs(self.slant) })
    }

    /// The moments at location 0 and scale 1.
    fn standard_moments(self) -> Moments {
        let mean = (self.slant * self.normal_weight()).get() * sqrt(FRAC_2_PI);
        let variance = 1.0 - mean * mean;
        let ratio = mean * mean / variance;
        Moments::new(mean, variance, (2.0 - PI / 2.0) * ratio * mean / sqrt(variance), 2.0 * (PI - 3.0) * ratio * ratio)
    }
}

impl<R: Real> Family<R> for SkewNormalAt<R> {
    const ITERATIVE: bool = true;
    const NORMALIZER_USES: &[&str] = &["scale"];

    #[inline(always)]
    fn log_normalizer(self) -> R {
        -ln(self.placement.scale) + (LN_2 - LN_SQRT_2PI)
    }

    #[inline(always)]
    fn log_kernel(self, x: R) -> R {
        let z = self.placement.standardize(x);
        normal_tails(weighted(self.slant, z)).log_cdf - z * (z * 0.5)
    }

    fn tails(self, x: R) -> Tails<R> {
        skew_normal_tails(self.placement.standardize(x), self.slant)
    }

    fn quantile(self, level: Level<R>) -> R {
        let (Moments { mean, stddev, skewness, .. }, z) = (self.standard_moments(), normal_quantile(level).get());
        let guess = if z.abs() < 2.5 {
            mean + stddev * (z + skewness * (z * z - 1.0) / 6.0)
        } else if z * mean > 0.0 {
            z
        } else {
            z * self.normal_weight().get()
        };
        let standard = Self { placement: Placement { loc: R::of(0.0), scale: R::of(1.0) }, ..self };
        self.placement.place(standard.search_quantile(level, guess))
    }

    #[inline(always)]
    fn draw(self, source: &mut impl Source<R>) -> R {
        let (folded, normal, weight) = (abs(source.normal()), source.normal(), self.normal_weight());
        self.placement.place(self.slant * weight * folded + weight * normal)
    }

    fn entropy(self) -> R {
        // The size of z is half-normal, and given that its sign is a trial with probability Φ(slant · size).
        let weight = self.normal_weight();
        let of_sign = |t: f64| {
            let sign = normal_tails(self.slant * weight * t);
            -(sign.cdf * sign.log_cdf + sign.sf * sign.log_sf) * exp(square(weight * t) * -0.5)
        };
        let integral = gauss_legendre(of_sign, 0.0, 3.5) + gauss_legendre(of_sign, 3.5, 9.5);
        integral * weight * sqrt(FRAC_2_PI) + 0.5 - self.log_normalizer()
    }

    fn mean(self) -> R {
        self.placement.place(self.slant * self.normal_weight() * sqrt(FRAC_2_PI))
    }
}

impl Summary for SkewNormalAt<f64> {
    fn moments(self) -> Moments {
        self.standard_moments().affine(self.placement.loc, self.placement.scale)
    }

    #[inline]
    fn mode(self) -> f64 {
        let size = self.slant.abs();
        // The log-density falls once z exceeds slant · φ / Φ at slant · z.
        let falls = |z: f64| z >= exp(ln(size) - square(size * z) / 2.0 - LN_SQRT_2PI - normal_tails(size * z).log_cdf);
        self.placement.place(first_float(-0.0, 1.0, &falls).copysign(self.slant))
    }
}
