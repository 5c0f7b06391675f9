//! Modified Bessel functions of orders 0 and 1, scaled so that they neither overflow nor cancel.

use super::coefficients::{FAR_BESSEL, FAR_RATIO, NEAR_BESSEL, NEAR_RATIO};
use crate::math::{Real, ln, one_minus, recip};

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
