//! Broadcasting, threads and reductions for kernels that take one event at a time.
//!
//! Kernels see rows of `f64` whatever the element type is, so each is compiled once and `f32` loses nothing to it.

mod block;
mod gradient;
mod job;
mod rows;

pub(crate) use block::Block;
pub(crate) use gradient::{add, add_each, pulled_back};
pub(crate) use job::{Job, tabulate};
pub(crate) use rows::{Lines, Rows, Table, batch_axes};
