//! Convolution and cross-correlation in two dimensions.

use super::{ArrayLike, Number, storage};
use crate::engine::try_chunks;
use crate::error::ensure;
use crate::{Result, Shape, simd};
use ndarray::{ArrayD, ArrayView2, ArrayViewD, s};

/// Which placements of the kernel a convolution keeps.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ConvolutionMode {
    /// Those wholly inside the image: `n − k + 1` on each axis. The kernel must fit.
    Valid,
    /// All that touch the image: `n + k − 1` on each axis.
    Full,
}

/// Convolves each image of `[…, rows, columns]` with a matrix, by direct summation.
pub fn convolve2d<A: Number>(
    images: impl ArrayLike<A>,
    kernel: impl ArrayLike<A>,
    mode: ConvolutionMode,
) -> Result<ArrayD<A>> {
    correlate(images.as_dyn_view(), checked_kernel(kernel.as_dyn_view())?.slice(s![..;-1, ..;-1]), mode)
}

/// Cross-correlates each image of `[…, rows, columns]` with a matrix: [`convolve2d`] without reversing the kernel.
pub fn correlate2d<A: Number>(
    images: impl ArrayLike<A>,
    kernel: impl ArrayLike<A>,
    mode: ConvolutionMode,
) -> Result<ArrayD<A>> {
    correlate(images.as_dyn_view(), checked_kernel(kernel.as_dyn_view())?, mode)
}

fn checked_kernel<A>(kernel: ArrayViewD<'_, A>) -> Result<ArrayView2<'_, A>> {
    let shape = kernel.shape();
    ensure!(
        shape.len() == 2 && !kernel.is_empty(),
        Shape,
        "a kernel must be a matrix with elements, not of shape {shape:?}"
    );
    Ok(storage::ranked(kernel))
}

fn correlate<A: Number>(
    images: ArrayViewD<'_, A>,
    kernel: ArrayView2<'_, A>,
    mode: ConvolutionMode,
) -> Result<ArrayD<A>> {
    let &[ref batch @ .., height, width] = images.shape() else {
        return Err(crate::error::error!(Shape, "an image needs two axes, but the shape is {:?}", images.shape()));
    };
    let (tall, wide) = kernel.dim();
    let (above, before, rows, columns) = match mode {
        ConvolutionMode::Full => (tall - 1, wide - 1, height + tall - 1, width + wide - 1),
        ConvolutionMode::Valid => {
            ensure!(
                tall <= height && wide <= width,
                Shape,
                "a kernel of shape {:?} does not fit images of shape {:?}",
                kernel.shape(),
                images.shape()
            );
            (0, 0, height - tall + 1, width - wide + 1)
        }
    };
    let shape = Shape::joined(&[batch, &[rows, columns]]);
    let mut result = storage::filled_vec(shape.size()?, A::nought())?;
    if images.is_empty() {
        return storage::shaped(&shape, result);
    }
    let pixels = storage::elements(&images)?;
    let add_row = |(position, out): (usize, &mut [A])| {
        let (image, row) = (position / rows, position % rows);
        for i in above.saturating_sub(row)..tall.min(height + above - row) {
            let source = &pixels[(image * height + row + i - above) * width..][..width];
            simd::dispatch(
                out,
                #[inline(always)]
                |out| {
                    for (j, &weight) in kernel.row(i).iter().enumerate() {
                        for (sum, &pixel) in
                            out[before.saturating_sub(j)..].iter_mut().zip(&source[j.saturating_sub(before)..])
                        {
                            *sum = sum.plus(weight.times(pixel));
                        }
                    }
                },
            );
        }
    };
    try_chunks(&mut result, columns, kernel.len(), |first, run| {
        (first..).zip(run.chunks_mut(columns)).for_each(add_row);
        Ok(())
    })?;
    storage::shaped(&shape, result)
}
