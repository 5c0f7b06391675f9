//! The beta prime distribution.

use super::beta::BetaAt;
use crate::family::parts::integrals::{product_moments, reciprocal_gamma_moments};
use crate::family::parts::range::{scaled_exp, unless_tiny};
use crate::family::{Family, Moments, Source, Summary, rescue};
use crate::math::special::{Standard, Standardized, beta_log_density, beta_quantile, beta_tails, ln_minus_digamma};
use crate::math::{Level, Real, Tails, beta_peak, ln, ln_ratio, recip, share_deviance, sqrt, weighted};

crate::family! {
    /// The beta prime distribution: that of the odds of a beta variable, times a scale.
    ///
    /// It matches `scipy.stats.betaprime(concentration1, concentration0, scale=scale)`.
    ///
    /// ```
    /// use ndprob::prelude::*;
    ///
    /// let below: f64 = BetaPrime::new(2.0, 3.0, 1.5)?.cdf(1.0)?.item()?;
    /// assert!((below - 0.52480000).abs() < 1e-8);
    /// # Ok::<(), ndprob::Error>(())
    /// ```
    pub struct BetaPrime;

    /// From the beta variable's concentrations, and the scale.
    fn new(concentration1: Moderate, concentration0: Moderate, scale: Positive) -> BetaPrimeAt {
        BetaPrimeAt { a: concentration1, b: concentration0, scale }
    }
}

#[derive(Clone, Copy)]
struct BetaPrimeAt<R> {
    a: R,
    b: R,
    scale: R,
}

/// The beta variable's value, for the odds `x / scale`.
pub(super) fn share_of<R: Real>(x: R, scale: R) -> Tails<R> {
    match x / scale {
        odds if odds > 1e-300 && odds < 1e300 => Tails::new(odds / (odds + 1.0), recip(odds + 1.0)),
        _ => Tails::from_logit(ln(x) - ln(scale)),
    }
}

impl<R: Real> Family<R> for BetaPrimeAt<R> {
    const ITERATIVE: bool = true;
    const STANDARD: Option<Standard> = Some(Standard::Beta);
    const NORMALIZER_USES: &[&str] = &["concentration1", "concentration0"];

    #[inline(always)]
    fn support(self) -> (R, R) {
        (R::of(0.0), R::of(f64::INFINITY))
    }

    #[inline(always)]
    fn log_normalizer(self) -> R {
        beta_peak(self.a, self.b)
    }

    #[inline(always)]
    fn log_kernel(self, x: R) -> R {
        let odds = unless_tiny(x / self.scale);
        let rest = unless_tiny(recip(odds + 1.0));
        -share_deviance([self.a, self.b], [odds * rest, rest]) - ln(x)
    }

    fn careful_log_prob(self, x: R) -> R {
        let Self { a, b, scale } = self;
        if x == 0.0 {
            weighted(a - 1.0, ln(x)) + ln_ratio(b, scale)
        } else {
            beta_log_density(a, b, share_of(x, scale)) - ln(x)
        }
    }

    fn tails(self, x: R) -> Tails<R> {
        beta_tails(self.a, self.b, share_of(x, self.scale))
    }

    fn quantile(self, level: Level<R>) -> R {
        let share = beta_quantile(self.a.get(), self.b.get(), level.cast()).map(R::of);
        rescue(self.scale * (unless_tiny(share.cdf) / unless_tiny(share.sf)), || {
            scaled_exp(self.scale, share.log_cdf - share.log_sf)
        })
    }

    #[inline(always)]
    fn to_standard(self, x: R) -> Standardized<R> {
        Standardized::beta_by_odds([self.a, self.b], x / self.scale)
    }

    #[inline(always)]
    fn at_standard(self, [x, y]: [R; 2], _: bool) -> R {
        self.scale * (x / y)
    }

    #[inline(always)]
    fn draw(self, source: &mut impl Source<R>) -> R {
        let (top, bottom) = (source.gamma_draw(self.a), source.gamma_draw(self.b));
        rescue(self.scale * unless_tiny(top.value_or_nan() / bottom.value_or_nan()), || {
            scaled_exp(self.scale, top.ln() - bottom.ln())
        })
    }

    #[inline(always)]
    fn entropy(self) -> R {
        let Self { a, b, scale } = self;
        BetaAt { a, b }.entropy_base() + ln_minus_digamma(b) - ln_minus_digamma(a) + ln_ratio(a, b) + ln(scale)
    }

    fn mean(self) -> R {
        self.scale * self.a / (self.b - 1.0)
    }
}

impl Summary for BetaPrimeAt<f64> {
    fn moments(self) -> Moments {
        let Self { a, b, scale } = self;
        product_moments(Moments::new(a, a, 2.0 / sqrt(a), 6.0 / a), reciprocal_gamma_moments(b))
            .affine(0.0, scale / b)
            .finite_below(b)
    }

    fn mode(self) -> f64 {
        self.scale * ((self.a - 1.0).max(0.0) / (self.b + 1.0))
    }
}
