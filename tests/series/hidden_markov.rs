//! Hidden Markov models.

use super::{assert_near, reference, wave};
use crate::assert_fails;
use ndprob::autodiff::check_gradient;
use ndprob::ndarray::{Array2, ArrayD, Axis, arr1, array, s};
use ndprob::prelude::*;
use ndprob::{ErrorKind, Result};

const INITIAL: [f64; 3] = [0.6, 0.4, 0.0];
const MIXING: [[f64; 3]; 3] = [[0.8, 0.15, 0.05], [0.1, 0.7, 0.2], [0.25, 0.25, 0.5]];
const ONE_WAY: [[f64; 3]; 3] = [[0.9, 0.1, 0.0], [0.0, 0.95, 0.05], [0.0, 0.0, 1.0]];
const LOCS: [f64; 3] = [-3.0, 0.0, 3.0];

/// Every sequence of three states, with its joint density with a path whose `densities` are `[step, state]`. Row 0 of
/// `chain` weighs the first state, and the others are the transition's.
fn sequences(chain: &Array2<f64>, densities: &ArrayD<f64>) -> Vec<(Vec<usize>, f64)> {
    let steps = densities.shape()[0] as u32;
    let one = |code: usize| {
        let states: Vec<_> = (0..steps).map(|step| code / 3_usize.pow(step) % 3).collect();
        let rows = [0].into_iter().chain(states.iter().map(|state| state + 1));
        let terms = rows
            .zip(&states)
            .enumerate()
            .map(|(step, (row, &j))| chain[[row, j]] / chain.row(row).sum() * densities[[step, j]]);
        let joint = terms.product();
        (states, joint)
    };
    (0..3_usize.pow(steps)).map(one).collect()
}

fn total(chain: &Array2<f64>, densities: &ArrayD<f64>) -> f64 {
    sequences(chain, densities).iter().map(|own| own.1).sum()
}

#[test]
fn every_answer_matches_a_sum_over_all_sequences_of_states() -> Result<()> {
    let emission = Normal::new(LOCS, [2.0, 3.0, 2.5])?;
    for (transition, steps) in [(MIXING, 1), (MIXING, 6), (ONE_WAY, 6)] {
        let (d, path) = (HiddenMarkov::new(INITIAL, transition, emission.clone(), steps)?, wave(&[steps]));
        let chain = array![INITIAL, transition[0], transition[1], transition[2]];
        let densities = emission.prob(wave(&[steps, 1]))?;
        let (all, sum) = (sequences(&chain, &densities), total(&chain, &densities));
        assert_near(&d.log_prob(&path)?, &[sum.ln()], 1e-14);
        let share =
            |(step, state): (usize, usize)| all.iter().filter(|own| own.0[step] == state).map(|own| own.1 / sum).sum();
        assert_near(&d.state_probabilities(&path)?, &Array2::from_shape_fn((steps, 3), share), 1e-14);
        assert_eq!(
            d.likeliest_states(&path)?.into_flat().to_vec(),
            all.iter().max_by(|a, b| a.1.total_cmp(&b.1)).unwrap().0
        );
        // The sum is smooth through a probability of 0, so differences give the slopes there too.
        let slope = |place: (usize, usize)| {
            let moved = |step: f64| {
                total(&Array2::from_shape_fn((4, 3), |own| chain[own] + step * f64::from(own == place)), &densities)
            };
            (moved(1e-6) - moved(-1e-6)) / 2e-6 / sum
        };
        let gradient = d.log_prob_grad(&path)?;
        assert_near(
            gradient.param("initial")?.iter().chain(gradient.param("transition")?),
            &Array2::from_shape_fn((4, 3), slope),
            1e-8,
        );
    }
    Ok(())
}

#[test]
fn long_paths_match_mpmath_even_where_a_state_comes_back_from_underflow() -> Result<()> {
    let path = wave(&[1200]);
    for (name, transition, scale) in [("mixing", MIXING, 1.5), ("one_way", ONE_WAY, 0.25)] {
        let d = HiddenMarkov::new(INITIAL, transition, Normal::new(LOCS, scale)?, 1200)?;
        assert_near(&d.log_prob(&path)?, &reference(&format!("{name}_log_prob"))[0], 1e-13);
        assert_near(&d.forecast(&path, 1)?.param("initial")?, &reference(&format!("{name}_next"))[0], 1e-12);
        let shares = d.state_probabilities(&path)?;
        for row in reference(&format!("{name}_states")) {
            for (found, expected) in shares.slice(s![row[0] as usize, ..]).iter().zip(&row[1..]) {
                assert!((found - expected).abs() <= 1e-9 * expected, "{name}: {found:e} in {row:?}");
            }
        }
    }
    Ok(())
}

#[test]
fn gradients_of_long_paths_match_differences() -> Result<()> {
    let (paths, inputs) = (wave(&[2, 600]), [wave(&[4, 3]) / 3.0, wave(&[2, 3]), array![2.0, 3.0, 2.5].into_dyn()]);
    // A chain that goes only one way soon needs logarithms.
    for allowed in [[[1.0; 3]; 3], [[1.0, 1.0, 0.0], [0.0, 1.0, 1.0], [0.0, 0.0, 1.0]]] {
        check_gradient(&inputs, |tape, own| {
            let weights = own[0].slice(s![1.., ..]).exp() * allowed;
            let (initial, transition) = (own[0].get(0).softmax(Axis(0)), weights / weights.matmul([[1.0]; 3]));
            let d = |steps| HiddenMarkov::new(initial, transition, Normal::new(own[1], own[2])?, steps);
            let parts =
                [tape.log_prob(&d(600)?, &paths)?, tape.log_prob(&d(3)?, own[2])?, tape.mean(&d(3)?)?.flatten()];
            Ok(tape.concatenate(Axis(0), &parts))
        })?;
    }
    Ok(())
}

#[test]
fn one_outlier_sends_a_block_to_logarithms_between_blocks_of_plain_probabilities() -> Result<()> {
    let (mut path, ring) = (wave(&[1500]), [[0.8, 0.2, 0.0], [0.0, 0.7, 0.3], [0.4, 0.0, 0.6]]);
    // Only the first state fits the one value and only the last fits the next, but no transition joins them.
    (path[700], path[701]) = (-900.0, 900.0);
    let d = |steps| HiddenMarkov::new(INITIAL, ring, Normal::new(LOCS, 1.5)?, steps);
    let mut logs = arr1(&INITIAL).ln();
    let mut total = 0.0;
    for &y in &path {
        let joint = logs + Normal::new(LOCS, 1.5)?.log_prob(y)?.into_flat();
        total = joint.logsumexp(Axis(0))?.item()?;
        logs = (Array2::from(ring.to_vec()).ln() + joint.insert_axis(Axis(1))).logsumexp(Axis(0))?.into_flat();
    }
    assert_near(&d(1500)?.log_prob(&path)?, &[total], 1e-12);
    // The slope in a value is that of each state's density, weighed by the state's probability.
    let scores = (arr1(&LOCS) - &path.clone().insert_axis(Axis(1))) / 2.25 * d(1500)?.state_probabilities(&path)?;
    let gradient = d(1500)?.log_prob_grad(&path)?;
    assert_near(gradient.value(), &scores.sum_axis(Axis(1)), 1e-9);
    for step in [100, 511, 512, 699, 701, 1023, 1024] {
        let moved = |by: f64| {
            d(1500)?.log_prob(&path + ArrayD::from_shape_fn(vec![1500], |at| by * f64::from(at[0] == step)))?.item()
        };
        assert_near(&[gradient.value()[step]], &[(moved(1e-3)? - moved(-1e-3)?) / 2e-3], 1e-5);
    }
    Ok(())
}

#[test]
fn gradients_pass_through_an_emission_of_vectors_and_its_factor() -> Result<()> {
    check_gradient(&[wave(&[3, 2]), wave(&[3, 2, 2]), wave(&[5, 2])], |tape, own| {
        let covariances = own[1].matmul(own[1].transpose(Axis(1), Axis(2))) + [[1.0, 0.0], [0.0, 1.0]];
        tape.log_prob(&HiddenMarkov::new(INITIAL, MIXING, MultivariateNormal::new(own[0], covariances)?, 5)?, own[2])
    })
}

#[test]
fn discrete_paths_are_drawn_as_often_as_their_probabilities_say() -> Result<()> {
    let emission = Categorical::new([[0.7, 0.3], [0.2, 0.8], [1.0, 0.0]])?;
    let (d, key) = (HiddenMarkov::new(INITIAL, MIXING, emission, 4)?, Key::new(4));
    let (draws, states) = (d.sample_keyed(&[200_000], key)?, d.sample_states_keyed(&[200_000], key)?);
    assert!(draws.iter().zip(&states).all(|(&draw, &state)| state != 2 || draw == 0.0));
    assert!(states.slice(s![.., 0]).iter().all(|&state| state != 2) && states.iter().any(|&state| state == 2));
    let mut counts = [0.0; 16];
    draws.rows().into_iter().for_each(|path| counts[path.iter().rfold(0, |code, &bit| 2 * code + bit as usize)] += 1.0);
    let expected = d.prob(Array2::from_shape_fn((16, 4), |(code, step)| (code >> step & 1) as f64))? * 200_000.0;
    assert_near(&[expected.sum()], &[200_000.0], 1e-14);
    let statistic: f64 =
        expected.iter().zip(counts).map(|(expected, count)| (count - expected).powi(2) / expected).sum();
    // One in a thousand χ² variables with 15 degrees of freedom is greater.
    assert!(statistic < 37.7, "{statistic}");
    Ok(())
}

#[test]
fn a_path_and_its_forecast_make_the_density_of_the_longer_path() -> Result<()> {
    let paths = wave(&[4, 9]);
    let (past, future) = (paths.slice(s![.., ..6]), paths.slice(s![.., 6..]));
    let d = |steps| HiddenMarkov::new(INITIAL, MIXING, Normal::new(LOCS, 1.5)?, steps);
    assert_near(&(d(6)?.log_prob(past)? + d(6)?.forecast(past, 3)?.log_prob(future)?), &d(9)?.log_prob(&paths)?, 1e-14);
    Ok(())
}

#[test]
fn the_likeliest_states_of_a_long_clear_path_are_those_that_made_it() -> Result<()> {
    let d = HiddenMarkov::new(INITIAL, MIXING, Normal::new(LOCS, 0.1)?, 1300)?;
    assert_eq!(d.likeliest_states(d.sample_keyed(&[3], Key::new(5))?)?, d.sample_states_keyed(&[3], Key::new(5))?);
    Ok(())
}

#[test]
fn bad_chains_and_impossible_paths_get_errors_that_say_where() -> Result<()> {
    let (invalid, emission) = (ErrorKind::InvalidParameter, Categorical::new([[1.0, 0.0], [0.0, 1.0]])?);
    let with = |initial: [f64; 2], last: [f64; 2]| HiddenMarkov::new(initial, [[0.5, 0.5], last], emission.clone(), 3);
    assert_fails(with([0.5, 0.5], [0.5, 0.25]), invalid, "transition[1] sums to 0.75");
    assert_fails(with([0.5, 0.5], [1.5, -0.5]), invalid, "transition[1, 1] is -0.5");
    assert_fails(with([1.0, 1.0], [0.5, 0.5]), invalid, "initial sums to 2");
    assert_fails(
        HiddenMarkov::new(INITIAL, MIXING, emission.clone(), 3),
        ErrorKind::Shape,
        "emission has batch shape [2]",
    );
    assert_fails(HiddenMarkov::new(1.0, MIXING, emission.clone(), 3), ErrorKind::Shape, "initial has shape []");
    let (d, paths) = (with([0.5, 0.5], [0.0, 1.0])?, [[0.0, 1.0, 1.0], [0.0, 1.0, 0.0], [f64::NAN, 0.0, 0.0]]);
    let logs = d.log_prob(paths)?;
    assert!((logs[0] - 0.25_f64.ln()).abs() < 1e-15 && logs[1] == f64::NEG_INFINITY && logs[2].is_nan(), "{logs}");
    let words = "step 2 of the path at batch index [1]";
    assert_fails(d.state_probabilities(paths), ErrorKind::InvalidValue, words);
    assert_fails(d.likeliest_states(paths), ErrorKind::InvalidValue, words);
    assert_fails(d.forecast(paths[2], 1), ErrorKind::InvalidValue, "step 0 of the path is NaN");
    Ok(())
}
