//! Families of single numbers that data or a vector describes.

pub(crate) mod delta;
pub(crate) mod empirical;
pub(crate) mod histogram;
pub(crate) mod kernel_density;
pub(crate) mod poisson_binomial;
