//! Quantile searches, quadrature and long sums.

mod quadrature;
mod quantile;
mod sum;
#[cfg(test)]
mod tests;

pub(crate) use quadrature::{expectation, gauss_legendre};
pub(crate) use quantile::{continuous_quantile, discrete_quantile};
pub(crate) use sum::{discrete_entropy, smooth_sum, sum_outward};
