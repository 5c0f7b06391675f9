//! Broadcasting, threads and reductions for kernels that take one event at a time.
//!
//! Kernels see rows of `f64` whatever the element type is, so each is compiled once and `f32` loses nothing to it.

mod gradient;
mod job;
mod rows;

pub(crate) use gradient::{add, add_each, pulled_back};
pub(crate) use job::{Block, Job, tabulate};
pub(crate) use rows::{Rows, Table, batch_axes};
