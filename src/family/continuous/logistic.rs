//! The logistic distribution.

use crate::family::{Family, Moments, Placement, Summary};
use crate::math::{Level, Real, Tails, exp, ln, ln_1p};
use std::f64::consts::PI;

crate::family! {
    /// The logistic distribution, with density e^−z / (scale (1 + e^−z)²), where z = (x − loc) / scale.
    ///
    /// It matches `scipy.stats.logistic(loc, scale)`.
    ///
    /// ```
    /// use ndprob::prelude::*;
    ///
    /// assert_eq!(Logistic::new(1.0, 3.0)?.cdf(1.0)?.item()?, 0.5);
    /// # Ok::<(), ndprob::Error>(())
    /// ```
    pub struct Logistic;

    /// From the centre and the scale.
    fn new(loc: Finite, scale: Positive) -> LogisticAt { LogisticAt(Placement { loc, scale }) }
}

#[derive(Clone, Copy)]
struct LogisticAt<R>(Placement<R>);

impl<R: Real> Family<R> for LogisticAt<R> {
    const NORMALIZER_USES: &[&str] = &["scale"];

    #[inline(always)]
    fn log_normalizer(self) -> R {
        -ln(self.0.scale)
    }

    #[inline(always)]
    fn log_kernel(self, x: R) -> R {
        let z = self.0.standardize(x);
        let depth = if z > 0.0 { -z } else { z };
        depth - ln_1p(exp(depth)) * 2.0
    }

    #[inline(always)]
    fn tails(self, x: R) -> Tails<R> {
        Tails::from_logit(self.0.standardize(x))
    }

    #[inline(always)]
    fn quantile(self, level: Level<R>) -> R {
        self.0.place(level.logit())
    }

    #[inline(always)]
    fn pivot(self, x: R) -> R {
        self.0.standardize(x)
    }

    #[inline(always)]
    fn entropy(self) -> R {
        ln(self.0.scale) + 2.0
    }

    fn mean(self) -> R {
        self.0.loc
    }
}

impl Summary for LogisticAt<f64> {
    fn moments(self) -> Moments {
        self.0.moments(0.0, PI * PI / 3.0, 0.0, 1.2)
    }

    fn mode(self) -> f64 {
        self.0.loc
    }
}
