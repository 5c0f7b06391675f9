//! What the families of counts share: quantiles, entropies, and tails that are sums of probabilities.

use crate::family::{Family, Moments};
use crate::math::special::is_negligible;
use crate::math::{Level, Real, Tails, exp, is_finite, ln, ln_1p, normal_quantile, normal_tails, sqrt};
use crate::numeric::{discrete_entropy, smooth_sum};

/// The moments that tell a search or a sum where the mass is.
#[derive(Clone, Copy)]
pub(super) struct Outline {
    pub mean: f64,
    pub stddev: f64,
    pub skewness: f64,
}

impl Outline {
    /// All the moments, given the other two.
    pub fn moments(self, variance: f64, kurtosis: f64) -> Moments {
        Moments { stddev: self.stddev, ..Moments::new(self.mean, variance, self.skewness, kurtosis) }.unless_constant()
    }

    /// The quantile of `at`, by a search that starts from the Cornish–Fisher expansion.
    pub fn quantile<R: Real>(self, at: impl Family<R>, level: Level<R>) -> R {
        let z = normal_quantile(level.cast::<f64>());
        // Far out the correction would outgrow the term that it corrects.
        let correction = (self.skewness * (z * z - 1.0) / 6.0).max(-1.0 - z.abs()).min(1.0 + z.abs());
        at.search_quantile(level, self.mean + self.stddev * (z + correction))
    }

    /// The entropy of `at`, which must have one peak. It has no gradient.
    pub fn entropy<R: Real>(self, at: impl Family<R>) -> R {
        if R::DUAL {
            return R::of(f64::NAN);
        }
        let (low, high) = at.support();
        let log_prob = |k: f64| at.careful_log_prob(R::of(k)).get();
        R::of(discrete_entropy(&log_prob, (low.get(), high.get()), self.mean, self.stddev))
    }

    /// Whether the spread is so wide that the distribution is normal, and so narrow that floats cannot resolve it.
    pub fn is_beyond_summing(self) -> bool {
        self.stddev > 1e10 && self.mean > 1e11 * self.stddev
    }
}

/// The tails of a distribution that is as good as normal, from the deviance of a point.
pub(super) fn tails_from_deviance<R: Real>(deviance: R, upper: bool) -> Tails<R> {
    normal_tails(-sqrt(deviance) * std::f64::consts::SQRT_2).swapped_if(upper)
}

/// The logarithm of the total probability from `start` to `end`, either way, in bounded time.
///
/// `step(k)` is the probability of the value after `k` over that of `k`. `log_prob` must accept any real k.
#[inline(always)]
pub(super) fn log_mass<R: Real>(
    log_prob: &dyn Fn(f64) -> R,
    step: impl Fn(f64) -> R,
    (start, end): (f64, f64),
    stddev: f64,
) -> R {
    // Terms that still matter after this many change slowly enough for `smooth_sum`.
    const DIRECT: u32 = 4096;
    let (first, direction, length) = (log_prob(start), (end - start).signum(), (end - start).abs());
    if length == 0.0 {
        return first;
    }
    if first < -1e8 && length > f64::from(DIRECT) && step(start) < 1.0 {
        // The series is geometric to within 1 / |first|, and differences of such logarithms have few digits.
        return first - ln_1p(-step(start));
    }
    let (mut k, mut term, mut sum) = (start, R::of(1.0), R::of(1.0));
    for count in (1..=DIRECT).map(f64::from) {
        term = term * step(k);
        (k, sum) = (start + direction * count, sum + term);
        if !is_finite(sum) {
            // Only a spike at the end, from a concentration near underflow, towers so far over the rest.
            return log_prob(end);
        }
        if count >= length || is_negligible(term * count, sum) {
            return first + ln(sum);
        }
    }
    let width = stddev.min(k).min(1.0 / (step(k).get() - 1.0).abs()).max(f64::from(DIRECT));
    let sum = sum + smooth_sum(&|k| exp(log_prob(k) - first), k + direction, end, width);
    if is_finite(sum) { first + ln(sum) } else { log_prob(end) }
}

/// The tails, given the logarithm of one that is not close to 1.
pub(super) fn tails_from_log<R: Real>(upper: bool, log_tail: R) -> Tails<R> {
    Tails::from_smaller(upper, exp(log_tail), log_tail)
}
