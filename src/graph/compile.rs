//! Turns a model's graph into a [`Program`].
//!
//! - A step that no term needs is dropped.
//! - A long step that only long terms read, row for row, is fused with them, so its results never leave the cache.
//! - Short steps that do the same thing, and do not wait for each other, become one step on vectors.
//!
//! `assemble` then writes the instructions for each step.

use super::assemble::Assembler;
use super::function::Formula;
use super::step::{Input, Op, Source, Step};
use super::{Arithmetic, Graph, Listing, Places, Program, Run, View};
use crate::simd::TILE;
use std::collections::BTreeMap;

/// The most rows of a step that is merged with others. One that fills a vector gains less than its numbers cost to gather.
const MERGED: usize = 7;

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
            homes: vec![Home::Unneeded; self.steps.len()],
            readers: vec![0; self.steps.len()],
            moved: vec![Run::one(0); self.steps.len()],
            assembler: Assembler::new(self.given),
        };
        let terms = compiler.find_homes(totals);
        compiler.schedule_stored();
        let (long, short): (Vec<_>, Vec<_>) = terms.iter().partition(|term| term.is_long());
        for batch in batches(short.into_iter().map(|term| (0, term))) {
            compiler.assembler.push_term(compiler.merged(&batch));
        }
        compiler.fuse(&long);
        compiler.assembler.finish()
    }

    /// The step whose results an input reads, all of them and in order.
    fn producer(&self, input: &Input) -> Option<usize> {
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
        let graph = self.graph;
        let sums = totals.iter().map(|view| graph.term(Input::new(view, 1)));
        let mut terms: Vec<_> =
            sums.chain(graph.guards.iter().filter_map(|guard| guard.as_term())).filter(|term| term.rows > 0).collect();
        let readers = &mut self.readers;
        terms.iter().for_each(|term| graph.for_sources(term, |source, _| readers[source] += 1));
        for (number, step) in graph.steps.iter().enumerate().rev() {
            if readers[number] > 0 {
                graph.for_sources(step, |source, _| readers[source] += 1);
            }
        }
        for term in terms.iter_mut().filter(|term| matches!(term.op, Op::Arithmetic(Arithmetic::Copy))) {
            if let Some(own) =
                graph.producer(&term.inputs[0]).filter(|&own| readers[own] == 1 && !graph.steps[own].inputs.is_empty())
            {
                (*term, self.homes[own]) = (graph.steps[own].clone(), Home::Term);
            }
        }
        terms.iter().for_each(|term| self.claim_sources(term, term.is_long()));
        for (number, step) in graph.steps.iter().enumerate().rev() {
            if let home @ (Home::Fused | Home::Stored) = self.homes[number] {
                self.claim_sources(step, home == Home::Fused);
            }
        }
        terms
    }

    fn claim_sources(&mut self, step: &Step, is_in_loop: bool) {
        self.graph.for_sources(step, |source, is_aligned| {
            let fuses = is_in_loop
                && is_aligned
                && self.homes[source] != Home::Stored
                && !self.graph.steps[source].inputs.is_empty();
            self.homes[source] = if fuses { Home::Fused } else { Home::Stored };
        });
    }

    /// Lists the tasks, and gives each stored step its address.
    fn schedule_stored(&mut self) {
        let (graph, mut depths, mut stored) = (self.graph, vec![0; self.homes.len()], Vec::new());
        for (number, step) in graph.steps.iter().enumerate().filter(|(number, _)| self.homes[*number] == Home::Stored) {
            match step.op {
                Op::Given(offset) => self.moved[number] = Run { first: offset, step: 1, len: step.rows },
                _ => {
                    graph.for_sources(step, |source, _| depths[number] = depths[number].max(depths[source] + 1));
                    stored.push((depths[number], step));
                }
            }
        }
        for batch in batches(stored.into_iter()) {
            let is_read_once = batch.iter().all(|own| self.readers[graph.owner(own.start)] == 1);
            let mut rest = self.assembler.push(self.merged(&batch), is_read_once);
            for own in batch {
                self.moved[graph.owner(own.start)] = rest;
                rest = rest.part(own.results().len()..rest.len);
            }
        }
    }

    /// Makes a loop of the long terms of each length, and of the steps that are fused with them.
    fn fuse(&mut self, terms: &[&Step]) {
        let mut loops = BTreeMap::<usize, Vec<_>>::new();
        for (number, step) in
            self.graph.steps.iter().enumerate().filter(|(number, _)| self.homes[*number] == Home::Fused)
        {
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

/// Steps that have the same key can be merged: the kind of operation, two words that tell which, and the inputs that vary.
fn key(step: &Step) -> Option<(u8, [u64; 2], u16)> {
    let varied = step.inputs.iter().fold(0, |mask: u16, input| mask << 1 | u16::from(input.varies()));
    match &step.op {
        _ if step.rows > MERGED => None,
        Op::Arithmetic(arithmetic) => Some((0, [*arithmetic as u64, 0], varied)),
        Op::Formula(formula) => Some((1, [std::ptr::from_ref(formula.function.general).addr() as u64, 0], varied)),
        Op::Within(ends) => Some((2, ends.map(f64::to_bits), varied)),
        _ => None,
    }
}

/// Groups the steps of each depth that can be merged, from the shallowest on. The order depends on that of the steps alone.
fn batches<'s>(steps: impl Iterator<Item = (usize, &'s Step)>) -> Vec<Vec<&'s Step>> {
    let (mut all, mut open) = (Vec::<(usize, Vec<&Step>)>::new(), BTreeMap::<_, (usize, usize)>::new());
    for (depth, step) in steps {
        let key = key(step).map(|key| (depth, key));
        match key.and_then(|key| open.get_mut(&key)).filter(|(_, rows)| rows + step.rows <= TILE) {
            Some((number, rows)) => {
                *rows += step.rows;
                all[*number].1.push(step);
            }
            None => {
                open.extend(key.map(|key| (key, (all.len(), step.rows))));
                all.push((depth, vec![step]));
            }
        }
    }
    all.sort_by_key(|(depth, _)| *depth);
    all.into_iter().map(|(_, batch)| batch).collect()
}
