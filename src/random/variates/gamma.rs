//! The gamma variate, by the method of Marsaglia and Tsang (2000).

use super::noise::{Exponential, Normal, noise};
use super::rejection::until_accepted;
use super::{ARGUMENTS, Variate};
use crate::Float;
use crate::math::{Lane, Real, Repr, abs, exp, ln, ln_1p_shortfall_normal, max, recip, sqrt};
use crate::random::Key;
use crate::simd::{self, Blank, Buffer, Buffers, Filled};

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
        let spread = spreads(concentration, spread_room);
        let at_least_one = simd::all(
            concentration,
            #[inline(always)]
            |a| a >= T::one(),
        );
        if at_least_one {
            return until_accepted::<Normal, Exponential, T, 2>(key, [concentration, &spread], out, attempt);
        }
        // Below 1, draw with the concentration raised by 1 and multiply by U^(1/a).
        let base =
            until_accepted::<Normal, Exponential, T, 2>(key, [concentration, &spread], base_room.blank(len), attempt);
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

/// The paper's c for each element. The square root and division are skipped where all are the same.
fn spreads<'b, T: Float>(concentration: &[T], room: &'b mut Buffer<T>) -> Filled<'b, T> {
    let spread = |a: T| recip(sqrt(centre(a)) * 3.0).0;
    let (out, first) = (room.blank(concentration.len()), concentration[0]);
    let constant = simd::all(
        concentration,
        #[inline(always)]
        move |a| a == first,
    );
    if constant {
        return out.splat(spread(first));
    }
    out.compute_long(
        [concentration],
        #[inline(always)]
        move |[a]| spread(a),
    )
}

fn attempt<'t, T: Float>(
    [concentration, spread]: [&[T]; 2],
    [normal, depth]: [&[T]; 2],
    out: Blank<'t, T>,
) -> Filled<'t, T> {
    out.compute_long(
        [concentration, spread, normal, depth],
        #[inline(always)]
        |[a, c, z, depth]| {
            let (d, z) = (centre(a), Lane(z));
            let t = Lane(c) * z;
            // (1 + t)³ − 1, so that neither the test nor the draw cancels at a huge concentration.
            let excess = t * t.times_plus(t + 3.0, Lane::of(3.0));
            let accepted = (excess > -1.0) & (Lane(depth) > d * ln_1p_shortfall_normal(excess) - z * z * 0.5);
            let draw = if abs(t) < 0.125 { d.times_plus(excess, d) } else { d * (t + 1.0) * ((t + 1.0) * (t + 1.0)) };
            if accepted { draw.0 } else { T::nan() }
        },
    )
}
