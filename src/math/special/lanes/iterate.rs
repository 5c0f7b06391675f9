//! Series and continued fractions that each lane sums until it has converged.

use super::{Lanes, NAN, any};
use crate::float::Bits;
use crate::math::{Lane, Real, Repr, abs, nan_unless, recip, select};
use crate::simd::unrolled;

/// The terms between two tests of convergence.
const TERMS: usize = 4;
/// The most terms. Where more are needed, the expansions of scalar code are quicker.
const LIMIT: usize = 160;
const NEGLIGIBLE: f64 = f64::EPSILON / 4.0;

/// Applies `advance(lane, state, terms_so_far)` to each state for as long as it `is_open`, which NaN must not be.
#[inline(always)]
fn converge<const W: usize, const N: usize>(
    states: &mut [Lanes<W>; N],
    is_open: impl Fn([Lane<f64>; N]) -> bool,
    advance: impl Fn(usize, [Lane<f64>; N], f64) -> [Lane<f64>; N],
) {
    #[inline(always)]
    fn state<const W: usize, const N: usize>(states: &[Lanes<W>; N], i: usize) -> [Lane<f64>; N] {
        let mut own = [NAN; N];
        unrolled!(k < N, { own[k] = states[k][i] });
        own
    }
    for pass in 0..LIMIT / TERMS {
        if !any::<W>(
            #[inline(always)]
            |i| is_open(state(states, i)),
        ) {
            return;
        }
        for i in 0..W {
            let old = state(states, i);
            let (new, moves) = (advance(i, old, (pass * TERMS) as f64), is_open(old));
            unrolled!(k < N, { states[k][i] = select(moves, new[k], old[k]) });
        }
    }
    for i in 0..W {
        states[0][i] = nan_unless(!is_open(state(states, i)), states[0][i]);
    }
}

/// `Σ xⁿ / (a (a + 1) … (a + n))`. It is NaN, at no cost, where `x` is.
#[inline(always)]
pub(super) fn rising_series<const W: usize>(a: &Lanes<W>, x: &Lanes<W>) -> Lanes<W> {
    // The sum is kept as a fraction, to avoid divisions. Scaling each factor by a power of two keeps that in range.
    let (mut states, mut scales) = ([[NAN; W]; 3], [NAN; W]);
    for i in 0..W {
        scales[i] = Lane((a[i] + 8.0).0.split_exponent().1) / (a[i] + 8.0);
        [states[0][i], states[1][i], states[2][i]] = [Lane(1.0), a[i], nan_unless(x[i] > 0.0, Lane(1.0))];
    }
    converge(
        &mut states,
        #[inline(always)]
        |[top, _, power]| power > top * NEGLIGIBLE,
        #[inline(always)]
        |i, [mut top, mut bottom, mut power], done| {
            let (scale, first, ratio) = (scales[i], a[i] * scales[i], x[i] * scales[i]);
            unrolled!(k < TERMS, {
                let factor = scale.times_plus(Lane::of(done + (k + 1) as f64), first);
                power = power * ratio;
                (top, bottom) = (top.times_plus(factor, power), bottom * factor);
            });
            [top, bottom, power]
        },
    );
    let [mut sums, bottom, _] = states;
    for i in 0..W {
        sums[i] = sums[i] / bottom[i];
    }
    sums
}

/// `1 / (first + a₁ / (b₁ + a₂ / (b₂ + …)))`, where `terms(lane, n)` gives aₙ and bₙ. It is NaN, at no cost, where
/// `first` is.
///
/// It follows Wallis's recurrences, scaled so that the latest denominator is 1 at each test.
#[inline(always)]
pub(super) fn continued_fraction<const W: usize>(
    first: &Lanes<W>,
    terms: impl Fn(usize, Lane<f64>) -> [Lane<f64>; 2],
) -> Lanes<W> {
    let mut states = [[NAN; W]; 4];
    for i in 0..W {
        let inverse = recip(first[i]);
        [states[0][i], states[1][i], states[2][i], states[3][i]] = [inverse, Lane(0.0), inverse, inverse * inverse];
    }
    converge(
        &mut states,
        #[inline(always)]
        |[top, _, earlier_bottom, gap]| abs(gap) > abs(top * earlier_bottom) * NEGLIGIBLE,
        #[inline(always)]
        |i, [mut top, mut earlier_top, mut earlier_bottom, mut gap], done| {
            let mut bottom = Lane(1.0);
            unrolled!(k < TERMS, {
                let [a, b] = terms(i, Lane::of(done + (k + 1) as f64));
                (earlier_top, top) = (top, b.times_plus(top, a * earlier_top));
                (earlier_bottom, bottom) = (bottom, b.times_plus(bottom, a * earlier_bottom));
                gap = gap * a;
            });
            let scale = recip(bottom);
            [top * scale, earlier_top * scale, earlier_bottom * scale, gap * scale * scale]
        },
    );
    states[0]
}
