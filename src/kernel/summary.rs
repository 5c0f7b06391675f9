//! Moments and modes.

use super::Family;
use super::family::{log_prob_anywhere, quantile_anywhere};
use super::numeric::numeric_moments;
use crate::law::Statistic;
use crate::math::{Level, Side, square};

/// The first four moments of a distribution.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Moments {
    /// The mean.
    pub mean: f64,
    /// The variance.
    pub variance: f64,
    /// The standard deviation, which can be finite where the variance overflows.
    pub stddev: f64,
    /// The third standardised moment.
    pub skewness: f64,
    /// The excess kurtosis.
    pub kurtosis: f64,
}

type Expectation<'e> = dyn Fn(&dyn Fn(f64) -> f64) -> f64 + 'e;

impl Moments {
    /// The moments with this mean, variance, skewness and excess kurtosis.
    #[inline]
    pub fn new(mean: f64, variance: f64, skewness: f64, kurtosis: f64) -> Self {
        Self { mean, variance, stddev: variance.sqrt(), skewness, kurtosis }
    }

    /// [`new`](Self::new) with the standard deviation in place of the variance.
    #[inline]
    pub fn from_stddev(mean: f64, stddev: f64, skewness: f64, kurtosis: f64) -> Self {
        Self { mean, variance: stddev * stddev, stddev, skewness, kurtosis }
    }

    /// The moments under an expectation operator.
    pub(crate) fn numeric(expect: &Expectation<'_>) -> Self {
        let mean = expect(&|x| x);
        let variance = expect(&|x| square(x - mean));
        let standard = |x: f64| (x - mean) / variance.sqrt();
        let skewness = expect(&|x| standard(x) * square(standard(x)));
        Self::new(mean, variance, skewness, expect(&|x| square(square(standard(x)))) - 3.0)
    }

    /// From the means of the first four powers.
    pub(crate) fn from_raw([mean, second, third, fourth]: [f64; 4]) -> Self {
        let variance = second - mean * mean;
        let skewness = (third - mean * (3.0 * variance + mean * mean)) / variance / variance.sqrt();
        let central = fourth - mean * (4.0 * third - mean * (6.0 * variance + 3.0 * mean * mean));
        Self::new(mean, variance, skewness, central / variance / variance - 3.0)
    }

    /// [`finite_below`](Self::finite_below) for two heavy tails. An odd moment that diverges is undefined, and so is all
    /// that is centred on one.
    pub(crate) fn two_sided_below(self, limit: f64) -> Self {
        let (own, defined) =
            (self.finite_below(limit), |order: f64, value: f64| if limit > order { value } else { f64::NAN });
        let [mean, variance, stddev] = [own.mean, own.variance, own.stddev].map(|value| defined(1.0, value));
        Self { mean, variance, stddev, skewness: defined(3.0, own.skewness), ..own }
    }

    /// The moments of `loc + scale · X`, for a positive scale.
    #[inline]
    #[must_use]
    pub fn affine(self, loc: f64, scale: f64) -> Self {
        Self {
            mean: loc + scale * self.mean,
            variance: scale * self.variance * scale,
            stddev: scale * self.stddev,
            ..self
        }
    }

    /// The field that `statistic` names, or else the variance.
    #[inline(always)]
    pub(super) fn pick(self, statistic: Statistic) -> f64 {
        match statistic {
            Statistic::Mean => self.mean,
            Statistic::Stddev => self.stddev,
            Statistic::Skewness => self.skewness,
            Statistic::Kurtosis => self.kurtosis,
            _ => self.variance,
        }
    }

    /// Marks the standardised moments as undefined if the variance is 0, as it is at a degenerate parameter.
    pub(crate) fn unless_constant(self) -> Self {
        if self.stddev == 0.0 { Self { skewness: f64::NAN, kurtosis: f64::NAN, ..self } } else { self }
    }

    /// For a heavy upper tail whose moments exist only below order `limit`: a mean or variance that diverges is ∞, and
    /// a standardised moment is ∞ if only its numerator diverges and NaN otherwise.
    #[inline]
    #[must_use]
    pub fn finite_below(self, limit: f64) -> Self {
        let plain = |order: f64, value: f64| if limit > order { value } else { f64::INFINITY };
        let standardised = |order: f64, value: f64| if limit > 2.0 { plain(order, value) } else { f64::NAN };
        Self {
            mean: plain(1.0, self.mean),
            variance: plain(2.0, self.variance),
            stddev: plain(2.0, self.stddev),
            skewness: standardised(3.0, self.skewness),
            kurtosis: standardised(4.0, self.kurtosis),
        }
    }
}

/// A family's moments and mode, in `f64`. An empty `impl` finds them numerically.
pub trait Summary: Family<f64> {
    /// The moments. The default integrates over quantiles, and judges from the far tails which moments diverge.
    fn moments(self) -> Moments {
        numeric_moments(self)
    }

    /// A point where the density is greatest. The default searches for it, and assumes a single peak.
    fn mode(self) -> f64 {
        // Narrowing a grid of levels works on any scale, and passes the flat steps of a discrete quantile.
        let at = |level: f64| quantile_anywhere(self, Level::new(level, Side::CDF));
        let (mut low, mut high, mut best) = (0.0, 1.0, 0.5);
        for _ in 0..12 {
            let step = (high - low) / 32.0;
            let heights =
                (0..=32).map(|i| low + step * f64::from(i)).map(|level| (log_prob_anywhere(self, at(level)), level));
            best = heights.max_by(|a, b| a.0.total_cmp(&b.0)).map_or(best, |(_, level)| level);
            (low, high) = (f64::max(best - step, 0.0), f64::min(best + step, 1.0));
        }
        at(best)
    }
}
