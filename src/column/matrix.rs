//! Steps on vectors and matrices. A factor is the lower Cholesky factor L of a positive definite matrix.

use super::{Column, Lines};
use crate::formula;
use crate::linalg::{self, LANES, add_lower_outer, add_scaled, dot, solve, solve_transposed};
use crate::math::{ln, select, square};

/// The fewest vectors for which a gradient's matrix products repay gathering them.
const MANY: usize = 8;

/// How a positive definite matrix is given.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum MatrixForm {
    Itself,
    Factor,
    Inverse,
}

impl MatrixForm {
    /// Writes the factor, or says what is wrong with the matrix. `room` is as large as the matrix.
    #[inline]
    pub fn factorize(
        self,
        matrix: &[f64],
        tolerance: f64,
        room: &mut [f64],
        out: &mut [f64],
    ) -> Result<(), &'static str> {
        let (dim, require) = (matrix.len().isqrt(), |holds: bool, fault| holds.then_some(()).ok_or(fault));
        if self == Self::Factor {
            out.copy_from_slice(matrix);
            return require(linalg::is_lower_factor(matrix, dim), "is not lower triangular with a positive diagonal");
        }
        require(linalg::symmetrize(matrix, dim, tolerance, out), "is not symmetric")?;
        if self == Self::Itself {
            return require(linalg::cholesky(out, dim), "is not positive definite");
        }
        // Factorising in reverse order gives P = U Uᵀ with U upper triangular, so that U⁻ᵀ is the factor of P⁻¹.
        out.reverse();
        require(linalg::cholesky(out, dim), "is not positive definite")?;
        room.copy_from_slice(out);
        linalg::set_identity(out, dim);
        out.chunks_exact_mut(dim).for_each(|column| solve(room, column));
        out.reverse();
        require(out.iter().all(|x| x.is_finite()), "is too close to singular to invert")
    }
}

impl<'t> Column<'t> {
    /// The lower Cholesky factor of each symmetric matrix. It is all NaN if the matrix is not positive definite.
    #[inline]
    #[must_use]
    pub fn cholesky(self) -> Self {
        self.factor(MatrixForm::Itself)
    }

    /// The asymmetry that is put down to rounding. An inverse or a long sum loses far more than one digit.
    pub(crate) fn asymmetry_tolerance(self) -> f64 {
        crate::float::epsilon(self.tape().is_single()).sqrt()
    }

    #[inline]
    pub(crate) fn factor(self, form: MatrixForm) -> Self {
        let (matrix, dim) = (self.widened(), self.side());
        let room = self.scratch(match form {
            MatrixForm::Itself if self.is_tracked() => linalg::cholesky_adjoint_room(dim),
            MatrixForm::Inverse => self.width(),
            _ => 0,
        });
        let factors = Self::from_events([matrix], self.width(), |[matrix], out| {
            if form.factorize(matrix, self.asymmetry_tolerance(), room, out).is_err() {
                out.fill(f64::NAN);
            }
        });
        self.tape().step((factors.numbers(), self.shape()), &[matrix], move |upstream| {
            matrix.with_adjoint(|mut sums| {
                let gradients = upstream.copied::<f64>(self.shape()).chunks_exact_mut(self.width()).enumerate();
                for (row, gradient) in gradients.filter(|(_, gradient)| is_active(gradient)) {
                    let (factor, sums) = (factors.lines().row(row), sums.row(row));
                    match form {
                        MatrixForm::Factor => {
                            (0..dim).for_each(|i| add_scaled(&mut sums[i * dim..][..=i], 1.0, &gradient[i * dim..]))
                        }
                        MatrixForm::Itself => linalg::cholesky_adjoint(factor, gradient, room, sums),
                        MatrixForm::Inverse => linalg::inverse_cholesky_adjoint(factor, gradient, room, sums),
                    }
                }
            });
        })
    }

    /// The length of each side of a square matrix.
    pub(crate) fn side(self) -> usize {
        assert!(
            self.width().isqrt().pow(2) == self.width(),
            "a column of {} numbers is not a square matrix",
            self.width()
        );
        self.width().isqrt()
    }

    /// The diagonal of each square matrix.
    #[inline]
    #[must_use]
    pub fn diagonal(self) -> Self {
        let dim = self.side();
        self.reordered(dim, |i| i * (dim + 1))
    }

    /// The transpose of each matrix, whose rows have `len` numbers.
    #[inline]
    pub(crate) fn transposed(self, len: usize) -> Self {
        let count = self.width() / len;
        self.reordered(self.width(), |at| at % count * len + at / count)
    }

    /// The logarithm of the determinant of each factor, which is half that of its matrix.
    #[inline]
    #[must_use]
    pub fn log_det(self) -> Self {
        formula!([own = self.diagonal()] => ln(own)).sum()
    }

    /// L x, for each factor L of this column and each vector x.
    #[inline]
    #[must_use]
    pub fn multiply(self, x: Self) -> Self {
        let (factor, x, dim) = (self.widened(), x.widened().spread(self.side()), self.side());
        let (rows, products) = Self::zeros_for(&[factor, x], dim);
        let (factors, vectors) = (factor.lines(), x.lines());
        if factor.is_shared() && rows > 2 {
            linalg::multiply_each(
                factors.row(0),
                |row| vectors.row(row),
                self.scratch(linalg::panel_room(dim)),
                products,
            );
        } else {
            for (row, out) in products.chunks_exact_mut(dim).enumerate() {
                let lower = factors.row(row).chunks_exact(dim).enumerate();
                lower.for_each(|(i, own)| out[i] = linalg::dot_in_order(&own[..=i], vectors.row(row)));
            }
        }
        self.tape().step((&*products, [rows, dim]), &[factor, x], move |upstream| {
            let active = || active_rows(upstream, [rows, dim]);
            factor.with_adjoint(|mut sums| {
                active().for_each(|(row, own)| add_lower_outer(sums.row(row), 1.0, own, vectors.row(row)))
            });
            if x.is_tracked() {
                let terms = upstream.copied::<f64>([rows, dim]);
                active()
                    .for_each(|(row, _)| linalg::multiply_transposed(factors.row(row), &mut terms[row * dim..][..dim]));
                x.receive([rows, dim], terms);
            }
        })
    }

    /// A x, for each matrix A of this column, whose rows are as long as the vector x.
    #[inline]
    #[must_use]
    pub fn product(self, x: Self) -> Self {
        let (matrix, x, len) = (self.widened(), x.widened(), x.width());
        assert!(self.width().is_multiple_of(len), "a matrix of {} numbers has no rows of {len}", self.width());
        let products = Self::from_events([matrix, x], self.width() / len.max(1), |[matrix, x], out| {
            out.iter_mut().zip(matrix.chunks_exact(len)).for_each(|(slot, row)| *slot = dot(row, x));
        });
        products.with_slopes_of_product(matrix, x)
    }

    /// These numbers, with the gradient of the product that they are.
    #[inline]
    pub(super) fn with_slopes_of_product(self, matrix: Self, x: Self) -> Self {
        let len = x.width();
        self.tape().step((self.numbers(), self.shape()), &[matrix, x], move |upstream| {
            for (row, gradient) in active_rows(upstream, self.shape()) {
                for (i, &own) in gradient.iter().enumerate() {
                    matrix.with_adjoint(|mut sums| add_scaled(&mut sums.row(row)[i * len..], own, x.lines().row(row)));
                    x.with_adjoint(|mut sums| add_scaled(sums.row(row), own, &matrix.lines().row(row)[i * len..]));
                }
            }
        })
    }

    /// A Aᵀ, for each matrix A of this column, which has `dim` rows.
    #[inline]
    #[must_use]
    pub fn gram(self, dim: usize) -> Self {
        let (matrix, len) = (self.widened(), self.width() / dim);
        let products = Self::from_events([matrix], dim * dim, |[matrix], out| linalg::gram(matrix, len, out));
        self.tape().step((products.numbers(), products.shape()), &[matrix], move |upstream| {
            matrix.with_adjoint(|mut sums| {
                for (row, gradient) in active_rows(upstream, products.shape()) {
                    for (i, j) in (0..dim * dim).map(|at| (at / dim, at % dim)) {
                        let other = &matrix.lines().row(row)[j * len..][..len];
                        add_scaled(&mut sums.row(row)[i * len..], gradient[i * dim + j] + gradient[j * dim + i], other);
                    }
                }
            });
        })
    }

    /// The squared length of each of the `dim` rows of each matrix: the diagonal of its [`gram`](Self::gram).
    #[inline]
    pub(crate) fn row_squares(self, dim: usize) -> Self {
        (self * self).ungrouped(self.rows(), &[dim], &[dim]).sum().grouped(self.rows(), dim)
    }

    /// The sum of the squares of the numbers off the diagonal of each square matrix.
    #[inline]
    pub(crate) fn off_diagonal_squares(self) -> Self {
        let is_diagonal = self.vector(self.width(), |at| f64::from(at % (self.side() + 1) == 0));
        formula!([own = self; is_diagonal] => select(is_diagonal == 1.0, R::of(0.0), square(own))).sum()
    }

    /// The diagonal matrix of each vector.
    #[inline]
    pub(crate) fn as_diagonal(self) -> Self {
        let dim = self.width();
        Self::concatenate(&[self, self.constant(0.0)])
            .reordered(dim * dim, |at| if at % (dim + 1) == 0 { at / dim } else { dim })
    }

    /// L⁻¹ x, for each factor L of this column. `x` holds one or more vectors for each event, one after another.
    #[inline]
    #[must_use]
    pub fn solve(self, x: Self) -> Self {
        let (factor, dim) = (self.widened(), self.side());
        let shape = [Self::common_rows(&[factor, x]), x.width()];
        let (factors, solved) = (factor.lines(), x.copied::<f64>(shape));
        let sharing = if factor.is_shared() { solved.len() } else { x.width() };
        for (row, vectors) in solved.chunks_exact_mut(sharing.max(1)).enumerate() {
            linalg::solve_each(factors.row(row), dim, vectors);
        }
        let solved = &*solved;
        self.tape().step((solved, shape), &[factor, x], move |upstream| {
            x.receive(shape, factor.pull_solve(solved, upstream.copied(shape), x.width()));
        })
    }

    /// Turns a gradient in L⁻¹ x into that in x, and adds that in L to its adjoint. Each event has `width` numbers.
    #[inline]
    fn pull_solve(self, solved: &[f64], terms: &'t mut [f64], width: usize) -> &'t mut [f64] {
        let (factors, dim) = (self.lines(), self.side());
        // Vectors that share a factor go through it together, as matrices.
        let sharing = if self.is_shared() { terms.len() / dim } else { width / dim };
        if sharing >= MANY {
            let (room, numbers) = (self.scratch(2 * dim * sharing.min(LANES)), &mut [0; LANES]);
            for (row, start) in (0..terms.len() / dim).step_by(sharing).enumerate() {
                for first in (start..start + sharing).step_by(LANES) {
                    let mut count = 0;
                    for number in first..(first + LANES).min(start + sharing) {
                        numbers[count] = number;
                        count += usize::from(is_active(&terms[number * dim..][..dim]));
                    }
                    let mut pull = |sums: Option<&mut [f64]>| {
                        linalg::solve_adjoint((factors.row(row), solved), (&numbers[..count], terms), room, sums)
                    };
                    match count {
                        0 => {}
                        _ if self.is_tracked() => self.with_adjoint(|mut sums| pull(Some(sums.row(row)))),
                        _ => pull(None),
                    }
                }
            }
            return terms;
        }
        for (number, pull) in terms.chunks_exact_mut(dim).enumerate().filter(|(_, pull)| is_active(pull)) {
            let row = number * dim / width;
            solve_transposed(factors.row(row), pull);
            self.with_adjoint(|mut sums| add_lower_outer(sums.row(row), -1.0, pull, &solved[number * dim..]));
        }
        terms
    }

    /// |L⁻¹ (x − loc)|², the squared Mahalanobis distance, for each factor L of this column. It is infinite if `x` is.
    #[inline]
    #[must_use]
    pub fn squared_distance(self, x: Self, loc: Self) -> Self {
        let (factor, dim) = (self.widened(), self.side());
        let (x, loc) = (x.widened().spread(dim), loc.widened().spread(dim));
        let (rows, squares) = Self::zeros_for(&[factor, x, loc], 1);
        let (factors, points, centres) = (factor.lines(), x.lines(), loc.lines());
        let whiten = move |row: usize, z: &mut [f64]| {
            z.iter_mut().zip(points.row(row).iter().zip(centres.row(row))).for_each(|(z, (x, loc))| *z = x - loc);
            solve(factors.row(row), z);
        };
        let panels = if factor.is_shared() && rows > 2 {
            // A gradient needs every solution again.
            let is_tracked = factor.is_tracked() || x.is_tracked() || loc.is_tracked();
            let count = if is_tracked { rows.div_ceil(LANES) } else { 1 + usize::from(dim <= 1024 && rows > LANES) };
            let room = self.scratch(linalg::panel_room(count * dim));
            linalg::squared_distances(factors.row(0), move |row| [points.row(row), centres.row(row)], room, squares);
            Some(&*room)
        } else {
            let z = self.scratch(dim);
            for (row, square) in squares.iter_mut().enumerate() {
                whiten(row, z);
                *square = dot(z, z);
            }
            None
        };
        mend_infinite(squares, points);
        self.tape().step((&*squares, [rows, 1]), &[factor, x, loc], move |upstream| {
            let (solved, terms) = (self.scratch(rows * dim), self.scratch(rows * dim));
            for (row, weight) in active_rows(upstream, [rows, 1]) {
                let z = &mut solved[row * dim..][..dim];
                match panels {
                    Some(room) => z.iter_mut().zip(linalg::solved_vector(room, dim, row)).for_each(|(z, own)| *z = own),
                    None => whiten(row, z),
                }
                add_scaled(&mut terms[row * dim..], 2.0 * weight[0], z);
            }
            Self::pull_difference([x, loc], [rows, dim], factor.pull_solve(solved, terms, dim));
        })
    }

    /// Passes the gradient in `x − loc` to both.
    #[inline]
    fn pull_difference([x, loc]: [Self; 2], shape: [usize; 2], terms: &'t mut [f64]) {
        if loc.is_tracked() {
            loc.receive(shape, x.tape().arena.list(terms.len(), |i| -terms[i]));
        }
        x.receive(shape, terms);
    }
}

fn is_active(gradient: &[f64]) -> bool {
    gradient.iter().any(|&term| term != 0.0)
}

/// The rows of an adjoint that are not all 0. The others must be passed over, since their events may be invalid.
#[inline]
pub(super) fn active_rows(upstream: Column<'_>, shape: [usize; 2]) -> impl Iterator<Item = (usize, &[f64])> {
    upstream.values::<f64>(shape).chunks_exact(shape[1]).enumerate().filter(|(_, gradient)| is_active(gradient))
}

/// An infinite coordinate can turn into NaN in a solve, but is infinitely far away.
#[inline]
pub(super) fn mend_infinite(squares: &mut [f64], points: Lines<'_>) {
    if !crate::simd::all_finite(squares) {
        let far = squares
            .iter_mut()
            .enumerate()
            .filter(|(row, square)| square.is_nan() && !points.row(*row).iter().any(|x| x.is_nan()));
        far.for_each(|(_, square)| *square = f64::INFINITY);
    }
}
