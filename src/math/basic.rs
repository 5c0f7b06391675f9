//! Exactly rounded operations.

use super::{Plain, Real, Repr};
use crate::float::Bits;
use num_traits::Float as _;

/// The absolute value.
#[inline(always)]
pub fn abs<R: Real>(x: R) -> R {
    let plain = x.plain();
    let slope = if plain == 0.0 { R::Plain::of(0.0) } else { copy_sign(R::Plain::of(1.0), plain) };
    x.chain(R::Plain::wrap(plain.float().abs()), slope)
}

/// The square root.
#[inline(always)]
pub fn sqrt<R: Real>(x: R) -> R {
    let root = R::Plain::wrap(x.plain().float().sqrt());
    x.chain(root, R::Plain::of(0.5) / root)
}

/// `1 / √x` for a positive normal number, by Newton's method, which is quicker than the divider. Within 2 ulp.
#[inline(always)]
pub(crate) fn recip_sqrt<P: Plain>(x: P) -> P {
    let (mut root, factor) = (P::wrap(x.float().rough_recip_sqrt()), x * -0.5);
    for _ in 0..if P::SINGLE { 3 } else { 4 } {
        root = (factor * root).times_plus(root, P::of(0.5)).times_plus(root, root);
    }
    root
}

/// `x²`.
#[inline(always)]
pub fn square<R: Real>(x: R) -> R {
    let plain = x.plain();
    x.chain(plain * plain, plain + plain)
}

/// `−x² / 2`, whose slope takes no steps.
#[inline(always)]
pub(crate) fn ln_bell<R: Real>(x: R) -> R {
    let plain = x.plain();
    x.chain(plain * -0.5 * plain, -plain)
}

/// `1 / x`.
#[inline(always)]
pub fn recip<R: Real>(x: R) -> R {
    R::of(1.0) / x
}

/// `1 − x`.
#[inline(always)]
pub fn one_minus<R: Real>(x: R) -> R {
    R::of(1.0) - x
}

/// The greatest whole number that is at most `x`.
#[inline(always)]
pub fn floor<R: Real>(x: R) -> R {
    if const { R::LANE } {
        return R::constant(R::Plain::wrap(x.plain().float().floor()));
    }
    // Outside a kernel the instruction may be missing, and a library call is slow. Adding 2⁵² rounds to a whole number.
    let (x, shift) = (x.get(), 1.0 / f64::EPSILON);
    let nearest = if x.abs() < shift { (x.abs() + shift - shift).copysign(x) } else { x };
    R::of(nearest - f64::from(nearest > x))
}

/// The lesser of two numbers, or NaN if `x` is NaN.
#[inline(always)]
pub fn min<R: Real>(x: R, limit: R) -> R {
    limit.when(limit < x, x)
}

/// The greater of two numbers, or NaN if `x` is NaN.
#[inline(always)]
pub fn max<R: Real>(x: R, limit: R) -> R {
    limit.when(limit > x, x)
}

/// `x` moved into `low..=high`. NaN stays NaN.
#[inline(always)]
pub(crate) fn clamp<R: Real>(x: R, low: f64, high: f64) -> R {
    min(max(x, R::of(low)), R::of(high))
}

/// Whether `x` is neither infinite nor NaN.
#[inline(always)]
pub(crate) fn is_finite<R: Real>(x: R) -> bool {
    // The compiler would merge a comparison with infinity and its neighbours into many steps on the number's bits.
    abs(x.plain()) <= R::HUGE
}

/// `x` if `holds`, and otherwise NaN, which has a vector lane's element redone. Derivatives pass through either way.
#[inline(always)]
pub(crate) fn nan_unless<R: Real>(holds: bool, x: R) -> R {
    x.chain(x.plain().when(holds, R::Plain::wrap(Bits::FULL_NAN)), R::Plain::of(1.0))
}

/// `nan_unless(is_finite(tested), x)` in one step. A zero may lose its sign unless `tested` has the same.
#[inline(always)]
pub(crate) fn nan_unless_finite<P: Plain>(tested: P, x: P) -> P {
    tested.times_plus(P::of(0.0), x)
}

/// Whether `x` is NaN.
#[inline(always)]
pub(crate) fn is_nan<R: Real>(x: R) -> bool {
    x.plain().float().is_nan()
}

/// Whether `x` is positive, finite and not subnormal.
#[inline(always)]
pub(crate) fn is_normal<R: Real>(x: R) -> bool {
    (x >= R::TINY) & (x <= R::HUGE)
}

/// The magnitude of `x` with the sign of `sign`.
#[inline(always)]
pub(crate) fn copy_sign<P: Plain>(x: P, sign: P) -> P {
    P::wrap(x.float().copysign(sign.float()))
}

/// The next float above `x`, which must not be NaN or +∞.
#[inline(always)]
pub(crate) fn successor<P: Plain>(x: P) -> P {
    P::wrap(x.float().successor())
}

/// A distance that reaches at least the floats on either side of `x`, to keep a support from rounding to a point.
/// It is 0 in a lane, whose support must lie within that of scalar code.
#[inline(always)]
pub(crate) fn float_gap<R: Real>(x: R) -> R {
    if R::LANE { R::of(0.0) } else { (abs(x) + R::TINY) * f64::EPSILON }
}

/// The nearest whole number, for |x| < 2^22. It needs no rounding instruction, which the x86 baseline lacks.
#[inline(always)]
pub(super) fn round_small<P: Plain>(x: P) -> P {
    (x + rounding_shift::<P>()) - rounding_shift::<P>()
}

/// A number so large that adding it rounds a small one to a whole number.
#[inline(always)]
pub(super) fn rounding_shift<P: Plain>() -> f64 {
    1.5 * (1u64 << if P::SINGLE { 23 } else { 52 }) as f64
}

/// `factor * x`, but 0 when the factor is 0 whatever `x` is: the convention for `0 · ln 0`.
#[inline(always)]
pub fn weighted<R: Real>(factor: R, x: R) -> R {
    if (factor == 0.0) & !is_finite(x) { R::of(0.0) } else { factor * x }
}

/// `if holds { yes } else { no }`. Choose between numbers this way where they depend on different parameters: an `if`
/// gives the same result, but keeps the gradient's kernel from being vectorised.
#[inline(always)]
pub fn select<R: Real>(holds: bool, yes: R, no: R) -> R {
    yes.when(holds, no)
}

/// 1 if `holds`, and 0 otherwise.
#[inline(always)]
pub(crate) fn indicator<R: Real>(holds: bool) -> R {
    R::constant(if holds { R::Plain::of(1.0) } else { R::Plain::of(0.0) })
}

/// `p ln p`, given both. At p = 0 it is 0, and its slope in p is −∞.
#[inline(always)]
pub(crate) fn p_ln_p<R: Real>(p: R, ln_p: R) -> R {
    p.chain(R::Plain::of(0.0), ln_p.plain()).when(p == 0.0, p * ln_p)
}
