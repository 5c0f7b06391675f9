//! Families whose draw is a vector or a matrix, or whose parameters are.

pub(crate) mod categorical;
mod conditional;
pub(crate) mod copula;
pub(crate) mod dirichlet;
pub(crate) mod dirichlet_multinomial;
pub(crate) mod joint;
pub(crate) mod lkj;
pub(crate) mod logistic_normal;
pub(crate) mod low_rank;
pub(crate) mod multinomial;
pub(crate) mod normal;
pub(crate) mod one_hot;
pub(crate) mod ordered_logistic;
pub(crate) mod relaxed;
pub(crate) mod student_t;
pub(crate) mod wishart;
