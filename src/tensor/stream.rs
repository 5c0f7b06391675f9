//! Help for kernels whose speed is that of memory.

use crate::simd;

/// How far ahead to ask, in bytes.
const DISTANCE: usize = 2048;

/// Hints that as much memory as `values` takes will soon be used, a little further on.
#[inline(always)]
pub(super) fn prefetch_beyond<A>(values: &[A]) {
    simd::prefetch(std::ptr::from_ref(values).wrapping_byte_add(DISTANCE));
}

/// [`simd::dispatch`], but with vectors of at most 256 bits if the kernel is `light`. Wider loads straddle cache lines,
/// and lower the clock of some processors, which a kernel that mostly waits for memory never wins back.
#[inline(always)]
pub(super) fn dispatch<O: ?Sized>(light: bool, out: &mut O, kernel: impl FnOnce(&mut O)) {
    #[cfg(all(target_arch = "x86_64", vector_kernels))]
    if light && simd::instruction_set() == simd::InstructionSet::Avx512 {
        #[target_feature(enable = "avx2,fma")]
        fn avx2<O: ?Sized>(out: &mut O, kernel: impl FnOnce(&mut O)) {
            kernel(out);
        }
        // SAFETY: that instruction set is chosen only where AVX2 and FMA were found too.
        return unsafe { avx2(out, kernel) };
    }
    let _ = light;
    simd::dispatch(out, kernel);
}
