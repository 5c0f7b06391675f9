//! The multivariate normal distribution with a low-rank covariance.

use super::normal::log_density;
use crate::column::{Column, LowRankColumns};
use crate::constraint::Domain;
use crate::engine::{IntoOperand, Vigil};
use crate::kernel::{Derived, EventFamily};
use crate::law::{Noise, Statistic};
use crate::linalg::LowRank;
use crate::math::{LN_SQRT_2PI, sqrt};
use crate::{Float, Result, formula};

crate::event_family! {
    pub(crate) struct LowRankAt<'t> {
        pub loc: Column<'t>,
        pub cov_factor: Column<'t>,
        pub cov_diag: Column<'t>,
        rotations: Derived<'t>,
        /// Half the logarithm of the covariance's determinant.
        pub log_det: Derived<'t>,
        pub dim: usize,
    }

    /// The multivariate normal distribution with covariance W Wᵀ + D, where W is `cov_factor`, of shape `[d, rank]`, and D
    /// is the diagonal matrix of `cov_diag`.
    ///
    /// It matches `torch.distributions.LowRankMultivariateNormal(loc, cov_factor, cov_diag)`. A draw or a density costs
    /// O(d · rank), and only `covariance` forms a d × d matrix.
    ///
    /// ```
    /// use ndprob::prelude::*;
    ///
    /// let d = LowRankMultivariateNormal::new(0.0, [[1.0], [2.0], [3.0]], 0.5)?;
    /// assert_eq!(d.variance()?.as_slice(), Some(&[1.5, 4.5, 9.5][..]));
    /// # Ok::<(), ndprob::Error>(())
    /// ```
    pub struct LowRankMultivariateNormal;
}

impl<'a, T: Float> LowRankMultivariateNormal<'a, T> {
    /// From the mean, the factor and the diagonal. One number as `loc` or `cov_diag` stands for every coordinate.
    pub fn new(
        loc: impl IntoOperand<'a, T>,
        cov_factor: impl IntoOperand<'a, T>,
        cov_diag: impl IntoOperand<'a, T>,
    ) -> Result<Self> {
        Self::declare(|own| {
            let loadings = cov_factor.into_operand()?;
            let dim = own.event_of("cov_factor", &loadings, 2)?[0];
            own.event(&[dim])?;
            own.vector_of(dim, "loc", loc, Domain::Finite)?;
            let [_, rank] = own.matrix("cov_factor", loadings, Domain::Finite)?;
            own.vector_of(dim, "cov_diag", cov_diag, Domain::Positive)?;
            own.cost = 4 + 2 * rank;
            own.derive(
                "rotations",
                LowRank::size(dim, rank),
                &["cov_factor", "cov_diag"],
                |[loadings, diagonal, ..]| LowRankColumns::rotations(loadings, diagonal),
            )?;
            own.store()?;
            own.verify(
                ("rotations", "cov_factor"),
                Vigil::OnFailure,
                |rotations| rotations[rotations.len() - 1].is_finite(),
                |_| "is so large beside cov_diag that the covariance is singular to working precision",
            )?;
            own.derive("log_det", 1, &["cov_factor", "cov_diag", "rotations"], |[loadings, diagonal, rotations, _]| {
                LowRankColumns::new(loadings, diagonal, rotations).log_det()
            })
        })
    }
}

impl<'t> LowRankAt<'t> {
    #[inline]
    pub fn covariance(self) -> LowRankColumns<'t> {
        LowRankColumns::new(self.cov_factor, self.cov_diag, self.rotations.get())
    }
}

impl<'t> EventFamily<'t> for LowRankAt<'t> {
    const IS_NORMAL: bool = true;
    const REPARAMETERIZED: bool = true;

    #[inline]
    fn log_prob(self, x: Column<'t>) -> Column<'t> {
        log_density(self.covariance().squared_length(x - self.loc), self.log_det.get(), self.dim)
    }

    #[inline]
    fn draw(self, noise: &mut Noise<'t>) -> Column<'t> {
        let z = noise.normal(self.dim + self.cov_factor.width() / self.dim);
        let (own, common) = (z.slice(0..self.dim), self.cov_factor.product(z.slice(self.dim..z.width())));
        formula!([loc = self.loc, common, variance = self.cov_diag; own] => loc + (common + sqrt(variance) * own))
    }

    #[inline]
    fn statistic(self, statistic: Statistic) -> Option<Column<'t>> {
        Some(match statistic {
            Statistic::Variance => self.cov_factor.row_squares(self.dim) + self.cov_diag,
            Statistic::Covariance => self.cov_factor.gram(self.dim) + self.cov_diag.as_diagonal(),
            Statistic::Entropy => self.log_det.get() + self.dim as f64 * (LN_SQRT_2PI + 0.5),
            Statistic::Skewness | Statistic::Kurtosis => self.loc.constant(0.0),
            _ => self.loc,
        })
    }
}
