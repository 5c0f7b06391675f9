//! The noncentral χ² distribution.

use crate::family::parts::integrals::{entropy_over, is_tame};
use crate::family::parts::noncentral::NoncentralGamma;
use crate::family::parts::range::unless_tiny;
use crate::family::{Family, Moments, Source, Summary, rescue};
use crate::math::{Level, Real, Tails, exp, ln, ln_or_redo, weighted};
use crate::numeric::{Around, summit};
use std::f64::consts::LN_2;

crate::family! {
    /// The noncentral χ² distribution: that of the sum of the squares of `df` normal variables of variance 1.
    ///
    /// It matches `scipy.stats.ncx2(df, noncentrality)`.
    ///
    /// ```
    /// use ndprob::prelude::*;
    ///
    /// let below: f64 = NoncentralChi2::new(3.0, 2.0)?.cdf(4.0)?.item()?;
    /// assert!((below - 0.48388136).abs() < 1e-8);
    /// # Ok::<(), ndprob::Error>(())
    /// ```
    pub struct NoncentralChi2;

    /// From the degrees of freedom, and the sum of the squares of the means.
    fn new(df: Positive, noncentrality: NonNegative) -> NoncentralChi2At
    where
        df: "from 0.001 to 1e9" if is_tame(df);
        noncentrality: "at most 1e9" if noncentrality <= 1e9;
    {
        NoncentralChi2At(NoncentralGamma { shape: df * 0.5, mean: noncentrality * 0.5 })
    }
}

/// It holds the distribution of half the value.
#[derive(Clone, Copy)]
struct NoncentralChi2At<R>(NoncentralGamma<R>);

impl<R: Real> Family<R> for NoncentralChi2At<R> {
    const ITERATIVE: bool = true;

    #[inline(always)]
    fn support(self) -> (R, R) {
        (R::of(0.0), R::of(f64::INFINITY))
    }

    #[inline(always)]
    fn log_kernel(self, x: R) -> R {
        if const { R::LANE } {
            self.0.lane_log_density(unless_tiny(x * 0.5)) - ln_or_redo(x)
        } else {
            self.careful_log_prob(x)
        }
    }

    fn careful_log_prob(self, x: R) -> R {
        if x == 0.0 {
            weighted(self.0.shape - 1.0, ln(x)) - self.0.mean - LN_2
        } else {
            self.0.log_density(x * 0.5, ln(x) - LN_2) - ln(x)
        }
    }

    fn tails(self, x: R) -> Tails<R> {
        self.0.tails(x * 0.5, ln(x) - LN_2)
    }

    fn quantile(self, level: Level<R>) -> R {
        self.search_quantile(level, 2.0 * self.0.guess(level))
    }

    #[inline(always)]
    fn draw(self, source: &mut impl Source<R>) -> R {
        let draw = self.0.draw(source);
        rescue(draw.value_or_nan(), || exp(draw.ln())) * 2.0
    }

    fn entropy(self) -> R {
        entropy_over(&|t| (self.0.log_density(R::of(exp(t)), R::of(t)), R::of(t + LN_2)), self.0.around())
    }

    fn mean(self) -> R {
        (self.0.shape + self.0.mean) * 2.0
    }
}

impl Summary for NoncentralChi2At<f64> {
    fn moments(self) -> Moments {
        self.0.moments().affine(0.0, 2.0)
    }

    fn mode(self) -> f64 {
        if self.0.shape < 1.0 {
            0.0
        } else {
            summit(
                &|x| self.careful_log_prob(x),
                Around::new(self.mean(), self.moments().stddev).within(0.0, f64::INFINITY),
            )
        }
    }
}
