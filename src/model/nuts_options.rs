//! The settings of the sampler.

use super::start::Starts;
use crate::Result;
use crate::engine::IntoOperand;
use crate::error::ensure;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

/// What the sampler learns of the posterior's shape while it tunes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Adaptation {
    /// A scale for each number of the position.
    #[default]
    Diagonal,
    /// Those, and the strongest correlations. Tuning takes longer, but correlated parameters then need far fewer steps.
    LowRank,
}

/// The settings of [`Model::nuts`](super::Model::nuts).
#[derive(Clone, Debug)]
#[must_use]
pub struct NutsOptions {
    pub(super) chains: usize,
    pub(super) tune: usize,
    pub(super) draws: usize,
    pub(super) target_accept: f64,
    pub(super) max_depth: usize,
    pub(super) adaptation: Adaptation,
    pub(super) starts: Starts,
    pub(super) shows_progress: bool,
    pub(super) cancel: Option<Arc<AtomicBool>>,
}

impl NutsOptions {
    /// Four chains, each of 1,000 draws after 1,000 for tuning.
    pub fn new() -> Self {
        Self {
            chains: 4,
            tune: 1000,
            draws: 1000,
            target_accept: 0.8,
            max_depth: 10,
            adaptation: Adaptation::default(),
            starts: Starts::default(),
            shows_progress: true,
            cancel: None,
        }
    }

    /// The number of chains. They share the current rayon pool.
    pub fn chains(self, chains: usize) -> Self {
        Self { chains, ..self }
    }

    /// The number of draws that each chain tunes itself on, and does not keep.
    pub fn tune(self, tune: usize) -> Self {
        Self { tune, ..self }
    }

    /// The number of draws that each chain keeps.
    pub fn draws(self, draws: usize) -> Self {
        Self { draws, ..self }
    }

    /// The mean acceptance probability that tuning aims at, 0.8 by default. A higher one means smaller steps, and fewer
    /// divergences.
    pub fn target_accept(self, target_accept: f64) -> Self {
        Self { target_accept, ..self }
    }

    /// A draw takes fewer than 2^`max_depth` steps. It is 10 by default.
    pub fn max_depth(self, max_depth: usize) -> Self {
        Self { max_depth, ..self }
    }

    /// What tuning learns.
    pub fn adaptation(self, adaptation: Adaptation) -> Self {
        Self { adaptation, ..self }
    }

    /// Starts every chain with a parameter at this value. Those that have none start at random.
    pub fn start<'x>(mut self, name: &str, value: impl IntoOperand<'x, f64>) -> Result<Self> {
        self.starts.set(name, value).map(|()| self)
    }

    /// Whether a progress bar is drawn, which it is by default if standard error is a terminal.
    pub fn progress(self, shows_progress: bool) -> Self {
        Self { shows_progress, ..self }
    }

    /// Stops sampling when the flag is set, as by a Ctrl-C handler. The posterior then has the draws that all its chains
    /// have reached.
    pub fn cancel_on(self, flag: Arc<AtomicBool>) -> Self {
        Self { cancel: Some(flag), ..self }
    }

    pub(super) fn check(&self) -> Result<()> {
        let Self { chains, draws, target_accept, max_depth, .. } = *self;
        ensure!(
            chains > 0 && draws > 0,
            InvalidValue,
            "there are {chains} chains of {draws} draws, but there must be some"
        );
        ensure!(
            target_accept > 0.0 && target_accept < 1.0,
            InvalidValue,
            "target_accept is {target_accept}, but must be between 0 and 1"
        );
        ensure!((1..=30).contains(&max_depth), InvalidValue, "max_depth is {max_depth}, but must be from 1 to 30");
        Ok(())
    }
}

impl Default for NutsOptions {
    fn default() -> Self {
        Self::new()
    }
}
