//! The mathematics of one event, for transforms onto vectors and matrices. The parameterisations are Stan's.
//!
//! `dim` is the length of the constrained vector or the side of the matrix. A triangle is packed row by row.

use super::curves::{log_sigmoid_slope, log_tanh_slope};
use super::events::EventMap::{self, *};
use crate::math::stick::{break_stick, breaks};
use crate::math::taped::{cholesky, dot, sum};
use crate::math::{Real, exp, ln, ln_1p, max, softplus, sqrt, square, tanh};
use std::f64::consts::LN_2;

/// The rows and columns of a triangle, with the diagonal or without.
fn triangle(dim: usize, diagonal: bool) -> impl Iterator<Item = (usize, usize)> {
    (0..dim).flat_map(move |i| (0..i + usize::from(diagonal)).map(move |j| (i, j)))
}

fn asinh<R: Real>(x: R) -> R {
    let size = if x < 0.0 { -x } else { x };
    let log = if size > 1e8 { ln(size) + LN_2 } else { ln_1p(size + square(size) / (sqrt(square(size) + 1.0) + 1.0)) };
    if x < 0.0 { -log } else { log }
}

impl EventMap {
    /// Whether a step of a running sum is the exponential of its argument.
    fn is_exponential(self, index: usize) -> bool {
        self == PositiveOrdered || (self == Ordered && index > 0)
    }

    pub(super) fn forward<R: Real>(self, x: &[R], dim: usize, y: &mut [R]) {
        y.fill(R::of(0.0));
        match self {
            CumulativeSum | Ordered | PositiveOrdered => {
                let mut running = R::of(0.0);
                for (i, (slot, &x)) in y.iter_mut().zip(x).enumerate() {
                    running = running + if self.is_exponential(i) { exp(x) } else { x };
                    *slot = running;
                }
            }
            Softmax => {
                let peak = x.iter().copied().fold(R::of(f64::NEG_INFINITY), max).get();
                let mass = sum(x.iter().map(|&x| exp(x - peak)));
                y.iter_mut().zip(x).for_each(|(slot, &x)| *slot = exp(x - peak) / mass);
            }
            StickBreaking => break_stick(x, y),
            LowerCholesky => {
                triangle(dim, true).zip(x).for_each(|((i, j), &x)| y[i * dim + j] = if i == j { exp(x) } else { x });
            }
            CorrelationCholesky => {
                // The diagonal holds the length that is left of each row.
                (0..dim).for_each(|i| y[i * dim + i] = R::of(1.0));
                for ((i, j), &x) in triangle(dim, false).zip(x) {
                    let rest = y[i * dim + i];
                    (y[i * dim + j], y[i * dim + i]) = (rest * tanh(x), rest * exp(log_tanh_slope(x) * 0.5));
                }
            }
            PositiveDefinite => {
                // The packed rows are those of the factor, apart from the diagonal.
                let row = |i: usize| &x[i * (i + 1) / 2..][..=i];
                for j in 0..dim {
                    let diagonal = exp(row(j)[j]);
                    for i in j..dim {
                        y[i * dim + j] =
                            dot(row(i), &row(j)[..j]) + diagonal * if i == j { diagonal } else { row(i)[j] };
                        y[j * dim + i] = y[i * dim + j];
                    }
                }
            }
            Correlation => {
                // Going from the last entry back, each product reads only what is still the factor.
                CorrelationCholesky.forward(x, dim, y);
                for (i, j) in (0..dim).rev().flat_map(|i| (0..=i).rev().map(move |j| (i, j))) {
                    y[i * dim + j] =
                        if i == j { y[i * dim + i] } else { dot(&y[i * dim..][..=j], &y[j * dim..][..=j]) };
                }
                triangle(dim, true)
                    .for_each(|(i, j)| y[j * dim + i] = if i == j { R::of(1.0) } else { y[i * dim + j] });
            }
            ZeroSum => {
                // The reflection that takes the last axis to the diagonal takes the other axes into the set.
                let (total, root) = (sum(x.iter().copied()), (dim as f64).sqrt());
                y.iter_mut().zip(x).for_each(|(slot, &x)| *slot = x - total / (root + dim as f64));
                y[dim - 1] = -total / root;
            }
            Sphere => {
                let scale = R::of(2.0) / (dot(x, x) + 1.0);
                y.iter_mut().zip(x).for_each(|(slot, &x)| *slot = x * scale);
                y[dim - 1] = scale - 1.0;
            }
        }
    }

    /// `y` is in the codomain.
    pub(super) fn inverse<R: Real>(self, y: &[R], dim: usize, x: &mut [R]) {
        match self {
            CumulativeSum | Ordered | PositiveOrdered => {
                for (i, slot) in x.iter_mut().enumerate() {
                    let step = if i == 0 { y[0] } else { y[i] - y[i - 1] };
                    *slot = if self.is_exponential(i) { ln(step) } else { step };
                }
            }
            Softmax => x.iter_mut().zip(y).for_each(|(slot, &y)| *slot = ln(y)),
            StickBreaking => {
                // Summing from the end avoids 1 − Σ y.
                let mut rest = y[dim - 1];
                for i in (0..dim - 1).rev() {
                    (x[i], rest) = (ln(y[i]) - ln(rest) + ln((dim - 1 - i) as f64), rest + y[i]);
                }
            }
            LowerCholesky => {
                for ((i, j), slot) in triangle(dim, true).zip(x) {
                    *slot = if i == j { ln(y[i * dim + j]) } else { y[i * dim + j] };
                }
            }
            CorrelationCholesky => {
                for i in 1..dim {
                    let (row, mut rest) = (&y[i * dim..], y[i * dim + i]);
                    for j in (0..i).rev() {
                        x[i * (i - 1) / 2 + j] = asinh(row[j] / rest);
                        let unit = f64::max(row[j].get().abs(), rest.get());
                        rest = sqrt(square(row[j] / unit) + square(rest / unit)) * unit;
                    }
                }
            }
            PositiveDefinite => {
                LowerCholesky.inverse(&cholesky(dim, |i, j| y[i * dim + j] * 0.5 + y[j * dim + i] * 0.5), dim, x);
            }
            Correlation => CorrelationCholesky.inverse(&cholesky(dim, |i, j| y[i * dim + j]), dim, x),
            ZeroSum => {
                let shift = y[dim - 1] / ((dim as f64).sqrt() + 1.0);
                x.iter_mut().zip(y).for_each(|(slot, &y)| *slot = y - shift);
            }
            Sphere => {
                // Near the missing pole, only the other coordinates tell how near a point is.
                let (rest, last) = (&y[..dim - 1], y[dim - 1]);
                let scale = if last < 0.0 { dot(rest, rest) / (-last + 1.0) } else { last + 1.0 };
                x.iter_mut().zip(y).for_each(|(slot, &y)| *slot = y / scale);
            }
        }
    }

    pub(super) fn log_determinant<R: Real>(self, x: &[R], dim: usize) -> R {
        let diagonal = || (0..dim).map(|i| (i, x[i * (i + 3) / 2]));
        match self {
            CumulativeSum | Ordered | PositiveOrdered => {
                sum((0..dim).filter(|&i| self.is_exponential(i)).map(|i| x[i]))
            }
            Softmax => R::of(f64::NAN),
            // Each break shortens the stick for all the later ones.
            StickBreaking => sum(breaks(x).enumerate().map(|(i, logit)| {
                log_sigmoid_slope(logit) - crate::math::weighted(R::of((dim - 2 - i) as f64), softplus(logit))
            })),
            LowerCholesky => sum(diagonal().map(|(_, x)| x)),
            CorrelationCholesky => {
                sum(triangle(dim, false).zip(x).map(|((i, j), &x)| log_tanh_slope(x) * ((i - j + 1) as f64 / 2.0)))
            }
            PositiveDefinite => sum(diagonal().map(|(i, x)| x * (dim - i + 1) as f64 + LN_2)),
            Correlation => {
                sum(triangle(dim, false).zip(x).map(|((_, j), &x)| log_tanh_slope(x) * ((dim - j) as f64 / 2.0)))
            }
            ZeroSum => R::of(0.0),
            Sphere => (-ln_1p(dot(x, x)) + LN_2) * (dim - 1) as f64,
        }
    }
}
