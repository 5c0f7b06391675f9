//! Random points of the unit cube: independent, mirrored or stratified.

use super::check_each;
use crate::engine::{Operand, noise_array, to_owned};
use crate::error::ensure;
use crate::random::variates::Uniform;
use crate::tensor::permutation;
use crate::{Float, IntoOperand, Key, Result};
use ndarray::{Array, Array2, Dimension};
use std::ops::Range;

/// Rows `rows` of the key's table of independent uniform points in `dim` dimensions.
///
/// Coordinates are the midpoints of 2⁵² cells, so `1 − u` is exact, and neither is ever 0 or 1.
#[inline]
pub fn uniform_points(rows: Range<usize>, dim: usize, key: Key) -> Result<Array2<f64>> {
    ensure!(rows.start <= rows.end, InvalidValue, "uniform_points: the rows {rows:?} end before they start");
    let key = key.skip(rows.start as u64).widened(dim);
    key.check_room(rows.len().saturating_mul(dim))?;
    let points = noise_array::<Uniform, f64>(&[rows.len(), dim], key)?;
    Ok(points.into_dimensionality().expect("there are two axes"))
}

/// The average of `integrand` at `points` and at their mirror images, `1 − points`.
///
/// A pair is one row, so rows stay independent. It helps most when the integrand is monotone.
///
/// ```
/// use ndprob::monte_carlo::{Estimator, antithetic, uniform_points};
///
/// let estimate = Estimator::new(ndprob::Key::new(1))
///     .run(10_000, |rows, key| antithetic(&uniform_points(rows, 1, key)?, |u| Ok(u.exp())))?;
/// assert!((estimate.mean()[0] - 1f64.exp_m1()).abs() < 0.003);
/// # Ok::<(), ndprob::Error>(())
/// ```
pub fn antithetic<T: Float, D: Dimension>(
    points: &Array2<f64>,
    integrand: impl Fn(&Array2<f64>) -> Result<Array<T, D>>,
) -> Result<Array<T, D>> {
    let mirrored = mirrored(points)?;
    let (mut values, others) = (integrand(points)?, integrand(&mirrored)?);
    ensure!(
        values.shape() == others.shape(),
        Shape,
        "antithetic: the function gave shape {:?}, and then {:?}",
        values.shape(),
        others.shape()
    );
    let half = T::narrow(0.5);
    values.zip_mut_with(&others, |value, &other| *value = half * *value + half * other);
    Ok(values)
}

#[inline]
fn mirrored(points: &Array2<f64>) -> Result<Array2<f64>> {
    let operand: Operand<'_, f64> = points.into_operand()?.plain()?;
    check_unit("antithetic", &operand)?;
    let copy = to_owned(operand.input(), points.shape())?;
    Ok(copy.mapv_into(|u| 1.0 - u).into_dimensionality().expect("there are two axes"))
}

#[inline]
fn check_unit(owner: &'static str, points: &Operand<'_, f64>) -> Result<()> {
    check_each((owner, "points"), points, "between 0 and 1", |u| (0.0..=1.0).contains(&u))
}

/// `count` points in `dim` dimensions, with one in each of `count` equal slices of every axis (McKay, Beckman and
/// Conover, 1979). No coordinate is 0 or 1.
///
/// The points are not independent. For an error bar, make each hypercube's mean one row of an estimate.
#[inline]
pub fn latin_hypercube(count: usize, dim: usize, key: Key) -> Result<Array2<f64>> {
    let key = key.stream(key.offset());
    let mut points = uniform_points(0..count, dim, key.stream(0))?;
    if count > 0 {
        let mut rng = key.stream(1).rng();
        for mut axis in points.columns_mut() {
            axis.zip_mut_with(&permutation(count, &mut rng)?, |u, &slice| {
                *u = ((slice as f64 + *u) / count as f64).min(1f64.next_down());
            });
        }
    }
    Ok(points)
}
