//! Memory for one tile's intermediate results, which is all given back at once.
//!
//! It starts on the stack, so a small call allocates nothing. A call that needs more takes chunks from the heap, and its
//! thread keeps them for the next.

use super::alloc::advise_huge_pages;
use crate::simd::{Blank, LINE};
use std::cell::{Cell, RefCell};
use std::mem::MaybeUninit;

/// The bytes that start on the stack: enough for a family's gradient on a tile of the usual length.
const STACK: usize = 80 << 10;
/// Memory is handed out in multiples of this, so that most rooms need no aligning.
const WORD: usize = 8;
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
    /// The start and the end of the memory that has not been handed out. Both are multiples of [`WORD`].
    next: Cell<*mut u8>,
    end: Cell<usize>,
    latest: Cell<Option<Box<Chunk>>>,
}

impl Arena {
    /// Runs `job` with a new arena.
    pub(crate) fn with<R>(job: impl FnOnce(&Self) -> R) -> R {
        Self::on_stack::<STACK, R>(job)
    }

    /// [`with`](Self::with) for a quarter of a tile at most. Each page of a stack frame takes time to check.
    pub(crate) fn for_short_tile<R>(job: impl FnOnce(&Self) -> R) -> R {
        Self::on_stack::<{ 32 << 10 }, R>(job)
    }

    /// [`with`](Self::with) for a job that needs only a few short lists.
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
        let result = job(&Self::over(&mut stack));
        // The thread's storage is gone if it is exiting, and so are the chunks.
        _ = SPARE.try_with(|spare| release_excess(&mut spare.borrow_mut()));
        result
    }

    #[inline(always)]
    fn over(memory: &mut [MaybeUninit<u8>]) -> Self {
        let (next, end) = words_of(memory);
        Self { next: next.into(), end: end.into(), latest: Cell::new(None) }
    }

    /// Runs `job` with an arena whose memory returns to this one afterwards.
    #[inline(always)]
    pub(crate) fn nested<R>(&self, job: impl FnOnce(&Self) -> R) -> R {
        // Meanwhile this arena has no free memory, so anything that it hands out comes from a new chunk.
        let (next, end) = (self.next.get(), self.end.replace(self.next.get().addr()));
        let result = job(&Self { next: next.into(), end: end.into(), latest: Cell::new(None) });
        self.next.set(next);
        self.end.set(end);
        result
    }

    /// Room for `len` values. Room for several vectors starts on a cache line.
    #[inline(always)]
    #[allow(clippy::mut_from_ref, reason = "no memory is handed out twice")]
    pub(crate) fn room<A>(&self, len: usize) -> &mut [MaybeUninit<A>] {
        let is_small = align_of::<A>() <= WORD
            && (len == 1 && size_of::<A>() < CHUNK || len <= const { 2 * LINE / at_least_1(size_of::<A>()) });
        let (next, bytes) = (self.next.get(), size_of::<A>().wrapping_mul(len).wrapping_add(WORD - 1) & !(WORD - 1));
        let start = if is_small && bytes <= self.end.get() - next.addr() {
            self.next.set(next.wrapping_add(bytes));
            next
        } else {
            const { assert!(align_of::<A>() <= LINE) };
            self.aligned_room(size_of::<A>().saturating_mul(len))
        };
        // SAFETY: these bytes were free and aligned, and have now left the free memory. It lives as long as the arena does.
        unsafe { std::slice::from_raw_parts_mut(start.cast(), len) }
    }

    #[inline(never)]
    fn aligned_room(&self, bytes: usize) -> *mut u8 {
        assert!(bytes < usize::MAX / 2, "the plan checked the sizes");
        let (bytes, next) = (bytes.next_multiple_of(WORD), self.next.get());
        let skipped = next.addr().wrapping_neg() & (LINE - 1);
        if skipped + bytes > self.end.get() - next.addr() {
            return self.grow(bytes);
        }
        self.next.set(next.wrapping_add(skipped + bytes));
        next.wrapping_add(skipped)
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

    /// [`aligned_room`](Self::aligned_room) in a new chunk.
    #[cold]
    #[inline(never)]
    fn grow(&self, wanted: usize) -> *mut u8 {
        let bytes = wanted + LINE + 2 * WORD;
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
        let (next, end) =
            words_of(std::ptr::slice_from_raw_parts_mut(chunk.memory.as_mut_ptr().cast(), chunk.memory.capacity()));
        self.next.set(next);
        self.end.set(end);
        chunk.earlier = self.latest.take();
        self.latest.set(Some(chunk));
        self.aligned_room(wanted)
    }
}

/// The start and the end of the whole words in some memory.
#[inline(always)]
fn words_of(memory: *mut [MaybeUninit<u8>]) -> (*mut u8, usize) {
    let next = memory.cast::<u8>().map_addr(|start| start.next_multiple_of(WORD));
    (next, next.addr().max((memory.addr() + memory.len()) & !(WORD - 1)))
}

const fn at_least_1(size: usize) -> usize {
    if size == 0 { 1 } else { size }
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
