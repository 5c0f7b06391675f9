//! The methods that every distribution has.

mod arguments;
mod batch;
mod call;
mod gradient;
mod interop;
mod pathwise;
pub(crate) mod questions;
#[allow(missing_docs, reason = "public only for the macros")]
mod raw;
mod single;
mod support;

pub use arguments::Output;
pub use batch::{Batch, DynDistribution};
pub use gradient::Gradient;
pub use interop::{Lifted, ScalarSampler, lift};
pub use pathwise::{Reparameterized, ScoredDraws};
pub use raw::{Axes, Core, Raw};
pub use single::Single;

pub(crate) use arguments::{draw_shape, key_for_rows};
pub(crate) use call::Call;
pub(crate) use gradient::unknown_name;
pub(crate) use single::{Lone, sampler};

use crate::constraint::Constraint;
use crate::description::Description;
use crate::engine::{IntoOperand, Operand, map};
use crate::law::Statistic;
use crate::math::{Lane, Side, exp};
use crate::plan::Rebatch;
use crate::shape::{Shape, check_stretch};
use crate::tensor::Along;
use crate::{Float, Key, Result, simd};
use arguments::{axes_after, sample_axes};
use ndarray::{ArrayD, Axis, CowArray, IxDyn};
use questions::{densities, draw_densities, draws, masses, quantiles, statistic, summary, tails};
use rand::Rng;
use std::ops::Range;

/// Declares a gradient of a function of the value, and its weighted form.
macro_rules! gradients {
    ($($question:ident($side:ident) of $function:literal: $plain:ident, $weighted:ident;)+) => {$(
        #[doc = concat!("The sum of [`", $function, "`](Self::", $function, "), with its gradients.")]
        fn $plain<'x>(&self, value: impl IntoOperand<'x, T>) -> Result<Gradient<T>> {
            $question(self.raw(), Side::$side, &value.into_operand()?, |call| call.gradient(None, 1))
        }

        #[doc = concat!("The gradient of `Σ weights · ", $function, "`.")]
        fn $weighted<'x>(&self, value: impl IntoOperand<'x, T>, weights: impl IntoOperand<'x, T>) -> Result<Gradient<T>> {
            $question(self.raw(), Side::$side, &value.into_operand()?, |call| call.gradient(Some(&weights.into_operand()?), 1))
        }
    )+};
}

/// A batch of probability distributions over `T`.
///
/// A value is any [`IntoOperand`]. Its trailing axes must be the event shape, and the rest broadcast against the batch
/// shape. Outside the support `log_prob` is −∞ and gradients are 0, and a NaN value gives NaN. A method that has no
/// meaning for a family, such as `cdf` for a Dirichlet, gives
/// [`ErrorKind::Unsupported`](crate::ErrorKind::Unsupported).
///
/// The trait is sealed: [`family!`](crate::family!) and [`event_family!`](crate::event_family!) add a family.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a distribution of `{T}`",
    note = "a constructor returns a `Result`, so it needs a `?`",
    note = "a wrapper such as `Truncated` keeps its base, so pass `d.clone()` for `&d`: that copies no arrays",
    note = "f32 and f64 do not mix in one call"
)]
pub trait Distribution<T: Float = f64>: Raw<T> + Clone {
    /// The shape that the parameters broadcast to.
    fn batch_shape(&self) -> &[usize] {
        self.raw().axes().batch
    }

    /// The shape of one draw. It is empty for a number.
    fn event_shape(&self) -> &[usize] {
        self.raw().axes().event
    }

    /// Each parameter's name and shape, as it was given. Nested ones have paths, such as `base.loc`.
    fn params(&self) -> Vec<(String, Shape)> {
        self.raw().parameters().map(|(name, operand)| (name.into(), operand.shape().into())).collect()
    }

    /// A parameter's values, in the shape that it was given in.
    fn param(&self, name: &str) -> Result<CowArray<'_, T, IxDyn>> {
        let (core, names) = (self.raw(), self.raw().parameters().map(|(own, _)| own));
        let found = core.parameters().find(|(own, _)| *own == name);
        found.ok_or_else(|| unknown_name("parameter", name, names).within(core.axes().name))?.1.to_array()
    }

    /// The distribution as plain data, from which a [`Catalog`](crate::Catalog) builds it again with the same draws.
    fn describe(&self) -> Result<Description> {
        let (core, mut slots) = (self.raw(), Vec::new());
        core.for_bare_slots(|slot| slots.push(slot));
        core.recipe().describe(slots.iter().filter_map(|slot| slot.as_parameter()), Some(self.batch_shape()))
    }

    /// The set that draws fall in.
    fn support(&self) -> Result<Constraint<'_, T>> {
        support::support(self.raw())
    }

    /// The same distribution with its batch stretched to `batch_shape`. No parameter is copied.
    fn expand(&self, batch_shape: &[usize]) -> Result<Self> {
        check_stretch(self.batch_shape(), batch_shape).map_err(|error| error.within(self.raw().axes().name))?;
        Shape::joined(&[batch_shape, self.event_shape()]).size()?;
        Ok(rebatched(self, &Rebatch::Expand(batch_shape.into())))
    }

    /// The batch elements at `range` of one batch axis. No parameter is copied.
    fn slice_batch(&self, axis: Axis, range: Range<usize>) -> Result<Self> {
        Ok(rebatched(self, &Rebatch::Slice { after: axes_after(axis, &range, self.batch_shape())?, range }))
    }

    /// The batch elements at `index` of one batch axis, without that axis.
    fn index_batch(&self, axis: Axis, index: usize) -> Result<Self> {
        let after = axes_after(axis, &(index..index.wrapping_add(1)), self.batch_shape())?;
        Ok(rebatched(self, &Rebatch::Index { after, index }))
    }

    /// Erases the type, so that different families fit in one `Vec`.
    fn into_dyn<'a>(self) -> DynDistribution<'a, T>
    where
        Self: 'a,
    {
        DynDistribution::new(self)
    }

    /// A batch of one number as a [`Single`], whose draws and densities cost what a scalar library's do.
    #[inline(always)]
    fn single(&self) -> Result<Single<Self::Owned, T>> {
        interop::require_one_number(self.raw().axes(), "`single`")?;
        self.raw().lone().map(Single)
    }

    /// An adapter that implements rand's `Distribution`, for a batch of one number. It draws what `sample` does.
    fn scalar(&self) -> Result<ScalarSampler<Self, T>> {
        ScalarSampler::new(self.clone())
    }

    /// Draws of shape `shape` + batch + event. It takes 128 bits from `rng`, as [`Key::from_rng`] does.
    fn sample(&self, shape: &[usize], rng: &mut (impl Rng + ?Sized)) -> Result<ArrayD<T>> {
        self.sample_keyed(shape, Key::from_rng(rng))
    }

    /// [`sample`](Self::sample) from a key.
    fn sample_keyed(&self, shape: &[usize], key: Key) -> Result<ArrayD<T>> {
        draws(self.raw(), (shape, key), |call| call.array())
    }

    /// Rows `rows` of the key's table of draws, of shape `[rows.len()]` + batch + event.
    ///
    /// A row has the same bits however the table is split, on any machine.
    fn sample_rows(&self, rows: Range<usize>, key: Key) -> Result<ArrayD<T>> {
        self.sample_keyed(&[rows.len()], key_for_rows(&rows, self.batch_shape(), key)?)
    }

    /// Fills `out` with what [`sample`](Self::sample) would return. An array's shape must end with batch + event, and a
    /// slice or a `Vec` must have room for a whole number of those.
    fn sample_into<Route>(
        &self,
        out: &mut (impl Output<T, Route> + ?Sized),
        rng: &mut (impl Rng + ?Sized),
    ) -> Result<()> {
        self.sample_into_keyed(out, Key::from_rng(rng))
    }

    /// [`sample_into`](Self::sample_into) from a key.
    fn sample_into_keyed<Route>(&self, out: &mut (impl Output<T, Route> + ?Sized), key: Key) -> Result<()> {
        let mut target = out.as_target();
        draws(self.raw(), (&sample_axes(self.raw().axes(), &target)?, key), |call| call.fill(&mut target))
    }

    /// What [`sample`](Self::sample) draws, and the log-density of each draw.
    ///
    /// A draw is scored before any transform rounds it onto an edge, where `log_prob` could no longer tell how far out it
    /// was. So this is the way to write a squashed policy.
    fn sample_with_log_prob(&self, shape: &[usize], rng: &mut (impl Rng + ?Sized)) -> Result<(ArrayD<T>, ArrayD<T>)> {
        self.sample_with_log_prob_keyed(shape, Key::from_rng(rng))
    }

    /// [`sample_with_log_prob`](Self::sample_with_log_prob) from a key.
    fn sample_with_log_prob_keyed(&self, shape: &[usize], key: Key) -> Result<(ArrayD<T>, ArrayD<T>)> {
        Ok((self.sample_keyed(shape, key)?, draw_densities(self.raw(), (shape, key), |call| call.array())?))
    }

    /// Draws with their pathwise derivatives, for a continuous family.
    fn rsample(&self, shape: &[usize], rng: &mut (impl Rng + ?Sized)) -> Result<Reparameterized<'_, T, Self>> {
        self.rsample_keyed(shape, Key::from_rng(rng))
    }

    /// [`rsample`](Self::rsample) from a key.
    fn rsample_keyed(&self, shape: &[usize], key: Key) -> Result<Reparameterized<'_, T, Self>> {
        Reparameterized::new(self, shape, key)
    }

    /// [`sample_with_log_prob`](Self::sample_with_log_prob) with the pathwise derivatives of both results.
    fn rsample_with_log_prob(
        &self,
        shape: &[usize],
        rng: &mut (impl Rng + ?Sized),
    ) -> Result<ScoredDraws<'_, T, Self>> {
        self.rsample_with_log_prob_keyed(shape, Key::from_rng(rng))
    }

    /// [`rsample_with_log_prob`](Self::rsample_with_log_prob) from a key.
    fn rsample_with_log_prob_keyed(&self, shape: &[usize], key: Key) -> Result<ScoredDraws<'_, T, Self>> {
        ScoredDraws::new(self, shape, key)
    }

    /// The quantiles of uniform points, such as Sobol's, which are `f64` whatever `T` is.
    ///
    /// A point near 1 keeps its distance from 1, which rounding it to `f32` for [`icdf`](Self::icdf) would lose.
    fn transform_uniform<'x>(&self, points: impl IntoOperand<'x, f64>) -> Result<ArrayD<T>> {
        let points = points.into_operand()?.plain()?;
        questions::check_levels(self.raw().axes().name, Side::CDF, &points)?;
        let tails = map([points.input()], 1, |[u]| T::narrow(if u > 0.5 { -(1.0 - u) } else { u.abs() }))?;
        questions::nearer_quantiles(self.raw(), &Operand::owned(tails), |call| call.array())
    }

    /// The log-density, or the log-probability of a discrete value.
    fn log_prob<'x>(&self, value: impl IntoOperand<'x, T>) -> Result<ArrayD<T>> {
        densities(self.raw(), &value.into_operand()?, |call| call.array())
    }

    /// The density, or the probability of a discrete value.
    fn prob<'x>(&self, value: impl IntoOperand<'x, T>) -> Result<ArrayD<T>> {
        self.log_prob(value).map(exp_in_place)
    }

    /// Writes [`log_prob`](Self::log_prob) to `out`, which must have the result's shape, or its size if it is a slice or
    /// a `Vec`.
    fn log_prob_into<'x, Route>(
        &self,
        value: impl IntoOperand<'x, T>,
        out: &mut (impl Output<T, Route> + ?Sized),
    ) -> Result<()> {
        densities(self.raw(), &value.into_operand()?, |call| call.fill(&mut out.as_target()))
    }

    /// The sum of [`log_prob`](Self::log_prob), without a temporary array. It has the same bits on any number of threads.
    #[inline(always)]
    fn log_prob_sum<'x>(&self, value: impl IntoOperand<'x, T>) -> Result<T> {
        if let Some(total) = value.as_row().and_then(|values| self.raw().short_sum(values)) {
            return total;
        }
        densities(self.raw(), &value.into_operand()?, |call| call.total(None))
    }

    /// `Σ weights · log_prob`. The weights broadcast and may be a `bool` mask. A weight of 0 contributes exactly 0,
    /// even where the value is NaN.
    fn log_prob_sum_weighted<'x>(&self, value: impl IntoOperand<'x, T>, weights: impl IntoOperand<'x, T>) -> Result<T> {
        densities(self.raw(), &value.into_operand()?, |call| call.total(Some(&weights.into_operand()?)))
    }

    /// [`log_prob`](Self::log_prob) summed along `axes` of its shape, which are dropped. They are an `Axis` or several.
    fn log_prob_sum_axes<'x>(&self, value: impl IntoOperand<'x, T>, axes: impl Along) -> Result<ArrayD<T>> {
        densities(self.raw(), &value.into_operand()?, |call| call.sum_along(None, &axes))
    }

    /// `weights · log_prob` summed along `axes` of its shape, which are dropped.
    fn log_prob_sum_axes_weighted<'x>(
        &self,
        value: impl IntoOperand<'x, T>,
        weights: impl IntoOperand<'x, T>,
        axes: impl Along,
    ) -> Result<ArrayD<T>> {
        densities(self.raw(), &value.into_operand()?, |call| call.sum_along(Some(&weights.into_operand()?), &axes))
    }

    /// ln P(low < X ≤ high), the log-likelihood of a value that was rounded or binned. It keeps its digits far in a tail
    /// and between close ends, where a difference of `cdf`s has none. It is −∞ unless `low < high`.
    fn log_prob_between<'x>(&self, low: impl IntoOperand<'x, T>, high: impl IntoOperand<'x, T>) -> Result<ArrayD<T>> {
        masses(self.raw(), [&low.into_operand()?, &high.into_operand()?], |call| call.array())
    }

    /// P(X ≤ value).
    fn cdf<'x>(&self, value: impl IntoOperand<'x, T>) -> Result<ArrayD<T>> {
        tails(self.raw(), Side::CDF, &value.into_operand()?, |call| call.array())
    }

    /// P(X > value), computed directly and never as `1 − cdf`.
    fn sf<'x>(&self, value: impl IntoOperand<'x, T>) -> Result<ArrayD<T>> {
        tails(self.raw(), Side::SF, &value.into_operand()?, |call| call.array())
    }

    /// The logarithm of [`cdf`](Self::cdf). It stays finite after `cdf` underflows.
    fn log_cdf<'x>(&self, value: impl IntoOperand<'x, T>) -> Result<ArrayD<T>> {
        tails(self.raw(), Side::LOG_CDF, &value.into_operand()?, |call| call.array())
    }

    /// The logarithm of [`sf`](Self::sf). It stays finite after `sf` underflows.
    fn log_sf<'x>(&self, value: impl IntoOperand<'x, T>) -> Result<ArrayD<T>> {
        tails(self.raw(), Side::LOG_SF, &value.into_operand()?, |call| call.array())
    }

    /// The quantile: the least x with `cdf(x) ≥ p`. A `p` outside [0, 1] is an error.
    fn icdf<'x>(&self, p: impl IntoOperand<'x, T>) -> Result<ArrayD<T>> {
        quantiles(self.raw(), Side::CDF, &p.into_operand()?, |call| call.array())
    }

    /// The least x with `sf(x) ≤ q`. A `q` outside [0, 1] is an error.
    fn isf<'x>(&self, q: impl IntoOperand<'x, T>) -> Result<ArrayD<T>> {
        quantiles(self.raw(), Side::SF, &q.into_operand()?, |call| call.array())
    }

    /// [`icdf`](Self::icdf) of `exp(log_p)`, for probabilities too small to hold.
    fn icdf_log<'x>(&self, log_p: impl IntoOperand<'x, T>) -> Result<ArrayD<T>> {
        quantiles(self.raw(), Side::LOG_CDF, &log_p.into_operand()?, |call| call.array())
    }

    /// [`isf`](Self::isf) of `exp(log_q)`, for probabilities too small to hold.
    fn isf_log<'x>(&self, log_q: impl IntoOperand<'x, T>) -> Result<ArrayD<T>> {
        quantiles(self.raw(), Side::LOG_SF, &log_q.into_operand()?, |call| call.array())
    }

    /// The mean. A moment that diverges is infinite, and one that is undefined is NaN.
    fn mean(&self) -> Result<ArrayD<T>> {
        statistic(self.raw(), Statistic::Mean, |call| call.array())
    }

    /// The variance, of each element of an event.
    fn variance(&self) -> Result<ArrayD<T>> {
        statistic(self.raw(), Statistic::Variance, |call| call.array())
    }

    /// The standard deviation.
    fn stddev(&self) -> Result<ArrayD<T>> {
        statistic(self.raw(), Statistic::Stddev, |call| call.array())
    }

    /// The covariance of each pair of an event's elements, of shape batch + event + event.
    fn covariance(&self) -> Result<ArrayD<T>> {
        statistic(&self.raw().with_whole_events()?, Statistic::Covariance, |call| call.array())
    }

    /// A point where the density is greatest.
    fn mode(&self) -> Result<ArrayD<T>> {
        statistic(self.raw(), Statistic::Mode, |call| call.array())
    }

    /// `icdf(0.5)`, of each element of an event.
    fn median(&self) -> Result<ArrayD<T>> {
        statistic(self.raw(), Statistic::Median, |call| call.array())
    }

    /// The third standardised moment, of each element of an event.
    fn skewness(&self) -> Result<ArrayD<T>> {
        statistic(self.raw(), Statistic::Skewness, |call| call.array())
    }

    /// The excess kurtosis, which is 0 for a normal distribution.
    fn kurtosis(&self) -> Result<ArrayD<T>> {
        statistic(self.raw(), Statistic::Kurtosis, |call| call.array())
    }

    /// The entropy, in nats.
    fn entropy(&self) -> Result<ArrayD<T>> {
        statistic(self.raw(), Statistic::Entropy, |call| call.array())
    }

    /// [`log_prob_sum`](Self::log_prob_sum) with its gradient for each real parameter and for the value, in one pass.
    fn log_prob_grad<'x>(&self, value: impl IntoOperand<'x, T>) -> Result<Gradient<T>> {
        densities(self.raw(), &value.into_operand()?, |call| call.gradient(None, 1))
    }

    /// The gradient of `Σ weights · log_prob`. With a loss's gradient as the weights, this is the chain rule.
    fn log_prob_grad_weighted<'x>(
        &self,
        value: impl IntoOperand<'x, T>,
        weights: impl IntoOperand<'x, T>,
    ) -> Result<Gradient<T>> {
        densities(self.raw(), &value.into_operand()?, |call| call.gradient(Some(&weights.into_operand()?), 1))
    }

    /// Returns [`log_prob_sum`](Self::log_prob_sum), and adds only the named gradients into the caller's slices, in
    /// row-major order. The value's gradient is named `"value"`.
    ///
    /// ```
    /// use ndprob::prelude::*;
    ///
    /// let mut flat = [0.0; 3];
    /// let (by_loc, by_scale) = flat.split_at_mut(2);
    /// Normal::new([0.0, 1.0], 2.0)?.add_log_prob_grad([4.0, 1.0], [("loc", by_loc), ("scale", by_scale)])?;
    /// assert_eq!(flat, [1.0, 0.0, 1.0]);
    /// # Ok::<(), ndprob::Error>(())
    /// ```
    #[inline(always)]
    fn add_log_prob_grad<'x, const N: usize>(
        &self,
        value: impl IntoOperand<'x, T>,
        mut into: [(&str, &mut [T]); N],
    ) -> Result<T> {
        let value = value.into_operand()?;
        let mut into = into.each_mut().map(|(name, sums)| (*name, &mut **sums));
        match value.input().as_slice().and_then(|x| self.raw().short_gradient((x, value.shape()), &mut into)) {
            Some(total) => Ok(total),
            None => densities(self.raw(), &value, |call| call.add_gradient(None, &mut into)),
        }
    }

    /// [`add_log_prob_grad`](Self::add_log_prob_grad) for `Σ weights · log_prob`.
    fn add_log_prob_grad_weighted<'x, const N: usize>(
        &self,
        value: impl IntoOperand<'x, T>,
        weights: impl IntoOperand<'x, T>,
        mut into: [(&str, &mut [T]); N],
    ) -> Result<T> {
        densities(self.raw(), &value.into_operand()?, |call| {
            call.add_gradient(Some(&weights.into_operand()?), &mut into)
        })
    }

    gradients! {
        tails(CDF) of "cdf": cdf_grad, cdf_grad_weighted;
        tails(SF) of "sf": sf_grad, sf_grad_weighted;
        tails(LOG_CDF) of "log_cdf": log_cdf_grad, log_cdf_grad_weighted;
        tails(LOG_SF) of "log_sf": log_sf_grad, log_sf_grad_weighted;
        quantiles(CDF) of "icdf": icdf_grad, icdf_grad_weighted;
        quantiles(SF) of "isf": isf_grad, isf_grad_weighted;
    }

    /// The sum of [`log_prob_between`](Self::log_prob_between), with its gradients. That for `high` is the result's
    /// `value`, and that for `low` its `lower_end`.
    fn log_prob_between_grad<'x>(
        &self,
        low: impl IntoOperand<'x, T>,
        high: impl IntoOperand<'x, T>,
    ) -> Result<Gradient<T>> {
        masses(self.raw(), [&low.into_operand()?, &high.into_operand()?], |call| call.gradient(None, 2))
    }

    /// The gradient of `Σ weights · log_prob_between`.
    fn log_prob_between_grad_weighted<'x>(
        &self,
        low: impl IntoOperand<'x, T>,
        high: impl IntoOperand<'x, T>,
        weights: impl IntoOperand<'x, T>,
    ) -> Result<Gradient<T>> {
        masses(self.raw(), [&low.into_operand()?, &high.into_operand()?], |call| {
            call.gradient(Some(&weights.into_operand()?), 2)
        })
    }

    /// The sum of [`entropy`](Self::entropy) over the batch, with its gradients.
    fn entropy_grad(&self) -> Result<Gradient<T>> {
        summary(self.raw(), Statistic::Entropy, |call| call.gradient(None, 0))
    }

    /// The gradient of `Σ weights · entropy`.
    fn entropy_grad_weighted<'x>(&self, weights: impl IntoOperand<'x, T>) -> Result<Gradient<T>> {
        summary(self.raw(), Statistic::Entropy, |call| call.gradient(Some(&weights.into_operand()?), 0))
    }

    /// The sum of every number of [`mean`](Self::mean), with its gradients.
    fn mean_grad(&self) -> Result<Gradient<T>> {
        summary(self.raw(), Statistic::Mean, |call| call.gradient(None, 0))
    }

    /// The gradient of `Σ weights · mean`. The weights broadcast against the batch and the event.
    fn mean_grad_weighted<'x>(&self, weights: impl IntoOperand<'x, T>) -> Result<Gradient<T>> {
        summary(self.raw(), Statistic::Mean, |call| call.gradient(Some(&weights.into_operand()?), 0))
    }
}

fn rebatched<T: Float, D: Distribution<T>>(d: &D, change: &Rebatch) -> D {
    let mut moved = d.clone();
    moved.raw_mut().rebatch(change);
    moved
}

pub(crate) fn exp_in_place<T: Float>(mut logs: ArrayD<T>) -> ArrayD<T> {
    simd::dispatch(
        logs.as_slice_memory_order_mut().expect("the engine's arrays are contiguous"),
        #[inline(always)]
        |logs| {
            for value in logs {
                *value = exp(Lane(*value)).0;
            }
        },
    );
    logs
}
