//! The Lévy distribution.

use super::half_normal::HalfNormalAt;
use crate::family::{Family, Moments, Placement, Source, Summary, rescue};
use crate::math::{
    EULER_GAMMA, LN_PI, LN_SQRT_2PI, Level, Real, Tails, is_finite, ln, nan_unless, recip, sqrt, square,
};
use std::f64::consts::LN_2;

crate::family! {
    /// The Lévy distribution: that of loc + scale / Z², where Z is standard normal.
    ///
    /// It matches `scipy.stats.levy(loc, scale)`.
    ///
    /// ```
    /// use ndprob::prelude::*;
    ///
    /// let below: f64 = Levy::new(1.0, 2.0)?.cdf(4.0)?.item()?;
    /// assert!((below - 0.41421618).abs() < 1e-8);
    /// # Ok::<(), ndprob::Error>(())
    /// ```
    pub struct Levy;

    /// From the least value and the scale.
    fn new(loc: Finite, scale: Positive) -> LevyAt {
        LevyAt(Placement { loc, scale })
    }
}

#[derive(Clone, Copy)]
struct LevyAt<R>(Placement<R>);

impl<R: Real> LevyAt<R> {
    /// √(x − loc), even where the difference overflows.
    #[inline(always)]
    fn root(self, x: R) -> R {
        rescue(nan_unless(is_finite(x - self.0.loc), sqrt(x - self.0.loc)), || sqrt(x * 0.25 - self.0.loc * 0.25) * 2.0)
    }

    /// The value for a size of Z, given that size over √scale.
    #[inline(always)]
    fn value(self, ratio: R) -> R {
        let root = recip(ratio);
        Placement { scale: root, ..self.0 }.place(root)
    }
}

impl<R: Real> Family<R> for LevyAt<R> {
    const NORMALIZER_USES: &[&str] = &["scale"];

    #[inline(always)]
    fn support(self) -> (R, R) {
        (self.0.loc, R::of(f64::INFINITY))
    }

    #[inline(always)]
    fn contains(self, x: R) -> bool {
        (x > self.0.loc) & is_finite(x)
    }

    #[inline(always)]
    fn log_normalizer(self) -> R {
        ln(self.0.scale) * 0.5 - LN_SQRT_2PI
    }

    #[inline(always)]
    fn log_kernel(self, x: R) -> R {
        recip(self.0.standardize(x)) * -0.5 - ln(self.root(x)) * 3.0
    }

    #[inline(always)]
    fn tails(self, x: R) -> Tails<R> {
        HalfNormalAt { scale: self.root(x) }.tails(sqrt(self.0.scale)).swapped()
    }

    #[inline(always)]
    fn quantile(self, level: Level<R>) -> R {
        self.value(HalfNormalAt { scale: recip(sqrt(self.0.scale)) }.quantile(level.swapped()))
    }

    #[inline(always)]
    fn draw(self, source: &mut impl Source<R>) -> R {
        self.0.place(recip(square(source.normal())))
    }

    #[inline(always)]
    fn pivot(self, x: R) -> R {
        self.0.ln_standardized(x)
    }

    #[inline(always)]
    fn entropy(self) -> R {
        ln(self.0.scale) + (0.5 + 1.5 * EULER_GAMMA + 2.0 * LN_2 + 0.5 * LN_PI)
    }

    fn mean(self) -> R {
        R::of(f64::INFINITY)
    }
}

impl Summary for LevyAt<f64> {
    fn moments(self) -> Moments {
        Moments::new(0.0, 0.0, 0.0, 0.0).finite_below(0.5)
    }

    fn mode(self) -> f64 {
        self.0.place(1.0 / 3.0)
    }
}
