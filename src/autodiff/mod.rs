//! Gradients of your own code, by reverse-mode automatic differentiation.
//!
//! A [`Tape`] makes [`Var`]s from arrays. Arithmetic on them broadcasts, and every distribution and transform takes them
//! through the constructor that it already has.
//!
//! ```
//! use ndprob::autodiff::Tape;
//! use ndprob::prelude::*;
//!
//! let tape = Tape::new();
//! let (loc, log_scale) = (tape.var([0.0, 1.0])?, tape.var(0.0)?);
//! let loss = -tape.log_prob(&Normal::new(loc, log_scale.exp())?, [2.0, 1.0])?.sum();
//! let gradients = tape.gradient(loss)?;
//! assert_eq!(gradients.get(loc)?.as_slice(), Some(&[-2.0, 0.0][..]));
//! assert_eq!(gradients.get(log_scale)?.item()?, -2.0);
//! # Ok::<(), ndprob::Error>(())
//! ```

mod check;
mod custom;
mod distributions;
mod functions;
mod matrices;
mod operators;
mod reductions;
mod shapes;
mod tape;
mod var;

pub use check::check_gradient;
pub use custom::Operation;
pub use tape::{Gradients, Tape};
pub use var::Var;
