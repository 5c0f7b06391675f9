//! How much the calls allocate. One test, because the counter is shared by every thread.

use ndprob::ndarray::{Array1, Array2};
use ndprob::prelude::*;
use std::alloc::{GlobalAlloc, Layout, System};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

struct Counting;

static ALLOCATED: AtomicUsize = AtomicUsize::new(0);

// SAFETY: every request goes to the system allocator unchanged.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        ALLOCATED.fetch_add(layout.size(), Relaxed);
        // SAFETY: the caller's promise is the same.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        // SAFETY: the caller's promise is the same.
        unsafe { System.dealloc(pointer, layout) }
    }
}

#[global_allocator]
static ALLOCATOR: Counting = Counting;

/// The bytes that `call` allocates in all, freed or not.
fn bytes<V>(call: impl FnOnce() -> ndprob::Result<V>) -> usize {
    let before = ALLOCATED.load(Relaxed);
    call().unwrap();
    ALLOCATED.load(Relaxed) - before
}

#[test]
fn calls_allocate_no_more_than_they_need() {
    let (few, means, column) = ([0.5; 8], Array1::from_elem(8, 0.2), Array2::from_elem((8, 1), 0.3));
    // The test harness allocates on its own thread as it starts.
    std::thread::sleep(std::time::Duration::from_millis(200));
    assert_eq!(bytes(|| Normal::new(0.0, 1.0)?.log_prob_sum(few)), 0);
    assert_eq!(bytes(|| Normal::new(0.0, 1.0)?.log_prob_sum(&few[..])), 0);
    assert_eq!(bytes(|| Normal::new(&means, 1.0)?.log_prob_sum(&column)), 0);
    let (mut by_loc, mut by_scale) = ([0.0; 8], [0.0]);
    assert_eq!(
        bytes(|| Normal::new(&means, 1.0)?.add_log_prob_grad(&column, [("loc", &mut by_loc), ("scale", &mut by_scale)])),
        0
    );

    let (row, column) = (Array1::linspace(1.0, 2.0, 10_000), Array2::from_elem((10_000, 1), 0.3));
    assert!(bytes(|| Normal::new(&row, &row)?.log_prob_sum(&column)) < 1_000_000);
    assert!(bytes(|| Gamma::new(&row, &row)?.log_prob_sum(&column)) < 1_000_000);

    // Beyond its result, a multivariate normal needs a few copies of one matrix, and a low-rank one needs none.
    let (points, identity) = (Array2::from_elem((20_000, 100), 0.1), Array2::<f64>::eye(100));
    assert!(bytes(|| MultivariateNormal::new(0.0, &identity)?.log_prob(&points)) < 4_000_000);
    let (wide, factor) = (Array2::from_elem((4, 5000), 0.1), Array2::from_elem((5000, 2), 0.1));
    assert!(bytes(|| LowRankMultivariateNormal::new(0.0, &factor, 1.0)?.log_prob(&wide)) < 10_000_000);

    let (x, mut out) = (Array2::from_elem((2000, 1000), 1_i32), Array2::zeros((1000, 2000)).reversed_axes());
    let d = Gamma::new(2.0, 1.0).unwrap();
    assert!(bytes(|| d.log_prob_into(&x, &mut out)) < 50_000);
    assert!(bytes(|| d.sample_into(&mut out, &mut ndprob::rng(1))) < 50_000);
    assert!(bytes(|| d.add_log_prob_grad(&x, [("rate", &mut by_scale)])) < 50_000);
}
