//! The adjoints of the matrix operations. Every other gradient in the crate comes from differentiating a formula.

use super::{add_scaled, multiply, sandwich, solve_transposed};

/// Adds the lower triangle of `scale · left · rightᵀ` to `sums`.
#[inline]
pub(crate) fn add_lower_outer(sums: &mut [f64], scale: f64, left: &[f64], right: &[f64]) {
    for (i, row) in sums.chunks_exact_mut(left.len()).enumerate() {
        add_scaled(&mut row[..=i], scale * left[i], right);
    }
}

/// `x ← Lᵀ x`, the adjoint of [`multiply`].
#[inline]
pub(crate) fn multiply_transposed(factor: &[f64], x: &mut [f64]) {
    for i in 0..x.len() {
        let (row, own) = (&factor[i * x.len()..][..=i], x[i]);
        add_scaled(&mut x[..i], own, row);
        x[i] = own * row[i];
    }
}

/// Given the gradient in a Cholesky factor, adds the symmetric gradient in its matrix to `sums`, by the formula of Murray
/// (2016). With `of_inverse` the matrix is the inverse of the one that was factorised.
///
/// The upper triangle of `gradient` is ignored, and `room` is as large as the factor.
#[inline]
pub(crate) fn cholesky_adjoint(factor: &[f64], gradient: &[f64], of_inverse: bool, room: &mut [f64], sums: &mut [f64]) {
    let dim = room.len().isqrt();
    // Half the lower triangle of Lᵀ G, mirrored.
    room.fill(0.0);
    for (i, k) in (0..dim).flat_map(|i| (i..dim).map(move |k| (i, k))) {
        add_scaled(&mut room[i * dim..][..=i], 0.5 * factor[k * dim + i], &gradient[k * dim..]);
    }
    (0..dim).for_each(|i| (0..i).for_each(|j| room[j * dim + i] = room[i * dim + j]));
    sandwich(room, dim, &|x| if of_inverse { multiply(factor, x) } else { solve_transposed(factor, x) });
    let half = if of_inverse { -0.5 } else { 0.5 };
    sums.iter_mut().enumerate().for_each(|(at, sum)| *sum += half * (room[at] + room[at % dim * dim + at / dim]));
}
