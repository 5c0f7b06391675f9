//! Burr's type XII distribution.

use crate::family::parts::gamma_steps::ln_gamma_ratio;
use crate::family::parts::power::root_moments;
use crate::family::parts::range::{scaled_exp, unless_tiny};
use crate::family::{Family, Moments, Source, Summary, rescue};
use crate::math::{
    EULER_GAMMA, Level, Real, Side, Tails, abs, digamma, exp, ln, ln_1m_exp, ln_1p, ln_ratio, ln_ratio_or_redo, recip,
    select, softplus, weighted,
};

crate::family! {
    /// Burr's type XII distribution, with the upper tail (1 + (x / scale)^concentration)^−alpha for x ≥ 0.
    ///
    /// It matches `scipy.stats.burr12(concentration, alpha, scale=scale)`.
    ///
    /// ```
    /// use ndprob::prelude::*;
    ///
    /// let below: f64 = Burr::new(2.0, 3.0, 1.5)?.cdf(1.0)?.item()?;
    /// assert!((below - 0.16194752).abs() < 1e-8);
    /// # Ok::<(), ndprob::Error>(())
    /// ```
    pub struct Burr;

    /// From the scale and the two shapes.
    fn new(scale: Positive, concentration: Moderate, alpha: Moderate) -> BurrAt {
        BurrAt { scale, concentration, alpha }
    }
}

/// A negative concentration gives the reciprocal of the variable, which is Dagum's distribution.
#[derive(Clone, Copy)]
pub(super) struct BurrAt<R> {
    pub scale: R,
    pub concentration: R,
    pub alpha: R,
}

/// ln (x / scale)^concentration, whose softplus is the hazard over `alpha`.
#[inline(always)]
fn log_odds_at<R: Real>(alpha: R, level: Level<R>) -> R {
    let softened = -level.log_sf() / alpha;
    rescue(softened + ln_1m_exp(-unless_tiny(softened)), || level.log_hazard() - ln(alpha))
}

impl<R: Real> Family<R> for BurrAt<R> {
    const NORMALIZER_USES: &[&str] = &["scale", "concentration", "alpha", "power"];

    #[inline(always)]
    fn support(self) -> (R, R) {
        (R::of(0.0), R::of(f64::INFINITY))
    }

    #[inline(always)]
    fn log_normalizer(self) -> R {
        ln_ratio_or_redo(abs(self.concentration) * self.alpha, self.scale)
    }

    #[inline(always)]
    fn log_kernel(self, x: R) -> R {
        let (c, log) = (self.concentration, ln_ratio_or_redo(x, self.scale));
        let is_above = (log > 0.0) == (c > 0.0);
        let (power, depth) = (select(is_above, -c * self.alpha, c) - 1.0, select(is_above, -c, c) * log);
        weighted(power, log) - (self.alpha + 1.0) * ln_1p(exp(depth))
    }

    #[inline(always)]
    fn tails(self, x: R) -> Tails<R> {
        let log_odds = self.concentration * ln_ratio(x, self.scale);
        let hazard =
            rescue(unless_tiny(self.alpha * unless_tiny(softplus(log_odds))), || exp(ln(self.alpha) + log_odds));
        Tails::from_hazard(hazard, rescue(ln(unless_tiny(hazard)), || ln(self.alpha) + log_odds))
            .swapped_if(self.concentration < 0.0)
    }

    #[inline(always)]
    fn quantile(self, level: Level<R>) -> R {
        let level = if self.concentration < 0.0 { level.swapped() } else { level };
        scaled_exp(self.scale, log_odds_at(self.alpha, level) / self.concentration)
    }

    #[inline(always)]
    fn draw(self, source: &mut impl Source<R>) -> R {
        let level = Level::new(-source.exponential(), Side::LOG_SF);
        scaled_exp(self.scale, log_odds_at(self.alpha, level) / self.concentration)
    }

    #[inline(always)]
    fn entropy(self) -> R {
        let harmonic = digamma(self.alpha + 1.0) + EULER_GAMMA;
        (recip(self.alpha) - harmonic) / self.concentration + harmonic + 1.0 - self.log_normalizer()
    }

    fn mean(self) -> R {
        let t = recip(self.concentration);
        scaled_exp(self.scale, ln_gamma_ratio(R::of(1.0), t) + ln_gamma_ratio(self.alpha, -t))
    }
}

impl Summary for BurrAt<f64> {
    fn moments(self) -> Moments {
        let Self { scale, concentration: c, alpha } = self;
        root_moments(c, &|t| ln_gamma_ratio(1.0, t) + ln_gamma_ratio(alpha, -t), &|level| log_odds_at(alpha, level))
            .affine(0.0, scale)
            .finite_below(if c > 0.0 { c * alpha } else { -c })
    }

    fn mode(self) -> f64 {
        let c = self.concentration;
        let odds = (c - 1.0) / (c * self.alpha + 1.0);
        if odds > 0.0 { scaled_exp(self.scale, ln(odds) / c) } else { 0.0 }
    }
}
