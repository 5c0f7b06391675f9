//! The uniform distribution on an interval.

use crate::family::parts::span::Span;
use crate::family::{Family, Moments, Source, Summary, rescue};
use crate::math::{Level, Real, Tails, one_minus};

crate::family! {
    /// The uniform distribution, with density 1 / (high − low). It never draws `high`.
    ///
    /// It matches `scipy.stats.uniform(low, high - low)`.
    ///
    /// ```
    /// use ndprob::prelude::*;
    ///
    /// assert_eq!(Uniform::new(2.0, 6.0)?.cdf(3.0)?.item()?, 0.25);
    /// # Ok::<(), ndprob::Error>(())
    /// ```
    pub struct Uniform;

    /// From the ends of the interval.
    fn new(low: Finite, high: Finite) -> UniformAt
    where high: "greater than low" if high > low;
    { UniformAt(Span { low, high }) }
}

#[derive(Clone, Copy)]
struct UniformAt<R>(Span<R>);

impl<R: Real> Family<R> for UniformAt<R> {
    const NORMALIZER_USES: &[&str] = &["low", "high"];

    #[inline(always)]
    fn support(self) -> (R, R) {
        (self.0.low, self.0.high)
    }

    #[inline(always)]
    fn log_normalizer(self) -> R {
        -self.0.ln_width()
    }

    #[inline(always)]
    fn log_kernel(self, _: R) -> R {
        R::of(0.0)
    }

    #[inline(always)]
    fn tails(self, x: R) -> Tails<R> {
        self.0.tails(x)
    }

    #[inline(always)]
    fn quantile(self, level: Level<R>) -> R {
        self.0.inward(level.is_upper(), level.smaller(), || level.ln_smaller())
    }

    #[inline(always)]
    fn draw(self, source: &mut impl Source<R>) -> R {
        let (Span { low, high }, u) = (self.0, source.uniform());
        rescue((high - low).times_plus(u, low), || low * one_minus(u) + high * u)
    }

    #[inline(always)]
    fn pivot(self, x: R) -> R {
        self.0.share(self.0.low, x)
    }

    #[inline(always)]
    fn entropy(self) -> R {
        self.0.ln_width()
    }

    fn mean(self) -> R {
        self.0.low * 0.5 + self.0.high * 0.5
    }
}

impl Summary for UniformAt<f64> {
    fn moments(self) -> Moments {
        Moments::new(0.0, 1.0 / 3.0, 0.0, -1.2).affine(self.mode(), self.0.high * 0.5 - self.0.low * 0.5)
    }

    fn mode(self) -> f64 {
        self.0.low.midpoint(self.0.high)
    }
}
