//! Writes a program's way back, from a record of its way forward.
//!
//! A step hands each input a [`Gift`], which waits until the input's own step comes up. All the gifts to one result are then
//! added in a register and written once, and a lone gift whose slope is 1 is not computed at all. Only the adjoints that are
//! received in pieces, or from a step that has no instructions, must be cleared first and added to in memory.

use super::assemble::{Units, VECTOR};
use super::machine::{Code, Product, Row};
use super::program::Return;
use super::{Places, Run};
use std::collections::BTreeMap;
use std::ops::Range;

/// Ranges with a gap up to this long are cleared as one.
const GAP: usize = 32;

/// What the way back needs to know of a step, and the addresses of its results.
pub(super) enum Record {
    /// For each input that has a gradient, where its numbers are and where their slopes are.
    Slopes(Range<usize>, Vec<[Row; 2]>),
    /// A copy of the numbers at some places.
    Copy(Range<usize>, Places),
    /// A step that has no instructions.
    Other(Range<usize>, Return),
}

/// Terms that are owed to the adjoints of a row, or all to that of one number.
#[derive(Clone, Copy)]
struct Gift {
    to: Row,
    terms: Product,
}

impl Gift {
    fn target(&self) -> Range<usize> {
        self.to.at..self.to.at + if self.to.is_lone { 1 } else { self.terms.len }
    }
}

/// The gifts to each target, in the order of the targets.
fn by_target(gifts: &mut [Gift]) -> impl Iterator<Item = &[Gift]> + Clone {
    gifts.sort_by_key(|gift| (gift.target().start, gift.target().end));
    gifts.chunk_by(|a, b| a.target() == b.target())
}

pub(super) struct Reverser {
    units: Units,
    /// The distance from a number to its adjoint.
    offset: usize,
    /// The results of the instructions on single numbers, in order.
    scalars: Vec<usize>,
    /// By the last address of their targets.
    gifts: BTreeMap<usize, Vec<Gift>>,
    /// Whether each adjoint is cleared and added to in memory.
    in_memory: Vec<bool>,
    code: Code,
    returns: Vec<Return>,
}

impl Reverser {
    /// `in_memory` has a flag for every number.
    pub fn new(units: Units, offset: usize, in_memory: Vec<bool>) -> Self {
        let (scalars, gifts, code, returns) = Default::default();
        Self { units, offset, scalars, gifts, in_memory, code, returns }
    }

    /// The way back from the sum of some rows to the first `given` numbers, and the adjoints to clear before it.
    pub fn reverse(
        mut self,
        records: Vec<Record>,
        terms: &[(Row, usize)],
        given: usize,
    ) -> (Vec<Return>, Vec<Range<usize>>) {
        let scalar = |record: &Record| match record {
            Record::Slopes(results, _) if results.len() == 1 => Some(results.start),
            _ => None,
        };
        self.scalars = records.iter().filter_map(scalar).collect();
        terms.iter().for_each(|&(row, len)| self.give(row, [Row::lone(self.units.one); 2], len));
        for record in records.into_iter().rev() {
            match record {
                Record::Slopes(results, slopes) => self.pass_slopes(results, &slopes),
                Record::Copy(results, places) => self.pass_copy(results, &places),
                Record::Other(results, own) => {
                    let gifts = self.take_gifts(results.start);
                    self.settle_in_memory(gifts, results);
                    self.end_code();
                    self.returns.push(own);
                }
            }
        }
        self.settle_position(given);
        self.end_code();
        let mut cleared = Vec::<Range<usize>>::new();
        for at in (0..self.in_memory.len()).filter(|&at| self.in_memory[at]) {
            match cleared.last_mut() {
                Some(last) if at <= last.end + GAP => last.end = at + 1,
                _ => cleared.push(at..at + 1),
            }
        }
        (self.returns, cleared)
    }

    fn end_code(&mut self) {
        if !self.code.is_empty() {
            self.returns.push(Return::Code(std::mem::take(&mut self.code)));
        }
    }

    fn give(&mut self, to: Row, factors: [Row; 2], len: usize) {
        let gift = Gift { to: Row { is_lone: to.is_lone || len == 1, ..to }, terms: Product { factors, len } };
        self.gifts.entry(gift.target().end - 1).or_default().push(gift);
    }

    /// The gifts that reach the addresses from `first` on, the latest first. Every later step has had its own.
    fn take_gifts(&mut self, first: usize) -> Vec<Gift> {
        self.gifts.split_off(&first).into_values().flat_map(|own| own.into_iter().rev()).collect()
    }

    fn pass_slopes(&mut self, results: Range<usize>, slopes: &[[Row; 2]]) {
        let gifts = self.take_gifts(results.start);
        match *slopes {
            [] => self.add_in_memory(gifts.into_iter().filter(|gift| gift.to.at < results.start).collect()),
            // Adding a constant changes no adjoint.
            [[to, slope]] if results.len() == 1 && slope.at == self.units.one && self.are_whole(&gifts, &results) => {
                gifts.iter().rev().for_each(|gift| self.give(Row::lone(to.at), gift.terms.factors, gift.terms.len));
            }
            _ => {
                let Some(weights) = self.settle(gifts, results.clone()) else { return };
                slopes.iter().for_each(|&[to, slopes]| self.give(to, [slopes, weights], results.len()));
            }
        }
    }

    fn pass_copy(&mut self, results: Range<usize>, places: &Places) {
        let gifts = self.take_gifts(results.start);
        let Some(weights) = self.settle(gifts, results) else { return };
        let (one, mut pairs) = (Row::lone(self.units.one), Vec::new());
        let from = |position: usize| if weights.is_lone { weights } else { Row::each(weights.at + position) };
        places.for_runs(0..places.len(), |position, run @ Run { first, step, len }| {
            if len >= VECTOR && matches!(step, 0 | 1) {
                return self.give(Row { at: first, is_lone: step == 0 }, [one, from(position)], len);
            }
            for (at, weight) in (0..len).map(|i| (run.at(i), from(position + i))) {
                if self.scalars.binary_search(&at).is_ok() {
                    self.give(Row::lone(at), [one, weight], 1);
                } else {
                    self.in_memory[at] = true;
                    pairs.push([self.offset + at, weight.at]);
                }
            }
        });
        self.scatter(&pairs);
    }

    /// Whether some results receive nothing but these gifts, and each of those is for them all.
    fn are_whole(&self, gifts: &[Gift], results: &Range<usize>) -> bool {
        gifts.iter().all(|gift| gift.target() == *results) && !self.in_memory[results.clone()].contains(&true)
    }

    /// Adds up the gifts to some results, and says where their adjoints are unless they have none.
    fn settle(&mut self, gifts: Vec<Gift>, results: Range<usize>) -> Option<Row> {
        let home = Row { at: self.offset + results.start, is_lone: results.len() == 1 };
        if !self.are_whole(&gifts, &results) {
            self.settle_in_memory(gifts, results);
            return Some(home);
        }
        let mut terms: Vec<_> = gifts.iter().map(|gift| gift.terms).collect();
        let plain = terms.iter().enumerate().find_map(|(k, own)| Some((k, self.as_plain(own, results.len())?)));
        let start = plain.map(|(k, row)| (terms.remove(k), row).1);
        if terms.is_empty() {
            return start;
        }
        self.add(home, start.unwrap_or(Row::lone(self.units.zero)), &terms);
        Some(home)
    }

    /// The row that a product is, if it has `len` numbers and its other factor is 1.
    fn as_plain(&self, &Product { factors: [a, b], len: own }: &Product, len: usize) -> Option<Row> {
        [[a, b], [b, a]].into_iter().find(|[unit, _]| own == len && unit.at == self.units.one).map(|[_, row]| row)
    }

    /// If the gifts to a position are for pieces that follow each other, those are written in order, each over the excess of
    /// the one before.
    fn settle_position(&mut self, given: usize) {
        let mut gifts = self.take_gifts(0);
        let pieces = by_target(&mut gifts).map(|own| (own, own[0].target()));
        let end = pieces.clone().try_fold(0, |end, (_, target)| (target.start == end).then_some(target.end));
        if end != Some(given) || self.in_memory[..given].contains(&true) {
            drop(pieces);
            return self.settle_in_memory(gifts, 0..given);
        }
        for (own, Range { start, end }) in pieces {
            let home = Row { at: self.offset + start, is_lone: end - start == 1 };
            if let Some(found) = self.settle(own.to_vec(), start..end).filter(|&found| found != home) {
                let copy = Product { factors: [Row::lone(self.units.one), found], len: end - start };
                self.add(home, Row::lone(self.units.zero), &[copy]);
            }
        }
    }

    fn settle_in_memory(&mut self, gifts: Vec<Gift>, results: Range<usize>) {
        self.in_memory[results].fill(true);
        self.add_in_memory(gifts);
    }

    fn add_in_memory(&mut self, mut gifts: Vec<Gift>) {
        let mut pairs = Vec::new();
        for own in by_target(&mut gifts) {
            let (home, terms) =
                (Row { at: self.offset + own[0].to.at, ..own[0].to }, own.iter().map(|gift| gift.terms));
            self.in_memory[own[0].target()].fill(true);
            let len = own[0].terms.len;
            match self.as_plain(&own[0].terms, len).filter(|_| own.len() == 1 && home.is_lone) {
                Some(row) if len == 1 => pairs.push([home.at, row.at]),
                Some(row) => self.code.add_total(home.at, row, len),
                None => self.add(home, home, &terms.collect::<Vec<_>>()),
            }
        }
        self.scatter(&pairs);
    }

    /// Adds the number at the second address of each pair to that at the first. A few join the scalars around them.
    fn scatter(&mut self, pairs: &[[usize; 2]]) {
        if pairs.len() >= VECTOR {
            return self.code.scatter(pairs);
        }
        pairs.iter().for_each(|&[to, from]| self.code.scalar(to, [from, self.units.one, to]));
    }

    /// Writes `start` plus the terms.
    fn add(&mut self, home: Row, mut start: Row, terms: &[Product]) {
        if home.is_lone {
            return self.code.sum(home.at, start.at, terms);
        }
        for &Product { factors: [a, b], len } in terms {
            self.code.multiply_add(home.at, [a, b, start], len);
            start = home;
        }
    }
}
