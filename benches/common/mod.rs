//! Timing shared by the benchmarks. Each prints lines that `benches/compare.py` merges with the Python peers' lines.

#![allow(dead_code, reason = "each benchmark uses a part")]

use std::hint::black_box;
use std::time::{Duration, Instant};

/// The number of elements in most workloads.
pub const N: usize = 1 << 20;

/// Whether the command line's filter, if there is one, keeps `workload`.
pub fn is_selected(workload: &str) -> bool {
    std::env::args()
        .skip(1)
        .find(|argument| !argument.starts_with("--"))
        .is_none_or(|filter| workload.contains(&filter))
}

/// The shortest of repeated calls, in nanoseconds. The least time is the one that other processes disturbed least.
pub fn best_time<R>(mut call: impl FnMut() -> R) -> f64 {
    let (begun, mut best, mut calls) = (Instant::now(), Duration::MAX, 0);
    while calls < 3 || begun.elapsed() < Duration::from_millis(250) {
        let start = Instant::now();
        black_box(call());
        (best, calls) = (best.min(start.elapsed()), calls + 1);
    }
    best.as_secs_f64() * 1e9
}

/// Times `call`, which handles `elements` elements, and prints `workload`, `library` and nanoseconds per element.
pub fn time<R>(workload: &str, library: &str, elements: usize, call: impl FnMut() -> R) {
    if is_selected(workload) {
        println!("{workload}\t{library}\t{:.4}", best_time(call) / elements as f64);
    }
}

/// [`time`] for a call into ndprob, which must succeed.
pub fn ours<R>(workload: &str, elements: usize, mut call: impl FnMut() -> ndprob::Result<R>) {
    time(workload, "ndprob", elements, || call().expect(workload));
}
