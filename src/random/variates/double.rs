//! Exponential and normal variates in `f64`, several for each logarithm.
//!
//! Several short passes are quicker than a long one, whose steps would wait for each other.

use super::noise::{polar, unit};
use crate::Float;
use crate::math::{Lane, ln_normal, max, min, recip_sqrt, sqrt};
use crate::random::bits::Block;
use crate::simd::{Ahead, Blank, Buffer, Buffers, Filled, map_in_place};

/// Four independent exponentials for one logarithm: a Gamma(4) variate, cut at three uniform points. They come from the
/// first four of every `RUNS` runs of words.
///
/// The high 36 bits of each word fix the sum, and the other 112 the cuts. Bits that serve twice only fill in low digits.
fn in_fours<'t, T: Float, const RUNS: usize, const TILES: usize>(
    words: &[u64],
    ahead: Ahead<TILES>,
    out: Blank<'t, T>,
) -> Filled<'t, T> {
    #[inline(always)]
    fn cut(own: u64, shared: u64) -> f64 {
        f64::from_bits(1f64.to_bits() | own << 36 >> 12 | shared >> 40) - 1.0
    }
    #[inline(always)]
    fn piece<T: Float>(log: f64, start: f64, end: f64) -> T {
        // Half a cell more keeps the piece above 0.
        T::narrow(log.mul_add(start - end, log * (-f64::EPSILON / 2.0)))
    }
    let mut room = Buffer::new();
    let mut logs = room.blank(out.len() / 4).compute_groups(
        (words, words),
        Ahead::<0>::NOTHING,
        #[inline(always)]
        |words: [u64; RUNS], []| [(unit(words[0]) * unit(words[1])) * (unit(words[2]) * unit(words[3]))],
    );
    map_in_place(
        &mut logs,
        #[inline(always)]
        |product| ln_normal(Lane(product)).0,
    );
    out.compute_groups(
        (words, &logs),
        ahead,
        #[inline(always)]
        |words: [u64; RUNS], [log]| {
            let (x, y) = (cut(words[0], words[3].rotate_left(36)), cut(words[1], words[3].rotate_left(45)));
            let (low, high, z) = (min(x, y), max(x, y), cut(words[2], words[3].rotate_left(54)));
            let (first, second, third) = (min(low, z), max(low, min(high, z)), max(high, z));
            [piece(log, 0.0, first), piece(log, first, second), piece(log, second, third), piece(log, third, 1.0)]
        },
    )
}

pub(super) fn exponentials<T: Float>(block: Block, first: usize, ahead: Ahead, out: Blank<'_, T>) -> Filled<'_, T> {
    let (result, inputs) = ahead.split();
    in_fours::<T, 4, _>(&block.words(first, result, Buffer::new().blank(out.len())), inputs, out)
}

/// Two independent normals by Box and Muller's method. The word's two highest bits choose a quarter turn, and the next
/// 52 an angle within it.
#[inline(always)]
fn normal_pair<T: Float>(radius: T, word: u64) -> [T; 2] {
    let half_turns = f64::from_bits(0.5f64.to_bits() | word << 2 >> 12) - (0.75 - f64::EPSILON / 4.0);
    polar(Lane(radius), Lane(T::narrow(half_turns)), [word >> 63 == 0, word >> 62 & 1 == 0])
}

/// Eight from every six words.
pub(super) fn normals<T: Float>(block: Block, first: usize, ahead: Ahead, out: Blank<'_, T>) -> Filled<'_, T> {
    let (result, inputs) = ahead.split();
    let mut word_room = Buffer::new();
    let Buffers([room, radius_room]) = &mut Buffers::new();
    let words = block.words(first / 4 * 3, result, word_room.blank(out.len() / 4 * 3));
    let exponentials = in_fours::<T, 6, _>(&words, result.skip::<T>(words.len()), room.blank(out.len() / 2));
    let radii = radius_room.blank(exponentials.len()).compute_groups(
        (&exponentials, &exponentials),
        Ahead::<0>::NOTHING,
        #[inline(always)]
        |[a, b, c, d]: [T; 4], []| {
            let [a, b, c, d] = [Lane(a + a), Lane(b + b), Lane(c + c), Lane(d + d)];
            // The divider cannot keep up with every square root, so Newton's method takes half of them.
            [sqrt(a).0, (b * recip_sqrt(b)).0, sqrt(c).0, (d * recip_sqrt(d)).0]
        },
    );
    out.compute_groups(
        (&words, &radii),
        inputs,
        #[inline(always)]
        |[.., left, right]: [u64; 6], [first, second, third, fourth]| {
            // Each angle has 32 bits of its own. Its neighbour's bits fill in its low digits.
            let ([a, b], [c, d]) = (normal_pair(first, left), normal_pair(second, left.rotate_left(32)));
            let ([e, f], [g, h]) = (normal_pair(third, right), normal_pair(fourth, right.rotate_left(32)));
            [a, b, c, d, e, f, g, h]
        },
    )
}
