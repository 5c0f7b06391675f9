//! Monte Carlo estimates with error bars, and the same bits on any number of threads or machines.
//!
//! - [`Estimator`] averages more draws than fit in memory, and gives an [`Estimate`].
//! - [`Sobol`], [`latin_hypercube`], [`antithetic`] and [`ControlVariates`] reduce the variance.
//! - [`Brownian`] makes paths, from keys or from points.
//! - [`Weights`] normalises and resamples the log-weights of importance sampling.
//! - [`ks_test`], [`anderson_darling_test`], [`cramer_von_mises_test`] and [`chi_square_test`] compare data with a
//!   distribution, and [`two_sample_ks_test`] with other data.

#[cfg(feature = "fit")]
mod bootstrap;
mod brownian;
mod components;
mod construction;
mod control;
mod correlations;
mod directions;
mod estimate;
mod estimator;
mod goodness;
mod interval;
mod kolmogorov;
mod moments;
mod normal;
mod points;
mod quadratic;
mod saddle;
mod separated;
mod sketch;
mod sobol;
mod tail_boxes;
mod tilted;
mod two_sample;
mod weights;
mod words;

pub use brownian::Brownian;
pub use construction::Construction;
pub use control::ControlVariates;
pub use estimate::Estimate;
pub use estimator::Estimator;
pub use goodness::{Distance, GoodnessOfFit, anderson_darling_test, chi_square_test, cramer_von_mises_test, ks_test};
pub use normal::BoxProbability;
pub use points::{antithetic, latin_hypercube, uniform_points};
pub use sobol::Sobol;
pub use tail_boxes::LogBoxProbability;
pub use two_sample::two_sample_ks_test;
pub use weights::{Resampling, Weights};

use crate::engine::{self, Operand, reserve, to_owned};
use crate::{ErrorKind, Float, Result};

/// The elements of `operand`, stretched to `shape`, in row-major order.
fn flattened<T: Float>(operand: &Operand<'_, T>, shape: &[usize]) -> Result<Vec<f64>> {
    gathered(to_owned(operand.input(), shape)?.into_raw_vec_and_offset().0.into_iter().map(T::widen))
}

/// `collect`, with an error where that would abort.
fn gathered<A>(items: impl ExactSizeIterator<Item = A>) -> Result<Vec<A>> {
    let mut all = reserve(items.len())?;
    all.extend(items);
    Ok(all)
}

/// Names the first element of `operand` that does not follow `rule`.
fn check_each<T: Float>(
    names: (&'static str, &'static str),
    operand: &Operand<'_, T>,
    rule: &'static str,
    follows: fn(f64) -> bool,
) -> Result<()> {
    engine::check_each(ErrorKind::InvalidValue, names, operand, rule, move |x| follows(x.widen()))
}

/// Checks that every coordinate has a finite normal quantile.
#[inline]
fn check_inside_cube(owner: &'static str, points: &Operand<'_, f64>) -> Result<()> {
    let is_inside = |u: f64| (u > 0.0) & (u < 1.0);
    engine::check_each(ErrorKind::InvalidValue, (owner, "points"), points, "strictly between 0 and 1", is_inside)
}
