//! A record of array operations, which gives gradients and can be replayed on new numbers.
//!
//! Every computed number has an address. A [`View`] is a shape and a list of addresses, so indexing, broadcasting and
//! stacking compute nothing. A [`Step`] reads views and writes the next addresses, a row at a time.
//!
//! - A tape runs each step as it is recorded, and later passes over them backwards.
//! - A model only records, and `compile` turns its steps into a [`Program`].
//!
//! Either way `tiles` runs the long steps, a tile at a time and on all threads. Everything here is `f64`.

mod assemble;
mod compile;
mod draws;
mod function;
mod guard;
mod linear;
mod machine;
mod places;
mod program;
mod pull;
mod record;
mod reverse;
mod rewrite;
mod schedule;
mod stages;
mod step;
mod tiles;
mod view;
mod whole;

pub(crate) use draws::{Draws, KeptDrawing, keyed_stage};
pub(crate) use function::{Arithmetic, Elementary, Function, function};
pub(crate) use guard::Guard;
pub(crate) use places::{Listing, Places, Run};
pub(crate) use program::{Program, Subsample, Workspace};
pub(crate) use record::{Graph, Selection, lock};
pub(crate) use stages::Handle;
pub(crate) use view::View;
pub(crate) use whole::{CumulativeSum, MatrixProduct, Whole};
