//! The chi-squared distribution.

use super::gamma::{GammaAt, half_of};

crate::family! {
    /// The chi-squared distribution, with density x^(df/2 − 1) exp(−x/2) / (2^(df/2) Γ(df/2)) for x ≥ 0.
    ///
    /// It matches `scipy.stats.chi2(df)`.
    ///
    /// ```
    /// use ndprob::prelude::*;
    ///
    /// let critical: f64 = Chi2::new(1.0)?.isf(0.05)?.item()?;
    /// assert!((critical - 3.841458820694124).abs() < 1e-12);
    /// # Ok::<(), ndprob::Error>(())
    /// ```
    pub struct Chi2;

    /// From the degrees of freedom, which need not be whole.
    fn new(df: Positive) -> GammaAt { GammaAt { concentration: half_of(df), rate: R::of(0.5), scale: R::of(1.0) } }
}
