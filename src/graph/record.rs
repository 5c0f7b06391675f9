//! Adding steps to a graph, and running them in the order that they were added.

use super::function::Formula;
use super::linear::Linear;
use super::step::{Input, Op, Source, Step};
use super::tiles::{Loop, Seed, store};
use super::view::Block;
use super::{Arithmetic, Function, Guard, Places, View, Whole};
use crate::engine::filled_vec;
use crate::error::error;
use crate::shape::{Shape, checked_size, size, unravel};
use crate::{Result, broadcast_shapes};
use std::ops::Range;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

pub(crate) struct Graph {
    /// Tells its `Var`s from those of other graphs.
    pub id: u64,
    /// In the order of their addresses. None is empty.
    pub(super) steps: Vec<Step>,
    /// The numbers, if each step runs as it is added.
    pub values: Option<Vec<f64>>,
    /// The checks that wait for numbers.
    pub guards: Vec<Guard>,
    /// How many of those have been [heightened](Guard::heighten).
    heightened: usize,
    /// How many numbers the caller supplies.
    pub given: usize,
}

/// A panic in a user's formula leaves what it guards usable, so a poisoned lock is no error.
pub(crate) fn lock<A>(shared: &Mutex<A>) -> MutexGuard<'_, A> {
    shared.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Graph {
    pub fn new(is_eager: bool) -> Self {
        static COUNT: AtomicU64 = AtomicU64::new(0);
        Self {
            id: COUNT.fetch_add(1, Relaxed),
            steps: Vec::new(),
            values: is_eager.then(Vec::new),
            guards: Vec::new(),
            heightened: 0,
            given: 0,
        }
    }

    pub fn is_eager(&self) -> bool {
        self.values.is_some()
    }

    /// The address after the last.
    pub fn end(&self) -> usize {
        self.steps.last().map_or(0, |step| step.results().end)
    }

    /// The number of the step that writes an address.
    pub(super) fn owner(&self, address: usize) -> usize {
        self.steps.partition_point(|step| step.start <= address) - 1
    }

    /// Cuts a list of addresses into runs that each lie in the results of one step, whose number comes first.
    pub(super) fn for_owners(&self, places: &Places, mut visit: impl FnMut(usize, super::Run)) {
        let (mut owner, mut owned) = (0, 0..0);
        places.for_runs(0..places.len(), |_, mut run| {
            while run.len > 0 {
                if !owned.contains(&run.first) {
                    owner = self.owner(run.first);
                    owned = self.steps[owner].results();
                }
                let room = if run.step < 0 { run.first - owned.start } else { owned.end - 1 - run.first };
                let len = room.checked_div(run.step.unsigned_abs()).map_or(run.len, |more| run.len.min(more + 1));
                visit(owner, run.part(0..len));
                run = run.part(len..run.len);
            }
        });
    }

    /// New numbers that the caller supplies, and whose gradient is wanted. A tape is given them at once.
    pub fn input(&mut self, shape: &[usize], numbers: Option<&View>) -> Result<View> {
        let len = checked_size(shape)?;
        if len == 0 {
            return Ok(View::full(shape, 0.0));
        }
        let view = self.append(Step::new(Op::Given(self.given), [], [len, 1]), shape, |_, stored, out| {
            numbers.inspect(|numbers| numbers.copy_to(stored, out));
            Ok(())
        })?;
        self.given += len;
        Ok(view)
    }

    /// Adds a step whose results have `shape`. If no input varies, they are a constant.
    pub(super) fn push(&mut self, step: Step, shape: &[usize]) -> Result<View> {
        if checked_size(shape)? == 0 {
            return Ok(View::full(shape, 0.0));
        }
        if step.inputs.iter().any(Input::varies) {
            return self.push_varying(step, shape);
        }
        let mut numbers = filled_vec(size(shape), 0.0)?;
        store(&step, &[], &mut numbers)?;
        let is_flawed = step.inputs.iter().any(|input| first_nan(input).is_some());
        Ok(View::of_block(shape, Block { numbers, flawed: is_flawed.then(|| shape.into()) }))
    }

    fn push_varying(&mut self, step: Step, shape: &[usize]) -> Result<View> {
        if !self.is_eager() {
            step.inputs.iter().try_for_each(refuse_nan)?;
        }
        self.append(step, shape, store)
    }

    fn append(
        &mut self,
        step: Step,
        shape: &[usize],
        write: impl FnOnce(&Step, &[f64], &mut [f64]) -> Result<()>,
    ) -> Result<View> {
        let (step, too_large) = (Step { start: self.end(), ..step }, || {
            error!(TooLarge, "there is no room for a result of shape {shape:?}")
        });
        let end = step.start.checked_add(size(shape)).filter(|&end| end < 1 << 56).ok_or_else(too_large)?;
        if let Some(values) = &mut self.values {
            values.try_reserve(end.saturating_sub(values.len())).map_err(|_| too_large())?;
            values.resize(end, 0.0);
            let (stored, out) = values.split_at_mut(step.start);
            write(&step, stored, out)?;
        }
        let view = View { shape: shape.into(), places: Places::range(step.results()), block: None };
        self.steps.push(step);
        Ok(view)
    }

    /// Runs a check now if its numbers are known, and otherwise keeps it.
    pub fn guard(&mut self, guard: Guard) -> Result<()> {
        if self.is_eager() || guard.views.iter().all(|view| view.block.is_some()) {
            return guard.check(self.values.as_deref().unwrap_or_default());
        }
        self.guards.push(guard);
        Ok(())
    }

    /// Prepares for a result that, unlike a density, may be finite though its distribution is invalid.
    pub fn heighten_guards(&mut self) {
        self.guards[self.heightened..].iter_mut().for_each(Guard::heighten);
        self.heightened = self.guards.len();
    }

    /// Fails if a model's data holds a NaN.
    pub fn require_numbers(&self, view: &View) -> Result<()> {
        if self.is_eager() { Ok(()) } else { refuse_nan(&Input::new(view, 1)) }
    }

    fn elementwise(&mut self, views: &[&View], op: impl FnOnce(&[Input]) -> Op) -> Result<View> {
        let shape = broadcast_shapes(&views.iter().map(|view| &*view.shape).collect::<smallvec::SmallVec<[_; 8]>>())?;
        let inputs = views
            .iter()
            .map(|view| Ok(Input::new(&view.stretched(&shape)?, 1)))
            .collect::<Result<smallvec::SmallVec<[_; 2]>>>()?;
        self.push(Step::new(op(&inputs), inputs, [size(&shape), 1]), &shape)
    }

    pub fn arithmetic(&mut self, arithmetic: Arithmetic, views: &[&View]) -> Result<View> {
        self.elementwise(views, |_| Op::Arithmetic(arithmetic))
    }

    pub fn function(&mut self, function: Function, views: &[&View]) -> Result<View> {
        self.elementwise(views, |inputs| Op::Formula(Formula::new(function, inputs)))
    }

    pub fn whole(&mut self, whole: impl Whole + 'static, views: &[&View], shape: &[usize]) -> Result<View> {
        let inputs = views.iter().map(|view| Input::new(view, view.len()));
        self.push(Step::new(Op::Whole(Arc::new(whole)), inputs, [1, checked_size(shape)?]), shape)
    }

    /// A constant matrix times a vector.
    pub fn linear(&mut self, matrix: &View, vector: &View) -> Result<View> {
        self.require_numbers(matrix)?;
        let op = Op::Linear(Linear::new(matrix)?.into());
        self.push(Step::new(op, [Input::new(vector, vector.len())], [matrix.shape[0], 1]), &matrix.shape[..1])
    }

    /// The same numbers, at new addresses among the graph's own.
    pub fn copied(&mut self, view: &View) -> Result<View> {
        let step = Step::new(Op::Arithmetic(Arithmetic::Copy), [Input::new(view, 1)], [view.len(), 1]);
        if view.len() == 0 { Ok(view.clone()) } else { self.push_varying(step, &view.shape) }
    }

    pub fn concatenate(&mut self, axis: usize, parts: &[View]) -> Result<View> {
        let shape =
            Shape::concatenated(&parts.iter().map(|part| &*part.shape).collect::<Vec<_>>(), ndarray::Axis(axis))?;
        if parts.iter().any(|part| part.block.is_none()) {
            let own = parts.iter().map(|part| if part.block.is_some() { self.copied(part) } else { Ok(part.clone()) });
            return Ok(View::concatenated(&own.collect::<Result<Vec<_>>>()?, axis, shape));
        }
        let mut numbers = crate::engine::reserve(size(&shape))?;
        let listed = parts.iter().map(|part| {
            numbers.append(&mut part.to_vec(&[])?);
            Ok(View { places: Places::range(numbers.len() - part.len()..numbers.len()), ..part.clone() })
        });
        let joined = View::concatenated(&listed.collect::<Result<Vec<_>>>()?, axis, shape);
        let flawed = numbers.iter().any(|value| value.is_nan()).then(|| [numbers.len()].into());
        Ok(View { block: Some(Block { numbers, flawed }.into()), ..joined })
    }

    /// Passes adjoints back through the steps of a tape, from the last that has one.
    pub fn sweep(&self, adjoints: &mut [f64]) -> Result<()> {
        let (values, mut scratch, end) = (self.values.as_deref().unwrap_or_default(), Vec::new(), adjoints.len());
        for step in self.steps.iter().rev().filter(|step| step.start < end && !step.inputs.is_empty()) {
            let (earlier, own) = adjoints[..step.results().end].split_at_mut(step.start);
            if own.iter().any(|&adjoint| adjoint != 0.0) {
                Loop::new(vec![(step.clone(), false)]).run(values, Seed::Adjoint(own), earlier, &mut scratch)?;
            }
        }
        Ok(())
    }

    /// The steps that the `wanted` views need, if the results that start at the `known` addresses are supplied.
    pub fn select<'v>(&self, wanted: impl IntoIterator<Item = &'v View>, known: &[usize]) -> Selection {
        let mut is_needed = vec![false; self.steps.len()];
        for view in wanted.into_iter().filter(|view| view.block.is_none()) {
            self.for_owners(&view.places, |owner, _| is_needed[owner] = true);
        }
        for (number, step) in self.steps.iter().enumerate().rev() {
            is_needed[number] &= known.binary_search(&step.start).is_err();
            let is_needed_now = is_needed[number];
            for input in step.inputs.iter().filter(|input| is_needed_now && input.varies()) {
                self.for_owners(&input.places, |owner, _| is_needed[owner] = true);
            }
        }
        Selection((0..self.steps.len()).filter(|&number| is_needed[number]).collect())
    }

    /// Runs those selected steps of a model whose results start among the `addresses`.
    pub fn evaluate(
        &self,
        Selection(numbers): &Selection,
        addresses: Range<usize>,
        position: &[f64],
        values: &mut [f64],
    ) -> Result<()> {
        let first = numbers.partition_point(|&number| self.steps[number].start < addresses.start);
        for step in
            numbers[first..].iter().map(|&number| &self.steps[number]).take_while(|step| step.start < addresses.end)
        {
            let (stored, out) = values[..step.results().end].split_at_mut(step.start);
            match step.op {
                Op::Given(offset) => out.copy_from_slice(&position[offset..][..step.rows]),
                _ => store(step, stored, out)?,
            }
        }
        Ok(())
    }
}

/// The numbers of some of a graph's steps, in order.
pub(crate) struct Selection(Vec<usize>);

/// The index of the first NaN that an input reads in a user's data, and the data's shape.
fn first_nan(input: &Input) -> Option<(Shape, &Shape)> {
    let Source::Constant(block) = &input.source else { return None };
    let (shape, mut found) = (block.flawed.as_ref()?, None);
    input.places.for_runs(0..input.places.len(), |_, run| {
        found = found.or_else(|| (0..run.len).map(|i| run.at(i)).find(|&address| block.numbers[address].is_nan()));
    });
    Some((Shape(unravel(found?, shape)), shape))
}

fn refuse_nan(input: &Input) -> Result<()> {
    first_nan(input)
        .map_or(Ok(()), |(index, shape)| Err(error!(InvalidValue, "data of shape {shape:?} is NaN at index {index:?}")))
}
