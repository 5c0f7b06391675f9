//! Square roots of covariances that may be singular, by Cholesky's method with pivoting.

use crate::Float;
use crate::column::{Column, EventFormula};
use crate::linalg::symmetrize;
use crate::math::taped::dot;
use crate::math::{Real, sqrt};

/// Writes an F with F Fᵀ = `matrix`, and gives its rank. A variance that is explained to within roundings of `epsilon`
/// leaves its column 0.
pub(super) fn factorize<R: Real>(matrix: &[R], epsilon: f64, factor: &mut [R]) -> usize {
    let dim = matrix.len().isqrt();
    factor.fill(R::of(0.0));
    let mut left: smallvec::SmallVec<[f64; 16]> = (0..dim).map(|i| matrix[i * (dim + 1)].get()).collect();
    for rank in 0..dim {
        let is_open = |&i: &usize| left[i] > 8.0 * dim as f64 * epsilon * matrix[i * (dim + 1)].get().abs();
        let greatest = (0..dim).filter(is_open).map(|i| left[i]).fold(0.0, f64::max);
        // The first that is large enough, and not the largest, so that the factor does not jump where variances are equal.
        let Some(k) = (0..dim).filter(is_open).find(|&i| left[i] >= greatest / 15.0) else { return rank };
        let rest = |factor: &[R], i: usize| {
            matrix[i * dim + k] * 0.5 + matrix[k * dim + i] * 0.5 - dot(&factor[i * dim..][..dim], &factor[k * dim..])
        };
        let pivot = sqrt(rest(factor, k));
        left[k] = f64::NAN;
        for i in (0..dim).filter(|&i| i != k) {
            if !left[i].is_nan() {
                factor[i * dim + k] = rest(factor, i) / pivot;
                left[i] -= factor[i * dim + k].get() * factor[i * dim + k].get();
            }
        }
        factor[k * dim + k] = pivot;
    }
    dim
}

/// The root of each covariance, with its gradient.
#[inline]
pub(crate) fn of(covariance: Column<'_>) -> Column<'_> {
    let epsilon = crate::float::epsilon(covariance.tape().is_single());
    Column::from_formula([covariance], covariance.width(), Root { epsilon })
}

#[derive(Clone, Copy)]
struct Root {
    epsilon: f64,
}

impl EventFormula<1> for Root {
    fn apply<R: Real>(self, [matrix]: [&[R]; 1], out: &mut [R]) {
        factorize(matrix, self.epsilon, out);
    }
}

/// Why a finite square matrix is no covariance, if it is none.
pub(crate) fn fault<T: Float>(matrix: &[T]) -> Option<String> {
    let (dim, epsilon) = (matrix.len().isqrt(), T::epsilon().widen());
    let mut room: smallvec::SmallVec<[f64; 64]> = matrix.iter().chain(matrix).map(|own| own.widen()).collect();
    let (matrix, factor) = room.split_at_mut(dim * dim);
    if !symmetrize(matrix, dim, epsilon.sqrt(), factor) {
        return Some("is not symmetric".into());
    }
    factorize(matrix, epsilon, factor);
    let variance = |i: usize| matrix[i * (dim + 1)].abs();
    let rounding = 8.0 * dim as f64 * epsilon * (0..dim).map(variance).fold(0.0, f64::max);
    let is_explained = |i: usize, j: usize| {
        let rest = matrix[i * dim + j] - dot(&factor[i * dim..][..dim], &factor[j * dim..]);
        rest.abs() <= epsilon.sqrt() * variance(i).sqrt() * variance(j).sqrt() + rounding
    };
    let row = (0..dim).find(|&i| !(0..=i).all(|j| is_explained(i, j)))?;
    Some(format!("is not positive semidefinite: its factorisation fails at row {row}"))
}
