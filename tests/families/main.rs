//! One battery of tests, which each univariate family joins with one line.

mod draws;
mod gradients;
mod hard_cases;
mod reference;
mod reproducibility;
mod whole_range;

use ndprob::ndarray::ArrayD;
use ndprob::prelude::*;
use ndprob::{Float, Result};

type Build<T> = fn(&[ArrayD<T>]) -> Result<DynDistribution<'static, T>>;

/// One constructor of one family.
#[derive(Clone, Copy)]
struct Entry {
    /// The name in the reference tables.
    name: &'static str,
    arity: usize,
    double: Build<f64>,
    single: Build<f32>,
}

fn rank_zero<T: Float>(params: &[f64]) -> Vec<ArrayD<T>> {
    params.iter().map(|&value| ArrayD::from_elem(vec![], T::narrow(value))).collect()
}

impl Entry {
    fn at(self, params: &[f64]) -> DynDistribution<'static> {
        (self.double)(&rank_zero(params)).unwrap_or_else(|error| panic!("{params:?}: {error}"))
    }

    /// A batch with one element for each set of parameters.
    fn batch(self, sets: &[Vec<f64>]) -> DynDistribution<'static> {
        (self.double)(&columns(sets)).unwrap()
    }
}

fn columns<T: Float>(sets: &[Vec<f64>]) -> Vec<ArrayD<T>> {
    (0..sets[0].len()).map(|i| ArrayD::from_shape_fn(vec![sets.len()], |at| T::narrow(sets[at[0]][i]))).collect()
}

fn one<T: Copy>(result: Result<ArrayD<T>>) -> T {
    result.and_then(|array| array.item()).unwrap()
}

fn is_discrete<T: Float>(d: &DynDistribution<'_, T>) -> bool {
    d.support().unwrap().is_discrete()
}

fn bounds<T: Float>(d: &DynDistribution<'_, T>) -> [T; 2] {
    d.support().unwrap().bounds().unwrap().map(|bound| bound.item().unwrap())
}

macro_rules! battery {
    ($($module:ident: $family:ident::$constructor:ident($($index:literal)+),)+) => {
        const ALL: &[Entry] = &[$($module::ENTRY),+];

        $(mod $module {
            use super::*;

            fn build<T: Float>(params: &[ArrayD<T>]) -> Result<DynDistribution<'static, T>> {
                Ok($family::$constructor($(params[$index].clone()),+)?.into_dyn())
            }

            pub const ENTRY: Entry = Entry {
                name: match stringify!($constructor).as_bytes() {
                    b"new" => stringify!($family),
                    _ => concat!(stringify!($family), "::", stringify!($constructor)),
                },
                arity: [$($index),+].len(),
                double: build,
                single: build,
            };

            battery!(@tests
                reference::values_match_mpmath
                reference::quantiles_match_mpmath
                reference::moments_match_scipy
                reference::mode_has_the_greatest_density
                reference::f32_matches_f64
                draws::draws_follow_the_distribution
                draws::moments_match_the_draws
                gradients::gradients_match_finite_differences
                gradients::pathwise_derivatives_match_the_quantiles
                reproducibility::results_ignore_threads_strides_and_shards
                reproducibility::seeded_draws_are_pinned
                whole_range::no_valid_input_misbehaves
            );
        })+
    };
    (@tests $($module:ident::$test:ident)+) => {$(
        #[test]
        fn $test() {
            $module::$test(ENTRY);
        }
    )+};
}

battery! {
    bernoulli: Bernoulli::new(0),
    bernoulli_from_logits: Bernoulli::from_logits(0),
    beta: Beta::new(0 1),
    beta_binomial: BetaBinomial::new(0 1 2),
    beta_from_mean: Beta::from_mean(0 1),
    binomial: Binomial::new(0 1),
    binomial_from_logits: Binomial::from_logits(0 1),
    cauchy: Cauchy::new(0 1),
    chi2: Chi2::new(0),
    continuous_bernoulli: ContinuousBernoulli::new(0),
    continuous_bernoulli_from_logits: ContinuousBernoulli::from_logits(0),
    discrete_uniform: DiscreteUniform::new(0 1),
    exponential: Exponential::new(0),
    fisher_snedecor: FisherSnedecor::new(0 1),
    gamma: Gamma::new(0 1),
    gamma_from_scale: Gamma::from_scale(0 1),
    generalized_extreme_value: GeneralizedExtremeValue::new(0 1 2),
    generalized_pareto: GeneralizedPareto::new(0 1 2),
    geometric: Geometric::new(0),
    geometric_from_logits: Geometric::from_logits(0),
    gumbel: Gumbel::new(0 1),
    half_cauchy: HalfCauchy::new(0),
    half_normal: HalfNormal::new(0),
    hypergeometric: Hypergeometric::new(0 1 2),
    inverse_gamma: InverseGamma::new(0 1),
    inverse_gaussian: InverseGaussian::new(0 1),
    kumaraswamy: Kumaraswamy::new(0 1),
    laplace: Laplace::new(0 1),
    log_logistic: LogLogistic::new(0 1),
    log_normal: LogNormal::new(0 1),
    log_uniform: LogUniform::new(0 1),
    logistic: Logistic::new(0 1),
    negative_binomial: NegativeBinomial::new(0 1),
    negative_binomial_from_logits: NegativeBinomial::from_logits(0 1),
    negative_binomial_from_mean: NegativeBinomial::from_mean(0 1),
    normal: Normal::new(0 1),
    pareto: Pareto::new(0 1),
    poisson: Poisson::new(0),
    poisson_from_log_rate: Poisson::from_log_rate(0),
    rayleigh: Rayleigh::new(0),
    relaxed_bernoulli: RelaxedBernoulli::new(0 1),
    relaxed_bernoulli_from_logits: RelaxedBernoulli::from_logits(0 1),
    skew_normal: SkewNormal::new(0 1 2),
    student_t: StudentT::new(0 1 2),
    triangular: Triangular::new(0 1 2),
    uniform: Uniform::new(0 1),
    von_mises: VonMises::new(0 1),
    weibull: Weibull::new(0 1),
}
