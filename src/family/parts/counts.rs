//! What the families of counts share: quantiles, entropies, and tails that are sums of probabilities.

use super::integrals::from_smaller_side;
use crate::family::{Family, Moments};
use crate::math::special::is_negligible;
use crate::math::{Level, Real, Tails, exp, ln, normal_quantile};
use crate::numeric::{discrete_entropy, log_series};

/// The moments that tell a search or a sum where the mass is.
#[derive(Clone, Copy)]
pub(crate) struct Outline {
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

    /// The entropy of `at`, which must start at 0 and have one peak. It has no gradient.
    pub fn entropy<R: Real>(self, at: impl Family<R>) -> R {
        if R::DUAL {
            return R::of(f64::NAN);
        }
        let log_prob = |k: f64| at.careful_log_prob(R::of(k)).get();
        R::of(discrete_entropy(&log_prob, at.support().1.get(), self.mean, self.stddev))
    }
}

/// The logarithm of the sum of `terms` probabilities over the first of them, unless that would take long.
///
/// `step(j)` is the ratio of term j + 1 to term j.
#[inline(always)]
pub(crate) fn log_short_sum<R: Real>(step: impl Fn(f64) -> R, terms: f64) -> Option<R> {
    // More steps than this cost as much as the quadrature that the callers fall back on.
    const MOST: u32 = 512;
    if terms > f64::from(MOST) && step(f64::from(MOST / 2)) > 0.92 {
        return None;
    }
    let (mut term, mut sum) = (R::of(1.0), R::of(1.0));
    for count in (1..=MOST).map(f64::from) {
        if count >= terms || is_negligible(term * count, sum) {
            return Some(ln(sum));
        }
        term = term * step(count - 1.0);
        sum = sum + term;
    }
    None
}

/// The tails, given the logarithm of one that is not close to 1.
pub(crate) fn tails_from_log<R: Real>(upper: bool, log_tail: R) -> Tails<R> {
    Tails::from_smaller(upper, exp(log_tail), log_tail)
}

/// The tails at `k` of a count from 0 with one peak, which `k` has reached if `is_past_peak`.
pub(crate) fn summed_tails<R: Real>(log_prob: &dyn Fn(f64) -> R, k: f64, is_past_peak: bool) -> Tails<R> {
    from_smaller_side(is_past_peak, &|upper| {
        if upper { log_series(log_prob, k + 1.0, f64::INFINITY) } else { log_series(log_prob, k, 0.0) }
    })
}

/// The likeliest of the whole numbers within 2 of `near`.
pub(crate) fn likeliest(at: impl Family<f64>, near: f64) -> f64 {
    let candidates = (-2..=2).map(|step| near + f64::from(step)).filter(|&k| at.contains(k));
    candidates.max_by(|&a, &b| at.careful_log_prob(a).total_cmp(&at.careful_log_prob(b))).unwrap_or(near)
}
