//! Moments, norms and the softmax family along axes.

use super::block::Block;
use super::element::{greater_of, lesser_of};
use super::reduction::{Along, Reduction};
use super::sealed::Sealed;
use super::{ArrayLike, InPlace, binary, map, order, storage};
use crate::engine::{self, Input};
use crate::error::ensure;
use crate::math::{self, Lane};
use crate::{Float, Result};
use ndarray::{Array, ArrayD, ArrayRef, ArrayViewD, Dimension};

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
        // Far from 0 the peak hides the rounding of a small rest.
        Reduction::new(self, axes)?.each(
            |block| block.log_sums(T::one()),
            |(peak, log_sum)| {
                if peak.is_finite() { T::narrow(peak.widen() + log_sum) } else { peak }
            },
        )
    }

    fn softmax(&self, axes: impl Along) -> Result<Array<T, D>> {
        softmax(self.as_dyn_view(), &axes.mask(self.shape())?).map(storage::ranked)
    }

    fn log_softmax(&self, axes: impl Along) -> Result<Array<T, D>> {
        log_softmax(self.as_dyn_view(), &axes.mask(self.shape())?).map(storage::ranked)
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

fn softmax<T: Float>(x: ArrayViewD<'_, T>, reduced: &[bool]) -> Result<ArrayD<T>> {
    if !has_work(&x)? {
        return storage::shaped(x.shape(), Vec::new());
    }
    let peaks = Reduction::keeping_axes(x.view(), reduced).run(&|block| block.maxima())?;
    let mut terms = engine::collect(|target| {
        engine::map_tiles([Some(Input::new(&x)), Some(Input::new(&peaks))], x.shape(), 2, target, &|tiles, out| {
            out.compute_long(
                tiles,
                #[inline(always)]
                |[x, peak]| math::exp(Lane(x - peak)).0,
            )
        })
    })?;
    let scales =
        Reduction::keeping_axes(terms.view(), reduced).each(|block| block.sums(), |sum| T::narrow(1.0 / sum))?;
    terms.mul_inplace(scales)?;
    Ok(terms)
}

fn log_softmax<T: Float>(x: ArrayViewD<'_, T>, reduced: &[bool]) -> Result<ArrayD<T>> {
    if !has_work(&x)? {
        return storage::shaped(x.shape(), Vec::new());
    }
    let shifts = Reduction::keeping_axes(x.view(), reduced).each(
        |block| block.log_sums(T::infinity()),
        |(peak, log_sum)| [peak, if peak.is_finite() { T::narrow(log_sum) } else { T::nan() }],
    )?;
    let part = |which: usize| engine::map([Input::new(&shifts)], 1, move |[shift]| shift[which]);
    map::map3(
        x,
        part(0)?,
        part(1)?,
        #[inline(always)]
        |x: T, peak: T, log_sum: T| (x - peak) - log_sum,
    )
}

/// Whether `x` has elements. A stretched array that is too large to write out fails here, before it is read.
fn has_work<T>(x: &ArrayViewD<'_, T>) -> Result<bool> {
    storage::reserve::<T>(x.len()).map(|_| !x.is_empty())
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

    /// The peak of each column, and `ln Σ exp(x − peak)`. Where the peak's size is below `limit`, that keeps its relative
    /// accuracy near 0.
    fn log_sums(&self, limit: T) -> Vec<(T, f64)> {
        let peaks = self.maxima();
        let sums_with = |at_peak: T| {
            self.fold_with(
                &peaks,
                0.0,
                #[inline(always)]
                move |x, peak, _| {
                    let term = math::exp(Lane(x - peak)).0;
                    if x == peak { at_peak } else { term }.widen()
                },
                add,
            )
        };
        let sums = sums_with(T::one());
        // A lone peak's term of 1 rounds away the digits of a small rest, so that is summed again without it.
        let is_lone = |column: usize| sums[column] < 1.125 && peaks[column].abs() < limit;
        let rests = if (0..sums.len()).any(is_lone) { sums_with(T::zero()) } else { Vec::new() };
        let rest = |column| if is_lone(column) { rests[column] } else { sums[column] - 1.0 };
        (0..sums.len()).map(|column| (peaks[column], math::ln_1p(rest(column)))).collect()
    }
}

#[inline(always)]
fn size<T: Float>(x: T) -> f64 {
    x.widen().abs()
}
