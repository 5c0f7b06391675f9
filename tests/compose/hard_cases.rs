//! Edges, atoms, several peaks and boundaries. The expected values are closed forms or mpmath's.

use crate::compose::support::*;
use ndprob::Result;
use ndprob::ndarray::{Array1, Array2, Axis};
use ndprob::prelude::*;
use std::f64::consts::{LN_2, PI};

fn normal(loc: f64, scale: f64) -> Normal<'static> {
    Normal::new(loc, scale).unwrap()
}

#[test]
fn a_transform_is_right_at_the_edges_of_its_range() -> Result<()> {
    all_close("logit", &Transform::sigmoid().inverse([0.0, 1e-310, 1.0])?, &[-INF, -713.801_378_828_154_2, INF], 1e-14);
    let logit_normal = Transformed::new(normal(0.0, 1.0), Transform::sigmoid())?;
    all_close("cdf", &logit_normal.cdf([0.0, 1.0])?, &[0.0, 1.0], 0.0);
    close("mass", Truncated::new(logit_normal, 0.5, 1.0)?.log_mass()?.item()?, -LN_2, 1e-15);

    let logistic = Transformed::new(Uniform::new(0.0, 1.0)?, Transform::sigmoid().inverted())?;
    all_close("log_prob", &logistic.log_prob([0.0, 50.0, -900.0])?, &[-2.0 * LN_2, -50.0, -900.0], 1e-14);
    all_close("log_sf", &logistic.log_sf([30.0, 50.0])?, &[-30.000_000_000_000_092, -50.0], 1e-12);
    close("isf", logistic.isf(1e-30)?.item()?, 69.077_552_789_821_37, 1e-12);
    close("variance", logistic.variance()?.item()?, PI * PI / 3.0, 1e-11);

    let squashed = Transformed::new(normal(0.0, 20.0), Transform::tanh().then(Transform::affine(0.7, 0.3)?))?;
    all_close("squashed", &squashed.cdf([0.3, 1.0])?, &[0.0, 1.0], 0.0);

    let wide = Transformed::new(Normal::<f32>::new(0, 50)?, Transform::sigmoid())?;
    assert!(wide.log_prob(wide.sample_keyed(&[10_000], Key::new(1))?)?.iter().all(|log| log.is_finite()));

    let mirrored = Transformed::new(Beta::new(1.0, 0.1)?, Transform::affine(1.0, -1.0)?)?;
    close("mirrored cdf", mirrored.cdf(1e-30)?.item()?, 1e-3, 1e-12);
    close("mirrored icdf", mirrored.icdf(1e-3)?.item()?, 1e-30, 1e-11);

    let log_of = |base: Gamma<'static>| Transformed::new(base, Transform::exp().inverted());
    close(
        "underflow",
        Transformed::new(Exponential::new(1.0)?, Transform::exp().inverted())?.log_prob(-800.0)?.item()?,
        -800.0,
        1e-14,
    );
    close("log-gamma", log_of(Gamma::new(2.0, 1.0)?)?.log_prob(-800.0)?.item()?, -1600.0, 1e-12);
    close("its tail", log_of(Gamma::new(2.0, 1.0)?)?.log_cdf(-800.0)?.item()?, -1600.0 - LN_2, 1e-12);
    Ok(())
}

#[test]
fn summaries_keep_the_mass_that_rounds_onto_an_edge() -> Result<()> {
    let entropy = |loc, scale| Transformed::new(normal(loc, scale), Transform::tanh())?.entropy()?.item();
    close("wide", entropy(0.0, 10.0)?, -10.915_309, 1e-7);
    close("far", entropy(40.0, 1.0)?, -77.194_767, 1e-8);
    close(
        "f32",
        Transformed::new(Normal::<f32>::new(0, 10)?, Transform::tanh())?.entropy()?.item()?.into(),
        -10.915_309,
        1e-6,
    );

    let (gamma, beta) = (Gamma::new(0.1, 1.0)?, Beta::new([0.1], 0.1)?);
    close(
        "shifted",
        Transformed::new(gamma.clone(), Transform::affine(5.0, 1.0)?)?.entropy()?.item()?,
        gamma.entropy()?.item()?,
        1e-11,
    );
    close("alone", Mixture::new(Categorical::new([1.0])?, beta.clone())?.entropy()?.item()?, beta.entropy()?[0], 1e-10);
    close(
        "twice",
        Mixture::new(Categorical::new([1.0, 2.0])?, beta.expand(&[2])?)?.entropy()?.item()?,
        beta.entropy()?[0],
        1e-10,
    );
    assert_eq!(Transformed::new(StudentT::new(1000.0, 0.0, 0.1)?, Transform::exp())?.mean()?.item()?, INF);

    let overlapping = Mixture::new(Categorical::new([0.5, 0.5])?, Uniform::new([0.0, 0.997], [1.0, 1.997])?)?;
    close("jumps", overlapping.entropy()?.item()?, 0.997 * LN_2, 1e-12);
    let with_highs = |own: &[ndprob::ndarray::ArrayD<f64>]| {
        Mixture::new(Categorical::new([0.5, 0.5])?, Uniform::new([0.0, 0.997], own[0].clone())?)?.entropy()?.item()
    };
    check_slopes("jumps", &[array(&[2], &[1.0, 1.997])], &slopes(&overlapping.entropy_grad()?)[2..], &with_highs);
    let steep = Transform::power(-2.0)?.then(Transform::exp());
    assert_eq!(Transformed::new(Exponential::new(1.0)?, steep)?.entropy()?.item()?, INF);

    let policy = Transformed::new(Normal::<f32>::new(10, 1)?, Transform::tanh())?;
    let slope = policy.rsample_with_log_prob_keyed(&[1000], Key::new(1))?.grad(0.0, 1e-3)?.scalar("base.loc")?;
    close("slope", slope.into(), 2.0, 1e-5);
    Ok(())
}

#[test]
fn wrappers_assume_neither_one_peak_nor_no_atoms_nor_f64() -> Result<()> {
    let halves = || Categorical::new([0.5, 0.5]);
    let gap = Truncated::new(Mixture::new(halves()?, Normal::new([-10.0, 10.0], 1.0)?)?, -1.0, 1.0)?;
    assert!(
        [gap.mean()?, gap.median()?].iter().all(|centre| f64::abs(centre[[]]) < 1e-9),
        "{:?}",
        (gap.mean(), gap.median())
    );
    let positive = gap.sample_keyed(&[4000], Key::new(1))?.iter().filter(|&&x| x > 0.0).count();
    assert!((1870..2130).contains(&positive), "{positive}");

    assert_eq!(Truncated::new(Categorical::new([0.4, 0.1, 0.2, 0.1, 0.15, 0.05])?, 1.0, 5.0)?.mode()?.item()?, 2.0);
    let atoms = Mixture::new(halves()?, Censored::new(normal(0.0, 1.0), [0.0, -1.0], INF)?)?;
    close("atom", atoms.log_prob(0.0)?.item()?, -2.0 * LN_2, 1e-15);

    let margins = vec![Censored::new(normal(0.0, 1.0), 0.0, 1.0)?.into_dyn(), normal(0.0, 1.0).into_dyn()];
    let draws =
        GaussianCopula::new([[1.0, 0.5], [0.5, 1.0]])?.with_margins(margins)?.sample_keyed(&[4000], Key::new(1))?;
    assert!((1870..2130).contains(&draws.index_axis(Axis(1), 0).iter().filter(|&&x| x == 0.0).count()));

    close("variance", Censored::new(Poisson::<f32>::new(2e7)?, 0, 2e7)?.variance()?.item()?.into(), 6.816_306e6, 1e-4);
    let counts = Multinomial::<f32>::new(2e7, [0.1, 0.9])?;
    assert!(counts.support()?.check(counts.sample_keyed(&[500], Key::new(1))?)?.iter().all(|&inside| inside));
    Ok(())
}

#[test]
fn gradients_keep_their_digits_in_a_narrow_interval() -> Result<()> {
    // The slope in the location is x less the mean, which is the middle less width² · middle / 12.
    let expected = |x: f64, width: f64| x - (1.0 + width / 2.0) * (1.0 - width * width / 12.0);
    let (high, x) = (1.0 + 1e-10, 1.0 + 3e-11);
    close(
        "f64",
        Truncated::new(normal(0.0, 1.0), 1.0, high)?.log_prob_grad(x)?.scalar("base.loc")?,
        expected(x, high - 1.0),
        1e-4,
    );
    let (high, x) = (1.001_f32, 1.0003_f32);
    let found = Truncated::new(Normal::<f32>::new(0, 1)?, 1, high)?.log_prob_grad(x)?.scalar("base.loc")?;
    close("f32", found.into(), expected(x.into(), f64::from(high) - 1.0), 1e-6);
    Ok(())
}

#[test]
fn gradients_on_a_boundary_are_the_limits_from_inside() -> Result<()> {
    let counts = Multinomial::new(6, [2.0 / 3.0, 1.0 / 3.0, 0.0])?.log_prob_grad([3.0, 3.0, 0.0])?;
    all_close("multinomial", counts.param("probs")?, &[-1.5, 3.0, -6.0], 1e-14);
    all_close("entropy", Bernoulli::new([0.0, 1.0])?.entropy_grad()?.param("probs")?, &[INF, -INF], 0.0);
    assert_eq!(Categorical::new([1.0, 0.0])?.entropy_grad()?.vector("probs")?[1], INF);
    assert_eq!(kl_divergence_grad(&Poisson::new(0.0)?, &Poisson::new(1.0)?)?.0.scalar("rate")?, -INF);
    all_close(
        "trials",
        kl_divergence_grad(&Bernoulli::new([0.0, 1.0])?, &Bernoulli::new(0.5)?)?.0.param("probs")?,
        &[-INF, INF],
        0.0,
    );
    assert_eq!(
        kl_divergence_grad(&Categorical::new([1.0, 0.0])?, &Categorical::new([0.5, 0.5])?)?.0.vector("probs")?[1],
        -INF
    );
    let mixture = Mixture::new(Categorical::new([1.0, 0.0])?, Normal::new([0.0, 1.0], 1.0)?)?;
    all_close("mixture", mixture.log_prob_grad(1.0)?.param("weights.probs")?, &[0.0, 0.5_f64.exp_m1()], 1e-14);
    Ok(())
}

#[test]
fn formulas_of_matrices_do_not_cancel() -> Result<()> {
    let low_rank = LowRankMultivariateNormal::new(0.0, [[1.0, 1.0], [1.0, 0.0], [0.0, 1.0]], [1e-15, 1.0, 1.0])?;
    close("low rank", low_rank.log_prob([1.0, 2.0, 3.0])?.item()?, -7.82496, 1e-6);
    let wishart = |df: f64| Wishart::new(df, Array2::<f64>::eye(2) / df);
    close("wishart", kl_divergence(&wishart(1e14)?, &wishart(2e14)?)?.item()?, 1.5 * (1.0 - LN_2), 1e-10);
    Ok(())
}

#[test]
fn many_means_share_one_factorisation() -> Result<()> {
    // Factorising for each mean would take minutes here.
    let (dim, means) = (300, Array1::linspace(0.0, 1.0, 10_000).insert_axis(Axis(1)));
    let (p, q) = (
        MultivariateNormal::new(&means, Array2::<f64>::eye(dim))?,
        MultivariateNormal::new(0.0, Array2::<f64>::eye(dim) * 2.0)?,
    );
    let expected = means.mapv(|mean: f64| dim as f64 / 2.0 * (LN_2 - 0.5 + mean * mean / 2.0));
    all_close("divergence", &kl_divergence(&p, &q)?, &expected, 1e-13);
    Ok(())
}

#[test]
fn a_stored_transform_wraps_a_base_that_borrows() -> Result<()> {
    let (stored, locs): (Transform<'static>, _) = (Transform::exp(), vec![0.0, 1.0]);
    let d = Transformed::new(Normal::new(&locs, 1.0)?, stored.clone())?;
    all_close("median", &d.median()?, &[1.0, 1_f64.exp()], 1e-15);
    Ok(())
}

#[test]
fn a_cross_entropy_has_gradients() -> Result<()> {
    let inputs = [array(&[2], &[0.7, 3.0]), array(&[], &[1.2]), array(&[3, 1], &[2.0, 0.5, 1.0]), array(&[], &[0.4])];
    let pair = |own: &[ndprob::ndarray::ArrayD<f64>]| {
        Ok((Gamma::new(own[0].clone(), own[1].clone())?, Gamma::from_scale(own[2].clone(), own[3].clone())?))
    };
    let ((p, q), weights) = (pair(&inputs)?, wiggles(&[3, 2]));
    let (by_p, by_q) = cross_entropy_grad_weighted(&p, &q, &weights)?;
    let total = |own: &[_]| pair(own).and_then(|(p, q)| Ok((cross_entropy(&p, &q)? * &weights).sum()));
    close("total", by_q.total(), total(&inputs)?, 1e-14);
    check_slopes("cross-entropy", &inputs, &[&slopes(&by_p)[..2], &slopes(&by_q)[..2]].concat(), &total);
    Ok(())
}

#[test]
fn an_event_with_no_numbers_is_certain() -> Result<()> {
    let none = Array2::<f64>::ones((3, 0));
    let ordered = Transformed::new(Gamma::new(&none, 1.0)?, Transform::ordered())?;
    assert_eq!(ordered.log_prob(&none)?.into_raw_vec_and_offset().0, [0.0; 3]);
    let shares = Transformed::new(Normal::new(&none, 1.0)?, Transform::stick_breaking())?;
    let (draws, logs) = shares.sample_with_log_prob_keyed(&[2], Key::new(1))?;
    assert_eq!((draws.shape(), draws.sum(), logs.sum()), (&[2, 3, 1][..], 6.0, 0.0));
    assert_eq!(Independent::new(Dirichlet::new(Array2::<f64>::ones((0, 2)))?, 1)?.entropy()?.item()?, 0.0);
    Ok(())
}

#[test]
fn a_mixture_of_densities_has_the_least_quantile_that_reaches_each_level() -> Result<()> {
    let apart = Mixture::new(Categorical::new([0.25, 0.75])?, Uniform::new([0.0, 10.0], [1.0, 12.0])?)?;
    // Throughout the gap the cdf is a quarter, as it is rounded.
    let (levels, expected) = ([0.125, apart.cdf(5.0)?.item()?, 0.5], [0.5, 1.0, 10.0 + 2.0 / 3.0]);
    all_close("across a gap", &apart.icdf(levels)?, &expected, 1e-15);

    let d = Mixture::new(Categorical::new([0.3, 0.2, 0.5])?, Normal::new([-40.0, 0.0, 1.0], [1.0, 1e-3, 5.0])?)?;
    let levels = Array1::linspace(0.001, 0.999, 700);
    let x = d.icdf(&levels)?;
    let (here, before) = (d.cdf(&x)?, d.cdf(x.mapv(f64::next_down))?);
    for ((level, here), before) in levels.iter().zip(&here).zip(&before) {
        assert!(before < level && level <= here, "{before} {level} {here}");
    }
    Ok(())
}

#[test]
fn an_affine_map_moves_the_statistics_of_its_base() -> Result<()> {
    let d = Transformed::new(Gamma::new(4.0, 2.0)?, Transform::affine(1.0, -3.0)?)?;
    let found = [d.mean()?, d.variance()?, d.stddev()?, d.skewness()?, d.kurtosis()?].map(|own| own.sum());
    assert_eq!(found, [-5.0, 9.0, 3.0, -1.0, 1.5]);
    // SciPy's gamma(4, scale=1.5).entropy().
    close("entropy", d.entropy()?.item()?, 2.428_871_572_040_818, 1e-14);
    close("its slope", d.entropy_grad()?.scalar("transform.scale")?, -1.0 / 3.0, 1e-14);
    close("the mean's slope", d.mean_grad()?.scalar("base.rate")?, 3.0, 1e-14);

    let shrunk = Transformed::new(normal(0.0, 1e200), Transform::affine(0.0, 3e-200)?)?;
    close("a variance that comes back into range", shrunk.variance()?.item()?, 9.0, 1e-14);
    Ok(())
}
