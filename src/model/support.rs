//! The set that a parameter or an observation lies in, and the map onto it.

use super::Parameter;
use super::onto::onto;
use crate::Result;
use crate::autodiff::{Tape, Var};
use crate::constraint::{Constraint, Region};
use crate::distribution::{Call, Core};
use crate::engine::{IntoOperand, Operand};
use crate::error::{ensure, error};
use crate::law::{Law, Work};
use crate::plan::{KeptStage, Slot};
use crate::transform::biject_to;
use ndarray::{ArrayD, Dimension};
use std::sync::Arc;

/// Made-up values for the first `Var` of a distribution, with the factor that gives those of each next one. An end of the
/// support that is the same at them all is taken not to move.
const PROBES: [[f64; 2]; 7] =
    [[0.3, 1.7], [2.9, 0.6], [-0.8, 1.3], [-1.9, -0.7], [1e30, 1.1], [-1e30, 0.9], [1e-30, 1.2]];

/// A distribution's support, if one constraint describes it. An end that a parameter moves is a `Var` if `follows`, and is
/// otherwise left open.
pub(super) fn support_of(tape: &Tape, core: &impl Core<f64>, follows: bool) -> Result<Option<Constraint<'static>>> {
    let (axes, Some(region)) = (core.axes(), core.law().traits().region) else { return Ok(None) };
    let mut constraint = Constraint::of(region).independent(axes.event.len() - region.rank());
    for end in (0..2).filter(|_| matches!(region, Region::Interval | Region::WholeInterval | Region::Counts)) {
        let law = core.kept_law();
        let stage: KeptStage = Arc::new(move |tile| Ok(law.bounds(tile.slots)?[end]));
        let found = core.with_slots(|slots| {
            let call = Call {
                result: Some(axes.law_event()),
                ..Call::new(axes, slots, core.law().effort(Work::Density), &*stage)
            };
            match fixed_end(call) {
                Some(totals) if region == Region::Counts => {
                    Some(totals.index_axis(ndarray::Axis(totals.ndim() - 1), 0).to_owned().into_operand())
                }
                Some(own) => Some(own.into_operand()),
                None => follows.then(|| tape.wrap(tape.call(call, stage.clone())?).into_operand()),
            }
        });
        match found {
            Some(own) => constraint.ends[end] = own?,
            None if region == Region::Counts => return Ok(None),
            None => {}
        }
    }
    Ok(Some(constraint))
}

/// The call's results, unless a `Var` moves them.
#[inline]
fn fixed_end(call: Call<'_, f64>) -> Option<ArrayD<f64>> {
    let at = |[mut value, factor]: [f64; 2]| {
        let mut made_up = |own: &Operand<'_, f64>| {
            value *= if own.recorded().is_some() { factor } else { 1.0 };
            value
        };
        let slots: Vec<Slot<'_, f64>> =
            call.slots.iter().map(|slot| slot.holding(|own| own.or_made_up(made_up(own)))).collect();
        Call { slots: &slots, ..call }.distinct_array().ok()
    };
    let has_vars = call.slots.iter().filter_map(Slot::as_parameter).any(|own| own.operand.recorded().is_some());
    at(PROBES[0])
        .filter(|first| !has_vars || PROBES[1..].iter().all(|&probe| at(probe).is_some_and(|own| own == first)))
}

/// Fails if data lies outside a support, unless its weight is 0.
#[inline]
pub(super) fn require_inside(
    family: &str,
    support: &Constraint<'_>,
    data: Var<'_>,
    weights: Option<Var<'_>>,
) -> Result<()> {
    let data = data.value()?;
    let mut inside = support.check(&data)?;
    if let Some(weights) = weights.and_then(|own| own.value().ok()) {
        inside = crate::tensor::map2(&inside, &weights, |inside, weight| inside || weight == 0.0)?;
    }
    if inside.iter().all(|&inside| inside) {
        return Ok(());
    }
    let index = inside.indexed_iter().find(|(_, inside)| !**inside).map(|(index, _)| index).unwrap_or_default();
    let number = data.get(&index).map_or(String::new(), |number| format!(", {number},"));
    Err(error!(InvalidValue, "the value at index {:?}{number} is outside the support of {family}", index.slice()))
}

/// Takes the next numbers of the position for a parameter of this shape, and maps them onto its set.
#[inline]
pub(super) fn constrained<'t>(
    tape: &'t Tape,
    shape: &[usize],
    constraint: &Constraint<'_>,
) -> Result<(Var<'t>, Parameter)> {
    ensure!(
        !constraint.is_discrete(),
        Unsupported,
        "a parameter must be continuous, but this constraint holds whole numbers"
    );
    let transform = biject_to(constraint)?;
    let free_shape = transform.inverse_shape(shape)?;
    let whole = transform.forward_shape(&free_shape)?;
    ensure!(*whole == *shape, Shape, "the bounds would stretch the parameter from shape {shape:?} to {whole:?}");
    let (first, free) = tape.with_graph(|graph| Ok((graph.given, graph.input(&free_shape, None)?)))?;
    let (places, free) = (first..first + free.len(), tape.wrap(free));
    let (value, log_jacobian) = match onto(tape, free, shape, constraint)? {
        Some(mapped) => mapped,
        None => (tape.forward(&transform, free)?, Some(tape.log_jacobian(&transform, free)?)),
    };
    let unconstrained = tape.inverse(&transform, value)?.view();
    Ok((value, Parameter { value: value.view(), places, unconstrained, log_jacobian: log_jacobian.map(Var::view) }))
}
