//! The log-density of a series, with its gradient from the smoother (Koopman and Shephard, 1992).

use super::filter::Filter;
use super::products::{add_dots, add_product};
use super::smoother::{Passes, forward, saved_len};
use super::{Parameters, Sizes, System};
use crate::column::Column;
use crate::linalg::add_scaled;

/// The log-density of the numbers of `y` that are not NaN.
#[inline]
pub(crate) fn log_likelihood<'t>(parameters: Parameters<'t>, y: Column<'t>) -> Column<'t> {
    let (parameters, y, sizes) = (parameters.map(Column::widened), y.widened(), Sizes::of(&parameters));
    let (inputs, lines) = (y.tape().joined(&[&parameters, &[y]]), parameters.map(Column::lines));
    let rows = Column::most_rows(inputs);
    let kept = if inputs.iter().any(|own| own.is_tracked()) { saved_len(sizes, y.width()) } else { 0 };
    let (mut filter, totals, saved) = (Filter::new(y, sizes), y.scratch(rows), y.scratch(rows * kept));
    for (row, total) in totals.iter_mut().enumerate() {
        let y = y.lines().row(row);
        *total = forward(&mut filter, &System::of_row(&lines, row), y, &mut saved[row * kept..][..kept]);
        if total.is_nan() && y.iter().any(|own| own.is_infinite()) {
            *total = f64::NEG_INFINITY;
        }
    }
    y.tape().step((&*totals, [rows, 1]), inputs, move |upstream| {
        let mut passes = Passes::new(y, sizes);
        let mut slopes = parameters.map(|own| y.scratch(if own.is_tracked() { own.width() } else { 0 }));
        for (row, &weight) in upstream.values::<f64>([rows, 1]).iter().enumerate().filter(|(_, own)| **own != 0.0) {
            let series = (y.lines().row(row), &saved[row * kept..][..kept]);
            find_slopes(&mut passes, &System::of_row(&lines, row), series, &mut slopes, &mut |at, slope| {
                y.with_adjoint(|mut sums| add_scaled(&mut sums.row(row)[at..], -weight, slope));
            });
            for (parameter, slope) in parameters.iter().zip(&slopes) {
                parameter.with_adjoint(|mut sums| add_scaled(sums.row(row), weight, slope));
            }
        }
    })
}

/// Writes the gradient in each parameter whose slice is not empty. `by_mean` is given the place of each observation,
/// and the gradient in its mean.
#[inline]
fn find_slopes(
    passes: &mut Passes<'_>,
    system: &System<'_>,
    series: (&[f64], &[f64]),
    slopes: &mut [&mut [f64]; 6],
    by_mean: &mut dyn FnMut(usize, &[f64]),
) {
    slopes.iter_mut().for_each(|own| own.fill(0.0));
    let [initial_loc, initial_covariance, transition, transition_covariance, observation, observation_covariance] =
        slopes;
    let Sizes { states, outputs } = passes.filter.sizes;
    passes.backward(system, series, &mut |step, update, smoother| {
        add_covariance_slope(transition_covariance, smoother.slope, smoother.curvature);
        add_covariance_slope(observation_covariance, smoother.output_slope, smoother.output_curvature);
        add_dots(transition, 1.0, smoother.slope, smoother.mean, 1);
        add_product(transition, -1.0, smoother.half_carried, update.covariance, [states, states]);
        add_dots(observation, 1.0, smoother.output_slope, smoother.mean, 1);
        add_scaled(observation, -1.0, update.gain);
        add_product(observation, 1.0, smoother.gained_curvature, update.covariance, [states, states]);
        by_mean(step * outputs, smoother.output_slope);
    });
    add_scaled(initial_loc, 1.0, passes.smoother.slope);
    add_covariance_slope(initial_covariance, passes.smoother.slope, passes.smoother.curvature);
}

/// Adds ½ (r rᵀ − N): the gradient in a normal variable's covariance, given the slope r and curvature N in its mean.
#[inline]
fn add_covariance_slope(sums: &mut [f64], slope: &[f64], curvature: &[f64]) {
    add_dots(sums, 0.5, slope, slope, 1);
    add_scaled(sums, -0.5, curvature);
}
