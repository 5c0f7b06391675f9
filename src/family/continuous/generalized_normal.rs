//! The generalised normal (or exponential power) distribution.

use crate::family::parts::gamma_steps::ln_gamma_ratio;
use crate::family::parts::range::scaled_exp;
use crate::family::parts::two_piece::{Half, TwoPiece};
use crate::family::{Moments, Placement, Source, Summary};
use crate::math::special::{gamma_quantile, gamma_tails, ln_gamma_1p};
use crate::math::{Level, Real, Side, Tails, exp, recip};

crate::family! {
    /// The generalised normal (or exponential power) distribution, with density in proportion to exp(−|(x − loc) /
    /// scale|^power).
    ///
    /// It matches `scipy.stats.gennorm(power, loc, scale)`.
    ///
    /// ```
    /// use ndprob::prelude::*;
    ///
    /// let below: f64 = GeneralizedNormal::new(1.0, 2.0, 1.5)?.cdf(3.0)?.item()?;
    /// assert!((below - 0.88759124).abs() < 1e-8);
    /// # Ok::<(), ndprob::Error>(())
    /// ```
    pub struct GeneralizedNormal;

    /// From the centre, the scale and the power, which is 2 for a normal distribution.
    fn new(loc: Finite, scale: Positive, power: Moderate) -> GeneralizedNormalAt {
        TwoPiece { placement: Placement { loc, scale }, skew: R::of(1.0), half: PowerDecay(power) }
    }
}

type GeneralizedNormalAt<R> = TwoPiece<R, PowerDecay<R>>;

/// A distance whose power is a gamma variable.
#[derive(Clone, Copy)]
struct PowerDecay<R>(R);

impl<R: Real> PowerDecay<R> {
    #[inline(always)]
    fn root(self, ln_gamma: R) -> (R, R) {
        (exp(ln_gamma / self.0), ln_gamma / self.0)
    }
}

impl<R: Real> Half<R> for PowerDecay<R> {
    #[inline(always)]
    fn ln_peak(self) -> R {
        -ln_gamma_1p(recip(self.0))
    }

    #[inline(always)]
    fn fall(self, _: R, ln_z: R) -> R {
        exp(self.0 * ln_z)
    }

    fn tails(self, z: R, ln_z: R) -> Tails<R> {
        let fall = self.fall(z, ln_z);
        if fall < 1e-17 && z < 0.4 && self.0 > 0.1 {
            self.level_tails(z, ln_z)
        } else {
            gamma_tails(recip(self.0), fall, self.0 * ln_z)
        }
    }

    fn quantile(self, log_sf: R) -> (R, R) {
        let ln_gamma = if log_sf == 0.0 {
            f64::NEG_INFINITY
        } else {
            gamma_quantile(1.0 / self.0.get(), Level::new(log_sf.get(), Side::LOG_SF)).1
        };
        self.root(R::of(ln_gamma))
    }

    #[inline(always)]
    fn draw(self, source: &mut impl Source<R>) -> (R, R) {
        self.root(source.log_gamma(recip(self.0)))
    }

    fn entropy(self) -> R {
        recip(self.0) - self.ln_peak()
    }

    fn moment(self, order: f64) -> R {
        exp(ln_gamma_ratio(recip(self.0), recip(self.0) * order))
    }
}

impl Summary for GeneralizedNormalAt<f64> {
    fn moments(self) -> Moments {
        // The kurtosis is finite long after the fourth moment has overflowed.
        let [second, fourth] = [2.0, 4.0].map(|order| ln_gamma_ratio(1.0 / self.half.0, order / self.half.0));
        Moments::from_stddev(
            self.placement.loc,
            scaled_exp(self.placement.scale, second / 2.0),
            0.0,
            exp(fourth - 2.0 * second) - 3.0,
        )
    }

    fn mode(self) -> f64 {
        self.placement.loc
    }
}
