//! Constraints, and the transforms that map onto them.

pub(crate) mod arrays;
mod constraint;

pub use constraint::Constraint;
pub(crate) use constraint::{Region, simplex_tolerance};
