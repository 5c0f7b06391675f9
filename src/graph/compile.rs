//! Turns a model's graph into a [`Program`].
//!
//! - A step that no term needs is dropped.
//! - A long step that only long terms read, row for row, is fused with them, so its results never leave the cache.
//! - Some steps have quicker forms, which are in `rewrite`.
//! - Short steps that do the same thing, and do not wait for each other, become one step on vectors, as `schedule` decides.
//!
//! `assemble` then writes the instructions for each step, and `reverse` those for the way back.

use super::assemble::Assembler;
use super::function::Formula;
use super::schedule::batches;
use super::step::{Input, Op, Source, Step};
use super::{Arithmetic, Graph, Listing, Places, Program, Run, View};
use crate::simd::TILE;
use std::borrow::Cow;
use std::collections::BTreeMap;

/// Where a step's results are kept.
#[derive(Clone, Copy, PartialEq)]
enum Home {
    Unneeded,
    /// It has become a term itself.
    Term,
    /// On the tiles of the loop with its number of rows.
    Fused,
    Stored,
}

struct Compiler<'g> {
    graph: &'g Graph,
    /// The graph's steps, as they will run.
    steps: Vec<Cow<'g, Step>>,
    homes: Vec<Home>,
    /// For each step, how many runs of its results are read.
    readers: Vec<usize>,
    /// For each step, its new addresses if it is stored, or as the first of them its number in its loop if it is fused.
    moved: Vec<Run>,
    assembler: Assembler,
}

impl Graph {
    /// The program that adds up every number of the `totals`, and applies the guards.
    pub fn compile(&self, totals: &[&View]) -> Program {
        let mut compiler = Compiler {
            graph: self,
            steps: self
                .steps
                .iter()
                .map(|step| self.without_inverses(step).map_or(Cow::Borrowed(step), Cow::Owned))
                .collect(),
            homes: vec![Home::Unneeded; self.steps.len()],
            readers: vec![0; self.steps.len()],
            moved: vec![Run::one(0); self.steps.len()],
            assembler: Assembler::new(self.given),
        };
        let terms = compiler.find_homes(totals);
        compiler.join_arithmetic();
        compiler.schedule_stored();
        let (long, short): (Vec<_>, Vec<_>) = terms.iter().partition(|term| term.is_long());
        for term in short {
            compiler.assembler.push_term(compiler.merged(&[term]));
        }
        compiler.fuse(&long);
        compiler.assembler.finish()
    }

    /// The step whose results an input reads, all of them and in order.
    pub(super) fn producer(&self, input: &Input) -> Option<usize> {
        let range = input.places.as_range().filter(|range| input.varies() && !range.is_empty())?;
        Some(self.owner(range.start)).filter(|&owner| self.steps[owner].results() == range)
    }

    /// Visits each step that `step` reads, and says whether it is read row for row.
    fn for_sources(&self, step: &Step, mut visit: impl FnMut(usize, bool)) {
        for input in step.inputs.iter().filter(|input| input.varies()) {
            match self
                .producer(input)
                .filter(|&own| self.steps[own].rows == step.rows && self.steps[own].width == input.width)
            {
                Some(producer) => visit(producer, true),
                None => self.for_owners(&input.places, |owner, _| visit(owner, false)),
            }
        }
    }

    /// The step that adds up the numbers of `input`. A total needs no sums along axes first.
    fn term(&self, mut input: Input) -> Step {
        while let Some(Step { op: Op::Whole(whole), inputs, .. }) = self.producer(&input).map(|own| &self.steps[own])
            && whole.is_sum()
        {
            input = Input { width: 1, ..inputs[0].clone() };
        }
        let rows = input.places.len();
        Step::new(Op::Arithmetic(Arithmetic::Copy), [input], [rows, 1])
    }
}

impl Compiler<'_> {
    /// Decides where each step's results are kept, and gives the terms.
    fn find_homes(&mut self, totals: &[&View]) -> Vec<Step> {
        let (graph, steps) = (self.graph, &self.steps);
        let sums = totals.iter().map(|view| graph.term(Input::new(view, 1)));
        let mut terms: Vec<_> =
            sums.chain(graph.guards.iter().filter_map(|guard| guard.as_term())).filter(|term| term.rows > 0).collect();
        let readers = &mut self.readers;
        terms.iter().for_each(|term| graph.for_sources(term, |source, _| readers[source] += 1));
        for (number, step) in steps.iter().enumerate().rev() {
            if readers[number] > 0 {
                graph.for_sources(step, |source, _| readers[source] += 1);
            }
        }
        for term in terms.iter_mut().filter(|term| matches!(term.op, Op::Arithmetic(Arithmetic::Copy))) {
            // Instructions add up the results of the short steps that they compute.
            let can_be_term = |step: &Step| match step.op {
                Op::Given(_) => false,
                Op::Arithmetic(_) | Op::Formula(_) => step.is_long(),
                _ => true,
            };
            if let Some(own) =
                graph.producer(&term.inputs[0]).filter(|&own| readers[own] == 1 && can_be_term(&steps[own]))
            {
                (*term, self.homes[own]) = (Step::clone(&steps[own]), Home::Term);
            }
        }
        let claim_sources = |homes: &mut [Home], step: &Step, is_in_loop: bool| {
            graph.for_sources(step, |source, is_aligned| {
                let fuses =
                    is_in_loop && is_aligned && homes[source] != Home::Stored && !steps[source].inputs.is_empty();
                homes[source] = if fuses { Home::Fused } else { Home::Stored };
            });
        };
        terms.iter().for_each(|term| claim_sources(&mut self.homes, term, term.is_long()));
        for (number, step) in steps.iter().enumerate().rev() {
            if let home @ (Home::Fused | Home::Stored) = self.homes[number] {
                claim_sources(&mut self.homes, step, home == Home::Fused);
            }
        }
        terms
    }

    /// Writes short arithmetic as `a · b + c`, in which a sum takes in the latest product that nothing else reads.
    fn join_arithmetic(&mut self) {
        for number in (0..self.steps.len()).rev() {
            let step = &*self.steps[number];
            let (&Op::Arithmetic(arithmetic), Home::Stored, false) = (&step.op, self.homes[number], step.is_long())
            else {
                continue;
            };
            let is_spare = |own: usize| {
                self.readers[own] == 1 && matches!(self.steps[own].op, Op::Arithmetic(Arithmetic::Multiply))
            };
            let products =
                step.inputs.iter().enumerate().filter_map(|(k, input)| Some((self.graph.producer(input)?, k)));
            let product = products.filter(|&(own, _)| arithmetic == Arithmetic::Add && is_spare(own)).max();
            self.steps[number] =
                Cow::Owned(step.as_multiply_add(arithmetic, product.map(|(own, k)| (k, &*self.steps[own]))));
            product.inspect(|&(own, _)| self.homes[own] = Home::Unneeded);
        }
    }

    /// Lists the tasks, and gives each stored step its address.
    fn schedule_stored(&mut self) {
        let (mut numbers, mut readers) = (Vec::new(), Vec::<Vec<usize>>::new());
        for (number, step) in self.steps.iter().enumerate().filter(|(number, _)| self.homes[*number] == Home::Stored) {
            if let Op::Given(offset) = step.op {
                self.moved[number] = Run { first: offset, step: 1, len: step.rows };
                continue;
            }
            self.graph.for_sources(step, |source, _| {
                if let Ok(index) = numbers.binary_search(&source)
                    && readers[index].last() != Some(&numbers.len())
                {
                    readers[index].push(numbers.len());
                }
            });
            numbers.push(number);
            readers.push(Vec::new());
        }
        let stored: Vec<_> = numbers.iter().map(|&number| &*self.steps[number]).collect();
        for batch in batches(&stored, &readers) {
            let mut rest = self.assembler.push(self.merged(&Vec::from_iter(batch.iter().map(|&index| stored[index]))));
            for index in batch {
                self.moved[numbers[index]] = rest;
                rest = rest.part(stored[index].results().len()..rest.len);
            }
        }
    }

    /// Makes a loop of the long terms of each length, and of the steps that are fused with them.
    fn fuse(&mut self, terms: &[&Step]) {
        let mut loops = BTreeMap::<usize, Vec<_>>::new();
        for (number, step) in self.steps.iter().enumerate().filter(|(number, _)| self.homes[*number] == Home::Fused) {
            let (own, members) = (self.merged(&[step]), loops.entry(step.rows).or_default());
            self.moved[number] = Run::one(members.len());
            members.push((own, false));
        }
        terms.iter().for_each(|term| loops.entry(term.rows).or_default().push((self.merged(&[term]), true)));
        loops.into_values().for_each(|members| self.assembler.push_loop(members));
    }

    /// One step that does the work of a batch, and reads the new addresses.
    fn merged(&self, batch: &[&Step]) -> Step {
        let (first, rows) = (batch[0], batch.iter().map(|step| step.rows).sum());
        let inputs: Vec<_> =
            (0..first.inputs.len()).map(|k| self.joined(batch.iter().map(|step| &step.inputs[k]))).collect();
        let op = if let Op::Formula(formula) = first.op {
            Op::Formula(Formula::new(formula.function, &inputs))
        } else {
            first.op.clone()
        };
        Step::new(op, inputs, [rows, first.width])
    }

    /// Inputs that all vary or are all constant, one after another.
    fn joined<'i>(&self, inputs: impl Iterator<Item = &'i Input> + Clone) -> Input {
        let first = inputs.clone().next().expect("a batch is not empty");
        if let Some(own) = self.graph.producer(first).filter(|&own| self.homes[own] == Home::Fused) {
            return Input { source: Source::Local(self.moved[own].first), ..first.clone() };
        }
        if first.varies() {
            let mut listing = Listing::default();
            for input in inputs {
                self.graph.for_owners(&input.places, |owner, run| {
                    let positions = Run { first: run.first - self.graph.steps[owner].start, ..run };
                    listing.push_from(&Places::Even(self.moved[owner]), positions);
                });
            }
            return Input { places: listing.finish(), ..first.clone() };
        }
        if first.places.len() > TILE {
            return first.clone();
        }
        // A few constants are spelt out, so that they are read in place.
        let mut numbers = Vec::new();
        for input in inputs {
            let Source::Constant(block) = &input.source else { unreachable!("the batch's key tells these apart") };
            numbers.extend((0..input.places.len()).map(|position| block.numbers[input.places.at(position)]));
        }
        Input::new(&View::constant(&[numbers.len()], numbers), first.width)
    }
}
