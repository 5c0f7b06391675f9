//! `single`, against the array methods that the reference tables have checked.

use crate::families::draws::{DRAWS, assert_follows};
use crate::families::reference::{Misses, all_sets, points};
use crate::families::{Entry, one};
use ndprob::prelude::*;
use ndprob::rand::RngExt;
use ndprob::{Distribution, ErrorKind, Result};

fn assert_draws_follow(d: impl Distribution + 'static, seed: u64) {
    assert_scored_draws_follow(d, seed, DRAWS);
}

fn assert_scored_draws_follow(d: impl Distribution + 'static, seed: u64, scored: usize) {
    let (single, mut rng) = (d.single().unwrap(), ndprob::rng(seed));
    let draws: Vec<f64> = (0..DRAWS).map(|_| rng.sample(&single)).collect();
    assert!(d.log_prob_sum(&draws[..scored]).unwrap().is_finite(), "{d:?}: a draw has no finite log_prob");
    assert_follows(&draws, &d.clone().into_dyn(), &format!("{d:?}"));
}

pub fn one_number_at_a_time_gives_what_arrays_do(entry: Entry) {
    (0..)
        .zip(all_sets(entry))
        .for_each(|(seed, params)| assert_scored_draws_follow(entry.at(&params), seed, entry.few(DRAWS / 10)));
    let mut misses = Misses::default();
    for point in points(entry) {
        let (d, x) = (entry.at(&point.params), point.x);
        let single = d.single().unwrap();
        for (found, expected) in [
            (single.log_prob(x), d.log_prob(x)),
            (single.sf(x), d.sf(x)),
            (single.log_cdf(x), d.log_cdf(x)),
            (single.isf(0.3), d.isf(0.3)),
        ] {
            misses.check(found, one(expected), 1e-13 * found.abs(), || format!("{:?} at {x}", point.params));
        }
    }
    misses.finish();
}

#[test]
fn a_tail_does_not_depend_on_what_was_asked_before() -> Result<()> {
    fn check(d: impl Distribution) -> Result<()> {
        for first in [f64::NAN, -1.0, 0.4, 1e300] {
            let single = d.single()?;
            single.cdf(first);
            for x in [0.01, 0.4, 0.9] {
                assert_eq!(
                    [single.sf(x), single.icdf(x)],
                    [one(d.sf(x)), one(d.icdf(x))],
                    "{d:?} at {x}, after {first}"
                );
            }
        }
        Ok(())
    }
    check(Gamma::new(2.5, 2.0)?)?;
    check(Beta::new(0.7, 3.0)?)?;
    check(StudentT::new(4.0, 0.3, 1.0)?)
}

#[test]
fn wrappers_and_classes_draw_one_number_at_a_time() -> Result<()> {
    let (normal, classes) = (Normal::new(0.5, 2.0)?, Categorical::new([0.1, 0.0, 0.45, 0.002, 0.3, 0.148])?);
    assert_draws_follow(classes.clone(), 1);
    assert_draws_follow(Mixture::new(classes, Poisson::new([1.0, 500.0, 4.0, 90.0, 20.0, 9.0])?)?, 2);
    assert_draws_follow(ZeroInflated::new(Censored::new(Poisson::new(4.0)?, 1.0, 6.0)?, 0.2)?, 3);
    assert_draws_follow(Transformed::new(Truncated::new(normal.clone(), -1.0, 3.0)?, Transform::exp())?, 4);
    assert_draws_follow(Truncated::new(normal, 9.0, 11.0)?, 5);
    assert_draws_follow(Truncated::new(Poisson::new(4.0)?, 2.0, 5.0)?, 6);
    let falling = Transform::exp().inverted().then(Transform::affine(1.0, -2.0)?).then(Transform::tanh());
    assert_draws_follow(Transformed::new(Gamma::new(3.0, 2.0)?, falling)?, 7);
    Ok(())
}

#[test]
fn a_lone_draw_that_rounds_onto_an_edge_stays_inside() -> Result<()> {
    let rng = &mut ndprob::rng(1);
    let squashed = Transformed::new(Normal::new(30.0_f32, 1.0)?, Transform::tanh())?.single()?;
    assert_eq!(squashed.sample(rng), 1_f32.next_down());
    assert_eq!(Transformed::new(Normal::new(-1e3, 1.0)?, Transform::exp())?.single()?.sample(rng), 5e-324);
    assert_eq!(Truncated::new(Normal::new(1e20, 1.0)?, 1e20, 2e20)?.single()?.sample(rng), 1e20_f64.next_up());
    Ok(())
}

#[test]
fn a_family_needs_no_pointer_and_owns_its_numbers() -> Result<()> {
    let service: ndprob::Single<Gamma<'static>> = Gamma::new(vec![2.0].as_slice(), 4.0)?.single()?;
    let found =
        std::thread::spawn(move || [service.prob(1.0), service.sf(1.0), service.icdf(2.0), service.log_prob(-1.0)])
            .join()
            .unwrap();
    assert!(
        (found[0] - 16.0 * (-4_f64).exp()).abs() < 1e-15 && (found[1] - 5.0 * (-4_f64).exp()).abs() < 1e-15,
        "{found:?}"
    );
    assert!(found[2].is_nan() && found[3] == f64::NEG_INFINITY);
    assert_draws_follow(Gamma::new(0.3, 4.0)?, 5);
    crate::assert_fails(Normal::new([0.0, 1.0], 1.0)?.single(), ErrorKind::Shape, "one number");
    Ok(())
}
