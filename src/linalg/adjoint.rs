//! The adjoints of the matrix operations. Every other gradient in the crate comes from differentiating a formula.

use super::product::{Matrix, Update};
use super::{LANES, add_scaled, multiply, plus_scaled, sandwich};
use crate::simd::dispatch;
use std::ops::Range;

/// The rows of a factor that a blocked routine takes together.
const BAND: usize = 32;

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

/// `X ← L⁻ᵀ X` for a row-major X. Nearly all the work is in matrix products.
#[inline]
fn solve_transposed_columns(factor: Matrix<'_>, x: &mut [f64]) {
    let (dim, width) = (factor.shape[0], x.len() / factor.shape[0]);
    if dim <= 4 {
        return dispatch(
            x,
            #[inline(always)]
            |x| {
                for i in (0..dim).rev() {
                    let (earlier, own) = x[..(i + 1) * width].split_at_mut(i * width);
                    own.iter_mut().for_each(|number| *number /= factor.at(i, i));
                    for (j, row) in earlier.chunks_exact_mut(width).enumerate() {
                        add_scaled(row, -factor.at(i, j), own);
                    }
                }
            },
        );
    }
    let step = if dim > BAND { BAND } else { 4 };
    for first in (0..dim).step_by(step).rev() {
        let band = first..dim.min(first + step);
        let (earlier, own) = x[..band.end * width].split_at_mut(first * width);
        solve_transposed_columns(factor.part(band.clone(), band.clone()), own);
        let solved = Matrix::new(own, [band.len(), width]);
        Update::new(-1.0, factor.part(band, 0..first).transposed(), solved).add_to(earlier, width);
    }
}

/// The adjoint of `z = L⁻¹ x` for the vectors with these `numbers`, of which there are at most [`LANES`].
///
/// It turns the gradient in each z, among `terms`, into that in its x, and adds the gradient in L to any `sums`. `room`
/// holds twice as many vectors.
#[inline]
pub(crate) fn solve_adjoint(
    (factor, solved): (&[f64], &[f64]),
    (numbers, terms): (&[usize], &mut [f64]),
    room: &mut [f64],
    sums: Option<&mut [f64]>,
) {
    debug_assert!(numbers.len() <= LANES);
    let (dim, count) = (factor.len().isqrt(), numbers.len());
    let (columns, rows) = room[..2 * dim * count].split_at_mut(dim * count);
    for (i, coordinate) in columns.chunks_exact_mut(count).enumerate() {
        coordinate.iter_mut().zip(numbers).for_each(|(slot, number)| *slot = terms[number * dim + i]);
    }
    solve_transposed_columns(Matrix::new(factor, [dim, dim]), columns);
    for (i, coordinate) in columns.chunks_exact(count).enumerate() {
        coordinate.iter().zip(numbers).for_each(|(term, number)| terms[number * dim + i] = *term);
    }
    if let Some(sums) = sums {
        for (row, number) in rows.chunks_exact_mut(dim).zip(numbers) {
            row.copy_from_slice(&solved[number * dim..][..dim]);
        }
        Update::new(-1.0, Matrix::new(columns, [dim, count]), Matrix::new(rows, [count, dim]))
            .lower()
            .add_to(sums, dim);
    }
}

/// The room that [`cholesky_adjoint`] needs.
#[inline]
pub(crate) fn cholesky_adjoint_room(dim: usize) -> usize {
    if dim > BAND { BAND * dim } else { 0 }
}

/// Given the gradient in a Cholesky factor, adds the symmetric gradient in its matrix to `sums`, by undoing the columns of
/// the factorisation from the last (Smith, 1995), a band at a time (Murray, 2016).
///
/// The upper triangle of `gradient` is ignored, and the lower is overwritten.
#[inline]
pub(crate) fn cholesky_adjoint(factor: &[f64], gradient: &mut [f64], room: &mut [f64], sums: &mut [f64]) {
    let dim = factor.len().isqrt();
    for first in (0..dim).step_by(BAND).rev() {
        let band = first..dim.min(first + BAND);
        if band.end < dim {
            undo_below_band(Matrix::new(factor, [dim, dim]), band.clone(), gradient, room, sums);
        }
        undo_within_band(factor, dim, band, gradient, room, sums);
    }
}

/// Undoes the entries of some columns of the factor that lie below their square on the diagonal.
#[inline]
fn undo_below_band(factor: Matrix<'_>, band: Range<usize>, gradient: &mut [f64], room: &mut [f64], sums: &mut [f64]) {
    let (dim, Range { start, end }) = (factor.shape[0], band.clone());
    // The slopes in the matrix's entries, transposed.
    let (slopes, below) = (&mut room[..band.len() * (dim - end)], dim - end);
    for (i, row) in gradient[end * dim..].chunks_exact(dim).enumerate() {
        row[band.clone()].iter().enumerate().for_each(|(j, term)| slopes[j * below + i] = *term);
    }
    solve_transposed_columns(factor.part(band.clone(), band.clone()), slopes);
    for (j, own) in band.clone().zip(slopes.chunks_exact(below)) {
        add_scaled(&mut sums[j * dim + end..], 0.5, own);
    }
    for (i, row) in sums[end * dim..].chunks_exact_mut(dim).enumerate() {
        row[band.clone()].iter_mut().enumerate().for_each(|(j, sum)| *sum += 0.5 * slopes[j * below + i]);
    }
    let slopes = Matrix::new(slopes, [band.len(), below]);
    Update::new(-1.0, slopes.transposed(), factor.part(band.clone(), 0..start)).add_to(&mut gradient[end * dim..], dim);
    // A few rows of the factor at a time stay in the cache.
    for first in (end..dim).step_by(BAND) {
        let last = dim.min(first + BAND);
        Update::new(-1.0, slopes.part(0..band.len(), first - end..last - end), factor.part(first..last, 0..end))
            .add_to(&mut gradient[start * dim..], dim);
    }
}

/// Undoes the entries of that square.
#[inline]
fn undo_within_band(
    factor: &[f64],
    dim: usize,
    band: Range<usize>,
    gradient: &mut [f64],
    room: &mut [f64],
    sums: &mut [f64],
) {
    let (start, len) = (band.start, band.len());
    let square = (&factor[start * (dim + 1)..], &gradient[start * (dim + 1)..]);
    let mut take = |i: usize, j: usize, slope: f64| {
        sums[(start + i) * dim + start + j] += 0.5 * slope;
        if i != j {
            sums[(start + j) * dim + start + i] += 0.5 * slope;
        }
        // The slopes in the square's entries are kept for the columns to its left.
        if start > 0 {
            (room[i * len + j], room[j * len + i]) = (slope, slope);
        }
    };
    match len {
        ..=4 => undo_square::<4>(square, [len, dim], &mut take),
        5..=16 => undo_square::<16>(square, [len, dim], &mut take),
        _ => undo_square::<BAND>(square, [len, dim], &mut take),
    }
    if start > 0 {
        let earlier = Matrix::new(factor, [dim, dim]).part(band, 0..start);
        Update::new(-1.0, Matrix::new(room, [len, len]), earlier).add_to(&mut gradient[start * dim..], dim);
    }
}

/// Hands over the slope in each entry of a triangle of `len` rows, which start `pitch` apart in the factor and its gradient.
///
/// It works on rows of one known `WIDTH`, since starting a loop would take longer than the work on a short row does. What
/// that writes above the diagonal is never read.
#[inline]
fn undo_square<const WIDTH: usize>(
    (factor, gradient): (&[f64], &[f64]),
    [len, pitch]: [usize; 2],
    take: &mut impl FnMut(usize, usize, f64),
) {
    let (mut entries, mut slopes) = ([[0.0; WIDTH]; WIDTH], [[0.0; WIDTH]; WIDTH]);
    for i in 0..len {
        entries[i][..=i].copy_from_slice(&factor[i * pitch..][..=i]);
        slopes[i][..=i].copy_from_slice(&gradient[i * pitch..][..=i]);
    }
    dispatch(
        &mut slopes,
        #[inline(always)]
        |slopes| {
            for j in (0..len).rev() {
                let (mut own, row, scale) = (slopes[j], entries[j], 1.0 / entries[j][j]);
                for i in j + 1..len {
                    let slope = slopes[i][j] * scale;
                    own = plus_scaled(own, -slope, entries[i]);
                    slopes[i] = plus_scaled(slopes[i], -slope, row);
                    take(i, j, slope);
                }
                slopes[j] = own;
                let slope = slopes[j][j] * scale;
                slopes[j] = plus_scaled(own, -slope, row);
                take(j, j, slope);
            }
        },
    );
}

/// [`cholesky_adjoint`] for the gradient in the inverse of the matrix that was factorised, by the formula of Murray (2016).
#[inline]
pub(crate) fn inverse_cholesky_adjoint(factor: &[f64], gradient: &[f64], room: &mut [f64], sums: &mut [f64]) {
    let (dim, room) = (factor.len().isqrt(), &mut room[..factor.len()]);
    // Half the lower triangle of Lᵀ G, mirrored.
    room.fill(0.0);
    for (i, k) in (0..dim).flat_map(|i| (i..dim).map(move |k| (i, k))) {
        add_scaled(&mut room[i * dim..][..=i], 0.5 * factor[k * dim + i], &gradient[k * dim..]);
    }
    (0..dim).for_each(|i| (0..i).for_each(|j| room[j * dim + i] = room[i * dim + j]));
    sandwich(room, dim, &|x| multiply(factor, x));
    sums.iter_mut().enumerate().for_each(|(at, sum)| *sum -= 0.5 * (room[at] + room[at % dim * dim + at / dim]));
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::linalg::{cholesky, dot, solve_transposed};

    /// On both sides of each size of block.
    const DIMS: [usize; 8] = [1, 4, 5, 31, 32, 33, 70, 101];

    fn wavy(len: usize, seed: usize) -> Vec<f64> {
        (0..len).map(|i| ((i * i + seed) as f64).sin()).collect()
    }

    /// The factor of an autoregression's covariance, moved by `step` in a symmetric direction, and that direction.
    fn factor(dim: usize, step: f64) -> (Vec<f64>, Vec<f64>) {
        let places = || (0..dim).flat_map(|i| (0..dim).map(move |j| (i, j)));
        let direction: Vec<_> = places().map(|(i, j)| ((i * j + i + j) as f64).cos()).collect();
        let mut matrix: Vec<_> = places().map(|(i, j)| 0.8f64.powi(i.abs_diff(j) as i32)).collect();
        add_scaled(&mut matrix, step, &direction);
        assert!(cholesky(&mut matrix, dim));
        (matrix, direction)
    }

    #[test]
    fn the_adjoint_of_a_factor_matches_finite_differences() {
        for dim in DIMS {
            let ((own, direction), gradient, mut sums) = (factor(dim, 0.0), wavy(dim * dim, 1), vec![0.0; dim * dim]);
            cholesky_adjoint(&own, &mut gradient.clone(), &mut vec![f64::NAN; cholesky_adjoint_room(dim)], &mut sums);
            let [up, down] = [1e-6, -1e-6].map(|step| dot(&factor(dim, step).0, &gradient));
            let (found, expected) = (dot(&sums, &direction), (up - down) / 2e-6);
            assert!((found - expected).abs() < 1e-6 * expected.abs().max(1.0), "dimension {dim}: {found}, {expected}");
        }
    }

    #[test]
    fn the_adjoint_of_many_solves_is_that_of_each() {
        for (dim, count) in DIMS.into_iter().flat_map(|dim| [1, 11, LANES].map(|count| (dim, count))) {
            // Every other vector is left out.
            let numbers: Vec<_> = (0..count).map(|i| 2 * i).collect();
            let (own, solved) = (factor(dim, 0.0).0, wavy(2 * count * dim, 1));
            let [mut terms, mut sums] = [wavy(solved.len(), 2), wavy(own.len(), 3)];
            let [mut expected_terms, mut expected_sums] = [terms.clone(), sums.clone()];
            solve_adjoint((&own, &solved), (&numbers, &mut terms), &mut vec![f64::NAN; solved.len()], Some(&mut sums));
            for number in numbers {
                let pull = &mut expected_terms[number * dim..][..dim];
                solve_transposed(&own, pull);
                add_lower_outer(&mut expected_sums, -1.0, pull, &solved[number * dim..][..dim]);
            }
            let mut pairs = terms.iter().zip(&expected_terms).chain(sums.iter().zip(&expected_sums));
            assert!(pairs.all(|(found, expected)| (found - expected).abs() < 1e-12), "{count} of dimension {dim}");
        }
    }
}
