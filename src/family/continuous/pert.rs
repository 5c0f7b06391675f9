//! The PERT distribution.

use super::beta::BetaAt;
use crate::family::parts::span::Span;
use crate::family::{Family, Moments, Source, Summary};
use crate::math::special::{Standard, Standardized, beta_quantile, beta_tails};
use crate::math::{Level, Real, Tails, ln, ln_beta, min, weighted};

crate::family! {
    /// The PERT distribution, which is a beta distribution from low to high whose mean is (low + 4 peak + high) / 6.
    ///
    /// It matches `scipy.stats.beta(1 + 4 * (peak - low) / (high - low), 1 + 4 * (high - peak) / (high - low), low,
    /// high - low)`.
    ///
    /// ```
    /// use ndprob::prelude::*;
    ///
    /// let below: f64 = Pert::new(1.0, 5.0, 2.0)?.cdf(3.0)?.item()?;
    /// assert!((below - 0.81250000).abs() < 1e-8);
    /// # Ok::<(), ndprob::Error>(())
    /// ```
    pub struct Pert;

    /// From the least, the greatest and the likeliest value.
    fn new(low: Finite, high: Finite, peak: Finite) -> PertAt
    where
        high: "greater than low" if high > low;
        peak: "between low and high" if low <= peak && peak <= high;
    {
        PertAt { span: Span { low, high }, peak }
    }
}

#[derive(Clone, Copy)]
struct PertAt<R> {
    span: Span<R>,
    peak: R,
}

impl<R: Real> PertAt<R> {
    #[inline(always)]
    fn shares(self, x: R) -> [R; 2] {
        [self.span.share(self.span.low, x), self.span.share(x, self.span.high)]
    }

    #[inline(always)]
    fn beta(self) -> BetaAt<R> {
        let [below, above] = self.shares(self.peak);
        BetaAt { a: below * 4.0 + 1.0, b: above * 4.0 + 1.0 }
    }
}

impl<R: Real> Family<R> for PertAt<R> {
    const ITERATIVE: bool = true;
    const STANDARD: Option<Standard> = Some(Standard::Beta);
    const NORMALIZER_USES: &[&str] = &["low", "high", "peak"];

    #[inline(always)]
    fn support(self) -> (R, R) {
        (self.span.low, self.span.high)
    }

    #[inline(always)]
    fn log_normalizer(self) -> R {
        -ln_beta(self.beta().a, self.beta().b) - self.span.ln_width()
    }

    #[inline(always)]
    fn log_kernel(self, x: R) -> R {
        let (Span { low, high }, [below, above]) = (self.span, self.shares(self.peak));
        (weighted(below, self.span.ln_share(low, x)) + weighted(above, self.span.ln_share(x, high))) * 4.0
    }

    fn tails(self, x: R) -> Tails<R> {
        beta_tails(self.beta().a, self.beta().b, self.span.tails(x))
    }

    fn quantile(self, level: Level<R>) -> R {
        let share = beta_quantile(self.beta().a.get(), self.beta().b.get(), level.cast()).map(R::of);
        let upper = share.sf < share.cdf;
        self.span.inward(upper, share.swapped_if(upper).cdf, || share.swapped_if(upper).log_cdf)
    }

    #[inline(always)]
    fn to_standard(self, x: R) -> Standardized<R> {
        Standardized::beta([self.beta().a, self.beta().b], self.shares(x))
    }

    #[inline(always)]
    fn at_standard(self, [below, above]: [R; 2], _: bool) -> R {
        self.span.inward(above < below, min(below, above), || ln(min(below, above)))
    }

    #[inline(always)]
    fn draw(self, source: &mut impl Source<R>) -> R {
        let (below, above) = self.beta().draw_shares(source);
        self.span.inward(above < below, min(below, above), || ln(min(below, above)))
    }

    #[inline(always)]
    fn entropy(self) -> R {
        self.beta().entropy() + self.span.ln_width()
    }

    fn mean(self) -> R {
        self.span.low / 6.0 + self.span.high / 6.0 + self.peak / 1.5
    }
}

impl Summary for PertAt<f64> {
    fn moments(self) -> Moments {
        let Moments { stddev, skewness, kurtosis, .. } = self.beta().moments();
        Moments::from_stddev(self.mean(), self.span.high * stddev - self.span.low * stddev, skewness, kurtosis)
    }

    fn mode(self) -> f64 {
        self.peak
    }
}
