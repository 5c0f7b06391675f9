//! A weighted choice among distributions.

use super::base::{self, Kind, draw, score};
use super::components::Components;
use super::moments::{self, order, shifted_moment, standardized, unavailable};
use super::tails::{from_smaller, implicit_draw_grad, quantile, search, weights_on_smaller};
use crate::distribution::blocks::{Blockwise, in_blocks};
use crate::distribution::raw::{Parameter, Raw, Request, Segment, Statistic, job_shape, unsupported};
use crate::distribution::{Rebatch, tail};
use crate::engine::{IntoOperand, Operand, Sink, Target, filled, sum_to};
use crate::error::{ensure, error};
use crate::math::{Lane, Real, Side, exp, ln, max};
use crate::shape::Shape;
use crate::transform::Constraint;
use crate::transform::arrays::{Sinks, Values, add_to, copy, lanewise, stretch, times, total, with_unit_axes, zip};
use crate::{Categorical, Distribution, DynDistribution, Float, Key, Result, broadcast_shapes};
use ndarray::{ArrayD, Axis};

const NAME: &str = "Mixture";

/// The logarithms of weighted sums, and each component's share of them.
type Blend<T> = (ArrayD<T>, ArrayD<T>);

/// A distribution that picks a component by the weights of a [`Categorical`], and draws from it.
///
/// Its parameters are `weights.probs` or `weights.logits`, then the components' under `components`, as in
/// `components.loc`, or `components.0.loc` for a list.
///
/// ```
/// use ndprob::prelude::*;
///
/// let d = Mixture::new(Categorical::new([0.25, 0.75])?, Normal::new([-4.0, 4.0], 1.0)?)?;
/// assert_eq!(d.mean()?.item()?, 2.0);
/// let (log_prob, responsibilities) = d.log_prob_and_responsibilities([-3.0, 0.0, 5.0])?;
/// assert_eq!((log_prob.shape(), responsibilities.shape()), (&[3][..], &[3, 2][..]));
/// # Ok::<(), ndprob::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Mixture<'a, T: Float = f64> {
    /// It has the whole batch shape.
    weights: Categorical<'a, T>,
    components: Components<'a, T>,
    kind: Kind,
}

impl<'a, T: Float> Mixture<'a, T> {
    /// From components that lie along the last batch axis of one distribution, of any event shape.
    pub fn new(weights: Categorical<'a, T>, components: impl Distribution<T> + 'a) -> Result<Self> {
        let (components, count) = (components.into_dyn(), weights.categories());
        let own = Shape::new(components.raw_batch());
        let Some(batch) = own.strip_suffix(&[count]) else {
            return Err(error!(
                Shape,
                "{NAME}: there are {count} weights, but the components have batch shape {own:?}"
            ));
        };
        Self::build(weights, batch, Components::Batched(components))
    }

    /// From components of any families that have one event shape.
    ///
    /// `log_prob` adds the components' densities, so it has a meaning only if all are continuous or all are discrete.
    pub fn from_list(weights: Categorical<'a, T>, components: Vec<DynDistribution<'a, T>>) -> Result<Self> {
        let (count, given) = (weights.categories(), components.len());
        ensure!(count == given, Shape, "{NAME}: there are {count} weights, but {given} components");
        for (index, one) in components.iter().enumerate() {
            let (event, first) = (one.raw_event(), components[0].raw_event());
            ensure!(
                event == first,
                Shape,
                "{NAME}: component {index} has event shape {event:?}, but the first has {first:?}"
            );
        }
        let batches: Vec<_> = components.iter().map(Raw::raw_batch).collect();
        let batch = broadcast_shapes(&batches).map_err(|error| error.within(NAME))?;
        Self::build(weights, &batch, Components::listed(components))
    }

    fn build(weights: Categorical<'a, T>, batch: &[usize], components: Components<'a, T>) -> Result<Self> {
        let batch = broadcast_shapes(&[weights.raw_batch(), batch]).map_err(|error| error.within(NAME))?;
        let components = components.expanded(&batch, weights.categories())?;
        Ok(Self { weights: weights.expand(&batch)?, kind: components.kind()?, components })
    }

    /// `log_prob`, and each component's probability given the value along a further last axis: the E step of EM.
    ///
    /// A value outside the support has responsibilities of 0.
    pub fn log_prob_and_responsibilities<'x>(&self, value: impl IntoOperand<'x, T>) -> Result<(ArrayD<T>, ArrayD<T>)> {
        self.blend(&self.terms(None, &value.into_operand()?)?)
    }

    /// Each component's log-density or, given `upper`, that log-tail.
    fn terms(&self, upper: Option<bool>, value: &Operand<'_, T>) -> Result<ArrayD<T>> {
        job_shape(self, value)?;
        match upper {
            None => self.components.each(value, 0, &score),
            Some(_) if !self.raw_event().is_empty() => {
                Err(unsupported(NAME, "tail probabilities unless it is univariate"))
            }
            Some(upper) => self.components.each(value, 0, &|d, x| tail(d, Side { upper, log: true }, x)),
        }
    }

    /// `ln Σ weights · e^terms` along the last axis, and each term's share of that sum.
    fn blend(&self, terms: &ArrayD<T>) -> Result<Blend<T>> {
        let joint = lanewise!([terms, &self.weights.log_probs()?], |term, log_weight| {
            if (log_weight == f64::NEG_INFINITY) & (term == f64::INFINITY) { log_weight } else { term + log_weight }
        })?;
        let peaks =
            Operand::owned(fold_last(&joint, T::neg_infinity(), |peak, term| if term > peak { term } else { peak })?);
        let mut shares = lanewise!([&joint, &with_unit_axes(&peaks, 1)], |term, peak| {
            if (term == peak) & (term > f64::NEG_INFINITY) {
                Lane::of(1.0)
            } else {
                exp(term - max(peak, Lane::of(-T::max_value().widen())))
            }
        })?;
        let sums = fold_last(&shares, T::zero(), |sum, share| sum + share)?;
        let rows =
            shares.as_slice_mut().expect("the engine's arrays are row-major").chunks_mut(self.weights.categories());
        for (row, &sum) in rows.zip(&sums).filter(|(_, sum)| !sum.is_zero()) {
            row.iter_mut().for_each(|share| *share /= sum);
        }
        Ok((lanewise!([&peaks, &sums], |peak, sum| peak + ln(sum))?, shares))
    }

    /// Adds the gradient of `Σ weights · blend(terms)`, given that blend.
    fn blend_grad(
        &self,
        (upper, terms, (logs, shares)): (Option<bool>, &ArrayD<T>, &Blend<T>),
        value: (&Operand<'_, T>, &mut Option<Sink<'_, T>>),
        weights: &Operand<'_, T>,
        sinks: Sinks<'_, '_, T>,
    ) -> Result<()> {
        let (by_weights, sinks) = sinks.split_first_mut().expect("there is a sink for each parameter");
        let weights = with_unit_axes(weights, 1);
        let scaled =
            lanewise!([&weights, shares], |weight, share| if weight == 0.0 { weight } else { weight * share })?;
        if let Some(sink) = by_weights {
            let own = self.weights.raw_parameter(0).expect("a categorical has weights");
            let summed = sum_to(scaled.tiles(), sink.shape)?;
            self.weights.pull_back_log_probs(&Operand::owned(summed), sink.reborrow())?;
            if own.is_named("probs") && own.operand.to_array()?.iter().any(|weight| weight.is_zero()) {
                // A weight of 0 has no share, yet the density rises with it.
                let masses = Operand::owned(fold_last(&copy(own.operand)?, T::zero(), |sum, one| sum + one)?);
                let (masses, logs) = (with_unit_axes(&masses, 1), with_unit_axes(&Operand::borrowed(logs), 1));
                add_to(by_weights, || {
                    zip([&weights, own.operand, &masses, terms, &logs], &|[weight, own, mass, term, log]| {
                        if own == 0.0 && log > f64::NEG_INFINITY { times(weight, exp(term - log) / mass) } else { 0.0 }
                    })
                })?;
            }
        }
        self.components.chain(upper, value, &scaled, sinks)
    }

    /// A statistic of each component, along the axis after the batch.
    fn of_components(&self, statistic: Statistic) -> Result<ArrayD<T>> {
        let rank = self.raw_event().len() * if statistic == Statistic::Covariance { 2 } else { 1 };
        self.components.each(&Operand::scalar(T::zero()), rank, &|d, _| d.raw_statistic(statistic))
    }

    /// The weighted mean along the axis after the batch.
    fn average(&self, values: &ArrayD<T>) -> Result<ArrayD<T>> {
        let axis = self.raw_batch().len();
        let logs = with_unit_axes(&Operand::owned(self.weights.log_probs()?), values.ndim() - axis - 1);
        Ok(zip([&logs, values], &|[log, value]| times(exp(log), value))?.sum_axis(Axis(axis)))
    }

    fn moment(&self, statistic: Statistic) -> Result<ArrayD<T>> {
        let (means, wanted, rank) = (self.of_components(Statistic::Mean)?, order(statistic), self.raw_event().len());
        let mean = self.average(&means)?;
        if statistic == Statistic::Mean {
            return Ok(mean);
        }
        let offsets =
            Operand::owned(zip([&means, &Operand::owned(mean).with_unit_axis(rank)], &|[own, mean]| own - mean)?);
        if statistic == Statistic::Covariance {
            let rows = with_unit_axes(&offsets, rank);
            let columns = (0..rank).fold(offsets, |columns, _| columns.with_unit_axis(rank));
            return self.average(&zip([&self.of_components(statistic)?, &rows, &columns], &|[own, row, column]| {
                own + row * column
            })?);
        }
        let needed =
            |own: Statistic| if order(own) <= wanted { self.of_components(own) } else { filled(&[], T::zero()) };
        let (stddev, skewness, kurtosis) =
            (needed(Statistic::Stddev)?, needed(Statistic::Skewness)?, needed(Statistic::Kurtosis)?);
        let central = |order| {
            self.average(&zip([&offsets, &stddev, &skewness, &kurtosis], &|[offset, spread @ ..]| {
                shifted_moment(order, offset, spread)
            })?)
        };
        zip([&central(2)?, &central(wanted)?], &|[variance, central]| standardized(statistic, variance, central))
    }
}

/// Folds each row of a row-major array whose last axis is not empty.
fn fold_last<T: Float>(values: &ArrayD<T>, start: T, step: impl Fn(T, T) -> T) -> Result<ArrayD<T>> {
    let (&len, shape) = values.shape().split_last().expect("the components have an axis");
    let mut folded = filled(shape, start)?;
    let rows = values.as_slice().expect("the engine's arrays are row-major").chunks(len);
    for (slot, row) in folded.as_slice_mut().expect("the engine's arrays are row-major").iter_mut().zip(rows) {
        *slot = row.iter().copied().fold(start, &step);
    }
    Ok(folded)
}

impl<T: Float> Distribution<T> for Mixture<'_, T> {}

impl<T: Float> Blockwise<T> for Mixture<'_, T> {
    fn scoring_width(&self) -> usize {
        self.weights.categories().max(self.raw_event().iter().product())
    }

    fn draw_block(&self, shape: &[usize], key: Key, target: &mut Target<'_, T>) -> Result<()> {
        target.set(self.components.draw(&draw(&self.weights, shape, key.stream(0))?, key.stream(1))?)
    }

    fn score_block(&self, value: &Operand<'_, T>, target: &mut Target<'_, T>) -> Result<()> {
        target.set(self.blend(&self.terms(None, value)?)?.0)
    }

    fn score_grad_block(&self, mut request: Request<'_, '_, T>) -> Result<T> {
        let (weights, terms) = (base::weights(self, &request)?, self.terms(None, request.value)?);
        let blend = self.blend(&terms)?;
        self.blend_grad((None, &terms, &blend), (request.value, &mut request.by_value), &weights, request.parameters)?;
        total(&blend.0, &weights)
    }
}

impl<T: Float> Raw<T> for Mixture<'_, T> {
    in_blocks!();

    fn raw_name(&self) -> &'static str {
        NAME
    }

    fn raw_batch(&self) -> &[usize] {
        self.weights.raw_batch()
    }

    fn raw_event(&self) -> &[usize] {
        self.components.event()
    }

    fn raw_parameter(&self, index: usize) -> Option<Parameter<'_, T>> {
        let mut parameter = match index.checked_sub(1) {
            None => self.weights.raw_parameter(0)?.under(Segment::Name("weights")),
            Some(index) => self.components.parameter(index)?.under(Segment::Name("components")),
        };
        parameter.elementwise = false;
        Some(parameter)
    }

    fn raw_support(&self) -> Result<Constraint<'_, T>> {
        self.components.support()
    }

    fn raw_has_atoms(&self) -> bool {
        self.kind == Kind::Mixed
    }

    fn raw_rebatch(&self, change: &Rebatch) -> Result<Self> {
        Ok(Self {
            weights: self.weights.raw_rebatch(change)?,
            components: self.components.rebatch(change)?,
            kind: self.kind,
        })
    }

    fn raw_statistic(&self, statistic: Statistic) -> Result<ArrayD<T>> {
        match (statistic, self.raw_event().len()) {
            (Statistic::Median | Statistic::Entropy, 0) => moments::numerically(self, self.kind, statistic),
            (Statistic::Median | Statistic::Entropy | Statistic::Mode, _) | (Statistic::Covariance, 0) => {
                Err(unavailable(self, statistic))
            }
            _ => self.moment(statistic),
        }
    }

    fn raw_tail(&self, side: Side, value: &Operand<'_, T>, target: &mut Target<'_, T>) -> Result<()> {
        let log_tail = |upper| self.blend(&self.terms(Some(upper), value)?).map(|(logs, _)| logs);
        target.set(from_smaller(side, &[log_tail(false)?, log_tail(true)?])?)
    }

    fn raw_quantile(&self, side: Side, level: &Operand<'_, T>, target: &mut Target<'_, T>) -> Result<()> {
        ensure!(self.raw_event().is_empty(), Unsupported, "{NAME} has no quantiles unless it is univariate");
        let job = job_shape(self, level)?;
        // The quantile lies among those of the components that have weight.
        let each = self.components.each(level, 0, &|d, level| quantile(d, side, level))?;
        let each =
            zip([&each, &self.weights.log_probs()?], &|[x, log]| if log == f64::NEG_INFINITY { f64::NAN } else { x })?;
        let bracket = [fold_last(&each, T::nan(), T::min)?, fold_last(&each, T::nan(), T::max)?];
        target.set(stretch(search((self, self.kind), (side, level), bracket)?, &job)?)
    }

    fn raw_tail_grad(&self, upper: bool, mut request: Request<'_, '_, T>) -> Result<T> {
        let (weights, x) = (base::weights(self, &request)?, request.value);
        let terms = [self.terms(Some(false), x)?, self.terms(Some(true), x)?];
        let blends = [self.blend(&terms[0])?, self.blend(&terms[1])?];
        let tails = blends.each_ref().map(|(logs, _)| logs.clone());
        for (side, scaled) in weights_on_smaller(upper, &weights, &tails)?.map(Operand::owned).iter().enumerate() {
            let blend = (Some(side == 1), &terms[side], &blends[side]);
            self.blend_grad(blend, (x, &mut request.by_value), scaled, request.parameters)?;
        }
        total(&from_smaller(Side { upper, log: true }, &tails)?, &weights)
    }

    fn raw_draw_grad(&self, _: Key, request: Request<'_, '_, T>) -> Result<()> {
        implicit_draw_grad(self, request)
    }

    fn raw_has_draw_grad(&self) -> bool {
        self.kind == Kind::Continuous && self.raw_event().is_empty()
    }
}
