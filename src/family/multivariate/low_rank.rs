//! The multivariate normal distribution with a low-rank covariance.

use super::edges::{keep_finite, real_vectors};
use super::factor::Factor;
use super::given::Given;
use super::normal::CENTRED;
use crate::distribution::blocks::Blockwise;
use crate::distribution::events::{Ask, Batch, block_methods, common_methods};
use crate::distribution::raw::Statistic::{self, *};
use crate::distribution::raw::{Raw, Request};
use crate::engine::events::{Job, Rows, Table, add_each, tabulate};
use crate::engine::{IntoOperand, Operand, Target};
use crate::family::Domain;
use crate::linalg::{self, add_scaled, dot, solve, solve_transposed};
use crate::math::{LN_SQRT_2PI, ln};
use crate::random::variates::Normal;
use crate::transform::Constraint;
use crate::{Distribution, Float, Key, Result};
use ndarray::ArrayD;

/// The multivariate normal distribution with covariance W Wᵀ + D, where W is `cov_factor`, of shape `[d, rank]`, and D
/// is the diagonal matrix of `cov_diag`.
///
/// It matches `torch.distributions.LowRankMultivariateNormal(loc, cov_factor, cov_diag)`. A draw or a density costs
/// O(d · rank), and only `covariance` forms a d × d matrix.
///
/// ```
/// use ndprob::prelude::*;
///
/// let d = LowRankMultivariateNormal::new(0.0, [[1.0], [2.0], [3.0]], 0.5)?;
/// assert_eq!(d.variance()?.as_slice(), Some(&[1.5, 4.5, 9.5][..]));
/// # Ok::<(), ndprob::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct LowRankMultivariateNormal<'a, T: Float = f64>(Batch<'a, T>);

const NAME: &str = "LowRankMultivariateNormal";

impl<'a, T: Float> LowRankMultivariateNormal<'a, T> {
    /// From the mean, the factor and the diagonal. One number as `loc` or `cov_diag` stands for every coordinate.
    pub fn new(
        loc: impl IntoOperand<'a, T>,
        cov_factor: impl IntoOperand<'a, T>,
        cov_diag: impl IntoOperand<'a, T>,
    ) -> Result<Self> {
        Self::build([loc.into_operand()?, cov_factor.into_operand()?, cov_diag.into_operand()?])
    }

    fn build([loc, loadings, diagonal]: [Operand<'a, T>; 3]) -> Result<Self> {
        let loadings = Given::events((NAME, "cov_factor"), loadings, 2, Domain::Finite)?;
        let (dim, rank) = (loadings.event[0], loadings.event[1]);
        let diagonal = Given::vector("cov_diag", diagonal, dim, Domain::Positive);
        let batch = Batch::new(NAME, &[dim], vec![Given::vector("loc", loc, dim, Domain::Finite), loadings, diagonal])?;
        // The factor of the capacitance I + Wᵀ D⁻¹ W, and half the log-determinant of the whole covariance.
        let (size, inputs) = (batch.square(rank)?, [batch.rows(1)?, batch.rows(2)?]);
        let sizes = [size + 1, 0, dim.saturating_mul(size + 10)];
        let table = tabulate((NAME, "cov_factor"), inputs, sizes, |[loadings, diagonal], _, out| {
            linalg::set_identity(&mut out[..size], rank);
            for (row, variance) in loadings.chunks_exact(rank).zip(diagonal) {
                (0..rank).for_each(|i| add_scaled(&mut out[i * rank..][..=i], row[i] / variance, row));
            }
            if !linalg::cholesky(&mut out[..size], rank) {
                return Err("is so large beside cov_diag that the covariance is singular to working precision");
            }
            out[size] = linalg::log_det(out, rank) + 0.5 * diagonal.iter().map(|&variance| ln(variance)).sum::<f64>();
            Ok(())
        })?;
        Ok(Self(batch.with(table)))
    }

    fn sizes(&self) -> (usize, usize) {
        (self.0.given[1].event[0], self.0.given[1].event[1])
    }

    /// Σ⁻¹ W, and then the diagonal of Σ⁻¹.
    fn inverse_table(&self) -> Result<Table> {
        let ((dim, rank), inputs) = (self.sizes(), [self.0.table(0), self.0.rows(1)?, self.0.rows(2)?]);
        let sizes = [dim * (rank + 1), 0, (dim * rank).saturating_mul(rank)];
        tabulate((NAME, "cov_factor"), inputs, sizes, |[capacitance, loadings, diagonal], _, out| {
            let (products, precisions) = out.split_at_mut(dim * rank);
            for (i, (product, row)) in products.chunks_exact_mut(rank).zip(loadings.chunks_exact(rank)).enumerate() {
                product.iter_mut().zip(row).for_each(|(slot, loading)| *slot = loading / diagonal[i]);
                solve(capacitance, product);
                solve_transposed(capacitance, product);
                precisions[i] = (1.0 - dot(product, row)) / diagonal[i];
            }
            Ok(())
        })
    }

    fn density(&self, ask: Ask<'_, '_, '_, T>) -> Result<T> {
        let (dim, rank) = self.sizes();
        // Only gradients read the inverse, so any table can stand in for it otherwise.
        let inverse = if matches!(ask, Ask::Gradient(_)) { self.inverse_table()?.rows() } else { self.0.table(0) };
        let inputs = [self.0.table(0), inverse, self.0.rows(0)?, self.0.rows(1)?, self.0.rows(2)?, self.0.value(&ask)?];
        self.0.answer(ask, inputs, [dim + rank, 2 * dim * rank], density)
    }

    fn noise(&self, key: Key) -> Rows<'static, T> {
        Rows::noise::<Normal>(key.stream(0), self.sizes().0 + self.sizes().1)
    }
}

/// The distance is that of the likeliest factor scores plus that of their residual, so nothing is subtracted.
#[inline]
fn density(rows: [&[f64]; 6], room: &mut [f64], weight: f64, gradients: [&mut [f64]; 4]) -> f64 {
    let ([capacitance, inverse, loc, loadings, diagonal, x], [by_loc, by_loadings, by_diagonal, by_x]) =
        (rows, gradients);
    let (pull, scores) = room.split_at_mut(x.len());
    let (dim, rank) = (x.len(), scores.len());
    scores.fill(0.0);
    for (i, row) in loadings.chunks_exact(rank).enumerate() {
        add_scaled(scores, (x[i] - loc[i]) / diagonal[i], row);
    }
    solve(capacitance, scores);
    solve_transposed(capacitance, scores);
    let mut square = dot(scores, scores);
    for (i, row) in loadings.chunks_exact(rank).enumerate() {
        let residual = x[i] - loc[i] - dot(row, scores);
        pull[i] = residual / diagonal[i];
        square += residual * pull[i];
    }
    if weight != 0.0 && square.is_finite() {
        add_each(by_loc, |i| weight * pull[i]);
        add_each(by_x, |i| -weight * pull[i]);
        add_each(by_diagonal, |i| 0.5 * weight * (pull[i] * pull[i] - inverse[dim * rank + i]));
        for (i, row) in by_loadings.chunks_exact_mut(rank).enumerate() {
            add_each(row, |j| weight * (pull[i] * scores[j] - inverse[i * rank + j]));
        }
    }
    -0.5 * square.min(f64::INFINITY) - Factor::new(capacitance, rank).log_det - dim as f64 * LN_SQRT_2PI
}

impl<T: Float> Distribution<T> for LowRankMultivariateNormal<'_, T> {}

impl<T: Float> Blockwise<T> for LowRankMultivariateNormal<'_, T> {
    block_methods!();

    fn draw_block(&self, shape: &[usize], key: Key, target: &mut Target<'_, T>) -> Result<()> {
        let ((dim, rank), inputs) =
            (self.sizes(), [self.0.rows(0)?, self.0.rows(1)?, self.0.rows(2)?, self.noise(key)]);
        Job::new(shape, inputs, dim * (rank + 5))?.fill(&[dim], target, |[loc, loadings, diagonal, z], _, out| {
            for (i, row) in loadings.chunks_exact(rank).enumerate() {
                out[i] = loc[i] + (dot(row, &z[dim..]) + diagonal[i].sqrt() * z[i]);
            }
            keep_finite::<T>(out);
        })
    }
}

impl<T: Float> Raw<T> for LowRankMultivariateNormal<'_, T> {
    common_methods!();

    fn raw_support(&self) -> Result<Constraint<'_, T>> {
        Ok(real_vectors())
    }

    fn raw_statistic(&self, statistic: Statistic) -> Result<ArrayD<T>> {
        let ((dim, rank), inputs) =
            (self.sizes(), [self.0.table(0), self.0.rows(0)?, self.0.rows(1)?, self.0.rows(2)?]);
        self.0.summarize(
            (statistic, CENTRED),
            inputs,
            0,
            |statistic, [capacitance, loc, loadings, diagonal], _, out| match statistic {
                Variance => {
                    (0..).zip(loadings.chunks_exact(rank)).for_each(|(i, row)| out[i] = dot(row, row) + diagonal[i])
                }
                Covariance => {
                    linalg::gram(loadings, rank, out);
                    out.iter_mut().step_by(dim + 1).zip(diagonal).for_each(|(slot, variance)| *slot += variance);
                }
                Entropy => out[0] = Factor::new(capacitance, rank).log_det + dim as f64 * (LN_SQRT_2PI + 0.5),
                Skewness | Kurtosis => out.fill(0.0),
                _ => out.copy_from_slice(loc),
            },
        )
    }

    fn raw_has_draw_grad(&self) -> bool {
        true
    }

    fn raw_draw_grad(&self, key: Key, request: Request<'_, '_, T>) -> Result<()> {
        let ((dim, rank), inputs) = (self.sizes(), [self.0.rows(2)?, self.noise(key), self.0.upstream(&request)?]);
        self.0.draw_gradient(request, inputs, [0, dim * (rank + 5)], |[diagonal, z, upstream], _, gradients| {
            let [by_loc, by_loadings, by_diagonal] = gradients;
            add_each(by_loc, |i| upstream[i]);
            add_each(by_diagonal, |i| 0.5 * upstream[i] * z[i] / diagonal[i].sqrt());
            by_loadings
                .chunks_exact_mut(rank)
                .zip(upstream)
                .for_each(|(row, &slope)| add_scaled(row, slope, &z[dim..]));
        })
    }
}
