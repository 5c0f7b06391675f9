//! Indexing, reshaping and joining. None of it copies a number.

use super::{Tape, Var};
use crate::Float;
use crate::engine::row_major;
use crate::error::ensure;
use crate::graph::{Listing, Run};
use crate::shape::{PerAxis, Shape, axis_mask, check_axis, checked_size};
use crate::tensor::{ArrayLike, Indices};
use ndarray::{Axis, Dimension, SliceInfoElem};

impl<T: Float> Var<'_, T> {
    /// The element or the slice at `index` of the first axis.
    pub fn get(self, index: usize) -> Self {
        self.index_axis(Axis(0), index)
    }

    /// The slice at `index` of one axis, without that axis.
    pub fn index_axis(self, Axis(axis): Axis, index: usize) -> Self {
        self.then(|_, view| {
            let slice = view.index_select(axis, &[index])?;
            Ok(slice.reshaped(&Shape::joined(&[&view.shape[..axis], &view.shape[axis + 1..]])))
        })
    }

    /// The slices at `indices` of one axis, in that order. An index may repeat.
    pub fn index_select<Route>(self, axis: Axis, indices: &(impl Indices<Route> + ?Sized)) -> Self {
        self.then(|_, view| view.index_select(axis.0, &indices.listed()?))
    }

    /// For each place of `indices`, the element whose index along `axis` is the one there: NumPy's `take_along_axis`.
    /// Along the other axes `indices` must have this array's lengths, or these must be 1.
    pub fn gather(self, Axis(axis): Axis, indices: impl ArrayLike<usize>) -> Self {
        self.then(|_, view| {
            let (indices, shape) = (indices.as_dyn_view(), &view.shape);
            check_axis(axis, shape)?;
            let fits = |own: usize| own == axis || shape[own] == 1 || shape[own] == indices.shape()[own];
            let is_fit = indices.ndim() == shape.len() && (0..shape.len()).all(fits);
            ensure!(
                is_fit,
                Shape,
                "indices of shape {:?} cannot gather along axis {axis} of shape {shape:?}",
                indices.shape()
            );
            view.check_indices(axis, &indices)?;
            let (strides, mut listing) = (row_major(shape), Listing::default());
            for (place, &index) in indices.indexed_iter() {
                let along = |own: usize| if own == axis { index } else { place.slice()[own].min(shape[own] - 1) };
                listing.push(Run::one((0..shape.len()).map(|own| along(own) * strides[own] as usize).sum()));
            }
            Ok(view.picked(indices.shape(), &listing.finish()))
        })
    }

    /// The part that ndarray's `s![…]` names. Later axes that it leaves out are kept whole, and a range stops at the end
    /// of its axis.
    pub fn slice(self, slices: impl AsRef<[SliceInfoElem]>) -> Self {
        self.then(|_, view| view.sliced(slices.as_ref()))
    }

    /// The same elements in row-major order, under a shape of the same size.
    pub fn reshape(self, shape: &[usize]) -> Self {
        self.then(|_, view| {
            ensure!(checked_size(shape)? == view.len(), Shape, "shape {:?} cannot be read as {shape:?}", view.shape);
            Ok(view.clone().reshaped(shape))
        })
    }

    /// The same elements along one axis.
    pub fn flatten(self) -> Self {
        self.then(|_, view| Ok(view.clone().reshaped(&[view.len()])))
    }

    /// The same elements, with a new axis of length 1.
    pub fn unsqueeze(self, Axis(axis): Axis) -> Self {
        self.then(|_, view| Ok(view.clone().reshaped(&with_unit_axis(&view.shape, axis)?)))
    }

    /// The same elements, stretched to `shape`.
    pub fn expand(self, shape: &[usize]) -> Self {
        self.then(|_, view| view.stretched(shape))
    }

    /// The axes in reverse order, which transposes a matrix.
    pub fn t(self) -> Self {
        self.then(|_, view| Ok(view.permuted(&(0..view.shape.len()).rev().collect::<PerAxis<_>>())))
    }

    /// Two axes exchanged.
    pub fn transpose(self, Axis(first): Axis, Axis(second): Axis) -> Self {
        self.then(|_, view| {
            check_axis(first.max(second), &view.shape)?;
            let mut order: PerAxis<_> = (0..view.shape.len()).collect();
            order.swap(first, second);
            Ok(view.permuted(&order))
        })
    }

    /// The axes in this order, which must list each once.
    pub fn permute(self, axes: &[Axis]) -> Self {
        self.then(|_, view| {
            let is_whole = axis_mask(&view.shape, axes)?.iter().all(|&listed| listed) && axes.len() == view.shape.len();
            ensure!(is_whole, Index, "{axes:?} does not list each axis of shape {:?} once", view.shape);
            Ok(view.permuted(&axes.iter().map(|axis| axis.0).collect::<PerAxis<_>>()))
        })
    }
}

impl<T: Float> Tape<T> {
    /// `Var`s of one shape, joined along a new first axis.
    pub fn stack(&self, parts: &[Var<'_, T>]) -> Var<'_, T> {
        self.stack_along(Axis(0), parts)
    }

    /// `Var`s of one shape, joined along a new axis.
    pub fn stack_along(&self, Axis(axis): Axis, parts: &[Var<'_, T>]) -> Var<'_, T> {
        self.record(|graph| {
            let slice = |(number, &part): (usize, &Var<'_, T>)| {
                let (view, first) = (self.view(part)?, parts[0].shape());
                ensure!(
                    view.shape == first,
                    Shape,
                    "part {number} of a stack has shape {:?}, but the first has {first:?}",
                    view.shape
                );
                Ok(view.reshaped(&with_unit_axis(&first, axis)?))
            };
            graph.concatenate(axis, &parts.iter().enumerate().map(slice).collect::<crate::Result<Vec<_>>>()?)
        })
    }

    /// `Var`s joined along an axis that they have. Their other axes must agree.
    pub fn concatenate(&self, Axis(axis): Axis, parts: &[Var<'_, T>]) -> Var<'_, T> {
        self.record(|graph| {
            graph.concatenate(axis, &parts.iter().map(|&part| self.view(part)).collect::<crate::Result<Vec<_>>>()?)
        })
    }
}

#[inline]
fn with_unit_axis(shape: &[usize], axis: usize) -> crate::Result<Shape> {
    ensure!(axis <= shape.len(), Index, "shape {shape:?} has no place for a new axis {axis}");
    Shape::joined(&[&shape[..axis], &[1], &shape[axis..]]).checked()
}
