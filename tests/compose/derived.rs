//! Shifted atoms, hurdles, folds, bins, order statistics and compound sums, against closed forms.

use crate::assert_fails;
use ndprob::ndarray::{Array1, ArrayD};
use ndprob::prelude::*;
use ndprob::{ErrorKind, Result};
use std::f64::consts::{LN_2, PI};

#[track_caller]
fn near(found: Result<ArrayD<f64>>, expected: f64, tolerance: f64) {
    let found = found.unwrap().item().unwrap();
    assert!((found - expected).abs() <= tolerance * expected.abs(), "{found}, but expected {expected}");
}

#[test]
fn a_count_in_thousands_keeps_its_masses_at_the_numbers_that_people_write() -> Result<()> {
    let counts = Poisson::new(9.0)?;
    let d = Transformed::new(counts.clone(), Transform::affine(0.0, 0.001)?)?;
    for k in 0..40 {
        let written: f64 = format!("0.{k:03}").parse().unwrap();
        assert_eq!((d.log_prob(written)?, d.cdf(written)?), (counts.log_prob(k)?, counts.cdf(k)?), "{k}");
        assert_eq!(d.cdf(written.next_down())?, counts.cdf(k - 1)?, "{k}");
    }
    assert_eq!((d.prob(0.0095)?.item()?, d.entropy()?), (0.0, counts.entropy()?));
    near(d.variance(), 9e-6, 1e-15);
    // The quantile of a level that an atom reaches exactly is that atom.
    let falling = Transformed::new(Categorical::new([0.25, 0.5, 0.25])?, Transform::affine(0.0, -1.0)?)?;
    assert_eq!(
        falling.icdf([0.0, 0.25, 0.26, 0.75, 1.0])?.into_iter().collect::<Vec<f64>>(),
        [-2.0, -2.0, -1.0, -1.0, 0.0]
    );
    Ok(())
}

#[test]
fn an_insurance_layer_has_two_atoms_and_the_integral_of_the_tail_as_its_mean() -> Result<()> {
    let layer = Censored::new(Exponential::new(0.5)?, 1.1, 4.3)?;
    let paid = Transformed::new(layer, Transform::affine(-0.33, 0.3)?)?;
    let [least, most] = [0.0, 1.0].map(|level| paid.icdf(level).unwrap());
    near(paid.prob(&least), -(-0.55_f64).exp_m1(), 1e-14);
    near(paid.prob(&most), (-2.15_f64).exp(), 1e-14);
    near(paid.prob(0.27), 0.5 * (-1_f64).exp() / 0.3, 1e-14);
    near(paid.mean(), 0.6 * ((-0.55_f64).exp() - (-2.15_f64).exp()), 1e-12);
    Ok(())
}

#[test]
fn a_monotone_map_has_the_mode_of_its_own_density() -> Result<()> {
    for scale in [0.01, 1.0, 8.0] {
        near(Transformed::new(Normal::new(0.5, scale)?, Transform::exp())?.mode(), f64::exp(0.5 - scale * scale), 1e-7);
    }
    near(Transformed::new(Gamma::new(3.0, 2.0)?, Transform::power(-1.0)?)?.mode(), 0.5, 1e-7);
    assert_eq!(Transformed::new(Uniform::new(0.0, 1.0)?, Transform::exp())?.mode()?.item()?, 1.0);
    // This density has two peaks, and the higher solves logit(y) = loc + scale² (2y − 1).
    let y: f64 = Transformed::new(Normal::new(0.1, 2.0)?, Transform::sigmoid())?.mode()?.item()?;
    assert!(y > 0.9 && ((y / (1.0 - y)).ln() - 0.1 - 4.0 * (2.0 * y - 1.0)).abs() < 1e-6);
    Ok(())
}

#[test]
fn a_hurdle_gives_no_zeros_of_its_base() -> Result<()> {
    let d = Hurdle::new(Poisson::new(2.0)?, 0.3)?;
    let positive = 0.7 / -(-2_f64).exp_m1();
    near(d.prob(0), 0.3, 1e-15);
    near(d.prob(3), positive * (-2_f64).exp() * 8.0 / 6.0, 1e-14);
    near(d.mean(), positive * 2.0, 1e-12);
    assert_eq!(d.params().iter().map(|own| &*own.0).collect::<Vec<_>>(), ["base.rate", "probs"]);
    assert_fails(Hurdle::new(Uniform::new(-2.0, -1.0)?, 0.5), ErrorKind::InvalidParameter, "Hurdle");
    Ok(())
}

#[test]
fn a_folded_normal_is_right_near_zero_and_far_out() -> Result<()> {
    let d = Folded::new(Normal::new(0.0, 2.0)?)?;
    near(d.cdf(1e-200), 1e-200 / (2.0 * PI).sqrt(), 1e-12);
    near(d.log_sf(300.0), Normal::new(0.0, 2.0)?.log_sf(300.0)?.item()? + LN_2, 1e-14);
    near(d.mean(), (8.0 / PI).sqrt(), 1e-12);
    near(d.entropy(), 0.5 * (2.0 * PI).ln() + 0.5, 1e-12);
    let steps = Folded::new(DiscreteUniform::new(-1.0, 3.0)?)?;
    near(steps.prob(1), 2.0 * steps.prob(0)?.item()?, 1e-15);
    assert_eq!(steps.mode()?.item()?, 1.0);
    Ok(())
}

#[test]
fn whole_units_of_an_exponential_are_geometric() -> Result<()> {
    let (d, p) = (Discretized::new(Exponential::new(1e-7)?, 0.0, 2.0)?, -(-2e-7_f64).exp_m1());
    near(d.log_prob(5e9), p.ln() - 1000.0, 1e-12);
    near(d.mean(), 1.0 / p - 1.0, 1e-9);
    assert_eq!((d.icdf(0.5)?.item()?, d.mode()?.item()?), ((LN_2 / 2e-7).floor(), 0.0));
    let cuts = [-1.0, 0.5, 2.0];
    let (binned, ordered) = (Discretized::from_edges(Normal::new(0.3, 1.0)?, cuts)?, OrderedProbit::new(0.3, cuts)?);
    (0..4).for_each(|k| near(binned.prob(k), ordered.prob(k).unwrap().item().unwrap(), 1e-14));
    near(binned.variance(), ordered.variance()?.item()?, 1e-13);
    assert_eq!(Discretized::rounded(Uniform::new(-0.4, 0.4)?)?.sample_keyed(&[], Key::new(1))?.item()?, 0.0);
    assert_fails(
        Discretized::from_edges(Normal::new(0.0, 1.0)?, [0.0, 2.0, 1.0]),
        ErrorKind::InvalidParameter,
        "at index [2]",
    );
    assert_fails(Discretized::rounded(Poisson::new(1.0)?), ErrorKind::Unsupported, "continuous");
    Ok(())
}

#[test]
fn order_statistics_match_their_closed_forms_at_any_count() -> Result<()> {
    let least = OrderStatistic::minimum(Exponential::new(1.0)?, 1e12)?;
    near(least.log_prob(3e-12), 1e12_f64.ln() - 3.0, 1e-13);
    near(least.icdf(0.5), LN_2 * 1e-12, 1e-12);
    near(OrderStatistic::maximum(Normal::new(0.0, 1.0)?, 3)?.mean(), 1.5 / PI.sqrt(), 1e-12);
    let middle = OrderStatistic::new(Uniform::new(0.0, 1.0)?, 3, 7)?;
    near(middle.prob(0.2), 105.0 * 0.04 * 0.8_f64.powi(4), 1e-13);
    near(middle.mode(), 1.0 / 3.0, 1e-7);
    near(OrderStatistic::maximum(Empirical::new([1.5, 2.5, 4.0])?, 2)?.mean(), (1.5 + 7.5 + 20.0) / 9.0, 1e-13);
    // The least of geometric counts is geometric, and here each mass is a tiny share of its tail.
    let (wide, stay) = (OrderStatistic::minimum(Geometric::new(1e-10)?, 5)?, 5.0 * (-1e-10_f64).ln_1p());
    near(wide.log_prob(1e9), 1e9 * stay + (-stay.exp_m1()).ln(), 1e-13);
    assert_fails(
        OrderStatistic::new(Normal::new(0.0, 1.0)?, [1, 4], 3),
        ErrorKind::InvalidParameter,
        "rank at batch index [1]",
    );
    Ok(())
}

#[test]
fn a_compound_sum_is_within_its_stated_error() -> Result<()> {
    // A geometric number of exponential terms has an exponential tail.
    for p in [0.5, 0.01] {
        let d = Compound::new(Geometric::new(p)?, Exponential::new(2.0)?)?.with_grid(2048)?;
        let (x, error) = (Array1::linspace(0.0, 12.0 / p, 500), d.grid_error()?.item()?);
        let misses = d.sf(&x)? - x.mapv(|x: f64| (1.0 - p) * (-2.0 * p * x).exp());
        assert!(error < 2e-4 && misses.iter().all(|miss: &f64| miss.abs() <= error), "{p}: {error}");
        near(d.kurtosis(), ZeroInflated::new(Exponential::new(2.0 * p)?, p)?.kurtosis()?.item()?, 1e-12);
    }
    // A sum of n Lévy terms is a Lévy variable with n² times the scale, and has no mean.
    let heavy = Compound::new(Binomial::new(4.0, 1.0)?, Levy::new(0.0, 1.0)?)?.with_grid(1024)?;
    let (x, error) = (Array1::logspace(10.0, -1.0, 16.0, 200), heavy.grid_error()?.item()?);
    let misses = heavy.cdf(&x)? - Levy::new(0.0, 16.0)?.cdf(&x)?;
    assert!(error < 1e-2 && misses.iter().all(|miss: &f64| miss.abs() <= error), "{error}");
    let thinned = Compound::new(Poisson::new(50.0)?, Bernoulli::new(0.1)?)?.with_grid(64)?;
    near(thinned.prob(4), (-5_f64).exp() * 625.0 / 24.0, 1e-9);
    Ok(())
}

#[test]
fn compound_draws_depend_on_their_key_and_place_alone() -> Result<()> {
    let (d, key) = (Compound::new(Poisson::new([3.0, 40.0, 700.0])?, Gamma::new(2.0, 1.0)?)?, Key::new(4));
    let draws: ArrayD<f64> = d.sample_rows(0..4000, key)?;
    assert_eq!(d.sample_rows(1234..1240, key)?, draws.slice_axis(ndprob::ndarray::Axis(0), (1234..1240).into()));
    for z in ((draws - d.mean()?) / d.stddev()?).columns() {
        assert!(z.mean().unwrap().abs() < 0.06 && (z.var(1.0) - 1.0_f64).abs() < 0.1);
    }
    assert_fails(d.cdf(1.0), ErrorKind::Unsupported, "with_grid");
    assert_fails(
        Compound::new(Poisson::new(1e13)?, Gamma::new(2.0, 1.0)?)?.sample_keyed(&[], key),
        ErrorKind::TooLarge,
        "terms",
    );
    assert_fails(
        Compound::new(Poisson::new(1.0)?, Normal::new(0.0, 1.0)?)?.with_grid(64),
        ErrorKind::InvalidParameter,
        "negative",
    );
    assert_fails(
        Compound::new(Poisson::new(90.0)?, Poisson::new(3.0)?)?.with_grid(64),
        ErrorKind::TooLarge,
        "give the grid more",
    );
    Ok(())
}
