//! Keeps a loop's loads out of its branches.
//!
//! LLVM moves a load into the one branch that uses it, and then vectorises it with a mask. AMD's prefetchers do not follow
//! masked loads, so such a loop takes twice as long on a large array. So a loop pretends to use each input at its top, in a
//! claim that is dropped before any code is made.

use super::unrolled;
use crate::Float;
use std::hint::{assert_unchecked, black_box};

/// A `true`, which the compiler cannot know to be true.
#[derive(Clone, Copy)]
pub(super) struct Anchor(bool);

impl Anchor {
    #[inline(always)]
    pub(super) fn new() -> Self {
        Self(black_box(true))
    }

    /// Gives back the inputs of one element.
    #[inline(always)]
    pub(super) fn hold<T: Float, const N: usize>(self, row: [T; N]) -> [T; N] {
        // Debug assertions would test the claim, and keep the loop scalar.
        if const { !cfg!(debug_assertions) } {
            let mut is_odd = false;
            unrolled!(k < N, { is_odd ^= row[k].is_nan() });
            // SAFETY: the first is true.
            unsafe { assert_unchecked(self.0 | is_odd) };
        }
        row
    }
}
