//! A sum of terms and its gradient, ready to run many times.

use super::pull::{Pull, Receiver};
use super::scalars::{self, Instruction};
use super::step::{Frame, Step};
use super::tiles::{Loop, Seed, store};
use crate::engine::{Arena, Ledger, filled_vec};
use crate::{Result, simd};

pub(super) enum Task {
    Scalars(Vec<Instruction>),
    /// A step of one tile, which keeps its slopes for the way back.
    Short(Step),
    /// A step of many tiles, and the loop that computes its slopes on the way back.
    Long(Step, Loop),
}

/// Its numbers are the position, then some constants, and then the results of each task.
pub(crate) struct Program {
    pub(super) given: usize,
    pub(super) constants: Vec<f64>,
    pub(super) tasks: Vec<Task>,
    /// The simplest terms, one number at a time: addresses to add up, and addresses whose numbers must lie between two ends.
    pub(super) summands: Vec<usize>,
    pub(super) limits: Vec<(usize, [f64; 2])>,
    /// Steps of one tile whose results are added up.
    pub(super) terms: Vec<Step>,
    /// Longer ones, each fused with the steps that only it reads.
    pub(super) loops: Vec<Loop>,
    pub(super) len: usize,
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
        &self.adjoints
    }
}

/// About `rows` random rows of each loop that has one of the `lengths`.
pub(crate) struct Subsample<'s> {
    pub lengths: &'s [usize],
    pub rows: usize,
    pub key: crate::Key,
}

/// What a task keeps for the way back.
#[derive(Default)]
struct Kept<'t> {
    slopes: &'t [[f64; 2]],
    pull: Pull<'t>,
}

impl Program {
    pub fn workspace(&self) -> Result<Workspace> {
        let (mut values, memory) = (filled_vec(self.len, 0.0)?, Vec::with_capacity(128 << 10));
        values[self.given..][..self.constants.len()].copy_from_slice(&self.constants);
        Ok(Workspace { values, adjoints: filled_vec(self.len, 0.0)?, scratch: Vec::new(), memory })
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
        values[..self.given].copy_from_slice(position);
        if wants_pull {
            adjoints.fill(0.0);
        }
        Arena::within(
            memory.spare_capacity_mut(),
            #[inline(always)]
            |arena| {
                let mut values = Ledger::new(values, self.given + self.constants.len());
                let kept = arena.defaults::<Kept<'_>>(self.tasks.len());
                for (task, kept) in self.tasks.iter().zip(&mut *kept) {
                    let stored = values.written();
                    match task {
                        Task::Scalars(list) => kept.slopes = scalars::forward(list, &mut values, arena),
                        Task::Short(step) => {
                            let results = step.run(&whole(arena, stored, step, wants_pull), &mut kept.pull)?;
                            values.append(results.len(), |out| out.copy_from_slice(results));
                        }
                        Task::Long(step, _) => values.append(step.results().len(), |out| store(step, stored, out))?,
                    }
                }
                let (stored, mut total) = (values.written(), 0.0);
                if !self
                    .limits
                    .iter()
                    .fold(true, |all, &(at, [low, high])| all & (stored[at] >= low) & (stored[at] <= high))
                {
                    return Ok(f64::NAN);
                }
                for &at in &self.summands {
                    total += stored[at];
                    adjoints[at] += 1.0;
                }
                for step in &self.terms {
                    arena.nested(
                        #[inline(always)]
                        |arena| {
                            let mut pull = Pull::Nothing;
                            total += simd::sum(step.run(&whole(arena, stored, step, wants_pull), &mut pull)?);
                            if wants_pull { pull.run(None, &mut receiver(arena, step, adjoints)) } else { Ok(()) }
                        },
                    )?;
                }
                for (number, own) in (0..).zip(&self.loops) {
                    let seed = if wants_pull { Seed::Terms } else { Seed::Nothing };
                    total += match subsample.filter(|some| some.lengths.contains(&own.rows) && some.rows < own.rows) {
                        Some(some) => own.estimate(stored, seed, adjoints, some.rows, some.key.child(number))?,
                        None => own.run(stored, seed, adjoints, scratch)?,
                    };
                }
                if !wants_pull || !total.is_finite() {
                    return Ok(total);
                }
                let mut adjoints = &mut adjoints[..];
                for (task, kept) in self.tasks.iter().zip(kept).rev() {
                    match task {
                        Task::Scalars(list) => {
                            scalars::backward(list, kept.slopes, adjoints);
                            _ = adjoints.split_off_mut(adjoints.len() - list.len()..);
                        }
                        Task::Short(step) => {
                            let own = adjoints.split_off_mut(step.start..).map(|own| &*own);
                            kept.pull.run(own, &mut receiver(arena, step, adjoints))?;
                        }
                        Task::Long(step, way_back) => {
                            let own = adjoints.split_off_mut(step.start..).unwrap_or_default();
                            way_back.run(stored, Seed::Adjoint(own), adjoints, scratch)?;
                        }
                    }
                }
                Ok(total)
            },
        )
    }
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
