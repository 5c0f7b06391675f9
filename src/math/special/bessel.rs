//! Modified Bessel functions of orders 0 and 1, scaled so that they neither overflow nor cancel.

use super::coefficients::{FAR_BESSEL, FAR_K0, FAR_K1, FAR_RATIO, NEAR_BESSEL, NEAR_RATIO};
use crate::math::{EULER_GAMMA, Real, ln, max, min, one_minus, recip, sqrt};

/// Where the fits in x² hand over to the fits in 1/x.
const FAR: f64 = 10.0;

/// `ln(I₀(x) / eˣ)` for x ≥ 0, by a polynomial in x² or in 1/x. Within 3 ulp of max(1, |value|).
#[inline(always)]
pub(crate) fn ln_bessel_i0e<R: Real>(x: R) -> R {
    let plain = x.plain();
    let (near, z, inverse) = (plain < FAR, plain * plain, recip(plain));
    let log = ln(if near { z * NEAR_BESSEL.at(z) + 1.0 } else { inverse * FAR_BESSEL.at(inverse) });
    let value = if near { log - plain } else { log * 0.5 };
    x.chain(value, if R::DUAL { -bessel_ratio(plain).1 } else { value })
}

/// `I₁(x) / I₀(x)` and one minus it, for x ≥ 0, by a rational fit in x² or a polynomial in 1/x. Within 3 and 48 ulp.
#[inline(always)]
pub(crate) fn bessel_ratio<R: Real>(x: R) -> (R, R) {
    if x < FAR {
        let ratio = x * NEAR_RATIO.at(x * x);
        (ratio, one_minus(ratio))
    } else {
        let inverse = recip(x);
        let complement = inverse * FAR_RATIO.at(inverse);
        (one_minus(complement), complement)
    }
}

/// `ln(K₁(x) eˣ)` for x > 0: the power series up to 2, and beyond that a rational fit in 1/x.
#[inline(always)]
#[allow(unused_assignments, reason = "the last step of a loop that is spelt out prepares a next one")]
pub(crate) fn ln_bessel_k1e<R: Real>(x: R) -> R {
    // A kernel with a loop inside it is not vectorised.
    macro_rules! spelt_out {
        ($n:ident in [$($value:literal)+] $step:block) => { $({ let $n: i32 = $value; $step })+ };
    }
    let (plain, zero) = (x.plain(), R::Plain::of(0.0));
    let (near, far) = (min(plain, Real::of(2.0)), recip(max(plain, Real::of(2.0))));
    let (quarter, log) = (near * near * 0.25, ln(near * 0.5) + EULER_GAMMA);
    let (mut series, mut term, mut harmonic) = ([zero, recip(near)], R::Plain::of(1.0), 0.0);
    spelt_out!(n in [1 2 3 4 5 6 7 8 9 10 11 12 13] {
        let next = 1.0 / f64::from(n);
        series = [
            series[0] - term * (log - harmonic),
            series[1] + term * near * (log - (harmonic + 0.5 * next)) * (0.5 * next),
        ];
        (term, harmonic) = (term * quarter * (next * next), harmonic + next);
    });
    let [k0, k1] = if plain < 2.0 { series } else { [FAR_K0.at(far), FAR_K1.at(far)] };
    let value = ln(if plain < 2.0 { k1 } else { k1 * sqrt(far) }) + if plain < 2.0 { plain } else { zero };
    x.chain(value, one_minus(k0 / k1) - recip(plain))
}
