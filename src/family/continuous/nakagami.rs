//! The Nakagami distribution.

use crate::family::parts::powered_gamma::RootGamma;

crate::family! {
    /// The Nakagami distribution: that of the square root of a gamma variable with this concentration and the mean
    /// scale².
    ///
    /// It matches `scipy.stats.nakagami(concentration, scale=scale)`.
    ///
    /// ```
    /// use ndprob::prelude::*;
    ///
    /// let below: f64 = Nakagami::new(1.5, 2.0)?.cdf(1.0)?.item()?;
    /// assert!((below - 0.13861492).abs() < 1e-8);
    /// # Ok::<(), ndprob::Error>(())
    /// ```
    pub struct Nakagami;

    /// From the concentration (or shape) and the root mean square.
    fn new(concentration: Moderate, scale: Positive) -> RootGamma {
        RootGamma::root(concentration, concentration, scale)
    }
}
