//! What users write must compile and infer, beside the preludes of ndarray and rand.

use ndprob::ndarray::prelude::*;
use ndprob::prelude::*;
use ndprob::{Float, Result};
use rand::prelude::*;

#[test]
fn the_tour_runs() -> Result<()> {
    let mut rng = ndprob::rng(42);
    let loc = array![[0.0], [10.0]];
    let d = Normal::new(&loc, [1.0, 2.0, 3.0])?;
    let x = d.sample(&[1000], &mut rng)?;
    let each = d.log_prob(&x)?;
    let total: f64 = d.log_prob_sum(&x)?;
    let tail = Normal::new(0.0, 1.0)?.log_sf(40.0)?.item()?;
    let evidence = each.logsumexp(Axis(0))?;
    assert_eq!((x.shape(), evidence.shape()), (&[1000, 2, 3][..], &[2, 3][..]));
    assert!((total - each.sum()).abs() < 1e-8 && (-804.61..-804.6).contains(&tail));

    let g = d.log_prob_grad(&x)?;
    assert_eq!((g.param("loc")?.shape(), g.value().shape()), (&[2, 1][..], x.shape()));
    assert_eq!(d.sample_rows(500..1000, Key::new(7).child(3))?.shape(), [500, 2, 3]);
    assert_eq!(d.sample(&[5], &mut rng.clone())?, d.sample_rows(0..5, Key::from_rng(&mut rng))?);
    let positive = Truncated::new(Normal::new(1.0, 2.0)?, 0.0, f64::INFINITY)?;
    let mixture = Mixture::new(Categorical::new([0.3, 0.7])?, Normal::new([-1.0, 4.0], 1.0)?)?;
    assert!(positive.cdf(0.0)?.item()? == 0.0 && (2.499..2.501).contains(&mixture.mean()?.item()?));
    assert_eq!(kl_divergence(&d, &Normal::new(0.0, 1.0)?)?[[1, 0]], 50.0);
    assert_eq!(d.params(), [("loc".into(), [2, 1].into()), ("scale".into(), [3].into())]);
    assert_eq!(d.index_batch(Axis(0), 1)?.slice_batch(Axis(0), 1..3)?.stddev()?, array![2.0, 3.0].into_dyn());
    Ok(())
}

#[test]
#[allow(clippy::needless_borrows_for_generic_args, reason = "the borrows are what is tested")]
fn every_kind_of_operand_is_read_alike() -> Result<()> {
    let (array, d) = (array![1.0, 2.0], Normal::new(0.0, 1.0)?);
    let (expected, array_ref) = (d.log_prob(&array)?, &*array);
    let results = [
        d.log_prob(array.view()),
        d.log_prob(array.clone()),
        d.log_prob(array_ref),
        d.log_prob(array.to_shared()),
        d.log_prob(array.as_standard_layout()),
        d.log_prob(&[1.0, 2.0][..]),
        d.log_prob(&[1.0, 2.0]),
        d.log_prob(vec![1.0, 2.0]),
        d.log_prob(&vec![1_u8, 2]),
        d.log_prob([1_usize, 2]),
        d.log_prob(array![2_i64, 1].slice(s![..;-1])),
    ];
    for (number, result) in results.into_iter().enumerate() {
        assert_eq!(result?, expected, "operand {number}");
    }
    assert_eq!(d.log_prob([[true; 9]; 2])?, d.log_prob(&Array2::<f64>::ones((2, 9)))?);
    assert_eq!(d.log_prob(&1.0)?, d.log_prob(1)?);
    assert_eq!(d.log_prob(-3_i8)?, d.log_prob(-3.0)?);
    Ok(())
}

#[test]
fn literals_take_the_float_type_of_the_arrays() -> Result<()> {
    fn generic<T: Float>(scale: T) -> Result<T> {
        Normal::new(0, scale)?.stddev()?.item()
    }
    fn owned() -> Result<impl ndprob::Distribution + Send + Sync + std::fmt::Debug + 'static> {
        Normal::new(vec![0.0; 20], 1.0)
    }
    let singles = array![1.0_f32, 2.0];
    let _: ArrayD<f32> = Normal::new(&singles, 1.0)?.log_prob(0.5)?;
    assert_eq!((generic(2.0_f32)?, Poisson::<f64>::new(3)?.mean()?.item()?), (2.0, 3.0));
    assert_eq!(owned()?.batch_shape(), [20]);
    Ok(())
}

#[test]
fn a_family_serves_as_a_rand_distribution() -> Result<()> {
    let sampler = Gamma::new([3.0], 2.0)?.scalar()?;
    let mean = sampler.sample_iter(SmallRng::seed_from_u64(1)).take(20_000).sum::<f64>() / 20_000.0;
    assert!((mean - 1.5).abs() < 0.025, "{mean}");
    Ok(())
}

#[test]
fn a_rand_distr_sampler_lifts_over_a_batch() -> Result<()> {
    let lifted = ndprob::lift(([[1.0], [100.0]], [1.0, 2.0]), |[shape, scale]| rand_distr::Gamma::new(shape, scale))?;
    let draws: ArrayD<f64> = crate::on_threads(1, || lifted.sample_rows(0..20_000, Key::new(1)))?;
    assert_eq!(
        crate::on_threads(7, || lifted.sample_rows::<f64>(77..20_000, Key::new(1)))?,
        draws.slice_axis(Axis(0), (77..).into())
    );
    let ratios = draws.mean_axis(Axis(0)).unwrap() / array![[1.0, 2.0], [100.0, 200.0]];
    assert!(ratios.iter().all(|ratio| (ratio - 1.0).abs() < 0.03), "{ratios}");

    let refused =
        ndprob::lift(([1.0, -1.0],), |[rate]| rand_distr::Exp::new(rate))?.sample_rows::<f64>(0..9, Key::new(1));
    assert!(refused.unwrap_err().to_string().contains("batch index [1]"));
    Ok(())
}

#[test]
fn every_way_to_read_a_gradient_gives_the_same_numbers() -> Result<()> {
    // With a scale of 1, the slopes are x − loc, Σ (x − loc)² − 1 and loc − x.
    let gradient = Normal::new([[1.0, 2.0], [3.0, 4.0]], 1.0)?.log_prob_grad([2.0, 0.0])?;
    let (unread, by_loc) = (gradient.clone(), array![[1.0, -2.0], [-1.0, -4.0]]);
    for own in [&gradient, &unread, &gradient.clone()] {
        assert_eq!((own.matrix("loc")?, own.scalar("scale")?), (by_loc.view(), 18.0));
        assert_eq!(own.array("loc")?, by_loc.view().into_dyn());
        assert_eq!(own.value().view(), array![0.0, 6.0].into_dyn());
        assert_eq!(
            Vec::from_iter(own.params().map(|(name, array)| (name, array.sum()))),
            [("loc", -6.0), ("scale", 18.0)]
        );
        assert!(own.lower_end().is_none() && format!("{own:?}").contains("(\"scale\", 18.0"));
    }
    crate::assert_fails(gradient.vector("loc"), ndprob::ErrorKind::Shape, "shape [2, 2], and not 1 axes");
    crate::assert_fails(gradient.scalar("value"), ndprob::ErrorKind::Index, "[\"loc\", \"scale\"]");
    Ok(())
}
