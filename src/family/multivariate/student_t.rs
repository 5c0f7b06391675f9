//! The multivariate Student's t distribution.

use super::edges::{keep_finite, real_vectors};
use super::factor::{Factor, Form};
use super::gamma_steps::{digamma_step, ln_gamma_step};
use super::given::Given;
use super::normal::CENTRED;
use crate::distribution::blocks::Blockwise;
use crate::distribution::events::{Ask, Batch, block_methods, common_methods};
use crate::distribution::raw::Raw;
use crate::distribution::raw::Statistic::{self, *};
use crate::engine::events::{Job, Rows, Table, add, add_each, tabulate};
use crate::engine::{IntoOperand, Operand, Target};
use crate::family::Domain;
use crate::family::iterative::half_of;
use crate::linalg::{dot, solve};
use crate::math::{LN_SQRT_2PI, exp, ln, ln_1p_ratio, softplus};
use crate::random::variates::{GammaDraw, Normal};
use crate::transform::Constraint;
use crate::{Distribution, Float, Key, Result};
use ndarray::ArrayD;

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
#[derive(Clone, Debug)]
pub struct MultivariateStudentT<'a, T: Float = f64>(Batch<'a, T>);

impl<'a, T: Float> MultivariateStudentT<'a, T> {
    /// From the degrees of freedom, the centre and the scale matrix.
    pub fn new(
        df: impl IntoOperand<'a, T>,
        loc: impl IntoOperand<'a, T>,
        scale: impl IntoOperand<'a, T>,
    ) -> Result<Self> {
        Self::build([df.into_operand()?, loc.into_operand()?, scale.into_operand()?], Form::Matrix("scale"))
    }

    /// From the degrees of freedom, the centre and the lower Cholesky factor of the scale matrix.
    pub fn from_cholesky(
        df: impl IntoOperand<'a, T>,
        loc: impl IntoOperand<'a, T>,
        scale_tril: impl IntoOperand<'a, T>,
    ) -> Result<Self> {
        Self::build([df.into_operand()?, loc.into_operand()?, scale_tril.into_operand()?], Form::Cholesky)
    }

    fn build([df, loc, matrix]: [Operand<'a, T>; 3], form: Form) -> Result<Self> {
        const NAME: &str = "MultivariateStudentT";
        let matrix = form.given(NAME, matrix)?;
        let dim = matrix.event[0];
        let given =
            vec![Given::number("df", df, Domain::Positive), Given::vector("loc", loc, dim, Domain::Finite), matrix];
        Batch::new(NAME, &[dim], given)?.factorized().map(Self)
    }

    fn density(&self, ask: Ask<'_, '_, '_, T>) -> Result<T> {
        let dim = self.0.event[0];
        let inputs = [radial_table(&self.0)?.rows(), self.0.table(0), self.0.rows(1)?, self.0.value(&ask)?];
        self.0.answer(ask, inputs, [2 * dim, 20 + dim * dim], |[radial, factor, loc, x], room, weight, gradients| {
            let (factor, (z, pull)) = (Factor::new(factor, dim), room.split_at_mut(dim));
            let (point, [by_df, by_loc, by_factor, by_x]) = (Radial::new(radial, factor, x, loc, z), gradients);
            if weight != 0.0 && point.log_prob.is_finite() {
                factor.differentiate(z, [weight, point.stiffness], pull, by_factor);
                add(by_df, || weight * point.by_df);
                add_each(by_loc, |i| pull[i]);
                add_each(by_x, |i| -pull[i]);
            }
            point.log_prob
        })
    }
}

#[inline]
fn log_normalizer(df: f64, dim: f64) -> f64 {
    ln_gamma_step(half_of(df), dim / 2.0) - dim * LN_SQRT_2PI
}

/// The entropy where the scale is the identity matrix.
#[inline]
pub(super) fn standard_entropy(df: f64, dim: usize) -> f64 {
    let (half, step) = (half_of(df), dim as f64 / 2.0);
    (half + step) * digamma_step(half, step) - log_normalizer(df, dim as f64)
}

/// For a family whose first parameter is `df`: that, the log-normaliser and its slope.
pub(super) fn radial_table<T: Float>(batch: &Batch<'_, T>) -> Result<Table> {
    let dim = batch.event[0] as f64;
    tabulate((batch.name, "df"), [batch.rows(0)?], [3, 0, 150], |[df], _, out| {
        let df = df[0];
        out.copy_from_slice(&[df, log_normalizer(df, dim), 0.5 * (digamma_step(half_of(df), dim / 2.0) - dim / df)]);
        Ok(())
    })
}

/// The density at one point.
pub(super) struct Radial {
    pub log_prob: f64,
    /// The slope of the log-density in −½ z·z.
    pub stiffness: f64,
    pub by_df: f64,
}

impl Radial {
    /// Takes a row of [`radial_table`], and writes the whitened point to `z`.
    #[inline]
    pub fn new(row: &[f64], factor: Factor<'_>, x: &[f64], loc: &[f64], z: &mut [f64]) -> Self {
        let (df, power, square) = (row[0], row[0] + factor.dim as f64, factor.whiten(x, loc, z));
        let (stretch, share) = match square.is_finite() {
            true => (ln_1p_ratio(square, df), square / (df + square)),
            false => (softplus(ln_far_square(factor, x, loc, z) - ln(df)), 1.0),
        };
        Self {
            log_prob: row[1] - factor.log_det - 0.5 * power * stretch,
            stiffness: power / (df + square),
            by_df: row[2] + 0.5 * (power / df * share - stretch),
        }
    }
}

/// The logarithm of a squared distance that overflows, as draws do when `df` is small.
fn ln_far_square(factor: Factor<'_>, x: &[f64], loc: &[f64], z: &mut [f64]) -> f64 {
    const SHRINK: f64 = 1e-200;
    z.iter_mut().zip(x.iter().zip(loc)).for_each(|(z, (x, loc))| *z = x * SHRINK - loc * SHRINK);
    solve(factor.lower, z);
    ln(dot(z, z).min(f64::INFINITY)) - 2.0 * ln(SHRINK)
}

/// For a family whose first parameter is `df`: the gamma variate that [`ln_spread`] takes.
pub(super) fn mixing_variate<T: Float>(batch: &Batch<'_, T>, key: Key) -> Result<Rows<'static, T>> {
    let halves = tabulate((batch.name, "df"), [batch.rows(0)?], [1, 0, 1], |[df], _, out| {
        out[0] = half_of(df[0]);
        Ok(())
    })?;
    Ok(halves.rows().gamma(key.stream(1)))
}

/// The logarithm of the factor that turns a normal draw into a t draw.
pub(super) fn ln_spread(df: f64, gamma: f64) -> f64 {
    0.5 * (ln(half_of(df)) - GammaDraw(gamma).ln())
}

impl<T: Float> Distribution<T> for MultivariateStudentT<'_, T> {}

impl<T: Float> Blockwise<T> for MultivariateStudentT<'_, T> {
    block_methods!();

    fn draw_block(&self, shape: &[usize], key: Key, target: &mut Target<'_, T>) -> Result<()> {
        let (dim, gamma) = (self.0.event[0], mixing_variate(&self.0, key)?);
        let inputs =
            [self.0.rows(0)?, self.0.rows(1)?, self.0.table(0), Rows::noise::<Normal>(key.stream(0), dim), gamma];
        Job::new(shape, inputs, 40 + dim * (4 + dim / 4))?.fill(
            &[dim],
            target,
            |[df, loc, factor, z, gamma], _, out| {
                Factor::new(factor, dim).color(z, exp(ln_spread(df[0], gamma[0])).min(f64::MAX), loc, out);
                keep_finite::<T>(out);
            },
        )
    }
}

impl<T: Float> Raw<T> for MultivariateStudentT<'_, T> {
    common_methods!();

    fn raw_support(&self) -> Result<Constraint<'_, T>> {
        Ok(real_vectors())
    }

    fn raw_statistic(&self, statistic: Statistic) -> Result<ArrayD<T>> {
        let inputs = [self.0.rows(0)?, self.0.rows(1)?, self.0.table(0)];
        self.0.summarize((statistic, CENTRED), inputs, 0, |statistic, [df, loc, factor], _, out| {
            let (df, dim, factor) = (df[0], loc.len(), Factor::new(factor, loc.len()));
            let covariance = |i: usize, j: usize| match df {
                _ if df > 2.0 => factor.entry(i, j) * (df / (df - 2.0)),
                _ if df > 1.0 && i == j => f64::INFINITY,
                _ => f64::NAN,
            };
            for (at, slot) in out.iter_mut().enumerate() {
                *slot = match statistic {
                    Variance => covariance(at, at),
                    Covariance => covariance(at / dim, at % dim),
                    Entropy => factor.log_det + standard_entropy(df, dim),
                    Skewness if df > 3.0 => 0.0,
                    Kurtosis if df > 4.0 => 6.0 / (df - 4.0),
                    Kurtosis if df > 2.0 => f64::INFINITY,
                    Skewness | Kurtosis => f64::NAN,
                    Mean if df <= 1.0 => f64::NAN,
                    _ => loc[at],
                };
            }
        })
    }
}
