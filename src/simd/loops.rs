//! The vector loops that fill a tile.

use super::flags::Flags;
use super::sum::{CHAINS, Folded, fold};
use super::{Ahead, Blank, Filled, LEAD, Running, dispatch, dispatch_knowing, prefetch_beyond};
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

    /// [`compute`](Self::compute) for a formula so short that it would wait for the memory that it writes.
    #[inline(always)]
    pub(crate) fn compute_short<B: Copy, const N: usize>(
        self,
        inputs: [&[B]; N],
        element: impl Fn([B; N]) -> A,
    ) -> Filled<'t, A> {
        let columns = Columns::new(inputs, self.len());
        dispatch(
            &mut *self.0,
            #[inline(always)]
            move |out| {
                let (strips, rest) = out.as_chunks_mut::<CHAINS>();
                for (number, strip) in strips.iter_mut().enumerate() {
                    prefetch_beyond(strip, LEAD);
                    for (i, slot) in strip.iter_mut().enumerate() {
                        // SAFETY: the position is below the length that `columns` was built for.
                        slot.write(element(unsafe { columns.row(number * CHAINS + i) }));
                    }
                }
                for (i, slot) in (strips.len() * CHAINS..).zip(rest) {
                    // SAFETY: as above.
                    slot.write(element(unsafe { columns.row(i) }));
                }
            },
        );
        // SAFETY: the loops wrote every element.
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
                let mut flags = Flags::of::<A>(running);
                for (i, slot) in out.iter_mut().enumerate() {
                    // SAFETY: `i` is below the length that `columns` was built for.
                    flags.note(suspect(*slot.write(element(unsafe { columns.row(i) }))));
                }
                flags.any()
            },
        );
        // SAFETY: the loop wrote every element.
        (unsafe { self.assume_filled() }, flagged)
    }

    /// [`compute_flagged`](Self::compute_flagged) that reports whether any result is NaN or infinite.
    #[inline(always)]
    pub(crate) fn compute_checked<B: Copy, const N: usize>(
        self,
        inputs: [&[B]; N],
        element: impl Fn([B; N]) -> A,
    ) -> (Filled<'t, A>, bool)
    where
        A: Float,
    {
        self.compute_flagged(inputs, element, is_unfinished)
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

    /// Writes one result of `element`, and gives the [`sum`](super::sum) of each of the first `used` of the others. The
    /// length must be a multiple of [`CHAINS`].
    #[inline(always)]
    pub(crate) fn compute_and_sum<const M: usize>(
        self,
        used: impl Fn() -> usize + Copy,
        input: &[A],
        element: impl Fn(A) -> (A, [A; M]),
    ) -> (Filled<'t, A>, [f64; M])
    where
        A: Float,
    {
        assert!(self.len().is_multiple_of(CHAINS));
        let chunks = input[..self.len()].as_chunks::<CHAINS>().0;
        let folded = dispatch(
            self.0.as_chunks_mut().0,
            #[inline(always)]
            move |out: &mut [[MaybeUninit<A>; CHAINS]]| {
                let mut chains = [[0.0; CHAINS]; M];
                for (slots, chunk) in out.iter_mut().zip(chunks) {
                    prefetch_beyond(slots, LEAD);
                    prefetch_beyond(chunk, LEAD);
                    for i in 0..CHAINS {
                        let (result, terms) = element(chunk[i]);
                        slots[i].write(result);
                        for k in 0..used().min(M) {
                            chains[k][i] += terms[k].widen();
                        }
                    }
                }
                let mut folded = [fold([0.0; CHAINS]); M];
                for k in 0..used().min(M) {
                    folded[k] = fold(chains[k]);
                }
                folded
            },
        );
        // SAFETY: the chunks cover the room and `input` has as many, so the loop wrote every element.
        (unsafe { self.assume_filled() }, folded.map(Folded::total))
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
            let mut flags = Flags::of::<f64>(running);
            for value in values {
                *value = element(*value);
                flags.note(value.is_nan());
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
        // Spelt out, so that unused loads are gone before the optimiser weighs the loop.
        macro_rules! load {
            ($($k:literal)+) => {$(
                if $k < N {
                    // SAFETY: as above.
                    row[$k % N] = unsafe { *self.0[$k % N].get_unchecked(i) };
                }
            )+};
        }
        const { assert!(N <= 13) };
        load!(1 2 3 4 5 6 7 8 9 10 11 12);
        row
    }
}

#[inline(always)]
fn is_unfinished<T: Float>(value: T) -> bool {
    !value.is_finite()
}
