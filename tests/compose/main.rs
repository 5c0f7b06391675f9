//! Wrappers, transforms and divergences.

mod divergences;
mod draws;
mod gradients;
mod support;
mod transforms;
mod values;
