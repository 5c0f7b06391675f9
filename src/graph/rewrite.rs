//! Quicker steps that a program runs in place of those that were recorded.

use super::function::{Elementary, Formula, function};
use super::step::{Input, Op, Step};
use super::{Arithmetic, Graph, View};
use crate::math::nan_unless;

fn name(step: &Step) -> Option<Elementary> {
    if let Op::Formula(formula) = step.op { formula.function.name } else { None }
}

impl Graph {
    /// The step without two functions of which one undoes the other. A recursion in σ that needs only σ² then waits for
    /// no square root.
    pub(super) fn without_inverses(&self, step: &Step) -> Option<Step> {
        let inner = &self.steps[self.producer(step.inputs.first()?)?];
        let is_square = matches!(step.op, Op::Arithmetic(Arithmetic::Multiply))
            && self.producer(&step.inputs[1]) == self.producer(&step.inputs[0]);
        let unless_negative = || {
            let function = function!([x] => nan_unless(x >= 0.0, x)).named(Elementary::UnlessNegative);
            Op::Formula(Formula::new(function, &inner.inputs))
        };
        let op = match (name(step), name(inner)?) {
            (Some(Elementary::Ln), Elementary::Exp) => Op::Arithmetic(Arithmetic::Copy),
            (Some(Elementary::Exp), Elementary::Ln) => unless_negative(),
            (_, Elementary::Sqrt) if is_square => unless_negative(),
            _ => return None,
        };
        Some(Step { op, inputs: inner.inputs.clone(), ..*step })
    }
}

impl Step {
    /// Its arithmetic as `a · b + c`. If it is a sum, one of its inputs may be given as the step that multiplies.
    pub(super) fn as_multiply_add(&self, arithmetic: Arithmetic, product: Option<(usize, &Self)>) -> Self {
        let number = |number: f64| Input::new(&View::full(&[self.rows], number), 1);
        let input = |k: usize| self.inputs[k].clone();
        let inputs = match (arithmetic, product) {
            (Arithmetic::Add, Some((k, own))) => [own.inputs[0].clone(), own.inputs[1].clone(), input(1 - k)],
            (Arithmetic::Add, None) => [input(0), number(1.0), input(1)],
            (Arithmetic::Subtract, _) => [input(1), number(-1.0), input(0)],
            (Arithmetic::Multiply, _) => [input(0), input(1), number(-0.0)],
            (Arithmetic::Copy | Arithmetic::Detach, _) => [input(0), number(1.0), number(-0.0)],
        };
        let op = Op::MultiplyAdd { is_detached: arithmetic == Arithmetic::Detach };
        Self { op, inputs: inputs.into_iter().collect(), ..*self }
    }
}
