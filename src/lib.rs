//! Probability distributions on ndarray.

mod error;
mod shape;
mod simd;

pub use error::{Error, ErrorKind, Result};
pub use shape::{Shape, broadcast_shapes};
pub use simd::{InstructionSet, instruction_set};
pub use {ndarray, rand};
