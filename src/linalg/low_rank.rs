//! A covariance Σ = W Wᵀ + D, for a diagonal D, without forming it.
//!
//! Woodbury's identity subtracts terms as large as 1 / D. Here the rows of D^−½ W are instead rotated into a triangle, one
//! at a time, and the same rotations whiten a vector. Rotations lose no digits, however small D is.

use super::dot;
use crate::math::ln;

/// The rotations of one covariance. For each coordinate they hold 1 / √D, and then a cosine and a sine for each column of
/// W. Half the log-determinant comes last.
#[derive(Clone, Copy)]
pub(crate) struct LowRank<'r> {
    pub rotations: &'r [f64],
    pub rank: usize,
}

impl LowRank<'_> {
    /// How many numbers the rotations take.
    pub fn size(dim: usize, rank: usize) -> usize {
        dim * (1 + 2 * rank) + 1
    }

    /// Writes the rotations. `room` holds `rank · (rank + 1)` numbers.
    #[inline]
    pub fn factorize(loadings: &[f64], diagonal: &[f64], room: &mut [f64], out: &mut [f64]) {
        let rank = loadings.len() / diagonal.len();
        let (row, triangle) = room.split_at_mut(rank);
        super::set_identity(triangle, rank);
        for ((own, variance), out) in loadings.chunks_exact(rank).zip(diagonal).zip(out.chunks_exact_mut(1 + 2 * rank))
        {
            out[0] = 1.0 / variance.sqrt();
            row.iter_mut().zip(own).for_each(|(slot, loading)| *slot = loading * out[0]);
            for (j, upper) in triangle.chunks_exact_mut(rank).enumerate() {
                let length = libm::hypot(upper[j], row[j]);
                let turn = [upper[j] / length, row[j] / length];
                upper[j..].iter_mut().zip(&mut row[j..]).for_each(|(kept, passed)| rotate(turn, kept, passed));
                out[1 + 2 * j..][..2].copy_from_slice(&turn);
            }
        }
        out[out.len() - 1] =
            super::log_det(triangle, rank) + 0.5 * diagonal.iter().map(|&variance| ln(variance)).sum::<f64>();
    }

    fn coordinates(&self) -> std::slice::ChunksExact<'_, f64> {
        self.rotations.chunks_exact(1 + 2 * self.rank)
    }

    /// Replaces `x` by a vector whose squared length is xᵀ Σ⁻¹ x. `room` holds `rank` numbers.
    #[inline]
    pub fn whiten(self, x: &mut [f64], room: &mut [f64]) {
        room.fill(0.0);
        for (x, own) in x.iter_mut().zip(self.coordinates()) {
            *x *= own[0];
            own[1..].as_chunks().0.iter().zip(&mut *room).for_each(|(&turn, kept)| rotate(turn, kept, x));
        }
    }

    /// `x ← Σ⁻¹ x`: [`whiten`](Self::whiten), and then its transpose.
    #[inline]
    pub fn solve(self, x: &mut [f64], room: &mut [f64]) {
        self.whiten(x, room);
        room.fill(0.0);
        for (x, own) in x.iter_mut().zip(self.coordinates()).rev() {
            let turns = own[1..].as_chunks().0.iter().zip(&mut *room).rev();
            turns.for_each(|(&[cos, sin], kept)| rotate([cos, -sin], kept, x));
            *x *= own[0];
        }
    }

    /// Writes Σ⁻¹ W, and the diagonal of Σ⁻¹. `room` holds a number for each coordinate and for each column of W.
    #[inline]
    pub fn invert(self, [loadings, diagonal]: [&[f64]; 2], room: &mut [f64], [products, precisions]: [&mut [f64]; 2]) {
        let (rank, (column, room)) = (self.rank, room.split_at_mut(diagonal.len()));
        for j in 0..rank {
            column.iter_mut().zip(loadings.chunks_exact(rank)).for_each(|(slot, row)| *slot = row[j]);
            self.solve(column, room);
            products.chunks_exact_mut(rank).zip(&*column).for_each(|(row, &product)| row[j] = product);
        }
        for (i, precision) in precisions.iter_mut().enumerate() {
            let leverage = dot(&products[i * rank..][..rank], &loadings[i * rank..]);
            // The leverages sum to less than the rank, so few coordinates take the slow way round the cancellation.
            *precision = if leverage < 0.5 {
                (1.0 - leverage) / diagonal[i]
            } else {
                column.fill(0.0);
                column[i] = 1.0;
                self.whiten(column, room);
                dot(column, column)
            };
        }
    }
}

#[inline(always)]
fn rotate([cos, sin]: [f64; 2], kept: &mut f64, passed: &mut f64) {
    (*kept, *passed) = (cos * *kept + sin * *passed, cos * *passed - sin * *kept);
}
