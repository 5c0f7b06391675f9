//! New arrays for sums. One that takes a single term for each element is written once, and never zeroed.

use super::Sink;
use super::alloc::reserve;
use super::threads::{TASK_COST, is_parallel};
use crate::{Float, Result};
use rayon::prelude::*;
use smallvec::SmallVec;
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
    pub(super) fn sink(&mut self) -> Sink<'_, T> {
        if !self.written.get() {
            let zero = |cells: &mut [MaybeUninit<T>]| cells.fill(MaybeUninit::new(T::zero()));
            if is_parallel(self.cells.len(), 1) {
                self.cells.par_chunks_mut(TASK_COST).for_each(zero)
            } else {
                zero(self.cells)
            }
            self.written.set(true);
        }
        // SAFETY: the layouts agree, and every cell has been written.
        Sink { shape: self.shape, data: unsafe { &mut *(std::ptr::from_mut(self.cells) as *mut [T]) } }
    }
}

/// Runs `job` on a new array of each shape, and returns their elements one after another.
///
/// One allocation holds them all. Several large ones that are freed together make the allocator hand its pages back to
/// the system, and faulting them in again takes as long as a gradient does.
pub(crate) fn with_fresh<T: Float, R>(
    shapes: &[&[usize]],
    job: impl FnOnce(&mut dyn Iterator<Item = Fresh<'_, T>>) -> Result<R>,
) -> Result<(R, Vec<T>)> {
    fn divide<'a, T>(
        mut rest: &'a mut [MaybeUninit<T>],
        shapes: &'a [&'a [usize]],
        written: &'a [Cell<bool>],
    ) -> impl Iterator<Item = Fresh<'a, T>> {
        shapes.iter().zip(written).map(move |(&shape, written)| {
            let cells = rest.split_off_mut(..shape.iter().product::<usize>()).expect("the sizes were summed");
            Fresh { shape, cells, written }
        })
    }
    let len = shapes.iter().fold(0usize, |len, shape| len.saturating_add(shape.iter().product()));
    let mut written = SmallVec::<[_; 16]>::from_elem(false, shapes.len());
    let written = Cell::from_mut(&mut written[..]).as_slice_of_cells();
    let mut numbers = reserve(len)?;
    let result = job(&mut divide(numbers.spare_capacity_mut(), shapes, written))?;
    divide(numbers.spare_capacity_mut(), shapes, written).for_each(|mut array| _ = array.sink());
    // SAFETY: the arrays cover `0..len`, and `sink` leaves each one written.
    unsafe { numbers.set_len(len) };
    Ok((result, numbers))
}
