//! Calls on a system that refuses to start threads.

use ndprob::monte_carlo::Estimator;
use ndprob::ndarray::Array2;
use ndprob::prelude::*;
use ndprob::{Result, tensor};

#[test]
#[cfg(all(unix, target_pointer_width = "64"))]
fn large_calls_run_on_one_thread_when_no_other_can_start() {
    crate::assert_passes_in_child("export RUST_MIN_STACK=9000000000000000000", "large_calls_without_threads");
}

#[test]
#[ignore = "runs in a process that cannot start threads"]
fn large_calls_without_threads() -> Result<()> {
    assert!(std::thread::Builder::new().spawn(|| ()).is_err());
    let d = Censored::new(Normal::<f64>::new(0.0, 1.0)?, -9.0, 9.0)?;
    let x = d.sample_keyed(&[1_000_000], Key::new(1))?;
    assert!((d.log_prob_grad(&x)?.total() / 1e6 + 1.4189).abs() < 0.01 && x.mean_over(..)?.item()?.abs() < 0.01);
    assert!(
        Estimator::new(Key::new(1)).run(100_000, |rows, key| d.sample_rows(rows, key))?.mean().item()?.abs() < 0.02
    );
    let ones = Array2::<f64>::ones((400, 400));
    assert_eq!(tensor::matmul(&ones, &ones)?[[0, 0]], 400.0);
    Ok(())
}
