//! The divergences of normal and Wishart distributions over vectors and matrices.

use super::events::{Gradients, Side};
use super::laws::{excess, gamma};
use crate::engine::events::{add, add_each};
use crate::linalg::{self, add_scaled, solve, solve_transposed};
use crate::math::special::{digamma, trigamma};
use crate::math::{Real, ln, ln_ratio, recip, square};
use crate::transform::tape::{cholesky, dot, sum};

/// Replaces `v` by z = L⁻¹ v, and adds the gradient of `weight · z·z / 2` in L. It returns the gradient in `v`, which is
/// empty if the weight is 0.
fn whiten(factor: &[f64], v: &mut [f64], weight: f64, by_factor: &mut [f64]) -> Vec<f64> {
    solve(factor, v);
    if weight == 0.0 {
        return Vec::new();
    }
    let mut pull: Vec<f64> = v.iter().map(|z| weight * z).collect();
    solve_transposed(factor, &mut pull);
    for (i, row) in by_factor.chunks_exact_mut(v.len()).enumerate() {
        add_scaled(&mut row[..=i], -pull[i], v);
    }
    pull
}

/// For M = Q⁻¹ P, where P and Q are Cholesky factors: the divergence of the centred normal distributions, and ln |M|.
///
/// It adds the gradient of `weights[0] · ‖M‖² / 2 − weights[1] · ln |M|`.
#[inline]
fn compare(dim: usize, [p, q]: [&[f64]; 2], weights: [f64; 2], [by_p, by_q]: [&mut [f64]; 2]) -> [f64; 2] {
    let (mut divergence, mut log_det, mut column) = (0.0, 0.0, vec![0.0; dim]);
    for j in 0..dim {
        column.iter_mut().enumerate().for_each(|(i, slot)| *slot = p[i * dim + j]);
        let (pull, at) = (whiten(q, &mut column, weights[0], by_q), j * dim + j);
        let log = ln_ratio(p[at], q[at]);
        divergence += (linalg::dot(&column[j + 1..], &column[j + 1..]) + excess(2.0 * log)) / 2.0;
        log_det += log;
        by_p.iter_mut().skip(at).step_by(dim).zip(pull.iter().skip(j)).for_each(|(sum, pull)| *sum += pull);
        by_p.iter_mut().skip(at).take(1).for_each(|sum| *sum -= weights[1] / p[at]);
        by_q.iter_mut().skip(at).take(1).for_each(|sum| *sum += weights[1] / q[at]);
    }
    [divergence, log_det]
}

#[inline]
pub(super) fn normal(
    [loc, p, _]: Side<'_, f64>,
    [centre, q, _]: Side<'_, f64>,
    weight: f64,
    gradients: Gradients<'_>,
) -> f64 {
    let [by_loc, by_p, _, by_centre, by_q, _] = gradients;
    let mut z: Vec<f64> = loc.iter().zip(centre).map(|(loc, centre)| loc - centre).collect();
    let pull = whiten(q, &mut z, weight, by_q);
    add_each(by_loc, |i| pull[i]);
    add_each(by_centre, |i| -pull[i]);
    linalg::dot(&z, &z) / 2.0 + compare(loc.len(), [p, q], [weight; 2], [by_p, by_q])[0]
}

#[inline]
pub(super) fn wishart(
    [n, p, _]: Side<'_, f64>,
    [m, q, _]: Side<'_, f64>,
    weight: f64,
    gradients: Gradients<'_>,
) -> f64 {
    let ([by_n, by_p, _, by_m, by_q, _], dim, n, m) = (gradients, (p.len() - 1).isqrt(), n[0], m[0]);
    let [centred, log_det] = compare(dim, [p, q], [weight * n, weight * m], [by_p, by_q]);
    // The concentrations of the gamma variables in Bartlett's decomposition.
    let shapes = || (0..dim).map(|j| [n, m].map(|df| (df - j as f64) / 2.0));
    add(by_n, || weight * (centred + log_det + sum(shapes().map(|[a, b]| (a - b) * trigamma(a))) / 2.0));
    add(by_m, || weight * (sum(shapes().map(|[a, b]| digamma(b) - digamma(a))) / 2.0 - log_det));
    n * centred + (n - m) * log_det + sum(shapes().map(|[a, b]| gamma([a, 1.0], [b, 1.0])))
}

/// A covariance `root · rootᵀ + diag(diagonal)`. Without a diagonal, the root is a Cholesky factor.
struct Covariance<'c, R> {
    root: &'c [R],
    diagonal: &'c [R],
    rank: usize,
    /// The Cholesky factor of the matrix itself, or of the capacitance I + Wᵀ D⁻¹ W in Woodbury's identity.
    factor: Vec<R>,
}

impl<'c, R: Real> Covariance<'c, R> {
    fn new([loc, root, diagonal]: Side<'c, R>) -> Self {
        let dim = loc.len();
        if diagonal.is_empty() {
            return Self { root: &root[..dim * dim], diagonal, rank: dim, factor: root.to_vec() };
        }
        let rank = root.len() / dim;
        let entry =
            |i, j| sum(root.chunks(rank).zip(diagonal).map(|(row, &own)| row[i] * row[j] / own)) + f64::from(i == j);
        Self { root, diagonal, rank, factor: cholesky(rank, entry) }
    }

    /// Half the log-determinant.
    fn log_det(&self) -> R {
        sum((0..self.rank).map(|i| ln(self.factor[i * self.rank + i])))
            + sum(self.diagonal.iter().map(|&own| ln(own))) * 0.5
    }

    /// The squared length of `factor⁻¹ v`.
    fn whitened(&self, v: impl Iterator<Item = R>) -> R {
        let mut z = Vec::with_capacity(self.rank);
        for (row, own) in self.factor.chunks(self.rank).zip(v) {
            z.push((own - dot(row, &z)) / row[z.len()]);
        }
        dot(&z, &z)
    }

    /// `vᵀ Σ⁻¹ v`.
    fn quadratic(&self, v: &[R]) -> R {
        if self.diagonal.is_empty() {
            return self.whitened(v.iter().copied());
        }
        let scaled: Vec<R> = v.iter().zip(self.diagonal).map(|(&v, &own)| v / own).collect();
        dot(v, &scaled)
            - self.whitened(
                (0..self.rank).map(|j| sum(self.root.chunks(self.rank).zip(&scaled).map(|(row, &v)| row[j] * v))),
            )
    }

    /// Element i of the diagonal of Σ⁻¹.
    fn precision(&self, i: usize) -> R {
        match self.diagonal.get(i) {
            Some(&own) => {
                recip(own) - self.whitened(self.root[i * self.rank..][..self.rank].iter().copied()) / square(own)
            }
            None => self.whitened((0..self.rank).map(|j| R::of(f64::from(i == j)))),
        }
    }
}

/// For a pair of which either has low rank. If both do, it forms no d × d matrix.
pub(super) fn low_rank<R: Real>(first: Side<'_, R>, second: Side<'_, R>) -> R {
    let (p, q) = (Covariance::new(first), Covariance::new(second));
    let offset: Vec<R> = first[0].iter().zip(second[0]).map(|(&loc, &centre)| loc - centre).collect();
    let columns = (0..p.rank).map(|j| q.quadratic(&p.root.chunks(p.rank).map(|row| row[j]).collect::<Vec<_>>()));
    let trace = sum(columns) + sum(p.diagonal.iter().enumerate().map(|(i, &own)| own * q.precision(i)));
    (trace - offset.len() as f64 + q.quadratic(&offset)) * 0.5 + q.log_det() - p.log_det()
}
