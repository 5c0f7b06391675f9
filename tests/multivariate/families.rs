//! One line for each constructor: its case in the reference data, the kind of its values, how to build it, and the sum
//! of the squares of its first draws from `Key::new(1)`, each times its position.

use crate::support::{Case, Kind};
use ndprob::ndarray::ArrayD;
use ndprob::prelude::*;
use ndprob::{Float, Result};

macro_rules! families {
    ($($name:ident, $kind:ident, |$a:ident| $build:expr, $pinned:expr;)+) => {$(
        mod $name {
            use super::*;

            fn build<T: Float>(arguments: &[ArrayD<T>]) -> Result<DynDistribution<'static, T>> {
                let $a = |index: usize| arguments[index].clone();
                Ok($build?.into_dyn())
            }

            const CASE: Case = Case { name: stringify!($name), kind: Kind::$kind, build, build_single: build };

            families!(@tests battery::results_match_the_reference, battery::single_precision_agrees_with_double,
                battery::draws_follow_the_density_and_the_moments, battery::draws_depend_only_on_key_and_index,
                battery::batches_expand_slice_and_empty, battery::values_outside_the_support_have_no_density,
                gradients::gradients_match_finite_differences, gradients::sums_do_not_depend_on_threads);

            #[test]
            fn seeded_draws_are_pinned() -> Result<()> {
                crate::battery::seeded_draws_are_pinned(&CASE, $pinned)
            }
        }
    )+};
    (@tests $($module:ident::$test:ident),+) => {$(
        #[test]
        fn $test() -> Result<()> {
            crate::$module::$test(&CASE)
        }
    )+};
}

fn margins<T: Float>(a: impl Fn(usize) -> ArrayD<T>) -> Result<Vec<DynDistribution<'static, T>>> {
    Ok(vec![
        Exponential::new(a(1))?.into_dyn(),
        Normal::new(a(2), a(3))?.into_dyn(),
        Gamma::new(a(4), a(5))?.into_dyn(),
    ])
}

families! {
    categorical, Discrete, |a| Categorical::new(a(0)), 3029.0;
    categorical_logits, Discrete, |a| Categorical::from_logits(a(0)), 3029.0;
    ordered_logistic, Discrete, |a| OrderedLogistic::new(a(0), a(1)), 224.0;
    one_hot, Discrete, |a| OneHotCategorical::new(a(0)), 379.0;
    multinomial, Discrete, |a| Multinomial::new(a(0), a(1)), 241460.0;
    multinomial_logits, Discrete, |a| Multinomial::from_logits(a(0), a(1)), 241460.0;
    dirichlet_multinomial, Discrete, |a| DirichletMultinomial::new(a(0), a(1)), 319609.0;
    dirichlet, Simplex, |a| Dirichlet::new(a(0)), 180.3978331633349;
    relaxed, Simplex, |a| RelaxedOneHotCategorical::new(a(0), a(1)), 226.6141852065826;
    relaxed_logits, Simplex, |a| RelaxedOneHotCategorical::from_logits(a(0), a(1)), 226.61418520658253;
    logistic_normal, Simplex, |a| LogisticNormal::new(a(0), a(1)), 149.23859689165832;
    normal, Free, |a| MultivariateNormal::new(a(0), a(1)), 6225.761056164697;
    normal_cholesky, Free, |a| MultivariateNormal::from_cholesky(a(0), a(1)), 6631.895346894937;
    normal_precision, Free, |a| MultivariateNormal::from_precision(a(0), a(1)), 6631.895346894936;
    low_rank, Free, |a| LowRankMultivariateNormal::new(a(0), a(1), a(2)), 7213.267940389823;
    student_t, Free, |a| MultivariateStudentT::new(a(0), a(1), a(2)), 7359.840267322319;
    wishart, Symmetric, |a| Wishart::new(a(0), a(1)), 3023695.699010678;
    inverse_wishart, Symmetric, |a| InverseWishart::from_cholesky(a(0), a(1)), 52.73856540164438;
    lkj, UnitRows, |a| LKJCholesky::new(4, a(0)), 8135.830767159574;
    gaussian_copula, Free, |a| GaussianCopula::new(a(0)), 400.6335698066623;
    student_t_copula, Free, |a| StudentTCopula::new(a(0), a(1)), 396.35024039394364;
    joint, Free, |a| GaussianCopula::new(a(0))?.with_margins(margins(a)?), 7607.12201764585;
}
