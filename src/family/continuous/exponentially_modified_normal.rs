//! The exponentially modified normal distribution.

use crate::family::parts::integrals::{entropy_over, from_smaller_side};
use crate::family::parts::range::plain_tails;
use crate::family::{Family, Moments, Placement, Source, Summary};
use crate::math::special::{erfcx_decline, first_float, ln_normal_mass, short_mean};
use crate::math::{
    LN_SQRT_2PI, Level, Real, Tails, erfcx, exp, ln, ln_1m_exp, ln_add_exp, ln_ratio, max, normal_quantile,
    normal_tails, one_minus, recip, select, sqrt, square,
};
use crate::numeric::Around;
use std::f64::consts::FRAC_1_SQRT_2;

crate::family! {
    /// The exponentially modified normal distribution: that of the sum of a normal and an exponential variable.
    ///
    /// It matches `scipy.stats.exponnorm(1 / (scale * rate), loc, scale)`.
    ///
    /// ```
    /// use ndprob::prelude::*;
    ///
    /// let below: f64 = ExponentiallyModifiedNormal::new(1.0, 2.0, 0.5)?.cdf(3.0)?.item()?;
    /// assert!((below - 0.53807942).abs() < 1e-8);
    /// # Ok::<(), ndprob::Error>(())
    /// ```
    pub struct ExponentiallyModifiedNormal;

    /// From the normal variable's mean and standard deviation, and the exponential one's rate.
    fn new(loc: Finite, scale: Positive, rate: Positive) -> ExponentiallyModifiedNormalAt
    where
        rate: "such that rate times scale is from 1e-15 to 1e15" if rate * scale >= 1e-15 && rate * scale <= 1e15;
    {
        ExponentiallyModifiedNormalAt { placement: Placement { loc, scale }, rate: rate * scale }
    }
}

#[derive(Clone, Copy)]
struct ExponentiallyModifiedNormalAt<R> {
    placement: Placement<R>,
    /// In units of the scale.
    rate: R,
}

impl<R: Real> ExponentiallyModifiedNormalAt<R> {
    /// The chance that the normal part is below `z`, and the sum above it, as `factor · exp(−depth)`. That is the density over
    /// the rate.
    #[inline(always)]
    fn crossing(self, z: R) -> (R, R) {
        let (k, is_below) = (self.rate, z < self.rate);
        let gap = select(is_below, k - z, z - k);
        let scaled = erfcx(gap * FRAC_1_SQRT_2) * 0.5;
        let factor = select(is_below, scaled, one_minus(scaled * exp(gap * gap * -0.5)));
        (factor, select(is_below, z * (z * 0.5), k * (z - k * 0.5)))
    }

    #[inline(always)]
    fn ln_crossing(self, z: R) -> R {
        let (factor, depth) = self.crossing(z);
        ln(factor) - depth
    }

    /// The logarithm of Φ(z) less that chance, in forms that do not cancel.
    fn ln_below(self, z: R) -> R {
        let (k, start) = (self.rate, -z * FRAC_1_SQRT_2);
        if z > k * 0.5 {
            let outside = normal_tails(z - k).log_cdf + ln_1m_exp(-k * (z - k * 0.5));
            return ln_add_exp(ln_normal_mass(z - k, k, ln(k)), outside);
        }
        let step = k * FRAC_1_SQRT_2;
        if k < max(-z, R::of(1.0)) * 0.2 {
            ln(short_mean(|share| erfcx_decline(start + step * share)) * step * 0.5) - z * (z * 0.5)
        } else if z < 0.0 {
            ln((erfcx(start) - erfcx(start + step)) * 0.5) - z * (z * 0.5)
        } else {
            ln(normal_tails(z).cdf - exp(self.ln_crossing(z)))
        }
    }

    fn tails_by_logs(self, z: R) -> Tails<R> {
        if z < -1e100 {
            return normal_tails(z);
        }
        let above = || ln_add_exp(normal_tails(z).log_sf, self.ln_crossing(z));
        from_smaller_side((z - 0.1) * self.rate > 0.5, &|upper| if upper { above() } else { self.ln_below(z) })
    }

    fn standard(self) -> Self {
        Self { placement: Placement { loc: R::of(0.0), scale: R::of(1.0) }, ..self }
    }
}

impl<R: Real> Family<R> for ExponentiallyModifiedNormalAt<R> {
    const ITERATIVE: bool = true;
    const NORMALIZER_USES: &[&str] = &["scale", "rate"];

    #[inline(always)]
    fn log_normalizer(self) -> R {
        ln_ratio(self.rate, self.placement.scale)
    }

    #[inline(always)]
    fn log_kernel(self, x: R) -> R {
        self.ln_crossing(self.placement.standardize(x))
    }

    #[inline(always)]
    fn tails(self, x: R) -> Tails<R> {
        let z = self.placement.standardize(x);
        let sf = || {
            let (factor, depth) = self.crossing(z);
            normal_tails(z).sf + factor * exp(-depth)
        };
        plain_tails(true, sf).unwrap_or_else(|| self.tails_by_logs(z))
    }

    fn quantile(self, level: Level<R>) -> R {
        let (z, k) = (normal_quantile(level).get(), self.rate.get());
        let wait = -level.log_sf().get() / k;
        self.placement.place(
            self.standard().search_quantile(level, if z > k { wait + k / 2.0 } else { z + wait.max(1.0 / (1.0 + k)) }),
        )
    }

    #[inline(always)]
    fn draw(self, source: &mut impl Source<R>) -> R {
        self.placement.place(source.normal() + source.exponential() / self.rate)
    }

    fn entropy(self) -> R {
        entropy_over(&|z| (self.ln_crossing(R::of(z)) + ln(self.rate), R::of(0.0)), Around::new(0.0, 1.0))
            + ln(self.placement.scale)
    }

    fn mean(self) -> R {
        self.placement.place(recip(self.rate))
    }
}

impl Summary for ExponentiallyModifiedNormalAt<f64> {
    fn moments(self) -> Moments {
        let share = 1.0 / (1.0 + square(self.rate));
        self.placement.moments(
            1.0 / self.rate,
            1.0 + 1.0 / square(self.rate),
            2.0 * share * sqrt(share),
            6.0 * share * share,
        )
    }

    fn mode(self) -> f64 {
        // There the density of the normal part equals that of the sum.
        self.placement.place(
            first_float(0.0, 10.0, &|z| self.ln_crossing(z) + ln(self.rate) >= -z * z / 2.0 - LN_SQRT_2PI)
                .min(1.0 / self.rate),
        )
    }
}
