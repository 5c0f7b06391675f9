//! The asymmetric Laplace distribution.

use crate::family::parts::two_piece::{Half, TwoPiece};
use crate::family::{Moments, Placement, Source, Summary};
use crate::math::{Real, Tails, ln, recip};

crate::family! {
    /// The asymmetric Laplace distribution, which is exponential on each side of loc. The scale is divided by the
    /// asymmetry above loc, and multiplied by it below.
    ///
    /// It matches `scipy.stats.laplace_asymmetric(asymmetry, loc, scale)`.
    ///
    /// ```
    /// use ndprob::prelude::*;
    ///
    /// let below: f64 = AsymmetricLaplace::new(1.0, 2.0, 0.5)?.cdf(3.0)?.item()?;
    /// assert!((below - 0.51477547).abs() < 1e-8);
    /// # Ok::<(), ndprob::Error>(())
    /// ```
    pub struct AsymmetricLaplace;

    /// From the mode, the scale and the asymmetry, which is 1 for a Laplace distribution.
    fn new(loc: Finite, scale: Positive, asymmetry: Moderate) -> AsymmetricLaplaceAt {
        TwoPiece { placement: Placement { loc, scale }, skew: recip(asymmetry), half: UnitExponential }
    }
}

type AsymmetricLaplaceAt<R> = TwoPiece<R, UnitExponential>;

#[derive(Clone, Copy)]
struct UnitExponential;

impl<R: Real> Half<R> for UnitExponential {
    const ITERATIVE: bool = false;

    #[inline(always)]
    fn ln_peak(self) -> R {
        R::of(0.0)
    }

    #[inline(always)]
    fn fall(self, z: R, _: R) -> R {
        z
    }

    #[inline(always)]
    fn tails(self, z: R, _: R) -> Tails<R> {
        Tails::from_log_sf(-z)
    }

    #[inline(always)]
    fn quantile(self, log_sf: R) -> (R, R) {
        (-log_sf, ln(-log_sf))
    }

    #[inline(always)]
    fn draw(self, source: &mut impl Source<R>) -> (R, R) {
        self.quantile(-source.exponential())
    }

    #[inline(always)]
    fn entropy(self) -> R {
        R::of(1.0)
    }

    fn moment(self, order: f64) -> R {
        R::of((1..=order as u8).map(f64::from).product())
    }
}

impl Summary for AsymmetricLaplaceAt<f64> {
    fn moments(self) -> Moments {
        self.moments_below(f64::INFINITY)
    }

    fn mode(self) -> f64 {
        self.placement.loc
    }
}
