#![cfg_attr(any(not(doctest), feature = "nuts"), doc = include_str!("../README.md"))]
// The lower layers hold helpers that only the optional modules call.
#![cfg_attr(
    not(all(feature = "compose", feature = "fit", feature = "monte-carlo", feature = "nuts")),
    allow(dead_code, unused_imports)
)]

#[cfg(feature = "model")]
pub mod autodiff;
mod broadcast;
#[cfg(feature = "compose")]
pub mod catalog;
mod column;
#[cfg(feature = "compose")]
mod compose;
mod constraint;
#[allow(missing_docs, reason = "`Recipe` is public only for the macros")]
mod description;
#[cfg(feature = "model")]
pub mod diagnostics;
mod distribution;
#[cfg(feature = "compose")]
mod divergence;
mod engine;
mod error;
mod family;
#[cfg(feature = "fit")]
mod fit;
mod float;
#[cfg(feature = "model")]
mod graph;
mod kernel;
#[allow(missing_docs, reason = "public only for the macros")]
mod law;
mod linalg;
pub mod math;
#[cfg(feature = "model")]
pub mod matrix;
#[cfg(feature = "model")]
pub mod model;
#[cfg(feature = "monte-carlo")]
pub mod monte_carlo;
mod numeric;
mod plan;
#[cfg(feature = "plot")]
pub mod plot;
mod random;
mod shape;
mod simd;
mod table;
pub mod tensor;
pub mod transform;

pub use broadcast::{Broadcast, atleast_1d, broadcast_all, broadcast_arrays, broadcast_to, expand_n, sum_to_shape};
#[cfg(feature = "compose")]
pub use catalog::Catalog;
pub use description::{Description, Field};
pub use distribution::{
    Distribution, DynDistribution, Gradient, Lifted, Output, Reparameterized, ScalarSampler, ScoredDraws, Single, lift,
};
pub use engine::{IntoOperand, Operand};
pub use error::{Error, ErrorKind, Result};
pub use family::all::*;
#[cfg(feature = "fit")]
pub use fit::{Fit, FitOptions, FitStatus, Fitted};
pub use float::Float;
pub use random::{Generator, Key, rng};
pub use shape::{Shape, broadcast_shapes};
pub use simd::{InstructionSet, instruction_set};
#[cfg(feature = "compose")]
pub use {compose::*, divergence::calls::*};
pub use {ndarray, rand, rayon};

/// The common types and functions by name, and the traits' methods.
///
/// It can be glob-imported beside the preludes of ndarray and rand.
pub mod prelude {
    pub use crate::family::all::*;
    pub use crate::tensor::prelude::*;
    pub use crate::transform::{Constraint, Transform, biject_to};
    pub use crate::{Distribution as _, DynDistribution, Key, broadcast_all, broadcast_shapes};
    #[cfg(feature = "fit")]
    pub use crate::{Fit as _, FitOptions, FitStatus};
    #[cfg(feature = "compose")]
    pub use crate::{compose::*, divergence::calls::*};
}

/// What a family, a transform or a divergence of your own is written with. See [`family!`] and [`event_family!`].
pub mod custom {
    pub use crate::column::{Column, EventFormula};
    pub use crate::constraint::Domain;
    #[cfg(feature = "compose")]
    pub use crate::divergence::{KlFormula, Parameters, register_kl};
    pub use crate::kernel::{Declaration, Derived, EventFamily, Family, Moments, Source, Summary, Support};
    pub use crate::law::{Noise, Statistic};
    pub use crate::transform::curve::Curve;
}

/// For the expansion of the macros only. It may change in any release.
#[doc(hidden)]
pub mod __private {
    pub use crate::column::formula::{Formula, Kernel};
    pub use crate::distribution::{Batch, Core, Raw};
    pub use crate::kernel::{
        Declared, EventForm, Field, Form, Inputs, MAX_PARAMETERS, OfScalars, Spec, Univariate, Visitor,
    };
    pub use crate::simd::Masks;
}

/// Runs the Rust blocks of each page in `docs/` as doctests.
#[cfg(all(doctest, feature = "fit", feature = "monte-carlo", feature = "npy", feature = "model"))]
mod docs {
    macro_rules! pages {
        ($($page:ident)+) => {$(
            #[doc = include_str!(concat!("../docs/", stringify!($page), ".md"))]
            mod $page {}
        )+};
    }

    pages!(accuracy autodiff broadcasting composition fitting gradients guide monte_carlo multivariate reproducibility series tensor workflow);
    #[cfg(feature = "nuts")]
    pages!(models);
    #[cfg(feature = "serde")]
    pages!(descriptions);
}
