//! Draws from a posterior.

use super::Values;
use crate::Result;
use crate::diagnostics::Summary;
use crate::error::{ensure, error};
use ndarray::ArrayD;

/// Draws of a model's parameters and recorded quantities. Each array has the axes `[chain, draw, …]`.
#[derive(Clone, Debug, PartialEq)]
pub struct Posterior {
    pub(super) draws: Values,
    pub(super) statistics: Values,
    pub(super) is_cancelled: bool,
}

impl Posterior {
    /// From named draws, such as those of an outside sampler. All must have the same numbers of chains and of draws.
    #[inline]
    pub fn new(draws: Values) -> Result<Self> {
        Self { draws, statistics: Values::default(), is_cancelled: false }.checked()
    }

    #[inline]
    pub(super) fn checked(self) -> Result<Self> {
        let (counts, mut names) = (self.counts(), std::collections::HashSet::new());
        for (name, array) in self.draws.iter().chain(self.statistics.iter()) {
            let shape = array.shape();
            ensure!(
                shape.starts_with(&counts),
                Shape,
                "{name:?} has shape {shape:?}, but must start with [chain, draw], which is {counts:?}"
            );
        }
        let repeated = self.draws.iter().find(|(name, _)| !names.insert(name));
        repeated.map_or(Ok(()), |(name, _)| Err(error!(InvalidValue, "two arrays are named {name:?}")))?;
        Ok(self)
    }

    /// The numbers of chains, and of draws in each.
    #[inline]
    pub fn counts(&self) -> [usize; 2] {
        self.draws.first().and_then(|(_, array)| array.shape().first_chunk().copied()).unwrap_or([0; 2])
    }

    /// Each number's mean, spread, quantiles and diagnostics, with warnings. Print it.
    #[inline]
    pub fn summary(&self) -> Result<Summary> {
        let (mut summary, all) = (Summary::new(&self.draws, self.counts())?, self.counts().iter().product::<usize>());
        let flagged = |name| self.statistics.get(name).map_or(0, |flags| flags.sum() as usize);
        let faults = [
            (
                flagged("diverging"),
                "ended in a divergence, so a part of the posterior may be missing. Raise `target_accept`, or write hierarchical effects as a scale times standard normals.",
            ),
            (
                flagged("reached_max_treedepth"),
                "stopped at the greatest tree depth, which is slow. Scale the predictors, try low-rank adaptation, or raise `max_depth`.",
            ),
        ];
        let warnings = faults
            .into_iter()
            .filter(|(count, _)| *count > 0)
            .map(|(count, fault)| format!("{count} of {all} draws {fault}"));
        summary
            .warnings
            .splice(..0, self.is_cancelled.then(|| "Sampling was cancelled.".into()).into_iter().chain(warnings));
        Ok(summary)
    }
    /// The draws of one parameter or recorded quantity.
    pub fn get(&self, name: &str) -> Result<&ArrayD<f64>> {
        self.draws.get(name)
    }

    /// The draws of them all.
    pub fn values(&self) -> &Values {
        &self.draws
    }

    /// What the sampler did for each draw, under ArviZ's names: `lp`, `energy`, `acceptance_rate`, `step_size`, `n_steps`,
    /// `tree_depth`, and `diverging` and `reached_max_treedepth`, which are 0 or 1. Only `nuts` gives these.
    pub fn statistics(&self) -> &Values {
        &self.statistics
    }

    /// How many draws ended with a divergence. Any at all mean that a part of the posterior may have been missed.
    pub fn divergences(&self) -> usize {
        self.statistics.get("diverging").map_or(0, |flags| flags.sum() as usize)
    }

    /// Whether sampling was cancelled before it had made all its draws.
    pub fn is_cancelled(&self) -> bool {
        self.is_cancelled
    }
}
