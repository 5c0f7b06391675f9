//! Operations on single numbers, as a tight list of instructions. A recursion runs as one of these.

use super::Arithmetic;
use super::function::Scalar;
use super::step::{Op, product};
use crate::engine::{Arena, Ledger};

#[derive(Clone, Copy)]
pub(super) enum Code {
    Add,
    Subtract,
    Multiply,
    Other(Scalar),
}

impl Code {
    pub fn of(op: &Op) -> Option<Self> {
        Some(match op {
            Op::Arithmetic(Arithmetic::Add) => Self::Add,
            Op::Arithmetic(Arithmetic::Subtract) => Self::Subtract,
            Op::Arithmetic(Arithmetic::Multiply) => Self::Multiply,
            Op::Arithmetic(Arithmetic::Copy) => Self::Other(|x, _| [x, 1.0, 0.0]),
            Op::Formula(formula) => Self::Other(formula.function.scalar?),
            _ => return None,
        })
    }
}

/// Its result goes to the next address. A function of one number reads it twice, and has a slope of 0 in the second.
#[derive(Clone, Copy)]
pub(super) struct Instruction {
    pub code: Code,
    pub inputs: [usize; 2],
}

/// Runs the list, and gives each instruction's slopes.
#[inline(never)]
pub(super) fn forward<'t>(list: &[Instruction], values: &mut Ledger<'_>, arena: &'t Arena) -> &'t [[f64; 2]] {
    arena.list(
        list.len(),
        #[inline(always)]
        |i| {
            let (Instruction { code, inputs: [a, b] }, stored) = (list[i], values.written());
            let (a, b) = (stored[a], stored[b]);
            let [value, by_a, by_b] = match code {
                Code::Add => [a + b, 1.0, 1.0],
                Code::Subtract => [a - b, 1.0, -1.0],
                Code::Multiply => [a * b, b, a],
                Code::Other(function) => function(a, b),
            };
            values.append(1, |out| out[0] = value);
            [by_a, by_b]
        },
    )
}

/// Passes back the adjoints of the list's results, which are the last of `adjoints`.
#[inline(never)]
pub(super) fn backward(list: &[Instruction], slopes: &[[f64; 2]], adjoints: &mut [f64]) {
    let start = adjoints.len() - list.len();
    for (i, (instruction, slopes)) in list.iter().zip(slopes).enumerate().rev() {
        let adjoint = adjoints[start + i];
        for (&input, &slope) in instruction.inputs.iter().zip(slopes).filter(|(_, slope)| **slope != 0.0) {
            adjoints[input] += product(slope, adjoint);
        }
    }
}
