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

/// A copy of `values`. A loop of fixed length is several times quicker than `SmallVec`'s own ways to copy.
#[inline(always)]
pub(crate) fn per_axis<A: Copy + Default>(values: &[A]) -> PerAxis<A> {
    if values.len() > 4 {
        return PerAxis::from_slice(values);
    }
    let at = |axis: usize| values.get(axis).copied().unwrap_or_default();
    PerAxis::from_buf_and_len([at(0), at(1), at(2), at(3)], values.len())
}

/// The lengths of an array's axes. It derefs to `[usize]`, and displays as `(2, 3)`.
#[derive(Default, PartialEq, Eq, Hash)]
pub struct Shape(pub(crate) PerAxis<usize>);

impl Shape {
    /// The shape with these axis lengths.
    #[inline(always)]
    pub fn new(lengths: &[usize]) -> Self {
        Self(per_axis(lengths))
    }

    /// The number of elements, or an error if that overflows or the rank is over 64.
    pub fn size(&self) -> Result<usize> {
        checked_size(self)
    }

    /// The axes of all `parts`, one after another.
    #[inline]
    pub(crate) fn joined(parts: &[&[usize]]) -> Self {
        match parts {
            [only, []] | [[], only] => Self::new(only),
            _ => parts.iter().copied().flatten().copied().collect(),
        }
    }
}

impl Clone for Shape {
    #[inline(always)]
    fn clone(&self) -> Self {
        Self::new(self)
    }
}

/// The number of elements in `shape`. As in ndarray, the nonzero lengths must have a product that fits an `isize`.
#[inline]
pub(crate) fn checked_size(shape: &[usize]) -> Result<usize> {
    #[inline(never)]
    fn of_any(shape: &[usize]) -> Result<usize> {
        ensure!(shape.len() <= MAX_RANK, TooLarge, "a shape has {} axes, but the limit is {MAX_RANK}", shape.len());
        let nonzero = shape.iter().try_fold(1usize, |size, &length| size.checked_mul(length.max(1)));
        match nonzero {
            Some(size) if size <= isize::MAX as usize => Ok(if shape.contains(&0) { 0 } else { size }),
            _ => Err(error!(TooLarge, "the size of shape {shape:?} overflows")),
        }
    }
    match *shape {
        [] => Ok(1),
        [len] if len <= isize::MAX as usize => Ok(len),
        _ => of_any(shape),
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
        let mut shape = Self::default();
        lengths.into_iter().for_each(|length| shape.0.push(length));
        shape
    }
}

impl From<&[usize]> for Shape {
    #[inline]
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

/// The axes of `shape` before an event of `rank` axes.
#[inline]
pub(crate) fn batch_axes(shape: &[usize], rank: usize) -> &[usize] {
    &shape[..shape.len().saturating_sub(rank)]
}

/// The last `rank` axes of `shape`, with unit axes in front if it has too few.
#[inline]
pub(crate) fn event_axes(shape: &[usize], rank: usize) -> Shape {
    let own = &shape[batch_axes(shape, rank).len()..];
    if own.len() == rank {
        return own.into();
    }
    std::iter::repeat_n(1, rank - own.len()).chain(own.iter().copied()).collect()
}

/// The number of elements in a shape that has passed [`checked_size`].
#[inline]
pub(crate) fn size(shape: &[usize]) -> usize {
    // The compiler unrolls a product, which is much code in every caller and slow for the usual ranks.
    #[inline(never)]
    fn of_any(shape: &[usize]) -> usize {
        shape.iter().product()
    }
    match *shape {
        [] => 1,
        [len] => len,
        _ => of_any(shape),
    }
}
