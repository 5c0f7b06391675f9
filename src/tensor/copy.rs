//! Copies in another arrangement.

use super::view::{check_new_axis, check_same_size, reshaped};
use super::{ArrayLike, Element, Indexing, Views, storage};
use crate::error::{ensure, error};
use crate::shape::checked_size;
use crate::{Result, Shape};
use ndarray::{ArrayD, ArrayRef, ArrayViewD, Axis, CowArray, Dimension, IxDyn};

/// The array in row-major layout. It is borrowed if it already has that layout.
pub fn contiguous<A: Element, D: Dimension>(array: &ArrayRef<A, D>) -> Result<CowArray<'_, A, D>> {
    if array.is_standard_layout() {
        return Ok(array.view().into());
    }
    Ok(storage::ranked(storage::copy_as(array.view().into_dyn(), array.shape())?).into())
}

/// The same elements, in row-major order, under another shape. They are copied only if the strides need it.
pub fn reshape<'a, A: Element, D: Dimension>(
    array: &'a ArrayRef<A, D>,
    shape: &[usize],
) -> Result<CowArray<'a, A, IxDyn>> {
    check_same_size(array.shape(), shape)?;
    match reshaped(array.view().into_dyn(), shape) {
        Some(view) => Ok(view.into()),
        None => Ok(storage::copy_as(array.view().into_dyn(), shape)?.into()),
    }
}

/// Fills `shape` with the elements in row-major order, starting again when they run out. An empty array gives zeros.
pub fn resize<A: Element>(array: impl ArrayLike<A>, shape: &[usize]) -> Result<ArrayD<A>> {
    let (array, size) = (array.as_dyn_view(), checked_size(shape)?);
    if array.is_empty() {
        return storage::filled(shape, A::default());
    }
    let mut values = storage::reserve(size)?;
    values.extend(array.iter().take(size));
    while values.len() < size {
        values.extend_from_within(..values.len().min(size - values.len()));
    }
    storage::shaped(shape, values)
}

/// Lays `counts[i]` copies of the array along axis `i`. The shorter of the shape and `counts` gets ones in front.
pub fn tile<A: Element>(array: impl ArrayLike<A>, counts: &[usize]) -> Result<ArrayD<A>> {
    let array = array.as_dyn_view();
    let array = array.pad_front(counts.len())?;
    let counts = Shape::new(counts).padded_front(array.ndim())?;
    let tiled: Option<Shape> =
        counts.iter().zip(array.shape()).map(|(count, &length)| count.checked_mul(length)).collect();
    let tiled = tiled.ok_or_else(|| error!(TooLarge, "tiling shape {:?} by {counts:?} overflows", array.shape()))?;
    let pairs = counts.iter().zip(array.shape()).flat_map(|(&count, &length)| [(1, count), (length, length)]);
    stretched_copy(&array, pairs, &tiled)
}

/// Repeats each position of `axis`. `counts` has one count for all, or one for each position. With no axis the array is
/// flattened first.
///
/// ```
/// use ndprob::ndarray::array;
///
/// assert_eq!(ndprob::tensor::repeat([7, 8, 9], &[2, 0, 1], None)?, array![7, 7, 9].into_dyn());
/// # Ok::<(), ndprob::Error>(())
/// ```
pub fn repeat<A: Element>(array: impl ArrayLike<A>, counts: &[usize], axis: Option<Axis>) -> Result<ArrayD<A>> {
    let mut array = array.as_dyn_view();
    if array.ndim() == 0 && axis.is_some() {
        // As in NumPy, a scalar has one axis to repeat along.
        array.insert_axis_inplace(Axis(0));
    }
    let shape = Shape::new(array.shape()).repeated(counts, axis)?;
    if let &[count] = counts {
        let mut pairs: Vec<_> = array.shape().iter().map(|&length| (length, length)).collect();
        pairs.insert(axis.map_or(array.ndim(), |axis| axis.0 + 1), (1, count));
        return stretched_copy(&array, pairs.into_iter(), &shape);
    }
    if shape.contains(&0) {
        return storage::shaped(&shape, Vec::new());
    }
    let mut positions = storage::reserve(shape[axis.map_or(0, |axis| axis.0)])?;
    positions.extend(counts.iter().enumerate().flat_map(|(position, &count)| std::iter::repeat_n(position, count)));
    match axis {
        Some(axis) => array.index_select(axis, &positions),
        None => reshape(&array, &[array.len()])?.index_select(Axis(0), &positions),
    }
}

/// Views `array` with the first lengths of `axes`, stretches it to the second, and copies that into `shape`.
fn stretched_copy<A: Element>(
    array: &ArrayViewD<'_, A>,
    axes: impl Iterator<Item = (usize, usize)>,
    shape: &[usize],
) -> Result<ArrayD<A>> {
    if checked_size(shape)? == 0 {
        return storage::shaped(shape, Vec::new());
    }
    // Without unit axes the rank stays within the limit.
    let (from, to): (Vec<_>, Vec<_>) = axes.filter(|&(_, stretched)| stretched != 1).unzip();
    storage::copy_as(array.view_as(&from)?.expand(&to)?, shape)
}

/// Joins arrays along an axis that they have.
pub fn concatenate<A: Element>(axis: Axis, arrays: &[impl ArrayLike<A>]) -> Result<ArrayD<A>> {
    join(axis, &arrays.iter().map(ArrayLike::as_dyn_view).collect::<Vec<_>>())
}

/// Joins arrays of one shape along a new axis, which becomes `axis`.
pub fn stack<A: Element>(axis: Axis, arrays: &[impl ArrayLike<A>]) -> Result<ArrayD<A>> {
    let views: Vec<_> = arrays.iter().map(ArrayLike::as_dyn_view).collect();
    for (position, view) in views.iter().enumerate() {
        let (shape, first) = (view.shape(), views[0].shape());
        ensure!(shape == first, Shape, "array {position} has shape {shape:?}, but the first has {first:?}");
        check_new_axis(shape, axis)?;
    }
    join(axis, &views.into_iter().map(|view| view.insert_axis(axis)).collect::<Vec<_>>())
}

fn join<A: Element>(axis: Axis, views: &[ArrayViewD<'_, A>]) -> Result<ArrayD<A>> {
    let shape = Shape::concatenated(&views.iter().map(|view| view.shape()).collect::<Vec<_>>(), axis)?;
    let (mut result, mut start) = (storage::filled(&shape, A::default())?, 0);
    for view in views.iter().filter(|view| !view.is_empty()) {
        result.narrow_mut(axis, start, view.len_of(axis))?.assign(view);
        start += view.len_of(axis);
    }
    Ok(result)
}
