//! Stacy's generalised gamma distribution.

use crate::family::parts::powered_gamma::PoweredGamma;
use crate::math::abs;

crate::family! {
    /// Stacy's generalised gamma distribution: that of scale · G^(1 / power), where G is a gamma variable with this
    /// concentration.
    ///
    /// It matches `scipy.stats.gengamma(concentration, power, scale=scale)`.
    ///
    /// ```
    /// use ndprob::prelude::*;
    ///
    /// let below: f64 = GeneralizedGamma::new(2.0, 1.5, 0.7)?.cdf(3.0)?.item()?;
    /// assert!((below - 0.55231285).abs() < 1e-8);
    /// # Ok::<(), ndprob::Error>(())
    /// ```
    pub struct GeneralizedGamma;

    /// From the scale, the concentration and a power of either sign.
    fn new(scale: Positive, concentration: Moderate, power: Finite) -> GeneralizedGammaAt
    where
        power: "from 1e-9 to 1e15 in size" if abs(power) >= 1e-9 && abs(power) <= 1e15;
    {
        PoweredGamma { shape: concentration, rate: R::of(1.0), scale, power }
    }
}

type GeneralizedGammaAt<R> = PoweredGamma<R, false>;
