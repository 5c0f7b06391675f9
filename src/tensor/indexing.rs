//! Reading and writing the elements that indices or a mask pick out.

use super::sealed::Sealed;
use super::{ArrayLike, Element, Indices, Number, Views, gather, storage};
use crate::error::{ensure, error};
use crate::shape::{axis_length, with_length};
use crate::{Result, Shape, broadcast_shapes};
use ndarray::{Array, Array1, ArrayD, ArrayRef, ArrayViewD, ArrayViewMutD, Axis, Dimension, Zip};

/// Slices with at least this many elements are copied or added whole.
pub(super) const WIDE_SLICE: usize = 16;

/// Indexing by arrays of indices and by masks. A call that fails has written nothing.
///
/// See also [`masked_fill`](super::InPlace::masked_fill).
///
/// ```
/// use ndprob::ndarray::{Axis, array};
/// use ndprob::tensor::Indexing;
///
/// let x = array![[1, 2, 3], [4, 5, 6]];
/// assert_eq!(x.gather(Axis(1), array![[2], [0]])?, array![[3], [4]].into_dyn());
/// assert_eq!(x.masked_select([true, false, true])?, array![1, 3, 4, 6]);
/// # Ok::<(), ndprob::Error>(())
/// ```
pub trait Indexing<A: Element, D>: Sealed {
    /// NumPy's `take_along_axis`: on axis 1, `result[i, j] = self[i, indices[i, j]]`. `indices` has the array's rank, and
    /// on the other axes the two broadcast.
    fn gather(&self, axis: Axis, indices: impl ArrayLike<usize>) -> Result<ArrayD<A>>;

    /// NumPy's `put_along_axis`: on axis 1, `self[i, indices[i, j]] = values[i, j]`. `indices` has the array's rank; it
    /// and `values` broadcast to the array on the other axes. Where an index repeats, the last value stays.
    fn scatter(&mut self, axis: Axis, indices: impl ArrayLike<usize>, values: impl ArrayLike<A>) -> Result<()>;

    /// [`scatter`](Self::scatter) that adds every value, in order.
    fn scatter_add(&mut self, axis: Axis, indices: impl ArrayLike<usize>, values: impl ArrayLike<A>) -> Result<()>
    where
        A: Number;

    /// The slices at `indices` along `axis`.
    fn index_select<M>(&self, axis: Axis, indices: &(impl Indices<M> + ?Sized)) -> Result<Array<A, D>>;

    /// Adds slice `j` of `values` to slice `indices[j]` along `axis`. `values` broadcasts.
    fn index_add<M>(
        &mut self,
        axis: Axis,
        indices: &(impl Indices<M> + ?Sized),
        values: impl ArrayLike<A>,
    ) -> Result<()>
    where
        A: Number;

    /// The elements where `mask` holds, in row-major order. The two broadcast against each other.
    fn masked_select(&self, mask: impl ArrayLike<bool>) -> Result<Array1<A>>;

    /// Copies the first elements of `source` to the places where `mask` holds, both in row-major order.
    fn masked_copy(&mut self, mask: impl ArrayLike<bool>, source: impl ArrayLike<A>) -> Result<()>;
}

impl<A: Element, D: Dimension> Indexing<A, D> for ArrayRef<A, D> {
    fn gather(&self, axis: Axis, indices: impl ArrayLike<usize>) -> Result<ArrayD<A>> {
        gather::gather(self.view().into_dyn(), axis, indices.as_dyn_view())
    }

    fn scatter(&mut self, axis: Axis, indices: impl ArrayLike<usize>, values: impl ArrayLike<A>) -> Result<()> {
        scatter(self.view_mut().into_dyn(), axis, indices.as_dyn_view(), values.as_dyn_view(), replace)
    }

    fn scatter_add(&mut self, axis: Axis, indices: impl ArrayLike<usize>, values: impl ArrayLike<A>) -> Result<()>
    where
        A: Number,
    {
        scatter(self.view_mut().into_dyn(), axis, indices.as_dyn_view(), values.as_dyn_view(), A::plus)
    }

    fn index_select<M>(&self, axis: Axis, indices: &(impl Indices<M> + ?Sized)) -> Result<Array<A, D>> {
        gather::slices(self.view().into_dyn(), axis, &indices.listed()?).map(storage::ranked)
    }

    fn index_add<M>(
        &mut self,
        axis: Axis,
        indices: &(impl Indices<M> + ?Sized),
        values: impl ArrayLike<A>,
    ) -> Result<()>
    where
        A: Number,
    {
        add_slices(self.view_mut().into_dyn(), axis, &indices.listed()?, values.as_dyn_view())
    }

    fn masked_select(&self, mask: impl ArrayLike<bool>) -> Result<Array1<A>> {
        let mask = mask.as_dyn_view();
        let shape = broadcast_shapes(&[self.shape(), mask.shape()])?;
        let (array, mask) = (self.expand(&shape)?, mask.expand(&shape)?);
        let mut chosen = storage::reserve(count(&mask))?;
        if chosen.capacity() > 0 {
            chosen.extend(array.iter().zip(&mask).filter_map(|(&x, &holds)| holds.then_some(x)));
        }
        Ok(chosen.into())
    }

    fn masked_copy(&mut self, mask: impl ArrayLike<bool>, source: impl ArrayLike<A>) -> Result<()> {
        let (mask, source) = (mask.as_dyn_view(), source.as_dyn_view());
        let mask = mask.expand(self.shape())?;
        let (needed, given) = (count(&mask), source.len());
        ensure!(needed <= given, Shape, "the mask picks {needed} elements, but the source has {given}");
        self.iter_mut()
            .zip(&mask)
            .filter(|&(_, &holds)| holds)
            .zip(&source)
            .for_each(|((slot, _), &value)| *slot = value);
        Ok(())
    }
}

fn replace<A>(_: A, new: A) -> A {
    new
}

/// How many elements of `mask` hold.
#[inline]
fn count(mask: &ArrayViewD<'_, bool>) -> usize {
    // A stretched mask is counted at its own size.
    let stored = mask.slice_each_axis(|axis| (..if axis.stride == 0 { axis.len.min(1) } else { axis.len }).into());
    stored.fold(0, |count, &holds| count + usize::from(holds)) * (mask.len() / stored.len().max(1))
}

/// Checks that `indices` has the rank of `shape`, and that `axis` exists.
pub(super) fn check_ranks(shape: &[usize], axis: Axis, indices: &[usize]) -> Result<()> {
    axis_length(shape, axis)?;
    ensure!(indices.len() == shape.len(), Shape, "indices of shape {indices:?} must have the rank of shape {shape:?}");
    Ok(())
}

/// Checks that every index is a position on `axis`.
#[inline]
pub(super) fn check_indices(shape: &[usize], axis: Axis, indices: ArrayViewD<'_, usize>) -> Result<()> {
    let length = axis_length(shape, axis)?;
    match super::array_like::find(indices, |index| index >= length) {
        Some(outside) => Err(error!(Index, "index{outside}, which is outside axis {} of shape {shape:?}", axis.0)),
        None => Ok(()),
    }
}

/// The shape in which `count` indices run along `axis`.
pub(super) fn along(rank: usize, axis: Axis, count: usize) -> Shape {
    (0..rank).map(|each| if each == axis.0 { count } else { 1 }).collect()
}

fn scatter<A: Element>(
    mut array: ArrayViewMutD<'_, A>,
    axis: Axis,
    indices: ArrayViewD<'_, usize>,
    values: ArrayViewD<'_, A>,
    combine: impl Fn(A, A) -> A,
) -> Result<()> {
    check_ranks(array.shape(), axis, indices.shape())?;
    let shape = with_length(array.shape(), axis, indices.len_of(axis));
    let (stretched, values) = (indices.expand(&shape)?, values.expand(&shape)?);
    check_indices(array.shape(), axis, indices.view())?;
    if !values.is_empty() {
        Zip::from(array.lanes_mut(axis)).and(stretched.lanes(axis)).and(values.lanes(axis)).for_each(
            |mut lane, indices, values| {
                indices.iter().zip(values).for_each(|(&index, &value)| lane[index] = combine(lane[index], value));
            },
        );
    }
    Ok(())
}

fn add_slices<A: Number>(
    mut array: ArrayViewMutD<'_, A>,
    axis: Axis,
    indices: &[usize],
    values: ArrayViewD<'_, A>,
) -> Result<()> {
    let column = indices.as_dyn_view();
    check_indices(array.shape(), axis, column.view())?;
    if array.shape()[axis.0 + 1..].iter().product::<usize>() < WIDE_SLICE {
        let shape = along(array.ndim(), axis, indices.len());
        return scatter(array, axis, column.view_as(&shape)?, values, A::plus);
    }
    let values = values.expand(&with_length(array.shape(), axis, indices.len()))?;
    for (&index, slice) in indices.iter().zip(values.axis_iter(axis)) {
        array.index_axis_mut(axis, index).zip_mut_with(&slice, |own, &value| *own = own.plus(value));
    }
    Ok(())
}
