//! One file of mathematics for each family, and the catalogue that lists them.

mod catalog;
pub(crate) mod continuous;
pub(crate) mod discrete;
pub(crate) mod from_data;
pub(crate) mod multivariate;
pub(crate) mod parts;
pub(crate) mod series;

pub use catalog::all;

pub(crate) use crate::kernel::{Family, Moments, Source, Summary, rescue};
pub(crate) use parts::{chance::Chance, placement::Placement};
