//! Circular functions.

use super::basic::round_small;
use super::coefficients::{ATAN, COS_PI, SIN_PI};
use super::{Plain, Real, Repr, abs, copy_sign, floor, recip};
use std::f64::consts::{FRAC_PI_2, FRAC_PI_4, PI, SQRT_2};

/// `(sin πx, cos πx)` for |x| ≤ 1/4.
#[inline(always)]
pub(crate) fn sin_cos_pi_small<P: Plain>(x: P) -> (P, P) {
    let z = x * x;
    (x * SIN_PI.at(z), z.times_plus(COS_PI.at(z), P::of(1.0)))
}

/// `(sin πx, cos πx)`, by an exact reduction to |x| ≤ 1/4 and two polynomials. Within 3 ulp.
#[inline(always)]
pub fn sin_cos_pi<R: Real>(x: R) -> (R, R) {
    let size = abs(x.plain());
    let turn = size - floor(size * 0.5) * 2.0;
    let quarters = round_small(turn * 2.0);
    let (sin, cos) = sin_cos_pi_small(turn - quarters * 0.5);
    let (sin, cos) = if (quarters == 1.0) | (quarters == 3.0) { (cos, -sin) } else { (sin, cos) };
    let (sin, cos) = if (quarters == 2.0) | (quarters == 3.0) { (-sin, -cos) } else { (sin, cos) };
    let sin = if x < 0.0 { -sin } else { sin };
    (x.chain(sin, cos * PI), x.chain(cos, sin * -PI))
}

/// The arctangent, by a polynomial on |t| ≤ tan(π/8). Within 3 ulp.
#[inline(always)]
pub fn atan<R: Real>(x: R) -> R {
    let (size, one) = (abs(x.plain()), R::Plain::of(1.0));
    let (top, bottom, offset) = if size > SQRT_2 + 1.0 {
        (-one, size, R::Plain::of(FRAC_PI_2))
    } else if size > SQRT_2 - 1.0 {
        (size - 1.0, size + 1.0, R::Plain::of(FRAC_PI_4))
    } else {
        (size, one, R::Plain::of(0.0))
    };
    let t = top / bottom;
    let value = offset + (t * t * t).times_plus(ATAN.at(t * t), t);
    x.chain(copy_sign(value, x.plain()), recip(size * size + 1.0))
}
