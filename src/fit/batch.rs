//! Splits the data into one problem for each batch element, and gathers the solutions.

use super::observations::Job;
use super::problem::{Outcome, Problem, Solution};
use super::{FitOptions, FitStatus};
use crate::engine::{Operand, filled, for_ranges};
use crate::kernel::Formulas;
use crate::shape::{Shape, size};
use crate::{Error, Float, Result};
use ndarray::{ArrayD, Axis};
use std::sync::{Mutex, PoisonError};

/// From all the estimated numbers, the covariance of two of them for a total weight of 1.
pub type Covariance = for<'v> fn(&'v [f64]) -> Box<dyn Fn(usize, usize) -> f64 + 'v>;

/// How one family is fitted.
pub struct Model {
    pub family: &'static str,
    pub parameters: Vec<Unknown>,
    /// The shape of one observation.
    pub event: Shape,
    /// Whether some parameters give an observation positive probability, and that rule in words.
    #[allow(clippy::type_complexity)]
    pub admits: Box<dyn Fn(&[f64]) -> bool + Sync>,
    pub rule: String,
    pub solve: Box<dyn Fn(&Problem) -> Outcome + Sync>,
    /// A family of single numbers has these, and its solutions have their covariances.
    pub formulas: Option<Formulas>,
    pub components: Option<usize>,
    /// Any other family has this, since its covariance may be too large to keep, unless its estimates are independent.
    pub covariance: Option<Covariance>,
}

impl Model {
    /// For observations that are single finite numbers, and estimates that are independent.
    pub fn new(
        family: &'static str,
        parameters: Vec<Unknown>,
        solve: impl Fn(&Problem) -> Outcome + Sync + 'static,
    ) -> Self {
        Self {
            family,
            parameters,
            event: Shape::default(),
            admits: Box::new(|_| true),
            rule: "finite".into(),
            solve: Box::new(solve),
            formulas: None,
            components: None,
            covariance: None,
        }
    }
}

/// One parameter, with its own axes, and how many of its numbers can move.
pub struct Unknown {
    pub name: &'static str,
    pub shape: Shape,
    pub freedom: usize,
}

impl Unknown {
    pub fn new(name: &'static str, shape: &[usize], freedom: usize) -> Self {
        Self { name, shape: shape.into(), freedom }
    }
}

/// The private half of [`Fit`](super::Fit).
pub trait Fittable<T: Float>: Sized {
    fn model(data: &Operand<'_, T>, options: &FitOptions<'_, T>) -> Result<Model>;

    fn build(constructor: usize, parameters: &[Operand<'static, T>]) -> Result<Self>;
}

#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub enum Setting {
    Free,
    Fixed,
    /// Fixed for each observation. Its values have their axis first.
    Each,
}

#[derive(Clone, Debug)]
pub struct Estimates<T> {
    pub names: Vec<&'static str>,
    pub settings: Vec<Setting>,
    pub values: Vec<ArrayD<T>>,
    pub errors: Vec<ArrayD<T>>,
    pub log_likelihood: ArrayD<T>,
    pub status: ArrayD<FitStatus>,
    /// The sum of the weights.
    pub weight: ArrayD<f64>,
    /// Each element's [`Solution::factor`].
    pub factor: Option<ArrayD<f64>>,
    /// Whether the data had no weights, censoring or truncation.
    pub is_plain: bool,
}

impl<T: Float> Estimates<T> {
    fn record(&mut self, element: usize, (solution, weight): &(Solution, f64)) {
        let count = self.status.len();
        for (arrays, numbers) in [(&mut self.values, &solution.values), (&mut self.errors, &solution.errors)] {
            let slots = arrays.iter_mut().flat_map(|array| row_mut(array, count, element));
            slots.zip(numbers).for_each(|(slot, &number)| *slot = T::narrow(number));
        }
        row_mut(&mut self.log_likelihood, count, element)[0] = T::narrow(solution.reported_log_likelihood());
        row_mut(&mut self.status, count, element)[0] = solution.status;
        row_mut(&mut self.weight, count, element)[0] = *weight;
        if let Some(factor) = self.factor.as_mut().map(|all| row_mut(all, count, element)) {
            let diagonal = factor.iter_mut().step_by(solution.errors.len() + 1).zip(&solution.errors);
            diagonal.for_each(|(slot, error)| *slot = error.max(0.0));
            factor[..solution.factor.len()].copy_from_slice(&solution.factor);
        }
    }

    /// How many numbers the parameters of one batch element have.
    pub fn size(&self) -> usize {
        self.errors.iter().map(|own| size(&own.shape()[self.status.ndim()..])).sum()
    }

    /// Those numbers, and their errors. A parameter that is fixed for each observation has NaN.
    pub fn of_element(&self, element: usize) -> [Vec<f64>; 2] {
        let numbers = |array| row(array, self.status.len(), element).iter().map(|own: &T| own.widen());
        let value = |k: usize| {
            let is_each = self.settings[k] == Setting::Each;
            numbers(if is_each { &self.errors[k] } else { &self.values[k] })
                .map(move |own| if is_each { f64::NAN } else { own })
        };
        [(0..self.names.len()).flat_map(value).collect(), self.errors.iter().flat_map(numbers).collect()]
    }
}

/// Part number `index` of `count` equal parts.
pub fn row<A>(array: &ArrayD<A>, count: usize, index: usize) -> &[A] {
    let width = array.len() / count;
    &array.as_slice().expect("the engine's arrays are row-major")[index * width..][..width]
}

fn row_mut<A>(array: &mut ArrayD<A>, count: usize, index: usize) -> &mut [A] {
    let width = array.len() / count;
    &mut array.as_slice_mut().expect("the engine's arrays are row-major")[index * width..][..width]
}

pub fn fit<'a, T: Float>(
    model: &Model,
    data: &Operand<'a, T>,
    axis: Axis,
    options: &FitOptions<'a, T>,
) -> Result<Estimates<T>> {
    let estimates = Job::new(model, data, axis.0, options).and_then(|job| solve_all(&job));
    estimates.map_err(|error| error.within(format_args!("{} fit", model.family)))
}

fn solve_all<T: Float>(job: &Job<'_, '_, T>) -> Result<Estimates<T>> {
    let (batch, parameters) = (&job.batch, &job.model.parameters);
    let blank = || {
        parameters.iter().map(|own| filled(&Shape::joined(&[batch, &own.shape]), T::nan())).collect::<Result<Vec<_>>>()
    };
    let numbers = parameters.iter().map(|own| size(&own.shape)).sum();
    let estimates = Estimates {
        names: parameters.iter().map(|own| own.name).collect(),
        settings: job.settings(),
        values: blank()?,
        errors: blank()?,
        log_likelihood: filled(batch, T::nan())?,
        status: filled(batch, FitStatus::NotConverged)?,
        weight: filled(batch, 0.0)?,
        factor: job.model.formulas.map(|_| filled(&Shape::joined(&[batch, &[numbers; 2]]), 0.0)).transpose()?,
        is_plain: job.is_plain,
    };
    let shared = Mutex::new((estimates, None::<(usize, Error)>));
    for_ranges(size(batch), job.len.saturating_mul(50).saturating_add(2000), 1, &|mut range| {
        range.all(|element| {
            let outcome = job.solve(element);
            let (estimates, first_error) = &mut *shared.lock().unwrap_or_else(PoisonError::into_inner);
            match outcome {
                Ok(solution) => estimates.record(element, &solution),
                Err(error) if first_error.as_ref().is_none_or(|(first, _)| element < *first) => {
                    *first_error = Some((element, error))
                }
                Err(_) => {}
            }
            // The error that is reported must not depend on the threads, so only later elements give up.
            first_error.as_ref().is_none_or(|(first, _)| element < *first)
        });
    });
    match shared.into_inner().unwrap_or_else(PoisonError::into_inner) {
        (mut estimates, None) => job.report_each(&mut estimates.values).map(|()| estimates),
        (_, Some((_, error))) => Err(error),
    }
}
