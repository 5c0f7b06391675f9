//! Univariate families whose tails need a series, a continued fraction or a sum.

mod beta;
mod beta_binomial;
mod binomial;
mod chi2;
mod counts;
mod fisher_snedecor;
mod gamma;
mod hypergeometric;
mod inverse_gamma;
mod inverse_gaussian;
mod negative_binomial;
mod poisson;
mod skew_normal;
mod student_t;
mod von_mises;

pub use beta::Beta;
pub use beta_binomial::BetaBinomial;
pub use binomial::Binomial;
pub use chi2::Chi2;
pub use fisher_snedecor::FisherSnedecor;
pub use gamma::Gamma;
pub use hypergeometric::Hypergeometric;
pub use inverse_gamma::InverseGamma;
pub use inverse_gaussian::InverseGaussian;
pub use negative_binomial::NegativeBinomial;
pub use poisson::Poisson;
pub use skew_normal::SkewNormal;
pub use student_t::StudentT;
pub use von_mises::VonMises;

pub(crate) use gamma::half_of;
pub(crate) use student_t::standard_t;
