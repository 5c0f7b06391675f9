//! Sets of values.

use super::arrays::zip;
use crate::engine::{IntoOperand, Operand, filled, filled_vec, map, to_owned};
use crate::error::ensure;
use crate::shape::{Shape, unravel};
use crate::{Float, Result, broadcast_shapes, linalg};
use ndarray::{ArrayD, Axis, CowArray, IxDyn};

/// A set of values, such as a distribution's support. It checks membership, and
/// [`biject_to`](crate::transform::biject_to) maps the reals onto it.
///
/// ```
/// use ndprob::prelude::*;
///
/// let inside = Constraint::interval(0.0, [1.0, 2.0])?.check(1.5)?;
/// assert_eq!(inside.as_slice(), Some(&[false, true][..]));
/// # Ok::<(), ndprob::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Constraint<'a, T: Float = f64> {
    pub(crate) region: Region<'a, T>,
    /// How many further axes are checked as one event.
    pub(crate) joined_axes: usize,
}

#[derive(Clone, Debug)]
#[allow(clippy::large_enum_variant, reason = "the large variant is the common one")]
pub(crate) enum Region<'a, T: Float> {
    /// Finite numbers from `low` to `high`, both included.
    Interval {
        low: Operand<'a, T>,
        high: Operand<'a, T>,
        whole: bool,
    },
    Positive,
    Simplex,
    /// Vectors of whole numbers that are not negative and have this sum.
    Counts(Operand<'a, T>),
    Ordered,
    PositiveOrdered,
    LowerCholesky,
    CorrelationCholesky,
    PositiveDefinite,
}

/// How far from 1 rounding can take the sum of `len` proportions.
pub(crate) fn simplex_tolerance<T: Float>(len: usize) -> f64 {
    T::epsilon().widen() * (16.0 + 4.0 * len as f64)
}

impl<'a, T: Float> Constraint<'a, T> {
    pub(crate) fn of(region: Region<'a, T>) -> Self {
        Self { region, joined_axes: 0 }
    }

    pub(crate) fn bounded(low: Operand<'a, T>, high: Operand<'a, T>, whole: bool) -> Self {
        Self::of(Region::Interval { low, high, whole })
    }

    fn checked(low: Operand<'a, T>, high: Operand<'a, T>, whole: bool) -> Result<Self> {
        let ordered = map([low.input(), high.input()], 1, |[low, high]| {
            low <= high && low < T::infinity() && high > T::neg_infinity()
        })?;
        if let Some(at) = ordered.iter().position(|ordered| !ordered) {
            let index = unravel(at, ordered.shape());
            let (low, high) = (low.input().get(&index), high.input().get(&index));
            ensure!(
                false,
                InvalidParameter,
                "Constraint: the interval from {low} to {high} at index {index:?} is empty"
            );
        }
        Ok(Self::bounded(low, high, whole))
    }

    /// Finite numbers.
    pub fn real() -> Self {
        Self::bounded(Operand::scalar(T::neg_infinity()), Operand::scalar(T::infinity()), false)
    }

    /// Finite numbers above 0.
    pub fn positive() -> Self {
        Self::of(Region::Positive)
    }

    /// Finite numbers that are at least `low`.
    pub fn at_least(low: impl IntoOperand<'a, T>) -> Result<Self> {
        Self::interval(low, T::infinity())
    }

    /// Finite numbers that are at most `high`.
    pub fn at_most(high: impl IntoOperand<'a, T>) -> Result<Self> {
        Self::interval(T::neg_infinity(), high)
    }

    /// Finite numbers from `low` to `high`, both included. Either bound may be infinite.
    pub fn interval(low: impl IntoOperand<'a, T>, high: impl IntoOperand<'a, T>) -> Result<Self> {
        Self::checked(low.into_operand()?, high.into_operand()?, false)
    }

    /// Whole numbers from `low` to `high`, both included.
    pub fn integer_interval(low: impl IntoOperand<'a, T>, high: impl IntoOperand<'a, T>) -> Result<Self> {
        Self::checked(low.into_operand()?, high.into_operand()?, true)
    }

    /// Vectors with no negative element that sum to 1, to within rounding.
    pub fn simplex() -> Self {
        Self::of(Region::Simplex)
    }

    /// Finite vectors in increasing order, with no ties.
    pub fn ordered() -> Self {
        Self::of(Region::Ordered)
    }

    /// [`ordered`](Self::ordered) vectors of positive numbers.
    pub fn positive_ordered() -> Self {
        Self::of(Region::PositiveOrdered)
    }

    /// Lower-triangular matrices with a positive diagonal.
    pub fn lower_cholesky() -> Self {
        Self::of(Region::LowerCholesky)
    }

    /// Cholesky factors of correlation matrices: [`lower_cholesky`](Self::lower_cholesky) with rows of length 1.
    pub fn correlation_cholesky() -> Self {
        Self::of(Region::CorrelationCholesky)
    }

    /// Positive definite matrices that are symmetric to within rounding.
    pub fn positive_definite() -> Self {
        Self::of(Region::PositiveDefinite)
    }

    /// The same set, with `axes` more trailing axes checked together as one event.
    #[must_use]
    pub fn independent(self, axes: usize) -> Self {
        Self { joined_axes: self.joined_axes.saturating_add(axes), ..self }
    }

    /// How many trailing axes make one value: 0 for numbers, 1 for vectors and 2 for matrices.
    pub fn event_rank(&self) -> usize {
        self.joined_axes.saturating_add(self.region.rank())
    }

    /// Whether the set holds whole numbers only.
    pub fn is_discrete(&self) -> bool {
        matches!(self.region, Region::Interval { whole: true, .. } | Region::Counts(_))
    }

    /// The lower and upper bounds, or an error if the set is not an interval.
    pub fn bounds(&self) -> Result<[CowArray<'_, T, IxDyn>; 2]> {
        match &self.region {
            Region::Interval { low, high, .. } => Ok([low.to_array()?, high.to_array()?]),
            Region::Positive => Ok([filled(&[], T::zero())?.into(), filled(&[], T::infinity())?.into()]),
            _ => Err(crate::error::error!(Unsupported, "only an interval has bounds")),
        }
    }

    /// The same set, borrowing nothing.
    pub(crate) fn detached<'b>(&self) -> Result<Constraint<'b, T>> {
        let copy = |operand: &Operand<'_, T>| to_owned(operand.input(), operand.shape()).map(Operand::owned);
        let region = match &self.region {
            Region::Interval { low, high, whole } => {
                Region::Interval { low: copy(low)?, high: copy(high)?, whole: *whole }
            }
            Region::Counts(totals) => Region::Counts(copy(totals)?),
            Region::Positive => Region::Positive,
            Region::Simplex => Region::Simplex,
            Region::Ordered => Region::Ordered,
            Region::PositiveOrdered => Region::PositiveOrdered,
            Region::LowerCholesky => Region::LowerCholesky,
            Region::CorrelationCholesky => Region::CorrelationCholesky,
            Region::PositiveDefinite => Region::PositiveDefinite,
        };
        Ok(Constraint { region, joined_axes: self.joined_axes })
    }

    /// The same kind of set, with `change` of each bound if it is an interval.
    pub(crate) fn with_bounds(&self, change: impl Fn(&Operand<'a, T>) -> Operand<'a, T>) -> Self {
        let Region::Interval { low, high, whole } = &self.region else { return self.clone() };
        Self::bounded(change(low), change(high), *whole).independent(self.joined_axes)
    }

    /// The bounds, if the set is an interval.
    pub(crate) fn ends(&self) -> Option<[Operand<'a, T>; 2]> {
        match &self.region {
            Region::Interval { low, high, .. } => Some([low.clone(), high.clone()]),
            Region::Positive => Some([T::zero(), T::infinity()].map(Operand::scalar)),
            _ => None,
        }
    }

    /// The least interval with scalar bounds that is known to hold every number of the sets.
    pub(crate) fn hull(sets: &[Self]) -> Result<Constraint<'static, T>> {
        let (mut least, mut greatest) = (T::infinity(), T::neg_infinity());
        for set in sets {
            let Some([low, high]) = set.ends() else { return Ok(Constraint::real()) };
            least = low.to_array()?.iter().copied().fold(least, T::min);
            greatest = high.to_array()?.iter().copied().fold(greatest, T::max);
        }
        Ok(Constraint::bounded(Operand::scalar(least), Operand::scalar(greatest), false))
    }

    /// The image under a monotone function, which gives NaN outside its domain.
    pub(crate) fn monotone_image(
        &self,
        name: &str,
        function: &dyn Fn(&Operand<'_, T>) -> Result<ArrayD<T>>,
    ) -> Result<Constraint<'static, T>> {
        let Some([low, high]) = self.ends() else { return Ok(Constraint::real()) };
        let (first, last) = (function(&low)?, function(&high)?);
        let defined = !first.iter().chain(&last).any(|end| end.is_nan());
        ensure!(defined, InvalidParameter, "the base's support leaves the domain of {name}");
        let (low, high) = (zip([&first, &last], &|[a, b]| a.min(b))?, zip([&first, &last], &|[a, b]| a.max(b))?);
        Ok(Constraint::bounded(Operand::owned(low), Operand::owned(high), false))
    }

    /// Whether each value is in the set. The event's axes are dropped from the shape.
    pub fn check<'x>(&self, value: impl IntoOperand<'x, T>) -> Result<ArrayD<bool>> {
        let value = value.into_operand()?;
        let (shape, rank) = (value.shape(), self.event_rank());
        ensure!(
            shape.len() >= rank,
            Shape,
            "the constraint checks {rank} trailing axes, but the value has shape {shape:?}"
        );
        let mut inside = match &self.region {
            Region::Interval { low, high, whole } => {
                map([value.input(), low.input(), high.input()], 1, |[x, low, high]| {
                    x.is_finite() && low <= x && x <= high && (!whole || x.floor() == x)
                })?
            }
            Region::Positive => map([value.input()], 1, |[x]| x.is_finite() && x > T::zero())?,
            region => region.check_events(&value)?,
        };
        for _ in 0..self.joined_axes {
            inside = inside.fold_axis(Axis(inside.ndim() - 1), true, |all, one| all & one);
        }
        Ok(inside)
    }
}

impl<T: Float> Region<'_, T> {
    fn rank(&self) -> usize {
        match self {
            Self::Interval { .. } | Self::Positive => 0,
            Self::Simplex | Self::Counts(_) | Self::Ordered | Self::PositiveOrdered => 1,
            Self::LowerCholesky | Self::CorrelationCholesky | Self::PositiveDefinite => 2,
        }
    }

    fn check_events(&self, value: &Operand<'_, T>) -> Result<ArrayD<bool>> {
        let (batch, event) = value.shape().split_at(value.shape().len() - self.rank());
        let (dim, size) = (event[0], event.iter().product::<usize>());
        ensure!(
            event.iter().all(|&len| len == dim),
            Shape,
            "the constraint needs square matrices, but the value has shape {:?}",
            value.shape()
        );
        let totals = if let Self::Counts(totals) = self { totals } else { &Operand::scalar(T::one()) };
        let batch = broadcast_shapes(&[batch, totals.shape()])?;
        let values = to_owned(value.input(), &Shape::joined(&[&batch, event]))?;
        let (mut values, mut one, mut room) = (values.iter(), filled_vec(size, 0.0)?, filled_vec(size, 0.0)?);
        let mut inside = filled(&batch, false)?;
        for (inside, total) in inside.iter_mut().zip(to_owned(totals.input(), &batch)?) {
            one.iter_mut().zip(&mut values).for_each(|(slot, value)| *slot = value.widen());
            *inside = one.iter().all(|x| x.is_finite()) && self.contains(&one, dim, total.widen(), &mut room);
        }
        Ok(inside)
    }

    fn contains(&self, event: &[f64], dim: usize, total: f64, room: &mut [f64]) -> bool {
        let tolerance = simplex_tolerance::<T>(dim);
        let is_unit = |row: &[f64]| (linalg::dot(row, row) - 1.0).abs() <= tolerance;
        match self {
            Self::Simplex => event.iter().all(|&x| x >= 0.0) && (event.iter().sum::<f64>() - 1.0).abs() <= tolerance,
            Self::Counts(_) => event.iter().all(|&x| x >= 0.0 && x.floor() == x) && event.iter().sum::<f64>() == total,
            Self::Ordered => event.is_sorted_by(|a, b| a < b),
            Self::PositiveOrdered => event.is_sorted_by(|a, b| a < b) && event.iter().all(|&x| x > 0.0),
            Self::LowerCholesky => linalg::is_lower_factor(event, dim),
            Self::CorrelationCholesky => linalg::is_lower_factor(event, dim) && event.chunks(dim.max(1)).all(is_unit),
            Self::PositiveDefinite => is_positive_definite::<T>(event, dim, room),
            Self::Interval { .. } | Self::Positive => unreachable!("these have no event axes"),
        }
    }
}

fn is_positive_definite<T: Float>(matrix: &[f64], dim: usize, room: &mut [f64]) -> bool {
    linalg::symmetrize(matrix, dim, linalg::rounding_tolerance::<T>(), room) && linalg::cholesky(room, dim)
}
