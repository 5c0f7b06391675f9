//! Taking elements along an axis by index.

use super::indexing::{along, check_indices, check_ranks};
use super::{ArrayLike, Element, Views, storage};
use crate::engine::{Input, Reader, Scratch, collect};
use crate::shape::{PerAxis, axis_length, with_length};
use crate::simd::{self, TILE};
use crate::{Result, broadcast_shapes};
use ndarray::{ArrayD, ArrayViewD, Axis};
use std::sync::atomic::{AtomicBool, Ordering};

/// The engine's estimate of an element's time, in nanoseconds.
const COST: usize = 2;

/// The slices at `indices` along `axis`.
pub(super) fn slices<A: Element>(array: ArrayViewD<'_, A>, axis: Axis, indices: &[usize]) -> Result<ArrayD<A>> {
    axis_length(array.shape(), axis)?;
    let indices = indices.as_dyn_view();
    check_indices(array.shape(), axis, indices.view())?;
    gather(array.view(), axis, indices.view_as(&along(array.ndim(), axis, indices.len()))?)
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
                let (mut lane, origin) = (LaneStarts::at(start, &lanes), array.as_ptr());
                writer.write(tile.len(), |out| {
                    out.fill_with(move |i| {
                        // SAFETY: `lane` gives position 0 of a lane of the array, and the index is below its length.
                        unsafe { *origin.offset(lane.advance() + tile[i] as isize * stride) }
                    })
                });
            }
        })
    })?;
    if outside.into_inner() {
        check_indices(array.shape(), axis, indices)?;
    }
    Ok(result)
}

/// For each position of the result in turn, the offset of the lane that it takes from.
struct LaneStarts<'a> {
    /// The length of each axis of the result, and the array's stride along it.
    axes: &'a [(usize, isize)],
    /// Where the next row begins.
    position: usize,
    offset: isize,
    step: isize,
    left_in_row: usize,
}

impl<'a> LaneStarts<'a> {
    fn at(position: usize, axes: &'a [(usize, isize)]) -> Self {
        Self { axes, position, offset: 0, step: axes.last().map_or(0, |&(_, stride)| stride), left_in_row: 0 }
    }

    #[inline(always)]
    fn advance(&mut self) -> isize {
        if self.left_in_row == 0 {
            (self.offset, self.left_in_row) = locate(self.position, self.axes);
            self.position += self.left_in_row;
        }
        let offset = self.offset;
        (self.offset, self.left_in_row) = (offset.wrapping_add(self.step), self.left_in_row - 1);
        offset
    }
}

/// The offset of a row-major position, and how many positions its row has from there on.
#[inline(always)]
fn locate(position: usize, axes: &[(usize, isize)]) -> (isize, usize) {
    let (mut rest, mut offset) = (position, 0);
    for &(length, stride) in axes.iter().rev() {
        (rest, offset) = (rest / length, offset + (rest % length) as isize * stride);
    }
    (offset, axes.last().map_or(1, |&(length, _)| length - position % length))
}
