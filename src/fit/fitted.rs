//! The result of a fit.

use super::batch::{self, Covariance, Estimates, Model, Setting, row};
use super::{FitOptions, position};
use crate::engine::{Operand, filled};
use crate::error::{ensure, error};
use crate::kernel::Formulas;
use crate::shape::{Shape, unravel};
use crate::{Distribution, DynDistribution, Float, Result};
use ndarray::{ArrayD, Axis};
use std::fmt;

/// How the fit of one batch element ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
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

impl fmt::Display for FitStatus {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Converged => "the search converged",
            Self::NoMaximum => "the likelihood has no maximum, but keeps rising towards an edge of the parameters",
            Self::NotConverged => "the search stopped before it reached a maximum",
        })
    }
}

/// Builds a family from the number of a constructor, or the length of an event that is a vector, and its parameters.
pub(crate) type Build<D, T> = fn(usize, &[Operand<'static, T>]) -> Result<D>;

/// The result of a fit. Each array has the batch shape, followed by the parameter's own axes if it has any.
#[derive(Clone)]
pub struct Fitted<D, T: Float = f64> {
    pub(super) estimates: Estimates<T>,
    pub(super) family: &'static str,
    /// The constructor that was fitted, if the family is one of single numbers.
    pub(super) formulas: Option<Formulas>,
    pub(super) components: Option<usize>,
    /// The length of one observation, if that is a vector.
    pub(super) length: Option<usize>,
    /// The number of free parameters.
    freedom: usize,
    covariance: Option<Covariance>,
    build: Build<D, T>,
}

impl<D, T: Float> Fitted<D, T> {
    pub(super) fn new(
        model: &Model,
        build: Build<D, T>,
        (data, axis): (&Operand<'_, T>, Axis),
        options: &FitOptions<'_, T>,
    ) -> Result<Self> {
        let fault =
            "censoring, truncation, shifts, mixtures, other constructors and `fixed_each` need a family from `family!`";
        ensure!(
            model.formulas.is_some() || !options.needs_single_numbers(),
            Unsupported,
            "{} fit: {fault}",
            model.family
        );
        batch::fit(model, data, axis, options).map(|estimates| Self::of(model, build, estimates))
    }

    pub(super) fn of(model: &Model, build: Build<D, T>, estimates: Estimates<T>) -> Self {
        let free = model.parameters.iter().zip(&estimates.settings).filter(|(_, setting)| **setting == Setting::Free);
        let (freedom, &Model { family, formulas, components, covariance, .. }) =
            (free.map(|(own, _)| own.freedom).sum(), model);
        Self {
            estimates,
            family,
            formulas,
            components,
            length: model.event.first().copied(),
            freedom,
            covariance,
            build,
        }
    }

    /// The fitted distribution. It is an error if an element with [no maximum](FitStatus::NoMaximum) has an unbounded
    /// likelihood, or estimates that are not valid parameters.
    pub fn distribution(&self) -> Result<D> {
        let is_plain = self.components.is_none() && !self.formulas.is_some_and(|own| own.is_shifted);
        ensure!(is_plain, Unsupported, "a shifted or mixed {} has another type: call `dyn_distribution`", self.family);
        self.if_bounded(self.built(&self.operands())?)
    }

    /// [`distribution`](Self::distribution) behind a pointer, with any shift or mixture.
    pub fn dyn_distribution(&self) -> Result<DynDistribution<'static, T>>
    where
        D: Distribution<T> + 'static,
    {
        let build = |own: &[_]| self.built(own).map(D::into_dyn);
        self.if_bounded(self.assembled(self.operands(), build)?)
    }

    fn built(&self, operands: &[Operand<'static, T>]) -> Result<D> {
        (self.build)(self.formulas.map(|own| own.constructor).or(self.length).unwrap_or(0), operands)
    }

    fn operands(&self) -> Vec<Operand<'static, T>> {
        self.estimates.values.iter().cloned().map(Operand::owned).collect()
    }

    /// The distribution with these values of all the parameters, of which `build` is given the family's own.
    #[allow(unused_mut, reason = "only the feature `compose` adds parameters")]
    pub(super) fn assembled<U: Float>(
        &self,
        mut operands: Vec<Operand<'static, U>>,
        build: impl Fn(&[Operand<'static, U>]) -> Result<DynDistribution<'static, U>>,
    ) -> Result<DynDistribution<'static, U>> {
        let weights = self.components.and_then(|_| operands.pop());
        let shift = self.formulas.filter(|own| own.is_shifted).and_then(|_| operands.pop());
        let mut built = build(&operands)?;
        #[cfg(feature = "compose")]
        {
            if let Some(shift) = shift {
                built =
                    crate::Transformed::new(built, crate::transform::Transform::affine(shift, U::one())?)?.into_dyn();
            }
            if let Some(weights) = weights {
                built = crate::Mixture::new(crate::Categorical::new(weights)?, built)?.into_dyn();
            }
        }
        #[cfg(not(feature = "compose"))]
        ensure!(shift.is_none() && weights.is_none(), Unsupported, "shifts and mixtures need the feature `compose`");
        Ok(built)
    }

    fn if_bounded<R>(&self, built: R) -> Result<R> {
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

    /// The names of the parameters, in the order that [`covariance`](Self::covariance) has them.
    pub fn names(&self) -> &[&'static str] {
        &self.estimates.names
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

    /// The covariance of the estimates, with a row and a column for each number of each parameter. An entry is 0 or NaN where
    /// a standard error is.
    pub fn covariance(&self) -> Result<ArrayD<T>> {
        let (count, size) = (self.status().len(), self.estimates.size());
        let mut all = filled(&Shape::joined(&[self.status().shape(), &[size, size]]), T::zero())?;
        let matrices = all.as_slice_mut().expect("the engine's arrays are row-major").chunks_exact_mut(size * size);
        for (element, matrix) in matrices.enumerate() {
            let ([values, errors], weight) =
                (self.estimates.of_element(element), row(&self.estimates.weight, count, element)[0]);
            let unit = self.covariance.map(|covariance| covariance(&values));
            let factor = self.estimates.factor.as_ref().map_or(&[][..], |all| row(all, count, element));
            for (cell, entry) in matrix.iter_mut().enumerate() {
                let (i, j) = (cell / size, cell % size);
                *entry = T::narrow(match &unit {
                    _ if errors[i] == 0.0 || errors[j] == 0.0 => 0.0,
                    _ if (errors[i] + errors[j]).is_nan() => f64::NAN,
                    Some(unit) => unit(i, j) / weight,
                    None if factor.is_empty() => f64::from(i == j) * errors[i] * errors[j],
                    None => factor.chunks(size).map(|direction| direction[i] * direction[j]).sum(),
                });
            }
        }
        Ok(all)
    }

    /// How many numbers were estimated for each batch element. Shares that sum to 1 count one less.
    pub fn free_parameters(&self) -> usize {
        self.freedom
    }

    /// Akaike's criterion, 2 `free_parameters` − 2 `log_likelihood`. Lower is better.
    pub fn aic(&self) -> ArrayD<T> {
        self.criteria(false)
    }

    /// Schwarz's criterion, `free_parameters` ln n − 2 `log_likelihood`, where n is the sum of the weights.
    pub fn bic(&self) -> ArrayD<T> {
        self.criteria(true)
    }

    fn criteria(&self, counts_data: bool) -> ArrayD<T> {
        let mut elements = 0..;
        self.status().map(|_| T::narrow(self.criterion(elements.next().unwrap_or(0), counts_data)))
    }

    pub(crate) fn criterion(&self, element: usize, counts_data: bool) -> f64 {
        let (count, Estimates { weight, log_likelihood, .. }) = (self.status().len(), &self.estimates);
        let penalty = if counts_data { row(weight, count, element)[0].max(f64::MIN_POSITIVE).ln() } else { 2.0 };
        self.freedom as f64 * penalty - 2.0 * row(log_likelihood, count, element)[0].widen()
    }

    /// Each estimated number of the first batch element, with its parameter's name and its standard error.
    pub(crate) fn numbers(&self) -> impl Iterator<Item = (&'static str, f64, f64)> {
        let Estimates { names, values, errors, settings, .. } = &self.estimates;
        let free = (0..names.len()).filter(|&k| settings[k] == Setting::Free);
        free.flat_map(move |k| {
            values[k].iter().zip(&errors[k]).map(move |(value, error)| (names[k], value.widen(), error.widen()))
        })
    }

    fn position(&self, name: &str) -> Result<usize> {
        position(&self.estimates.names, name)
    }
}

impl<D, T: Float> fmt::Debug for Fitted<D, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Fitted").field("family", &self.family).field("estimates", &self.estimates).finish()
    }
}
