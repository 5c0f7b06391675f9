//! Sets of values.

mod domain;
mod inside;

pub use domain::Domain;
pub(crate) use inside::{keep_inside, next_down, next_up};

use crate::engine::{IntoOperand, Operand, Vigil, check_or_defer, filled, filled_vec, map, to_owned};
use crate::error::{ensure, error};
use crate::float::epsilon;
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
    pub(crate) region: Region,
    /// The ends of an interval. For counts, the first is their sum.
    pub(crate) ends: [Operand<'a, T>; 2],
    /// How many further axes are checked as one event.
    pub(crate) joined_axes: usize,
}

/// The kind of a set, without its bounds.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Region {
    /// Finite numbers between the ends, both included.
    Interval,
    /// The whole numbers among those.
    WholeInterval,
    Positive,
    Simplex,
    /// Vectors of whole numbers that are not negative and have a given sum.
    Counts,
    Ordered,
    PositiveOrdered,
    LowerCholesky,
    CorrelationCholesky,
    PositiveDefinite,
    Correlation,
    Orthogonal,
    ZeroSum,
    Sphere,
    Permutations,
}

/// How far from 1 rounding can take the sum of `len` proportions.
pub(crate) fn simplex_tolerance(is_single: bool, len: usize) -> f64 {
    epsilon(is_single) * (16.0 + 4.0 * len as f64)
}

/// Whether `shares` are not negative and sum to 1, as nearly as the float type can tell.
#[inline]
fn is_on_simplex(is_single: bool, shares: &[f64]) -> bool {
    shares.iter().all(|&x| x >= 0.0)
        && (shares.iter().sum::<f64>() - 1.0).abs() <= simplex_tolerance(is_single, shares.len())
}

/// Whether `counts` are whole numbers that add up to `total`, as nearly as the float type can tell.
#[inline]
fn are_counts(is_single: bool, counts: &[f64], total: f64) -> bool {
    let is_exact = total <= 2.0 / epsilon(is_single);
    let slack = if is_exact { 0.0 } else { total * simplex_tolerance(is_single, counts.len()) };
    counts.iter().all(|&x| x >= 0.0 && x.floor() == x) && (counts.iter().sum::<f64>() - total).abs() <= slack
}

/// Whether a matrix is the Cholesky factor of a correlation matrix, as nearly as the float type can tell.
#[inline]
fn is_correlation_factor(is_single: bool, matrix: &[f64]) -> bool {
    let dim = matrix.len().isqrt();
    let is_unit = |row: &[f64]| (linalg::dot(row, row) - 1.0).abs() <= simplex_tolerance(is_single, dim);
    linalg::is_lower_factor(matrix, dim) && matrix.chunks(dim.max(1)).all(is_unit)
}

/// Checks that the parameter `names.1` of the family `names.0` strictly increases along its last axis.
pub(crate) fn check_increasing<T: Float>(names: (&'static str, &'static str), operand: &Operand<'_, T>) -> Result<()> {
    check_or_defer(&[operand], Vigil::Always, move |own| {
        let (axis, len) = (own[0].shape().len() - 1, own[0].shape()[own[0].shape().len() - 1]);
        let [earlier, later] = [0..len - 1, 1..len].map(|range| own[0].clone().sliced(axis, range, 1));
        let rises = map([earlier.input(), later.input()], 1, |[earlier, later]| earlier < later)?;
        let Some(at) = rises.iter().position(|rises| !rises) else { return Ok(()) };
        let mut index = unravel(at, rises.shape());
        index[axis] += 1;
        let (family, name) = names;
        Err(error!(InvalidParameter, "{family}: {name} are not strictly increasing at index {index:?}"))
    })
}

impl<'a, T: Float> Constraint<'a, T> {
    pub(crate) fn of(region: Region) -> Self {
        Self { region, ends: region.ends().map(|end| Operand::scalar(T::narrow(end))), joined_axes: 0 }
    }

    fn checked(low: Operand<'a, T>, high: Operand<'a, T>, whole: bool) -> Result<Self> {
        broadcast_shapes(&[low.shape(), high.shape()])?;
        check_or_defer(&[&low, &high], Vigil::OnFailure, |ends| {
            let [low, high] = [ends[0].input(), ends[1].input()];
            let ordered =
                map([low, high], 1, |[low, high]| low <= high && low < T::infinity() && high > T::neg_infinity())?;
            let Some(at) = ordered.iter().position(|ordered| !ordered) else { return Ok(()) };
            let index = unravel(at, ordered.shape());
            let (low, high) = (low.get(&index), high.get(&index));
            Err(error!(InvalidParameter, "Constraint: the interval from {low} to {high} at index {index:?} is empty"))
        })?;
        Ok(Self { ends: [low, high], ..Self::of(if whole { Region::WholeInterval } else { Region::Interval }) })
    }

    /// Finite numbers.
    pub fn real() -> Self {
        Self::of(Region::Interval)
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

    /// [`positive_definite`](Self::positive_definite) matrices with a diagonal of ones.
    pub fn correlation() -> Self {
        Self::of(Region::Correlation)
    }

    /// Vectors that sum to 0, to within rounding.
    pub fn zero_sum() -> Self {
        Self::of(Region::ZeroSum)
    }

    /// Vectors of length 1, to within rounding.
    pub fn sphere() -> Self {
        Self::of(Region::Sphere)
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
        matches!(self.region, Region::WholeInterval | Region::Counts | Region::Permutations)
    }

    /// The lower and upper bounds, or an error if the set is not an interval.
    pub fn bounds(&self) -> Result<[CowArray<'_, T, IxDyn>; 2]> {
        ensure!(self.region.rank() == 0, Unsupported, "only an interval has bounds");
        Ok([self.ends[0].to_array()?, self.ends[1].to_array()?])
    }

    /// Whether each value is in the set. The event's axes are dropped from the shape.
    pub fn check<'x>(&self, value: impl IntoOperand<'x, T>) -> Result<ArrayD<bool>> {
        let value = value.into_operand()?.plain()?;
        self.ends.iter().try_for_each(Operand::require_plain)?;
        let (shape, rank) = (value.shape(), self.event_rank());
        ensure!(
            shape.len() >= rank,
            Shape,
            "the constraint checks {rank} trailing axes, but the value has shape {shape:?}"
        );
        let mut inside = match self.region {
            Region::Interval | Region::WholeInterval => {
                let ([low, high], whole) = (&self.ends, self.is_discrete());
                map([value.input(), low.input(), high.input()], 1, |[x, low, high]| {
                    x.is_finite() && low <= x && x <= high && (!whole || x.floor() == x)
                })?
            }
            Region::Positive => map([value.input()], 1, |[x]| x.is_finite() && x > T::zero())?,
            region => region.check_events(&value, &self.ends[0])?,
        };
        for _ in 0..self.joined_axes {
            inside = inside.fold_axis(Axis(inside.ndim() - 1), true, |all, one| all & one);
        }
        Ok(inside)
    }
}

impl Region {
    pub fn rank(self) -> usize {
        match self {
            Self::Interval | Self::WholeInterval | Self::Positive => 0,
            Self::Simplex | Self::Counts | Self::Ordered | Self::PositiveOrdered => 1,
            Self::ZeroSum | Self::Sphere | Self::Permutations => 1,
            Self::LowerCholesky | Self::CorrelationCholesky | Self::PositiveDefinite => 2,
            Self::Correlation | Self::Orthogonal => 2,
        }
    }

    /// Whether it holds only positive definite matrices.
    pub fn is_definite(self) -> bool {
        matches!(self, Self::PositiveDefinite | Self::Correlation)
    }

    /// The widest bounds that any number of such a set has.
    pub fn ends(self) -> [f64; 2] {
        match self {
            Self::Positive | Self::PositiveOrdered | Self::Counts | Self::Permutations => [0.0, f64::INFINITY],
            Self::Simplex => [0.0, 1.0],
            Self::CorrelationCholesky | Self::Correlation | Self::Orthogonal | Self::Sphere => [-1.0, 1.0],
            _ => [f64::NEG_INFINITY, f64::INFINITY],
        }
    }

    fn check_events<T: Float>(self, value: &Operand<'_, T>, totals: &Operand<'_, T>) -> Result<ArrayD<bool>> {
        let (batch, event) = value.shape().split_at(value.shape().len() - self.rank());
        let (dim, size) = (event[0], event.iter().product::<usize>());
        ensure!(
            event.iter().all(|&len| len == dim),
            Shape,
            "the constraint needs square matrices, but the value has shape {:?}",
            value.shape()
        );
        let batch = broadcast_shapes(&[batch, totals.shape()])?;
        let values = to_owned(value.input(), &Shape::joined(&[&batch, event]))?;
        let (mut values, mut one, mut room) = (values.iter(), filled_vec(size, 0.0)?, filled_vec(size, 0.0)?);
        let mut inside = filled(&batch, false)?;
        for (inside, total) in inside.iter_mut().zip(to_owned(totals.input(), &batch)?) {
            one.iter_mut().zip(&mut values).for_each(|(slot, value)| *slot = value.widen());
            *inside = self.contains(T::SINGLE, &one, total.widen(), &mut room);
        }
        Ok(inside)
    }

    /// Whether one vector or matrix is in the set. A positive definite matrix or a permutation needs `room` of its own size.
    #[inline]
    pub fn contains(self, is_single: bool, event: &[f64], total: f64, room: &mut [f64]) -> bool {
        let dim = || event.len().isqrt();
        let is_finite = || event.iter().all(|x| x.is_finite());
        match self {
            Self::Simplex => is_on_simplex(is_single, event),
            Self::Counts => are_counts(is_single, event, total),
            Self::Ordered => is_finite() && event.is_sorted_by(|a, b| a < b),
            Self::PositiveOrdered => {
                Self::Ordered.contains(is_single, event, total, room) && event.iter().all(|&x| x > 0.0)
            }
            Self::LowerCholesky => is_finite() && linalg::is_lower_factor(event, dim()),
            Self::CorrelationCholesky => is_correlation_factor(is_single, event),
            Self::PositiveDefinite => {
                is_finite()
                    && linalg::symmetrize(event, dim(), epsilon(is_single).sqrt(), room)
                    && linalg::cholesky(room, dim())
            }
            Self::Correlation => {
                event.iter().step_by(dim() + 1).all(|x| (x - 1.0).abs() <= epsilon(is_single).sqrt())
                    && Self::PositiveDefinite.contains(is_single, event, total, room)
            }
            Self::Orthogonal => {
                let rows = || event.chunks(dim().max(1)).enumerate();
                let miss = |(i, a): (usize, _), (j, b)| (linalg::dot(a, b) - f64::from(i == j)).abs();
                rows().all(|a| rows().take(a.0 + 1).all(|b| miss(a, b) <= simplex_tolerance(is_single, dim())))
            }
            Self::ZeroSum => {
                let [sum, size] = event.iter().fold([0.0; 2], |[sum, size], x| [sum + x, size + x.abs()]);
                size < f64::INFINITY && sum.abs() <= size * simplex_tolerance(is_single, event.len())
            }
            Self::Sphere => (linalg::dot(event, event) - 1.0).abs() <= simplex_tolerance(is_single, event.len()),
            Self::Permutations => {
                let seen = &mut room[..event.len()];
                seen.fill(0.0);
                let mut is_new =
                    |x: f64| seen.get_mut(x as usize).is_some_and(|own| std::mem::replace(own, 1.0) == 0.0);
                event.iter().all(|&x| x >= 0.0 && x.floor() == x && is_new(x))
            }
            Self::Interval | Self::WholeInterval | Self::Positive => unreachable!("these have no event axes"),
        }
    }
}
