use crate::monte_carlo::{assert_close, assert_fails};
use ndprob::Result;
use ndprob::monte_carlo::{Estimate, Estimator, uniform_points};
use ndprob::ndarray::{Array1, Array2, ArrayD};
use ndprob::prelude::*;
use std::ops::{ControlFlow, Range};

fn normals(rows: Range<usize>, key: Key) -> Result<ArrayD<f64>> {
    Normal::new([0.0, 5.0, -1e6], [1.0, 2.0, 0.1])?.sample_rows(rows, key)
}

fn part(estimator: Estimator, rows: Range<usize>) -> Result<Estimate> {
    estimator.run_rows(rows, normals, |_| ControlFlow::Continue(()))
}

fn small_blocks() -> Estimator {
    Estimator::new(Key::new(1)).block_rows(100).quantiles(0.01)
}

#[test]
fn moments_of_an_arithmetic_sequence_are_right_at_any_scale_and_width() -> Result<()> {
    let n = 10_007.0_f64;
    for (offset, step) in [(0.0, 1.0), (1e12, 1.0), (0.0, 1e-250), (-3e300, 1e300)] {
        for width in [1, 2, 3, 32, 45] {
            let estimate = Estimator::new(Key::new(0)).block_rows(999).run(n as usize, |rows, _| {
                Ok(Array2::from_shape_fn((rows.len(), width), |(i, j)| offset + step * (rows.start + i + j) as f64))
            })?;
            assert_eq!(estimate.count(), n as u64);
            for j in 0..width {
                assert_close(estimate.mean()[j], offset + step * (j as f64 + (n - 1.0) / 2.0), 1e-13);
                assert_close(estimate.standard_error()[j], step * ((n + 1.0) / 12.0).sqrt(), 1e-12);
                if step == 1.0 {
                    assert_close(estimate.variance()[j], n * (n + 1.0) / 12.0, 1e-12);
                }
            }
        }
    }
    Ok(())
}

#[test]
fn single_precision_rows_are_summed_in_double() -> Result<()> {
    let estimate = Estimator::new(Key::new(0)).run(50_000, |rows, _| Ok(Array1::from_elem(rows.len(), 0.1_f32)))?;
    assert_eq!((estimate.mean().item()?, estimate.variance().item()?), (0.1_f32.into(), 0.0));
    Ok(())
}

#[test]
fn results_do_not_depend_on_thread_count() {
    let run = |threads| {
        crate::on_threads(threads, || small_blocks().target_error(0.02).run(1 << 30, normals)).unwrap().to_words()
    };
    assert_eq!(run(1), run(3));
}

#[test]
fn shards_sent_as_words_merge_in_any_order_to_the_same_bits() -> Result<()> {
    let whole = small_blocks().run(3_751, normals)?;
    for workers in [1, 2, 3, 7, 50] {
        let mut total = part(small_blocks(), 0..0)?;
        for index in (0..workers).map(|i| i * 11 % workers).rev() {
            let words = part(small_blocks(), small_blocks().shard(3_751, index, workers)?)?.to_words();
            total = total.merge(&Estimate::from_words(&words)?)?;
        }
        assert_eq!(total.to_words(), whole.to_words(), "{workers} workers");
    }
    Ok(())
}

#[test]
fn a_cancelled_run_keeps_its_rows_and_can_be_finished() -> Result<()> {
    let mut seen = Vec::new();
    let begun = small_blocks().run_rows(0..9_000, normals, |so_far| {
        seen.push(so_far.count());
        if seen.len() == 2 { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    })?;
    assert_eq!(seen, [1_600, 3_200]);
    assert_eq!(begun, small_blocks().run(3_200, normals)?);
    assert_eq!(begun.merge(&part(small_blocks(), 3_200..9_000)?)?, small_blocks().run(9_000, normals)?);
    Ok(())
}

#[test]
fn a_run_stops_soon_after_its_target_but_not_before_a_rare_event() -> Result<()> {
    let estimator = Estimator::new(Key::new(2)).block_rows(100);
    let count = estimator.target_error(0.01).run(1 << 30, normals)?.count();
    assert!((39_000..52_000).contains(&count), "a deviation of 2 needs 40,000 rows, not {count}");
    let late = |rows: Range<usize>, _| Ok(Array1::from_iter(rows.map(|row| f64::from(row % 5_000 == 4_999))));
    assert!(estimator.target_error(0.1).run(1 << 30, late)?.count() >= 5_000);
    let count = estimator.target_relative_error(0.25).run(1 << 30, late)?.count();
    assert!((80_000..107_000).contains(&count), "a relative error of ¼ needs 16 events, not {count} rows");
    Ok(())
}

#[test]
fn the_summary_grows_with_the_logarithm_of_the_count() -> Result<()> {
    let estimate = Estimator::new(Key::new(0)).block_rows(1).run(4_095, |rows, key| uniform_points(rows, 1, key))?;
    assert!(estimate.to_words().len() <= 10 + 12 * 5);
    Ok(())
}

#[test]
fn intervals_cover_the_truth_95_times_in_100() -> Result<()> {
    for count in [4, 300] {
        let mut covered = 0;
        for seed in 0..2_000 {
            let (low, high) = Estimator::new(Key::new(seed)).block_rows(128).run(count, normals)?.interval(0.95)?;
            covered += [0.0, 5.0, -1e6].iter().enumerate().filter(|&(j, x)| (low[j]..high[j]).contains(x)).count();
        }
        // 5,700 of 6,000, within 3.3 standard deviations.
        assert!((5_645..=5_755).contains(&covered), "{covered} of 6,000 with {count} rows");
    }
    Ok(())
}

#[test]
fn quantiles_and_shortfall_are_within_the_stated_error_of_the_sorted_rows() -> Result<()> {
    let (key, n) = (Key::new(3), 20_000);
    let skewed = |rows, key| {
        Ok(uniform_points(rows, 2, key)?.mapv(|u| if u < 0.2 { u.ln() } else { (1.0 / u).ln().floor() / u }))
    };
    let mut sorted = skewed(0..n, key)?.column(1).to_vec();
    sorted.sort_by(f64::total_cmp);
    for error in [0.5, 0.01, 1e-6] {
        let estimate = Estimator::new(key).block_rows(700).quantiles(error).run(n, skewed)?;
        for level in [0.0, 0.125, 0.5, 0.875, 0.96875, 1.0] {
            let rank = (level * n as f64) as usize;
            assert_close(estimate.quantile(level)?[1], sorted[rank.max(1) - 1], error);
            let tail = &sorted[rank.min(n - 1)..];
            if level >= 0.5 {
                assert_close(
                    estimate.expected_shortfall(level)?[1],
                    tail.iter().sum::<f64>() / tail.len() as f64,
                    error,
                );
            }
        }
    }
    Ok(())
}

#[test]
fn faults_in_the_simulation_name_the_first_bad_row() {
    for bad in [f64::NAN, f64::INFINITY] {
        let spoiled = |rows: Range<usize>, _| {
            Ok(Array2::from_shape_fn((rows.len(), 2), |(i, j)| if rows.start + i >= 700 && j == 1 { bad } else { 0.0 }))
        };
        assert_fails(small_blocks().run(usize::MAX, spoiled), &format!("{bad} for row 700 at index [1]"));
    }
    assert_fails(small_blocks().run(500, |_, key| normals(0..7, key)), "must give 100 rows");
    let ragged = |rows: Range<usize>, key| uniform_points(rows.clone(), 1 + rows.start / 100, key);
    assert_fails(small_blocks().run(200, ragged), "shape [1], and others [2]");
}

#[test]
fn bad_settings_and_parts_are_errors() -> Result<()> {
    let estimator = small_blocks();
    assert_fails(estimator.run(0, normals), "at least one row");
    assert_fails(estimator.block_rows(0).shard(10, 0, 1), "at least one row");
    assert_fails(estimator.shard(10, 2, 2), "no worker 2");
    assert_fails(estimator.quantiles(0.0).run(10, normals), "relative error is 0");
    assert_fails(estimator.target_error(f64::NAN).run(10, normals), "target error is NaN");
    assert_fails(part(estimator, 50..200), "multiple of the block size");
    let estimate = part(estimator, 0..300)?;
    assert_fails(estimate.merge(&part(estimator, 100..200)?), "counted twice");
    assert_fails(estimate.merge(&part(estimator.block_rows(300), 300..600)?), "differ");
    assert_fails(estimate.quantile(1.5), "level is 1.5");
    assert_fails(estimate.interval(95.0), "confidence is 95");
    assert_fails(Estimator::new(Key::new(1)).run(10, normals)?.quantile(0.5), "Estimator::quantiles");
    Ok(())
}

#[test]
fn damaged_words_never_panic() -> Result<()> {
    let words = small_blocks().quantiles(0.5).run(250, normals)?.to_words();
    for at in 0..words.len() {
        assert!(Estimate::from_words(&words[..at]).is_err(), "the first {at} words were accepted");
        for word in [0, 1, 1 << 40, 1 << 63, u64::MAX] {
            let damaged = [&words[..at], &[word], &words[at + 1..]].concat();
            if let Ok(estimate) = Estimate::from_words(&damaged) {
                assert_eq!(estimate.quantile(0.5)?.shape(), estimate.mean().shape(), "word {at} set to {word}");
            }
        }
    }
    Ok(())
}

#[test]
fn words_and_key_bits_saved_by_the_first_release_still_open() -> Result<()> {
    let words = include_str!("estimate_v1.words").split_whitespace().map(|word| u64::from_str_radix(word, 16).unwrap());
    let saved = Estimate::from_words(&words.collect::<Vec<_>>())?;
    let (d, estimator) = (Normal::new([0.0, 3.0], 1.0)?, Estimator::new(Key::new(2026).skip(5)).block_rows(100));
    let run = |rows| {
        estimator.quantiles(0.25).run_rows(rows, |rows, key| d.sample_rows(rows, key), |_| ControlFlow::Continue(()))
    };
    assert_eq!(saved.merge(&run(700..1000)?)?, run(0..1000)?);

    let key = Key::from_bits(0xfe9c9a17424b7cd4641b0bcce4eeab03);
    assert_eq!(key, Key::new(2026).child(3));
    assert_eq!(Normal::new(0.0, 1.0)?.sample_keyed(&[], key)?.item()?, 0.10484825170706895);
    Ok(())
}

#[test]
fn a_simulation_may_hold_a_lock_across_a_large_call() {
    let (sender, receiver) = std::sync::mpsc::channel();
    std::thread::spawn(move || {
        let calls = std::sync::Mutex::new(0);
        let simulate = |rows: Range<usize>, key| {
            let mut calls = calls.lock().unwrap();
            *calls += 1;
            Normal::new(0.0, 1.0)?.expand(&[20_000])?.sample_rows(rows, key)?.mean_over(ndprob::ndarray::Axis(1))
        };
        let run = || Estimator::new(Key::new(1)).block_rows(10).run(2000, simulate);
        sender.send(crate::on_threads(4, run).map(|estimate| estimate.count()))
    });
    assert_eq!(receiver.recv_timeout(std::time::Duration::from_secs(120)).expect("a deadlock").unwrap(), 2000);
}

#[test]
fn an_output_that_is_always_zero_does_not_stop_a_relative_target_being_met() -> Result<()> {
    let d = Bernoulli::new([0.0, 0.5])?;
    let estimator = Estimator::new(Key::new(1)).block_rows(100).target_relative_error(0.02);
    assert!(estimator.run(1_000_000, |rows, key| d.sample_rows(rows, key))?.count() < 5000);
    Ok(())
}
