//! Inputs in many layouts, and assertions.

pub(crate) use crate::{assert_fails, on_threads};
pub use ndprob::ndarray::{Array, ArrayD, ArrayRef, Axis, Dimension, IxDyn, Slice, array, s};
use ndprob::rand::RngExt;
pub use ndprob::tensor::{self, Cast, InPlace, Indexing, RandomFill, Reductions, Statistics, UnaryInPlace, Views};
pub use ndprob::{ErrorKind, Result};

/// Seeded whole numbers from −9 to 9, on which float sums and products are exact.
pub fn digits(shape: &[usize], seed: u64) -> ArrayD<f64> {
    let mut rng = ndprob::rng(seed);
    ArrayD::from_shape_simple_fn(shape, || rng.random_range(-9..=9).into())
}

/// Seeded indices below `limit`.
pub fn indices(shape: &[usize], limit: usize) -> ArrayD<usize> {
    let mut rng = ndprob::rng(5);
    ArrayD::from_shape_simple_fn(shape, || rng.random_range(0..limit))
}

/// The same elements stored row-major, column-major, backwards, and with gaps.
pub fn layouts<A: Clone + Default>(array: &ArrayD<A>) -> Vec<ArrayD<A>> {
    let stored = |step: isize| {
        let lengths: Vec<usize> = array.shape().iter().map(|length| length * step.unsigned_abs()).collect();
        let mut room = ArrayD::default(lengths);
        room.slice_each_axis_inplace(|_| Slice::new(0, None, step));
        room.assign(array);
        room
    };
    let column_major = array.t().as_standard_layout().into_owned().reversed_axes();
    vec![stored(1), column_major, stored(-1), stored(2)]
}

/// The element that `index` of a broadcast result reads.
pub fn broadcast_at<A: Copy>(array: &ArrayD<A>, index: &[usize]) -> A {
    let own = index[index.len() - array.ndim()..].iter().zip(array.shape()).map(|(at, length)| at % length);
    array[&*own.collect::<Vec<_>>()]
}

/// Equal shapes, and values within `tolerance` relative. NaN matches NaN.
#[track_caller]
pub fn assert_near<D: Dimension>(actual: &ArrayRef<f64, D>, expected: &ArrayD<f64>, tolerance: f64, what: &str) {
    assert_eq!(actual.shape(), expected.shape(), "{what}");
    for (position, (&a, &b)) in actual.iter().zip(expected).enumerate() {
        let near = a == b || (a.is_nan() && b.is_nan()) || ((a - b) / b).abs() <= tolerance;
        assert!(near, "{what}: element {position} is {a:e}, not {b:e}");
    }
}
