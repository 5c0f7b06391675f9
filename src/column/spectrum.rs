//! Powers of positive semidefinite matrices, through their eigenvalues.

use super::Column;
use super::matrix::active_rows;
use crate::linalg::{self, Matrix, add_product, add_scaled, dot};

/// Each matrix's eigenvalues in decreasing order, and then its eigenvectors as rows. A value that is only rounding is 0.
/// All are NaN if the matrix is not symmetric, or has a value that is clearly negative.
#[derive(Clone, Copy)]
pub(crate) struct Spectrum<'t>(pub Column<'t>);

/// The power of a matrix that is wanted. Eigenvalues of 0 stay 0.
#[derive(Clone, Copy)]
pub(crate) enum Power {
    Root,
    InverseRoot,
    Inverse,
}

impl Power {
    fn of(self, value: f64) -> f64 {
        match self {
            _ if value == 0.0 => 0.0,
            Self::Root => value.sqrt(),
            Self::InverseRoot => 1.0 / value.sqrt(),
            Self::Inverse => 1.0 / value,
        }
    }

    /// The slope of the chord between two eigenvalues, in a form that does not cancel.
    fn chord(self, a: f64, b: f64) -> f64 {
        match self {
            _ if a == 0.0 && b == 0.0 => 0.0,
            _ if a == 0.0 || b == 0.0 => self.of(a + b) / (a + b),
            Self::Root => 1.0 / (a.sqrt() + b.sqrt()),
            Self::InverseRoot => -self.of(a) * self.of(b) / (a.sqrt() + b.sqrt()),
            Self::Inverse => -1.0 / a / b,
        }
    }
}

impl<'t> Spectrum<'t> {
    /// The share of the greatest eigenvalue below which one counts as 0. In `f64` it is SciPy's.
    pub fn cutoff(is_single: bool) -> f64 {
        if is_single { 16.0 * f64::from(f32::EPSILON) } else { 1e6 * f64::EPSILON }
    }

    #[inline]
    pub fn of(matrix: Column<'t>) -> Column<'t> {
        let (dim, cutoff) = (matrix.side(), Self::cutoff(matrix.tape().is_single()));
        let room = matrix.scratch(dim);
        Column::from_events([matrix], dim + dim * dim, |[own], out| {
            let (values, vectors) = out.split_at_mut(dim);
            let tolerance = matrix.asymmetry_tolerance() * own.iter().fold(0.0, |most: f64, x| most.max(x.abs()));
            let mirror = |at: usize| own[at % dim * dim + at / dim];
            vectors.iter_mut().enumerate().for_each(|(at, entry)| *entry = own[at].midpoint(mirror(at)));
            linalg::symmetric_eigen(vectors, dim, values, room);
            let least = cutoff * values[0];
            if values[dim - 1] >= -least && (0..dim * dim).all(|at| (own[at] - mirror(at)).abs() <= tolerance) {
                values.iter_mut().filter(|value| **value <= least).for_each(|value| *value = 0.0);
            } else {
                out.fill(f64::NAN);
            }
        })
    }

    pub fn values(self) -> Column<'t> {
        self.0.slice(0..self.0.width().isqrt())
    }

    /// A power of the `matrix` that has this spectrum. Its gradient is that of Daleckii and Krein, for a rank that stays.
    #[inline]
    pub fn power(self, matrix: Column<'t>, power: Power) -> Column<'t> {
        let (dim, matrix) = (matrix.side(), matrix.widened());
        let powers = Column::from_events([self.0, matrix], dim * dim, |[spectrum, _], out| {
            let (values, vectors) = spectrum.split_at(dim);
            for (&value, vector) in values.iter().zip(vectors.chunks_exact(dim)).filter(|(value, _)| **value != 0.0) {
                out.chunks_exact_mut(dim)
                    .zip(vector)
                    .for_each(|(row, own)| add_scaled(row, power.of(value) * own, vector));
            }
        });
        matrix.tape().step((powers.numbers(), powers.shape()), &[matrix], move |upstream| {
            let [turned, pull] = [0; 2].map(|_| matrix.scratch(dim));
            for (row, gradient) in active_rows(upstream, powers.shape()) {
                let (values, vectors) = self.0.lines().row(row).split_at(dim);
                for (&a, first) in values.iter().zip(vectors.chunks_exact(dim)) {
                    turned.iter_mut().zip(gradient.chunks_exact(dim)).for_each(|(slot, own)| *slot = dot(own, first));
                    gradient.chunks_exact(dim).zip(first).for_each(|(own, &weight)| add_scaled(turned, weight, own));
                    pull.fill(0.0);
                    for (&b, second) in values.iter().zip(vectors.chunks_exact(dim)) {
                        add_scaled(pull, 0.5 * power.chord(a, b) * dot(turned, second), second);
                    }
                    matrix.with_adjoint(|mut sums| {
                        sums.row(row)
                            .chunks_exact_mut(dim)
                            .zip(first)
                            .for_each(|(sums, &own)| add_scaled(sums, own, pull))
                    });
                }
            }
        })
    }

    /// Half the logarithm of the product of the eigenvalues that are not 0.
    #[inline]
    pub fn log_det(self, matrix: Column<'t>) -> Column<'t> {
        let log = crate::formula!(scalar [; value = self.values()] => if value == 0.0 { value } else { crate::math::ln(value) }).sum() * 0.5;
        if matrix.is_tracked() {
            log.with_slope(matrix, self.power(matrix.detached(), Power::Inverse) * 0.5)
        } else {
            log
        }
    }
}

impl<'t> Column<'t> {
    /// [`product`](Self::product) for a symmetric matrix. One that the events share takes them in blocks.
    #[inline]
    pub(crate) fn symmetric_product(self, x: Self) -> Self {
        let (matrix, dim) = (self.widened(), x.width());
        let (rows, products) = Self::zeros_for(&[matrix, x], dim);
        let (vectors, block) = (x.values::<f64>([rows, dim]), if matrix.is_shared() { rows } else { 1 });
        for (row, (vectors, out)) in vectors.chunks(block * dim).zip(products.chunks_mut(block * dim)).enumerate() {
            add_product(Matrix::new(vectors, [block, dim]), Matrix::new(matrix.lines().row(row), [dim; 2]), out);
        }
        self.tape().column(products, [rows, dim]).with_slopes_of_product(matrix, x.widened())
    }
}
