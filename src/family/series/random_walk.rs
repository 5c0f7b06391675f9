//! The Gaussian random walk.

use super::checks::check_steps;
use super::recursion::Recursion;
use crate::column::Column;
use crate::constraint::Domain;
use crate::distribution::Core;
use crate::engine::{IntoOperand, Operand};
use crate::kernel::EventFamily;
use crate::law::{Noise, Statistic};
use crate::math::{exp_excess, ln_ratio, square};
use crate::{Float, Result, formula};

crate::event_family! {
    struct GaussianRandomWalkAt<'t> { drift: Column<'t>, scale: Column<'t>, start: Option<Column<'t>>, steps: usize }

    /// A path whose steps are independent and normal: x\[t\] = x\[t − 1\] + drift + scale · z\[t\].
    ///
    /// A path holds the position after each step, and not the start. With no drift it matches
    /// `numpyro.distributions.GaussianRandomWalk(scale, steps)`.
    ///
    /// ```
    /// use ndprob::prelude::*;
    ///
    /// let walk = GaussianRandomWalk::new(0.5, 2.0, 3)?;
    /// assert_eq!(walk.variance()?[2], 12.0);
    /// assert_eq!(walk.forecast([1.0, -1.0, 4.0], 2)?.mean()?[1], 5.0);
    /// # Ok::<(), ndprob::Error>(())
    /// ```
    pub struct GaussianRandomWalk;
}

impl<'a, T: Float> GaussianRandomWalk<'a, T> {
    /// A walk from 0, whose steps have the mean `drift` and the standard deviation `scale`.
    pub fn new(drift: impl IntoOperand<'a, T>, scale: impl IntoOperand<'a, T>, steps: usize) -> Result<Self> {
        Self::build([drift.into_operand()?, scale.into_operand()?], None, steps)
    }

    /// A walk from `start`.
    pub fn from_start(
        drift: impl IntoOperand<'a, T>,
        scale: impl IntoOperand<'a, T>,
        start: impl IntoOperand<'a, T>,
        steps: usize,
    ) -> Result<Self> {
        Self::build([drift.into_operand()?, scale.into_operand()?], Some(start.into_operand()?), steps)
    }

    fn build([drift, scale]: [Operand<'a, T>; 2], start: Option<Operand<'a, T>>, steps: usize) -> Result<Self> {
        Self::declare(|own| {
            check_steps(own.family, steps)?;
            own.event(&[steps])?;
            own.size("steps", steps);
            own.number("drift", drift, Domain::Finite)?;
            own.number("scale", scale, Domain::Positive)?;
            start.map_or(Ok(()), |start| own.number("start", start, Domain::Finite))
        })
    }

    /// The distribution of the next `steps` values, given a path of this one.
    pub fn forecast(&self, path: impl IntoOperand<'a, T>, steps: usize) -> Result<Self> {
        let path = path.into_operand()?;
        let batch = self.0.axes().job(path.shape())?;
        let (axis, last) = (path.shape().len() - 1, self.0.event[0] - 1);
        let start = path.indexed(axis, last).stretched(&batch)?;
        Self::build([0, 1].map(|slot| super::parameter(&self.0, slot)), Some(start), steps)
    }
}

impl<'t> GaussianRandomWalkAt<'t> {
    #[inline]
    fn recursion(self) -> Recursion<'t> {
        Recursion { intercept: self.drift, coefficients: self.drift.constant(1.0), scale: self.scale }
    }

    #[inline]
    fn history(self) -> Column<'t> {
        self.start.unwrap_or_else(|| self.drift.constant(0.0))
    }
}

impl<'t> EventFamily<'t> for GaussianRandomWalkAt<'t> {
    const IS_NORMAL: bool = true;
    const REPARAMETERIZED: bool = true;
    const HAS_DIVERGENCE: bool = true;

    #[inline]
    fn log_prob(self, x: Column<'t>) -> Column<'t> {
        self.recursion().log_prob_after(self.history(), x)
    }

    #[inline]
    fn draw(self, noise: &mut Noise<'t>) -> Column<'t> {
        self.recursion().path_after(self.history(), noise.normal(self.steps))
    }

    #[inline]
    fn statistic(self, statistic: Statistic) -> Option<Column<'t>> {
        Some(self.recursion().statistic_after(self.history(), self.steps, statistic))
    }

    /// The steps are independent, and the first has the start added.
    #[inline]
    fn divergence(self, other: Self) -> Option<Column<'t>> {
        let of_step = |gap| formula!(scalar [gap, own = self.scale, other = other.scale] => (exp_excess(ln_ratio(own, other) * 2.0) + square(gap / other)) * 0.5);
        let gap = self.drift - other.drift;
        Some(of_step(gap) * (self.steps - 1) as f64 + of_step(gap + (self.history() - other.history())))
    }
}
