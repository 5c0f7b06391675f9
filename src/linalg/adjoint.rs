//! The adjoints of the matrix operations. Every other gradient in the crate comes from differentiating a formula.

use super::{add_scaled, multiply, sandwich};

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

/// Given the gradient in a Cholesky factor, adds the symmetric gradient in its matrix to `sums`, by undoing the columns of
/// the factorisation from the last (Smith, 1995).
///
/// The upper triangle of `gradient` is ignored, and `room` is as large as the factor.
#[inline]
pub(crate) fn cholesky_adjoint(factor: &[f64], gradient: &[f64], room: &mut [f64], sums: &mut [f64]) {
    let dim = room.len().isqrt();
    room.copy_from_slice(&gradient[..dim * dim]);
    for j in (0..dim).rev() {
        let (own, later) = room[j * dim..].split_at_mut(dim);
        let (own, row) = (&mut own[..=j], &factor[j * dim..][..=j]);
        let scale = 1.0 / row[j];
        for i in j + 1..dim {
            let (other, entries) = (&mut later[(i - j - 1) * dim..][..=j], &factor[i * dim..][..=j]);
            let slope = other[j] * scale;
            for k in 0..j + 1 {
                own[k] -= slope * entries[k];
                other[k] -= slope * row[k];
            }
            sums[i * dim + j] += 0.5 * slope;
            sums[j * dim + i] += 0.5 * slope;
        }
        let slope = own[j] * scale;
        add_scaled(own, -slope, row);
        sums[j * dim + j] += 0.5 * slope;
    }
}

/// [`cholesky_adjoint`] for the gradient in the inverse of the matrix that was factorised, by the formula of Murray (2016).
#[inline]
pub(crate) fn inverse_cholesky_adjoint(factor: &[f64], gradient: &[f64], room: &mut [f64], sums: &mut [f64]) {
    let dim = room.len().isqrt();
    // Half the lower triangle of Lᵀ G, mirrored.
    room.fill(0.0);
    for (i, k) in (0..dim).flat_map(|i| (i..dim).map(move |k| (i, k))) {
        add_scaled(&mut room[i * dim..][..=i], 0.5 * factor[k * dim + i], &gradient[k * dim..]);
    }
    (0..dim).for_each(|i| (0..i).for_each(|j| room[j * dim + i] = room[i * dim + j]));
    sandwich(room, dim, &|x| multiply(factor, x));
    sums.iter_mut().enumerate().for_each(|(at, sum)| *sum -= 0.5 * (room[at] + room[at % dim * dim + at / dim]));
}
