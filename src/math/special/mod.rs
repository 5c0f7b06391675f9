//! Special functions beyond the elementary ones.
//!
//! The errors that their comments state are checked against mpmath by this module's tests.

mod bessel;
mod bisect;
mod coefficients;
mod cross_ratio;
mod gamma;
mod incomplete;
mod incomplete_beta;
mod incomplete_gamma;
mod inverse;
mod owen;
mod scalar;
mod series;
mod tail;
#[cfg(test)]
mod tests;
mod uniform;
mod von_mises;
mod whole_shapes;

pub(crate) use bessel::{bessel_ratio, ln_bessel_i0e};
pub(crate) use bisect::{first_float, middle_float};
pub(crate) use coefficients::LEGENDRE;
pub(crate) use cross_ratio::{LEAST_MARGIN, cross_ratio_tails};
pub use gamma::{digamma, ln_beta, ln_gamma};
pub(crate) use gamma::{gamma_entropy, ln_gamma_1p, ln_minus_digamma, trigamma};
pub use incomplete::{incomplete_beta, incomplete_gamma};
pub(crate) use incomplete_beta::{beta_log_density, beta_tails};
pub(crate) use incomplete_gamma::gamma_tails;
pub(crate) use inverse::{beta_quantile, gamma_quantile};
pub(crate) use owen::skew_normal_tails;
pub(crate) use scalar::through_scalar;
pub(crate) use series::is_negligible;
pub(crate) use von_mises::von_mises_tail;
