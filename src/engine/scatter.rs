//! Copying tiles into a strided array.

use super::panel::{Depth, Panel, USUAL};
use super::walk::{Listing, Spacing, Table, Walk};
use crate::simd::Blank;
use std::mem::MaybeUninit;
use std::ops::Range;

/// Writes one range of an array that is not row-major.
pub(super) struct Scatterer<'t, A> {
    walk: Walk<'t>,
    panel: Option<Panel<&'t mut [MaybeUninit<A>]>>,
}

impl<A: Copy> Scatterer<'_, A> {
    /// Runs `job` with a scatterer whose room is on the stack, since writing to the caller's array must not allocate.
    #[inline(never)]
    pub fn with(shape: &[usize], strides: &[isize], job: impl FnOnce(Scatterer<'_, A>)) {
        let (mut table, room) = (Table::uninit(), &mut [const { MaybeUninit::uninit() }; USUAL]);
        let walk = Walk::new(shape, strides, shape, &mut table);
        job(Scatterer { panel: Panel::for_walk(&walk, USUAL, Depth::Shallow, |len| &mut room[..len]), walk });
    }

    /// The offset of position `start`, if a tile of `len` can be written there in place.
    pub fn contiguous(&mut self, start: usize, len: usize) -> Option<isize> {
        self.walk.contiguous(start, len)
    }

    /// Writes `tile` at the first positions of `left`. Whole rows may wait in the panel until it is full.
    ///
    /// # Safety
    /// `origin` must be the array's, and the caller must own the positions in `left`. Each call's `left` must be what
    /// the call before did not write.
    pub unsafe fn write(&mut self, origin: *mut A, mut left: Range<usize>, mut tile: &[A]) {
        let (walk, Some(panel)) = (&mut self.walk, &mut self.panel) else {
            // SAFETY: the caller's promise.
            return unsafe { scatter(origin, &mut self.walk, left.start, tile) };
        };
        let row_len = panel.row_len();
        while !tile.is_empty() {
            if left.start >= panel.positions.end && left.start.is_multiple_of(row_len) && left.len() >= row_len {
                panel.place(walk, left.start / row_len, left.end / row_len);
            }
            let count = if panel.positions.contains(&left.start) {
                Blank::new(panel.slots(left.start, tile.len())).copy(tile).len()
            } else {
                // Another writer has the rest of this row.
                let count = tile.len().min(row_len - left.start % row_len);
                // SAFETY: the caller's promise.
                unsafe { scatter(origin, walk, left.start, &tile[..count]) };
                count
            };
            (left.start, tile) = (left.start + count, &tile[count..]);
            if left.start == panel.positions.end {
                // SAFETY: the panel's positions are the caller's, and each has been copied in since it was placed.
                panel.transfer(origin, |slot, element| unsafe { element.cast_mut().write(slot.assume_init()) });
            }
        }
    }
}

/// # Safety
/// `walk` must be that of the array at `origin`, and the caller must own the positions from `start`.
unsafe fn scatter<A: Copy>(origin: *mut A, walk: &mut Walk<'_>, start: usize, tile: &[A]) {
    walk.runs(start, tile.len(), |part, offset, spacing| {
        // SAFETY: the walk gives the offsets of those positions.
        let write = |(step, &value): (isize, &A)| unsafe { origin.offset(offset + step).write(value) };
        match spacing {
            Spacing::Even(stride) => (0..).map(|i| i * stride).zip(&tile[part]).for_each(write),
            Spacing::Listed(Listing { steps, .. }) => steps.iter().copied().zip(&tile[part]).for_each(write),
        }
    });
}
