//! Kullback–Leibler divergence.
//!
//! A pair of families is recognised by its types and read through its slots, so no family's own kernels are compiled for it.

mod across;
pub(crate) mod calls;
mod estimate;
mod events;
mod normals;
pub(crate) mod pair;
mod registry;
mod standard;
mod within;

pub use registry::{KlFormula, Parameters, register_kl};
