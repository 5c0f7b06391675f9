//! Room on the stack for tiles.

use super::{Blank, TILE};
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
