//! Quantile searches, quadrature and entropies.

mod entropy;
mod quadrature;
mod quantile;
#[cfg(test)]
mod tests;

pub(crate) use entropy::{discrete_entropy, partial_entropy};
pub(crate) use quadrature::{expectation, gauss_legendre};
pub(crate) use quantile::{continuous_quantile, discrete_quantile};
