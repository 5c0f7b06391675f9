//! The Rice distribution.

use crate::family::parts::integrals::{entropy_over, moments_over};
use crate::family::parts::noncentral::NoncentralGamma;
use crate::family::{Family, Moments, Source, Summary};
use crate::math::special::{bessel_ratio, ln_bessel_i0e};
use crate::math::{Level, Real, Tails, exp, ln, ln_ratio, min, sqrt, square};
use crate::numeric::{Around, summit};
use std::f64::consts::{LN_2, PI};

crate::family! {
    /// The Rice distribution: that of the length of a normal vector in the plane, whose mean is at a distance from the
    /// origin.
    ///
    /// It matches `scipy.stats.rice(distance / scale, scale=scale)`.
    ///
    /// ```
    /// use ndprob::prelude::*;
    ///
    /// let below: f64 = Rice::new(1.0, 2.0)?.cdf(3.0)?.item()?;
    /// assert!((below - 0.63093102).abs() < 1e-8);
    /// # Ok::<(), ndprob::Error>(())
    /// ```
    pub struct Rice;

    /// From that distance, and the standard deviation of each coordinate.
    fn new(distance: NonNegative, scale: Positive) -> RiceAt
    where
        distance: "at most 30,000 times the scale" if distance / scale <= 3e4;
    {
        RiceAt { distance, scale }
    }
}

#[derive(Clone, Copy)]
struct RiceAt<R> {
    distance: R,
    scale: R,
}

impl<R: Real> RiceAt<R> {
    /// The distribution of half the square, in units of the scale.
    fn squared(self) -> NoncentralGamma<R> {
        NoncentralGamma { shape: R::of(1.0), mean: square(self.distance / self.scale) * 0.5 }
    }

    /// The distribution of the same shape with a scale of 1, and where its density lies.
    fn standard(self) -> (Self, Around) {
        let distance = self.distance / self.scale;
        (Self { distance, scale: R::of(1.0) }, Around::new(distance.get().max(1.0), 1.0).within(0.0, f64::INFINITY))
    }
}

impl<R: Real> Family<R> for RiceAt<R> {
    const ITERATIVE: bool = true;
    const NORMALIZER_USES: &[&str] = &["scale"];

    #[inline(always)]
    fn support(self) -> (R, R) {
        (R::of(0.0), R::of(f64::INFINITY))
    }

    #[inline(always)]
    fn log_normalizer(self) -> R {
        -ln(self.scale)
    }

    #[inline(always)]
    fn log_kernel(self, x: R) -> R {
        let (gap, pull) = (
            (x - self.distance) / self.scale,
            min(x / self.scale, R::of(1e-5 * R::HUGE)) * (self.distance / self.scale),
        );
        ln_ratio(x, self.scale) + ln_bessel_i0e(pull) - gap * (gap * 0.5)
    }

    fn tails(self, x: R) -> Tails<R> {
        self.squared().tails(x / self.scale * 0.5 * (x / self.scale), ln_ratio(x, self.scale) * 2.0 - LN_2)
    }

    fn quantile(self, level: Level<R>) -> R {
        self.search_quantile(level, self.scale.get() * sqrt(2.0 * self.squared().guess(level)))
    }

    #[inline(always)]
    fn draw(self, source: &mut impl Source<R>) -> R {
        self.scale * sqrt(square(source.normal() + self.distance / self.scale) + square(source.normal()))
    }

    fn entropy(self) -> R {
        let (standard, Around { anchor, .. }) = self.standard();
        let at = |t: f64| (standard.careful_log_prob(R::of(exp(t))) + t, R::of(t));
        entropy_over(&at, Around::new(ln(anchor), 1.0 / anchor)) + ln(self.scale)
    }

    fn mean(self) -> R {
        let quarter = self.squared().mean * 0.5;
        self.scale
            * exp(ln_bessel_i0e(quarter))
            * (quarter * 2.0 * (bessel_ratio(quarter).0 + 1.0) + 1.0)
            * sqrt(PI / 2.0)
    }
}

impl Summary for RiceAt<f64> {
    fn moments(self) -> Moments {
        let (standard, around) = self.standard();
        Moments {
            mean: self.mean(),
            ..moments_over(&|z| standard.careful_log_prob(z), &|z| z, around).affine(0.0, self.scale)
        }
    }

    fn mode(self) -> f64 {
        let (standard, around) = self.standard();
        self.scale * summit(&|z| standard.careful_log_prob(z), around)
    }
}
