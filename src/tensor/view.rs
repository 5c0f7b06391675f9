//! Views and element access. Nothing here copies an array.

use super::sealed::Sealed;
use crate::engine::strided_view;
use crate::error::{ensure, error};
use crate::shape::{PerAxis, axis_length, axis_mask, check_stretch, checked_size, with_length};
use crate::{Result, Shape};
use ndarray::{ArrayRef, ArrayView, ArrayViewD, ArrayViewMut, Axis, Dimension, RemoveAxis, Slice};

/// Views and element access that give an error where ndarray would panic.
pub trait Views<A, D: Dimension>: Sealed {
    /// The element of an array that has exactly one, whatever its rank.
    fn item(&self) -> Result<A>
    where
        A: Clone;

    /// The element at `index`.
    fn at(&self, index: &[usize]) -> Result<&A>;

    /// The element at `index`, for writing.
    fn at_mut(&mut self, index: &[usize]) -> Result<&mut A>;

    /// The same elements, in row-major order, under another shape. It is an error if the strides would need a copy;
    /// [`reshape`](super::reshape) makes one.
    fn view_as(&self, shape: &[usize]) -> Result<ArrayViewD<'_, A>>;

    /// Removes `axis`, whose length must be 1.
    fn squeeze_axis(&self, axis: Axis) -> Result<ArrayViewD<'_, A>>;

    /// Inserts an axis of length 1, which becomes `axis`.
    fn unsqueeze(&self, axis: Axis) -> Result<ArrayView<'_, A, D::Larger>>;

    /// Puts axes of length 1 first, until there are at least `rank` axes.
    fn pad_front(&self, rank: usize) -> Result<ArrayViewD<'_, A>>;

    /// Puts axes of length 1 last, until there are at least `rank` axes.
    fn pad_back(&self, rank: usize) -> Result<ArrayViewD<'_, A>>;

    /// The `length` positions of `axis` that begin at `start`.
    fn narrow(&self, axis: Axis, start: usize, length: usize) -> Result<ArrayView<'_, A, D>>;

    /// [`narrow`](Self::narrow), for writing.
    fn narrow_mut(&mut self, axis: Axis, start: usize, length: usize) -> Result<ArrayViewMut<'_, A, D>>;

    /// Swaps two axes.
    fn transpose(&self, first: Axis, second: Axis) -> Result<ArrayView<'_, A, D>>;

    /// Reorders all the axes: axis `i` of the result is `axes[i]`.
    fn permute(&self, axes: &[Axis]) -> Result<ArrayView<'_, A, D>>;

    /// Sliding windows of `size` elements, `step` apart. `axis` then counts windows, and a new last axis runs along one.
    ///
    /// ```
    /// use ndprob::ndarray::{Axis, array};
    /// use ndprob::tensor::Views;
    ///
    /// assert_eq!(array![1, 2, 3, 4, 5].unfold(Axis(0), 3, 2)?, array![[1, 2, 3], [3, 4, 5]].into_dyn());
    /// # Ok::<(), ndprob::Error>(())
    /// ```
    fn unfold(&self, axis: Axis, size: usize, step: usize) -> Result<ArrayViewD<'_, A>>;

    /// Stretches to `shape` by the broadcasting rule.
    fn expand(&self, shape: &[usize]) -> Result<ArrayViewD<'_, A>>;

    /// Cuts `axis` into pieces of `size` positions. The last may be shorter.
    fn split(&self, axis: Axis, size: usize) -> Result<Vec<ArrayView<'_, A, D>>>;

    /// Cuts `axis` into pieces of these sizes, which must add up to its length.
    fn split_sizes(&self, axis: Axis, sizes: &[usize]) -> Result<Vec<ArrayView<'_, A, D>>>;
}

impl<A, D: Dimension> Views<A, D> for ArrayRef<A, D> {
    fn item(&self) -> Result<A>
    where
        A: Clone,
    {
        let only = self.first().filter(|_| self.len() == 1).cloned();
        only.ok_or_else(|| error!(Shape, "item needs exactly one element, but the shape is {:?}", self.shape()))
    }

    fn at(&self, index: &[usize]) -> Result<&A> {
        Ok(&self[checked_index::<D>(index, self.shape())?])
    }

    fn at_mut(&mut self, index: &[usize]) -> Result<&mut A> {
        let index = checked_index::<D>(index, self.shape())?;
        Ok(&mut self[index])
    }

    fn view_as(&self, shape: &[usize]) -> Result<ArrayViewD<'_, A>> {
        check_same_size(self.shape(), shape)?;
        reshaped(self.view().into_dyn(), shape).ok_or_else(|| {
            let (own, strides) = (self.shape(), self.strides());
            error!(Shape, "shape {own:?} with strides {strides:?} cannot be viewed as {shape:?} without a copy")
        })
    }

    fn squeeze_axis(&self, axis: Axis) -> Result<ArrayViewD<'_, A>> {
        let shape = self.shape();
        ensure!(axis_length(shape, axis)? == 1, Shape, "axis {} of shape {shape:?} does not have length 1", axis.0);
        Ok(self.view().into_dyn().remove_axis(axis))
    }

    fn unsqueeze(&self, axis: Axis) -> Result<ArrayView<'_, A, D::Larger>> {
        check_new_axis(self.shape(), axis)?;
        Ok(self.view().insert_axis(axis))
    }

    fn pad_front(&self, rank: usize) -> Result<ArrayViewD<'_, A>> {
        self.view_as(&Shape::new(self.shape()).padded_front(rank)?)
    }

    fn pad_back(&self, rank: usize) -> Result<ArrayViewD<'_, A>> {
        self.view_as(&Shape::new(self.shape()).padded_back(rank)?)
    }

    fn narrow(&self, axis: Axis, start: usize, length: usize) -> Result<ArrayView<'_, A, D>> {
        Ok(self.slice_axis(axis, checked_range(self.shape(), axis, start, length)?))
    }

    fn narrow_mut(&mut self, axis: Axis, start: usize, length: usize) -> Result<ArrayViewMut<'_, A, D>> {
        let range = checked_range(self.shape(), axis, start, length)?;
        Ok(self.slice_axis_mut(axis, range))
    }

    fn transpose(&self, first: Axis, second: Axis) -> Result<ArrayView<'_, A, D>> {
        axis_length(self.shape(), first.max(second))?;
        let mut view = self.view();
        view.swap_axes(first.0, second.0);
        Ok(view)
    }

    fn permute(&self, axes: &[Axis]) -> Result<ArrayView<'_, A, D>> {
        let shape = self.shape();
        ensure!(axes.len() == shape.len(), Index, "{} axes cannot reorder shape {shape:?}", axes.len());
        axis_mask(shape, axes)?;
        Ok(self.view().permuted_axes(dimension::<D>(&axes.iter().map(|axis| axis.0).collect::<Shape>())))
    }

    fn unfold(&self, axis: Axis, size: usize, step: usize) -> Result<ArrayViewD<'_, A>> {
        let length = axis_length(self.shape(), axis)?;
        ensure!(step > 0, InvalidValue, "the step between windows is 0");
        ensure!(size <= length, Shape, "a window of {size} does not fit axis {} of shape {:?}", axis.0, self.shape());
        let windows = (length - size) / step + 1;
        let shape = Shape::joined(&[&with_length(self.shape(), axis, windows), &[size]]).checked()?;
        let mut strides = PerAxis::from_slice(self.strides());
        strides.push(strides[axis.0]);
        strides[axis.0] = if windows > 1 && size > 0 { strides[axis.0] * step as isize } else { 0 };
        // SAFETY: position j of window i is position i·step + j of the axis, and (windows − 1)·step + size ≤ length.
        Ok(unsafe { strided_view(self.as_ptr(), &shape, &strides) })
    }

    fn expand(&self, shape: &[usize]) -> Result<ArrayViewD<'_, A>> {
        check_stretch(self.shape(), shape)?;
        Ok(self.broadcast(shape).expect("the shape was checked"))
    }

    fn split(&self, axis: Axis, size: usize) -> Result<Vec<ArrayView<'_, A, D>>> {
        let length = axis_length(self.shape(), axis)?;
        ensure!(size > 0, InvalidValue, "the size of a piece is 0");
        let mut pieces = super::storage::reserve(length.div_ceil(size))?;
        for start in (0..length).step_by(size) {
            pieces.push(self.narrow(axis, start, size.min(length - start))?);
        }
        Ok(pieces)
    }

    fn split_sizes(&self, axis: Axis, sizes: &[usize]) -> Result<Vec<ArrayView<'_, A, D>>> {
        let length = axis_length(self.shape(), axis)?;
        let total = sizes.iter().fold(0usize, |total, &size| total.saturating_add(size));
        ensure!(total == length, Shape, "pieces add up to {total}, but axis {} has length {length}", axis.0);
        let mut end = 0;
        let piece = |&size: &usize| {
            end += size;
            self.narrow(axis, end - size, size)
        };
        sizes.iter().map(piece).collect()
    }
}

/// A view without the axes of length 1.
pub fn squeeze<A, D: Dimension>(array: &ArrayRef<A, D>) -> ArrayViewD<'_, A> {
    let units = (0..array.ndim()).rev().filter(|&axis| array.shape()[axis] == 1);
    units.fold(array.view().into_dyn(), |view, axis| view.remove_axis(Axis(axis)))
}

/// A view of position `index` on `axis`, without that axis.
pub fn select<A, D: RemoveAxis>(
    array: &ArrayRef<A, D>,
    axis: Axis,
    index: usize,
) -> Result<ArrayView<'_, A, D::Smaller>> {
    check_position(array.shape(), axis, index)?;
    Ok(array.index_axis(axis, index))
}

/// [`select`], for writing.
pub fn select_mut<A, D: RemoveAxis>(
    array: &mut ArrayRef<A, D>,
    axis: Axis,
    index: usize,
) -> Result<ArrayViewMut<'_, A, D::Smaller>> {
    check_position(array.shape(), axis, index)?;
    Ok(array.index_axis_mut(axis, index))
}

fn check_position(shape: &[usize], axis: Axis, index: usize) -> Result<()> {
    ensure!(index < axis_length(shape, axis)?, Index, "index {index} is outside axis {} of shape {shape:?}", axis.0);
    Ok(())
}

/// Checks that a new axis could be given the number `axis`.
pub(super) fn check_new_axis(shape: &[usize], axis: Axis) -> Result<()> {
    ensure!(axis.0 <= shape.len(), Index, "axis {} cannot be inserted into shape {shape:?}", axis.0);
    Shape::joined(&[shape, &[1]]).size().map(drop)
}

/// Checks that one shape can be reshaped to the other.
pub(super) fn check_same_size(from: &[usize], to: &[usize]) -> Result<()> {
    let (own, wanted) = (checked_size(from)?, checked_size(to)?);
    ensure!(own == wanted, Shape, "shape {from:?} has {own} elements, but {to:?} has {wanted}");
    Ok(())
}

/// Checks that `index` names an element of `shape`.
pub(super) fn check_index(index: &[usize], shape: &[usize]) -> Result<()> {
    let inside = index.len() == shape.len() && index.iter().zip(shape).all(|(at, length)| at < length);
    ensure!(inside, Index, "index {index:?} is outside shape {shape:?}");
    Ok(())
}

fn checked_index<D: Dimension>(index: &[usize], shape: &[usize]) -> Result<D> {
    check_index(index, shape).map(|()| dimension(index))
}

/// `lengths`, which must have the rank of `D`, as a `D`.
pub(super) fn dimension<D: Dimension>(lengths: &[usize]) -> D {
    let mut result = D::zeros(lengths.len());
    lengths.iter().enumerate().for_each(|(axis, &length)| result[axis] = length);
    result
}

fn checked_range(shape: &[usize], axis: Axis, start: usize, length: usize) -> Result<Slice> {
    let inside = start.saturating_add(length) <= axis_length(shape, axis)?;
    ensure!(inside, Index, "{length} positions from {start} run outside axis {} of shape {shape:?}", axis.0);
    Ok(Slice::from(start..start + length))
}

/// `view` under a shape of the same size, if its strides allow.
pub(super) fn reshaped<'a, A>(view: ArrayViewD<'a, A>, shape: &[usize]) -> Option<ArrayViewD<'a, A>> {
    if view.is_empty() {
        return ArrayView::from_shape(shape, &[]).ok();
    }
    let strides = reshaped_strides(view.shape(), view.strides(), shape)?;
    // SAFETY: these strides reach the same elements in the same order.
    Some(unsafe { strided_view(view.as_ptr(), shape, &strides) })
}

/// From the last axis back, each new axis takes its length out of a run of evenly spaced elements. A run grows by an old
/// axis when that axis continues it.
fn reshaped_strides(from: &[usize], strides: &[isize], to: &[usize]) -> Option<PerAxis<isize>> {
    let mut old = from.iter().zip(strides).rev().filter(|&(&length, _)| length != 1);
    let (mut run, mut step) = (1, 0);
    let mut result = PerAxis::from_elem(0, to.len());
    for (stride, &length) in result.iter_mut().zip(to).rev() {
        while run % length != 0 {
            let (&more, &spacing) = old.next()?;
            if run == 1 {
                step = spacing;
            } else if Some(spacing) != step.checked_mul(run as isize) {
                return None;
            }
            run *= more;
        }
        *stride = step;
        run /= length;
        step = if run > 1 { step * length as isize } else { 0 };
    }
    (run == 1 && old.next().is_none()).then_some(result)
}
