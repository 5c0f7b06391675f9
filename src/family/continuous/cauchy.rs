//! The Cauchy distribution.

use crate::family::parts::range::unless_tiny;
use crate::family::{Family, Moments, Placement, Summary, rescue};
use crate::math::{LN_PI, Level, Real, Tails, atan, exp, ln, ln_1p_or_redo, recip, sin_cos_pi, square};
use std::f64::consts::{FRAC_1_PI, LN_2};

crate::family! {
    /// The Cauchy distribution, with density 1 / (π scale (1 + z²)), where z = (x − loc) / scale.
    ///
    /// It matches `scipy.stats.cauchy(loc, scale)`.
    ///
    /// ```
    /// use ndprob::prelude::*;
    ///
    /// assert!(Cauchy::new(0.0, 1.0)?.cdf(-1e300)?.item()? > 0.0);
    /// # Ok::<(), ndprob::Error>(())
    /// ```
    pub struct Cauchy;

    /// From the median and the half width at half height.
    fn new(loc: Finite, scale: Positive) -> CauchyAt { CauchyAt(Placement { loc, scale }) }
}

#[derive(Clone, Copy)]
struct CauchyAt<R>(Placement<R>);

impl<R: Real> Family<R> for CauchyAt<R> {
    const NORMALIZER_USES: &[&str] = &["scale"];

    #[inline(always)]
    fn log_normalizer(self) -> R {
        -ln(self.0.scale) - LN_PI
    }

    #[inline(always)]
    fn log_kernel(self, x: R) -> R {
        -rescue(ln_1p_or_redo(square(self.0.standardize(x))), || self.0.ln_distance(x) * 2.0)
    }

    #[inline(always)]
    fn tails(self, x: R) -> Tails<R> {
        let z = self.0.standardize(x);
        let size = if z > 0.0 { z } else { -z };
        let angle = atan(if size > 1.0 { recip(size) } else { size }) * FRAC_1_PI;
        let tail = if size > 1.0 { angle } else { -angle + 0.5 };
        Tails::from_smaller(z > 0.0, tail, rescue(ln(unless_tiny(tail)), || -self.0.ln_distance(x) - LN_PI))
    }

    #[inline(always)]
    fn quantile(self, level: Level<R>) -> R {
        let (sin, cos) = sin_cos_pi(unless_tiny(level.smaller()));
        rescue(self.0.place(level.signed(cos / sin)), || match level.smaller() < 1e-20 {
            true => self.0.loc + level.signed(exp(ln(self.0.scale) - LN_PI - level.ln_smaller())),
            false => self.0.place(level.signed(cos / sin)),
        })
    }

    #[inline(always)]
    fn pivot(self, x: R) -> R {
        self.0.standardize(x)
    }

    #[inline(always)]
    fn entropy(self) -> R {
        ln(self.0.scale) + (LN_PI + 2.0 * LN_2)
    }
}

impl Summary for CauchyAt<f64> {
    fn moments(self) -> Moments {
        self.0.moments(f64::NAN, f64::NAN, f64::NAN, f64::NAN)
    }

    fn mode(self) -> f64 {
        self.0.loc
    }
}
