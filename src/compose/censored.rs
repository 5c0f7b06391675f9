//! A distribution whose values are clamped to an interval.

use super::base::{self, Bounded, Kind, chain, draw, score, split_sinks};
use super::moments;
use super::tails::quantile;
use crate::distribution::blocks::{Blockwise, in_blocks};
use crate::distribution::raw::{Parameter, Raw, Request, Statistic, job_shape};
use crate::distribution::{Rebatch, tail};
use crate::engine::{IntoOperand, Operand, Target};
use crate::math::{Lane, Real, Side, Tails};
use crate::transform::Constraint;
use crate::transform::arrays::{add_to, lanewise, total, zip};
use crate::{Distribution, DynDistribution, Float, Key, Result};
use ndarray::ArrayD;

const NAME: &str = "Censored";

/// A univariate distribution whose values below `low` are recorded as `low`, and those above `high` as `high`.
///
/// `log_prob` is ln P(X ≤ low) at `low`, ln P(X ≥ high) at `high`, and the base's between them. Its parameters are the
/// base's under `base`, then `low` and `high`. A value at a bound is taken to move with it, so the slope of such a term
/// goes to the bound and not to the value.
///
/// ```
/// use ndprob::prelude::*;
///
/// // A unit that was still running at 500 hours.
/// let life = Censored::new(Exponential::new(0.01)?, 0.0, 500.0)?;
/// assert_eq!(life.log_prob(500.0)?.item()?, -5.0);
/// # Ok::<(), ndprob::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Censored<'a, T: Float = f64>(Bounded<'a, T>);

impl<'a, T: Float> Censored<'a, T> {
    /// Either bound may be infinite. Finite bounds on a discrete base must be whole numbers.
    pub fn new(
        base: impl Distribution<T> + 'a,
        low: impl IntoOperand<'a, T>,
        high: impl IntoOperand<'a, T>,
    ) -> Result<Self> {
        Self::build(base.into_dyn(), [low.into_operand()?, high.into_operand()?])
    }

    fn build(base: DynDistribution<'a, T>, bounds: [Operand<'a, T>; 2]) -> Result<Self> {
        let inner = Bounded::new(NAME, base, bounds)?;
        if inner.kind == Kind::Discrete {
            let whole =
                zip([&inner.low, &inner.high], &|[low, high]| f64::from(low.floor() == low && high.floor() == high))?;
            inner.require(NAME, "must be whole numbers, since the base is discrete", &whole)?;
        }
        Ok(Self(inner))
    }

    fn kind(&self) -> Kind {
        if self.0.kind == Kind::Discrete { Kind::Discrete } else { Kind::Mixed }
    }

    /// The weights where `test(x, low, high)` holds, and 0 elsewhere.
    fn masked(
        &self,
        weights: &Operand<'_, T>,
        x: &Operand<'_, T>,
        test: fn(f64, f64, f64) -> bool,
    ) -> Result<ArrayD<T>> {
        zip([weights, x, &self.0.low, &self.0.high], &|[weight, x, low, high]| {
            if test(x, low, high) { weight } else { 0.0 }
        })
    }
}

impl<T: Float> Distribution<T> for Censored<'_, T> {}

impl<T: Float> Blockwise<T> for Censored<'_, T> {
    fn draw_block(&self, shape: &[usize], key: Key, target: &mut Target<'_, T>) -> Result<()> {
        target.set(self.0.clamp(&draw(&self.0.base, shape, key)?)?)
    }

    fn score_block(&self, value: &Operand<'_, T>, target: &mut Target<'_, T>) -> Result<()> {
        job_shape(self, value)?;
        let Bounded { base, low, high, kind } = &self.0;
        let (at_low, at_high) = (tail(base, Side::LOG_CDF, low)?, tail(base, Side::LOG_SF, &kind.below(high)?)?);
        target.set(lanewise!(
            [&score(base, value)?, value, low, high, &at_low, &at_high],
            |log, x, low, high, at_low, at_high| {
                match (x == low, x == high) {
                    (true, true) => Lane::of(0.0),
                    (true, false) => at_low,
                    (false, true) => at_high,
                    _ if (x < low) | (x > high) => Lane::of(f64::NEG_INFINITY),
                    _ => log,
                }
            }
        )?)
    }

    fn score_grad_block(&self, mut request: Request<'_, '_, T>) -> Result<T> {
        let (weights, x) = (base::weights(self, &request)?, request.value);
        let (Bounded { base, low, high, kind }, (sinks, [by_low, by_high])) =
            (&self.0, split_sinks(request.parameters));
        let between = self.masked(&weights, x, |x, low, high| !(x <= low || x >= high))?;
        chain(base, None, (x, &mut request.by_value), &between, sinks)?;
        chain(
            base,
            Some(false),
            (low, by_low),
            &self.masked(&weights, x, |x, low, high| x == low && x < high)?,
            sinks,
        )?;
        let at_high = self.masked(&weights, x, |x, low, high| x == high && x > low)?;
        chain(base, Some(true), (&kind.below(high)?, by_high), &at_high, sinks)?;
        total(&score(self, x)?, &weights)
    }
}

impl<T: Float> Raw<T> for Censored<'_, T> {
    in_blocks!();

    fn raw_name(&self) -> &'static str {
        NAME
    }

    fn raw_batch(&self) -> &[usize] {
        self.0.base.raw_batch()
    }

    fn raw_parameter(&self, index: usize) -> Option<Parameter<'_, T>> {
        self.0.parameter(index)
    }

    fn raw_support(&self) -> Result<Constraint<'_, T>> {
        self.0.support()
    }

    fn raw_has_atoms(&self) -> bool {
        self.kind() == Kind::Mixed
    }

    fn raw_rebatch(&self, change: &Rebatch) -> Result<Self> {
        self.0.rebatch(change).map(Self)
    }

    fn raw_statistic(&self, statistic: Statistic) -> Result<ArrayD<T>> {
        moments::numerically(self, self.kind(), statistic)
    }

    fn raw_tail(&self, side: Side, value: &Operand<'_, T>, target: &mut Target<'_, T>) -> Result<()> {
        job_shape(self, value)?;
        target.set(zip([&tail(&self.0.base, side, value)?, value, &self.0.low, &self.0.high], &|[
            tail,
            x,
            low,
            high,
        ]| {
            if x < low || x >= high { Tails::certain(x >= high).pick(side) } else { tail }
        })?)
    }

    fn raw_quantile(&self, side: Side, level: &Operand<'_, T>, target: &mut Target<'_, T>) -> Result<()> {
        job_shape(self, level)?;
        target.set(self.0.clamp(&quantile(&self.0.base, side, level)?)?)
    }

    fn raw_tail_grad(&self, upper: bool, mut request: Request<'_, '_, T>) -> Result<T> {
        let (weights, x) = (base::weights(self, &request)?, request.value);
        let (sinks, [_, _]) = split_sinks(request.parameters);
        let inside = self.masked(&weights, x, |x, low, high| !(x < low || x >= high))?;
        chain(&self.0.base, Some(upper), (x, &mut request.by_value), &inside, sinks)?;
        total(&tail(self, Side { upper, log: true }, x)?, &weights)
    }

    fn raw_draw_grad(&self, key: Key, request: Request<'_, '_, T>) -> Result<()> {
        let weights = base::weights(self, &request)?;
        let x = Operand::owned(draw(&self.0.base, request.value.shape(), key)?);
        let (parameters, [by_low, by_high]) = split_sinks(request.parameters);
        add_to(by_low, || self.masked(&weights, &x, |x, low, _| x < low))?;
        add_to(by_high, || self.masked(&weights, &x, |x, _, high| x > high))?;
        let inside = Operand::owned(self.masked(&weights, &x, |x, low, high| low <= x && x <= high)?);
        self.0.base.raw_draw_grad(key, Request { value: &x, weights: Some(&inside), parameters, by_value: None })
    }

    fn raw_has_draw_grad(&self) -> bool {
        self.0.base.raw_has_draw_grad()
    }
}
