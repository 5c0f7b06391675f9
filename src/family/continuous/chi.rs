//! The χ distribution.

use crate::family::parts::powered_gamma::RootGamma;

crate::family! {
    /// The χ distribution: that of the length of a vector of `df` standard normal variables.
    ///
    /// It matches `scipy.stats.chi(df)`.
    ///
    /// ```
    /// use ndprob::prelude::*;
    ///
    /// let below: f64 = Chi::new(3.0)?.cdf(1.5)?.item()?;
    /// assert!((below - 0.47783281).abs() < 1e-8);
    /// # Ok::<(), ndprob::Error>(())
    /// ```
    pub struct Chi;

    /// From the degrees of freedom.
    fn new(df: Moderate) -> RootGamma {
        RootGamma::root(df * 0.5, R::of(0.5), R::of(1.0))
    }
}
