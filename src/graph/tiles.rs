//! Runs steps that have many rows, a tile at a time.
//!
//! The rows are cut into parts of a fixed length, each with adjoints of its own that are added up in order. So no result
//! depends on the threads.

use super::pull::{Pull, Receiver};
use super::step::{Frame, Source, Step};
use crate::engine::{Arena, add_each, try_chunks};
use crate::plan::Effort;
use crate::simd;
use crate::{Key, Result};
use rand::RngExt;
use std::ops::Range;

/// The least work in a part, in nanoseconds, and the most parts.
const PART_COST: usize = 100_000;
const MOST_PARTS: usize = 64;
/// A subsample takes this many neighbouring rows together, which keeps its loops on vectors.
const BLOCK: usize = 32;

/// Writes a step's results.
pub(super) fn store(step: &Step, stored: &[f64], out: &mut [f64]) -> Result<()> {
    let (effort, width) = (step.effort(), step.width);
    try_chunks(out, effort.tile_len() * width, effort.cost.div_ceil(width), |first, out| {
        Arena::with(|arena| {
            (first..).zip(out.chunks_mut(effort.tile_len() * width)).try_for_each(|(tile, out)| {
                let rows = tile * effort.tile_len()..tile * effort.tile_len() + out.len() / width;
                arena.nested(|arena| {
                    let frame = Frame { arena, stored, locals: &[], rows, wants_pull: false, known: None };
                    out.copy_from_slice(step.run(&frame, &mut Pull::Nothing)?);
                    Ok(())
                })
            })
        })
    })
}

/// Steps with the same number of rows, which run together on each tile. Each comes with whether its results are terms of
/// the total.
pub(super) struct Loop {
    members: Vec<(Step, bool)>,
    pub rows: usize,
    cost: usize,
    tile: usize,
    part: usize,
    /// For each part, the addresses that each input of each member reads. A lone part needs none.
    windows: Vec<Vec<Range<usize>>>,
    /// The most addresses that one part reads.
    reach: usize,
}

/// What the adjoint of a loop's results is.
#[derive(Clone, Copy)]
pub(super) enum Seed<'s> {
    /// No gradient is wanted.
    Nothing,
    Terms,
    /// The last member's results are stored, and have this adjoint.
    Adjoint(&'s [f64]),
}

impl Loop {
    pub fn new(members: Vec<(Step, bool)>) -> Self {
        let efforts = || members.iter().map(|(step, _)| step.effort());
        let (rows, cost) = (members[0].0.rows, efforts().fold(Effort::of(0), Effort::and).cost);
        let tile = efforts().map(Effort::tile_len).min().unwrap_or(1);
        let mut part = (PART_COST / cost).max(rows / MOST_PARTS).max(1).next_multiple_of(tile);
        while part < rows {
            let windows = |first: usize| {
                let (own, inputs) = (first..rows.min(first + part), members.iter().flat_map(|(step, _)| &step.inputs));
                inputs
                    .map(
                        |input| {
                            if let Source::Stored = input.source { input.places.window(input.span(&own)) } else { 0..0 }
                        },
                    )
                    .collect()
            };
            let windows: Vec<Vec<_>> = (0..rows).step_by(part).map(windows).collect();
            let reach = windows.iter().map(|own| own.iter().map(Range::len).sum()).max().unwrap_or(0);
            // A part's own adjoints must be a small share of its work.
            if reach <= part * cost.max(4) {
                return Self { members, rows, cost, tile, part, windows, reach };
            }
            part *= 2;
        }
        Self { members, rows, cost, tile, part, windows: Vec::new(), reach: 0 }
    }

    /// Whether it runs on one thread, and so needs no scratch.
    #[inline]
    pub fn is_one_part(&self) -> bool {
        self.windows.is_empty()
    }

    /// The sum of the terms. Any gradient is added to `adjoints`. `scratch` keeps its memory from one run to the next.
    pub fn run(&self, stored: &[f64], seed: Seed<'_>, adjoints: &mut [f64], scratch: &mut Vec<f64>) -> Result<f64> {
        if self.is_one_part() {
            return self.run_part(0..self.rows, stored, seed, adjoints, &[]);
        }
        let reach = if let Seed::Nothing = seed { 0 } else { self.reach };
        // A part's total comes before its adjoints. The spare numbers keep two parts off one cache line.
        let pitch = 1 + reach + 16;
        scratch.resize(scratch.len().max(self.windows.len() * pitch), 0.0);
        let scratch = &mut scratch[..self.windows.len() * pitch];
        try_chunks(scratch, pitch, (self.part * self.cost).div_ceil(pitch), |first, run| {
            (first..).zip(run.chunks_exact_mut(pitch)).try_for_each(|(number, own)| {
                own.fill(0.0);
                let rows = number * self.part..self.rows.min((number + 1) * self.part);
                own[0] = self.run_part(rows, stored, seed, &mut own[1..], &self.windows[number])?;
                Ok(())
            })
        })?;
        for (own, windows) in scratch.chunks_exact(pitch).zip(&self.windows).filter(|_| reach > 0) {
            let mut sums = &own[1..];
            for window in windows.iter().filter(|window| !window.is_empty()) {
                add_each(
                    &mut adjoints[window.clone()],
                    sums.split_off(..window.len()).expect("the lengths were summed"),
                );
            }
        }
        Ok(scratch.iter().step_by(pitch).sum())
    }

    /// An unbiased estimate of [`run`](Self::run), from about `count` rows in random blocks.
    pub fn estimate(
        &self,
        stored: &[f64],
        seed: Seed<'_>,
        adjoints: &mut [f64],
        count: usize,
        key: Key,
    ) -> Result<f64> {
        let (blocks, mut rng) = (self.rows.div_ceil(BLOCK), key.rng());
        let scale = blocks as f64 / count.div_ceil(BLOCK) as f64;
        // The blocks add to the adjoints unscaled, so meanwhile those are held in the blocks' units.
        adjoints.iter_mut().for_each(|sum| *sum /= scale);
        let total = (0..count.div_ceil(BLOCK)).try_fold(0.0, |total, _| {
            let first = BLOCK * rng.random_range(0..blocks as u64) as usize;
            self.run_part(first..self.rows.min(first + BLOCK), stored, seed, adjoints, &[]).map(|own| total + own)
        })?;
        adjoints.iter_mut().for_each(|sum| *sum *= scale);
        Ok(total * scale)
    }

    fn run_part(
        &self,
        rows: Range<usize>,
        stored: &[f64],
        seed: Seed<'_>,
        sums: &mut [f64],
        windows: &[Range<usize>],
    ) -> Result<f64> {
        Arena::with(|arena| {
            let mut end = 0;
            let bases = arena.list(windows.len(), |k| {
                end += windows[k].len();
                windows[k].end.wrapping_sub(end)
            });
            rows.clone().step_by(self.tile).try_fold(0.0, |total, first| {
                let rows = first..rows.end.min(first + self.tile);
                Ok(total + arena.nested(|arena| self.run_tile(arena, rows, stored, seed, sums, bases))?)
            })
        })
    }

    fn run_tile<'t>(
        &'t self,
        arena: &'t Arena,
        rows: Range<usize>,
        stored: &'t [f64],
        seed: Seed<'t>,
        sums: &mut [f64],
        mut bases: &[usize],
    ) -> Result<f64> {
        let (count, mut total) = (self.members.len(), 0.0);
        let (locals, pulls) = (arena.list(count, |_| &[][..]), arena.defaults::<Pull<'t>>(count));
        let span = |step: &Step| rows.start * step.width..rows.end * step.width;
        for (number, (step, is_term)) in self.members.iter().enumerate() {
            let (known, wants_pull) = match seed {
                Seed::Adjoint(_) => (Some(&stored[step.start..][span(step)]), true),
                _ => (None, matches!(seed, Seed::Terms)),
            };
            let frame = Frame { arena, stored, locals, rows: rows.clone(), wants_pull, known };
            locals[number] = step.run(&frame, &mut pulls[number])?;
            total += if *is_term { simd::sum(locals[number]) } else { 0.0 };
        }
        if let Seed::Nothing = seed {
            return Ok(total);
        }
        let locals = arena.defaults(count);
        for (number, ((step, is_term), pull)) in self.members.iter().zip(pulls).enumerate().rev() {
            let own = bases.split_off(bases.len().saturating_sub(step.inputs.len())..).unwrap_or_default();
            let upstream = if let Seed::Adjoint(all) = seed { Some(&all[span(step)]) } else { locals[number] };
            if *is_term || upstream.is_some() {
                pull.run(
                    upstream,
                    &mut Receiver { arena, inputs: &step.inputs, rows: rows.clone(), sums, bases: own, locals },
                )?;
            }
        }
        Ok(total)
    }
}
