//! The noncentral Student's t distribution.

use crate::family::parts::integrals::{entropy_over, from_smaller_side, is_within, product_moments};
use crate::family::parts::noncentral_t as series;
use crate::family::parts::range::plain_tails;
use crate::family::parts::studentized::Divisor;
use crate::family::{Family, Moments, Source, Summary};
use crate::math::{
    LN_SQRT_2PI, Level, Real, Tails, abs, asinh, exp, exp_m1, ln_cosh, ln_ratio, normal_tails, sinh, sqrt,
};
use crate::numeric::{Around, log_integral, summit};

crate::family! {
    /// The noncentral Student's t distribution: that of (Z + noncentrality) / √(χ² / df), where Z is standard normal.
    ///
    /// It matches `scipy.stats.nct(df, noncentrality)`.
    ///
    /// ```
    /// use ndprob::prelude::*;
    ///
    /// let below: f64 = NoncentralT::new(5.0, 1.0)?.cdf(1.5)?.item()?;
    /// assert!((below - 0.64962080).abs() < 1e-8);
    /// # Ok::<(), ndprob::Error>(())
    /// ```
    pub struct NoncentralT;

    /// From the degrees of freedom and the mean of the numerator.
    fn new(df: Positive, noncentrality: Finite) -> NoncentralTAt
    where
        df: "from 0.05 to 1e9" if is_within(df, 0.05, 1e9);
        noncentrality: "at most 1e6 in size" if abs(noncentrality) <= 1e6;
    {
        NoncentralTAt { divisor: Divisor(df * 0.5), centre: noncentrality }
    }
}

#[derive(Clone, Copy)]
struct NoncentralTAt<R> {
    divisor: Divisor<R>,
    centre: R,
}

impl<R: Real> NoncentralTAt<R> {
    /// `ln E exp(log(Z, ln S))` over the S, where Z is the score that would give `x`.
    fn log_mean(self, x: R, log: &dyn Fn(R, R) -> R) -> R {
        let (Self { divisor, centre }, around) = (self, self.divisor.around(x.get(), self.centre.get()));
        let origin = ln_ratio(abs(centre), abs(x));
        let at = |score: R, ln_s: R| log(score, ln_s) + divisor.log_kernel(ln_s);
        let integral = if abs(centre) > 4.0 && x * centre > 0.0 && abs(origin - around.anchor) < 1.0 {
            // Measured from where the score is 0, it does not cancel.
            let around = Around { anchor: around.anchor - origin.get(), ..around };
            log_integral(&|t| at(centre * exp_m1(t), origin + t), around)
        } else {
            log_integral(&|t| at(x * exp(t / 2.0) * exp(t / 2.0) - centre, R::of(t)), around)
        };
        integral + divisor.log_normalizer()
    }

    /// The log-density of asinh(x), and the logarithm of the slope of x in that. Past `FAR` the tail is a pure power.
    fn at_angle(self, t: f64) -> (R, R) {
        const FAR: f64 = 200.0;
        let beyond = (self.divisor.0 * 2.0 + 1.0) * (t.abs() - FAR).max(0.0);
        (self.careful_log_prob(R::of(sinh(t.clamp(-FAR, FAR)))) - beyond + ln_cosh(t), R::of(ln_cosh(t)))
    }

    /// Where the density of asinh(x) lies.
    fn around(self) -> Around {
        let centre = self.centre.get();
        Around::new(asinh(centre), sqrt(1.0 / (1.0 + centre * centre) + 0.25 / self.divisor.0.get()).min(1.0))
    }
}

impl<R: Real> Family<R> for NoncentralTAt<R> {
    const ITERATIVE: bool = true;

    #[inline(always)]
    fn log_kernel(self, x: R) -> R {
        if const { R::LANE } { R::of(f64::NAN) } else { self.careful_log_prob(x) }
    }

    fn careful_log_prob(self, x: R) -> R {
        let by_series = series::log_density(self.divisor.0, self.centre, x);
        by_series.unwrap_or_else(|| self.log_mean(x, &|z, ln_s| ln_s - z * (z * 0.5)) - LN_SQRT_2PI)
    }

    fn tails(self, x: R) -> Tails<R> {
        let by_series = || R::of(series::outer_tail(self.divisor.0.get(), self.centre.get(), x.get()));
        plain_tails(x >= 0.0, by_series).unwrap_or_else(|| {
            from_smaller_side(x > self.centre, &|upper| {
                self.log_mean(x, &|z, _| normal_tails(if upper { -z } else { z }).log_cdf)
            })
        })
    }

    fn quantile(self, level: Level<R>) -> R {
        self.search_quantile(level, self.divisor.guess([self.centre.get(), 1.0], level.cast()))
    }

    #[inline(always)]
    fn draw(self, source: &mut impl Source<R>) -> R {
        (source.normal() + self.centre) * self.divisor.draw_reciprocal(source)
    }

    fn entropy(self) -> R {
        entropy_over(&|t| self.at_angle(t), self.around())
    }

    fn mean(self) -> R {
        self.centre * self.divisor.reciprocal_mean()
    }
}

impl Summary for NoncentralTAt<f64> {
    fn moments(self) -> Moments {
        product_moments(Moments::new(self.centre, 1.0, 0.0, 0.0), self.divisor.reciprocal_moments())
            .two_sided_below(2.0 * self.divisor.0)
    }

    fn mode(self) -> f64 {
        sinh(summit(&|t| self.careful_log_prob(sinh(t)), self.around()))
    }
}
