//! The inverse Gaussian distribution.

use crate::family::{Family, Moments, Source, Summary, rescue};
use crate::math::special::{erfcx_decline, gamma_tails};
use crate::math::{
    LN_SQRT_2PI, Level, Real, Tails, abs, erfcx, exp, half_normal_quantile, is_finite, ln, ln_ratio, max,
    normal_quantile, recip, sqrt, square,
};
use std::f64::consts::{FRAC_1_SQRT_2, LN_2};

crate::family! {
    /// The inverse Gaussian (or Wald) distribution, with density √(λ / 2πx³) exp(−λ (x − mean)² / (2 mean² x)) for
    /// x > 0, where λ is the concentration.
    ///
    /// It matches `scipy.stats.invgauss(mean / concentration, scale=concentration)`.
    ///
    /// ```
    /// use ndprob::prelude::*;
    ///
    /// assert_eq!(InverseGaussian::new(2.0, 4.0)?.variance()?.item()?, 2.0);
    /// # Ok::<(), ndprob::Error>(())
    /// ```
    pub struct InverseGaussian;

    /// From the mean and the concentration (or shape).
    fn new(mean: Positive, concentration: Positive) -> InverseGaussianAt { InverseGaussianAt { mean, concentration } }
}

#[derive(Clone, Copy)]
pub(super) struct InverseGaussianAt<R> {
    pub mean: R,
    pub concentration: R,
}

impl<R: Real> InverseGaussianAt<R> {
    /// `√(λ / x)`, and that times `x / mean − 1`, whose square is a chi-squared variable.
    #[inline(always)]
    fn scores(self, x: R) -> (R, R) {
        let (root, offset) = (sqrt(self.concentration) / sqrt(x), x - self.mean);
        let score = rescue(root * (offset / self.mean), || {
            let size = exp(ln(abs(offset)) - ln(self.mean) + ln_ratio(self.concentration, x) * 0.5);
            if offset < 0.0 { -size } else { size }
        });
        (root, score)
    }

    /// The factor above 1 by which both values with the score ±`z` differ from the mean.
    #[inline(always)]
    fn stretch(self, z: R) -> R {
        let w = self.mean / self.concentration * (z * z * 0.5);
        w + 1.0 + sqrt(w) * sqrt(w + 2.0)
    }
}

impl<R: Real> Family<R> for InverseGaussianAt<R> {
    const ITERATIVE: bool = true;
    const NORMALIZER_USES: &[&str] = &["concentration"];

    #[inline(always)]
    fn support(self) -> (R, R) {
        (R::of(0.0), R::of(f64::INFINITY))
    }

    #[inline(always)]
    fn contains(self, x: R) -> bool {
        (x > 0.0) & is_finite(x)
    }

    #[inline(always)]
    fn log_normalizer(self) -> R {
        ln(self.concentration) * 0.5 - LN_SQRT_2PI
    }

    #[inline(always)]
    fn log_kernel(self, x: R) -> R {
        let (_, score) = self.scores(x);
        score * (score * -0.5) - ln(x) * 1.5
    }

    #[inline(always)]
    fn tails(self, x: R) -> Tails<R> {
        let (root, score) = self.scores(x);
        let (half_gap, low) = (root * FRAC_1_SQRT_2, score * FRAC_1_SQRT_2);
        let (middle, high, exponent) = (low + half_gap, low + half_gap * 2.0, -(low * low));
        if !is_finite(exponent) {
            return Tails::certain(low > 0.0);
        }
        let (upper, factor, scale) = if half_gap < max(middle, R::of(1.0)) * 0.01 {
            // The difference of two erfcx would cancel, so its derivative is integrated by a four-point Gaussian rule.
            let pair = |node: f64| erfcx_decline(middle - half_gap * node) + erfcx_decline(middle + half_gap * node);
            let sum = pair(0.339_981_043_584_856_26) * 0.652_145_154_862_546_1
                + pair(0.861_136_311_594_052_6) * 0.347_854_845_137_453_85;
            (true, sum * 0.5, Some(half_gap))
        } else if low > 0.0 {
            (true, (erfcx(low) - erfcx(high)) * 0.5, None)
        } else {
            (false, (erfcx(-low) + erfcx(high)) * 0.5, None)
        };
        let (tail, log_tail) = (factor * exp(exponent), ln(factor) + exponent);
        let (tail, log_tail) = scale.map_or((tail, log_tail), |scale| (tail * scale, log_tail + ln(scale)));
        Tails::from_smaller(upper, tail, log_tail)
    }

    fn quantile(self, level: Level<R>) -> R {
        let z = normal_quantile(level);
        let normal = if z > 0.0 { self.mean * self.stretch(z) } else { self.mean / self.stretch(z) };
        // Both the normal limit and Lévy's, which has no drift, lie above the quantile.
        let normal = normal.get() / (1.0 + (self.mean / self.concentration).get().min(1.0) * 0.5);
        let levy = self.concentration / square(half_normal_quantile(-level.log_cdf()));
        self.search_quantile(level, if normal > 0.0 { levy.get().min(normal) } else { levy.get() })
    }

    /// The method of Michael, Schucany and Haas (1976).
    #[inline(always)]
    fn draw(self, source: &mut impl Source<R>) -> R {
        let (z, uniform) = (source.normal(), source.uniform());
        let stretch = self.stretch(z);
        let x = if uniform * (stretch + 1.0) < 1.0 { self.mean * stretch } else { self.mean / stretch };
        if is_finite(stretch) { x } else { rescue(R::of(f64::NAN), || self.concentration / (z * z)) }
    }

    fn entropy(self) -> R {
        // E ln X is ln mean − eˣ E₁(x), and E₁(x) is the limit of Q(a, x) / a.
        const SHAPE: f64 = 1e-20;
        let (x, ln_x) = (self.concentration / self.mean * 2.0, ln_ratio(self.concentration, self.mean) + LN_2);
        let shortfall = if x > 1e8 { recip(x) } else { exp(gamma_tails(R::of(SHAPE), x, ln_x).log_sf + x) / SHAPE };
        (ln(self.mean) - shortfall) * 1.5 - self.log_normalizer() + 0.5
    }

    fn mean(self) -> R {
        self.mean
    }
}

impl Summary for InverseGaussianAt<f64> {
    fn moments(self) -> Moments {
        let Self { mean, concentration } = self;
        let (ratio, root) = (mean / concentration, sqrt(mean) / sqrt(concentration));
        let variance = if ratio.is_normal() { mean * ratio * mean } else { square(mean * root) };
        Moments { stddev: mean * root, ..Moments::new(mean, variance, 3.0 * root, 15.0 * ratio) }
    }

    fn mode(self) -> f64 {
        let k = 1.5 * (self.mean / self.concentration);
        if k > 1e9 { self.concentration / 3.0 } else { self.mean / (sqrt(1.0 + k * k) + k) }
    }
}
