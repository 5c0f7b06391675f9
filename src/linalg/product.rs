//! A matrix product that allocates nothing, and sums in one order on every machine.

use super::{add_scaled, dot};
use crate::simd::{dispatch, dispatch_knowing, prefetch};
use std::ops::Range;

/// The rows of the block of results that stays in registers.
const HEIGHT: usize = 4;
/// The rows of results that take turns at some columns of the right matrix while those are in the cache.
const GROUP: usize = 8 * HEIGHT;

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

    /// Some of the rows and columns.
    #[inline]
    pub(super) fn part(self, rows: Range<usize>, columns: Range<usize>) -> Self {
        let numbers = &self.numbers[rows.start * self.strides[0] + columns.start * self.strides[1]..];
        Self { numbers, shape: [rows.len(), columns.len()], ..self }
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
    pub(super) fn at(self, i: usize, j: usize) -> f64 {
        self.numbers[i * self.strides[0] + j * self.strides[1]]
    }
}

/// Adds the first rows of `left · right` to `out`. `right` must be in row-major order.
#[inline]
pub(crate) fn add_product(left: Matrix<'_>, right: Matrix<'_>, out: &mut [f64]) {
    let ([inner, columns], rows) = (right.shape, out.len() / right.shape[1]);
    if columns > 1 && inner == 1 {
        return out
            .chunks_exact_mut(columns)
            .enumerate()
            .for_each(|(i, row)| add_scaled(row, left.at(i, 0), right.numbers));
    }
    if columns > 1 {
        return Update::new(1.0, Matrix { shape: [rows, inner], ..left }, right).add_to(out, columns);
    }
    if left.strides[1] == 1 {
        let row = |i: usize| &left.numbers[i * left.strides[0]..][..inner];
        return out.iter_mut().enumerate().for_each(|(i, sum)| *sum += dot(row(i), right.numbers));
    }
    dispatch(
        out,
        #[inline(always)]
        |out| {
            for (k, factor) in right.numbers[..inner].iter().enumerate() {
                out.iter_mut()
                    .zip(&left.numbers[k * left.strides[1]..])
                    .for_each(|(sum, x)| *sum = x.mul_add(*factor, *sum));
            }
        },
    );
}

/// `scale · left · right`, to be added to a matrix or to a part of one. The rows of `right` must be contiguous.
#[derive(Clone, Copy)]
pub(super) struct Update<'m> {
    scale: f64,
    left: Matrix<'m>,
    right: Matrix<'m>,
    is_lower: bool,
}

impl<'m> Update<'m> {
    #[inline]
    pub fn new(scale: f64, left: Matrix<'m>, right: Matrix<'m>) -> Self {
        Self { scale, left, right, is_lower: false }
    }

    /// Only the lower triangle of it.
    #[inline]
    pub fn lower(self) -> Self {
        Self { is_lower: true, ..self }
    }

    /// Adds it to the rows that start `pitch` apart in `out`.
    ///
    /// Each number takes its terms from left to right, so the shape of the blocks changes no bits.
    #[inline]
    pub fn add_to(self, out: &mut [f64], pitch: usize) {
        dispatch_knowing(
            out,
            #[inline(always)]
            move |out, running| {
                for first in (0..self.left.shape[0]).step_by(GROUP) {
                    let rows = first..self.left.shape[0].min(first + GROUP);
                    let (mut j, end) = (0, if self.is_lower { rows.end } else { self.right.shape[1] });
                    while j < end {
                        // The widest block fills half the registers.
                        j += match end - j {
                            32.. if running.is_avx512() => self.add_strip::<32>(rows.clone(), j, out, pitch),
                            8.. => self.add_strip::<8>(rows.clone(), j, out, pitch),
                            4.. => self.add_strip::<4>(rows.clone(), j, out, pitch),
                            2.. => self.add_strip::<2>(rows.clone(), j, out, pitch),
                            _ => self.add_strip::<1>(rows.clone(), j, out, pitch),
                        };
                    }
                }
            },
        );
    }

    /// Adds `WIDTH` numbers of each of the `rows`, from column `j` on, and gives `WIDTH`.
    #[inline(always)]
    fn add_strip<const WIDTH: usize>(self, mut rows: Range<usize>, j: usize, out: &mut [f64], pitch: usize) -> usize {
        while rows.len() >= HEIGHT {
            self.add_block::<HEIGHT, WIDTH>([rows.start, j], out, pitch);
            rows.start += HEIGHT;
        }
        for i in rows {
            self.add_block::<1, WIDTH>([i, j], out, pitch);
        }
        WIDTH
    }

    #[inline(always)]
    fn add_block<const ROWS: usize, const WIDTH: usize>(self, [i, j]: [usize; 2], out: &mut [f64], pitch: usize) {
        let Self { scale, left, right, is_lower } = self;
        let Some(last) = right.shape[0].checked_sub(1) else { return };
        // Rows of one length share a bounds check.
        let mut factors = [&[][..]; ROWS];
        for (r, own) in factors.iter_mut().enumerate() {
            *own = &left.numbers[(i + r) * left.strides[0]..][..last * left.strides[1] + 1];
            prefetch(std::ptr::slice_from_raw_parts(out.as_ptr().wrapping_add((i + r) * pitch + j), WIDTH));
        }
        let mut block = [[0.0; WIDTH]; ROWS];
        for k in 0..last + 1 {
            let row: &[f64; WIDTH] = right.numbers[k * right.strides[0] + j..].first_chunk().expect("it is inside");
            for r in 0..ROWS {
                let factor = factors[r][k * left.strides[1]];
                for w in 0..WIDTH {
                    block[r][w] = factor.mul_add(row[w], block[r][w]);
                }
            }
        }
        for (r, sums) in block.into_iter().enumerate() {
            let len = if is_lower { (i + r + 1).saturating_sub(j).min(WIDTH) } else { WIDTH };
            let slots = &mut out[(i + r) * pitch + j..][..len];
            match slots.first_chunk_mut::<WIDTH>() {
                Some(all) => (0..WIDTH).for_each(|w| all[w] += scale * sums[w]),
                None => add_scaled(slots, scale, &sums),
            }
        }
    }
}
