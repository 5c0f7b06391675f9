//! Moments, norms and the softmax family along axes.

use super::element::{greater_of, lesser_of};
use super::reduction::{Along, Block, Reduction};
use super::sealed::Sealed;
use super::{ArrayLike, binary, map, order, storage};
use crate::error::ensure;
use crate::math::{self, Lane};
use crate::{Float, Result};
use ndarray::{Array, ArrayD, ArrayRef, Dimension};

/// Reductions of floats, on the terms of [`Reductions`](super::Reductions).
///
/// ```
/// use ndprob::ndarray::{Axis, array};
/// use ndprob::tensor::{Statistics, Views};
///
/// let x = array![[1.0, 2.0], [3.0, 6.0]];
/// assert_eq!(x.mean_over(Axis(0))?, array![2.0, 4.0].into_dyn());
/// assert_eq!(x.quantile_over(.., 0.5)?.item()?, 2.5);
/// # Ok::<(), ndprob::Error>(())
/// ```
pub trait Statistics<T: Float, D>: Sealed {
    /// The mean, which is NaN for no elements.
    fn mean_over(&self, axes: impl Along) -> Result<ArrayD<T>>;

    /// The sum of squared deviations from the mean, divided by `max(n − ddof, 0)`.
    fn var_over(&self, axes: impl Along, ddof: usize) -> Result<ArrayD<T>>;

    /// The square root of [`var_over`](Self::var_over).
    fn std_over(&self, axes: impl Along, ddof: usize) -> Result<ArrayD<T>>;

    /// `(Σ |x|^p)^(1/p)`, without overflow on the way. For `p` of 0, ∞ and −∞ it is the number of elements that are not 0,
    /// the greatest size and the least.
    fn norm_over(&self, axes: impl Along, p: f64) -> Result<ArrayD<T>>;

    /// Quantiles by linear interpolation, with the axes of `levels` first. They are NaN where an element is. Reducing no
    /// elements is an error.
    fn quantile_over(&self, axes: impl Along, levels: impl ArrayLike<f64>) -> Result<ArrayD<T>>;

    /// `ln Σ exp x`, without overflow. It is −∞ for no elements.
    fn logsumexp(&self, axes: impl Along) -> Result<ArrayD<T>>;

    /// `exp x / Σ exp x`. As in SciPy, it is NaN where the greatest element is not finite.
    fn softmax(&self, axes: impl Along) -> Result<Array<T, D>>;

    /// The logarithm of [`softmax`](Self::softmax), accurate at both ends.
    fn log_softmax(&self, axes: impl Along) -> Result<Array<T, D>>;
}

impl<T: Float, D: Dimension> Statistics<T, D> for ArrayRef<T, D> {
    fn mean_over(&self, axes: impl Along) -> Result<ArrayD<T>> {
        Reduction::new(self, axes)?.each(|block| block.means(), T::narrow)
    }

    fn var_over(&self, axes: impl Along, ddof: usize) -> Result<ArrayD<T>> {
        Reduction::new(self, axes)?.each(|block| block.variances(ddof), T::narrow)
    }

    fn std_over(&self, axes: impl Along, ddof: usize) -> Result<ArrayD<T>> {
        Reduction::new(self, axes)?.each(|block| block.variances(ddof), |variance| T::narrow(variance.sqrt()))
    }

    fn norm_over(&self, axes: impl Along, p: f64) -> Result<ArrayD<T>> {
        norms(Reduction::new(self, axes)?, p)
    }

    fn quantile_over(&self, axes: impl Along, levels: impl ArrayLike<f64>) -> Result<ArrayD<T>> {
        order::quantiles(self.view().into_dyn(), &axes.mask(self.shape())?, levels.as_dyn_view())
    }

    fn logsumexp(&self, axes: impl Along) -> Result<ArrayD<T>> {
        Reduction::new(self, axes)?.each(
            |block| block.exponential_sums(),
            |(peak, rest)| match peak.is_finite() {
                true => T::narrow(peak.widen() + math::ln_1p(rest)),
                false => peak,
            },
        )
    }

    fn softmax(&self, axes: impl Along) -> Result<Array<T, D>> {
        normalise(Reduction::new(self, axes)?, self.as_dyn_view(), false).map(storage::ranked)
    }

    fn log_softmax(&self, axes: impl Along) -> Result<Array<T, D>> {
        normalise(Reduction::new(self, axes)?, self.as_dyn_view(), true).map(storage::ranked)
    }
}

/// The `p`-norm of `a − b` along `axes` of the broadcast shape, with no temporary array.
pub fn distance<T: Float>(a: impl ArrayLike<T>, b: impl ArrayLike<T>, axes: impl Along, p: f64) -> Result<ArrayD<T>> {
    norms(Reduction::of_pair(a.as_dyn_view(), b.as_dyn_view(), binary::differences, axes)?, p)
}

fn norms<T: Float>(reduction: Reduction<'_, T>, p: f64) -> Result<ArrayD<T>> {
    ensure!(!p.is_nan(), InvalidValue, "the order of a norm is NaN");
    let reduction = if p == f64::NEG_INFINITY { reduction.nonempty("minimum")? } else { reduction };
    reduction.each(|block| block.norms(p), T::narrow)
}

fn normalise<T: Float>(reduction: Reduction<'_, T>, x: ndarray::ArrayViewD<'_, T>, in_logs: bool) -> Result<ArrayD<T>> {
    if x.is_empty() {
        return storage::shaped(x.shape(), Vec::new());
    }
    // Room comes first, so that a stretched input too large to write out fails before it is read.
    drop(storage::reserve::<T>(x.len())?);
    let summary = |(peak, rest): (T, f64)| match (peak.is_finite(), in_logs) {
        (false, _) => [peak, T::nan()],
        (true, true) => [peak, T::narrow(math::ln_1p(rest))],
        (true, false) => [peak, T::narrow(1.0 / (1.0 + rest))],
    };
    let summaries = reduction.keeping_axes().each(|block| block.exponential_sums(), summary)?;
    let part =
        |which: usize| crate::engine::map([crate::engine::Input::new(&summaries)], 1, move |[summary]| summary[which]);
    let (peaks, scales) = (part(0)?, part(1)?);
    if in_logs {
        map::map3(
            x,
            peaks,
            scales,
            #[inline(always)]
            |x: T, peak: T, log_sum: T| (x - peak) - log_sum,
        )
    } else {
        map::map3(
            x,
            peaks,
            scales,
            #[inline(always)]
            |x: T, peak: T, scale: T| math::exp(Lane(x - peak)).0 * scale,
        )
    }
}

#[inline(always)]
fn add(a: f64, b: f64) -> f64 {
    a + b
}

impl<T: Float> Block<'_, T> {
    fn means(&self) -> Vec<f64> {
        self.sums().into_iter().map(|sum| sum / self.rows() as f64).collect()
    }

    fn variances(&self, ddof: usize) -> Vec<f64> {
        let sums = self.fold_with(
            &self.means(),
            0.0,
            #[inline(always)]
            |x, mean, _| math::square(x.widen() - mean),
            add,
        );
        sums.into_iter().map(|sum| sum / self.rows().saturating_sub(ddof) as f64).collect()
    }

    fn norms(&self, p: f64) -> Vec<f64> {
        if p == 0.0 {
            return self.nonzero_counts().into_iter().map(|count| count as f64).collect();
        }
        if p == 1.0 {
            return self.fold(0.0, size, add);
        }
        if p != 2.0 {
            return self.scaled_norms(p);
        }
        // Outside this range a square may have overflowed, or underflowed and mattered.
        let is_safe = |sum: &f64| T::SINGLE || (1e-280..f64::INFINITY).contains(sum);
        let mut sums = self.sums_of_squares();
        let scaled = if sums.iter().all(is_safe) { Vec::new() } else { self.scaled_norms(p) };
        sums.iter_mut()
            .enumerate()
            .for_each(|(column, sum)| *sum = if is_safe(sum) { sum.sqrt() } else { scaled[column] });
        sums
    }

    /// Norms in units of the size that dominates them.
    fn scaled_norms(&self, p: f64) -> Vec<f64> {
        let units = if p > 0.0 { self.fold(0.0, size, greater_of) } else { self.fold(f64::INFINITY, size, lesser_of) };
        if p.is_infinite() {
            return units;
        }
        let sums = self.fold_with(
            &units,
            0.0,
            #[inline(always)]
            |x, unit, _| math::pow(Lane(size(x) / unit), Lane(p)).0,
            add,
        );
        let norm = |(unit, sum): (f64, f64)| {
            if unit > 0.0 && unit.is_finite() { unit * libm::pow(sum, 1.0 / p) } else { unit }
        };
        units.into_iter().zip(sums).map(norm).collect()
    }

    /// `(peak, rest)` with `Σ exp x = exp(peak) · (1 + rest)`. Keeping the 1 apart keeps a tiny rest.
    fn exponential_sums(&self) -> Vec<(T, f64)> {
        let peaks = self.maxima();
        let sums = self.fold_with(
            &peaks,
            [0.0; 2],
            #[inline(always)]
            |x, peak, _| if x == peak { [1.0, 0.0] } else { [0.0, math::exp(Lane(x - peak)).0.widen()] },
            #[inline(always)]
            |a, b| [a[0] + b[0], a[1] + b[1]],
        );
        peaks.into_iter().zip(sums).map(|(peak, [ties, below])| (peak, (ties - 1.0) + below)).collect()
    }
}

#[inline(always)]
fn size<T: Float>(x: T) -> f64 {
    x.widen().abs()
}
