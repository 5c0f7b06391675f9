//! The Birnbaum–Saunders distribution.

use crate::family::parts::range::scaled_exp;
use crate::family::parts::scored::{NormalScore, Scored};
use crate::family::{Moments, Summary};
use crate::math::special::first_float;
use crate::math::{Real, asinh, ln, ln_cosh, ln_ratio, sqrt, square};

crate::family! {
    /// The Birnbaum–Saunders distribution of fatigue life, for which (√(x / scale) − √(scale / x)) / concentration is
    /// standard normal.
    ///
    /// It matches `scipy.stats.fatiguelife(concentration, scale=scale)`.
    ///
    /// ```
    /// use ndprob::prelude::*;
    ///
    /// let below: f64 = BirnbaumSaunders::new(2.0, 0.5)?.cdf(3.0)?.item()?;
    /// assert!((below - 0.79289191).abs() < 1e-8);
    /// # Ok::<(), ndprob::Error>(())
    /// ```
    pub struct BirnbaumSaunders;

    /// From the median and the shape.
    fn new(scale: Positive, concentration: Moderate) -> BirnbaumSaundersAt {
        Scored(Fatigue { scale, concentration })
    }
}

type BirnbaumSaundersAt<R> = Scored<Fatigue<R>>;

#[derive(Clone, Copy)]
struct Fatigue<R> {
    scale: R,
    concentration: R,
}

impl<R: Real> Fatigue<R> {
    /// Half of ln(x / scale), at a score.
    #[inline(always)]
    fn angle(self, z: R) -> R {
        asinh(self.concentration * z * 0.5)
    }
}

impl<R: Real> NormalScore<R> for Fatigue<R> {
    const FACTOR_USES: &[&str] = &["scale", "concentration"];

    #[inline(always)]
    fn support(self) -> (R, R) {
        (R::of(0.0), R::of(f64::INFINITY))
    }

    #[inline(always)]
    fn ln_factor(self) -> R {
        -ln(self.concentration) - ln(self.scale)
    }

    #[inline(always)]
    fn score(self, x: R) -> (R, R) {
        let log = ln_ratio(x, self.scale);
        ((x - self.scale) / sqrt(x) / sqrt(self.scale) / self.concentration, ln_cosh(log * 0.5) - log)
    }

    #[inline(always)]
    fn value(self, z: R) -> R {
        scaled_exp(self.scale, self.angle(z) * 2.0)
    }

    fn ln_slope(self, z: R) -> R {
        ln_cosh(self.angle(z)) - self.angle(z) * 2.0
    }

    fn mean(self) -> R {
        self.scale * (square(self.concentration) * 0.5 + 1.0)
    }
}

impl Summary for BirnbaumSaundersAt<f64> {
    fn moments(self) -> Moments {
        let (c, q) = (self.0.concentration, square(self.0.concentration));
        let base = 5.0 * q + 4.0;
        Moments::new(
            1.0 + q / 2.0,
            q * base / 4.0,
            4.0 * c * (11.0 * q + 6.0) / base / sqrt(base),
            6.0 * q * (93.0 * q + 40.0) / base / base,
        )
        .affine(0.0, self.0.scale)
    }

    fn mode(self) -> f64 {
        // The one positive root of a cubic in x / scale.
        let q = square(self.0.concentration);
        self.0.scale * first_float(0.0, 1.0, &|y| ((y + 1.0 + q) * y + 3.0 * q - 1.0) * y >= 1.0)
    }
}
