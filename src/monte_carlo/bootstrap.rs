//! Tests of a distribution against the data that it was fitted to.

use super::{Distance, GoodnessOfFit, flattened};
use crate::engine::{IntoOperand, filled_vec, try_chunks};
use crate::error::ensure;
use crate::{Distribution, Fitted, Float, Key, Result};

impl<D, T: Float> Fitted<D, T> {
    /// Tests a continuous fit against its own `data`, by the parametric bootstrap: each replicate draws as many data from the
    /// fitted distribution, fits those, and measures their distance.
    ///
    /// A plain test would be far too lenient, since a fit lies nearer to its data than the truth does. The p-value is at
    /// least 1 / (`replicates` + 1). A replicate that has no fit is left out, and it is an error if over a tenth are.
    pub fn bootstrap_test<'x>(
        &self,
        data: impl IntoOperand<'x, T>,
        distance: Distance,
        replicates: usize,
        key: Key,
    ) -> Result<GoodnessOfFit> {
        const NAME: &str = "bootstrap_test";
        ensure!(replicates > 0, InvalidValue, "{NAME}: there are no replicates");
        let data = data.into_operand()?.plain()?;
        let data = flattened(&data, data.shape())?;
        let (fitted, fit_again) = self.repeated(data.len()).map_err(|error| error.within(NAME))?;
        let statistic = distance.between(NAME, data[..].into_operand()?, &fitted)?.0;
        let mut distances = filled_vec(replicates, f64::NAN)?;
        try_chunks(&mut distances, 1, data.len().saturating_mul(200), |first, run| {
            for (number, own) in (first as u64..).zip(run) {
                let draws = fitted.sample_keyed(&[data.len()], key.child(number))?.into_raw_vec_and_offset().0;
                if let Ok(again) = fit_again(&draws) {
                    *own = distance.between(NAME, draws[..].into_operand()?, &again)?.0;
                }
            }
            Ok(())
        })?;
        distances.retain(|own| !own.is_nan());
        let lost = replicates - distances.len();
        ensure!(10 * lost <= replicates, InvalidValue, "{NAME}: {lost} of {replicates} replicates have no fit");
        let further = distances.iter().filter(|&&own| own >= statistic).count();
        Ok(GoodnessOfFit { statistic, p_value: (further + 1) as f64 / (distances.len() + 1) as f64 })
    }
}
