//! The search for the maximum of a model's joint density.

use super::climb::climb;
use super::newton::{Peak, refine};
use super::start::Starts;
use super::{Maximum, MaximumStatus, Model};
use crate::engine::IntoOperand;
use crate::{Key, Result};

/// How far from the origin each attempt starts. The first suits predictors of any scale, and the others leave the saddle
/// that a symmetric model has there.
const RADII: [f64; 3] = [1e-9, 0.5, 2.0];

/// The settings of [`Model::maximize`].
#[derive(Clone, Debug)]
#[must_use]
pub struct MaximizeOptions {
    starts: Starts,
    max_iterations: usize,
}

impl MaximizeOptions {
    /// The defaults.
    #[inline]
    pub fn new() -> Self {
        Self { starts: Starts::default(), max_iterations: 1000 }
    }

    /// Starts a parameter at this value. Where there are several peaks, the start decides which is found.
    pub fn start<'x>(mut self, name: &str, value: impl IntoOperand<'x, f64>) -> Result<Self> {
        self.starts.set(name, value).map(|()| self)
    }

    /// The most steps of L-BFGS, 1,000 by default. A tenth as many of Newton's method may follow.
    #[inline]
    pub fn max_iterations(self, max_iterations: usize) -> Self {
        Self { max_iterations, ..self }
    }
}

impl Default for MaximizeOptions {
    #[inline]
    fn default() -> Self {
        Self::new()
    }
}

impl Model<'_> {
    /// Finds where the joint density is greatest on the constrained scale, with no Jacobians. That is the posterior mode,
    /// or the maximum of the likelihood if every parameter is [`free`](super::Scope::free).
    ///
    /// Check the result's [`status`](Maximum::status). The covariance takes time of the order of `dim`³.
    #[inline]
    pub fn maximize(&self, options: &MaximizeOptions) -> Result<Maximum> {
        let program =
            self.graph.compile(&self.statements.iter().filter_map(|own| own.log_prob.as_ref()).collect::<Vec<_>>());
        let (mut objective, mut best) = (self.objective(&program)?, None::<Peak>);
        for (attempt, radius) in (0..).zip(RADII) {
            let start = self.find_start(&mut objective, &options.starts, radius, Key::new(attempt))?;
            let near = climb(&mut objective, start, 1e-3, options.max_iterations)?;
            let peak = refine(&mut objective, near, options.max_iterations / 10)?;
            let is_done = peak.status == MaximumStatus::Converged;
            best = best.filter(|best| !is_done && best.point.height + 1e-6 >= peak.point.height).or(Some(peak));
            if is_done {
                break;
            }
        }
        drop(objective);
        Maximum::new(self.shared(), program, best.expect("there was an attempt"))
    }
}
