//! Operations on single numbers, as a tight list of instructions. A recursion runs as one of these.
//!
//! Its time is the wait for each result in turn, so a result that the next instruction reads stays in a register, and so does
//! its adjoint on the way back.

use super::Arithmetic;
use super::function::Scalar;
use super::pull::product;
use super::step::Op;
use crate::engine::{Arena, Ledger};

#[derive(Clone, Copy)]
pub(super) enum Code {
    Add,
    Subtract,
    Multiply,
    Square,
    Other(Scalar),
}

impl Code {
    pub fn of(op: &Op) -> Option<Self> {
        Some(match op {
            Op::Arithmetic(Arithmetic::Add) => Self::Add,
            Op::Arithmetic(Arithmetic::Subtract) => Self::Subtract,
            Op::Arithmetic(Arithmetic::Multiply) => Self::Multiply,
            Op::Arithmetic(Arithmetic::Copy) => Self::Other(|x, _, slopes| {
                slopes[0] = 1.0;
                x
            }),
            Op::Formula(formula) => Self::Other(formula.function.scalar?),
            _ => return None,
        })
    }
}

/// Its result goes to the next address.
#[derive(Clone, Copy)]
pub(super) struct Instruction {
    code: Code,
    inputs: [usize; 2],
    /// Which inputs have an adjoint in memory.
    passes: [bool; 2],
    /// Whether the first input is the result of the instruction before, and not what its address holds.
    is_chained: bool,
}

/// An address, and whether its number varies.
pub(super) type Operand = (usize, bool);

impl Instruction {
    /// `previous` is the address of the result of the instruction before it in its list.
    pub fn new(code: Code, first: Operand, second: Option<Operand>, previous: Option<usize>) -> Self {
        const UNUSED: Operand = (0, false);
        let (code, first, second) = match (code, second) {
            (Code::Multiply, Some(second)) if second == first => (Code::Square, first, UNUSED),
            (Code::Add | Code::Multiply, Some(second)) if Some(second.0) == previous => (code, second, first),
            _ => (code, first, second.unwrap_or(UNUSED)),
        };
        let is_chained = Some(first.0) == previous;
        let first = if is_chained { UNUSED } else { first };
        Self { code, inputs: [first.0, second.0], passes: [first.1, second.1], is_chained }
    }
}

/// Runs the list, and gives each instruction's slopes.
#[inline(never)]
pub(super) fn forward<'t>(list: &[Instruction], values: &mut Ledger<'_>, arena: &'t Arena) -> &'t [[f64; 2]] {
    let (all, mut last) = (arena.list(list.len(), |_| [1.0; 2]), 0.0);
    let stored = values.written();
    values.append(list.len(), |own| {
        for (i, (instruction, slopes)) in list.iter().zip(&mut *all).enumerate() {
            let read = |at: usize| if at < stored.len() { stored[at] } else { own[at - stored.len()] };
            let a = if instruction.is_chained { last } else { read(instruction.inputs[0]) };
            last = match instruction.code {
                Code::Add => a + read(instruction.inputs[1]),
                Code::Subtract => {
                    slopes[1] = -1.0;
                    a - read(instruction.inputs[1])
                }
                Code::Multiply => {
                    *slopes = [read(instruction.inputs[1]), a];
                    a * slopes[0]
                }
                Code::Square => {
                    slopes[0] = a + a;
                    a * a
                }
                Code::Other(function) => function(a, read(instruction.inputs[1]), slopes),
            };
            own[i] = last;
        }
    });
    all
}

/// Passes back the adjoints of the list's results, which are the last of `adjoints`.
#[inline(never)]
pub(super) fn backward(list: &[Instruction], slopes: &[[f64; 2]], adjoints: &mut [f64]) {
    #[cold]
    #[inline(never)]
    fn carefully(slope: f64, adjoint: f64) -> f64 {
        product(slope, adjoint)
    }
    let (start, mut carried) = (adjoints.len() - list.len(), 0.0);
    for (i, (instruction, slopes)) in list.iter().zip(slopes).enumerate().rev() {
        let adjoint = adjoints[start + i] + carried;
        let term =
            |k: usize| if (slopes[k] * adjoint).is_nan() { carefully(slopes[k], adjoint) } else { slopes[k] * adjoint };
        carried = if instruction.is_chained { term(0) } else { 0.0 };
        for k in 0..2 {
            if instruction.passes[k] {
                adjoints[instruction.inputs[k]] += term(k);
            }
        }
    }
}
