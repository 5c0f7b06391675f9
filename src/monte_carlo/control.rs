//! Control variates.

use super::{check_each, flattened, gathered};
use crate::engine::{Operand, filled_vec};
use crate::error::ensure;
use crate::linalg::{add_scaled, cholesky, dot, solve, solve_transposed};
use crate::shape::checked_size;
use crate::{Float, IntoOperand, Result};
use ndarray::Array1;

const NAME: &str = "ControlVariates";

/// Takes out of a simulation's values the part that quantities of known mean explain.
///
/// Fit on a pilot run with a key of its own. The adjusted values of any other run are then unbiased and independent.
///
/// ```
/// use ndprob::monte_carlo::{ControlVariates, Estimator, uniform_points};
///
/// let key = ndprob::Key::new(1);
/// let pilot = uniform_points(0..1000, 1, key.child(0))?;
/// let control = ControlVariates::fit(pilot.column(0).exp(), &pilot, [0.5])?;
/// let estimate = Estimator::new(key.child(1)).run(10_000, |rows, key| {
///     let u = uniform_points(rows, 1, key)?;
///     control.adjust(u.column(0).exp(), &u)
/// })?;
/// assert!((estimate.mean().sum() - 1f64.exp_m1()).abs() < 0.003);
/// # Ok::<(), ndprob::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct ControlVariates {
    means: Vec<f64>,
    coefficients: Vec<f64>,
}

impl ControlVariates {
    /// Regresses `values`, of shape `[n]`, on `controls`, of shape `[n, k]`, whose true means are `means`.
    pub fn fit<'x, T: Float>(
        values: impl IntoOperand<'x, T>,
        controls: impl IntoOperand<'x, T>,
        means: impl IntoOperand<'x, T>,
    ) -> Result<Self> {
        let means = means.into_operand()?.plain()?;
        check_each((NAME, "means"), &means, "finite", f64::is_finite)?;
        ensure!(
            matches!(means.shape(), [] | [1..=usize::MAX]),
            Shape,
            "{NAME}: the means have shape {:?}, but must be one number for each control",
            means.shape()
        );
        let means = flattened(&means, means.shape())?;
        let (values, controls) =
            table(&values.into_operand()?.plain()?, &controls.into_operand()?.plain()?, means.len())?;
        Ok(Self { coefficients: regress(values, controls, means.len())?, means })
    }

    /// The multiple of each control that [`adjust`](Self::adjust) subtracts.
    pub fn coefficients(&self) -> &[f64] {
        &self.coefficients
    }

    /// `values − (controls − means) · coefficients`, which has the same mean as `values` and less variance.
    pub fn adjust<'x, T: Float>(
        &self,
        values: impl IntoOperand<'x, T>,
        controls: impl IntoOperand<'x, T>,
    ) -> Result<Array1<f64>> {
        let (mut values, mut controls) =
            table(&values.into_operand()?.plain()?, &controls.into_operand()?.plain()?, self.means.len())?;
        for (value, row) in values.iter_mut().zip(controls.chunks_exact_mut(self.means.len())) {
            add_scaled(row, -1.0, &self.means);
            *value -= dot(row, &self.coefficients);
        }
        Ok(values.into())
    }
}

fn table<T: Float>(values: &Operand<'_, T>, controls: &Operand<'_, T>, width: usize) -> Result<(Vec<f64>, Vec<f64>)> {
    let fits = match (values.shape(), controls.shape()) {
        ([n], [rows]) => n == rows && width == 1,
        ([n], [rows, columns]) => n == rows && *columns == width,
        _ => false,
    };
    ensure!(
        fits,
        Shape,
        "{NAME}: the values and controls have shapes {:?} and {:?}, but must have [n] and [n, {width}]",
        values.shape(),
        controls.shape()
    );
    check_each((NAME, "values"), values, "finite", f64::is_finite)?;
    check_each((NAME, "controls"), controls, "finite", f64::is_finite)?;
    Ok((flattened(values, values.shape())?, flattened(controls, controls.shape())?))
}

/// Least squares with an intercept, by the normal equations of standardised columns.
#[inline]
fn regress(mut values: Vec<f64>, mut controls: Vec<f64>, width: usize) -> Result<Vec<f64>> {
    ensure!(values.len() > width, InvalidValue, "{NAME}: {width} controls need more than {} rows", values.len());
    let unit = standardize(&mut values, 1)?[0];
    let scales = standardize(&mut controls, width)?;
    let (mut gram, mut fitted) = (filled_vec(checked_size(&[width, width])?, 0.0)?, filled_vec(width, 0.0)?);
    for (row, &value) in controls.chunks_exact(width).zip(&values) {
        add_scaled(&mut fitted, value, row);
        gram.chunks_exact_mut(width).zip(row).for_each(|(sums, &x)| add_scaled(sums, x, row));
    }
    // A pivot is the length of what the earlier controls leave unexplained.
    let least_pivot = 1e-6 * (values.len() as f64).sqrt();
    ensure!(
        cholesky(&mut gram, width) && gram.iter().step_by(width + 1).all(|&pivot| pivot > least_pivot),
        InvalidValue,
        "{NAME}: a control is constant, or a combination of the others"
    );
    solve(&gram, &mut fitted);
    solve_transposed(&gram, &mut fitted);
    gathered(fitted.iter().zip(scales).map(|(coefficient, scale)| coefficient * (unit / scale)))
}

/// Centres and scales each column, and returns the scales.
fn standardize(rows: &mut [f64], width: usize) -> Result<Vec<f64>> {
    let columns = super::moments::Moments::of(rows, width)?.columns;
    let scales = gathered(columns.iter().map(|column| column.spread.max(f64::MIN_POSITIVE)))?;
    for (x, (column, scale)) in rows.iter_mut().zip(columns.iter().zip(&scales).cycle()) {
        *x = (*x - column.mean) / scale;
    }
    Ok(scales)
}
