//! Families with an event axis. Each joins the battery with one line in `families.rs`.

mod battery;
mod categorical;
mod errors;
mod extremes;
pub mod families;
mod fields;
mod from_data;
mod gradients;
mod normal;
mod support;
mod widths;
