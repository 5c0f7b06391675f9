//! A borrowed strided array, with its rank and its element type erased.

use super::gather::{Gather, Same};
use super::walk::Spacing;
use crate::shape::{PerAxis, Shape};
use ndarray::{ArrayRef, ArrayViewD, Axis, Dimension, IxDyn, ShapeBuilder};
use std::marker::PhantomData;
use std::mem::MaybeUninit;

/// A borrowed array of any rank and strides, whose elements are read as `A`.
#[derive(Clone, Copy)]
pub struct Input<'a, A> {
    pub(super) origin: *const u8,
    pub(super) shape: &'a [usize],
    pub(super) strides: &'a [isize],
    /// `None` where the memory holds `A` itself.
    pub(super) converter: Option<Gather<A>>,
    borrow: PhantomData<&'a A>,
}

// SAFETY: an input is a shared borrow of `A`, or of plain integers that convert to it.
unsafe impl<A: Sync> Send for Input<'_, A> {}
// SAFETY: as above.
unsafe impl<A: Sync> Sync for Input<'_, A> {}

impl<'a, A: Copy> Input<'a, A> {
    /// # Safety
    /// For `'a`, each index in `shape` must lead through `strides` to an unchanging element of the type that
    /// `converter` reads, or of `A` if there is none.
    pub(super) unsafe fn from_parts(
        origin: *const u8,
        shape: &'a [usize],
        strides: &'a [isize],
        converter: Option<Gather<A>>,
    ) -> Self {
        Self { origin, shape, strides, converter, borrow: PhantomData }
    }

    pub(crate) fn new<D: Dimension>(array: &'a ArrayRef<A, D>) -> Self {
        // SAFETY: the parts are those of an array that is borrowed for `'a`.
        unsafe { Self::from_parts(array.as_ptr().cast(), array.shape(), array.strides(), None) }
    }

    pub(crate) fn shape(&self) -> &'a [usize] {
        self.shape
    }

    /// The shape with each stretched axis cut back to length 1.
    #[inline]
    pub(crate) fn distinct_shape(&self) -> Shape {
        if !self.strides.contains(&0) {
            return self.shape.into();
        }
        self.shape.iter().zip(self.strides).map(|(&len, &stride)| if stride == 0 { len.min(1) } else { len }).collect()
    }

    /// The same elements with each stretched axis cut back, so that each is visited once.
    pub(crate) fn distinct<'s>(&self, room: &'s mut Shape) -> Input<'s, A>
    where
        'a: 's,
    {
        *room = self.distinct_shape();
        Input { shape: room, ..*self }
    }

    /// The elements in row-major order, if that is how they are stored.
    #[inline]
    pub(crate) fn as_slice(&self) -> Option<&'a [A]> {
        let mut size = 1;
        for (&len, &stride) in self.shape.iter().zip(self.strides).rev() {
            if len != 1 && stride != size as isize {
                return None;
            }
            size *= len;
        }
        // SAFETY: the memory holds `A`, and the strides put all `size` elements in a row from the origin.
        (self.converter.is_none() && size > 0).then(|| unsafe { std::slice::from_raw_parts(self.origin.cast(), size) })
    }

    /// The element at `index`, which is aligned from the right and may run along stretched axes.
    pub(crate) fn get(&self, index: &[usize]) -> A {
        assert!(index.len() >= self.shape.len());
        let axes = self.shape.iter().zip(self.strides).rev().zip(index.iter().rev());
        let offset = axes.filter(|((len, _), _)| **len != 1).map(|((&len, &stride), &at)| {
            assert!(at < len);
            at as isize * stride
        });
        let mut value = [MaybeUninit::uninit()];
        // SAFETY: the index is in bounds, and the gather writes the one slot.
        unsafe {
            self.gather().0(self.origin, offset.sum(), Spacing::Even(0), &mut value);
            value[0].assume_init()
        }
    }

    pub(super) fn gather(&self) -> Gather<A> {
        self.converter.unwrap_or(Gather::from::<Same<A>>())
    }
}

/// The view whose first element is at `origin`.
///
/// # Safety
/// `shape` must pass `checked_size`. For `'a`, each of its indices must lead through `strides` to an unchanging element
/// of one array.
pub(crate) unsafe fn strided_view<'a, A>(origin: *const A, shape: &[usize], strides: &[isize]) -> ArrayViewD<'a, A> {
    if shape.contains(&0) {
        return ArrayViewD::from_shape(shape, &[]).expect("the size was checked");
    }
    // ndarray takes only strides that are not negative, so start from the lowest address and flip afterwards.
    let flipped = || (0..shape.len()).filter(|&axis| strides[axis] < 0);
    let lowest: isize = flipped().map(|axis| strides[axis] * (shape[axis] as isize - 1)).sum();
    let sizes: PerAxis<usize> = strides.iter().map(|stride| stride.unsigned_abs()).collect();
    // SAFETY: the caller promises that every element reached, the lowest among them, is valid.
    let mut view = unsafe { ArrayViewD::from_shape_ptr(IxDyn(shape).strides(IxDyn(&sizes)), origin.offset(lowest)) };
    flipped().for_each(|axis| view.invert_axis(Axis(axis)));
    view
}
