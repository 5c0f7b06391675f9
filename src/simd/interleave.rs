//! Has the compiler work on four vectors of a long formula at once.
//!
//! One vector's steps wait for each other, and leave the processor half idle. LLVM interleaves a loop only if all its
//! numbers would still fit the registers, which few long formulas' do, though spilling them costs far less than
//! the wait. Rust cannot ask for it. But LLVM gives up counting, and interleaves in full, once the numbers that stay
//! the same throughout the loop outnumber the registers. So a loop pretends to use that many, in a claim that is
//! dropped before any code is made. A compiler that sees through this makes slower code, with the same results.

use super::Running;
use std::hint::{assert_unchecked, black_box};

/// As many zeros as there are registers, sixteen at a time, which the compiler cannot know to be zeros.
#[derive(Clone, Copy)]
pub(super) struct Interleave([Option<Zeros>; 2]);

type Zeros = [[u64; 2]; 8];

impl Interleave {
    #[inline(always)]
    pub(super) fn when(is_wanted: bool, running: Running) -> Self {
        // Debug assertions would test the claim, and keep the loop scalar.
        let zeros = |has_registers: bool| {
            (is_wanted && has_registers && !cfg!(debug_assertions)).then(|| *black_box(&[[0; 2]; 8]))
        };
        Self([zeros(running.is_avx2() || running.is_avx512()), zeros(running.is_avx512())])
    }

    /// Call it for each element, with its position and something that depends on its result.
    #[inline(always)]
    pub(super) fn step(self, position: usize, outcome: bool) {
        #[inline(always)]
        fn mixed(own: u64, [a, b, c, d, e, f, g, h]: Zeros) -> u64 {
            let mix = |own: u64, [mask, term]: [u64; 2]| (own & mask).wrapping_add(term);
            mix(mix(mix(mix(mix(mix(mix(mix(own, a), b), c), d), e), f), g), h)
        }
        if let [Some(first), second] = self.0 {
            let zero = mixed(outcome.into(), first);
            let zero = if let Some(second) = second { mixed(zero, second) } else { zero };
            // SAFETY: every mask and term is 0, and so is the result.
            unsafe { assert_unchecked(zero <= position as u64) };
        }
    }
}
