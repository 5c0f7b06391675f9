//! The No-U-Turn sampler (Hoffman and Gelman, 2014), as nuts-rs has it.

use super::climb::{Objective, climb};
use super::named::Constrainer;
use super::start::Starts;
use super::{Adaptation, Model, NutsOptions, Posterior, Values};
use crate::engine::{reserve, thread_count, try_chunks};
use crate::error::error;
use crate::shape::checked_size;
use crate::{Error, Key, Result};
use indicatif::{ProgressBar, ProgressStyle};

use nuts_rs::{
    Chain, CpuLogpFunc, CpuMath, CpuMathError, DiagNutsSettings, HasDims, LogpError, LowRankNutsSettings, Settings,
};
use std::cell::Cell;
use std::collections::HashMap;
use std::rc::Rc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

const STATISTICS: [&str; 8] =
    ["lp", "energy", "acceptance_rate", "step_size", "n_steps", "tree_depth", "diverging", "reached_max_treedepth"];

impl Model<'_> {
    /// Draws from the posterior. A key gives the same draws on any number of threads.
    ///
    /// A step to where a distribution's parameter is invalid is a divergence. If no start is valid, the error names the
    /// statement that was not finite.
    pub fn nuts(&self, options: &NutsOptions, key: Key) -> Result<Posterior> {
        options.check()?;

        let width = STATISTICS.len() + self.outputs().map(|(_, view)| view.len()).sum::<usize>();
        reserve::<f64>(checked_size(&[options.chains, options.draws, width])?)?;
        let mut tables = (0..options.chains).map(|_| reserve(options.draws * width)).collect::<Result<Vec<_>>>()?;
        let run = Run { model: self, options, key, bar: progress_bar(options), has_failed: false.into() };
        // A thread's chains take turns, so that all have draws to keep if sampling is cancelled.
        let share = options.chains.div_ceil(thread_count());
        let outcome = try_chunks(&mut tables, share, 1 << 20, |first, tables| {
            run.chains(first * share, tables).inspect_err(|_| run.has_failed.store(true, Relaxed))
        });
        run.bar.finish_and_clear();
        outcome.and_then(|()| self.posterior(tables, width, options))
    }

    /// Each table has a row for each draw: the statistics, and then the outputs.
    fn posterior(&self, mut tables: Vec<Vec<f64>>, width: usize, options: &NutsOptions) -> Result<Posterior> {
        tables.retain(|table| !table.is_empty());
        let draws = tables.iter().map(|table| table.len() / width).min().unwrap_or(0);
        let columns = STATISTICS
            .map(|name| (name, &[][..]))
            .into_iter()
            .chain(self.outputs().map(|(name, view)| (name, &*view.shape)));
        let mut statistics = Values::from_tables(
            &tables.iter().map(Vec::as_slice).collect::<Vec<_>>(),
            draws,
            &columns.collect::<Vec<_>>(),
        )?;
        let is_cancelled = tables.len() * draws < options.chains * options.draws;
        Ok(Posterior { draws: statistics.split_off(STATISTICS.len()), statistics, is_cancelled })
    }

    /// Where a chain starts.
    fn chain_start(&self, starts: &Starts, key: Key) -> Result<Vec<f64>> {
        let mut objective = self.objective(&self.program)?;
        let mut point = self.find_start(&mut objective, starts, 2.0, key)?;
        if starts.0.is_empty() {
            // A random start may lie on a wall so steep that tuning never recovers. Stopping well short of the top keeps
            // the chains apart, and out of the neck of a funnel.
            point = climb(&mut objective, point, (self.dim() as f64).max(10.0), 300)?;
        }
        // nuts-rs scales each number by its slope, and refuses one that is 0.
        for nudge in [0.01, -0.03] {
            let flat: Vec<_> = point.gradient.iter().map(|&slope| f64::from(slope == 0.0)).collect();
            point = Some(point.moved(&mut objective, &flat, nudge)?)
                .filter(|next| next.height.is_finite())
                .unwrap_or(point);
        }
        self.blame_slope(&point, |slope| slope == 0.0, "the density does not vary with it, so it needs a prior")
            .map_or(Ok(point.position), Err)
    }
}

fn progress_bar(options: &NutsOptions) -> ProgressBar {
    let len = (options.tune as u64).saturating_add(options.draws as u64).saturating_mul(options.chains as u64);
    let style = ProgressStyle::with_template("sampling {wide_bar} {pos}/{len} draws, {eta} left")
        .expect("the template is valid");
    if options.shows_progress { ProgressBar::new(len).with_style(style) } else { ProgressBar::hidden() }
}

struct Run<'r> {
    model: &'r Model<'r>,
    options: &'r NutsOptions,
    key: Key,
    bar: ProgressBar,
    has_failed: AtomicBool,
}

/// Makes a chain's next draw, and gives its position and its [`STATISTICS`].
type Sampler<'r> = Box<dyn FnMut() -> Result<(Box<[f64]>, [f64; 8])> + 'r>;

impl<'r> Run<'r> {
    /// Runs the chains from number `first` on.
    fn chains(&self, first: usize, tables: &mut [Vec<f64>]) -> Result<()> {
        let mut samplers =
            (first..first + tables.len()).map(|chain| self.sampler(chain as u64)).collect::<Result<Vec<_>>>()?;
        let mut constrainer = Constrainer::new(self.model);
        for number in 0..self.options.tune.saturating_add(self.options.draws) {
            for (sampler, table) in samplers.iter_mut().zip(&mut *tables) {
                if self.has_failed.load(Relaxed) || self.options.cancel.as_ref().is_some_and(|flag| flag.load(Relaxed))
                {
                    return Ok(());
                }
                let (position, statistics) = sampler()?;
                self.bar.inc(1);
                if number >= self.options.tune {
                    table.extend(statistics);
                    constrainer.append_to(&position, table)?;
                }
            }
        }
        Ok(())
    }

    fn sampler(&self, chain: u64) -> Result<Sampler<'r>> {
        let (model, options, key, failure) =
            (self.model, self.options, self.key.child(chain), Rc::new(Cell::new(None)));
        let start = model.chain_start(&options.starts, key.child(0))?;
        let math = CpuMath::new(Density {
            dim: model.dim(),
            objective: model.objective(&model.program)?,
            failure: failure.clone(),
        });
        let fault = move |error: &dyn std::fmt::Display| {
            failure.take().unwrap_or_else(|| error!(InvalidValue, "the sampler failed: {error:#}"))
        };
        // The two kinds of chain share no type that can be named.
        macro_rules! sampler {
            ($settings:ident) => {{
                let mut settings = $settings {
                    num_tune: options.tune as u64,
                    num_draws: options.draws as u64,
                    maxdepth: options.max_depth as u64,
                    ..Default::default()
                };
                settings.adapt_options.step_size_settings.target_accept = options.target_accept;
                let mut chain =
                    settings.new_chain(chain, math, &mut key.child(1).rng()).map_err(|error| fault(&error))?;
                chain.set_position(&start).map_err(|error| fault(&error))?;
                Box::new(move || {
                    let (position, _, stats, progress) = chain.expanded_draw().map_err(|error| fault(&error))?;
                    let (point, acceptance) = (stats.point, stats.adapt.step_size.mean_tree_accept);
                    let (steps, depth) = (progress.num_steps as f64, stats.depth as f64);
                    let flags = [progress.diverging, stats.maxdepth_reached].map(f64::from);
                    Ok((
                        position,
                        [point.logp, point.energy, acceptance, progress.step_size, steps, depth, flags[0], flags[1]],
                    ))
                })
            }};
        }
        Ok(match options.adaptation {
            Adaptation::Diagonal => sampler!(DiagNutsSettings),
            Adaptation::LowRank => sampler!(LowRankNutsSettings),
        })
    }
}

/// A model as nuts-rs sees it.
struct Density<'m> {
    dim: usize,
    objective: Box<Objective<'m>>,
    /// An error that stops the chain. nuts-rs would pass on only its text.
    failure: Rc<Cell<Option<Error>>>,
}

/// Why a position has no density.
#[derive(Debug, PartialEq)]
enum Refusal {
    Divergence,
    Failure,
}

impl std::fmt::Display for Refusal {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str("the log-density is not finite")
    }
}

impl std::error::Error for Refusal {}

impl LogpError for Refusal {
    fn is_recoverable(&self) -> bool {
        *self == Self::Divergence
    }
}

impl HasDims for Density<'_> {
    fn dim_sizes(&self) -> HashMap<String, u64> {
        HashMap::from([("unconstrained_parameter".into(), self.dim as u64)])
    }
}

impl CpuLogpFunc for Density<'_> {
    type LogpError = Refusal;
    type ExpandedVector = Vec<f64>;
    type FlowParameters = ();

    fn dim(&self) -> usize {
        self.dim
    }

    fn logp(&mut self, position: &[f64], gradient: &mut [f64]) -> Result<f64, Refusal> {
        let height = (self.objective)(position, gradient).map_err(|error| {
            self.failure.set(Some(error));
            Refusal::Failure
        })?;
        if height.is_finite() { Ok(height) } else { Err(Refusal::Divergence) }
    }

    fn expand_vector<G: rand::Rng + ?Sized>(&mut self, _: &mut G, _: &[f64]) -> Result<Vec<f64>, CpuMathError> {
        Ok(Vec::new())
    }
}
