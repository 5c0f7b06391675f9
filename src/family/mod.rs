//! One file of mathematics for each distribution, and what they share.

mod chance;
pub(crate) mod closed;
mod declare;
mod domain;
#[allow(missing_docs, reason = "public only for the macro")]
pub(crate) mod elementwise;
pub(crate) mod iterative;
pub(crate) mod multivariate;
mod placement;
mod scalar;
mod source;
mod summary;

pub use domain::Domain;
pub use scalar::Family;
pub use source::Source;
pub use summary::{Moments, Summary};

pub(crate) use chance::Chance;
pub(crate) use placement::Placement;
pub(crate) use source::{Variates, rescue};
