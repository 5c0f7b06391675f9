//! Laws that any nesting of wrappers and transforms must obey, tried on generated ones. The generator is seeded.

mod events;
mod nesting;
mod scalars;

use ndprob::Float;
use ndprob::ndarray::ArrayD;
use proptest::prelude::*;
use proptest::test_runner::{Config, RngAlgorithm, TestRng, TestRunner};

type Verdict = Result<(), TestCaseError>;

/// `PROPTEST_CASES` asks for a longer search.
fn for_all<S: Strategy>(cases: u32, strategy: S, law: impl Fn(S::Value) -> Verdict) {
    let cases = std::env::var("PROPTEST_CASES").map_or(cases, |text| text.parse().unwrap());
    let config = Config { cases, failure_persistence: None, max_shrink_iters: 60, ..Config::default() };
    if let Err(failure) =
        TestRunner::new_with_rng(config, TestRng::deterministic_rng(RngAlgorithm::ChaCha)).run(&strategy, law)
    {
        panic!("{failure}");
    }
}

fn numbers<T: Float>(result: ndprob::Result<ArrayD<T>>) -> Result<Vec<f64>, TestCaseError> {
    Ok(result?.iter().map(|value| value.widen()).collect())
}

/// Checks each slope against a central difference of `total`. An input that is a whole number is left alone.
fn agrees_with_differences(
    what: &str,
    (inputs, slopes): (&[ArrayD<f64>], Vec<Option<ArrayD<f64>>>),
    total: &dyn Fn(&[ArrayD<f64>]) -> ndprob::Result<f64>,
) -> Verdict {
    for (which, slope) in slopes.iter().enumerate().filter_map(|(which, slope)| Some((which, slope.as_ref()?))) {
        for (at, (&found, &input)) in
            slope.iter().zip(&inputs[which]).enumerate().filter(|(_, (_, input))| input.is_finite())
        {
            let moved = |step: f64| {
                let mut inputs = inputs.to_vec();
                *inputs[which].iter_mut().nth(at).unwrap() += step;
                total(&inputs)
            };
            let difference = |step: f64| Ok::<_, ndprob::Error>((moved(step)? - moved(-step)?) / (2.0 * step));
            // Where two steps disagree, a kink is near or digits are lacking, and a difference proves nothing.
            let step = 1e-5 * input.abs().max(1e-3);
            let (Ok(expected), Ok(coarse)) = (difference(step), difference(3.0 * step)) else { continue };
            let tolerance = 1e-4 * (1.0 + expected.abs());
            if (expected - coarse).abs() < tolerance / 10.0 && (found - expected).abs() > tolerance {
                // Right on a kink, as where a bound lies on an atom, the slope is that of either side.
                let sides = [(moved(step)? - moved(0.0)?) / step, (moved(0.0)? - moved(-step)?) / step];
                prop_assert!(
                    sides.iter().any(|side| (found - side).abs() <= tolerance),
                    "{what}: input {which}[{at}] has slope {found}, not {expected}"
                );
            }
        }
    }
    Ok(())
}

/// A gradient's slopes in the order of `params`, with none for a whole-number parameter.
fn in_order(params: &[(String, ndprob::Shape)], gradient: &ndprob::Gradient) -> Vec<Option<ArrayD<f64>>> {
    params.iter().map(|(name, _)| gradient.param(name).ok().map(|slope| slope.to_owned())).collect()
}
