//! The LKJ distribution of Cholesky factors.
//!
//! The rows are independent. In row i the square of the diagonal element is Beta(b, i/2), where
//! b = concentration + (d − 1 − i)/2, and the rest points in a uniform direction.

use super::bartlett::{below_diagonal, fill_triangle};
use super::edges::least;
use super::gamma_steps::{digamma_step, ln_gamma_step};
use super::given::Given;
use crate::distribution::blocks::Blockwise;
use crate::distribution::events::{Ask, Batch, block_methods, common_methods};
use crate::distribution::raw::Raw;
use crate::distribution::raw::Statistic::{self, *};
use crate::engine::events::{Job, add, tabulate};
use crate::engine::{IntoOperand, Target};
use crate::error::ensure;
use crate::family::Domain;
use crate::linalg::{self, dot};
use crate::math::{LN_PI, exp, exp_m1, ln, ln_1p, ln_half_step};
use crate::transform::Constraint;
use crate::transform::simplex_tolerance;
use crate::{Distribution, Float, Key, Result};
use ndarray::ArrayD;

/// The lower Cholesky factor L of a correlation matrix whose density is proportional to its determinant to the power
/// `concentration` − 1 (Lewandowski, Kurowicka and Joe, 2009).
///
/// The density of the elements below the diagonal is proportional to Π L_ii^(2 concentration + d − 3 − i), counting i
/// from 0. It matches `torch.distributions.LKJCholesky(dim, concentration)`.
///
/// ```
/// use ndprob::prelude::*;
///
/// let d = LKJCholesky::new(3, 2.0)?;
/// assert!(d.support()?.check(d.sample(&[], &mut ndprob::rng(1))?)?[[]]);
/// # Ok::<(), ndprob::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct LKJCholesky<'a, T: Float = f64>(Batch<'a, T>);

const NAME: &str = "LKJCholesky";

impl<'a, T: Float> LKJCholesky<'a, T> {
    /// From the size of the matrix and the concentration. At 1 every correlation matrix is equally likely.
    pub fn new(dim: usize, concentration: impl IntoOperand<'a, T>) -> Result<Self> {
        ensure!(dim > 0, InvalidParameter, "{NAME}: dim is 0, but must be positive");
        let concentration = Given::number("concentration", concentration.into_operand()?, Domain::Positive);
        let batch = Batch::new(NAME, &[dim, dim], vec![concentration])?;
        batch.square(dim).map(|_| Self(batch))
    }

    fn cost(&self) -> usize {
        self.0.event[0] * (30 + self.0.event[0])
    }

    fn density(&self, ask: Ask<'_, '_, '_, T>) -> Result<T> {
        let (dim, tolerance) = (self.0.event[0], simplex_tolerance::<T>(self.0.event[0]));
        let table = tabulate((NAME, "concentration"), [self.0.rows(0)?], [3, 0, 150 * dim], |[eta], _, out| {
            let slope = shapes(eta[0], dim).map(|(b, half)| digamma_step(b, half)).sum();
            out.copy_from_slice(&[eta[0], log_normalizer(eta[0], dim), slope]);
            Ok(())
        })?;
        let inputs = [table.rows(), self.0.value(&ask)?];
        self.0.answer(ask, inputs, [0, self.cost()], |[table, x], _, weight, [by_concentration, by_x]| {
            let rows = || x.chunks_exact(dim);
            if !(linalg::is_lower_factor(x, dim) && rows().all(|row| (dot(row, row) - 1.0).abs() <= tolerance)) {
                return f64::NEG_INFINITY;
            }
            let (mut log_prob, mut slope) = (table[1], table[2]);
            for ((i, row), (b, _)) in rows().enumerate().zip(shapes(table[0], dim)).skip(1) {
                // At a huge concentration the diagonal rounds to 1, and only the rest of the row has the digits.
                let rest = dot(&row[..i], row);
                let ln_square = if rest < 0.5 { ln_1p(-rest) } else { 2.0 * ln(row[i]) };
                (log_prob, slope) = (log_prob + (b - 1.0) * ln_square, slope + ln_square);
                if let Some(slot) = by_x.get_mut(i * dim + i) {
                    *slot += weight * 2.0 * (b - 1.0) / row[i];
                }
            }
            add(by_concentration, || weight * slope);
            log_prob
        })
    }
}

/// The two concentrations of each row's beta variable.
fn shapes(concentration: f64, dim: usize) -> impl Iterator<Item = (f64, f64)> {
    (0..dim).map(move |i| (concentration + (dim - 1 - i) as f64 / 2.0, i as f64 / 2.0))
}

#[inline]
fn log_normalizer(concentration: f64, dim: usize) -> f64 {
    shapes(concentration, dim).skip(1).map(|(b, half)| ln_gamma_step(b, half) + half * (ln(b) - LN_PI)).sum()
}

#[inline]
fn summarize(statistic: Statistic, concentration: f64, dim: usize, out: &mut [f64]) {
    if statistic == Entropy {
        let spread: f64 = shapes(concentration, dim).map(|(b, half)| (b - 1.0) * digamma_step(b, half)).sum();
        return out.fill(spread - log_normalizer(concentration, dim));
    }
    out.fill(0.0);
    if statistic == Covariance {
        // Rows are independent, and within one each element off the diagonal may change its sign alone.
        let size = dim * dim;
        summarize(Variance, concentration, dim, &mut out[..size]);
        return (1..size).for_each(|at| out.swap(at, at * (size + 1)));
    }
    for ((i, row), (b, half)) in out.chunks_exact_mut(dim).enumerate().zip(shapes(concentration, dim)) {
        let (mean_square, shortfall) = (b / (b + half), ln_half_step(b) - ln_half_step(b + half));
        match statistic {
            Mean => row[i] = mean_square.sqrt() * exp(shortfall),
            Variance => {
                row[..i].fill(0.5 / (b + half));
                row[i] = mean_square * exp_m1(2.0 * shortfall).abs();
            }
            _ if concentration >= 1.0 || i == 0 => row[i] = 1.0,
            _ => row[..=i].fill(f64::NAN),
        }
    }
}

impl<T: Float> Distribution<T> for LKJCholesky<'_, T> {}

impl<T: Float> Blockwise<T> for LKJCholesky<'_, T> {
    block_methods!();

    fn draw_block(&self, shape: &[usize], key: Key, target: &mut Target<'_, T>) -> Result<()> {
        let dim = self.0.event[0];
        let table = tabulate((NAME, "concentration"), [self.0.rows(0)?], [dim, 0, dim], |[eta], _, out| {
            out.iter_mut().zip(shapes(eta[0], dim)).for_each(|(slot, (b, _))| *slot = b.min(f64::MAX / 4.0));
            Ok(())
        })?;
        let job = Job::new(shape, [table.rows::<T>().gamma(key.stream(1)), below_diagonal(key, dim)], self.cost())?;
        job.fill(&self.0.event, target, |[gammas, normals], _, out| {
            fill_triangle(normals, gammas, 0.0, out);
            out[0] = 1.0;
            for (i, row) in out.chunks_exact_mut(dim).enumerate() {
                let length = dot(row, row).sqrt();
                row[..=i].iter_mut().for_each(|x| *x /= length);
                row[i] = row[i].max(least::<T>());
            }
        })
    }
}

impl<T: Float> Raw<T> for LKJCholesky<'_, T> {
    common_methods!();

    fn raw_support(&self) -> Result<Constraint<'_, T>> {
        Ok(Constraint::correlation_cholesky())
    }

    fn raw_statistic(&self, statistic: Statistic) -> Result<ArrayD<T>> {
        self.0.summarize(
            (statistic, &[Mean, Variance, Covariance, Mode, Entropy]),
            [self.0.rows(0)?],
            0,
            |statistic, [eta], _, out| {
                summarize(statistic, eta[0], self.0.event[0], out);
            },
        )
    }
}
