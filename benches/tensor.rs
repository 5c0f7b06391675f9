//! The tensor core beside plain ndarray. benches/tensor_peers.py times NumPy on the same workloads.

mod common;

use common::{N, ours, time};
use ndprob::ndarray::{Array2, Axis, Ix2};
use ndprob::tensor::{self, InPlace, Indexing, Reductions, Statistics};

const SIDE: usize = 1024;

fn matrix(rows: usize, columns: usize) -> ndprob::Result<Array2<f64>> {
    Ok(tensor::normal(&[rows, columns], 0.0, 1.0, &mut ndprob::rng(1))?.into_dimensionality::<Ix2>().unwrap())
}

/// The greatest element along `axis`, and the exponentials of the elements less that.
fn shifted_exp(x: &Array2<f64>, axis: Axis) -> (Array2<f64>, Array2<f64>) {
    let peak = x.fold_axis(axis, f64::NEG_INFINITY, |a, &b| a.max(b)).insert_axis(axis);
    let terms = (x - &peak).mapv_into(f64::exp);
    (peak, terms)
}

fn main() -> ndprob::Result<()> {
    let (x, row, column) = (matrix(SIDE, SIDE)?, matrix(1, SIDE)?, matrix(SIDE, 1)?);
    for (workload, a, b) in [("add row", &x, &row), ("add column", &x, &column), ("add outer", &column, &row)] {
        ours(workload, N, || tensor::add(a, b));
        time(workload, "ndarray", N, || a + b);
    }
    let mut total = x.clone();
    ours("add in place", N, || total.add_inplace(&row));
    time("add in place", "ndarray", N, || total += &row);
    ours("exp", N, || tensor::exp(&x));
    time("exp", "ndarray", N, || x.exp());
    let single = x.mapv(|x| x as f32);
    ours("exp f32", N, || tensor::exp(&single));
    time("exp f32", "ndarray", N, || single.exp());
    ours("sum all", N, || x.sum_over(..));
    time("sum all", "ndarray", N, || x.sum());

    let (narrow, picks) = (matrix(N / 4, 4)?, tensor::uniform(&[SIDE, SIDE], 0.0, SIDE as f64, &mut ndprob::rng(2))?);
    let picks = picks.mapv(|pick| pick as usize).into_dimensionality::<Ix2>().unwrap();
    for axis in [Axis(0), Axis(1)] {
        let name = |operation: &str| format!("{operation} axis {}", axis.0);
        for (operation, view) in [("sum", x.view()), ("sum transposed", x.t()), ("sum narrow", narrow.view())] {
            ours(&name(operation), N, || view.sum_over(axis));
            time(&name(operation), "ndarray", N, || view.sum_axis(axis));
        }
        ours(&name("sum f32"), N, || single.sum_over(axis));
        time(&name("sum f32"), "ndarray", N, || single.sum_axis(axis));
        ours(&name("max"), N, || x.max_over(axis));
        ours(&name("var"), N, || x.var_over(axis, 0));
        ours(&name("logsumexp"), N, || x.logsumexp(axis));
        time(&name("logsumexp"), "ndarray", N, || {
            let (peak, terms) = shifted_exp(&x, axis);
            terms.sum_axis(axis).ln() + peak.remove_axis(axis)
        });
        ours(&name("softmax"), N, || x.softmax(axis));
        time(&name("softmax"), "ndarray", N, || {
            let terms = shifted_exp(&x, axis).1;
            let sums = terms.sum_axis(axis).insert_axis(axis);
            terms / sums
        });
        ours(&name("softmax narrow"), N, || narrow.softmax(axis));
        ours(&name("gather"), N, || x.gather(axis, &picks));
        time(&name("gather"), "ndarray", N, || match axis {
            Axis(0) => Array2::from_shape_fn(x.dim(), |(i, j)| x[[picks[[i, j]], j]]),
            _ => Array2::from_shape_fn(x.dim(), |(i, j)| x[[i, picks[[i, j]]]]),
        });
        let slices = picks.row(0).to_vec();
        ours(&name("index_select"), N, || x.index_select(axis, &slices));
    }
    Ok(())
}
