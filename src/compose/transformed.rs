//! The image of a distribution under a bijection.

use super::Independent;
use super::base::{self, Kind, chain, draw, expanded, score};
use super::moments::{self, unavailable};
use super::tails::{keep_inside, quantile};
use crate::distribution::blocks::{Blockwise, in_blocks};
use crate::distribution::raw::{
    Parameter, Parts, Raw, Request, Segment, Statistic, job_shape, parameters, unsupported,
};
use crate::distribution::{Rebatch, tail};
use crate::engine::{Operand, Sink, Target, filled};
use crate::error::{ensure, error};
use crate::math::{Side, max, min};
use crate::shape::Shape;
use crate::transform::arrays::{Sinks, add_to, lanewise, plus, sum_last, total, zip};
use crate::transform::{Constraint, Transform, Way};
use crate::{Distribution, DynDistribution, Float, Key, Result};
use ndarray::ArrayD;

const NAME: &str = "Transformed";

/// The distribution of `transform.forward(x)`, for x drawn from a continuous base.
///
/// If the transform takes more axes than the base's event has, the base's last batch axes join the event. A univariate
/// one has tails, quantiles and moments. Its parameters are the base's under `base`, then the transform's under
/// `transform`.
///
/// ```
/// use ndprob::prelude::*;
///
/// let action = Transformed::new(Normal::new(0.0, 1.0)?, Transform::tanh())?;
/// assert_eq!(action.cdf(0.0)?.item()?, 0.5);
/// assert_eq!(action.log_prob(2.0)?.item()?, f64::NEG_INFINITY);
/// # Ok::<(), ndprob::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Transformed<'a, T: Float = f64> {
    /// It has the whole batch shape, and the transform takes exactly its event.
    base: DynDistribution<'a, T>,
    /// Whether the user's base is inside an `Independent`, which then names its parameters.
    wrapped: bool,
    transform: Transform<'a, T>,
    event: Shape,
    support: Constraint<'static, T>,
    /// If numbers are mapped one by one from an interval: the direction, the support's ends, and the base's.
    edges: Option<[Operand<'static, T>; 5]>,
}

impl<'a, T: Float> Transformed<'a, T> {
    /// The transform must be a bijection on the base's support.
    pub fn new(base: impl Distribution<T> + 'a, transform: Transform<'a, T>) -> Result<Self> {
        Self::align(base.into_dyn(), transform).map_err(|error| error.within(NAME))
    }

    fn align(base: DynDistribution<'a, T>, transform: Transform<'a, T>) -> Result<Self> {
        transform.require_bijective()?;
        ensure!(
            Kind::of(&base)? == Kind::Continuous,
            Unsupported,
            "the base must be continuous, but {} is not",
            base.raw_name()
        );
        let (own, rank) = (Shape::joined(&[base.raw_batch(), base.raw_event()]), base.raw_event().len());
        let full = transform.inverse_shape(&transform.forward_shape(&own)?)?;
        let Some(batch) = full.strip_suffix(base.raw_event()) else {
            return Err(error!(Shape, "the transform's parameters stretch the base's event, from {own:?} to {full:?}"));
        };
        let (base, takes) = (expanded(base, batch)?, transform.domain_rank());
        if takes > rank {
            Self::build(Independent::build(base, takes - rank)?.into_dyn(), true, transform)
        } else {
            Self::build(base, false, transform.independent(rank - takes))
        }
    }

    fn build(base: DynDistribution<'a, T>, wrapped: bool, transform: Transform<'a, T>) -> Result<Self> {
        let shape = transform.forward_shape(&Shape::joined(&[base.raw_batch(), base.raw_event()]))?;
        let (event, from) = (Shape::new(&shape[base.raw_batch().len()..]), base.raw_support()?.detached()?);
        let image = transform.0.image(Way::Forward, &from)?;
        let edges = match (transform.0.direction(), image.ends(), from.ends()) {
            (Ok(signs), Some([low, high]), Some([first, last])) => {
                Some([Operand::owned(signs), low, high, first, last])
            }
            _ => None,
        };
        let joined = event.len().saturating_sub(image.event_rank());
        Ok(Self { base, wrapped, transform, event, support: image.independent(joined), edges })
    }

    /// The value stretched to the shape of a job, and the base's values that map to it. Beyond an interval's ends they
    /// are infinite, and rounding does not carry them outside it.
    fn preimage<'y>(&self, value: &Operand<'y, T>, job: &[usize]) -> Result<(Operand<'y, T>, Operand<'static, T>)> {
        let y = value.clone().stretched(&Shape::joined(&[job, &self.event]))?;
        let mut x = self.transform.0.map(Way::Back, &y)?;
        if let Some([signs, low, high, first, last]) = &self.edges {
            x = lanewise!([&x, &y, signs, low, high, first, last], |x, y, sign, low, high, first, last| {
                let beyond = sign * if y < low { f64::NEG_INFINITY } else { f64::INFINITY };
                if (y < low) | (y > high) { beyond } else { min(max(x, first), last) }
            })?;
        }
        Ok((y, Operand::owned(x)))
    }

    fn log_density(&self, y: &Operand<'_, T>, x: &Operand<'_, T>) -> Result<ArrayD<T>> {
        let logs =
            lanewise!([&score(&self.base, x)?, &self.transform.0.log_jacobian(x)?], |base, jacobian| base - jacobian)?;
        if !logs.iter().any(|log| log.is_nan()) {
            return Ok(logs);
        }
        let missing = sum_last(zip([y], &|[y]| f64::from(y.is_nan()))?, self.event.len())?;
        zip([&logs, &missing], &|[log, missing]| if log.is_nan() && missing == 0.0 { f64::NEG_INFINITY } else { log })
    }

    /// The transform's direction, for a univariate distribution.
    fn signs(&self) -> Result<&Operand<'static, T>> {
        let edges = self.edges.as_ref().filter(|_| self.event.is_empty());
        edges.map(|[signs, ..]| signs).ok_or_else(|| unsupported(NAME, "tails or quantiles unless it is univariate"))
    }

    /// `method` on the side of the base that maps to `side`.
    fn oriented(&self, side: Side, method: &dyn Fn(Side) -> Result<ArrayD<T>>) -> Result<ArrayD<T>> {
        let (signs, other) = (self.signs()?, Side { upper: !side.upper, ..side });
        match signs.to_array()? {
            all if all.iter().all(|&sign| sign > T::zero()) => method(side),
            all if all.iter().all(|&sign| sign < T::zero()) => method(other),
            _ => zip([signs, &method(side)?, &method(other)?], &|[sign, rising, falling]| {
                if sign > 0.0 { rising } else { falling }
            }),
        }
    }

    fn split<'r, 's>(&self, sinks: Sinks<'r, 's, T>) -> (Sinks<'r, 's, T>, Sinks<'r, 's, T>) {
        sinks.split_at_mut(parameters(&self.base).count())
    }

    /// Passes a gradient in the base's values back through the inverse.
    fn pull_back(
        &self,
        y: &Operand<'_, T>,
        by_x: ArrayD<T>,
        by_y: &mut Option<Sink<'_, T>>,
        sinks: Sinks<'_, '_, T>,
    ) -> Result<()> {
        if by_y.is_none() && sinks.iter().all(Option::is_none) {
            return Ok(());
        }
        let pulled = self.transform.0.pull(Way::Back, y, &Operand::owned(by_x), sinks)?;
        add_to(by_y, || Ok(pulled))
    }
}

impl<T: Float> Distribution<T> for Transformed<'_, T> {}

impl<T: Float> Blockwise<T> for Transformed<'_, T> {
    fn draw_block(&self, shape: &[usize], key: Key, target: &mut Target<'_, T>) -> Result<()> {
        let draws = self.transform.0.map(Way::Forward, &Operand::owned(draw(&self.base, shape, key)?))?;
        target.set(match self.support.ends() {
            Some([low, high]) => keep_inside(&draws, [&low, &high])?,
            None => draws,
        })
    }

    fn score_block(&self, value: &Operand<'_, T>, target: &mut Target<'_, T>) -> Result<()> {
        let (y, x) = self.preimage(value, &job_shape(self, value)?)?;
        target.set(self.log_density(&y, &x)?)
    }

    fn score_grad_block(&self, mut request: Request<'_, '_, T>) -> Result<T> {
        let weights = base::weights(self, &request)?;
        let ((y, x), (of_base, own)) = (self.preimage(request.value, weights.shape())?, self.split(request.parameters));
        let logs = self.log_density(&y, &x)?;
        let inside = base::weights_inside(&weights, &logs)?;
        let mut by_x = filled(x.shape(), T::zero())?;
        chain(&self.base, None, (&x, &mut Some(Sink::over(&mut by_x, x.shape()))), &inside, of_base)?;
        let by_x = plus(&by_x, &self.transform.0.pull_jacobian(&x, &Operand::owned(-inside), own)?)?;
        self.pull_back(&y, by_x, &mut request.by_value, own)?;
        total(&logs, &weights)
    }
}

impl<T: Float> Raw<T> for Transformed<'_, T> {
    in_blocks!();

    fn raw_name(&self) -> &'static str {
        NAME
    }

    fn raw_batch(&self) -> &[usize] {
        self.base.raw_batch()
    }

    fn raw_event(&self) -> &[usize] {
        &self.event
    }

    fn raw_parameter(&self, index: usize) -> Option<Parameter<'_, T>> {
        match self.base.raw_parameter(index) {
            Some(named) if self.wrapped => Some(named),
            _ => base::parameter(&self.base, index, |own| {
                Some(self.transform.0.parameter(own)?.under(Segment::Name("transform")))
            }),
        }
    }

    fn raw_support(&self) -> Result<Constraint<'_, T>> {
        Ok(self.support.clone())
    }

    fn raw_rebatch(&self, change: &Rebatch) -> Result<Self> {
        let full = Shape::joined(&[self.raw_batch(), self.base.raw_event()]);
        let transform = self.transform.rebatch(change, &full, self.raw_batch().len())?;
        let moved = |bound: &Operand<'static, T>| change.operand(bound, self.event.len());
        Ok(Self {
            base: self.base.raw_rebatch(change)?,
            wrapped: self.wrapped,
            transform,
            event: self.event.clone(),
            support: self.support.with_bounds(moved),
            edges: self.edges.as_ref().map(|edges| edges.each_ref().map(moved)),
        })
    }

    fn raw_statistic(&self, statistic: Statistic) -> Result<ArrayD<T>> {
        self.signs().map_err(|_| unavailable(self, statistic))?;
        moments::numerically(self, Kind::Continuous, statistic)
    }

    fn raw_tail(&self, side: Side, value: &Operand<'_, T>, target: &mut Target<'_, T>) -> Result<()> {
        self.signs()?;
        let (_, x) = self.preimage(value, &job_shape(self, value)?)?;
        target.set(self.oriented(side, &|side| tail(&self.base, side, &x))?)
    }

    fn raw_quantile(&self, side: Side, level: &Operand<'_, T>, target: &mut Target<'_, T>) -> Result<()> {
        let x = self.oriented(side, &|side| quantile(&self.base, side, level))?;
        target.set(self.transform.0.map(Way::Forward, &Operand::owned(x))?)
    }

    fn raw_tail_grad(&self, upper: bool, mut request: Request<'_, '_, T>) -> Result<T> {
        let (signs, weights) = (self.signs()?, base::weights(self, &request)?);
        let ((y, x), (of_base, own)) = (self.preimage(request.value, weights.shape())?, self.split(request.parameters));
        let mut by_x = filled(x.shape(), T::zero())?;
        for falls in [false, true] {
            let chosen = zip([&weights, signs], &|[weight, sign]| if (sign < 0.0) == falls { weight } else { 0.0 })?;
            chain(
                &self.base,
                Some(upper != falls),
                (&x, &mut Some(Sink::over(&mut by_x, x.shape()))),
                &chosen,
                of_base,
            )?;
        }
        self.pull_back(&y, by_x, &mut request.by_value, own)?;
        total(&self.oriented(Side { upper, log: true }, &|side| tail(&self.base, side, &x))?, &weights)
    }

    fn raw_draw_grad(&self, key: Key, request: Request<'_, '_, T>) -> Result<()> {
        let (full, (parameters, own)) = (request.value.shape(), self.split(request.parameters));
        let x = Operand::owned(draw(&self.base, &full[..full.len() - self.event.len()], key)?);
        let upstream = request.weights.cloned().unwrap_or(Operand::scalar(T::one())).stretched(full)?;
        let by_x = Operand::owned(self.transform.0.pull(Way::Forward, &x, &upstream, own)?);
        self.base.raw_draw_grad(key, Request { value: &x, weights: Some(&by_x), parameters, by_value: None })
    }

    fn raw_has_draw_grad(&self) -> bool {
        self.base.raw_has_draw_grad()
    }

    fn raw_parts(&self) -> Parts<'_, T> {
        Parts::Transformed { base: &self.base, structure: self.transform.0.describe() }
    }
}
