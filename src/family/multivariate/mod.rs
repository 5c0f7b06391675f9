//! Families whose draw is a vector or a matrix, or whose parameters are.

pub(crate) mod archimedean;
pub(crate) mod categorical;
mod conditional;
pub(crate) mod conditional_autoregressive;
pub(crate) mod copula;
pub(crate) mod dirichlet;
pub(crate) mod dirichlet_multinomial;
pub(crate) mod joint;
mod likeliest;
pub(crate) mod lkj;
pub(crate) mod logistic_normal;
pub(crate) mod low_rank;
pub(crate) mod matrix_normal;
pub(crate) mod multinomial;
pub(crate) mod multivariate_hypergeometric;
pub(crate) mod normal;
pub(crate) mod one_hot;
pub(crate) mod ordered;
pub(crate) mod plackett_luce;
pub(crate) mod relaxed;
mod semidefinite;
pub(crate) mod student_t;
pub(crate) mod uniform_direction;
pub(crate) mod von_mises_fisher;
pub(crate) mod wishart;
pub(crate) mod zero_sum;
