//! The matrix normal distribution.

use crate::column::Column;
use crate::constraint::Domain;
use crate::engine::IntoOperand;
use crate::error::ensure;
use crate::family::parts::factor::Matrix;
use crate::kernel::{Derived, EventFamily};
use crate::law::{Noise, Statistic};
use crate::math::LN_SQRT_2PI;
use crate::{Float, Result};

crate::event_family! {
    struct MatrixNormalAt<'t> {
        loc: Column<'t>,
        row_factor: Derived<'t>,
        row_log_det: Derived<'t>,
        column_factor: Derived<'t>,
        column_log_det: Derived<'t>,
        rows: usize,
    }

    /// A normal matrix whose entries (i, j) and (k, l) have the covariance `row_covariance[i, k] · column_covariance[j, l]`.
    ///
    /// It matches `scipy.stats.matrix_normal(loc, row_covariance, column_covariance)`.
    ///
    /// ```
    /// use ndprob::prelude::*;
    ///
    /// let d = MatrixNormal::new(0.0, [[4.0]], [[1.0, 0.0], [0.0, 9.0]])?;
    /// assert_eq!(d.variance()?.as_slice(), Some(&[4.0, 36.0][..]));
    /// # Ok::<(), ndprob::Error>(())
    /// ```
    pub struct MatrixNormal;
}

impl<'a, T: Float> MatrixNormal<'a, T> {
    /// From the mean, of shape `[n, p]`, and covariances of shapes `[n, n]` and `[p, p]`. One number as `loc` stands for
    /// every entry.
    pub fn new(
        loc: impl IntoOperand<'a, T>,
        row_covariance: impl IntoOperand<'a, T>,
        column_covariance: impl IntoOperand<'a, T>,
    ) -> Result<Self> {
        Self::declare(|own| {
            let rows = Matrix::itself("row_covariance", row_covariance.into_operand()?);
            let (columns, loc) =
                (Matrix::itself("column_covariance", column_covariance.into_operand()?), loc.into_operand()?);
            let (event, shape) = ([rows.dim(own)?, columns.dim(own)?], loc.shape());
            ensure!(
                shape.is_empty() || shape.ends_with(&event),
                Shape,
                "MatrixNormal: loc has shape {shape:?}, but must end with {event:?}"
            );
            own.event(&event)?;
            own.cost = 8 + (event[0] + event[1]) / 4;
            Domain::Finite.check((own.family, "loc"), &loc)?;
            own.add_checked("loc", loc, (2, event[0] * event[1]), true);
            rows.declare_as(own, ["row_factor", "row_log_det"])?;
            columns.declare_as(own, ["column_factor", "column_log_det"])
        })
    }
}

/// `step` of each event's factor and each of the `count` vectors that the event's `vectors` hold.
#[inline]
fn on_each<'t>(
    factor: Column<'t>,
    vectors: Column<'t>,
    step: impl FnOnce(Column<'t>, Column<'t>) -> Column<'t>,
) -> Column<'t> {
    let (rows, count) = (Column::most_rows([&factor, &vectors]), [vectors.width() / factor.side()]);
    step(factor.ungrouped(rows, &[1], &count), vectors.ungrouped(rows, &count, &count)).grouped(rows, count[0])
}

impl<'t> MatrixNormalAt<'t> {
    fn columns(self) -> usize {
        self.loc.width() / self.rows
    }

    /// Half the logarithm of the determinant of the whole covariance.
    fn log_det(self) -> Column<'t> {
        self.row_log_det.get() * self.columns() as f64 + self.column_log_det.get() * self.rows as f64
    }

    /// The squared Mahalanobis distance of `x` from the mean.
    #[inline]
    fn squared_distance(self, x: Column<'t>) -> Column<'t> {
        let columns = self.column_factor.get().solve(x - self.loc).transposed(self.columns());
        on_each(self.row_factor.get(), columns, |factor, own| factor.squared_distance(own, x.constant(0.0))).sum()
    }
}

impl<'t> EventFamily<'t> for MatrixNormalAt<'t> {
    const IS_NORMAL: bool = true;
    const REPARAMETERIZED: bool = true;
    const HAS_DIVERGENCE: bool = true;

    #[inline]
    fn log_prob(self, x: Column<'t>) -> Column<'t> {
        super::normal::log_density(self.squared_distance(x), self.log_det(), self.loc.width())
    }

    #[inline]
    fn draw(self, noise: &mut Noise<'t>) -> Column<'t> {
        let columns = on_each(self.row_factor.get(), noise.normal(self.loc.width()), Column::multiply);
        self.loc + on_each(self.column_factor.get(), columns.transposed(self.rows), Column::multiply)
    }

    #[inline]
    fn statistic(self, statistic: Statistic) -> Option<Column<'t>> {
        let (n, p, size, [rows, columns]) =
            (self.rows, self.columns(), self.loc.width(), [self.row_factor, self.column_factor]);
        Some(match statistic {
            Statistic::Variance => {
                rows.get().row_squares(n).reordered(size, |at| at / p)
                    * columns.get().row_squares(p).reordered(size, |at| at % p)
            }
            Statistic::Covariance => {
                rows.get().gram(n).reordered(size * size, |at| at / size / p * n + at % size / p)
                    * columns.get().gram(p).reordered(size * size, |at| at / size % p * p + at % p)
            }
            Statistic::Entropy => self.log_det() + size as f64 * (LN_SQRT_2PI + 0.5),
            Statistic::Skewness | Statistic::Kurtosis => self.loc.constant(0.0),
            _ => self.loc,
        })
    }

    #[inline]
    fn divergence(self, other: Self) -> Option<Column<'t>> {
        let trace = |own: Derived<'t>, other: Derived<'t>| {
            other.get().solve(own.get().transposed(own.get().side())).row_squares(1)
        };
        let traces = trace(self.row_factor, other.row_factor) * trace(self.column_factor, other.column_factor);
        Some(
            (traces - self.loc.width() as f64 + other.squared_distance(self.loc)) * 0.5
                + (other.log_det() - self.log_det()),
        )
    }
}
