//! The logistic-normal distribution.

use crate::column::{Column, EventFormula};
use crate::constraint::Domain;
use crate::engine::IntoOperand;
use crate::kernel::{EventFamily, Support};
use crate::law::Noise;
use crate::math::stick::{break_stick, mend_stick};
use crate::math::{LN_SQRT_2PI, Real, ln, square};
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

/// From y to the shares, or back.
#[derive(Clone, Copy)]
struct Stick;

impl EventFormula<1> for Stick {
    fn apply<R: Real>(self, [input]: [&[R]; 1], out: &mut [R]) {
        if input.len() < out.len() { break_stick(input, out) } else { mend_stick(input, out) }
    }
}

impl<'t> EventFamily<'t> for LogisticNormalAt<'t> {
    const SUPPORT: Support = Support::Simplex;
    const REPARAMETERIZED: bool = true;

    #[inline]
    fn log_prob(self, x: Column<'t>) -> Column<'t> {
        let Self { loc, scale, dim } = self;
        let y = Column::from_formula([x], dim - 1, Stick);
        let normal = formula!([y, loc, scale] => square((y - loc) / scale) * -0.5 - ln(scale) - LN_SQRT_2PI);
        (normal.sum() - formula!([x] => ln(x)).sum()).or_impossible()
    }

    #[inline]
    fn draw(self, noise: &mut Noise<'t>) -> Column<'t> {
        Column::from_formula([self.loc + self.scale * noise.normal(self.dim - 1)], self.dim, Stick)
    }
}
