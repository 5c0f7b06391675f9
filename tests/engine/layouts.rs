//! Results do not depend on how operands lie in memory, or on the number of threads.

use crate::engine::cases;
use crate::on_threads;
use ndprob::ndarray::{ArrayD, Axis, Dimension, IxDyn, Slice, indices};
use ndprob::prelude::*;
use proptest::prelude::*;
use rand::RngExt;
use rand::seq::SliceRandom;

/// The same values in memory that is permuted, reversed and stepped at random.
fn scrambled(array: &ArrayD<f64>, rng: &mut ndprob::Generator) -> ArrayD<f64> {
    let mut order: Vec<usize> = (0..array.ndim()).collect();
    order.shuffle(rng);
    let steps: Vec<isize> = order.iter().map(|_| [1, 1, -1, 2, -3][rng.random_range(0..5)]).collect();
    let room: Vec<usize> =
        order.iter().zip(&steps).map(|(&axis, step)| array.shape()[axis] * step.unsigned_abs()).collect();
    let mut memory = ArrayD::from_elem(room, f64::NAN);
    memory.slice_each_axis_inplace(|axis| Slice::new(0, None, steps[axis.axis.0]));
    let back: Vec<usize> = (0..order.len()).map(|axis| order.iter().position(|&own| own == axis).unwrap()).collect();
    let mut memory = memory.permuted_axes(back);
    memory.assign(array);
    memory
}

/// Values in a shape that stretches to `job`.
fn operand(job: &[usize], rng: &mut ndprob::Generator) -> ArrayD<f64> {
    let dropped = if rng.random_bool(0.3) { rng.random_range(0..=job.len()) } else { 0 };
    let shape: Vec<usize> = job[dropped..].iter().map(|&len| if rng.random_bool(0.35) { 1 } else { len }).collect();
    ArrayD::from_shape_simple_fn(shape, || rng.random_range(0.5..3.0))
}

fn close(a: &ArrayD<f64>, b: &ArrayD<f64>) -> bool {
    a.shape() == b.shape() && a.iter().zip(b).all(|(a, b)| (a - b).abs() <= 1e-10 * b.abs().max(1.0))
}

/// Adds each term into the element of `shape` that stretches to it.
fn naive_sum(terms: &ArrayD<f64>, shape: &[usize]) -> ArrayD<f64> {
    let mut sums = ArrayD::zeros(shape);
    for (index, term) in terms.indexed_iter() {
        let own: Vec<usize> =
            index.slice()[index.ndim() - shape.len()..].iter().zip(shape).map(|(&i, &len)| i % len).collect();
        sums[&*own] += term;
    }
    sums
}

fn check(job: &[usize], seed: u64) {
    let mut rng = ndprob::rng(seed);
    let [loc, scale, x, weights] = [(); 4].map(|()| operand(job, &mut rng));
    let d = Normal::new(&loc, &scale).unwrap().expand(job).unwrap();
    let [wide_loc, wide_scale, wide_x, wide_weights] =
        [&loc, &scale, &x, &weights].map(|array| array.broadcast(job).unwrap());
    let by_index = |f: &dyn Fn(f64, f64, f64) -> f64| {
        let terms = indices(job)
            .into_iter()
            .map(|i| f((wide_x[&i] - wide_loc[&i]) / wide_scale[&i], wide_scale[&i], wide_weights[&i]));
        ArrayD::from_shape_vec(IxDyn(job), terms.collect()).unwrap()
    };
    let density = |z: f64, scale: f64| -0.5 * z * z - (scale * std::f64::consts::TAU.sqrt()).ln();
    let axes: Vec<Axis> = (0..job.len()).filter(|_| rng.random_bool(0.5)).map(Axis).collect();
    let results = |d: &Normal<'_>, x: &ArrayD<f64>, weights: &ArrayD<f64>| {
        let gradient = d.log_prob_grad_weighted(x, weights).unwrap();
        [
            d.log_prob(x).unwrap(),
            d.log_prob_sum_axes_weighted(x, weights, &axes).unwrap(),
            gradient.param("loc").unwrap().to_owned(),
            gradient.param("scale").unwrap().to_owned(),
            gradient.value().to_owned(),
            d.sample_keyed(&[], Key::new(seed)).unwrap(),
        ]
    };
    let plain = on_threads(1, || results(&d, &x, &weights));

    let weighted = by_index(&|z, scale, weight| weight * density(z, scale));
    let expected = [
        by_index(&|z, scale, _| density(z, scale)),
        axes.iter().rev().fold(weighted, |terms, &axis| terms.sum_axis(axis)),
        naive_sum(&by_index(&|z, scale, weight| weight * z / scale), loc.shape()),
        naive_sum(&by_index(&|z, scale, weight| weight * (z * z - 1.0) / scale), scale.shape()),
        naive_sum(&by_index(&|z, scale, weight| -weight * z / scale), x.shape()),
    ];
    for (number, (got, expected)) in plain.iter().zip(&expected).enumerate() {
        assert!(close(got, expected), "result {number} for job {job:?}, seed {seed}");
    }

    let [other_loc, other_scale, other_x, other_weights] =
        [&loc, &scale, &x, &weights].map(|array| scrambled(array, &mut rng));
    let other = Normal::new(other_loc, other_scale).unwrap().expand(job).unwrap();
    let threads = [2, 7][seed as usize % 2];
    assert!(on_threads(threads, || results(&other, &other_x, &other_weights)) == plain, "job {job:?}, seed {seed}");

    let stretched = Normal::new(wide_loc.view(), wide_scale.view()).unwrap();
    let mut out = scrambled(&plain[5], &mut rng);
    stretched.log_prob_into(&wide_x, &mut out).unwrap();
    assert_eq!(out, plain[0]);
    stretched.sample_into_keyed(&mut out, Key::new(seed)).unwrap();
    assert_eq!(out, plain[5]);
    let gamma =
        |a: &ArrayD<f64>, x: &ArrayD<f64>| Gamma::new(a, &scale).unwrap().expand(job).unwrap().log_prob(x).unwrap();
    assert_eq!(gamma(&loc, &x), gamma(&wide_loc.to_owned(), &wide_x.to_owned()), "job {job:?}, seed {seed}");
}

proptest! {
    #![proptest_config(cases(400))]

    #[test]
    fn small_jobs_match_an_index_by_index_model(job in prop::collection::vec(prop_oneof![12 => 1..6_usize, 1 => Just(0), 1 => 30..70_usize], 0..5), seed: u64) {
        prop_assume!(job.iter().product::<usize>() < 20_000);
        check(&job, seed);
    }
}

#[test]
fn jobs_that_use_threads_match_the_model() {
    let jobs: [&[usize]; 7] =
        [&[70_001], &[23_000, 3], &[3, 23_000], &[300, 301], &[5, 41, 300], &[6, 7, 5, 8, 7, 6], &[2, 17_000, 2]];
    for (job, seed) in jobs.into_iter().flat_map(|job| (0..4).map(move |seed| (job, seed + job[0] as u64))) {
        check(job, seed);
    }
}

#[test]
fn transposed_arrays_are_read_and_written_in_panels() -> ndprob::Result<()> {
    let (d, key) = (Normal::new(0.0, 1.0)?, Key::new(1));
    // The last two axes are swapped, which gives rows that are short, padded, and longer than a thread's share.
    for (stored, flipped) in [
        ([2, 517, 77], false),
        ([1, 33, 2100], true),
        ([3, 255, 131], true),
        ([1, 20_011, 9], false),
        ([1, 5003, 9], false),
    ] {
        let mut x = Uniform::new(0.0, 1.0)?.sample_keyed(&stored, key)?.permuted_axes(vec![0, 2, 1]);
        if flipped {
            x.invert_axis(Axis(1));
        }
        let (plain, mut out) = (x.as_standard_layout(), x.clone());
        assert_eq!(d.log_prob_sum(&x)?, d.log_prob_sum(&plain)?, "{stored:?}");
        for threads in [1, 3] {
            on_threads(threads, || d.log_prob_into(&x, &mut out))?;
            assert!(out == d.log_prob(&plain)?, "{stored:?} on {threads} threads");
            on_threads(threads, || d.sample_into_keyed(&mut out, key.skip(77)))?;
            assert!(out == d.sample_keyed(x.shape(), key.skip(77))?, "{stored:?} on {threads} threads");
        }
    }
    Ok(())
}

#[test]
fn short_rows_of_every_length_are_gathered() -> ndprob::Result<()> {
    for len in 1..=34 {
        let wide = Uniform::new(1.0, 2.0)?.sample_keyed(&[5, 61, len + 1], Key::new(1))?;
        let (x, column) = wide.view().split_at(Axis(2), len);
        let written_out = column.broadcast(x.shape()).unwrap().as_standard_layout().into_owned();
        let expected = Normal::new(written_out, 1.0)?.log_prob(x.as_standard_layout())?;
        assert!(Normal::new(column, 1.0)?.log_prob(x)? == expected, "rows of {len}");
    }
    Ok(())
}

#[test]
fn sums_along_and_across_short_rows_match_the_model() -> ndprob::Result<()> {
    let d = Normal::new(0.0, 1.0)?;
    for len in (2..=9).chain([31, 32, 33, 130]) {
        let x = d.sample_keyed(&[3, 20_000 / len + 1, len], Key::new(1))?;
        let terms = d.log_prob(&x)?;
        for axes in [&[Axis(2)][..], &[Axis(1)], &[Axis(0), Axis(1)], &[Axis(0), Axis(2)]] {
            let found = on_threads(1, || d.log_prob_sum_axes(&x, axes))?;
            let expected = axes.iter().rev().fold(terms.clone(), |terms, &axis| terms.sum_axis(axis));
            assert!(close(&found, &expected), "rows of {len}, along {axes:?}");
            assert!(on_threads(3, || d.log_prob_sum_axes(&x, axes))? == found, "rows of {len}, along {axes:?}");
        }
    }
    Ok(())
}

#[test]
fn a_column_stretches_along_long_rows() -> ndprob::Result<()> {
    let column = Uniform::new(1.0, 2.0)?.sample_keyed(&[40, 1], Key::new(1))?;
    for len in [1024, 1100, 2500] {
        let x = Uniform::new(0.0, 1.0)?.sample_keyed(&[40, len], Key::new(2))?;
        let written_out = column.broadcast(x.shape()).unwrap().to_owned();
        let (d, full) = (Normal::new(&column, 1.0)?.expand(x.shape())?, Normal::new(&written_out, 1.0)?);
        assert_eq!(on_threads(3, || d.log_prob(&x))?, full.log_prob(&x)?, "rows of {len}");
        let key = Key::new(3).skip(77);
        assert_eq!(d.sample_keyed(&[], key)?, full.sample_keyed(&[], key)?, "rows of {len}");
    }
    Ok(())
}

#[test]
fn rows_scored_against_columns_match_written_out_operands() -> ndprob::Result<()> {
    // A view with a step is never scored by rows.
    let stepped = |array: &ArrayD<f64>, job: &[usize]| {
        let mut wide = ArrayD::zeros(vec![job[0], 2 * job[1]]);
        wide.slice_axis_inplace(Axis(1), Slice::new(0, None, 2));
        wide.assign(array);
        wide
    };
    let bits = |values: ArrayD<f64>| values.mapv(|value| if value.is_nan() { 0 } else { value.to_bits() });
    for (job, size) in [([19, 64], 1.0), ([37, 101], 1e6), ([70, 1030], 1.0)] {
        let shapes = [job, [job[0], 1], [1, job[1]], [1, 1]];
        for choice in 0..64 {
            let draw =
                |k: usize| Uniform::new(0.5, 3.0)?.sample_keyed(&shapes[choice >> (2 * k) & 3], Key::new(k as u64));
            let (first, second, mut x) = (draw(0)? * size, draw(1)? * size, draw(2)?);
            for (value, odd) in x.iter_mut().skip(3).step_by(5).zip([-1.0, 0.0, f64::NAN, f64::INFINITY]) {
                *value = odd;
            }
            let [wide_first, wide_second, wide_x] = [&first, &second, &x].map(|own| stepped(own, &job));
            let (gamma, mut out) = (Gamma::new(&first, &second)?.expand(&job)?, stepped(&x, &job));
            let expected = bits(Gamma::new(&wide_first, &wide_second)?.log_prob(&wide_x)?);
            on_threads(3, || gamma.log_prob_into(&x, &mut out))?;
            assert!(bits(gamma.log_prob(&x)?) == expected && bits(out) == expected, "gamma, {job:?}, {choice}");
            let found = Normal::new(&first, &second)?.expand(&job)?.log_prob(&x)?;
            let expected = Normal::new(&wide_first, &wide_second)?.log_prob(&wide_x)?;
            assert!(bits(found) == bits(expected), "normal, {job:?}, {choice}");
        }
    }
    Ok(())
}

#[test]
fn tabulated_densities_match_those_of_written_out_operands() -> ndprob::Result<()> {
    // The second case cancels, and the third leaves the support.
    for (concentration, least) in [(3.0, 0.1), (1e6, 0.1), (3.0, -0.1)] {
        let rates = Uniform::new(concentration, 2.0 * concentration)?.sample_keyed(&[20], Key::new(1))?;
        let x = Uniform::new(least, 1.0)?.sample_keyed(&[50, 1], Key::new(2))?;
        let (d, written_out) = (Gamma::new(concentration, &rates)?, x.broadcast(vec![50, 20]).unwrap().to_owned());
        assert_eq!(d.log_prob(&x)?, d.log_prob(&written_out)?, "{concentration}, from {least}");
    }
    Ok(())
}

#[test]
fn an_empty_batch_draws_and_scores_nothing() -> ndprob::Result<()> {
    let d = Gamma::new(ArrayD::<f64>::ones(vec![0, 2]), 1.0)?;
    let draws = d.sample_keyed(&[3], Key::new(1))?;
    assert_eq!(
        (draws.shape(), d.log_prob(&draws)?.shape(), d.mean()?.shape()),
        (&[3, 0, 2][..], &[3, 0, 2][..], &[0, 2][..])
    );
    assert_eq!(d.log_prob_sum(&draws)?, 0.0);
    Ok(())
}

#[test]
fn a_zero_weight_hides_any_term() -> ndprob::Result<()> {
    let (d, x, mask) = (Exponential::new(2.0)?, [1.0, f64::NAN, -1.0], [true, false, false]);
    assert_eq!(d.log_prob_sum_weighted(x, mask)?, d.log_prob_sum(1.0)?);
    let gradient = d.log_prob_grad_weighted(x, mask)?;
    assert_eq!((gradient.param("rate")?.sum(), gradient.value().sum()), (-0.5, -2.0));
    Ok(())
}

#[test]
fn long_sums_keep_their_digits_in_f32() -> ndprob::Result<()> {
    let (d, x) = (Normal::new(0.0_f32, 1.0)?, ndprob::broadcast_to(0.3_f32, &[2_000_000, 2])?);
    let each = d.log_prob(0.3)?.item()?;
    assert!((d.log_prob_sum(x.view())? / (4e6 * each) - 1.0).abs() < 1e-6);
    assert!((d.log_prob_sum_axes(x.view(), Axis(0))?[0] / (2e6 * each) - 1.0).abs() < 1e-6);
    Ok(())
}
