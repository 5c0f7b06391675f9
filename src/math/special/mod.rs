//! Special functions beyond the elementary ones.

mod bessel;
mod coefficients;
mod gamma;

pub(crate) use bessel::{bessel_ratio, ln_bessel_i0e};
pub(crate) use gamma::{
    digamma, digamma_positive, ln_beta, ln_gamma, ln_gamma_1p, ln_gamma_positive, ln_minus_digamma, trigamma,
    trigamma_positive,
};
