//! Keys, and ordinary generators made from them.

use super::bits::philox;
use crate::Result;
use crate::error::error;
use rand::rngs::Xoshiro256PlusPlus;
use rand::{Rng, SeedableRng, TryRng};
use std::convert::Infallible;

/// Names an endless table of random numbers, of which any part can be read on any machine.
///
/// A draw depends only on the key, the element's row-major index and the parameters. Draws from one key depend on
/// each other, whatever their families, so use a [`child`](Self::child) for each quantity that must be independent.
///
/// ```
/// use ndprob::prelude::*;
///
/// let (d, key) = (Normal::new(0.0, 1.0)?, Key::new(7));
/// let whole = d.sample_rows(0..1000, key)?;
/// let shard = d.sample_rows(500..1000, key)?;
/// assert_eq!(whole[[500]], shard[[0]]);
/// # Ok::<(), ndprob::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Key {
    /// Philox's key, and the high half of its counter.
    pub(super) words: [u64; 2],
    /// The index of the first element. It saturates, and a call that would pass the end is an error.
    pub(super) offset: u64,
}

/// Each use of a key has its own high half of the counter. Retries count up from 1, and blocks use 0.
const CHILD: u64 = 1 << 63;
const STREAM: u64 = 1 << 62;
const GENERATOR: u64 = 1 << 61;

impl Key {
    /// The key for a seed.
    pub fn new(seed: u64) -> Self {
        Self::from_bits(0).derive(CHILD, seed)
    }

    /// A fresh key from 128 bits of `rng`'s output.
    pub fn from_rng<G: Rng + ?Sized>(rng: &mut G) -> Self {
        Self { words: [rng.next_u64(), rng.next_u64()], offset: 0 }
    }

    /// The key with exactly these bits, starting at element 0. Use [`new`](Self::new) for small seeds.
    pub fn from_bits(bits: u128) -> Self {
        Self { words: [bits as u64, (bits >> 64) as u64], offset: 0 }
    }

    /// The key's bits, for sending to another machine. They leave out any [`skip`](Self::skip).
    pub fn to_bits(self) -> u128 {
        u128::from(self.words[0]) | u128::from(self.words[1]) << 64
    }

    /// A key that is independent of this one and of its other children. It keeps any [`skip`](Self::skip).
    #[must_use]
    pub fn child(self, number: u64) -> Self {
        self.derive(CHILD, number)
    }

    /// The same table, starting `count` elements later. An element is one draw, however many numbers its event holds.
    #[must_use]
    pub fn skip(self, count: u64) -> Self {
        Self { offset: self.offset.saturating_add(count), ..self }
    }

    /// An ordinary generator for the key's first element, independent of every other element's.
    pub fn rng(self) -> Generator {
        let seed = [0, 1].map(|half| philox(self.words[0], [self.offset, self.words[1] ^ (GENERATOR | half)]));
        Generator(Xoshiro256PlusPlus::from_seed(bytemuck::cast(seed.map(|words| words.map(u64::to_le_bytes)))))
    }

    /// Like [`child`](Self::child), for the crate's own use: no child that a user takes is the same key.
    pub(crate) fn stream(self, number: u64) -> Self {
        self.derive(STREAM, number)
    }

    /// The index of the first element.
    pub(crate) fn offset(self) -> u64 {
        self.offset
    }

    /// The same table with `width` numbers for each element, indexed by number.
    pub(crate) fn widened(self, width: usize) -> Self {
        Self { offset: self.offset.saturating_mul(width as u64), ..self }
    }

    /// Checks that the table has `len` more elements.
    pub(crate) fn check_room(self, len: usize) -> Result<()> {
        match self.offset.checked_add(len as u64) {
            Some(end) if end < u64::MAX => Ok(()),
            _ => Err(error!(TooLarge, "a key has fewer than 2^64 elements, and this draw would pass its end")),
        }
    }

    fn derive(self, purpose: u64, number: u64) -> Self {
        Self { words: philox(self.words[0], [number, self.words[1] ^ purpose]), ..self }
    }
}

/// A seeded generator for rand's traits, with the same output on every machine.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Generator(Xoshiro256PlusPlus);

/// A generator for `seed`. Any other rand generator serves as well wherever this crate takes one.
pub fn rng(seed: u64) -> Generator {
    Key::new(seed).rng()
}

impl TryRng for Generator {
    type Error = Infallible;

    #[inline]
    fn try_next_u32(&mut self) -> Result<u32, Infallible> {
        self.0.try_next_u32()
    }

    #[inline]
    fn try_next_u64(&mut self) -> Result<u64, Infallible> {
        self.0.try_next_u64()
    }

    fn try_fill_bytes(&mut self, bytes: &mut [u8]) -> Result<(), Infallible> {
        self.0.try_fill_bytes(bytes)
    }
}

/// A key is text: its bits as 32 hexadecimal digits, and then any skip after a plus sign. Many formats lack large numbers.
#[cfg(feature = "serde")]
impl serde::Serialize for Key {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let skip = if self.offset == 0 { String::new() } else { format!("+{}", self.offset) };
        serializer.collect_str(&format_args!("{:032x}{skip}", self.to_bits()))
    }
}

#[cfg(feature = "serde")]
impl<'de> serde::Deserialize<'de> for Key {
    fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let text = String::deserialize(deserializer)?;
        let (digits, skip) = text.split_once('+').unwrap_or((&text, "0"));
        match (u128::from_str_radix(digits, 16), skip.parse()) {
            (Ok(bits), Ok(skip)) if digits.len() == 32 => Ok(Self::from_bits(bits).skip(skip)),
            _ => Err(serde::de::Error::invalid_value(
                serde::de::Unexpected::Str(&text),
                &"a key, which has 32 hexadecimal digits",
            )),
        }
    }
}
