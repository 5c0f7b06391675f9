//! Densities, tails, moments and bad input.

use crate::compose::support::*;
use ndprob::ndarray::Axis;
use ndprob::prelude::*;
use ndprob::{ErrorKind, Result};

fn standard() -> Normal<'static> {
    Normal::new(0.0, 1.0).unwrap()
}

pub fn peaks() -> Result<Mixture<'static>> {
    Mixture::new(Categorical::new([0.3, 0.7])?, Normal::new([-6.0, 8.0], [1.0, 0.5])?)
}

fn check_moments(name: &str, d: &DynDistribution<'_>, tolerance: f64) -> Result<()> {
    let row = reference(name).unwrap();
    close(name, d.mean()?.item()?, row[0], tolerance);
    close(name, d.variance()?.item()?, row[1], tolerance);
    close(name, 10.0 + d.skewness()?.item()?, 10.0 + row[2], tolerance);
    close(name, 10.0 + d.kurtosis()?.item()?, 10.0 + row[3], tolerance);
    Ok(())
}

#[test]
fn moments_densities_and_tails_match_mpmath() -> Result<()> {
    let cut =
        |base: DynDistribution<'static>, low: f64, high: f64| Truncated::new(base, low, high).map(Truncated::into_dyn);
    let (normal, poisson) = (|| standard().into_dyn(), || Poisson::new(4.0).unwrap().into_dyn());
    let cases = [
        ("normal centre", cut(normal(), -1.0, 2.0)?, 0.5, 1e-12),
        ("normal far", cut(normal(), 100.0, 101.0)?, 100.01, 1e-9),
        ("normal thousands", cut(normal(), 5000.0, INF)?, 5000.0002, 1e-6),
        ("normal lower thousands", cut(normal(), -INF, -3000.0)?, -3000.001, 1e-6),
        ("normal narrow", cut(normal(), 0.25, 0.25 + 0.5f64.powi(30))?, 0.25 + 0.5f64.powi(32), 1e-6),
        ("gamma thousands", cut(Gamma::new(2.5, 1.0)?.into_dyn(), 8000.0, 8003.0)?, 8001.0, 1e-9),
        ("cauchy far", cut(Cauchy::new(0.0, 1.0)?.into_dyn(), 5000.0, 5001.0)?, 5000.5, 1e-9),
        ("laplace kink", cut(Laplace::new(0.0, 1.0)?.into_dyn(), -1.0, 3.0)?, 1.0, 1e-10),
        ("mixture", peaks()?.into_dyn(), 7.5, 1e-12),
        ("truncated mixture", cut(peaks()?.into_dyn(), -7.0, 8.5)?, 7.5, 1e-7),
        ("log normal", Transformed::new(Normal::new(0.0, 0.5)?, Transform::exp())?.into_dyn(), 2.0, 1e-11),
        ("poisson centre", cut(poisson(), 2.0, 7.0)?, 3.0, 1e-12),
        ("poisson centre", cut(poisson(), 1.5, 7.5)?, 3.0, 1e-12),
        ("poisson thousands", cut(poisson(), 6000.0, INF)?, 6001.0, 1e-8),
    ];
    for (name, d, x, tolerance) in cases {
        check_moments(name, &d, tolerance)?;
        let row = reference(name).unwrap();
        close(name, d.log_prob(x)?.item()?.exp(), row[4].exp(), tolerance);
        close(name, d.log_cdf(x)?.item()?, row[5], tolerance);
        close(name, d.sf(x)?.item()?, row[6].exp(), tolerance);
        close(name, d.icdf(d.cdf(x)?)?.item()?, x, 1e-13);
        close(name, d.isf_log(d.log_sf(x)?)?.item()?, x, 1e-13);
    }
    check_moments("censored normal", &Censored::new(standard(), -1.0, 0.5)?.into_dyn(), 1e-10)?;
    check_moments("inflated poisson", &ZeroInflated::new(Poisson::new(4.0)?, 0.25)?.into_dyn(), 1e-13)
}

#[test]
fn truncation_keeps_edges_and_divergent_moments() -> Result<()> {
    let half = Truncated::new(standard(), 0.0, INF)?;
    close("near the bound", half.icdf(1e-30)?.item()?, 1e-30 * std::f64::consts::FRAC_PI_2.sqrt(), 1e-12);
    close("entropy", half.entropy()?.item()?, 0.5 * std::f64::consts::FRAC_PI_2.ln() + 0.5, 1e-12);
    all_close("ends", &half.icdf([0.0, 1.0])?, &[0.0, INF], 0.0);
    all_close("outside", &half.cdf([-1.0, 0.0, INF])?, &[0.0, 0.0, 1.0], 0.0);
    assert_eq!((half.log_prob(-1.0)?.item()?, half.mode()?.item()?), (-INF, 0.0));
    for nan in [half.log_prob(f64::NAN)?, half.cdf(f64::NAN)?, half.icdf(f64::NAN)?, peaks()?.log_prob(f64::NAN)?] {
        assert!(nan.item()?.is_nan());
    }
    let heavy = Truncated::new(Cauchy::new(0.0, 1.0)?, [0.0, -INF], [INF, 3.0])?;
    all_close("heavy means", &heavy.mean()?, &[INF, -INF], 0.0);
    all_close("heavy variances", &heavy.variance()?, &[INF, INF], 0.0);
    // A Pareto distribution of index 1.02, most of whose mean lies very far out.
    let pareto = Transformed::new(Gamma::new(1.0, 1.02)?, Transform::exp())?;
    close("barely finite", pareto.mean()?.item()?, 51.0, 1e-9);
    Ok(())
}

#[test]
fn atoms_have_their_mass() -> Result<()> {
    let (poisson, e) = (Poisson::new(1.0)?, (-1f64).exp());
    let counts = Censored::new(poisson.clone(), 1.0, 3.0)?;
    all_close("counts", &counts.prob([0.0, 1.0, 2.0, 3.0, 4.0])?, &[0.0, 2.0 * e, e / 2.0, 1.0 - 2.5 * e, 0.0], 1e-14);
    close("deep", Censored::new(standard(), -50.0, INF)?.log_prob(-50.0)?.item()?, -1254.8313611394199, 1e-14);
    let inflated = ZeroInflated::from_logits(poisson, 0.0)?;
    all_close("inflated", &inflated.prob([0.0, 1.0])?, &[0.5 + e / 2.0, e / 2.0], 1e-14);
    all_close("inflated quantiles", &inflated.icdf([0.0, 0.6, 0.7, 0.9, 1.0])?, &[0.0, 0.0, 1.0, 2.0, INF], 0.0);
    let hurdle = ZeroInflated::new(standard(), 0.5)?;
    all_close("hurdle", &hurdle.icdf([0.26, 0.74])?, &[0.0, 0.0], 0.0);
    close("hurdle at 0", hurdle.prob(0.0)?.item()?, 0.5, 1e-15);
    close("an atom on the bound", Truncated::new(hurdle, 0.0, INF)?.prob(0.0)?.item()?, 2.0 / 3.0, 1e-14);
    let twice = ZeroInflated::new(Censored::new(standard(), 0.0, INF)?, 0.5)?;
    close("two atoms", twice.prob(0.0)?.item()?, 0.75, 1e-15);
    Ok(())
}

#[test]
fn a_list_agrees_with_a_batch_of_components() -> Result<()> {
    let parts = vec![Normal::new(-6.0, 1.0)?.into_dyn(), Normal::new(8.0, 0.5)?.into_dyn()];
    let (listed, x) = (Mixture::from_list(Categorical::new([3.0, 7.0])?, parts)?, [-7.0, 3.4, 60.0]);
    check_moments("mixture", &listed.clone().into_dyn(), 1e-12)?;
    let (logs, shares) = listed.log_prob_and_responsibilities(x)?;
    all_close("densities", &logs, &peaks()?.log_prob(x)?, 1e-14);
    close("share", shares[[1, 0]], 0.3 * Normal::new(-6.0, 1.0)?.prob(3.4)?.item()? / logs[[1]].exp(), 1e-12);
    assert_eq!(listed.sample_keyed(&[40_000], Key::new(1))?, peaks()?.sample_keyed(&[40_000], Key::new(1))?);
    assert_eq!(listed.params()[4].0, "components.1.scale");
    Ok(())
}

#[test]
fn vector_components_have_the_total_covariance() -> Result<()> {
    let components = Independent::new(Normal::new([[0.0, 0.0], [2.0, 4.0]], [1.0, 3.0])?, 1)?;
    close("entropy", components.entropy()?[[0]], (2.0 * std::f64::consts::PI * 3.0).ln() + 1.0, 1e-14);
    let d = Mixture::new(Categorical::new([0.5, 0.5])?, components)?;
    all_close("covariance", &d.covariance()?, &[2.0, 2.0, 2.0, 13.0], 1e-14);
    assert_eq!(d.support()?.check([[0.0, 1.0], [INF, 0.0]])?.as_slice(), Some(&[true, false][..]));
    fails(d.cdf([0.0, 0.0]), ErrorKind::Unsupported, "univariate");
    Ok(())
}

#[test]
fn a_mixture_of_multivariate_normals_matches_torch() -> Result<()> {
    let (weights, means) = (Categorical::new([0.3, 0.7])?, [[0.5, -1.0, 2.0], [0.0, 0.3, 1.0]]);
    let (first, second) = (MultivariateNormal::new(means[0], A)?, MultivariateNormal::new(means[1], B)?);
    let both = MultivariateNormal::new(means, array(&[2, 3, 3], [A, B].as_flattened().as_flattened()))?;
    let listed = Mixture::from_list(weights.clone(), vec![first.into_dyn(), second.into_dyn()])?;
    let (x, moments) =
        ([[0.0, 0.0, 0.0], [1.0, -2.0, 3.0], [40.0, 9.0, -30.0]], reference("mixed normals' moments").unwrap());
    for d in [Mixture::new(weights, both)?, listed] {
        all_close("densities", &d.log_prob(x)?, &reference("mixed normals").unwrap(), 1e-13);
        all_close("mean", &d.mean()?, &moments[..3], 1e-14);
        all_close("variance", &d.variance()?, &moments[3..], 1e-14);
        let centred = (d.sample_keyed(&[40_000], Key::new(1))? - d.mean()?).into_shape_with_order((40_000, 3)).unwrap();
        let errors = d.covariance()? - centred.t().dot(&centred) / 4e4;
        assert!(errors.iter().all(|error| error.abs() < 0.08), "{errors}");
    }
    Ok(())
}

#[test]
fn events_of_several_axes_have_a_covariance() -> Result<()> {
    let rows = MultivariateNormal::new(array(&[2, 2, 1], &[0.0, 0.0, 2.0, 4.0]), [[1.0, 0.5], [0.5, 3.0]])?;
    let covariance = Mixture::new(Categorical::new([0.5, 0.5])?, Independent::new(rows, 1)?)?.covariance()?;
    let expected = [[2.0, 1.5, 2.0, 2.0], [1.5, 4.0, 2.0, 2.0], [2.0, 2.0, 5.0, 4.5], [2.0, 2.0, 4.5, 7.0]];
    assert_eq!(covariance.shape(), [2; 4]);
    all_close("covariance", &covariance, expected.as_flattened(), 1e-14);
    Ok(())
}

#[test]
fn a_falling_transform_swaps_the_tails() -> Result<()> {
    let d = Transformed::new(Gamma::new(1.0, 1.0)?, Transform::affine(1.0, [2.0, -2.0])?)?;
    all_close("log_sf", &d.log_sf([201.0, 5.0])?, &[-100.0, -INF], 1e-14);
    all_close("log_cdf", &d.log_cdf([0.0, -199.0])?, &[-INF, -100.0], 1e-14);
    all_close("median", &d.median()?, &[1.0 + 4f64.ln(), 1.0 - 4f64.ln()], 1e-13);
    assert_eq!(d.support()?.check(2.0)?.as_slice(), Some(&[true, false][..]));
    Ok(())
}

#[test]
fn slices_of_a_batch_are_its_elements() -> Result<()> {
    let base = || Normal::new([[0.0], [1.0]], 1.5).unwrap();
    let cdf = Transform::cdf(Normal::new([0.0, 0.5, 1.0], 2.0)?)?;
    let all = [
        Truncated::new(base(), [-1.0, -2.0, -3.0], 4.0)?.into_dyn(),
        Censored::new(base(), [0.5, -2.0, -3.0], 4.0)?.into_dyn(),
        ZeroInflated::new(base(), [0.1, 0.2, 0.3])?.into_dyn(),
        Transformed::new(base(), cdf.then(Transform::affine(0.0, [[1.0], [2.0]])?))?.into_dyn(),
        Mixture::new(Categorical::new(wiggles(&[3, 2]) + 2.0)?, Normal::new(wiggles(&[2, 1, 2]), 1.0)?)?.into_dyn(),
    ];
    for d in all {
        let (what, whole) = (format!("{d:?}"), d.log_prob(0.5)?);
        let part = d.expand(&[4, 2, 3])?.index_batch(Axis(1), 1)?.slice_batch(Axis(1), 1..3)?;
        all_close(&what, &part.log_prob(0.5)?, &[whole[[1, 1]], whole[[1, 2]]].repeat(4), 1e-14);
        close(&what, part.mean()?[[3, 1]], d.mean()?[[1, 2]], 1e-12);
        let empty = d.slice_batch(Axis(0), 0..0)?;
        assert_eq!((empty.sample_keyed(&[2], Key::new(0))?.shape(), empty.log_prob_sum(0.5)?), (&[2, 0, 3][..], 0.0));
    }
    Ok(())
}

#[test]
fn single_precision_reaches_a_far_tail() -> Result<()> {
    let d = Truncated::new(Normal::new(0.0f32, 1.0)?, 100.0, 101.0)?;
    close("mean", d.mean()?.item()?.into(), 100.009998, 1e-6);
    let draws = d.sample_keyed(&[2000], Key::new(3))?;
    assert!(draws.iter().all(|&x| 100.0 < x && x < 100.2) && d.log_prob_sum(&draws)?.is_finite());
    let peaks = Mixture::new(Categorical::new([0.3f32, 0.7])?, Normal::new([-6.0f32, 8.0], [1.0, 0.5])?)?;
    close("quantile", peaks.icdf_log(reference("mixture").unwrap()[5] as f32)?.item()?.into(), 7.5, 1e-6);
    let squashed = Transformed::new(Normal::new(0.0f32, 20.0)?, Transform::tanh())?;
    assert!(squashed.log_prob_sum(squashed.sample_keyed(&[1000], Key::new(3))?)?.is_finite());
    Ok(())
}

#[test]
fn bad_input_names_its_cause() -> Result<()> {
    use ErrorKind::*;
    let (poisson, weights) = (|| Poisson::new(2.0).unwrap(), || Categorical::new([1.0, 1.0]).unwrap());
    fails(Truncated::new(Gamma::new(2.0, 1.0)?, -2.0, [1.0, -1.0]), InvalidParameter, "batch index [1] have no mass");
    fails(Truncated::new(standard(), 1.0, 1.0), InvalidParameter, "no mass");
    fails(Truncated::new(poisson(), 1.2, 1.8), InvalidParameter, "no mass");
    fails(Truncated::new(standard(), f64::NAN, 1.0), InvalidParameter, "low is NaN");
    fails(Truncated::new(standard(), [0.0; 2], [1.0; 3]), Shape, "Truncated");
    fails(Truncated::new(Independent::new(Normal::new([0.0], 1.0)?, 1)?, 0.0, 1.0), Shape, "single numbers");
    fails(Censored::new(standard(), [0.0, 2.0], 1.0), InvalidParameter, "2.0 and 1.0 at batch index [1]");
    fails(Censored::new(poisson(), 0.5, INF), InvalidParameter, "whole numbers");
    fails(ZeroInflated::new(poisson(), 1.5), InvalidParameter, "probs is 1.5");
    fails(Independent::new(standard(), 1), Shape, "cannot take 1 axes");
    fails(Mixture::new(weights(), Normal::new([0.0; 3], 1.0)?), Shape, "2 weights");
    fails(Mixture::from_list(weights(), Vec::new()), Shape, "0 components");
    fails(Transformed::new(standard(), Transform::abs()), Unsupported, "not a bijection");
    fails(Transformed::new(poisson(), Transform::exp()), Unsupported, "continuous");
    fails(Transformed::new(standard(), Transform::power(2.0)?), InvalidParameter, "leaves the domain of Power");
    fails(Transformed::new(standard(), Transform::stick_breaking()), Shape, "trailing axes");
    fails(peaks()?.rsample_keyed(&[2], Key::new(0))?.derivative("components.loc"), Unsupported, "use `grad`");
    Ok(())
}
