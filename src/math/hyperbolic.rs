//! Hyperbolic functions beyond the tangent.

use crate::math::{
    Real, abs, copy_sign, exp_m1, exp_of_negative, ln, ln_1p, ln_1p_shortfall, ln_1p_to_one, min, one_minus, recip,
    sqrt,
};
use std::f64::consts::LN_2;

/// The hyperbolic sine. Within 5 ulp.
#[inline(always)]
pub(crate) fn sinh<R: Real>(x: R) -> R {
    let growth = exp_m1(abs(x.plain()));
    let inverse = recip(growth + 1.0);
    let size = (growth + min(growth, Real::of(1e20)) / (min(growth, Real::of(1e20)) + 1.0)) * 0.5;
    x.chain(copy_sign(size, x.plain()), size + inverse)
}

/// The inverse of [`sinh`]. Within 5 ulp. A vector lane gives NaN where the square overflows.
#[inline(always)]
pub(crate) fn asinh<R: Real>(x: R) -> R {
    let size = abs(x.plain());
    if !R::LANE && size > 1e100 {
        return x.chain(copy_sign(ln(size) + LN_2, x.plain()), recip(size));
    }
    let root = sqrt(size * size + 1.0);
    x.chain(copy_sign(ln_1p(size + size * size / (root + 1.0)), x.plain()), recip(root))
}

/// `ln cosh x`, within 4 ulp of max(1, |value|).
#[inline(always)]
pub(crate) fn ln_cosh<R: Real>(x: R) -> R {
    let size = abs(x.plain());
    let small = exp_of_negative(size * -2.0);
    x.chain(size + ln_1p_to_one(small) - LN_2, copy_sign(one_minus(small) / (small + 1.0), x.plain()))
}

/// `eˣ − 1 − x`, without cancellation near 0.
#[inline(always)]
pub(crate) fn exp_excess<R: Real>(x: R) -> R {
    let (plain, growth) = (x.plain(), exp_m1(x.plain()));
    x.chain(if abs(plain) < 0.5 { ln_1p_shortfall(growth) } else { growth - plain }, growth)
}
