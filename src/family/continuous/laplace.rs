//! The Laplace distribution.

use crate::family::{Family, Moments, Placement, Summary};
use crate::math::{Level, Real, Tails, abs, exp, ln};
use std::f64::consts::LN_2;

crate::family! {
    /// The Laplace distribution, with density exp(−|z|) / (2 scale), where z = (x − loc) / scale.
    ///
    /// It matches `scipy.stats.laplace(loc, scale)`.
    ///
    /// ```
    /// use ndprob::prelude::*;
    ///
    /// assert_eq!(Laplace::new(1.0, 3.0)?.variance()?.item()?, 18.0);
    /// # Ok::<(), ndprob::Error>(())
    /// ```
    pub struct Laplace;

    /// From the centre and the scale.
    fn new(loc: Finite, scale: Positive) -> LaplaceAt { LaplaceAt(Placement { loc, scale }) }
}

#[derive(Clone, Copy)]
struct LaplaceAt<R>(Placement<R>);

impl<R: Real> Family<R> for LaplaceAt<R> {
    const NORMALIZER_USES: &[&str] = &["scale"];

    #[inline(always)]
    fn log_normalizer(self) -> R {
        -ln(self.0.scale) - LN_2
    }

    #[inline(always)]
    fn log_kernel(self, x: R) -> R {
        -abs(self.0.standardize(x))
    }

    #[inline(always)]
    fn tails(self, x: R) -> Tails<R> {
        let z = self.0.standardize(x);
        let depth = if z > 0.0 { -z } else { z };
        Tails::from_smaller(z > 0.0, exp(depth) * 0.5, depth - LN_2)
    }

    #[inline(always)]
    fn quantile(self, level: Level<R>) -> R {
        self.0.place(level.signed(-level.ln_twice_smaller()))
    }

    #[inline(always)]
    fn pivot(self, x: R) -> R {
        self.0.standardize(x)
    }

    #[inline(always)]
    fn entropy(self) -> R {
        ln(self.0.scale) + (1.0 + LN_2)
    }

    fn mean(self) -> R {
        self.0.loc
    }
}

impl Summary for LaplaceAt<f64> {
    fn moments(self) -> Moments {
        self.0.moments(0.0, 2.0, 0.0, 3.0)
    }

    fn mode(self) -> f64 {
        self.0.loc
    }
}
