//! Turns a family's mathematics into a [`Law`](crate::law::Law).
//!
//! A [`Family`] is formulas on one number. Each of its operations becomes a small table of kernels, built at compile time
//! for one constructor and float type, and the code that runs a table is shared by every family. An [`EventFamily`] is
//! steps on columns already, so it needs only its parameters found by name.

mod checks;
mod declaration;
mod declare;
mod density;
mod draw;
#[allow(missing_docs, reason = "public only for the macros")]
mod event_family;
mod event_law;
mod family;
#[allow(missing_docs, reason = "public only for the macros")]
mod form;
#[allow(missing_docs, reason = "public only for sealed traits")]
mod formulas;
#[allow(missing_docs, reason = "public only for the macros")]
mod layout;
#[allow(missing_docs, reason = "public only for the macros")]
mod leaf;
mod lone;
mod numeric;
mod separable;
mod short;
mod source;
mod statistics;
mod summary;
mod tails;
#[allow(missing_docs, reason = "public only for the macros")]
mod univariate;

pub use declaration::Declaration;
pub use event_family::{EventFamily, EventForm, Support};
pub use family::Family;
pub use form::{Declared, Form, MAX_PARAMETERS, OfScalars, Spec, Visitor};
pub use formulas::Formulas;
pub use layout::{Derived, Field, Inputs};
pub use source::Source;
pub use summary::{Moments, Summary};
pub use univariate::Univariate;

pub(crate) use declaration::fixed_slot;
pub(crate) use draw::sample_log_methods;
pub(crate) use event_law::{are_open_shares, kept_inside};
pub(crate) use formulas::{End, combinations};
pub(crate) use layout::{Layout, Variant};
pub(crate) use leaf::Leaf;
pub(crate) use numeric::numeric_moments;
pub(crate) use source::{Variates, rescue};
pub(crate) use univariate::batch_of;
