//! A distribution's support, from the bounds that its law gives.

use super::call::Call;
use super::raw::Core;
use crate::constraint::{Constraint, Region};
use crate::engine::Operand;
use crate::error::error;
use crate::law::{Law, Work};
use crate::plan::Stage;
use crate::{Float, Result};
use ndarray::{ArrayD, Axis};

pub(super) fn support<'a, T: Float>(core: &impl Core<T>) -> Result<Constraint<'a, T>> {
    let (law, axes) = (core.law(), core.axes());
    let fault = || error!(Unsupported, "{}: no one constraint describes the supports of its parts", axes.name);
    let region = law.traits().region.ok_or_else(fault)?;
    let mut constraint = Constraint::of(region).independent(axes.event.len() - region.rank());
    if matches!(region, Region::Interval | Region::WholeInterval | Region::Counts) {
        let end = |end: usize| {
            let stage: &Stage<'_> = &|tile| Ok(law.bounds(tile.slots)?[end]);
            core.with_slots(|slots| {
                Call { result: Some(axes.law_event()), ..Call::new(axes, slots, law.effort(Work::Density), stage) }
                    .distinct_array()
            })
        };
        let mut ends = [end(0)?, end(1)?];
        if region == Region::Counts {
            ends = ends.map(|totals| totals.index_axis(Axis(totals.ndim() - 1), 0).to_owned());
        }
        if law.traits().is_scalar_family {
            ends.iter_mut()
                .filter(|end| end.iter().all(|own| Some(own) == end.first()))
                .for_each(|end| drop_repeats(std::slice::from_mut(end)));
        } else {
            drop_repeats(&mut ends);
        }
        constraint.ends = ends.map(|end| if end.ndim() == 0 { Operand::scalar(end[[]]) } else { Operand::owned(end) });
    }
    Ok(constraint)
}

/// Cuts back each axis along which none of the arrays varies, and drops such axes from the front.
fn drop_repeats<T: Float>(arrays: &mut [ArrayD<T>]) {
    for axis in (0..arrays[0].ndim()).map(Axis) {
        let repeats = |array: &ArrayD<T>| {
            array.len_of(axis) > 1 && array.axis_iter(axis).all(|own| own == array.index_axis(axis, 0))
        };
        if arrays.iter().all(repeats) {
            arrays.iter_mut().for_each(|array| *array = array.slice_axis(axis, (..1).into()).to_owned());
        }
    }
    while arrays[0].shape().first() == Some(&1) {
        arrays.iter_mut().for_each(|array| array.index_axis_inplace(Axis(0), 0));
    }
}
