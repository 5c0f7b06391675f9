//! Operations on single numbers, as tight lists of instructions. A recursion runs as one of these.
//!
//! Its time is the wait for each result in turn, so the latest result stays in a register, and so does the latest adjoint on
//! the way back.

use super::function::Scalar;
use crate::engine::Ledger;
use crate::math::taped::product;

/// Combines the register with the number at `operand`, and writes it to `out`.
#[derive(Clone, Copy)]
pub(super) enum Forward {
    /// Only sets the register.
    Load {
        operand: usize,
    },
    Add {
        operand: usize,
        out: usize,
    },
    Subtract {
        operand: usize,
        out: usize,
    },
    Multiply {
        operand: usize,
        out: usize,
    },
    /// Its slope follows its result.
    Square {
        out: usize,
    },
    /// Its two slopes follow its result.
    Call {
        function: Scalar,
        operand: usize,
        out: usize,
    },
}

/// One step of the way back, whose parts run in this order. Any of the first three may be [`ABSENT`].
///
/// Branches on those cost half of what a jump to each part would, and a long recursion stays in the cache with short addresses.
#[derive(Clone, Copy)]
pub(super) struct Backward {
    /// A slope that multiplies the register, or [`RESTART`] to set that to 0.
    pub scale: u32,
    /// An adjoint that is added to the register.
    pub join: u32,
    /// An adjoint to which the register is added, times `slope`.
    pub to: u32,
    pub slope: u32,
}

pub(super) const ABSENT: u32 = u32::MAX;
pub(super) const RESTART: u32 = u32::MAX - 1;

#[inline(never)]
pub(super) fn forward(list: &[Forward], values: &mut Ledger<'_>) {
    let mut last = 0.0;
    for instruction in list {
        let mut combine = |operand: usize, out: usize, operation: fn(f64, f64) -> f64| {
            let (stored, out) = values.split(out, 1);
            out[0] = operation(last, stored[operand]);
            out[0]
        };
        last = match *instruction {
            Forward::Load { operand } => values.written(operand + 1)[operand],
            Forward::Add { operand, out } => combine(operand, out, |a, b| a + b),
            Forward::Subtract { operand, out } => combine(operand, out, |a, b| a - b),
            Forward::Multiply { operand, out } => combine(operand, out, |a, b| a * b),
            Forward::Square { out } => {
                values.split(out, 2).1.copy_from_slice(&[last * last, last + last]);
                last * last
            }
            Forward::Call { function, operand, out } => {
                let (stored, out) = values.split(out, 3);
                let (value, slopes) = out.split_last_chunk_mut().expect("there are three");
                value[0] = function(last, stored[operand], slopes);
                value[0]
            }
        };
    }
}

#[inline(never)]
pub(super) fn backward(list: &[Backward], stored: &[f64], adjoints: &mut [f64]) {
    // A branch that is never taken costs a recursion nothing, where choosing between two products would delay each step.
    #[cold]
    #[inline(never)]
    fn carefully(slope: f64, adjoint: f64) -> f64 {
        product(slope, adjoint)
    }
    let times =
        |slope: f64, adjoint: f64| if (slope * adjoint).is_nan() { carefully(slope, adjoint) } else { slope * adjoint };
    let mut last = 0.0;
    for &Backward { scale, join, to, slope } in list {
        if scale < RESTART {
            last = times(stored[scale as usize], last);
        } else if scale == RESTART {
            last = 0.0;
            // This keeps the compiler from choosing by a mask, which would wait for the last result.
            std::hint::black_box(());
        }
        if join != ABSENT {
            last += adjoints[join as usize];
        }
        if to != ABSENT {
            adjoints[to as usize] += times(stored[slope as usize], last);
        }
    }
}
