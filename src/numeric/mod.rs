//! Quantile searches, quadrature and entropies.

mod bell;
mod damped;
mod entropy;
mod lanes;
mod quadrature;
mod quantile;
mod sinh_rule;
#[cfg(test)]
mod tests;

pub(crate) use bell::{
    Around, Bell, VAST, log_integral, log_integral_together, log_series, log_trapezoid, midpoint_correction, summit,
};
pub(crate) use damped::DampedWeights;
pub(crate) use entropy::{discrete_entropy, partial_entropy};
pub(crate) use lanes::{log_trapezoid_together, together};
pub(crate) use quadrature::{expectation, gauss_legendre};
pub(crate) use quantile::{continuous_quantile, discrete_quantile};
pub(crate) use sinh_rule::{log_bell_integral, sinh_rule};
