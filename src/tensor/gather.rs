//! Taking elements along an axis by index.

use super::indexing::{WIDE_SLICE, along, check_indices, check_ranks};
use super::{ArrayLike, Element, Views, storage};
use crate::engine::{Input, Reader, Scratch, collect, try_chunks};
use crate::shape::{PerAxis, axis_length, with_length};
use crate::simd::{self, Blank, Filled, TILE};
use crate::{Result, broadcast_shapes};
use ndarray::{ArrayD, ArrayViewD, Axis};
use std::sync::atomic::{AtomicBool, Ordering};

/// The engine's estimate of an element's time, in nanoseconds.
const COST: usize = 2;

/// The slices at `indices` along `axis`.
pub(super) fn slices<A: Element>(array: ArrayViewD<'_, A>, axis: Axis, indices: &[usize]) -> Result<ArrayD<A>> {
    let length = axis_length(array.shape(), axis)?;
    let column = indices.as_dyn_view();
    check_indices(array.shape(), axis, column.view())?;
    let width: usize = array.shape()[axis.0 + 1..].iter().product();
    let Some(values) = array.as_slice().filter(|_| width >= WIDE_SLICE) else {
        return gather(array.view(), axis, column.view_as(&along(array.ndim(), axis, indices.len()))?);
    };
    let start_of = |slice: usize| (slice / indices.len() * length + indices[slice % indices.len()]) * width;
    let shape = with_length(array.shape(), axis, indices.len());
    let size = shape.size()?;
    let mut result = storage::reserve::<A>(size)?;
    try_chunks(&mut result.spare_capacity_mut()[..size], width, 1, |first, run| {
        for (slice, out) in (first..).zip(run.chunks_mut(width)) {
            let source = &values[start_of(slice)..][..out.len()];
            // SAFETY: the two are as long as each other, and `out` is new memory.
            unsafe { out.as_mut_ptr().cast::<A>().copy_from_nonoverlapping(source.as_ptr(), out.len()) };
        }
        Ok(())
    })?;
    // SAFETY: the runs cover the first `size` elements, and each was written whole.
    unsafe { result.set_len(size) };
    storage::shaped(&shape, result)
}

/// NumPy's `take_along_axis`.
pub(super) fn gather<A: Element>(
    array: ArrayViewD<'_, A>,
    axis: Axis,
    indices: ArrayViewD<'_, usize>,
) -> Result<ArrayD<A>> {
    check_ranks(array.shape(), axis, indices.shape())?;
    let shape = broadcast_shapes(&[&with_length(array.shape(), axis, 1), indices.shape()])
        .map_err(|error| error.within(format_args!("gathering along axis {} of shape {:?}", axis.0, array.shape())))?;
    if array.is_empty() || indices.is_empty() {
        check_indices(array.shape(), axis, indices.view())?;
        return storage::shaped(&shape, Vec::new());
    }
    let (length, stride) = (array.len_of(axis), array.stride_of(axis));
    let moving = array.axes().map(|own| if own.axis == axis || own.len == 1 { 0 } else { own.stride });
    let lanes: PerAxis<(usize, isize)> = shape.iter().copied().zip(moving).filter(|&(length, _)| length > 1).collect();
    let (row_length, step) = lanes.last().copied().unwrap_or((1, 0));
    let one_index_a_row = shape.iter().rposition(|&length| length > 1).is_none_or(|last| indices.shape()[last] == 1);
    let outside = AtomicBool::new(false);
    let result = collect(|target| {
        target.fill(&shape, COST, TILE, &|range, writer| {
            let mut scratch = Scratch::new();
            let mut reader = Reader::new(Input::new(&indices), &shape, range.end, &mut scratch);
            for start in range.clone().step_by(TILE) {
                let tile = reader.read(start, TILE.min(range.end - start));
                if !simd::all(
                    tile,
                    #[inline(always)]
                    |index| index < length,
                ) {
                    outside.store(true, Ordering::Relaxed);
                    writer.write(tile.len(), |out| out.splat(A::default()));
                    continue;
                }
                writer.write(tile.len(), |out| {
                    out.fill_in_pieces(
                        |done| row_length - (start + done) % row_length,
                        |done, piece| {
                            let (first, picks) = (lane_offset(start + done, &lanes), &tile[done..][..piece.len()]);
                            // SAFETY: along a row, lanes begin `step` apart from `first`, and each index is below `length`.
                            unsafe { take(array.as_ptr().offset(first), [step, stride], picks, one_index_a_row, piece) }
                        },
                    )
                });
            }
        })
    })?;
    if outside.into_inner() {
        check_indices(array.shape(), axis, indices)?;
    }
    Ok(result)
}

/// The offset of the lane that a row-major position of the result takes from. `axes` has the result's lengths, and the
/// array's strides along them.
fn lane_offset(mut position: usize, axes: &[(usize, isize)]) -> isize {
    let mut offset = 0;
    for &(length, stride) in axes.iter().rev() {
        (position, offset) = (position / length, offset + (position % length) as isize * stride);
    }
    offset
}

/// Fills `out` with the elements `i·step + picks[i]·stride` from `origin`. `same` says that the picks are all equal.
///
/// # Safety
/// Each of those must be an element, and `picks` must be as long as `out`, which is not empty.
#[inline(always)]
unsafe fn take<'t, A: Copy>(
    origin: *const A,
    [step, stride]: [isize; 2],
    picks: &[usize],
    same: bool,
    out: Blank<'t, A>,
) -> Filled<'t, A> {
    // SAFETY: the caller's promise.
    unsafe {
        if same && step == 1 {
            return out.copy(std::slice::from_raw_parts(origin.offset(picks[0] as isize * stride), picks.len()));
        }
        out.fill_with(move |i| *origin.offset(i as isize * step + *picks.get_unchecked(i) as isize * stride))
    }
}
