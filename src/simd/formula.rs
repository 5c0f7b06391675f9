//! The two vector loops that every formula runs in: one for its values, and one for its values and slopes.

use super::flags::Flags;
use super::interleave::Interleave;
use super::{Blank, Filled, InstructionSet, Running, instruction_set, unrolled};
use crate::Float;
use std::mem::MaybeUninit;

/// The most results of a loop: a value, and a slope for each of eight inputs.
pub(crate) const OUTPUTS: usize = 9;

/// What a loop knows of its inputs when it is compiled. Bit k of a mask stands for input k.
pub trait Masks {
    /// The inputs that are read at all.
    const USED: u16 = u16::MAX;
    /// The inputs that are the same for every element. The compiler moves all that depends on them alone out of the loop.
    const SHARED: u16 = 0;
    /// The inputs that have slopes.
    const VARIED: u16 = Self::USED;
    /// Whether a copy for AVX-512, and an interleaved one for AVX2, are worth their time to compile.
    const WIDEST: bool = true;
}

/// Whether this process can run the loops. Where it cannot, a formula runs one element at a time.
#[inline(always)]
pub(crate) fn has_formula_loops() -> bool {
    cfg!(vector_kernels) && (!cfg!(target_arch = "x86_64") || instruction_set() != InstructionSet::Baseline)
}

/// Inputs whose lengths have been checked, because a bounds check in a loop stops it from vectorising.
#[derive(Clone, Copy)]
struct Inputs<'i, T, const N: usize>(&'i [&'i [T]; N]);

impl<'i, T: Float, const N: usize> Inputs<'i, T, N> {
    #[inline(always)]
    fn new<M: Masks>(inputs: &'i [&'i [T]], len: usize) -> Self {
        let inputs: &[_; N] = inputs.first_chunk().expect("there is a tile for each input");
        let mut fit = has_formula_loops();
        unrolled!(k < N, {
            fit &= M::USED >> k & 1 == 0 || inputs[k].len() >= if M::SHARED >> k & 1 == 1 { 1 } else { len }
        });
        if !fit {
            refuse(std::any::type_name::<(M, T)>());
        }
        Self(inputs)
    }

    /// # Safety
    /// `M` must be the one given to `new`, and `i` must be below that length.
    #[inline(always)]
    unsafe fn row<M: Masks>(self, i: usize) -> [T; N] {
        let mut row = [T::nan(); N];
        unrolled!(k < N, {
            if M::USED >> k & 1 == 1 {
                // SAFETY: `new` checked that the input reaches this far.
                row[k] = unsafe { *self.0[k].get_unchecked(if M::SHARED >> k & 1 == 1 { 0 } else { i }) };
            }
        });
        row
    }
}

/// `tests/instruction_sets/scalar_kernels.py` tells the kernels of a compiled program apart by this name.
#[cold]
#[inline(never)]
fn refuse(formula: &'static str) -> ! {
    panic!("the loop of {formula} has no vectors, or an input that is too short")
}

/// Writes `element` of the inputs at each position, and reports whether any result is `suspect`.
///
/// The report is a reduction, without which LLVM would not interleave several vectors in the loop.
#[inline(always)]
pub(crate) fn values_loop<'t, M: Masks, T: Float, const N: usize>(
    inputs: &[&[T]],
    out: Blank<'t, T>,
    element: impl Fn([T; N]) -> T,
    suspect: impl Fn(T) -> bool,
) -> (Filled<'t, T>, bool) {
    let inputs = Inputs::<T, N>::new::<M>(inputs, out.len());
    let flagged = dispatch::<M, T>(
        [out.0, &mut [], &mut [], &mut [], &mut [], &mut [], &mut [], &mut [], &mut []],
        #[inline(always)]
        move |[out, ..], running| {
            let (mut flags, interleave) = (Flags::of::<T>(running), Interleave::when(M::WIDEST, running));
            for i in 0..out.len() {
                // SAFETY: `i` is below the room's length, which `inputs` was built for.
                let is_suspect = suspect(unsafe { *out.get_unchecked_mut(i).write(element(inputs.row::<M>(i))) });
                flags.note(is_suspect);
                interleave.step(i, is_suspect);
            }
            flags.any()
        },
    );
    // SAFETY: the loop wrote every element.
    (unsafe { out.assume_filled() }, flagged)
}

/// Room for the values of some elements, and then for their slopes in each input that varies.
pub struct Rooms<'t, T> {
    memory: &'t mut [MaybeUninit<T>],
    len: usize,
    varied: u16,
}

/// [`Rooms`] that have been written.
pub struct Terms<'t, T>(Rooms<'t, T>);

impl<'t, T: Float> Rooms<'t, T> {
    /// The spare elements after each room keep its neighbours on cache lines of their own, and off the same cache sets.
    #[inline(always)]
    pub(crate) const fn pitch(len: usize) -> usize {
        if len < 16 { len } else { len.next_multiple_of(16) + 16 }
    }

    /// Takes the memory from `allocate`, which is told how many elements are needed.
    #[inline(always)]
    pub(crate) fn new(len: usize, varied: u16, allocate: impl FnOnce(usize) -> Room<'t, T>) -> Self {
        Self { memory: allocate(Self::pitch(len) * (1 + varied.count_ones() as usize)), len, varied }
    }

    /// Rooms in memory that already holds numbers.
    #[inline(always)]
    pub(crate) fn over(len: usize, varied: u16, numbers: &'t mut [T]) -> Self {
        Self { memory: Blank::over(numbers).0, len, varied }
    }

    #[inline(always)]
    fn take_first(&mut self) -> Room<'t, T> {
        &mut self.memory.split_off_mut(..Self::pitch(self.len)).expect("a room is left")[..self.len]
    }

    /// Fills them with `element(i)`: a value, and a slope for every input.
    pub(crate) fn fill_with(self, element: impl Fn(usize) -> [T; OUTPUTS]) -> Terms<'t, T> {
        let mut terms = Terms(self);
        (0..terms.0.len).for_each(|i| terms.set(i, element(i)));
        terms
    }
}

impl<'t, T: Float> Terms<'t, T> {
    /// The values if `k` is 0, and otherwise the slopes in input `k − 1`, of which there may be none.
    #[inline(always)]
    pub(crate) fn get(&self, k: usize) -> &[T] {
        let (Rooms { memory, len, varied }, earlier) = (&self.0, (1 << k) - 1);
        let present = 2 * varied + 1;
        if present >> k & 1 == 0 {
            return &[];
        }
        let room = &memory[(present & earlier).count_ones() as usize * Rooms::<T>::pitch(*len)..][..*len];
        // SAFETY: every room of a `Terms` has been written.
        unsafe { &*(std::ptr::from_ref(room) as *const [T]) }
    }

    /// Replaces the value and the slopes of one element.
    pub(crate) fn set(&mut self, i: usize, terms: [T; OUTPUTS]) {
        let Rooms { memory, len, varied } = &mut self.0;
        let present = (0..OUTPUTS).filter(|k| (2 * *varied + 1) >> k & 1 == 1);
        memory.chunks_mut(Rooms::<T>::pitch(*len)).zip(present).for_each(|(room, k)| _ = room[i].write(terms[k]));
    }

    /// Gives up the values, and then the slopes in each input that varies, with its number.
    #[inline(always)]
    pub(crate) fn into_parts(mut self) -> (&'t mut [T], Slopes<'t, T>) {
        (self.take_first(), Slopes(self))
    }

    #[inline(always)]
    fn take_first(&mut self) -> &'t mut [T] {
        // SAFETY: every room of a `Terms` has been written.
        unsafe { Blank(self.0.take_first()).assume_filled() }.into_slice()
    }
}

/// What is left of [`Terms`] after the values.
pub(crate) struct Slopes<'t, T>(Terms<'t, T>);

impl<'t, T: Float> Iterator for Slopes<'t, T> {
    type Item = (usize, &'t mut [T]);

    #[inline(always)]
    fn next(&mut self) -> Option<Self::Item> {
        let left = &mut self.0.0.varied;
        let k = (*left != 0).then_some(left.trailing_zeros() as usize)?;
        *left &= *left - 1;
        Some((k, self.0.take_first()))
    }
}

/// Writes the value and the slopes of `element`, and reports whether any value is NaN.
#[inline(always)]
pub(crate) fn slopes_loop<'t, M: Masks, T: Float, const N: usize>(
    inputs: &[&[T]],
    rooms: Rooms<'t, T>,
    element: impl Fn([T; N]) -> (T, [T; N]),
) -> (Terms<'t, T>, bool) {
    const { assert!(N < OUTPUTS) };
    assert!(rooms.varied == M::VARIED & ((1 << N) - 1));
    let (len, mut left) = (rooms.len, Rooms { memory: &mut *rooms.memory, ..rooms });
    let inputs = Inputs::<T, N>::new::<M>(inputs, len);
    let mut outs = [left.take_first(), &mut [], &mut [], &mut [], &mut [], &mut [], &mut [], &mut [], &mut []];
    unrolled!(k < N, {
        if M::VARIED >> k & 1 == 1 {
            outs[1 + k] = left.take_first();
        }
    });
    let flagged = dispatch::<M, T>(
        outs,
        #[inline(always)]
        move |outs, running| {
            // Several slopes overlap by themselves, and leave no registers to spare.
            let interleave = Interleave::when(M::WIDEST && (M::VARIED & ((1 << N) - 1)).count_ones() == 1, running);
            let mut flags = Flags::of::<T>(running);
            for i in 0..len {
                // SAFETY: `i` is below the length that `inputs` was built for.
                let (value, slopes) = element(unsafe { inputs.row::<M>(i) });
                // SAFETY: this room, and that of each input that varies, has that length.
                unsafe {
                    outs[0].get_unchecked_mut(i).write(value);
                    unrolled!(k < N, {
                        if M::VARIED >> k & 1 == 1 {
                            outs[1 + k].get_unchecked_mut(i).write(slopes[k]);
                        }
                    });
                }
                flags.note(value.is_nan());
                interleave.step(i, value.is_nan());
            }
            flags.any()
        },
    );
    (Terms(rooms), flagged)
}

type Room<'r, T> = &'r mut [MaybeUninit<T>];

/// Runs `kernel` compiled for the processor's vectors, which [`has_formula_loops`] must have found.
///
/// Each room crosses the call as an argument of its own, since only then does the compiler know that none overlap.
#[inline(always)]
fn dispatch<M: Masks, T>(
    rooms: [Room<'_, T>; OUTPUTS],
    kernel: impl FnOnce([Room<'_, T>; OUTPUTS], Running) -> bool,
) -> bool {
    macro_rules! compiled_for {
        ($set:ident $(, $features:literal)?; $($room:ident)+) => {{
            #[inline]
            $(#[target_feature(enable = $features)])?
            #[allow(clippy::too_many_arguments)]
            unsafe fn vectors<T>($($room: Room<'_, T>,)+ kernel: impl FnOnce([Room<'_, T>; OUTPUTS], Running) -> bool) -> bool {
                kernel([$($room),+], Running(InstructionSet::$set))
            }
            let [$($room),+] = rooms;
            // SAFETY: `Inputs::new` checked for AVX2 and FMA, and the caller for anything beyond.
            unsafe { vectors($($room,)+ kernel) }
        }};
    }
    #[cfg(target_arch = "x86_64")]
    if const { M::WIDEST } && instruction_set() == InstructionSet::Avx512 {
        compiled_for!(Avx512, "avx2,fma,avx512f,avx512dq,avx512vl,avx512bw"; a b c d e f g h i)
    } else {
        compiled_for!(Avx2, "avx2,fma"; a b c d e f g h i)
    }
    #[cfg(not(target_arch = "x86_64"))]
    compiled_for!(Baseline; a b c d e f g h i)
}
