//! The vector loops that fill a tile.

use super::flags::Flags;
use super::interleave::Interleave;
use super::{Ahead, Blank, Filled, Running, dispatch, dispatch_knowing, unrolled};
use crate::Float;
use std::hint::black_box;
use std::mem::MaybeUninit;
use std::ptr::NonNull;

/// The length of a run in [`Blank::compute_groups`]: the widest vector of `f32`.
pub(crate) const RUN: usize = 16;

impl<'t, A: Copy> Blank<'t, A> {
    /// The vector kernel: writes `element` of the inputs at each position. Mark the closure `#[inline(always)]`.
    #[inline(always)]
    pub(crate) fn compute<B: Copy, const N: usize>(
        self,
        inputs: [&[B]; N],
        element: impl Fn([B; N]) -> A,
    ) -> Filled<'t, A> {
        let columns = Columns::new(inputs, self.len());
        dispatch(
            &mut *self.0,
            #[inline(always)]
            move |out| {
                for (i, slot) in out.iter_mut().enumerate() {
                    // SAFETY: `i` is below the length that `columns` was built for.
                    slot.write(element(unsafe { columns.row(i) }));
                }
            },
        );
        // SAFETY: the loop wrote every element.
        unsafe { self.assume_filled() }
    }

    /// [`compute`](Self::compute) that also reports whether any result is `suspect`.
    ///
    /// Use it for every long formula. LLVM interleaves several vectors in a loop only if it has a reduction, and one
    /// vector's chain of dependent operations would leave the processor half idle.
    #[inline(always)]
    pub(crate) fn compute_flagged<B: Copy, const N: usize>(
        self,
        inputs: [&[B]; N],
        element: impl Fn([B; N]) -> A,
        suspect: impl Fn(A) -> bool,
    ) -> (Filled<'t, A>, bool) {
        let columns = Columns::new(inputs, self.len());
        let flagged = dispatch_knowing(
            &mut *self.0,
            #[inline(always)]
            move |out, running| {
                let (mut flags, interleave) = (Flags::of::<A>(running), Interleave::when(true, running));
                for i in 0..out.len() {
                    // SAFETY: `i` is below the room's length, which `columns` was built for.
                    let is_suspect = suspect(unsafe { *out.get_unchecked_mut(i).write(element(columns.row(i))) });
                    flags.note(is_suspect);
                    interleave.step(i, is_suspect);
                }
                flags.any()
            },
        );
        // SAFETY: the loop wrote every element.
        (unsafe { self.assume_filled() }, flagged)
    }

    /// [`compute`](Self::compute) for a long formula, interleaved as [`compute_flagged`](Self::compute_flagged) is.
    #[inline(always)]
    pub(crate) fn compute_long<B: Copy, const N: usize>(
        self,
        inputs: [&[B]; N],
        element: impl Fn([B; N]) -> A,
    ) -> Filled<'t, A>
    where
        A: Float,
    {
        let (tile, flagged) = self.compute_flagged(inputs, element, A::is_nan);
        black_box(flagged);
        tile
    }

    /// Fills the room in groups of `M` runs of [`RUN`] elements, from groups of `N` and of `K` runs of the two inputs.
    /// `element` maps one place of the input runs to that place of the output runs.
    #[inline(always)]
    pub(crate) fn compute_groups<
        B: Copy,
        C: Copy,
        const N: usize,
        const K: usize,
        const M: usize,
        const TILES: usize,
    >(
        self,
        (first, second): (&[B], &[C]),
        ahead: Ahead<TILES>,
        element: impl Fn([B; N], [C; K]) -> [A; M],
    ) -> Filled<'t, A> {
        #[inline(always)]
        fn across<B: Copy, const N: usize>(runs: &[[B; RUN]], place: usize) -> [B; N] {
            std::array::from_fn(
                #[inline(always)]
                |run| runs[run][place],
            )
        }
        assert!(self.len().is_multiple_of(M * RUN));
        dispatch(
            self.0.as_chunks_mut().0.as_chunks_mut().0,
            #[inline(always)]
            move |out: &mut [[[MaybeUninit<A>; RUN]; M]]| {
                for (group, slots) in out.iter_mut().enumerate() {
                    let first = &first.as_chunks().0[group * N..][..N];
                    let second = &second.as_chunks().0[group * K..][..K];
                    ahead.fetch::<A>(group * M * RUN, M * RUN);
                    #[allow(clippy::needless_range_loop, reason = "it is the second index")]
                    for place in 0..RUN {
                        let results = element(across(first, place), across(second, place));
                        for run in 0..M {
                            slots[run][place].write(results[run]);
                        }
                    }
                }
            },
        );
        // SAFETY: the groups cover the room, and the loop wrote each.
        unsafe { self.assume_filled() }
    }

    /// Fills the room with the outputs of a state machine, `N` at a step. The length must be a multiple of `N`.
    #[inline(always)]
    pub(crate) fn generate<S, const N: usize, const TILES: usize>(
        self,
        ahead: Ahead<TILES>,
        start: impl FnOnce(Running) -> S,
        step: impl Fn(&mut S, Running) -> [A; N],
    ) -> Filled<'t, A> {
        assert!(self.len().is_multiple_of(N));
        dispatch_knowing(
            self.0.as_chunks_mut().0,
            #[inline(always)]
            move |out: &mut [[MaybeUninit<A>; N]], running| {
                let (mut state, ahead) = (start(running), ahead.or(NonNull::from(&*out).cast()));
                for (number, slots) in out.iter_mut().enumerate() {
                    ahead.fetch::<A>(number * N, N);
                    let values = step(&mut state, running);
                    for k in 0..N {
                        slots[k].write(values[k]);
                    }
                }
            },
        );
        // SAFETY: the chunks cover the room, and the loop wrote each.
        unsafe { self.assume_filled() }
    }
}

/// Replaces each value by a long formula of it, interleaved as [`Blank::compute_flagged`] is.
#[inline(always)]
pub(crate) fn map_in_place(values: &mut [f64], element: impl Fn(f64) -> f64) {
    black_box(dispatch_knowing(
        values,
        #[inline(always)]
        |values, running| {
            let (mut flags, interleave) = (Flags::of::<f64>(running), Interleave::when(true, running));
            for (i, value) in values.iter_mut().enumerate() {
                *value = element(*value);
                flags.note(value.is_nan());
                interleave.step(i, value.is_nan());
            }
            flags.any()
        },
    ));
}

/// Input tiles whose lengths are checked once, because a bounds check in a loop stops it from vectorising.
#[derive(Clone, Copy)]
pub(super) struct Columns<'t, B, const N: usize>([&'t [B]; N]);

impl<'t, B: Copy, const N: usize> Columns<'t, B, N> {
    #[inline(always)]
    pub(super) fn new(inputs: [&'t [B]; N], len: usize) -> Self {
        for input in inputs {
            assert!(input.len() >= len);
        }
        Self(inputs)
    }

    /// # Safety
    /// `i` must be below the length given to `new`.
    #[inline(always)]
    pub(super) unsafe fn row(&self, i: usize) -> [B; N] {
        // SAFETY: `new` checked that each input is longer than `i`.
        let mut row = [unsafe { *self.0[0].get_unchecked(i) }; N];
        // SAFETY: as above.
        unrolled!(k < N, { row[k] = unsafe { *self.0[k].get_unchecked(i) } });
        row
    }
}
