//! The Maxwell distribution.

use crate::family::parts::powered_gamma::RootGamma;

crate::family! {
    /// The Maxwell distribution: that of the length of a vector of three centred normal variables.
    ///
    /// It matches `scipy.stats.maxwell(scale=scale)`.
    ///
    /// ```
    /// use ndprob::prelude::*;
    ///
    /// let below: f64 = Maxwell::new(2.0)?.cdf(3.0)?.item()?;
    /// assert!((below - 0.47783281).abs() < 1e-8);
    /// # Ok::<(), ndprob::Error>(())
    /// ```
    pub struct Maxwell;

    /// From the standard deviation of each of the three.
    fn new(scale: Positive) -> RootGamma {
        RootGamma::root(R::of(1.5), R::of(0.5), scale)
    }
}
