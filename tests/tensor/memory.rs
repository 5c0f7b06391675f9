use crate::support::*;
use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;

thread_local! {
    /// The bytes that this thread holds, and the most that it has held.
    static HELD: Cell<(isize, isize)> = const { Cell::new((0, 0)) };
}

struct Counting;

fn record(change: isize) {
    let (now, most) = HELD.get();
    HELD.set((now + change, most.max(now + change)));
}

// SAFETY: every call goes on to the system's allocator.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        // SAFETY: the caller's promise.
        let pointer = unsafe { System.alloc(layout) };
        record(if pointer.is_null() { 0 } else { layout.size() as isize });
        pointer
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        record(-(layout.size() as isize));
        // SAFETY: the caller's promise.
        unsafe { System.dealloc(pointer, layout) }
    }
}

#[global_allocator]
static ALLOCATOR: Counting = Counting;

#[test]
fn reductions_allocate_only_their_result_and_scratch() {
    type Reduce = fn(&ArrayD<f64>, &[Axis]) -> Result<ArrayD<f64>>;
    let reductions: [(&str, Reduce); 7] = [
        ("sum", |x, axes| x.sum_over(axes)),
        ("max", |x, axes| x.max_over(axes)),
        ("var", |x, axes| x.var_over(axes, 0)),
        ("logsumexp", |x, axes| x.logsumexp(axes)),
        ("softmax", |x, axes| x.softmax(axes)),
        ("dot", |x, axes| tensor::dot(x, x, axes)),
        ("distance", |x, axes| tensor::distance(x, 1.0, axes, 2.0)),
    ];
    // The input takes 8 MB.
    for x in layouts(&digits(&[1024, 1024], 1)) {
        for (name, reduce) in reductions {
            for axes in [&[Axis(0)][..], &[Axis(1)], &[Axis(0), Axis(1)]] {
                let (result, most) = on_threads(1, || {
                    HELD.set((0, 0));
                    (reduce(&x, axes).unwrap(), HELD.get().1)
                });
                let scratch = most - 8 * result.len() as isize;
                assert!(
                    (0..300_000).contains(&scratch),
                    "{name} by {:?} over {axes:?} took {scratch} bytes",
                    x.strides()
                );
            }
        }
    }
}
