//! The one place that broadcasts, strides, tiles, threads and allocates.
//!
//! A job is a row-major walk over one shape. It is cut into ranges for threads, and each range into tiles:
//!
//! - [`Input`] is a strided array of any element type, and [`Operand`] is what a user's argument becomes.
//! - [`Reader`] and [`for_tiles`] stretch inputs to the job's shape and hand out contiguous tiles.
//! - [`Target`] takes the results, in a new array or the caller's; [`map`] is the usual pairing of the two.
//! - [`accumulate`] sums results along any axes, in an order that depends on the shapes alone.
//! - [`Arena`] lends the memory for one tile's intermediate results.
//!
//! A `cost` is the rough time per element in nanoseconds. It decides when threads are worth starting.

mod alloc;
mod arena;
mod check;
mod convert;
mod fresh;
mod gather;
mod input;
mod layout;
mod ledger;
mod operand;
mod panel;
mod read;
mod recorded;
mod reduce;
mod scatter;
mod threads;
mod walk;
mod write;

pub use convert::{IntoOperand, Operands, Simple};
pub use operand::Operand;

pub(crate) use alloc::{filled, filled_vec, on_cache_line, reserve};
pub(crate) use arena::Arena;
pub(crate) use check::{check_each, first_misfit};
pub(crate) use convert::{Element, Sealed};
pub(crate) use fresh::with_fresh;
pub(crate) use input::{Input, strided_view};
pub(crate) use layout::{add_each, add_rows, add_totals};
pub(crate) use ledger::Ledger;
pub(crate) use panel::Depth;
pub(crate) use read::{Reader, Row, Scratch, for_tiles};
pub(crate) use recorded::{Check, Recorded, Vigil, check_or_defer, lost_gradient};
pub(crate) use reduce::{Adder, Destination, Sink, Sums, accumulate, sum_to};
pub(crate) use threads::{alone, for_ranges, is_parallel, join, thread_count, try_chunks};
pub(crate) use walk::row_major;
pub(crate) use write::{Target, Writer, collect, map, map_tiles, noise_array, to_owned};
