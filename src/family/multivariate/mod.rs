//! Families whose draw is a vector or a matrix, or whose parameters are.

mod bartlett;
mod categorical;
mod choose;
mod classes;
mod copula;
mod dirichlet;
mod dirichlet_multinomial;
mod edges;
mod factor;
mod gamma_steps;
mod given;
mod joint;
mod lkj;
mod logistic_normal;
mod low_rank;
mod multinomial;
mod normal;
mod one_hot;
mod ordered_logistic;
mod relaxed;
mod student_t;
mod weights;
mod wishart;

pub use categorical::Categorical;
pub use copula::{GaussianCopula, StudentTCopula};
pub use dirichlet::Dirichlet;
pub use dirichlet_multinomial::DirichletMultinomial;
pub use joint::Joint;
pub use lkj::LKJCholesky;
pub use logistic_normal::LogisticNormal;
pub use low_rank::LowRankMultivariateNormal;
pub use multinomial::Multinomial;
pub use normal::MultivariateNormal;
pub use one_hot::OneHotCategorical;
pub use ordered_logistic::OrderedLogistic;
pub use relaxed::RelaxedOneHotCategorical;
pub use student_t::MultivariateStudentT;
pub use wishart::{InverseWishart, Wishart};

#[cfg(doctest)]
#[doc = include_str!("../../../docs/multivariate.md")]
struct Manual;
