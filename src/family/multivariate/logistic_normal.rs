//! The logistic-normal distribution.

use crate::column::Column;
use crate::constraint::Domain;
use crate::engine::IntoOperand;
use crate::kernel::{EventFamily, Support};
use crate::law::Noise;
use crate::math::{LN_SQRT_2PI, ln, square};
use crate::{Float, Result, formula};

crate::event_family! {
    struct LogisticNormalAt<'t> { loc: Column<'t>, scale: Column<'t>, dim: usize }

    /// The d + 1 shares that stick-breaking makes of d independent normal variables y: share i takes
    /// sigmoid(y_i − ln(d − i)) of what is left. The density is Π Normal(y_i; loc_i, scale_i) / Π x_j.
    ///
    /// It matches `torch.distributions.LogisticNormal(loc, scale)`. The moments have no closed form.
    ///
    /// ```
    /// use ndprob::prelude::*;
    ///
    /// let d = LogisticNormal::new([0.0, 1.0], 0.5)?;
    /// assert_eq!(d.sample(&[4], &mut ndprob::rng(1))?.shape(), [4, 3]);
    /// # Ok::<(), ndprob::Error>(())
    /// ```
    pub struct LogisticNormal;
}

impl<'a, T: Float> LogisticNormal<'a, T> {
    /// From the means and standard deviations of y, which broadcast against each other and lie along the last axis.
    pub fn new(loc: impl IntoOperand<'a, T>, scale: impl IntoOperand<'a, T>) -> Result<Self> {
        let (loc, scale) = (loc.into_operand()?, scale.into_operand()?);
        let len = [&loc, &scale].iter().filter_map(|one| one.shape().last().copied()).fold(1, usize::max);
        Self::declare(|own| {
            own.cost = 40;
            own.vector_of(len, "loc", loc, Domain::Finite)?;
            own.vector_of(len, "scale", scale, Domain::Positive)?;
            own.event(&[len + 1])
        })
    }
}

impl<'t> EventFamily<'t> for LogisticNormalAt<'t> {
    const SUPPORT: Support = Support::Simplex;
    const REPARAMETERIZED: bool = true;

    #[inline]
    fn log_prob(self, x: Column<'t>) -> Column<'t> {
        let (Self { loc, scale, .. }, y) = (self, x.mend_stick());
        let normal = formula!([y, loc, scale] => square((y - loc) / scale) * -0.5 - ln(scale) - LN_SQRT_2PI);
        (normal.sum() - formula!([x] => ln(x)).sum()).or_impossible()
    }

    #[inline]
    fn draw(self, noise: &mut Noise<'t>) -> Column<'t> {
        (self.loc + self.scale * noise.normal(self.dim - 1)).break_stick()
    }
}
