//! Steps on a covariance of low rank.

use super::Column;
use super::matrix::{active_rows, mend_infinite};
use crate::linalg::{LowRank, add_scaled, dot};

/// The covariance W Wᵀ + D of each event, where D is diagonal.
#[derive(Clone, Copy)]
pub(crate) struct LowRankColumns<'t> {
    pub loadings: Column<'t>,
    pub diagonal: Column<'t>,
    /// What [`rotations`](Self::rotations) gives for those two.
    pub rotations: Column<'t>,
}

impl<'t> LowRankColumns<'t> {
    #[inline]
    pub fn new(loadings: Column<'t>, diagonal: Column<'t>, rotations: Column<'t>) -> Self {
        Self { loadings: loadings.widened(), diagonal: diagonal.widened(), rotations }
    }

    /// The rows of a [`LowRank`]. Gradients go round them, straight to W and D.
    #[inline]
    pub fn rotations(loadings: Column<'t>, diagonal: Column<'t>) -> Column<'t> {
        let (dim, rank) = (diagonal.width(), loadings.width() / diagonal.width());
        let room = loadings.scratch(rank * (rank + 1));
        Column::from_events([loadings, diagonal], LowRank::size(dim, rank), |[loadings, diagonal], out| {
            LowRank::factorize(loadings, diagonal, room, out);
        })
    }

    fn sizes(self) -> [usize; 2] {
        [self.diagonal.width(), self.loadings.width() / self.diagonal.width()]
    }

    #[inline]
    fn at(self, row: usize) -> LowRank<'t> {
        LowRank { rotations: self.rotations.lines().row(row), rank: self.sizes()[1] }
    }

    /// Σ⁻¹ W, and the diagonal of Σ⁻¹.
    #[inline]
    fn inverse(self) -> [Column<'t>; 2] {
        let ([dim, rank], size) = (self.sizes(), self.loadings.width());
        let room = self.loadings.scratch(dim + rank);
        let both = Column::from_events(
            [self.rotations, self.loadings, self.diagonal],
            size + dim,
            |[rotations, loadings, diagonal], out| {
                LowRank { rotations, rank }.invert([loadings, diagonal], room, out.split_at_mut(size).into());
            },
        );
        [both.slice(0..size), both.slice(size..size + dim)]
    }

    /// Half the logarithm of the determinant.
    #[inline]
    pub fn log_det(self) -> Column<'t> {
        let log_det = self.rotations.get(self.rotations.width() - 1).detached();
        if !self.loadings.is_tracked() && !self.diagonal.is_tracked() {
            return log_det;
        }
        let [products, precisions] = self.inverse();
        log_det.with_slope(self.loadings, products).with_slope(self.diagonal, precisions * 0.5)
    }

    /// The sum of xᵀ Σ⁻¹ x over the vectors x that each event holds, one after another.
    #[inline]
    pub fn squared_length(self, x: Column<'t>) -> Column<'t> {
        let ([dim, rank], x) = (self.sizes(), x.widened());
        let (rows, squares) = Column::zeros_for(&[self.rotations, self.loadings, self.diagonal, x], 1);
        let (z, room) = x.scratch(dim + rank).split_at_mut(dim);
        for (row, square) in squares.iter_mut().enumerate() {
            for vector in x.lines().row(row).chunks_exact(dim) {
                z.copy_from_slice(vector);
                self.at(row).whiten(z, room);
                *square += dot(z, z);
            }
        }
        mend_infinite(squares, x.lines());
        x.tape().step((&*squares, [rows, 1]), &[self.loadings, self.diagonal, x], move |upstream| {
            // Wᵀ Σ⁻¹ x is taken as (Σ⁻¹ W)ᵀ x, since Σ⁻¹ x may be huge where D is tiny.
            let products = if self.loadings.is_tracked() { self.inverse()[0] } else { self.loadings };
            for (row, weight) in active_rows(upstream, [rows, 1]).map(|(row, own)| (row, own[0])) {
                for (number, vector) in x.lines().row(row).chunks_exact(dim).enumerate() {
                    z.copy_from_slice(vector);
                    self.at(row).solve(z, room);
                    x.with_adjoint(|mut sums| add_scaled(&mut sums.row(row)[number * dim..], 2.0 * weight, z));
                    self.diagonal.with_adjoint(|mut sums| {
                        sums.row(row).iter_mut().zip(&*z).for_each(|(sum, z)| *sum -= weight * z * z)
                    });
                    self.loadings.with_adjoint(|mut sums| {
                        room.fill(0.0);
                        products
                            .lines()
                            .row(row)
                            .chunks_exact(rank)
                            .zip(vector)
                            .for_each(|(own, &x)| add_scaled(room, x, own));
                        sums.row(row)
                            .chunks_exact_mut(rank)
                            .zip(&*z)
                            .for_each(|(sums, z)| add_scaled(sums, -2.0 * weight * z, room));
                    });
                }
            }
        })
    }

    /// The trace of Σ⁻¹ V, for the diagonal matrix V of `variances`.
    #[inline]
    pub fn trace_over(self, variances: Column<'t>) -> Column<'t> {
        let ([dim, rank], [products, precisions]) = (self.sizes(), self.inverse());
        let trace = (variances * precisions).sum();
        if !self.loadings.is_tracked() && !self.diagonal.is_tracked() {
            return trace;
        }
        let (size, (column, room)) = (dim * rank, variances.scratch(dim + rank + rank * rank).split_at_mut(dim));
        let inputs = [self.rotations, self.loadings, self.diagonal, variances.spread(dim), products, precisions];
        let slopes = Column::from_events(
            inputs,
            size + dim,
            |[rotations, loadings, diagonal, variances, products, precisions], out| {
                let ((by_loadings, by_diagonal), (room, middle)) = (out.split_at_mut(size), room.split_at_mut(rank));
                middle.fill(0.0);
                for j in 0..rank {
                    // The gradient in W is −2 Σ⁻¹ V Σ⁻¹ W.
                    (0..dim).for_each(|i| column[i] = variances[i] * products[i * rank + j]);
                    products
                        .chunks_exact(rank)
                        .zip(&*column)
                        .for_each(|(own, &scale)| add_scaled(&mut middle[j * rank..][..rank], scale, own));
                    LowRank { rotations, rank }.solve(column, room);
                    (0..dim).for_each(|i| by_loadings[i * rank + j] = -2.0 * column[i]);
                }
                // That in D is minus the diagonal of Σ⁻¹ V Σ⁻¹, where Σ⁻¹ is D⁻¹ less a matrix of low rank.
                for (i, own) in loadings.chunks_exact(rank).enumerate() {
                    let all: f64 = middle.chunks_exact(rank).zip(own).map(|(row, scale)| scale * dot(row, own)).sum();
                    let others =
                        (all - variances[i] * dot(own, &products[i * rank..]).powi(2)) / diagonal[i] / diagonal[i];
                    by_diagonal[i] = -(variances[i] * precisions[i] * precisions[i] + others);
                }
            },
        );
        trace.with_slope(self.loadings, slopes.slice(0..size)).with_slope(self.diagonal, slopes.slice(size..size + dim))
    }
}
