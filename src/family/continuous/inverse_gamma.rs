//! The inverse gamma distribution.

use crate::family::{Family, Moments, Source, Summary, rescue};
use crate::math::special::{Standard, Standardized, gamma_quantile, gamma_tails, ln_minus_digamma};
use crate::math::{Level, Real, Tails, deviance, exp, gamma_peak, is_normal, ln, ln_ratio, sqrt};

crate::family! {
    /// The inverse gamma distribution, with density rate^a x^(−a−1) exp(−rate / x) / Γ(a) for x > 0, where a is the
    /// concentration. It is the reciprocal of a [`Gamma`](crate::Gamma) variable with the same parameters.
    ///
    /// It matches `scipy.stats.invgamma(concentration, scale=rate)`.
    ///
    /// ```
    /// use ndprob::prelude::*;
    ///
    /// assert_eq!(InverseGamma::new(3.0, 5.0)?.mean()?.item()?, 2.5);
    /// # Ok::<(), ndprob::Error>(())
    /// ```
    pub struct InverseGamma;

    /// From the concentration and the rate of the reciprocal.
    fn new(concentration: Positive, rate: Positive) -> InverseGammaAt { InverseGammaAt { concentration, rate } }
}

#[derive(Clone, Copy)]
struct InverseGammaAt<R> {
    concentration: R,
    rate: R,
}

impl<R: Real> Family<R> for InverseGammaAt<R> {
    const ITERATIVE: bool = true;
    const STANDARD: Option<Standard> = Some(Standard::Gamma);
    const NORMALIZER_USES: &[&str] = &["concentration"];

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
        -deviance(self.concentration, self.rate / x) - ln(x)
    }

    fn careful_log_prob(self, x: R) -> R {
        let (a, y) = (self.concentration, self.rate / x);
        if x == 0.0 {
            R::of(f64::NEG_INFINITY)
        } else if y < R::TINY {
            a * (ln_ratio(self.rate, x) - ln(a) + 1.0) - ln(x) + self.log_normalizer()
        } else {
            self.log_kernel(x) + self.log_normalizer()
        }
    }

    #[inline(always)]
    fn tails(self, x: R) -> Tails<R> {
        gamma_tails(self.concentration, self.rate / x, ln_ratio(self.rate, x)).swapped()
    }

    fn quantile(self, level: Level<R>) -> R {
        let (y, ln_y) = gamma_quantile(self.concentration.get(), level.swapped().cast());
        if is_normal(y) { self.rate / y } else { exp(ln(self.rate) - ln_y) }
    }

    #[inline(always)]
    fn to_standard(self, x: R) -> Standardized<R> {
        Standardized::gamma(self.concentration, self.rate / x).decreasing_if(true)
    }

    #[inline(always)]
    fn at_standard(self, [y, _]: [R; 2], _: bool) -> R {
        self.rate / y
    }

    #[inline(always)]
    fn draw(self, source: &mut impl Source<R>) -> R {
        let draw = source.gamma_draw(self.concentration);
        rescue(self.rate / draw.value_or_nan(), || exp(ln(self.rate) - draw.ln()))
    }

    #[inline(always)]
    fn entropy(self) -> R {
        let a = self.concentration;
        ln_ratio(self.rate, a) + (a + 1.0) * ln_minus_digamma(a) - gamma_peak(a)
    }

    fn mean(self) -> R {
        self.rate / (self.concentration - 1.0)
    }
}

impl Summary for InverseGammaAt<f64> {
    fn moments(self) -> Moments {
        let a = self.concentration;
        let kurtosis = (30.0 + 24.0 / (a - 3.0)) / (a - 4.0);
        let over_mean = Moments::new(1.0, 1.0 / (a - 2.0), 4.0 * sqrt(a - 2.0) / (a - 3.0), kurtosis);
        over_mean.affine(0.0, self.rate / (a - 1.0)).finite_below(a)
    }

    fn mode(self) -> f64 {
        self.rate / (self.concentration + 1.0)
    }
}
