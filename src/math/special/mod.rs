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
mod lanes;
mod normal_window;
mod owen;
mod scalar;
mod series;
mod tail;
#[cfg(test)]
mod tests;
mod uniform;
mod von_mises;
mod whole_shapes;
mod zeta;

pub(crate) use bessel::{bessel_ratio, ln_bessel_i0e, ln_bessel_k1e};
pub(crate) use bisect::{first_float, middle_float};
pub(crate) use coefficients::LEGENDRE;
pub(crate) use cross_ratio::{LEAST_MARGIN, cross_ratio_tails};
pub use gamma::{digamma, ln_beta, ln_gamma};
pub(crate) use gamma::{gamma_entropy, ln_gamma_1p, ln_minus_digamma, trigamma};
pub use incomplete::{incomplete_beta, incomplete_gamma};
pub(crate) use incomplete_beta::{beta_log_density, beta_tails};
pub(crate) use incomplete_gamma::{gamma_tails, log_density as gamma_log_density};
pub(crate) use inverse::{beta_quantile, gamma_quantile};
pub(crate) use lanes::{GROUP, Lanes, Sloped, Standard, Standardized, Variables, for_groups, many_and_few};
pub(crate) use normal_window::{erfcx_decline, ln_mass_over_density, ln_normal_mass, plain_normal_sf, short_mean};
pub(crate) use owen::skew_normal_tails;
pub(crate) use scalar::{in_scalar_code, through_scalar};
pub(crate) use series::is_negligible;
pub(crate) use von_mises::von_mises_tail;
pub(crate) use zeta::ln_power_sum;
