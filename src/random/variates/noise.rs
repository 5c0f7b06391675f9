//! Variates without arguments. Each block of the stream makes a block of them.

use super::single::polar;
use super::{ARGUMENTS, Variate, single};
use crate::Float;
use crate::math::{Lane, Level, Side, abs, ln_normal, max, min, normal_quantile, recip_sqrt, sqrt};
use crate::random::Key;
use crate::random::bits::{BLOCK, Block, LANES};
use crate::simd::{Ahead, Blank, Buffer, Filled, RUN};

/// A variate that is a function of random words.
pub trait Noise {
    /// How many variates of a block are made together.
    const GROUP: usize = LANES;

    /// The variate from one word.
    fn from_word<T: Float>(word: u64) -> T;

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

impl<N: Noise> Variate for N {
    const ARITY: usize = 0;

    fn fill<'t, T: Float>(key: Key, _: [&[T]; ARGUMENTS], out: Blank<'t, T>) -> Filled<'t, T> {
        noise::<N, T>(key, out)
    }

    fn fill_ahead<'t, T: Float>(key: Key, _: [&[T]; ARGUMENTS], ahead: Ahead, out: Blank<'t, T>) -> Filled<'t, T> {
        by_block(key, N::GROUP, ahead, out, N::from_block)
    }
}

/// Fills `out`, of any length, with the key's noise.
pub(crate) fn noise<N: Noise, T: Float>(key: Key, out: Blank<'_, T>) -> Filled<'_, T> {
    by_block(key, N::GROUP, Ahead::new(out.as_ptr(), [&[]; 2]), out, N::from_block)
}

/// Fills `out`, of any length, with the key's words.
pub(crate) fn words(key: Key, out: Blank<'_, u64>) -> Filled<'_, u64> {
    by_block(key, LANES, Ahead::new(out.as_ptr(), [&[]; 2]), out, |block, first, ahead, out| {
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

/// Four independent exponentials for one logarithm: a Gamma(4) variate, cut at three uniform points. They come from the
/// first four of every `RUNS` runs of words.
///
/// The high 36 bits of each word fix the sum, and the other 112 the cuts. Bits that serve twice only fill in low digits.
/// Here and below, several short passes are quicker than a long one, whose steps would wait for each other.
fn exponentials<'t, T: Float, const RUNS: usize, const TILES: usize>(
    words: &[u64],
    ahead: Ahead<TILES>,
    out: Blank<'t, T>,
) -> Filled<'t, T> {
    #[inline(always)]
    fn cut(own: u64, shared: u64) -> f64 {
        f64::from_bits(1f64.to_bits() | own << 36 >> 12 | shared >> 40) - 1.0
    }
    #[inline(always)]
    fn piece<T: Float>(log: T, start: f64, end: f64) -> T {
        // Half a cell more keeps the piece above 0.
        log.mul_add(T::narrow(start - end), log * T::narrow(-f64::EPSILON / 2.0))
    }
    let mut room = Buffer::new();
    let logs = room.blank(out.len() / 4).compute_groups(
        (words, words),
        Ahead::<0>::NOTHING,
        #[inline(always)]
        |words: [u64; RUNS], []| {
            [ln_normal(Lane(T::narrow((unit(words[0]) * unit(words[1])) * (unit(words[2]) * unit(words[3]))))).0]
        },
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

/// Exponential with rate 1: by inversion for a lone word, and in fours in a block of `f64`.
pub(crate) struct Exponential;

impl Noise for Exponential {
    const GROUP: usize = 4 * RUN;

    #[inline(always)]
    fn from_word<T: Float>(word: u64) -> T {
        -ln_normal(Lane(below_one::<T>(unit(word)))).0
    }

    fn from_block<T: Float>(block: Block, first: usize, ahead: Ahead, out: Blank<'_, T>) -> Filled<'_, T> {
        if const { T::SINGLE } {
            return single::exponentials(block, first, ahead, out);
        }
        let (result, inputs) = ahead.split();
        exponentials::<T, 4, _>(&block.words(first, result, Buffer::new().blank(out.len())), inputs, out)
    }
}

/// Two independent normals by Box and Muller's method. The word's two highest bits choose a quarter turn, and the next
/// 52 an angle within it.
#[inline(always)]
fn normal_pair<T: Float, const DIVIDER: bool>(exponential: T, word: u64) -> [T; 2] {
    let square = Lane(exponential + exponential);
    // The divider cannot keep up with every square root, so Newton's method takes half of them.
    let radius = if DIVIDER { sqrt(square) } else { square * recip_sqrt(square) };
    let half_turns = f64::from_bits(0.5f64.to_bits() | word << 2 >> 12) - (0.75 - f64::EPSILON / 4.0);
    polar(radius, Lane(T::narrow(half_turns)), [word >> 63 == 0, word >> 62 & 1 == 0])
}

/// Standard normal: by inversion for a lone word, and in a block of `f64` eight from six words.
pub(crate) struct Normal;

impl Noise for Normal {
    const GROUP: usize = 8 * RUN;

    #[inline(always)]
    fn from_word<T: Float>(word: u64) -> T {
        normal_quantile(SignedTail::level(Lane(SignedTail::from_word::<T>(word)))).0
    }

    fn from_block<T: Float>(block: Block, first: usize, ahead: Ahead, out: Blank<'_, T>) -> Filled<'_, T> {
        if const { T::SINGLE } {
            return single::normals(block, first, ahead, out);
        }
        let (result, inputs) = ahead.split();
        let mut word_room = Buffer::new();
        let mut room = Buffer::new();
        let words = block.words(first / 4 * 3, result, word_room.blank(out.len() / 4 * 3));
        let exponentials = exponentials::<T, 6, _>(&words, result.skip::<T>(words.len()), room.blank(out.len() / 2));
        out.compute_groups(
            (&words, &exponentials),
            inputs,
            #[inline(always)]
            |[.., left, right]: [u64; 6], [first, second, third, fourth]| {
                // Each angle has 32 bits of its own. Its neighbour's bits fill in its low digits.
                let ([a, b], [c, d]) =
                    (normal_pair::<T, true>(first, left), normal_pair::<T, false>(second, left.rotate_left(32)));
                let ([e, f], [g, h]) =
                    (normal_pair::<T, true>(third, right), normal_pair::<T, false>(fourth, right.rotate_left(32)));
                [a, b, c, d, e, f, g, h]
            },
        )
    }
}
