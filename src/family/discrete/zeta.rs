//! The zeta distribution.

use super::zipf::ZipfAt;

crate::family! {
    /// The zeta distribution, with probability k^−power / ζ(power) for k = 1, 2, ….
    ///
    /// It matches `scipy.stats.zipf(power)`.
    ///
    /// ```
    /// use ndprob::prelude::*;
    ///
    /// let below: f64 = Zeta::new(2.0)?.cdf(3.0)?.item()?;
    /// assert!((below - 0.82745633).abs() < 1e-8);
    /// # Ok::<(), ndprob::Error>(())
    /// ```
    pub struct Zeta;

    /// From the power.
    fn new(power: Positive) -> ZipfAt
    where
        power: "above 1, and at most 1000" if power > 1.0 && power <= 1e3;
    {
        ZipfAt { count: R::of(f64::INFINITY), power }
    }
}
