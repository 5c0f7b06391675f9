//! The principal components of a Brownian path: over its times, and across its motions.

use super::brownian::NAME;
use super::gathered;
use crate::Result;
use crate::engine::filled_vec;
use crate::error::ensure;
use crate::linalg::symmetric_eigen;
use crate::shape::checked_size;
use std::f64::consts::PI;

/// The most times whose components are searched for, which takes time in proportion to their cube.
const MOST_UNEVEN_TIMES: usize = 1024;

pub(super) struct Components {
    /// The standard deviations, in decreasing order.
    pub sizes: Vec<f64>,
    /// A row of length 1 for each.
    pub vectors: Vec<f64>,
}

/// The components of a symmetric matrix, which may have eigenvalues below 0 only by rounding.
#[inline]
pub(super) fn of_motions(covariance: Vec<f64>, motions: usize) -> Result<Components> {
    let (variances, vectors) = eigen(covariance, motions)?;
    let (greatest, least) = (variances[0], variances[motions - 1]);
    ensure!(greatest.is_finite(), InvalidParameter, "{NAME}: covariance is too large for its eigenvalues to be finite");
    ensure!(
        least >= -1e-12 * motions as f64 * greatest,
        InvalidParameter,
        "{NAME}: covariance has the eigenvalue {least}, but must be positive semidefinite"
    );
    Ok(Components { sizes: gathered(variances.iter().map(|variance| variance.max(0.0).sqrt()))?, vectors })
}

/// The components of the covariance min(s, t), at increasing positive times.
#[inline]
pub(super) fn of_times(times: &[f64]) -> Result<Components> {
    let (count, end) = (times.len(), times[times.len() - 1]);
    let is_on_grid = |(i, time): (usize, &f64)| (time / end * count as f64 / (i + 1) as f64 - 1.0).abs() < 1e-12;
    if times.iter().enumerate().all(is_on_grid) {
        return of_even_times(count, end);
    }
    ensure!(
        count <= MOST_UNEVEN_TIMES,
        TooLarge,
        "{NAME}: principal components take at most {MOST_UNEVEN_TIMES} uneven times, not {count}; a bridge takes any number"
    );
    let covariance = gathered((0..count * count).map(|at| times[(at / count).min(at % count)] / end))?;
    let (variances, vectors) = eigen(covariance, count)?;
    let sizes = gathered(variances.iter().map(|variance| variance.max(0.0).sqrt() * end.sqrt()))?;
    Ok(Components { sizes, vectors })
}

/// With equal steps the components are sine waves (Åkesson and Lehoczky, 1998).
#[inline]
fn of_even_times(count: usize, end: f64) -> Result<Components> {
    let mut vectors = filled_vec(checked_size(&[count, count])?, 0.0)?;
    let half_period = 2 * count + 1;
    let (angle, height) = (PI / half_period as f64, 2.0 / (half_period as f64).sqrt());
    let wave = gathered((0..2 * half_period).map(|phase| height * libm::sin(angle * phase as f64)))?;
    for (k, vector) in vectors.chunks_exact_mut(count).enumerate() {
        (1..).zip(vector).for_each(|(time, entry)| *entry = wave[(2 * k + 1) * time % wave.len()]);
    }
    let size = |k: usize| end.sqrt() / (count as f64).sqrt() / (2.0 * libm::sin(angle * (k as f64 + 0.5)));
    Ok(Components { sizes: gathered((0..count).map(size))?, vectors })
}

/// Eigenvalues and eigenvectors. Each vector starts with a positive number, so that seeds do not depend on the solver.
#[inline]
fn eigen(mut matrix: Vec<f64>, dim: usize) -> Result<(Vec<f64>, Vec<f64>)> {
    let mut values = filled_vec(dim, 0.0)?;
    symmetric_eigen(&mut matrix, dim, &mut values, &mut filled_vec(dim, 0.0)?);
    for vector in matrix.chunks_exact_mut(dim) {
        if vector.iter().find(|entry| entry.abs() > 1e-8).is_some_and(|&first| first < 0.0) {
            vector.iter_mut().for_each(|entry| *entry = -*entry);
        }
    }
    Ok((values, matrix))
}
