//! The tests of the public API. They are one program, so that each family's kernels are compiled once.

mod compose;
mod engine;
mod families;
mod fit;
mod memory;
mod monte_carlo;
mod multivariate;
mod pinned;
mod tensor;

use ndprob::{ErrorKind, Result};

fn on_threads<R: Send>(threads: usize, job: impl FnOnce() -> R + Send) -> R {
    rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap().install(job)
}

#[track_caller]
fn assert_fails<V: std::fmt::Debug>(result: Result<V>, kind: ErrorKind, words: &str) {
    let error = result.expect_err(words);
    assert!(error.kind() == kind && error.to_string().contains(words), "wanted {kind:?} with {words:?}, got {error:?}");
}
