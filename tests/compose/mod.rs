//! Wrappers, transforms and divergences.

mod blocks;
mod divergences;
mod draws;
mod gradients;
mod support;
mod transforms;
mod values;
