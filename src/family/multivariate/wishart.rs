//! The Wishart distribution and its inverse.

use super::bartlett::Bartlett;
use super::factor::{Factor, Form};
use crate::distribution::events::{Ask, Batch, common_methods};
use crate::distribution::raw::Raw;
use crate::distribution::raw::Statistic::{self, *};
use crate::engine::{IntoOperand, Target};
use crate::transform::Constraint;
use crate::{Distribution, Float, Key, Result};
use ndarray::ArrayD;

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
#[derive(Clone, Debug)]
pub struct Wishart<'a, T: Float = f64>(Batch<'a, T>);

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
#[derive(Clone, Debug)]
pub struct InverseWishart<'a, T: Float = f64>(Batch<'a, T>);

/// A statistic of element (i, j), given `df` and the scale.
type Moment = fn(Statistic, f64, Factor<'_>, usize, usize) -> f64;

fn wishart_moment(statistic: Statistic, df: f64, scale: Factor<'_>, i: usize, j: usize) -> f64 {
    let (entry, excess) = (scale.entry(i, j), df - (scale.dim + 1) as f64);
    match statistic {
        Mean => df * entry,
        Variance => df * (entry * entry + scale.entry(i, i) * scale.entry(j, j)),
        _ if excess >= 0.0 => excess * entry,
        _ => f64::NAN,
    }
}

fn inverse_moment(statistic: Statistic, df: f64, scale: Factor<'_>, i: usize, j: usize) -> f64 {
    let (entry, excess) = (scale.entry(i, j), df - (scale.dim + 1) as f64);
    match statistic {
        Mode => entry / (df + (scale.dim + 1) as f64),
        Mean if excess > 0.0 => entry / excess,
        Variance if excess > 2.0 => {
            let spread = (1.0 + 2.0 / excess) * entry * entry + scale.entry(i, i) * scale.entry(j, j);
            spread / (excess + 1.0) / excess / (excess - 2.0)
        }
        // Off the diagonal both tails are heavy, so a mean that diverges is undefined.
        _ if i == j || excess > 0.0 => f64::INFINITY,
        _ => f64::NAN,
    }
}

fn summarize<T: Float>(
    batch: &Batch<'_, T>,
    statistic: Statistic,
    kind: Bartlett,
    moment: Moment,
) -> Result<ArrayD<T>> {
    let (dim, inputs) = (batch.event[0], [batch.rows(0)?, batch.table(1), batch.table(0)]);
    batch.summarize(
        (statistic, &[Mean, Variance, Mode, Entropy]),
        inputs,
        0,
        |statistic, [df, shapes, scale], _, out| {
            let scale = Factor::new(scale, dim);
            match statistic {
                Entropy => out[0] = kind.entropy(shapes, scale),
                _ => (0..).zip(out).for_each(|(at, slot)| *slot = moment(statistic, df[0], scale, at / dim, at % dim)),
            }
        },
    )
}

macro_rules! implement {
    ($name:ident, $kind:expr, $moment:ident) => {
        impl<'a, T: Float> $name<'a, T> {
            /// From the degrees of freedom, which must exceed d − 1, and the scale matrix.
            pub fn new(df: impl IntoOperand<'a, T>, scale: impl IntoOperand<'a, T>) -> Result<Self> {
                $kind.build(df.into_operand()?, Form::Matrix("scale"), scale.into_operand()?).map(Self)
            }

            /// From the degrees of freedom and the lower Cholesky factor of the scale matrix.
            pub fn from_cholesky(df: impl IntoOperand<'a, T>, scale_tril: impl IntoOperand<'a, T>) -> Result<Self> {
                $kind.build(df.into_operand()?, Form::Cholesky, scale_tril.into_operand()?).map(Self)
            }

            fn density(&self, ask: Ask<'_, '_, '_, T>) -> Result<T> {
                $kind.density(&self.0, ask)
            }
        }

        impl<T: Float> Distribution<T> for $name<'_, T> {}

        impl<T: Float> Raw<T> for $name<'_, T> {
            common_methods!();

            fn raw_support(&self) -> Result<Constraint<'_, T>> {
                Ok(Constraint::positive_definite())
            }

            fn raw_draw(&self, shape: &[usize], key: Key, target: &mut Target<'_, T>) -> Result<()> {
                $kind.draw(&self.0, shape, key, target)
            }

            fn raw_statistic(&self, statistic: Statistic) -> Result<ArrayD<T>> {
                summarize(&self.0, statistic, $kind, $moment)
            }
        }
    };
}

implement!(Wishart, Bartlett { inverse: false }, wishart_moment);
implement!(InverseWishart, Bartlett { inverse: true }, inverse_moment);
