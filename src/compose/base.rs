//! What wrappers ask of the distributions inside them.

use crate::distribution::Rebatch;
use crate::distribution::raw::{Axes, Parameter, Raw, Request, Segment, parameters};
use crate::engine::{Operand, Sink, collect};
use crate::error::ensure;
use crate::family::Domain;
use crate::math::{Lane, Real, floor, successor};
use crate::shape::Shape;
use crate::transform::Constraint;
use crate::transform::arrays::{Sinks, Values, first_index, lanewise, zip};
use crate::{DynDistribution, Float, Key, Result, broadcast_shapes};
use ndarray::ArrayD;

/// How many batch elements are gathered at a time.
pub(super) const BLOCK: usize = 1 << 14;

/// Where a distribution's mass lies.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Kind {
    Continuous,
    /// On whole numbers.
    Discrete,
    /// Partly on single values, as after censoring.
    Mixed,
}

impl Kind {
    pub fn of<T: Float>(d: &dyn Raw<T>) -> Result<Self> {
        Ok(match (d.raw_has_atoms(), d.raw_support()?.is_discrete()) {
            (true, _) => Self::Mixed,
            (_, true) => Self::Discrete,
            _ => Self::Continuous,
        })
    }

    /// The points whose `cdf` is P(X < x).
    pub fn below<'a, T: Float>(self, x: &Operand<'a, T>) -> Result<Operand<'a, T>> {
        let previous = |x: f64| -next_up::<T>(-x);
        match self {
            Self::Continuous => Ok(x.clone()),
            Self::Discrete => zip([x], &|[x]| floor(previous(x))).map(Operand::owned),
            Self::Mixed => zip([x], &|[x]| previous(x)).map(Operand::owned),
        }
    }
}

/// The next `T` above `x`. NaN and +∞ stay as they are.
pub(super) fn next_up<T: Float>(x: f64) -> f64 {
    if x < f64::INFINITY { successor(Lane(T::narrow(x))).0.widen() } else { x }
}

/// Checks that `base` draws single numbers, and stretches it against the wrapper's own parameters.
pub(super) fn univariate<'a, T: Float>(
    wrapper: &str,
    base: DynDistribution<'a, T>,
    own: &[&[usize]],
) -> Result<(DynDistribution<'a, T>, Kind)> {
    let Axes { name, batch, event } = Axes::of(&base);
    ensure!(
        event.is_empty(),
        Shape,
        "{wrapper}: the base must draw single numbers, but {name} has event shape {event:?}"
    );
    let batch = broadcast_shapes(&[&[batch], own].concat()).map_err(|error| error.within(wrapper))?;
    let kind = Kind::of(&base)?;
    Ok((expanded(base, &batch)?, kind))
}

/// `d` with its batch stretched to `batch`, which must fit.
pub(super) fn expanded<'a, T: Float>(d: DynDistribution<'a, T>, batch: &[usize]) -> Result<DynDistribution<'a, T>> {
    if d.raw_batch() == batch { Ok(d) } else { d.raw_rebatch(&Rebatch::Expand(batch.into())) }
}

/// The change that takes the elements at row-major `positions` of `batch`.
pub(super) fn gather(batch: &[usize], positions: &[usize]) -> Rebatch {
    Rebatch::Gather { after: 0, leading: batch.into(), positions: positions.into() }
}

/// The base's parameters under `base`, and then the wrapper's `own`.
pub(super) fn parameter<'d, T: Float>(
    base: &'d dyn Raw<T>,
    index: usize,
    own: impl FnOnce(usize) -> Option<Parameter<'d, T>>,
) -> Option<Parameter<'d, T>> {
    match base.raw_parameter(index) {
        Some(parameter) => Some(parameter.under(Segment::Name("base"))),
        None => own(index - parameters(base).count()),
    }
}

/// Splits off the sinks of a wrapper's own parameters, which come last.
pub(super) fn split_sinks<'r, 's, T, const N: usize>(
    sinks: Sinks<'r, 's, T>,
) -> (Sinks<'r, 's, T>, &'r mut [Option<Sink<'s, T>>; N]) {
    sinks.split_last_chunk_mut().expect("there is a sink for each parameter")
}

pub(super) fn score<T: Float>(d: &dyn Raw<T>, value: &Operand<'_, T>) -> Result<ArrayD<T>> {
    collect(|target| d.raw_score(value, target))
}

pub(super) fn draw<T: Float>(d: &dyn Raw<T>, shape: &[usize], key: Key) -> Result<ArrayD<T>> {
    collect(|target| d.raw_draw(shape, key, target))
}

/// The bounds of a univariate distribution's support.
pub(super) fn ends<T: Float>(d: &dyn Raw<T>) -> Result<[Operand<'_, T>; 2]> {
    Ok(d.raw_support()?.ends().unwrap_or([T::neg_infinity(), T::infinity()].map(Operand::scalar)))
}

/// The request's weights, stretched to the shape of its job.
pub(super) fn weights<'r, T: Float>(d: &dyn Raw<T>, request: &Request<'r, '_, T>) -> Result<Operand<'r, T>> {
    let job = Axes::of(d).job(request.value, request.weights)?;
    request.weights.cloned().unwrap_or(Operand::scalar(T::one())).stretched(&job)
}

/// The weights, with 0 where the value is outside the support.
pub(super) fn weights_inside<T: Float>(weights: &Operand<'_, T>, logs: &ArrayD<T>) -> Result<ArrayD<T>> {
    lanewise!([weights, logs], |weight, log| if log == f64::NEG_INFINITY { Lane::of(0.0) } else { weight })
}

/// Adds the gradient of `Σ weights · f(value)`, where `f` is the log-density or, given `upper`, that log-tail.
pub(super) fn chain<T: Float>(
    d: &dyn Raw<T>,
    upper: Option<bool>,
    (value, by_value): (&Operand<'_, T>, &mut Option<Sink<'_, T>>),
    weights: &ArrayD<T>,
    parameters: Sinks<'_, '_, T>,
) -> Result<()> {
    let unwanted = by_value.is_none() && parameters.iter().all(Option::is_none);
    if unwanted || weights.iter().all(|weight| weight.is_zero()) {
        return Ok(());
    }
    let (weights, by_value) = (Some(&Operand::borrowed(weights)), by_value.as_mut().map(Sink::reborrow));
    let request = Request { value, weights, parameters, by_value };
    match upper {
        Some(upper) => d.raw_tail_grad(upper, request),
        None => d.raw_score_grad(request),
    }
    .map(drop)
}

/// A base with the bounds that truncate or censor it.
#[derive(Clone, Debug)]
pub(super) struct Bounded<'a, T: Float> {
    pub base: DynDistribution<'a, T>,
    pub low: Operand<'a, T>,
    pub high: Operand<'a, T>,
    pub kind: Kind,
}

impl<'a, T: Float> Bounded<'a, T> {
    pub fn new(wrapper: &'static str, base: DynDistribution<'a, T>, [low, high]: [Operand<'a, T>; 2]) -> Result<Self> {
        Domain::Extended.check((wrapper, "low"), &low)?;
        Domain::Extended.check((wrapper, "high"), &high)?;
        let (base, kind) = univariate(wrapper, base, &[low.shape(), high.shape()])?;
        let bounded = Self { base, low, high, kind };
        let ordered = |low, high| low <= high && low < f64::INFINITY && high > f64::NEG_INFINITY;
        bounded.require(
            wrapper,
            "hold no number",
            &zip([&bounded.low, &bounded.high], &|[low, high]| f64::from(ordered(low, high)))?,
        )?;
        Ok(bounded)
    }

    /// Fails, naming the batch index and the bounds, where `holds` is 0.
    pub fn require(&self, wrapper: &str, fault: &str, holds: &ArrayD<T>) -> Result<()> {
        let Some(own) = first_index(holds, |holds| holds.is_zero()) else { return Ok(()) };
        let index = Shape::joined(&[&vec![0; self.base.raw_batch().len() - own.len()], &own]);
        let (low, high) = (self.low.tiles().get(&index), self.high.tiles().get(&index));
        Err(crate::error::error!(
            InvalidParameter,
            "{wrapper}: the bounds {low:?} and {high:?} at batch index {index:?} {fault}"
        ))
    }

    pub fn parameter(&self, index: usize) -> Option<Parameter<'_, T>> {
        parameter(&self.base, index, |own| {
            let (name, operand) = *[("low", &self.low), ("high", &self.high)].get(own)?;
            Some(Parameter::new(name, operand, self.kind != Kind::Discrete))
        })
    }

    pub fn rebatch(&self, change: &Rebatch) -> Result<Self> {
        let (low, high) = (change.operand(&self.low, 0), change.operand(&self.high, 0));
        Ok(Self { base: self.base.raw_rebatch(change)?, low, high, kind: self.kind })
    }

    /// `values` moved inside the bounds.
    pub fn clamp(&self, values: &dyn Values<T>) -> Result<ArrayD<T>> {
        let whole = self.kind == Kind::Discrete;
        zip([values, &self.low, &self.high], &|[x, low, high]| {
            let (low, high) = if whole { (low.ceil(), high.floor()) } else { (low, high) };
            crate::math::min(crate::math::max(x, low), high)
        })
    }

    /// The ends of the base's support, moved inside the bounds.
    pub fn ends(&self) -> Result<[ArrayD<T>; 2]> {
        let [low, high] = ends(&self.base)?;
        Ok([self.clamp(&low)?, self.clamp(&high)?])
    }

    pub fn support(&self) -> Result<Constraint<'_, T>> {
        let [low, high] = self.ends()?.map(Operand::owned);
        Ok(Constraint::bounded(low, high, self.kind == Kind::Discrete))
    }
}
