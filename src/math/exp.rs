//! Exponentials.

use super::basic::rounding_shift;
use super::coefficients::EXP;
use super::log::ln_1p_to_one;
use super::real::inline_in_lanes;
use super::{Plain, Real, Repr, abs, clamp, ln, max};
use crate::float::Bits;
use std::f64::consts::{LN_2, LOG2_E};

/// ln 2 in two parts. The first has so few bits that its product with an exponent is exact.
#[inline(always)]
pub(super) fn ln_2_parts<P: Plain>() -> (P, P) {
    let (high, low) =
        if P::SINGLE { (0.693359375, LN_2 - 0.693359375) } else { (0.6931471803691238, 1.9082149292705877e-10) };
    (P::of(high), P::of(low))
}

/// What is added to a float's exponent when it is stored.
#[inline(always)]
fn bias<P: Plain>() -> f64 {
    if P::SINGLE { 127.0 } else { 1023.0 }
}

/// `(k, m)` with `exp x = 2^k (1 + m)`, and a number whose lowest bits are k + `offset`, which must be even.
#[inline(always)]
fn reduce<P: Plain>(x: P, offset: f64) -> (P, P, P::Float) {
    let shift = P::of(rounding_shift::<P>() + offset);
    let rounded = x.times_plus(P::of(LOG2_E), shift);
    let (k, (high, low)) = (rounded - shift, ln_2_parts::<P>());
    let r = k.times_plus(-low, k.times_plus(-high, x));
    (k, (r * r).times_plus(EXP.at(r), r), rounded.float())
}

/// `e^x`, by a polynomial on |r| ≤ ln 2 / 2. Within 2 ulp.
#[inline(always)]
pub fn exp<R: Real>(x: R) -> R {
    inline_in_lanes!(R, {
        let limit = if R::SINGLE { 110.0 } else { 750.0 };
        let (_, m, exponent) = reduce(clamp(x.plain(), -limit, limit), 2.0 * bias::<R::Plain>());
        // Two factors reach the subnormals and infinity, which one cannot.
        let [first, second] = exponent.lowest_as_two_exponents();
        let value = m.times_plus(Plain::wrap(first), Plain::wrap(first)) * R::Plain::wrap(second);
        x.chain(value, value)
    })
}

/// [`exp`] for x ≤ 0, which cannot overflow.
#[inline(always)]
pub(crate) fn exp_of_negative<R: Real>(x: R) -> R {
    inline_in_lanes!(R, {
        let least = R::Plain::of(if R::SINGLE { -110.0 } else { -750.0 });
        let (_, m, exponent) = reduce(max(x.plain(), least), bias::<R::Plain>() + 63.0);
        let raised = R::Plain::wrap(exponent.lowest_as_exponent());
        let value = m.times_plus(raised, raised) * (1.0 / (1u64 << 63) as f64);
        x.chain(value, value)
    })
}

/// `e^x − 1`, by the polynomial of [`exp`]. Within 3 ulp.
#[inline(always)]
pub fn exp_m1<R: Real>(x: R) -> R {
    inline_in_lanes!(R, {
        let plain = x.plain();
        let (k, m, exponent) =
            reduce(clamp(plain, -60.0, if R::SINGLE { 89.0 } else { 710.0 }), bias::<R::Plain>() - 1.0);
        let half_scale = R::Plain::wrap(exponent.lowest_as_exponent());
        let value = if k == 0.0 { m } else { m.times_plus(half_scale, half_scale - 0.5) * 2.0 };
        x.chain(value, if R::DUAL { exp(plain) } else { value })
    })
}

/// `(e^x − 1) / x`, which is 1 at 0. Within 4 ulp.
#[inline(always)]
pub(crate) fn exp_m1_over<R: Real>(x: R) -> R {
    if abs(x) < 0.34 { x.times_plus(EXP.at(x), R::of(1.0)) } else { exp_m1(x) / x }
}

/// `base^exponent` for a base that is not negative, as `exp(exponent · ln base)`.
#[inline(always)]
pub fn pow<R: Real>(base: R, exponent: R) -> R {
    exp(super::weighted(exponent, ln(base)))
}

/// The logistic function `1 / (1 + e^−x)`, with the exponential of −|x| so that neither tail overflows. Within 3 ulp.
#[inline(always)]
pub fn sigmoid<R: Real>(x: R) -> R {
    let plain = x.plain();
    let small = exp_of_negative(-abs(plain));
    let large = R::Plain::of(1.0) / (small + 1.0);
    x.chain(if plain < 0.0 { small * large } else { large }, small * large * large)
}

/// `ln(1 + e^x)`, as `max(x, 0) + ln(1 + e^−|x|)`. Within 4 ulp.
#[inline(always)]
pub fn softplus<R: Real>(x: R) -> R {
    inline_in_lanes!(R, {
        let plain = x.plain();
        let value = max(plain, R::Plain::of(0.0)) + ln_1p_to_one(exp_of_negative(-abs(plain)));
        x.chain(value, if R::DUAL { sigmoid(plain) } else { value })
    })
}

/// The hyperbolic tangent, from [`exp_m1`] of −2|x|. Within 4 ulp.
#[inline(always)]
pub fn tanh<R: Real>(x: R) -> R {
    let plain = x.plain();
    let m = exp_m1(abs(plain) * -2.0);
    let value = super::copy_sign(m / (m + 2.0), plain);
    x.chain(value, if R::DUAL { exp(abs(plain) * -2.0) * 4.0 / super::square(m + 2.0) } else { value })
}
