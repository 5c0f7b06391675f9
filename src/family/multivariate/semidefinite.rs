//! The multivariate normal distribution with a covariance that may be singular.

use super::low_rank::LowRankMultivariateNormal;
use super::normal::MultivariateNormal;
use crate::column::{Column, Power, Spectrum};
use crate::constraint::Domain;
use crate::engine::{IntoOperand, Operand, Vigil};
use crate::family::parts::factor::Matrix;
use crate::float::epsilon;
use crate::kernel::{Declaration, Derived, EventFamily, Variant};
use crate::law::{Noise, Statistic};
use crate::math::{LN_SQRT_2PI, indicator, select, square};
use crate::{Float, Result, formula};
use std::any::TypeId;

crate::event_family! {
    pub(super) struct SemidefiniteAt<'t> {
        pub loc: Column<'t>,
        /// A matrix whose product with its transpose is the covariance, and its pseudo-inverse.
        pub root: Derived<'t>,
        whitener: Derived<'t>,
        /// A [`Spectrum`] with the covariance's eigenvalues that are not 0.
        pub spectrum: Derived<'t>,
        log_det: Derived<'t>,
        pub dim: usize,
        /// Whether the root is a factor as it was given, and not the symmetric one.
        is_thin: Variant,
    }
}

impl<'a, T: Float> MultivariateNormal<'a, T> {
    /// From the mean and a covariance that may be singular, as that of a smooth kernel is to working precision.
    ///
    /// It matches `scipy.stats.multivariate_normal(loc, covariance, allow_singular=True)`: eigenvalues below 2.2e-10 of
    /// the greatest count as 0, or 1.9e-6 in `f32`. The density is that within the subspace of the others. It is 0 at a
    /// distance from there of over ten times the square root of that cutoff.
    pub fn from_semidefinite(loc: impl IntoOperand<'a, T>, covariance: impl IntoOperand<'a, T>) -> Result<Self> {
        let declared = declare("MultivariateNormal", |own| {
            let covariance = covariance.into_operand()?;
            let dim = Matrix::itself("covariance", covariance.clone()).dim(own)?;
            own.event(&[dim])?;
            own.vector_of(dim, "loc", loc, Domain::Finite)?;
            own.matrix("covariance", covariance, Domain::Finite)?;
            declare_spectrum(own, ["covariance"; 2], dim)?;
            declare_roots(own, dim)
        });
        declared.map(Self)
    }
}

impl<'a, T: Float> LowRankMultivariateNormal<'a, T> {
    /// [`new`](Self::new) with a diagonal that may have zeros, under the rules of [`MultivariateNormal::from_semidefinite`].
    ///
    /// If all of the diagonal is 0 it has no gradient, and a draw or a density costs O(d · rank). Otherwise the whole
    /// covariance is formed.
    pub fn from_semidefinite(
        loc: impl IntoOperand<'a, T>,
        cov_factor: impl IntoOperand<'a, T>,
        cov_diag: impl IntoOperand<'a, T>,
    ) -> Result<Self> {
        let declared = declare("LowRankMultivariateNormal", |own| {
            let (loadings, diagonal) = (cov_factor.into_operand()?, cov_diag.into_operand()?);
            let dim = own.event_of("cov_factor", &loadings, 2)?[0];
            own.event(&[dim])?;
            own.vector_of(dim, "loc", loc, Domain::Finite)?;
            let [_, rank] = own.matrix("cov_factor", loadings, Domain::Finite)?;
            if is_zero(&diagonal) && diagonal.shape().last().is_none_or(|&len| len == 1 || len == dim) {
                own.add_checked("cov_diag", diagonal, (1, dim), false);
                return declare_thin(own, dim, rank);
            }
            own.vector_of(dim, "cov_diag", diagonal, Domain::NonNegative)?;
            own.stored("covariance", dim * dim, &["cov_factor", "cov_diag"], |[loadings, diagonal, ..]| {
                loadings.gram(diagonal.width()) + diagonal.as_diagonal()
            })?;
            declare_spectrum(own, ["covariance", "cov_factor"], dim)?;
            declare_roots(own, dim)
        });
        declared.map(Self)
    }
}

fn is_zero<T: Float>(operand: &Operand<'_, T>) -> bool {
    operand.to_array().is_ok_and(|own| own.iter().all(|&x| x == T::zero()))
}

/// Its mathematics is not that of its type's other constructors, so it has an identity of its own.
fn declare<'a, T: Float>(
    family: &'static str,
    declare: impl FnOnce(&mut Declaration<'a, T>) -> Result<()>,
) -> Result<crate::distribution::Batch<'a, T>> {
    Declaration::run::<SemidefiniteAt<'static>>((family, TypeId::of::<SemidefiniteAt<'static>>()), |own| {
        own.size("semidefinite", 1);
        declare(own)
    })
}

/// Adds the spectrum of a matrix whose side is `side`. A fault is put down to the parameter `blamed`.
fn declare_spectrum<T: Float>(
    own: &mut Declaration<'_, T>,
    [matrix, blamed]: [&'static str; 2],
    side: usize,
) -> Result<()> {
    own.cost = 4 + side / 2;
    own.stored("spectrum", side + side * side, &[matrix], |[matrix, ..]| Spectrum::of(matrix))?;
    own.verify(
        ("spectrum", blamed),
        Vigil::OnFailure,
        |spectrum| spectrum[0].is_finite(),
        move |given| {
            let is_symmetric = |tolerance| crate::linalg::symmetrize(given, side, tolerance, &mut given.to_vec());
            match matrix == blamed {
                false => "is so large that the covariance overflows",
                true if given.iter().step_by(side + 1).any(|&own| own < 0.0)
                    || is_symmetric(epsilon(T::SINGLE).sqrt()) =>
                {
                    "has a negative eigenvalue"
                }
                true => "is not symmetric",
            }
        },
    )?;
    own.derive("log_det", 1, &[matrix, "spectrum"], |[matrix, spectrum, ..]| Spectrum(spectrum).log_det(matrix))
}

fn declare_roots<T: Float>(own: &mut Declaration<'_, T>, dim: usize) -> Result<()> {
    own.stored("root", dim * dim, &["covariance", "spectrum"], |[matrix, spectrum, ..]| {
        Spectrum(spectrum).power(matrix, Power::Root)
    })?;
    own.stored("whitener", dim * dim, &["covariance", "spectrum"], |[matrix, spectrum, ..]| {
        Spectrum(spectrum).power(matrix, Power::InverseRoot)
    })
}

/// The covariance W Wᵀ has the eigenvalues of the small matrix Wᵀ W, and zeros.
fn declare_thin<T: Float>(own: &mut Declaration<'_, T>, dim: usize, rank: usize) -> Result<()> {
    own.is_variant = true;
    own.derive("root", dim * rank, &["cov_factor"], |[loadings, ..]| loadings.widened())?;
    own.stored("products", rank * rank, &["cov_factor", "dim"], |[loadings, dim, ..]| {
        let rank = loadings.width() / dim.at(0) as usize;
        loadings.transposed(rank).gram(rank)
    })?;
    declare_spectrum(own, ["products", "cov_factor"], rank)?;
    own.stored("whitener", dim * rank, &["cov_factor", "products", "spectrum"], |[loadings, products, spectrum, _]| {
        let (inverse, rank) = (Spectrum(spectrum).power(products, Power::Inverse), products.side());
        let (rows, dim) = (Column::most_rows([&loadings, &inverse]), [loadings.width() / rank]);
        inverse
            .ungrouped(rows, &[1], &dim)
            .product(loadings.ungrouped(rows, &dim, &dim))
            .grouped(rows, dim[0])
            .transposed(rank)
    })
}

impl<'t> SemidefiniteAt<'t> {
    #[inline]
    fn product(self, matrix: Column<'t>, x: Column<'t>) -> Column<'t> {
        if self.is_thin.0 { matrix.product(x) } else { matrix.symmetric_product(x) }
    }

    #[inline]
    fn rank(self) -> Column<'t> {
        formula!(scalar [; value = Spectrum(self.spectrum.get()).values()] => indicator(value > 0.0)).sum()
    }

    /// The greatest variance that counts as 0.
    #[inline]
    pub fn cutoff(self) -> Column<'t> {
        self.spectrum.get().get(0).detached() * Spectrum::cutoff(self.loc.tape().is_single())
    }
}

impl<'t> EventFamily<'t> for SemidefiniteAt<'t> {
    const REPARAMETERIZED: bool = true;

    #[inline]
    fn log_prob(self, x: Column<'t>) -> Column<'t> {
        let offset = x - self.loc;
        let z = self.product(self.whitener.get(), offset);
        let (inside, rounding) =
            (self.product(self.root.get().detached(), z.detached()), x.constant(2.0 * epsilon(x.tape().is_single())));
        let stray = formula!([; offset, inside, x, rounding] => square(offset - inside) - square(x * rounding)).sum();
        formula!([square = (z * z).sum(), log_det = self.log_det.get(); rank = self.rank(), stray, cutoff = self.cutoff()] => {
            select(stray > cutoff * 100.0, R::of(f64::NEG_INFINITY), square * -0.5 - log_det - rank * LN_SQRT_2PI)
        })
    }

    #[inline]
    fn draw(self, noise: &mut Noise<'t>) -> Column<'t> {
        let root = self.root.get();
        self.loc + self.product(root, noise.normal(root.width() / self.dim))
    }

    #[inline]
    fn statistic(self, statistic: Statistic) -> Option<Column<'t>> {
        Some(match statistic {
            Statistic::Variance => self.root.get().row_squares(self.dim),
            Statistic::Covariance => self.root.get().gram(self.dim),
            Statistic::Entropy => self.log_det.get() + self.rank() * (LN_SQRT_2PI + 0.5),
            Statistic::Skewness | Statistic::Kurtosis => self.loc.constant(0.0),
            _ => self.loc,
        })
    }
}
