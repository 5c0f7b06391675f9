//! The multivariate normal distribution.

use crate::column::Column;
use crate::constraint::Domain;
use crate::engine::{IntoOperand, Operand};
use crate::family::parts::factor::Matrix;
use crate::kernel::{Derived, EventFamily};
use crate::law::{Noise, Statistic};
use crate::math::LN_SQRT_2PI;
use crate::{Float, Result, formula};

crate::event_family! {
    pub(crate) struct MultivariateNormalAt<'t> {
        pub loc: Column<'t>,
        /// The lower Cholesky factor of the covariance, and the logarithm of its determinant.
        pub factor: Derived<'t>,
        pub log_det: Derived<'t>,
        pub dim: usize,
    }

    /// The multivariate normal distribution, with density exp(−½ (x − loc)ᵀ Σ⁻¹ (x − loc)) / √|2πΣ|.
    ///
    /// It matches `scipy.stats.multivariate_normal(loc, covariance)`. Each distinct matrix is factorised once, by the
    /// constructor. One number as `loc` stands for every coordinate.
    ///
    /// ```
    /// use ndprob::prelude::*;
    ///
    /// let d = MultivariateNormal::new([0.0, 1.0], [[4.0, 2.0], [2.0, 2.0]])?;
    /// assert_eq!(d.sample(&[10], &mut ndprob::rng(1))?.shape(), [10, 2]);
    /// // The second coordinate, given that the first is 2.
    /// assert_eq!(d.conditional(&[0], [2.0])?.mean()?.item()?, 2.0);
    /// # Ok::<(), ndprob::Error>(())
    /// ```
    pub struct MultivariateNormal;
}

impl<'a, T: Float> MultivariateNormal<'a, T> {
    /// From the mean and the covariance matrix.
    pub fn new(loc: impl IntoOperand<'a, T>, covariance: impl IntoOperand<'a, T>) -> Result<Self> {
        Self::build(loc.into_operand()?, Matrix::itself("covariance", covariance.into_operand()?))
    }

    /// From the mean and the lower Cholesky factor of the covariance matrix.
    pub fn from_cholesky(loc: impl IntoOperand<'a, T>, scale_tril: impl IntoOperand<'a, T>) -> Result<Self> {
        Self::build(loc.into_operand()?, Matrix::factor(scale_tril.into_operand()?))
    }

    /// From the mean and the inverse of the covariance matrix.
    pub fn from_precision(loc: impl IntoOperand<'a, T>, precision: impl IntoOperand<'a, T>) -> Result<Self> {
        Self::build(loc.into_operand()?, Matrix::precision(precision.into_operand()?))
    }

    fn build(loc: Operand<'a, T>, matrix: Matrix<'a, T>) -> Result<Self> {
        Self::declare(|own| {
            let dim = matrix.dim(own)?;
            own.event(&[dim])?;
            own.vector_of(dim, "loc", loc, Domain::Finite)?;
            matrix.declare(own)
        })
    }
}

impl<'t> EventFamily<'t> for MultivariateNormalAt<'t> {
    const IS_NORMAL: bool = true;
    const REPARAMETERIZED: bool = true;

    #[inline]
    fn log_prob(self, x: Column<'t>) -> Column<'t> {
        log_density(self.factor.get().squared_distance(x, self.loc), self.log_det.get(), self.dim)
    }

    #[inline]
    fn draw(self, noise: &mut Noise<'t>) -> Column<'t> {
        self.loc + self.factor.get().multiply(noise.normal(self.dim))
    }

    #[inline]
    fn statistic(self, statistic: Statistic) -> Option<Column<'t>> {
        Some(match statistic {
            Statistic::Variance => self.factor.get().row_squares(self.dim),
            Statistic::Covariance => self.factor.get().gram(self.dim),
            Statistic::Entropy => self.log_det.get() + self.dim as f64 * (LN_SQRT_2PI + 0.5),
            Statistic::Skewness | Statistic::Kurtosis => self.loc.constant(0.0),
            _ => self.loc,
        })
    }
}

/// The log-density at a squared Mahalanobis distance.
#[inline]
pub(super) fn log_density<'t>(square: Column<'t>, log_det: Column<'t>, dim: usize) -> Column<'t> {
    formula!([square, log_det; dim = square.constant(dim as f64)] => square * -0.5 - log_det - dim * LN_SQRT_2PI)
}
