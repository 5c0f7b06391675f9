//! Univariate families whose tails need a series, a continued fraction or a sum.

mod beta;
mod gamma;
mod poisson;
mod student_t;

pub use beta::Beta;
pub use gamma::Gamma;
pub use poisson::Poisson;
pub use student_t::StudentT;
