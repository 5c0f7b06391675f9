//! Runs the steps of a tile over a whole call.
//!
//! A [`Plan`] names a job's shape and its inputs. Preparing it decides how long a tile is, how each input is read, and
//! which tables are worth computing first. Running it hands each tile to a [`Stage`], and then writes the results, or sums
//! them with their gradients. A run takes its memory from an arena, so that memory does not grow with the data.

mod by_rows;
mod checks;
mod element;
mod feed;
#[allow(missing_docs, reason = "public only for the macros")]
mod rebatch;
mod run;
mod slot;
mod tables;
#[cfg(test)]
mod tests;

pub(crate) use checks::{check_slots, first_marked, is_recorded};
pub(crate) use element::Element;
pub use rebatch::Rebatch;
pub(crate) use run::{Gradients, seed};
pub use slot::Slot;
pub(crate) use slot::{Content, Derive, Parameter, Table, batch_of, distinct, join_axes, joint_batch};

use crate::Result;
use crate::column::{Column, Tape};
use crate::engine::Operand;
use crate::simd::TILE;

/// About how many numbers a tile's column holds if its events are wide. A dozen such fit the second-level cache.
const NUMBERS: usize = 4096;
/// About the most nanoseconds that a tile takes, unless its events are very slow.
const TILE_COST: usize = 32_768;

/// Some neighbouring events of a job.
#[derive(Clone, Copy)]
pub(crate) struct Tile<'t> {
    pub tape: &'t Tape<'t>,
    pub slots: &'t [Column<'t>],
    pub arguments: &'t [Column<'t>],
    /// The position of the first event in the job.
    pub first: usize,
    pub rows: usize,
}

/// What is computed for each tile.
pub(crate) type Stage<'s> = dyn for<'t> Fn(Tile<'t>) -> Result<Column<'t>> + Sync + 's;

/// A [`Stage`] that a tape can keep.
pub(crate) type KeptStage = std::sync::Arc<dyn for<'t> Fn(Tile<'t>) -> Result<Column<'t>> + Send + Sync>;

/// Gives a closure the signature of a stage.
pub(crate) fn stage<F: for<'t> Fn(Tile<'t>) -> Result<Column<'t>>>(steps: F) -> F {
    steps
}

/// An input that belongs to the call and not to the distribution, such as the value that is scored.
#[derive(Clone, Copy)]
pub(crate) struct Argument<'a, T> {
    pub operand: &'a Operand<'a, T>,
    /// Its own trailing axes that one event reads.
    pub event: &'a [usize],
}

/// What one event takes.
#[derive(Clone, Copy, Debug)]
pub struct Effort {
    /// The rough time in nanoseconds.
    pub(crate) cost: usize,
    /// About how many numbers each of its intermediate results holds.
    pub(crate) breadth: usize,
    /// Whether it may be refused. It is then tried before the caller's own array is written to.
    pub(crate) may_fail: bool,
}

impl Effort {
    /// The cost of an event that should be a tile by itself, such as a quadrature.
    pub(crate) const SLOW: usize = 100_000;

    pub(crate) const fn of(cost: usize) -> Self {
        Self { cost, breadth: 1, may_fail: false }
    }

    /// How many events make a tile.
    pub(crate) fn tile_len(self) -> usize {
        // Panels and vector loops want a few dozen events, unless that would take too much memory.
        let least = ((1 << 16) / self.breadth.max(1)).clamp(1, 32);
        let wanted = (NUMBERS / self.breadth.max(1)).min(TILE_COST / self.cost.max(1)).min(TILE);
        if self.cost >= Self::SLOW { 1 } else { (wanted / 32 * 32).max(least) }
    }

    /// How many tiles may run as one, up to `most`. Setting a tile up takes as long as several hundred of the cheapest
    /// events, and longer still if their arrays are in memory.
    fn tiles_at_once(self, most: usize) -> usize {
        if self.breadth == 1 { (TILE_COST / TILE / self.cost.max(1)).clamp(1, most) } else { 1 }
    }

    /// For `count` such events as one.
    pub(crate) fn times(self, count: usize) -> Self {
        let cost = self.cost.saturating_mul(count).clamp(1, self.cost.max(Self::SLOW / 2));
        Self { cost, breadth: self.breadth.saturating_mul(count), ..self }
    }

    /// For this and then `other`.
    pub(crate) fn and(self, other: Self) -> Self {
        let cost = self.cost.saturating_add(other.cost).min(Self::SLOW);
        Self { cost, breadth: self.breadth.max(other.breadth), may_fail: self.may_fail || other.may_fail }
    }
}

/// A job. The inputs' batch axes must stretch to its shape.
#[derive(Clone, Copy)]
pub(crate) struct Plan<'p, T> {
    pub shape: &'p [usize],
    pub slots: &'p [Slot<'p, T>],
    pub arguments: &'p [Argument<'p, T>],
    pub effort: Effort,
    /// Tiles end where a position plus this is a multiple of their length, which lines them up with blocks of draws.
    pub phase: usize,
}

impl<'p, T> Plan<'p, T> {
    pub fn new(shape: &'p [usize], slots: &'p [Slot<'p, T>], arguments: &'p [Argument<'p, T>], effort: Effort) -> Self {
        Self { shape, slots, arguments, effort, phase: 0 }
    }
}
