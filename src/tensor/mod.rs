//! The array operations that ndarray lacks, or has only in a form that panics or uses one thread.
//!
//! Operations on one array are methods of extension traits, which the prelude brings in. Those with several operands, or
//! with a name that ndarray uses, are functions here. Where conventions differ they follow NumPy.

mod array_like;
mod binary;
mod block;
mod cast;
mod close;
mod construct;
mod convolve;
mod copy;
mod element;
mod gather;
mod indexing;
mod indices;
mod map;
#[cfg(feature = "npy")]
mod npy;
mod order;
mod product;
mod random;
mod reduce;
mod reduction;
#[cfg(feature = "npy")]
mod replacement;
mod statistics;
mod storage;
mod unary;
mod view;

pub use array_like::ArrayLike;
pub use binary::{
    InPlace, add, addcdiv, addcmul, clamp, div, equal, greater, greater_equal, if_else, less, less_equal, maximum,
    minimum, mul, not_equal, pow, sub,
};
pub use cast::Cast;
pub use close::{Mismatch, Tolerance, allclose, mismatch};
pub use construct::{
    Nested, WindowOptions, arange, from_coordinates, from_nested, full, gaussian_window, gaussian_window_with,
};
pub use convolve::{ConvolutionMode, convolve2d, correlate2d};
pub use copy::{concatenate, contiguous, repeat, reshape, resize, stack, tile};
pub use element::{Element, Number};
pub use indexing::Indexing;
pub use indices::Indices;
pub use map::{map1, map2, map3, map4};
#[cfg(feature = "npy")]
pub use ndarray_npy::WritableElement;
#[cfg(feature = "npy")]
pub use npy::{NpzReader, NpzWriter, load_npy, read_npy, save_npy, write_npy};
pub use product::{addmm, addmv, addr, matmul, matvec, outer};
pub use random::{RandomFill, bernoulli, normal, permutation, uniform};
pub use reduce::{Reductions, dot};
pub use reduction::Along;
pub use statistics::{Statistics, distance};
pub use unary::{
    UnaryInPlace, abs, ceil, digamma, erf, erfc, exp, exp_m1, floor, ln, ln_1p, ln_gamma, neg, recip, sigmoid, sign,
    softplus, sqrt, tanh,
};
pub use view::{Views, select, select_mut, squeeze};

/// The extension traits, without their names.
pub(crate) mod prelude {
    pub use super::{
        Cast as _, InPlace as _, Indexing as _, RandomFill as _, Reductions as _, Statistics as _, UnaryInPlace as _,
        Views as _,
    };
}

mod sealed {
    /// Keeps other crates from implementing this module's traits.
    pub trait Sealed {}

    impl<A, D> Sealed for ndarray::ArrayRef<A, D> {}
}
