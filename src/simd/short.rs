//! A formula's value and slopes for one number, or for a vector or two. The start of a general loop would take longer.

use super::formula::{Differentiated, OUTPUTS, row, slope_row};
use super::{InstructionSet, Masks, compiled_for, has_formula_loops, instruction_set, unrolled};

/// The most numbers of a short loop, and the distance from its values to its first slopes and from those to the next.
pub(crate) const SHORT: usize = 16;

/// Where each input starts in a memory.
pub(crate) type Addresses = [u32; OUTPUTS - 1];

/// Given a room, a memory and the addresses of inputs there, writes the values and then the slopes in each input that
/// varies. It gives the first value. One of vectors computes [`SHORT`] numbers if it is told `true`, and otherwise half.
///
/// # Safety
/// The room and each input that is used must be that long.
pub(crate) type ShortLoop = unsafe fn(&mut [f64], *const f64, &Addresses, bool) -> f64;

#[derive(Clone, Copy)]
pub struct ShortCode {
    one: ShortLoop,
    narrow: ShortLoop,
    wide: ShortLoop,
    /// The inputs that they read, and those that they write slopes for.
    pub(crate) masks: [u16; 2],
}

impl ShortCode {
    /// Each input of `F` has a number for each element, so `M` must share none.
    pub(crate) const fn of<F: Differentiated<f64, N>, M: Masks, const N: usize>() -> Self {
        macro_rules! short_loop {
            ($name:ident, $set:ident) => {
                compiled_for! { $set,
                    unsafe fn $name<F: Differentiated<f64, N>, M: Masks, const N: usize, const PITCH: usize>(
                        room: &mut [f64],
                        memory: *const f64,
                        addresses: &Addresses,
                        is_full: bool,
                    ) -> f64 {
                        // SAFETY: this asks for the same.
                        unsafe { run::<F, M, N, PITCH>(room, memory, addresses, is_full) }
                    }
                }
            };
        }
        short_loop!(narrow, Avx2);
        short_loop!(wide, Avx512);
        const { assert!(N < OUTPUTS && M::SHARED == 0) };
        let wide =
            if const { cfg!(target_arch = "x86_64") } { wide::<F, M, N, SHORT> } else { narrow::<F, M, N, SHORT> };
        let masks = [M::USED & ((1 << N) - 1), M::VARIED & ((1 << N) - 1)];
        Self { one: narrow::<F, M, N, 1>, narrow: narrow::<F, M, N, SHORT>, wide, masks }
    }

    /// The loop for one number and that for vectors, if this process can run them.
    pub(crate) fn loops(self) -> Option<[ShortLoop; 2]> {
        let vectors = if instruction_set() == InstructionSet::Avx512 { self.wide } else { self.narrow };
        has_formula_loops().then_some([self.one, vectors])
    }
}

/// # Safety
/// As for a [`ShortLoop`].
#[inline(always)]
unsafe fn run<F: Differentiated<f64, N>, M: Masks, const N: usize, const PITCH: usize>(
    room: &mut [f64],
    memory: *const f64,
    addresses: &Addresses,
    is_full: bool,
) -> f64 {
    if const { !cfg!(vector_kernels) } {
        unreachable!("this build has no vector loops");
    }
    // A loop of one known length would be unrolled, and then not be vectorised.
    let len = if PITCH == 1 { 1 } else { PITCH / 2 * (1 + usize::from(is_full)) };
    // SAFETY: the caller has vouched for the lengths.
    unsafe {
        for i in 0..len {
            let (value, slopes) = F::terms(row::<M, f64, N>(
                #[inline(always)]
                |k| memory.add(addresses[k] as usize),
                i,
            ));
            *room.as_mut_ptr().add(i) = value;
            unrolled!(k < N, {
                if M::VARIED >> k & 1 == 1 {
                    *room.as_mut_ptr().add(PITCH * slope_row(M::VARIED, k) + i) = slopes[k];
                }
            });
        }
        *room.as_ptr()
    }
}
