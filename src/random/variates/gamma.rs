//! The gamma variate, by the method of Marsaglia and Tsang (2000).

use super::noise::{Exponential, FromWords, Normal, Uniform, noise};
use super::rejection::{redo, undecided, until_accepted};
use super::{ARGUMENTS, Variate, rarely};
use crate::Float;
use crate::math::{Lane, Plain, Real, abs, exp, ln, ln_1p, ln_1p_shortfall, max, min, polynomial, recip_sqrt, square};
use crate::random::Key;
use crate::simd::{self, Ahead, Blank, Buffers, Filled, TILE};
use rand::Rng;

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

    #[inline(always)]
    fn prepared(a: f64) -> f64 {
        1.0 / (3.0 * centre(a).sqrt())
    }

    #[inline(always)]
    fn one<G: Rng + ?Sized>([a, ..]: [f64; ARGUMENTS], c: f64, rng: &mut G) -> f64 {
        let base = loop {
            let inputs = [a, c, Normal::from_rng(rng), Uniform::from_rng(rng)];
            let draw = Some(propose::<f64, false>(inputs)).filter(|draw| !draw.is_nan());
            let draw = draw.unwrap_or_else(|| rarely(|| propose::<f64, true>(inputs)));
            if !draw.is_nan() {
                break draw;
            }
        };
        if a < 1.0 { lowered([a, base, Exponential::from_rng(rng)]) } else { base }
    }

    fn fill_ahead<'t, T: Float>(
        key: Key,
        [concentration, ..]: [&[T]; ARGUMENTS],
        ahead: Ahead,
        out: Blank<'t, T>,
    ) -> Filled<'t, T> {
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
            return until_accepted::<Normal, Uniform, T, 2>((key, ahead), [concentration, &spread], out, attempt);
        }
        // Below 1, draw with the concentration raised by 1 and multiply by U^(1/a).
        let base = until_accepted::<Normal, Uniform, T, 2>(
            (key, ahead),
            [concentration, &spread],
            base_room.blank(len),
            attempt,
        );
        let depth = noise::<Exponential, T>(key.stream(2), depth_room.blank(len));
        out.compute_long(
            [concentration, &base, &depth],
            #[inline(always)]
            |[a, base, depth]| if a < T::one() { lowered([Lane(a), Lane(base), Lane(depth)]).0 } else { base },
        )
    }
}

/// The draw for a concentration below 1, from one for that plus 1 and an exponential variate.
#[inline(always)]
fn lowered<P: Plain>([a, base, depth]: [P; 3]) -> P {
    let log_factor = -depth / a;
    let (value, log) = (base * exp(log_factor), max(ln(base) + log_factor, P::of(-P::HUGE)));
    if value > P::TINY * 1024.0 { value } else { log }
}

/// The paper's d.
#[inline(always)]
fn centre<P: Plain>(a: P) -> P {
    a + if a < 1.0 { P::of(2.0 / 3.0) } else { P::of(-1.0 / 3.0) }
}

/// The paper's c for each element.
fn spreads<'t, T: Float>(concentration: &[T], out: Blank<'t, T>) -> Filled<'t, T> {
    out.compute_long(
        [concentration],
        #[inline(always)]
        |[a]| (recip_sqrt(centre(Lane(a))) * (1.0 / 3.0)).0,
    )
}

/// The proposed draw, or NaN unless it is accepted. Without `EXACT`, only a bound is tried, which is nearly always enough.
#[inline(always)]
fn propose<P: Plain, const EXACT: bool>([a, c, z, u]: [P::Float; 4]) -> P::Float {
    let (d, t, u) = (centre(P::wrap(a)), P::wrap(c) * P::wrap(z), P::wrap(u));
    // (1 + t)³ − 1, so that the draw does not cancel at a huge concentration.
    let excess = t * t.times_plus(t + 3.0, P::of(3.0));
    // Scalar code chooses by the concentration, since a branch on `t` could not be predicted.
    let is_near = if P::LANE { abs(t) < 0.125 } else { d > 100.0 };
    let draw = if is_near { d.times_plus(excess, d) } else { d * (t + 1.0) * ((t + 1.0) * (t + 1.0)) };
    // The test is −ln(1 − u) > 3d (t − t²/2 + t³/3 − ln(1 + t)), whose right side is at most 3d t⁴ / 4 min(1, 1 + t).
    let quartic = d * square(t) * square(t);
    let mut accepted = u * min(t + 1.0, P::of(1.0)) > quartic * 0.75;
    if EXACT {
        let series = quartic * polynomial(t, &[1.0 / 4.0, -1.0 / 5.0, 1.0 / 6.0, -1.0 / 7.0, 1.0 / 8.0, -1.0 / 9.0]);
        let direct = d * (ln_1p_shortfall(t) + square(t) * (t * (1.0 / 3.0) - 0.5));
        accepted |=
            (t > -1.0) & (-ln_1p(-u) > if abs(t) < if P::SINGLE { 0.1 } else { 0.01 } { series } else { direct } * 3.0);
    }
    if accepted { draw } else { P::of(f64::NAN) }.float()
}

#[allow(clippy::redundant_closure, reason = "only a closure can be marked for inlining into the loop")]
fn attempt<'t, T: Float>(
    [concentration, spread]: [&[T]; 2],
    [normal, uniform]: [&[T]; 2],
    out: Blank<'t, T>,
) -> Filled<'t, T> {
    fn exact<'t, T: Float>(inputs: [&[T]; 4], out: Blank<'t, T>) -> Filled<'t, T> {
        out.compute_long(
            inputs,
            #[inline(always)]
            |inputs| propose::<Lane<T>, true>(inputs),
        )
    }
    let inputs = [concentration, spread, normal, uniform];
    if out.len() <= 32 {
        return exact(inputs, out);
    }
    let (mut tile, places) = (
        out.compute_long(
            inputs,
            #[inline(always)]
            |inputs| propose::<Lane<T>, false>(inputs),
        ),
        &mut [0; TILE],
    );
    let places = undecided(&tile, places);
    redo(&mut tile, places, inputs, exact);
    tile
}
