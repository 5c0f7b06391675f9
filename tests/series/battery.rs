//! What every series must do.

use super::{assert_near, state_space, wave};
use crate::on_threads;
use ndprob::monte_carlo::{Estimator, ks_test};
use ndprob::ndarray::{Axis, array};
use ndprob::prelude::*;
use ndprob::{Catalog, Result};

/// Each constructor whose paths are normal, with a batch of two.
fn normal_cases(steps: usize) -> Result<Vec<DynDistribution<'static>>> {
    let [loc, initial, transition, moves, observation, errors] = state_space::parameters();
    let errors = ndprob::ndarray::stack![Axis(0), errors, &errors * 3.0];
    Ok(vec![
        GaussianRandomWalk::new([0.3, -1.0], 1.5, steps)?.into_dyn(),
        GaussianRandomWalk::from_start(0.3, [0.5, 2.0], 4.0, steps)?.into_dyn(),
        Autoregressive::new(0.7, [[0.5, -0.3, 0.2], [1.2, -0.5, 0.1]], 1.5, steps)?.into_dyn(),
        Autoregressive::from_history(0.7, [0.9, -0.3, 0.4], 1.5, [[1.0, 2.0, 4.0], [0.0, -3.0, 1.0]], steps)?
            .into_dyn(),
        LinearGaussianStateSpace::new(loc, initial, transition, moves, observation, errors, steps)?.into_dyn(),
    ])
}

pub fn cases(steps: usize) -> Result<Vec<DynDistribution<'static>>> {
    // The second chain never returns to its first state, so on long paths the two are filtered in different ways.
    let transition = array![[[0.9, 0.1], [0.3, 0.7]], [[0.6, 0.4], [0.0, 1.0]]];
    let scalars = Normal::new([[-1.0, 2.0], [0.0, 3.0]], [1.0, 0.5])?;
    let vectors = MultivariateNormal::new([[-1.0, 0.0], [2.0, 1.0]], [[1.0, 0.4], [0.4, 2.0]])?;
    let mut all = normal_cases(steps)?;
    all.push(HiddenMarkov::new([0.8, 0.2], transition.clone(), scalars, steps)?.into_dyn());
    all.push(HiddenMarkov::new([0.8, 0.2], transition, vectors, steps)?.into_dyn());
    Ok(all)
}

#[test]
fn a_normal_path_has_the_density_and_entropy_of_its_mean_and_covariance() -> Result<()> {
    for d in [normal_cases(1)?, normal_cases(2)?, normal_cases(7)?].concat() {
        let len: usize = d.event_shape().iter().product();
        let covariance = d.covariance()?.into_shape_with_order((2, len, len)).unwrap();
        let whole = MultivariateNormal::new(d.mean()?.into_shape_with_order((2, len)).unwrap(), covariance)?;
        assert_near(&d.log_prob(wave(d.event_shape()))?, &whole.log_prob(wave(&[len]))?, 1e-12);
        assert_near(&d.entropy()?, &whole.entropy()?, 1e-12);
        assert_near(&d.variance()?, &whole.variance()?, 1e-12);
    }
    Ok(())
}

#[test]
fn draws_have_the_stated_means_variances_and_covariances() -> Result<()> {
    for both in cases(5)? {
        let d = both.index_batch(Axis(0), 1)?;
        let estimate = Estimator::new(Key::new(1)).covariances().run(100_000, |rows, key| d.sample_rows(rows, key))?;
        let (variances, root) = (d.variance()?.into_flat(), 100_000_f64.sqrt());
        let errors = (estimate.mean() - d.mean()?) / d.stddev()? * root;
        assert!(errors.iter().all(|z| z.abs() < 4.5), "{d:?}: {errors}");
        let (found, expected) = (estimate.covariance()?.into_flat(), both.covariance()?.index_axis_move(Axis(0), 1));
        for (at, (found, expected)) in found.iter().zip(&expected).enumerate() {
            let [i, j] = [at / variances.len(), at % variances.len()];
            // The standard error of a covariance is at most √2 of this for normal paths, and about the same for the others.
            let scale = (variances[i] * variances[j]).sqrt() / root;
            assert!((found - expected).abs() < 7.0 * scale, "{d:?}: {found} for {expected} at {i}, {j}");
            assert!(i != j || (expected / variances[i] - 1.0).abs() < 1e-12, "{d:?}: variance {i}");
        }
    }
    Ok(())
}

#[test]
fn the_log_densities_of_normal_draws_fall_below_the_peak_by_half_a_chi_square() -> Result<()> {
    for d in normal_cases(6)? {
        let falls = (d.log_prob(d.mean()?)? - d.log_prob(d.sample_keyed(&[20_000], Key::new(2))?)?) * 2.0;
        let fit = ks_test(falls.into_flat(), &Chi2::new(d.event_shape().iter().product::<usize>() as f64)?)?;
        assert!(fit.p_value > 1e-3, "{d:?}: {fit:?}");
    }
    Ok(())
}

#[test]
fn no_bit_depends_on_the_threads_or_on_the_other_paths() -> Result<()> {
    for (steps, rows) in [(9, 300), (600, 40)] {
        for d in cases(steps)? {
            let run = || {
                let draws = d.sample_rows(0..rows, Key::new(3))?;
                Ok::<_, ndprob::Error>((d.log_prob(&draws)?, d.log_prob_grad(&draws)?, draws))
            };
            let ((logs, gradient, draws), other) = (on_threads(1, run)?, on_threads(3, run)?);
            assert!(logs == other.0 && gradient.params().eq(other.1.params()) && draws == other.2, "{d:?}");
            assert_eq!(d.sample_rows(37..38, Key::new(3))?.index_axis(Axis(0), 0), draws.index_axis(Axis(0), 37));
            let (alone, path) = (d.index_batch(Axis(0), 1)?, draws.index_axis(Axis(0), 37).index_axis_move(Axis(0), 1));
            assert_eq!(alone.log_prob(&path)?.item()?, logs[[37, 1]], "{d:?}");
            assert_near(
                alone.log_prob_grad(&path)?.value(),
                gradient.value().index_axis(Axis(0), 37).index_axis(Axis(0), 1),
                1e-14,
            );
        }
    }
    Ok(())
}

#[test]
fn descriptions_rebuild_the_same_distribution() -> Result<()> {
    let catalog =
        Catalog::new().with::<GaussianRandomWalk>().with::<Autoregressive>().with::<LinearGaussianStateSpace>();
    let catalog: Catalog = catalog.with::<HiddenMarkov>().with::<Normal>().with::<MultivariateNormal>();
    let chain = HiddenMarkov::new([0.5, 0.5], [[0.9, 0.1], [0.3, 0.7]], Normal::new([0.0, 1.0], 1.0)?, 2)?;
    for d in [cases(4)?, vec![chain.forecast([[0.0, 1.0], [2.0, 2.0]], 3)?.into_dyn()]].concat() {
        let (rebuilt, path) = (catalog.build(&d.describe()?)?, wave(d.event_shape()));
        assert_eq!(rebuilt.log_prob(&path)?, d.log_prob(&path)?, "{d:?}");
    }
    Ok(())
}

#[test]
fn an_infinite_value_is_impossible_and_leaves_the_other_paths_alone() -> Result<()> {
    for d in cases(5)? {
        let mut paths = wave(&[&[2], d.event_shape()].concat());
        let expected = d.log_prob(&paths)?[1];
        paths.as_slice_mut().unwrap()[2] = f64::INFINITY;
        assert_eq!(d.log_prob(&paths)?.into_flat().to_vec(), [f64::NEG_INFINITY, expected], "{d:?}");
        assert!(d.log_prob_grad(&paths)?.params().all(|(_, slopes)| slopes.iter().all(|own| own.is_finite())), "{d:?}");
    }
    Ok(())
}

#[test]
fn divergences_between_normal_paths_agree_with_draws() -> Result<()> {
    let mut all = normal_cases(6)?;
    let states = all.pop().unwrap();
    all.push(ConditionalAutoregressive::new([0.5; 6], [0.9, 0.1], 0.3, &[[0, 1], [1, 2], [2, 3], [4, 5]])?.into_dyn());
    let others = [1, 2, 3, 4, 0].map(|k| all[k].clone());
    for (p, q) in all.iter().zip(others).chain([(&states, states.index_batch(Axis(0), 1)?)]) {
        let x = p.sample_keyed(&[20_000], Key::new(1))?;
        let terms = p.log_prob(&x)? - q.log_prob(&x)?;
        let misses =
            (kl_divergence(p, &q)? - terms.mean_axis(Axis(0)).unwrap()).abs() - terms.std_axis(Axis(0), 1.0) * 0.03;
        assert!(misses.iter().all(|&miss| miss < 1e-12), "{p:?} from {q:?}: {misses}");
    }
    Ok(())
}

#[test]
fn a_walk_is_fitted_as_its_steps_are() -> Result<()> {
    let paths = GaussianRandomWalk::new(0.3, 2.0, 7)?.sample_keyed(&[5], Key::new(1))?;
    let mut steps = paths.clone();
    steps.columns_mut().into_iter().skip(1).zip(paths.columns()).for_each(|(mut own, before)| own -= &before);
    let (walk, normal) = (GaussianRandomWalk::fit(&paths, Axis(0))?, Normal::fit(steps.into_flat(), Axis(0))?);
    assert_near(walk.param("drift")?, normal.param("loc")?, 1e-13);
    assert_near(&walk.covariance()?, &normal.covariance()?, 1e-12);
    assert_near(&walk.distribution()?.log_prob(&paths)?.sum_axis(Axis(0)), normal.log_likelihood(), 1e-13);
    assert_near(walk.log_likelihood(), normal.log_likelihood(), 1e-13);
    // These two vectors have four free numbers between them, whose squares sum to 16.
    let effects = ZeroSumNormal::fit([[1.0, -1.0, 0.0], [3.0, -1.0, -2.0]], Axis(0))?;
    assert_eq!((effects.param("scale")?.item()?, &*effects.distribution()?.event_shape().to_vec()), (2.0, &[3][..]));
    #[cfg(feature = "serde")]
    {
        let again: ndprob::Fitted<GaussianRandomWalk> =
            serde_json::from_str(&serde_json::to_string(&walk).unwrap()).unwrap();
        assert_eq!(again.distribution()?.describe()?, walk.distribution()?.describe()?);
    }
    Ok(())
}
