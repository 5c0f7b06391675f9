//! The normal distribution on vectors that sum to 0.

use crate::column::Column;
use crate::constraint::Domain;
use crate::engine::IntoOperand;
use crate::kernel::{EventFamily, Support};
use crate::law::{Noise, Statistic};
use crate::math::{LN_SQRT_2PI, exp_excess, ln, ln_ratio, square};
use crate::{Float, Result, formula};

crate::event_family! {
    struct ZeroSumNormalAt<'t> { scale: Column<'t>, dim: usize }

    /// Independent normal numbers with mean 0, less their average. It pins down effects that are otherwise known only up
    /// to a shift.
    ///
    /// It matches `numpyro.distributions.ZeroSumNormal(scale, (dimension,))`.
    ///
    /// ```
    /// use ndprob::prelude::*;
    ///
    /// let effects = ZeroSumNormal::new(2.0f64, 5)?.sample(&[], &mut ndprob::rng(1))?;
    /// assert!(effects.sum().abs() < 1e-14);
    /// # Ok::<(), ndprob::Error>(())
    /// ```
    pub struct ZeroSumNormal;
}

impl<'a, T: Float> ZeroSumNormal<'a, T> {
    /// From the standard deviation before the average is taken away, and the length of the vector.
    pub fn new(scale: impl IntoOperand<'a, T>, dimension: usize) -> Result<Self> {
        Self::declare(|own| {
            own.dimension(dimension, 2, 1)?;
            own.number("scale", scale, Domain::Positive)
        })
    }
}

/// Each vector less its average. The second pass removes the rounding of an average that dwarfs what is left.
#[inline]
pub(super) fn centred(x: Column<'_>) -> Column<'_> {
    (0..2).fold(x, |x, _| x - x.sum() / x.width() as f64)
}

impl<'t> EventFamily<'t> for ZeroSumNormalAt<'t> {
    const SUPPORT: Support = Support::ZeroSum;
    const REPARAMETERIZED: bool = true;
    const KEEPS_DRAWS_INSIDE: bool = true;
    const HAS_DIVERGENCE: bool = true;

    #[inline]
    fn log_prob(self, x: Column<'t>) -> Column<'t> {
        let (scale, free) = (self.scale, self.dim - 1);
        let squares = formula!([x, scale] => square(x / scale)).sum();
        super::normal::log_density(squares, formula!([scale] => ln(scale)) * free as f64, free)
    }

    #[inline]
    fn draw(self, noise: &mut Noise<'t>) -> Column<'t> {
        self.scale * centred(noise.normal(self.dim))
    }

    #[inline]
    fn statistic(self, statistic: Statistic) -> Option<Column<'t>> {
        let (scale, dim) = (self.scale, self.dim);
        Some(match statistic {
            Statistic::Variance => scale * scale * (1.0 - 1.0 / dim as f64),
            Statistic::Covariance => {
                scale * scale * scale.vector(dim * dim, |at| f64::from(at % (dim + 1) == 0) - 1.0 / dim as f64)
            }
            Statistic::Entropy => formula!(scalar [scale] => ln(scale) + (LN_SQRT_2PI + 0.5)) * (dim - 1) as f64,
            _ => scale.constant(0.0),
        })
    }

    #[inline]
    fn divergence(self, other: Self) -> Option<Column<'t>> {
        let each = formula!(scalar [own = self.scale, other = other.scale] => exp_excess(ln_ratio(own, other) * 2.0));
        Some(each * ((self.dim - 1) as f64 / 2.0))
    }
}
