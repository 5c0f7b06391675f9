//! The Wishart distribution and its inverse.

use super::bartlett::Bartlett;
use super::factor::Form;
use super::wishart_moments::summarize;
use crate::distribution::blocks::Blockwise;
use crate::distribution::events::{Ask, Batch, block_methods, common_methods};
use crate::distribution::raw::{Raw, Statistic};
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

macro_rules! implement {
    ($name:ident, $kind:expr) => {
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

        impl<T: Float> Blockwise<T> for $name<'_, T> {
            block_methods!();

            fn draw_block(&self, shape: &[usize], key: Key, target: &mut Target<'_, T>) -> Result<()> {
                $kind.draw(&self.0, shape, key, target)
            }
        }

        impl<T: Float> Raw<T> for $name<'_, T> {
            common_methods!();

            fn raw_support(&self) -> Result<Constraint<'_, T>> {
                Ok(Constraint::positive_definite())
            }

            fn raw_statistic(&self, statistic: Statistic) -> Result<ArrayD<T>> {
                summarize(&self.0, statistic, $kind)
            }
        }
    };
}

implement!(Wishart, Bartlett { inverse: false });
implement!(InverseWishart, Bartlett { inverse: true });
