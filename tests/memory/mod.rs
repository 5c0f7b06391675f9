//! How much the calls allocate. Each test counts on threads of its own, so other tests can run beside it.

mod distributions;
mod models;
mod tensor;

use ndprob::Result;
use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;
use std::sync::atomic::{AtomicIsize, Ordering::Relaxed};

#[derive(Default)]
struct Counter {
    allocated: AtomicIsize,
    held: AtomicIsize,
    most_held: AtomicIsize,
}

thread_local! {
    static COUNTER: Cell<Option<&'static Counter>> = const { Cell::new(None) };
}

fn record(change: isize) {
    if let Some(counter) = COUNTER.get() {
        counter.allocated.fetch_add(change.max(0), Relaxed);
        counter.most_held.fetch_max(counter.held.fetch_add(change, Relaxed) + change, Relaxed);
    }
}

struct Counting;

// SAFETY: every request goes to the system allocator unchanged.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        record(layout.size() as isize);
        // SAFETY: the caller's promise is the same.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        record(-(layout.size() as isize));
        // SAFETY: the caller's promise is the same.
        unsafe { System.dealloc(pointer, layout) }
    }
}

#[global_allocator]
static ALLOCATOR: Counting = Counting;

/// Runs `job` in a pool whose threads share one counter.
fn counted(threads: usize, job: impl FnOnce() + Send) {
    let counter: &Counter = Box::leak(Box::default());
    crate::on_threads(threads, || {
        rayon::broadcast(|_| COUNTER.set(Some(counter)));
        job();
    });
}

/// The bytes that `call` allocates in all, freed or not.
fn bytes<V>(call: impl FnOnce() -> Result<V>) -> usize {
    let allocated = &COUNTER.get().unwrap().allocated;
    allocated.store(0, Relaxed);
    call().unwrap();
    allocated.load(Relaxed) as usize
}

/// The most bytes that `call` holds at once.
fn peak<V>(call: impl FnOnce() -> Result<V>) -> usize {
    let Counter { held, most_held, .. } = COUNTER.get().unwrap();
    held.store(0, Relaxed);
    most_held.store(0, Relaxed);
    call().unwrap();
    most_held.load(Relaxed) as usize
}

#[test]
fn the_counter_sees_every_thread_of_its_pool() {
    counted(2, || {
        let on_each = || Ok(rayon::broadcast(|_| std::hint::black_box(vec![0u8; 1 << 20])));
        assert!(bytes(on_each) >= 2 << 20 && peak(on_each) >= 2 << 20);
    });
}
