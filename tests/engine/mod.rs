//! Broadcasting, striding, threading, keys and errors, which every family gets from the engine.

mod api;
mod broadcasting;
mod errors;
mod layouts;
mod streams;
mod threads;

use proptest::test_runner::{Config, RngSeed};

/// Seeded, so that a failure repeats.
pub fn cases(cases: u32) -> Config {
    Config { cases, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}
