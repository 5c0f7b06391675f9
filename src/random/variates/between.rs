//! Uniform whole numbers.

use super::noise::words;
use super::{ARGUMENTS, Variate};
use crate::Float;
use crate::random::Key;
use crate::simd::{Ahead, Blank, Buffer, Filled, all_finite, dispatch};

/// Uniform on the whole numbers from the first argument to the second.
///
/// It scales a 128-bit fraction, so no value is favoured by more than one part in 2^65.
pub(crate) struct Between;

impl Variate for Between {
    const ARITY: usize = 2;

    #[inline(always)]
    fn one<G: rand::Rng + ?Sized>([low, high, _]: [f64; ARGUMENTS], _: f64, rng: &mut G) -> f64 {
        let word = rng.next_u64();
        Some(from_one_word(low, high, word))
            .filter(|draw| !draw.is_nan())
            .unwrap_or_else(|| from_two_words(low, high, [word, rng.next_u64()]))
    }

    fn fill_ahead<'t, T: Float>(
        key: Key,
        [low, high, _]: [&[T]; ARGUMENTS],
        _: Ahead,
        out: Blank<'t, T>,
    ) -> Filled<'t, T> {
        let (len, mut room) = (out.len(), Buffer::new());
        let first = words(key.stream(0), room.blank(len));
        let (low, high, first) = (&low[..len], &high[..len], &first[..len]);
        let mut tile = dispatch(
            &mut (),
            #[inline(always)]
            move |()| {
                out.fill_with(
                    #[inline(always)]
                    |i| T::narrow(from_one_word(low[i].widen(), high[i].widen(), first[i])),
                )
            },
        );
        if !all_finite(&tile) {
            let mut room = Buffer::new();
            let second = words(key.stream(1), room.blank(len));
            for (i, draw) in tile.iter_mut().enumerate() {
                *draw = T::narrow(from_two_words(low[i].widen(), high[i].widen(), [first[i], second[i]]));
            }
        }
        tile
    }
}

/// [`from_two_words`] by operations that vectorise, or NaN if the range is wide or the second word could matter.
#[inline(always)]
fn from_one_word(low: f64, high: f64, word: u64) -> f64 {
    const HALF: u64 = 0xFFFF_FFFF;
    // Adding this puts a whole number in the low bits of a float.
    const SHIFT: f64 = (1u64 << 52) as f64;
    let count = (high - low + (SHIFT + 1.0)).to_bits() & HALF;
    let product = (word >> 32) * count + (((word & HALF) * count) >> 32);
    let draw = low + (f64::from_bits(SHIFT.to_bits() | product >> 32) - SHIFT);
    if (high - low < HALF as f64) & (product & HALF != HALF) { draw } else { f64::NAN }
}

fn from_two_words(low: f64, high: f64, [first, second]: [u64; 2]) -> f64 {
    if high - low < 9e18 {
        let count = u128::from((high - low) as i64 as u64 + 1);
        low + ((u128::from(first) * count + ((u128::from(second) * count) >> 64)) >> 64) as i64 as f64
    } else {
        let share = first as f64 / u64::MAX as f64;
        low * (1.0 - share) + high * share
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn one_word_decides_only_where_the_second_cannot_matter() {
        for count in [1_u64, 3, 100, 1 << 31, (1 << 32) - 1, 1 << 32, (1 << 32) + 7] {
            let (low, high) = (-5.0, count as f64 - 6.0);
            for boundary in
                [1, count / 2, count - 1].map(|value| ((u128::from(value) << 64) / u128::from(count)) as u64)
            {
                for word in [-1 << 33, -1, 0, 1].map(|offset| boundary.wrapping_add_signed(offset)) {
                    let quick = from_one_word(low, high, word);
                    let agrees = [0, u64::MAX].iter().all(|&second| quick == from_two_words(low, high, [word, second]));
                    assert!(agrees || quick.is_nan(), "{count} values, word {word:#x}");
                }
            }
            assert_eq!(from_one_word(low, high, 0) == low, count < 1 << 32, "{count} values");
        }
    }
}
