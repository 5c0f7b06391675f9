//! The series, against statsmodels, mpmath and closed forms.

mod autoregressive;
pub mod battery;
mod hidden_markov;
mod models;
mod state_space;

use ndprob::ndarray::{Array1, ArrayD};

/// The lines that scripts/series_reference.py wrote under `name`.
fn reference(name: &str) -> Vec<Vec<f64>> {
    let lines = include_str!("reference.tsv").lines().filter_map(|line| line.strip_prefix(name)?.strip_prefix('\t'));
    let rows: Vec<_> = lines.map(|line| line.split('\t').map(|number| number.parse().unwrap()).collect()).collect();
    assert!(!rows.is_empty(), "there is no reference for {name}");
    rows
}

/// The script's path of this shape.
fn wave(shape: &[usize]) -> ArrayD<f64> {
    let numbers =
        (0..shape.iter().product()).map(|at: usize| 2.0 * (1.3 * at as f64).sin() + 3.0 * (0.11 * at as f64).cos());
    Array1::from_iter(numbers).into_shape_with_order(shape).unwrap()
}

/// The error may be `tolerance` of the expected number, or of 1 if that is more.
#[track_caller]
fn assert_near<'n>(
    found: impl IntoIterator<Item = &'n f64>,
    expected: impl IntoIterator<Item = &'n f64>,
    tolerance: f64,
) {
    let (found, expected): (Vec<_>, Vec<_>) = (found.into_iter().collect(), expected.into_iter().collect());
    assert_eq!(found.len(), expected.len());
    for (at, (&found, &expected)) in found.into_iter().zip(expected).enumerate() {
        assert!(
            (found - expected).abs() <= tolerance * expected.abs().max(1.0),
            "number {at} is {found:e}, not {expected:e}"
        );
    }
}
