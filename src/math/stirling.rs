//! Gamma functions with their large parts taken out, from which log-densities are built without cancellation.

use super::coefficients::{STIRLING, WATSON};
use super::log::deviance_or_redo;
use super::real::inline_in_lanes;
use super::{
    LN_PI, LN_SQRT_2PI, Real, deviance_given, is_finite, is_normal, ln, ln_1p, ln_or_redo, max, min, nan_unless, recip,
    square,
};
use std::f64::consts::LN_2;

/// `ln Γ(x) − (x − ½) ln x + x − ln √(2π)` for x ≥ 1, by a rational function. Absolute error under 1e-16.
#[inline(always)]
pub(crate) fn stirling_remainder<R: Real>(x: R) -> R {
    // The limit keeps the polynomials finite, and the remainder there is below the precision.
    STIRLING.at(min(x, R::of(if R::SINGLE { 1e7 } else { 1e17 })))
}

/// `a ln a − a − ln Γ(a)` for a > 0, which is about `ln √(a / 2π)` for large `a`. Error under 4 ulp of max(1, |value|).
///
/// `ln(x^a e^−x / Γ(a))` is this less `deviance(a, x)`.
#[inline(always)]
pub(crate) fn gamma_peak<R: Real>(a: R) -> R {
    inline_in_lanes!(R, {
        let log = ln(a);
        if R::LANE || a < 1.0 {
            // Below 1, step up once: Γ(a) = Γ(a + 1) / a.
            let step = (a + 0.5) * (log - ln_1p(a)) + 1.0;
            let (shifted, step) = ((a + 1.0).when(a < 1.0, a), step.when(a < 1.0, R::of(0.0)));
            log * 0.5 - LN_SQRT_2PI - stirling_remainder(shifted) + step
        } else {
            log * 0.5 - LN_SQRT_2PI - stirling_remainder(a)
        }
    })
}

/// `k ln k − k − ln k!` for a whole number k ≥ 0. Error under 4 ulp of max(1, |value|).
#[inline(always)]
pub(crate) fn count_peak<R: Real>(k: R) -> R {
    inline_in_lanes!(R, {
        let positive = max(k, R::of(1.0));
        let peak = ln_or_redo(positive) * -0.5 - LN_SQRT_2PI - stirling_remainder(positive);
        R::of(0.0).when(k == 0.0, peak)
    })
}

/// The log-probability of `k` under a Poisson distribution, in the saddle-point form of Loader (2000).
#[inline(always)]
pub(crate) fn poisson_log_prob<R: Real>(k: R, mean: R) -> R {
    count_peak(k) - deviance_or_redo(k, mean, mean.plain() - k.plain())
}

/// `a Γ(a)² / Γ(a + ½)² − 1` for a > 0, which is Watson's function over `a`. It overflows at a subnormal `a`.
#[inline(always)]
pub(crate) fn half_step_excess<R: Real>(a: R) -> R {
    // The limit keeps the polynomials finite, and Watson's function has reached ¼ there.
    let (top, bottom) = WATSON.parts(min(a, R::of(if R::SINGLE { 1e6 } else { 1e16 })) + 0.5);
    // Where the product overflows, the quotient is too small to count beside 1.
    if R::LANE && !R::DUAL { top / (bottom * a) } else { top / bottom / a }
}

/// `ln(Γ(a + ½) / (Γ(a) √a))` for a > 0, which tends to 0. Error under 4 ulp of max(1, |value|).
#[inline(always)]
pub(crate) fn ln_half_step<R: Real>(a: R) -> R {
    inline_in_lanes!(R, {
        if a > if R::SINGLE { 1e-9 } else { 1e-18 } { ln_1p(half_step_excess(a)) * -0.5 } else { (ln(a) + LN_PI) * 0.5 }
    })
}

/// `−ln B(a, b)` for a vector lane, with an absolute error of a few ulp of `1 + a + b`. It is NaN where that is large.
#[inline(always)]
pub(crate) fn ln_inverse_beta_quickly<R: Real>(a: R, b: R) -> R {
    // Each gamma function is stepped up once, into the range of Stirling's remainder.
    let total = a + b;
    let (first, second, both) = (a + 1.0, b + 1.0, total + 1.0);
    let ((p, q), (r, s), (t, u)) = (STIRLING.parts(first), STIRLING.parts(second), STIRLING.parts(both));
    let remainders = (t * (q * s) - p.times_plus(s, r * q) * u) / (q * s * u);
    let inverse = recip(first * second * total);
    let (scaled, share) = (both * total * inverse, a * b * inverse);
    let powers = a.times_plus(ln_or_redo(scaled * second), b * ln_or_redo(scaled * first));
    let root = ln_or_redo(square(share) * (both * (first * second)));
    nan_unless(total < 200.0, powers + root.times_plus(R::of(0.5), remainders + (1.0 - LN_SQRT_2PI)))
}

/// The log-density of the logit of a beta variable at its mode. Elsewhere it is less by [`share_deviance`].
#[inline(always)]
pub(crate) fn beta_peak<R: Real>(a: R, b: R) -> R {
    let (total, excess) = if R::LANE || is_finite(a + b) { (a + b, 0.0) } else { (a * 0.5 + b * 0.5, LN_2 / 2.0) };
    gamma_peak(a) + gamma_peak(b) - gamma_peak(total) - excess
}

/// The deviance of `a` and `b` from the shares `x` and `y` = 1 − x of their sum.
#[inline(always)]
pub(crate) fn share_deviance<R: Real>([a, b]: [R; 2], [x, y]: [R; 2]) -> R {
    let (total, gap) = (a + b, (a * y - b * x).plain());
    deviance_or_redo(a, total * x, -gap) + deviance_or_redo(b, total * y, gap)
}

/// The deviance of the table `[[a, b], [c, d]]` from the one with the same margins and independent rows.
///
/// With the peaks of its cells and margins it makes the hypergeometric and beta-binomial log-probabilities.
#[inline(always)]
pub(crate) fn table_deviance<R: Real>([[a, b], [c, d]]: [[R; 2]; 2]) -> R {
    inline_in_lanes!(R, {
        let (top, bottom, left, right) = ((a + b).plain(), (c + d).plain(), (a + c).plain(), (b + d).plain());
        let total = top + bottom;
        // Every cell is this far from its expectation.
        let gap = product_over(a.plain(), d.plain(), total) - product_over(b.plain(), c.plain(), total);
        (cell_deviance(a, [top, left, total], -gap) + cell_deviance(b, [top, right, total], gap))
            + (cell_deviance(c, [bottom, left, total], gap) + cell_deviance(d, [bottom, right, total], -gap))
    })
}

/// `x y / total`, where neither factor exceeds the total.
#[inline(always)]
fn product_over<R: Real>(x: R, y: R, total: R) -> R {
    min(x, y) * (max(x, y) / total)
}

/// The derivatives through the expectations cancel over the table, so they are left out.
#[inline(always)]
fn cell_deviance<R: Real>(count: R, [row, column, total]: [R::Plain; 3], excess: R::Plain) -> R {
    let mean = product_over(row, column, total);
    if R::LANE || count == 0.0 || is_normal(mean) {
        return deviance_given(count, R::constant(mean), excess);
    }
    let log = ln(count.plain()) - ln(row) - ln(column) + ln(total);
    count.chain(count.plain() * log + excess, log)
}
