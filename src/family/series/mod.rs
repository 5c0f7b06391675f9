//! Families whose draw is a whole path in time.

pub(crate) mod autoregressive;
pub(crate) mod checks;
mod kalman;
mod levinson;
pub(crate) mod random_walk;
mod recursion;
pub(crate) mod state_space;

use crate::Float;
use crate::distribution::Batch;
use crate::engine::Operand;

/// The parameter in one slot, for a forecast to share.
fn parameter<'a, T: Float>(batch: &Batch<'a, T>, slot: usize) -> Operand<'a, T> {
    batch.slots[slot].as_parameter().expect("parameters come before tables").operand.clone()
}
