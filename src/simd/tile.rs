//! Tiles: the short contiguous runs that kernels read and write.

use super::dispatch;
use std::mem::MaybeUninit;
use std::ops::{Deref, DerefMut};

/// The most elements in a tile. A kernel's tiles fit the first-level cache together.
pub const TILE: usize = 512;

/// Room for a kernel's results, not yet written. Skipping a zero fill is a third of the time of the cheapest kernels.
pub struct Blank<'t, A>(pub(super) &'t mut [MaybeUninit<A>]);

/// A [`Blank`] of which every element has been written. Only `Blank` makes one, so it is the proof of that.
pub struct Filled<'t, A>(&'t mut [A]);

impl<'t, A: Copy> Blank<'t, A> {
    #[inline(always)]
    pub(crate) fn new(room: &'t mut [MaybeUninit<A>]) -> Self {
        Self(room)
    }

    /// Room that already holds values, to be overwritten.
    pub(crate) fn over(values: &'t mut [A]) -> Self {
        // SAFETY: the layouts agree, and a `Blank` only ever writes initialised values.
        Self(unsafe { &mut *(std::ptr::from_mut(values) as *mut [MaybeUninit<A>]) })
    }

    /// The same room, for generic code that has found `B` to be `A`.
    #[inline(always)]
    pub(crate) fn cast<B: Copy + 'static>(self) -> Blank<'t, B>
    where
        A: 'static,
    {
        assert!(std::any::TypeId::of::<A>() == std::any::TypeId::of::<B>());
        // SAFETY: the two types are one.
        Blank(unsafe { &mut *(std::ptr::from_mut(self.0) as *mut [MaybeUninit<B>]) })
    }

    pub(crate) fn len(&self) -> usize {
        self.0.len()
    }

    /// # Safety
    /// Every element must have been written.
    #[inline(always)]
    pub(super) unsafe fn assume_filled(self) -> Filled<'t, A> {
        // SAFETY: the layouts agree, and the caller vouches for the contents.
        Filled(unsafe { &mut *(std::ptr::from_mut(self.0) as *mut [A]) })
    }

    /// Writes `value(i)` at each position, without dispatch: for scalar code, or inside a kernel.
    #[inline(always)]
    pub(crate) fn fill_with(self, mut value: impl FnMut(usize) -> A) -> Filled<'t, A> {
        for (i, slot) in self.0.iter_mut().enumerate() {
            slot.write(value(i));
        }
        // SAFETY: the loop wrote every element.
        unsafe { self.assume_filled() }
    }

    /// Writes `value` everywhere.
    pub(crate) fn splat(self, value: A) -> Filled<'t, A> {
        dispatch(
            &mut *self.0,
            #[inline(always)]
            move |out| out.fill(MaybeUninit::new(value)),
        );
        // SAFETY: every element was written.
        unsafe { self.assume_filled() }
    }

    /// Copies the start of `values`.
    pub(crate) fn copy(self, values: &[A]) -> Filled<'t, A> {
        let values = &values[..self.len()];
        self.fill_with(|i| values[i])
    }

    pub(crate) fn as_ptr(&self) -> *const A {
        self.0.as_ptr().cast()
    }

    /// Fills the room piece by piece. `length` and `piece` each get the count of elements written so far.
    pub(crate) fn fill_in_pieces(
        self,
        mut length: impl FnMut(usize) -> usize,
        mut piece: impl for<'p> FnMut(usize, Blank<'p, A>) -> Filled<'p, A>,
    ) -> Filled<'t, A> {
        let mut done = 0;
        while done < self.len() {
            let end = self.len().min(done + length(done));
            Blank(&mut self.0[done..end]).write(|blank| piece(done, blank));
            done = end;
        }
        // SAFETY: the pieces cover the room, and `write` checked each.
        unsafe { self.assume_filled() }
    }

    /// Fills the room with the values that `job` returns. It may use the room for anything meanwhile, and if the values
    /// end up there nothing is copied.
    #[inline]
    pub(crate) fn lend<C: ?Sized>(
        self,
        context: &mut C,
        job: impl for<'l> FnOnce(Blank<'l, A>, &'l mut C) -> &'l [A],
    ) -> Filled<'t, A> {
        let (room, len) = (self.0.as_mut_ptr(), self.len());
        // SAFETY: this is the room itself, which is not otherwise touched until the job's borrows have ended.
        let values = job(Blank(unsafe { std::slice::from_raw_parts_mut(room, len) }), context)[..len].as_ptr();
        if values != room.cast() {
            // SAFETY: the values are borrowed from the context or the room, which both live on. `copy` allows overlap.
            unsafe { std::ptr::copy(values, room.cast(), len) };
        }
        // SAFETY: the room either was seen as a slice of values, or has had one copied into it.
        unsafe { self.assume_filled() }
    }

    /// Runs a kernel, and checks that the proof which it returns is for this room.
    #[inline]
    pub(crate) fn write(self, kernel: impl for<'p> FnOnce(Blank<'p, A>) -> Filled<'p, A>) -> Filled<'t, A> {
        let room = (self.0.as_ptr().addr(), self.len());
        let filled = kernel(self);
        assert_eq!((filled.as_ptr().addr(), filled.len()), room, "a kernel filled the wrong tile");
        filled
    }
}

impl<'t, A> Filled<'t, A> {
    pub(crate) fn into_slice(self) -> &'t mut [A] {
        self.0
    }
}

impl<A> Deref for Filled<'_, A> {
    type Target = [A];

    #[inline(always)]
    fn deref(&self) -> &[A] {
        self.0
    }
}

impl<A> DerefMut for Filled<'_, A> {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut [A] {
        self.0
    }
}
