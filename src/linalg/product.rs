//! A matrix product that allocates nothing, and sums in one order on every machine.

use super::dot;
use crate::simd::dispatch;

/// The rows and the columns of the block of results that stays in registers.
const HEIGHT: usize = 4;
const WIDTH: usize = 16;

/// A matrix whose rows or whose columns are contiguous.
#[derive(Clone, Copy)]
pub(crate) struct Matrix<'m> {
    numbers: &'m [f64],
    pub shape: [usize; 2],
    strides: [usize; 2],
}

impl<'m> Matrix<'m> {
    /// From the start of some numbers in row-major order.
    #[inline]
    pub fn new(numbers: &'m [f64], shape: [usize; 2]) -> Self {
        Self { numbers, shape, strides: [shape[1], 1] }
    }

    #[inline]
    pub fn transposed(self) -> Self {
        Self { shape: [self.shape[1], self.shape[0]], strides: [self.strides[1], self.strides[0]], ..self }
    }

    #[inline]
    pub fn rows_from(self, first: usize) -> Self {
        Self {
            numbers: &self.numbers[first * self.strides[0]..],
            shape: [self.shape[0] - first, self.shape[1]],
            ..self
        }
    }

    /// The same matrix in row-major order, copied into memory from `allocate` if it must be.
    #[inline]
    pub fn with_contiguous_rows(self, allocate: impl FnOnce(usize) -> &'m mut [f64]) -> Self {
        if self.strides[1] == 1 || self.shape[1] == 1 {
            return self;
        }
        let room = allocate(self.shape[0] * self.shape[1]);
        for (i, row) in room.chunks_exact_mut(self.shape[1]).enumerate() {
            row.iter_mut().enumerate().for_each(|(j, slot)| *slot = self.at(i, j));
        }
        Self::new(room, self.shape)
    }

    #[inline(always)]
    fn at(self, i: usize, j: usize) -> f64 {
        self.numbers[i * self.strides[0] + j * self.strides[1]]
    }
}

/// Adds the first rows of `left · right` to `out`. `right` must be in row-major order.
#[inline]
pub(crate) fn add_product(left: Matrix<'_>, right: Matrix<'_>, out: &mut [f64]) {
    let ([inner, columns], rows) = (right.shape, out.len() / right.shape[1]);
    if columns == 1 && left.strides[1] == 1 {
        let row = |i: usize| &left.numbers[i * left.strides[0]..][..inner];
        return out.iter_mut().enumerate().for_each(|(i, sum)| *sum += dot(row(i), right.numbers));
    }
    dispatch(
        out,
        #[inline(always)]
        |out| {
            if columns == 1 {
                for (k, factor) in right.numbers[..inner].iter().enumerate() {
                    out.iter_mut()
                        .zip(&left.numbers[k * left.strides[1]..])
                        .for_each(|(sum, x)| *sum = x.mul_add(*factor, *sum));
                }
                return;
            }
            let [tall, wide] = [rows / HEIGHT * HEIGHT, columns / WIDTH * WIDTH];
            for (j, i) in (0..wide).step_by(WIDTH).flat_map(|j| (0..tall).step_by(HEIGHT).map(move |i| (j, i))) {
                let mut block = [[0.0; WIDTH]; HEIGHT];
                for k in 0..inner {
                    let row: &[f64; WIDTH] =
                        right.numbers[k * columns + j..].first_chunk().expect("the block is inside");
                    for (h, sums) in block.iter_mut().enumerate() {
                        let factor = left.at(i + h, k);
                        for w in 0..WIDTH {
                            sums[w] = factor.mul_add(row[w], sums[w]);
                        }
                    }
                }
                for (h, sums) in block.iter().enumerate() {
                    out[(i + h) * columns + j..][..WIDTH].iter_mut().zip(sums).for_each(|(slot, sum)| *slot += sum);
                }
            }
            // What the blocks leave over is summed in the same order, a few numbers of one row at a time.
            for (i, row) in out.chunks_exact_mut(columns).enumerate() {
                let mut j = if i < tall { wide } else { 0 };
                while j < columns {
                    j += match columns - j {
                        1 => add_stretch::<1>(left, right, [i, j], row),
                        2..8 => add_stretch::<2>(left, right, [i, j], row),
                        _ => add_stretch::<8>(left, right, [i, j], row),
                    };
                }
            }
        },
    );
}

/// Adds `N` numbers of row `i` of a product, from column `j` on, and gives `N`.
#[inline(always)]
fn add_stretch<const N: usize>(left: Matrix<'_>, right: Matrix<'_>, [i, j]: [usize; 2], row: &mut [f64]) -> usize {
    let mut sums = [0.0; N];
    for k in 0..right.shape[0] {
        let (factor, others) = (left.at(i, k), &right.numbers[k * right.shape[1] + j..][..N]);
        for w in 0..N {
            sums[w] = factor.mul_add(others[w], sums[w]);
        }
    }
    row[j..][..N].iter_mut().zip(sums).for_each(|(slot, sum)| *slot += sum);
    N
}
