//! A matrix of data times a vector of parameters. It goes row by row, so it fuses with the likelihood that reads it.

use super::View;
use super::step::{Frame, Outcome};
use crate::Result;
use crate::engine::filled_vec;
use crate::simd::{TILE, dispatch};

/// How many columns are taken at a time.
const GROUP: usize = 4;
/// How many partial sums of each run side by side.
const LANES: usize = 8;

pub(super) struct Linear {
    /// Each panel of a tile's rows lies column by column, so that a pass over the matrix is one pass over memory.
    panels: Vec<f64>,
    rows: usize,
    pub columns: usize,
}

impl Linear {
    /// From a constant matrix.
    pub fn new(matrix: &View) -> Result<Self> {
        let (rows, columns) = (matrix.shape[0], matrix.shape[1]);
        let (mut panels, mut room) = (filled_vec(rows * columns, 0.0)?, filled_vec(rows.min(TILE) * columns, 0.0)?);
        let numbers = &matrix.block.as_ref().expect("the matrix is constant").numbers;
        for (first, panel) in (0..).step_by(TILE * columns).zip(panels.chunks_mut(TILE * columns)) {
            matrix.places.copy_to(numbers, first..first + panel.len(), &mut room);
            for (j, column) in panel.chunks_exact_mut(panel.len() / columns).enumerate() {
                column.iter_mut().zip(room[j..].iter().step_by(columns)).for_each(|(slot, &x)| *slot = x);
            }
        }
        Ok(Self { panels, rows, columns })
    }

    /// Calls `body` for each group of columns, with its first one's number and the rows from `first` on. A last group is
    /// made up with repeats. It is also told how many rows came before these.
    #[inline(always)]
    fn for_groups(&self, first: usize, len: usize, mut body: impl FnMut(usize, usize, [&[f64]; GROUP])) {
        let mut done = 0;
        while done < len {
            let (top, skipped) = ((first + done) / TILE * TILE, (first + done) % TILE);
            let (panel, height) = (&self.panels[top * self.columns..], TILE.min(self.rows - top));
            let count = (len - done).min(height - skipped);
            for j in (0..self.columns).step_by(GROUP) {
                let column = |k: usize| &panel[(j + k).min(self.columns - 1) * height + skipped..][..count];
                body(j, done, [column(0), column(1), column(2), column(3)]);
            }
            done += count;
        }
    }

    pub fn run<'t>(&'t self, vector: &'t [f64], frame: &Frame<'_, 't>) -> Outcome<'t> {
        let (first, len) = (frame.rows.start, frame.rows.len());
        let out = frame.arena.blank(len).splat(0.0).into_slice();
        dispatch(
            out,
            #[inline(always)]
            |out| {
                self.for_groups(
                    first,
                    len,
                    #[inline(always)]
                    |j, done, [a, b, c, d]| {
                        let factor = |k: usize| vector.get(j + k).copied().unwrap_or(0.0);
                        let ([p, q, r, s], out) =
                            ([factor(0), factor(1), factor(2), factor(3)], &mut out[done..][..a.len()]);
                        for i in 0..out.len() {
                            out[i] = s.mul_add(d[i], r.mul_add(c[i], q.mul_add(b[i], p.mul_add(a[i], out[i]))));
                        }
                    },
                );
            },
        );
        let pull = frame.pull(move |upstream, inputs| {
            let upstream = inputs.or_ones(upstream, len);
            let sums = inputs.arena.blank(self.columns.next_multiple_of(GROUP)).splat([0.0; LANES]).into_slice();
            dispatch(
                sums,
                #[inline(always)]
                |sums| {
                    self.for_groups(
                        first,
                        len,
                        #[inline(always)]
                        |j, done, columns| {
                            let sums = sums[j..].first_chunk_mut().expect("the room is whole groups");
                            add_dots(sums, &upstream[done..][..columns[0].len()], columns);
                        },
                    );
                },
            );
            inputs.add(0, inputs.arena.list(self.columns, |j| crate::simd::sum(&sums[j])));
            Ok(())
        });
        (out, pull)
    }
}

#[inline(always)]
fn add_dots(sums: &mut [[f64; LANES]; GROUP], weights: &[f64], columns: [&[f64]; GROUP]) {
    let ((chunks, rest), mut lanes) = (weights.as_chunks::<LANES>(), *sums);
    let whole = |k: usize| &columns[k].as_chunks::<LANES>().0[..chunks.len()];
    let whole = [whole(0), whole(1), whole(2), whole(3)];
    for (i, weights) in chunks.iter().enumerate() {
        for k in 0..GROUP {
            for lane in 0..LANES {
                lanes[k][lane] = whole[k][i][lane].mul_add(weights[lane], lanes[k][lane]);
            }
        }
    }
    *sums = lanes;
    for (sums, column) in sums.iter_mut().zip(columns) {
        sums.iter_mut()
            .zip(rest)
            .zip(&column[chunks.len() * LANES..])
            .for_each(|((sum, weight), x)| *sum += x * weight);
    }
}
