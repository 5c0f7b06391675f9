//! Constraints, and the transforms that map onto them.

mod constraint;

pub use constraint::Constraint;
pub(crate) use constraint::{Region, simplex_tolerance};
