//! The regularised incomplete gamma function.

use super::gamma::{ln_gamma_1p_over, ln_gamma_positive};
use super::scalar::{through_density, through_scalar};
use super::series::{continued_fraction, is_negligible};
use super::tail::Tail;
use super::uniform::{curvature, density_series, uniform_tails};
use super::whole_shapes::gamma_upper_tail;
use crate::math::{
    Real, Repr, Tails, abs, deviance, gamma_peak, is_nan, is_normal, ln, ln_1p_over, min, recip, sqrt, square,
};
use std::sync::LazyLock;

/// The least shape for which the uniform expansion is accurate.
pub(super) const LARGE: f64 = 16.0;

pub(super) const UNIFORM_TERMS: usize = 22;
pub(super) static UNIFORM_SERIES: LazyLock<[f64; UNIFORM_TERMS]> = LazyLock::new(|| density_series(0.0, 1.0));

/// The tails at `x` of the gamma distribution with shape `a` > 0 and rate 1.
///
/// `ln_x` stands in for an `x` that has underflowed, and is what carries the derivatives of `x`. The regions are those
/// of Gautschi (1979) and Temme (1979): two power series, Legendre's continued fraction and the uniform expansion.
/// A small whole shape takes a finite sum. For shapes from 1e-9 to 1e15 each form is within 1e-13 relative, plus 4 roundings of `x`.
#[inline(always)]
pub(crate) fn gamma_tails<R: Real>(a: R, x: R, ln_x: R) -> Tails<R> {
    #[inline(always)]
    fn plain(a: f64, x: f64, ln_x: f64) -> Tails<f64> {
        match gamma_upper_tail(a, x) {
            Some(upper) => Tails::from_smaller(true, upper, ln(upper)),
            None => tail(a, x, ln_x, None).tails(),
        }
    }
    let x = x.get();
    if const { R::DUAL }
        && a.steepest() == 0.0
        && let (a, log) = (a.get(), ln_x.get())
        && let Some(tails) = through_density(ln_x, log_density(a, x, log), || plain(a, x, log))
    {
        return tails;
    }
    through_scalar(
        [a, ln_x],
        #[inline(always)]
        |[a, ln_x]| plain(a, x, ln_x),
        |[a, ln_x]| tail(a, ln_x.chain(x, x), ln_x, None).tails(),
    )
}

/// `ln(xᵃ e⁻ˣ / Γ(a))`, the log-density of ln x.
#[inline(always)]
pub(crate) fn log_density<R: Real>(a: R, x: R, ln_x: R) -> R {
    if a < LARGE {
        a * ln_x - x - ln_gamma_positive(a)
    } else if is_normal(x) {
        // Above the mean the deviance is less than x, but rounding can carry it past the greatest float.
        let deviance = deviance(a, x);
        gamma_peak(a) - if x > a { min(deviance, x) } else { deviance }
    } else {
        gamma_peak(a) + a * (ln_x - ln(a) + 1.0)
    }
}

/// One tail, given [`log_density`] if it is `known`.
#[inline(never)]
pub(super) fn tail<R: Real>(a: R, x: R, ln_x: R, known: Option<R>) -> Tail<R> {
    if is_nan(a) || is_nan(x) || is_nan(ln_x) {
        return Tail::exactly(false, R::of(f64::NAN));
    }
    if ln_x == f64::NEG_INFINITY || x == f64::INFINITY {
        return Tail::exactly(x > 1.0, R::of(0.0));
    }
    if a < 1.0 && x < 2.0 {
        return small_shape_tails(a, x, ln_x);
    }
    if a >= LARGE && abs(x - a) < a * 0.5 {
        let w = (x - a) / a;
        let series = &*UNIFORM_SERIES;
        return uniform_tails::<R, UNIFORM_TERMS>(|n| R::of(series[n]), a, w * sqrt(curvature(w)));
    }
    // The series is the cheaper, and is kept until its complement would lose two digits.
    let upper = x > a + 1.0 && (a < 1.0 || square(x - a - 1.0) * 0.25 > a);
    let lead = known.unwrap_or_else(|| log_density(a, x, ln_x));
    Tail::new(upper, if upper { upper_ratio(a, x) } else { lower_ratio(a, x) }, lead)
}

/// Both tails from `P = xᵃ (1 + a Σ (−x)ⁿ / (n! (a + n))) / Γ(1 + a)`, whose logarithm has `a` as a factor.
fn small_shape_tails<R: Real>(a: R, x: R, ln_x: R) -> Tail<R> {
    let (mut power, mut sum) = (R::of(1.0), R::of(0.0));
    for n in (1..40).map(f64::from) {
        power = power * (x * (-1.0 / n));
        sum = sum + power / (a + n);
        if is_negligible(power, sum) {
            break;
        }
    }
    let rate = ln_gamma_1p_over(a) - ln_x - sum * ln_1p_over(a * sum);
    Tail::from_reversed_hazard(a * rate, || ln(a) + ln(rate))
}

/// The lower tail over the density of ln x: `Σ xⁿ / (a (a + 1) … (a + n))`.
fn lower_ratio<R: Real>(a: R, x: R) -> R {
    let (mut term, mut sum) = (R::of(1.0), R::of(1.0));
    for n in (1..100).map(f64::from) {
        term = term * (x / (a + n));
        sum = sum + term;
        if is_negligible(term, sum) {
            break;
        }
    }
    sum / a
}

/// The upper tail over the density of ln x, by Legendre's continued fraction, scaled so that it cannot overflow.
fn upper_ratio<R: Real>(a: R, x: R) -> R {
    let scale = recip(x - a + 1.0);
    scale * continued_fraction(R::of(1.0), |n| ((a - n) * scale * (scale * n), scale * (2.0 * n) + 1.0))
}
