//! The regularised incomplete beta function.

use super::gamma::{ln_gamma_1p_over, ln_gamma_positive, ln_gamma_secant};
use super::scalar::{Sloped, through_density, through_scalar};
use super::series::{continued_fraction, is_negligible};
use super::tail::Tail;
use super::uniform::{curvature, density_series, uniform_tails};
use super::whole_shapes::beta_outer_tail;
use crate::math::{
    Real, Repr, Tails, abs, beta_peak, deviance, half_step_excess, is_nan, is_normal, ln, ln_1p_over, ln_1p_ratio,
    ln_1p_shortfall, max, min, recip, sqrt,
};

/// The tails of the beta distribution with shapes `a`, `b` > 0, where `at` holds x, 1 − x and their logarithms.
///
/// The logarithms stand in for a number that has underflowed, and are what carries the derivatives of x. It uses a
/// finite sum for small whole shapes, a power series for a shape below 1, the continued fraction of DiDonato and Morris
/// (1992), and Temme's uniform expansion. For shapes from 1e-9 to 1e15 each form is within 1e-13 relative, plus 4
/// roundings of x and 1 − x.
#[inline(always)]
pub(crate) fn beta_tails<R: Real>(a: R, b: R, at: Tails<R>) -> Tails<R> {
    #[inline(always)]
    fn plain(a: f64, b: f64, at: Tails<f64>) -> Tails<f64> {
        match beta_outer_tail(a, b, at.cdf, at.sf) {
            Some((upper, outer)) => Tails::from_smaller(upper, outer, ln(outer)),
            None => tail(a, b, at, None).tails(),
        }
    }
    let logit = at.log_cdf - at.log_sf;
    let at = at.map(R::get);
    if const { R::DUAL }
        && a.steepest() + b.steepest() == 0.0
        && let (a, b) = (a.get(), b.get())
        && let Some(tails) = through_density(logit, beta_log_density(a, b, at), || plain(a, b, at))
    {
        return tails;
    }
    through_scalar(
        [a, b, logit],
        #[inline(always)]
        |[a, b, _]| plain(a, b, at),
        |[a, b, logit]| tail(a, b, varying_with(logit, at), None).tails(),
    )
}

fn varying_with(logit: Sloped, at: Tails<f64>) -> Tails<Sloped> {
    Tails {
        cdf: logit.chain(at.cdf, at.cdf * at.sf),
        sf: logit.chain(at.sf, -at.cdf * at.sf),
        log_cdf: logit.chain(at.log_cdf, at.sf),
        log_sf: logit.chain(at.log_sf, -at.cdf),
    }
}

/// `a − (a + b) x`: how far x is below the mean, and the slope of [`log_density`] in the logit.
#[inline(always)]
pub(super) fn shortfall<R: Real>(a: R, b: R, at: Tails<R>) -> R {
    a * at.sf - b * at.cdf
}

/// The part of [`log_density`] that does not depend on x.
#[inline(always)]
pub(super) fn log_scale<R: Real>(a: R, b: R) -> R {
    if !R::DUAL && a + b < MODERATE && min(a, b) == 0.5 {
        // Student's t comes this way, with one logarithm in place of three gamma functions.
        let other = max(a, b);
        ln(other / ((half_step_excess(other) + 1.0) * std::f64::consts::PI)) * 0.5
    } else if a + b < MODERATE {
        ln_gamma_positive(a + b) - ln_gamma_positive(a) - ln_gamma_positive(b)
    } else {
        beta_peak(a, b)
    }
}

/// The total shape below which the plain formula for the density does not cancel.
const MODERATE: f64 = 24.0;

/// `ln(xᵃ (1 − x)ᵇ / B(a, b))`, the log-density of the logit, less [`log_scale`].
#[inline(always)]
pub(super) fn log_density<R: Real>(a: R, b: R, at: Tails<R>) -> R {
    if a + b < MODERATE {
        a * at.log_cdf + b * at.log_sf
    } else {
        -one_deviance(a, b, at) - one_deviance(b, a, at.swapped())
    }
}

/// The deviance of `a` from `(a + b) x`.
fn one_deviance<R: Real>(a: R, b: R, at: Tails<R>) -> R {
    let (excess, mean) = (-shortfall(a, b, at), a * at.cdf + b * at.cdf);
    if abs(excess) < a * 0.5 {
        a * ln_1p_shortfall(excess / a)
    } else if is_normal(at.cdf) && is_normal(mean) {
        deviance(a, mean)
    } else {
        excess - a * (at.log_cdf + ln_1p_ratio(b, a))
    }
}

/// `ln(xᵃ (1 − x)ᵇ / B(a, b))` as scalar code, right even where x or 1 − x has underflowed.
pub(crate) fn beta_log_density<R: Real>(a: R, b: R, at: Tails<R>) -> R {
    log_scale(a, b) + log_density(a, b, at)
}

/// One tail, given [`beta_log_density`] if it is `known`.
#[inline(never)]
pub(super) fn tail<R: Real>(a: R, b: R, at: Tails<R>, known: Option<R>) -> Tail<R> {
    if is_nan(a + b + at.cdf + at.sf) || is_nan(at.log_cdf + at.log_sf) {
        return Tail::exactly(false, R::of(f64::NAN));
    }
    if at.cdf > at.sf { lower_half(b, a, at.swapped(), known).swapped() } else { lower_half(a, b, at, known) }
}

/// [`tail`] for x ≤ ½.
fn lower_half<R: Real>(a: R, b: R, at: Tails<R>, known: Option<R>) -> Tail<R> {
    if at.log_cdf == f64::NEG_INFINITY {
        return Tail::exactly(false, R::of(0.0));
    }
    if a == b && at.cdf == at.sf && !R::DUAL {
        return Tail::exactly(false, R::of(0.5));
    }
    let below = shortfall(a, b, at);
    let upper = below < at.cdf - at.sf;
    // The fraction is the cheaper, but is slow just above the mean and leaves no digits in a tiny shape's upper tail.
    if a < 1.0 && b * at.cdf < 2.0 && (upper || a < 0.4 || b < 0.4) {
        return small_shape_tails(a, b, at);
    }
    if a > 100.0 && b > 100.0 {
        let (p, q) = (recip(b / a + 1.0), recip(a / b + 1.0));
        let m = if a < b { a * q } else { b * p };
        if m > 100.0 && abs(below) < sqrt(m) * 3.0 {
            let w = -below / m;
            let eta = w * sqrt(q * curvature(q * w) + p * curvature(-p * w));
            let series = density_series::<R, 14>(p, q);
            return uniform_tails::<R, 14>(|n| series[n], m, eta);
        }
    }
    let ratio = if upper { lower_ratio(b, a, at.swapped()) } else { lower_ratio(a, b, at) };
    let lead = known.unwrap_or_else(|| beta_log_density(a, b, at));
    Tail::new(upper, ratio, lead)
}

/// Both tails from `I = xᵃ (1 + a Σ (1 − b)ₙ xⁿ / (n! (a + n))) / (a B(a, b))`, whose logarithm is small when `a` is.
fn small_shape_tails<R: Real>(a: R, b: R, at: Tails<R>) -> Tail<R> {
    let (mut power, mut sum) = (R::of(1.0), R::of(0.0));
    for n in (1..80).map(f64::from) {
        power = power * ((-b + n) * at.cdf * (1.0 / n));
        let term = power / (a + n);
        sum = sum + term;
        if is_negligible(term, sum) {
            break;
        }
    }
    let shifted = if b < 1.0 { b + 1.0 } else { b };
    // ln x and the secant are large and opposite when b is large, so the secant's ln b goes inside the logarithm.
    let (secant, size) = ln_gamma_secant(shifted, a);
    let log = if is_normal(at.cdf) { ln(size * at.cdf) } else { ln(size) + at.log_cdf };
    let rate = ln_gamma_1p_over(a) - secant - log - sum * ln_1p_over(a * sum);
    if b < 1.0 {
        Tail::from_reversed_hazard(a * rate + ln_1p_ratio(a, b), || ln(a) + ln(rate + recip(b)))
    } else {
        Tail::from_reversed_hazard(a * rate, || ln(a) + ln(rate))
    }
}

/// The lower tail over the density of the logit, for x below (a + 1) / (a + b + 2).
fn lower_ratio<R: Real>(a: R, b: R, at: Tails<R>) -> R {
    let (x, base) = (at.cdf, shortfall(a, b, at) + 1.0);
    // Scaling every denominator by this keeps the recurrences in range.
    let scale = recip(base + 1.0);
    let (total, mut previous) = (a * x + b * x, recip(a + 1.0));
    let first = a * previous * (base * scale);
    let fraction = continued_fraction(first, |n| {
        let next = recip(a + (2.0 * n + 1.0));
        let shared = (b - n) * x * previous * n * scale;
        let top = (a + (n - 1.0)) * previous * ((total + x * (n - 1.0)) * shared) * scale;
        previous = next;
        (top, shared + (scale * n + (a + n) * next * ((base + (at.sf + 1.0) * n) * scale)))
    });
    fraction * scale
}
