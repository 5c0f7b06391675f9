//! Sums over more whole numbers than could be visited.

use super::gauss_legendre;
use crate::math::special::is_negligible;
use crate::math::{LN_SQRT_2PI, Real, exp, floor, ln, weighted};

/// How many terms beside an end of the support are added one by one, since the terms may be singular just past it.
const MARGIN: f64 = 128.0;

/// The widest ratio between the ends of a panel over which the terms follow a power of k.
const LEAP: f64 = 1e13;

/// The sum of `term(k)` over the whole numbers from `start` to `end`, either way, in bounded time.
///
/// The terms must be positive, have one peak and accept any real k. `width` is a distance within which they change
/// little near `start`, or 0 if none is known.
pub(crate) fn sum_outward(term: &dyn Fn(f64) -> f64, start: f64, end: f64, width: f64) -> f64 {
    // Terms that still matter after this many change slowly enough for `smooth_sum`.
    const DIRECT: u32 = 2048;
    if width > MARGIN {
        return smooth_sum(term, start, end, width);
    }
    let (direction, mut sum) = ((end - start).signum(), 0.0);
    for count in (0..DIRECT).map(f64::from) {
        let value = term(start + direction * count);
        sum += value;
        if count >= (end - start).abs() || (count > 0.0 && is_negligible(value * count, sum)) {
            return sum;
        }
    }
    sum + smooth_sum(term, start + direction * f64::from(DIRECT), end, f64::from(DIRECT))
}

/// [`sum_outward`] for terms that change by under 2% from one to the next near `start`.
///
/// It is the Euler–Maclaurin formula about the midpoints, with the integral taken over panels that start at `width` and
/// grow geometrically.
pub(crate) fn smooth_sum<R: Real>(term: &dyn Fn(f64) -> R, start: f64, end: f64, width: f64) -> R {
    let (direction, length) = ((end - start).signum(), (end - start).abs());
    let last_terms =
        |count: f64| (0..count as u32).fold(R::of(0.0), |sum, i| sum + term(end - direction * f64::from(i)));
    if length < 2.0 * MARGIN {
        return last_terms(length + 1.0);
    }
    let correction = |k: f64| {
        let [a, b, c, d] = [-1.5, -0.5, 0.5, 1.5].map(|shift| term(k + direction * shift));
        (c - b) / 24.0 - (d - a - (c - b) * 3.0) * (17.0 / 5760.0)
    };
    let stop = (end - direction * (MARGIN - 0.5)).clamp(f64::MIN, f64::MAX);
    let mut from = start - direction * 0.5;
    let (mut sum, mut width) = (correction(from), width);
    while from != stop {
        // A panel covers at most three quarters of the way to the end, where there may be a singularity.
        let step = width.min(0.75 * (end - from).abs()).max(from.abs() * f64::EPSILON);
        let to = if step < (stop - from).abs() { from + direction * step } else { stop };
        let leap = if direction < 0.0 { (from / LEAP).max(stop).max(4.0 * end) } else { (from * LEAP).min(stop / 4.0) };
        let shortcut = if (leap - to) * direction > 0.0 { power_law_integral(term, from, leap) } else { None };
        let (to, panel) = shortcut.map_or_else(|| (to, gauss_legendre(term, from, to)), |panel| (leap, panel));
        let travelled = (to - start).abs();
        sum = sum + panel * direction;
        if is_negligible(term(to) * travelled.min((end - to).abs()), sum) || !sum.get().is_finite() {
            return sum;
        }
        (from, width) = (to, (3.0 * travelled).max(width));
    }
    if end.is_finite() { sum - correction(stop) + last_terms(MARGIN) } else { sum }
}

/// The integral of `term`, taken over ln k, if it is so close to a mild power of k that one panel is enough.
fn power_law_integral<R: Real>(term: &dyn Fn(f64) -> R, from: f64, to: f64) -> Option<R> {
    let span = ln(to / from);
    let by_log = |u: f64| term(from * exp(u)) * (from * exp(u));
    let [first, middle, last] = [0.0, span / 2.0, span].map(|u| ln(by_log(u).get()));
    let is_power = (first + last - 2.0 * middle).abs() < 1e-6 && (first - last).abs() < 32.0;
    is_power.then(|| gauss_legendre(by_log, 0.0, span))
}

/// The entropy of a distribution on the whole numbers with one peak, in bounded time whatever its spread.
///
/// `log_prob` must accept any real k in `support`.
pub(crate) fn discrete_entropy(log_prob: &dyn Fn(f64) -> f64, support: (f64, f64), mean: f64, stddev: f64) -> f64 {
    if stddev == 0.0 {
        return 0.0;
    }
    let room = (mean - support.0).min(support.1 - mean);
    if stddev > 1e6 && room >= 1e6 * stddev {
        // The skewness is of the order of stddev / room, and the error of the order of its square.
        return ln(stddev) + LN_SQRT_2PI + 0.5;
    }
    let term = |k: f64| {
        let log = log_prob(k);
        weighted(exp(log), -log)
    };
    let centre = floor(mean).max(support.0).min(support.1).min(f64::MAX);
    if stddev > 3.0 && room > 20.0 * stddev {
        // On a bell that is far from both ends, the trapezoid rule converges geometrically in stddev / stride.
        let stride = floor(stddev / 3.0);
        let reach = (14.0 * stddev / stride) as i32;
        return stride * (-reach..=reach).map(|i| term(centre + stride * f64::from(i))).sum::<f64>();
    }
    let width = stddev.min(room);
    let above = if centre < support.1 { sum_outward(&term, centre + 1.0, support.1, width) } else { 0.0 };
    sum_outward(&term, centre, support.0, width) + above
}
