//! The standard variates that every sampler is built from, a tile at a time.
//!
//! Element i of a result depends only on the key, on `key.offset() + i`, and on element i of the arguments.

mod between;
mod binomial;
mod double;
mod gamma;
mod hypergeometric;
mod looping;
mod noise;
mod poisson;
mod rejection;
mod search;
mod single;
mod von_mises;
mod ziggurat;

pub(crate) use between::Between;
pub(crate) use binomial::Binomial;
pub(crate) use gamma::{Gamma, GammaDraw};
pub(crate) use hypergeometric::Hypergeometric;
pub(crate) use looping::{BetweenWalls, DampedCount, PowerLaw, Progeny};
pub(crate) use noise::{Exponential, FromWords, Normal, SignedTail, Uniform, noise};
pub(crate) use poisson::Poisson;
pub(crate) use von_mises::VonMises;

use super::Key;
use crate::Float;
use crate::simd::{Ahead, Blank, Filled};
use rand::Rng;

/// The most arguments that a variate takes.
pub(crate) const ARGUMENTS: usize = 3;

/// A source of draws for [`Source`](crate::custom::Source).
pub trait Variate {
    /// How many arguments it reads.
    const ARITY: usize;

    /// Fills one tile, and may fetch the tiles `ahead` meanwhile. The first `ARITY` arguments are at least as long as it.
    fn fill_ahead<'t, T: Float>(
        key: Key,
        arguments: [&[T]; ARGUMENTS],
        ahead: Ahead,
        out: Blank<'t, T>,
    ) -> Filled<'t, T>;

    /// What [`one`](Self::one) needs to work out from its first argument, which a caller that repeats that can keep.
    #[inline(always)]
    fn prepared(_argument: f64) -> f64 {
        0.0
    }

    /// One variate, straight from a generator.
    #[inline]
    fn one<G: Rng + ?Sized>(arguments: [f64; ARGUMENTS], _prepared: f64, rng: &mut G) -> f64 {
        let arguments = arguments.each_ref().map(std::slice::from_ref);
        Self::fill_ahead(Key::from_rng(rng), arguments, Ahead::NOTHING, Blank::over(&mut [0.0]))[0]
    }
}

/// Runs a step that few draws need behind a call, which keeps the common path short.
#[cold]
#[inline(never)]
pub(crate) fn rarely<A>(step: impl FnOnce() -> A) -> A {
    step()
}
