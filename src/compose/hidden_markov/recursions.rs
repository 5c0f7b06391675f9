//! The forward and backward recursions over one block (Rabiner, 1989), in either of two kinds of arithmetic.
//!
//! Logarithms are always right, and are what passes from block to block. But they take an exponential and a logarithm for
//! each state at each step. Plain probabilities that are rescaled at each step lose a state once its share underflows,
//! which cannot matter if others reach it again at once. So a block tries those first, and starts again on logarithms if
//! a coming state's probability falls below [`LEAST_PLAIN`].

use super::blocks::Block;
use crate::column::Column;
use crate::linalg::add_scaled;
use crate::math::{Lane, exp, exp_of_negative, ln, ln_normal};
use crate::simd::{dispatch, map_in_place};
use std::ops::Range;

const LEAST_PLAIN: f64 = 1e-100;

/// A path's transition matrix.
#[derive(Clone, Copy)]
pub(super) struct Moves<'m> {
    pub probs: &'m [f64],
    pub logs: &'m [f64],
}

/// The logarithm of a product, in which a probability of 0 silences even an infinite density.
#[inline(always)]
pub(super) fn log_times(a: f64, b: f64) -> f64 {
    if a.is_infinite() & (a == -b) { f64::NEG_INFINITY } else { a + b }
}

/// The logarithm of a quotient, which is 1 even if both parts are 0 or infinite.
#[inline(always)]
pub(super) fn log_over(a: f64, b: f64) -> f64 {
    if a == b { 0.0 } else { a - b }
}

/// e to the `log`, or 0 where that would be subnormal, which takes the processor many times longer.
#[inline(always)]
fn exp_or_zero(log: f64) -> f64 {
    exp(Lane(greater(log, -700.0))).0 * f64::from(log > -700.0)
}

/// Σ `term(i)`, without the addition to 0 that each step would wait for.
#[inline(always)]
fn sum(count: usize, term: impl Fn(usize) -> f64) -> f64 {
    (1..count).fold(term(0), |sum, i| sum + term(i))
}

/// Normalises weights that are held as `logs`, and writes the logarithms of their product with a matrix. `place(i, j)` is
/// where the entry from weight i to result j lies. It gives the greatest of the logs, and the weights' sum over that one.
#[inline(always)]
fn carry_logs(
    logs: &[f64],
    moves: Moves<'_>,
    place: impl Fn(usize, usize) -> usize,
    shares: &mut [f64],
    out: &mut [f64],
) -> [f64; 2] {
    let (states, peak) = (logs.len(), logs[1..].iter().copied().fold(logs[0], greater));
    for i in 0..states {
        // The floor is far below any sum that is kept, and spares the slow arithmetic of subnormal numbers.
        shares[i] = exp_of_negative(Lane(greater(log_over(logs[i], peak), -300.0))).0;
    }
    let total = sum(states, |i| shares[i]);
    for (j, out) in out[..states].iter_mut().enumerate() {
        let (mut offset, mut reached) = (0.0, sum(states, |i| shares[i] * moves.probs[place(i, j)]));
        if reached < LEAST_PLAIN {
            // Shares below the floor may be all that reach this state, so its terms are measured against their own peak.
            let term = |i: usize| log_over(logs[i], peak) + moves.logs[place(i, j)];
            offset = (1..states).fold(term(0), |most, i| greater(most, term(i)));
            let is_alone = (0..states).filter(|&i| term(i) - offset > -45.0).count() <= 1;
            reached = if is_alone { 1.0 } else { sum(states, |i| exp(term(i) - offset)) };
        }
        *out = offset + ln_normal(Lane(reached / total)).0;
    }
    [peak, total]
}

/// The greater number, or NaN if either is.
#[inline(always)]
pub(super) fn greater(a: f64, b: f64) -> f64 {
    if (b > a) | b.is_nan() { b } else { a }
}

/// The numbers of one block. Those for each state and step lie as a [`Block`]'s do.
pub(super) struct Recursions<'t> {
    states: usize,
    len: usize,
    /// Whether the latest path was filtered on plain probabilities.
    is_plain: bool,
    /// The emissions' log-densities. At a path's first step they include the initial probabilities.
    logs: &'t mut [f64],
    /// The greatest of those at each step, and each density over that one.
    peaks: &'t mut [f64],
    odds: &'t mut [f64],
    /// The probabilities given the steps so far, which lie step by step. As logarithms, they are not yet normalised.
    filtered: &'t mut [f64],
    /// Each step's density given the earlier ones, over e to its peak.
    totals: &'t mut [f64],
    /// Room for a number for each state.
    later: &'t mut [f64],
    shares: &'t mut [f64],
}

/// Runs `body(states)` with a small count as a constant, so that its loops unroll.
#[inline(always)]
fn unrolled<R>(states: usize, body: impl FnOnce(usize) -> R) -> R {
    match states {
        2 => body(2),
        3 => body(3),
        4 => body(4),
        _ => body(states),
    }
}

impl<'t> Recursions<'t> {
    /// Room for blocks of up to `most` steps, from the tile of this column.
    #[inline]
    pub fn new(tile: Column<'t>, states: usize, most: usize) -> Self {
        let [logs, odds, filtered] = [0; 3].map(|_| tile.scratch(states * most));
        let [peaks, totals, later, shares] = [most, most, states, states].map(|len| tile.scratch(len));
        Self { states, len: 0, is_plain: true, logs, peaks, odds, filtered, totals, later, shares }
    }

    /// Takes in the emissions' log-densities. `log_initial` gives those of a row's first state.
    #[inline]
    pub fn load<'i>(&mut self, block: &Block, logs: &[f64], log_initial: impl Fn(usize) -> &'i [f64]) {
        let len = block.len();
        let (own, odds) = (&mut self.logs[..self.states * len], &mut self.odds[..self.states * len]);
        self.len = len;
        own.copy_from_slice(&logs[..own.len()]);
        for (row, places) in block.paths().filter(|_| block.steps.start == 0) {
            for (own, &log) in own[places.start..].iter_mut().step_by(len).zip(log_initial(row)) {
                *own = log_times(*own, log);
            }
        }
        let peaks = &mut self.peaks[..len];
        peaks.fill(f64::NEG_INFINITY);
        dispatch(
            odds,
            #[inline(always)]
            |odds| {
                for logs in own.chunks_exact(len) {
                    peaks.iter_mut().zip(logs).for_each(|(peak, &log)| *peak = greater(*peak, log));
                }
                for (odds, logs) in odds.chunks_exact_mut(len).zip(own.chunks_exact(len)) {
                    for ((odds, &log), &peak) in odds.iter_mut().zip(logs).zip(&*peaks) {
                        *odds = if log < peak { log - peak } else { 0.0 };
                    }
                }
            },
        );
        map_in_place(
            odds,
            #[inline(always)]
            |log| exp_of_negative(Lane(log)).0,
        );
    }

    /// Filters one path's `places`. `coming` holds the log-probabilities of the next state, or zeros at the path's start.
    #[inline]
    pub fn forward(&mut self, places: Range<usize>, moves: Moves<'_>, coming: &mut [f64]) {
        self.later.iter_mut().zip(&*coming).for_each(|(own, &log)| *own = if log == 0.0 { 1.0 } else { exp(log) });
        self.is_plain = self.forward_plainly(places.clone(), moves.probs);
        if self.is_plain {
            coming.iter_mut().zip(&*self.later).for_each(|(log, &own)| *log = ln(own));
        } else {
            self.forward_in_logs(places, moves, coming);
        }
    }

    /// Carries [`later`](Self::later) forward, and says whether it stayed large enough.
    #[inline]
    fn forward_plainly(&mut self, places: Range<usize>, transition: &[f64]) -> bool {
        unrolled(
            self.states,
            #[inline(always)]
            |states| {
                let (coming, transition) = (&mut self.later[..states], &transition[..states * states]);
                let is_safe = |coming: &[f64]| coming.iter().all(|&own| own >= LEAST_PLAIN);
                for at in places {
                    if !is_safe(coming) {
                        return false;
                    }
                    let own = &mut self.filtered[at * states..][..states];
                    for j in 0..states {
                        own[j] = coming[j] * self.odds[j * self.len + at];
                    }
                    self.totals[at] = sum(states, |j| own[j]);
                    let inverse = 1.0 / self.totals[at];
                    own.iter_mut().for_each(|own| *own *= inverse);
                    for j in 0..states {
                        coming[j] = sum(states, |i| own[i] * transition[i * states + j]);
                    }
                }
                is_safe(coming)
            },
        )
    }

    #[inline]
    fn forward_in_logs(&mut self, places: Range<usize>, moves: Moves<'_>, coming: &mut [f64]) {
        dispatch(
            coming,
            #[inline(always)]
            |coming| {
                unrolled(
                    self.states,
                    #[inline(always)]
                    |states| {
                        let (coming, shares) = (&mut coming[..states], &mut self.shares[..states]);
                        let moves =
                            Moves { probs: &moves.probs[..states * states], logs: &moves.logs[..states * states] };
                        for at in places {
                            let own = &mut self.filtered[at * states..][..states];
                            for j in 0..states {
                                own[j] = log_times(coming[j], self.logs[j * self.len + at]);
                            }
                            [self.peaks[at], self.totals[at]] =
                                carry_logs(own, moves, |i, j| i * states + j, shares, coming);
                        }
                    },
                );
            },
        );
    }

    /// The log-density of each step given the earlier ones, once every path is filtered. It uses up the totals.
    #[inline]
    pub fn log_probs(&mut self) -> &[f64] {
        let logs = &mut self.totals[..self.len];
        map_in_place(
            logs,
            #[inline(always)]
            |total| ln(Lane(total)).0,
        );
        logs.iter_mut().zip(&*self.peaks).for_each(|(log, peak)| *log += peak);
        logs
    }

    /// Goes back over a filtered block of one path, and replaces the emissions' `logs` by the probabilities of the states
    /// given the whole path, which are the slopes in them.
    #[inline]
    pub fn backward(&mut self, moves: Moves<'_>, logs: &mut [f64], back: &mut Backward<'_>) {
        // Only the path's first block leaves the right slopes in the initial probabilities, and it comes last.
        for (i, slope) in back.by_initial.iter_mut().enumerate() {
            *slope = logs[i * self.len] - self.peaks[0] - ln(self.totals[0]);
        }
        if self.is_plain {
            back.evidence.iter_mut().for_each(|own| *own = exp(*own));
            self.backward_plainly(moves.probs, logs, back);
            back.evidence.iter_mut().chain(&mut *self.later).for_each(|own| *own = ln(*own));
        } else {
            self.backward_in_logs(moves, logs, back);
        }
        for (slope, &later) in back.by_initial.iter_mut().zip(&*self.later) {
            *slope = exp(*slope + later);
        }
    }

    #[inline]
    fn backward_plainly(&mut self, transition: &[f64], out: &mut [f64], back: &mut Backward<'_>) {
        unrolled(
            self.states,
            #[inline(always)]
            |states| {
                let (later, evidence) = (&mut self.later[..states], &mut back.evidence[..states]);
                let transition = &transition[..states * states];
                for at in (0..self.len).rev() {
                    let own = &self.filtered[at * states..][..states];
                    if std::mem::take(&mut back.is_at_end) {
                        later.fill(1.0);
                    } else {
                        for i in 0..states {
                            later[i] = sum(states, |j| transition[i * states + j] * evidence[j]);
                        }
                        for (sums, &own) in back.by_transition.chunks_exact_mut(states).zip(own) {
                            add_scaled(sums, own, evidence);
                        }
                    }
                    let inverse = 1.0 / self.totals[at];
                    for i in 0..states {
                        out[i * self.len + at] = own[i] * later[i];
                        evidence[i] = self.odds[i * self.len + at] * inverse * later[i];
                    }
                }
            },
        );
    }

    #[inline]
    fn backward_in_logs(&mut self, moves: Moves<'_>, out: &mut [f64], back: &mut Backward<'_>) {
        let (states, len) = (self.states, self.len);
        dispatch(
            out,
            #[inline(always)]
            |out| {
                for at in (0..len).rev() {
                    let log_total = self.peaks[at] + ln_normal(Lane(self.totals[at])).0;
                    let (own, evidence) = (&mut self.filtered[at * states..][..states], &mut *back.evidence);
                    own.iter_mut().for_each(|own| *own = log_over(*own, log_total));
                    if std::mem::take(&mut back.is_at_end) {
                        self.later.fill(0.0);
                    } else {
                        let [peak, total] = carry_logs(evidence, moves, |j, i| i * states + j, self.shares, self.later);
                        let scale = peak + ln_normal(Lane(total)).0;
                        self.later.iter_mut().for_each(|later| *later += scale);
                        for (sums, &own) in back.by_transition.chunks_exact_mut(states).zip(&*own) {
                            for (sum, &later) in sums.iter_mut().zip(&*evidence) {
                                *sum += exp_or_zero(log_times(own, later));
                            }
                        }
                    }
                    for i in 0..states {
                        out[i * len + at] = log_times(own[i], self.later[i]);
                        evidence[i] = log_times(log_over(self.logs[i * len + at], log_total), self.later[i]);
                    }
                }
            },
        );
        map_in_place(&mut out[..states * len], exp_or_zero);
    }
}

/// What the backward recursion carries from one block to the one before.
pub(super) struct Backward<'b> {
    pub is_at_end: bool,
    /// The logarithm of the log-density's slope in the probability of each state of the later step, given those before it.
    pub evidence: &'b mut [f64],
    /// The slopes in the chain's probabilities. They are empty if they are not wanted.
    pub by_initial: &'b mut [f64],
    pub by_transition: &'b mut [f64],
}
