//! Whether draws can be trusted, and which model predicts best.
//!
//! Each function takes an array with the axes `[chain, draw, …]`, and gives a result for each quantity along the rest. The
//! methods are those of Vehtari, Gelman, Simpson, Carpenter and Bürkner (2021), and the results are ArviZ's.
//!
//! Fewer than four draws in a chain are an error, as is a draw that is not finite. One chain is enough, since each is split
//! in two. A constant has an R-hat of NaN, an effective size equal to its number of draws, and no Monte Carlo error.
//!
//! ```
//! use ndprob::diagnostics::{ess_bulk, r_hat};
//! use ndprob::prelude::*;
//!
//! let mixed = Normal::new(0.0, 1.0)?.sample(&[4, 1000], &mut ndprob::rng(1))?;
//! assert!(r_hat(&mixed)?.item()? < 1.01 && ess_bulk(&mixed)?.item()? > 3000.0);
//! let stuck = mixed + ndprob::ndarray::array![[0.0], [0.0], [0.0], [2.0]];
//! assert!(r_hat(&stuck)?.item()? > 1.2);
//! # Ok::<(), ndprob::Error>(())
//! ```

mod chains;
mod comparison;
mod loo;
mod smoothing;
mod summary;

pub(crate) use chains::Chains;
pub use comparison::{Comparison, Standing, compare};
pub use loo::{Loo, psis_loo};
pub(crate) use smoothing::smooth_log_weights;
pub use summary::{Summary, SummaryRow};

use crate::engine::{filled, reserve, try_chunks};
use crate::error::{ensure, error};
use crate::shape::{Shape, size};
use crate::{Float, Result};
use ndarray::{ArrayD, ArrayRef, ArrayViewD, Axis, Dimension};

/// The least draws in a chain.
const LEAST: usize = 4;

macro_rules! diagnostics {
    ($($(#[$doc:meta])+ $name:ident;)+) => {$(
        $(#[$doc])+
        pub fn $name<T: Float, D: Dimension>(draws: &ArrayRef<T, D>) -> Result<ArrayD<f64>> {
            each_quantity(draws.view().into_dyn(), &[], &|chains, out| out[0] = chains.$name())
        }
    )+};
}

diagnostics! {
    /// The rank-normalised split R-hat: the greater of that of the draws and of their distances from the median. Above
    /// 1.01, the chains disagree.
    r_hat;
    /// The effective number of draws for the middle of the distribution. Aim for 100 for each chain.
    ess_bulk;
    /// The effective number of draws for the 5% and 95% quantiles, whichever is less.
    ess_tail;
    /// The effective number of draws for the mean.
    ess_mean;
    /// The Monte Carlo standard error of the mean.
    mcse_mean;
    /// The Monte Carlo standard error of the standard deviation.
    mcse_sd;
}

/// The shortest interval that holds a share `prob` of the draws. Its two ends lie along a further last axis.
pub fn hdi<T: Float, D: Dimension>(draws: &ArrayRef<T, D>, prob: f64) -> Result<ArrayD<f64>> {
    ensure!(prob > 0.0 && prob < 1.0, InvalidValue, "prob is {prob}, but must be between 0 and 1");
    each_quantity(draws.view().into_dyn(), &[2], &|chains, out| out.copy_from_slice(&chains.hdi(prob)))
}

/// Checks the draws, and has `job` write a result of the shape `event` for each quantity.
fn each_quantity<T: Float>(
    draws: ArrayViewD<'_, T>,
    event: &[usize],
    job: &(dyn Fn(&Chains, &mut [f64]) + Sync),
) -> Result<ArrayD<f64>> {
    let is_enough = matches!(*draws.shape(), [chains, len, ..] if chains > 0 && len >= LEAST);
    ensure!(
        is_enough,
        Shape,
        "the draws have shape {:?}, but must be [chain, draw, …] with {LEAST} draws or more",
        draws.shape()
    );
    if !draws.iter().all(|x| x.is_finite()) {
        let (index, value) = draws.indexed_iter().find(|(_, x)| !x.is_finite()).expect("one was just seen");
        return Err(error!(InvalidValue, "the draw at index {:?} is {value}, but must be finite", index.slice()));
    }
    each_unchecked(draws, event, job)
}

fn each_unchecked<T: Float>(
    draws: ArrayViewD<'_, T>,
    event: &[usize],
    job: &(dyn Fn(&Chains, &mut [f64]) + Sync),
) -> Result<ArrayD<f64>> {
    let mut results = filled(&Shape::joined(&[&draws.shape()[2..], event]), 0.0)?;
    let (all, width) = (results.as_slice_mut().expect("the engine's arrays are row-major"), size(event));
    try_chunks(all, width, 100 * size(&draws.shape()[..2]).max(1), |first, run| {
        (first..)
            .zip(run.chunks_exact_mut(width))
            .try_for_each(|(number, out)| quantity(draws.view(), number).map(|chains| job(&chains, out)))
    })?;
    Ok(results)
}

/// The draws of the quantity at a row-major position.
pub(crate) fn quantity<T: Float>(mut draws: ArrayViewD<'_, T>, number: usize) -> Result<Chains> {
    for at in crate::shape::unravel(number, &draws.shape()[2..]) {
        draws.index_axis_inplace(Axis(2), at);
    }
    let mut numbers = reserve(draws.len())?;
    draws.iter().for_each(|x| numbers.push(x.widen()));
    Ok(Chains::new(numbers, draws.shape()[1]))
}

/// `name`, with the index of the element at a row-major position.
#[inline]
pub(crate) fn label(name: &str, shape: &[usize], number: usize) -> String {
    if shape.is_empty() { name.into() } else { format!("{name}{:?}", crate::shape::unravel(number, shape)) }
}
