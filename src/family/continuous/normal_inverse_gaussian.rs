//! The normal inverse Gaussian distribution.

use super::inverse_gaussian::InverseGaussianAt;
use crate::family::parts::integrals::{entropy_over, from_smaller_side, is_tame};
use crate::family::{Family, Moments, Placement, Source, Summary};
use crate::math::special::ln_bessel_k1e;
use crate::math::{
    LN_PI, Level, Real, Tails, abs, asinh, exp, ln, ln_cosh, ln_ratio, normal_quantile, recip, sinh, sqrt, square,
};
use crate::numeric::{Around, log_integral, summit};

crate::family! {
    /// The normal inverse Gaussian distribution, with density in proportion to K₁(tailweight · √(1 + z²)) exp(skewness
    /// · z) / √(1 + z²), where z = (x − loc) / scale.
    ///
    /// It matches `scipy.stats.norminvgauss(tailweight, skewness, loc, scale)`.
    ///
    /// ```
    /// use ndprob::prelude::*;
    ///
    /// let below: f64 = NormalInverseGaussian::new(1.0, 2.0, 1.5, 0.5)?.cdf(2.0)?.item()?;
    /// assert!((below - 0.62191833).abs() < 1e-8);
    /// # Ok::<(), ndprob::Error>(())
    /// ```
    pub struct NormalInverseGaussian;

    /// From a location, a scale and two shapes. A smaller `tailweight` gives heavier tails.
    fn new(loc: Finite, scale: Positive, tailweight: Positive, skewness: Finite) -> NormalInverseGaussianAt
    where
        tailweight: "from 0.001 to 1e9" if is_tame(tailweight);
        skewness: "smaller in size than the tailweight" if abs(skewness) < tailweight;
    {
        NormalInverseGaussianAt { placement: Placement { loc, scale }, a: tailweight, b: skewness }
    }
}

#[derive(Clone, Copy)]
struct NormalInverseGaussianAt<R> {
    placement: Placement<R>,
    a: R,
    b: R,
}

/// The density is smooth in the angle asinh z, and its exponent has no terms that cancel there.
impl<R: Real> NormalInverseGaussianAt<R> {
    #[inline(always)]
    fn steepness(self) -> R {
        sqrt((self.a - self.b) * (self.a + self.b))
    }

    /// The angle of the mean.
    #[inline(always)]
    fn centre(self) -> R {
        asinh(self.b / self.steepness())
    }

    /// The log-density of the angle, less ln(a / π).
    #[inline(always)]
    fn at_angle(self, t: R, centre: R) -> R {
        ln_bessel_k1e(self.a * exp(ln_cosh(t))) - self.steepness() * 2.0 * square(sinh((t - centre) * 0.5))
    }

    fn around(self) -> Around {
        let steepness = self.steepness().get();
        Around::new(self.centre().get() * steepness / (1.0 + steepness), 1.0 / sqrt(1.0 + steepness))
    }
}

impl<R: Real> Family<R> for NormalInverseGaussianAt<R> {
    const ITERATIVE: bool = true;
    const NORMALIZER_USES: &[&str] = &["scale", "tailweight"];

    #[inline(always)]
    fn log_normalizer(self) -> R {
        ln_ratio(self.a, self.placement.scale) - LN_PI
    }

    #[inline(always)]
    fn log_kernel(self, x: R) -> R {
        let t = self.placement.angle(x);
        self.at_angle(t, self.centre()) - ln_cosh(t)
    }

    fn tails(self, x: R) -> Tails<R> {
        let (t, centre) = (self.placement.angle(x), self.centre());
        let width =
            1.0 / (1.0 / self.around().width + (self.steepness() * abs(sinh(t - centre))).get().min(1e300) / 3.0);
        from_smaller_side(t > self.around().anchor, &|upper| {
            let log = |step: f64| self.at_angle(t + if upper { step } else { -step }, centre);
            log_integral(&log, Around::new(0.0, width).within(0.0, f64::INFINITY)) + ln(self.a) - LN_PI
        })
    }

    fn quantile(self, level: Level<R>) -> R {
        let (z, steepness) = (normal_quantile(level).get(), self.steepness().get());
        let angle = self.around().anchor + 2.0 * asinh(z / (2.0 * sqrt(steepness + 1.0 / (1.0 + z * z))));
        self.search_quantile(level, self.placement.place_sinh(R::of(angle)).get())
    }

    #[inline(always)]
    fn draw(self, source: &mut impl Source<R>) -> R {
        let variance = InverseGaussianAt { mean: recip(self.steepness()), concentration: R::of(1.0) }.draw(source);
        self.placement.place(self.b * variance + sqrt(variance) * source.normal())
    }

    fn entropy(self) -> R {
        let (centre, constant) = (self.centre(), ln(self.a) - LN_PI);
        entropy_over(&|t| (self.at_angle(R::of(t), centre) + constant, R::of(ln_cosh(t))), self.around())
            + ln(self.placement.scale)
    }

    fn mean(self) -> R {
        self.placement.place(self.b / self.steepness())
    }
}

impl Summary for NormalInverseGaussianAt<f64> {
    fn moments(self) -> Moments {
        let (steepness, lean) = (self.steepness(), self.b / self.a);
        let variance = square(self.a / steepness) / steepness;
        self.placement.moments(
            self.b / steepness,
            variance,
            3.0 * lean / sqrt(steepness),
            (3.0 + 12.0 * lean * lean) / steepness,
        )
    }

    fn mode(self) -> f64 {
        self.placement.place_sinh(summit(&|t| self.at_angle(t, self.centre()) - ln_cosh(t), self.around()))
    }
}
