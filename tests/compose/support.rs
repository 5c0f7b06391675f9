//! Reference values, comparisons and finite differences.

use ndprob::ndarray::{Array1, ArrayD, ArrayRefD};
use ndprob::{Error, ErrorKind, Gradient, Result};

pub const INF: f64 = f64::INFINITY;

/// A row that scripts/compose_reference.py wrote.
pub fn reference(name: &str) -> Option<Vec<f64>> {
    let (_, row) =
        include_str!("reference.txt").lines().filter_map(|line| line.split_once('\t')).find(|(own, _)| *own == name)?;
    Some(row.split(' ').map(|number| number.parse().unwrap()).collect())
}

#[track_caller]
pub fn close(what: &str, found: f64, expected: f64, tolerance: f64) {
    let near = expected.is_finite() && (found - expected).abs() <= tolerance * expected.abs();
    assert!(found == expected || near, "{what}: found {found:e}, expected {expected:e}");
}

#[track_caller]
pub fn all_close<'e>(what: &str, found: &ArrayRefD<f64>, expected: impl IntoIterator<Item = &'e f64>, tolerance: f64) {
    let expected: Vec<_> = expected.into_iter().collect();
    assert_eq!(found.len(), expected.len(), "{what}");
    found.iter().zip(expected).for_each(|(&found, &expected)| close(what, found, expected, tolerance));
}

#[track_caller]
pub fn fails<A>(result: Result<A>, kind: ErrorKind, words: &str) {
    let error: Error = result.err().unwrap_or_else(|| panic!("expected an error about {words:?}"));
    assert!(error.kind() == kind && error.to_string().contains(words), "expected {words:?}, found {error:?}");
}

pub fn array(shape: &[usize], values: &[f64]) -> ArrayD<f64> {
    ArrayD::from_shape_vec(shape, values.to_vec()).unwrap()
}

/// Varied numbers between −1 and 1.
pub fn wiggles(shape: &[usize]) -> ArrayD<f64> {
    let values: Array1<f64> = (0..shape.iter().product()).map(|i: usize| (1.0 + 2.3 * i as f64).sin()).collect();
    values.into_shape_with_order(shape).unwrap()
}

/// Each parameter's gradient, and then the value's.
pub fn slopes(gradient: &Gradient) -> Vec<ArrayD<f64>> {
    gradient.params().map(|(_, slope)| slope.to_owned()).chain([gradient.value().to_owned()]).collect()
}

/// Checks `slopes` against central differences of `f` in each element of each input.
#[track_caller]
pub fn check_slopes(
    what: &str,
    inputs: &[ArrayD<f64>],
    slopes: &[ArrayD<f64>],
    f: &dyn Fn(&[ArrayD<f64>]) -> Result<f64>,
) {
    for (which, (input, slope)) in inputs.iter().zip(slopes).enumerate() {
        assert_eq!(input.shape(), slope.shape(), "{what}, input {which}");
        for (i, &found) in slope.iter().enumerate() {
            let at = |step: f64| {
                let mut moved = inputs.to_vec();
                *moved[which].iter_mut().nth(i).unwrap() += step;
                f(&moved).unwrap()
            };
            let expected = (at(1e-5) - at(-1e-5)) / 2e-5;
            let near = (found - expected).abs() <= 1e-6 * (1.0 + expected.abs());
            assert!(near, "{what}, input {which}, element {i}: found {found}, expected {expected}");
        }
    }
}

/// The covariances of scripts/compose_reference.py.
pub const A: [[f64; 3]; 3] = [[2.0, 0.5, 0.1], [0.5, 1.0, -0.3], [0.1, -0.3, 1.5]];
pub const B: [[f64; 3]; 3] = [[1.0, 0.2, 0.0], [0.2, 3.0, 0.4], [0.0, 0.4, 0.8]];

/// Each matrix averaged with its transpose, so that one element can be nudged alone.
pub fn symmetric(matrices: &ArrayD<f64>) -> ArrayD<f64> {
    let mut mirrored = matrices.view();
    mirrored.swap_axes(matrices.ndim() - 2, matrices.ndim() - 1);
    (matrices + &mirrored) / 2.0
}
