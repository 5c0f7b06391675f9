//! The von Mises variate, by rejection from a wrapped Cauchy distribution (Best and Fisher, 1979).
//!
//! It is written in the tangent of half the angle, where nothing cancels at any concentration.

use super::noise::{Exponential, SignedTail};
use super::rejection::until_accepted;
use super::{ARGUMENTS, Variate};
use crate::Float;
use crate::math::{Lane, Real, atan, ln, sin_cos_pi, sqrt, square};
use crate::random::Key;
use crate::simd::{Ahead, Blank, Filled};

/// An angle between −π and π, with mean 0 and a given concentration.
pub(crate) struct VonMises;

impl Variate for VonMises {
    const ARITY: usize = 1;

    fn fill_ahead<'t, T: Float>(
        key: Key,
        [concentration, ..]: [&[T]; ARGUMENTS],
        _: Ahead,
        out: Blank<'t, T>,
    ) -> Filled<'t, T> {
        until_accepted::<SignedTail, Exponential, T, 1>((key, Ahead::NOTHING), [concentration], out, attempt)
    }
}

fn attempt<'t, T: Float>([concentration]: [&[T]; 1], [turn, depth]: [&[T]; 2], out: Blank<'t, T>) -> Filled<'t, T> {
    out.compute_long(
        [concentration, turn, depth],
        #[inline(always)]
        |[concentration, turn, depth]| {
            let kappa = Lane(concentration);
            // Half of the paper's κ (r − 1), and the scale of the Cauchy variable.
            let half_gap = Lane::of(0.125) / (sqrt(square(kappa) + 0.25) + kappa) + 0.25;
            let scale = sqrt(half_gap / (half_gap + kappa));
            let (sin, cos) = sin_cos_pi(Lane(turn));
            let c = half_gap * 2.0 / (square(cos) + square(scale * sin));
            if Lane(depth) >= c - 1.0 - ln(c) { (atan(scale * sin / cos) * 2.0).0 } else { T::nan() }
        },
    )
}
