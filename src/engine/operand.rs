//! A user's argument with its type erased.

use super::gather::Gather;
use super::input::strided_view;
use super::walk::row_major;
use super::{Input, Recorded, lost_gradient, to_owned};
use crate::shape::{PerAxis, Shape, batch_axes, check_stretch, per_axis};
use crate::{Float, Result};
use ndarray::{ArrayD, ArrayViewD, CowArray, IxDyn};
use std::fmt;
use std::marker::PhantomData;
use std::ops::Range;
use std::sync::Arc;

/// How many elements an operand holds without allocating.
pub(super) const INLINE: usize = 8;

/// A scalar or an array, borrowed or owned, whose elements are read as `T`. Cloning copies no elements of an array.
pub struct Operand<'a, T = f64> {
    storage: Storage<T>,
    /// From the start of the storage to the first element, in elements.
    offset: isize,
    shape: Shape,
    strides: PerAxis<isize>,
    borrow: PhantomData<&'a T>,
}

#[derive(Clone)]
enum Storage<T> {
    Inline([T; INLINE]),
    Memory {
        start: *const u8,
        foreign: Option<(Gather<T>, usize)>,
        _owner: Option<Arc<dyn Send + Sync>>,
    },
    /// A `Var`, whose numbers count as lying in row-major order. To any reader they are NaN.
    Recorded(Arc<dyn Recorded<T>>),
}

// SAFETY: the pointer is a shared borrow of plain numbers, or points into `_owner`, which is `Send + Sync`.
unsafe impl<T: Send + Sync> Send for Operand<'_, T> {}
// SAFETY: as above.
unsafe impl<T: Send + Sync> Sync for Operand<'_, T> {}

impl<T: Clone> Clone for Operand<'_, T> {
    #[inline]
    fn clone(&self) -> Self {
        Self { storage: self.storage.clone(), shape: self.shape.clone(), strides: per_axis(&self.strides), ..*self }
    }
}

impl<'a, T: Float> Operand<'a, T> {
    #[inline(always)]
    pub(crate) fn scalar(value: T) -> Self {
        Self::inline([value; INLINE], Shape(PerAxis::new_const()), PerAxis::new_const())
    }

    #[inline(always)]
    fn inline(values: [T; INLINE], shape: Shape, strides: PerAxis<isize>) -> Self {
        Self { storage: Storage::Inline(values), offset: 0, shape, strides, borrow: PhantomData }
    }

    /// The start of `values` in row-major order.
    pub(super) fn small(values: [T; INLINE], shape: Shape) -> Self {
        assert!(shape.iter().product::<usize>() <= INLINE);
        let strides = row_major(&shape);
        Self::inline(values, shape, strides)
    }

    /// `foreign` gives the conversion and the size of an element that is not a `T`.
    ///
    /// # Safety
    /// Each index in `shape` must lead through `strides` to an element of that type, which must stay unchanged for
    /// `'a` or for as long as `owner` lives.
    #[inline]
    pub(super) unsafe fn from_parts(
        start: *const u8,
        (shape, strides): (Shape, PerAxis<isize>),
        foreign: Option<(Gather<T>, usize)>,
        owner: Option<Arc<dyn Send + Sync>>,
    ) -> Self {
        Self {
            storage: Storage::Memory { start, foreign, _owner: owner },
            offset: 0,
            shape,
            strides,
            borrow: PhantomData,
        }
    }

    /// Takes an array that the crate computed.
    pub(crate) fn owned(array: ArrayD<T>) -> Self {
        let array = Arc::new(array);
        // SAFETY: the parts are those of the array, which the `Arc` keeps alive and shared.
        unsafe {
            Self::from_parts(array.as_ptr().cast(), (array.shape().into(), array.strides().into()), None, Some(array))
        }
    }

    pub(crate) fn of_recorded(numbers: Arc<dyn Recorded<T>>, shape: Shape) -> Self {
        Self { storage: Storage::Recorded(numbers), offset: 0, strides: row_major(&shape), shape, borrow: PhantomData }
    }

    /// The `Var` that it stands for, if any.
    #[inline]
    pub(crate) fn recorded(&self) -> Option<&dyn Recorded<T>> {
        if let Storage::Recorded(numbers) = &self.storage { Some(&**numbers) } else { None }
    }

    /// Itself, or `value` in the same shape if it stands for a `Var`.
    pub(crate) fn or_made_up(&self, value: f64) -> Self {
        let strides = PerAxis::from_elem(0, self.shape.len());
        if self.recorded().is_some() {
            Self::inline([T::narrow(value); INLINE], self.shape.clone(), strides)
        } else {
            self.clone()
        }
    }

    /// Where its first element lies in its storage, and its strides.
    pub(crate) fn layout(&self) -> (isize, &[isize]) {
        (self.offset, &self.strides)
    }

    /// Fails if it stands for a `Var`. Every call that reads an operand outside a plan must ask first.
    #[inline]
    pub(crate) fn require_plain(&self) -> Result<()> {
        if self.recorded().is_some() { Err(lost_gradient()) } else { Ok(()) }
    }

    /// Itself, unless it [stands for a `Var`](Self::require_plain).
    pub(crate) fn plain(self) -> Result<Self> {
        self.require_plain().map(|()| self)
    }

    /// The lengths of the axes. A scalar has none.
    #[inline]
    pub fn shape(&self) -> &[usize] {
        &self.shape
    }

    /// The elements as an array: a view if they are stored as `T`, and a converted copy otherwise.
    pub fn to_array(&self) -> Result<CowArray<'_, T, IxDyn>> {
        self.require_plain()?;
        match self.view() {
            Some(view) => Ok(view.into()),
            None => to_owned(self.input(), &self.shape).map(CowArray::from),
        }
    }

    #[inline]
    fn origin(&self) -> (*const u8, Option<Gather<T>>) {
        let (start, foreign) = match &self.storage {
            Storage::Inline(values) => (values.as_ptr().cast(), None),
            Storage::Memory { start, foreign, .. } => (*start, *foreign),
            Storage::Recorded(_) => (std::ptr::dangling::<T>().cast(), Some((Gather::nothing(), 0))),
        };
        let size = foreign.map_or(size_of::<T>(), |(_, size)| size);
        (start.wrapping_offset(self.offset * size as isize), foreign.map(|(gather, _)| gather))
    }

    #[inline]
    pub(crate) fn input(&self) -> Input<'_, T> {
        let (origin, converter) = self.origin();
        // SAFETY: the constructors' promise, which each change of layout below keeps.
        unsafe { Input::from_parts(origin, &self.shape, &self.strides, converter) }
    }

    /// The value, if this was given as a scalar.
    #[inline(always)]
    pub(crate) fn as_scalar(&self) -> Option<T> {
        match &self.storage {
            Storage::Inline(values) if self.shape.is_empty() => Some(values[self.offset as usize % INLINE]),
            _ => None,
        }
    }

    /// A view, unless the elements need converting.
    pub(crate) fn view(&self) -> Option<ArrayViewD<'_, T>> {
        let (origin, converter) = self.origin();
        // SAFETY: the layout reaches only the operand's own elements, which are `T` and are borrowed with `self`.
        (converter.is_none() || self.shape.contains(&0))
            .then(|| unsafe { strided_view(origin.cast(), &self.shape, &self.strides) })
    }

    /// The same values, stored as `T`. Stretched axes stay stretched.
    pub(crate) fn native(self) -> Result<Self> {
        if self.origin().1.is_none() {
            return Ok(self);
        }
        let distinct = self.distinct().plain()?;
        Self::owned(to_owned(distinct.input(), &distinct.shape)?).stretched(&self.shape)
    }

    /// The same elements with each stretched axis cut back to length 1.
    pub(crate) fn distinct(&self) -> Self {
        Self { shape: self.input().distinct_shape(), ..self.clone() }
    }

    /// [`distinct`](Self::distinct) for the axes before an event of `rank` axes. It is nothing if none of them is stretched.
    #[inline]
    pub(crate) fn distinct_batch(&self, rank: usize) -> Option<Self> {
        let (batch, event) = self.shape.split_at(batch_axes(&self.shape, rank).len());
        let distinct = &self.input().distinct_shape()[..batch.len()];
        distinct.iter().ne(batch).then(|| Self { shape: Shape::joined(&[distinct, event]), ..self.clone() })
    }

    /// The same elements, stretched to `shape`.
    pub(crate) fn stretched(mut self, shape: &[usize]) -> Result<Self> {
        check_stretch(&self.shape, shape)?;
        let own = self.shape.iter().zip(&self.strides).map(|(&len, &stride)| if len == 1 { 0 } else { stride });
        self.strides = std::iter::repeat_n(0, shape.len() - self.shape.len()).chain(own).collect();
        self.shape = shape.into();
        Ok(self)
    }

    /// The same elements, followed by `count` unit axes.
    pub(crate) fn with_unit_axes(mut self, count: usize) -> Self {
        self.shape.0.extend(std::iter::repeat_n(1, count));
        self.strides.extend(std::iter::repeat_n(0, count));
        self
    }

    /// The elements at `range` of `axis`, taking every `step`-th.
    pub(crate) fn sliced(mut self, axis: usize, range: Range<usize>, step: usize) -> Self {
        assert!(range.start <= range.end && range.end <= self.shape[axis] && step > 0);
        let len = range.len().div_ceil(step);
        self.offset += if len > 0 { range.start as isize * self.strides[axis] } else { 0 };
        self.shape.0[axis] = len;
        self.strides[axis] *= if len > 1 { step as isize } else { 1 };
        self
    }

    /// The elements at `index` of `axis`, without that axis.
    pub(crate) fn indexed(self, axis: usize, index: usize) -> Self {
        let mut slice = self.sliced(axis, index..index + 1, 1);
        slice.shape.0.remove(axis);
        slice.strides.remove(axis);
        slice
    }

    /// The same elements with axis `from` moved to position `to`.
    pub(crate) fn with_axis_moved(mut self, from: usize, to: usize) -> Self {
        let (len, stride) = (self.shape.0.remove(from), self.strides.remove(from));
        self.shape.0.insert(to, len);
        self.strides.insert(to, stride);
        self
    }
}

impl<T: Float> fmt::Debug for Operand<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.view() {
            Some(view) if view.len() <= 16 => write!(f, "{view}"),
            _ => write!(f, "array of shape {:?}", self.shape),
        }
    }
}
