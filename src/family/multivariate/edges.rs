//! The edges of supports, as the element type sees them.

use crate::Float;
use crate::engine::Operand;
use crate::transform::Constraint;
use crate::transform::simplex_tolerance;

pub(super) fn real_vectors<T: Float>() -> Constraint<'static, T> {
    Constraint::real().independent(1)
}

pub(super) fn unit_cube<T: Float>() -> Constraint<'static, T> {
    Constraint::bounded(Operand::scalar(T::zero()), Operand::scalar(T::one()), false).independent(1)
}

/// Moves numbers that would overflow `T` to the nearest that it holds.
pub(super) fn keep_finite<T: Float>(draw: &mut [f64]) {
    let huge = T::max_value().widen();
    draw.iter_mut().for_each(|x| *x = x.clamp(-huge, huge));
}

/// The least positive `T`.
pub(super) fn least<T: Float>() -> f64 {
    T::zero().successor().widen()
}

/// Moves proportions that would round to 0 or 1 in `T` to the nearest float between those.
pub(super) fn keep_inside_unit<T: Float>(draw: &mut [f64]) {
    draw.iter_mut().for_each(|x| *x = x.clamp(least::<T>(), 1.0 - T::epsilon().widen() / 2.0));
}

pub(super) fn is_on_simplex<T: Float>(x: &[f64]) -> bool {
    x.iter().all(|&x| x >= 0.0) && (x.iter().sum::<f64>() - 1.0).abs() <= simplex_tolerance::<T>(x.len())
}

/// Whether `counts` are whole numbers that add up to `total`, as nearly as `T` can tell.
pub(super) fn are_counts<T: Float>(counts: &[f64], total: f64) -> bool {
    let is_exact = total <= 2.0 / T::epsilon().widen();
    let slack = if is_exact { 0.0 } else { total * simplex_tolerance::<T>(counts.len()) };
    counts.iter().all(|&x| x >= 0.0 && x.floor() == x) && (counts.iter().sum::<f64>() - total).abs() <= slack
}
