//! Series for the tail of the von Mises distribution. They leave the far tails to a quadrature.

use super::series::is_negligible;
use crate::math::{Real, erfcx, one_minus, sin_cos_pi_small, sqrt};
use std::f64::consts::{FRAC_2_SQRT_PI, PI, TAU};

/// The concentration from which the asymptotic series reaches full precision.
const LARGE: f64 = 30.0;

/// The mass between a positive `angle` and π, as `factor · exp(exponent)`. Within 2e-13 relative.
#[inline(always)]
pub(crate) fn von_mises_tail<R: Real>(angle: R, kappa: R) -> Option<(R, R)> {
    if kappa < LARGE {
        // The error is absolute, so a small tail would keep too few digits.
        Some((fourier_series(angle, kappa), R::of(0.0))).filter(|&(tail, _)| tail > 2e-3)
    } else if angle < 1.0 {
        Some(asymptotic_series(angle, kappa))
    } else {
        None
    }
}

/// The sine and cosine of half an angle up to π, from those of a quarter of it, which needs no reduction.
#[inline(always)]
fn half_angle<R: Real>(angle: R) -> (R, R) {
    let (sin, cos) = sin_cos_pi_small(angle.plain() * (0.25 / PI));
    let (sin, cos) = (sin * cos * 2.0, (cos - sin) * (cos + sin));
    (angle.chain(sin, cos * 0.5), angle.chain(cos, sin * -0.5))
}

/// `(π − θ) / 2π − Σ Iₙ(κ) sin(nθ) / (π n I₀(κ))`, by Miller's recurrence for `Iₙ / (κ/2)ⁿ` and Clenshaw's for the sum.
#[inline(always)]
fn fourier_series<R: Real>(angle: R, kappa: R) -> R {
    let (half_sin, half_cos) = half_angle(angle);
    let (sin, cos) = (half_sin * half_cos * 2.0, one_minus(half_sin * half_sin * 2.0));
    let (turn, quarter_square) = (kappa * cos, kappa * kappa * 0.25);
    let (mut bessel, mut sum) = ((R::of(1.0), R::of(0.0)), (R::of(0.0), R::of(0.0)));
    for n in (1..(9.0 + 8.5 * sqrt(kappa.get())) as i32).rev().map(f64::from) {
        sum = (turn.times_plus(sum.0, sum.1.times_plus(-quarter_square, bessel.0 * (1.0 / n))), sum.0);
        bessel = (bessel.0.times_plus(R::of(n), quarter_square * bessel.1), bessel.0);
    }
    (-angle + PI) * (1.0 / TAU) - sum.0 * (kappa * sin) / (bessel.0 * TAU)
}

/// The tail as a factor and an exponent. In `w = √(2κ) sin(θ/2)` the density is `exp(−w²) / √(1 − w²/2κ)`, and the
/// binomial series of that root integrates to incomplete gamma functions, which a recurrence of positive terms gives.
#[inline(always)]
fn asymptotic_series<R: Real>(angle: R, kappa: R) -> (R, R) {
    let sin = half_angle(angle).0;
    let (w, step) = (sqrt(kappa) * sin * std::f64::consts::SQRT_2, R::of(0.5) / kappa);
    let gaussian = erfcx(w);
    let gaussian = if w == 0.0 { gaussian.chain(Real::of(1.0), Real::of(1.0)) } else { gaussian };
    // The same series at w = 0 is the normaliser.
    let (mut term, mut whole_term, mut edge) = (gaussian, R::of(1.0), w * step * (FRAC_2_SQRT_PI / 2.0));
    let (mut sum, mut whole) = (term, whole_term);
    for n in (1..50).map(f64::from) {
        let binomial = (n - 0.5) / n;
        let shrink = step * ((n - 0.5) * binomial);
        (term, whole_term) = (term.times_plus(shrink, edge * binomial), whole_term * shrink);
        edge = edge * (sin * sin * binomial);
        (sum, whole) = (sum + term, whole + whole_term);
        if is_negligible(term, sum) {
            break;
        }
    }
    (sum / whole * 0.5, -(w * w))
}
