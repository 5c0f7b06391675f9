//! Room on the stack for tiles.

use super::flags::Flags;
use super::loops::Columns;
use super::{Ahead, Blank, TILE, dispatch_knowing};
use crate::Float;
use std::hint::black_box;
use std::mem::MaybeUninit;

/// The bytes in a cache line.
pub(crate) const LINE: usize = 64;

/// The first place in `values` that starts a cache line. A vector load that straddles two takes twice as long.
#[inline]
pub(crate) fn line_start<A>(values: &[A]) -> usize {
    values.as_ptr().addr().wrapping_neg() % LINE / size_of::<A>()
}

/// Stack room for one tile. The spare elements keep neighbouring buffers off the same cache sets.
#[repr(align(64))]
pub struct Buffer<A>([MaybeUninit<A>; TILE + 64]);

impl<A: Copy> Buffer<A> {
    /// How many elements fit.
    pub(crate) const CAPACITY: usize = TILE + 64;

    #[inline(always)]
    pub(crate) const fn new() -> Self {
        Self([const { MaybeUninit::uninit() }; TILE + 64])
    }

    #[inline(always)]
    pub(crate) fn blank(&mut self, len: usize) -> Blank<'_, A> {
        Blank::new(&mut self.0[..len])
    }

    /// The memory itself, for the engine's gathers.
    pub(crate) fn room(&mut self) -> &mut [MaybeUninit<A>] {
        &mut self.0
    }
}

/// Stack room for a kernel with up to `M` results.
pub struct Buffers<A, const M: usize>(pub(crate) [Buffer<A>; M]);

impl<A: Copy, const M: usize> Buffers<A, M> {
    #[inline(always)]
    pub(crate) const fn new() -> Self {
        Self([const { Buffer::new() }; M])
    }
}

impl<A: Float, const M: usize> Buffers<A, M> {
    /// [`Blank::compute_long`] with several results. The first `used` are kept, and the other slices are empty.
    #[inline(always)]
    pub(crate) fn compute<B: Copy, const N: usize>(
        &mut self,
        len: usize,
        used: impl Fn() -> usize + Copy,
        inputs: [&[B]; N],
        element: impl Fn([B; N]) -> [A; M],
    ) -> [&mut [A]; M] {
        self.compute_ahead(len, used, inputs, Ahead::<0>::NOTHING, element)
    }

    /// [`compute`](Self::compute), fetching the tiles `ahead` meanwhile.
    #[inline(always)]
    pub(crate) fn compute_ahead<B: Copy, const N: usize, const TILES: usize>(
        &mut self,
        len: usize,
        used: impl Fn() -> usize + Copy,
        inputs: [&[B]; N],
        ahead: Ahead<TILES>,
        element: impl Fn([B; N]) -> [A; M],
    ) -> [&mut [A]; M] {
        assert!(len <= TILE);
        let columns = Columns::new(inputs, len);
        black_box(dispatch_knowing(
            &mut self.0,
            #[inline(always)]
            move |out, running| {
                let step = if TILES == 0 { TILE } else { 32 };
                let (mut first, mut flags) = (0, Flags::of::<A>(running));
                while first < len.min(TILE) {
                    ahead.fetch::<A>(first, step);
                    for i in first..len.min(TILE).min(first + step) {
                        // SAFETY: `i` is below the length that `columns` was built for.
                        let results = element(unsafe { columns.row(i) });
                        for k in 0..used().min(M) {
                            out[k].0[i].write(results[k]);
                        }
                        flags.note(results[0].is_nan());
                    }
                    first += step;
                }
                flags.any()
            },
        ));
        let mut lengths = (0..M).map(|k| if k < used() { len } else { 0 });
        // SAFETY: the loop wrote `len` elements of each used buffer, and the rest are taken as empty.
        self.0
            .each_mut()
            .map(|buffer| unsafe { buffer.blank(lengths.next().unwrap_or(0)).assume_filled() }.into_slice())
    }
}
