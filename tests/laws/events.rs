//! The laws of generated distributions of vectors and matrices.

use super::nesting::{Map, maps};
use super::{Verdict, agrees_with_differences, for_all, in_order, numbers};
use ndprob::ndarray::{ArrayD, Axis, arr0, arr1};
use ndprob::prelude::*;
use ndprob::{Float, Result};
use proptest::prelude::*;

const BASES: usize = 6;
const EVENT_MAPS: usize = 8;

/// A base of three numbers, then perhaps a transform, and then perhaps a mixture of two such.
#[derive(Clone, Debug)]
struct Nesting {
    base: usize,
    event_map: usize,
    map: Option<Map>,
    is_mixed: bool,
    /// Any weights, the base's two parameters, and the transform's.
    arrays: Vec<ArrayD<f64>>,
}

impl Nesting {
    fn at<T: Float>(&self, arrays: &[ArrayD<f64>]) -> Result<DynDistribution<'static, T>> {
        let mut arrays = arrays.iter().map(|own| own.mapv(T::narrow));
        let mut next = || arrays.next().unwrap();
        let weights = self.is_mixed.then(&mut next);
        let mut d = match self.base {
            0 => Independent::new(Normal::new(next(), next())?, 1)?.into_dyn(),
            1 => Independent::new(Beta::new(next(), next())?, 1)?.into_dyn(),
            2 => LowRankMultivariateNormal::new(next(), next(), next())?.into_dyn(),
            3 => Dirichlet::new(next())?.into_dyn(),
            4 => Independent::new(ZeroInflated::new(Poisson::new(next())?, next())?, 1)?.into_dyn(),
            _ => Multinomial::from_logits(next(), next())?.into_dyn(),
        };
        let first = match (self.base, self.event_map) {
            (3, _) => Some(Transform::stick_breaking().inverted()).filter(|_| self.event_map > 3),
            (4.., _) | (_, 0) => None,
            (_, 1) => Some(Transform::ordered()),
            (_, 2) => Some(Transform::stick_breaking()),
            (_, 3) => Some(Transform::correlation_cholesky()),
            (_, 4) => Some(Transform::positive_definite()),
            (_, 5) => Some(Transform::lower_cholesky()),
            (_, 6) => Some(Transform::concatenate([(Transform::tanh(), 1), (Transform::cumulative_sum(), 2)])?),
            _ => Some(Transform::stack([Transform::exp(), Transform::sigmoid(), Transform::softplus()])?),
        };
        for transform in [self.map.map(|map| map.build(&mut next)).transpose()?, first].into_iter().flatten() {
            d = Transformed::new(d, transform)?.into_dyn();
        }
        weights.map_or(Ok(d.clone()), |logits| Ok(Mixture::new(Categorical::from_logits(logits)?, d)?.into_dyn()))
    }
}

fn nestings(reach: f64) -> impl Strategy<Value = Nesting> {
    let logs = proptest::collection::vec(-reach..reach, 6);
    let all = (0..BASES, 0..EVENT_MAPS, proptest::option::of(maps()), any::<bool>(), logs).prop_map(
        |(base, event_map, map, is_mixed, logs)| {
            // Each has a batch of two, which a mixture takes as its components.
            let rows = ArrayD::from_shape_vec(vec![2, 3], logs).unwrap();
            let (sizes, other) =
                (rows.mapv(|log| log.exp().max(0.1)), rows.index_axis(Axis(0), 0).mapv(|log| (-log).exp().max(0.1)));
            let own = match base {
                0 => vec![rows.mapv(f64::sinh), other],
                1 => vec![sizes, other],
                2 => vec![rows.clone(), rows.t().to_owned(), other],
                3 => vec![sizes],
                4 => vec![sizes, arr0(0.3).into_dyn()],
                _ => vec![arr0(7.0).into_dyn(), rows],
            };
            let (map, numbers) = map.filter(|_| base < 3).unzip();
            let weights = is_mixed.then(|| arr1(&[0.0, 0.7]).into_dyn());
            let arrays = weights
                .into_iter()
                .chain(own)
                .chain(numbers.into_iter().flatten().map(|number| arr0(number).into_dyn()))
                .collect();
            Nesting { base, event_map, map, is_mixed, arrays }
        },
    );
    all.prop_filter("the base must stay in the transform's domain", |nesting| {
        nesting.at::<f64>(&nesting.arrays).is_ok()
    })
}

fn draws_hold<T: Float>(nesting: &Nesting) -> Verdict {
    let d = nesting.at::<T>(&nesting.arrays)?;
    let (draws, scores) = d.sample_with_log_prob_keyed(&[300], Key::new(1))?;
    prop_assert!(d.support()?.check(&draws)?.iter().all(|&inside| inside), "a draw is outside the support");
    prop_assert!(numbers(d.log_prob(&draws))?.iter().all(|log| !log.is_nan()));
    // A mixture scores a draw under every component, and so only after it is rounded.
    prop_assert!(nesting.is_mixed || scores.iter().all(|log| log.is_finite()), "a draw's own score is not finite");
    Ok(())
}

#[test]
fn draws_of_events_are_inside_the_support_and_have_finite_scores() {
    for reach in [0.8, 3.0] {
        for_all(200, nestings(reach), |nesting| draws_hold::<f64>(&nesting).and_then(|()| draws_hold::<f32>(&nesting)));
    }
}

#[test]
fn densities_of_events_agree_with_draws_batches_and_differences() {
    for_all(150, nestings(0.5), |nesting| {
        let (d, key) = (nesting.at::<f64>(&nesting.arrays)?, Key::new(2));
        let (draws, scores) = d.sample_with_log_prob_keyed(&[3], key)?;
        let logs = d.log_prob(&draws)?;
        if draws.iter().any(|x| x.abs() > 12.0) || logs.iter().any(|log| log.abs() > 12.0) {
            return Ok(());
        }
        prop_assert!(logs.iter().zip(&scores).all(|(a, b)| (a - b).abs() < 1e-6), "{logs} against {scores}");
        for index in 0..d.batch_shape().first().copied().unwrap_or(0) {
            let own = d.index_batch(Axis(0), index)?.log_prob(draws.index_axis(Axis(1), index))?;
            prop_assert!(own.iter().zip(logs.index_axis(Axis(1), index)).all(|(a, b)| (a - b).abs() < 1e-12));
        }
        let slopes = in_order(&d.params(), &d.log_prob_grad(&draws)?);
        agrees_with_differences("log_prob", (&nesting.arrays, slopes), &|arrays| {
            nesting.at::<f64>(arrays)?.log_prob_sum(&draws)
        })?;
        // Only a normal draw is the same function of its noise at every parameter.
        if matches!(nesting.base, 0 | 2) && !nesting.is_mixed {
            let slopes = in_order(&d.params(), &d.rsample_with_log_prob_keyed(&[3], key)?.grad(0.5, 2.0)?);
            agrees_with_differences("scored draws", (&nesting.arrays, slopes), &|arrays| {
                nesting
                    .at::<f64>(arrays)?
                    .sample_with_log_prob_keyed(&[3], key)
                    .map(|(x, logs)| 0.5 * x.sum() + 2.0 * logs.sum())
            })?;
        }
        Ok(())
    });
}
