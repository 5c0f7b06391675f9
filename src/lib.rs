//! Probability distributions on ndarray.

mod error;
mod float;
pub mod math;
mod numeric;
mod shape;
mod simd;
pub mod tensor;

pub use error::{Error, ErrorKind, Result};
pub use float::Float;
pub use shape::{Shape, broadcast_shapes};
pub use simd::{InstructionSet, instruction_set};
pub use {ndarray, rand};
