//! Maximum-likelihood fits along a data axis, batched over the others.

mod batch;
mod likelihood;
mod multivariate;
mod problem;
mod search;
mod univariate;

use crate::distribution::unknown_name;
use crate::engine::{IntoOperand, Operand};
use crate::error::error;
use crate::shape::unravel;
use crate::{Float, Result};
use ndarray::{ArrayD, Axis};

/// A family that can be fitted by maximum likelihood. The trait is sealed.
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

    /// [`fit`](Self::fit) with weights, fixed parameters or starting values.
    fn fit_with<'x>(data: impl IntoOperand<'x, T>, axis: Axis, options: &FitOptions<'_, T>) -> Result<Fitted<Self, T>> {
        let data = data.into_operand()?.plain()?;
        let estimates = batch::fit(&Self::model(&data, options)?, &data, axis, options)?;
        Ok(Fitted { estimates, build: Self::build })
    }
}

/// Weights, fixed parameters and starting values for [`Fit::fit_with`].
///
/// ```
/// use ndprob::ndarray::Axis;
/// use ndprob::prelude::*;
///
/// // Two sets of weights against one column of data, as in the M step of EM.
/// let options = FitOptions::new().weights([[1.0, 0.0], [3.0, 1.0]])?.fixed("scale", 1.0)?;
/// let fit = Normal::fit_with([[0.0], [4.0]], Axis(0), &options)?;
/// assert_eq!(fit.param("loc")?.as_slice(), Some(&[3.0, 4.0][..]));
/// # Ok::<(), ndprob::Error>(())
/// ```
#[derive(Clone, Debug, Default)]
pub struct FitOptions<'a, T: Float = f64> {
    weights: Option<Operand<'a, T>>,
    fixed: Vec<(String, Operand<'a, T>)>,
    starts: Vec<(String, Operand<'a, T>)>,
}

impl<'a, T: Float> FitOptions<'a, T> {
    /// Equal weights, and every parameter free.
    pub fn new() -> Self {
        Self::default()
    }

    /// How many times each observation counts. The weights broadcast against the data, less any event axis, and an
    /// observation of weight 0 is not read.
    pub fn weights(self, weights: impl IntoOperand<'a, T>) -> Result<Self> {
        Ok(Self { weights: Some(weights.into_operand()?.plain()?), ..self })
    }

    /// Holds a parameter at a value, which stretches to the parameter's shape in the result.
    pub fn fixed(mut self, name: &str, value: impl IntoOperand<'a, T>) -> Result<Self> {
        self.fixed.push((name.into(), value.into_operand()?.plain()?));
        Ok(self)
    }

    /// Starts the search for a parameter at a value. A fit that has a closed form does not need it.
    pub fn start(mut self, name: &str, value: impl IntoOperand<'a, T>) -> Result<Self> {
        self.starts.push((name.into(), value.into_operand()?.plain()?));
        Ok(self)
    }
}

/// How the fit of one batch element ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum FitStatus {
    /// The estimates are a maximum of the likelihood.
    Converged,
    /// The likelihood keeps rising towards an edge of the parameters, as it does for constant data, or for a Student's
    /// t on light tails. The estimates are at or near that edge, and may not be valid parameters.
    NoMaximum,
    /// The search stopped before it reached a maximum. The estimates are the best that it found.
    NotConverged,
}

/// The result of a fit. Each array has the batch shape, followed by the parameter's own axes if it has any.
#[derive(Clone, Debug)]
pub struct Fitted<D, T: Float = f64> {
    estimates: batch::Estimates<T>,
    build: fn(&[ArrayD<T>]) -> Result<D>,
}

impl<D, T: Float> Fitted<D, T> {
    /// The fitted distribution. It is an error if an element with [no maximum](FitStatus::NoMaximum) has an unbounded
    /// likelihood, or estimates that are not valid parameters.
    pub fn distribution(&self) -> Result<D> {
        let built = (self.build)(&self.estimates.values)?;
        let mut elements = self.status().iter().zip(self.log_likelihood());
        match elements.position(|(&status, &log)| status == FitStatus::NoMaximum && log == T::neg_infinity()) {
            Some(at) => Err(error!(
                InvalidParameter,
                "the likelihood at batch index {:?} is unbounded, so no distribution fits that data",
                unravel(at, self.status().shape())
            )),
            None => Ok(built),
        }
    }

    /// A parameter's estimates.
    pub fn param(&self, name: &str) -> Result<&ArrayD<T>> {
        Ok(&self.estimates.values[self.position(name)?])
    }

    /// A parameter's standard errors, from the observed information, with weights read as counts.
    ///
    /// They are 0 for a fixed parameter, and NaN where the model is not regular: for a bound of the support, at an edge
    /// of the parameters, and without convergence.
    pub fn standard_error(&self, name: &str) -> Result<&ArrayD<T>> {
        Ok(&self.estimates.errors[self.position(name)?])
    }

    /// The weighted log-likelihood at the estimates.
    ///
    /// Where the likelihood is unbounded there is no fit to compare with others, and this is −∞.
    pub fn log_likelihood(&self) -> &ArrayD<T> {
        &self.estimates.log_likelihood
    }

    /// How each batch element's fit ended.
    pub fn status(&self) -> &ArrayD<FitStatus> {
        &self.estimates.status
    }

    /// Whether every batch element converged.
    pub fn converged(&self) -> bool {
        self.status().iter().all(|&status| status == FitStatus::Converged)
    }

    fn position(&self, name: &str) -> Result<usize> {
        position(&self.estimates.names, name)
    }
}

fn position(names: &[&str], name: &str) -> Result<usize> {
    let found = names.iter().position(|own| *own == name);
    found.ok_or_else(|| unknown_name("parameter", name, names.iter().map(|own| own.to_string())))
}
