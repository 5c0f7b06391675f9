//! Johnson's unbounded distribution.

use crate::family::parts::scored::{NormalScore, Scored};
use crate::family::{Moments, Placement, Summary};
use crate::math::{Real, abs, exp, exp_m1, ln_cosh, ln_ratio, recip, sinh, sqrt, square, weighted};

crate::family! {
    /// Johnson's unbounded distribution, for which skewness + tailweight · asinh((x − loc) / scale) is standard normal.
    ///
    /// It matches `scipy.stats.johnsonsu(skewness, tailweight, loc, scale)`.
    ///
    /// ```
    /// use ndprob::prelude::*;
    ///
    /// let below: f64 = JohnsonSU::new(0.5, 1.5, 1.0, 2.0)?.cdf(0.0)?.item()?;
    /// assert!((below - 0.41222789).abs() < 1e-8);
    /// # Ok::<(), ndprob::Error>(())
    /// ```
    pub struct JohnsonSU;

    /// From Johnson's γ and δ, a location and a scale. A smaller `tailweight` gives heavier tails.
    fn new(skewness: Finite, tailweight: Moderate, loc: Finite, scale: Positive) -> JohnsonSUAt
    where
        skewness: "at most 1e9 in size" if abs(skewness) <= 1e9;
    {
        Scored(Unbounded { shift: skewness, factor: tailweight, placement: Placement { loc, scale } })
    }
}

type JohnsonSUAt<R> = Scored<Unbounded<R>>;

#[derive(Clone, Copy)]
struct Unbounded<R> {
    shift: R,
    factor: R,
    placement: Placement<R>,
}

impl<R: Real> NormalScore<R> for Unbounded<R> {
    const FACTOR_USES: &[&str] = &["tailweight", "scale"];

    #[inline(always)]
    fn ln_factor(self) -> R {
        ln_ratio(self.factor, self.placement.scale)
    }

    #[inline(always)]
    fn score(self, x: R) -> (R, R) {
        let angle = self.placement.angle(x);
        (self.shift + self.factor * angle, -ln_cosh(angle))
    }

    #[inline(always)]
    fn value(self, z: R) -> R {
        self.placement.place_sinh((z - self.shift) / self.factor)
    }

    fn ln_slope(self, z: R) -> R {
        -ln_cosh((z - self.shift) / self.factor)
    }

    fn mean(self) -> R {
        self.placement.place(weighted(sinh(-self.shift / self.factor), exp(recip(square(self.factor)) * 0.5)))
    }
}

impl Summary for JohnsonSUAt<f64> {
    /// The formulas are those of Johnson (1949).
    fn moments(self) -> Moments {
        let Unbounded { shift, factor, placement } = self.0;
        let (excess, angle) = (exp_m1(1.0 / square(factor)), shift / factor);
        let (w, cosh) = (excess + 1.0, |times: f64| exp(ln_cosh(times * angle)));
        let base = w * cosh(2.0) + 1.0;
        let skewness =
            -sqrt(w * excess / (2.0 * base)) * (w * (w + 2.0) * sinh(3.0 * angle) + 3.0 * sinh(angle)) / base;
        let fourth =
            w * w * ((((w + 2.0) * w + 3.0) * w * w - 3.0) * cosh(4.0) + 4.0 * (w + 2.0) * cosh(2.0)) + 6.0 * w + 3.0;
        Moments {
            mean: self.0.mean(),
            ..placement.moments(0.0, excess * base / 2.0, skewness, fourth / (2.0 * base * base) - 3.0)
        }
    }
}
