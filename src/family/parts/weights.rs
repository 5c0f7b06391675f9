//! The weights of categories, given as `probs` or as `logits`.

use crate::column::{Column, WeightForm};
use crate::constraint::Domain;
use crate::engine::{Operand, Vigil, first_misfit};
use crate::kernel::{Declaration, Derived, Field, Inputs};
use crate::math::{exp_of_negative, select, weighted};
use crate::{Float, Result, formula};

impl WeightForm {
    pub(crate) fn name(self) -> &'static str {
        if self == Self::Logits { "logits" } else { "probs" }
    }
}

impl<'a, T: Float> Declaration<'a, T> {
    /// Adds what a field of the type [`Weights`] reads, and gives the number of categories.
    pub(crate) fn weights(&mut self, form: WeightForm, operand: Operand<'a, T>) -> Result<usize> {
        let (name, (domain, least, cause)) = match form {
            WeightForm::Probs => (form.name(), (Domain::NonNegative, T::zero(), "are all zero")),
            WeightForm::Logits => (form.name(), (Domain::Logarithm, T::neg_infinity(), "are all -inf")),
        };
        let count = self.event_of(name, &operand, 1)?[0];
        self.add_checked(name, operand.clone(), (1, count), true);
        // One pass is enough unless some category is impossible.
        if first_misfit(operand.input(), move |weight| (weight > least) & (weight < T::infinity())).is_some() {
            domain.check((self.family, name), &operand)?;
            let is_possible = move |weights: &[f64]| weights.iter().any(|&weight| weight > least.widen());
            self.verify((name, name), Vigil::OnFailure, is_possible, move |_| cause)?;
        }
        if form == WeightForm::Logits {
            self.derive("shares", count, &[name], |[logits, ..]| logits.softmax())?;
            self.derive("log_shares", count, &[name], |[logits, ..]| logits.log_softmax())?;
        } else {
            self.derive("shares", count, &[name], |[probs, ..]| probs.normalized(WeightForm::Probs))?;
            self.derive("log_shares", count, &[name], |[probs, ..]| probs.log_normalized(WeightForm::Probs))?;
        }
        Ok(count)
    }
}

#[derive(Clone, Copy)]
pub(crate) struct Weights<'t> {
    form: WeightForm,
    given: Column<'t>,
    /// The probabilities, and their logarithms.
    pub shares: Derived<'t>,
    pub log_shares: Derived<'t>,
}

impl<'t> Field<'t> for Weights<'t> {
    #[inline]
    fn read(inputs: Inputs<'t>, _: &'static str) -> Self {
        let form = if inputs.find("logits").is_some() { WeightForm::Logits } else { WeightForm::Probs };
        let [shares, log_shares] = ["shares", "log_shares"].map(|name| Derived::read(inputs, name));
        Self { form, given: Column::read(inputs, form.name()), shares, log_shares }
    }
}

impl<'t> Weights<'t> {
    pub fn count(self) -> usize {
        self.given.width()
    }

    /// Whether a gradient is wanted in a weight that is 0. Its logarithm has no slope, but a result may still rise with it.
    #[inline]
    pub fn has_moving_zero(self) -> bool {
        self.form == WeightForm::Probs && self.given.is_tracked() && self.given.any(|weight| weight == 0.0)
    }

    /// `result`, which was found from the logarithms, with the `slopes` that it has in those probabilities that are 0.
    #[inline]
    pub fn with_slopes_at_zero(self, result: Column<'t>, slopes: impl FnOnce() -> Column<'t>) -> Column<'t> {
        if !self.has_moving_zero() {
            return result;
        }
        result.with_slope(
            self.shares.get(),
            formula!(scalar [; given = self.given, slope = slopes()] => select(given == 0.0, slope, R::of(0.0))),
        )
    }

    #[inline]
    pub fn entropy(self) -> Column<'t> {
        self.given.entropy(self.form)
    }
}

/// The entropy of categories with these log-probabilities.
#[inline]
pub(crate) fn entropy(logs: Column<'_>) -> Column<'_> {
    formula!([log = logs] => weighted(exp_of_negative(log), -log)).sum()
}
