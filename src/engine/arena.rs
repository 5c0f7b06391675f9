//! Memory for one tile's intermediate results, which is all given back at once.
//!
//! It starts on the stack, so a small call allocates nothing. A call that needs more takes chunks from the heap, and its
//! thread keeps them for the next.

use super::alloc::advise_huge_pages;
use crate::simd::{Blank, LINE};
use std::cell::{Cell, RefCell};
use std::mem::MaybeUninit;

/// The bytes that start on the stack: enough for a tile of a family's gradient.
const STACK: usize = 80 << 10;
/// The least bytes in a chunk.
const CHUNK: usize = 128 << 10;
/// The most bytes that a thread keeps between calls.
const KEPT: usize = 8 << 20;

/// An arena's chunks are linked, since a list of them would itself need memory.
struct Chunk {
    memory: Vec<u8>,
    earlier: Option<Box<Chunk>>,
}

#[allow(clippy::vec_box, reason = "each moves to an arena and back")]
type Spare = Vec<Box<Chunk>>;

thread_local! {
    static SPARE: RefCell<Spare> = const { RefCell::new(Vec::new()) };
}

/// Hands out memory that stays valid for as long as the arena does. Nothing in it is ever dropped.
pub struct Arena {
    /// The memory that has not been handed out.
    free: Cell<*mut [MaybeUninit<u8>]>,
    latest: Cell<Option<Box<Chunk>>>,
}

impl Arena {
    /// Runs `job` with a new arena.
    pub(crate) fn with<R>(job: impl FnOnce(&Self) -> R) -> R {
        Self::on_stack::<STACK, R>(job)
    }

    /// [`with`](Self::with) for a job that needs little memory, since each page of a stack frame takes time to check.
    pub(crate) fn with_little<R>(job: impl FnOnce(&Self) -> R) -> R {
        Self::on_stack::<4096, R>(job)
    }

    /// [`with`](Self::with) for a job that runs many times, and so brings memory to start in and keeps all its chunks.
    #[inline(always)]
    pub(crate) fn within<R>(memory: &mut [MaybeUninit<u8>], job: impl FnOnce(&Self) -> R) -> R {
        job(&Self::over(memory))
    }

    #[inline(never)]
    fn on_stack<const BYTES: usize, R>(job: impl FnOnce(&Self) -> R) -> R {
        let mut stack = [const { MaybeUninit::uninit() }; BYTES];
        let result = job(&Self::over(&raw mut stack));
        // The thread's storage is gone if it is exiting, and so are the chunks.
        _ = SPARE.try_with(|spare| release_excess(&mut spare.borrow_mut()));
        result
    }

    #[inline(always)]
    fn over(free: *mut [MaybeUninit<u8>]) -> Self {
        Self { free: Cell::new(free), latest: Cell::new(None) }
    }

    /// Runs `job` with an arena whose memory returns to this one afterwards.
    #[inline(always)]
    pub(crate) fn nested<R>(&self, job: impl FnOnce(&Self) -> R) -> R {
        // Meanwhile this arena has no free memory, so anything that it hands out comes from a new chunk.
        let free = self.free.replace(&mut []);
        let result = job(&Self::over(free));
        self.free.set(free);
        result
    }

    /// Room for `len` values. Room for several vectors starts on a cache line.
    #[inline]
    #[allow(clippy::mut_from_ref, reason = "no memory is handed out twice")]
    pub(crate) fn room<A>(&self, len: usize) -> &mut [MaybeUninit<A>] {
        let bytes = size_of::<A>().checked_mul(len).expect("the plan checked the sizes");
        let align = align_of::<A>().max(if bytes > 2 * LINE { LINE } else { 1 });
        let skipped = |free: *mut [MaybeUninit<u8>]| free.addr().wrapping_neg() % align;
        if self.free.get().len().checked_sub(skipped(self.free.get())).is_none_or(|left| left < bytes) {
            self.grow(bytes.saturating_add(align));
        }
        let (free, skipped) = (self.free.get(), skipped(self.free.get()));
        // SAFETY: the free memory holds `skipped + bytes`, which leave it here. It lives as long as the arena does.
        unsafe {
            let start = free.cast::<MaybeUninit<u8>>().add(skipped);
            self.free.set(std::ptr::slice_from_raw_parts_mut(start.add(bytes), free.len() - skipped - bytes));
            std::slice::from_raw_parts_mut(start.cast(), len)
        }
    }

    #[inline]
    pub(crate) fn blank<A: Copy>(&self, len: usize) -> Blank<'_, A> {
        Blank::new(self.room(len))
    }

    /// `value(i)` for each i below `len`.
    #[inline]
    #[allow(clippy::mut_from_ref, reason = "no memory is handed out twice")]
    pub(crate) fn list<A: Copy>(&self, len: usize, value: impl FnMut(usize) -> A) -> &mut [A] {
        self.blank(len).fill_with(value).into_slice()
    }

    #[inline(always)]
    #[allow(clippy::mut_from_ref, reason = "no memory is handed out twice")]
    pub(crate) fn put<A>(&self, value: A) -> &mut A {
        const { assert!(!std::mem::needs_drop::<A>()) };
        self.room(1)[0].write(value)
    }

    /// A list of `len` default values.
    #[inline(always)]
    #[allow(clippy::mut_from_ref, reason = "no memory is handed out twice")]
    pub(crate) fn defaults<A: Default>(&self, len: usize) -> &mut [A] {
        const { assert!(!std::mem::needs_drop::<A>()) };
        let room = self.room::<A>(len);
        room.iter_mut().for_each(|place| _ = place.write(A::default()));
        // SAFETY: every place has been written.
        unsafe { &mut *(std::ptr::from_mut(room) as *mut [A]) }
    }

    #[cold]
    fn grow(&self, bytes: usize) {
        let take_fitting = |spare: &RefCell<Spare>| {
            let mut spare = spare.borrow_mut();
            let fitting = (0..spare.len()).filter(|&i| spare[i].memory.capacity() >= bytes);
            fitting.min_by_key(|&i| spare[i].memory.capacity()).map(|i| spare.swap_remove(i))
        };
        let fresh = || {
            let mut memory = Vec::with_capacity(bytes.max(CHUNK));
            advise_huge_pages(memory.spare_capacity_mut());
            Box::new(Chunk { memory, earlier: None })
        };
        let mut chunk = SPARE.try_with(take_fitting).ok().flatten().unwrap_or_else(fresh);
        // A vector's memory stays where it is when the vector moves.
        self.free.set(std::ptr::slice_from_raw_parts_mut(chunk.memory.as_mut_ptr().cast(), chunk.memory.capacity()));
        chunk.earlier = self.latest.take();
        self.latest.set(Some(chunk));
    }
}

impl Drop for Arena {
    #[inline]
    fn drop(&mut self) {
        if let Some(latest) = self.latest.take() {
            give_back(latest);
        }
    }
}

#[inline(never)]
fn give_back(latest: Box<Chunk>) {
    let mut next = Some(latest);
    while let Some(mut chunk) = next {
        next = chunk.earlier.take();
        _ = SPARE.try_with(|spare| spare.borrow_mut().push(chunk));
    }
}

fn release_excess(spare: &mut Spare) {
    let mut held = 0;
    spare.retain(|chunk| {
        held += chunk.memory.capacity();
        held <= KEPT
    });
}
