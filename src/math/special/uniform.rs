//! Temme's uniform expansion, which serves the incomplete gamma and beta functions near the mean at large parameters.
//!
//! Write a beta variable with mean p = 1 − q as `p + p q w`, let m = ab / (a + b), and define η by setting the deviance
//! to m η² / 2. Then `w dw = η (1 + q w)(1 − p w) dη`, and the density of η is a Gaussian times η / w. The gamma
//! distribution is the limit p = 0. Integrating by parts gives the recurrence of Gil, Segura and Temme (2012).

use super::tail::Tail;
use crate::math::{Real, abs, erfcx, ln_1p_shortfall, polynomial, recip, sqrt};
use crate::simd::unrolled;
use std::f64::consts::{FRAC_1_SQRT_2, FRAC_2_SQRT_PI};

/// The first `N` Taylor coefficients of `(η / w − 1) / η`.
pub(super) fn density_series<R: Real, const N: usize>(p: R, q: R) -> [R; N] {
    // w = η Σ wₙ ηⁿ, and w² = η² Σ squareₙ ηⁿ.
    let (mut w, mut square, mut series) = ([R::of(1.0); N], [R::of(1.0); N], [R::of(0.0); N]);
    for n in 1..=N {
        let quadratic = if n > 1 { p * q * square[n - 2] } else { R::of(0.0) };
        let next_square = ((q - p) * w[n - 1] - quadratic) * (2.0 / (n + 2) as f64);
        let (mut cross, mut product) = (R::of(0.0), R::of(0.0));
        for i in 1..n {
            cross = cross + w[i] * w[n - i];
            product = product + series[i - 1] * w[n - i];
        }
        let next = (next_square - cross) * 0.5;
        series[n - 1] = -next - product;
        if n < N {
            (w[n], square[n]) = (next, next_square);
        }
    }
    series
}

/// `2 (t − ln(1 + t)) / t²`, whose derivative is right at 0 too.
#[inline(always)]
pub(super) fn curvature<R: Real>(t: R) -> R {
    if abs(t) < 0.01 {
        polynomial(-t, &[1.0, 2.0 / 3.0, 2.0 / 4.0, 2.0 / 5.0, 2.0 / 6.0, 2.0 / 7.0, 2.0 / 8.0, 2.0 / 9.0])
    } else {
        ln_1p_shortfall(t) * 2.0 / (t * t)
    }
}

/// The tails at `eta`, given `N` terms of [`density_series`].
#[inline(always)]
pub(super) fn uniform_tails<R: Real, const N: usize>(series: impl Fn(usize) -> R, m: R, eta: R) -> Tail<R> {
    let inverse = recip(m);
    let (mut sum, mut next, mut after) = (R::of(0.0), R::of(0.0), R::of(0.0));
    unrolled!(long done < N, {
        let n = N - 1 - done;
        (next, after) = (series(n) + after * (inverse * (n + 2) as f64), next);
        sum = sum * eta + next;
    });
    // The same recurrence gives the normalising constant.
    let root = sqrt(m);
    let correction = sum / (root * (after * inverse + 1.0)) * (FRAC_2_SQRT_PI * FRAC_1_SQRT_2);
    let upper = eta > 0.0;
    let (z, correction) = if upper { (eta * root, correction) } else { (-eta * root, -correction) };
    let gaussian = erfcx(z * FRAC_1_SQRT_2);
    let gaussian = if z == 0.0 { gaussian.chain(Real::of(1.0), Real::of(1.0)) } else { gaussian };
    Tail::new(upper, (gaussian + correction) * 0.5, z * (z * -0.5))
}
