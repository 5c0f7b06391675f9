//! The sinh-arcsinh distribution.

use crate::family::parts::scored::{NormalScore, Scored};
use crate::family::{Placement, Summary};
use crate::math::{Real, abs, asinh, ln, ln_1p, ln_cosh, sinh};

crate::family! {
    /// The sinh-arcsinh distribution of Jones and Pewsey (2009): that of loc + scale · sinh((asinh Z + skewness) ·
    /// tailweight), where Z is standard normal.
    ///
    /// ```
    /// use ndprob::prelude::*;
    ///
    /// let below: f64 = SinhArcsinh::new(1.0, 2.0, 0.5, 1.5)?.cdf(2.0)?.item()?;
    /// assert!((below - 0.42851637).abs() < 1e-8);
    /// # Ok::<(), ndprob::Error>(())
    /// ```
    pub struct SinhArcsinh;

    /// From a location, a scale and two shapes, which are 0 and 1 for a normal distribution.
    fn new(loc: Finite, scale: Positive, skewness: Finite, tailweight: Moderate) -> SinhArcsinhAt
    where
        skewness: "at most 100 in size" if abs(skewness) <= 100.0;
    {
        Scored(Bent { placement: Placement { loc, scale }, shift: skewness, factor: tailweight })
    }
}

type SinhArcsinhAt<R> = Scored<Bent<R>>;

#[derive(Clone, Copy)]
struct Bent<R> {
    placement: Placement<R>,
    shift: R,
    factor: R,
}

impl<R: Real> NormalScore<R> for Bent<R> {
    const FACTOR_USES: &[&str] = &["scale", "tailweight"];

    #[inline(always)]
    fn ln_factor(self) -> R {
        -ln(self.factor) - ln(self.placement.scale)
    }

    #[inline(always)]
    fn score(self, x: R) -> (R, R) {
        let outer = self.placement.angle(x);
        let inner = outer / self.factor - self.shift;
        (sinh(inner), ln_cosh(inner) - ln_cosh(outer))
    }

    #[inline(always)]
    fn value(self, z: R) -> R {
        self.placement.place_sinh((asinh(z) + self.shift) * self.factor)
    }

    fn ln_slope(self, z: R) -> R {
        ln_1p(z * z) * 0.5 - ln_cosh((asinh(z) + self.shift) * self.factor)
    }
}

impl Summary for SinhArcsinhAt<f64> {}
