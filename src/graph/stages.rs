//! Steps that run the stage of a plan on columns: distributions, transforms, divergences and factorisations.

use super::guard::Guard;
use super::pull::Pull;
use super::record::lock;
use super::step::{Frame, Input, Op, Step};
use super::{Graph, View};
use crate::column::{Column, Numbers, Tape};
use crate::engine::{Check, IntoOperand, Operand, Recorded, Vigil};
use crate::error::ensure;
use crate::plan::{Argument, Content, Effort, KeptStage, Plan, Slot, Tile, batch_of, distinct, is_recorded, seed};
use crate::shape::{Shape, batch_axes, event_axes, size};
use crate::{Float, Result};
use ndarray::ArrayViewD;
use std::any::Any;
use std::sync::{Arc, Mutex, OnceLock};

#[derive(Clone)]
pub(crate) struct Staged {
    pub stage: KeptStage,
    pub effort: Effort,
    /// Whether the distribution is one of `f32`.
    pub is_single: bool,
    /// A result that has no gradient.
    pub flat: Option<f64>,
    /// For each slot, whether it has an input. The inputs after those are the arguments.
    pub slots: Vec<bool>,
    /// Some slots, each with the ends of its domain. A model checks those later, but a search outside them might never end.
    pub domains: Vec<(usize, [f64; 2])>,
}

impl Staged {
    pub(super) fn run<'t>(&'t self, step: &'t Step, frame: &Frame<'_, 't>, pull: &mut Pull<'t>) -> Result<&'t [f64]> {
        let (arena, rows, tape) = (frame.arena, frame.rows.len(), Tape::new(frame.arena, self.is_single));
        let inputs = &*arena.list(step.inputs.len(), |k| {
            let (input, numbers) = (&step.inputs[k], frame.read(&step.inputs[k]));
            let shape = [if numbers.len() == input.width { 1 } else { rows }, input.width];
            tape.input(Numbers::Double(numbers), shape, frame.wants_pull && input.varies())
        });
        let mut arguments = inputs;
        let slots = arena.list(self.slots.len(), |slot| match self.slots[slot] {
            true => *arguments.split_off_first().expect("the inputs were counted"),
            false => tape.column::<f64>(&[], [0, slot]),
        });
        if self.domains.iter().any(|&(slot, [low, high])| slots[slot].any(move |x| !((x >= low) & (x <= high)))) {
            return Ok(arena.blank(rows * step.width).splat(f64::NAN).into_slice());
        }
        let (result, shape) =
            ((self.stage)(Tile { tape, slots, arguments, first: frame.rows.start, rows })?, [rows, step.width]);
        *pull = frame.pull(move |upstream, receiver| {
            let weights = upstream.map(|weights| tape.column(weights, shape));
            seed::<f64>(result, weights, shape, self.flat);
            tape.sweep();
            for (k, input) in inputs.iter().enumerate() {
                input.take_adjoint().inspect(|adjoint| receiver.add(k, adjoint.values(input.shape())));
            }
            Ok(())
        });
        Ok(result.values(shape))
    }
}

/// A view, and how many of its last axes one event reads.
pub(crate) type Ranked = (View, usize);

impl Graph {
    /// The results of `staged` for each event of `job`, which have the shape `event`.
    pub fn staged(&mut self, staged: Staged, inputs: &[Ranked], [job, event]: [&[usize]; 2]) -> Result<View> {
        let step = staged_step(staged, inputs, [job, event])?;
        self.push(step, &Shape::joined(&[job, event]))
    }

    /// A step on whole events, whose batch axes broadcast. It takes about `cost` nanoseconds for each number that it reads.
    pub fn on_events<T: Float, const N: usize>(
        &mut self,
        inputs: [Ranked; N],
        event: &[usize],
        cost: usize,
        step: for<'c> fn([Column<'c>; N]) -> Column<'c>,
    ) -> Result<View> {
        let job = crate::broadcast_shapes(&inputs.each_ref().map(|(view, rank)| batch_axes(&view.shape, *rank)))?;
        let width = inputs.iter().map(|(view, rank)| size(&event_axes(&view.shape, *rank))).sum();
        let stage: KeptStage = Arc::new(move |tile| Ok(step(std::array::from_fn(|k| tile.arguments[k]))));
        let staged = Staged {
            stage,
            effort: Effort::of(cost).times(width),
            is_single: T::SINGLE,
            flat: None,
            slots: Vec::new(),
            domains: Vec::new(),
        };
        self.staged(staged, &inputs, [&job, event])
    }

    /// Records what a plan would compute. Its results have the shape `event`.
    pub fn plan<T: Float>(
        &mut self,
        plan: Plan<'_, T>,
        event: &[usize],
        flat: Option<f64>,
        stage: KeptStage,
    ) -> Result<View> {
        let (staged, inputs) = self.plan_inputs(plan, flat, stage)?;
        self.staged(staged, &inputs, [plan.shape, event])
    }

    /// What [`plan`](Self::plan) hands to [`staged`](Self::staged).
    pub fn plan_inputs<T: Float>(
        &mut self,
        plan: Plan<'_, T>,
        flat: Option<f64>,
        stage: KeptStage,
    ) -> Result<(Staged, Vec<Ranked>)> {
        let arguments =
            plan.arguments.iter().map(|own| Slot::parameter("", own.operand.clone(), own.event.len(), true));
        let given: Vec<_> = plan.slots.iter().cloned().chain(arguments).collect();
        let all = distinct(&given);
        let (rows, shared) = (size(plan.shape), |index| batch_of(&all, index, &|_| true));
        // A table is a step of its own if that is computed once for all, or once for many tiles.
        let is_worth = |index: usize| match is_recorded(&all, index) || self.is_eager() {
            true => rows > plan.effort.tile_len() && shared(index).is_ok_and(|batch| size(&batch) <= rows / 4),
            false => true,
        };
        let is_candidate =
            |&index: &usize| all[index].as_table().is_some_and(|table| table.stored.is_none()) && is_worth(index);
        let mut wanted: Vec<_> = (0..all.len()).filter(is_candidate).collect();
        if !wanted.is_empty() {
            let missed = missed_tables(plan, &stage);
            wanted.retain(|index| missed >> (index % 128) & 1 == 1);
        }
        let mut views: Vec<Option<Ranked>> = Vec::new();
        for (index, slot) in all.iter().enumerate() {
            let view = match &slot.content {
                Content::Parameter(own) => Some(self.parameter(own)?),
                Content::Table(table) if wanted.contains(&index) => {
                    let ((group, event), given, derive) =
                        (slot.event.split_at(table.joined), table.given(index), table.derive.clone());
                    let input = |at: usize| match table.inputs(index).any(|used| used == at) {
                        true => views[at].clone().map(|(view, rank)| (view, rank - table.joined)),
                        false => Some((View::full(&[], f64::NAN), 0)),
                    };
                    let mut domains = domains_of(&all[given.clone()]);
                    domains.retain(|(slot, _)| table.inputs(index).any(|used| used == given.start + slot));
                    let (inputs, effort): (Vec<_>, _) =
                        (given.map(input).collect(), Effort::of(plan.effort.cost.min(10)));
                    let (slots, inputs) =
                        (inputs.iter().map(Option::is_some).collect(), Vec::from_iter(inputs.into_iter().flatten()));
                    let stage: KeptStage = Arc::new(move |tile| derive.call(tile.slots));
                    let staged = Staged {
                        stage,
                        effort: effort.times(size(event)),
                        is_single: T::SINGLE,
                        flat: None,
                        slots,
                        domains,
                    };
                    Some(self.staged(staged, &inputs, [&Shape::joined(&[&shared(index)?, group]), event])?)
                }
                Content::Table(table) => table.stored.as_ref().map(|values| View::copy_of(values)).transpose()?,
            };
            views.push(view.map(|view| (view, slot.event.len())));
        }
        let slots = views[..plan.slots.len()].iter().map(Option::is_some).collect();
        Ok((
            Staged { stage, effort: plan.effort, is_single: T::SINGLE, flat, slots, domains: domains_of(plan.slots) },
            views.into_iter().flatten().collect(),
        ))
    }

    pub fn parameter<T: Float>(&self, parameter: &crate::plan::Parameter<'_, T>) -> Result<View> {
        let is_allowed = parameter.is_real || parameter.operand.recorded().is_none();
        ensure!(
            is_allowed,
            Unsupported,
            "{} takes whole numbers, so it has no gradient and cannot be a Var",
            parameter.name
        );
        self.view_of(&parameter.operand)
    }

    /// The numbers that an operand stands for, or a copy of those that it holds.
    pub fn view_of<T: Float>(&self, operand: &Operand<'_, T>) -> Result<View> {
        let Some(recorded) = operand.recorded() else { return View::copy_of(operand) };
        let handle = (recorded as &dyn Any).downcast_ref::<Handle>().filter(|handle| handle.id == self.id);
        let view = &handle
            .ok_or_else(|| crate::error::error!(InvalidValue, "Vars of two tapes or models meet in one call"))?
            .view;
        let (offset, strides) = operand.layout();
        Ok(view.strided(offset, operand.shape(), strides))
    }
}

fn domains_of<T: Float>(slots: &[Slot<'_, T>]) -> Vec<(usize, [f64; 2])> {
    let domain = |slot: &Slot<'_, T>| {
        let recorded: &dyn Any = slot.as_parameter()?.operand.recorded()?;
        recorded.downcast_ref::<Handle>()?.domain.get().copied()
    };
    slots.iter().enumerate().filter_map(|(number, slot)| Some((number, domain(slot)?))).collect()
}

pub(super) fn staged_step(mut staged: Staged, inputs: &[Ranked], [job, event]: [&[usize]; 2]) -> Result<Step> {
    let input = |(view, rank): &Ranked| {
        let own = event_axes(&view.shape, *rank);
        let is_shared = size(batch_axes(&view.shape, *rank)) == 1
            || (size(&own) == 1 && view.places.is_uniform() && view.len() > 0);
        Ok(match is_shared {
            true => Input::new(&view.picked(&own, &super::Places::range(0..size(&own))), size(&own)),
            false => Input::new(&view.stretched(&Shape::joined(&[job, &own]))?, size(&own)),
        })
    };
    let inputs = inputs.iter().map(input).collect::<Result<Vec<_>>>()?;
    let widths = inputs.iter().filter(|input| input.places.len() > input.width).map(|input| input.width);
    staged.effort.breadth = widths.chain([size(event)]).fold(staged.effort.breadth, usize::max);
    Ok(Step::new(Op::Staged(staged.into()), inputs, [size(job), size(event)]))
}

/// A bit for each table that the stage looks for, with made-up numbers in place of any `Var`. A wrong guess costs only time,
/// since a stage derives a table that it does not find.
fn missed_tables<T: Float>(plan: Plan<'_, T>, stage: &KeptStage) -> u128 {
    let slots: Vec<_> = plan.slots.iter().map(|slot| slot.holding(|own| own.or_made_up(0.5))).collect();
    let operands: Vec<_> = plan.arguments.iter().map(|own| own.operand.or_made_up(0.5)).collect();
    let arguments: Vec<_> =
        plan.arguments.iter().zip(&operands).map(|(own, operand)| Argument { operand, event: own.event }).collect();
    Plan::new(plan.shape, &slots, &arguments, plan.effort).rehearse(&**stage).unwrap_or(0)
}

/// What an operand holds in place of a `Var`'s numbers.
pub(crate) struct Handle {
    pub graph: Arc<Mutex<Graph>>,
    pub id: u64,
    pub view: View,
    /// The ends that a model's constructor has required of its numbers.
    pub domain: OnceLock<[f64; 2]>,
}

impl<T: Float> Recorded<T> for Handle {
    fn defer(&self, operands: &[&Operand<'_, T>], vigil: Vigil, check: Check<T>) -> Result<()> {
        let mut graph = lock(&self.graph);
        if let (Vigil::Within(ends), false) = (vigil, graph.is_eager()) {
            self.domain.get_or_init(|| ends);
        }
        let views = operands.iter().map(|operand| graph.view_of(&operand.distinct())).collect::<Result<Vec<_>>>()?;
        let shapes: Vec<_> =
            views.iter().zip(operands).map(|(view, own)| [view.shape.clone(), own.shape().into()]).collect();
        graph.guard(Guard::new(views, vigil, move |numbers| {
            let operands = numbers
                .iter()
                .zip(&shapes)
                .map(|(own, [distinct, shape])| operand_over(own, distinct)?.stretched(shape))
                .collect::<Result<smallvec::SmallVec<[_; 8]>>>()?;
            check(&operands.iter().collect::<smallvec::SmallVec<[_; 8]>>())
        }))
    }

    fn is_same_as(&self, other: &dyn Recorded<T>) -> bool {
        (other as &dyn Any)
            .downcast_ref::<Self>()
            .is_some_and(|other| other.id == self.id && other.view.places == self.view.places)
    }
}

/// Numbers in row-major order as an operand, which borrows them if `T` is `f64`.
fn operand_over<'n, T: Float>(numbers: &'n [f64], shape: &[usize]) -> Result<Operand<'n, T>> {
    let fault = "the numbers have that shape";
    match T::SINGLE {
        true => ArrayViewD::from_shape(shape, numbers).expect(fault).mapv(T::narrow).into_operand(),
        false => ArrayViewD::<T>::from_shape(shape, bytemuck::cast_slice(numbers)).expect(fault).into_operand(),
    }
}
