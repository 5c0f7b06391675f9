//! The beta distribution.

use crate::family::{Chance, Family, Moments, Source, Summary, rescue};
use crate::kernel::sample_log_methods;
use crate::math::special::{
    Standard, Standardized, beta_log_density, beta_quantile, beta_tails, ln_beta, ln_minus_digamma,
};
use crate::math::{
    Level, Real, Tails, beta_peak, clamp, ln, ln_1p_ratio, ln_inverse_beta_quickly, ln_or_redo, min, one_minus, select,
    share_deviance, sigmoid, softplus, sqrt, weighted,
};

crate::family! {
    /// The beta distribution, with density x^(a−1) (1 − x)^(b−1) / B(a, b) on [0, 1], where a is `concentration1` and b is
    /// `concentration0`.
    ///
    /// It matches `scipy.stats.beta(concentration1, concentration0)`.
    ///
    /// ```
    /// use ndprob::prelude::*;
    ///
    /// assert_eq!(Beta::new(1.0, 3.0)?.mean()?.item()?, 0.25);
    /// # Ok::<(), ndprob::Error>(())
    /// ```
    pub struct Beta;

    /// From the pseudo-counts of ones and of zeros.
    fn new(concentration1: Positive, concentration0: Positive) -> BetaAt { BetaAt { a: concentration1, b: concentration0 } }

    /// From the mean and the total concentration a + b.
    fn from_mean(mean: Probability, concentration: Positive) -> BetaAt
    where mean: "strictly between 0 and 1" if mean * concentration > 0.0 && one_minus(mean) * concentration > 0.0;
    { BetaAt { a: mean * concentration, b: one_minus(mean) * concentration } }
}

sample_log_methods!(Beta);

#[derive(Clone, Copy)]
pub(crate) struct BetaAt<R> {
    pub a: R,
    pub b: R,
}

impl<R: Real> BetaAt<R> {
    /// A draw and its complement, each to full relative accuracy.
    #[inline(always)]
    pub fn draw_shares(self, source: &mut impl Source<R>) -> (R, R) {
        let (first, second) = (source.gamma_draw(self.a), source.gamma_draw(self.b));
        let (x, y) = (first.value_or_nan() * 0.5, second.value_or_nan() * 0.5);
        let logit = || first.ln() - second.ln();
        (rescue(x / (x + y), || sigmoid(logit())), rescue(y / (x + y), || sigmoid(-logit())))
    }

    /// The mean and its complement.
    pub fn mean_shares(self) -> (R, R) {
        let larger = if self.a < self.b { self.b } else { self.a };
        let (a, b) = (self.a / larger, self.b / larger);
        (a / (a + b), b / (a + b))
    }

    /// The terms that the entropies of the beta and F distributions share.
    #[inline(always)]
    pub fn entropy_base(self) -> R {
        #[inline(always)]
        fn scaled_gap<R: Real>(shape: R) -> R {
            // The product has reached its limits long before these bounds.
            let shape = clamp(shape, 1e-100, 1e100);
            shape * ln_minus_digamma(shape)
        }
        scaled_gap(self.a) + scaled_gap(self.b) - scaled_gap(self.a + self.b) - beta_peak(self.a, self.b)
    }
}

impl<R: Real> Family<R> for BetaAt<R> {
    const ITERATIVE: bool = true;
    const STANDARD: Option<Standard> = Some(Standard::Beta);
    // In f32 the separated form cancels too much at ordinary parameters.
    const SEPARABLE: bool = !R::SINGLE;
    const NORMALIZER_USES: &[&str] = &["concentration1", "concentration0", "mean", "concentration"];

    #[inline(always)]
    fn support(self) -> (R, R) {
        (R::of(0.0), R::of(1.0))
    }

    #[inline(always)]
    fn log_normalizer(self) -> R {
        beta_peak(self.a, self.b)
    }

    #[inline(always)]
    fn log_kernel(self, x: R) -> R {
        -share_deviance([self.a, self.b], [x, one_minus(x)]) - ln(x * one_minus(x))
    }

    #[inline(always)]
    fn separable_normalizer(self) -> R {
        ln_inverse_beta_quickly(self.a, self.b)
    }

    #[inline(always)]
    fn coefficients(self, normalizer: R) -> [R; 3] {
        [normalizer, self.a - 1.0, self.b - 1.0]
    }

    #[inline(always)]
    fn statistics(x: R) -> [R; 2] {
        [ln_or_redo(x), ln_or_redo(one_minus(x))]
    }

    fn careful_log_prob(self, x: R) -> R {
        let (Self { a, b }, at) = (self, Chance::from_probs(x));
        if x == 0.0 || x == 1.0 {
            weighted(a - 1.0, at.ln_p) + weighted(b - 1.0, at.ln_q) - ln_beta(a, b)
        } else {
            beta_log_density(a, b, at.as_tails()) - at.ln_p - at.ln_q
        }
    }

    fn tails(self, x: R) -> Tails<R> {
        beta_tails(self.a, self.b, Chance::from_probs(x).as_tails())
    }

    fn quantile(self, level: Level<R>) -> R {
        R::of(beta_quantile(self.a.get(), self.b.get(), level.cast()).cdf)
    }

    #[inline(always)]
    fn to_standard(self, x: R) -> Standardized<R> {
        Standardized::beta([self.a, self.b], [x, one_minus(x)])
    }

    #[inline(always)]
    fn at_standard(self, [x, y]: [R; 2], _: bool) -> R {
        select(y < x, one_minus(y), x)
    }

    #[inline(always)]
    fn draw(self, source: &mut impl Source<R>) -> R {
        self.draw_shares(source).0
    }

    #[inline(always)]
    fn draw_log(self, source: &mut impl Source<R>) -> R {
        let first = source.log_gamma(self.a);
        -softplus(source.log_gamma(self.b) - first)
    }

    #[inline(always)]
    fn entropy(self) -> R {
        let Self { a, b } = self;
        let gaps = ln_minus_digamma(a + b) * 2.0 - ln_minus_digamma(a) - ln_minus_digamma(b);
        self.entropy_base() - ln_1p_ratio(a, b) - ln_1p_ratio(b, a) + rescue(gaps, || R::of(f64::NEG_INFINITY))
    }

    fn mean(self) -> R {
        self.a / (self.a + self.b)
    }
}

impl Summary for BetaAt<f64> {
    fn moments(self) -> Moments {
        let (total, (p, q)) = (min(self.a + self.b, f64::MAX), self.mean_shares());
        let (tilt, shrink) = ((self.b - self.a) / sqrt(self.a) / sqrt(self.b), (total + 1.0) / (total + 2.0));
        Moments::new(
            p,
            p * q / (total + 1.0),
            2.0 * tilt * shrink / sqrt(total + 1.0),
            6.0 * (tilt * tilt * shrink - 1.0) / (total + 3.0),
        )
    }

    fn mode(self) -> f64 {
        let Self { a, b } = self;
        if a > 1.0 && b > 1.0 { 1.0 / (1.0 + (b - 1.0) / (a - 1.0)) } else { f64::from(a > b) }
    }
}
