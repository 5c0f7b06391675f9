//! What the battery does not reach in the families that data describe.

use crate::assert_fails;
use crate::multivariate::support::assert_close;
use ndprob::ndarray::{Array1, arr0, array};
use ndprob::prelude::*;
use ndprob::{ErrorKind::*, Result};

#[test]
fn empirical_quantiles_are_the_order_statistics() -> Result<()> {
    let d = Empirical::new(Array1::from_iter((0..1000).map(|i| f64::from(i * 7 % 1000))))?;
    let ranks = Array1::range(1.0, 1001.0, 1.0).into_dyn();
    assert_eq!(d.icdf(&ranks / 1000.0)?, &ranks - 1.0);
    assert_eq!(d.cdf(&ranks - 1.0)?, &ranks / 1000.0);
    assert_eq!(d.log_prob(0.5)?.item()?, f64::NEG_INFINITY);
    Ok(())
}

#[test]
fn bandwidth_rules_and_far_tails_of_a_kernel_estimate() -> Result<()> {
    // From scipy.stats.gaussian_kde([1, 2, 4, 9], rule).logpdf(3).
    let data = [1.0, 2.0, 4.0, 9.0];
    assert_close(&KernelDensity::scott(data)?.log_prob(3.0)?, &arr0(-2.300131445941839), 1e-13, "Scott");
    assert_close(&KernelDensity::silverman(data)?.log_prob(3.0)?, &arr0(-2.3346826204140383), 1e-13, "Silverman");
    let (d, last) = (KernelDensity::new(data, 0.5)?, Normal::new(9.0, 0.5)?);
    let far = last.log_sf(200.0)? - 4_f64.ln();
    assert_close(&d.log_sf(200.0)?, &far, 1e-14, "tail");
    assert_close(&d.isf_log(&far)?, &arr0(200.0), 1e-13, "quantile");
    assert_close(&(d.log_cdf(15.0)? / last.sf(15.0)?), &arr0(-0.25), 1e-12, "a logarithm near 0");
    let levels = array![1e-9, 0.2, 0.5, 0.74, 0.76, 0.999];
    assert_close(&(d.cdf(d.icdf(&levels)?)? / &levels), &Array1::ones(6), 1e-12, "levels");
    Ok(())
}

#[test]
fn equal_trials_are_binomial_where_the_probabilities_underflow() -> Result<()> {
    let (d, binomial) = (PoissonBinomial::new([&[0.02; 900][..], &[1.0, 0.0]].concat())?, Binomial::new(900.0, 0.02)?);
    let k = array![0.0, 18.0, 400.0, 899.0];
    assert_close(&d.log_prob(&k + 1.0)?, &binomial.log_prob(&k)?, 1e-12, "log_prob");
    assert_close(&d.log_sf(&k + 1.0)?, &binomial.log_sf(&k)?, 1e-12, "log_sf");
    let slope = binomial.log_prob_grad(&k)?.param("probs")?.item()? / 900.0;
    assert!((d.log_prob_grad(&k + 1.0)?.param("probs")?[[5]] / slope - 1.0_f64).abs() < 1e-11);
    assert_eq!(d.log_prob([0.0, 902.0])?.sum(), f64::NEG_INFINITY);
    Ok(())
}

#[test]
fn bad_data_are_named_by_their_index() {
    assert_fails(Empirical::<f64>::new([0.0; 0]), Shape, "data has shape [0]");
    assert_fails(Empirical::new([1.0, f64::NAN]), InvalidParameter, "[1]");
    assert_fails(Empirical::<f64>::from_weights([1, 2, 3], [1, 1, -1]), InvalidParameter, "[2]");
    assert_fails(Empirical::<f64>::from_weights([1, 2], [[1, 1], [0, 0]]), InvalidParameter, "[1] are all zero");
    assert_fails(Histogram::<f64>::new([0, 2, 2, 3], 1), InvalidParameter, "not strictly increasing at index [2]");
    assert_fails(Histogram::<f64>::new([0, 1, 2], [1, 1, 1]), Shape, "must have length 2");
    assert_fails(KernelDensity::<f64>::scott([[1, 2], [3, 3]]), InvalidParameter, "[1] are all equal");
}
