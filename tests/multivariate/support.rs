//! Reference data, and comparisons.

use ndprob::ndarray::{ArrayD, ArrayRef, Dimension};
use ndprob::{DynDistribution, Float, Result};

pub type Array = ArrayD<f64>;
pub type Build<T> = fn(&[ArrayD<T>]) -> Result<DynDistribution<'static, T>>;

/// What a small change to a value must preserve.
#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    Discrete,
    /// Values that the parameters list.
    Atoms,
    Free,
    Simplex,
    Symmetric,
    Correlation,
    Lower,
    Unit,
    UnitRows,
}

pub struct Case {
    pub name: &'static str,
    pub kind: Kind,
    pub build: Build<f64>,
    pub build_single: Build<f32>,
}

impl Case {
    pub fn arguments(&self) -> Vec<Array> {
        arguments(self.name)
    }

    pub fn distribution(&self) -> Result<DynDistribution<'static>> {
        (self.build)(&self.arguments())
    }

    pub fn value(&self) -> Array {
        reference(self.name, "value").unwrap()
    }
}

/// An array written by scripts/multivariate_reference.py.
pub fn reference(case: &str, key: &str) -> Option<Array> {
    let prefix = format!("{case}\t{key}\t");
    let line = include_str!("reference.tsv").lines().find_map(|line| line.strip_prefix(&prefix))?;
    let (shape, values) = line.split_once('\t').unwrap();
    let shape: Vec<usize> = shape.split_whitespace().map(|len| len.parse().unwrap()).collect();
    Some(Array::from_shape_vec(shape, values.split(' ').map(|value| value.parse().unwrap()).collect()).unwrap())
}

pub fn arguments(case: &str) -> Vec<Array> {
    (0..).map_while(|index: usize| reference(case, &index.to_string())).collect()
}

/// Equal shapes, and elements within `tolerance` of max(1, |expected|).
#[track_caller]
pub fn assert_close<T: Float, D: Dimension>(
    found: &ArrayD<T>,
    expected: &ArrayRef<f64, D>,
    tolerance: f64,
    what: &str,
) {
    let close = |(found, &expected): (&T, &f64)| {
        found.widen() == expected || ((found.widen() - expected) / expected.abs().max(1.0)).abs() <= tolerance
    };
    let agree = found.shape() == expected.shape() && found.iter().zip(expected).all(close);
    assert!(agree, "{what}: found\n{found}\nbut expected\n{expected}");
}

/// The array moved by `step` in direction number `direction`, staying of its kind.
pub fn nudged(array: &Array, kind: Kind, direction: usize, step: f64) -> Array {
    let (side, mut moved) = (array.shape().last().copied().unwrap_or(1), array.as_standard_layout().into_owned());
    let wave = |at: usize| ((at * at + 7 * direction * at + direction + 1) as f64).sin();
    for (at, x) in moved.iter_mut().enumerate() {
        let (i, j) = (at / side % side, at % side);
        let mirror = at - i * side - j + j * side + i;
        *x += step
            * match kind {
                Kind::Simplex => wave(at) - wave(at - j + (j + 1) % side),
                Kind::Correlation if i == j => 0.0,
                Kind::Symmetric | Kind::Correlation => wave(at.min(mirror)),
                Kind::Lower | Kind::UnitRows if j > i => 0.0,
                _ => wave(at),
            };
    }
    if matches!(kind, Kind::Unit | Kind::UnitRows) {
        moved.rows_mut().into_iter().for_each(|mut row| row /= row.dot(&row).sqrt());
    }
    moved
}

/// The kind of a case's parameter, from its name and its number of axes.
pub fn parameter_kind(case: &Case, name: &str, rank: usize) -> Kind {
    match name {
        "total_count" | "counts" | "draws" => Kind::Discrete,
        "data" | "value" if case.kind == Kind::Atoms => Kind::Discrete,
        "scale_tril" => Kind::Lower,
        "correlation" if rank >= 2 => Kind::Correlation,
        "covariance" | "row_covariance" | "column_covariance" | "precision" | "scale" if rank >= 2 => Kind::Symmetric,
        _ => Kind::Free,
    }
}
