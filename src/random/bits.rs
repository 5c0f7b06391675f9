//! The stream of 64-bit words behind a key.
//!
//! Words come in blocks of 512. Philox4x32-10 (Salmon et al., 2011) turns the key and the block's number into the
//! states of eight xoshiro256++ generators, and word i of the block is the next output of generator i mod 8. Any block
//! is thus reached in constant time, and the eight generators run together on vectors.

use crate::simd::{Ahead, Blank, Filled, GENERATORS, TILE, Xoshiros, dispatch, next_words};

/// The words in a block. Seeded draws depend on this number.
pub(super) const BLOCK: usize = 512;
const _: () = assert!(BLOCK == TILE);

/// Philox4x32-10, with the low half of each 64-bit word first.
#[inline(always)]
pub(super) fn philox(key: u64, [low, high]: [u64; 2]) -> [u64; 2] {
    const HALF: u64 = 0xFFFF_FFFF;
    // Words stay in 64-bit lanes, where one instruction gives both halves of a product.
    let mut words = [low, low >> 32, high, high >> 32];
    let (mut key0, mut key1) = (key, key >> 32);
    for _ in 0..10 {
        let (first, second) = ((words[0] & HALF) * 0xD251_1F53, (words[2] & HALF) * 0xCD9E_8D57);
        words = [second >> 32 ^ words[1] ^ key0, second, first >> 32 ^ words[3] ^ key1, first];
        (key0, key1) = (key0.wrapping_add(0x9E37_79B9), key1.wrapping_add(0xBB67_AE85));
    }
    [words[0] & HALF | words[1] << 32, words[2] & HALF | words[3] << 32]
}

/// Philox of each counter in `lows`, with one `high` half.
pub(super) fn philox_each(key: u64, lows: &[u64], high: u64, out: &mut [[u64; 2]]) {
    dispatch(
        out,
        #[inline(always)]
        move |out| {
            for (words, &low) in out.iter_mut().zip(lows) {
                *words = philox(key, [low, high]);
            }
        },
    );
}

/// One block of a key's stream.
#[derive(Clone, Copy)]
pub struct Block {
    pub(super) key: [u64; 2],
    pub(super) number: u64,
}

impl Block {
    /// Fills `out` with `convert` of the words from `first` on. Both `first` and the length must be multiples of 8.
    #[inline(always)]
    pub(super) fn convert<A: Copy, const TILES: usize>(
        self,
        first: usize,
        ahead: Ahead<TILES>,
        out: Blank<'_, A>,
        convert: impl Fn(u64) -> A,
    ) -> Filled<'_, A> {
        out.generate(
            ahead,
            #[inline(always)]
            move |running| {
                let mut state = self.seeds();
                for _ in 0..first / GENERATORS {
                    next_words(&mut state, running);
                }
                state
            },
            #[inline(always)]
            move |state, running| {
                let words = next_words(state, running);
                let mut values = [convert(words[0]); GENERATORS];
                for lane in 1..GENERATORS {
                    values[lane] = convert(words[lane]);
                }
                values
            },
        )
    }

    /// The words themselves.
    pub(super) fn words(self, first: usize, ahead: Ahead<1>, out: Blank<'_, u64>) -> Filled<'_, u64> {
        self.convert(first, ahead, out, |word| word)
    }

    #[inline(always)]
    fn seeds(self) -> Xoshiros {
        let mut seeds = [[0; 2 * GENERATORS]; 2];
        let [lows, highs] = &mut seeds;
        for ((low_half, high_half), counter) in lows.iter_mut().zip(highs).zip(0..) {
            [*low_half, *high_half] = philox(self.key[0], [self.number * 16 + counter, self.key[1]]);
        }
        let [first, third, second, fourth]: Xoshiros = bytemuck::cast(seeds);
        [first, second, third, fourth]
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use rand::{Rng, SeedableRng, rngs::Xoshiro256PlusPlus};

    /// The known answers that come with Random123.
    #[test]
    fn philox_matches_the_published_vectors() {
        assert_eq!(philox(0, [0, 0]), [0xe169c58d_6627e8d5, 0x9b00dbd8_bc57ac4c]);
        assert_eq!(philox(!0, [!0, !0]), [0x41c83b0e_408f276d, 0x6d5451fd_a20bc7c6]);
        let digits_of_pi = philox(0x299f31d0_a4093822, [0x85a308d3_243f6a88, 0x03707344_13198a2e]);
        assert_eq!(digits_of_pi, [0x94fdcceb_d16cfe09, 0x24126ea1_5001e420]);
    }

    #[test]
    fn each_lane_is_xoshiro_seeded_by_philox() {
        let mut room = crate::simd::Buffer::new();
        let words = Block { key: [3, 4], number: 5 }.words(0, Ahead::NOTHING, room.blank(BLOCK));
        for lane in 0..GENERATORS {
            let seed = [80, 88].map(|first| philox(3, [first + lane as u64, 4]).map(u64::to_le_bytes));
            let mut expected = Xoshiro256PlusPlus::from_seed(bytemuck::cast(seed));
            assert!(
                words.iter().skip(lane).step_by(GENERATORS).all(|&word| word == expected.next_u64()),
                "lane {lane}"
            );
        }
    }
}
