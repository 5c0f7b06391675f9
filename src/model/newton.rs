//! Newton's method, which finishes a climb, gives the covariance, and tells whether there is a maximum at all.
//!
//! The Hessian comes from differences of the gradient along a *basis*: directions that the previous Hessian would call
//! independent and one standard error long. So badly scaled and nearly collinear parameters lose no digits, and the search
//! has converged only when the Hessian in its basis is the identity.

use super::MaximumStatus;
use super::climb::{Objective, Point};
use crate::Result;
use crate::engine::filled_vec;
use crate::linalg::{self, Matrix, add_product, add_scaled, dot};

/// The step of a difference, in standard errors.
pub(super) const STEP: f64 = 1e-4;
/// How many steps may gain nothing before the search gives up.
const PATIENCE: usize = 6;

pub(super) struct Peak {
    pub point: Point,
    /// A direction in each row. If the search converged, the sum of their outer products is the covariance.
    pub basis: Vec<f64>,
    pub status: MaximumStatus,
}

#[inline]
pub(super) fn refine(objective: &mut Objective<'_>, mut point: Point, limit: usize) -> Result<Peak> {
    let (dim, mut idle, mut stalled) = (point.position.len(), 0, None);
    let mut basis = filled_vec(dim.saturating_mul(dim), 0.0)?;
    linalg::set_identity(&mut basis, dim);
    for _ in 0..limit {
        let curvature = curvature(objective, &point, &mut basis)?;
        let is_settled =
            curvature.iter().enumerate().all(|(at, own)| (own - f64::from(at % (dim + 1) == 0)).abs() < 1e-3);
        whiten(&mut basis, &curvature, dim)?;
        let (mut direction, mut decrement) = (vec![0.0; dim], 0.0);
        for (own, slope) in basis.chunks(dim).map(|own| (own, dot(own, &point.gradient))) {
            add_scaled(&mut direction, slope, own);
            decrement += slope * slope;
        }
        // So near the top, rounding hides what a step gains.
        let next = match decrement < 1e-6 {
            true => Some(point.moved(objective, &direction, 1.0)?).filter(|next| next.height > point.height - 1e-5),
            false => point.search(objective, &direction)?,
        };
        idle = if next.as_ref().is_some_and(|next| next.height > point.height + 1e-8) { 0 } else { idle + 1 };
        point = next.unwrap_or(point);
        if is_settled && decrement < 1e-12 {
            return Ok(Peak { point, basis, status: MaximumStatus::Converged });
        }
        // A flat direction grows at each step until it is all rounding, so the first sight of it is the clearest.
        if idle == 1 {
            stalled = Some((point.clone(), basis.clone(), decrement));
        }
        if let Some((point, basis, decrement)) = stalled.take_if(|_| idle == PATIENCE) {
            let rises = decrement > 0.01 || is_one_sided(objective, &point, &basis)?;
            return Ok(Peak {
                point,
                basis,
                status: if rises { MaximumStatus::NoMaximum } else { MaximumStatus::Singular },
            });
        }
    }
    Ok(Peak { point, basis, status: MaximumStatus::NotConverged })
}

/// Minus the Hessian in the basis. A direction that is far from one standard error long is first rescaled.
#[inline]
fn curvature(objective: &mut Objective<'_>, point: &Point, basis: &mut [f64]) -> Result<Vec<f64>> {
    let (dim, mut falls, mut curvature) =
        (point.position.len(), filled_vec(basis.len(), 0.0)?, filled_vec(basis.len(), 0.0)?);
    for (number, direction) in basis.chunks_exact_mut(dim).enumerate() {
        let mut has_shrunk = false;
        for tries_left in (0..8).rev() {
            let [ahead, behind] = [point.moved(objective, direction, STEP)?, point.moved(objective, direction, -STEP)?];
            let fall: Vec<_> =
                behind.gradient.iter().zip(&ahead.gradient).map(|(a, b)| (a - b) / (2.0 * STEP)).collect();
            let own =
                if (ahead.height + behind.height).is_finite() { dot(direction, &fall).abs() } else { f64::INFINITY };
            if own < 1e4 && (own > 1e-4 || has_shrunk || tries_left < 6) {
                fall.into_iter().enumerate().for_each(|(i, own)| falls[i * dim + number] = own);
                break;
            }
            has_shrunk = own >= 1e4 || own.is_nan();
            let factor = if own.is_nan() { 1e-3 } else { own.sqrt().recip().clamp(1e-3, 1e3) };
            direction.iter_mut().for_each(|x| *x *= factor);
        }
    }
    add_product(Matrix::new(basis, [dim, dim]), Matrix::new(&falls, [dim, dim]), &mut curvature);
    for (i, j) in (0..dim).flat_map(|i| (0..i).map(move |j| (i, j))) {
        let mean = f64::midpoint(curvature[i * dim + j], curvature[j * dim + i]);
        (curvature[i * dim + j], curvature[j * dim + i]) = (mean, mean);
    }
    Ok(curvature)
}

/// Changes the basis to one in which the curvature, raised by as little as makes it positive definite, is the identity.
#[inline]
fn whiten(basis: &mut [f64], curvature: &[f64], dim: usize) -> Result<()> {
    let mut factor = filled_vec(curvature.len(), 0.0)?;
    let is_definite = |raise: f64| {
        factor.copy_from_slice(curvature);
        factor.iter_mut().step_by(dim + 1).for_each(|own| *own += raise * own.abs().max(1e-2));
        linalg::cholesky(&mut factor, dim) && factor.iter().step_by(dim + 1).all(|&pivot| pivot > 1e-5)
    };
    if [0.0, 1e-7, 1e-4, 1e-2, 0.3, 2.0, 10.0, 1e3, 1e6].into_iter().any(is_definite) {
        linalg::apply_to_columns(basis, dim, &|column| linalg::solve(&factor, column));
    }
    Ok(())
}

/// Whether there is a direction along which the height falls on one side and stays level on the other.
#[inline]
fn is_one_sided(objective: &mut Objective<'_>, point: &Point, basis: &[f64]) -> Result<bool> {
    for direction in basis.chunks(point.position.len()) {
        let unit = direction.iter().fold(f64::MIN_POSITIVE, |most, x| most.max(x.abs())).max(1.0);
        for step in (-10..40).map(|power| 2_f64.powi(power) / unit) {
            let mut fall = |step: f64| point.moved(objective, direction, step).map(|next| point.height - next.height);
            let [a, b] = [fall(step)?, fall(-step)?];
            if a.max(b) > 1.0 {
                if a.min(b) < 0.01 {
                    return Ok(true);
                }
                break;
            }
        }
    }
    Ok(false)
}
