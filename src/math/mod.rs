//! Scalar mathematics over [`Real`], for writing a family of your own.
//!
//! These functions have no branch that stops a loop from vectorising, carry derivatives, and give the same bits on
//! every machine. The methods of `f64` with the same names do none of that.
//!
//! Stated errors are measured against mpmath, in `f32` and `f64`. An ulp is the type's epsilon times the value.

mod basic;
mod coefficients;
pub(crate) mod dual;
mod erf;
mod exp;
mod hyperbolic;
mod lane;
mod log;
mod polynomial;
pub(crate) mod real;
pub(crate) mod special;
mod stirling;
mod tails;
pub(crate) mod taped;
mod trig;

pub use basic::{abs, floor, max, min, one_minus, recip, select, sqrt, square, weighted};
pub use erf::{erf, erfc, normal_quantile, normal_tails};
pub use exp::{exp, exp_m1, pow, sigmoid, softplus, tanh};
pub use log::{ln, ln_1m_exp, ln_1p, ln_add_exp, ln_ratio};
pub use real::Real;
pub use special::{digamma, incomplete_beta, incomplete_gamma, ln_beta, ln_gamma};
pub use tails::{Level, Tails};
pub use trig::{atan, sin_cos_pi};

pub(crate) use basic::{
    clamp, copy_sign, float_gap, indicator, is_finite, is_nan, is_normal, ln_bell, nan_unless, nan_unless_finite,
    p_ln_p, recip_sqrt, successor,
};
pub(crate) use dual::Dual;
pub(crate) use erf::{erfcx, erfcx_slope, half_normal_quantile};
pub(crate) use exp::{exp_m1_over, exp_of_negative};
pub(crate) use hyperbolic::{asinh, exp_excess, ln_cosh, sinh};
pub(crate) use lane::{Lane, LoneLane};
pub(crate) use log::{
    deviance, deviance_given, ln_1p_or_redo, ln_1p_over, ln_1p_ratio, ln_1p_shortfall, ln_1p_to_one, ln_normal,
    ln_of_tail, ln_or_redo, ln_ratio_or_redo,
};
pub(crate) use polynomial::polynomial;
pub(crate) use real::{Plain, Repr};
pub(crate) use stirling::{
    beta_peak, count_peak, gamma_peak, half_step_excess, ln_half_step, ln_inverse_beta_quickly, poisson_log_prob,
    share_deviance, stirling_remainder, table_deviance,
};
pub(crate) use tails::Side;
pub(crate) use trig::sin_cos_pi_small;

/// ln √(2π).
pub(crate) const LN_SQRT_2PI: f64 = 0.918_938_533_204_672_8;
/// The Euler–Mascheroni constant.
pub(crate) const EULER_GAMMA: f64 = 0.577_215_664_901_532_9;
/// ln π.
pub(crate) const LN_PI: f64 = 1.144_729_885_849_400_2;
