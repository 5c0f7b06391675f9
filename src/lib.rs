//! Probability distributions on ndarray.

mod broadcast;
mod engine;
mod error;
mod float;
pub mod math;
mod numeric;
mod random;
mod shape;
mod simd;
pub mod tensor;

pub use broadcast::{Broadcast, atleast_1d, broadcast_all, broadcast_arrays, broadcast_to, expand_n, sum_to_shape};
pub use engine::{IntoOperand, Operand};
pub use error::{Error, ErrorKind, Result};
pub use float::Float;
pub use random::{Generator, Key, rng};
pub use shape::{Shape, broadcast_shapes};
pub use simd::{InstructionSet, instruction_set};
pub use {ndarray, rand};
