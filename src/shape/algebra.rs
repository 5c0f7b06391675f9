//! Questions about a shape, and the shapes that array operations give.

use super::{MAX_RANK, PerAxis, Shape, check_axis, checked_size};
use crate::Result;
use crate::error::{ensure, error};
use ndarray::{Axis, SliceInfoElem};

impl Shape {
    /// The number of axes.
    pub fn rank(&self) -> usize {
        self.len()
    }

    /// The length of one axis.
    pub fn len_of(&self, axis: Axis) -> Result<usize> {
        axis_length(self, axis)
    }

    /// The product of the lengths of `axes`, which must be distinct.
    pub fn size_along(&self, axes: &[Axis]) -> Result<usize> {
        axis_mask(self, axes)?;
        axes.iter().map(|axis| self[axis.0]).collect::<Shape>().size()
    }

    /// The strides, in elements, when the last axis is contiguous. An axis of length 0 counts as 1.
    pub fn row_major_strides(&self) -> Result<Vec<usize>> {
        self.masked_strides(&vec![true; self.rank()])
    }

    /// The strides, in elements, when the first axis is contiguous. An axis of length 0 counts as 1.
    pub fn column_major_strides(&self) -> Result<Vec<usize>> {
        self.size()?;
        Ok(running_products(self.iter().map(|&length| (length, true))))
    }

    /// The row-major strides of an array that stores only the axes where `mask` is true. The others get stride 0.
    ///
    /// ```
    /// assert_eq!(ndprob::Shape::from([2, 3, 4]).masked_strides(&[true, false, true])?, [4, 0, 1]);
    /// # Ok::<(), ndprob::Error>(())
    /// ```
    pub fn masked_strides(&self, mask: &[bool]) -> Result<Vec<usize>> {
        ensure!(mask.len() == self.rank(), Shape, "a mask of {} axes does not fit shape {self:?}", mask.len());
        self.size()?;
        let mut strides = running_products(self.iter().copied().zip(mask.iter().copied()).rev());
        strides.reverse();
        Ok(strides)
    }

    /// Whether there are no axes.
    pub fn is_scalar(&self) -> bool {
        self.is_empty()
    }

    /// Whether every axis has length 1, so that there is one element.
    pub fn is_scalar_equivalent(&self) -> bool {
        self.iter().all(|&length| length == 1)
    }

    /// Whether the shape is `[n]`.
    pub fn is_vector(&self) -> bool {
        self.rank() == 1
    }

    /// Whether the shape is `[1, n]`.
    pub fn is_row_vector(&self) -> bool {
        matches!(**self, [1, _])
    }

    /// Whether the shape is `[n, 1]`.
    pub fn is_column_vector(&self) -> bool {
        matches!(**self, [_, 1])
    }

    /// Whether at most one axis has a length other than 1.
    pub fn is_vector_like(&self) -> bool {
        self.iter().filter(|&&length| length != 1).count() <= 1
    }

    /// Whether there are two axes.
    pub fn is_matrix(&self) -> bool {
        self.rank() == 2
    }

    /// Equality under which `[n]` also matches `[n, 1]` and `[1, n]`. Those two do not match each other.
    pub fn soft_eq(&self, other: &[usize]) -> bool {
        match (&**self, other) {
            (&[n], matrix @ [_, _]) | (matrix @ [_, _], &[n]) => matrix == [n, 1] || matrix == [1, n],
            (own, other) => own == other,
        }
    }

    /// The shape after slicing by ndarray's `s![…]`. Axes that it does not mention are kept whole.
    ///
    /// Ranges are cut to the axis, as in NumPy, and an index outside it is an error. As in ndarray, a negative step
    /// walks the same range from its end.
    ///
    /// ```
    /// use ndprob::{Shape, ndarray::s};
    ///
    /// assert_eq!(Shape::from([10, 5, 2]).sliced(s![..;3, -1])?, [4, 2]);
    /// # Ok::<(), ndprob::Error>(())
    /// ```
    pub fn sliced(&self, slices: impl AsRef<[SliceInfoElem]>) -> Result<Shape> {
        let (mut result, mut axis) = (Shape::default(), 0);
        for slice in slices.as_ref() {
            match *slice {
                SliceInfoElem::NewAxis => result.0.push(1),
                SliceInfoElem::Index(index) => {
                    let length = self.len_of(Axis(axis))?;
                    let inside = if index < 0 { index.unsigned_abs() <= length } else { index.unsigned_abs() < length };
                    ensure!(inside, Index, "index {index} is outside axis {axis} of shape {self:?}");
                }
                SliceInfoElem::Slice { start, end, step } => {
                    let length = self.len_of(Axis(axis))?;
                    ensure!(step != 0, InvalidValue, "the step on axis {axis} is 0");
                    let place = |at: isize| match usize::try_from(at) {
                        Ok(from_start) => from_start.min(length),
                        Err(_) => length.saturating_add_signed(at),
                    };
                    result.0.push(end.map_or(length, place).saturating_sub(place(start)).div_ceil(step.unsigned_abs()));
                }
            }
            axis += usize::from(!slice.is_new_axis());
        }
        result.0.extend_from_slice(&self[axis..]);
        result.checked()
    }

    /// The shape after NumPy's `repeat`. `counts` has one count for all, or one for each position on the axis.
    /// With no axis the array is flattened first, and a scalar counts as having shape `[1]`.
    pub fn repeated(&self, counts: &[usize], axis: Option<Axis>) -> Result<Shape> {
        let Some(axis) = axis else { return Shape::from([self.size()?]).repeated(counts, Some(Axis(0))) };
        if self.is_scalar() {
            return Shape::from([1]).repeated(counts, Some(axis));
        }
        let length = self.len_of(axis)?;
        let total = match counts {
            [count] => length.checked_mul(*count),
            _ => {
                ensure!(counts.len() == length, Shape, "{} counts cannot repeat {length} positions", counts.len());
                counts.iter().try_fold(0usize, |total, &count| total.checked_add(count))
            }
        };
        with_length(self, axis, total.ok_or_else(|| error!(TooLarge, "repeating shape {self:?} overflows"))?).checked()
    }

    /// The shape after joining arrays of these shapes along an existing axis.
    pub fn concatenated(shapes: &[&[usize]], axis: Axis) -> Result<Shape> {
        let first = *shapes.first().ok_or_else(|| error!(Shape, "there are no arrays to join"))?;
        check_axis(axis.0, first)?;
        let (others, mut total) = (with_length(first, axis, 0), 0usize);
        for (position, &shape) in shapes.iter().enumerate() {
            ensure!(
                shape.len() == first.len() && with_length(shape, axis, 0) == others,
                Shape,
                "array {position} has shape {shape:?}, which does not join {first:?} along axis {}",
                axis.0
            );
            total = total.checked_add(shape[axis.0]).ok_or_else(|| error!(TooLarge, "the joined length overflows"))?;
        }
        with_length(first, axis, total).checked()
    }

    /// The shape with axes of length 1 put first, until it has at least `rank` axes.
    pub fn padded_front(&self, rank: usize) -> Result<Shape> {
        Ok(Shape::joined(&[self.padding(rank)?, self]))
    }

    /// The shape with axes of length 1 put last, until it has at least `rank` axes.
    pub fn padded_back(&self, rank: usize) -> Result<Shape> {
        Ok(Shape::joined(&[self, self.padding(rank)?]))
    }

    fn padding(&self, rank: usize) -> Result<&'static [usize]> {
        ensure!(rank <= MAX_RANK, TooLarge, "rank {rank} is over the limit of {MAX_RANK}");
        Ok(&[1; MAX_RANK][..rank.saturating_sub(self.rank())])
    }

    /// The same shape, if an array could have it.
    pub(crate) fn checked(self) -> Result<Shape> {
        checked_size(&self).map(|_| self)
    }
}

/// For each stored axis, the product of the stored lengths before it; 0 for the others.
fn running_products(axes: impl Iterator<Item = (usize, bool)>) -> Vec<usize> {
    let mut product = 1;
    let stride = |(length, stored): (usize, bool)| {
        let next = product * length.max(1);
        if stored { std::mem::replace(&mut product, next) } else { 0 }
    };
    axes.map(stride).collect()
}

/// The length of `axis`, or an error if `shape` lacks it.
pub(crate) fn axis_length(shape: &[usize], axis: Axis) -> Result<usize> {
    check_axis(axis.0, shape).map(|()| shape[axis.0])
}

/// `shape` with another length for `axis`, which must exist.
pub(crate) fn with_length(shape: &[usize], axis: Axis, length: usize) -> Shape {
    let mut result = Shape::new(shape);
    result.0[axis.0] = length;
    result
}

/// Whether each axis of `shape` is among `axes`, which must exist and be distinct.
pub(crate) fn axis_mask(shape: &[usize], axes: &[Axis]) -> Result<PerAxis<bool>> {
    let mut mask = PerAxis::from_elem(false, shape.len());
    for &Axis(axis) in axes {
        check_axis(axis, shape)?;
        ensure!(!std::mem::replace(&mut mask[axis], true), Index, "axis {axis} is named twice");
    }
    Ok(mask)
}
