//! New arrays for sums. One that takes a single term for each element is written once, and never zeroed.

use super::alloc::reserve;
use super::threads::{TASK_COST, is_parallel};
use super::{Arena, Destination, Sink};
use crate::shape::size;
use crate::{Float, Result};
use rayon::prelude::*;
use std::cell::Cell;
use std::mem::MaybeUninit;

/// The memory of a row-major array of sums, which are all zero until something is added.
pub struct Fresh<'a, T> {
    pub(super) shape: &'a [usize],
    pub(super) cells: &'a mut [MaybeUninit<T>],
    /// Set only once every cell has been written.
    pub(super) written: &'a Cell<bool>,
}

impl<T: Float> Fresh<'_, T> {
    /// Writes the zeros, unless the array has its values already.
    #[inline]
    pub(super) fn sink(&mut self) -> Sink<'_, T> {
        #[inline(never)]
        fn clear<T: Float>(cells: &mut [MaybeUninit<T>]) {
            let zero = |cells: &mut [MaybeUninit<T>]| cells.fill(MaybeUninit::new(T::zero()));
            if is_parallel(cells.len(), 1) { cells.par_chunks_mut(TASK_COST).for_each(zero) } else { zero(cells) }
        }
        if !self.written.get() {
            match self.cells {
                [cell] => _ = cell.write(T::zero()),
                _ => clear(self.cells),
            }
            self.written.set(true);
        }
        // SAFETY: the layouts agree, and every cell has been written.
        Sink { shape: self.shape, data: unsafe { &mut *(std::ptr::from_mut(self.cells) as *mut [T]) } }
    }
}

/// Runs `job` with a new array for each shape that is present, and returns their elements one after another.
///
/// One allocation holds them all. Several large ones that are freed together make the allocator hand its pages back to
/// the system, and faulting them in again takes as long as a gradient does.
pub(crate) fn with_fresh<T: Float, R>(
    shapes: &[Option<&[usize]>],
    job: impl FnOnce(&mut [Option<Destination<'_, T>>]) -> Result<R>,
) -> Result<(R, Vec<T>)> {
    let len = shapes.iter().flatten().fold(0usize, |len, shape| len.saturating_add(size(shape)));
    let mut numbers = reserve(len)?;
    let result = Arena::with_little(|arena| {
        let written = Cell::from_mut(arena.list(shapes.len(), |_| false)).as_slice_of_cells();
        let (arrays, mut rest) = (arena.defaults(shapes.len()), numbers.spare_capacity_mut());
        for ((array, shape), written) in arrays.iter_mut().zip(shapes).zip(written) {
            *array = shape.map(|shape| {
                let cells = rest.split_off_mut(..size(shape)).expect("the sizes were summed");
                Destination::Fresh(Fresh { shape, cells, written })
            });
        }
        let (result, mut rest) = (job(arrays)?, numbers.spare_capacity_mut());
        for (shape, written) in shapes.iter().zip(written).filter_map(|(shape, written)| Some(((*shape)?, written))) {
            let cells = rest.split_off_mut(..size(shape)).expect("the sizes were summed");
            Fresh { shape, cells, written }.sink();
        }
        Ok::<_, crate::Error>(result)
    })?;
    // SAFETY: the arrays cover `0..len`, and `sink` leaves each one written.
    unsafe { numbers.set_len(len) };
    Ok((result, numbers))
}
