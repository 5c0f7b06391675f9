//! The one list of the families. The crate's exports, its tests and the check of the manual's table come from it.

/// Calls a macro with each folder of families, and each family's file and type.
#[doc(hidden)]
#[macro_export]
macro_rules! __catalog {
    ($then:ident) => {
        $then! {
            continuous: [
                asymmetric_laplace::AsymmetricLaplace, beta::Beta, beta_prime::BetaPrime,
                birnbaum_saunders::BirnbaumSaunders, burr::Burr, cauchy::Cauchy, chi2::Chi2, chi::Chi,
                continuous_bernoulli::ContinuousBernoulli, dagum::Dagum, exponential::Exponential,
                exponentially_modified_normal::ExponentiallyModifiedNormal, fisher_snedecor::FisherSnedecor,
                folded_normal::FoldedNormal, frechet::Frechet, gamma::Gamma,
                generalized_extreme_value::GeneralizedExtremeValue, generalized_gamma::GeneralizedGamma,
                generalized_inverse_gaussian::GeneralizedInverseGaussian, generalized_normal::GeneralizedNormal,
                generalized_pareto::GeneralizedPareto, gompertz::Gompertz, gumbel::Gumbel, half_cauchy::HalfCauchy,
                half_normal::HalfNormal, half_student_t::HalfStudentT, inverse_gamma::InverseGamma,
                inverse_gaussian::InverseGaussian, johnson_sb::JohnsonSB, johnson_su::JohnsonSU,
                kumaraswamy::Kumaraswamy, laplace::Laplace, levy::Levy, log_logistic::LogLogistic,
                log_normal::LogNormal, log_uniform::LogUniform, logistic::Logistic, logit_normal::LogitNormal,
                lomax::Lomax, maxwell::Maxwell, nakagami::Nakagami, noncentral_beta::NoncentralBeta,
                noncentral_chi2::NoncentralChi2, noncentral_f::NoncentralF, noncentral_t::NoncentralT, normal::Normal,
                normal_inverse_gaussian::NormalInverseGaussian, pareto::Pareto, pert::Pert, rayleigh::Rayleigh,
                relaxed_bernoulli::RelaxedBernoulli, rice::Rice, sinh_arcsinh::SinhArcsinh, skew_normal::SkewNormal,
                stable::Stable, student_t::StudentT, studentized_range::StudentizedRange, triangular::Triangular,
                truncated_normal::TruncatedNormal, tweedie::Tweedie, two_piece_student_t::TwoPieceStudentT,
                uniform::Uniform, von_mises::VonMises, weibull::Weibull, wrapped_cauchy::WrappedCauchy,
            ]
            discrete: [
                bernoulli::Bernoulli, beta_binomial::BetaBinomial, beta_negative_binomial::BetaNegativeBinomial,
                binomial::Binomial, conway_maxwell_poisson::ConwayMaxwellPoisson, discrete_laplace::DiscreteLaplace,
                discrete_uniform::DiscreteUniform, generalized_poisson::GeneralizedPoisson, geometric::Geometric,
                hypergeometric::Hypergeometric, log_series::LogSeries, negative_binomial::NegativeBinomial,
                negative_hypergeometric::NegativeHypergeometric, poisson::Poisson, skellam::Skellam, zeta::Zeta,
                zipf::Zipf,
            ]
            from_data: [
                delta::Delta, empirical::Empirical, histogram::Histogram, kernel_density::KernelDensity,
                poisson_binomial::PoissonBinomial,
            ]
            multivariate: [
                archimedean::ClaytonCopula, archimedean::FrankCopula, archimedean::GumbelCopula,
                categorical::Categorical, conditional_autoregressive::ConditionalAutoregressive, copula::GaussianCopula,
                copula::StudentTCopula, dirichlet::Dirichlet, dirichlet_multinomial::DirichletMultinomial, joint::Joint,
                lkj::LKJ, lkj::LKJCholesky, logistic_normal::LogisticNormal, low_rank::LowRankMultivariateNormal,
                matrix_normal::MatrixNormal, multinomial::Multinomial,
                multivariate_hypergeometric::MultivariateHypergeometric, normal::MultivariateNormal,
                one_hot::OneHotCategorical, ordered::OrderedLogistic, ordered::OrderedProbit,
                plackett_luce::PlackettLuce, relaxed::RelaxedOneHotCategorical, student_t::MultivariateStudentT,
                uniform_direction::UniformOrthogonal, uniform_direction::UniformSphere,
                von_mises_fisher::VonMisesFisher, wishart::InverseWishart, wishart::Wishart, zero_sum::ZeroSumNormal,
            ]
            series: [
                autoregressive::Autoregressive, random_walk::GaussianRandomWalk, state_space::LinearGaussianStateSpace,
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
