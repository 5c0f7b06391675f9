//! Families of one whole number.

pub(crate) mod bernoulli;
pub(crate) mod beta_binomial;
pub(crate) mod binomial;
pub(crate) mod discrete_uniform;
pub(crate) mod geometric;
pub(crate) mod hypergeometric;
pub(crate) mod negative_binomial;
pub(crate) mod poisson;
