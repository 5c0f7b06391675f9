//! The F distribution.

use super::beta::BetaAt;
use super::gamma::half_of;
use crate::family::{Family, Moments, Source, Summary, rescue};
use crate::math::special::{Standard, Standardized, beta_log_density, beta_quantile, beta_tails, ln_minus_digamma};
use crate::math::{
    Level, Real, Tails, beta_peak, exp, is_normal, ln, ln_ratio, max, recip, share_deviance, sqrt, square, weighted,
};

crate::family! {
    /// The F distribution, with density proportional to x^(df1/2 − 1) (1 + x · df1/df2)^(−(df1+df2)/2) for x ≥ 0.
    ///
    /// It matches `scipy.stats.f(df1, df2)`.
    ///
    /// ```
    /// use ndprob::prelude::*;
    ///
    /// let p_value: f64 = FisherSnedecor::new(2.0, 4.0)?.sf(6.0)?.item()?;
    /// assert!((p_value - 0.0625).abs() < 1e-15);
    /// # Ok::<(), ndprob::Error>(())
    /// ```
    pub struct FisherSnedecor;

    /// From the degrees of freedom of the numerator and of the denominator.
    fn new(df1: Positive, df2: Positive) -> FisherSnedecorAt { FisherSnedecorAt { a: half_of(df1), b: half_of(df2) } }
}

/// `x · a / b` is the odds of a beta variable with these concentrations.
#[derive(Clone, Copy)]
struct FisherSnedecorAt<R> {
    a: R,
    b: R,
}

impl<R: Real> FisherSnedecorAt<R> {
    /// `x · a / b`, or NaN if that or a step on the way leaves the normal range.
    #[inline(always)]
    fn odds(self, x: R) -> R {
        let ratio = self.a / self.b;
        if is_normal(ratio) & is_normal(x * ratio) { x * ratio } else { R::of(f64::NAN) }
    }

    /// The beta variable's value.
    fn share(self, x: R) -> Tails<R> {
        match self.odds(x) {
            odds if odds > 0.0 => Tails::new(odds / (odds + 1.0), recip(odds + 1.0)),
            _ => Tails::from_logit(ln(x) + ln_ratio(self.a, self.b)),
        }
    }

    /// `(top / a) / (bottom / b)`, or NaN if a step on the way leaves the normal range.
    #[inline(always)]
    fn scaled_ratio(self, top: R, bottom: R) -> R {
        let (numerator, denominator) = (top / self.a, bottom / self.b);
        let safe = is_normal(top) & is_normal(bottom) & is_normal(numerator) & is_normal(denominator);
        if safe { numerator / denominator } else { R::of(f64::NAN) }
    }
}

impl<R: Real> Family<R> for FisherSnedecorAt<R> {
    const ITERATIVE: bool = true;
    const STANDARD: Option<Standard> = Some(Standard::Beta);
    const NORMALIZER_USES: &[&str] = &["df1", "df2"];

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
        let odds = self.odds(x);
        let rest = recip(odds + 1.0);
        -share_deviance([self.a, self.b], [odds * rest, rest]) - ln(x)
    }

    fn careful_log_prob(self, x: R) -> R {
        // With df1 = 2 the density at 0 is 1, whatever df2 is.
        if x == 0.0 { weighted(self.a - 1.0, ln(x)) } else { beta_log_density(self.a, self.b, self.share(x)) - ln(x) }
    }

    fn tails(self, x: R) -> Tails<R> {
        beta_tails(self.a, self.b, self.share(x))
    }

    fn quantile(self, level: Level<R>) -> R {
        let share = beta_quantile(self.a.get(), self.b.get(), level.cast()).map(R::of);
        rescue(self.scaled_ratio(share.cdf, share.sf), || exp(share.log_cdf - share.log_sf - ln_ratio(self.a, self.b)))
    }

    #[inline(always)]
    fn to_standard(self, x: R) -> Standardized<R> {
        Standardized::beta_by_odds([self.a, self.b], self.odds(x))
    }

    #[inline(always)]
    fn at_standard(self, [x, y]: [R; 2], _: bool) -> R {
        self.scaled_ratio(x, y)
    }

    #[inline(always)]
    fn draw(self, source: &mut impl Source<R>) -> R {
        let (top, bottom) = (source.gamma_draw(self.a), source.gamma_draw(self.b));
        let quick = self.scaled_ratio(top.value_or_nan(), bottom.value_or_nan());
        rescue(quick, || exp(top.ln() - bottom.ln() - ln_ratio(self.a, self.b)))
    }

    #[inline(always)]
    fn entropy(self) -> R {
        let Self { a, b } = self;
        BetaAt { a, b }.entropy_base() + rescue(ln_minus_digamma(b) - ln_minus_digamma(a), || (a - b) / a / b)
    }

    fn mean(self) -> R {
        self.b / (self.b - 1.0)
    }
}

impl Summary for FisherSnedecorAt<f64> {
    fn moments(self) -> Moments {
        let Self { a, b } = self;
        // `a` times the squared coefficient of variation.
        let spread = a / (b - 2.0) + (b - 1.0) / (b - 2.0);
        let skewness = 2.0 * (2.0 * (a / (b - 3.0)) + (b - 1.0) / (b - 3.0)) / sqrt(spread) / sqrt(a);
        let kurtosis = 6.0
            * ((5.0 + 4.0 / (b - 3.0)) / (b - 4.0)
                + square((b - 1.0) / (b - 3.0)) * ((b - 3.0) / (b - 4.0)) / (a * spread));
        Moments::new(1.0, spread / a, skewness, kurtosis).affine(0.0, b / (b - 1.0)).finite_below(b)
    }

    fn mode(self) -> f64 {
        max(self.a - 1.0, 0.0) / self.a * (self.b / (self.b + 1.0))
    }
}
