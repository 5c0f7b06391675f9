//! Families whose draw is a vector or a matrix, or whose parameters are.

mod categorical;
mod choose;
mod classes;
mod driver;
mod weights;

pub use categorical::Categorical;
