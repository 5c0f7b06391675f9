//! The one list of the families. The crate's exports, its tests and the check of the manual's table come from it.

/// Calls a macro with each folder of families, and each family's file and type.
#[doc(hidden)]
#[macro_export]
macro_rules! __catalog {
    ($then:ident) => {
        $then! {
            continuous: [
                beta::Beta, cauchy::Cauchy, chi2::Chi2, continuous_bernoulli::ContinuousBernoulli,
                exponential::Exponential, fisher_snedecor::FisherSnedecor, gamma::Gamma,
                generalized_extreme_value::GeneralizedExtremeValue, generalized_pareto::GeneralizedPareto,
                gumbel::Gumbel, half_cauchy::HalfCauchy, half_normal::HalfNormal, inverse_gamma::InverseGamma,
                inverse_gaussian::InverseGaussian, kumaraswamy::Kumaraswamy, laplace::Laplace,
                log_logistic::LogLogistic, log_normal::LogNormal, log_uniform::LogUniform, logistic::Logistic,
                normal::Normal, pareto::Pareto, rayleigh::Rayleigh, relaxed_bernoulli::RelaxedBernoulli,
                skew_normal::SkewNormal, student_t::StudentT, triangular::Triangular, uniform::Uniform,
                von_mises::VonMises, weibull::Weibull,
            ]
            discrete: [
                bernoulli::Bernoulli, beta_binomial::BetaBinomial, binomial::Binomial,
                discrete_uniform::DiscreteUniform, geometric::Geometric, hypergeometric::Hypergeometric,
                negative_binomial::NegativeBinomial, poisson::Poisson,
            ]
            multivariate: [
                categorical::Categorical, copula::GaussianCopula, copula::StudentTCopula, dirichlet::Dirichlet,
                dirichlet_multinomial::DirichletMultinomial, joint::Joint, lkj::LKJCholesky,
                logistic_normal::LogisticNormal, low_rank::LowRankMultivariateNormal, multinomial::Multinomial,
                normal::MultivariateNormal, one_hot::OneHotCategorical, ordered_logistic::OrderedLogistic,
                relaxed::RelaxedOneHotCategorical, student_t::MultivariateStudentT, wishart::InverseWishart,
                wishart::Wishart,
            ]
        }
    };
}

macro_rules! exports {
    ($($folder:ident: [$($file:ident::$name:ident,)+])+) => {
        /// Every family's type.
        pub mod all {
            $($(pub use crate::family::$folder::$file::$name;)+)+
        }
    };
}

__catalog!(exports);
