//! The LKJ distribution of correlation matrices, and of their Cholesky factors.
//!
//! The rows of a factor are independent. In row i the square of the diagonal element is Beta(b, i/2), where
//! b = concentration + (d − 1 − i)/2, and the rest points in a uniform direction.

use super::wishart::triangle;
use crate::column::{Column, EventFormula};
use crate::constraint::Domain;
use crate::engine::{IntoOperand, Operand};
use crate::error::ensure;
use crate::family::parts::gamma_steps::{digamma_step, ln_gamma_step};
use crate::kernel::{Declaration, Derived, EventFamily, Support};
use crate::law::{Noise, Statistic};
use crate::linalg::dot;
use crate::math::{LN_PI, Real, abs, exp, exp_m1, ln, ln_1p, ln_half_step, min, nan_unless, recip, select, sqrt};
use crate::{Float, Result, formula};

crate::event_family! {
    struct LKJCholeskyAt<'t> { concentration: Column<'t>, log_normalizer: Derived<'t>, dim: usize }

    /// The lower Cholesky factor L of a correlation matrix whose density is proportional to its determinant to the power
    /// `concentration` − 1 (Lewandowski, Kurowicka and Joe, 2009).
    ///
    /// The density of the elements below the diagonal is proportional to Π L_ii^(2 concentration + d − 3 − i), counting i
    /// from 0. It matches `torch.distributions.LKJCholesky(dim, concentration)`.
    ///
    /// ```
    /// use ndprob::prelude::*;
    ///
    /// let d = LKJCholesky::new(3, 2.0)?;
    /// assert!(d.support()?.check(d.sample(&[], &mut ndprob::rng(1))?)?[[]]);
    /// # Ok::<(), ndprob::Error>(())
    /// ```
    pub struct LKJCholesky;
}

impl<'a, T: Float> LKJCholesky<'a, T> {
    /// From the size of the matrix and the concentration. At 1 every correlation matrix is equally likely.
    pub fn new(dim: usize, concentration: impl IntoOperand<'a, T>) -> Result<Self> {
        Self::declare(|own| {
            ensure!(dim > 0, InvalidParameter, "{}: dim is 0, but must be positive", own.family);
            own.event(&[dim, dim])?;
            own.size("dim", dim);
            declare_concentration(own, concentration.into_operand()?)
        })
    }
}

crate::event_family! {
    struct CorrelationAt<'t> { factor: LKJCholeskyAt<'t> }

    /// A correlation matrix whose density is proportional to its determinant to the power `concentration` − 1.
    ///
    /// It matches Stan's `lkj_corr(concentration)`. In a model, [`LKJCholesky`] saves a factorisation.
    ///
    /// ```
    /// use ndprob::prelude::*;
    ///
    /// // The one correlation is uniform from −1 to 1.
    /// assert!((LKJ::new(2, 1.0)?.prob([[1.0, 0.3], [0.3, 1.0]])?.item()? - 0.5f64).abs() < 1e-14);
    /// # Ok::<(), ndprob::Error>(())
    /// ```
    #[allow(clippy::upper_case_acronyms, reason = "these are its authors' initials")]
    pub struct LKJ;
}

impl<'a, T: Float> LKJ<'a, T> {
    /// From the size of the matrix and the concentration. At 1 every correlation matrix is equally likely.
    pub fn new(dimension: usize, concentration: impl IntoOperand<'a, T>) -> Result<Self> {
        Self::declare(|own| {
            own.dimension(dimension, 1, 2)?;
            declare_concentration(own, concentration.into_operand()?)
        })
    }
}

fn declare_concentration<'a, T: Float>(own: &mut Declaration<'a, T>, concentration: Operand<'a, T>) -> Result<()> {
    own.number("concentration", concentration, Domain::Positive)?;
    own.derive("log_normalizer", 1, &["concentration", "dim"], |[concentration, dim, ..]| {
        let [b, half] = shapes(concentration, dim.at(0) as usize);
        formula!(scalar [b; half] => ln_gamma_step(b, half) + half * (ln(b) - LN_PI)).slice(1..b.width()).sum()
    })
}

impl<'t> LKJCholeskyAt<'t> {
    /// The logarithm of the normaliser, times the square of each number on a factor's diagonal to the power of the
    /// concentration plus its `offset`.
    #[inline]
    fn log_density(self, x: Column<'t>, offset: impl Fn(usize) -> f64) -> Column<'t> {
        let dim = self.dim;
        let rest = Column::from_events([x], dim, |[x], out| {
            x.chunks_exact(dim).enumerate().for_each(|(i, row)| out[i] = dot(&row[..i], row))
        });
        // The first row is always the same, so it carries the normaliser.
        let (concentration, offsets) =
            (self.concentration, x.vector(dim, |i| if i == 0 { f64::INFINITY } else { offset(i) }));
        let terms = formula!([concentration, normalizer = self.log_normalizer.get(), own = x.diagonal(); offsets, rest] => {
            // At a huge concentration the diagonal rounds to 1, and only the rest of the row has the digits.
            let ln_square = if rest < 0.5 { ln_1p(-rest.plain()) } else { ln(own.plain()) * 2.0 };
            select(offsets == f64::INFINITY, normalizer, (concentration + offsets) * own.chain(ln_square, recip(own.plain()) * 2.0))
        });
        terms.sum()
    }

    /// The mean of minus the logarithm of the matrix's determinant.
    #[inline]
    fn mean_depth(self) -> Column<'t> {
        let [b, half] = shapes(self.concentration, self.dim);
        formula!(scalar [b; half] => digamma_step(b, half)).sum()
    }
}

impl<'t> EventFamily<'t> for CorrelationAt<'t> {
    const SUPPORT: Support = Support::Correlation;
    const HAS_DIVERGENCE: bool = true;

    #[inline]
    fn log_prob(self, x: Column<'t>) -> Column<'t> {
        self.factor.log_density(x.cholesky(), |_| -1.0)
    }

    #[inline]
    fn draw(self, noise: &mut Noise<'t>) -> Column<'t> {
        let dim = self.factor.dim;
        let is_diagonal = self.factor.concentration.vector(dim * dim, |at| f64::from(at % (dim + 1) == 0));
        is_diagonal.choose(is_diagonal, self.factor.draw(noise).gram(dim))
    }

    #[inline]
    fn statistic(self, statistic: Statistic) -> Option<Column<'t>> {
        let LKJCholeskyAt { concentration, log_normalizer, dim } = self.factor;
        let (size, identity) = (dim * dim, concentration.vector(dim * dim, |at| f64::from(at % (dim + 1) == 0)));
        // Each correlation is a symmetric beta variable, and no two are correlated.
        let variance = concentration.constant(1.0) / (concentration * 2.0 + (dim - 1) as f64);
        let is_same = |a: usize, b: usize| !a.is_multiple_of(dim + 1) && (a == b || a == b % dim * dim + b / dim);
        Some(match statistic {
            Statistic::Mean | Statistic::Median => identity,
            Statistic::Variance => variance * (-identity + 1.0),
            Statistic::Covariance => {
                variance * identity.vector(size * size, |at| f64::from(is_same(at / size, at % size)))
            }
            Statistic::Mode => {
                formula!(scalar [; identity, concentration] => nan_unless(concentration >= 1.0 || identity == 1.0, identity))
            }
            Statistic::Entropy => (concentration - 1.0) * self.factor.mean_depth() - log_normalizer.get(),
            _ => return None,
        })
    }

    #[inline]
    fn divergence(self, other: Self) -> Option<Column<'t>> {
        self.factor.divergence(other.factor)
    }
}

/// The two concentrations of each row's beta variable.
#[inline]
fn shapes(concentration: Column<'_>, dim: usize) -> [Column<'_>; 2] {
    [
        concentration + concentration.vector(dim, |i| (dim - 1 - i) as f64 / 2.0),
        concentration.vector(dim, |i| i as f64 / 2.0),
    ]
}

impl<'t> EventFamily<'t> for LKJCholeskyAt<'t> {
    const SUPPORT: Support = Support::CorrelationCholesky;
    const HAS_DIVERGENCE: bool = true;

    #[inline]
    fn log_prob(self, x: Column<'t>) -> Column<'t> {
        self.log_density(x, |i| (self.dim - 1 - i) as f64 / 2.0 - 1.0)
    }

    #[inline]
    fn divergence(self, other: Self) -> Option<Column<'t>> {
        Some(
            self.log_normalizer.get() - other.log_normalizer.get()
                + (other.concentration - self.concentration) * self.mean_depth(),
        )
    }

    #[inline]
    fn draw(self, noise: &mut Noise<'t>) -> Column<'t> {
        let ([b, _], dim) = (shapes(self.concentration, self.dim), self.dim);
        let rows = triangle(formula!(scalar [; b] => min(b, R::of(f64::MAX / 4.0))), 0.0, noise);
        Column::from_events([rows], dim * dim, |[rows], out| {
            for (row, out) in rows.chunks_exact(dim).zip(out.chunks_exact_mut(dim)).skip(1) {
                let length = dot(row, row).sqrt();
                out.iter_mut().zip(row).for_each(|(slot, x)| *slot = x / length);
            }
            out[0] = 1.0;
        })
    }

    #[inline]
    fn statistic(self, statistic: Statistic) -> Option<Column<'t>> {
        let [b, half] = shapes(self.concentration, self.dim);
        let elements = |statistic| Column::from_formula([b, half], self.dim * self.dim, Elements(statistic));
        Some(match statistic {
            Statistic::Entropy => {
                formula!(scalar [b; half] => (b - 1.0) * digamma_step(b, half)).sum() - self.log_normalizer.get()
            }
            Statistic::Mean | Statistic::Variance | Statistic::Mode => elements(statistic),
            // Rows are independent, and within one each element off the diagonal may change its sign alone.
            Statistic::Covariance => elements(Statistic::Variance).as_diagonal(),
            _ => return None,
        })
    }
}

/// The mean, the variance or the mode of each element, from the rows' [`shapes`].
#[derive(Clone, Copy)]
struct Elements(Statistic);

impl EventFormula<2> for Elements {
    fn apply<R: Real>(self, [first, second]: [&[R]; 2], out: &mut [R]) {
        for (i, row) in out.chunks_exact_mut(first.len()).enumerate() {
            let (b, total) = (first[i], first[i] + second[i]);
            let shortfall = ln_half_step(b) - ln_half_step(total);
            match self.0 {
                Statistic::Mean => row[i] = sqrt(b / total) * exp(shortfall),
                Statistic::Variance => {
                    row[..i].fill(R::of(0.5) / total);
                    row[i] = b / total * abs(exp_m1(shortfall * 2.0));
                }
                _ if first[first.len() - 1] >= 1.0 || i == 0 => row[i] = R::of(1.0),
                _ => row[..=i].fill(R::of(f64::NAN)),
            }
        }
    }
}
