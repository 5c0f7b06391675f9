//! The settings of a fit.

use crate::engine::{IntoOperand, Operand};
use crate::{Float, Result};

/// The settings of [`Fit::fit_with`](super::Fit::fit_with). Those from `censored` on are for families of single numbers.
///
/// ```
/// use ndprob::ndarray::Axis;
/// use ndprob::prelude::*;
///
/// // Two sets of weights against one column of data, as in the M step of EM.
/// let options = FitOptions::new().weights([[1.0, 0.0], [3.0, 1.0]])?.fixed("scale", 1.0)?;
/// let fit = Normal::fit_with([[0.0], [4.0]], Axis(0), &options)?;
/// assert_eq!(fit.param("loc")?.as_slice(), Some(&[3.0, 4.0][..]));
/// # Ok::<(), ndprob::Error>(())
/// ```
#[derive(Clone, Debug, Default)]
pub struct FitOptions<'a, T: Float = f64> {
    pub(super) weights: Option<Operand<'a, T>>,
    pub(super) fixed: Vec<(String, Operand<'a, T>)>,
    pub(super) starts: Vec<(String, Operand<'a, T>)>,
    pub(super) each: Vec<(String, Operand<'a, T>)>,
    pub(super) highs: Option<Operand<'a, T>>,
    pub(super) window: Option<[Operand<'a, T>; 2]>,
    pub(super) constructor: Option<String>,
    pub(super) is_shifted: bool,
    pub(super) components: Option<usize>,
}

impl<'a, T: Float> FitOptions<'a, T> {
    /// Equal weights, and every parameter free.
    pub fn new() -> Self {
        Self::default()
    }

    /// How many times each observation counts. The weights broadcast against the data, less any event axis, and an
    /// observation of weight 0 is not read.
    pub fn weights(self, weights: impl IntoOperand<'a, T>) -> Result<Self> {
        Ok(Self { weights: Some(weights.into_operand()?.plain()?), ..self })
    }

    /// Holds a parameter at a value, which stretches to the parameter's shape in the result.
    pub fn fixed(mut self, name: &str, value: impl IntoOperand<'a, T>) -> Result<Self> {
        self.fixed.push((name.into(), value.into_operand()?.plain()?));
        Ok(self)
    }

    /// Starts the search for a parameter at a value. A fit that has a closed form does not need it.
    pub fn start(mut self, name: &str, value: impl IntoOperand<'a, T>) -> Result<Self> {
        self.starts.push((name.into(), value.into_operand()?.plain()?));
        Ok(self)
    }

    /// Takes each observation to lie above its datum, and at most at `high`, which broadcasts against the data.
    ///
    /// Where the two are equal it is exact. A `high` of ∞ makes it right-censored, and a datum of −∞ left-censored.
    pub fn censored(self, high: impl IntoOperand<'a, T>) -> Result<Self> {
        Ok(Self { highs: Some(high.into_operand()?.plain()?), ..self })
    }

    /// Says that only values from `low` to `high` could have been observed. The two broadcast against the data, and may be
    /// infinite. The fitted distribution is that of all values, observed or not.
    pub fn truncated(self, low: impl IntoOperand<'a, T>, high: impl IntoOperand<'a, T>) -> Result<Self> {
        Ok(Self { window: Some([low.into_operand()?.plain()?, high.into_operand()?.plain()?]), ..self })
    }

    /// Holds a parameter at known values that broadcast against the data, such as each observation's number of trials. In the
    /// result, that parameter has the axis of the observations first.
    pub fn fixed_each(mut self, name: &str, values: impl IntoOperand<'a, T>) -> Result<Self> {
        self.each.push((name.into(), values.into_operand()?.plain()?));
        Ok(self)
    }

    /// Fits and reports the parameters of another constructor than `new`, such as `"from_mean"`.
    #[must_use]
    pub fn constructor(self, name: &str) -> Self {
        Self { constructor: Some(name.into()), ..self }
    }

    /// Adds a parameter `shift` to each value of a continuous family that has no location, as the three-parameter Weibull
    /// distribution does. [`dyn_distribution`](super::Fitted::dyn_distribution) gives the result.
    #[cfg(feature = "compose")]
    #[must_use]
    pub fn shifted(self) -> Self {
        Self { is_shifted: true, ..self }
    }

    /// Fits a mixture of this many members of the family, by EM from several starts.
    ///
    /// Each parameter gains a last axis for the components, and a further parameter `weights` has their shares. They are in the
    /// order of their medians, unless fixed or starting values tell them apart. [`dyn_distribution`](super::Fitted::dyn_distribution)
    /// gives the result.
    #[cfg(feature = "compose")]
    #[must_use]
    pub fn mixture(self, components: usize) -> Self {
        Self { components: Some(components), ..self }
    }

    /// Whether anything is set that only a family of single numbers takes.
    pub(super) fn needs_single_numbers(&self) -> bool {
        let has_variant = self.constructor.is_some() || self.is_shifted || self.components.is_some();
        has_variant || self.highs.is_some() || self.window.is_some() || !self.each.is_empty()
    }
}
