//! Shapes without data, and the broadcasting rule.

mod algebra;
mod broadcast;

pub(crate) use algebra::{axis_length, axis_mask, with_length};
pub use broadcast::broadcast_shapes;
pub(crate) use broadcast::check_stretch;

use crate::Result;
use crate::error::{ensure, error};
use smallvec::SmallVec;
use std::fmt;
use std::ops::Deref;

/// The most axes that an array may have.
pub(crate) const MAX_RANK: usize = 64;

/// One number per axis. Up to four axes need no allocation.
pub(crate) type PerAxis<A> = SmallVec<[A; 4]>;

/// The lengths of an array's axes. It derefs to `[usize]`, and displays as `(2, 3)`.
#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub struct Shape(pub(crate) PerAxis<usize>);

impl Shape {
    /// The shape with these axis lengths.
    #[inline]
    pub fn new(lengths: &[usize]) -> Self {
        Self(PerAxis::from_slice(lengths))
    }

    /// The number of elements, or an error if that overflows or the rank is over 64.
    pub fn size(&self) -> Result<usize> {
        checked_size(self)
    }

    /// The axes of all `parts`, one after another.
    pub(crate) fn joined(parts: &[&[usize]]) -> Self {
        let mut shape = Self::default();
        parts.iter().copied().flatten().for_each(|&length| shape.0.push(length));
        shape
    }
}

/// The number of elements in `shape`. As in ndarray, the nonzero lengths must have a product that fits an `isize`.
#[inline]
pub(crate) fn checked_size(shape: &[usize]) -> Result<usize> {
    ensure!(shape.len() <= MAX_RANK, TooLarge, "a shape has {} axes, but the limit is {MAX_RANK}", shape.len());
    let nonzero = shape.iter().try_fold(1usize, |size, &length| size.checked_mul(length.max(1)));
    match nonzero {
        Some(size) if size <= isize::MAX as usize => Ok(if shape.contains(&0) { 0 } else { size }),
        _ => Err(error!(TooLarge, "the size of shape {shape:?} overflows")),
    }
}

/// The index of the element at row-major position `flat`.
pub(crate) fn unravel(mut flat: usize, shape: &[usize]) -> PerAxis<usize> {
    let mut index = PerAxis::from_elem(0, shape.len());
    for (slot, &length) in index.iter_mut().zip(shape).rev() {
        (*slot, flat) = (flat % length.max(1), flat / length.max(1));
    }
    index
}

/// Checks that `shape` has an axis numbered `axis`.
pub(crate) fn check_axis(axis: usize, shape: &[usize]) -> Result<()> {
    ensure!(axis < shape.len(), Index, "axis {axis} does not exist in shape {shape:?}");
    Ok(())
}

impl Deref for Shape {
    type Target = [usize];

    #[inline]
    fn deref(&self) -> &[usize] {
        &self.0
    }
}

impl AsRef<[usize]> for Shape {
    fn as_ref(&self) -> &[usize] {
        self
    }
}

impl FromIterator<usize> for Shape {
    fn from_iter<I: IntoIterator<Item = usize>>(lengths: I) -> Self {
        Self(lengths.into_iter().collect())
    }
}

impl From<&[usize]> for Shape {
    fn from(lengths: &[usize]) -> Self {
        Self::new(lengths)
    }
}

impl<const N: usize> From<[usize; N]> for Shape {
    fn from(lengths: [usize; N]) -> Self {
        Self::new(&lengths)
    }
}

impl<const N: usize> PartialEq<[usize; N]> for Shape {
    fn eq(&self, other: &[usize; N]) -> bool {
        **self == *other
    }
}

impl fmt::Debug for Shape {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        (**self).fmt(f)
    }
}

impl fmt::Display for Shape {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let lengths: Vec<String> = self.iter().map(usize::to_string).collect();
        write!(f, "({})", lengths.join(", "))
    }
}
