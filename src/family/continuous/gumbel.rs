//! The Gumbel distribution.

use crate::family::{Family, Moments, Placement, Source, Summary};
use crate::math::{EULER_GAMMA, Level, Real, Tails, exp, ln, max};
use std::f64::consts::PI;

crate::family! {
    /// The Gumbel distribution, with density exp(−z − e^−z) / scale, where z = (x − loc) / scale.
    ///
    /// It matches `scipy.stats.gumbel_r(loc, scale)`.
    ///
    /// ```
    /// use ndprob::prelude::*;
    ///
    /// assert_eq!(Gumbel::new(0.0, 1.0)?.log_sf(1000.0)?.item()?, -1000.0);
    /// # Ok::<(), ndprob::Error>(())
    /// ```
    pub struct Gumbel;

    /// From the mode and the scale.
    fn new(loc: Finite, scale: Positive) -> GumbelAt { GumbelAt(Placement { loc, scale }) }
}

/// 12 √6 ζ(3) / π³.
const SKEWNESS: f64 = 1.139_547_099_404_648_6;

#[derive(Clone, Copy)]
struct GumbelAt<R>(Placement<R>);

impl<R: Real> Family<R> for GumbelAt<R> {
    const NORMALIZER_USES: &[&str] = &["scale"];

    #[inline(always)]
    fn log_normalizer(self) -> R {
        -ln(self.0.scale)
    }

    #[inline(always)]
    fn log_kernel(self, x: R) -> R {
        // The exponential has overflowed long before this limit, which keeps out ∞ − ∞.
        let z = max(self.0.standardize(x), R::of(-1e3));
        -z - exp(-z)
    }

    #[inline(always)]
    fn tails(self, x: R) -> Tails<R> {
        let z = self.0.standardize(x);
        Tails::from_hazard(exp(-z), -z).swapped()
    }

    #[inline(always)]
    fn quantile(self, level: Level<R>) -> R {
        self.0.place(-level.swapped().log_hazard())
    }

    #[inline(always)]
    fn draw(self, source: &mut impl Source<R>) -> R {
        self.0.place(-ln(source.exponential()))
    }

    #[inline(always)]
    fn pivot(self, x: R) -> R {
        self.0.standardize(x)
    }

    #[inline(always)]
    fn entropy(self) -> R {
        ln(self.0.scale) + (1.0 + EULER_GAMMA)
    }

    fn mean(self) -> R {
        self.0.place(R::of(EULER_GAMMA))
    }
}

impl Summary for GumbelAt<f64> {
    fn moments(self) -> Moments {
        self.0.moments(EULER_GAMMA, PI * PI / 6.0, SKEWNESS, 2.4)
    }

    fn mode(self) -> f64 {
        self.0.loc
    }
}
