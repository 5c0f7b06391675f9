//! One line for each constructor: its case in the reference data, the kind of its values, how to build it, and the sum
//! of the squares of its first draws from `Key::new(1)`, each times its position.

use crate::multivariate::support::{Case, Kind};
use ndprob::ndarray::ArrayD;
use ndprob::prelude::*;
use ndprob::{Float, Result};

macro_rules! families {
    ($($name:ident, $kind:ident, |$a:ident| $build:expr, $pinned:expr;)+) => {
        pub const CASES: &[Case] = &[$($name::CASE),+];

        $(mod $name {
            use super::*;

            fn build<T: Float>(arguments: &[ArrayD<T>]) -> Result<DynDistribution<'static, T>> {
                let $a = |index: usize| arguments[index].clone();
                Ok($build?.into_dyn())
            }

            pub const CASE: Case = Case { name: stringify!($name), kind: Kind::$kind, build, build_single: build };

            families!(@tests battery::results_match_the_reference, battery::single_precision_agrees_with_double,
                battery::draws_follow_the_density_and_the_moments, battery::draws_depend_only_on_key_and_index,
                battery::descriptions_round_trip, battery::batches_expand_slice_and_empty, battery::values_outside_the_support_have_no_density,
                gradients::gradients_match_finite_differences, gradients::sums_do_not_depend_on_threads);

            #[test]
            fn seeded_draws_are_pinned() -> Result<()> {
                crate::multivariate::battery::seeded_draws_are_pinned(&CASE, $pinned)
            }
        })+
    };
    (@tests $($module:ident::$test:ident),+) => {$(
        #[test]
        fn $test() -> Result<()> {
            crate::multivariate::$module::$test(&CASE)
        }
    )+};
}

const EDGES: &[[usize; 2]] = &[[0, 3], [3, 1], [1, 4], [4, 0], [2, 4], [3, 4], [4, 2]];

fn two_margins<T: Float>(a: impl Fn(usize) -> ArrayD<T>) -> Result<Vec<DynDistribution<'static, T>>> {
    Ok(vec![Exponential::new(a(1))?.into_dyn(), Normal::new(a(2), a(3))?.into_dyn()])
}

fn margins<T: Float>(a: impl Fn(usize) -> ArrayD<T>) -> Result<Vec<DynDistribution<'static, T>>> {
    Ok([two_margins(&a)?, vec![Gamma::new(a(4), a(5))?.into_dyn()]].concat())
}

families! {
    categorical, Discrete, |a| Categorical::new(a(0)), 3029.0;
    categorical_logits, Discrete, |a| Categorical::from_logits(a(0)), 3029.0;
    ordered_logistic, Discrete, |a| OrderedLogistic::new(a(0), a(1)), 224.0;
    one_hot, Discrete, |a| OneHotCategorical::new(a(0)), 379.0;
    multinomial, Discrete, |a| Multinomial::new(a(0), a(1)), 238677.0;
    multinomial_logits, Discrete, |a| Multinomial::from_logits(a(0), a(1)), 238677.0;
    dirichlet_multinomial, Discrete, |a| DirichletMultinomial::new(a(0), a(1)), 292973.0;
    dirichlet, Simplex, |a| Dirichlet::new(a(0)), 185.54941562236849;
    relaxed, Simplex, |a| RelaxedOneHotCategorical::new(a(0), a(1)), 244.81140686339728;
    relaxed_logits, Simplex, |a| RelaxedOneHotCategorical::from_logits(a(0), a(1)), 244.81140686339728;
    logistic_normal, Simplex, |a| LogisticNormal::new(a(0), a(1)), 146.15112357573832;
    normal, Free, |a| MultivariateNormal::new(a(0), a(1)), 8055.473543122828;
    normal_cholesky, Free, |a| MultivariateNormal::from_cholesky(a(0), a(1)), 7551.765698718022;
    normal_precision, Free, |a| MultivariateNormal::from_precision(a(0), a(1)), 7551.7656987180235;
    low_rank, Free, |a| LowRankMultivariateNormal::new(a(0), a(1), a(2)), 8083.206076523753;
    student_t, Free, |a| MultivariateStudentT::new(a(0), a(1), a(2)), 8520.156473376412;
    wishart, Symmetric, |a| Wishart::new(a(0), a(1)), 2929937.6237853398;
    inverse_wishart, Symmetric, |a| InverseWishart::from_cholesky(a(0), a(1)), 67.8587855682736;
    lkj, UnitRows, |a| LKJCholesky::new(4, a(0)), 8135.58219017599;
    gaussian_copula, Free, |a| GaussianCopula::new(a(0)), 317.87016666374086;
    student_t_copula, Free, |a| StudentTCopula::new(a(0), a(1)), 308.16418457101634;
    joint, Free, |a| GaussianCopula::new(a(0))?.with_margins(margins(a)?), 5102.773265110807;
    ordered_probit, Discrete, |a| OrderedProbit::new(a(0), a(1)), 237.0;
    poisson_binomial, Discrete, |a| PoissonBinomial::new(a(0)), 832.0;
    delta, Atoms, |a| Delta::new(a(0)), 270.0;
    empirical, Atoms, |a| Empirical::from_weights(a(0), a(1)), 1028.4375;
    histogram, Free, |a| Histogram::new(a(0), a(1)), 1015.6080319790308;
    kernel_density, Free, |a| KernelDensity::new(a(0), a(1)), 2072.355738120074;
    matrix_normal, Free, |a| MatrixNormal::new(a(0), a(1), a(2)), 13791.18626278677;
    normal_semidefinite, Free, |a| MultivariateNormal::from_semidefinite(a(0), a(1)), 9079.006176703635;
    zero_sum, Simplex, |a| ZeroSumNormal::new(a(0), 5), 6652.612854096033;
    field, Free, |a| ConditionalAutoregressive::new(a(0), a(1), a(2), EDGES), 6509.778638171438;
    intrinsic_field, Simplex, |a| ConditionalAutoregressive::intrinsic(5, a(0), EDGES), 1141.670346563299;
    von_mises_fisher, Unit, |a| VonMisesFisher::new(a(0), a(1)), 502.34240629750803;
    uniform_sphere, Unit, |_a| UniformSphere::new(4)?.expand(&[2]), 506.0560460902261;
    uniform_orthogonal, Discrete, |_a| UniformOrthogonal::new(3)?.expand(&[2]), 3431.999999999999;
    lkj_matrix, Correlation, |a| LKJ::new(3, a(0)), 4632.68611698273;
    urn, Discrete, |a| MultivariateHypergeometric::new(a(0), a(1)), 15966.0;
    plackett_luce, Discrete, |a| PlackettLuce::new(a(0)), 7007.0;
    clayton, Free, |a| ClaytonCopula::new(4, a(0)), 663.0715530909627;
    gumbel, Free, |a| GumbelCopula::new(4, a(0)), 549.4168160899981;
    frank, Free, |a| FrankCopula::new(4, a(0)), 653.6310655548496;
    frank_opposed, Free, |a| FrankCopula::new(2, a(0)), 186.18443609592134;
    frank_joint, Free, |a| FrankCopula::new(2, a(0))?.with_margins(two_margins(a)?), 2000.717484869376;
}
