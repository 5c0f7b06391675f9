//! Logarithms.

use super::coefficients::{ATANH, WIDE_ATANH};
use super::exp::ln_2_parts;
use super::polynomial::Polynomial;
use super::real::inline_in_lanes;
use super::{Plain, Real, Repr, abs, exp, exp_m1, indicator, is_normal, min, nan_unless, recip};
use crate::float::Bits;
use std::f64::consts::{LN_2, SQRT_2};

#[inline(always)]
fn split<P: Plain>(x: P) -> (P, P) {
    let (k, mantissa) = x.float().split_exponent();
    (P::wrap(k), P::wrap(mantissa))
}

/// `f − ln(1 + f)` for √½ ≤ 1 + f ≤ √2, from `ln(1 + f) = 2 atanh(f / (2 + f))`.
#[inline(always)]
fn shortfall<P: Plain>(f: P) -> P {
    let s = f / (f + 2.0);
    let z = s * s;
    s * (z * -2.0).times_plus(ATANH.at(z), f)
}

/// `k ln 2 + ln(1 + f)`, or the logarithm of `x` if that is not positive and finite.
#[inline(always)]
fn assemble<P: Plain>(x: P, k: P, f: P) -> P {
    let (high, low) = ln_2_parts::<P>();
    // The exponent is ready long before the series is, so it takes the edges, and they delay nothing.
    let edge = P::of(f64::NEG_INFINITY).when(x == 0.0, P::of(f64::NAN));
    k.when(x <= P::HUGE, x).when(x > 0.0, edge).times_plus(high, f + k.times_plus(low, -shortfall(f)))
}

/// `k ln 2 + ln(mantissa)`, given `mantissa − 1`, in fewer steps than [`assemble`] and with one more rounding.
#[inline(always)]
fn assemble_quickly<P: Plain>(k: P, mantissa: P, f: P) -> P {
    let s = f / mantissa.times_plus(P::of(0.5), P::of(0.5));
    let z = s * s;
    s.times_plus(z.times_plus(TWICE_ATANH_OF_HALF.at(z), P::of(1.0)), k * LN_2)
}

/// 2 atanh(s / 2) has the series of atanh, scaled.
const TWICE_ATANH_OF_HALF: Polynomial<7, 3> = ATANH.with_shrinking_terms(0.25);

/// [`ln`] of a positive normal number, without the handling of any other. Within 3 ulp.
#[inline(always)]
pub(crate) fn ln_normal<P: Plain>(x: P) -> P {
    let (k, mantissa) = split(x);
    assemble_quickly(k, mantissa, mantissa - 1.0)
}

/// [`ln`], except that a vector lane gives NaN unless `x` is a positive normal number, which has the element redone.
#[inline(always)]
pub(crate) fn ln_or_redo<R: Real>(x: R) -> R {
    if const { !R::LANE } {
        return ln(x);
    }
    let plain = x.plain();
    // Inside a branch, the logarithm of a shared parameter might not be moved out of the loop.
    x.chain(nan_unless(is_normal(plain), ln_normal(plain)), recip(plain))
}

/// [`ln_1p`], except that a vector lane gives NaN unless `1 + x` is a positive normal number. Within 3 ulp.
#[inline(always)]
pub(crate) fn ln_1p_or_redo<R: Real>(x: R) -> R {
    if const { !R::LANE } {
        return ln_1p(x);
    }
    let (plain, sum) = (x.plain(), x.plain() + 1.0);
    let (k, mantissa) = split(sum);
    let value = assemble_quickly(k, mantissa, if k == 0.0 { plain } else { mantissa - 1.0 });
    x.chain(nan_unless(is_normal(sum), value), recip(sum))
}

/// `ln(1 − p)` if `complement`, and otherwise `ln p`, for a normal number p ≤ ½. Within 3 ulp.
#[inline(always)]
pub(crate) fn ln_of_tail<P: Plain>(complement: bool, p: P) -> P {
    let (k, mantissa) = split(if complement { P::of(1.0) - p } else { p });
    assemble_quickly(k, mantissa, if k == 0.0 { -p } else { mantissa - 1.0 })
}

/// [`ln_1p`] for 0 ≤ x ≤ 1, which needs no exponent.
#[inline(always)]
pub(crate) fn ln_1p_to_one<P: Plain>(x: P) -> P {
    let (k, f) = if x > SQRT_2 - 1.0 { (P::of(1.0), x.times_plus(P::of(0.5), P::of(-0.5))) } else { (P::of(0.0), x) };
    k.times_plus(P::of(LN_2), f - shortfall(f))
}

/// The natural logarithm, by the series of atanh on [√½, √2]. Within 2 ulp.
#[inline(always)]
pub fn ln<R: Real>(x: R) -> R {
    inline_in_lanes!(R, {
        let plain = x.plain();
        let subnormal = plain < R::TINY;
        let (factor, shift) = if subnormal { ((1u64 << 54) as f64, 54.0) } else { (1.0, 0.0) };
        // The zero addend stops the compiler from splitting both the scaled and the unscaled number.
        let (k, mantissa) = split(plain.times_plus(R::Plain::of(factor), R::Plain::of(0.0)));
        x.chain(assemble(plain, k - shift, mantissa - 1.0), recip(plain))
    })
}

/// `ln(1 + x)`, by the series of [`ln`] on `x` itself when it is small. Within 3 ulp.
#[inline(always)]
pub fn ln_1p<R: Real>(x: R) -> R {
    inline_in_lanes!(R, {
        let (plain, sum) = (x.plain(), x.plain() + 1.0);
        let (k, mantissa) = split(sum);
        x.chain(assemble(sum, k, plain.when(k == 0.0, mantissa - 1.0)), recip(sum))
    })
}

/// `x − ln(1 + x)`, without cancellation near 0. Within 12 ulp.
#[inline(always)]
pub(crate) fn ln_1p_shortfall<R: Real>(x: R) -> R {
    let (plain, sum) = (x.plain(), x.plain() + 1.0);
    let (k, mantissa) = split(sum);
    let f = if k == 0.0 { plain } else { mantissa - 1.0 };
    x.chain(if k == 0.0 { shortfall(f) } else { plain - assemble(sum, k, f) }, plain / sum)
}

/// `ln(1 + x) / x`, which is 1 at 0. Within 4 ulp.
#[inline(always)]
pub(crate) fn ln_1p_over<R: Real>(x: R) -> R {
    // The quotient's derivative cancels near 0, though its value does not.
    let series = super::polynomial(x, &[1.0, -1.0 / 2.0, 1.0 / 3.0, -1.0 / 4.0, 1.0 / 5.0, -1.0 / 6.0, 1.0 / 7.0]);
    if abs(x) < if R::SINGLE { 0.05 } else { 0.003 } { series } else { ln_1p(x) / x }
}

/// For r = a / b, given `a − b`: `ln r`, `r − 1 − ln r`, and whether r is a normal number, without which neither is valid.
#[inline(always)]
fn log_of_ratio<P: Plain>(a: P, b: P, difference: P) -> (P, P, bool) {
    // The difference of close numbers is exact, and keeps the digits that the ratio would round away.
    let close = abs(difference) < b * 0.5;
    let quotient = difference.when(close, a) / b;
    let (ratio, excess) = (quotient + indicator::<P>(close), quotient - indicator::<P>(!close));
    let (k, mantissa) = split(ratio);
    let f = if k == 0.0 { excess } else { mantissa - 1.0 };
    let log = assemble(P::of(1.0), k, f);
    (log, if k == 0.0 { shortfall(f) } else { excess - log }, is_normal(ratio))
}

/// `ln(a / b)` for positive numbers, right when they are close and when the ratio overflows. Within 3 ulp.
///
/// A vector lane gives NaN where the ratio leaves the normal range, which has the element redone in `f64`.
#[inline(always)]
pub fn ln_ratio<R: Real>(a: R, b: R) -> R {
    inline_in_lanes!(R, {
        let (top, bottom) = (a.plain(), b.plain());
        let value = match log_of_ratio(top, bottom, top - bottom) {
            (log, _, true) => log,
            _ if R::LANE => R::Plain::of(f64::NAN),
            _ => ln(top) - ln(bottom),
        };
        a.chain2(b, value, [recip(top), -recip(bottom)])
    })
}

/// [`ln_ratio`] for a log-density, in fewer steps. A vector lane gives NaN where either number is at an end of the normal
/// range or beyond. Within 3 ulp.
#[inline(always)]
pub(crate) fn ln_ratio_or_redo<R: Real>(a: R, b: R) -> R {
    if const { !R::LANE } {
        return ln_ratio(a, b);
    }
    let (top, bottom) = (a.plain(), b.plain());
    a.chain2(b, log_and_deviance(bottom, top, top - bottom).0, [recip(top), -recip(bottom)])
}

/// The deviance term `count · ln(count / mean) + mean − count` of Loader (2000), without cancellation. Within 12 ulp.
///
/// A vector lane gives NaN where the ratio leaves the normal range, unless `count` is 0.
#[inline(always)]
pub(crate) fn deviance<R: Real>(count: R, mean: R) -> R {
    deviance_given(count, mean, mean.plain() - count.plain())
}

/// [`deviance`], given `mean − count` more accurately than their rounded values would give it.
#[inline(always)]
pub(crate) fn deviance_given<R: Real>(count: R, mean: R, excess: R::Plain) -> R {
    inline_in_lanes!(R, {
        let (n, m) = (count.plain(), mean.plain());
        let (log, value) = match log_of_ratio(m, n, excess) {
            (log, gap, true) => (log, n * gap),
            _ if R::LANE => (R::Plain::of(f64::NAN), R::Plain::of(f64::NAN)),
            _ if m == f64::INFINITY => (m, m),
            _ => (ln(m) - ln(n), m - n - n * (ln(m) - ln(n))),
        };
        with_deviance_slopes(count, mean, excess, (log, value))
    })
}

/// [`deviance_given`] in fewer steps, for a caller that redoes NaN, as no sampler does. A vector lane gives it where either
/// number is at an end of the normal range or beyond, unless `count` is 0.
#[inline(always)]
pub(crate) fn deviance_or_redo<R: Real>(count: R, mean: R, excess: R::Plain) -> R {
    if const { !R::LANE } {
        return deviance_given(count, mean, excess);
    }
    with_deviance_slopes(count, mean, excess, log_and_deviance(count.plain(), mean.plain(), excess))
}

/// `ln(mean / count)` and the deviance, from one division: with s = (r − 1) / (r + 1), ln r is 2 atanh s.
#[inline(always)]
fn log_and_deviance<P: Plain>(count: P, mean: P, excess: P) -> (P, P) {
    let (k, scaled) = mean.float().split_against(count.float());
    let is_safe = (min(count, mean) >= P::TINY * 2.0) & (count + mean <= P::HUGE / 4.0);
    let (k, scaled) = (nan_unless(is_safe, P::wrap(k)), P::wrap(scaled));
    let s = excess.when(k == 0.0, scaled - count) / (scaled + count);
    let rest = (s + s) * (s * s) * WIDE_ATANH.at(s * s);
    let first = k.times_plus(P::of(LN_2), s + s);
    // Where k is 0, `excess − 2 s count` is exactly `excess · s`, which does not cancel.
    (first + rest, (-count).times_plus(rest, (excess * s).when(k == 0.0, (-count).times_plus(first, excess))))
}

#[inline(always)]
fn with_deviance_slopes<R: Real>(count: R, mean: R, excess: R::Plain, (log, value): (R::Plain, R::Plain)) -> R {
    let m = mean.plain();
    let (value, by_mean) = if count.plain() == 0.0 { (m, R::Plain::of(1.0)) } else { (value, excess / m) };
    count.chain2(mean, value, [-log, by_mean])
}

/// `ln(1 − e^x)` for x ≤ 0, switching forms at −ln 2 as Mächler (2012) advises. Within 4 ulp.
#[inline(always)]
pub fn ln_1m_exp<R: Real>(x: R) -> R {
    inline_in_lanes!(R, {
        let plain = x.plain();
        let rest = abs(exp_m1(plain));
        let value = if plain > -LN_2 { ln(rest) } else { ln_1p(-exp(plain)) };
        x.chain(value, if R::DUAL { -exp(plain) / rest } else { value })
    })
}

/// `ln(e^a + e^b)`.
#[inline(always)]
pub fn ln_add_exp<R: Real>(a: R, b: R) -> R {
    let (high, low) = if a < b { (b, a) } else { (a, b) };
    if abs(high) == f64::INFINITY { high + super::max(low, R::of(0.0)) } else { high + ln_1p(exp(low - high)) }
}

/// `ln(1 + a / b)` for numbers that are not negative, even if the ratio overflows.
#[inline(always)]
pub(crate) fn ln_1p_ratio<R: Real>(a: R, b: R) -> R {
    inline_in_lanes!(R, if super::is_finite(a / b) { ln_1p(a / b) } else { ln(a) - ln(b) })
}
