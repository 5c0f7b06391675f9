//! Quantiles of the gamma and beta distributions.
//!
//! Both are solved for in the logarithm of a positive number, x or the odds, where the density and so both tails are
//! log-concave. The density's own derivatives are simple there, which makes a step of the fourth order nearly free.

use super::bisect::first_float;
use super::gamma::{ln_beta, ln_gamma_1p, ln_gamma_positive};
use super::tail::Tail;
use super::{incomplete_beta, incomplete_gamma};
use crate::math::{
    Level, Real, Tails, abs, exp, exp_m1, half_normal_quantile, is_normal, ln, ln_1m_exp, ln_1p, ln_1p_over, max,
    one_minus, polynomial, recip, select, sqrt, square,
};
use std::f64::consts::LN_2;

/// A positive number with its logarithm, which takes over where the number leaves the normal range.
#[derive(Clone, Copy)]
struct Positive {
    value: f64,
    log: f64,
}

impl Positive {
    fn new(value: f64) -> Self {
        Self { value, log: ln(value) }
    }

    fn from_log(log: f64) -> Self {
        Self { value: exp(log), log }
    }

    fn times_exp(self, step: f64) -> Self {
        // Nearly every step is short enough for the series, and for a logarithm that is simply added to.
        if step.abs() < 0.02 && (1e-300..1e300).contains(&self.value) {
            let series = [1.0, 1.0 / 2.0, 1.0 / 6.0, 1.0 / 24.0, 1.0 / 120.0, 1.0 / 720.0, 1.0 / 5040.0];
            return Self { value: self.value + self.value * step * polynomial(step, &series), log: self.log + step };
        }
        let value = self.value + self.value * exp_m1(step);
        if is_normal(self.value) && is_normal(value) && step > -1.0 {
            Self::new(value)
        } else {
            Self::from_log(self.log + step)
        }
    }

    /// The probability with these odds.
    #[inline(always)]
    fn share(self) -> Tails<f64> {
        let likely = self.value > 1.0;
        let (odds, log) = match likely {
            true => (if is_normal(self.value) { 1.0 / self.value } else { exp(-self.log) }, -self.log),
            false => (self.value, self.log),
        };
        let (sf, log_sf) = (1.0 / (1.0 + odds), -ln_1p(odds));
        Tails { cdf: odds * sf, sf, log_cdf: log + log_sf, log_sf }.swapped_if(likely)
    }
}

/// The tails at a point, with the log-density of its logarithm and the first two derivatives of that.
struct Local {
    tail: Tail<f64>,
    log_density: f64,
    slope: f64,
    curvature: f64,
}

/// A step of the fourth order that is shorter than this leaves an error below the precision.
pub(super) const REACH: f64 = 3e-4;

/// The step that changes the log tail by `miss`, given that its first three derivatives are rate · (1, bend, twist). It
/// also says whether the step is within `reach`.
#[inline(always)]
pub(super) fn householder_step<R: Real>(miss: R, [rate, bend, twist]: [R; 3], reach: f64) -> (R, bool) {
    let newton = miss / rate;
    let (second, third) = (bend * newton, twist * newton * newton);
    let step = if (abs(second) < 0.5) & (abs(third) < 0.5) {
        newton * (second / 2.0 + 1.0) / (second + 1.0 + third / 6.0)
    } else {
        // Exact if the log tail is linear or exponential, as it is at either end.
        newton * ln_1p_over(select(second > -0.9, second, R::of(-0.9)))
    };
    (step, (abs(miss) < 0.1) & (abs(newton) < reach) & (abs(second) < reach) & (abs(third) < reach * reach))
}

/// The point at `level`. `guess` is given the level's depth, which is minus the logarithm of its smaller tail.
#[inline]
fn solve(local: &dyn Fn(Positive) -> Local, level: Level<f64>, guess: &dyn Fn(f64) -> Positive) -> Positive {
    let (upper, target) = (level.is_upper(), level.ln_smaller());
    if !target.is_finite() {
        // An end of the half-line, or NaN.
        return Positive::from_log(level.signed(-target));
    }
    let sign = if upper { -1.0 } else { 1.0 };
    let mut point = guess(-target);
    for _ in 0..24 {
        let Local { tail, log_density, slope, curvature } = local(point);
        let log_tail = tail.log(upper);
        let miss = target - log_tail;
        // The first three derivatives of the log tail are rate · (1, bend, twist). Far out their exact forms cancel.
        let far = log_tail < -1e7;
        let rate = if far { slope } else { sign * exp(log_density - log_tail) };
        let bend = if far { curvature / slope } else { slope - rate };
        let twist = if far { bend * bend } else { bend * (bend - rate) + curvature };
        let (step, close) = householder_step(miss, [rate, bend, twist], if far { 1e-10 } else { REACH });
        if !step.is_finite() {
            break;
        }
        let resolution = f64::EPSILON * if is_normal(point.value) { 1.0 } else { point.log.abs() };
        point = point.times_exp(step);
        if close || step.abs() < resolution || miss.abs() < 4.0 * f64::EPSILON * target.abs() {
            return point;
        }
    }
    let passes = |point: Positive| sign * (target - local(point).tail.log(upper)) <= 0.0;
    let log = first_float(f64::NEG_INFINITY, f64::INFINITY, &|log| passes(Positive::from_log(log)));
    match Positive::from_log(log) {
        rough if is_normal(rough.value) => Positive::new(first_float(0.0, f64::MAX, &|x| passes(Positive::new(x)))),
        _ if log == f64::MIN => Positive::new(0.0),
        point => point,
    }
}

/// The normal quantile, near enough for a guess.
fn normal_guess(level: Level<f64>, depth: f64) -> f64 {
    level.signed(half_normal_quantile((depth - LN_2).max(0.0)))
}

#[inline]
fn gamma_guess(a: f64, level: Level<f64>, depth: f64) -> Positive {
    if a == 0.5 && depth < 300.0 {
        // Half the square of a normal variable. Student's t comes this way.
        return Positive::new(
            square(half_normal_quantile(if level.is_upper() { depth } else { -level.log_sf() })) / 2.0,
        );
    }
    let ordinary = a > 1.0 && depth < a;
    if !ordinary {
        // The first terms of the power series.
        let first = Positive::from_log((level.log_cdf() + ln_gamma_1p(a)) / a);
        if first.value < 0.4 * (a + 1.0) {
            return first.times_exp(first.value / (a + 1.0 - first.value));
        }
        if a < 0.5 || (level.is_upper() && depth > 4.0 * (a + 1.0)) {
            // The first convergent of the continued fraction.
            let rest = -level.log_sf() - ln_gamma_positive(a);
            let improve = |x: f64| (rest + a * ln(x) - ln(x + 1.0 - a)).max(0.3);
            return Positive::new(improve(improve(if a < 1.0 { rest.max(0.5) } else { depth + 2.0 * a })));
        }
    }
    Positive::new(wilson_hilferty(a, normal_guess(level, depth)))
}

/// The gamma quantile that goes with the normal quantile `z`, after Wilson and Hilferty (1931).
#[inline(always)]
pub(super) fn wilson_hilferty<R: Real>(a: R, z: R) -> R {
    let root = max(one_minus(recip(a * 9.0)) + z / (sqrt(a) * 3.0), R::of(0.1));
    a * (root * root * root)
}

/// The logarithm of a beta quantile's odds over a / b, from the normal quantile `z` (Abramowitz and Stegun, 26.5.22).
#[inline(always)]
pub(super) fn normal_log_odds<R: Real>(a: R, b: R, z: R) -> R {
    let (u, v) = (R::of(0.5) / (a - 0.5), R::of(0.5) / (b - 0.5));
    let (inverse, shift) = ((u + v) * 0.5, (z * z - 3.0) * (1.0 / 6.0));
    (z * sqrt((shift * inverse + 1.0) * inverse) + (v - u) * (shift + 5.0 / 6.0 - inverse * (2.0 / 3.0))) * 2.0
}

/// The quantile x of the gamma distribution with shape `a` > 0 and rate 1, and ln x, which survives underflow.
///
/// Householder's iteration on the log of the smaller tail, with bisection in reserve. The tail at the result is within
/// 1e-12 relative of the level, plus 8 roundings of x.
#[inline]
pub(crate) fn gamma_quantile(a: f64, level: Level<f64>) -> (f64, f64) {
    let local = |Positive { value: x, log }| {
        let log_density = incomplete_gamma::log_density(a, x, log);
        Local { tail: incomplete_gamma::tail(a, x, log, Some(log_density)), log_density, slope: a - x, curvature: -x }
    };
    let point = solve(&local, level, &|depth| gamma_guess(a, level, depth));
    (point.value, point.log)
}

/// A guess at the odds, for a ≤ b.
#[inline]
fn beta_guess(a: f64, b: f64, level: Level<f64>, depth: f64) -> Positive {
    if b < 1.0 {
        // Each tail is nearly a power of the distance to its end.
        let scale = ln_beta(a, b);
        let (log_x, log_y) = ((level.log_cdf() + ln(a) + scale) / a, (level.log_sf() + ln(b) + scale) / b);
        let logit = |log: f64| log.min(-LN_2) - ln_1m_exp(log.min(-LN_2));
        return Positive::from_log(if log_x < log_y { logit(log_x) } else { -logit(log_y) });
    }
    if a > 1.0 && depth < 2.0 * a {
        let centre = if is_normal(a / b) { Positive::new(a / b) } else { Positive::from_log(ln(a) - ln(b)) };
        return centre.times_exp(normal_log_odds(a, b, normal_guess(level, depth)));
    }
    // −ln(1 − x) is nearly a gamma variable with this rate.
    let (gamma, rate) = (gamma_guess(a, level, depth), b + (a - 1.0) / 2.0);
    let hazard = gamma.value / rate;
    if hazard < 1e-10 {
        return Positive::from_log(gamma.log - ln(rate));
    }
    let hazard = if hazard < 4.0 && rate < 1e8 { hazard * hazard_correction(a, gamma.value, rate) } else { hazard };
    if hazard < 700.0 { Positive::new(exp_m1(hazard)) } else { Positive::from_log(hazard) }
}

/// The quantile of −ln(1 − x) over that of its gamma limit, which is `g / rate`, to the second order in 1 / rate².
#[inline(always)]
pub(super) fn hazard_correction<R: Real>(a: R, g: R, rate: R) -> R {
    let (small, e) = (recip(rate * rate), (a - 1.0) * (1.0 / 24.0));
    let cubic = e * (-1.0 / 120.0);
    let quadratic = (a + 3.0) * cubic + e * e * 1.5;
    let linear = (a + 2.0) * quadratic + (a + 0.5) * e * e;
    let constant = (a + 1.0) * (linear - (a + 1.0) * e * e * 0.5);
    let log = small * (e * (g + a + 1.0) + small * (((cubic * g + quadratic) * g + linear) * g + constant));
    polynomial(log, &[1.0, 1.0, 0.5])
}

/// The quantile x of the beta distribution with shapes `a`, `b` > 0, as x, 1 − x and their logarithms.
///
/// The method and the error are those of [`gamma_quantile`].
#[inline]
pub(crate) fn beta_quantile(a: f64, b: f64, level: Level<f64>) -> Tails<f64> {
    if a > b {
        return beta_quantile(b, a, level.swapped()).swapped();
    }
    if a == b && level.smaller() == 0.5 {
        return Tails::new(0.5, 0.5);
    }
    let log_scale = incomplete_beta::log_scale(a, b);
    let local = |odds: Positive| {
        let at = odds.share();
        let log_density = log_scale + incomplete_beta::log_density(a, b, at);
        Local {
            tail: incomplete_beta::tail(a, b, at, Some(log_density)),
            log_density,
            slope: incomplete_beta::shortfall(a, b, at),
            curvature: -(a * at.cdf + b * at.cdf) * at.sf,
        }
    };
    solve(&local, level, &|depth| beta_guess(a, b, level, depth)).share()
}
