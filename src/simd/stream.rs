//! Help for kernels whose speed is that of memory.

use super::{dispatch, prefetch};

/// How many bytes early a stream is fetched. A store that misses the cache holds up those after it.
pub(crate) const LEAD: usize = 2048;

/// Hints that as much memory as `values` takes will soon be used, `distance` bytes further on.
#[inline(always)]
pub(crate) fn prefetch_beyond<A>(values: &[A], distance: usize) {
    prefetch(std::ptr::from_ref(values).wrapping_byte_add(distance));
}

/// [`dispatch`], but with vectors of at most 256 bits if the kernel is `light`. Wider ones lower the clock of some
/// processors, which costs a kernel that mostly waits for memory a tenth of its speed.
#[inline(always)]
pub(crate) fn dispatch_narrow<O: ?Sized>(light: bool, out: &mut O, kernel: impl FnOnce(&mut O)) {
    #[cfg(all(target_arch = "x86_64", vector_kernels))]
    if light {
        super::compiled_for! { Avx2,
            #[inline]
            fn avx2<O: ?Sized>(out: &mut O, kernel: impl FnOnce(&mut O)) {
                kernel(out);
            }
        }
        return match super::instruction_set() {
            // SAFETY: both are chosen only where AVX2 and FMA were found.
            super::InstructionSet::Avx2 | super::InstructionSet::Avx512 => unsafe { avx2(out, kernel) },
            _ => kernel(out),
        };
    }
    let _ = light;
    dispatch(out, kernel);
}
