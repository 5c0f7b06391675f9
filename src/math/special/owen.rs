//! The tails of the skew-normal distribution, from Owen's T function and its complement.

use super::coefficients::{LAGUERRE, LEGENDRE};
use super::scalar::through_scalar;
use crate::math::{Real, Tails, erf, erfcx, exp, is_nan, ln, recip, sqrt, square};
use std::f64::consts::{FRAC_1_PI, FRAC_1_SQRT_2};

/// The tails at `z` of the standard skew-normal distribution with shape `slant`.
///
/// The lower tail is `Φ(z) − 2 T(z, slant)`. Where that cancels, the rest of Owen's (1956) integral is taken directly.
/// Both are fixed Gaussian rules. Each form is within 1e-13 relative, plus 4 roundings of `z`.
#[inline(always)]
pub(crate) fn skew_normal_tails<R: Real>(z: R, slant: R) -> Tails<R> {
    through_scalar([z, slant], |[z, slant]| tails(z, slant), |[z, slant]| tails(z, slant))
}

#[inline(never)]
fn tails<R: Real>(z: R, slant: R) -> Tails<R> {
    if is_nan(z) || is_nan(slant) {
        return Tails::from_smaller(false, z + slant, z + slant);
    }
    if slant < 0.0 {
        return tails(-z, -slant).swapped();
    }
    if z.get().is_infinite() {
        return Tails::certain(z > 0.0);
    }
    let h = if z > 0.0 { z } else { -z };
    let (exponent, scaled) = (h * (h * -0.5), erfcx(h * FRAC_1_SQRT_2));
    let (thin, log_thin) = thin_tail(h, slant, scaled);
    if z <= 0.0 {
        return Tails::from_smaller(false, thin * exp(exponent), log_thin + exponent);
    }
    let sf = (scaled - thin) * exp(exponent);
    if sf < 0.5 {
        Tails::from_smaller(true, sf, ln(scaled - thin) + exponent)
    } else {
        Tails::new(erf(h * FRAC_1_SQRT_2) + thin * exp(exponent), sf)
    }
}

/// `exp(h² / 2) (Φ(−h) − 2 T(h, a))` and its logarithm, for h, a ≥ 0 and `scaled` = erfcx(h / √2).
fn thin_tail<R: Real>(h: R, a: R, scaled: R) -> (R, R) {
    let k = a * h;
    if k == f64::INFINITY {
        return (R::of(0.0), -k);
    }
    let exponent = k * (k * -0.5);
    if k > 2.2 {
        // With t² = a² + 2 s / h², the integral of exp(−h² t² / 2) / (1 + t²) from a up has Laguerre's weight.
        let (size, unit) = (if h > k { h } else { k }, square(recip(k)) * 2.0);
        let (own, other) = (square(h / size), square(k / size));
        let sum = LAGUERRE.iter().fold(R::of(0.0), |sum, &(s, weight)| {
            let stretch = unit * s + 1.0;
            sum + R::of(weight * FRAC_1_PI) / ((own + other * stretch) * sqrt(stretch))
        });
        return (exp(exponent) * sum / a / size / size, exponent + ln(sum) - ln(a) - ln(size) * 2.0);
    }
    let thin = if a <= 1.0 {
        scaled * 0.5 - scaled_owen(k, a)
    } else {
        let normal = erfcx(k * FRAC_1_SQRT_2) * erf(h * FRAC_1_SQRT_2) * 0.5;
        (scaled_owen(h, recip(a)) - normal) * exp(exponent + h * h * 0.5)
    };
    (thin, ln(thin))
}

/// `2 exp(h² / 2) T(h, a)` for a ≤ 1, given `product` = a h.
fn scaled_owen<R: Real>(product: R, a: R) -> R {
    let (decay, spread) = (product * product * -0.5, a * a);
    let term = |&(t, weight): &(f64, f64)| exp(decay * (t * t)) * weight / (spread * (t * t) + 1.0);
    LEGENDRE.iter().map(term).fold(R::of(0.0), |sum, term| sum + term) * a * FRAC_1_PI
}
