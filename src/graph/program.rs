//! A sum of terms and its gradient, ready to run many times.

use super::machine::{self, Code};
use super::pull::{Pull, Receiver};
use super::step::{Frame, Step};
use super::tiles::{Loop, Seed, store};
use crate::engine::{Arena, Ledger, reserve};
use crate::error::ensure;
use crate::simd::lanes::LANES;
use crate::simd::{LINE, line_start};
use crate::{Result, simd};
use std::ops::Range;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

/// A piece of the way forward.
pub(super) enum Task {
    Code(Code),
    /// A step of one tile that has no instructions, with the number of the pull that it leaves.
    Short(Box<Step>, usize),
    /// A step of many tiles.
    Long(Box<Step>),
}

/// A piece of the way back.
pub(super) enum Return {
    Code(Code),
    Short(Box<Step>, usize),
    /// The results of a long step, and the loop that computes its slopes.
    Long(Range<usize>, Box<Loop>),
}

/// Its numbers are the position, and then the constants and results of each task. Their adjoints follow, in the same order.
#[derive(Default)]
pub(crate) struct Program {
    /// Tells its workspaces from those of other programs.
    id: u64,
    pub(super) given: usize,
    /// Each with its address.
    pub(super) constants: Vec<(usize, f64)>,
    pub(super) tasks: Vec<Task>,
    /// The address of the sum of the terms among the tasks.
    pub(super) total: usize,
    /// Steps of one tile that have no instructions, and whose results are added up.
    pub(super) terms: Vec<Step>,
    /// Longer ones, each fused with the steps that only it reads.
    pub(super) loops: Vec<Loop>,
    /// The numbers whose adjoints must start as 0.
    pub(super) cleared: Vec<Range<usize>>,
    pub(super) returns: Vec<Return>,
    /// The way forward and the way back, in place of the tasks and the returns, if instructions are all that it has.
    pub(super) only_code: Option<[Code; 2]>,
    /// How many numbers it has, and how many tasks leave a pull.
    pub(super) len: usize,
    pub(super) pulls: usize,
    /// Whether its workspace is no more than a thread may keep for good.
    pub is_small: bool,
}

/// The memory that one run of a program needs.
pub(crate) struct Workspace {
    /// The id of the program whose constants it holds.
    owner: Option<u64>,
    numbers: Vec<f64>,
    /// Where the values start among those, and where the adjoints do.
    starts: [usize; 2],
    scratch: Vec<f64>,
    /// Its spare capacity is where the arena starts.
    memory: Vec<u8>,
}

impl Workspace {
    /// One that any program can claim.
    pub const fn new() -> Self {
        Self { owner: None, numbers: Vec::new(), starts: [0; 2], scratch: Vec::new(), memory: Vec::new() }
    }

    /// The gradient from the last run, followed by other numbers.
    #[inline]
    pub fn gradient(&self) -> &[f64] {
        &self.numbers[self.starts[1]..]
    }
}

/// About `rows` random rows of each loop that has one of the `lengths`.
pub(crate) struct Subsample<'s> {
    pub lengths: &'s [usize],
    pub rows: usize,
    pub key: crate::Key,
}

impl Program {
    pub(super) fn new(given: usize) -> Self {
        static COUNT: AtomicU64 = AtomicU64::new(0);
        Self { id: COUNT.fetch_add(1, Relaxed), given, len: given, ..Self::default() }
    }

    pub fn workspace(&self) -> Result<Workspace> {
        let mut workspace = Workspace::new();
        self.claim(&mut workspace).map(|()| workspace)
    }

    /// Makes a workspace its own. That allocates nothing if it has been so before.
    #[cold]
    fn claim(&self, workspace: &mut Workspace) -> Result<()> {
        let (Workspace { owner, numbers, starts, memory, .. }, len) = (workspace, 2 * self.len + LANES + LINE / 8);
        *owner = None;
        numbers.clear();
        // Instructions hold addresses of 32 bits.
        ensure!(
            u32::try_from(len).is_ok(),
            TooLarge,
            "a model can keep 2³¹ numbers, but this one computes {}",
            self.len
        );
        if numbers.capacity() < len {
            *numbers = reserve(len)?;
        }
        numbers.resize(len, 0.0);
        memory.reserve(128 << 10);
        (*owner, *starts) = (Some(self.id), [0, self.len].map(|at| line_start(numbers) + at));
        self.constants.iter().for_each(|&(at, number)| numbers[starts[0] + at] = number);
        Ok(())
    }

    /// The total at a position. It is NaN if a guard fails.
    #[inline(always)]
    pub fn run(&self, position: &[f64], workspace: &mut Workspace, wants_pull: bool) -> Result<f64> {
        self.run_on(position, workspace, wants_pull, None)
    }

    /// [`run`](Self::run), or an unbiased estimate of it from a subsample.
    #[inline(always)]
    pub fn run_on(
        &self,
        position: &[f64],
        workspace: &mut Workspace,
        wants_pull: bool,
        subsample: Option<&Subsample<'_>>,
    ) -> Result<f64> {
        if workspace.owner != Some(self.id) {
            self.claim(workspace)?;
        }
        let Workspace { numbers, starts, scratch, memory, .. } = workspace;
        let numbers = &mut numbers[starts[0]..];
        numbers[..self.given].copy_from_slice(position);
        if wants_pull {
            self.cleared.iter().for_each(|range| numbers[self.len..][range.clone()].fill(0.0));
        }
        match &self.only_code {
            Some([forward, back]) => {
                let numbers = &mut Ledger::new(numbers);
                let is_valid = machine::run([Some(forward), Some(back).filter(|_| wants_pull)], numbers, wants_pull);
                Ok(if is_valid { numbers.split(self.len, 0).0[self.total] } else { f64::NAN })
            }
            None => self.run_all(numbers, wants_pull, (scratch, memory), subsample),
        }
    }

    #[inline(never)]
    fn run_all(
        &self,
        numbers: &mut [f64],
        wants_pull: bool,
        (scratch, memory): (&mut Vec<f64>, &mut Vec<u8>),
        subsample: Option<&Subsample<'_>>,
    ) -> Result<f64> {
        Arena::within(memory.spare_capacity_mut(), |arena| {
            self.run_tasks(&mut Ledger::new(numbers), wants_pull, scratch, subsample, arena)
        })
    }

    fn run_tasks<'t>(
        &'t self,
        numbers: &mut Ledger<'t>,
        wants_pull: bool,
        scratch: &mut Vec<f64>,
        subsample: Option<&Subsample<'_>>,
        arena: &'t Arena,
    ) -> Result<f64> {
        let pulls = arena.defaults(self.pulls);
        for task in &self.tasks {
            match task {
                Task::Code(code) if machine::run([Some(code), None], numbers, wants_pull) => {}
                Task::Code(_) => return Ok(f64::NAN),
                Task::Short(step, pull) => short_step(step, numbers, wants_pull, &mut pulls[*pull], arena)?,
                Task::Long(step) => {
                    let (stored, out) = numbers.split(step.start, step.results().len());
                    store(step, stored, out)?;
                }
            }
        }
        let (stored, adjoints) = numbers.split(self.len, self.len);
        let (mut total, seed) = (stored[self.total], if wants_pull { Seed::Terms } else { Seed::Nothing });
        if total.is_nan() {
            return Ok(total);
        }
        for step in &self.terms {
            total += short_term(step, stored, wants_pull.then_some(adjoints), arena)?;
        }
        for (number, own) in (0..).zip(&self.loops) {
            total += match subsample.filter(|some| some.lengths.contains(&own.rows) && some.rows < own.rows) {
                Some(some) => own.estimate(stored, seed, adjoints, some.rows, some.key.child(number))?,
                None => own.run(stored, seed, adjoints, scratch)?,
            };
        }
        for own in self.returns.iter().take_while(|_| wants_pull && total.is_finite()) {
            let adjoints = numbers.split(self.len, self.len).1;
            match own {
                Return::Code(code) => _ = machine::run([None, Some(code)], numbers, true),
                Return::Short(step, pull) => short_pull(step, &mut pulls[*pull], adjoints, arena)?,
                Return::Long(results, way_back) => {
                    let (earlier, own) = adjoints[..results.end].split_at_mut(results.start);
                    way_back.run(stored, Seed::Adjoint(own), earlier, scratch)?;
                }
            }
        }
        Ok(total)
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
