#![doc = include_str!("../README.md")]
// The lower layers hold helpers that only the optional modules call.
#![cfg_attr(not(all(feature = "compose", feature = "fit", feature = "monte-carlo")), allow(dead_code, unused_imports))]

mod broadcast;
#[cfg(feature = "compose")]
mod compose;
mod distribution;
mod engine;
mod error;
mod family;
#[cfg(feature = "fit")]
mod fit;
mod float;
mod linalg;
pub mod math;
#[cfg(feature = "monte-carlo")]
pub mod monte_carlo;
mod numeric;
mod random;
mod shape;
mod simd;
pub mod tensor;
pub mod transform;

pub use broadcast::{Broadcast, atleast_1d, broadcast_all, broadcast_arrays, broadcast_to, expand_n, sum_to_shape};
#[cfg(feature = "compose")]
pub use compose::*;
pub use distribution::{Distribution, DynDistribution, Gradient, Lifted, Reparameterized, ScalarSampler, lift};
pub use engine::{IntoOperand, Operand};
pub use error::{Error, ErrorKind, Result};
pub use family::{closed::*, iterative::*, multivariate::*};
#[cfg(feature = "fit")]
pub use fit::{Fit, FitOptions, FitStatus, Fitted};
pub use float::Float;
pub use random::{Generator, Key, rng};
pub use shape::{Shape, broadcast_shapes};
pub use simd::{InstructionSet, instruction_set};
pub use {ndarray, rand, rayon};

/// The common types and functions by name, and the traits' methods.
///
/// It can be glob-imported beside the preludes of ndarray and rand.
pub mod prelude {
    #[cfg(feature = "compose")]
    pub use crate::compose::*;
    pub use crate::family::{closed::*, iterative::*, multivariate::*};
    pub use crate::tensor::prelude::*;
    pub use crate::transform::{Constraint, Transform, biject_to};
    pub use crate::{Distribution as _, DynDistribution, Key, broadcast_all, broadcast_shapes};
    #[cfg(feature = "fit")]
    pub use crate::{Fit as _, FitOptions, FitStatus};
}

/// What a family of your own implements. See [`family!`].
pub mod custom {
    pub use crate::family::{Domain, Family, Moments, Source, Summary};
}

/// For the expansion of [`family!`] only. It may change in any release.
#[doc(hidden)]
pub mod __private {
    pub use crate::distribution::Rebatch;
    pub use crate::engine::as_scalar;
    pub use crate::family::elementwise::{Batch, Elementwise, Form, MAX_PARAMETERS, Pick, Spec};
    pub use crate::math::{dual::Dual, real::Plain};
}

/// Runs the Rust blocks of each page in `docs/` as doctests.
#[cfg(all(doctest, feature = "compose", feature = "fit", feature = "monte-carlo", feature = "npy"))]
mod docs {
    macro_rules! pages {
        ($($page:ident)+) => {$(
            #[doc = include_str!(concat!("../docs/", stringify!($page), ".md"))]
            mod $page {}
        )+};
    }

    pages!(accuracy broadcasting composition gradients guide monte_carlo multivariate reproducibility tensor);
}
