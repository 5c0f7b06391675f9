//! The gamma distribution.

use crate::family::{Family, Moments, Source, Summary, rescue};
use crate::kernel::sample_log_methods;
use crate::math::special::{Standard, Standardized, gamma_entropy, gamma_quantile, gamma_tails};
use crate::math::{
    LN_SQRT_2PI, Level, Real, Tails, deviance, exp, gamma_peak, is_normal, ln, ln_or_redo, max, recip, sqrt,
    stirling_remainder, weighted,
};

crate::family! {
    /// The gamma distribution, with density rate^a x^(a−1) exp(−rate · x) / Γ(a) for x ≥ 0, where a is the concentration.
    ///
    /// It matches `scipy.stats.gamma(concentration, scale=1 / rate)`.
    ///
    /// ```
    /// use ndprob::prelude::*;
    ///
    /// let d = Gamma::new(3.0, 2.0)?;
    /// assert_eq!(d.mean()?, Gamma::from_scale(3.0, 0.5)?.mean()?);
    /// # Ok::<(), ndprob::Error>(())
    /// ```
    pub struct Gamma;

    /// From the concentration (or shape) and the rate.
    fn new(concentration: Positive, rate: Positive) -> GammaAt { GammaAt { concentration, rate, scale: R::of(1.0) } }

    /// From the concentration and the scale, which is the reciprocal of the rate.
    fn from_scale(concentration: Positive, scale: Positive) -> GammaAt {
        GammaAt { concentration, rate: R::of(1.0), scale }
    }
}

sample_log_methods!(Gamma);

/// The concentration that goes with `df` degrees of freedom. It stays positive when the half underflows.
#[inline(always)]
pub(crate) fn half_of<R: Real>(df: R) -> R {
    if df * 0.5 > 0.0 { df * 0.5 } else { df }
}

/// One of `rate` and `scale` is 1, so that neither is inverted and rounded.
#[derive(Clone, Copy)]
pub(super) struct GammaAt<R> {
    pub concentration: R,
    pub rate: R,
    pub scale: R,
}

impl<R: Real> GammaAt<R> {
    #[inline(always)]
    fn standardize(self, x: R) -> R {
        x * self.rate / self.scale
    }

    #[inline(always)]
    fn ln_rate(self) -> R {
        ln(self.rate) - ln(self.scale)
    }
}

impl<R: Real> Family<R> for GammaAt<R> {
    const ITERATIVE: bool = true;
    const STANDARD: Option<Standard> = Some(Standard::Gamma);
    // In f32 the separated form cancels too much at ordinary parameters.
    const SEPARABLE: bool = !R::SINGLE;
    const NORMALIZER_USES: &[&str] = &["concentration", "df"];

    #[inline(always)]
    fn support(self) -> (R, R) {
        (R::of(0.0), R::of(f64::INFINITY))
    }

    #[inline(always)]
    fn log_normalizer(self) -> R {
        gamma_peak(self.concentration)
    }

    #[inline(always)]
    fn log_kernel(self, x: R) -> R {
        -deviance(self.concentration, self.standardize(x)) - ln(x)
    }

    #[inline(always)]
    fn separable_normalizer(self) -> R {
        // Γ(a) = Γ(a + 1) / a, which is in the range of Stirling's remainder.
        let a = self.concentration;
        ln_or_redo(a * recip(a + 1.0) * a) * 0.5 - stirling_remainder(a + 1.0) + (1.0 - LN_SQRT_2PI)
    }

    #[inline(always)]
    fn coefficients(self, normalizer: R) -> [R; 3] {
        let (a, rate) = (self.concentration, self.rate / self.scale);
        [a.times_plus(ln_or_redo(rate * recip(a + 1.0)) + 1.0, normalizer), a - 1.0, -rate]
    }

    #[inline(always)]
    fn statistics(x: R) -> [R; 2] {
        [ln_or_redo(x), x]
    }

    fn careful_log_prob(self, x: R) -> R {
        let (a, y) = (self.concentration, self.standardize(x));
        if y >= R::TINY {
            self.log_kernel(x) + self.log_normalizer()
        } else {
            weighted(a - 1.0, ln(x) + self.ln_rate() - ln(a)) + self.ln_rate() - ln(a) + a - y + self.log_normalizer()
        }
    }

    #[inline(always)]
    fn tails(self, x: R) -> Tails<R> {
        let y = self.standardize(x);
        gamma_tails(self.concentration, y, if is_normal(y) { ln(y) } else { ln(x) + self.ln_rate() })
    }

    fn quantile(self, level: Level<R>) -> R {
        let (y, ln_y) = gamma_quantile(self.concentration.get(), level.cast());
        if is_normal(y) { self.scale * y / self.rate } else { exp(-self.ln_rate() + ln_y) }
    }

    #[inline(always)]
    fn to_standard(self, x: R) -> Standardized<R> {
        Standardized::gamma(self.concentration, self.standardize(x))
    }

    #[inline(always)]
    fn at_standard(self, [y, _]: [R; 2], _: bool) -> R {
        self.scale * y / self.rate
    }

    #[inline(always)]
    fn draw(self, source: &mut impl Source<R>) -> R {
        let draw = source.gamma_draw(self.concentration);
        // A product lets a constant rate be inverted once. The reciprocal of a huge rate loses at most two bits.
        let quick = draw.value_or_nan() * (self.scale / self.rate);
        rescue(quick, || rescue(draw.value_or_nan() * self.scale / self.rate, || exp(draw.ln() - self.ln_rate())))
    }

    #[inline(always)]
    fn draw_log(self, source: &mut impl Source<R>) -> R {
        source.log_gamma(self.concentration) - self.ln_rate()
    }

    #[inline(always)]
    fn entropy(self) -> R {
        gamma_entropy(self.concentration) - self.ln_rate()
    }

    fn mean(self) -> R {
        self.concentration * self.scale / self.rate
    }
}

impl Summary for GammaAt<f64> {
    fn moments(self) -> Moments {
        let a = self.concentration;
        let stretch = |x: f64| x * self.scale / self.rate;
        Moments { stddev: stretch(sqrt(a)), ..Moments::new(stretch(a), stretch(stretch(a)), 2.0 / sqrt(a), 6.0 / a) }
    }

    fn mode(self) -> f64 {
        max(self.concentration - 1.0, 0.0) * self.scale / self.rate
    }
}
