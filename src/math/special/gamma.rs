//! The logarithm of the gamma function and its derivatives.

use super::coefficients::{DIGAMMA, DIGAMMA_GAP, LN_GAMMA, TRIGAMMA};
use crate::math::real::inline_in_lanes;
use crate::math::{
    LN_SQRT_2PI, Plain, Real, abs, gamma_peak, ln, ln_1p, ln_1p_over, ln_ratio, min, polynomial, recip, sin_cos_pi,
    square,
};
use std::f64::consts::PI;

/// Where the rational fits hand over to the asymptotic series.
const LARGE: f64 = 8.0;

/// Stirling's series for the remainder of ln Γ(x), times x, in 1/x².
const STIRLING_SERIES: [f64; 8] = [
    1.0 / 12.0,
    -1.0 / 360.0,
    1.0 / 1260.0,
    -1.0 / 1680.0,
    1.0 / 1188.0,
    -691.0 / 360_360.0,
    1.0 / 156.0,
    -3617.0 / 122_400.0,
];

/// `ln Γ(x)` for x ≥ 0, which is half the work of [`ln_gamma`] in a vector kernel.
///
/// A rational fit with the zeros at 1 and 2 factored out, and Stirling's series from 8. Within 4 ulp.
#[inline(always)]
#[allow(clippy::manual_range_contains, reason = "`contains` short-circuits, which does not vectorise")]
pub(crate) fn ln_gamma_positive<R: Real>(x: R) -> R {
    inline_in_lanes!(R, {
        let plain = x.plain();
        let value = if plain < LARGE {
            let (shifted, zeros) =
                if plain < 0.5 { (plain + 1.0, plain * (plain - 1.0)) } else { (plain, (plain - 1.0) * (plain - 2.0)) };
            zeros * LN_GAMMA.at(shifted) + 0.0
        } else {
            let inverse = recip(plain);
            inverse * polynomial(inverse * inverse, &STIRLING_SERIES) + (LN_SQRT_2PI - 0.5)
        };
        let value = if (plain >= 0.5) & (plain < LARGE) {
            value
        } else {
            let log = ln(plain);
            if plain < LARGE { value - log } else { (plain - 0.5) * (log - 1.0) + value }
        };
        x.chain(value, if R::DUAL { digamma_positive(plain) } else { value })
    })
}

/// `ln |Γ(x)|`, with reflection below 0. It is +∞ at the poles, and −∞ at −∞ as in SciPy.
///
/// Within 4 ulp for x > 0, and 8 ulp of max(1, |value|) below.
#[inline(always)]
pub fn ln_gamma<R: Real>(x: R) -> R {
    let (plain, size) = (x.plain(), abs(x.plain()));
    let mut value = ln_gamma_positive(size);
    if plain < -1e-18 {
        let sine = abs(sin_cos_pi(size).0) * (size / PI);
        let reflected = if sine == 0.0 { Real::of(f64::INFINITY) } else { -ln(sine) - value };
        value = if size == f64::INFINITY { plain } else { reflected };
    }
    x.chain(value, if R::DUAL { digamma(plain) } else { value })
}

/// `ln Γ(1 + x) / x` for −½ ≤ x ≤ 7.
#[inline(always)]
pub(super) fn ln_gamma_1p_over<R: Real>(x: R) -> R {
    (x - 1.0) * LN_GAMMA.at(x + 1.0)
}

/// `ln Γ(1 + x)` for x ≥ −1, by the fit of [`ln_gamma_positive`] with the exact zero at 0. Within 4 ulp.
#[inline(always)]
#[allow(clippy::manual_range_contains, reason = "`contains` short-circuits, which does not vectorise")]
pub(crate) fn ln_gamma_1p<R: Real>(x: R) -> R {
    let plain = x.plain();
    let near = (plain >= -0.5) & (plain < LARGE - 1.0);
    let value = if near { plain * ln_gamma_1p_over(plain) } else { ln_gamma_positive(plain + 1.0) };
    x.chain(value, if R::DUAL { digamma_positive(plain + 1.0) } else { value })
}

/// `(ln Γ(x + step) − ln Γ(x)) / step` for x ≥ 1 and 0 ≤ step ≤ 1, without cancellation however small the step is.
///
/// It is the first number plus the logarithm of the second.
pub(super) fn ln_gamma_secant<R: Real>(mut x: R, step: R) -> (R, R) {
    // Stepping up divides by the product of the 1 + step / x, which is 1 + step · excess.
    let mut excess = R::of(0.0);
    while x < LARGE {
        excess = excess + (step * excess + 1.0) / x;
        x = x + 1.0;
    }
    let (u, v) = (recip(x), recip(x + step));
    // Horner's rule for Stirling's series at u², and for its divided difference between u² and v².
    let (series, difference) =
        STIRLING_SERIES.iter().rev().fold((R::of(0.0), R::of(0.0)), |(series, difference), &c| {
            (series * (u * u) + c, difference * (v * v) + series)
        });
    let remainder = -u * v * (series + v * (u + v) * difference);
    ((-u * 0.5 + 1.0) * ln_1p_over(step * u) - 1.0 + remainder - excess * ln_1p_over(step * excess), x + step)
}

/// `ln x − ψ(x)` for x ≥ 1, given 1/x.
#[inline(always)]
fn digamma_gap<P: Plain>(inverse: P) -> P {
    inverse * (inverse * DIGAMMA_GAP.at(inverse) + 0.5)
}

/// `ψ′(x) − 1/x` for x ≥ 1, given 1/x.
#[inline(always)]
fn trigamma_gap<R: Real>(inverse: R) -> R {
    inverse * inverse * (inverse * TRIGAMMA.at(inverse) + 0.5)
}

/// The digamma function ψ for x ≥ 0: a rational fit with the root factored out, and another in 1/x from 8. Within 4 ulp.
#[inline(always)]
pub(crate) fn digamma_positive<R: Real>(x: R) -> R {
    inline_in_lanes!(R, {
        const ROOT: (f64, f64) = (1.461_669_921_875, -3.777_690_663_765_874e-5);
        let plain = x.plain();
        let inverse = recip(plain);
        let value = if plain < LARGE {
            let (shifted, step) = if plain < 1.0 { (plain + 1.0, inverse) } else { (plain, Real::of(0.0)) };
            (shifted - ROOT.0 - ROOT.1) * DIGAMMA.at(shifted) - step
        } else {
            ln(plain) - digamma_gap(inverse)
        };
        x.chain(value, if R::DUAL { trigamma_positive(plain) } else { value })
    })
}

/// The digamma function ψ, with reflection below 0. It is ∓∞ at ±0 and NaN at the other poles.
///
/// Within 4 ulp for x > 0, and 8 ulp of max(1, |value|) below.
#[inline(always)]
pub fn digamma<R: Real>(x: R) -> R {
    let plain = x.plain();
    let mut value = digamma_positive(if plain < 0.0 { -plain + 1.0 } else { plain });
    if plain < 0.0 {
        let (sin, cos) = sin_cos_pi(plain);
        value = if sin == 0.0 { Real::of(f64::NAN) } else { value - cos / sin * PI };
    }
    x.chain(value, if R::DUAL { trigamma(plain) } else { value })
}

/// The trigamma function ψ′ for x ≥ 0, by a rational fit in 1/x. Within 4 ulp.
#[inline(always)]
pub(crate) fn trigamma_positive<R: Real>(x: R) -> R {
    let (shifted, step) = if x < 1.0 { (x + 1.0, square(recip(x))) } else { (x, R::of(0.0)) };
    let inverse = recip(shifted);
    inverse + trigamma_gap(inverse) + step
}

/// The trigamma function ψ′, by [`trigamma_positive`] and reflection. It is +∞ at the poles. Within 4 ulp.
#[inline(always)]
pub(crate) fn trigamma<R: Real>(x: R) -> R {
    let value = trigamma_positive(if x < 0.0 { -x + 1.0 } else { x });
    if x < 0.0 { square(R::of(PI) / sin_cos_pi(x).0) - value } else { value }
}

/// `ln a − ψ(a)` for a > 0, which is about 1/2a for large `a`, by a rational fit in 1/a. Within 4 ulp.
#[inline(always)]
pub(crate) fn ln_minus_digamma<R: Real>(a: R) -> R {
    inline_in_lanes!(R, {
        let plain = a.plain();
        let small = plain < 1.0;
        let (inverse, whole) = (recip(if small { plain + 1.0 } else { plain }), recip(plain));
        let (mut value, mut slope) = (digamma_gap(inverse), -trigamma_gap(inverse));
        if small {
            value = value + (whole + ln(plain * inverse));
            slope = slope - whole * whole * inverse;
        }
        a.chain(value, slope)
    })
}

/// `ln B(a, b)` for positive numbers, from Stirling's form of each gamma function so that large terms never cancel.
///
/// Within 10 ulp of max(1, |value|). A vector lane gives NaN where a / b leaves the normal range.
#[inline(always)]
pub fn ln_beta<R: Real>(a: R, b: R) -> R {
    let (small, large) = if a < b { (a, b) } else { (b, a) };
    let growth = ln_1p(small / large);
    let peaks = gamma_peak(min(a + b, R::of(R::HUGE))) - gamma_peak(large) - gamma_peak(small);
    small * (ln_ratio(small, large) - growth) - large * growth + peaks
}

/// The entropy of the gamma distribution with shape `a` and rate 1, in terms that do not cancel at large `a`.
#[inline(always)]
pub(crate) fn gamma_entropy<R: Real>(a: R) -> R {
    ln(a) + (a - 1.0) * ln_minus_digamma(a) - gamma_peak(a)
}
