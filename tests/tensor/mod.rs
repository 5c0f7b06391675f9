//! The tensor core against naive models, and against NumPy and SciPy (see scripts/tensor_reference.py).

mod construct;
mod elementwise;
#[cfg(feature = "npy")]
mod files;
mod indexing;
#[cfg(feature = "npy")]
mod numpy;
mod products;
mod reductions;
mod shapes;
pub mod support;
mod views;
