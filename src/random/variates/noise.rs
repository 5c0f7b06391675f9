//! Variates without arguments. Each block of the stream makes a block of them.

use super::{ARGUMENTS, Variate, double, single, ziggurat};
use crate::Float;
use crate::math::{Lane, Level, Side, abs, ln_normal, normal_quantile, sin_cos_pi_small};
use crate::random::Key;
use crate::random::bits::{BLOCK, Block};
use crate::simd::{Ahead, Blank, Buffer, Filled, GENERATORS, RUN};
use rand::Rng;

/// A variate that is a function of random words.
pub trait FromWords {
    /// How many variates of a block are made together.
    const GROUP: usize = GENERATORS;

    /// The variate from one word.
    fn from_word<T: Float>(word: u64) -> T;

    /// One variate, straight from a generator.
    #[inline(always)]
    fn from_rng<G: Rng + ?Sized>(rng: &mut G) -> f64 {
        Self::from_word(rng.next_u64())
    }

    /// The variates at `first..` of a block. Both `first` and the length are whole groups.
    fn from_block<T: Float>(block: Block, first: usize, ahead: Ahead, out: Blank<'_, T>) -> Filled<'_, T> {
        match ahead.split() {
            (result, inputs) if inputs.is_nothing() => block.convert(first, result, out, Self::from_word),
            _ => block.convert(first, ahead, out, Self::from_word),
        }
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

impl<N: FromWords> Variate for N {
    const ARITY: usize = 0;

    #[inline(always)]
    fn one<G: Rng + ?Sized>(_: [f64; ARGUMENTS], _: f64, rng: &mut G) -> f64 {
        N::from_rng(rng)
    }

    fn fill_ahead<'t, T: Float>(key: Key, _: [&[T]; ARGUMENTS], ahead: Ahead, out: Blank<'t, T>) -> Filled<'t, T> {
        noise_ahead::<N, T>(key, ahead, out)
    }
}

/// Fills `out`, of any length, with the key's noise.
pub(crate) fn noise<N: FromWords, T: Float>(key: Key, out: Blank<'_, T>) -> Filled<'_, T> {
    noise_ahead::<N, T>(key, Ahead::new(out.as_ptr(), [&[]; 2]), out)
}

/// The same, fetching the tiles `ahead` meanwhile.
pub(super) fn noise_ahead<N: FromWords, T: Float>(key: Key, ahead: Ahead, out: Blank<'_, T>) -> Filled<'_, T> {
    by_block(key, N::GROUP, ahead, out, N::from_block)
}

/// Fills `out`, of any length, with the key's words.
pub(crate) fn words(key: Key, out: Blank<'_, u64>) -> Filled<'_, u64> {
    by_block(key, GENERATORS, Ahead::new(out.as_ptr(), [&[]; 2]), out, |block, first, ahead, out| {
        block.words(first, ahead.split().0, out)
    })
}

type FromBlock<A> = for<'t> fn(Block, usize, Ahead, Blank<'t, A>) -> Filled<'t, A>;

/// `group` is a power of two.
fn by_block<A: Copy>(key: Key, group: usize, ahead: Ahead, out: Blank<'_, A>, make: FromBlock<A>) -> Filled<'_, A> {
    let place = |done: usize| {
        let index = key.offset.wrapping_add(done as u64);
        (Block { key: key.words, number: index / BLOCK as u64 }, (index % BLOCK as u64) as usize)
    };
    out.fill_in_pieces(
        |done| BLOCK - place(done).1,
        |done, piece| {
            let ((block, first), ahead) = (place(done), ahead.skip::<A>(done));
            let unwanted = first & (group - 1);
            let len = (unwanted + piece.len() + group - 1) & !(group - 1);
            if len == piece.len() {
                return make(block, first, ahead, piece);
            }
            piece.copy(&make(block, first - unwanted, ahead, Buffer::new().blank(len))[unwanted..])
        },
    )
}

/// The midpoint of one of 2^52 equal cells of (0, 1), chosen by the word's high bits.
#[inline(always)]
pub(super) fn unit(word: u64) -> f64 {
    f64::from_bits(1f64.to_bits() | word >> 12) - (1.0 - f64::EPSILON / 2.0)
}

#[inline(always)]
fn below_one<T: Float>(unit: f64) -> T {
    let (value, limit) = (T::narrow(unit), T::one() - T::epsilon() * T::narrow(0.5));
    if T::SINGLE && value > limit { limit } else { value }
}

/// Uniform on the open interval (0, 1).
pub(crate) struct Uniform;

impl FromWords for Uniform {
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

impl FromWords for SignedTail {
    #[inline(always)]
    fn from_word<T: Float>(word: u64) -> T {
        let u = unit(word);
        T::narrow(if u < 0.5 { -u } else { 1.0 - u })
    }
}

/// Exponential with rate 1: by inversion for a lone word, and in fours in a block of `f64`.
pub(crate) struct Exponential;

impl FromWords for Exponential {
    const GROUP: usize = 4 * RUN;

    #[inline(always)]
    fn from_rng<G: Rng + ?Sized>(rng: &mut G) -> f64 {
        ziggurat::exponential(rng)
    }

    #[inline(always)]
    fn from_word<T: Float>(word: u64) -> T {
        -ln_normal(Lane(below_one::<T>(unit(word)))).0
    }

    fn from_block<T: Float>(block: Block, first: usize, ahead: Ahead, out: Blank<'_, T>) -> Filled<'_, T> {
        if const { T::SINGLE } {
            single::exponentials(block, first, ahead, out)
        } else {
            double::exponentials(block, first, ahead, out)
        }
    }
}

/// Standard normal: by inversion for a lone word, and in a block of `f64` eight from six words.
pub(crate) struct Normal;

impl FromWords for Normal {
    const GROUP: usize = 8 * RUN;

    #[inline(always)]
    fn from_rng<G: Rng + ?Sized>(rng: &mut G) -> f64 {
        ziggurat::normal(rng)
    }

    #[inline(always)]
    fn from_word<T: Float>(word: u64) -> T {
        normal_quantile(SignedTail::level(Lane(SignedTail::from_word::<T>(word)))).0
    }

    fn from_block<T: Float>(block: Block, first: usize, ahead: Ahead, out: Blank<'_, T>) -> Filled<'_, T> {
        if const { T::SINGLE } {
            single::normals(block, first, ahead, out)
        } else {
            double::normals(block, first, ahead, out)
        }
    }
}

/// The point at `radius` and at an angle of up to a quarter of a half turn, which two flags reflect onto the whole circle.
#[inline(always)]
pub(super) fn polar<T: Float>(radius: Lane<T>, half_turns: Lane<T>, [forward, upright]: [bool; 2]) -> [T; 2] {
    let (sin, cos) = sin_cos_pi_small(half_turns);
    let (x, y) = if upright { (cos, sin) } else { (sin, cos) };
    let radius = if forward { radius } else { -radius };
    [(radius * x).0, (radius * y).0]
}
