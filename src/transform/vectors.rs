//! The mathematics of one event, for transforms onto vectors and matrices. The parameterisations are Stan's.
//!
//! `dim` is the length of the constrained vector or the side of the matrix. A triangle is packed row by row.

use super::curves::{log_sigmoid_slope, log_tanh_slope};
use super::events::EventMap::{self, *};
use crate::column::{Column, EventFormula};
use crate::formula;
use crate::linalg::dot_in_order;
use crate::math::{Real, abs, asinh, exp, exp_of_negative, ln, ln_1p, select, softplus, sqrt, square, tanh, weighted};
use std::f64::consts::LN_2;

/// The rows and columns of a triangle, with the diagonal or without.
fn triangle(dim: usize, diagonal: bool) -> impl Iterator<Item = (usize, usize)> {
    (0..dim).flat_map(move |i| (0..i + usize::from(diagonal)).map(move |j| (i, j)))
}

/// `number(row, column)` for each place of a triangle.
#[inline]
fn over_triangle(any: Column<'_>, dim: usize, diagonal: bool, number: impl Fn(usize, usize) -> f64) -> Column<'_> {
    let (len, mut places) = (dim * (dim + 1) / 2 - if diagonal { 0 } else { dim }, triangle(dim, diagonal));
    any.vector(len, |_| places.next().map_or(0.0, |(i, j)| number(i, j)))
}

/// Where each number of a triangle with its diagonal lies in the matrix.
#[inline]
fn places(any: Column<'_>, dim: usize) -> &[usize] {
    let mut all = triangle(dim, true);
    any.tape().arena.list(dim * (dim + 1) / 2, |_| all.next().map_or(0, |(i, j)| i * dim + j))
}

impl EventMap {
    /// 1 for each unconstrained number that is the logarithm of a gap or of a diagonal entry.
    #[inline]
    fn are_logs(self, any: Column<'_>, dim: usize) -> Column<'_> {
        match self {
            LowerCholesky => over_triangle(any, dim, true, |i, j| f64::from(i == j)),
            _ => any.vector(dim, |i| f64::from(self == PositiveOrdered || i > 0)),
        }
    }

    #[inline]
    pub(super) fn forward(self, x: Column<'_>, dim: usize) -> Column<'_> {
        let raised = || formula!([x; is_log = self.are_logs(x, dim)] => select(is_log == 1.0, exp(x), x));
        match self {
            CumulativeSum => x.running_sums(false),
            Ordered | PositiveOrdered => raised().running_sums(false),
            Softmax => x.softmax(),
            StickBreaking => x.break_stick(),
            LowerCholesky => raised().scattered(dim * dim, places(x, dim)),
            CorrelationCholesky => {
                // Each row is a stick whose squared pieces sum to 1.
                let sech = formula!([x] => {
                    let small = exp_of_negative(-abs(x));
                    small * 2.0 / (square(small) + 1.0)
                });
                Column::broken_sticks([formula!([x] => tanh(x)), sech], 0..dim)
            }
            PositiveDefinite => {
                // The factor's zeros are left out of the products, since its diagonal may have overflowed.
                let factor = LowerCholesky.forward(x, dim);
                let products = Column::from_events([factor], dim * dim, |[factor], out| {
                    for (i, j) in triangle(dim, true) {
                        out[i * dim + j] = dot_in_order(&factor[j * dim..][..=j], &factor[i * dim..]);
                        out[j * dim + i] = out[i * dim + j];
                    }
                });
                if x.is_tracked() { products.with_slopes_of(factor.gram(dim)) } else { products }
            }
            Correlation => {
                let is_diagonal = x.vector(dim * dim, |at| f64::from(at % (dim + 1) == 0));
                is_diagonal.choose(x.constant(1.0), CorrelationCholesky.forward(x, dim).gram(dim))
            }
            ZeroSum => {
                // The reflection that takes the last axis to the diagonal takes the other axes into the set.
                let (total, root) = (x.sum(), (dim as f64).sqrt());
                Column::concatenate(&[x - total / (root + dim as f64), -total / root])
            }
            Sphere => {
                let scale = x.constant(2.0) / ((x * x).sum() + 1.0);
                Column::concatenate(&[x * scale, scale - 1.0])
            }
        }
    }

    /// `y` is in the codomain.
    #[inline]
    pub(super) fn inverse<'t>(self, y: Column<'t>, dim: usize) -> Column<'t> {
        let lowered =
            |own: Column<'t>| formula!([own; is_log = self.are_logs(y, dim)] => select(is_log == 1.0, ln(own), own));
        let (rest, last) = (y.slice(0..dim - 1), y.get(dim - 1));
        let gaps = || Column::concatenate(&[y.get(0), y.slice(1..dim) - rest]);
        match self {
            CumulativeSum => gaps(),
            Ordered | PositiveOrdered => lowered(gaps()),
            Softmax => formula!([y] => ln(y)),
            StickBreaking => y.mend_stick(),
            LowerCholesky => {
                let places = places(y, dim);
                lowered(y.reordered(places.len(), |at| places[at]))
            }
            CorrelationCholesky => {
                formula!([ratio = Column::from_formula([y], dim * (dim - 1) / 2, OverRests)] => asinh(ratio))
            }
            PositiveDefinite => LowerCholesky.inverse(y.cholesky(), dim),
            Correlation => CorrelationCholesky.inverse(y.cholesky(), dim),
            ZeroSum => rest - last / ((dim as f64).sqrt() + 1.0),
            // Near the missing pole, only the other coordinates tell how near a point is.
            Sphere => {
                rest / formula!(scalar [last, squares = (rest * rest).sum()] => if last < 0.0 { squares / (-last + 1.0) } else { last + 1.0 })
            }
        }
    }

    #[inline]
    pub(super) fn log_determinant(self, x: Column<'_>, dim: usize) -> Column<'_> {
        let diagonal = || x.reordered(dim, |i| i * (i + 3) / 2);
        let of_tanh = |power: &dyn Fn(usize, usize) -> usize| {
            formula!([x; power = over_triangle(x, dim, false, |i, j| power(i, j) as f64 / 2.0)] => log_tanh_slope(x) * power).sum()
        };
        match self {
            CumulativeSum | ZeroSum => x.constant(0.0),
            Ordered => x.slice(1..dim).sum(),
            PositiveOrdered => x.sum(),
            Softmax => x.constant(f64::NAN),
            StickBreaking => {
                // Each break shortens the stick for all the later ones.
                let (logit, later) = (x.stick_logits(), x.vector(dim - 1, |i| (dim - 2 - i) as f64));
                formula!([logit; later] => log_sigmoid_slope(logit) - weighted(later, softplus(logit))).sum()
            }
            LowerCholesky => diagonal().sum(),
            CorrelationCholesky => of_tanh(&|i, j| i - j + 1),
            PositiveDefinite => (diagonal() * x.vector(dim, |i| (dim - i + 1) as f64)).sum() + dim as f64 * LN_2,
            Correlation => of_tanh(&|_, j| dim - j),
            Sphere => formula!(scalar [squares = (x * x).sum()] => -ln_1p(squares) + LN_2) * (dim - 1) as f64,
        }
    }
}

/// Each number below the diagonal of a factor, over the length of the rest of its row.
#[derive(Clone, Copy)]
struct OverRests;

impl EventFormula<1> for OverRests {
    fn apply<R: Real>(self, [factor]: [&[R]; 1], out: &mut [R]) {
        let dim = factor.len().isqrt();
        for (i, row) in factor.chunks_exact(dim).enumerate().skip(1) {
            let mut rest = row[i];
            for j in (0..i).rev() {
                // The squares themselves could underflow.
                let unit = f64::max(row[j].get().abs(), rest.get());
                (out[i * (i - 1) / 2 + j], rest) =
                    (row[j] / rest, sqrt(square(row[j] / unit) + square(rest / unit)) * unit);
            }
        }
    }
}
