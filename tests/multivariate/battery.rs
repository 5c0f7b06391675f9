//! What every family must do. Each case has the batch shape `[2]`.

use crate::multivariate::support::{Array, Case, Kind, assert_close, nudged, parameter_kind, reference};
use crate::on_threads;
use ndprob::ndarray::{ArrayD, ArrayView2, Axis, Slice};
use ndprob::prelude::*;
use ndprob::{ErrorKind, Float, Result};

fn compare<T: Float>(name: &str, d: &DynDistribution<'_, T>, value: &ArrayD<T>, tolerance: f64) -> Result<()> {
    let results = [
        ("log_prob", d.log_prob(value)),
        ("cdf", d.cdf(value)),
        ("sf", d.sf(value)),
        ("mean", d.mean()),
        ("variance", d.variance()),
        ("covariance", d.covariance()),
        ("mode", d.mode()),
        ("median", d.median()),
        ("skewness", d.skewness()),
        ("kurtosis", d.kurtosis()),
        ("entropy", d.entropy()),
    ];
    for (key, found) in results {
        if let Some(expected) = reference(name, key) {
            assert_close(&found?, &expected, tolerance, key);
        }
    }
    Ok(())
}

pub fn results_match_the_reference(case: &Case) -> Result<()> {
    compare(case.name, &case.distribution()?, &case.value(), 1e-12)
}

pub fn single_precision_agrees_with_double(case: &Case) -> Result<()> {
    let narrow = |array: &Array| array.mapv(|x| x as f32);
    let (d, key) = ((case.build_single)(&case.arguments().iter().map(narrow).collect::<Vec<_>>())?, Key::new(2));
    compare(case.name, &d, &narrow(&case.value()), 1e-5)?;
    assert_close(&d.sample_keyed(&[20], key)?, &case.distribution()?.sample_keyed(&[20], key)?, 1e-5, "draws");
    let draws = d.sample_keyed(&[2000], key)?;
    assert!(d.log_prob_sum(&draws)?.is_finite() && d.support()?.check(&draws)?.iter().all(|&inside| inside));
    Ok(())
}

/// Quantities with mean 0: each moment's error, and the score, whose mean is 0 only under the right distribution.
fn residuals(case: &Case, d: &DynDistribution<'_>, draws: &Array) -> Result<Vec<(String, f64)>> {
    let (mut found, average) = (Vec::new(), |array: Array| array.mean_axis(Axis(0)).unwrap());
    let mut note = |what: &str, array: Array| found.extend(array.into_iter().map(|error| (what.to_string(), error)));
    if let (Ok(mean), Ok(variance)) = (d.mean(), d.variance()) {
        let centred = draws - &mean;
        note("mean", average(centred.clone()));
        note("variance", average(&centred * &centred) - variance);
        if let Ok(covariance) = d.covariance() {
            let size = d.event_shape().iter().product();
            let flat = centred.to_shape((draws.shape()[0], 2, size)).unwrap();
            let products = |own: ArrayView2<'_, f64>| own.t().dot(&own) / own.nrows() as f64;
            let found: Vec<_> = flat.axis_iter(Axis(1)).flat_map(products).collect();
            note("covariance", Array::from_shape_vec(covariance.shape(), found).unwrap() - covariance);
        }
        if let (Ok(skewness), Ok(kurtosis)) = (d.skewness(), d.kurtosis())
            && d.stddev()?.sum() > 0.0
        {
            let standard = centred / d.stddev()?;
            note("skewness", average(standard.powi(3)) - skewness);
            note("kurtosis", average(standard.powi(4)) - kurtosis - 3.0);
        }
    }
    if let Ok(entropy) = d.entropy() {
        note("entropy", average(d.log_prob(draws)?) + entropy);
    }
    let gradient = d.log_prob_grad(draws)?;
    for ((name, _), argument) in d.params().iter().zip(case.arguments()) {
        let kind = parameter_kind(case, name, argument.ndim());
        // A density jumps at its edges, so the score in those has another mean.
        for direction in (0..4).filter(|_| kind != Kind::Discrete && name != "edges") {
            let score = ((nudged(&argument, kind, direction, 1.0) - &argument) * gradient.param(name)?).sum();
            note(name, Array::from_elem(vec![], score));
        }
    }
    Ok(found)
}

pub fn draws_follow_the_density_and_the_moments(case: &Case) -> Result<()> {
    const GROUPS: usize = 50;
    let (d, mut groups) = (case.distribution()?, Vec::new());
    for group in 0..GROUPS {
        groups.push(residuals(case, &d, &d.sample_rows(group * 1000..(group + 1) * 1000, Key::new(3))?)?);
    }
    for (index, (what, _)) in groups[0].iter().enumerate() {
        let errors: ndprob::ndarray::Array1<f64> = groups.iter().map(|group| group[index].1).collect();
        let (mean, error) = (errors.mean().unwrap(), errors.std(1.0) / (GROUPS as f64).sqrt());
        assert!(mean.abs() <= 4.8 * error + 1e-12, "{what} (number {index}) is off by {mean} ± {error}");
    }
    Ok(())
}

/// The same values with every stride reversed and the axes stored in the opposite order.
fn scrambled(array: &Array) -> Array {
    let flip = |_| Slice::new(0, None, -1);
    let mut stored = array.slice_each_axis(flip).t().as_standard_layout().into_owned().reversed_axes();
    stored.slice_each_axis_inplace(flip);
    stored
}

pub fn draws_depend_only_on_key_and_index(case: &Case) -> Result<()> {
    let (d, key) = (case.distribution()?, Key::new(4));
    let whole = on_threads(1, || d.sample_rows(0..3000, key))?;
    let rows = |range: std::ops::Range<usize>| whole.slice_axis(Axis(0), range.into());
    assert_eq!(on_threads(7, || d.sample_rows(0..3000, key))?, whole, "threads");
    for range in [0..1, 1..2, 777..1301] {
        assert_eq!(d.sample_rows(range.clone(), key)?, rows(range), "row shards");
    }
    let strided = (case.build)(&case.arguments().iter().map(scrambled).collect::<Vec<_>>())?;
    let mut out = scrambled(&Array::zeros(rows(0..100).shape()));
    strided.sample_into_keyed(&mut out, key)?;
    assert_eq!(out, rows(0..100), "strides");
    assert_eq!(strided.log_prob(&out)?, d.log_prob(rows(0..100))?, "strided densities");
    assert_eq!(strided.sample_rows(5..6, key)?, rows(5..6), "one strided row");
    let shard = d.expand(&[50, 2])?.slice_batch(Axis(0), 20..50)?;
    assert_eq!(shard.sample_keyed(&[], key.skip(40))?, rows(20..50), "batch shards");
    let last = d.index_batch(Axis(0), 1)?.sample_keyed(&[], key.skip(1))?;
    assert_eq!(last, rows(0..1).index_axis(Axis(0), 0).index_axis(Axis(0), 1), "one batch element");
    Ok(())
}

pub fn seeded_draws_are_pinned(case: &Case, pinned: f64) -> Result<()> {
    let draws = case.distribution()?.sample_keyed(&[8], Key::new(1))?;
    let digest: f64 = draws.iter().enumerate().map(|(at, x)| x * x * at as f64).sum();
    assert_eq!(digest, pinned, "{}", case.name);
    Ok(())
}

pub fn batches_expand_slice_and_empty(case: &Case) -> Result<()> {
    let (d, value) = (case.distribution()?, case.value());
    let all = d.log_prob(&value)?;
    assert_close(
        &d.slice_batch(Axis(0), 1..2)?.log_prob(&value)?,
        &all.slice_axis(Axis(1), (1..2).into()),
        1e-13,
        "slice",
    );
    assert_close(&d.expand(&[1, 1, 2])?.log_prob(&value)?, &all.insert_axis(Axis(0)), 1e-13, "expand");
    for empty in [d.expand(&[0, 2])?, d.slice_batch(Axis(0), 1..1)?] {
        let draws = empty.sample_keyed(&[3], Key::new(0))?;
        assert_eq!(draws.shape(), [&[3], empty.batch_shape(), d.event_shape()].concat());
        assert_eq!((empty.log_prob_sum(&draws)?, empty.log_prob_grad(&draws)?.log_prob()), (0.0, 0.0));
    }
    assert_eq!(d.sample_keyed(&[1 << 50], Key::new(0)).unwrap_err().kind(), ErrorKind::TooLarge);
    Ok(())
}

pub fn values_outside_the_support_have_no_density(case: &Case) -> Result<()> {
    let d = case.distribution()?;
    let spoiled = |x: f64| {
        let mut value = case.value().index_axis_move(Axis(0), 0).to_owned();
        *value.first_mut().unwrap() = x;
        value
    };
    for x in [f64::INFINITY, f64::NEG_INFINITY] {
        let gradient = d.log_prob_grad(spoiled(x))?;
        assert_eq!((gradient.log_prob(), d.log_prob_sum(spoiled(x))?), (f64::NEG_INFINITY, f64::NEG_INFINITY), "{x}");
        assert!(gradient.params().flat_map(|(_, by)| by).chain(gradient.value()).all(|&slope| slope == 0.0), "{x}");
    }
    assert!(d.log_prob(spoiled(f64::NAN))?.iter().all(|term| term.is_nan()));
    let masked = d.log_prob_grad_weighted(spoiled(f64::NAN), 0.0)?;
    assert!(masked.total() == 0.0 && masked.params().flat_map(|(_, by)| by).all(|&slope| slope == 0.0));
    assert_eq!(d.log_prob([0.0; 17]).unwrap_err().kind(), ErrorKind::Shape);
    Ok(())
}

pub fn descriptions_round_trip(case: &Case) -> Result<()> {
    let narrow: Vec<_> = case.arguments().iter().map(|own| own.mapv(|x| x as f32)).collect();
    crate::descriptions::assert_round_trips(&case.distribution()?);
    crate::descriptions::assert_round_trips(&(case.build_single)(&narrow)?);
    Ok(())
}
