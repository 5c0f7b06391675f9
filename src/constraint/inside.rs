//! Keeping a draw inside its support when it is rounded to the caller's float type.

use super::Region;
use crate::float::epsilon;
use crate::linalg;

/// The float above `x`, after rounding it to `f32` if `is_single`. NaN and +∞ stay as they are.
#[inline]
pub(crate) fn next_up(is_single: bool, x: f64) -> f64 {
    if is_single { (x as f32).next_up().into() } else { x.next_up() }
}

/// The float below `x`.
#[inline]
pub(crate) fn next_down(is_single: bool, x: f64) -> f64 {
    -next_up(is_single, -x)
}

fn rounded(is_single: bool, x: f64) -> f64 {
    if is_single { (x as f32).into() } else { x }
}

/// Moves a draw by as few roundings as keep it finite and in a region of vectors or matrices. A positive definite matrix
/// needs `room` of its own size.
#[inline]
pub(crate) fn keep_inside(region: Region, is_single: bool, draw: &mut [f64], room: &mut [f64]) {
    let (least, huge) = (next_up(is_single, 0.0), next_down(is_single, f64::INFINITY));
    if region == Region::PositiveDefinite {
        return keep_definite(is_single, draw, room);
    }
    if region == Region::Correlation {
        // Shrinking the correlations does what raising the diagonal did.
        let dim = draw.len().isqrt();
        keep_definite(is_single, draw, room);
        let raised = draw.iter().step_by(dim + 1).fold(1.0, |most: f64, &x| most.max(x));
        let shrunk = if raised > 1.0 { raised * (1.0 + dim as f64 * epsilon(is_single)) } else { 1.0 };
        return draw
            .iter_mut()
            .enumerate()
            .for_each(|(at, x)| *x = if at % (dim + 1) == 0 { 1.0 } else { *x / shrunk });
    }
    draw.iter_mut().for_each(|x| *x = x.clamp(-huge, huge));
    match region {
        Region::Simplex if draw.len() > 1 => {
            draw.iter_mut().for_each(|x| *x = x.clamp(least, next_down(is_single, 1.0)))
        }
        Region::Ordered | Region::PositiveOrdered => {
            let (mut floor, mut ceiling) = (region.ends()[0], f64::INFINITY);
            for x in draw.iter_mut() {
                floor = rounded(is_single, *x).max(next_up(is_single, floor));
                *x = floor;
            }
            for x in draw.iter_mut().rev() {
                ceiling = x.min(next_down(is_single, ceiling));
                *x = ceiling;
            }
        }
        Region::LowerCholesky | Region::CorrelationCholesky => {
            let dim = draw.len().isqrt();
            draw.iter_mut().step_by(dim + 1).for_each(|x| *x = x.max(least));
        }
        _ => {}
    }
}

/// Rounds a matrix, and raises its diagonal by as few roundings as make it positive definite.
#[inline]
fn keep_definite(is_single: bool, draw: &mut [f64], room: &mut [f64]) {
    let (dim, huge, mut raise) = (draw.len().isqrt(), next_down(is_single, f64::INFINITY), epsilon(is_single));
    let tiny = if is_single { f32::MIN_POSITIVE.into() } else { f64::MIN_POSITIVE };
    // Clamping only the elements that overflow would leave the matrix indefinite, so all of it shrinks.
    let excess = draw.iter().step_by(dim + 1).fold(0.0, |most: f64, &x| most.max(x)) / (huge / 2.0);
    if excess > 1.0 && excess.is_finite() {
        draw.iter_mut().for_each(|x| *x /= excess);
    }
    draw.iter_mut().for_each(|x| *x = rounded(is_single, x.clamp(-huge, huge)));
    while raise < 1.0 {
        // With this margin the matrix stays definite whatever order a later factorisation sums in.
        room.copy_from_slice(draw);
        room.iter_mut().step_by(dim + 1).for_each(|x| *x *= 1.0 - 2.0 * dim as f64 * f64::EPSILON);
        if linalg::cholesky(room, dim) {
            return;
        }
        draw.iter_mut().step_by(dim + 1).for_each(|x| *x = rounded(is_single, (*x * (1.0 + raise)).clamp(tiny, huge)));
        raise *= 2.0;
    }
}
