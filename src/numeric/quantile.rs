//! Quantiles of any distribution, from its tails.

use crate::math::special::middle_float;
use crate::math::{Level, Tails, exp, floor};

/// The least whole k in `support` whose tails reach `level`, or +∞ if there is none.
///
/// It gallops from `guess`, which may be poor or NaN, and then bisects. A finite upper end is taken to reach any level,
/// so `tails` is not called there.
pub(crate) fn discrete_quantile(
    tails: &dyn Fn(f64) -> Tails<f64>,
    level: Level<f64>,
    support: (f64, f64),
    guess: f64,
) -> f64 {
    let reached = |k: f64| k >= support.1 || level.is_reached_by(tails(k));
    let (first, last) = (support.0.max(f64::MIN), support.1.min(f64::MAX));
    let start = floor(if guess.is_nan() { 0.0 } else { guess }).max(first).min(last);
    let downward = reached(start);
    let (end, direction) = if downward { (first, -1.0) } else { (last, 1.0) };
    let (mut near, mut step, mut growth) = (start, (start.abs() * f64::EPSILON).ceil().max(1.0), 1.0_f64);
    let far = loop {
        if near == end {
            return if downward { support.0 } else { f64::INFINITY };
        }
        let next = (near + direction * step).max(first).min(last);
        if reached(next) != downward {
            break next;
        }
        // The growth itself grows, so that the whole range of floats is crossed in under 60 steps.
        (near, step, growth) = (next, step * floor(growth), growth * 1.5);
    };
    let (mut low, mut high) = if downward { (far, near) } else { (near, far) };
    loop {
        let lopsided = high - low > 1e18 || (low >= 1.0 && high > 4.0 * low);
        let middle = floor(if lopsided { middle_float(low, high) } else { low + (high - low) / 2.0 });
        let middle = if middle > low { middle } else { low + 1.0 };
        if middle <= low || middle >= high {
            return high;
        }
        *(if reached(middle) { &mut high } else { &mut low }) = middle;
    }
}

/// The quantile at `level` of a continuous distribution, from a `guess` that may be poor or NaN.
///
/// Newton's method runs on the log of the smaller tail, and gives way to bisection over the floats when it leaves the
/// bracket or stalls. The closures are called only strictly inside `support`.
pub(crate) fn continuous_quantile(
    tails: &dyn Fn(f64) -> Tails<f64>,
    log_prob: &dyn Fn(f64) -> f64,
    level: Level<f64>,
    support: (f64, f64),
    guess: f64,
) -> f64 {
    let (upper, target) = (level.is_upper(), level.ln_smaller());
    let (sign, edge) = if upper { (-1.0, support.1) } else { (1.0, support.0) };
    if !target.is_finite() {
        return if target.is_nan() { target } else { edge };
    }
    let (mut low, mut high) = support;
    let (mut x, mut last_miss, mut newton_steps) = (guess, f64::INFINITY, 0);
    loop {
        if !(low < x && x < high) {
            (x, last_miss) = (middle_float(low, high), f64::INFINITY);
            if x <= low || x >= high {
                return if low == support.0 { low } else { high };
            }
        }
        let log_tail = tails(x).swapped_if(upper).log_cdf;
        let miss = target - log_tail;
        if miss == 0.0 {
            return x;
        }
        *(if sign * miss > 0.0 { &mut low } else { &mut high }) = x;
        // Past this depth the two logarithms have no digits left in their difference.
        if log_tail < -1e12 || miss.abs() > 0.9 * last_miss || newton_steps > 40 {
            continue;
        }
        let step = sign * miss * exp(log_tail - log_prob(x));
        let mut next = x + step;
        if step != 0.0 && (next == x || (miss.abs() < 1e-9 && step.abs() < 1e-6 * (x - edge).abs())) {
            return if low <= next && next <= high { next } else { x };
        }
        if next <= support.0 || next >= support.1 {
            // A tail is often a power of the distance to an end.
            let end = if step < 0.0 { support.0 } else { support.1 };
            next = end + (x - end) * exp(step / (x - end));
        }
        (x, last_miss, newton_steps) = (next, miss.abs(), newton_steps + 1);
    }
}
