//! A point mass.

use crate::column::Column;
use crate::constraint::Domain;
use crate::engine::IntoOperand;
use crate::kernel::{EventFamily, Support};
use crate::law::{Noise, Statistic};
use crate::math::{Side, Tails, is_nan, select};
use crate::{Float, Result, formula};

crate::event_family! {
    struct DeltaAt<'t> { value: Column<'t> }

    /// The distribution that always gives `value`. Its `log_prob` there is 0, the logarithm of its mass.
    ///
    /// ```
    /// use ndprob::prelude::*;
    ///
    /// assert_eq!(Delta::new(2.5)?.sample(&[], &mut ndprob::rng(1))?.item()?, 2.5);
    /// # Ok::<(), ndprob::Error>(())
    /// ```
    pub struct Delta;
}

impl<'a, T: Float> Delta<'a, T> {
    /// From the one value.
    pub fn new(value: impl IntoOperand<'a, T>) -> Result<Self> {
        Self::declare(|own| own.number("value", value, Domain::Finite))
    }
}

impl<'t> EventFamily<'t> for DeltaAt<'t> {
    const SUPPORT: Support = Support::Atoms;
    const REPARAMETERIZED: bool = true;

    fn log_prob(self, x: Column<'t>) -> Column<'t> {
        x.constant(0.0)
    }

    fn draw(self, _: &mut Noise<'t>) -> Column<'t> {
        self.value
    }

    fn statistic(self, statistic: Statistic) -> Option<Column<'t>> {
        match statistic {
            Statistic::Mean | Statistic::Mode => Some(self.value),
            Statistic::Variance | Statistic::Entropy => Some(self.value.constant(0.0)),
            Statistic::Skewness | Statistic::Kurtosis => Some(self.value.constant(f64::NAN)),
            _ => None,
        }
    }

    fn ends(self) -> Option<[Column<'t>; 2]> {
        Some([self.value; 2])
    }

    fn landmarks(self) -> Option<Column<'t>> {
        Some(self.value)
    }

    #[inline]
    fn tail(self, side: Side, x: Column<'t>) -> Option<Column<'t>> {
        let [below, above] = [false, true].map(|is_above| x.constant(Tails::<f64>::certain(is_above).pick(side)));
        Some(formula!([; x, value = self.value, below, above] => select(is_nan(x), x, select(x < value, below, above))))
    }

    #[inline]
    fn quantile(self, _: Side, level: Column<'t>) -> Option<Column<'t>> {
        Some(formula!([value = self.value; level] => select(is_nan(level), level, value)))
    }
}
