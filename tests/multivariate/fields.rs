//! Singular normals, fields on graphs, directions and Archimedean copulas, beyond the battery.

use crate::assert_fails;
use crate::multivariate::families::CASES;
use crate::multivariate::support::{Array, Kind, arguments, assert_close, nudged, parameter_kind, reference};
use ndprob::ndarray::{Array1, Array2, Axis, Ix2, arr0, array};
use ndprob::prelude::*;
use ndprob::{ErrorKind::*, Result};

#[test]
fn a_singular_normal_matches_scipy_however_it_is_given() -> Result<()> {
    let [loc, root] = &arguments("singular")[..] else { unreachable!() };
    let (x, matrix) = (reference("singular", "value").unwrap(), root.view().into_dimensionality::<Ix2>().unwrap());
    let covariance: Array2<f64> = matrix.dot(&matrix.t());
    let dense = MultivariateNormal::from_semidefinite(loc, &covariance)?;
    let thin = LowRankMultivariateNormal::from_semidefinite(loc, root, 0.0)?;
    for d in [dense.clone().into_dyn(), thin.clone().into_dyn()] {
        assert_close(&d.log_prob(&x)?, &reference("singular", "log_prob").unwrap(), 1e-12, "log_prob");
        assert_close(&d.entropy()?, &reference("singular", "entropy").unwrap(), 1e-12, "entropy");
        assert!(d.log_prob_sum(d.sample_keyed(&[500], Key::new(1))?)?.is_finite());
        assert!(d.log_prob(&x + 0.01)?.iter().all(|&log| log == f64::NEG_INFINITY));
        crate::descriptions::assert_round_trips(&d);
    }
    // Stretching the factor keeps the subspace, and the two forms must agree on the slope.
    let by_root = (thin.log_prob_grad(&x)?.param("cov_factor")?.to_owned() * root).sum();
    let by_covariance = (dense.log_prob_grad(&x)?.param("covariance")?.to_owned() * &covariance).sum();
    let squares = -2.0 * (thin.log_prob_sum(&x)? - 3.0 * thin.log_prob_sum(loc)?);
    assert_close(
        &array![by_root, 2.0 * by_covariance].into_dyn(),
        &array![squares - 6.0, squares - 6.0],
        1e-11,
        "slopes",
    );
    let partly = LowRankMultivariateNormal::from_semidefinite(loc, root, [0.0, 1.0, 0.0, 0.0, 0.0])?;
    assert_close(&partly.variance()?, &(thin.variance()? + array![0.0, 1.0, 0.0, 0.0, 0.0]), 1e-12, "variance");
    assert_fails(dense.conditional(&[0, 1, 2], [1.0, 2.0, 50.0]), InvalidValue, "impossible");
    assert_fails(
        MultivariateNormal::<f64>::from_semidefinite(0, [[[1, 1], [1, 1]], [[1, 2], [2, 1]]]),
        InvalidParameter,
        "[1] has a negative eigenvalue",
    );
    Ok(())
}

#[test]
fn a_smooth_kernel_draws_and_conditions_without_jitter() -> Result<()> {
    let kernel = Array2::from_shape_fn((100, 100), |(i, j)| f64::exp(-(i.abs_diff(j) as f64 / 10.0).powi(2) / 2.0));
    assert_fails(MultivariateNormal::new(0.0, &kernel), InvalidParameter, "not positive definite");
    let d = MultivariateNormal::from_semidefinite(0.0, &kernel)?;
    assert_close(&d.covariance()?, &kernel, 1e-8, "covariance");
    // A few distant points have a well-conditioned covariance, so the textbook formulas are a reference.
    let (known, values) = ([5, 40, 90], array![1.0, -0.5, 2.0]);
    let factor =
        MultivariateNormal::new(0.0, kernel.select(Axis(0), &[5, 40, 90, 50]).select(Axis(1), &[5, 40, 90, 50]))?;
    let (expected, found) =
        (factor.conditional(&[0, 1, 2], &values)?, d.conditional(&known, &values)?.marginal(&[48])?);
    assert_close(&found.mean()?, &expected.mean()?, 1e-7, "mean");
    assert_close(&found.variance()?, &expected.variance()?, 1e-7, "variance");
    // Every second point of a path fixes the rest.
    let (path, even) = (d.sample_keyed(&[], Key::new(2))?, Vec::from_iter((0..100).step_by(2)));
    let rest = d.conditional(&even, path.select(Axis(0), &even))?;
    let odd = Vec::from_iter(even.iter().map(|i| i + 1));
    assert_close(&rest.sample_keyed(&[], Key::new(3))?, &path.select(Axis(0), &odd), 2e-3, "the rest");
    Ok(())
}

#[test]
fn a_field_on_a_shuffled_lattice_matches_its_dense_form() -> Result<()> {
    let node = |i: usize, j: usize| (i * 9 + j) * 31 % 63;
    let across = (0..7).flat_map(|i| (1..9).map(move |j| [node(i, j - 1), node(i, j)]));
    let edges: Vec<_> = across.chain((1..7).flat_map(|i| (0..9).map(move |j| [node(i - 1, j), node(i, j)]))).collect();
    let mut precision = Array2::zeros((63, 63));
    for [a, b] in edges.iter().flat_map(|&[a, b]| [[a, b], [b, a]]) {
        (precision[[a, a]], precision[[a, b]]) = (precision[[a, a]] + 2.0, -2.0 * 0.99);
    }
    let (d, dense) = (
        ConditionalAutoregressive::new([0.5; 63], 0.99, 2.0, &edges)?,
        MultivariateNormal::from_precision(0.5, precision)?,
    );
    let x = d.sample_keyed(&[4], Key::new(1))?;
    assert_close(&d.log_prob(&x)?, &dense.log_prob(&x)?, 1e-12, "log_prob");
    assert_close(&d.variance()?, &dense.variance()?, 1e-12, "variance");
    assert_fails(ConditionalAutoregressive::new([0.0; 3], 0.5, 1.0, &[[0, 1], [1, 3]]), Index, "edge 1 goes to node 3");
    assert_fails(
        ConditionalAutoregressive::new([0.0; 3], 0.5, 1.0, &[[0, 1]]),
        InvalidParameter,
        "node 2 has no neighbour",
    );
    assert_fails(ConditionalAutoregressive::intrinsic(4, 1.0, &[[0, 1], [2, 3]]), InvalidParameter, "2 parts");
    Ok(())
}

#[test]
fn the_fisher_density_and_draws_hold_at_any_concentration() -> Result<()> {
    let expected = reference("fisher_peaks", "log_prob").unwrap();
    for (case, &peak) in arguments("fisher_peaks")[0].rows().into_iter().zip(&expected) {
        let pole = Array1::from_shape_fn(case[0] as usize, |i| f64::from(i == 0));
        let d = VonMisesFisher::new(&pole, case[1])?;
        assert_close(&d.log_prob(&pole)?, &arr0(peak), 1e-12, &format!("{case}"));
        let logs = d.log_prob(d.sample_keyed(&[2000], Key::new(1))?)?;
        let miss = logs.mean().unwrap() + d.entropy()?.item()?;
        assert!(miss.abs() <= 0.1 * logs.std(1.0) + 1e-10, "{case}: {miss}");
    }
    Ok(())
}

#[test]
fn a_fisher_fit_is_the_maximum_and_its_errors_match_its_scatter() -> Result<()> {
    let x = VonMisesFisher::new([0.6, 0.0, 0.8], 7.0)?.sample_keyed(&[200, 600], Key::new(1))?;
    let fit = VonMisesFisher::fit(&x, Axis(0))?;
    let gradient = fit.distribution()?.log_prob_grad(&x)?;
    assert!(gradient.params().flat_map(|(_, slopes)| slopes).all(|slope: &f64| slope.abs() < 1e-10));
    assert_close(&arr0(fit.log_likelihood().sum()).into_dyn(), &arr0(gradient.total()), 1e-12, "log-likelihood");
    for name in ["direction", "concentration"] {
        let ratios = fit.param(name)?.std_axis(Axis(0), 1.0) / fit.standard_error(name)?.mean_axis(Axis(0)).unwrap();
        assert!(ratios.iter().all(|ratio| (ratio - 1.0).abs() < 0.12), "{name}: {ratios}");
    }
    Ok(())
}

#[test]
fn an_archimedean_copula_keeps_its_margins_and_their_far_tails() -> Result<()> {
    let margins = || vec![Normal::<f64>::new(0.0, 1.0).unwrap().into_dyn(); 2];
    let joints = [
        ClaytonCopula::new(2, 50.0)?.with_margins(margins())?,
        GumbelCopula::new(2, 1.0)?.with_margins(margins())?,
        GumbelCopula::new(2, 30.0)?.with_margins(margins())?,
        FrankCopula::new(2, -600.0)?.with_margins(margins())?,
    ];
    for d in &joints {
        let x = d.sample_keyed(&[20_000], Key::new(1))?;
        assert_close(&x.var_axis(Axis(0), 1.0), &array![1.0, 1.0], 0.04, "margins");
        assert!(d.log_prob_sum(&x)?.is_finite() && d.log_prob_sum([[30.0, 31.0], [-30.0, -29.0]])?.is_finite());
    }
    assert_close(
        &joints[1].log_prob([12.0, -20.0])?,
        &arr0(-272.0 - std::f64::consts::TAU.ln()),
        1e-13,
        "independence",
    );
    assert_fails(GumbelCopula::new(2, [2.0, 0.5]), InvalidParameter, "[1] is below 1");
    assert_fails(FrankCopula::new(3, -1.0), InvalidParameter, "two dimensions");
    Ok(())
}

#[test]
fn a_dirichlet_scores_shares_that_underflow_from_their_logarithms() -> Result<()> {
    let (a, logs) = (array![1e-4, 2e-4, 3.0], array![-9000.0, 0.25_f64.ln(), 0.75_f64.ln()]);
    let normalizer = a.mapv(ndprob::math::ln_gamma).sum() - ndprob::math::ln_gamma(a.sum());
    let d = Dirichlet::new(&a)?;
    assert_close(&d.log_prob_from_logs(&logs)?, &arr0((&a - 1.0).dot(&logs) - normalizer), 1e-13, "log_prob");
    assert_close(&d.log_prob_from_logs_grad(&logs)?.value().to_owned(), &(&a - 1.0), 1e-13, "slopes");
    assert!(d.log_prob_from_logs(d.sample_log_keyed(&[500], Key::new(1))?)?.sum().is_finite());
    assert_eq!(d.log_prob_from_logs([-1.0; 3])?.item()?, f64::NEG_INFINITY);
    Ok(())
}

#[test]
fn divergences_within_a_family_agree_with_draws() -> Result<()> {
    for name in ["matrix_normal", "zero_sum", "von_mises_fisher", "lkj", "lkj_matrix"] {
        let case = CASES.iter().find(|case| case.name == name).unwrap();
        let p = case.distribution()?;
        let moved = |(own, (name, _)): (&Array, (String, _))| {
            nudged(&(own * 1.3), parameter_kind(case, &name, own.ndim()), 1, 0.05)
        };
        let q = (case.build)(&case.arguments().iter().zip(p.params()).map(moved).collect::<Vec<_>>())?;
        let x = p.sample_keyed(&[20_000], Key::new(1))?;
        let terms = p.log_prob(&x)? - q.log_prob(&x)?;
        let misses = (kl_divergence(&p, &q)? - terms.mean_axis(Axis(0)).unwrap()) / terms.std_axis(Axis(0), 1.0);
        assert!(misses.iter().all(|miss| miss.abs() < 0.03), "{name}: {misses}");
    }
    Ok(())
}

/// The Jacobian of a map onto a surface is the root of the determinant of the products of its slopes.
#[test]
fn maps_onto_spheres_zero_sums_and_correlations_have_their_jacobians() -> Result<()> {
    for (constraint, repeats) in
        [(Constraint::sphere(), 1.0), (Constraint::zero_sum(), 1.0), (Constraint::correlation(), 2.0)]
    {
        let (map, x) = (biject_to(&constraint)?, array![0.3, -1.2, 0.8].into_dyn());
        let y = map.forward(&x)?;
        assert!(constraint.check(&y)?[[]]);
        assert_close(&map.inverse(&y)?, &x, 1e-14, "inverse");
        let slope = |i: usize| {
            let step = Array1::from_shape_fn(3, |j| 1e-6 * f64::from(i == j));
            (map.forward(&x + &step).unwrap() - map.forward(&x - &step).unwrap()) / 2e-6
        };
        let products = Array2::from_shape_fn((3, 3), |(i, j)| (slope(i) * slope(j)).sum() / repeats);
        let log_root = MultivariateNormal::new(0.0, products)?.scale_tril()?.diag().ln().sum();
        assert_close(&map.log_jacobian(&x)?, &arr0(log_root), 1e-8, "log_jacobian");
        let upstream = nudged(&Array::zeros(y.shape()), Kind::Free, 0, 1.0);
        let expected = Array1::from_shape_fn(3, |i| (slope(i) * &upstream).sum());
        assert_close(&map.forward_grad(&x, &upstream)?.value().to_owned(), &expected, 1e-8, "gradient");
    }
    Ok(())
}

#[test]
fn fisher_draws_on_the_ordinary_sphere_have_a_truncated_exponential_versine() -> Result<()> {
    let (count, pole) = (200_000, [0.6, 0.0, 0.8]);
    for kappa in [0.0_f64, 1e-8, 0.7, 5.0, 1e9] {
        let x = VonMisesFisher::new(pole, kappa)?.sample_keyed(&[count], Key::new(1))?;
        let versines = (x - ndprob::ndarray::aview1(&pole)).pow2().sum_axis(Axis(1)) / 2.0;
        let level = |v: &f64| if kappa == 0.0 { v / 2.0 } else { (-kappa * v).exp_m1() / (-2.0 * kappa).exp_m1() };
        let mut levels: Vec<f64> = versines.iter().map(level).collect();
        levels.sort_by(f64::total_cmp);
        let gaps = levels.iter().enumerate().map(|(i, level)| (level - (i as f64 + 0.5) / count as f64).abs());
        // Kolmogorov's bound at the level 0.001.
        assert!(gaps.into_iter().all(|gap| gap < 1.95 / (count as f64).sqrt()), "{kappa}");
    }
    Ok(())
}
