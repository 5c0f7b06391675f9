//! The mass of a normal distribution in a window, however narrow or far out that is.

use crate::math::{LN_SQRT_2PI, Real, erfc, erfcx, erfcx_slope, exp, ln, ln_1p};
use std::f64::consts::{FRAC_1_SQRT_2, LN_2};

/// The standard normal's upper tail, for scalar code, where branches are quicker than a vector kernel's formula.
pub(crate) fn plain_normal_sf(z: f64) -> f64 {
    0.5 * libm::erfc(z * FRAC_1_SQRT_2)
}

/// The mean of `f` from 0 to 1, by the 8-point Gauss–Legendre rule.
pub(crate) fn short_mean<R: Real>(f: impl Fn(f64) -> R) -> R {
    const RULE: [(f64, f64); 4] = [
        (0.183_434_642_495_649_8, 0.362_683_783_378_362),
        (0.525_532_409_916_329, 0.313_706_645_877_887_27),
        (0.796_666_477_413_626_7, 0.222_381_034_453_374_48),
        (0.960_289_856_497_536_3, 0.101_228_536_290_376_26),
    ];
    RULE.iter()
        .fold(R::of(0.0), |sum, &(node, weight)| sum + (f(0.5 - node / 2.0) + f(0.5 + node / 2.0)) * (weight / 2.0))
}

/// The standard normal's mass from `start` to `start + width`, over its density at `start`, as a logarithm. The start must not
/// be negative, unless the width is under 0.6. `ln_width` stands in for a width that has underflowed.
pub(crate) fn ln_mass_over_density<R: Real>(start: R, width: R, ln_width: R) -> R {
    let drop = |t: R| t * (start + t * 0.5);
    if drop(width) <= 0.5 {
        return ln_width + ln(short_mean(|share| exp(-drop(width * share))));
    }
    let beyond =
        if drop(width) < 700.0 { exp(-drop(width)) * erfcx((start + width) * FRAC_1_SQRT_2) } else { R::of(0.0) };
    ln(erfcx(start * FRAC_1_SQRT_2) - beyond) + (LN_SQRT_2PI - LN_2)
}

/// The logarithm of that mass itself, for a window whose middle is not negative.
pub(crate) fn ln_normal_mass<R: Real>(start: R, width: R, ln_width: R) -> R {
    if start > 1e160 {
        R::of(f64::NEG_INFINITY)
    } else if start >= 0.0 || width < 0.6 {
        ln_mass_over_density(start, width, ln_width) - start * (start * 0.5) - LN_SQRT_2PI
    } else {
        ln_1p((erfc(-start * FRAC_1_SQRT_2) + erfc((start + width) * FRAC_1_SQRT_2)) * -0.5)
    }
}

/// Minus the derivative of `erfcx`.
pub(crate) fn erfcx_decline<R: Real>(x: R) -> R {
    let size = if x < 0.0 { -x } else { x };
    let own = -erfcx_slope(size, erfcx(size));
    if x < 0.0 { own + size * exp(x * x) * 4.0 } else { own }
}
