//! Factors, solves and determinants of plain arrays. Matrices lie along the last two axes, and the other axes broadcast.
//!
//! ```
//! use ndprob::matrix::{cholesky, log_det, solve_lower};
//! use ndprob::prelude::*;
//!
//! let covariance = [[4.0, 2.0], [2.0, 2.0]];
//! assert_eq!(solve_lower(cholesky(covariance)?, [2.0, 3.0])?.as_slice(), Some(&[1.0, 2.0][..]));
//! assert_eq!(log_det(covariance)?.item()?, 4.0_f64.ln());
//! # Ok::<(), ndprob::Error>(())
//! ```

use crate::autodiff::Tape;
use crate::{Float, IntoOperand, Result};
use ndarray::ArrayD;

/// The lower Cholesky factor of each matrix. One that is not symmetric and positive definite is an error.
pub fn cholesky<'x, T: Float>(matrices: impl IntoOperand<'x, T>) -> Result<ArrayD<T>> {
    Tape::new().constant(matrices)?.cholesky().value()
}

/// The logarithm of the determinant of each symmetric, positive definite matrix.
pub fn log_det<'x, T: Float>(matrices: impl IntoOperand<'x, T>) -> Result<ArrayD<T>> {
    Tape::new().constant(matrices)?.log_det().value()
}

/// `L⁻¹ right`, where L is the lower triangle of each matrix. `right` is one vector, or else matrices.
pub fn solve_lower<'x, T: Float>(
    matrices: impl IntoOperand<'x, T>,
    right: impl IntoOperand<'x, T>,
) -> Result<ArrayD<T>> {
    Tape::new().constant(matrices)?.solve_lower(right.into_operand()?.plain()?).value()
}

/// `U⁻¹ right`, where U is the upper triangle of each matrix. `right` is one vector, or else matrices.
pub fn solve_upper<'x, T: Float>(
    matrices: impl IntoOperand<'x, T>,
    right: impl IntoOperand<'x, T>,
) -> Result<ArrayD<T>> {
    Tape::new().constant(matrices)?.solve_upper(right.into_operand()?.plain()?).value()
}
