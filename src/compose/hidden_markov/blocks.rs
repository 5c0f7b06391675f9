//! Scoring the emissions a block of steps at a time, so that a long path's terms and their slopes stay in the cache.

use super::emissions::FIRST;
use super::series::Series;
use crate::column::{Column, Numbers};
use crate::linalg::add_scaled;
use crate::{Float, Result};
use std::ops::Range;

/// The most steps in a block. Results depend on this number.
pub(super) const BLOCK: usize = 512;

/// Some steps of one path, or all the steps of several. A block's numbers lie state by state, and then path by path.
#[derive(Clone)]
pub(super) struct Block {
    pub rows: Range<usize>,
    pub steps: Range<usize>,
}

impl Block {
    /// The blocks of one path.
    pub fn of_row(row: usize, steps: usize) -> impl DoubleEndedIterator<Item = Self> {
        let block = move |start: usize| Self { rows: row..row + 1, steps: start..steps.min(start + BLOCK) };
        (0..steps).step_by(BLOCK).map(block)
    }

    /// The blocks of every path. Short paths share one, to share the time that it takes to call the emission.
    pub fn all(rows: usize, steps: usize) -> impl Iterator<Item = Self> {
        let together = (BLOCK / steps).max(1);
        (0..rows).step_by(together).flat_map(move |first| {
            Self::of_row(first, steps).map(move |own| Self { rows: first..rows.min(first + together), ..own })
        })
    }

    pub fn len(&self) -> usize {
        self.rows.len() * self.steps.len()
    }

    /// Each path's row, and its places among one state's numbers.
    pub fn paths(&self) -> impl Iterator<Item = (usize, Range<usize>)> + use<> {
        let len = self.steps.len();
        self.rows.clone().enumerate().map(move |(i, row)| (row, i * len..(i + 1) * len))
    }
}

impl<T: Float> Series<'_, '_, T> {
    /// Writes the log-density of each step of a block in each state.
    pub fn score(&self, block: &Block, logs: &mut [f64]) -> Result<()> {
        self.tape().aside(self.inputs, |tape, inputs| {
            let (x, slots) = inputs.split_last().expect("the path is an input");
            let rows = tape.arena.list(if block.rows.len() == 1 { 1 } else { block.len() }, |_| block.rows.start);
            block.paths().skip(1).for_each(|(row, places)| rows[places].fill(row));
            let paths = x.pick(tape.arena.list(block.rows.len(), |i| block.rows.start + i));
            let numbers = paths.slice(self.numbers_of(block));
            let values = numbers.values::<f64>([block.rows.len(), numbers.width()]);
            let x = tape.column(values, [block.len(), self.law.width()]);
            copy_terms(self.law.emissions.log_probs(Column::pick_each(tape, slots, rows), x)?, block.len(), logs);
            Ok(())
        })
    }

    /// Scores a block of one path into `logs`, which `weigh` replaces by their slopes. Those pass back through the
    /// emission, and are added to each input's `slopes` for that path. An input that is not tracked has none.
    pub fn pull(
        &self,
        block: &Block,
        logs: &mut [f64],
        weigh: &mut dyn FnMut(&mut [f64]),
        slopes: &mut [&mut [f64]],
    ) -> Result<()> {
        let (row, last, len) = (block.rows.start, self.inputs.len() - 1, block.len());
        let part = |i: usize| if i == last { self.numbers_of(block) } else { 0..self.inputs[i].width() };
        self.tape().aside(self.inputs, |tape, inputs| {
            let own = tape.arena.list(inputs.len(), |i| {
                if i < FIRST || inputs[i].rows() == 0 {
                    return inputs[i].pick(tape.arena.put([row]));
                }
                let shape = if i == last { [len, self.law.width()] } else { [1, inputs[i].width()] };
                tape.input(Numbers::Double(&inputs[i].lines().row(row)[part(i)]), shape, self.inputs[i].is_tracked())
            });
            let terms = self.law.emissions.log_probs(&own[..last], own[last])?;
            copy_terms(terms, len, logs);
            weigh(logs);
            for (term, weights) in terms.iter().zip(logs.chunks_exact(len)) {
                term.receive([len, 1], tape.arena.blank(len).copy(weights).into_slice());
            }
            tape.sweep();
            for (i, input) in own.iter().enumerate().filter(|(_, input)| input.is_tracked()) {
                if let Some(adjoint) = input.take_adjoint() {
                    let start = row * self.inputs[i].width() + part(i).start;
                    add_scaled(&mut slopes[i][start..], 1.0, adjoint.values(input.shape()));
                }
            }
            Ok(())
        })
    }

    /// Where a block's steps lie among a path's numbers.
    fn numbers_of(&self, block: &Block) -> Range<usize> {
        block.steps.start * self.law.width()..block.steps.end * self.law.width()
    }
}

#[inline]
fn copy_terms(terms: &[Column<'_>], len: usize, logs: &mut [f64]) {
    terms.iter().zip(logs.chunks_exact_mut(len)).for_each(|(term, out)| out.copy_from_slice(term.values([len, 1])));
}
