//! Series and continued fractions that each lane sums until it has converged.

use super::rows::Rowed;
use super::{Lanes, NAN, any};
use crate::float::Bits;
use crate::math::{Lane, abs, nan_unless, recip, select};
use crate::simd::unrolled;

/// The terms between two tests of convergence.
const TERMS: usize = 4;
/// The most terms. Where more are needed, the expansions of scalar code are quicker.
const LIMIT: usize = 160;
const NEGLIGIBLE: f64 = f64::EPSILON / 4.0;

/// Applies `advance(lane, state, terms_so_far)` to each state for as long as it `is_open`, which NaN must not be.
#[inline(always)]
fn converge<R: Rowed, const W: usize, const N: usize>(
    states: &mut [R::Rows<W>; N],
    is_open: impl Fn([R; N]) -> bool,
    advance: impl Fn(usize, [R; N], f64) -> [R; N],
) {
    #[inline(always)]
    fn state<R: Rowed, const W: usize, const N: usize>(states: &[R::Rows<W>; N], i: usize) -> [R; N] {
        let mut own = [R::constant(NAN); N];
        unrolled!(k < N, { own[k] = R::read(&states[k], i) });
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
            unrolled!(k < N, { select(moves, new[k], old[k]).write(&mut states[k], i) });
        }
    }
    for i in 0..W {
        nan_unless(!is_open(state(states, i)), R::read(&states[0], i)).write(&mut states[0], i);
    }
}

/// `Σ xⁿ / (a (a + 1) … (a + n))`, where `a` is the first shape. It is NaN, at no cost, where `x` is.
#[inline(always)]
pub(super) fn rising_series<R: Rowed, const W: usize>(a: &Lanes<W>, x: &Lanes<W>) -> R::Rows<W> {
    // The sum is kept as a fraction, to avoid divisions. Scaling each factor by a power of two keeps that in range.
    let (mut states, mut scales) = ([R::blank(); 3], [NAN; W]);
    for i in 0..W {
        scales[i] = Lane((a[i] + 8.0).0.split_exponent().1) / (a[i] + 8.0);
        let [top, bottom, power] = &mut states;
        R::of(1.0).write(top, i);
        R::shape(a[i], 0).write(bottom, i);
        R::constant(nan_unless(x[i] > 0.0, Lane(1.0))).write(power, i);
    }
    converge(
        &mut states,
        #[inline(always)]
        |[top, _, power]: [R; 3]| power > top * NEGLIGIBLE,
        #[inline(always)]
        |i, [mut top, mut bottom, power], done| {
            let (scale, mut power) = (R::constant(scales[i]), power.plain());
            let (first, ratio) = (R::shape(a[i], 0) * scale, x[i] * scales[i]);
            unrolled!(k < TERMS, {
                let factor = scale.times_plus(R::of(done + (k + 1) as f64), first);
                power = power * ratio;
                (top, bottom) = (top.times_plus(factor, R::constant(power)), bottom * factor);
            });
            [top, bottom, R::constant(power)]
        },
    );
    let [mut sums, bottom, _] = states;
    for i in 0..W {
        (R::read(&sums, i) / R::read(&bottom, i)).write(&mut sums, i);
    }
    sums
}

/// `1 / (b₀ + a₁ / (b₁ + a₂ / (b₂ + …)))`, where `first(lane)` gives b₀, and `terms(lane, n)` gives aₙ and bₙ. It is NaN, at no
/// cost, where b₀ is.
///
/// It follows Wallis's recurrences, scaled so that the latest denominator is 1 at each test.
#[inline(always)]
pub(super) fn continued_fraction<R: Rowed, const W: usize>(
    first: impl Fn(usize) -> R,
    terms: impl Fn(usize, R) -> [R; 2],
) -> R::Rows<W> {
    let mut states = [R::blank(); 4];
    for i in 0..W {
        let ([top, earlier_top, earlier_bottom, gap], inverse) = (&mut states, recip(first(i)));
        inverse.write(top, i);
        R::of(0.0).write(earlier_top, i);
        inverse.write(earlier_bottom, i);
        (inverse * inverse).write(gap, i);
    }
    converge(
        &mut states,
        #[inline(always)]
        |[top, _, earlier_bottom, gap]: [R; 4]| gap.extent() > abs(top.plain() * earlier_bottom.plain()) * NEGLIGIBLE,
        #[inline(always)]
        |i, [mut top, mut earlier_top, mut earlier_bottom, mut gap], done| {
            let mut bottom = R::of(1.0);
            unrolled!(k < TERMS, {
                let [a, b] = terms(i, R::of(done + (k + 1) as f64));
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
