//! Monte Carlo tools, against closed forms and SciPy.

mod brownian;
mod errors;
mod estimator;
mod goodness;
mod likeliest;
mod normal;
mod points;
mod tail_boxes;
mod weights;

/// The lines that scripts/monte_carlo_reference.py wrote under `name`.
fn reference(name: &str) -> Vec<Vec<f64>> {
    let lines = include_str!("reference.tsv").lines().filter_map(|line| line.strip_prefix(name)?.strip_prefix('\t'));
    let rows: Vec<_> = lines.map(|line| line.split('\t').map(|number| number.parse().unwrap()).collect()).collect();
    assert!(!rows.is_empty(), "there is no reference for {name}");
    rows
}

#[track_caller]
fn assert_close(found: f64, expected: f64, relative: f64) {
    assert!(
        (found - expected).abs() <= relative * expected.abs(),
        "{found:e} is not within {relative:e} of {expected:e}"
    );
}

#[track_caller]
fn assert_fails<A: std::fmt::Debug>(result: ndprob::Result<A>, cause: &str) {
    let message = result.unwrap_err().to_string();
    assert!(message.contains(cause), "{message:?} does not mention {cause:?}");
}
