//! Keys, the random words that they stand for, and the standard variates.

mod bits;
mod key;
pub(crate) mod variates;

pub use key::{Generator, Key, rng};
