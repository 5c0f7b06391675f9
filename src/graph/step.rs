//! One operation of a graph, and how it runs on some of its rows.

use super::function::{Arithmetic, Formula};
use super::linear::Linear;
use super::stages::Staged;
use super::view::Block;
use super::{Places, View, Whole};
use crate::Result;
use crate::engine::{Arena, add_each};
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

    /// The results of the frame's rows, and the way to pass their adjoint back if the frame wants that.
    #[inline(always)]
    pub fn run<'t>(&'t self, frame: &Frame<'_, 't>) -> Result<Outcome<'t>> {
        Ok(match &self.op {
            Op::Given(_) => unreachable!("the caller writes these numbers"),
            Op::Arithmetic(arithmetic) => arithmetic.run(&self.inputs, frame),
            Op::Formula(formula) => formula.run(&self.inputs, frame),
            &Op::Within([low, high]) => {
                let is_inside = simd::all(
                    frame.read(&self.inputs[0]),
                    #[inline(always)]
                    |x| (x >= low) & (x <= high),
                );
                (if is_inside { &[] } else { &[f64::NAN] }, None)
            }
            Op::Linear(linear) => linear.run(frame.read(&self.inputs[0]), frame),
            Op::Staged(staged) => staged.run(self, frame)?,
            Op::Whole(whole) => super::whole::run(&**whole, self, frame)?,
        })
    }
}

pub(super) type Outcome<'t> = (&'t [f64], Option<Pull<'t>>);

/// Is given the adjoint of a step's results, or none if each is a term of the total, and hands on those of its inputs.
pub(super) type Pull<'t> = &'t mut (dyn FnMut(Option<&[f64]>, &mut Receiver<'_, 't>) -> Result<()> + 't);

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

    #[inline(always)]
    pub fn read_at(&self, input: &'t Input, span: Range<usize>) -> &'t [f64] {
        match &input.source {
            Source::Constant(block) => input.places.read(&block.numbers, span, self.arena),
            Source::Stored => input.places.read(self.stored, span, self.arena),
            Source::Local(member) => self.locals[*member],
        }
    }

    #[inline(always)]
    pub fn pull(&self, pull: impl FnMut(Option<&[f64]>, &mut Receiver<'_, 't>) -> Result<()> + 't) -> Option<Pull<'t>> {
        if self.wants_pull { Some(self.arena.put(pull)) } else { None }
    }
}

/// Takes the adjoints of one step's inputs.
pub(super) struct Receiver<'r, 't> {
    pub arena: &'t Arena,
    pub inputs: &'r [Input],
    pub rows: Range<usize>,
    pub sums: &'r mut [f64],
    /// For each input, the address at which `sums` would begin. Without these it is 0.
    pub bases: &'r [usize],
    pub locals: &'r mut [Option<&'t mut [f64]>],
}

impl<'t> Receiver<'_, 't> {
    /// `upstream`, or `len` ones if there is none.
    #[inline(always)]
    pub fn or_ones<'u>(&self, upstream: Option<&'u [f64]>, len: usize) -> &'u [f64]
    where
        't: 'u,
    {
        static ONES: [f64; TILE] = [1.0; TILE];
        upstream.or(ONES.get(..len)).unwrap_or_else(|| self.arena.blank(len).splat(1.0).into_slice())
    }

    /// Adds to the adjoint of input `k`, if it has one.
    #[inline(always)]
    pub fn add(&mut self, k: usize, terms: &[f64]) {
        let input = &self.inputs[k];
        match input.source {
            Source::Stored if !terms.is_empty() => {
                input.places.add(
                    input.span(&self.rows).start,
                    terms,
                    self.sums,
                    self.bases.get(k).copied().unwrap_or(0),
                );
            }
            Source::Local(member) => match &mut self.locals[member] {
                Some(sums) => add_each(sums, terms),
                none => *none = Some(self.arena.blank(terms.len()).copy(terms).into_slice()),
            },
            _ => {}
        }
    }

    /// Adds `slopes · upstream`. Zero times anything is zero, so that a result that goes unused cannot spread NaN.
    #[inline(always)]
    pub fn add_product(&mut self, k: usize, slopes: &[f64], upstream: Option<&[f64]>) {
        let Some(upstream) = upstream else { return self.add(k, slopes) };
        if self.inputs[k].varies() && !slopes.is_empty() {
            let terms = products(self.arena, slopes, upstream);
            match self.inputs[k].source {
                Source::Local(member) if self.locals[member].is_none() => self.locals[member] = Some(terms),
                _ => self.add(k, terms),
            }
        }
    }
}

#[inline(always)]
pub(super) fn product(slope: f64, weight: f64) -> f64 {
    if (slope == 0.0) | (weight == 0.0) { 0.0 } else { slope * weight }
}

fn products<'t>(arena: &'t Arena, slopes: &[f64], weights: &[f64]) -> &'t mut [f64] {
    arena
        .blank(slopes.len())
        .compute(
            [slopes, weights],
            #[inline(always)]
            |[slope, weight]| product(slope, weight),
        )
        .into_slice()
}
