//! The mathematics that the Wishart distribution and its inverse share.
//!
//! With L and M the Cholesky factors of the scale and of the value, B is L⁻¹M, or M⁻¹L for the inverse. By Bartlett's
//! decomposition its elements are independent: normal below the diagonal, and roots of chi-squared variables on it.

use super::factor::{Factor, Form};
use super::given::Given;
use crate::distribution::events::{Ask, Batch};
use crate::engine::events::{Job, Rows, add, add_each, tabulate};
use crate::engine::{Operand, Target};
use crate::family::Domain;
use crate::linalg::{self, apply_to_columns, dot, sandwich, solve, solve_transposed};
use crate::math::special::{digamma, ln_minus_digamma};
use crate::math::{LN_PI, deviance, exp, gamma_peak, ln};
use crate::random::variates::{GammaDraw, Normal};
use crate::{Float, Key, Result};
use std::f64::consts::LN_2;

/// Which of the two families this is.
#[derive(Clone, Copy)]
pub(super) struct Bartlett {
    pub inverse: bool,
}

impl Bartlett {
    pub fn build<'a, T: Float>(self, df: Operand<'a, T>, form: Form, scale: Operand<'a, T>) -> Result<Batch<'a, T>> {
        let name = if self.inverse { "InverseWishart" } else { "Wishart" };
        let scale = form.given(name, scale)?;
        let dim = scale.event[0];
        let batch =
            Batch::new(name, &[dim, dim], vec![Given::number("df", df, Domain::Positive), scale])?.factorized()?;
        // The concentration of each half chi-squared variable.
        let shapes = tabulate((name, "df"), [batch.rows(0)?], [dim, 0, dim], |[df], _, out| {
            out.iter_mut().enumerate().for_each(|(i, shape)| *shape = df[0] / 2.0 - self.half_lost(i, dim));
            out.iter().all(|&shape| shape > 0.0).then_some(()).ok_or("must exceed the dimension less 1")
        })?;
        Ok(batch.with(shapes))
    }

    pub fn density<T: Float>(self, batch: &Batch<'_, T>, ask: Ask<'_, '_, '_, T>) -> Result<T> {
        let (dim, tolerance) = (batch.event[0], linalg::rounding_tolerance::<T>());
        let inputs = [batch.rows(0)?, batch.table(1), batch.table(0), batch.value(&ask)?];
        batch.answer(ask, inputs, sizes(dim), |[df, shapes, scale, x], room, weight, gradients| {
            let (value, room) = room.split_at_mut(dim * dim);
            if !(linalg::symmetrize(x, dim, tolerance, value) && linalg::cholesky(value, dim)) {
                return f64::NEG_INFINITY;
            }
            self.score([df, shapes, &scale[..dim * dim], value], room, weight, gradients)
        })
    }

    #[inline]
    fn score(
        self,
        [df, shapes, scale, value]: [&[f64]; 4],
        room: &mut [f64],
        weight: f64,
        gradients: [&mut [f64]; 3],
    ) -> f64 {
        let (df, dim, [by_df, by_scale, by_x]) = (df[0], shapes.len(), gradients);
        let (divisor, dividend) = if self.inverse { (value, scale) } else { (scale, value) };
        let (ratio, middle) = room.split_at_mut(dim * dim);
        ratio.copy_from_slice(dividend);
        apply_to_columns(ratio, dim, &|column| solve(divisor, column));
        let mut log_prob = -((dim + 1) as f64) * linalg::log_det(value, dim) - pairs(dim) * LN_PI / 2.0;
        let ln_gamma_variate = |i: usize| 2.0 * (ln(dividend[i * dim + i]) - ln(divisor[i * dim + i])) - LN_2;
        for (i, (row, &a)) in ratio.chunks_exact(dim).zip(shapes).enumerate() {
            let (y, ln_y) = (0.5 * row[i] * row[i], ln_gamma_variate(i));
            let gap = if y.is_normal() { deviance(a, y) } else { y - a - a * (ln_y - ln(a)) };
            log_prob += gamma_peak(a) - gap + self.half_lost(i, dim) * ln_y - 0.5 * dot(&row[..i], row);
        }
        if weight == 0.0 || !log_prob.is_finite() {
            return log_prob.max(f64::NEG_INFINITY);
        }
        add(by_df, || 0.5 * weight * (0..dim).map(|i| ln_gamma_variate(i) - digamma(shapes[i])).sum::<f64>());
        // Twice the gradient in the matrix with factor F is F⁻ᵀ S F⁻¹, where this sets S.
        let mut set_middle = |of_divisor: bool, extra: f64, middle: &mut [f64]| {
            if !of_divisor {
                linalg::transpose(ratio, dim);
            }
            linalg::gram(ratio, dim, middle);
            middle.iter_mut().step_by(dim + 1).for_each(|slot| *slot -= df);
            if !of_divisor {
                linalg::transpose(ratio, dim);
                middle.iter_mut().for_each(|slot| *slot = -*slot);
            }
            middle.iter_mut().step_by(dim + 1).for_each(|slot| *slot += extra);
        };
        if !by_scale.is_empty() {
            set_middle(!self.inverse, 0.0, middle);
            apply_to_columns(middle, dim, &|column| solve_transposed(scale, column));
            add_each(by_scale, |at| weight * middle[at]);
        }
        if !by_x.is_empty() {
            set_middle(self.inverse, -((dim + 1) as f64), middle);
            sandwich(middle, dim, &|column| solve_transposed(value, column));
            add_each(by_x, |at| 0.5 * weight * middle[at]);
        }
        log_prob
    }

    /// `df / 2` less the concentration of diagonal element `i`.
    fn half_lost(self, i: usize, dim: usize) -> f64 {
        (if self.inverse { dim - 1 - i } else { i }) as f64 / 2.0
    }

    #[inline]
    pub fn entropy(self, shapes: &[f64], scale: Factor<'_>) -> f64 {
        let (dim, sign) = (scale.dim, if self.inverse { -0.5 } else { 0.5 });
        let term = |(i, &a): (usize, &f64)| {
            let mean_log = digamma(a);
            a * ln_minus_digamma(a) - gamma_peak(a) - self.half_lost(i, dim) * mean_log
                + sign * (dim + 1) as f64 * (mean_log + LN_2)
        };
        shapes.iter().enumerate().map(term).sum::<f64>()
            + pairs(dim) * (1.0 + LN_PI) / 2.0
            + (dim + 1) as f64 * scale.log_det
    }

    pub fn draw<T: Float>(
        self,
        batch: &Batch<'_, T>,
        shape: &[usize],
        key: Key,
        target: &mut Target<'_, T>,
    ) -> Result<()> {
        let (dim, [room, cost]) = (batch.event[0], sizes(batch.event[0]));
        let inputs = [batch.table(0), batch.table(1).gamma(key.stream(1)), below_diagonal(key, dim)];
        // Room is left for the scale's own size before a draw or its inverse leaves the range of `T`.
        let floor = if T::SINGLE { 1e-30 } else { 1e-250 };
        Job::new(shape, inputs, cost)?.with_room(room).fill(
            &batch.event,
            target,
            |[scale, gammas, normals], room, out| {
                let (ratio, value) = room[..2 * dim * dim].split_at_mut(dim * dim);
                fill_triangle(normals, gammas, floor, ratio);
                if self.inverse {
                    value.copy_from_slice(&scale[..dim * dim]);
                    value.chunks_exact_mut(dim).for_each(|row| solve_transposed(ratio, row));
                } else {
                    value.copy_from_slice(ratio);
                    apply_to_columns(value, dim, &|column| linalg::multiply(scale, column));
                }
                linalg::gram(value, dim, out);
                keep_definite::<T>(out, dim, value);
            },
        )
    }
}

/// The room and the cost of a kernel.
fn sizes(dim: usize) -> [usize; 2] {
    [3 * dim * dim, (dim * dim).saturating_mul(10 + dim) + 100]
}

/// The number of elements below the diagonal.
fn pairs(dim: usize) -> f64 {
    (dim * (dim - 1) / 2) as f64
}

/// A normal variate for each element below the diagonal.
pub(super) fn below_diagonal<T: Float>(key: Key, dim: usize) -> Rows<'static, T> {
    Rows::noise::<Normal>(key.stream(0), (dim * (dim - 1) / 2).max(1))
}

/// Lays out a lower triangle, with the roots of twice the gamma variates, or of `floor`, on its diagonal.
pub(super) fn fill_triangle(normals: &[f64], gammas: &[f64], floor: f64, out: &mut [f64]) {
    out.fill(0.0);
    for (i, (row, &gamma)) in out.chunks_exact_mut(gammas.len()).zip(gammas).enumerate() {
        row[..i].copy_from_slice(&normals[i * i.saturating_sub(1) / 2..][..i]);
        let root = if gamma > 0.0 { gamma.sqrt() } else { exp(0.5 * GammaDraw(gamma).ln()) };
        row[i] = std::f64::consts::SQRT_2 * root.max(floor.sqrt());
    }
}

/// Rounds a draw to `T`, and raises its diagonal by as few roundings as make it positive definite.
fn keep_definite<T: Float>(draw: &mut [f64], dim: usize, room: &mut [f64]) {
    let (rounded, mut raise) = (|x: f64| T::narrow(x).widen(), T::epsilon().widen());
    // Clamping only the elements that overflow would leave the matrix indefinite, so all of it shrinks.
    let excess = draw.iter().step_by(dim + 1).fold(0.0, |most: f64, &x| most.max(x)) / (T::max_value().widen() / 2.0);
    if excess > 1.0 && excess.is_finite() {
        draw.iter_mut().for_each(|x| *x /= excess);
    }
    super::edges::keep_finite::<T>(draw);
    draw.iter_mut().for_each(|x| *x = rounded(*x));
    while raise < 1.0 {
        // With this margin the matrix stays definite whatever order a later factorisation sums in.
        room.copy_from_slice(draw);
        room.iter_mut().step_by(dim + 1).for_each(|x| *x *= 1.0 - 2.0 * dim as f64 * f64::EPSILON);
        if linalg::cholesky(room, dim) {
            return;
        }
        let raised =
            |x: f64| rounded((x * (1.0 + raise)).clamp(T::min_positive_value().widen(), T::max_value().widen()));
        draw.iter_mut().step_by(dim + 1).for_each(|x| *x = raised(*x));
        raise *= 2.0;
    }
}
