//! Exponential and normal variates in `f32`, from half a word each.
//!
//! A loop takes as many elements at a step as its widest type allows, so these loops hold nothing of 64 bits.

use super::noise::polar;
use crate::Float;
use crate::math::{Lane, Real, Repr, ln_of_tail, sqrt};
use crate::random::bits::Block;
use crate::simd::{Ahead, Blank, Buffer, Filled};

/// Fills `out`, the variates at `first..` of a block, with `four` of each four runs of half words.
#[inline(always)]
fn from_halves<T: Float>(
    block: Block,
    first: usize,
    ahead: Ahead,
    out: Blank<'_, T>,
    four: impl Fn([u32; 4]) -> [T; 4],
) -> Filled<'_, T> {
    let ((result, inputs), mut room) = (ahead.split(), Buffer::new());
    let mut words = block.words(first / 2, result, room.blank(out.len() / 2));
    if cfg!(target_endian = "big") {
        words.iter_mut().for_each(|word| *word = word.rotate_left(32));
    }
    let halves = bytemuck::cast_slice(&words);
    out.compute_groups(
        (halves, halves),
        inputs,
        #[inline(always)]
        |halves, []| four(halves),
    )
}

#[inline(always)]
fn lane<T: Float>(whole: i32) -> Lane<T> {
    Lane::of(f64::from(whole as f32))
}

/// By inversion. The highest bit of `own` chooses a tail, and its others a probability within that. A neighbour's bits
/// fill in the low digits, which takes both tails down to 2⁻⁶³.
#[inline(always)]
fn exponential<T: Float>(own: u32, neighbour: u32) -> Lane<T> {
    let digits = lane::<T>((neighbour.rotate_left(16) >> 1 | 1) as i32) * (1.0 / (1u64 << 63) as f64);
    let tail = lane::<T>(own as i32 & i32::MAX).times_plus(Lane::of(1.0 / (1u64 << 32) as f64), digits);
    -ln_of_tail(own >> 31 == 0, tail)
}

pub(super) fn exponentials<T: Float>(block: Block, first: usize, ahead: Ahead, out: Blank<'_, T>) -> Filled<'_, T> {
    from_halves(
        block,
        first,
        ahead,
        out,
        #[inline(always)]
        |[a, b, c, d]| [exponential(a, b).0, exponential(b, c).0, exponential(c, d).0, exponential(d, a).0],
    )
}

/// By Box and Muller's method.
pub(super) fn normals<T: Float>(block: Block, first: usize, ahead: Ahead, out: Blank<'_, T>) -> Filled<'_, T> {
    #[inline(always)]
    fn pair<T: Float>(depth: Lane<T>, angle: u32) -> [T; 2] {
        let half_turns = lane::<T>((angle << 2 | 2) as i32) * (1.0 / (1u64 << 33) as f64);
        polar(sqrt(depth + depth), half_turns, [angle >> 31 == 0, angle >> 30 & 1 == 0])
    }
    from_halves(
        block,
        first,
        ahead,
        out,
        #[inline(always)]
        |[first, second, left, right]| {
            let ([a, b], [c, d]) = (pair(exponential(first, second), left), pair(exponential(second, first), right));
            [a, b, c, d]
        },
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn both_tails_of_an_exponential_keep_their_digits() {
        for own in [0, 1, 77, 1 << 20, 0x4AFB_0CCC, i32::MAX as u32] {
            for neighbour in [0, 0x1234_5678, u32::MAX] {
                let tail =
                    (f64::from(own) + f64::from(neighbour.rotate_left(16) >> 1 | 1) / 2f64.powi(31)) / 2f64.powi(32);
                for (side, expected) in [(0, -(-tail).ln_1p()), (1 << 31, -tail.ln())] {
                    let found = exponential::<f32>(side | own, neighbour).get();
                    assert!((found / expected - 1.0).abs() < 4e-7, "{side} {own} {neighbour}: {found}, not {expected}");
                }
            }
        }
    }
}
