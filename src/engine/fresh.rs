//! New arrays for sums. One that takes a single term for each element is written once, and never zeroed.

use super::Sink;
use super::alloc::reserve;
use super::threads::{TASK_COST, is_parallel};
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

impl<'a, T: Float> Fresh<'a, T> {
    /// Writes the zeros.
    pub(crate) fn into_sink(self) -> Sink<'a, T> {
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

/// Runs `job` on an array for each shape that is present, and returns their elements one after another.
///
/// One allocation holds them all. Several large ones that are freed together make the allocator hand its pages back to
/// the system, and faulting them in again takes as long as a gradient does.
pub(crate) fn with_fresh<T: Float, R>(
    shapes: &[Option<&[usize]>],
    job: impl FnOnce(Vec<Option<Fresh<'_, T>>>) -> Result<R>,
) -> Result<(R, Vec<T>)> {
    fn divide<'a, T>(
        mut rest: &'a mut [MaybeUninit<T>],
        shapes: &[Option<&'a [usize]>],
        written: &'a [Cell<bool>],
    ) -> Vec<Option<Fresh<'a, T>>> {
        let mut take =
            |shape: &[usize]| rest.split_off_mut(..shape.iter().product::<usize>()).expect("the sizes were summed");
        shapes
            .iter()
            .zip(written)
            .map(|(shape, written)| shape.map(|shape| Fresh { shape, cells: take(shape), written }))
            .collect()
    }
    let len = shapes.iter().flatten().fold(0usize, |len, shape| len.saturating_add(shape.iter().product()));
    let (mut numbers, written) = (reserve(len)?, vec![Cell::new(false); shapes.len()]);
    let result = job(divide(numbers.spare_capacity_mut(), shapes, &written))?;
    for unused in divide(numbers.spare_capacity_mut(), shapes, &written).into_iter().flatten() {
        unused.into_sink();
    }
    // SAFETY: the arrays cover `0..len`, and `into_sink` leaves each one written.
    unsafe { numbers.set_len(len) };
    Ok((result, numbers))
}
