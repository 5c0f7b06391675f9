//! The Wishart distribution and its inverse.
//!
//! With L and M the Cholesky factors of the scale and of the value, B is L⁻¹M, or M⁻¹L for the inverse. By Bartlett's
//! decomposition its elements are independent: normal below the diagonal, and roots of chi-squared variables on it.

use crate::column::Column;
use crate::constraint::Domain;
use crate::engine::{IntoOperand, Operand};
use crate::family::parts::factor::Matrix;
use crate::family::parts::wishart_moments::of_elements;
use crate::kernel::{Declaration, Derived, EventFamily, Support, Variant};
use crate::law::{Noise, Statistic};
use crate::linalg::{self, apply_to_columns, solve_transposed};
use crate::math::special::{digamma, ln_minus_digamma};
use crate::math::{LN_PI, deviance, exp, gamma_peak, is_normal, ln, nan_unless, square};
use crate::random::variates::GammaDraw;
use crate::{Float, Result, formula};
use std::f64::consts::{LN_2, SQRT_2};

crate::event_family! {
    pub(crate) struct WishartAt<'t> { pub df: Column<'t>, pub factor: Derived<'t>, log_det: Derived<'t>, dim: usize, is_inverse: Variant }

    /// The Wishart distribution, with density proportional to |X|^((df−d−1)/2) exp(−tr(scale⁻¹ X) / 2) on positive
    /// definite d × d matrices.
    ///
    /// It matches `scipy.stats.wishart(df, scale)`. As `df` nears d − 1, more and more draws are singular to working
    /// precision. Their diagonals are raised by a few roundings, so that `log_prob` accepts them.
    ///
    /// ```
    /// use ndprob::prelude::*;
    ///
    /// let d = Wishart::new(3.0, [[1.0, 0.5], [0.5, 1.0]])?;
    /// assert_eq!(d.mean()?[[0, 1]], 1.5);
    /// # Ok::<(), ndprob::Error>(())
    /// ```
    pub struct Wishart;

    /// The inverse Wishart distribution, with density proportional to |X|^(−(df+d+1)/2) exp(−tr(scale X⁻¹) / 2) on
    /// positive definite d × d matrices.
    ///
    /// It matches `scipy.stats.invwishart(df, scale)`. Draws are kept positive definite as those of [`Wishart`] are.
    ///
    /// ```
    /// use ndprob::prelude::*;
    ///
    /// let d = InverseWishart::new(5.0, [[1.0, 0.5], [0.5, 1.0]])?;
    /// assert_eq!(d.mean()?[[0, 1]], 0.25);
    /// # Ok::<(), ndprob::Error>(())
    /// ```
    pub struct InverseWishart;
}

macro_rules! constructors {
    ($name:ident, is_inverse: $is_inverse:expr) => {
        impl<'a, T: Float> $name<'a, T> {
            /// From the degrees of freedom, which must exceed d − 1, and the scale matrix.
            pub fn new(df: impl IntoOperand<'a, T>, scale: impl IntoOperand<'a, T>) -> Result<Self> {
                Self::declare(|own| {
                    declare(own, $is_inverse, df.into_operand()?, Matrix::itself("scale", scale.into_operand()?))
                })
            }

            /// From the degrees of freedom and the lower Cholesky factor of the scale matrix.
            pub fn from_cholesky(df: impl IntoOperand<'a, T>, scale_tril: impl IntoOperand<'a, T>) -> Result<Self> {
                Self::declare(|own| {
                    declare(own, $is_inverse, df.into_operand()?, Matrix::factor(scale_tril.into_operand()?))
                })
            }
        }
    };
}

constructors!(Wishart, is_inverse: false);
constructors!(InverseWishart, is_inverse: true);

fn declare<'a, T: Float>(
    own: &mut Declaration<'a, T>,
    is_inverse: bool,
    df: Operand<'a, T>,
    scale: Matrix<'a, T>,
) -> Result<()> {
    let dim = scale.dim(own)?;
    (own.is_variant, own.cost) = (is_inverse, 10 + dim);
    own.event(&[dim, dim])?;
    own.number("df", df, Domain::Positive)?;
    scale.declare(own)?;
    own.require("df", "must exceed the dimension less 1", move |df| df[0] / 2.0 > (dim - 1) as f64 / 2.0)
}

/// A lower triangle of normal variates, with the roots of twice some gamma variates, or of `floor`, on its diagonal.
#[inline]
pub(super) fn triangle<'t>(concentrations: Column<'t>, floor: f64, noise: &mut Noise<'t>) -> Column<'t> {
    let dim = concentrations.width();
    Column::from_events(
        [noise.normal((dim * (dim - 1) / 2).max(1)), noise.gamma_draws(concentrations)],
        dim * dim,
        |[normals, gammas], out| {
            for (i, (row, &gamma)) in out.chunks_exact_mut(dim).zip(gammas).enumerate() {
                row[..i].copy_from_slice(&normals[i * i.saturating_sub(1) / 2..][..i]);
                let root = if gamma > 0.0 { gamma.sqrt() } else { exp(0.5 * GammaDraw(gamma).ln()) };
                row[i] = SQRT_2 * root.max(floor.sqrt());
            }
        },
    )
}

impl<'t> WishartAt<'t> {
    /// The concentration of half the square of each of B's diagonal elements, and how far that is below `df / 2`.
    #[inline]
    pub fn shapes(self) -> [Column<'t>; 2] {
        let lost = self.df.vector(self.dim, |i| (if self.is_inverse.0 { self.dim - 1 - i } else { i }) as f64 / 2.0);
        [self.df * 0.5 - lost, lost]
    }

    /// The number of elements below the diagonal.
    fn pairs(self) -> f64 {
        (self.dim * (self.dim - 1) / 2) as f64
    }
}

impl<'t> EventFamily<'t> for WishartAt<'t> {
    const SUPPORT: Support = Support::PositiveDefinite;
    const CHECKS_VALUES: bool = true;

    #[inline]
    fn log_prob(self, x: Column<'t>) -> Column<'t> {
        let (scale, value, [a, lost]) = (self.factor.get(), x.cholesky(), self.shapes());
        let (divisor, dividend) = if self.is_inverse.0 { (value, scale) } else { (scale, value) };
        let gammas = formula!([a, top = dividend.diagonal(), bottom = divisor.diagonal(); lost] => {
            let (y, ln_y) = (square(top / bottom) * 0.5, (ln(top) - ln(bottom)) * 2.0 - LN_2);
            let gap = if R::LANE || is_normal(y) { nan_unless(is_normal(y), deviance(a, y)) } else { y - a - a * (ln_y - ln(a)) };
            gamma_peak(a) - gap + lost * ln_y
        });
        let normals =
            divisor.solve(dividend.transposed(self.dim)).off_diagonal_squares() * 0.5 + self.pairs() * LN_PI / 2.0;
        (gammas.sum() - normals - value.log_det() * (self.dim + 1) as f64).or_impossible()
    }

    #[inline]
    fn draw(self, noise: &mut Noise<'t>) -> Column<'t> {
        // Room is left for the scale's own size before a draw or its inverse leaves the range of the float type.
        let (dim, floor) = (self.dim, if noise.tape.is_single() { 1e-30 } else { 1e-250 });
        let root = Column::from_events(
            [self.factor.get(), triangle(self.shapes()[0], floor, noise)],
            dim * dim,
            |[scale, ratio], out| {
                if self.is_inverse.0 {
                    out.copy_from_slice(scale);
                    out.chunks_exact_mut(dim).for_each(|row| solve_transposed(ratio, row));
                } else {
                    out.copy_from_slice(ratio);
                    apply_to_columns(out, dim, &|column| linalg::multiply(scale, column));
                }
            },
        );
        root.gram(dim)
    }

    #[inline]
    fn statistic(self, statistic: Statistic) -> Option<Column<'t>> {
        if statistic != Statistic::Entropy {
            return of_elements(statistic, self.is_inverse.0, self.df, self.factor.get().gram(self.dim));
        }
        let ([a, lost], power) = (self.shapes(), (self.dim + 1) as f64);
        let terms = formula!(scalar [a; lost, power = a.constant(if self.is_inverse.0 { -0.5 } else { 0.5 } * power)] => {
            a * ln_minus_digamma(a) - gamma_peak(a) - lost * digamma(a) + power * (digamma(a) + LN_2)
        });
        Some(terms.sum() + self.pairs() * (1.0 + LN_PI) / 2.0 + self.log_det.get() * power)
    }
}
