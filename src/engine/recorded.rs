//! Operands that stand for a `Var`. They have a shape and a layout, but their numbers are kept on a tape.
//!
//! So a constructor cannot check them. It hands its check to the tape, which runs it whenever there are numbers.

use super::Operand;
use crate::error::error;
use crate::{Error, Float, Result};
use std::any::Any;

/// When a model must run a check.
#[derive(Clone, Copy, PartialEq)]
pub enum Vigil {
    /// It passes if each number lies between these two.
    Within([f64; 2]),
    Always,
    /// Numbers that fail it give a result that is not finite, so it is needed only to name the cause.
    OnFailure,
}

pub type Check<T> = Box<dyn Fn(&[&Operand<'_, T>]) -> Result<()> + Send + Sync>;

/// Some numbers on a tape.
pub trait Recorded<T>: Any + Send + Sync {
    /// Has the tape run `check` on plain copies of the `operands`.
    fn defer(&self, operands: &[&Operand<'_, T>], vigil: Vigil, check: Check<T>) -> Result<()>;

    fn is_same_as(&self, other: &dyn Recorded<T>) -> bool;
}

/// Runs `check` on the `operands`: now, or else whenever those that are `Var`s have numbers.
#[inline]
pub(crate) fn check_or_defer<T: Float>(
    operands: &[&Operand<'_, T>],
    vigil: Vigil,
    check: impl Fn(&[&Operand<'_, T>]) -> Result<()> + Send + Sync + 'static,
) -> Result<()> {
    match operands.iter().find_map(|operand| operand.recorded()) {
        Some(recorded) => recorded.defer(operands, vigil, Box::new(check)),
        None => check(operands),
    }
}

#[cold]
pub(crate) fn lost_gradient() -> Error {
    error!(
        Unsupported,
        "this call gives plain numbers, so it would lose the gradient of a Var: use the tape's or the model's form of it \
         (`log_prob`, `cdf`, `icdf`, `mean`, `entropy`, `kl_divergence`, `rsample`, `forward` and the like), or `detach` \
         the Var if the loss is meant"
    )
}
