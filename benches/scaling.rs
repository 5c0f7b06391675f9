//! The shapes that benchmarks forget: short last axes, odd strides, high rank, every size, and `f32`.

mod common;

use common::{N, ours, time};
use ndprob::ndarray::{Array, ArrayD, ArrayView, Dimension, Ix2, Ix6, Zip, s};
use ndprob::prelude::*;
use ndprob::{Float, IntoOperand, Result};
use statrs::distribution::Continuous;
use std::hint::black_box;

fn values<T: Float>(shape: &[usize]) -> Result<ArrayD<T>> {
    Uniform::new(T::narrow(1.0), T::narrow(9.0))?.sample_keyed(shape, Key::new(1))
}

/// Enough calls in a row that the clock's resolution does not show.
fn repeats(elements: usize) -> usize {
    (100_000 / elements).clamp(1, 1000)
}

fn repeated<R>(workload: &str, elements: usize, mut call: impl FnMut() -> Result<R>) {
    let repeats = repeats(elements);
    ours(workload, elements * repeats, || (0..repeats).try_for_each(|_| call().map(|result| drop(black_box(result)))));
}

fn small_call() {
    let (workload, data) = ("build Normal and sum 8 values (per call)", [0.3, 1.2, -0.7, 2.2, 0.9, -1.4, 0.1, 0.5]);
    ours(workload, 1000, || {
        (0..1000).try_fold(0.0, |sum, _| {
            Ok(sum + Normal::new(black_box(0.5), black_box(1.5))?.log_prob_sum(black_box(&data))?)
        })
    });
    time(workload, "statrs", 1000, || {
        (0..1000).fold(0.0, |sum, _| {
            let d = statrs::distribution::Normal::new(black_box(0.5), black_box(1.5)).expect("valid parameters");
            sum + black_box(&data).iter().map(|&x| d.ln_pdf(x)).sum::<f64>()
        })
    });
}

/// Times a normal log-density, and the same formula in an ndarray `Zip` with the scale's logarithm taken beforehand.
fn layout<D: Dimension>(name: &str, [loc, scale]: [ArrayD<f64>; 2], x: ArrayView<'_, f64, D>) -> Result<()> {
    let (workload, d, logs) = (format!("log_prob, {name}"), Normal::new(&loc, &scale)?, scale.ln());
    ours(&workload, x.len(), || d.log_prob(&x));
    let [loc, scale, logs] = [&loc, &scale, &logs].map(|array| array.broadcast(x.raw_dim()).expect("it stretches"));
    time(&workload, "ndarray", x.len(), || {
        let zipped = Zip::from(&x).and(&loc).and(&scale).and(&logs);
        zipped.map_collect(|x, loc, scale, log| -0.5 * ((x - loc) / scale).powi(2) - log - 0.918_938_533_204_672_7)
    });
    Ok(())
}

fn fixed<D: Dimension>(shape: &[usize]) -> Result<Array<f64, D>> {
    Ok(values(shape)?.into_dimensionality().expect("the rank is right"))
}

fn layouts() -> Result<()> {
    let (square, constants) = (fixed::<Ix2>(&[1024, 1024])?, [values(&[])?, values(&[])?]);
    layout("contiguous", constants.clone(), square.view())?;
    layout("reversed", constants.clone(), square.slice(s![.., ..;-1]))?;
    layout("transposed", constants.clone(), square.t())?;
    layout("three whole arrays", [values(&[1024, 1024])?, values(&[1024, 1024])?], square.view())?;
    for last in 1..=7 {
        let (parameters, x) = ([values(&[N / last, 1])?, values(&[last])?], fixed::<Ix2>(&[N / last, last])?);
        layout(&format!("[n, 1] and [{last}] against [n, {last}]"), parameters, x.view())?;
    }
    let (x, parameters) = (fixed::<Ix6>(&[10; 6])?, [values(&[10, 1, 10, 1, 10, 1])?, values(&[10, 1, 10, 1, 10])?]);
    layout("rank 6, alternate axes stretched", parameters.clone(), x.view())?;
    layout("rank 6, also permuted", parameters, x.view().permuted_axes([1, 0, 3, 2, 5, 4]))?;
    let (d, mut out) = (Normal::new(1.0, 2.0)?, square.clone().reversed_axes());
    ours("log_prob_into, transposed output", N, || d.log_prob_into(&square, &mut out));
    time("log_prob_into, transposed output", "ndarray", N, || out.assign(&square));
    Ok(())
}

fn sizes() -> Result<()> {
    let (d, key) = (Normal::new(1.0, 2.0)?, Key::new(1));
    for size in [1, 10, 100, 1000, 10_000, 30_000, 60_000, 100_000, 300_000, 1_000_000, 10_000_000, 100_000_000] {
        let (drawing, scoring) = (format!("size {size}, sample"), format!("size {size}, log_prob"));
        repeated(&drawing, size, || d.sample_keyed(&[size], key));
        if common::is_selected(&scoring) {
            let x = values::<f64>(&[size])?;
            repeated(&scoring, size, || d.log_prob(&x));
            // A bare copy shows what the caches and the system's fresh pages cost at this size.
            let repeats = repeats(size);
            time(&scoring, "clone", size * repeats, || (0..repeats).for_each(|_| drop(black_box(x.clone()))));
        }
    }
    Ok(())
}

/// `f64` is listed as the peer of `f32`, so that the ratio is the gain.
fn precision<T: Float>(library: &str) -> Result<()> {
    let (x, key) = (values::<T>(&[N])?, Key::new(1));
    let levels = &x / T::narrow(10.0);
    let (normal, gamma) = (Normal::new(T::narrow(5.0), T::narrow(2.0))?, Gamma::new(&x, T::one())?);
    let row = |name: &str, call: &dyn Fn() -> Result<ArrayD<T>>| {
        time(&format!("f32 {name}"), library, N, || call().expect(name))
    };
    row("sample/normal", &|| normal.sample_keyed(&[N], key));
    row("sample/gamma", &|| gamma.sample_keyed(&[], key));
    row("log_prob/gamma", &|| gamma.log_prob(&levels));
    row("cdf/normal", &|| normal.cdf(&x));
    row("icdf/normal", &|| normal.icdf(&levels));
    Ok(())
}

fn gradients() -> Result<()> {
    let (x, loc) = (values::<f64>(&[N])?, values::<f64>(&[N])?);
    macro_rules! against_sum {
        ($($name:literal, $x:expr, |$parameter:ident| $d:expr;)+) => {$(
            for (kind, $parameter) in [("scalars", 0.3.into_operand()?), ("an array", (&loc).into_operand()?)] {
                let (workload, d) = (format!("gradient/{}, {kind}", $name), $d?);
                ours(&workload, N, || d.log_prob_grad($x));
                time(&workload, "log_prob_sum", N, || d.log_prob_sum($x));
            }
        )+};
    }
    let (counts, shares, coins) = (x.floor(), &x / 10.0, x.mapv(|x| f64::from(x > 5.0)));
    against_sum! {
        "normal", &x, |loc| Normal::new(loc, 2.0);
        "student-t", &x, |loc| StudentT::new(4.0, loc, 2.0);
        "student-t by df", &x, |df| StudentT::new(df, 0.0, 2.0);
        "exponential", &x, |rate| Exponential::new(rate);
        "gamma", &x, |concentration| Gamma::new(concentration, 2.0);
        "beta", &shares, |first| Beta::new(first, 2.0);
        "poisson", &counts, |rate| Poisson::new(rate);
        "negative binomial", &counts, |mean| NegativeBinomial::from_mean(mean, 3.0);
        "beta-binomial", &counts, |first| BetaBinomial::new(10.0, first, 2.0);
        "bernoulli", &coins, |logits| Bernoulli::from_logits(logits);
    }
    Ok(())
}

fn main() -> Result<()> {
    small_call();
    layouts()?;
    sizes()?;
    precision::<f32>("ndprob")?;
    precision::<f64>("f64")?;
    gradients()
}
