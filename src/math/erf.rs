//! The error function and the standard normal distribution.

use super::coefficients::{ERF, ERFCX, NORMAL_QUANTILE};
use super::{
    LN_SQRT_2PI, Level, Real, Repr, Tails, abs, copy_sign, exp_of_negative, ln, ln_1p, min, one_minus, recip, sqrt,
};
use std::f64::consts::{FRAC_1_SQRT_2, FRAC_2_SQRT_PI, LN_2};

/// `exp(x²) erfc(x)` for x ≥ 0, by one polynomial in (x − 3) / (x + 3), after Shepherd and Laframboise (1981).
/// Within 5 ulp.
#[inline(always)]
pub(crate) fn erfcx<R: Real>(x: R) -> R {
    let plain = x.plain();
    let inverse = recip(plain + 3.0);
    let value = inverse * ERFCX.at(inverse.times_plus(R::Plain::of(-6.0), R::Plain::of(1.0)));
    x.chain(value, erfcx_slope(plain, value))
}

/// The derivative of [`erfcx`] at `x`, given its value there.
#[inline(always)]
pub(crate) fn erfcx_slope<R: Real>(x: R, value: R) -> R {
    // The exact slope cancels for large x, where its asymptotic series does not.
    let y = recip(x * x * 2.0);
    let series = y * super::polynomial(y, &[-1.0, 3.0, -15.0, 105.0, -945.0, 10_395.0, -135_135.0]) * FRAC_2_SQRT_PI;
    if x > if R::SINGLE { 6.0 } else { 15.0 } { series } else { x * value * 2.0 - FRAC_2_SQRT_PI }
}

/// `exp(−factor · x²)` for a power of two `factor`. A lane adds back the rounding error of the square.
#[inline(always)]
fn gaussian<R: Real>(x: R, factor: f64) -> R {
    let x = min(abs(x), R::of(64.0));
    let rounded = x * x;
    let value = exp_of_negative(rounded * -factor);
    if R::LANE && !R::DUAL { (x.times_plus(x, -rounded) * -factor).times_plus(value, value) } else { value }
}

/// The error function: a polynomial for |x| < 1/2, and `1 − erfc` beyond. Within 5 ulp.
#[inline(always)]
pub fn erf<R: Real>(x: R) -> R {
    let plain = x.plain();
    let (size, bell) = (abs(plain), gaussian(plain, 1.0));
    let value = if size < 0.5 { plain * ERF.at(size * size) } else { copy_sign(one_minus(bell * erfcx(size)), plain) };
    x.chain(value, bell * FRAC_2_SQRT_PI)
}

/// `1 − erf x`, as `exp(−x²) erfcx x`. Within 5 ulp in a vector kernel; scalar code adds one rounding of `x`.
#[inline(always)]
pub fn erfc<R: Real>(x: R) -> R {
    let plain = x.plain();
    let bell = gaussian(plain, 1.0);
    let small = if plain == 0.0 { bell } else { bell * erfcx(abs(plain)) };
    x.chain(if plain < 0.0 { -small + 2.0 } else { small }, bell * -FRAC_2_SQRT_PI)
}

/// The tails of the standard normal distribution, from the scaled complementary error function. Within 6 ulp and one
/// rounding of `z`.
#[inline(always)]
pub fn normal_tails<R: Real>(z: R) -> Tails<R> {
    let upper = z > 0.0;
    let size = if upper { z } else { -z };
    let plain = size.plain();
    let scaled = if plain == 0.0 { R::Plain::of(0.5) } else { erfcx(plain * FRAC_1_SQRT_2) * 0.5 };
    let (bell, peak) = (gaussian(plain, 0.5), FRAC_2_SQRT_PI * FRAC_1_SQRT_2 * 0.5);
    let tail = size.chain(scaled * bell, bell * -peak);
    let log_tail = size.chain(ln(scaled) - plain * (plain * 0.5), -recip(scaled) * peak);
    Tails::from_smaller(upper, tail, log_tail)
}

/// The z ≥ 0 with `P(|Z| > z) = exp(−depth)`, by one rational function of √(1 + depth). Within 6 ulp.
///
/// Past the depth of the least float, scalar code iterates the asymptotic series and a lane gives NaN.
#[inline(always)]
pub(crate) fn half_normal_quantile<R: Real>(depth: R) -> R {
    if depth <= if R::SINGLE { 110.0 } else { 750.0 } {
        depth * NORMAL_QUANTILE.at(sqrt(depth + 1.0))
    } else if R::LANE {
        R::of(f64::NAN)
    } else {
        far_quantile(depth)
    }
}

fn far_quantile<R: Real>(depth: R) -> R {
    if depth == f64::INFINITY {
        return depth;
    }
    // Each pass divides the error by z² > 1500.
    (0..5).fold(sqrt(depth) / FRAC_1_SQRT_2, |z, _| {
        let y = recip(z) / z;
        let mills = ln_1p(y * super::polynomial(y, &[-1.0, 3.0, -15.0, 105.0, -945.0]));
        sqrt(depth + (LN_2 - LN_SQRT_2PI) - ln(z) + mills) / FRAC_1_SQRT_2
    })
}

/// The quantile of the standard normal distribution. Within 6 ulp.
#[inline(always)]
pub fn normal_quantile<R: Real>(level: Level<R>) -> R {
    level.signed(half_normal_quantile(-level.ln_twice_smaller()))
}
