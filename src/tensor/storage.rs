//! Moving between arrays and row-major vectors, with allocation that fails with an error.

use super::Element;
use crate::Result;
use crate::engine::{Input, to_owned};
use crate::shape::checked_size;
use ndarray::{ArrayBase, ArrayD, ArrayViewD, Dimension, IxDyn, RawData};
use std::borrow::Cow;

pub(super) use crate::engine::{filled, filled_vec, reserve};

/// `values`, which must be as many as `shape` holds, in row-major order.
pub(super) fn shaped<A>(shape: &[usize], values: Vec<A>) -> Result<ArrayD<A>> {
    checked_size(shape).map(|_| ArrayD::from_shape_vec(shape, values).expect("the values fill the shape"))
}

/// `array`, which must have the rank of `D`, with that type.
pub(super) fn ranked<S: RawData, D: Dimension>(array: ArrayBase<S, IxDyn>) -> ArrayBase<S, D> {
    array.into_dimensionality().expect("the rank is known")
}

/// A row-major copy, under another shape of the same size.
pub(super) fn copy_as<A: Element>(view: ArrayViewD<'_, A>, shape: &[usize]) -> Result<ArrayD<A>> {
    shaped(shape, copied(&view)?)
}

/// The elements in row-major order, copied only if they are not stored so.
pub(super) fn elements<'a, A: Element>(view: &ArrayViewD<'a, A>) -> Result<Cow<'a, [A]>> {
    view.to_slice().map_or_else(|| copied(view).map(Cow::Owned), |slice| Ok(Cow::Borrowed(slice)))
}

fn copied<A: Element>(view: &ArrayViewD<'_, A>) -> Result<Vec<A>> {
    Ok(to_owned(Input::new(view), view.shape())?.into_raw_vec_and_offset().0)
}
