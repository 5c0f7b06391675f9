//! Splits the data into one problem for each batch element, and gathers the solutions.

use super::problem::{Outcome, Problem, Refusal, Solution};
use super::{FitOptions, FitStatus, position};
use crate::engine::{Operand, Reader, Scratch, filled, filled_vec, for_ranges};
use crate::error::{ensure, error};
use crate::shape::{Shape, check_axis, unravel};
use crate::{Error, Float, Result, broadcast_shapes};
use ndarray::{ArrayD, Axis};
use std::sync::{Mutex, PoisonError};

type Test = dyn Fn(&[f64]) -> bool + Sync;

/// How one family is fitted.
pub struct Model {
    pub family: &'static str,
    /// Each parameter's name and its own axes.
    pub parameters: Vec<(&'static str, Shape)>,
    /// The shape of one observation.
    pub event: Shape,
    /// Whether some parameters give an observation positive probability, and that rule in words.
    pub admits: Box<Test>,
    pub rule: &'static str,
    pub solve: Box<dyn Fn(&Problem) -> Outcome + Sync>,
}

/// The private half of [`Fit`](super::Fit).
pub trait Fittable<T: Float>: Sized {
    fn model(data: &Operand<'_, T>, options: &FitOptions<'_, T>) -> Result<Model>;

    fn build(parameters: &[ArrayD<T>]) -> Result<Self>;
}

#[derive(Clone, Debug)]
pub struct Estimates<T> {
    pub names: Vec<&'static str>,
    pub values: Vec<ArrayD<T>>,
    pub errors: Vec<ArrayD<T>>,
    pub log_likelihood: ArrayD<T>,
    pub status: ArrayD<FitStatus>,
}

impl<T: Float> Estimates<T> {
    fn record(&mut self, element: usize, solution: &Solution) {
        let count = self.status.len();
        for (arrays, numbers) in [(&mut self.values, &solution.values), (&mut self.errors, &solution.errors)] {
            let slots = arrays.iter_mut().flat_map(|array| row(array, count, element));
            slots.zip(numbers).for_each(|(slot, &number)| *slot = T::narrow(number));
        }
        row(&mut self.log_likelihood, count, element)[0] = T::narrow(solution.reported_log_likelihood());
        row(&mut self.status, count, element)[0] = solution.status;
    }
}

/// Part number `index` of `count` equal parts.
fn row<A>(array: &mut ArrayD<A>, count: usize, index: usize) -> &mut [A] {
    let width = array.len() / count;
    &mut array.as_slice_mut().expect("the engine's arrays are row-major")[index * width..][..width]
}

/// Every operand, laid out with the batch axes first.
struct Job<'j, 'a, T: Float> {
    model: &'j Model,
    batch: Shape,
    /// Where the data axis was among the batch axes, and its length.
    axis: usize,
    len: usize,
    data: Operand<'a, T>,
    weights: Operand<'a, T>,
    /// The shapes of the data and the weights as they were given, less any event axis.
    given: [&'j [usize]; 2],
    fixed: Vec<Option<Operand<'a, T>>>,
    starts: Vec<Option<Operand<'a, T>>>,
}

pub fn fit<'a, T: Float>(
    model: &Model,
    data: &Operand<'a, T>,
    axis: Axis,
    options: &FitOptions<'a, T>,
) -> Result<Estimates<T>> {
    solve_all(model, data, axis.0, options).map_err(|error| error.within(format_args!("{} fit", model.family)))
}

fn solve_all<'a, T: Float>(
    model: &Model,
    data: &Operand<'a, T>,
    axis: usize,
    options: &FitOptions<'a, T>,
) -> Result<Estimates<T>> {
    let weights = options.weights.clone().unwrap_or(Operand::scalar(T::one()));
    let given = [&data.shape()[..data.shape().len() - model.event.len()], weights.shape()];
    check_axis(axis, given[0])?;
    let mut batch = broadcast_shapes(&given).map_err(|error| {
        let hint = "to fit once for each column of the weights, give the data an axis of length 1 there";
        Error::new(error.kind(), format_args!("the observations' and the weights' {error}; {hint}"))
    })?;
    let (axis, last) = (axis + batch.len() - given[0].len(), batch.len() - 1);
    let laid_out = |operand: &Operand<'a, T>, event: &[usize]| {
        Ok::<_, Error>(operand.clone().stretched(&Shape::joined(&[&batch, event]))?.with_axis_moved(axis, last))
    };
    let (laid_data, laid_weights) = (laid_out(data, &model.event)?, laid_out(&weights, &[])?);
    let len = batch.0.remove(axis);
    ensure!(len > 0, InvalidValue, "the data is empty: axis {axis} of shape {:?} has no observations", data.shape());

    let names: Vec<_> = model.parameters.iter().map(|(name, _)| *name).collect();
    let shapes: Vec<_> = model.parameters.iter().map(|(_, own)| Shape::joined(&[&batch, own])).collect();
    let by_parameter = |settings: &[(String, Operand<'a, T>)]| {
        let mut operands = vec![None; names.len()];
        for (name, value) in settings {
            let index = position(&names, name)?;
            operands[index] = Some(value.clone().stretched(&shapes[index]).map_err(|error| error.within(name))?);
        }
        Ok::<_, Error>(operands)
    };
    let (fixed, starts) = (by_parameter(&options.fixed)?, by_parameter(&options.starts)?);
    let blank = || shapes.iter().map(|shape| filled(shape, T::nan())).collect::<Result<Vec<_>>>();
    let (log_likelihood, status) = (filled(&batch, T::nan())?, filled(&batch, FitStatus::NotConverged)?);
    let count = status.len();
    let shared = Mutex::new((
        Estimates { names, values: blank()?, errors: blank()?, log_likelihood, status },
        None::<(usize, Error)>,
    ));

    let job = Job { model, batch, axis, len, data: laid_data, weights: laid_weights, given, fixed, starts };
    for_ranges(count, len.saturating_mul(50).saturating_add(2000), 1, &|mut range| {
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
        (estimates, None) => Ok(estimates),
        (_, Some((_, error))) => Err(error),
    }
}

impl<T: Float> Job<'_, '_, T> {
    /// One batch element's part of an operand.
    fn read(&self, operand: &Operand<'_, T>, element: usize) -> Result<Vec<f64>> {
        let width: usize = operand.shape()[self.batch.len()..].iter().product();
        let (mut values, mut scratch) = (filled_vec(width, 0.0)?, Scratch::new());
        let mut reader = Reader::new(operand.input(), operand.shape(), (element + 1) * width, &mut scratch);
        for (first, chunk) in (element * width..).step_by(crate::simd::TILE).zip(values.chunks_mut(crate::simd::TILE)) {
            let tile = reader.read(first, chunk.len());
            chunk.iter_mut().zip(tile).for_each(|(slot, value)| *slot = value.widen());
        }
        Ok(values)
    }

    /// The index of an observation in the caller's data (`which` is 0) or weights (1).
    fn index(&self, which: usize, element: usize, observation: usize) -> Shape {
        let mut index = unravel(element, &self.batch);
        index.insert(self.axis, observation);
        let own = self.given[which];
        index[index.len() - own.len()..].iter().zip(own).map(|(&at, &len)| at % len).collect()
    }

    fn solve(&self, element: usize) -> Result<Solution> {
        let (mut values, mut weights) = (self.read(&self.data, element)?, self.read(&self.weights, element)?);
        let (width, mut kept) = (values.len() / self.len, 0);
        let blame = |observation: usize, value: &[f64], rule: &str| {
            let shown: &dyn std::fmt::Debug = if self.model.event.is_empty() { &value[0] } else { &value };
            error!(InvalidValue, "data{:?} is {shown:?}, but must be {rule}", self.index(0, element, observation))
        };
        for i in 0..self.len {
            let (weight, value) = (weights[i], &values[i * width..][..width]);
            let index = || self.index(1, element, i);
            ensure!(
                weight >= 0.0 && weight.is_finite(),
                InvalidValue,
                "weights{:?} is {weight:?}, but must be finite and not negative",
                index()
            );
            if weight > 0.0 {
                if !(value.iter().all(|x| x.is_finite()) && (self.model.admits)(value)) {
                    return Err(blame(i, value, self.model.rule));
                }
                values.copy_within(i * width..(i + 1) * width, kept * width);
                (weights[kept], kept) = (weight, kept + 1);
            }
        }
        if kept == 0 {
            let size = self.model.parameters.iter().map(|(_, own)| own.iter().product::<usize>()).sum();
            return Ok(Solution::without_maximum(filled_vec(size, f64::NAN)?, 0.0));
        }
        values.truncate(kept * width);
        weights.truncate(kept);
        let settings = |operands: &[Option<Operand<'_, T>>]| {
            operands
                .iter()
                .map(|operand| operand.as_ref().map(|operand| self.read(operand, element)).transpose())
                .collect::<Result<_>>()
        };
        let problem = Problem {
            total_weight: weights.iter().sum(),
            values,
            weights,
            fixed: settings(&self.fixed)?,
            starts: settings(&self.starts)?,
        };
        ensure!(problem.total_weight.is_finite(), InvalidValue, "the sum of the weights overflows");
        (self.model.solve)(&problem).or_else(|refusal| match refusal {
            Refusal::Failed(error) if self.batch.is_empty() => Err(error),
            Refusal::Failed(error) => {
                Err(error.within(format_args!("at batch index {:?}", unravel(element, &self.batch))))
            }
            Refusal::Impossible(at) => {
                let all_weights = self.read(&self.weights, element)?;
                let observation = (0..self.len).filter(|&i| all_weights[i] > 0.0).nth(at).unwrap_or(0);
                Err(blame(
                    observation,
                    &problem.values[at * width..][..width],
                    "in the support that the given parameters set",
                ))
            }
        })
    }
}
