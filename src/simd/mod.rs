//! Picks the instruction set at run time.
//!
//! Kernels are scalar loops that the compiler vectorises once per level. They use only operations that IEEE 754
//! defines exactly, so every level gives the same bits.

mod anchor;
mod buffer;
mod flags;
mod formula;
mod interleave;
#[cfg(feature = "model")]
pub(crate) mod lanes;
mod loops;
mod prefetch;
mod search;
#[cfg(feature = "model")]
pub(crate) mod short;
mod stream;
mod sum;
mod tile;
mod xoshiro;

pub(crate) use buffer::{Buffer, Buffers, LINE, line_start};
pub use formula::Masks;
#[cfg(feature = "model")]
pub(crate) use formula::slope_row;
pub(crate) use formula::{
    Differentiated, OUTPUTS, Rooms, Slopes, SlopesCode, Terms, has_formula_loops, slopes_loop, values_loop,
};
pub(crate) use loops::{RUN, map_in_place};
pub(crate) use prefetch::{Ahead, prefetch};
pub(crate) use search::{all, all_finite, greatest, positions};
pub(crate) use stream::{LEAD, dispatch_narrow, prefetch_beyond};
pub(crate) use sum::{CHAINS, Folded, short_sum, sum};
pub(crate) use tile::{Blank, Filled, TILE};
pub(crate) use xoshiro::{GENERATORS, Xoshiros, next_words};

use std::sync::OnceLock;

/// Repeats a block with `$i` as each constant below `$count`, which is at most 10, or 24 if it is called `long`.
///
/// The optimiser would unroll a loop too, but only after it had been copied into every kernel, which slows the build.
macro_rules! unrolled {
    ($i:ident < $count:ident, $body:block) => {
        unrolled!($i < $count, $body, 0 1 2 3 4 5 6 7 8 9)
    };
    (long $i:ident < $count:ident, $body:block) => {
        unrolled!($i < $count, $body, 0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16 17 18 19 20 21 22 23)
    };
    ($i:ident < $count:ident, $body:block, $($place:literal)+) => {{
        const { assert!($count <= [$($place),+].len()) };
        $(if const { $place < $count } {
            let $i = const { $place % $count };
            $body
        })+
    }};
}
pub(crate) use unrolled;

/// Compiles a function for one [`InstructionSet`]. Each names only features that `detect` looks for.
macro_rules! compiled_for {
    (Avx512, $function:item) => {
        #[cfg_attr(target_arch = "x86_64", target_feature(enable = "avx2,fma,avx512f,avx512dq,avx512vl,avx512bw"))]
        $function
    };
    (Avx2, $function:item) => {
        #[cfg_attr(target_arch = "x86_64", target_feature(enable = "avx2,fma"))]
        $function
    };
    (Baseline, $function:item) => {
        $function
    };
}
use compiled_for;

/// A set of vector instructions that kernels are compiled for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum InstructionSet {
    /// What the build's target guarantees, with no run-time choice.
    Baseline,
    /// 128-bit vectors, which every 64-bit Arm processor has.
    Neon,
    /// 256-bit vectors with fused multiply-add.
    Avx2,
    /// 512-bit vectors: the F, DQ, VL and BW subsets.
    Avx512,
}

/// The instruction set that kernels use in this process.
///
/// It is the widest that the processor has. The environment variable `NDPROB_SIMD`, set to `avx2` or `baseline` before
/// the first call, puts a ceiling on it. A build with an `opt-level` other than 2 or 3 has the baseline only.
#[inline]
pub fn instruction_set() -> InstructionSet {
    static CHOSEN: OnceLock<InstructionSet> = OnceLock::new();
    *CHOSEN.get_or_init(detect)
}

#[cfg(all(target_arch = "x86_64", vector_kernels))]
fn detect() -> InstructionSet {
    use std::arch::is_x86_feature_detected as has;
    let ceiling = std::env::var("NDPROB_SIMD").unwrap_or_default();
    let avx2 = has!("avx2") && has!("fma") && ceiling != "baseline";
    let avx512 = has!("avx512f") && has!("avx512dq") && has!("avx512vl") && has!("avx512bw") && ceiling != "avx2";
    match (avx2, avx512) {
        (true, true) => InstructionSet::Avx512,
        (true, false) => InstructionSet::Avx2,
        (false, _) => InstructionSet::Baseline,
    }
}

#[cfg(not(all(target_arch = "x86_64", vector_kernels)))]
fn detect() -> InstructionSet {
    if cfg!(all(target_arch = "aarch64", vector_kernels)) { InstructionSet::Neon } else { InstructionSet::Baseline }
}

/// Runs `kernel(out)` compiled for the chosen instruction set.
///
/// Mark the closure, and all that it calls in its loops, `#[inline(always)]`: code that is not inlined keeps the
/// baseline. `out` is an argument, not a capture, so that the compiler knows that nothing else points into it.
#[inline(always)]
pub(crate) fn dispatch<O: ?Sized, R>(out: &mut O, kernel: impl FnOnce(&mut O) -> R) -> R {
    dispatch_knowing(
        out,
        #[inline(always)]
        move |out, _| kernel(out),
    )
}

/// The instruction set of one copy of a kernel. It is a constant there, and proof that the processor has that set.
#[derive(Clone, Copy)]
pub(crate) struct Running(InstructionSet);

impl Running {
    #[cfg(feature = "model")]
    #[inline(always)]
    pub(crate) fn set(self) -> InstructionSet {
        self.0
    }

    /// Whether there are only 16 registers of 256 bits, and no masks or rotations.
    #[inline(always)]
    pub(crate) fn is_avx2(self) -> bool {
        matches!(self.0, InstructionSet::Avx2)
    }

    /// Whether there are 32 registers of 512 bits.
    #[inline(always)]
    pub(crate) fn is_avx512(self) -> bool {
        matches!(self.0, InstructionSet::Avx512)
    }
}

/// [`dispatch`] for a kernel whose best form depends on the instruction set.
#[inline(always)]
pub(crate) fn dispatch_knowing<O: ?Sized, R>(out: &mut O, kernel: impl FnOnce(&mut O, Running) -> R) -> R {
    #[cfg(all(target_arch = "x86_64", vector_kernels))]
    {
        // `#[inline]` compiles each copy beside its caller, and not all of them in one unit on one core.
        compiled_for! { Avx512,
            #[inline]
            fn avx512<O: ?Sized, R>(out: &mut O, kernel: impl FnOnce(&mut O, Running) -> R) -> R {
                kernel(out, Running(InstructionSet::Avx512))
            }
        }
        compiled_for! { Avx2,
            #[inline]
            fn avx2<O: ?Sized, R>(out: &mut O, kernel: impl FnOnce(&mut O, Running) -> R) -> R {
                kernel(out, Running(InstructionSet::Avx2))
            }
        }
        match instruction_set() {
            // SAFETY: `detect` found every feature that the function enables.
            InstructionSet::Avx512 => return unsafe { avx512(out, kernel) },
            // SAFETY: as above.
            InstructionSet::Avx2 => return unsafe { avx2(out, kernel) },
            _ => {}
        }
    }
    #[inline]
    fn baseline<O: ?Sized, R>(out: &mut O, kernel: impl FnOnce(&mut O, Running) -> R) -> R {
        kernel(out, Running(InstructionSet::Baseline))
    }
    baseline(out, kernel)
}
