//! The two vector loops that every formula runs in: one for its values, and one for its values and slopes.

use super::anchor::Anchor;
use super::flags::Flags;
use super::interleave::Interleave;
use super::{Ahead, Blank, Filled, InstructionSet, Running, compiled_for, instruction_set, unrolled};
use crate::Float;
use std::mem::MaybeUninit;

/// The most results of a loop: a value, and a slope for each of eight inputs.
pub(crate) const OUTPUTS: usize = 9;

/// The bytes of each input that a loop works through between two requests for memory.
const STRIP: usize = 1024;

/// What a loop knows of its inputs when it is compiled. Bit k of a mask stands for input k.
pub trait Masks {
    /// A type from the module that the formula belongs to, such as a family's. The compiler keeps a type's methods in that
    /// module's unit of work, so loops that are methods of this type spread over all its threads.
    type Home;
    /// The inputs that are read at all.
    const USED: u16 = u16::MAX;
    /// The inputs that are the same for every element. The compiler moves all that depends on them alone out of the loop.
    const SHARED: u16 = 0;
    /// The inputs that have slopes.
    const VARIED: u16 = Self::USED;
    /// Whether a copy for AVX-512, and interleaving, are worth their time to compile.
    const WIDEST: bool = true;
    /// Whether its slopes all wait for one long chain of steps, as a single slope does. Others overlap by themselves.
    const ONE_CHAIN: bool = false;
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
}

/// Element `i` of each input that is used, or its first if it is shared.
///
/// # Safety
/// Each of those inputs must reach that far from its `start`.
#[inline(always)]
pub(super) unsafe fn row<M: Masks, T: Float, const N: usize>(start: impl Fn(usize) -> *const T, i: usize) -> [T; N] {
    let mut row = [T::nan(); N];
    unrolled!(k < N, {
        if M::USED >> k & 1 == 1 {
            // SAFETY: the caller has promised so.
            row[k] = unsafe { *start(k).add(if M::SHARED >> k & 1 == 1 { 0 } else { i }) };
        }
    });
    row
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
        instruction_set(),
        [out.0, &mut [], &mut [], &mut [], &mut [], &mut [], &mut [], &mut [], &mut []],
        #[inline(always)]
        move |[out, ..], running| {
            let (mut flags, interleave) = (Flags::of::<T>(running), Interleave::when(M::WIDEST, running));
            let anchor = Anchor::new();
            for i in 0..out.len() {
                // SAFETY: `i` is below the room's length, which `inputs` was built for.
                let own = unsafe {
                    row::<M, T, N>(
                        #[inline(always)]
                        |k| inputs.0[k].as_ptr(),
                        i,
                    )
                };
                // SAFETY: as above.
                let is_suspect = suspect(*unsafe { out.get_unchecked_mut(i) }.write(element(anchor.hold(own))));
                flags.note(is_suspect);
                interleave.step(i, is_suspect);
            }
            flags.any()
        },
    );
    // SAFETY: the loop wrote every element.
    (unsafe { out.assume_filled() }, flagged)
}

/// The row that holds the slopes in input `k`. The values come first, and then a row for each input that is `varied`.
#[inline(always)]
pub(crate) const fn slope_row(varied: u16, k: usize) -> usize {
    1 + (varied & ((1 << k) - 1)).count_ones() as usize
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

    #[inline]
    pub(crate) fn zeroed(self) -> Terms<'t, T> {
        self.memory.fill(MaybeUninit::new(T::zero()));
        Terms(self)
    }

    /// Fills them with `element(i)`: a value, and a slope for every input.
    pub(crate) fn fill_with(self, mut element: impl FnMut(usize) -> [T; OUTPUTS]) -> Terms<'t, T> {
        let mut terms = Terms(self);
        (0..terms.0.len).for_each(|i| terms.set(i, element(i)));
        terms
    }
}

impl<'t, T: Float> Terms<'t, T> {
    /// The values if `k` is 0, and otherwise the slopes in input `k − 1`, of which there may be none.
    #[inline(always)]
    pub(crate) fn get(&self, k: usize) -> &[T] {
        // SAFETY: every room of a `Terms` has been written.
        unsafe { &*(std::ptr::from_ref(&self.0.memory[self.room(k)]) as *const [T]) }
    }

    #[inline(always)]
    pub(crate) fn get_mut(&mut self, k: usize) -> &mut [T] {
        let room = self.room(k);
        // SAFETY: as above.
        unsafe { Blank(&mut self.0.memory[room]).assume_filled() }.into_slice()
    }

    #[inline(always)]
    fn room(&self, k: usize) -> std::ops::Range<usize> {
        let (len, varied, earlier) = (self.0.len, self.0.varied, (1 << k) - 1);
        let present = 2 * varied + 1;
        let start = (present & earlier).count_ones() as usize * Rooms::<T>::pitch(len);
        if present >> k & 1 == 0 { 0..0 } else { start..start + len }
    }

    /// Replaces the value and the slopes of one element.
    #[inline]
    pub(crate) fn set(&mut self, i: usize, terms: [T; OUTPUTS]) {
        let Rooms { memory, len, varied } = &mut self.0;
        let (mut left, mut place) = (2 * *varied + 1, i);
        while left != 0 {
            memory[place].write(terms[left.trailing_zeros() as usize]);
            (left, place) = (left & (left - 1), place + Rooms::<T>::pitch(*len));
        }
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

/// A formula that gives its value and its slopes for one element.
pub(crate) trait Differentiated<T, const N: usize> {
    fn terms(row: [T; N]) -> (T, [T; N]);
}

/// Where each input of a loop of slopes starts.
pub(crate) type Starts<T> = [*const T; OUTPUTS - 1];

/// The loop that writes a formula's values and slopes, and reports whether any value is NaN.
#[derive(Clone, Copy)]
pub struct SlopesCode<T> {
    entry: unsafe fn(&Starts<T>, *mut T, usize, usize, InstructionSet) -> bool,
    used: u16,
    shared: u16,
    pub(crate) varied: u16,
    /// How many rows it writes.
    rooms: u16,
}

impl<T: Float> SlopesCode<T> {
    /// Without [`has_formula_loops`], `element(i)` gives the value and the slopes at each position. The tiles `ahead`
    /// are fetched meanwhile.
    #[inline(always)]
    pub(crate) fn run<'t>(
        &self,
        inputs: &[&[T]],
        rooms: Rooms<'t, T>,
        ahead: Ahead,
        element: impl Fn(usize) -> [T; OUTPUTS],
    ) -> (Terms<'t, T>, bool) {
        #[inline(never)]
        fn one_by_one<T: Float>(rooms: Rooms<'_, T>, element: &dyn Fn(usize) -> [T; OUTPUTS]) -> bool {
            rooms.fill_with(element).get(0).iter().any(|value| value.is_nan())
        }
        let mut starts = [std::ptr::null(); OUTPUTS - 1];
        let mut fit =
            self.fits(rooms.len, rooms.varied, rooms.memory.len()) && u32::from(self.used) >> inputs.len().min(16) == 0;
        for (k, (start, input)) in starts.iter_mut().zip(inputs).enumerate() {
            (*start, fit) = (input.as_ptr(), fit && input.len() >= self.reads(k, rooms.len));
        }
        assert!(fit, "an input or the room of a loop is too short");
        let is_flagged = if !has_formula_loops() {
            one_by_one(Rooms { memory: &mut *rooms.memory, ..rooms }, &element)
        } else if ahead.is_nothing() {
            // SAFETY: the lengths were just checked.
            unsafe { self.run_unchecked(&starts, rooms.memory.as_mut_ptr().cast(), rooms.len, instruction_set()) }
        } else {
            // SAFETY: as above.
            unsafe { self.run_fetching(starts, rooms.memory.as_mut_ptr().cast(), rooms.len, ahead) }
        };
        (Terms(rooms), is_flagged)
    }

    /// Runs on short strips, and asks for a strip of the tiles `ahead` before each. Asked for all at once, they would hold
    /// the processor up until most had come.
    ///
    /// # Safety
    /// As for [`run_unchecked`](Self::run_unchecked), on the processor's own instruction set.
    #[inline(never)]
    unsafe fn run_fetching(&self, mut inputs: Starts<T>, room: *mut T, len: usize, ahead: Ahead) -> bool {
        let (strip, pitch, set) = (STRIP / size_of::<T>(), Rooms::<T>::pitch(len), instruction_set());
        let steps: [_; OUTPUTS - 1] = std::array::from_fn(|k| if self.shared >> k & 1 == 1 { 0 } else { strip });
        let mut is_flagged = false;
        for first in (0..len).step_by(strip) {
            let len = strip.min(len - first);
            ahead.fetch::<T>(first, len);
            // SAFETY: the strip lies within the elements that the caller vouched for.
            is_flagged |= unsafe { (self.entry)(&inputs, room.add(first), pitch, len, set) };
            inputs.iter_mut().zip(steps).for_each(|(start, step)| *start = start.wrapping_add(step));
        }
        is_flagged
    }

    /// How many numbers of input `k` it reads for `len` elements.
    #[inline(always)]
    pub(crate) fn reads(&self, k: usize, len: usize) -> usize {
        if self.used >> k & 1 == 0 {
            0
        } else if self.shared >> k & 1 == 1 {
            1
        } else {
            len
        }
    }

    /// Whether it has slopes in these inputs, and `room` numbers hold those of `len` elements.
    #[inline(always)]
    pub(crate) fn fits(&self, len: usize, varied: u16, room: usize) -> bool {
        varied == self.varied && room >= Rooms::<T>::pitch(len) * usize::from(self.rooms)
    }

    /// # Safety
    /// Each input must be as long as it [`reads`](Self::reads). The room must be one that it [`fits`](Self::fits), and
    /// overlap no input. The processor must have the instruction set.
    #[inline(always)]
    pub(crate) unsafe fn run_unchecked(
        &self,
        inputs: &Starts<T>,
        room: *mut T,
        len: usize,
        set: InstructionSet,
    ) -> bool {
        // SAFETY: the entry asks for the same.
        unsafe { (self.entry)(inputs, room, Rooms::<T>::pitch(len), len, set) }
    }
}

/// The loop of `F`, knowing the masks `M`.
#[inline(always)]
pub(crate) const fn slopes_loop<F: Differentiated<T, N>, M: Masks, T: Float, const N: usize>() -> SlopesCode<T> {
    const { assert!(N < OUTPUTS) };
    let (used, varied) = (M::USED & ((1 << N) - 1), M::VARIED & ((1 << N) - 1));
    SlopesCode {
        entry: M::Home::slopes_loop::<F, M, T, N>,
        used,
        shared: M::SHARED,
        varied,
        rooms: 1 + varied.count_ones() as u16,
    }
}

/// Makes a loop a method of its [home](Masks::Home).
trait AtHome {
    /// # Safety
    /// As for [`SlopesCode::run_unchecked`], with rows of the room that are `pitch` apart.
    unsafe fn slopes_loop<F: Differentiated<T, N>, M: Masks, T: Float, const N: usize>(
        inputs: &Starts<T>,
        room: *mut T,
        pitch: usize,
        len: usize,
        set: InstructionSet,
    ) -> bool {
        if const { !cfg!(vector_kernels) } {
            unreachable!("this build has no vector loops");
        }
        if cfg!(target_arch = "x86_64") && set == InstructionSet::Baseline {
            refuse(std::any::type_name::<(M, T)>());
        }
        // SAFETY: the caller has vouched for the room, and each number is taken once.
        let take = |number: usize| unsafe { std::slice::from_raw_parts_mut(room.add(number * pitch).cast(), len) };
        let mut outs = [take(0), &mut [], &mut [], &mut [], &mut [], &mut [], &mut [], &mut [], &mut []];
        unrolled!(k < N, {
            if M::VARIED >> k & 1 == 1 {
                outs[1 + k] = take(slope_row(M::VARIED, k));
            }
        });
        dispatch::<M, T>(
            set,
            outs,
            #[inline(always)]
            move |outs, running| {
                let is_one_chain = M::ONE_CHAIN || (M::VARIED & ((1 << N) - 1)).count_ones() == 1;
                let interleave = Interleave::when(M::WIDEST && is_one_chain, running);
                let (mut flags, anchor) = (Flags::of::<T>(running), Anchor::new());
                for i in 0..outs[0].len() {
                    // SAFETY: the caller has vouched for the inputs' lengths.
                    let own = unsafe {
                        row::<M, T, N>(
                            #[inline(always)]
                            |k| inputs[k],
                            i,
                        )
                    };
                    let (value, slopes) = F::terms(anchor.hold(own));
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
        )
    }
}

impl<H> AtHome for H {}

type Room<'r, T> = &'r mut [MaybeUninit<T>];

/// Runs `kernel` compiled for the processor's `set`, which must have [formula loops](has_formula_loops).
///
/// Each room crosses the call as an argument of its own, since only then does the compiler know that none overlap.
#[inline(always)]
fn dispatch<M: Masks, T>(
    set: InstructionSet,
    rooms: [Room<'_, T>; OUTPUTS],
    kernel: impl FnOnce([Room<'_, T>; OUTPUTS], Running) -> bool,
) -> bool {
    macro_rules! run_on {
        ($set:ident; $($room:ident)+) => {{
            compiled_for! { $set,
                #[inline]
                #[allow(clippy::too_many_arguments)]
                unsafe fn vectors<T>($($room: Room<'_, T>,)+ kernel: impl FnOnce([Room<'_, T>; OUTPUTS], Running) -> bool) -> bool {
                    kernel([$($room),+], Running(InstructionSet::$set))
                }
            }
            let [$($room),+] = rooms;
            // SAFETY: `set` is the processor's, and both loops refuse the x86 baseline.
            unsafe { vectors($($room,)+ kernel) }
        }};
    }
    #[cfg(target_arch = "x86_64")]
    if const { M::WIDEST } && set == InstructionSet::Avx512 {
        run_on!(Avx512; a b c d e f g h i)
    } else {
        run_on!(Avx2; a b c d e f g h i)
    }
    #[cfg(not(target_arch = "x86_64"))]
    {
        _ = set;
        run_on!(Baseline; a b c d e f g h i)
    }
}
