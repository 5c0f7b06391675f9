//! Products of small matrices. They pass over the zeros of the left factor, which are most of a structural model's.

use crate::linalg::{add_scaled, dot_in_order};

/// `out += scale · left · right`, where `out` has rows of `width`.
#[inline]
pub(super) fn add_product(out: &mut [f64], scale: f64, left: &[f64], right: &[f64], [inner, width]: [usize; 2]) {
    let (mut at, mut start) = (0, 0);
    while start < out.len() {
        for (k, &entry) in left[at..at + inner].iter().enumerate().filter(|(_, entry)| **entry != 0.0) {
            add_scaled(&mut out[start..start + width], scale * entry, &right[k * width..]);
        }
        (at, start) = (at + inner, start + width);
    }
}

/// `out += scale · leftᵀ · right`, where `out` has the shape `[height, width]`.
#[inline]
pub(super) fn add_transposed_product(
    out: &mut [f64],
    scale: f64,
    left: &[f64],
    right: &[f64],
    [height, width]: [usize; 2],
) {
    let (mut at, mut start) = (0, 0);
    while at < left.len() {
        for (i, &entry) in left[at..at + height].iter().enumerate().filter(|(_, entry)| **entry != 0.0) {
            add_scaled(&mut out[i * width..][..width], scale * entry, &right[start..]);
        }
        (at, start) = (at + height, start + width);
    }
}

/// `out += scale · left · rightᵀ`, where the rows of both factors have `inner` numbers. `right` may be one vector.
#[inline]
pub(super) fn add_dots(out: &mut [f64], scale: f64, left: &[f64], right: &[f64], inner: usize) {
    let (mut i, mut j) = (0, 0);
    for sum in out {
        *sum += scale * dot_in_order(&left[i..i + inner], &right[j..]);
        (i, j) = if j + inner == right.len() { (i + inner, 0) } else { (i, j + inner) };
    }
}

/// Averages a square matrix with its transpose, so that rounding cannot drive the two apart.
#[inline]
pub(super) fn make_symmetric(matrix: &mut [f64], dim: usize) {
    for i in 1..dim {
        for j in 0..i {
            let mean = 0.5 * matrix[i * dim + j] + 0.5 * matrix[j * dim + i];
            (matrix[i * dim + j], matrix[j * dim + i]) = (mean, mean);
        }
    }
}
