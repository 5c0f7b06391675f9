//! One operation of a graph, and how it runs on some of its rows.

use super::function::{Arithmetic, Formula};
use super::linear::Linear;
use super::pull::{Pull, Receiver, Upstream};
use super::stages::Staged;
use super::view::Block;
use super::{Places, View, Whole};
use crate::Result;
use crate::engine::Arena;
use crate::plan::Effort;
use crate::simd::{self, TILE};
use smallvec::SmallVec;
use std::ops::Range;
use std::sync::Arc;

/// Where an input's numbers are.
#[derive(Clone)]
pub(super) enum Source {
    Constant(Arc<Block>),
    /// Among the graph's numbers.
    Stored,
    /// They are the same rows of the result of this member of a fused loop.
    Local(usize),
}

#[derive(Clone)]
pub(super) struct Input {
    pub source: Source,
    /// `width` addresses for each row, or else those of one row that all share.
    pub places: Places,
    pub width: usize,
}

impl Input {
    pub fn new(view: &View, width: usize) -> Self {
        Self { source: view.block.clone().map_or(Source::Stored, Source::Constant), places: view.places.clone(), width }
    }

    #[inline(always)]
    pub fn varies(&self) -> bool {
        !matches!(self.source, Source::Constant(_))
    }

    /// Whether all its numbers are sure to be the same.
    pub fn is_uniform(&self) -> bool {
        let few = if let Source::Constant(block) = &self.source { &block.numbers[..] } else { &[] };
        self.places.is_uniform()
            || ((1..=TILE).contains(&few.len()) && few.iter().all(|own| own.to_bits() == few[0].to_bits()))
    }

    /// The positions that some rows read.
    #[inline(always)]
    pub fn span(&self, rows: &Range<usize>) -> Range<usize> {
        if self.places.len() == self.width { 0..self.width } else { rows.start * self.width..rows.end * self.width }
    }
}

#[derive(Clone)]
pub(super) enum Op {
    /// Numbers that the caller supplies, from this offset in a model's position.
    Given(usize),
    Arithmetic(Arithmetic),
    /// `a · b + c`, which a program makes of its short arithmetic.
    MultiplyAdd {
        is_detached: bool,
    },
    Formula(Formula),
    /// A term of 0 if each number lies between these two, and otherwise NaN.
    Within([f64; 2]),
    Linear(Arc<Linear>),
    Staged(Arc<Staged>),
    /// It has one row.
    Whole(Arc<dyn Whole>),
}

#[derive(Clone)]
pub(super) struct Step {
    pub op: Op,
    pub inputs: SmallVec<[Input; 2]>,
    pub rows: usize,
    pub width: usize,
    /// The address of its first result.
    pub start: usize,
}

impl Step {
    pub fn new(op: Op, inputs: impl IntoIterator<Item = Input>, [rows, width]: [usize; 2]) -> Self {
        Self { op, inputs: inputs.into_iter().collect(), rows, width, start: 0 }
    }

    pub fn results(&self) -> Range<usize> {
        self.start..self.start + self.rows * self.width
    }

    pub fn effort(&self) -> Effort {
        match &self.op {
            Op::Staged(staged) => staged.effort,
            Op::Linear(linear) => Effort::of(1 + linear.columns / 8),
            Op::Formula(_) => Effort::of(3),
            _ => Effort::of(1),
        }
    }

    /// Whether it needs more than one tile.
    pub fn is_long(&self) -> bool {
        self.rows > self.effort().tile_len().min(TILE)
    }

    /// The results of the frame's rows. If the frame wants it, `pull` becomes the way to pass their adjoint back.
    #[inline(always)]
    pub fn run<'t>(&'t self, frame: &Frame<'_, 't>, pull: &mut Pull<'t>) -> Result<&'t [f64]> {
        Ok(match &self.op {
            Op::Given(_) => unreachable!("the caller writes these numbers"),
            Op::MultiplyAdd { .. } => unreachable!("it becomes instructions"),
            Op::Arithmetic(arithmetic) => arithmetic.run(&self.inputs, frame, pull),
            Op::Formula(formula) => formula.run(&self.inputs, frame, pull),
            &Op::Within([low, high]) => {
                let is_inside = simd::all(
                    frame.read_distinct(&self.inputs[0]),
                    #[inline(always)]
                    |x| (x >= low) & (x <= high),
                );
                if is_inside { &[] } else { &[f64::NAN] }
            }
            Op::Linear(linear) => linear.run(frame.read(&self.inputs[0]), frame, pull),
            Op::Staged(staged) => staged.run(self, frame, pull)?,
            Op::Whole(whole) => super::whole::run(&**whole, self, frame, pull)?,
        })
    }
}

/// What a step runs on.
pub(super) struct Frame<'f, 't> {
    pub arena: &'t Arena,
    pub stored: &'t [f64],
    /// The results of the earlier members of a fused loop.
    pub locals: &'f [&'t [f64]],
    pub rows: Range<usize>,
    pub wants_pull: bool,
    /// The results, if they have been computed before.
    pub known: Option<&'t [f64]>,
}

impl<'t> Frame<'_, 't> {
    #[inline(always)]
    pub fn read(&self, input: &'t Input) -> &'t [f64] {
        self.read_at(input, input.span(&self.rows))
    }

    /// [`read`](Self::read), but an input that repeats one address gives one number.
    #[inline(always)]
    pub fn read_distinct(&self, input: &'t Input) -> &'t [f64] {
        self.read_at(input, if input.places.is_uniform() { 0..1 } else { self.rows.clone() })
    }

    #[inline(always)]
    pub fn read_at(&self, input: &'t Input, span: Range<usize>) -> &'t [f64] {
        match &input.source {
            Source::Constant(block) => input.places.read(&block.numbers, span, self.arena),
            Source::Stored => input.places.read(self.stored, span, self.arena),
            Source::Local(member) => self.locals[*member],
        }
    }

    #[inline(always)]
    pub fn pull(&self, pull: impl FnMut(Upstream<'t>, &mut Receiver<'_, 't>) -> Result<()> + 't) -> Pull<'t> {
        if self.wants_pull { Pull::Other(self.arena.put(pull)) } else { Pull::Nothing }
    }
}
