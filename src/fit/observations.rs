//! Reading and checking one batch element's observations.

use super::batch::{Model, Setting};
use super::problem::{Problem, Refusal, Solution};
use super::{FitOptions, position};
use crate::engine::{Operand, Reader, Scratch, filled_vec, to_owned};
use crate::error::{ensure, error};
use crate::shape::{Shape, check_axis, size, unravel};
use crate::simd::TILE;
use crate::{Error, Float, Result, broadcast_shapes};
use ndarray::ArrayD;

type ByParameter<'a, T> = Vec<Option<Operand<'a, T>>>;

/// Every operand, laid out with the batch axes first.
pub struct Job<'j, 'a, T: Float> {
    pub model: &'j Model,
    pub batch: Shape,
    /// Where the data axis was among the batch axes, and its length.
    axis: usize,
    pub len: usize,
    pub is_plain: bool,
    /// The shapes of the data and the weights as they were given, less any event axis.
    given: [Shape; 2],
    data: Operand<'a, T>,
    weights: Operand<'a, T>,
    highs: Option<Operand<'a, T>>,
    window: Option<[Operand<'a, T>; 2]>,
    fixed: ByParameter<'a, T>,
    starts: ByParameter<'a, T>,
    each: ByParameter<'a, T>,
}

impl<'j, 'a, T: Float> Job<'j, 'a, T> {
    pub fn new(model: &'j Model, data: &Operand<'a, T>, axis: usize, options: &FitOptions<'a, T>) -> Result<Self> {
        let weights = options.weights.clone().unwrap_or(Operand::scalar(T::one()));
        let given = [&data.shape()[..data.shape().len() - model.event.len()], weights.shape()];
        check_axis(axis, given[0])?;
        let mut batch = broadcast_shapes(&given).map_err(|error| {
            let hint = "to fit once for each column of the weights, give the data an axis of length 1 there";
            Error::new(error.kind(), format_args!("the observations' and the weights' {error}; {hint}"))
        })?;
        for other in
            options.highs.iter().chain(options.window.iter().flatten()).chain(options.each.iter().map(|own| &own.1))
        {
            batch =
                broadcast_shapes(&[&batch, other.shape()]).map_err(|error| error.within("the data and an option"))?;
        }
        let (axis, last, full) = (axis + batch.len() - given[0].len(), batch.len() - 1, batch.clone());
        let laid_out = |operand: &Operand<'a, T>, event: &[usize]| {
            Ok::<_, Error>(operand.clone().stretched(&Shape::joined(&[&full, event]))?.with_axis_moved(axis, last))
        };
        let len = batch.0.remove(axis);
        ensure!(
            len > 0,
            InvalidValue,
            "the data is empty: axis {axis} of shape {:?} has no observations",
            data.shape()
        );

        let names: Vec<_> = model.parameters.iter().map(|own| own.name).collect();
        let by_parameter = |settings: &[(String, Operand<'a, T>)], is_each: bool| {
            let mut operands = vec![None; names.len()];
            for (name, value) in settings {
                let index = position(&names, name)?;
                let shape = Shape::joined(&[&batch, &model.parameters[index].shape]);
                let own = if is_each { laid_out(value, &[]) } else { value.clone().stretched(&shape) };
                operands[index] = Some(own.map_err(|error| error.within(name))?);
            }
            Ok::<_, Error>(operands)
        };
        Ok(Self {
            is_plain: options.weights.is_none() && options.highs.is_none() && options.window.is_none(),
            given: given.map(Shape::new),
            data: laid_out(data, &model.event)?,
            weights: laid_out(&weights, &[])?,
            highs: options.highs.as_ref().map(|own| laid_out(own, &[])).transpose()?,
            window: options
                .window
                .as_ref()
                .map(|[low, high]| Ok::<_, Error>([laid_out(low, &[])?, laid_out(high, &[])?]))
                .transpose()?,
            fixed: by_parameter(&options.fixed, false)?,
            starts: by_parameter(&options.starts, false)?,
            each: by_parameter(&options.each, true)?,
            model,
            batch,
            axis,
            len,
        })
    }

    pub fn settings(&self) -> Vec<Setting> {
        let setting = |pair| match pair {
            (_, &Some(_)) => Setting::Each,
            (&Some(_), _) => Setting::Fixed,
            _ => Setting::Free,
        };
        self.fixed.iter().zip(&self.each).map(setting).collect()
    }

    /// Replaces the values of each parameter that is fixed for each observation by all of those.
    pub fn report_each(&self, values: &mut [ArrayD<T>]) -> Result<()> {
        for (values, each) in values.iter_mut().zip(&self.each) {
            if let Some(each) = each.clone().map(|own| own.with_axis_moved(self.batch.len(), 0)) {
                *values = to_owned(each.input(), each.shape())?;
            }
        }
        Ok(())
    }

    /// One batch element's part of an operand.
    fn read(&self, operand: &Operand<'_, T>, element: usize) -> Result<Vec<f64>> {
        let width = size(&operand.shape()[self.batch.len()..]);
        let (mut values, mut scratch) = (filled_vec(width, 0.0)?, Scratch::new());
        let mut reader = Reader::new(operand.input(), operand.shape(), (element + 1) * width, &mut scratch);
        for (first, chunk) in (element * width..).step_by(TILE).zip(values.chunks_mut(TILE)) {
            let tile = reader.read(first, chunk.len());
            chunk.iter_mut().zip(tile).for_each(|(slot, value)| *slot = value.widen());
        }
        Ok(values)
    }

    /// The index of an observation in the caller's data (`which` is 0) or weights (1).
    fn index(&self, which: usize, element: usize, observation: usize) -> Shape {
        let mut index = unravel(element, &self.batch);
        index.insert(self.axis, observation);
        let own = &self.given[which];
        index[index.len() - own.len()..].iter().zip(own.iter()).map(|(&at, &len)| at % len).collect()
    }

    fn blame(&self, element: usize, observation: usize, rule: &str) -> Error {
        let (values, width) = (self.read(&self.data, element).unwrap_or_default(), size(&self.model.event));
        let value = values.get(observation * width..(observation + 1) * width).unwrap_or(&[f64::NAN]);
        let shown: &dyn std::fmt::Debug = if self.model.event.is_empty() { &value[0] } else { &value };
        error!(InvalidValue, "data{:?} is {shown:?}, but must be {rule}", self.index(0, element, observation))
    }

    /// All the element's observations, unchecked.
    fn problem(&self, element: usize) -> Result<Problem> {
        let optional = |operand: Option<&Operand<'_, T>>| operand.map(|own| self.read(own, element)).transpose();
        let settings = |operands: &[Option<Operand<'_, T>>]| {
            operands.iter().map(|own| optional(own.as_ref())).collect::<Result<Vec<_>>>()
        };
        let end = |side: usize| optional(self.window.as_ref().map(|own| &own[side])).map(Option::unwrap_or_default);
        Ok(Problem {
            values: self.read(&self.data, element)?,
            weights: self.read(&self.weights, element)?,
            total_weight: 0.0,
            highs: optional(self.highs.as_ref())?.unwrap_or_default(),
            window: [end(0)?, end(1)?],
            each: settings(&self.each)?.into_iter().map(Option::unwrap_or_default).collect(),
            fixed: settings(&self.fixed)?,
            starts: settings(&self.starts)?,
            origins: Vec::new(),
        })
    }

    /// Gives the rule that an observation breaks. Otherwise it narrows a censored one to its window.
    fn check(&self, problem: &mut Problem, row: usize) -> Result<(), String> {
        let (width, is_discrete) = (size(&self.model.event), self.model.formulas.is_some_and(|own| own.is_discrete));
        let value = &problem.values[row * width..][..width];
        let (low, high) = (value[0], problem.highs.get(row).copied());
        let is_exact = high.is_none_or(|high| high == low);
        if is_exact && !(value.iter().all(|x| x.is_finite()) && (self.model.admits)(value)) {
            return Err(self.model.rule.clone());
        }
        if let Some(high) = high.filter(|&high| !(is_exact || low < high)) {
            return Err(format!("a number that is at most its upper end, which is {high}"));
        }
        let [Some(first), Some(&last)] = [problem.window[0].get(row), problem.window[1].get(row)] else {
            return Ok(());
        };
        // A window holds its lower end, and an interval does not.
        let (first, from) = (*first, if is_discrete { first.ceil() - 1.0 } else { *first });
        let is_inside =
            from < last && if is_exact { first <= low && low <= last } else { low < last && high > Some(from) };
        if !is_inside {
            return Err(format!("within its truncation, from {first} to {last}"));
        }
        problem.window[0][row] = from;
        if !is_exact {
            (problem.values[row], problem.highs[row]) = (low.max(from), problem.highs[row].min(last));
        }
        Ok(())
    }

    /// An element's solution, and the sum of its weights.
    pub fn solve(&self, element: usize) -> Result<(Solution, f64)> {
        let (mut all, mut kept) = (self.problem(element)?, crate::engine::reserve(self.len)?);
        for row in 0..self.len {
            let weight = all.weights[row];
            ensure!(
                weight >= 0.0 && weight.is_finite(),
                InvalidValue,
                "weights{:?} is {weight:?}, but must be finite and not negative",
                self.index(1, element, row)
            );
            if weight > 0.0 {
                self.check(&mut all, row).map_err(|rule| self.blame(element, row, &rule))?;
                kept.push(row);
            }
        }
        if kept.is_empty() {
            let numbers = self.model.parameters.iter().map(|own| size(&own.shape)).sum();
            return Ok((Solution::without_maximum(filled_vec(numbers, f64::NAN)?, 0.0), 0.0));
        }
        let problem = all.prepared(kept);
        ensure!(problem.total_weight.is_finite(), InvalidValue, "the sum of the weights overflows");
        (self.model.solve)(&problem).map(|solution| (solution, problem.total_weight)).map_err(|refusal| match refusal {
            Refusal::Failed(error) if self.batch.is_empty() => error,
            Refusal::Failed(error) => error.within(format_args!("at batch index {:?}", unravel(element, &self.batch))),
            Refusal::Impossible(observation) => {
                let is_given = problem.fixed.iter().chain(&problem.starts).any(Option::is_some);
                let rule = if is_given {
                    "in the support that the given parameters set"
                } else {
                    "a value that the family can give"
                };
                self.blame(element, observation, rule)
            }
        })
    }
}
