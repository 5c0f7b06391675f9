//! A constructor's checks of several slots together.

use super::{Content, Effort, Plan, Slot, Stage, distinct, joint_batch};
use crate::engine::{Operand, Vigil};
use crate::shape::{Shape, unravel};
use crate::{Float, Result};
use smallvec::SmallVec;

type Slots<'a, T> = SmallVec<[Slot<'a, T>; 12]>;

/// The index of the first distinct set of parameters for which `stage` gives a number other than 0.
pub(crate) fn first_marked<T: Float>(
    slots: &[Slot<'_, T>],
    effort: Effort,
    stage: &Stage<'_>,
) -> Result<Option<Shape>> {
    let slots = distinct(slots);
    let shape = joint_batch(&slots, 0..slots.len(), &|_| false)?;
    Ok(Plan::new(&shape, &slots, &[], effort).find(stage)?.map(|(position, _)| Shape(unravel(position, &shape))))
}

/// Whether slot `index` is a `Var`, or is derived from one.
pub(crate) fn is_recorded<T: Float>(slots: &[Slot<'_, T>], index: usize) -> bool {
    match &slots[index].content {
        Content::Parameter(own) => own.operand.recorded().is_some(),
        Content::Table(table) => table.inputs(index).any(|input| is_recorded(slots, input)),
    }
}

/// Runs `check` on the `slots`: now, or else whenever those that are `Var`s have numbers.
pub(crate) fn check_slots<T: Float>(
    slots: &[Slot<'_, T>],
    vigil: Vigil,
    check: impl Fn(&[Slot<'_, T>]) -> Result<()> + Send + Sync + 'static,
) -> Result<()> {
    let operands = || slots.iter().filter_map(Slot::as_parameter).map(|own| &own.operand);
    let Some(recorded) = operands().find_map(Operand::recorded) else { return check(slots) };
    let emptied: Vec<Slot<'static, T>> = slots.iter().map(|slot| slot.holding(|_| Operand::scalar(T::nan()))).collect();
    let refilled = move |operands: &[&Operand<'_, T>]| {
        let mut operands = operands.iter().copied();
        let mut next = || operands.next().expect("there is one for each parameter").clone();
        check(&emptied.iter().map(|slot| slot.holding(|_| next())).collect::<Slots<'_, T>>())
    };
    recorded.defer(&operands().collect::<Vec<_>>(), vigil, Box::new(refilled))
}
