//! The methods that every distribution has.

mod arguments;
pub(crate) mod blocks;
mod erased;
pub(crate) mod events;
mod gradient;
mod interop;
pub(crate) mod raw;
#[allow(missing_docs, reason = "public only for the macro")]
mod rebatch;

pub use erased::DynDistribution;
pub use gradient::{Gradient, Reparameterized};
pub use interop::{Lifted, ScalarSampler, lift};
pub use rebatch::Rebatch;

use arguments::{axes_after, check_levels, sample_axes};
pub(crate) use arguments::{draw_shape, key_for_rows};
use gradient::new_gradients;
pub(crate) use gradient::{Parameters, add_gradients, all_gradients, unknown_name};

use crate::engine::{IntoOperand, Operand, Sink, Target, collect, filled};
use crate::math::{Lane, Side, exp};
use crate::shape::{Shape, check_stretch};
use crate::tensor::Along;
use crate::transform::Constraint;
use crate::{Float, Key, Result, simd};
use ndarray::{ArrayD, ArrayRef, Axis, CowArray, Dimension, IxDyn};
use rand::Rng;
use raw::{Axes, Raw, Statistic, parameters, unsupported};
use std::ops::Range;

/// A batch of probability distributions over `T`.
///
/// A value is any [`IntoOperand`]. Its trailing axes must be the event shape, and the rest broadcast against the batch
/// shape. Outside the support `log_prob` is −∞ and gradients are 0, and a NaN value gives NaN. A method that has no
/// meaning for a family, such as `cdf` for a Dirichlet, gives
/// [`ErrorKind::Unsupported`](crate::ErrorKind::Unsupported).
///
/// The trait is sealed: [`family!`](crate::family!) adds a family.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a distribution of `{T}`",
    note = "a constructor returns a `Result`, so it needs a `?`",
    note = "a wrapper such as `Truncated` keeps its base, so pass `d.clone()` for `&d`: that copies no arrays",
    note = "f32 and f64 do not mix in one call"
)]
pub trait Distribution<T: Float = f64>: Raw<T> + Clone {
    /// The shape that the parameters broadcast to.
    fn batch_shape(&self) -> &[usize] {
        self.raw_batch()
    }

    /// The shape of one draw. It is empty for a number.
    fn event_shape(&self) -> &[usize] {
        self.raw_event()
    }

    /// Each parameter's name and shape, as it was given. Nested ones have paths, such as `base.loc`.
    fn params(&self) -> Vec<(String, Shape)> {
        parameters(self).map(|parameter| (parameter.name(), parameter.operand.shape().into())).collect()
    }

    /// A parameter's values, in the shape that it was given in.
    fn param(&self, name: &str) -> Result<CowArray<'_, T, IxDyn>> {
        match parameters(self).find(|parameter| parameter.is_named(name)) {
            Some(parameter) => parameter.operand.to_array(),
            None => {
                Err(unknown_name("parameter", name, parameters(self).map(|one| one.name())).within(self.raw_name()))
            }
        }
    }

    /// The set that draws fall in.
    fn support(&self) -> Result<Constraint<'_, T>> {
        self.raw_support()
    }

    /// The same distribution with its batch stretched to `batch_shape`. No parameter is copied.
    fn expand(&self, batch_shape: &[usize]) -> Result<Self> {
        check_stretch(self.raw_batch(), batch_shape).map_err(|error| error.within(self.raw_name()))?;
        self.raw_rebatch(&Rebatch::Expand(batch_shape.into()))
    }

    /// The batch elements at `range` of one batch axis. No parameter is copied.
    fn slice_batch(&self, axis: Axis, range: Range<usize>) -> Result<Self> {
        self.raw_rebatch(&Rebatch::Slice { after: axes_after(axis, &range, self.raw_batch())?, range })
    }

    /// The batch elements at `index` of one batch axis, without that axis.
    fn index_batch(&self, axis: Axis, index: usize) -> Result<Self> {
        self.raw_rebatch(&Rebatch::Index {
            after: axes_after(axis, &(index..index.wrapping_add(1)), self.raw_batch())?,
            index,
        })
    }

    /// Erases the type, so that different families fit in one `Vec`.
    fn into_dyn<'a>(self) -> DynDistribution<'a, T>
    where
        Self: 'a,
    {
        DynDistribution::new(self)
    }

    /// An adapter that implements rand's `Distribution`, for a batch of one number.
    fn scalar(&self) -> Result<ScalarSampler<Self, T>> {
        ScalarSampler::new(self.clone())
    }

    /// Draws of shape `shape` + batch + event. It takes 128 bits from `rng`, as [`Key::from_rng`] does.
    fn sample(&self, shape: &[usize], rng: &mut (impl Rng + ?Sized)) -> Result<ArrayD<T>> {
        self.sample_keyed(shape, Key::from_rng(rng))
    }

    /// [`sample`](Self::sample) from a key.
    fn sample_keyed(&self, shape: &[usize], key: Key) -> Result<ArrayD<T>> {
        let shape = draw_shape(shape, self.raw_batch(), key)?;
        collect(|target| self.raw_draw(&shape, key, target))
    }

    /// Rows `rows` of the key's table of draws, of shape `[rows.len()]` + batch + event.
    ///
    /// A row has the same bits however the table is split, on any machine.
    fn sample_rows(&self, rows: Range<usize>, key: Key) -> Result<ArrayD<T>> {
        self.sample_keyed(&[rows.len()], key_for_rows(&rows, self.raw_batch(), key)?)
    }

    /// Fills `out`, whose shape must end with batch + event, with what [`sample`](Self::sample) would return.
    fn sample_into<D: Dimension>(&self, out: &mut ArrayRef<T, D>, rng: &mut (impl Rng + ?Sized)) -> Result<()> {
        self.sample_into_keyed(out, Key::from_rng(rng))
    }

    /// [`sample_into`](Self::sample_into) from a key.
    fn sample_into_keyed<D: Dimension>(&self, out: &mut ArrayRef<T, D>, key: Key) -> Result<()> {
        let shape = draw_shape(sample_axes(Axes::of(self), out.shape())?, self.raw_batch(), key)?;
        self.raw_draw(&shape, key, &mut Target::given(out))
    }

    /// Draws with their pathwise derivatives, for a continuous family.
    fn rsample(&self, shape: &[usize], rng: &mut (impl Rng + ?Sized)) -> Result<Reparameterized<'_, T, Self>> {
        self.rsample_keyed(shape, Key::from_rng(rng))
    }

    /// [`rsample`](Self::rsample) from a key.
    fn rsample_keyed(&self, shape: &[usize], key: Key) -> Result<Reparameterized<'_, T, Self>> {
        if !self.raw_has_draw_grad() {
            return Err(unsupported(self.raw_name(), "pathwise derivatives"));
        }
        Ok(Reparameterized { distribution: self, key, draws: self.sample_keyed(shape, key)? })
    }

    /// The log-density, or the log-probability of a discrete value.
    fn log_prob<'x>(&self, value: impl IntoOperand<'x, T>) -> Result<ArrayD<T>> {
        let value = value.into_operand()?;
        collect(|target| self.raw_score(&value, target))
    }

    /// The density, or the probability of a discrete value.
    fn prob<'x>(&self, value: impl IntoOperand<'x, T>) -> Result<ArrayD<T>> {
        self.log_prob(value).map(exp_in_place)
    }

    /// Writes [`log_prob`](Self::log_prob) to `out`, which must have the result's shape.
    fn log_prob_into<'x, D: Dimension>(&self, value: impl IntoOperand<'x, T>, out: &mut ArrayRef<T, D>) -> Result<()> {
        self.raw_score(&value.into_operand()?, &mut Target::given(out))
    }

    /// The sum of [`log_prob`](Self::log_prob), without a temporary array. It has the same bits on any number of threads.
    #[inline(always)]
    fn log_prob_sum<'x>(&self, value: impl IntoOperand<'x, T>) -> Result<T> {
        if let Some(total) = value.as_row().and_then(|values| self.raw_score_row(values)) {
            return total;
        }
        let mut total = T::zero();
        self.raw_score_sum(&value.into_operand()?, None, Sink::scalar(&mut total)).map(|()| total)
    }

    /// `Σ weights · log_prob`. The weights broadcast and may be a `bool` mask. A weight of 0 contributes exactly 0,
    /// even where the value is NaN.
    fn log_prob_sum_weighted<'x>(&self, value: impl IntoOperand<'x, T>, weights: impl IntoOperand<'x, T>) -> Result<T> {
        let mut total = T::zero();
        self.raw_score_sum(&value.into_operand()?, Some(&weights.into_operand()?), Sink::scalar(&mut total))
            .map(|()| total)
    }

    /// [`log_prob`](Self::log_prob) summed along `axes` of its shape, which are dropped. They are an `Axis` or several.
    fn log_prob_sum_axes<'x>(&self, value: impl IntoOperand<'x, T>, axes: impl Along) -> Result<ArrayD<T>> {
        let value = value.into_operand()?;
        sum_along(&Axes::of(self).job(&value, None)?, &axes, &|sink| self.raw_score_sum(&value, None, sink))
    }

    /// `weights · log_prob` summed along `axes` of its shape, which are dropped.
    fn log_prob_sum_axes_weighted<'x>(
        &self,
        value: impl IntoOperand<'x, T>,
        weights: impl IntoOperand<'x, T>,
        axes: impl Along,
    ) -> Result<ArrayD<T>> {
        let (value, weights) = (value.into_operand()?, weights.into_operand()?);
        sum_along(&Axes::of(self).job(&value, Some(&weights))?, &axes, &|sink| {
            self.raw_score_sum(&value, Some(&weights), sink)
        })
    }

    /// P(X ≤ value).
    fn cdf<'x>(&self, value: impl IntoOperand<'x, T>) -> Result<ArrayD<T>> {
        tail(self, Side::CDF, &value.into_operand()?)
    }

    /// P(X > value), computed directly and never as `1 − cdf`.
    fn sf<'x>(&self, value: impl IntoOperand<'x, T>) -> Result<ArrayD<T>> {
        tail(self, Side::SF, &value.into_operand()?)
    }

    /// The logarithm of [`cdf`](Self::cdf). It stays finite after `cdf` underflows.
    fn log_cdf<'x>(&self, value: impl IntoOperand<'x, T>) -> Result<ArrayD<T>> {
        tail(self, Side::LOG_CDF, &value.into_operand()?)
    }

    /// The logarithm of [`sf`](Self::sf). It stays finite after `sf` underflows.
    fn log_sf<'x>(&self, value: impl IntoOperand<'x, T>) -> Result<ArrayD<T>> {
        tail(self, Side::LOG_SF, &value.into_operand()?)
    }

    /// The quantile: the least x with `cdf(x) ≥ p`. A `p` outside [0, 1] is an error.
    fn icdf<'x>(&self, p: impl IntoOperand<'x, T>) -> Result<ArrayD<T>> {
        checked_quantile(self, Side::CDF, &p.into_operand()?)
    }

    /// The least x with `sf(x) ≤ q`. A `q` outside [0, 1] is an error.
    fn isf<'x>(&self, q: impl IntoOperand<'x, T>) -> Result<ArrayD<T>> {
        checked_quantile(self, Side::SF, &q.into_operand()?)
    }

    /// [`icdf`](Self::icdf) of `exp(log_p)`, for probabilities too small to hold.
    fn icdf_log<'x>(&self, log_p: impl IntoOperand<'x, T>) -> Result<ArrayD<T>> {
        checked_quantile(self, Side::LOG_CDF, &log_p.into_operand()?)
    }

    /// [`isf`](Self::isf) of `exp(log_q)`, for probabilities too small to hold.
    fn isf_log<'x>(&self, log_q: impl IntoOperand<'x, T>) -> Result<ArrayD<T>> {
        checked_quantile(self, Side::LOG_SF, &log_q.into_operand()?)
    }

    /// The mean. A moment that diverges is infinite, and one that is undefined is NaN.
    fn mean(&self) -> Result<ArrayD<T>> {
        self.raw_statistic(Statistic::Mean)
    }

    /// The variance, of each element of an event.
    fn variance(&self) -> Result<ArrayD<T>> {
        self.raw_statistic(Statistic::Variance)
    }

    /// The standard deviation.
    fn stddev(&self) -> Result<ArrayD<T>> {
        self.raw_statistic(Statistic::Stddev)
    }

    /// The covariance of each pair of an event's elements, of shape batch + event + event.
    fn covariance(&self) -> Result<ArrayD<T>> {
        self.raw_statistic(Statistic::Covariance)
    }

    /// A point where the density is greatest.
    fn mode(&self) -> Result<ArrayD<T>> {
        self.raw_statistic(Statistic::Mode)
    }

    /// `icdf(0.5)`, of each element of an event.
    fn median(&self) -> Result<ArrayD<T>> {
        self.raw_statistic(Statistic::Median)
    }

    /// The third standardised moment, of each element of an event.
    fn skewness(&self) -> Result<ArrayD<T>> {
        self.raw_statistic(Statistic::Skewness)
    }

    /// The excess kurtosis, which is 0 for a normal distribution.
    fn kurtosis(&self) -> Result<ArrayD<T>> {
        self.raw_statistic(Statistic::Kurtosis)
    }

    /// The entropy, in nats.
    fn entropy(&self) -> Result<ArrayD<T>> {
        self.raw_statistic(Statistic::Entropy)
    }

    /// [`log_prob_sum`](Self::log_prob_sum) with its gradient for each real parameter and for the value, in one pass.
    fn log_prob_grad<'x>(&self, value: impl IntoOperand<'x, T>) -> Result<Gradient<T>> {
        let value = value.into_operand()?;
        new_gradients(&listed(self), Some(value.shape()), &|fresh| self.raw_score_grad_fresh((&value, None), fresh))
    }

    /// The gradient of `Σ weights · log_prob`. With a loss's gradient as the weights, this is the chain rule.
    fn log_prob_grad_weighted<'x>(
        &self,
        value: impl IntoOperand<'x, T>,
        weights: impl IntoOperand<'x, T>,
    ) -> Result<Gradient<T>> {
        let weights = Some(&weights.into_operand()?);
        let value = value.into_operand()?;
        new_gradients(&listed(self), Some(value.shape()), &|fresh| self.raw_score_grad_fresh((&value, weights), fresh))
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
    fn add_log_prob_grad<'x, const N: usize>(
        &self,
        value: impl IntoOperand<'x, T>,
        mut into: [(&str, &mut [T]); N],
    ) -> Result<T> {
        add_gradients(&listed(self), &value.into_operand()?, None, &mut into, &|request| self.raw_score_grad(request))
    }

    /// [`add_log_prob_grad`](Self::add_log_prob_grad) for `Σ weights · log_prob`.
    fn add_log_prob_grad_weighted<'x, const N: usize>(
        &self,
        value: impl IntoOperand<'x, T>,
        weights: impl IntoOperand<'x, T>,
        mut into: [(&str, &mut [T]); N],
    ) -> Result<T> {
        let weights = Some(&weights.into_operand()?);
        add_gradients(&listed(self), &value.into_operand()?, weights, &mut into, &|request| {
            self.raw_score_grad(request)
        })
    }

    /// The sum of [`log_cdf`](Self::log_cdf), with its gradients.
    fn log_cdf_grad<'x>(&self, value: impl IntoOperand<'x, T>) -> Result<Gradient<T>> {
        self.log_cdf_grad_weighted(value, T::one())
    }

    /// The gradient of `Σ weights · log_cdf`.
    fn log_cdf_grad_weighted<'x>(
        &self,
        value: impl IntoOperand<'x, T>,
        weights: impl IntoOperand<'x, T>,
    ) -> Result<Gradient<T>> {
        let weights = Some(&weights.into_operand()?);
        all_gradients(&listed(self), (&value.into_operand()?, true), weights, &|request| {
            self.raw_tail_grad(false, request)
        })
    }

    /// The sum of [`log_sf`](Self::log_sf), with its gradients.
    fn log_sf_grad<'x>(&self, value: impl IntoOperand<'x, T>) -> Result<Gradient<T>> {
        self.log_sf_grad_weighted(value, T::one())
    }

    /// The gradient of `Σ weights · log_sf`.
    fn log_sf_grad_weighted<'x>(
        &self,
        value: impl IntoOperand<'x, T>,
        weights: impl IntoOperand<'x, T>,
    ) -> Result<Gradient<T>> {
        let weights = Some(&weights.into_operand()?);
        all_gradients(&listed(self), (&value.into_operand()?, true), weights, &|request| {
            self.raw_tail_grad(true, request)
        })
    }

    /// The sum of [`entropy`](Self::entropy) over the batch, with its gradients, where the entropy has a closed form.
    fn entropy_grad(&self) -> Result<Gradient<T>> {
        all_gradients(&listed(self), (&Operand::scalar(T::zero()), false), None, &|request| {
            self.raw_entropy_grad(request)
        })
    }
}

fn listed<T: Float>(d: &impl Raw<T>) -> Parameters<'_, T> {
    parameters(d).collect()
}

pub(crate) fn tail<T: Float, D: Raw<T> + ?Sized>(d: &D, side: Side, value: &Operand<'_, T>) -> Result<ArrayD<T>> {
    collect(|target| d.raw_tail(side, value, target))
}

fn checked_quantile<T: Float>(d: &impl Raw<T>, side: Side, level: &Operand<'_, T>) -> Result<ArrayD<T>> {
    check_levels(d.raw_name(), side, level)?;
    collect(|target| d.raw_quantile(side, level, target))
}

fn sum_along<T: Float>(job: &Shape, axes: &dyn Along, add: &dyn Fn(Sink<'_, T>) -> Result<()>) -> Result<ArrayD<T>> {
    let summed = axes.mask(job)?;
    let kept: Shape = job.iter().zip(&summed).map(|(&len, &summed)| if summed { 1 } else { len }).collect();
    let remaining: Shape = job.iter().zip(&summed).filter(|(_, summed)| !**summed).map(|(&len, _)| len).collect();
    let mut sums = filled(&remaining, T::zero())?;
    add(Sink::over(&mut sums, &kept)).map(|()| sums)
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
