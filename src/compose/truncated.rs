//! A distribution conditioned on an interval.

use super::base::{self, Bounded, Kind, chain, score, split_sinks};
use super::moments;
use super::tails::{from_smaller, implicit_draw_grad, keep_inside, quantile, weights_on_smaller};
use super::window::{Cut, log_mass, log_mass_grad, narrow};
use crate::distribution::blocks::{Blockwise, in_blocks};
use crate::distribution::raw::{Axes, Parameter, Raw, Request, Statistic, job_shape, parameters};
use crate::distribution::{Rebatch, tail};
use crate::engine::{IntoOperand, Operand, Target, map_tiles, noise_array, sum_to};
use crate::math::{Lane, Level, Real, Side, exp, ln_add_exp, min};
use crate::random::variates::SignedTail;
use crate::transform::Constraint;
use crate::transform::arrays::{Sinks, copy, lanewise, plus, total, zip};
use crate::{Distribution, DynDistribution, Float, Key, Result};
use ndarray::ArrayD;

const NAME: &str = "Truncated";

/// A univariate distribution conditioned to lie from `low` to `high`, both included.
///
/// It works through the base's log-tails and their inverses, so an interval far in a tail is as accurate, and as quick
/// to draw from, as any other. Its parameters are the base's under `base`, then `low` and `high`.
///
/// ```
/// use ndprob::prelude::*;
///
/// let far = Truncated::new(Normal::new(0.0, 1.0)?, 100.0, 101.0)?;
/// let mean: f64 = far.mean()?.item()?;
/// assert!((mean - 100.009998).abs() < 1e-6);
/// # Ok::<(), ndprob::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Truncated<'a, T: Float = f64> {
    inner: Bounded<'a, T>,
    /// The interval is `from < X ≤ to`.
    from: Cut<'a, T>,
    to: Cut<'a, T>,
    log_mass: Operand<'a, T>,
}

impl<'a, T: Float> Truncated<'a, T> {
    /// Either bound may be infinite. An interval with no mass is an error.
    pub fn new(
        base: impl Distribution<T> + 'a,
        low: impl IntoOperand<'a, T>,
        high: impl IntoOperand<'a, T>,
    ) -> Result<Self> {
        Self::build(base.into_dyn(), [low.into_operand()?, high.into_operand()?])
    }

    fn build(base: DynDistribution<'a, T>, bounds: [Operand<'a, T>; 2]) -> Result<Self> {
        let inner = Bounded::new(NAME, base, bounds)?;
        let from = Cut::new(&inner.base, inner.kind.below(&inner.low)?)?;
        let to = Cut::new(&inner.base, inner.high.clone())?;
        let mass = log_mass((&inner.base, inner.kind), &from, &to)?;
        inner.require(NAME, "have no mass between them", &zip([&mass], &|[mass]| f64::from(mass.is_finite()))?)?;
        Ok(Self { inner, from, to, log_mass: Operand::owned(mass) })
    }

    /// The logarithm of the probability that the base gives to the interval, in the batch's shape.
    pub fn log_mass(&self) -> Result<ArrayD<T>> {
        copy(&self.log_mass.clone().stretched(self.raw_batch())?)
    }

    /// The value moved into the interval, and the base's log-masses on each side of it.
    fn split(&self, value: &Operand<'_, T>) -> Result<(Cut<'_, T>, [ArrayD<T>; 2])> {
        job_shape(self, value)?;
        let at = lanewise!([value, &self.from.at, &self.to.at], |x, from, to| min(crate::math::max(x, from), to))?;
        let (cut, base) = (Cut::new(&self.inner.base, Operand::owned(at))?, (&self.inner.base, self.inner.kind));
        let masses = [log_mass(base, &self.from, &cut)?, log_mass(base, &cut, &self.to)?];
        Ok((cut, masses))
    }

    fn shares(&self, [below, above]: &[ArrayD<T>; 2]) -> Result<[ArrayD<T>; 2]> {
        let share = |part: &ArrayD<T>| lanewise!([part, &self.log_mass], |part, whole| part - whole);
        Ok([share(below)?, share(above)?])
    }

    /// The quantiles whose own `log_cdf` and `log_sf` are given, from the base's quantiles.
    fn invert(&self, [below, above]: &[ArrayD<T>; 2]) -> Result<ArrayD<T>> {
        let in_base = |outside: &Operand<'_, T>, share: &ArrayD<T>| {
            lanewise!([outside, share, &self.log_mass], |outside, share, mass| ln_add_exp(outside, share + mass))
        };
        let (lower, upper) = (in_base(&self.from.lower, below)?, in_base(&self.to.upper, above)?);
        let uppers = lower.iter().zip(&upper).filter(|(lower, upper)| upper < lower).count();
        let half = |side: Side, levels: &ArrayD<T>| {
            // Any level serves where the other tail is the one to use.
            let levels = lanewise!([levels], |level| min(level, Lane::of(-0.5)))?;
            quantile(&self.inner.base, side, &Operand::owned(levels))
        };
        let x = match uppers {
            0 => half(Side::LOG_CDF, &lower)?,
            _ if uppers == upper.len() => half(Side::LOG_SF, &upper)?,
            _ => {
                let (low, high) = (half(Side::LOG_CDF, &lower)?, half(Side::LOG_SF, &upper)?);
                lanewise!([&lower, &upper, &low, &high], |lower, upper, low, high| if upper < lower {
                    high
                } else {
                    low
                })?
            }
        };
        self.inner.clamp(&x)
    }

    /// A step of Newton's method, where adding a small share to the base's tail lost the share's digits. With `all`
    /// that is near a bound, and otherwise only throughout a narrow interval.
    fn polish(&self, x: ArrayD<T>, [below, above]: &[ArrayD<T>; 2], all: bool) -> Result<ArrayD<T>> {
        let tails = [&self.from, &self.to]
            .map(|cut: &Cut<'_, T>| lanewise!([&cut.lower, &cut.upper], |lower, upper| min(lower, upper)));
        let [from, to]: [Result<ArrayD<T>>; 2] = tails;
        let mass = &self.log_mass;
        let lost = lanewise!([below, above, mass, &from?, &to?], |below, above, mass, from, to| {
            let (share, outside) = if above < below { (above, to) } else { (below, from) };
            Lane::of(f64::from(if all { mass + share } else { mass } - outside < narrow::<T>()))
        })?;
        if lost.iter().all(T::is_zero) {
            return Ok(x);
        }
        let at = Operand::borrowed(&x);
        let ([lower, upper], density) = (self.shares(&self.split(&at)?.1)?, score(self, &at)?);
        let stepped = zip([&x, &lost, below, above, &lower, &upper, &density], &|[
            x,
            lost,
            below,
            above,
            lower,
            upper,
            density,
        ]| {
            let (wanted, found) = if above < below { (upper, above) } else { (below, lower) };
            let step = exp(wanted - density) - exp(found - density);
            if lost == 1.0 && step.is_finite() { x + step } else { x }
        })?;
        self.inner.clamp(&stepped)
    }

    /// Adds the gradient of `−Σ weights · log_mass`.
    fn normalizer_grad(&self, weights: &ArrayD<T>, sinks: Sinks<'_, '_, T>) -> Result<()> {
        let mut pairs = parameters(self).zip(&*sinks);
        let summed = pairs.all(|(own, sink)| sink.as_ref().is_none_or(|sink| sink.shape == own.operand.shape()));
        let weights =
            sum_to(Operand::borrowed(weights).input(), if summed { self.raw_batch() } else { weights.shape() })?;
        let (base, [by_low, by_high]) = split_sinks(sinks);
        let weights = Operand::owned(-weights);
        log_mass_grad(&self.inner.base, (&self.from, by_low), (&self.to, by_high), [&self.log_mass, &weights], base)
    }

    /// The likeliest of the base's mode and the two ends.
    fn densest(&self) -> Result<ArrayD<T>> {
        let mut best = self.inner.clamp(&self.inner.base.raw_statistic(Statistic::Mode)?)?;
        for end in self.inner.ends()? {
            let (here, there) = (score(self, &Operand::borrowed(&best))?, score(self, &Operand::borrowed(&end))?);
            best = zip([&best, &end, &here, &there], &|[best, end, here, there]| {
                if there > here || here.is_nan() { end } else { best }
            })?;
        }
        Ok(best)
    }
}

impl<T: Float> Distribution<T> for Truncated<'_, T> {}

impl<T: Float> Blockwise<T> for Truncated<'_, T> {
    fn draw_block(&self, shape: &[usize], key: Key, target: &mut Target<'_, T>) -> Result<()> {
        target.check(shape)?;
        let variates = noise_array::<SignedTail, T>(shape, key.stream(0))?;
        let shares = [
            lanewise!([&variates], |variate| SignedTail::level(variate).log_cdf())?,
            lanewise!([&variates], |variate| SignedTail::level(variate).log_sf())?,
        ];
        let mut draws = self.invert(&shares)?;
        if self.inner.kind == Kind::Continuous {
            let [low, high] = self.inner.ends()?;
            draws = keep_inside(&self.polish(draws, &shares, false)?, [&low, &high])?;
        }
        target.set(draws)
    }

    fn score_block(&self, value: &Operand<'_, T>, target: &mut Target<'_, T>) -> Result<()> {
        let job = job_shape(self, value)?;
        let (Bounded { base, low, high, .. }, mass) = (&self.inner, &self.log_mass);
        let logs = Operand::owned(score(base, value)?);
        map_tiles([&logs, value, low, high, mass].map(|one| Some(one.input())), &job, 1, target, &|tiles, out| {
            out.compute(
                tiles,
                #[inline(always)]
                |[log, x, low, high, mass]| if (x < low) | (x > high) { T::neg_infinity() } else { log - mass },
            )
        })
    }

    fn score_grad_block(&self, mut request: Request<'_, '_, T>) -> Result<T> {
        let (weights, logs) = (base::weights(self, &request)?, score(self, request.value)?);
        let inside = base::weights_inside(&weights, &logs)?;
        self.normalizer_grad(&inside, request.parameters)?;
        let (base, [_, _]) = split_sinks(request.parameters);
        chain(&self.inner.base, None, (request.value, &mut request.by_value), &inside, base)?;
        total(&logs, &weights)
    }
}

impl<T: Float> Raw<T> for Truncated<'_, T> {
    in_blocks!();

    fn raw_name(&self) -> &'static str {
        NAME
    }

    fn raw_batch(&self) -> &[usize] {
        self.inner.base.raw_batch()
    }

    fn raw_parameter(&self, index: usize) -> Option<Parameter<'_, T>> {
        self.inner.parameter(index)
    }

    fn raw_support(&self) -> Result<Constraint<'_, T>> {
        self.inner.support()
    }

    fn raw_has_atoms(&self) -> bool {
        self.inner.kind == Kind::Mixed
    }

    fn raw_rebatch(&self, change: &Rebatch) -> Result<Self> {
        let each = |operand: &_| change.operand(operand, 0);
        let (from, to) = (self.from.map(each), self.to.map(each));
        Ok(Self { inner: self.inner.rebatch(change)?, from, to, log_mass: each(&self.log_mass) })
    }

    fn raw_statistic(&self, statistic: Statistic) -> Result<ArrayD<T>> {
        match statistic {
            Statistic::Mode => self.densest(),
            _ => moments::numerically(self, self.inner.kind, statistic),
        }
    }

    fn raw_tail(&self, side: Side, value: &Operand<'_, T>, target: &mut Target<'_, T>) -> Result<()> {
        target.set(from_smaller(side, &self.shares(&self.split(value)?.1)?)?)
    }

    fn raw_quantile(&self, side: Side, level: &Operand<'_, T>, target: &mut Target<'_, T>) -> Result<()> {
        Axes::of(self).job(level, None)?;
        let shares = [
            zip([level], &|[level]| Level::new(level, side).log_cdf())?,
            zip([level], &|[level]| Level::new(level, side).log_sf())?,
        ];
        let mut x = self.invert(&shares)?;
        if self.inner.kind == Kind::Continuous {
            x = self.polish(x, &shares, true)?;
        } else if self.inner.kind == Kind::Discrete {
            // The level was rounded on its way to the base, which matters where it is a tail exactly.
            let before = tail(self, side, &Operand::owned(zip([&x], &|[x]| x - 1.0)?))?;
            let here = tail(self, side, &Operand::borrowed(&x))?;
            x = self.inner.clamp(&zip([&x, &before, &here, level], &|[x, before, here, level]| {
                let reached = |tail: f64| if side.upper { tail <= level } else { tail >= level };
                x - f64::from(reached(before)) + f64::from(!reached(here))
            })?)?;
        }
        let [low, high] = self.inner.ends()?;
        target.set(zip(
            [&x, &shares[0], &shares[1], &low, &high],
            &|[x, below, above, low, high]| match (below, above) {
                (f64::NEG_INFINITY, _) => low,
                (_, f64::NEG_INFINITY) => high,
                _ => x,
            },
        )?)
    }

    fn raw_tail_grad(&self, upper: bool, mut request: Request<'_, '_, T>) -> Result<T> {
        let (weights, (cut, masses)) = (base::weights(self, &request)?, self.split(request.value)?);
        let shares = self.shares(&masses)?;
        let [on_lower, on_upper] = weights_on_smaller(upper, &weights, &shares)?;
        self.normalizer_grad(&plus(&on_lower, &on_upper)?, request.parameters)?;
        let (sinks, [by_low, by_high]) = split_sinks(request.parameters);
        let ([below, above], base, by_value) = (masses.map(Operand::owned), &self.inner.base, &mut request.by_value);
        log_mass_grad(base, (&self.from, by_low), (&cut, by_value), [&below, &Operand::owned(on_lower)], sinks)?;
        log_mass_grad(base, (&cut, by_value), (&self.to, by_high), [&above, &Operand::owned(on_upper)], sinks)?;
        total(&from_smaller(Side { upper, log: true }, &shares)?, &weights)
    }

    fn raw_draw_grad(&self, _: Key, request: Request<'_, '_, T>) -> Result<()> {
        implicit_draw_grad(self, request)
    }

    fn raw_has_draw_grad(&self) -> bool {
        self.inner.kind == Kind::Continuous
    }
}
