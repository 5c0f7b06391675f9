//! Integrals of a smooth bell from a few dozen points, for functions that are themselves integrals.

use super::bell::{Around, VAST, exp_or_zero, log_integral};
use crate::math::{Real, exp, ln, sqrt};

/// `∫ exp(log) · factor dt` for `(log, factor) = at(t)`, if the trapezoid rule settles on it in u, where t is `anchor` +
/// 2 `width` sinh(u / 2). The logarithm must be near 0 at its peak.
///
/// `most` is how much the last two halvings of the step may change the mass. Each about squares the error, and one alone can
/// change little by chance.
pub(crate) fn sinh_rule<R: Real>(
    at: &dyn Fn(f64) -> (R, R),
    Around { anchor, width, range }: Around,
    most: [f64; 2],
) -> Option<R> {
    // The mass at a node, and that times the factor.
    let node = |u: f64| {
        let rise = exp(u / 2.0);
        let t = anchor + width * (rise - 1.0 / rise);
        let (log, factor) = if range[0] < t && t < range[1] { at(t) } else { return (0.0, R::of(0.0)) };
        let mass = exp_or_zero(log) * (width * rise.midpoint(1.0 / rise));
        (mass.get(), if mass > 0.0 { mass * factor } else { R::of(0.0) })
    };
    let ((mut mass, mut sum), mut ends) = (node(0.0), [0; 2]);
    for (end, direction) in ends.iter_mut().zip([-1, 1]) {
        *end = (1..50).map(|n| n * direction).find(|&n| {
            let (own, term) = node(f64::from(n));
            (mass, sum) = (mass + own, sum + term);
            own < 1e-14 * mass
        })?;
    }
    let mut changes = [f64::INFINITY; 2];
    for parts in [2, 4, 8, 16] {
        let (before, step) = (mass, 1.0 / f64::from(parts));
        for (own, term) in (ends[0] * parts + 1..ends[1] * parts).step_by(2).map(|n| node(f64::from(n) * step)) {
            (mass, sum) = (mass + own, sum + term);
        }
        changes = [changes[1], (1.0 - 2.0 * before / mass).abs()];
        if changes[0] < most[0] && changes[1] < most[1] {
            return Some(sum * step);
        }
    }
    None
}

/// [`log_integral`] to about 1e-10, from fewer points if the function is a smooth bell.
pub(crate) fn log_bell_integral<R: Real>(log: &dyn Fn(f64) -> R, around: Around) -> R {
    let by_rule = recentred(&|t| log(t).get(), around).and_then(|(around, top)| {
        sinh_rule(&|t| (log(t) - top, R::of(1.0)), around, [1e-4, 1e-8]).map(|integral| ln(integral) + top)
    });
    by_rule.unwrap_or_else(|| log_integral(log, around))
}

/// Follows parabolas to within a width or two of the peak, and gives the height there.
fn recentred(log: &dyn Fn(f64) -> f64, mut around: Around) -> Option<(Around, f64)> {
    for _ in 0..8 {
        let [before, top, after] = [-1.0, 0.0, 1.0].map(|side| log(around.anchor + side * around.width));
        let (slope, bend) = ((after - before) / 2.0, 2.0 * top - before - after);
        if !(top.abs() < VAST && bend > 0.0 && bend < VAST) {
            return None;
        }
        let width = around.width / sqrt(bend).max(1.0);
        if (after - before).abs() < 4.0 * sqrt(bend).max(1.0) || top >= before.max(after) {
            return Some((Around { width, ..around }, top));
        }
        around = Around { anchor: around.anchor + around.width * slope / bend, width, ..around };
    }
    None
}
