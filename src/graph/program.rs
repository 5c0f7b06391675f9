//! A sum of terms and its gradient, ready to run many times.

use super::Places;
use super::pull::{Pull, Receiver};
use super::scalars::{self, Backward, Forward};
use super::step::{Frame, Step};
use super::tiles::{Loop, Seed, store};
use super::vectors::{Call, LANES, Pass, Row, are_within, multiply_add};
use crate::engine::{Arena, Ledger, filled_vec};
use crate::simd::{LINE, line_start};
use crate::{Result, simd};
use std::ops::Range;

/// A piece of the way forward.
#[repr(u8)]
pub(super) enum Task {
    Scalars(Vec<Forward>),
    Gather {
        places: Places,
        out: usize,
    },
    MultiplyAdd {
        operands: [Row; 3],
        out: usize,
        len: usize,
    },
    /// It writes `size` numbers.
    Call {
        call: Call,
        size: usize,
        is_term: bool,
    },
    /// Numbers that are terms of the total.
    Total(Range<usize>),
    /// Numbers that must lie between two ends.
    Within(Range<usize>, [f64; 2]),
    /// Any other step of one tile, with the number of the pull that it leaves.
    Short(Box<Step>, usize),
    /// A step of many tiles.
    Long(Box<Step>),
}

/// A piece of the way back.
#[repr(u8)]
pub(super) enum Return {
    Scalars(Vec<Backward>),
    Pass(Pass),
    /// Adds the adjoints from some address on to those at the places.
    Scatter {
        places: Places,
        from: usize,
    },
    Short(Box<Step>, usize),
    /// The results of a long step, and the loop that computes its slopes.
    Long(Range<usize>, Box<Loop>),
}

/// Its numbers are the position, and then the constants and results of each task.
#[derive(Default)]
pub(crate) struct Program {
    pub(super) given: usize,
    /// Each with its address.
    pub(super) constants: Vec<(usize, f64)>,
    pub(super) tasks: Vec<Task>,
    /// Steps of one tile that have no task, and whose results are added up.
    pub(super) terms: Vec<Step>,
    /// Longer ones, each fused with the steps that only it reads.
    pub(super) loops: Vec<Loop>,
    pub(super) returns: Vec<Return>,
    /// How many numbers it has, how many of the first of those have adjoints, and how many tasks leave a pull.
    pub(super) len: usize,
    pub(super) adjoints: usize,
    pub(super) pulls: usize,
}

/// The memory that one run of a program needs.
pub(crate) struct Workspace {
    values: Vec<f64>,
    adjoints: Vec<f64>,
    scratch: Vec<f64>,
    /// Its spare capacity is where the arena starts.
    memory: Vec<u8>,
}

impl Workspace {
    /// The gradient from the last run, followed by other numbers.
    pub fn gradient(&self) -> &[f64] {
        &self.adjoints[line_start(&self.adjoints)..]
    }
}

/// About `rows` random rows of each loop that has one of the `lengths`.
pub(crate) struct Subsample<'s> {
    pub lengths: &'s [usize],
    pub rows: usize,
    pub key: crate::Key,
}

impl Program {
    pub fn workspace(&self) -> Result<Workspace> {
        let (mut values, memory) = (filled_vec(self.len + LINE / 8, 0.0)?, Vec::with_capacity(128 << 10));
        let start = line_start(&values);
        self.constants.iter().for_each(|&(at, number)| values[start + at] = number);
        let adjoints = filled_vec(self.adjoints.max(self.given) + LANES + LINE / 8, 0.0)?;
        Ok(Workspace { values, adjoints, scratch: Vec::new(), memory })
    }

    /// The total at a position. It is NaN if a guard fails.
    pub fn run(&self, position: &[f64], workspace: &mut Workspace, wants_pull: bool) -> Result<f64> {
        self.run_on(position, workspace, wants_pull, None)
    }

    /// [`run`](Self::run), or an unbiased estimate of it from a subsample.
    pub fn run_on(
        &self,
        position: &[f64],
        workspace: &mut Workspace,
        wants_pull: bool,
        subsample: Option<&Subsample<'_>>,
    ) -> Result<f64> {
        let Workspace { values, adjoints, scratch, memory } = workspace;
        let [values, adjoints] = [values, adjoints].map(|own| {
            let start = line_start(own);
            &mut own[start..]
        });
        values[..self.given].copy_from_slice(position);
        if wants_pull {
            adjoints.fill(0.0);
        }
        Arena::within(
            memory.spare_capacity_mut(),
            #[inline(always)]
            |arena| {
                let (mut values, pulls) = (Ledger::new(values), arena.defaults(self.pulls));
                let mut total = simd::dispatch(
                    &mut values,
                    #[inline(always)]
                    |values| self.forward(values, pulls, wants_pull, arena),
                )?;
                let stored = values.written(self.len);
                if total.is_nan() {
                    return Ok(total);
                }
                for step in &self.terms {
                    total += short_term(step, stored, wants_pull.then_some(adjoints), arena)?;
                }
                for (number, own) in (0..).zip(&self.loops) {
                    let seed = if wants_pull { Seed::Terms } else { Seed::Nothing };
                    total += match subsample.filter(|some| some.lengths.contains(&own.rows) && some.rows < own.rows) {
                        Some(some) => own.estimate(stored, seed, adjoints, some.rows, some.key.child(number))?,
                        None => own.run(stored, seed, adjoints, scratch)?,
                    };
                }
                if wants_pull && total.is_finite() {
                    simd::dispatch(
                        adjoints,
                        #[inline(always)]
                        |adjoints| self.backward(stored, adjoints, pulls, scratch, arena),
                    )?;
                }
                Ok(total)
            },
        )
    }

    /// Runs the tasks, and gives the sum of the terms among them.
    #[inline(always)]
    fn forward<'t>(
        &'t self,
        values: &mut Ledger<'t>,
        pulls: &mut [Pull<'t>],
        wants_pull: bool,
        arena: &'t Arena,
    ) -> Result<f64> {
        let mut total = 0.0;
        for task in &self.tasks {
            match *task {
                Task::Scalars(ref list) => scalars::forward(list, values),
                Task::Gather { ref places, out } => {
                    let (stored, out) = values.split(out, places.len() + LANES);
                    places.spell(stored, 0..places.len(), out);
                }
                Task::MultiplyAdd { ref operands, out, len } => {
                    let (stored, out) = values.split(out, len);
                    multiply_add(operands, stored, out);
                }
                Task::Call { ref call, size, is_term } => {
                    let (stored, out) = values.split(call.out, size);
                    call.run(stored, out, wants_pull, arena);
                    if is_term {
                        total += simd::sum(&out[..call.len]);
                    }
                }
                Task::Total(ref range) => total += simd::sum(&values.written(range.end)[range.clone()]),
                Task::Within(ref range, ends) => {
                    if !are_within(&values.written(range.end)[range.clone()], ends) {
                        return Ok(f64::NAN);
                    }
                }
                Task::Short(ref step, pull) => short_step(step, values, wants_pull, &mut pulls[pull], arena)?,
                Task::Long(ref step) => {
                    let (stored, out) = values.split(step.start, step.results().len());
                    store(step, stored, out)?;
                }
            }
        }
        Ok(total)
    }

    #[inline(always)]
    fn backward<'t>(
        &self,
        stored: &[f64],
        adjoints: &mut [f64],
        pulls: &mut [Pull<'t>],
        scratch: &mut Vec<f64>,
        arena: &'t Arena,
    ) -> Result<()> {
        for own in &self.returns {
            match *own {
                Return::Scalars(ref list) => scalars::backward(list, stored, adjoints),
                Return::Pass(ref pass) => pass.run(stored, adjoints),
                Return::Scatter { ref places, from } => {
                    let (earlier, own) = adjoints.split_at_mut(from);
                    places.add(0, &own[..places.len()], earlier, 0);
                }
                Return::Short(ref step, pull) => short_pull(step, &mut pulls[pull], adjoints, arena)?,
                Return::Long(ref results, ref way_back) => {
                    let (earlier, own) = adjoints[..results.end].split_at_mut(results.start);
                    way_back.run(stored, Seed::Adjoint(own), earlier, scratch)?;
                }
            }
        }
        Ok(())
    }
}

#[inline(never)]
fn short_step<'t>(
    step: &'t Step,
    values: &mut Ledger<'t>,
    wants_pull: bool,
    pull: &mut Pull<'t>,
    arena: &'t Arena,
) -> Result<()> {
    let (stored, out) = values.split(step.start, step.results().len());
    out.copy_from_slice(step.run(&whole(arena, stored, step, wants_pull), pull)?);
    Ok(())
}

#[inline(never)]
fn short_pull<'t>(step: &Step, pull: &mut Pull<'t>, adjoints: &mut [f64], arena: &'t Arena) -> Result<()> {
    // The pull may keep these, and a later pass of whole vectors may write beside its row.
    let own = arena.blank(step.results().len()).copy(&adjoints[step.start..]).into_slice();
    pull.run(Some(own), &mut receiver(arena, step, adjoints))
}

/// The sum of a step's results. Its gradient is added to any `adjoints`.
#[inline(never)]
fn short_term(step: &Step, stored: &[f64], adjoints: Option<&mut [f64]>, arena: &Arena) -> Result<f64> {
    arena.nested(|arena| {
        let mut pull = Pull::Nothing;
        let total = simd::sum(step.run(&whole(arena, stored, step, adjoints.is_some()), &mut pull)?);
        adjoints.map_or(Ok(()), |adjoints| pull.run(None, &mut receiver(arena, step, adjoints)))?;
        Ok(total)
    })
}

/// The frame for all of a step's rows.
#[inline(always)]
fn whole<'t>(arena: &'t Arena, stored: &'t [f64], step: &Step, wants_pull: bool) -> Frame<'t, 't> {
    Frame { arena, stored, locals: &[], rows: 0..step.rows, wants_pull, known: None }
}

#[inline(always)]
fn receiver<'r, 't>(arena: &'t Arena, step: &'r Step, sums: &'r mut [f64]) -> Receiver<'r, 't> {
    Receiver { arena, inputs: &step.inputs, rows: 0..step.rows, sums, bases: &[], locals: &mut [] }
}
