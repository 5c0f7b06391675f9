//! A matrix of data times a vector of parameters. It goes row by row, so it fuses with the likelihood that reads it.

use super::View;
use super::pull::Pull;
use super::step::Frame;
use crate::Result;
use crate::engine::filled_vec;
use crate::simd::lanes::LANES;
use crate::simd::{self, LINE, dispatch, line_start};
use std::ops::Range;

/// The rows in a strip, whose results stay in registers.
const STRIP: usize = 4 * LANES;

type Strip = [f64; STRIP];

pub(super) struct Linear {
    /// From its first cache line on, each strip lies column by column, so that a pass over the matrix is one pass over
    /// memory. The last strip is made up with zeros.
    memory: Vec<f64>,
    pub columns: usize,
}

impl Linear {
    /// From a constant matrix.
    pub fn new(matrix: &View) -> Result<Self> {
        let (rows, columns) = (matrix.shape[0], matrix.shape[1]);
        let mut memory = filled_vec(rows.next_multiple_of(STRIP) * columns + LINE / 8, 0.0)?;
        let (mut room, skipped) = (filled_vec(STRIP * columns, 0.0)?, line_start(&memory));
        let numbers = &matrix.block.as_ref().expect("the matrix is constant").numbers;
        let strips = memory[skipped..].as_chunks_mut::<STRIP>().0.chunks_exact_mut(columns);
        for (first, strip) in (0..rows).step_by(STRIP).zip(strips) {
            let own = &mut room[..STRIP.min(rows - first) * columns];
            matrix.places.copy_to(numbers, first * columns..first * columns + own.len(), own);
            for (i, row) in own.chunks_exact(columns).enumerate() {
                strip.iter_mut().zip(row).for_each(|(column, &x)| column[i] = x);
            }
        }
        Ok(Self { memory, columns })
    }

    /// The columns of the strips that hold some rows, and where those rows lie among the strips' own.
    fn strips(&self, rows: &Range<usize>) -> (&[Strip], Range<usize>) {
        let (all, first) = (self.memory[line_start(&self.memory)..].as_chunks().0, rows.start / STRIP);
        let own = &all[first * self.columns..rows.end.div_ceil(STRIP) * self.columns];
        (own, rows.start - first * STRIP..rows.end - first * STRIP)
    }

    pub fn run<'t>(&'t self, vector: &'t [f64], frame: &Frame<'_, 't>, pull: &mut Pull<'t>) -> &'t [f64] {
        let ((strips, place), arena) = (self.strips(&frame.rows), frame.arena);
        let out = arena.blank(place.end.div_ceil(STRIP)).splat([0.0; STRIP]).into_slice();
        dispatch(
            out,
            #[inline(always)]
            |out| multiply(strips, vector, out),
        );
        let (len, results) = (out.len() * STRIP, &out.as_flattened()[place.clone()]);
        *pull = frame.pull(move |upstream, inputs| {
            let mut weights = inputs.or_ones(upstream, place.len());
            if weights.len() < len {
                let padded = arena.blank(len).splat(0.0).into_slice();
                padded[place.clone()].copy_from_slice(weights);
                weights = padded;
            }
            let sums = arena.blank(self.columns).splat([0.0; LANES]).into_slice();
            dispatch(
                sums,
                #[inline(always)]
                |sums| multiply_transposed(strips, weights.as_chunks().0, sums),
            );
            inputs.add(0, arena.list(self.columns, |j| simd::sum(&sums[j])));
            Ok(())
        });
        results
    }
}

#[inline(always)]
fn multiply(strips: &[Strip], vector: &[f64], out: &mut [Strip]) {
    for (out, columns) in out.iter_mut().zip(strips.chunks_exact(vector.len())) {
        let mut sums = [0.0; STRIP];
        for (column, factor) in columns.iter().zip(vector) {
            for i in 0..STRIP {
                sums[i] = factor.mul_add(column[i], sums[i]);
            }
        }
        *out = sums;
    }
}

/// It starts with the last strip, which is still in the nearest cache.
#[inline(always)]
#[allow(clippy::needless_range_loop, reason = "the lane indexes three arrays")]
fn multiply_transposed(strips: &[Strip], weights: &[Strip], sums: &mut [[f64; LANES]]) {
    for (number, &weights) in weights.iter().enumerate().rev() {
        for (column, sums) in strips[number * sums.len()..].iter().zip(&mut *sums) {
            let mut lanes = *sums;
            for lane in 0..LANES {
                let pair = |i: usize| column[i].mul_add(weights[i], column[i + LANES] * weights[i + LANES]);
                lanes[lane] += pair(lane) + pair(lane + 2 * LANES);
            }
            // Without this the compiler would put one column in each lane, and gather their numbers.
            *std::hint::black_box(sums) = lanes;
        }
    }
}
