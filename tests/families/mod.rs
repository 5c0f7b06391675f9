//! One battery of tests, which each univariate family joins with one line of `list.rs`.

mod catalog;
mod data;
mod draws;
mod gradients;
mod hard_cases;
mod iterative;
pub mod reference;
mod reproducibility;
mod single;
mod whole_range;

use ndprob::autodiff::Var;
use ndprob::ndarray::ArrayD;
use ndprob::prelude::*;
use ndprob::{Float, Result};

pub type Build<T> = fn(&[ArrayD<T>]) -> Result<DynDistribution<'static, T>>;

/// One constructor of one family.
#[derive(Clone, Copy)]
pub struct Entry {
    /// The name in the reference tables.
    pub name: &'static str,
    arity: usize,
    thinning: usize,
    pub double: Build<f64>,
    pub single: Build<f32>,
    recorded: fn(&[Var<'_>]) -> Result<DynDistribution<'static>>,
}

pub fn rank_zero<T: Float>(params: &[f64]) -> Vec<ArrayD<T>> {
    params.iter().map(|&value| ArrayD::from_elem(vec![], T::narrow(value))).collect()
}

impl Entry {
    /// How many of `count` costly evaluations a test makes.
    pub fn few(self, count: usize) -> usize {
        count.div_ceil(self.thinning)
    }
    fn at(self, params: &[f64]) -> DynDistribution<'static> {
        (self.double)(&rank_zero(params)).unwrap_or_else(|error| panic!("{params:?}: {error}"))
    }

    /// A batch with one element for each set of parameters.
    fn batch(self, sets: &[Vec<f64>]) -> DynDistribution<'static> {
        (self.double)(&columns(sets)).unwrap()
    }
}

pub fn columns<T: Float>(sets: &[Vec<f64>]) -> Vec<ArrayD<T>> {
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

macro_rules! each_family {
    ($($module:ident: $family:ident::$constructor:ident($($index:literal)+) $(/ $thinning:literal)?,)+) => {
        pub const ENTRIES: &[Entry] = &[$($module::ENTRY),+];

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
                thinning: [$($thinning,)? 1][0],
                double: build,
                single: build,
                recorded: |params| Ok($family::$constructor($(params[$index]),+)?.into_dyn()),
            };

            each_family!(@tests
                reference::values_match_mpmath
                reference::quantiles_match_mpmath
                reference::moments_match_scipy
                reference::mode_has_the_greatest_density
                reference::f32_matches_f64
                draws::draws_follow_the_distribution
                draws::moments_match_the_draws
                data::descriptions_round_trip
                data::a_fit_is_at_least_as_likely_as_the_truth
                gradients::gradients_match_finite_differences
                gradients::gradients_hold_far_in_the_tails
                gradients::any_real_parameter_may_be_a_var
                single::one_number_at_a_time_gives_what_arrays_do
                gradients::pathwise_derivatives_match_the_quantiles
                reproducibility::results_ignore_threads_strides_and_shards
                reproducibility::scalar_parameters_score_as_arrays_do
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

include!("list.rs");
