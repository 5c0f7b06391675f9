//! The normal distribution.

use crate::family::{Family, Moments, Placement, Source, Summary};
use crate::math::{LN_SQRT_2PI, Level, Real, Tails, is_finite, ln, ln_bell, ln_or_redo, normal_quantile, normal_tails};

crate::family! {
    /// The normal distribution, with density exp(−z²/2) / (scale √(2π)), where z = (x − loc) / scale.
    ///
    /// It matches `scipy.stats.norm(loc, scale)`.
    ///
    /// ```
    /// use ndprob::prelude::*;
    ///
    /// let d = Normal::new([0.0, 10.0], 2.0)?;
    /// let draws = d.sample(&[1000], &mut ndprob::rng(1))?;
    /// assert_eq!(d.log_prob(&draws)?.shape(), [1000, 2]);
    /// assert!(d.log_sf(100.0)?[[0]] < -1250.0);
    /// # Ok::<(), ndprob::Error>(())
    /// ```
    pub struct Normal;

    /// From the mean and the standard deviation.
    fn new(loc: Finite, scale: Positive) -> NormalAt { NormalAt(Placement { loc, scale }) }
}

#[derive(Clone, Copy)]
struct NormalAt<R>(Placement<R>);

impl<R: Real> Family<R> for NormalAt<R> {
    const NORMALIZER_USES: &[&str] = &["scale"];

    // A lane's density is not finite at any other value, which has that redone.
    #[inline(always)]
    fn contains(self, x: R) -> bool {
        R::LANE || is_finite(x)
    }

    #[inline(always)]
    fn log_normalizer(self) -> R {
        -ln_or_redo(self.0.scale) - LN_SQRT_2PI
    }

    #[inline(always)]
    fn log_kernel(self, x: R) -> R {
        ln_bell(self.0.standardize_or_redo(x))
    }

    #[inline(always)]
    fn tails(self, x: R) -> Tails<R> {
        normal_tails(self.0.standardize(x))
    }

    #[inline(always)]
    fn quantile(self, level: Level<R>) -> R {
        self.0.place(normal_quantile(level))
    }

    #[inline(always)]
    fn draw(self, source: &mut impl Source<R>) -> R {
        self.0.place(source.normal())
    }

    #[inline(always)]
    fn pivot(self, x: R) -> R {
        self.0.standardize(x)
    }

    #[inline(always)]
    fn entropy(self) -> R {
        ln(self.0.scale) + (LN_SQRT_2PI + 0.5)
    }

    fn mean(self) -> R {
        self.0.loc
    }
}

impl Summary for NormalAt<f64> {
    fn moments(self) -> Moments {
        self.0.moments(0.0, 1.0, 0.0, 0.0)
    }

    fn mode(self) -> f64 {
        self.0.loc
    }
}
