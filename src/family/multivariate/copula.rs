//! The Gaussian and Student's t copulas.

use super::joint::{Copula, Joint};
use super::student_t::{centred_draw, declare_df, log_kernel, standard_entropy};
use crate::column::Column;
use crate::engine::{IntoOperand, Operand, Vigil};
use crate::family::continuous::student_t::{StudentT, standard_t};
use crate::family::parts::factor::Matrix;
use crate::kernel::{Declaration, Derived, EventFamily, Family, Leaf, Support};
use crate::law::{Law, Noise, Statistic};
use crate::linalg::dot;
use crate::math::{
    LN_SQRT_2PI, Level, Real, Side, abs, clamp, exp, is_finite, nan_unless, normal_quantile, normal_tails, select,
    square,
};
use crate::{DynDistribution, Float, Result, formula};

crate::event_family! {
    struct CopulaAt<'t> {
        /// A Gaussian copula has neither of these two.
        df: Option<Column<'t>>,
        log_normalizer: Option<Derived<'t>>,
        factor: Derived<'t>,
        log_det: Derived<'t>,
        dim: usize,
    }

    /// The distribution of Φ(z) on the unit cube, where z is normal with unit variances. Its density is
    /// exp(−½ zᵀ (R⁻¹ − I) z) / √|R|, where R is `correlation`, and is taken to be 0 on the cube's faces.
    ///
    /// It is `scipy.stats.multivariate_normal(cov=correlation)` at `norm.ppf(u)`, over the densities of its margins.
    ///
    /// ```
    /// use ndprob::prelude::*;
    ///
    /// let copula = GaussianCopula::new([[1.0, 0.6], [0.6, 1.0]])?;
    /// assert!((copula.prob([0.5, 0.5])?.item()? - 1.25f64).abs() < 1e-14);
    /// # Ok::<(), ndprob::Error>(())
    /// ```
    pub struct GaussianCopula;

    /// The distribution on the unit cube of the cdfs of the coordinates of a multivariate t variable. Unlike the
    /// [`GaussianCopula`], its extremes come together. The density is taken to be 0 on the cube's faces.
    ///
    /// It is `scipy.stats.multivariate_t(shape=correlation, df=df)` at `t.ppf(u, df)`, over the densities of its margins.
    ///
    /// ```
    /// use ndprob::prelude::*;
    ///
    /// let draws = StudentTCopula::new(4.0, [[1.0, 0.6], [0.6, 1.0]])?.sample(&[100], &mut ndprob::rng(1))?;
    /// assert!(draws.iter().all(|&u| 0.0 < u && u < 1.0));
    /// # Ok::<(), ndprob::Error>(())
    /// ```
    pub struct StudentTCopula;
}

impl<'a, T: Float> GaussianCopula<'a, T> {
    /// From a correlation matrix.
    pub fn new(correlation: impl IntoOperand<'a, T>) -> Result<Self> {
        Self::declare(|own| declare(own, None, Matrix::itself("correlation", correlation.into_operand()?)))
    }

    /// From the lower Cholesky factor of a correlation matrix.
    pub fn from_cholesky(scale_tril: impl IntoOperand<'a, T>) -> Result<Self> {
        Self::declare(|own| declare(own, None, Matrix::factor(scale_tril.into_operand()?)))
    }

    /// The distribution with this copula and these margins, one univariate distribution for each coordinate.
    pub fn with_margins(self, margins: Vec<DynDistribution<'a, T>>) -> Result<Joint<'a, T>> {
        Joint::new::<CopulaAt<'static>>(self.0, margins)
    }
}

impl<'a, T: Float> StudentTCopula<'a, T> {
    /// From the degrees of freedom and a correlation matrix.
    pub fn new(df: impl IntoOperand<'a, T>, correlation: impl IntoOperand<'a, T>) -> Result<Self> {
        Self::declare(|own| {
            declare(own, Some(df.into_operand()?), Matrix::itself("correlation", correlation.into_operand()?))
        })
    }

    /// From the degrees of freedom and the lower Cholesky factor of a correlation matrix.
    pub fn from_cholesky(df: impl IntoOperand<'a, T>, scale_tril: impl IntoOperand<'a, T>) -> Result<Self> {
        Self::declare(|own| declare(own, Some(df.into_operand()?), Matrix::factor(scale_tril.into_operand()?)))
    }

    /// The distribution with this copula and these margins, one univariate distribution for each coordinate.
    pub fn with_margins(self, margins: Vec<DynDistribution<'a, T>>) -> Result<Joint<'a, T>> {
        Joint::new::<CopulaAt<'static>>(self.0, margins)
    }
}

fn declare<'a, T: Float>(
    own: &mut Declaration<'a, T>,
    df: Option<Operand<'a, T>>,
    matrix: Matrix<'a, T>,
) -> Result<()> {
    let (dim, name, tolerance) = (matrix.dim(own)?, matrix.name, T::epsilon().widen().sqrt());
    own.event(&[dim])?;
    own.cost = if df.is_some() { 150 } else { 30 };
    df.map_or(Ok(()), |df| declare_df(own, df))?;
    matrix.declare(own)?;
    let has_unit_rows =
        move |factor: &[f64]| factor.chunks_exact(dim).all(|row| (dot(row, row) - 1.0).abs() <= tolerance);
    own.verify(("factor", name), Vigil::Always, has_unit_rows, |_| "gives a variance other than 1")
}

/// A probability as one number that keeps the digits of both tails: `ln u` in the lower half, and `−ln(1 − u)` in the upper.
#[inline(always)]
pub(super) fn signed_log<R: Real>(log_cdf: R, log_sf: R) -> R {
    select(log_cdf <= log_sf, log_cdf, -log_sf)
}

/// The level that a coordinate of the cube names, which is a [`signed_log`] if `is_log`.
#[inline(always)]
pub(super) fn level<R: Real>(code: R, is_log: bool) -> Level<R> {
    Level::new(if is_log { -abs(code) } else { code }, Side { upper: is_log & (code > 0.0), log: is_log })
}

/// The slope of a quantile in its coordinate, given the log-density there.
#[inline(always)]
fn slope<R: Real>(code: R, is_log: bool, log_density: R) -> R {
    exp(if is_log { -abs(code) - log_density } else { -log_density })
}

/// Asks the standard t distribution about each of an event's numbers.
#[inline]
fn of_t_margins<'t>(
    [df, given]: [Column<'t>; 2],
    ask: impl FnOnce(Leaf<StudentT<'static>>, &[Column<'t>], Column<'t>) -> Result<Column<'t>>,
) -> Column<'t> {
    let (rows, dim) = (Column::most_rows([&df, &given]), given.width());
    let slots = [df.ungrouped(rows, &[1], &[dim]), df.constant(0.0), df.constant(1.0)];
    let answers = ask(Leaf::new(0), &slots, given.ungrouped(rows, &[dim], &[dim]));
    answers.expect("a family has tails and quantiles").grouped(rows, dim)
}

#[inline]
fn t_log_density<'t>(df: Column<'t>, x: Column<'t>) -> Column<'t> {
    formula!([df, x] => {
        let margin = standard_t(df);
        let log = if R::LANE { margin.log_kernel(x) + margin.log_normalizer() } else { margin.careful_log_prob(x) };
        nan_unless(!R::LANE || is_finite(log), log)
    })
}

#[inline]
fn t_quantiles<'t>(df: Column<'t>, codes: Column<'t>, is_log: bool) -> Column<'t> {
    let (side, flag) = (Side { upper: false, log: is_log }, codes.constant(is_log.into()));
    let level = formula!([; code = codes, flag] => match flag == 1.0 {
        true => nan_unless((code != 0.0) & is_finite(code), -abs(code)),
        false => nan_unless((code > 0.0) & (code < 1.0), code),
    });
    let lower = of_t_margins([df, level], |law, slots, level| Law::<f64>::quantile(&law, slots, side, level));
    let x = formula!([lower; code = codes, flag] => select((flag == 1.0) & (code > 0.0), -lower, lower));
    if !codes.is_tracked() {
        return x;
    }
    let log = t_log_density(df.detached(), x.detached());
    x.with_slope(codes, formula!([; code = codes, flag, log] => slope(code, flag == 1.0, log)))
}

impl<'t> Copula<'t> for CopulaAt<'t> {
    #[inline]
    fn log_density(self, codes: Column<'t>, is_log: bool) -> Column<'t> {
        let (factor, origin) = (self.factor.get(), codes.constant(0.0));
        let Some((df, log_normalizer)) = self.df.zip(self.log_normalizer) else {
            let x = formula!([code = codes; is_log = codes.constant(is_log.into())] => {
                let x = normal_quantile(level(code.plain(), is_log == 1.0));
                code.chain(x, slope(code.plain(), is_log == 1.0, square(x) * -0.5 - LN_SQRT_2PI))
            });
            return (((x * x).sum() - factor.squared_distance(x, origin)) * 0.5 - self.log_det.get()).or_impossible();
        };
        let x = t_quantiles(df, codes, is_log);
        let margins = t_log_density(df, x).sum();
        (log_normalizer.get() - self.log_det.get() + log_kernel(df, factor, [x, origin]) - margins).or_impossible()
    }

    #[inline]
    fn coordinates(self, noise: &mut Noise<'t>, is_log: bool) -> Column<'t> {
        let (factor, flag) = (self.factor.get(), noise.tape.constant(is_log.into()));
        let Some(df) = self.df else {
            return formula!([; x = factor.multiply(noise.normal(self.dim)), flag] => {
                let tails = normal_tails(x);
                select(flag == 1.0, signed_log(tails.log_cdf, tails.log_sf), tails.cdf)
            });
        };
        let x = centred_draw(df, factor, noise);
        // A code's logarithm is that of the smaller tail.
        let at = formula!([; x, flag] => clamp(select(flag == 1.0, -abs(x), x), f64::MIN, f64::MAX));
        let side = Side { upper: false, log: is_log };
        let tail = of_t_margins([df.detached(), at], |law, slots, at| Law::<f64>::tail(&law, slots, side, at));
        formula!([; tail, x, flag] => select((flag == 1.0) & (x > 0.0), -tail, tail))
    }
}

impl<'t> EventFamily<'t> for CopulaAt<'t> {
    const SUPPORT: Support = Support::UnitCube;
    const CHECKS_VALUES: bool = true;

    #[inline]
    fn log_prob(self, x: Column<'t>) -> Column<'t> {
        self.log_density(x, false)
    }

    #[inline]
    fn draw(self, noise: &mut Noise<'t>) -> Column<'t> {
        self.coordinates(noise, false)
    }

    #[inline]
    fn statistic(self, statistic: Statistic) -> Option<Column<'t>> {
        let (log_det, dim) = (self.log_det.get(), self.dim);
        Some(match (statistic, self.df) {
            (Statistic::Entropy, None) => log_det,
            // That of the t vector, less those of its coordinates.
            (Statistic::Entropy, Some(df)) => {
                log_det + (standard_entropy(df, dim) - standard_entropy(df, 1) * dim as f64)
            }
            (Statistic::Covariance, None) => {
                formula!(scalar [; correlation = self.factor.get().gram(dim)] => R::of(libm::asin(correlation.get() / 2.0) / std::f64::consts::TAU))
            }
            _ => return of_uniform(statistic, log_det),
        })
    }
}

/// A statistic of each coordinate of any copula.
pub(super) fn of_uniform(statistic: Statistic, any: Column<'_>) -> Option<Column<'_>> {
    Some(any.constant(match statistic {
        Statistic::Mean | Statistic::Median => 0.5,
        Statistic::Variance => 1.0 / 12.0,
        Statistic::Skewness => 0.0,
        Statistic::Kurtosis => -1.2,
        _ => return None,
    }))
}
