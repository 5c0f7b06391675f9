//! The Clayton, Gumbel and Frank copulas, whose `cdf` is ψ(Σ ψ⁻¹(u)) for a generator ψ.
//!
//! The densities are those of Hofert, Mächler and McNeil (2012). A draw is ψ(E / V), for exponential E and one V whose
//! Laplace transform is ψ (Marshall and Olkin, 1988).

use super::copula::{level, of_uniform, signed_log};
use super::joint::{Copula, Joint};
use crate::column::{Column, EventFormula};
use crate::constraint::Domain;
use crate::engine::{IntoOperand, Operand};
use crate::kernel::{Declaration, Derived, EventFamily, Support};
use crate::law::{Noise, Statistic};
use crate::math::{
    Real, abs, exp, floor, ln, ln_1m_exp, ln_1p, ln_add_exp, max, min, nan_unless, one_minus, recip, select,
    sin_cos_pi, softplus, weighted,
};
use crate::{DynDistribution, Float, Result, formula};

crate::event_family! {
    struct ArchimedeanAt<'t> {
        dependence: Column<'t>,
        generator: Column<'t>,
        /// The logarithms of the coefficients of a polynomial in the generator's derivative of order `dim`.
        coefficients: Derived<'t>,
        dim: usize,
    }

    /// The copula with generator (1 + t)^(−1/θ), whose low values come together. Kendall's τ is θ / (θ + 2).
    ///
    /// It matches statsmodels' `ClaytonCopula(dependence, dimension)`.
    ///
    /// ```
    /// use ndprob::prelude::*;
    ///
    /// assert!((ClaytonCopula::new(2, 1.0)?.prob([0.5, 0.5])?.item()? - 32.0f64 / 27.0).abs() < 1e-14);
    /// # Ok::<(), ndprob::Error>(())
    /// ```
    pub struct ClaytonCopula;

    /// The copula with generator exp(−t^(1/θ)), whose high values come together. Kendall's τ is 1 − 1/θ.
    ///
    /// It matches statsmodels' `GumbelCopula(dependence, dimension)`.
    ///
    /// ```
    /// use ndprob::prelude::*;
    ///
    /// let margins = vec![Pareto::new(1.0, 3.0)?.into_dyn(), Exponential::new(0.5)?.into_dyn()];
    /// let losses = GumbelCopula::new(2, 1.5)?.with_margins(margins)?;
    /// assert_eq!(losses.sample(&[10], &mut ndprob::rng(1))?.shape(), [10, 2]);
    /// # Ok::<(), ndprob::Error>(())
    /// ```
    pub struct GumbelCopula;

    /// The copula with generator −ln(1 − (1 − e^−θ) e^−t) / θ, whose extremes are independent.
    ///
    /// It matches statsmodels' `FrankCopula(dependence, dimension)`.
    ///
    /// ```
    /// use ndprob::prelude::*;
    ///
    /// let opposed = FrankCopula::new(2, -5.0)?;
    /// assert!(opposed.prob([0.1, 0.9])?.item()? > 2.0);
    /// # Ok::<(), ndprob::Error>(())
    /// ```
    pub struct FrankCopula;
}

#[derive(Clone, Copy, PartialEq)]
enum Generator {
    Clayton,
    Gumbel,
    Frank,
}

macro_rules! constructors {
    ($($family:ident: $generator:ident, $rule:literal;)+) => {$(
        impl<'a, T: Float> $family<'a, T> {
            /// From the number of coordinates, and the dependence θ.
            #[doc = $rule]
            pub fn new(dimension: usize, dependence: impl IntoOperand<'a, T>) -> Result<Self> {
                Self::declare(|own| declare(own, Generator::$generator, dimension, dependence.into_operand()?))
            }

            /// The distribution with this copula and these margins, one univariate distribution for each coordinate.
            pub fn with_margins(self, margins: Vec<DynDistribution<'a, T>>) -> Result<Joint<'a, T>> {
                Joint::new::<ArchimedeanAt<'static>>(self.0, margins)
            }
        }
    )+};
}

constructors! {
    ClaytonCopula: Clayton, "It is from 1e-9 to 1e15.";
    GumbelCopula: Gumbel, "It is from 1 to 1e15.";
    FrankCopula: Frank, "Its size is from 1e-9 to 700, and only in two dimensions may it be negative.";
}

fn declare<'a, T: Float>(
    own: &mut Declaration<'a, T>,
    generator: Generator,
    dim: usize,
    dependence: Operand<'a, T>,
) -> Result<()> {
    own.dimension(dim, 2, 1)?;
    own.cost = 30;
    own.number(
        "dependence",
        dependence,
        if generator == Generator::Frank { Domain::Finite } else { Domain::Moderate },
    )?;
    own.fixed("generator", vec![f64::from(generator as u8)]);
    match generator {
        Generator::Clayton => own.derive("coefficients", 1, &["dependence", "dim"], |[theta, dim, ..]| {
            formula!([theta; k = theta.vector(dim.at(0) as usize, |k| k as f64)] => ln_1p(theta * k)).sum()
        }),
        Generator::Gumbel => {
            own.require("dependence", "is below 1", |own| own[0] >= 1.0)?;
            own.derive("coefficients", dim, &["dependence", "dim"], |[theta, dim, ..]| {
                Column::from_formula([theta], dim.at(0) as usize, Generator::Gumbel)
            })
        }
        Generator::Frank => {
            own.require("dependence", "has a size that is not from 1e-9 to 700", |own| {
                (0.999e-9..=700.0).contains(&own[0].abs())
            })?;
            own.require("dependence", "is negative, which needs two dimensions", move |own| dim == 2 || own[0] > 0.0)?;
            own.derive("coefficients", dim - 1, &["generator", "dim"], |[any, dim, ..]| {
                Column::from_formula([any], dim.at(0) as usize - 1, Generator::Frank)
            })
        }
    }
}

/// Each further derivative mixes two neighbouring coefficients, with weights that are not negative. Frank's are Euler's numbers.
impl EventFormula<1> for Generator {
    fn apply<R: Real>(self, [theta]: [&[R]; 1], logs: &mut [R]) {
        let (theta, first) = (theta[0], if self == Self::Gumbel { -ln(theta[0]) } else { R::of(0.0) });
        logs[0] = first;
        for n in 1..logs.len() {
            logs[n] = logs[n - 1] + first;
            for k in (0..n).rev() {
                let (power, rest) = ((k + 1) as f64, (n - k - 1) as f64);
                // At θ = 1 a weight is 0, and a tiny one in its place keeps the slope.
                let [same, lower] = match self {
                    Self::Gumbel => [ln((theta - 1.0 + 1e-290) / theta * power + rest), first],
                    _ => [power, rest + 2.0].map(|weight| R::of(ln(weight))),
                };
                logs[k] = if k == 0 { logs[0] + same } else { ln_add_exp(logs[k] + same, logs[k - 1] + lower) };
            }
        }
    }
}

impl<'t> ArchimedeanAt<'t> {
    fn generator(self) -> Generator {
        [Generator::Clayton, Generator::Gumbel, Generator::Frank][self.generator.at(0) as usize]
    }

    /// The logarithm of z times the polynomial in z, from ln z.
    #[inline]
    fn polynomial(self, log: Column<'t>) -> Column<'t> {
        let coefficients = self.coefficients.get();
        coefficients.log_sum::<f64>(&[log * log.vector(coefficients.width(), |k| (k + 1) as f64)])
    }

    /// 1 for the second coordinate of a Frank copula whose dependence is negative, which is that of −θ turned over.
    #[inline]
    fn turned(self) -> Column<'t> {
        formula!([; theta = self.dependence, place = self.dependence.vector(self.dim, |j| j as f64)] => select(theta < 0.0, place, R::of(0.0)))
    }
}

impl<'t> Copula<'t> for ArchimedeanAt<'t> {
    #[inline]
    fn log_density(self, codes: Column<'t>, is_log: bool) -> Column<'t> {
        let (theta, dim, is_log) = (self.dependence, codes.constant(self.dim as f64), codes.constant(is_log.into()));
        let depths = || {
            formula!([code = codes; is_log] => {
                let depth = -level(code, is_log == 1.0).log_cdf();
                // Only a signed logarithm can be nearer to 1 than the least float, and that is as near as this gets.
                nan_unless((depth < f64::INFINITY) & ((depth > 0.0) | ((is_log == 1.0) & (code < f64::INFINITY))), max(depth, R::of(f64::MIN_POSITIVE)))
            })
        };
        let logs = match self.generator() {
            Generator::Clayton => {
                let depth = depths();
                let log_total =
                    Column::log_total(&[formula!([theta, depth] => theta * depth + ln_1m_exp(-theta * depth))]);
                self.coefficients.get()
                    + formula!([theta, depth = depth.sum(), log_total; dim] => (theta + 1.0) * depth - (recip(theta) + dim) * softplus(log_total))
            }
            Generator::Gumbel => {
                let depth = depths();
                let log_depth = formula!([depth] => ln(depth));
                let log_total = Column::log_total(&[log_depth * theta]);
                self.polynomial(log_total / theta)
                    + formula!([theta, log_total, depth = depth.sum(), log_depth = log_depth.sum(); dim] => {
                        depth - exp(log_total / theta) + dim * (ln(theta) - log_total) + (theta - 1.0) * log_depth
                    })
            }
            Generator::Frank => {
                let scaled = formula!([code = codes, theta; is_log, turned = self.turned()] => {
                    let level = level(code, is_log == 1.0);
                    let is_inside = select(is_log == 1.0, abs(code), R::of(0.0)) < f64::INFINITY;
                    let is_inside = is_inside & ((is_log == 1.0) | ((code > 0.0) & (code < 1.0)));
                    nan_unless(is_inside, max(abs(theta) * select(turned == 1.0, level.sf(), level.cdf()), R::of(f64::MIN_POSITIVE)))
                });
                let log_p = formula!([theta] => ln_1m_exp(-abs(theta)));
                let log_z = formula!([scaled] => ln_1m_exp(-scaled)).sum() - log_p * (dim - 1.0);
                self.polynomial(log_z)
                    + formula!([theta, log_p, log_z, scaled = scaled.sum(); dim] => {
                        (dim - 1.0) * (ln(abs(theta)) - log_p) - log_z - scaled - dim * ln_1m_exp(log_z)
                    })
            }
        };
        logs.or_impossible()
    }

    #[inline]
    fn coordinates(self, noise: &mut Noise<'t>, is_log: bool) -> Column<'t> {
        let (theta, times) = (self.dependence, noise.exponential(self.dim));
        let depth = match self.generator() {
            Generator::Clayton => {
                formula!([; times, theta, log = noise.log_gamma(theta.constant(1.0) / theta)] => softplus(ln(times) - log) / theta)
            }
            Generator::Gumbel => {
                // A positive stable variable to the power 1/θ, by Kanter's (1975) formula.
                let log = formula!([; theta, u = noise.uniform(1), w = noise.exponential(1)] => {
                    let (alpha, rest) = (recip(theta), (theta - 1.0) / theta);
                    alpha * ln(sin_cos_pi(alpha * u).0) + weighted(rest, ln(sin_cos_pi(rest * u).0 / w)) - ln(sin_cos_pi(u).0)
                });
                formula!([; times, theta, log] => exp(ln(times) / theta - log))
            }
            Generator::Frank => return self.frank_coordinates(times, noise, is_log),
        };
        match is_log {
            true => formula!([; depth] => signed_log(-depth, ln_1m_exp(-depth))),
            false => formula!([; depth] => exp(-depth)),
        }
    }
}

impl<'t> ArchimedeanAt<'t> {
    #[inline]
    fn frank_coordinates(self, times: Column<'t>, noise: &mut Noise<'t>, is_log: bool) -> Column<'t> {
        // A logarithmic count, as a geometric one with a random rate (Kemp, 1981).
        let (size, turned) = (formula!([; theta = self.dependence] => abs(theta)), self.turned());
        let count = formula!([; size, u = noise.uniform(1), w = noise.exponential(1)] => floor(-w / ln_1m_exp(-size * u)) + 1.0);
        let (log_p, t) = (formula!([; size] => ln_1m_exp(-size)), times / count);
        let cdf = formula!([; t, size, log_p] => min(-ln_1m_exp(log_p - t) / size, R::of(1.0)));
        if !is_log {
            return formula!([; cdf, turned] => select(turned == 1.0, one_minus(cdf), cdf));
        }
        formula!([; t, size, log_p, cdf, turned] => {
            let code = signed_log(ln(cdf), ln(softplus(size + log_p + ln_1m_exp(-t)) / size));
            select(turned == 1.0, -code, code)
        })
    }
}

impl<'t> EventFamily<'t> for ArchimedeanAt<'t> {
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

    fn statistic(self, statistic: Statistic) -> Option<Column<'t>> {
        of_uniform(statistic, self.dependence)
    }
}
