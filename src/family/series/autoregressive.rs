//! The autoregressive process.

use super::checks::{check_parts, check_steps};
use super::levinson::{self, Opening, OpeningDensity, Predictors};
use super::recursion::Recursion;
use crate::column::Column;
use crate::constraint::Domain;
use crate::distribution::Core;
use crate::engine::{IntoOperand, Operand};
use crate::error::ensure;
use crate::kernel::{Derived, EventFamily};
use crate::law::{Noise, Statistic};
use crate::{Float, Result, Shape};

const NAME: &str = "Autoregressive";

/// The most coefficients of a stationary start, whose table grows with their square.
const MOST_LAGS: usize = 2048;

crate::event_family! {
    struct AutoregressiveAt<'t> {
        intercept: Column<'t>,
        coefficients: Column<'t>,
        scale: Column<'t>,
        /// There is either a history, or the table of a stationary start.
        history: Option<Column<'t>>,
        predictors: Option<Derived<'t>>,
        steps: usize,
    }

    /// A path with x\[t\] = intercept + Σ coefficients\[j\] · x\[t − 1 − j\] + scale · z\[t\], for standard normal z.
    ///
    /// The log-density is the exact likelihood of `statsmodels.tsa.SARIMAX(order=(p, 0, 0), trend="c")`.
    ///
    /// ```
    /// use ndprob::prelude::*;
    ///
    /// let d = Autoregressive::new(1.0, [0.5], 1.0, 3)?;
    /// assert_eq!(d.mean()?[0], 2.0);
    /// assert_eq!(d.forecast([0.0, 1.0, 6.0], 2)?.mean()?[1], 3.0);
    /// assert!(Autoregressive::new(0.0, [0.5, 0.5], 1.0, 3).is_err());
    /// # Ok::<(), ndprob::Error>(())
    /// ```
    pub struct Autoregressive;
}

impl<'a, T: Float> Autoregressive<'a, T> {
    /// A path that starts from the stationary distribution, which the coefficients must allow. There may be up to 2,048.
    pub fn new(
        intercept: impl IntoOperand<'a, T>,
        coefficients: impl IntoOperand<'a, T>,
        scale: impl IntoOperand<'a, T>,
        steps: usize,
    ) -> Result<Self> {
        Self::build([intercept.into_operand()?, coefficients.into_operand()?, scale.into_operand()?], None, steps)
    }

    /// A path that follows known values: one for each coefficient, the oldest first. It need not be stationary.
    pub fn from_history(
        intercept: impl IntoOperand<'a, T>,
        coefficients: impl IntoOperand<'a, T>,
        scale: impl IntoOperand<'a, T>,
        history: impl IntoOperand<'a, T>,
        steps: usize,
    ) -> Result<Self> {
        let parameters = [intercept.into_operand()?, coefficients.into_operand()?, scale.into_operand()?];
        Self::build(parameters, Some(history.into_operand()?), steps)
    }

    fn build(
        [intercept, coefficients, scale]: [Operand<'a, T>; 3],
        history: Option<Operand<'a, T>>,
        steps: usize,
    ) -> Result<Self> {
        Self::declare(|own| {
            check_steps(NAME, steps)?;
            own.event(&[steps])?;
            own.size("steps", steps);
            own.number("intercept", intercept, Domain::Finite)?;
            let order = own.vector("coefficients", coefficients.clone(), Domain::Finite)?;
            own.number("scale", scale, Domain::Positive)?;
            if let Some(history) = history {
                return own.vector_of(order, "history", history, Domain::Finite);
            }
            ensure!(order <= MOST_LAGS, TooLarge, "{NAME}: {order} coefficients are more than the limit, {MOST_LAGS}");
            check_parts((NAME, "coefficients"), (&coefficients, 1), levinson::fault)?;
            own.derive("predictors", levinson::table_width(order), &["coefficients"], |[coefficients, ..]| {
                Column::from_formula([coefficients], levinson::table_width(coefficients.width()), Predictors)
            })
        })
    }

    /// The distribution of the next `steps` values, given a path of this one that is no shorter than the coefficients.
    pub fn forecast(&self, path: impl IntoOperand<'a, T>, steps: usize) -> Result<Self> {
        let (path, len, order) = (path.into_operand()?, self.0.event[0], self.0.slots[1].event[0]);
        let (batch, axis) = (self.0.axes().job(path.shape())?, path.shape().len() - 1);
        ensure!(order <= len, Shape, "{NAME}: a forecast needs the last {order} values, but a path has {len}");
        let history = path.sliced(axis, len - order..len, 1).stretched(&Shape::joined(&[&batch, &[order]]))?;
        Self::build([0, 1, 2].map(|slot| super::parameter(&self.0, slot)), Some(history), steps)
    }
}

/// The first values of a stationary path, which have no whole history before them.
struct Start<'t> {
    table: Column<'t>,
    mean: Column<'t>,
    len: usize,
}

impl<'t> AutoregressiveAt<'t> {
    fn recursion(self) -> Recursion<'t> {
        Recursion { intercept: self.intercept, coefficients: self.coefficients, scale: self.scale }
    }

    #[inline]
    fn start(self) -> Start<'t> {
        let table = self.predictors.expect("there is no history").get();
        let mean = self.intercept / table.get(table.width() - 1);
        Start { table, mean, len: self.coefficients.width().min(self.steps) }
    }
}

impl<'t> EventFamily<'t> for AutoregressiveAt<'t> {
    const IS_NORMAL: bool = true;
    const REPARAMETERIZED: bool = true;

    #[inline]
    fn log_prob(self, x: Column<'t>) -> Column<'t> {
        if let Some(history) = self.history {
            return self.recursion().log_prob_after(history, x);
        }
        let Start { table, mean, len } = self.start();
        Column::from_formula([table, mean, self.scale, x.slice(0..len)], 1, OpeningDensity)
            + self.recursion().log_prob_of_later(x)
    }

    #[inline]
    fn draw(self, noise: &mut Noise<'t>) -> Column<'t> {
        let z = noise.normal(self.steps);
        if let Some(history) = self.history {
            return self.recursion().path_after(history, z);
        }
        let Start { table, mean, len } = self.start();
        let opening = Column::from_formula([table, mean, self.scale, z.slice(0..len)], len, Opening);
        if len == self.steps { opening } else { self.recursion().path_starting_with(opening, z) }
    }

    #[inline]
    fn statistic(self, statistic: Statistic) -> Option<Column<'t>> {
        let Self { coefficients, scale, steps, .. } = self;
        if let Some(history) = self.history {
            return Some(self.recursion().statistic_after(history, steps, statistic));
        }
        let Start { table, mean, len } = self.start();
        Some(match statistic {
            Statistic::Variance => (table.get(0) * scale) * (table.get(0) * scale),
            Statistic::Covariance => {
                let room = scale.scratch(steps);
                Column::from_events([table, coefficients, scale], steps * steps, |[table, coefficients, scale], out| {
                    levinson::autocovariances(table, coefficients, scale[0], room);
                    (0..out.len()).for_each(|at| out[at] = room[steps - 1 - (at / steps).abs_diff(at % steps)]);
                })
            }
            // The mean of Σ z² is the number of steps.
            Statistic::Entropy => {
                -Column::from_formula([table, mean, scale, mean.spread(len)], 1, OpeningDensity)
                    - self.recursion().log_density(scale.constant(steps as f64), steps - len)
            }
            Statistic::Skewness | Statistic::Kurtosis => scale.constant(0.0),
            _ => mean,
        })
    }
}
