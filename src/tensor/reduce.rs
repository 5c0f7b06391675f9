//! Sums, extremes and folds along axes.

use super::block::Block;
use super::element::{Arithmetic, greater_of, lesser_of};
use super::reduction::{Along, Reduction};
use super::sealed::Sealed;
use super::{ArrayLike, Element, Number, order, storage};
use crate::Result;
use crate::engine::try_chunks;
use crate::shape::axis_length;
use ndarray::{Array, ArrayD, ArrayRef, ArrayViewD, Axis, Dimension};

/// Reductions of any element type. The reduced axes are not in the result.
///
/// `axes` is an `Axis`, several, or `..` for all. Results do not depend on the number of threads. Floats
/// are added in `f64`, pairwise over long runs.
///
/// ```
/// use ndprob::ndarray::{Axis, array};
/// use ndprob::tensor::{Reductions, Views};
///
/// let x = array![[1_i32, 5], [3, 2]];
/// assert_eq!(x.sum_over(..)?.item()?, 11_i64);
/// assert_eq!(x.argmax_over(Axis(1))?, array![1, 0].into_dyn());
/// # Ok::<(), ndprob::Error>(())
/// ```
pub trait Reductions<A: Element, D>: Sealed {
    /// The sum, which is 0 for no elements.
    fn sum_over(&self, axes: impl Along) -> Result<ArrayD<A::Sum>>
    where
        A: Number;

    /// The product, which is 1 for no elements.
    fn product_over(&self, axes: impl Along) -> Result<ArrayD<A::Sum>>
    where
        A: Number;

    /// The sum of the squares.
    fn sum_squares_over(&self, axes: impl Along) -> Result<ArrayD<A::Sum>>
    where
        A: Number;

    /// How many elements are not 0 or `false`.
    fn count_nonzero_over(&self, axes: impl Along) -> Result<ArrayD<usize>>;

    /// The greatest element, or NaN if there is one. Reducing no elements is an error.
    fn max_over(&self, axes: impl Along) -> Result<ArrayD<A>>;

    /// The least element, or NaN if there is one. Reducing no elements is an error.
    fn min_over(&self, axes: impl Along) -> Result<ArrayD<A>>;

    /// Where [`max_over`](Self::max_over) first occurs, as a row-major position within the reduced axes.
    fn argmax_over(&self, axes: impl Along) -> Result<ArrayD<usize>>;

    /// Where [`min_over`](Self::min_over) first occurs, as a row-major position within the reduced axes.
    fn argmin_over(&self, axes: impl Along) -> Result<ArrayD<usize>>;

    /// Folds the reduced elements into `start`, in row-major order. Different results may run on different threads.
    fn fold_over<B: Copy + Send + Sync>(
        &self,
        axes: impl Along,
        start: B,
        step: impl Fn(B, A) -> B + Sync,
    ) -> Result<ArrayD<B>>;

    /// The running sums along `axis`.
    fn cumsum(&self, axis: Axis) -> Result<Array<A::Sum, D>>
    where
        A: Number;

    /// The `k` greatest elements along `axis`, greatest first, and their indices. NaN is the greatest, and ties keep
    /// their order.
    fn top_k(&self, axis: Axis, k: usize) -> Result<(Array<A, D>, Array<usize, D>)>;

    /// The `k` least elements along `axis`, least first, and their indices. With `k` the axis's length, a stable sort.
    fn bottom_k(&self, axis: Axis, k: usize) -> Result<(Array<A, D>, Array<usize, D>)>;
}

impl<A: Element, D: Dimension> Reductions<A, D> for ArrayRef<A, D> {
    fn sum_over(&self, axes: impl Along) -> Result<ArrayD<A::Sum>>
    where
        A: Number,
    {
        Reduction::new(self, axes)?.each(|block| block.sums(), A::to_sum)
    }

    fn product_over(&self, axes: impl Along) -> Result<ArrayD<A::Sum>>
    where
        A: Number,
    {
        Reduction::new(self, axes)?.each(|block| block.products(), A::to_sum)
    }

    fn sum_squares_over(&self, axes: impl Along) -> Result<ArrayD<A::Sum>>
    where
        A: Number,
    {
        Reduction::new(self, axes)?.each(|block| block.sums_of_squares(), A::to_sum)
    }

    fn count_nonzero_over(&self, axes: impl Along) -> Result<ArrayD<usize>> {
        Reduction::new(self, axes)?.run(&|block| block.nonzero_counts())
    }

    fn max_over(&self, axes: impl Along) -> Result<ArrayD<A>> {
        Reduction::new(self, axes)?.nonempty("maximum")?.run(&|block| block.maxima())
    }

    fn min_over(&self, axes: impl Along) -> Result<ArrayD<A>> {
        Reduction::new(self, axes)?.nonempty("minimum")?.run(&|block| block.minima())
    }

    fn argmax_over(&self, axes: impl Along) -> Result<ArrayD<usize>> {
        Reduction::new(self, axes)?.nonempty("maximum")?.run(&|block| block.first_rows_with(&block.maxima()))
    }

    fn argmin_over(&self, axes: impl Along) -> Result<ArrayD<usize>> {
        Reduction::new(self, axes)?.nonempty("minimum")?.run(&|block| block.first_rows_with(&block.minima()))
    }

    fn fold_over<B: Copy + Send + Sync>(
        &self,
        axes: impl Along,
        start: B,
        step: impl Fn(B, A) -> B + Sync,
    ) -> Result<ArrayD<B>> {
        Reduction::new(self, axes)?.run(&|block| block.fold_in_order(start, &step))
    }

    fn cumsum(&self, axis: Axis) -> Result<Array<A::Sum, D>>
    where
        A: Number,
    {
        running_sums(self.view().into_dyn(), axis).map(storage::ranked)
    }

    fn top_k(&self, axis: Axis, k: usize) -> Result<(Array<A, D>, Array<usize, D>)> {
        order::first_k(self, axis, k, true)
    }

    fn bottom_k(&self, axis: Axis, k: usize) -> Result<(Array<A, D>, Array<usize, D>)> {
        order::first_k(self, axis, k, false)
    }
}

/// The sum of `a · b` along `axes` of the broadcast shape, with no temporary array.
pub fn dot<A: Number>(a: impl ArrayLike<A>, b: impl ArrayLike<A>, axes: impl Along) -> Result<ArrayD<A>> {
    Reduction::of_pair(a.as_dyn_view(), b.as_dyn_view(), super::binary::products, axes)?
        .each(|block| block.sums(), A::from_total)
}

impl<A: Element> Block<'_, A> {
    pub(super) fn maxima(&self) -> Vec<A> {
        self.fold(
            A::bounds()[0],
            #[inline(always)]
            |x| x,
            greater_of,
        )
    }

    pub(super) fn minima(&self) -> Vec<A> {
        self.fold(
            A::bounds()[1],
            #[inline(always)]
            |x| x,
            lesser_of,
        )
    }

    pub(super) fn nonzero_counts(&self) -> Vec<usize> {
        self.fold(
            0,
            #[inline(always)]
            |x| usize::from(x != A::default()),
            usize::plus,
        )
    }

    /// The first row where each column holds its target or NaN.
    fn first_rows_with(&self, targets: &[A]) -> Vec<usize> {
        let mut places = self.fold_with(
            targets,
            usize::MAX,
            #[inline(always)]
            |x, target, place| if (x == target) | x.is_unordered() { place } else { usize::MAX },
            usize::min,
        );
        places.iter_mut().for_each(|place| *place = self.row_at(*place));
        places
    }
}

impl<A: Number> Block<'_, A> {
    pub(super) fn sums(&self) -> Vec<A::Total> {
        self.fold(A::Total::nought(), A::to_total, A::Total::plus)
    }

    pub(super) fn sums_of_squares(&self) -> Vec<A::Total> {
        self.fold(
            A::Total::nought(),
            #[inline(always)]
            |x| x.to_total().times(x.to_total()),
            A::Total::plus,
        )
    }

    fn products(&self) -> Vec<A::Total> {
        self.fold_in_order(A::Total::unit(), |product, x| product.times(x.to_total()))
    }
}

fn running_sums<A: Number>(array: ArrayViewD<'_, A>, axis: Axis) -> Result<ArrayD<A::Sum>> {
    let (shape, length) = (array.shape(), axis_length(array.shape(), axis)?);
    let mut result = storage::filled_vec(array.len(), A::Sum::nought())?;
    if array.is_empty() {
        return storage::shaped(shape, result);
    }
    let width: usize = shape[axis.0 + 1..].iter().product();
    let values = storage::elements(&array)?;
    try_chunks(&mut result, length * width, 1, |first, slabs| {
        let mut totals = storage::filled_vec(width, A::Total::nought())?;
        for (out, slab) in slabs.chunks_mut(length * width).zip(values[first * length * width..].chunks(length * width))
        {
            if width == 1 {
                // One total stays in a register.
                let mut total = A::Total::nought();
                for (out, x) in out.iter_mut().zip(slab) {
                    total = total.plus(x.to_total());
                    *out = A::to_sum(total);
                }
                continue;
            }
            totals.fill(A::Total::nought());
            for (out, row) in out.chunks_mut(width).zip(slab.chunks(width)) {
                for ((out, total), x) in out.iter_mut().zip(&mut totals).zip(row) {
                    *total = total.plus(x.to_total());
                    *out = A::to_sum(*total);
                }
            }
        }
        Ok(())
    })?;
    storage::shaped(shape, result)
}
