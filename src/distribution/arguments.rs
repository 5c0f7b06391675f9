//! Checks of the arguments that the methods of every distribution share.

use super::raw::Axes;
use crate::engine::{Operand, check_each};
use crate::error::ensure;
use crate::math::Side;
use crate::shape::{Shape, check_axis};
use crate::{ErrorKind, Float, Key, Result};
use ndarray::Axis;
use std::ops::Range;

pub(super) fn check_levels<T: Float>(family: &'static str, side: Side, level: &Operand<'_, T>) -> Result<()> {
    let (name, low, high, rule) = match side.log {
        true => ("the log-probability", T::neg_infinity(), T::zero(), "at most 0"),
        false => ("the probability", T::zero(), T::one(), "between 0 and 1"),
    };
    check_each(ErrorKind::InvalidValue, (family, name), level, rule, move |level| !((level < low) | (level > high)))
}

/// The shape sample + batch, checked against the room in the key.
pub(crate) fn draw_shape(sample: &[usize], batch: &[usize], key: Key) -> Result<Shape> {
    let shape = Shape::joined(&[sample, batch]);
    key.check_room(shape.size()?).map(|()| shape)
}

/// The key whose first element is the start of `rows`.
pub(crate) fn key_for_rows(rows: &Range<usize>, batch: &[usize], key: Key) -> Result<Key> {
    ensure!(rows.start <= rows.end, Index, "the rows {rows:?} end before they start");
    Ok(key.skip((rows.start as u64).saturating_mul(batch.iter().product::<usize>() as u64)))
}

pub(super) fn sample_axes<'s>(Axes { name, batch, event }: Axes<'_>, out: &'s [usize]) -> Result<&'s [usize]> {
    out.strip_suffix(event).and_then(|rest| rest.strip_suffix(batch)).ok_or_else(|| {
        let wanted = Shape::joined(&[batch, event]);
        crate::error::error!(Shape, "{name}: the output has shape {out:?}, but must end with batch + event, {wanted:?}")
    })
}

pub(super) fn axes_after(Axis(axis): Axis, range: &Range<usize>, batch: &[usize]) -> Result<usize> {
    check_axis(axis, batch)?;
    ensure!(
        range.start <= range.end && range.end <= batch[axis],
        Index,
        "{range:?} is outside axis {axis} of batch shape {batch:?}"
    );
    Ok(batch.len() - 1 - axis)
}
