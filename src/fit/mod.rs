//! Maximum-likelihood fits along a data axis, batched over the others.

mod anatomy;
mod batch;
mod direction;
mod fitted;
mod general;
mod increments;
mod interval;
mod likelihood;
mod mixture;
mod multivariate;
mod observations;
mod options;
mod problem;
mod search;
mod special;
mod starts;
#[cfg(feature = "serde")]
mod stored;
mod tallies;
mod trials;
mod univariate;

pub use fitted::{FitStatus, Fitted};
pub use options::FitOptions;
pub(crate) use univariate::{check_sample, fit_family};

use crate::distribution::unknown_name;
use crate::engine::IntoOperand;
use crate::{Float, Result};
use ndarray::Axis;

/// A family that can be fitted by maximum likelihood: every family from [`family!`](crate::family!), yours too, and the
/// others that are listed below. The trait is sealed.
///
/// ```
/// use ndprob::ndarray::Axis;
/// use ndprob::prelude::*;
///
/// let data = Gamma::new([2.0, 9.0], 3.0)?.sample(&[5000], &mut ndprob::rng(1))?;
/// let fit = Gamma::fit(&data, Axis(0))?;
/// assert!(fit.converged());
/// let (estimate, error): (f64, f64) = (fit.param("concentration")?[1], fit.standard_error("concentration")?[1]);
/// assert!((estimate - 9.0).abs() < 4.0 * error);
/// assert_eq!(fit.distribution()?.batch_shape(), [2]);
/// # Ok::<(), ndprob::Error>(())
/// ```
pub trait Fit<T: Float = f64>: batch::Fittable<T> {
    /// Fits one distribution to the observations along `axis`, for each index of the other batch axes.
    ///
    /// Empty data, and a NaN or a value outside the support, are errors. A batch element whose likelihood has no
    /// maximum is flagged in [`Fitted::status`], and the others still fit.
    fn fit<'x>(data: impl IntoOperand<'x, T>, axis: Axis) -> Result<Fitted<Self, T>> {
        Self::fit_with(data, axis, &FitOptions::new())
    }

    /// [`fit`](Self::fit) with weights, censoring, fixed parameters and the other [`FitOptions`].
    fn fit_with<'x>(data: impl IntoOperand<'x, T>, axis: Axis, options: &FitOptions<'_, T>) -> Result<Fitted<Self, T>> {
        let data = data.into_operand()?.plain()?;
        Fitted::new(&Self::model(&data, options)?, Self::build, (&data, axis), options)
    }
}

fn position(names: &[&str], name: &str) -> Result<usize> {
    let found = names.iter().position(|own| *own == name);
    found.ok_or_else(|| unknown_name("parameter", name, names.iter().map(|own| own.to_string())))
}
