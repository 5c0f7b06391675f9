//! The linear algebra of one square matrix, stored in row-major order.
//!
//! Every sum runs in a fixed order, so results have the same bits on every machine.

mod adjoint;
mod eigen;
mod low_rank;
mod panel;
mod product;

pub(crate) use adjoint::{
    add_lower_outer, cholesky_adjoint, cholesky_adjoint_room, inverse_cholesky_adjoint, multiply_transposed,
    solve_adjoint,
};
pub(crate) use eigen::symmetric_eigen;
pub(crate) use low_rank::LowRank;
pub(crate) use panel::{LANES, multiply_each, panel_room, solved_vector, squared_distances};
use panel::{panel_in, solve_panels};
pub(crate) use product::{Matrix, add_product};

use crate::math::ln;
use crate::simd::{Folded, dispatch};
use std::cell::Cell;
use std::ops::Range;

const CHAINS: usize = 16;

/// The sum of products over the length of the shorter vector.
#[inline(always)]
pub(crate) fn dot(a: &[f64], b: &[f64]) -> f64 {
    let len = a.len().min(b.len());
    let ((a_chunks, a_rest), (b_chunks, b_rest)) = (a[..len].as_chunks::<CHAINS>(), b[..len].as_chunks::<CHAINS>());
    let rest = dot_in_order(a_rest, b_rest);
    if a_chunks.is_empty() { rest } else { long_dot(a_chunks, b_chunks) + rest }
}

/// [`dot`], summed from left to right.
#[inline(always)]
pub(crate) fn dot_in_order(a: &[f64], b: &[f64]) -> f64 {
    a.iter().zip(b).fold(0.0, |sum, (a, b)| sum + a * b)
}

#[inline(never)]
fn long_dot(a: &[[f64; CHAINS]], b: &[[f64; CHAINS]]) -> f64 {
    let folded = dispatch(
        &mut (),
        #[inline(always)]
        move |()| {
            let mut chains = [0.0; CHAINS];
            for (a, b) in a.iter().zip(b) {
                for k in 0..CHAINS {
                    chains[k] += a[k] * b[k];
                }
            }
            Folded(std::array::from_fn(
                #[inline(always)]
                |k| chains[k] + chains[k + 8],
            ))
        },
    );
    folded.total()
}

/// `sums += factor · terms`.
#[inline(always)]
pub(crate) fn add_scaled(sums: &mut [f64], factor: f64, terms: &[f64]) {
    sums.iter_mut().zip(terms).for_each(|(sum, term)| *sum += factor * term);
}

/// [`add_scaled`] for a row whose length is known, and which can so stay in registers.
#[inline(always)]
fn plus_scaled<const N: usize>(mut sums: [f64; N], factor: f64, terms: [f64; N]) -> [f64; N] {
    for k in 0..N {
        sums[k] += factor * terms[k];
    }
    sums
}

/// Runs `body(dim)` with a small `dim` as a constant, so that its loops unroll. Mark the closure `#[inline(always)]`.
#[inline(always)]
fn unrolled<R>(dim: usize, body: impl FnOnce(usize) -> R) -> R {
    match dim {
        2 => body(2),
        3 => body(3),
        4 => body(4),
        _ => body(dim),
    }
}

/// Copies a matrix with its two triangles averaged, if they agree to `tolerance` of the diagonal's scale.
#[inline]
pub(crate) fn symmetrize(matrix: &[f64], dim: usize, tolerance: f64, out: &mut [f64]) -> bool {
    unrolled(
        dim,
        #[inline(always)]
        |dim| {
            let (matrix, out) = (&matrix[..dim * dim], &mut out[..dim * dim]);
            out.copy_from_slice(matrix);
            // A band of rows goes together, so that each cache line of the upper triangle is fetched once.
            for band in 0..dim.div_ceil(8) {
                let (first, end) = (8 * band, dim.min(8 * band + 8));
                for j in 0..end {
                    for i in first.max(j + 1)..end {
                        let (below, above) = (matrix[i * dim + j], matrix[j * dim + i]);
                        if below == above {
                            continue;
                        }
                        let scale = matrix[i * dim + i].abs().sqrt() * matrix[j * dim + j].abs().sqrt();
                        if (above - below).abs() > tolerance * scale {
                            return false;
                        }
                        let mean = below + (above - below) * 0.5;
                        (out[i * dim + j], out[j * dim + i]) = (mean, mean);
                    }
                }
            }
            true
        },
    )
}

/// Replaces a symmetric matrix by its lower Cholesky factor, if it is positive definite.
#[inline]
pub(crate) fn cholesky(matrix: &mut [f64], dim: usize) -> bool {
    if (6..=CHAINS).contains(&dim) {
        return cholesky_by_columns(matrix, dim);
    }
    if dim <= LANES {
        return unrolled(
            dim,
            #[inline(always)]
            |dim| finish_band(matrix, dim, 0..dim),
        );
    }
    thread_local! {
        /// Kept from one call to the next, so that a model's gradient allocates nothing.
        static ROOM: Cell<Vec<f64>> = const { Cell::new(Vec::new()) };
    }
    let mut room = ROOM.take();
    room.resize(panel_room(dim), 0.0);
    let is_definite = (0..dim).step_by(LANES).all(|first| {
        let end = dim.min(first + LANES);
        if first > 0 {
            // Left of its own square, a band of rows is a triangular solve against the rows before it.
            let panel = panel_in(&mut room, first);
            for (lane, row) in matrix[first * dim..end * dim].chunks_exact(dim).enumerate() {
                panel.iter_mut().zip(row).for_each(|(coordinate, &x)| coordinate[lane] = x);
            }
            solve_panels(matrix, [first, dim], panel);
            for (lane, row) in matrix[first * dim..end * dim].chunks_exact_mut(dim).enumerate() {
                panel.iter().zip(row).for_each(|(coordinate, x)| *x = coordinate[lane]);
            }
        }
        finish_band(matrix, dim, first..end)
    });
    ROOM.set(room);
    is_definite
}

/// [`finish_band`] of a whole matrix, with the same bits, where a column is a vector or two.
#[inline]
fn cholesky_by_columns(matrix: &mut [f64], dim: usize) -> bool {
    let mut columns = [[0.0; CHAINS]; CHAINS];
    for (i, row) in matrix.chunks_exact(dim).enumerate() {
        columns.iter_mut().zip(&row[..=i]).for_each(|(column, &x)| column[i] = x);
    }
    let is_definite = dispatch(
        &mut columns,
        #[inline(always)]
        |columns| {
            for j in 0..dim {
                let mut sums = [0.0; CHAINS];
                for earlier in &columns[..j] {
                    // The black box stops the compiler from putting a column in each lane.
                    std::hint::black_box(());
                    sums = plus_scaled(sums, earlier[j], *earlier);
                }
                columns[j] = plus_scaled(columns[j], -1.0, sums);
                let (pivot, root) = (columns[j][j], columns[j][j].sqrt());
                if !(pivot > 0.0 && pivot.is_finite()) {
                    return false;
                }
                for x in &mut columns[j] {
                    *x /= root;
                }
                matrix[j * dim + j] = root;
            }
            true
        },
    );
    for (i, row) in matrix.chunks_exact_mut(dim).enumerate() {
        row[..i].iter_mut().zip(&columns).for_each(|(x, column)| *x = column[i]);
        row[i + 1..].fill(0.0);
    }
    is_definite
}

/// Factorises the square on the diagonal of a band of rows. All that is above it and to its left is done.
#[inline(always)]
fn finish_band(matrix: &mut [f64], dim: usize, Range { start, end }: Range<usize>) -> bool {
    for j in start..end {
        let (head, later) = matrix[..end * dim].split_at_mut((j + 1) * dim);
        let row = &mut head[j * dim..];
        let pivot = row[j] - dot(&row[..j], row);
        if !(pivot > 0.0 && pivot.is_finite()) {
            return false;
        }
        row[j] = pivot.sqrt();
        row[j + 1..].iter_mut().for_each(|above| *above = 0.0);
        for i in j + 1..end {
            let other = &mut later[(i - j - 1) * dim..][..=j];
            other[j] = (other[j] - dot(&row[..j], other)) / row[j];
        }
    }
    true
}

/// Whether a matrix is lower triangular with a positive diagonal.
pub(crate) fn is_lower_factor(matrix: &[f64], dim: usize) -> bool {
    (0..dim).all(|i| matrix[i * dim + i] > 0.0 && matrix[i * dim..][i + 1..dim].iter().all(|&above| above == 0.0))
}

/// The logarithm of a factor's determinant.
#[inline]
pub(crate) fn log_det(factor: &[f64], dim: usize) -> f64 {
    let diagonal = || (0..dim).map(|i| factor[i * dim + i]);
    if dim <= 8 && diagonal().all(|x| (1e-30..1e30).contains(&x)) {
        return ln(diagonal().product::<f64>());
    }
    diagonal().map(ln).sum()
}

/// `x ← L⁻¹ x`.
#[inline]
pub(crate) fn solve(factor: &[f64], x: &mut [f64]) {
    unrolled(
        x.len(),
        #[inline(always)]
        |dim| {
            for i in 0..dim {
                substitute(&factor[i * dim..][..=i], &mut x[..dim]);
            }
        },
    );
}

/// Solves for the unknown at the end of one `row` of a lower triangle, given those before it.
#[inline(always)]
fn substitute(row: &[f64], x: &mut [f64]) {
    let i = row.len() - 1;
    x[i] = (x[i] - dot(&row[..i], x)) / row[i];
}

/// [`solve`] of each vector, with the same bits. Several take turns, so that none waits for its own last division.
#[inline]
pub(crate) fn solve_each(factor: &[f64], dim: usize, vectors: &mut [f64]) {
    for group in vectors.chunks_mut(16 * dim) {
        for i in 0..dim {
            group.chunks_exact_mut(dim).for_each(|x| substitute(&factor[i * dim..][..=i], x));
        }
    }
}

/// `x ← L⁻ᵀ x`.
#[inline]
pub(crate) fn solve_transposed(factor: &[f64], x: &mut [f64]) {
    for i in (0..x.len()).rev() {
        let row = &factor[i * x.len()..][..=i];
        let solved = x[i] / row[i];
        x[i] = solved;
        add_scaled(&mut x[..i], -solved, row);
    }
}

/// `x ← L x`.
#[inline]
pub(crate) fn multiply(factor: &[f64], x: &mut [f64]) {
    for i in (0..x.len()).rev() {
        x[i] = dot(&factor[i * x.len()..][..=i], x);
    }
}

pub(crate) fn transpose(matrix: &mut [f64], dim: usize) {
    (0..dim).for_each(|i| (0..i).for_each(|j| matrix.swap(i * dim + j, j * dim + i)));
}

/// `X ← A X` for the map `A` that `apply` performs on a vector.
pub(crate) fn apply_to_columns(matrix: &mut [f64], dim: usize, apply: &dyn Fn(&mut [f64])) {
    transpose(matrix, dim);
    matrix.chunks_exact_mut(dim).for_each(apply);
    transpose(matrix, dim);
}

/// `X ← A X Aᵀ` for the map `A` that `apply` performs on a vector.
pub(crate) fn sandwich(matrix: &mut [f64], dim: usize, apply: &dyn Fn(&mut [f64])) {
    matrix.chunks_exact_mut(dim).for_each(apply);
    apply_to_columns(matrix, dim, apply);
}

pub(crate) fn set_identity(matrix: &mut [f64], dim: usize) {
    matrix.fill(0.0);
    matrix.iter_mut().step_by(dim + 1).for_each(|one| *one = 1.0);
}

/// `out ← A Aᵀ`, where the rows of `A` have `width` elements.
pub(crate) fn gram(matrix: &[f64], width: usize, out: &mut [f64]) {
    let (dim, row) = (matrix.len() / width, |i: usize| &matrix[i * width..][..width]);
    for i in 0..dim {
        for j in 0..=i {
            let product = dot(row(i), row(j));
            (out[i * dim + j], out[j * dim + i]) = (product, product);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_factor_has_the_same_bits_by_columns_as_by_rows() {
        for (dim, diagonal) in (1..=CHAINS).flat_map(|dim| [(dim, 1.1), (dim, 0.3)]) {
            let entry = |at: usize| {
                if at.is_multiple_of(dim + 1) { diagonal } else { 0.9f64.powi((at / dim).abs_diff(at % dim) as i32) }
            };
            let [mut by_columns, mut by_rows] = [(); 2].map(|()| Vec::from_iter((0..dim * dim).map(entry)));
            let is_definite = cholesky_by_columns(&mut by_columns, dim);
            assert_eq!([is_definite, finish_band(&mut by_rows, dim, 0..dim)], [dim == 1 || diagonal > 1.0; 2]);
            assert!(!is_definite || by_columns == by_rows, "dimension {dim}");
        }
    }
}
