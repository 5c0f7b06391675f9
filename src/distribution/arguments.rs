//! Checks of the arguments that the methods of every distribution share.

use super::raw::Axes;
use crate::engine::Target;
use crate::error::{ensure, error};
use crate::shape::{Shape, check_axis, size};
use crate::{Key, Result};
use ndarray::{ArrayRef, Axis, Dimension};
use std::ops::{DerefMut, Range};

/// The caller's memory for results: an ndarray array or view of any strides, or a slice, a `Vec` or a `[T; N]`, which is
/// filled in row-major order. It is sealed.
///
/// The compiler infers `Route`, which only tells the implementations apart.
#[diagnostic::on_unimplemented(message = "results of type `{T}` cannot be written to `{Self}`")]
pub trait Output<T, Route>: Writable<T, Route> {}

impl<T, Route, W: Writable<T, Route> + ?Sized> Output<T, Route> for W {}

pub trait Writable<T, Route> {
    fn as_target(&mut self) -> Target<'_, T>;
}

impl<T: Copy + Send + Sync, D: Dimension> Writable<T, ()> for ArrayRef<T, D> {
    fn as_target(&mut self) -> Target<'_, T> {
        Target::given(self)
    }
}

impl<T: Copy + Send + Sync> Writable<T, ()> for [T] {
    fn as_target(&mut self) -> Target<'_, T> {
        Target::flat(self)
    }
}

impl<T: Copy + Send + Sync, const N: usize> Writable<T, ()> for [T; N] {
    fn as_target(&mut self) -> Target<'_, T> {
        Target::flat(self)
    }
}

impl<T, Route, P: DerefMut<Target: Writable<T, Route>>> Writable<T, (Route,)> for P {
    fn as_target(&mut self) -> Target<'_, T> {
        (**self).as_target()
    }
}

/// The shape sample + batch, checked against the room in the key.
pub(crate) fn draw_shape(sample: &[usize], batch: &[usize], key: Key) -> Result<Shape> {
    let shape = Shape::joined(&[sample, batch]);
    key.check_room(shape.size()?).map(|()| shape)
}

/// The key whose first element is the start of `rows`.
pub(crate) fn key_for_rows(rows: &Range<usize>, batch: &[usize], key: Key) -> Result<Key> {
    ensure!(rows.start <= rows.end, Index, "the rows {rows:?} end before they start");
    Ok(key.skip((rows.start as u64).saturating_mul(size(batch) as u64)))
}

/// The sample shape of the draws that fill the caller's array.
pub(super) fn sample_axes<T: Copy + Send + Sync>(
    Axes { name, batch, event, .. }: Axes<'_>,
    target: &Target<'_, T>,
) -> Result<Shape> {
    let (wanted, (out, is_flat)) = (Shape::joined(&[batch, event]), target.given_shape());
    if is_flat {
        ensure!(
            out[0].is_multiple_of(size(&wanted)),
            Shape,
            "{name}: the output has {} elements, which are not whole draws of shape {wanted:?}",
            out[0]
        );
        return Ok([out[0] / size(&wanted).max(1)].into());
    }
    let fault = || error!(Shape, "{name}: the output has shape {out:?}, but must end with batch + event, {wanted:?}");
    out.strip_suffix(&*wanted).map(Shape::new).ok_or_else(fault)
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
