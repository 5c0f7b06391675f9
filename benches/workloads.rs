//! The headline workloads, beside rand_distr and statrs loops. `workloads_peers.py` has the same ones for Python.

mod common;

use common::N;
use ndprob::ndarray::Array1;
use ndprob::prelude::*;
use rand::{RngExt, SeedableRng, rngs::SmallRng};
use rand_distr as rd;
use rayon::prelude::*;
use statrs::distribution::{self as st, Continuous, ContinuousCDF, Discrete};

const SIDE: usize = 1 << 10;
const CHUNK: usize = 1 << 14;

/// The loop that a careful user of a scalar library writes: parallel chunks, each with its own generator.
fn fill(element: impl Fn(&mut SmallRng, usize) -> f64 + Sync) -> Vec<f64> {
    let mut out = vec![0.0; N];
    out.par_chunks_mut(CHUNK).enumerate().for_each(|(number, chunk)| {
        let mut rng = SmallRng::seed_from_u64(number as u64);
        for (i, slot) in (number * CHUNK..).zip(chunk) {
            *slot = element(&mut rng, i);
        }
    });
    out
}

macro_rules! sample {
    ($name:literal, $d:expr, $shape:expr, |$rng:ident, $i:pat_param| $draw:expr) => {{
        let (workload, d, mut rng) = (concat!("sample/", $name), $d?, ndprob::rng(1));
        common::ours(workload, N, || d.sample($shape, &mut rng));
        common::time(workload, "rand_distr", N, || fill(|$rng, $i| $draw));
    }};
}

macro_rules! score {
    ($method:ident / $name:literal, $d:expr, $x:expr $(, |$i:ident| $one:expr)?) => {{
        let (workload, d) = (concat!(stringify!($method), "/", $name), $d?);
        common::ours(workload, N, || d.$method($x));
        $(common::time(workload, "statrs", N, || fill(|_, $i| $one));)?
    }};
}

#[rustfmt::skip]
fn main() -> ndprob::Result<()> {
    let mut seed = SmallRng::seed_from_u64(1);
    let mut between = |low: f64, high: f64| Array1::from_shape_fn(N, |_| seed.random_range(low..high));
    let (a, a2, b, x) = (between(1.0, 10.0), between(1.0, 10.0), between(0.5, 2.0), between(0.1, 10.0));
    let (u, rate, coin) = (between(0.001, 0.999), between(0.5, 100.0), between(0.0, 1.0).round());
    let k = rate.mapv(|rate| seed.sample(rd::Poisson::new(rate).unwrap()));
    let logits = &x - 5.0;
    let gamma = rd::Gamma::new(2.5, 1.0).unwrap();

    sample!("uniform", Uniform::new(0.0, 1.0), &[N], |r, _| r.random::<f64>());
    sample!("normal", Normal::new(0.0, 1.0), &[N], |r, _| r.sample::<f64, _>(rd::StandardNormal));
    sample!("exponential", Exponential::new(1.0), &[N], |r, _| r.sample::<f64, _>(rd::Exp1));
    sample!("gamma", Gamma::new(2.5, 1.0), &[N], |r, _| r.sample(gamma));
    sample!("normal-batched", Normal::new(&a, &b), &[], |r, i| r.sample(rd::Normal::new(a[i], b[i]).unwrap()));
    sample!("bernoulli-batched", Bernoulli::new(&u), &[], |r, i| f64::from(r.random::<f64>() < u[i]));
    sample!("gamma-batched", Gamma::new(&a, &b), &[], |r, i| r.sample(rd::Gamma::new(a[i], 1.0 / b[i]).unwrap()));
    sample!("beta-batched", Beta::new(&a, &a2), &[], |r, i| r.sample(rd::Beta::new(a[i], a2[i]).unwrap()));
    sample!("poisson-batched", Poisson::new(&rate), &[], |r, i| r.sample(rd::Poisson::new(rate[i]).unwrap()));
    let trials = rate.floor() + 1.0;
    sample!("binomial-batched", Binomial::new(&trials, &u), &[], |r, i| r.sample(rd::Binomial::new(trials[i] as u64, u[i]).unwrap()) as f64);

    let normal = |i: usize| st::Normal::new(a[i], b[i]).unwrap();
    score!(log_prob / "normal", Normal::new(&a, &b), &x, |i| normal(i).ln_pdf(x[i]));
    score!(log_prob / "gamma", Gamma::new(&a, &b), &x, |i| st::Gamma::new(a[i], b[i]).unwrap().ln_pdf(x[i]));
    score!(log_prob / "beta", Beta::new(&a, &a2), &u, |i| st::Beta::new(a[i], a2[i]).unwrap().ln_pdf(u[i]));
    score!(log_prob / "student-t", StudentT::new(&a, &a2, &b), &x, |i| st::StudentsT::new(a2[i], b[i], a[i]).unwrap().ln_pdf(x[i]));
    score!(log_prob / "poisson", Poisson::new(&rate), &k, |i| st::Poisson::new(rate[i]).unwrap().ln_pmf(k[i] as u64));
    score!(log_prob / "bernoulli-logits", Bernoulli::from_logits(&logits), &coin);
    score!(cdf / "normal", Normal::new(&a, &b), &x, |i| normal(i).cdf(x[i]));
    score!(icdf / "normal", Normal::new(&a, &b), &u, |i| normal(i).inverse_cdf(u[i]));
    score!(log_prob_sum / "student-t", StudentT::new(4.0, 1.0, 2.0), &x);

    let [a_square, b_square, x_square] = [&a, &b, &x].map(|v| v.view().into_shape_with_order((SIDE, SIDE)).unwrap());
    let column = x_square.row(0).into_shape_with_order((SIDE, 1)).unwrap();
    score!(log_prob / "gamma-outer", Gamma::new(a_square.row(0), b_square.row(0)), column);
    score!(log_prob / "normal-transposed", Normal::new(a_square, b_square), x_square.t());

    let (rows, mut rng) = (logits.view().into_shape_with_order((N / 64, 64)).unwrap(), ndprob::rng(1));
    common::ours("sample/categorical-64 (per logit, with construction)", N, || Categorical::from_logits(rows)?.sample(&[], &mut rng));

    score!(log_prob_grad / "student-t", StudentT::new(4.0, &a, 2.0), &x);
    let covariance = ndprob::ndarray::Array2::<f64>::eye(16) * 0.5 + 0.5;
    let points = x.view().into_shape_with_order((N / 16, 16)).unwrap();
    score!(log_prob / "mvn-16 (per coordinate)", MultivariateNormal::new([0.0; 16], &covariance), points);
    Ok(())
}
