//! The Gaussian and Student's t copulas.

use super::edges::{keep_inside_unit, unit_cube};
use super::factor::{Factor, Form};
use super::given::Given;
use super::joint::Joint;
use super::student_t::{Radial, ln_spread, mixing_variate, radial_table, standard_entropy};
use crate::distribution::blocks::Blockwise;
use crate::distribution::events::{Ask, Batch, block_methods, common_methods};
use crate::distribution::raw::Raw;
use crate::distribution::raw::Statistic::{self, *};
use crate::engine::events::{Job, Rows, add, add_each, tabulate};
use crate::engine::{IntoOperand, Operand, Target};
use crate::family::iterative::standard_t;
use crate::family::{Domain, Family};
use crate::linalg::{dot, rounding_tolerance};
use crate::math::{Dual, LN_SQRT_2PI, Level, Real, Side, Tails, exp, normal_quantile, normal_tails};
use crate::random::variates::Normal;
use crate::transform::Constraint;
use crate::{Distribution, DynDistribution, Float, Key, Result};
use ndarray::ArrayD;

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
#[derive(Clone, Debug)]
pub struct GaussianCopula<'a, T: Float = f64>(Batch<'a, T>);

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
#[derive(Clone, Debug)]
pub struct StudentTCopula<'a, T: Float = f64>(Batch<'a, T>);

impl<'a, T: Float> GaussianCopula<'a, T> {
    /// From a correlation matrix.
    pub fn new(correlation: impl IntoOperand<'a, T>) -> Result<Self> {
        build(None, Form::Matrix("correlation"), correlation.into_operand()?).map(Self)
    }

    /// From the lower Cholesky factor of a correlation matrix.
    pub fn from_cholesky(scale_tril: impl IntoOperand<'a, T>) -> Result<Self> {
        build(None, Form::Cholesky, scale_tril.into_operand()?).map(Self)
    }
}

impl<'a, T: Float> StudentTCopula<'a, T> {
    /// From the degrees of freedom and a correlation matrix.
    pub fn new(df: impl IntoOperand<'a, T>, correlation: impl IntoOperand<'a, T>) -> Result<Self> {
        build(Some(df.into_operand()?), Form::Matrix("correlation"), correlation.into_operand()?).map(Self)
    }

    /// From the degrees of freedom and the lower Cholesky factor of a correlation matrix.
    pub fn from_cholesky(df: impl IntoOperand<'a, T>, scale_tril: impl IntoOperand<'a, T>) -> Result<Self> {
        build(Some(df.into_operand()?), Form::Cholesky, scale_tril.into_operand()?).map(Self)
    }
}

fn build<'a, T: Float>(df: Option<Operand<'a, T>>, form: Form, matrix: Operand<'a, T>) -> Result<Batch<'a, T>> {
    let name = if df.is_some() { "StudentTCopula" } else { "GaussianCopula" };
    let matrix = form.given(name, matrix)?;
    let (dim, names) = (matrix.event[0], (name, matrix.name));
    let given = df.map(|df| Given::number("df", df, Domain::Positive)).into_iter().chain([matrix]).collect();
    let batch = Batch::new(name, &[dim], given)?.factorized()?;
    tabulate(names, [batch.table(0)], [1, 0, dim * dim], |[factor], _, _| {
        let is_unit = |i| (Factor::new(factor, dim).entry(i, i) - 1.0).abs() <= rounding_tolerance::<T>();
        (0..dim).all(is_unit).then_some(()).ok_or("gives a variance other than 1")
    })?;
    Ok(batch)
}

/// How a coordinate of the cube is written.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Coding {
    Unit,
    /// `ln u` in the lower half and `−ln(1 − u)` in the upper, so that both tails keep their digits.
    SignedLog,
}

impl Coding {
    fn level(self, code: f64) -> Option<Level<f64>> {
        match self {
            Self::Unit => (code > 0.0 && code < 1.0).then(|| Level::new(code, Side::CDF)),
            Self::SignedLog => code.is_finite().then(|| Level::new(-code.abs(), Side { upper: code > 0.0, log: true })),
        }
    }

    fn encode(self, tails: Tails<f64>) -> f64 {
        match self {
            Self::Unit => tails.cdf,
            Self::SignedLog if tails.log_cdf <= tails.log_sf => tails.log_cdf,
            Self::SignedLog => -tails.log_sf,
        }
    }

    /// The slope of a quantile in its code, given the log-density there.
    fn slope(self, code: f64, log_density: f64) -> f64 {
        exp(if self == Self::Unit { -log_density } else { -code.abs() - log_density })
    }

    /// Writes the quantiles of `codes`, if they are all finite.
    fn quantiles(self, codes: &[f64], quantile: impl Fn(Level<f64>) -> f64, out: &mut [f64]) -> bool {
        out.iter_mut().zip(codes).for_each(|(x, &code)| *x = self.level(code).map_or(f64::NAN, &quantile));
        out.iter().all(|x| x.is_finite())
    }

    pub fn density<T: Float>(self, batch: &Batch<'_, T>, ask: Ask<'_, '_, '_, T>) -> Result<T> {
        let (dim, value) = (batch.event[0], batch.value(&ask)?);
        if batch.given.len() == 1 {
            let sizes = [4 * dim, dim * (40 + dim)];
            return batch.answer(ask, [batch.table(0), value], sizes, |rows, room, weight, gradients| {
                self.gaussian(rows, room, weight, gradients)
            });
        }
        let inputs = [radial_table(batch)?.rows(), batch.table(0), value];
        batch.answer(ask, inputs, [4 * dim, dim * (1000 + dim)], |rows, room, weight, gradients| {
            self.student(rows, room, weight, gradients)
        })
    }

    #[inline]
    fn gaussian(self, [factor, codes]: [&[f64]; 2], room: &mut [f64], weight: f64, gradients: [&mut [f64]; 2]) -> f64 {
        let (factor, [x, origin, z, pull], [by_factor, by_codes]) =
            (Factor::new(factor, codes.len()), quarters(room), gradients);
        if !self.quantiles(codes, normal_quantile, x) {
            return f64::NEG_INFINITY;
        }
        let log_prob = 0.5 * (dot(x, x) - factor.whiten(x, origin, z)) - factor.log_det;
        if weight != 0.0 && log_prob.is_finite() {
            factor.differentiate(z, [weight, 1.0], pull, by_factor);
            add_each(by_codes, |j| (weight * x[j] - pull[j]) * self.slope(codes[j], -0.5 * x[j] * x[j] - LN_SQRT_2PI));
        }
        log_prob.max(f64::NEG_INFINITY)
    }

    #[inline]
    fn student(
        self,
        [radial, factor, codes]: [&[f64]; 3],
        room: &mut [f64],
        weight: f64,
        gradients: [&mut [f64]; 3],
    ) -> f64 {
        let (factor, [x, origin, z, pull]) = (Factor::new(factor, codes.len()), quarters(room));
        let (margin, [by_df, by_factor, by_codes]) = (standard_t(radial[0]), gradients);
        if !self.quantiles(codes, |level| margin.quantile(level), x) {
            return f64::NEG_INFINITY;
        }
        let (point, normalizer) = (Radial::new(radial, factor, x, origin, z), margin.log_normalizer());
        if weight != 0.0 && point.log_prob.is_finite() {
            factor.differentiate(z, [weight, point.stiffness], pull, by_factor);
            add(by_df, || weight * point.by_df);
            let sloped = standard_t(Dual::<f64, 2>::variable(radial[0], 0));
            for (j, &x) in x.iter().enumerate() {
                let variable = Dual::variable(x, 1);
                let log_density = sloped.careful_log_prob(variable);
                let by_x = -pull[j] - weight * log_density.slopes[1];
                add(by_codes.get_mut(j..=j).unwrap_or(&mut []), || by_x * self.slope(codes[j], log_density.get()));
                add(by_df, || {
                    // The quantile moves with df so that its tail stays the same.
                    let [of_df, of_x] = sloped.tails(variable).pick(Side { upper: x > 0.0, log: true }).slopes;
                    -by_x * of_df / of_x - weight * log_density.slopes[0]
                });
            }
        }
        point.log_prob - x.iter().map(|&x| normalizer + margin.log_kernel(x)).sum::<f64>()
    }

    pub fn draw<T: Float>(
        self,
        batch: &Batch<'_, T>,
        shape: &[usize],
        key: Key,
        target: &mut Target<'_, T>,
    ) -> Result<()> {
        let (dim, normals) = (batch.event[0], Rows::noise::<Normal>(key.stream(0), batch.event[0]));
        let finish = |out: &mut [f64], tails: &dyn Fn(f64) -> Tails<f64>| {
            out.iter_mut().for_each(|x| *x = self.encode(tails(*x)));
            if self == Self::Unit {
                keep_inside_unit::<T>(out);
            }
        };
        if batch.given.len() == 1 {
            let job = Job::new(shape, [batch.table(0), normals], dim * (40 + dim))?.with_room(dim);
            return job.fill(&[dim], target, |[factor, z], origin, out| {
                Factor::new(factor, dim).color(z, 1.0, origin, out);
                finish(out, &normal_tails);
            });
        }
        let inputs = [batch.rows(0)?, batch.table(0), normals, mixing_variate(batch, key)?];
        Job::new(shape, inputs, dim * (300 + dim))?.with_room(dim).fill(
            &[dim],
            target,
            |[df, factor, z, gamma], origin, out| {
                Factor::new(factor, dim).color(z, exp(ln_spread(df[0], gamma[0])).min(f64::MAX), origin, out);
                finish(out, &|x| standard_t(df[0]).tails(x.clamp(f64::MIN, f64::MAX)));
            },
        )
    }
}

/// Scratch room starts as zeros, so a quarter that is never written serves as the origin.
fn quarters(room: &mut [f64]) -> [&mut [f64]; 4] {
    let mut parts = room.chunks_exact_mut(room.len() / 4);
    std::array::from_fn(|_| parts.next().expect("there are four"))
}

macro_rules! implement {
    ($name:ident) => {
        impl<'a, T: Float> $name<'a, T> {
            /// The distribution with this copula and these margins, one univariate distribution for each coordinate.
            pub fn with_margins(self, margins: Vec<DynDistribution<'a, T>>) -> Result<Joint<'a, T>> {
                Joint::new(self.0, margins)
            }

            fn density(&self, ask: Ask<'_, '_, '_, T>) -> Result<T> {
                Coding::Unit.density(&self.0, ask)
            }
        }

        impl<T: Float> Distribution<T> for $name<'_, T> {}

        impl<T: Float> Blockwise<T> for $name<'_, T> {
            block_methods!();

            fn draw_block(&self, shape: &[usize], key: Key, target: &mut Target<'_, T>) -> Result<()> {
                Coding::Unit.draw(&self.0, shape, key, target)
            }
        }

        impl<T: Float> Raw<T> for $name<'_, T> {
            common_methods!();

            fn raw_support(&self) -> Result<Constraint<'_, T>> {
                Ok(unit_cube())
            }

            fn raw_statistic(&self, statistic: Statistic) -> Result<ArrayD<T>> {
                summarize(&self.0, statistic)
            }
        }
    };
}

implement!(GaussianCopula);
implement!(StudentTCopula);

pub(super) fn summarize<T: Float>(batch: &Batch<'_, T>, statistic: Statistic) -> Result<ArrayD<T>> {
    let (dim, is_gaussian) = (batch.event[0], batch.given.len() == 1);
    let all = [Covariance, Mean, Median, Variance, Skewness, Kurtosis, Entropy];
    let (known, df) = if is_gaussian { (&all[..], batch.table(0)) } else { (&all[1..], batch.rows(0)?) };
    batch.summarize((statistic, known), [batch.table(0), df], 0, |statistic, [factor, df], _, out| {
        let factor = Factor::new(factor, dim);
        let covariance = |at: usize| libm::asin(factor.entry(at / dim, at % dim) / 2.0) / std::f64::consts::TAU;
        match statistic {
            Variance => out.fill(1.0 / 12.0),
            Skewness => out.fill(0.0),
            Kurtosis => out.fill(-1.2),
            Entropy if is_gaussian => out[0] = factor.log_det,
            // That of the t vector, less those of its coordinates.
            Entropy => {
                out[0] = factor.log_det + (standard_entropy(df[0], dim) - dim as f64 * standard_entropy(df[0], 1))
            }
            Covariance => (0..).zip(out).for_each(|(at, slot)| *slot = covariance(at)),
            _ => out.fill(0.5),
        }
    })
}
