//! The gamma variate, by the method of Marsaglia and Tsang (2000).

use super::noise::{Exponential, Normal, Uniform, noise};
use super::rejection::{redo, undecided, until_accepted};
use super::{ARGUMENTS, Variate};
use crate::Float;
use crate::math::{Lane, Real, Repr, abs, exp, ln, ln_1p, ln_1p_shortfall, max, min, polynomial, recip_sqrt, square};
use crate::random::Key;
use crate::simd::{self, Blank, Buffers, Filled, TILE};

/// Gamma with a given concentration and rate 1. Read the result through [`GammaDraw`].
pub(crate) struct Gamma;

/// A gamma draw, stored as its (negative) logarithm where the value itself would underflow.
#[derive(Clone, Copy)]
pub struct GammaDraw<R>(pub(crate) R);

impl<R: Real> GammaDraw<R> {
    /// The draw, or NaN if it underflows.
    #[inline(always)]
    pub(crate) fn value_or_nan(self) -> R {
        if self.0 > 0.0 { self.0 } else { R::of(f64::NAN) }
    }

    /// The logarithm of the draw.
    #[inline(always)]
    pub(crate) fn ln(self) -> R {
        if self.0 > 0.0 { ln(self.0) } else { self.0 }
    }
}

impl Variate for Gamma {
    const ARITY: usize = 1;

    fn fill<'t, T: Float>(key: Key, [concentration, ..]: [&[T]; ARGUMENTS], out: Blank<'t, T>) -> Filled<'t, T> {
        let (len, concentration) = (out.len(), &concentration[..out.len()]);
        let Buffers([spread_room, base_room, depth_room]) = &mut Buffers::new();
        let first = concentration[0];
        let constant = simd::all(
            concentration,
            #[inline(always)]
            move |a| a == first,
        );
        let spread = match constant {
            true => spread_room.blank(len).splat(spreads(&[first], base_room.blank(1))[0]),
            false => spreads(concentration, spread_room.blank(len)),
        };
        let at_least_one = simd::all(
            &concentration[..if constant { 1 } else { len }],
            #[inline(always)]
            |a| a >= T::one(),
        );
        if at_least_one {
            return until_accepted::<Normal, Uniform, T, 2>(key, [concentration, &spread], out, attempt);
        }
        // Below 1, draw with the concentration raised by 1 and multiply by U^(1/a).
        let base =
            until_accepted::<Normal, Uniform, T, 2>(key, [concentration, &spread], base_room.blank(len), attempt);
        let depth = noise::<Exponential, T>(key.stream(2), depth_room.blank(len));
        out.compute_long(
            [concentration, &base, &depth],
            #[inline(always)]
            |[a, base, depth]| {
                let (a, base) = (Lane(a), Lane(base));
                let log_factor = -Lane(depth) / a;
                let value = base * exp(log_factor);
                let log = max(ln(base) + log_factor, Lane::of(-Lane::<T>::HUGE));
                let lowered = if value > Lane::<T>::TINY * 1024.0 { value } else { log };
                if a < 1.0 { lowered.0 } else { base.0 }
            },
        )
    }
}

/// The paper's d.
#[inline(always)]
fn centre<T: Float>(concentration: T) -> Lane<T> {
    let a = Lane(concentration);
    a + if a < 1.0 { Lane::of(2.0 / 3.0) } else { Lane::of(-1.0 / 3.0) }
}

/// The paper's c for each element.
fn spreads<'t, T: Float>(concentration: &[T], out: Blank<'t, T>) -> Filled<'t, T> {
    out.compute_long(
        [concentration],
        #[inline(always)]
        |[a]| (recip_sqrt(centre(a)) * (1.0 / 3.0)).0,
    )
}

/// The proposed draw, or NaN unless it is accepted. Without `EXACT`, only a bound is tried, which is nearly always enough.
#[inline(always)]
fn propose<T: Float, const EXACT: bool>([a, c, z, u]: [T; 4]) -> T {
    let (d, t, u) = (centre(a), Lane(c) * Lane(z), Lane(u));
    // (1 + t)³ − 1, so that the draw does not cancel at a huge concentration.
    let excess = t * t.times_plus(t + 3.0, Lane::of(3.0));
    let draw = if abs(t) < 0.125 { d.times_plus(excess, d) } else { d * (t + 1.0) * ((t + 1.0) * (t + 1.0)) };
    // The test is −ln(1 − u) > 3d (t − t²/2 + t³/3 − ln(1 + t)), whose right side is at most 3d t⁴ / 4 min(1, 1 + t).
    let quartic = d * square(t) * square(t);
    let mut accepted = u * min(t + 1.0, Lane::of(1.0)) > quartic * 0.75;
    if EXACT {
        let series = quartic * polynomial(t, &[1.0 / 4.0, -1.0 / 5.0, 1.0 / 6.0, -1.0 / 7.0, 1.0 / 8.0, -1.0 / 9.0]);
        let direct = d * (ln_1p_shortfall(t) + square(t) * (t * (1.0 / 3.0) - 0.5));
        accepted |=
            (t > -1.0) & (-ln_1p(-u) > if abs(t) < if T::SINGLE { 0.1 } else { 0.01 } { series } else { direct } * 3.0);
    }
    if accepted { draw.0 } else { T::nan() }
}

fn attempt<'t, T: Float>(
    [concentration, spread]: [&[T]; 2],
    [normal, uniform]: [&[T]; 2],
    out: Blank<'t, T>,
) -> Filled<'t, T> {
    fn exact<'t, T: Float>(inputs: [&[T]; 4], out: Blank<'t, T>) -> Filled<'t, T> {
        out.compute_long(
            inputs,
            #[inline(always)]
            |inputs| propose::<T, true>(inputs),
        )
    }
    let inputs = [concentration, spread, normal, uniform];
    if out.len() <= 32 {
        return exact(inputs, out);
    }
    let (mut tile, places) = (
        out.compute(
            inputs,
            #[inline(always)]
            |inputs| propose::<T, false>(inputs),
        ),
        &mut [0; TILE],
    );
    let places = undecided(&tile, places);
    redo(&mut tile, places, inputs, exact);
    tile
}
