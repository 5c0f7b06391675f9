//! A positive definite matrix, kept as its Cholesky factor. It is the last parameter of a family, and its first table.

use super::given::Given;
use crate::distribution::events::{Argument, Batch, Role};
use crate::engine::events::{Block, add_each, pulled_back, tabulate};
use crate::engine::{Operand, Sink};
use crate::error::ensure;
use crate::family::Domain;
use crate::linalg::{self, LANES, dot, sandwich, solve, solve_transposed};
use crate::{Float, Result};

/// How the matrix is given.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Form {
    /// The matrix itself, under this name.
    Matrix(&'static str),
    Cholesky,
    Precision,
}

impl Form {
    fn of<T>(matrix: &Argument<'_, T>) -> Self {
        match matrix.name {
            "scale_tril" => Self::Cholesky,
            "precision" => Self::Precision,
            name => Self::Matrix(name),
        }
    }

    /// Checks the shape. Kernels then differentiate in the Cholesky factor.
    pub fn given<'a, T: Float>(self, family: &'static str, operand: Operand<'a, T>) -> Result<Given<'a, T>> {
        let name = match self {
            Self::Matrix(name) => name,
            Self::Cholesky => "scale_tril",
            Self::Precision => "precision",
        };
        let given = Given::events((family, name), operand, 2, Domain::Finite)?;
        let shape = given.operand.shape();
        ensure!(given.event[0] == given.event[1], Shape, "{family}: {name} has shape {shape:?}, but must be square");
        Ok(given.with_role(Role::Derived(pull_back)))
    }

    #[inline]
    fn factorize(
        self,
        matrix: &[f64],
        dim: usize,
        tolerance: f64,
        out: &mut [f64],
        room: &mut [f64],
    ) -> Result<(), &'static str> {
        if self == Self::Cholesky {
            out.copy_from_slice(matrix);
            let is_factor = linalg::is_lower_factor(matrix, dim);
            return if is_factor { Ok(()) } else { Err("is not lower triangular with a positive diagonal") };
        }
        if !linalg::symmetrize(matrix, dim, tolerance, out) {
            return Err("is not symmetric");
        }
        if self == Self::Precision {
            // Factorising in reverse order gives P = U Uᵀ with U upper triangular, so that U⁻ᵀ is the factor of P⁻¹.
            out.reverse();
        }
        if !linalg::cholesky(out, dim) {
            return Err("is not positive definite");
        }
        if self == Self::Precision {
            room.copy_from_slice(out);
            linalg::set_identity(out, dim);
            out.chunks_exact_mut(dim).for_each(|column| solve(room, column));
            out.reverse();
            if !out.iter().all(|x| x.is_finite()) {
                return Err("is too close to singular to invert");
            }
        }
        Ok(())
    }
}

impl<T: Float> Batch<'_, T> {
    fn matrix(&self) -> &Argument<'_, T> {
        &self.given[self.given.len() - 1]
    }

    /// Factorises each distinct matrix. The table's rows are read by [`Factor`].
    pub(super) fn factorized(self) -> Result<Self> {
        let matrix = self.matrix();
        let (form, dim, tolerance) = (Form::of(matrix), matrix.event[0], linalg::rounding_tolerance::<T>());
        let size = self.square(dim)?;
        let sizes = [size + 1, if form == Form::Precision { size } else { 0 }, size.saturating_mul(dim / 8 + 4)];
        let table = tabulate((self.name, matrix.name), [matrix.rows()?], sizes, |[matrix], room, out| {
            form.factorize(matrix, dim, tolerance, &mut out[..size], room)?;
            out[size] = linalg::log_det(out, dim);
            Ok(())
        })?;
        Ok(self.with(table))
    }
}

/// One row of the table of factors.
#[derive(Clone, Copy)]
pub(super) struct Factor<'f> {
    pub lower: &'f [f64],
    /// Half the logarithm of the matrix's determinant.
    pub log_det: f64,
    pub dim: usize,
}

impl<'f> Factor<'f> {
    #[inline]
    pub fn new(row: &'f [f64], dim: usize) -> Self {
        Self { lower: &row[..dim * dim], log_det: row[dim * dim], dim }
    }

    pub fn row(self, i: usize) -> &'f [f64] {
        &self.lower[i * self.dim..][..=i]
    }

    /// An element of the matrix itself.
    pub fn entry(self, i: usize, j: usize) -> f64 {
        dot(self.row(i), self.row(j))
    }

    /// Writes z = L⁻¹ (x − loc), and returns its squared length. That is infinite if `x` is not finite.
    #[inline]
    pub fn whiten(self, x: &[f64], loc: &[f64], z: &mut [f64]) -> f64 {
        z.iter_mut().zip(x.iter().zip(loc)).for_each(|(z, (x, loc))| *z = x - loc);
        solve(self.lower, z);
        dot(z, z).min(f64::INFINITY)
    }

    /// Writes loc + spread · L z.
    pub fn color(self, z: &[f64], spread: f64, loc: &[f64], out: &mut [f64]) {
        out.iter_mut().enumerate().for_each(|(i, x)| *x = loc[i] + spread * linalg::dot_in_order(self.row(i), z));
    }

    /// Adds the gradient in L of `weight · (−ln |L| − ½ stiffness · z·z)`, and writes its gradient in `loc` to `pull`.
    pub fn differentiate(self, z: &[f64], [weight, stiffness]: [f64; 2], pull: &mut [f64], by_factor: &mut [f64]) {
        pull.iter_mut().zip(z).for_each(|(pull, z)| *pull = weight * stiffness * z);
        solve_transposed(self.lower, pull);
        add_lower_outer(by_factor, pull, z);
        self.add_log_det_gradient(-weight, by_factor);
    }

    pub fn add_log_det_gradient(self, weight: f64, by_factor: &mut [f64]) {
        by_factor
            .iter_mut()
            .zip(self.lower)
            .step_by(self.dim + 1)
            .for_each(|(sum, diagonal)| *sum += weight / diagonal);
    }
}

/// Adds the lower triangle of `left · rightᵀ` to a gradient, if that is wanted.
pub(super) fn add_lower_outer(gradient: &mut [f64], left: &[f64], right: &[f64]) {
    for (i, row) in gradient.chunks_exact_mut(left.len()).enumerate() {
        linalg::add_scaled(&mut row[..=i], left[i], right);
    }
}

/// The room that [`shared_distances`] needs. A large factor is read once for two panels, if the cache holds them.
pub(super) fn distance_room(dim: usize) -> usize {
    linalg::panel_room(if dim <= 1024 { 2 * dim } else { dim })
}

/// For a block of rows `[factor, loc, x]` that share one factor, the squared length of each whitened point.
#[inline]
pub(super) fn shared_distances(block: &Block<'_>, dim: usize, room: &mut [f64], out: &mut [f64]) {
    let ([factor], [_, loc, x]) = (block.rows(0), block.lines());
    let step = (room.len() / LANES - 1) / dim * LANES;
    for (first, out) in (0..).step_by(step).zip(out.chunks_mut(step)) {
        let (panels, last) = (linalg::panel_in(room, out.len().div_ceil(LANES) * dim), block.len - 1);
        for (first, panel) in (first..).step_by(LANES).zip(panels.chunks_exact_mut(dim)) {
            linalg::load_differences(
                panel,
                #[inline(always)]
                move |lane| [x.row(last.min(first + lane)), loc.row(last.min(first + lane))],
            );
        }
        linalg::solve_panels(factor, [dim, dim], panels);
        for (out, panel) in out.chunks_mut(LANES).zip(panels.chunks_exact(dim)) {
            out.copy_from_slice(&linalg::squared_lengths(panel)[..out.len()]);
        }
    }
}

/// [`Factor::color`] with a spread of 1, for a block of rows `[factor, loc, z]` that share one factor.
///
/// It needs the room of a panel.
#[inline]
pub(super) fn shared_colors(block: &Block<'_>, dim: usize, room: &mut [f64], out: &mut [f64]) {
    let ([factor], panel) = (block.rows(0), linalg::panel_in(room, dim));
    for (first, out) in (0..).step_by(LANES).zip(out.chunks_mut(LANES * dim)) {
        for lane in 0..out.len() / dim {
            panel.iter_mut().zip(block.rows::<3>(first + lane)[2]).for_each(|(coordinate, &z)| coordinate[lane] = z);
        }
        linalg::multiply_panel(factor, panel);
        for (lane, out) in out.chunks_exact_mut(dim).enumerate() {
            let [_, loc] = block.rows(first + lane);
            out.iter_mut().zip(loc).zip(&*panel).for_each(|((x, loc), coordinate)| *x = loc + coordinate[lane]);
        }
    }
}

/// Adds a gradient for the Cholesky factor into the sink for the user's matrix. The formula is that of Murray (2016).
///
/// A symmetric matrix gets a symmetric gradient. The upper triangle of `gradient` is ignored.
pub(super) fn pull_back<T: Float>(batch: &Batch<'_, T>, gradient: &Operand<'_, T>, sink: Sink<'_, T>) -> Result<()> {
    let (form, dim) = (Form::of(batch.matrix()), batch.matrix().event[0]);
    let sizes = [dim * dim, (dim * dim).saturating_mul(2 * dim)];
    pulled_back(batch.table(0), gradient, (sink, &[dim, dim]), sizes, |factor, gradient, middle, sum| {
        if form == Form::Cholesky {
            return add_each(sum, |at| if at % dim <= at / dim { gradient[at] } else { 0.0 });
        }
        // Half the lower triangle of Lᵀ G, mirrored.
        middle.fill(0.0);
        for (i, k) in (0..dim).flat_map(|i| (i..dim).map(move |k| (i, k))) {
            linalg::add_scaled(&mut middle[i * dim..][..=i], 0.5 * factor[k * dim + i], &gradient[k * dim..]);
        }
        (0..dim).for_each(|i| (0..i).for_each(|j| middle[j * dim + i] = middle[i * dim + j]));
        let sign = if form == Form::Precision {
            sandwich(middle, dim, &|x| linalg::multiply(factor, x));
            -0.5
        } else {
            sandwich(middle, dim, &|x| solve_transposed(factor, x));
            0.5
        };
        add_each(sum, |at| sign * (middle[at] + middle[at % dim * dim + at / dim]));
    })
}
