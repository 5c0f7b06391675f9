//! Variates without arguments. Each takes one word of the stream for each element, in `f32` as in `f64`.

use super::{ARGUMENTS, Variate};
use crate::Float;
use crate::math::{Lane, Level, Side, abs, ln_normal, normal_quantile, sin_cos_pi_small, sqrt};
use crate::random::Key;
use crate::random::bits::{BLOCK, block_words};
use crate::simd::{Blank, Buffer, Filled};

/// A variate that is a function of random words.
pub trait Noise {
    /// The variate from one word.
    fn from_word<T: Float>(word: u64) -> T;

    /// The variates at `first..` of a block, given its words.
    fn from_block<'t, T: Float>(words: &[u64], first: usize, out: Blank<'t, T>) -> Filled<'t, T> {
        Self::from_words(&words[first..], out)
    }

    /// [`from_word`](Self::from_word) as a vector kernel.
    fn from_words<'t, T: Float>(words: &[u64], out: Blank<'t, T>) -> Filled<'t, T> {
        out.compute_long(
            [words],
            #[inline(always)]
            |[word]| Self::from_word(word),
        )
    }
}

impl<N: Noise> Variate for N {
    const ARITY: usize = 0;

    fn fill<'t, T: Float>(key: Key, _: [&[T]; ARGUMENTS], out: Blank<'t, T>) -> Filled<'t, T> {
        noise::<N, T>(key, out)
    }
}

/// Fills `out`, of any length, with the key's noise.
pub(crate) fn noise<N: Noise, T: Float>(key: Key, out: Blank<'_, T>) -> Filled<'_, T> {
    by_block(key, out, N::from_block)
}

/// Fills `out`, of any length, with the key's words.
pub(crate) fn words(key: Key, out: Blank<'_, u64>) -> Filled<'_, u64> {
    by_block(key, out, |words, first, out| out.copy(&words[first..]))
}

type Convert<A> = for<'t> fn(&[u64], usize, Blank<'t, A>) -> Filled<'t, A>;

fn by_block<A: Copy>(key: Key, out: Blank<'_, A>, convert: Convert<A>) -> Filled<'_, A> {
    let place = |done: usize| {
        let index = key.offset.wrapping_add(done as u64);
        (index / BLOCK as u64, (index % BLOCK as u64) as usize)
    };
    let mut room = Buffer::new();
    out.fill_in_pieces(
        |done| BLOCK - place(done).1,
        |done, piece| {
            let (block, first) = place(done);
            convert(&block_words(key.words, block, first + piece.len(), piece.as_ptr(), &mut room), first, piece)
        },
    )
}

/// The midpoint of one of 2^52 equal cells of (0, 1), chosen by the word's high bits.
#[inline(always)]
fn unit(word: u64) -> f64 {
    f64::from_bits(1f64.to_bits() | word >> 12) - (1.0 - f64::EPSILON / 2.0)
}

#[inline(always)]
fn below_one<T: Float>(unit: f64) -> T {
    let (value, limit) = (T::narrow(unit), T::one() - T::epsilon() * T::narrow(0.5));
    if T::SINGLE && value > limit { limit } else { value }
}

/// Uniform on the open interval (0, 1).
pub(crate) struct Uniform;

impl Noise for Uniform {
    #[inline(always)]
    fn from_word<T: Float>(word: u64) -> T {
        below_one(unit(word))
    }
}

/// The smaller of a uniform u and 1 − u, negated if that is u. Both tails then have full resolution in `f32`.
pub(crate) struct SignedTail;

impl SignedTail {
    #[inline(always)]
    pub(crate) fn level<R: crate::math::Real>(variate: R) -> Level<R> {
        Level::new(abs(variate), Side { upper: variate > 0.0, log: false })
    }
}

impl Noise for SignedTail {
    #[inline(always)]
    fn from_word<T: Float>(word: u64) -> T {
        let u = unit(word);
        T::narrow(if u < 0.5 { -u } else { 1.0 - u })
    }
}

/// Variates at `first..` of a block, where `pairs` makes two of them from each two neighbouring words.
#[inline(always)]
fn in_pairs<'t, T: Float>(
    words: &[u64],
    first: usize,
    out: Blank<'t, T>,
    pairs: for<'p> fn(&[u64], Blank<'p, T>) -> Filled<'p, T>,
) -> Filled<'t, T> {
    let odd = first % 2;
    if odd == 0 && out.len().is_multiple_of(2) {
        return pairs(&words[first..], out);
    }
    let mut room = Buffer::new();
    let whole_pairs = pairs(&words[first - odd..], room.blank((odd + out.len()).next_multiple_of(2)));
    out.copy(&whole_pairs[odd..])
}

/// Exponential with rate 1: by inversion for a lone word, and in a block by splitting a Gamma(2) variate at a uniform
/// point, which gives two independent exponentials for one logarithm.
pub(crate) struct Exponential;

impl Noise for Exponential {
    #[inline(always)]
    fn from_word<T: Float>(word: u64) -> T {
        -ln_normal(Lane(below_one::<T>(unit(word)))).0
    }

    fn from_block<'t, T: Float>(words: &[u64], first: usize, out: Blank<'t, T>) -> Filled<'t, T> {
        in_pairs(words, first, out, |words, out| {
            out.compute_pairs(
                words,
                #[inline(always)]
                |[first, second]| {
                    // The high 42 bits of each word make the sum, and the other 44 the split.
                    const LOW: u64 = (1 << 22) - 1;
                    let sum =
                        -ln_normal(Lane(below_one::<T>(unit(first & !LOW | 1 << 21) * unit(second & !LOW | 1 << 21))))
                            .0;
                    let share = unit(first << 42 | (second & LOW) << 20 | 1 << 19);
                    [sum * T::narrow(share), sum * T::narrow(1.0 - share)]
                },
            )
        })
    }
}

/// Standard normal: by inversion for a lone word, and in a block by Box and Muller's method.
pub(crate) struct Normal;

impl Noise for Normal {
    #[inline(always)]
    fn from_word<T: Float>(word: u64) -> T {
        normal_quantile(SignedTail::level(Lane(SignedTail::from_word::<T>(word)))).0
    }

    fn from_block<'t, T: Float>(words: &[u64], first: usize, out: Blank<'t, T>) -> Filled<'t, T> {
        in_pairs(words, first, out, |words, out| {
            out.compute_pairs(
                words,
                #[inline(always)]
                |[first, second]| {
                    let radius = sqrt(ln_normal(Lane(below_one::<T>(unit(first)))) * -2.0);
                    // The high bits give an angle in a quarter turn, and the two lowest choose the quarter.
                    let half_turns = f64::from_bits(0.5f64.to_bits() | second >> 12) - (0.75 - f64::EPSILON / 2.0);
                    let (sin, cos) = sin_cos_pi_small(Lane(T::narrow(half_turns)));
                    let (x, y) = if second & 1 == 0 { (cos, sin) } else { (sin, cos) };
                    let radius = if second & 2 == 0 { radius } else { -radius };
                    [(radius * x).0, (radius * y).0]
                },
            )
        })
    }
}
