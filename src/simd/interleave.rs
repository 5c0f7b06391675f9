//! Has the compiler work on four vectors of a long formula at once.
//!
//! One vector's steps wait for each other, and leave the processor half idle. LLVM interleaves a loop only if all its
//! numbers would still fit the registers, which on AVX2 no long formula's do, though spilling them costs far less than
//! the wait. Rust cannot ask for it. But LLVM gives up counting, and interleaves in full, once the numbers that stay
//! the same throughout the loop outnumber the registers. So a loop pretends to use that many, in a claim that is
//! dropped before any code is made. A compiler that sees through this makes slower code, with the same results.

use super::Running;
use std::hint::{assert_unchecked, black_box};

/// As many zeros as AVX2 has registers, which the compiler cannot know to be zeros.
#[derive(Clone, Copy)]
pub(super) struct Interleave(Option<[[u64; 2]; 8]>);

impl Interleave {
    #[inline(always)]
    pub(super) fn when(is_wanted: bool, running: Running) -> Self {
        // Debug assertions would test the claim, and keep the loop scalar.
        Self((is_wanted && running.is_avx2() && !cfg!(debug_assertions)).then(|| *black_box(&[[0; 2]; 8])))
    }

    /// Call it for each element, with its position and something that depends on its result.
    #[inline(always)]
    pub(super) fn step(self, position: usize, outcome: bool) {
        if let Some([a, b, c, d, e, f, g, h]) = self.0 {
            let mix = |own: u64, [mask, term]: [u64; 2]| (own & mask).wrapping_add(term);
            let zero = mix(mix(mix(mix(mix(mix(mix(mix(outcome.into(), a), b), c), d), e), f), g), h);
            // SAFETY: every mask and term is 0, and so is the result.
            unsafe { assert_unchecked(zero <= position as u64) };
        }
    }
}
