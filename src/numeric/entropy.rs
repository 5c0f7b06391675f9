//! The entropy of a count, whose values may be more than could be visited.

use super::gauss_legendre;
use crate::math::special::is_negligible;
use crate::math::{LN_SQRT_2PI, exp, exp_m1, floor, ln, weighted};

/// How many terms beside an end of the support are added one by one, since the terms may be singular just past it.
const MARGIN: f64 = 128.0;

/// A log-probability that accepts any real k in the support.
type LogProb<'f> = &'f dyn Fn(f64) -> f64;

/// `−p ln p` times `exp(log_weight)`, which may be far from underflow when p is not.
fn term(log: f64, log_weight: f64) -> f64 {
    weighted(exp(log + log_weight), -log)
}

/// The entropy of a distribution with one peak on the whole numbers up to `last`, in bounded time.
#[inline]
pub(crate) fn discrete_entropy(log_prob: LogProb<'_>, last: f64, mean: f64, stddev: f64) -> f64 {
    if stddev == 0.0 {
        return 0.0;
    }
    let room = mean.min(last - mean);
    if stddev > 1e6 && room >= 1e6 * stddev {
        // The skewness is of the order of stddev / room, and the error of the order of its square.
        return ln(stddev) + LN_SQRT_2PI + 0.5;
    }
    if stddev > 3.0 && room > 20.0 * stddev {
        // On a bell that is far from both ends, the trapezoid rule converges geometrically in stddev / stride.
        let stride = floor(stddev / 3.0);
        let reach = (14.0 * stddev / stride) as i32;
        return stride
            * (-reach..=reach).map(|i| term(log_prob(floor(mean) + stride * f64::from(i)), 0.0)).sum::<f64>();
    }
    // A spike at 0 hides the scale of the rest from the mean, but not from the variance over the mean.
    let scale = if mean > 0.0 { stddev * (stddev / mean) } else { 0.0 };
    let centre = floor(mean.max(scale)).min(last).min(f64::MAX);
    let width = stddev.max(scale).min(centre);
    let above = if centre < last { partial_entropy(log_prob, centre + 1.0, last, width) } else { 0.0 };
    partial_entropy(log_prob, centre, 0.0, width) + above
}

/// The sum of `−p ln p` over the whole numbers from `start` to `end`, either way, in bounded time.
///
/// The terms must change little within `width` of `start`. Beyond they must fall, or be a power of the distance to `end`.
pub(crate) fn partial_entropy(log_prob: LogProb<'_>, start: f64, end: f64, width: f64) -> f64 {
    let (direction, length) = ((end - start).signum(), (end - start).abs());
    if width > MARGIN && length > 2.0 * MARGIN {
        return by_euler_maclaurin(log_prob, start, end, width);
    }
    let (mut count, mut sum, mut previous) = (0.0, 0.0, 0.0);
    loop {
        let k = start + direction * count;
        let value = term(log_prob(k), 0.0);
        // The formula's error is about 4e-4 of the fifth derivative.
        let rate = (previous / value - 1.0).abs();
        let is_smooth = value * (rate * rate) * (rate * rate) * rate < 1e-12 * sum || count >= 4.0 * MARGIN;
        if count >= MARGIN && length - count > 2.0 * MARGIN && is_smooth {
            return sum + by_euler_maclaurin(log_prob, k, end, count);
        }
        sum += value;
        if count >= length || (count > 0.0 && is_negligible(value * count, sum)) {
            return sum;
        }
        (count, previous) = (count + 1.0, value);
    }
}

/// [`partial_entropy`] by the Euler–Maclaurin formula about the midpoints.
///
/// The integral is over the depth: how far the logarithm of the distance to `end` has fallen. A power of that distance
/// is smooth in it, so panels that grow away from both ends cross the whole range of floats in about ten steps.
#[inline]
fn by_euler_maclaurin(log_prob: LogProb<'_>, start: f64, end: f64, width: f64) -> f64 {
    let (direction, at) = ((end - start).signum(), |k: f64| term(log_prob(k), 0.0));
    let correction = |k: f64| {
        let [a, b, c, d] = [-1.5, -0.5, 0.5, 1.5].map(|shift| at(k + direction * shift));
        (c - b) / 24.0 - (d - a - (c - b) * 3.0) * (17.0 / 5760.0)
    };
    let first = start - direction * 0.5;
    // No tail that is summed here reaches a million widths.
    let last = if direction > 0.0 { end.min(start + 1e6 * width).min(f64::MAX) } else { end };
    let length = (last - first).abs();
    let (log_length, bottom) = (ln(length), ln(length / (MARGIN - 0.5)));
    let by_depth = |depth: f64| {
        let k = if depth < 0.5 {
            first - direction * length * exp_m1(-depth)
        } else {
            last - direction * length * exp(-depth)
        };
        term(log_prob(k), log_length - depth)
    };
    let (mut sum, mut from, mut step) = (correction(first), 0.0, (width / length).min(1.0));
    while from < bottom {
        let to = (from + step.min(0.75 * (log_length - from))).min(bottom);
        sum += gauss_legendre(by_depth, from, to);
        if is_negligible(by_depth(to) * to, sum) || !sum.is_finite() {
            return sum;
        }
        (from, step) = (to, 3.0 * to);
    }
    let margin: f64 = (0..MARGIN as u32).map(|i| at(last - direction * f64::from(i))).sum();
    sum - correction(last - direction * (MARGIN - 0.5)) + margin
}
