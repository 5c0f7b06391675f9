//! Approximate equality.

use super::{ArrayLike, Element, Views};
use crate::error::ensure;
use crate::shape::unravel;
use crate::{Result, broadcast_shapes};
use std::fmt;

/// When two numbers count as close: `|actual − expected| ≤ absolute + relative · |expected|`.
///
/// An infinity is close only to itself. The default is that of NumPy's `allclose`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Tolerance {
    relative: f64,
    absolute: f64,
    equal_nan: bool,
}

impl Tolerance {
    /// A tolerance under which NaN is close to nothing.
    pub fn new(relative: f64, absolute: f64) -> Self {
        Self { relative, absolute, equal_nan: false }
    }

    /// The same tolerance, but NaN is close to NaN.
    #[must_use]
    pub fn equal_nan(self) -> Self {
        Self { equal_nan: true, ..self }
    }
}

impl Default for Tolerance {
    fn default() -> Self {
        Self::new(1e-5, 1e-8)
    }
}

/// Where two arrays differ, and by how much. It displays as a sentence for a test's message.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Mismatch<A> {
    /// How many pairs are not close.
    pub count: usize,
    /// How many pairs were compared.
    pub total: usize,
    /// The index of the first pair, among those that are not close, with the greatest difference. NaN is the greatest.
    pub index: Vec<usize>,
    /// The first array's element there.
    pub actual: A,
    /// The second array's element there.
    pub expected: A,
    /// The size of their difference.
    pub difference: f64,
}

impl<A: fmt::Debug> fmt::Display for Mismatch<A> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { count, total, index, actual, expected, difference } = self;
        write!(
            f,
            "{count} of {total} elements differ, most at {index:?}: {actual:?} is {difference:?} from {expected:?}"
        )
    }
}

/// Whether every pair of elements is close, after broadcasting.
pub fn allclose<A: Element>(
    actual: impl ArrayLike<A>,
    expected: impl ArrayLike<A>,
    tolerance: Tolerance,
) -> Result<bool> {
    Ok(mismatch(actual, expected, tolerance)?.is_none())
}

/// `None` if every pair of elements is close, after broadcasting; otherwise a report.
///
/// ```
/// use ndprob::tensor::{Tolerance, mismatch};
///
/// let report = mismatch([1.0, 2.5], [1.0, 2.0], Tolerance::default())?.unwrap();
/// assert_eq!(report.to_string(), "1 of 2 elements differ, most at [1]: 2.5 is 0.5 from 2.0");
/// # Ok::<(), ndprob::Error>(())
/// ```
pub fn mismatch<A: Element>(
    actual: impl ArrayLike<A>,
    expected: impl ArrayLike<A>,
    tolerance: Tolerance,
) -> Result<Option<Mismatch<A>>> {
    let Tolerance { relative, absolute, .. } = tolerance;
    ensure!(
        relative >= 0.0 && absolute >= 0.0,
        InvalidValue,
        "tolerances {relative} and {absolute} must be at least 0"
    );
    let (actual, expected) = (actual.as_dyn_view(), expected.as_dyn_view());
    let shape = broadcast_shapes(&[actual.shape(), expected.shape()])?;
    let (mut count, mut worst) = (0, None::<(usize, A, A, f64)>);
    for (position, (&a, &b)) in actual.expand(&shape)?.iter().zip(&expected.expand(&shape)?).enumerate() {
        let Some(difference) = excess(a, b, tolerance) else { continue };
        count += 1;
        if worst.is_none_or(|(.., most)| difference > most || (difference.is_nan() && !most.is_nan())) {
            worst = Some((position, a, b, difference));
        }
    }
    let total = shape.size()?;
    Ok(worst.map(|(position, actual, expected, difference)| Mismatch {
        count,
        total,
        index: unravel(position, &shape).to_vec(),
        actual,
        expected,
        difference,
    }))
}

/// The size of the difference, if the two are not close.
fn excess<A: Element>(actual: A, expected: A, tolerance: Tolerance) -> Option<f64> {
    if actual == expected || (tolerance.equal_nan && actual.is_unordered() && expected.is_unordered()) {
        return None;
    }
    let difference = actual.value().beyond(expected.value()).abs();
    let allowed = tolerance.absolute + crate::math::weighted(expected.value().real().abs(), tolerance.relative);
    (!(difference.is_finite() && difference <= allowed)).then_some(difference)
}
