//! Samplers.

use crate::compose::support::*;
use crate::compose::values::peaks;
use crate::on_threads;
use ndprob::Result;
use ndprob::ndarray::{ArrayD, Axis, Slice};
use ndprob::prelude::*;

fn univariate() -> Result<Vec<DynDistribution<'static>>> {
    let mixed = vec![Gamma::new(2.0, 1.0)?.into_dyn(), Cauchy::new(-3.0, 0.5)?.into_dyn()];
    Ok(vec![
        Truncated::new(Normal::new(0.0, 1.0)?, [-1.0, 100.0, -INF, 0.0], [2.0, 101.0, -3000.0, 1e-14])?.into_dyn(),
        Truncated::new(Poisson::new(4.0)?, [2.0, 30.0], [7.0, INF])?.into_dyn(),
        Censored::new(Laplace::new(0.0, 1.0)?, -1.0, 0.5)?.into_dyn(),
        ZeroInflated::new(Poisson::new(3.0)?, [0.2, 0.9])?.into_dyn(),
        ZeroInflated::new(peaks()?, 0.4)?.into_dyn(),
        Mixture::new(Categorical::new(wiggles(&[2, 3]) + 1.1)?, Gamma::new([0.5, 4.0, 30.0], [[1.0], [2.0]])?)?
            .into_dyn(),
        Mixture::from_list(Categorical::new([0.6, 0.4])?, mixed)?.into_dyn(),
        Transformed::new(Normal::new(0.5, 1.0)?, Transform::tanh().then(Transform::affine(0.0, [2.0, -3.0])?))?
            .into_dyn(),
    ])
}

#[test]
fn draws_follow_the_cdf() -> Result<()> {
    const COUNT: usize = 100_000;
    for (seed, d) in (0..).zip(univariate()?) {
        let draws = d.sample_keyed(&[COUNT], Key::new(seed))?;
        assert!(d.log_prob_sum(&draws)?.is_finite(), "{d:?}");
        for level in [0.001, 0.02, 0.2, 0.5, 0.8, 0.98, 0.999] {
            let point = d.icdf(level)?;
            let shares = (&draws - &point).mapv(|gap| f64::from(gap <= 0.0)).mean_axis(Axis(0)).unwrap();
            for (share, p) in shares.iter().zip(d.cdf(&point)?) {
                let error = (p * (1.0 - p) / COUNT as f64).sqrt();
                assert!(p >= level - 1e-6 && (share - p).abs() <= 4.0 * error, "{d:?} at {level}: {share} against {p}");
            }
        }
    }
    Ok(())
}

#[test]
fn draws_do_not_depend_on_threads_or_shards() -> Result<()> {
    let (mut all, key) = (univariate()?, Key::new(9));
    let vectors = Independent::new(Normal::new(wiggles(&[2, 3]), 1.0)?, 1)?;
    all.push(Mixture::new(Categorical::new([0.5, 0.5])?, vectors.clone())?.into_dyn());
    all.push(Transformed::new(vectors, Transform::stick_breaking())?.into_dyn());
    for d in all {
        let whole = on_threads(1, || d.sample_rows(0..20_000, key))?;
        assert!(whole == on_threads(7, || d.sample_rows(0..20_000, key))?, "{d:?}");
        assert!(whole.slice_axis(Axis(0), Slice::from(16_381..16_392)) == d.sample_rows(16_381..16_392, key)?, "{d:?}");
        if d.batch_shape().len() == 1 {
            let second = d.index_batch(Axis(0), 1)?.sample_keyed(&[], key.skip(1))?;
            assert_eq!(second, whole.index_axis(Axis(0), 0).index_axis(Axis(0), 1), "{d:?}");
        }
    }
    Ok(())
}

#[test]
fn vector_mixtures_draw_whole_events() -> Result<()> {
    let components = Independent::new(Normal::new([[-9.0, 9.0], [9.0, -9.0]], 1.0)?, 1)?;
    let d = Mixture::new(Categorical::new([0.2, 0.8])?, components)?;
    let draws = d.sample_keyed(&[40_000], Key::new(4))?;
    assert!(draws.rows().into_iter().all(|row| row[0] * row[1] < 0.0));
    close("share", draws.rows().into_iter().filter(|row| row[0] < 0.0).count() as f64 / 4e4, 0.2, 0.04);
    Ok(())
}

#[test]
fn draws_deep_in_a_tail_need_no_rejection() -> Result<()> {
    let bases = [Normal::new(2.0, 1.0)?.into_dyn(), Gamma::new(2.5, 1.0)?.into_dyn(), Poisson::new(4.0)?.into_dyn()];
    for base in bases {
        for (low, high) in [(100.0, 101.0), (5000.0, INF), (1e6, INF)] {
            let draws = Truncated::new(base.clone(), low, high)?.sample_keyed(&[500], Key::new(1))?;
            assert!(draws.iter().all(|x| (low..=high.min(low + 20.0)).contains(x)), "{base:?} from {low}");
        }
    }
    Ok(())
}

#[test]
fn every_way_to_draw_a_mixture_gives_the_chosen_component() -> Result<()> {
    const DRAWS: usize = 3000;
    // Two common components, which draw whole blocks, and rare ones, which draw singly or are gathered.
    for (count, dim) in [(2, 12), (40, 2), (3, 20)] {
        let weights = Categorical::new((0..count).map(|j| if j < 2 { 400.0 } else { 1.0 }).collect::<Vec<_>>())?;
        let means = ArrayD::from_shape_fn(&[count, 2, 1][..], |at| 100.0 * at[0] as f64 + at[1] as f64);
        let scales = ArrayD::from_shape_fn(&[count, 1, dim, dim][..], |at| match at[2] == at[3] {
            true => 1.0 + at[0] as f64 / 10.0,
            false => 0.5,
        });
        let list =
            (0..count).map(|j| MultivariateNormal::new(means.index_axis(Axis(0), j), scales.index_axis(Axis(0), j)));
        let list = list.map(|one| one.map(|one| one.into_dyn())).collect::<Result<Vec<_>>>()?;
        let batched =
            MultivariateNormal::new(means.view().permuted_axes(&[1, 0, 2][..]), scales.index_axis(Axis(1), 0))?;
        let draws = Mixture::new(weights.clone(), batched)?.sample_keyed(&[DRAWS], Key::new(1))?;
        assert_eq!(Mixture::from_list(weights.clone(), list.clone())?.sample_keyed(&[DRAWS], Key::new(1))?, draws);
        // A mixture that is certain of its component draws it the plain way.
        let firsts = draws.index_axis(Axis(2), 0).mapv(|x| (x / 100.0).round() as usize);
        for j in [0, count - 1] {
            let certain = Categorical::new((0..count).map(|own| f64::from(own == j)).collect::<Vec<_>>())?;
            let plain = Mixture::from_list(certain, list.clone())?.sample_keyed(&[DRAWS], Key::new(1))?;
            let own = firsts.iter().zip(draws.rows().into_iter().zip(plain.rows())).filter(|(class, _)| **class == j);
            let agree: Vec<_> = own.map(|(_, (found, expected))| found == expected).collect();
            assert!(!agree.is_empty() && !agree.contains(&false), "component {j} of {count}");
        }
    }
    Ok(())
}
