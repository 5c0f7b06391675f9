//! A distribution's cdf as a transform.

use super::base::{Kind, chain, ends, expanded, score};
use super::tails::{implicit_draw_grad, log_tails, quantile, weights_on_smaller};
use crate::distribution::raw::{Parameter, Raw, Request};
use crate::distribution::{Rebatch, tail};
use crate::engine::{Operand, Sink, filled};
use crate::error::ensure;
use crate::math::{Side, exp};
use crate::shape::Shape;
use crate::transform::arrays::{Sinks, times, zip};
use crate::transform::{Constraint, Step, Transform, Way};
use crate::{Distribution, DynDistribution, Float, Result, broadcast_shapes};
use ndarray::ArrayD;

impl<'a, T: Float> Transform<'a, T> {
    /// The cdf of a continuous univariate distribution, onto (0, 1). Its parameters are the distribution's.
    pub fn cdf(distribution: impl Distribution<T> + 'a) -> Result<Self> {
        let d = distribution.into_dyn();
        let fits = d.raw_event().is_empty() && Kind::of(&d)? == Kind::Continuous;
        ensure!(fits, Unsupported, "Cdf: {} is not a continuous distribution of one number", d.raw_name());
        Ok(Self::of(Cdf(d)))
    }
}

struct Cdf<'a, T: Float>(DynDistribution<'a, T>);

impl<T: Float> Cdf<'_, T> {
    /// Runs [`chain`] for each function and its weights, and returns the gradient in `x`.
    fn pull_each(
        &self,
        x: &Operand<'_, T>,
        terms: &[(Option<bool>, ArrayD<T>)],
        sinks: Sinks<'_, '_, T>,
    ) -> Result<ArrayD<T>> {
        let mut by_x = filled(x.shape(), T::zero())?;
        for (upper, weights) in terms {
            chain(&self.0, *upper, (x, &mut Some(Sink::over(&mut by_x, x.shape()))), weights, sinks)?;
        }
        Ok(by_x)
    }
}

impl<'a, T: Float> Step<'a, T> for Cdf<'a, T> {
    fn describe(&self) -> String {
        // Wrappers with the same name and parameters may still hold different families.
        let wraps = self.0.raw_parameter(0).is_some_and(|first| first.name().contains('.'));
        if wraps { format!("Cdf({:?})", self.0) } else { format!("Cdf({})", self.0.raw_name()) }
    }

    fn ranks(&self) -> [usize; 2] {
        [0, 0]
    }

    fn shape(&self, _: Way, input: &[usize]) -> Result<Shape> {
        broadcast_shapes(&[input, self.0.raw_batch()])
    }

    fn map(&self, way: Way, input: &Operand<'_, T>) -> Result<ArrayD<T>> {
        if way == Way::Forward {
            return tail(&self.0, Side::CDF, input);
        }
        let levels = zip([input], &|[level]| if (0.0..=1.0).contains(&level) { level } else { f64::NAN })?;
        quantile(&self.0, Side::CDF, &Operand::owned(levels))
    }

    fn log_jacobian(&self, x: &Operand<'_, T>) -> Result<ArrayD<T>> {
        score(&self.0, x)
    }

    fn pull(
        &self,
        way: Way,
        input: &Operand<'_, T>,
        upstream: &Operand<'_, T>,
        sinks: Sinks<'_, '_, T>,
    ) -> Result<ArrayD<T>> {
        if way == Way::Forward {
            let tails = log_tails(&self.0, input)?;
            let on_log = Operand::owned(zip([upstream, &tails[0]], &|[weight, log]| times(weight, exp(log)))?);
            let [lower, upper] = weights_on_smaller(false, &on_log, &tails)?;
            return self.pull_each(input, &[(Some(false), lower), (Some(true), upper)], sinks);
        }
        let x = Operand::owned(self.map(way, input)?);
        implicit_draw_grad(&self.0, Request { value: &x, weights: Some(upstream), parameters: sinks, by_value: None })?;
        zip([upstream, &score(&self.0, &x)?], &|[weight, log]| times(weight, exp(-log)))
    }

    fn pull_jacobian(
        &self,
        x: &Operand<'_, T>,
        weights: &Operand<'_, T>,
        sinks: Sinks<'_, '_, T>,
    ) -> Result<ArrayD<T>> {
        self.pull_each(x, &[(None, crate::transform::arrays::copy(weights)?)], sinks)
    }

    fn image(&self, way: Way, set: &Constraint<'_, T>) -> Result<Constraint<'static, T>> {
        if let (Way::Forward, Some([low, high])) = (way, set.ends()) {
            // Outside the support the cdf is flat, and so has no inverse.
            let [first, last] = ends(&self.0)?;
            let strays =
                zip([&low, &high, &first, &last], &|[low, high, first, last]| f64::from(low < first || high > last))?;
            ensure!(strays.iter().all(T::is_zero), InvalidParameter, "the base's support leaves the domain of Cdf");
        }
        set.monotone_image("Cdf", &|end| self.map(way, end))
    }

    fn direction(&self) -> Result<ArrayD<T>> {
        filled(&[], T::one())
    }

    fn parameter(&self, index: usize) -> Option<Parameter<'_, T>> {
        self.0.raw_parameter(index)
    }

    fn rebatch(&self, change: &Rebatch, full: &[usize], batch_rank: usize) -> Result<Option<Transform<'a, T>>> {
        let moved = expanded(self.0.clone(), full)?.raw_rebatch(&change.for_base(&full[batch_rank..]))?;
        Ok(Some(Transform::of(Self(moved))))
    }
}
