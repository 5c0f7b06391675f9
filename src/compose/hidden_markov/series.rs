//! What can be asked of the paths of one tile.

use super::blocks::{BLOCK, Block};
use super::chain::Chain;
use super::emissions::FIRST;
use super::law::HiddenMarkovLaw;
use super::recursions::{Backward, Moves, Recursions, log_times};
use crate::column::{Column, Lines, Tape};
use crate::linalg::add_scaled;
use crate::math::exp;
use crate::{Float, Result, simd};
use smallvec::SmallVec;

/// The first step of a path that is NaN or has probability 0.
#[derive(Clone, Copy)]
pub(super) struct Impossible {
    pub row: usize,
    pub step: usize,
}

/// Numbers for each path, unless one is impossible.
pub(super) type Answer<'t> = std::result::Result<Column<'t>, Impossible>;

pub(super) type Question<T> = for<'t> fn(&Series<'_, 't, T>) -> Result<Answer<'t>>;

pub(super) struct Series<'l, 't, T> {
    pub law: &'l HiddenMarkovLaw<T>,
    /// The slots with the chain's probabilities normalised, and then the paths.
    pub inputs: &'t [Column<'t>],
    pub rows: usize,
    pub log_initial: Lines<'t>,
    pub log_transition: Lines<'t>,
}

/// The results of the forward recursion.
struct Filtered<'t> {
    recursions: Recursions<'t>,
    /// Room for a block's emissions.
    logs: &'t mut [f64],
    log_probs: &'t mut [f64],
    /// For each path, the log-probabilities of the state that starts each block, and of the one after the last.
    starts: &'t mut [f64],
    impossible: Option<Impossible>,
}

impl<'l, 't, T: Float> Series<'l, 't, T> {
    pub fn new(law: &'l HiddenMarkovLaw<T>, slots: &[Column<'t>], x: Column<'t>) -> Self {
        let chain = Chain::new(slots);
        let given = x.tape().joined(&[&[chain.initial, chain.transition], &slots[FIRST..], &[x]]);
        let (inputs, logs) = (&*x.tape().arena.list(given.len(), |i| given[i].widened()), chain.logs());
        let (log_initial, log_transition) = (logs.initial.lines(), logs.transition.lines());
        Self { law, inputs, rows: Column::most_rows(inputs), log_initial, log_transition }
    }

    pub fn tape(&self) -> &'t Tape<'t> {
        self.inputs[0].tape()
    }

    pub fn scratch(&self, len: usize) -> &'t mut [f64] {
        self.inputs[0].scratch(len)
    }

    /// The most steps in one of these paths' blocks.
    pub fn block_len(&self) -> usize {
        BLOCK.min(self.rows * self.law.steps)
    }

    fn moves(&self, row: usize) -> Moves<'t> {
        Moves { probs: self.inputs[1].lines().row(row), logs: self.log_transition.row(row) }
    }

    /// Where the probabilities of the state at `step` of a path are in [`Filtered::starts`].
    fn start_of(&self, row: usize, step: usize) -> std::ops::Range<usize> {
        let first = (row * (self.law.steps.div_ceil(BLOCK) + 1) + step.div_ceil(BLOCK)) * self.law.states();
        first..first + self.law.states()
    }

    /// Filters each path of a block, from the probabilities at its start to those at its end.
    fn filter_block(&self, block: &Block, logs: &[f64], recursions: &mut Recursions<'_>, starts: &mut [f64]) {
        recursions.load(block, logs, |row| self.log_initial.row(row));
        for (row, places) in block.paths() {
            let end = self.start_of(row, block.steps.end);
            match block.steps.start {
                0 => starts[end.clone()].fill(0.0),
                step => starts.copy_within(self.start_of(row, step), end.start),
            }
            recursions.forward(places, self.moves(row), &mut starts[end]);
        }
    }

    fn filter(&self) -> Result<Filtered<'t>> {
        let (states, mut impossible) = (self.law.states(), None);
        let mut recursions = Recursions::new(self.inputs[0], states, self.block_len());
        let lengths = [states * self.block_len(), self.rows, self.start_of(self.rows, 0).start];
        let [logs, log_probs, starts] = lengths.map(|len| self.scratch(len));
        for block in Block::all(self.rows, self.law.steps) {
            self.score(&block, logs)?;
            self.filter_block(&block, logs, &mut recursions, starts);
            let all = recursions.log_probs();
            for (row, own) in block.paths().map(|(row, places)| (row, &all[places])) {
                let mut sum = simd::sum(own);
                if !sum.is_finite() {
                    sum = own.iter().copied().fold(0.0, log_times);
                    let found = own.iter().position(|&log| log.is_nan() || log == f64::NEG_INFINITY);
                    impossible = impossible.or(found.map(|at| Impossible { row, step: block.steps.start + at }));
                }
                log_probs[row] = log_times(log_probs[row], sum);
            }
        }
        Ok(Filtered { recursions, logs, log_probs, starts, impossible })
    }

    /// Filters a block of one path again, and replaces its emissions' `logs` by the probabilities of the states.
    fn smooth_block(
        &self,
        block: &Block,
        logs: &mut [f64],
        (recursions, starts): (&mut Recursions<'_>, &mut [f64]),
        back: &mut Backward<'_>,
    ) {
        self.filter_block(block, logs, recursions, starts);
        recursions.backward(self.moves(block.rows.start), logs, back);
    }

    /// The slopes are found at once, because a step on the tape may not keep the emission's law.
    pub fn log_prob(&self) -> Result<Column<'t>> {
        let Filtered { mut recursions, logs, log_probs, starts, .. } = self.filter()?;
        let (inputs, rows) = (self.inputs, self.rows);
        if !inputs.iter().any(|own| own.is_tracked()) {
            return Ok(self.tape().column(log_probs, [rows, 1]));
        }
        let widths: SmallVec<[_; 8]> =
            inputs.iter().map(|own| if own.is_tracked() { own.width() } else { 0 }).collect();
        let slopes = self.tape().arena.defaults::<&mut [f64]>(inputs.len());
        slopes.iter_mut().zip(&widths).for_each(|(own, width)| *own = self.scratch(rows * width));
        let evidence = self.scratch(self.law.states());
        let [of_initial, of_transition] = [0, 1].map(|i| std::mem::take(&mut slopes[i]));
        for row in (0..rows).filter(|&row| log_probs[row] > f64::NEG_INFINITY) {
            let [by_initial, by_transition] = [0, 1].map(|i| row * widths[i]..(row + 1) * widths[i]);
            let (by_initial, by_transition) = (&mut of_initial[by_initial], &mut of_transition[by_transition]);
            let mut back = Backward { is_at_end: true, evidence: &mut *evidence, by_initial, by_transition };
            for block in Block::of_row(row, self.law.steps).rev() {
                let weigh =
                    &mut |logs: &mut [f64]| self.smooth_block(&block, logs, (&mut recursions, starts), &mut back);
                self.pull(&block, logs, weigh, slopes)?;
            }
        }
        (slopes[0], slopes[1]) = (of_initial, of_transition);
        Ok(self.tape().step((&*log_probs, [rows, 1]), inputs, move |upstream| {
            for (row, &weight) in upstream.values::<f64>([rows, 1]).iter().enumerate().filter(|(_, own)| **own != 0.0) {
                for (input, slopes) in inputs.iter().zip(&*slopes) {
                    input.with_adjoint(|mut sums| add_scaled(sums.row(row), weight, &slopes[row * input.width()..]));
                }
            }
        }))
    }

    pub fn state_probabilities(&self) -> Result<Answer<'t>> {
        let Filtered { mut recursions, logs, starts, impossible, .. } = self.filter()?;
        if let Some(impossible) = impossible {
            return Ok(Err(impossible));
        }
        let (states, steps) = (self.law.states(), self.law.steps);
        let (all, evidence) = (self.scratch(self.rows * steps * states), self.scratch(states));
        for (row, out) in all.chunks_exact_mut(steps * states).enumerate() {
            let mut back =
                Backward { is_at_end: true, evidence: &mut *evidence, by_initial: &mut [], by_transition: &mut [] };
            for block in Block::of_row(row, steps).rev() {
                self.score(&block, logs)?;
                self.smooth_block(&block, logs, (&mut recursions, starts), &mut back);
                for (at, out) in
                    out[block.steps.start * states..].chunks_exact_mut(states).take(block.len()).enumerate()
                {
                    // Rounding builds up along the backward recursion, but mostly as a factor that the states share.
                    let total: f64 = (0..states).map(|state| logs[state * block.len() + at]).sum();
                    (0..states).for_each(|state| out[state] = logs[state * block.len() + at] / total);
                }
            }
        }
        Ok(Ok(self.tape().column(all, [self.rows, steps * states])))
    }

    /// The probabilities of the state after the last step.
    pub fn next_state(&self) -> Result<Answer<'t>> {
        let (Filtered { starts, impossible, .. }, states) = (self.filter()?, self.law.states());
        let all = self.scratch(self.rows * states);
        for (row, out) in all.chunks_exact_mut(states).enumerate() {
            out.iter_mut().zip(&starts[self.start_of(row, self.law.steps)]).for_each(|(out, &own)| *out = exp(own));
        }
        Ok(impossible.map_or(Ok(self.tape().column(all, [self.rows, states])), Err))
    }
}
