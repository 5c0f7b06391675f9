//! The same bits on any threads, strides and shards, and in every release.

use crate::families::reference::{all_sets, ordinary_sets, rows};
use crate::families::{Entry, columns, rank_zero};
use ndprob::ndarray::{ArrayD, Axis, IxDyn, Slice};
use ndprob::prelude::*;

const ROWS: usize = 12_001;

pub fn results_ignore_threads_strides_and_shards(entry: Entry) {
    let (sets, key) = (all_sets(entry), Key::new(5));
    let d = entry.batch(&sets);
    let on_threads = |threads: usize| {
        crate::on_threads(threads, || {
            let draws = d.sample_rows(0..ROWS, key).unwrap();
            let scored = draws.slice_axis(Axis(0), Slice::from(..entry.few(ROWS)));
            let sums = (d.log_prob_sum(&scored).unwrap(), d.log_prob_grad(&scored).unwrap());
            (draws, format!("{sums:?}"))
        })
    };
    let (whole, sums) = on_threads(1);
    assert!(on_threads(7) == (whole.clone(), sums), "seven threads differ from one");

    for rows in [0..1, 1..90, 7777..9000] {
        assert_eq!(d.sample_rows(rows.clone(), key).unwrap(), whole.slice_axis(Axis(0), Slice::from(rows)));
    }
    let stretched = d.expand(&[300, sets.len()]).unwrap();
    let shard = stretched.slice_batch(Axis(0), 100..300).unwrap().sample_keyed(&[], key.skip(100 * sets.len() as u64));
    assert_eq!(shard.unwrap(), whole.slice_axis(Axis(0), Slice::from(100..300)));

    // The same parameters written out in full, transposed and reversed in memory.
    let written_out = |column: &ArrayD<f64>| {
        let mut array =
            ArrayD::from_shape_fn(IxDyn(&[sets.len(), 300]), |at| column[sets.len() - 1 - at[0]]).reversed_axes();
        array.invert_axis(Axis(1));
        array
    };
    let full = (entry.double)(&columns(&sets).iter().map(written_out).collect::<Vec<_>>()).unwrap();
    let head = whole.slice_axis(Axis(0), Slice::from(..300));
    assert_eq!(full.sample_keyed(&[], key).unwrap(), head);
    assert_eq!(full.log_prob(&head).unwrap(), d.log_prob(&head).unwrap());

    let last = sets.len() - 1;
    let alone = entry.at(&sets[last]).sample_keyed(&[], key.skip(last as u64)).unwrap();
    assert_eq!(alone.item().unwrap(), whole[[0, last]]);
}

/// Scalar parameters and short rows have kernels of their own.
pub fn scalar_parameters_score_as_arrays_do(entry: Entry) {
    for params in all_sets(entry) {
        let d = entry.at(&params);
        let x = d.sample_keyed(&[entry.few(1030).max(21)], Key::new(6)).unwrap();
        let written_out: Vec<_> = params.iter().map(|&value| ArrayD::from_elem(x.shape(), value)).collect();
        let full = (entry.double)(&written_out).unwrap();
        assert_eq!(d.log_prob(&x).unwrap(), full.log_prob(&x).unwrap(), "{params:?}");
        for len in [3, 8, 21, 200].into_iter().filter(|&len| len <= x.len()) {
            let part = full.slice_batch(Axis(0), 0..len).unwrap();
            let row = x.slice_axis(Axis(0), Slice::from(..len));
            assert_eq!(d.log_prob_sum(&row).unwrap(), part.log_prob_sum(&row).unwrap(), "{params:?}, {len} values");
        }

        let (summed, each) = (d.log_prob_grad(&x).unwrap(), full.log_prob_grad(&x).unwrap());
        assert_eq!(format!("{:#?}", summed.value()), format!("{:#?}", each.value()), "{params:?}");
        let terms = each.params().map(|(name, terms)| (summed.param(name).unwrap().sum(), terms.to_owned()));
        for (sum, terms) in terms.chain([(summed.log_prob(), d.log_prob(&x).unwrap())]) {
            let size = terms.abs().sum();
            assert!(
                !size.is_finite() || (sum - terms.sum()).abs() <= 1e-12 * size,
                "{params:?}: {sum} is not {}",
                terms.sum()
            );
        }
    }
}

/// The first draw and the sum of 2000, which covers retries too.
/// The first draw, the sum of many, and the sum of their sizes in `f32`.
fn pins(entry: Entry, params: &[f64]) -> [f64; 3] {
    let draws = entry.at(params).sample(&[2000], &mut ndprob::rng(2026)).unwrap();
    let single = (entry.single)(&rank_zero(params)).unwrap().sample(&[2000], &mut ndprob::rng(2026)).unwrap();
    [draws[0], draws.iter().sum(), single.iter().map(|&x| f64::from(x.abs())).sum()]
}

pub fn seeded_draws_are_pinned(entry: Entry) {
    let table = include_str!("pinned.tsv");
    if !table.lines().any(|line| line.split('\t').next() == Some(entry.name)) {
        for params in ordinary_sets(entry) {
            let ([first, sum, single], params) =
                (pins(entry, &params), params.iter().map(f64::to_string).collect::<Vec<_>>());
            println!("{}\t{}\t{first}\t{sum}\t{single}", entry.name, params.join(","));
        }
    }
    for (params, expected) in rows(table, entry) {
        let got = pins(entry, &params);
        assert!(
            [1e-11, 1e-11, 1e-6]
                .iter()
                .enumerate()
                .all(|(i, error)| (got[i] - expected[i]).abs() <= error * expected[i].abs()),
            "{params:?}: {got:?} is not {expected:?}"
        );
    }
}
