//! The tests of the public API. They are one program, so that each family's kernels are compiled once.

mod autodiff;
mod compose;
mod custom;
mod descriptions;
mod engine;
#[cfg(all(feature = "nuts", feature = "plot", feature = "serde"))]
mod examples;
mod families;
mod fit;
mod instruction_sets;
mod laws;
mod memory;
mod model;
mod monte_carlo;
mod multivariate;
mod pinned;
mod series;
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

/// Runs one ignored test of this program in a process of its own, after the shell command `setup`.
#[cfg(unix)]
fn assert_passes_in_child(setup: &str, test: &str) {
    let output = std::process::Command::new("sh")
        .args(["-c", &format!("{setup}; exec \"$0\" --ignored --test-threads=1 {test}")])
        .arg(std::env::current_exe().unwrap())
        .output()
        .unwrap();
    let report = String::from_utf8_lossy(&output.stdout);
    assert!(report.contains("ok. 1 passed"), "{report}{}", String::from_utf8_lossy(&output.stderr));
}
