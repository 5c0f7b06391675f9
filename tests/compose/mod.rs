//! Wrappers, transforms and divergences.

mod blocks;
mod derived;
mod divergences;
mod draws;
mod gradients;
mod hard_cases;
pub mod support;
mod transforms;
mod values;
