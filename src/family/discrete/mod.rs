//! Families of one whole number.

pub(crate) mod bernoulli;
pub(crate) mod beta_binomial;
pub(crate) mod beta_negative_binomial;
pub(crate) mod binomial;
pub(crate) mod conway_maxwell_poisson;
pub(crate) mod discrete_laplace;
pub(crate) mod discrete_uniform;
pub(crate) mod generalized_poisson;
pub(crate) mod geometric;
pub(crate) mod hypergeometric;
pub(crate) mod log_series;
pub(crate) mod negative_binomial;
pub(crate) mod negative_hypergeometric;
pub(crate) mod poisson;
pub(crate) mod skellam;
pub(crate) mod zeta;
pub(crate) mod zipf;
