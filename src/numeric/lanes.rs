//! Integrands that are costly enough to evaluate at several points at once, on vectors.

use super::log_trapezoid;
use crate::math::{Lane, Real};
use crate::simd::map_in_place;
use std::cell::RefCell;

/// Replaces each of some points by a function's value there. One that is not finite asks for scalar code.
pub(crate) type Together<'f> = &'f dyn Fn(&mut [f64]);

/// A logarithm at one point, and at several.
pub(crate) type Integrand<'f, R> = (&'f dyn Fn(f64) -> R, Together<'f>);

/// A formula in a lane, as a [`Together`]. Mark the closure `#[inline(always)]`.
#[inline(always)]
pub(crate) fn together(formula: impl Fn(Lane<f64>) -> Lane<f64> + Copy) -> impl Fn(&mut [f64]) {
    move |points| {
        map_in_place(
            points,
            #[inline(always)]
            move |t| formula(Lane(t)).0,
        )
    }
}

/// [`log_trapezoid`], whose values come from `quick` a block at a time.
pub(crate) fn log_trapezoid_together<R: Real>((log, quick): Integrand<'_, R>, centre: f64, step: f64, least: f64) -> R {
    const BLOCK: i32 = 16;
    let held = RefCell::new((i32::MIN, [0.0; BLOCK as usize]));
    let at = |t: f64| {
        // The rule goes at most 600 steps either way, and a cast rounds a positive number down.
        let (node, (block, values)) = (((t - centre) / step + 1024.5) as i32 - 1024, &mut *held.borrow_mut());
        if *block != node.div_euclid(BLOCK) {
            *block = node.div_euclid(BLOCK);
            *values = std::array::from_fn(|i| centre + f64::from(*block * BLOCK + i as i32) * step);
            quick(values);
        }
        match values[node.rem_euclid(BLOCK) as usize] {
            value if !value.is_finite() => log(t),
            value if R::DUAL => log(t).chain(Real::of(value), Real::of(1.0)),
            value => R::of(value),
        }
    };
    log_trapezoid(&at, centre, step, least)
}
