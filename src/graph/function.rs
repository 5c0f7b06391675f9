//! Steps that work number by number.

use super::pull::Pull;
use super::step::{Frame, Input};
use crate::column::formula::Quick;
use crate::column::{Column, Formula as FormulaOf, Kernel, Redo, Tape};
use crate::engine::Arena;
use crate::simd::short::ShortCode;
use crate::simd::{Rooms, Terms};

/// The operations whose slopes are 1 or are an input, and so need not be written down.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Arithmetic {
    Copy,
    /// A copy that passes no gradient.
    Detach,
    Add,
    Subtract,
    Multiply,
}

impl Arithmetic {
    #[inline(always)]
    pub(super) fn run<'t>(self, inputs: &'t [Input], frame: &Frame<'_, 't>, pull: &mut Pull<'t>) -> &'t [f64] {
        let operands = match inputs {
            [left, right] => [frame.read_distinct(left), frame.read_distinct(right)],
            _ => [frame.read(&inputs[0]); 2],
        };
        *pull = Pull::Arithmetic(self, operands);
        match frame.known {
            Some(known) => known,
            None => self.apply(operands, frame.rows.len(), frame.arena),
        }
    }

    /// The `len` results. An operand of one number stands for as many.
    #[inline(always)]
    pub(super) fn apply<'t>(self, operands: [&'t [f64]; 2], len: usize, arena: &'t Arena) -> &'t [f64] {
        if let Self::Copy | Self::Detach = self {
            return operands[0];
        }
        let room = arena.blank(len);
        // Multiplying by 1 and adding −0 change no number, so one loop serves every operation with a lone operand.
        let (each, factor, offset) = match (self, operands) {
            (Self::Add, [&[one], each] | [each, &[one]]) => (each, 1.0, one),
            (Self::Multiply, [&[one], each] | [each, &[one]]) => (each, one, -0.0),
            (_, [&[one], each]) => (each, -1.0, one),
            (_, [each, &[one]]) => (each, 1.0, -one),
            (Self::Multiply, _) => {
                return room
                    .compute(
                        operands,
                        #[inline(always)]
                        |[a, b]| a * b,
                    )
                    .into_slice();
            }
            _ => {
                let sign = if self == Self::Add { 1.0 } else { -1.0 };
                return room
                    .compute(
                        operands,
                        #[inline(always)]
                        move |[a, b]| a + sign * b,
                    )
                    .into_slice();
            }
        };
        match *each {
            [x] => room.splat(x * factor + offset),
            _ => room.compute(
                [each],
                #[inline(always)]
                move |[x]| x * factor + offset,
            ),
        }
        .into_slice()
    }
}

/// The functions that a program must tell from others, since it undoes one with another.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Elementary {
    Sqrt,
    Exp,
    Ln,
    /// `x`, or NaN if it is negative.
    UnlessNegative,
}

/// A formula on `Real`, compiled.
#[derive(Clone, Copy)]
pub(crate) struct Function {
    pub general: &'static Kernel<f64>,
    /// Quicker kernels, each with a mask of the inputs that must be one number.
    pub special: &'static [(Kernel<f64>, u16)],
    /// The general kernel for a few numbers.
    pub short: Option<ShortCode>,
    pub name: Option<Elementary>,
}

impl Function {
    #[inline]
    pub fn of_kernel(general: &'static Kernel<f64>) -> Self {
        Self { general, special: &[], short: None, name: None }
    }

    #[inline]
    pub fn named(self, name: Elementary) -> Self {
        Self { name: Some(name), ..self }
    }

    #[inline]
    pub fn with_short<F: FormulaOf<N>, const N: usize>(self) -> Self {
        Self { short: Some(const { ShortCode::of::<Quick<F>, F, N>() }), ..self }
    }
}

/// A [`Function`], written as for [`formula!`](crate::formula!) but with names alone.
macro_rules! function {
    ([$($inputs:tt)+] => $body:expr) => { $crate::graph::function!(of [$($inputs)+] => $body) };
    ($compile:ident [$($inputs:tt)+] => $body:expr) => {{
        $crate::formula!(@declare [$($inputs)+] $body);
        $crate::graph::Function::of_kernel(const { &$crate::column::Kernel::$compile::<Body, COUNT>() }).with_short::<Body, COUNT>()
    }};
}
pub(crate) use function;

/// A function, with the kernel that suits some inputs.
#[derive(Clone, Copy)]
pub(super) struct Formula {
    pub function: Function,
    pub kernel: &'static Kernel<f64>,
}

impl Formula {
    pub fn new(function: Function, inputs: &[Input]) -> Self {
        let shared = inputs.iter().rev().fold(0, |mask, input| mask << 1 | u16::from(input.is_uniform()));
        let special = function.special.iter().rfind(|(_, needed)| needed & !shared == 0);
        Self { function, kernel: special.map_or(function.general, |(kernel, _)| kernel) }
    }

    #[inline(always)]
    pub fn run<'t>(&self, inputs: &'t [Input], frame: &Frame<'_, 't>, pull: &mut Pull<'t>) -> &'t [f64] {
        let (kernel, arena, len) = (self.kernel, frame.arena, frame.rows.len());
        let is_final = kernel.redo == Redo::Never;
        if !frame.wants_pull || kernel.careful.varied == 0 {
            if let Some(own) = &kernel.values[0]
                && let (values, is_unfinished) = own.run(tiles(inputs, frame, own.used, own.shared), arena.blank(len))
                && (is_final || !is_unfinished)
            {
                return values.into_slice();
            }
            return kernel.apply(columns(inputs, frame)).values([len, 1]);
        }
        if let Some(own) = &kernel.slopes[0]
            && let rooms = Rooms::new(len, kernel.careful.varied, |len| arena.room(len))
            && let (terms, is_unfinished) = own.run(tiles(inputs, frame, own.used, own.shared), rooms)
            && (is_final || !is_unfinished)
        {
            return keep_slopes(terms, pull);
        }
        keep_slopes(kernel.terms(columns(inputs, frame), [len, 1]), pull)
    }
}

#[inline(always)]
fn keep_slopes<'t>(terms: Terms<'t, f64>, pull: &mut Pull<'t>) -> &'t [f64] {
    let (values, slopes) = terms.into_parts();
    *pull = Pull::Slopes(slopes);
    values
}

/// The numbers of each input that a loop uses. Those that it takes as shared stay one number.
#[inline(always)]
fn tiles<'t>(inputs: &'t [Input], frame: &Frame<'_, 't>, used: u16, shared: u16) -> &'t [&'t [f64]] {
    frame
        .arena
        .blank(inputs.len())
        .fill_with(
            #[inline(always)]
            |k| match (used >> k & 1, shared >> k & 1) {
                (0, _) => &[][..],
                (_, is_shared) => frame.read_at(&inputs[k], if is_shared == 1 { 0..1 } else { frame.rows.clone() }),
            },
        )
        .into_slice()
}

/// The inputs as columns, through which a kernel redoes the elements that its loop could not finish.
#[inline(never)]
fn columns<'t>(inputs: &'t [Input], frame: &Frame<'_, 't>) -> &'t [Column<'t>] {
    let tape = Tape::new(frame.arena, false);
    frame.arena.list(inputs.len(), |k| {
        let rows = if inputs[k].is_uniform() { 0..1 } else { frame.rows.clone() };
        tape.column(frame.read_at(&inputs[k], rows.clone()), [rows.len(), 1])
    })
}
