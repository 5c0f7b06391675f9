//! Quantiles of any distribution, from its tails.

use crate::math::special::middle_float;
use crate::math::{Level, Tails, exp, floor, ln_1p, sqrt};

/// A whole number that a search has tried.
#[derive(Clone, Copy)]
struct Probe {
    k: f64,
    reached: bool,
    log_tail: f64,
}

/// The least whole k in `support` whose tails reach `level`, or +∞ if there is none.
///
/// It gallops from `guess`, which may be poor or NaN, and then narrows the bracket. A finite upper end is taken to reach
/// any level, so `tails` is not called there.
#[inline]
pub(crate) fn discrete_quantile(
    tails: &dyn Fn(f64) -> Tails<f64>,
    level: Level<f64>,
    support: (f64, f64),
    guess: f64,
) -> f64 {
    let probe = |k: f64| {
        let tails = if k >= support.1 { Tails::certain(true) } else { tails(k) };
        let reached = k >= support.1 || level.is_reached_by(tails);
        Probe { k, reached, log_tail: if level.is_upper() { tails.log_sf } else { tails.log_cdf } }
    };
    let (first, last) = (support.0.max(f64::MIN), support.1.min(f64::MAX));
    let mut near = probe(floor(if guess.is_nan() { 0.0 } else { guess }).max(first).min(last));
    let (end, direction) = if near.reached { (first, -1.0) } else { (last, 1.0) };
    let (mut step, mut growth) = ((near.k.abs() * f64::EPSILON).ceil().max(1.0), 1.0_f64);
    loop {
        if near.k == end {
            return if near.reached { support.0 } else { f64::INFINITY };
        }
        let next = probe((near.k + direction * step).max(first).min(last));
        if next.reached != near.reached {
            let (low, high) = if near.reached { (next, near) } else { (near, next) };
            return narrow(&probe, level, low, high);
        }
        // The growth itself grows, so that the whole range of floats is crossed in under 60 steps.
        (near, step, growth) = (next, step * floor(growth), growth * 1.5);
    }
}

/// The least k that is reached, by interpolation while the bracket is wide and by bisection after.
#[inline]
fn narrow(probe: &dyn Fn(f64) -> Probe, level: Level<f64>, mut low: Probe, mut high: Probe) -> f64 {
    // Smooth tails need fewer than this many interpolations, and others gain nothing from more.
    let (mut interpolations, mut scale) = (16, 0.0_f64);
    loop {
        let width = high.k - low.k;
        let lopsided = (low.k >= 1.0 && high.k > 4.0 * low.k) || (low.k < 1.0 && width > 1e18);
        let mut middle = if lopsided { middle_float(low.k, high.k) } else { low.k + width / 2.0 };
        if !lopsided && width > 16.0 && interpolations > 0 && (low.log_tail + high.log_tail).is_finite() {
            // The root of the log tail is about linear. Erring towards the middle moves both ends, as in the ITP method.
            let [from, to, target] = [low.log_tail, high.log_tail, ln_threshold(level)].map(|log| sqrt(-log));
            (interpolations, scale) = (interpolations - 1, scale.max(width));
            let (share, nudge) = ((target - from) / (to - from), 0.1 * width / scale);
            if (0.0..=1.0).contains(&share) {
                let share = share + (0.5 - share).clamp(-nudge, nudge);
                middle = (low.k + width * share).min(high.k.next_down());
            }
        }
        let middle = floor(middle).max(low.k.next_up().ceil());
        if middle >= high.k {
            return high.k;
        }
        let next = probe(middle);
        *(if next.reached { &mut high } else { &mut low }) = next;
    }
}

/// The log of the smaller tail where a rounded tail first reaches `level`. A level near certainty is coarse, and is
/// reached half a unit in its last place early.
fn ln_threshold(level: Level<f64>) -> f64 {
    let (given, log) = (level.given.abs(), level.ln_smaller());
    let unit = if level.single { f64::from((given as f32).next_up()) - given } else { given.next_up() - given };
    let is_smaller = level.is_upper() == level.side.upper;
    if is_smaller && level.side.log {
        return log;
    }
    log + ln_1p(unit / level.smaller() * if level.is_upper() { 0.5 } else { -0.5 })
}

/// The quantile at `level` of a continuous distribution, from a `guess` that may be poor or NaN.
///
/// Newton's method runs on the log of the smaller tail, and gives way to bisection over the floats when it leaves the
/// bracket or stalls. The closures are called only strictly inside `support`.
#[inline]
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
