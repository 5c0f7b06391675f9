//! The noncentral t distribution by series, which are far quicker than its integrals wherever they are short and stable.
//!
//! Each is an even part plus an odd part in the noncentrality, and those cancel on the side of 0 away from it.

use crate::math::special::{beta_log_density, beta_tails, is_negligible};
use crate::math::{LN_SQRT_2PI, Real, Tails, abs, exp, half_step_excess, ln, ln_1p, recip, sqrt, square};
use std::f64::consts::FRAC_2_PI;

/// The greatest noncentrality, and the most terms of each part.
const REACH: f64 = 12.0;
const TERMS: u32 = 400;

/// The central density times `exp(−centre² / 2) Σ yʲ Γ(half_df + (j + 1) / 2) / (j! Γ(half_df + ½))`, as a logarithm.
pub(crate) fn log_density<R: Real>(half_df: R, centre: R, x: R) -> Option<R> {
    if !(abs(centre) <= REACH && abs(x) < 1e100) {
        return None;
    }
    let (half_square, gamma_ratio) = (x * x * 0.5, sqrt(half_step_excess(half_df) + 1.0));
    let y = x * centre / sqrt(half_df + half_square);
    let mut terms = [R::of(1.0), y * sqrt(half_df) * gamma_ratio];
    let [mut even, mut odd] = terms;
    (0..TERMS).map(|pair| f64::from(2 * pair)).find(|&j| {
        let ratio = |j: f64| square(y) * (half_df + (j + 1.0) * 0.5) / ((j + 1.0) * (j + 2.0));
        terms = [terms[0] * ratio(j), terms[1] * ratio(j + 1.0)];
        (even, odd) = (even + terms[0], odd + terms[1]);
        is_negligible(terms[0], even) && is_negligible(terms[1], even)
    })?;
    let fall = (half_df + 0.5) * ln_1p(half_square / half_df) + square(centre) * 0.5;
    (even < 1e100 && even + odd > even * 0.01).then(|| ln((even + odd) / gamma_ratio) - fall - LN_SQRT_2PI)
}

/// The chance of a value further from 0 than `x` on its side, as two Poisson mixtures of beta tails (Lenth, 1989). It is
/// NaN where those are unsuited.
#[inline]
pub(crate) fn outer_tail(half_df: f64, centre: f64, x: f64) -> f64 {
    let (odds, mean) = (x * x * 0.5 / half_df, centre * centre * 0.5);
    let depth = half_df * ln_1p(odds);
    if !(centre.abs() <= REACH && odds < 1e200 && depth < 200.0) {
        return f64::NAN;
    }
    let share = Tails::new(odds / (odds + 1.0), recip(odds + 1.0));
    // Raising the first shape by 1 adds `step` to the beta distribution's upper tail.
    let mixture = |shape: f64, mut tail: f64, mut step: f64| {
        let (mut weight, mut sum) = (1.0, tail);
        let last = (1..TERMS).map(|j| shape + f64::from(j)).find(|&a| {
            (weight, tail) = (weight * (mean / (a - 0.5)), tail + step);
            (sum, step) = (sum + weight * tail, step * (share.cdf * (a - 1.0 + half_df) / a));
            a > mean && is_negligible(weight, sum)
        });
        last.map_or(f64::NAN, |_| sum)
    };
    let even = mixture(0.5, beta_tails(0.5, half_df, share).sf, 2.0 * exp(beta_log_density(0.5, half_df, share)));
    let odd = mixture(1.0, exp(-depth), half_df * share.cdf * exp(-depth));
    let total = even + odd * sqrt(FRAC_2_PI) * if x >= 0.0 { centre } else { -centre };
    // Each part is off by about as many roundings as its exponent is large.
    if even * (4.0 + depth) < 400.0 * total { total * exp(-mean) * 0.5 } else { f64::NAN }
}
