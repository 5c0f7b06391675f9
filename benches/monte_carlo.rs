//! The streaming estimator against its bare sampler, and the rest against benches/monte_carlo_peers.py.
//!
//! The run of 10⁹ draws also reports, on standard error, its peak memory and its gain from a second thread.

mod common;

use common::{N, is_selected, ours, time};
use ndprob::monte_carlo::{Estimator, Resampling, Sobol, Weights, ks_test, latin_hypercube};
use ndprob::ndarray::Array2;
use ndprob::prelude::*;
use rayon::prelude::*;
use std::hint::black_box;
use std::time::Instant;

fn main() -> ndprob::Result<()> {
    let (normal, key) = (Normal::new(0.0, 1.0)?, Key::new(1));
    let estimate = |estimator: Estimator, draws| estimator.run(draws, |rows, key| normal.sample_rows(rows, key));
    // Blocks that stay in the cache and are dropped are the fastest way to draw.
    let bare = |draws: usize| {
        let block = |start: usize| drop(black_box(normal.sample_rows(start..draws.min(start + 8192), key)));
        (0..draws).into_par_iter().step_by(8192).for_each(block)
    };

    const LONG: &str = "estimate, 10^9 normal draws";
    if is_selected(LONG) {
        let per_draw = |threads: usize, run: &(dyn Fn(usize) + Sync)| {
            let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().expect("threads start");
            let start = Instant::now();
            pool.install(|| run(1_000_000_000));
            start.elapsed().as_secs_f64()
        };
        let [one, two] =
            [1, 2].map(|threads| per_draw(threads, &|draws| drop(estimate(Estimator::new(key), draws).expect(LONG))));
        println!("{LONG}\tndprob\t{one:.4}\n{LONG}\tbare sampler\t{:.4}", per_draw(1, &bare));
        let status = std::fs::read_to_string("/proc/self/status").unwrap_or_default();
        let peak = status.lines().find_map(|line| line.strip_prefix("VmHWM:")).unwrap_or("unknown").trim();
        let cores = std::thread::available_parallelism().map_or(1, usize::from);
        eprintln!(
            "{LONG}: peak memory {peak}; two threads are {:.2} times as fast as one, on {cores} cores",
            one / two
        );
    }
    ours("estimate, 2^22 normal draws", 4 * N, || estimate(Estimator::new(key), 4 * N));
    time("estimate, 2^22 normal draws", "bare sampler", 4 * N, || bare(4 * N));
    ours("estimate with quantiles", N, || estimate(Estimator::new(key).quantiles(0.001), N));

    for dim in [2, 32, 1024] {
        ours(&format!("scrambled Sobol, dimension {dim}"), N, || Sobol::new(dim)?.scrambled(key).points(0..N / dim));
    }
    ours("Latin hypercube, dimension 32", N, || latin_hypercube(N / 32, 32, key));
    let data = normal.sample_rows(0..N, key)?;
    ours("systematic resampling", N, || Weights::from_log(&data)?.resample(Resampling::Systematic, N, key));
    ours("multinomial resampling", N, || Weights::from_log(&data)?.resample(Resampling::Multinomial, N, key));
    ours("Kolmogorov-Smirnov test", N, || ks_test(&data, &normal));
    let correlated = MultivariateNormal::new(0.0, Array2::<f64>::eye(10) * 0.5 + 0.5)?;
    ours("normal cdf, dimension 10, a point", 1 << 16, || {
        correlated.box_probability(f64::NEG_INFINITY, 1.0, 4096, key)
    });
    Ok(())
}
