//! A list of numbers that can grow while what it already holds is borrowed.

use std::marker::PhantomData;

/// Fills a slice from the front. Nothing is written twice, so what has been written can be read for all of `'t`.
pub(crate) struct Ledger<'t> {
    start: *mut f64,
    len: usize,
    capacity: usize,
    borrow: PhantomData<&'t mut [f64]>,
}

impl<'t> Ledger<'t> {
    /// The first `len` numbers count as written.
    #[inline]
    pub fn new(room: &'t mut [f64], len: usize) -> Self {
        Self { start: room.as_mut_ptr(), len: len.min(room.len()), capacity: room.len(), borrow: PhantomData }
    }

    #[inline(always)]
    pub fn written(&self) -> &'t [f64] {
        // SAFETY: this part of the room is never lent for writing again.
        unsafe { std::slice::from_raw_parts(self.start, self.len) }
    }

    /// Has `write` fill in the next `count` numbers.
    #[inline(always)]
    pub fn append<R>(&mut self, count: usize, write: impl FnOnce(&mut [f64]) -> R) -> R {
        assert!(count <= self.capacity - self.len);
        // SAFETY: these lie inside the room and beyond all that can be read, and the loan ends before they can be.
        let result = write(unsafe { std::slice::from_raw_parts_mut(self.start.add(self.len), count) });
        self.len += count;
        result
    }
}
