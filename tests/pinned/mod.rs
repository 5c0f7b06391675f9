//! A seed keeps its draws in later releases. The families' batteries pin theirs, and this pins every other sampler.

use ndprob::monte_carlo::{Resampling, Sobol, Weights, latin_hypercube, uniform_points};
use ndprob::ndarray::{ArrayRef, Dimension};
use ndprob::prelude::*;
use ndprob::{Result, tensor};

/// A sum that changes with the values and with their order.
fn digest<A: tensor::Element, D: Dimension>(draws: &ArrayRef<A, D>) -> Result<f64> {
    Ok(draws.astype::<f64>()?.iter().zip(1..).map(|(x, place)| x * x * f64::from(place)).sum())
}

#[test]
fn seeded_draws_keep_their_values() -> Result<()> {
    let (key, rng) = (Key::new(2026), || ndprob::rng(2026));
    let draws = |d: DynDistribution<'_>| digest(&d.sample_keyed(&[600], key)?);
    let (normal, halves) = (Normal::new([0.0, 3.0], 1.0)?, Categorical::new([0.4, 0.6])?);
    let list = vec![Normal::new(0.0, 1.0)?.into_dyn(), Gamma::new(2.0, 1.0)?.into_dyn()];
    let weights = Weights::from_log([0.0, -1.0, 0.5, -2.0, 1.0])?;
    let resampled = |scheme| digest(&weights.resample(scheme, 12, key)?);
    let pins = [
        ("Truncated", draws(Truncated::new(normal.clone(), -1.0, 4.0)?.into_dyn())?, 3224084.70345),
        ("Censored", draws(Censored::new(normal.clone(), -1.0, 4.0)?.into_dyn())?, 3665204.155285),
        ("ZeroInflated", draws(ZeroInflated::new(normal.clone(), 0.3)?.into_dyn())?, 2681252.172243),
        ("Independent", draws(Independent::new(normal.clone(), 1)?.into_dyn())?, 4021428.862615),
        ("Transformed", draws(Transformed::new(normal.clone(), Transform::tanh())?.into_dyn())?, 501937.0657493),
        ("Mixture", draws(Mixture::new(halves.clone(), normal)?.into_dyn())?, 1163664.979103),
        ("Mixture of a list", draws(Mixture::from_list(halves, list.clone())?.into_dyn())?, 751542.4587459),
        (
            "Joint",
            draws(GaussianCopula::new([[1.0, 0.5], [0.5, 1.0]])?.with_margins(list)?.into_dyn())?,
            2548326.908918,
        ),
        ("uniform_points", digest(&uniform_points(0..600, 2, key)?)?, 244223.6719276),
        ("latin_hypercube", digest(&latin_hypercube(50, 2, key)?)?, 1771.880731793),
        ("Sobol", digest(&Sobol::new(3)?.scrambled(key).points(0..50)?)?, 3813.791955795),
        ("systematic", resampled(Resampling::Systematic)?, 891.0),
        ("stratified", resampled(Resampling::Stratified)?, 935.0),
        ("residual", resampled(Resampling::Residual)?, 1014.0),
        ("multinomial", resampled(Resampling::Multinomial)?, 909.0),
        ("without replacement", digest(&weights.sample_without_replacement(4, key)?)?, 51.0),
        ("uniform", digest(&tensor::uniform(&[600], 0.0, 1.0, &mut rng())?)?, 58431.68970526),
        ("normal", digest(&tensor::normal(&[600], 0.0, 1.0, &mut rng())?)?, 180049.8720628),
        ("bernoulli", digest(&tensor::bernoulli(&[600], 0.3, &mut rng())?)?, 52844.0),
        ("permutation", digest(&tensor::permutation(600, &mut rng())?)?, 21494335281.0),
    ];
    let holds = |found: f64, pinned: f64| (found - pinned).abs() <= 1e-11 * pinned;
    let moved: Vec<_> = pins.iter().filter(|(_, found, pinned)| !holds(*found, *pinned)).collect();
    assert!(moved.is_empty(), "{moved:?}");
    Ok(())
}
