//! A list of numbers that can grow while what it already holds is borrowed.

use std::marker::PhantomData;

/// Fills a slice from the front. Nothing that has been lent is written again, so it can be read for all of `'t`.
pub(crate) struct Ledger<'t> {
    start: *mut f64,
    lent: usize,
    capacity: usize,
    borrow: PhantomData<&'t mut [f64]>,
}

impl<'t> Ledger<'t> {
    #[inline]
    pub fn new(room: &'t mut [f64]) -> Self {
        Self { start: room.as_mut_ptr(), lent: 0, capacity: room.len(), borrow: PhantomData }
    }

    /// The numbers before `at`, and the `count` from there on to write. `at` may not be less than it was before.
    #[inline(always)]
    pub fn split(&mut self, at: usize, count: usize) -> (&'t [f64], &mut [f64]) {
        assert!(self.lent <= at && count <= self.capacity && at <= self.capacity - count);
        self.lent = at;
        // SAFETY: both lie inside the room. The second lies beyond all that can be read, and its loan ends before more can.
        unsafe {
            (std::slice::from_raw_parts(self.start, at), std::slice::from_raw_parts_mut(self.start.add(at), count))
        }
    }

    /// The address of the first number, for a caller that will write only the `written` ones, and read none beyond those.
    #[inline(always)]
    pub fn open(&mut self, written: std::ops::Range<usize>) -> *mut f64 {
        assert!(self.lent <= written.start && written.end <= self.capacity);
        self.start
    }
}
