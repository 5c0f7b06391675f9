//! The multivariate Student's t distribution.

use crate::column::Column;
use crate::constraint::Domain;
use crate::engine::{IntoOperand, Operand};
use crate::family::continuous::gamma::half_of;
use crate::family::parts::factor::Matrix;
use crate::family::parts::gamma_steps::{digamma_step, ln_gamma_step};
use crate::kernel::{Declaration, Derived, EventFamily};
use crate::law::{Noise, Statistic};
use crate::math::{LN_SQRT_2PI, Real, exp, indicator, ln, ln_1p_ratio, min, select, softplus};
use crate::{Float, Result, formula};

crate::event_family! {
    struct MultivariateStudentTAt<'t> {
        df: Column<'t>,
        log_normalizer: Derived<'t>,
        loc: Column<'t>,
        factor: Derived<'t>,
        log_det: Derived<'t>,
        dim: usize,
    }

    /// The multivariate Student's t distribution, with density proportional to (1 + q/df)^(−(df+d)/2), where
    /// q = (x − loc)ᵀ scale⁻¹ (x − loc).
    ///
    /// It matches `scipy.stats.multivariate_t(loc, scale, df)`.
    ///
    /// ```
    /// use ndprob::prelude::*;
    ///
    /// let d = MultivariateStudentT::new(4.0, [0.0, 0.0], [[1.0, 0.5], [0.5, 1.0]])?;
    /// assert_eq!(d.covariance()?[[0, 1]], 1.0);
    /// # Ok::<(), ndprob::Error>(())
    /// ```
    pub struct MultivariateStudentT;
}

impl<'a, T: Float> MultivariateStudentT<'a, T> {
    /// From the degrees of freedom, the centre and the scale matrix.
    pub fn new(
        df: impl IntoOperand<'a, T>,
        loc: impl IntoOperand<'a, T>,
        scale: impl IntoOperand<'a, T>,
    ) -> Result<Self> {
        Self::build([df.into_operand()?, loc.into_operand()?], Matrix::itself("scale", scale.into_operand()?))
    }

    /// From the degrees of freedom, the centre and the lower Cholesky factor of the scale matrix.
    pub fn from_cholesky(
        df: impl IntoOperand<'a, T>,
        loc: impl IntoOperand<'a, T>,
        scale_tril: impl IntoOperand<'a, T>,
    ) -> Result<Self> {
        Self::build([df.into_operand()?, loc.into_operand()?], Matrix::factor(scale_tril.into_operand()?))
    }

    fn build([df, loc]: [Operand<'a, T>; 2], matrix: Matrix<'a, T>) -> Result<Self> {
        Self::declare(|own| {
            let dim = matrix.dim(own)?;
            own.event(&[dim])?;
            declare_df(own, df)?;
            own.vector_of(dim, "loc", loc, Domain::Finite)?;
            matrix.declare(own)
        })
    }
}

/// Adds `df`, and the table `log_normalizer` for a scale that is the identity matrix.
pub(super) fn declare_df<'a, T: Float>(own: &mut Declaration<'a, T>, df: Operand<'a, T>) -> Result<()> {
    own.number("df", df, Domain::Positive)?;
    own.derive(
        "log_normalizer",
        1,
        &["df", "dim"],
        |[df, dim, ..]| formula!(scalar [df; dim] => log_normalizer(df, dim)),
    )
}

fn log_normalizer<R: Real>(df: R, dim: R) -> R {
    ln_gamma_step(half_of(df), dim * 0.5) - dim * LN_SQRT_2PI
}

/// The entropy where the scale is the identity matrix.
#[inline]
pub(super) fn standard_entropy(df: Column<'_>, dim: usize) -> Column<'_> {
    formula!(scalar [df; dim = df.constant(dim as f64)] => {
        (half_of(df) + dim * 0.5) * digamma_step(half_of(df), dim * 0.5) - log_normalizer(df, dim)
    })
}

/// The part of the log-density that depends on the value.
#[inline]
pub(super) fn log_kernel<'t>(df: Column<'t>, factor: Column<'t>, [x, loc]: [Column<'t>; 2]) -> Column<'t> {
    const SHRINK: f64 = 1e-200;
    let square = factor.squared_distance(x, loc);
    let mut stretch = formula!([square, df] => ln_1p_ratio(square, df));
    if square.any(|square| square == f64::INFINITY) {
        // The distances of draws overflow when `df` is small.
        let far = formula!(scalar [square = factor.squared_distance(x * SHRINK, loc * SHRINK), df] => softplus(ln(square) - 2.0 * ln(SHRINK) - ln(df)));
        stretch = formula!(scalar [; square] => indicator(square == f64::INFINITY)).choose(far, stretch);
    }
    (df + x.width() as f64) * -0.5 * stretch
}

/// A draw with centre 0.
#[inline]
pub(super) fn centred_draw<'t>(df: Column<'t>, factor: Column<'t>, noise: &mut Noise<'t>) -> Column<'t> {
    let (normal, half) = (factor.multiply(noise.normal(factor.side())), formula!(scalar [df] => half_of(df)));
    formula!([; half, log = noise.log_gamma(half)] => min(exp((ln(half) - log) * 0.5), R::of(f64::MAX))) * normal
}

impl<'t> EventFamily<'t> for MultivariateStudentTAt<'t> {
    #[inline]
    fn log_prob(self, x: Column<'t>) -> Column<'t> {
        self.log_normalizer.get() - self.log_det.get() + log_kernel(self.df, self.factor.get(), [x, self.loc])
    }

    #[inline]
    fn draw(self, noise: &mut Noise<'t>) -> Column<'t> {
        self.loc + centred_draw(self.df, self.factor.get(), noise)
    }

    #[inline]
    fn statistic(self, statistic: Statistic) -> Option<Column<'t>> {
        let Self { df, loc, dim, .. } = self;
        let covariance = |scale, is_diagonal| {
            formula!(scalar [; scale, df, is_diagonal] => {
                select(df > 2.0, scale * (df / (df - 2.0)), R::of(if df > 1.0 && is_diagonal == 1.0 { f64::INFINITY } else { f64::NAN }))
            })
        };
        Some(match statistic {
            Statistic::Mean => formula!(scalar [loc; df] => select(df > 1.0, loc, R::of(f64::NAN))),
            Statistic::Variance => covariance(self.factor.get().row_squares(dim), df.constant(1.0)),
            Statistic::Covariance => covariance(self.factor.get().gram(dim), df.vector(dim, |_| 1.0).as_diagonal()),
            Statistic::Entropy => self.log_det.get() + standard_entropy(df, dim),
            Statistic::Skewness => formula!(scalar [; df] => R::of(if df > 3.0 { 0.0 } else { f64::NAN })),
            Statistic::Kurtosis => {
                formula!(scalar [; df] => select(df > 4.0, R::of(6.0) / (df - 4.0), R::of(if df > 2.0 { f64::INFINITY } else { f64::NAN })))
            }
            _ => loc,
        })
    }
}
