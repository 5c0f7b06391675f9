//! A statistical battery on the real layout of the random stream: lanes, blocks, child keys and nearby seeds.

use ndprob::prelude::*;
use statrs::distribution::{ChiSquared, ContinuousCDF};

const LEN: usize = 1 << 19;

fn uniforms(len: usize, key: Key) -> Vec<f64> {
    Uniform::new(0.0, 1.0).unwrap().sample_keyed(&[len], key).unwrap().into_iter().collect()
}

/// Pearson's test that `cells` are equally likely. A fit that is too good fails as well.
fn assert_even(cells: impl Iterator<Item = usize>, count: usize, what: &str) {
    let mut counts = vec![0.0; count];
    cells.for_each(|cell| counts[cell] += 1.0);
    let expected = counts.iter().sum::<f64>() / count as f64;
    let statistic = counts.iter().map(|seen| (seen - expected).powi(2) / expected).sum();
    let p = ChiSquared::new(count as f64 - 1.0).unwrap().sf(statistic);
    assert!((1e-5..1.0 - 1e-5).contains(&p), "{what}: p = {p:e}");
}

/// Five of a draw's 52 bits, from bit `shift` up.
fn bits(u: f64, shift: u32) -> usize {
    ((u * (1u64 << 52) as f64) as u64 >> shift & 31) as usize
}

fn assert_independent(pairs: impl Iterator<Item = (f64, f64)> + Clone, what: &str) {
    for shift in [47, 24, 0] {
        assert_even(
            pairs.clone().map(|(u, v)| bits(u, shift) * 32 + bits(v, shift)),
            1024,
            &format!("{what}, bits from {shift}"),
        );
    }
}

/// Disjoint pairs of values that are `lag` apart.
fn lagged(values: &[f64], lag: usize) -> impl Iterator<Item = (f64, f64)> + Clone {
    values.chunks_exact(2 * lag).flat_map(move |chunk| chunk.iter().copied().zip(chunk[lag..].iter().copied()))
}

#[test]
fn lanes_and_blocks_are_independent() {
    let values = uniforms(LEN, Key::new(0));
    // Neighbouring lanes, steps of one lane, and the same place in other blocks.
    for lag in [1, 2, 4, 7, 8, 16, 24, 504, 512, 513, 1024, 8192] {
        assert_independent(lagged(&values, lag), &format!("lag {lag}"));
    }
}

#[test]
fn every_place_in_a_block_is_uniform() {
    let values = uniforms(4 * LEN, Key::new(1));
    assert_even(values.iter().enumerate().map(|(i, &u)| i % 512 * 32 + bits(u, 47)), 512 * 32, "place against value");
}

#[test]
fn related_keys_are_independent() {
    let key = Key::new(2);
    let others = [
        key.child(0),
        key.child(1),
        key.child(0).child(0),
        key.child(1 << 63),
        Key::new(3),
        Key::from_bits(key.to_bits() ^ 1),
        key.skip(1 << 40),
    ];
    let streams: Vec<_> = [key].into_iter().chain(others).map(|key| uniforms(LEN / 4, key)).collect();
    for (i, first) in streams.iter().enumerate() {
        for (j, second) in streams.iter().enumerate().take(i) {
            assert_independent(first.iter().copied().zip(second.iter().copied()), &format!("keys {i} and {j}"));
        }
    }
}

#[test]
fn first_draws_of_consecutive_keys_form_a_good_stream() {
    let children: Vec<f64> = (0..40_000).map(|i| uniforms(1, Key::new(5).child(i))[0]).collect();
    let seeds: Vec<f64> = (0..40_000).map(|seed| uniforms(1, Key::new(seed))[0]).collect();
    assert_independent(lagged(&children, 1), "children");
    assert_independent(lagged(&seeds, 1), "seeds");
}

#[test]
fn spacings_collide_as_often_as_chance_has_it() {
    // Marsaglia's birthday spacings: 4096 points among 2^32 days repeat a spacing Poisson(4) times.
    let repeats = |points: &[f64]| {
        let mut days: Vec<u32> = points.iter().map(|u| (u * 2f64.powi(32)) as u32).collect();
        days.sort_unstable();
        let mut spacings: Vec<u32> = days.windows(2).map(|pair| pair[1] - pair[0]).collect();
        spacings.sort_unstable();
        spacings.windows(2).filter(|pair| pair[0] == pair[1]).count() as f64
    };
    let total: f64 = uniforms(400 * 4096, Key::new(6)).chunks(4096).map(repeats).sum();
    assert!((total - 1600.0).abs() < 4.0 * 40.0, "{total}");
}

#[test]
fn variates_that_are_made_together_are_independent() -> ndprob::Result<()> {
    let (normal, exponential, gamma) = (Normal::new(0.0, 1.0)?, Exponential::new(1.0)?, Gamma::new(1.0, 1.0)?);
    let levels = [
        normal.cdf(normal.sample_keyed(&[4 * LEN], Key::new(7))?)?,
        exponential.cdf(exponential.sample_keyed(&[4 * LEN], Key::new(8))?)?,
        exponential.cdf(gamma.sample_keyed(&[4 * LEN], Key::new(9))?)?,
    ];
    for (number, levels) in levels.iter().enumerate() {
        // Those of one group lie a multiple of 16 apart.
        for lag in (1..8).map(|runs| 16 * runs).chain([1]) {
            let pairs = lagged(levels.as_slice().unwrap(), lag);
            assert_even(
                pairs.map(|(u, v)| bits(u, 47) * 32 + bits(v, 47)),
                1024,
                &format!("variate {number}, lag {lag}"),
            );
        }
        let levels = levels.as_slice().unwrap();
        let fours = levels.chunks_exact(64).flat_map(|group| (0..16).map(move |i| group[i..].iter().step_by(16)));
        let cells = fours.map(|four| four.fold(0, |cell, &u| cell * 8 + bits(u, 47) / 4));
        assert_even(cells, 4096, &format!("variate {number}, in fours"));
        for shift in [47, 32, 16] {
            let cells = levels.iter().enumerate().map(|(i, &u)| i % 128 * 32 + bits(u, shift));
            assert_even(cells, 128 * 32, &format!("variate {number}, place against bits from {shift}"));
        }
    }
    Ok(())
}

#[test]
fn variates_that_share_digits_in_f32_are_independent() -> ndprob::Result<()> {
    let (normal, exponential) = (Normal::new(0.0_f32, 1.0)?, Exponential::new(1.0_f32)?);
    let levels = [
        normal.cdf(normal.sample_keyed(&[2 * LEN], Key::new(7))?)?,
        exponential.cdf(exponential.sample_keyed(&[2 * LEN], Key::new(8))?)?,
    ];
    for (number, levels) in levels.iter().enumerate() {
        let levels: Vec<f64> = levels.iter().map(|&u| f64::from(u)).collect();
        for (lag, shift) in [1, 16, 32, 48].into_iter().flat_map(|lag| [(lag, 47), (lag, 39)]) {
            let cells = lagged(&levels, lag).map(|(u, v)| bits(u, shift) * 32 + bits(v, shift));
            assert_even(cells, 1024, &format!("variate {number}, lag {lag}, bits from {shift}"));
        }
        let cells = levels.iter().enumerate().map(|(i, &u)| i % 128 * 32 + bits(u, 47));
        assert_even(cells, 128 * 32, &format!("variate {number}, place against level"));
    }
    Ok(())
}

#[test]
fn children_and_skips_commute() {
    assert_eq!(Key::new(1).skip(9).child(2), Key::new(1).child(2).skip(4).skip(5));
}
