//! Draws that can be differentiated in the parameters.

use super::call::Call;
use super::gradient::{Gradient, unknown_name};
use super::questions::{self, Drawing};
use super::raw::{Axes, Core, Raw};
use crate::engine::{Destination, IntoOperand, Operand, Sink, filled};
use crate::error::ensure;
use crate::law::{Law, Work};
use crate::math::weighted;
use crate::plan::{Argument, Content, Slot};
use crate::shape::{Shape, batch_axes, check_stretch};
use crate::{Float, Key, Result, formula};
use ndarray::ArrayD;

/// Draws, with their pathwise derivatives in the parameters. It is the result of `rsample`.
#[derive(Debug)]
pub struct Reparameterized<'d, T, D> {
    distribution: &'d D,
    sample: Shape,
    key: Key,
    draws: ArrayD<T>,
}

impl<'d, T: Float, D: Raw<T>> Reparameterized<'d, T, D> {
    pub(super) fn new(distribution: &'d D, sample: &[usize], key: Key) -> Result<Self> {
        let core = distribution.raw();
        ensure!(core.law().traits().has_draw_slopes, Unsupported, "{} has no pathwise derivatives", core.axes().name);
        Ok(Self {
            distribution,
            sample: sample.into(),
            key,
            draws: questions::draws(core, (sample, key), |call| call.array())?,
        })
    }

    /// The draws: those that `sample` gives for the same key.
    pub fn value(&self) -> &ArrayD<T> {
        &self.draws
    }

    /// The draws, giving up their derivatives.
    pub fn into_value(self) -> ArrayD<T> {
        self.draws
    }

    /// The chain rule: given a loss's gradient in the draws, its gradient in each parameter.
    ///
    /// `upstream` stretches to the draws' shape. The result's `total` is `Σ upstream · draws`.
    pub fn grad<'u>(&self, upstream: impl IntoOperand<'u, T>) -> Result<Gradient<T>> {
        let upstream = upstream.into_operand()?;
        check_stretch(upstream.shape(), self.draws.shape())?;
        questions::draws(self.distribution.raw(), (&self.sample, self.key), |call| call.gradient(Some(&upstream), 0))
    }

    /// Each draw's derivative in its own element of one parameter, in the draws' shape.
    ///
    /// A draw must be one number. For vectors and matrices use [`grad`](Self::grad).
    pub fn derivative(&self, name: &str) -> Result<ArrayD<T>> {
        let Axes { name: family, event, .. } = self.distribution.raw().axes();
        ensure!(
            event.is_empty(),
            Unsupported,
            "{family} draws events of shape {event:?}, so use `grad` for their derivatives"
        );
        questions::draws(self.distribution.raw(), (&self.sample, self.key), |call| {
            let real = |slot: &'_ Slot<'_, T>| slot.as_real().map(|own| own.name.clone());
            let Some(index) = call.slots.iter().position(|slot| real(slot).is_some_and(|own| own == name)) else {
                return Err(unknown_name("real parameter", name, call.slots.iter().filter_map(real)));
            };
            let mut slots = call.slots.to_vec();
            ensure!(
                slots[index].event.is_empty(),
                Unsupported,
                "{family}: a draw depends on several elements of {name:?}, so use `grad`"
            );
            if let Content::Parameter(own) = &mut slots[index].content {
                own.operand = own.operand.clone().stretched(call.shape)?;
            }
            let mut derivatives = filled(call.shape, T::zero())?;
            let mut gradients: Vec<_> = slots.iter().map(|_| None).collect();
            gradients[index] = Some(Destination::Sink(Sink::over(&mut derivatives, call.shape)));
            Call { slots: &slots, ..call }.total_with(None, &mut gradients)?;
            Ok(derivatives)
        })
    }
}

/// Draws and their log-densities, with the pathwise derivatives of both. It is the result of `rsample_with_log_prob`.
#[derive(Debug)]
pub struct ScoredDraws<'d, T, D> {
    draws: Reparameterized<'d, T, D>,
    log_prob: ArrayD<T>,
}

impl<'d, T: Float, D: Raw<T>> ScoredDraws<'d, T, D> {
    pub(super) fn new(distribution: &'d D, sample: &[usize], key: Key) -> Result<Self> {
        let draws = Reparameterized::new(distribution, sample, key)?;
        Ok(Self { draws, log_prob: questions::draw_densities(distribution.raw(), (sample, key), |call| call.array())? })
    }

    /// The draws: those that `sample` gives for the same key.
    pub fn value(&self) -> &ArrayD<T> {
        self.draws.value()
    }

    /// The log-density of each draw, from before any transform rounded it.
    pub fn log_prob(&self) -> &ArrayD<T> {
        &self.log_prob
    }

    /// The draws and their log-densities, giving up their derivatives.
    pub fn into_parts(self) -> (ArrayD<T>, ArrayD<T>) {
        (self.draws.into_value(), self.log_prob)
    }

    /// The chain rule: given a loss's gradients in the draws and in their log-densities, its gradient in each parameter.
    ///
    /// Each stretches to the shape of what it weighs. A log-density moves both with the parameters and with its draw. The
    /// result's `total` is `Σ by_value · draws + Σ by_log_prob · log_prob`.
    pub fn grad<'u>(
        &self,
        by_value: impl IntoOperand<'u, T>,
        by_log_prob: impl IntoOperand<'u, T>,
    ) -> Result<Gradient<T>> {
        self.gradient(by_value.into_operand()?, by_log_prob.into_operand()?)
    }

    fn gradient(&self, by_value: Operand<'_, T>, by_log_prob: Operand<'_, T>) -> Result<Gradient<T>> {
        let Reparameterized { distribution, ref sample, key, ref draws } = self.draws;
        let (law, axes) = (distribution.raw().law(), distribution.raw().axes());
        check_stretch(by_value.shape(), draws.shape())?;
        check_stretch(by_log_prob.shape(), self.log_prob.shape())?;
        let shape = Shape::joined(&[batch_axes(by_value.shape(), axes.law_event().len()), axes.law_event()]);
        let (by_value, by_log_prob) = (by_value.stretched(&shape)?, by_log_prob.with_unit_axes(axes.joined));
        let arguments =
            &[Argument { operand: &by_value, event: axes.law_event() }, Argument { operand: &by_log_prob, event: &[] }];
        let drawing: &Drawing<'_> = &|tile, noise| {
            let [x, log_prob] = law.draw_with_log_prob(tile.slots, noise)?;
            let weigh = |term, weight| formula!([term; weight] => weighted(weight, term));
            Ok(weigh(x, tile.arguments[0]).sum() + weigh(log_prob, tile.arguments[1]))
        };
        questions::from_noise(distribution.raw(), (sample, key), drawing, |call| {
            Call { arguments, result: None, effort: call.effort.and(law.effort(Work::Density)), ..call }
                .gradient(None, 0)
        })
    }
}
