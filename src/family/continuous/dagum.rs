//! Dagum's distribution.

use super::burr::BurrAt;

crate::family! {
    /// Dagum's distribution, with the lower tail (1 + (x / scale)^−concentration)^−power for x ≥ 0.
    ///
    /// It matches `scipy.stats.burr(concentration, power, scale=scale)`.
    ///
    /// ```
    /// use ndprob::prelude::*;
    ///
    /// let below: f64 = Dagum::new(2.0, 3.0, 1.5)?.cdf(1.0)?.item()?;
    /// assert!((below - 0.03703704).abs() < 1e-8);
    /// # Ok::<(), ndprob::Error>(())
    /// ```
    pub struct Dagum;

    /// From the scale and the two shapes.
    fn new(scale: Positive, concentration: Moderate, power: Moderate) -> BurrAt {
        BurrAt { scale, concentration: -concentration, alpha: power }
    }
}
