//! What a kernel sees of a job.

use super::rows::Lines;
use crate::math::Lane;
use crate::simd::Blank;

/// The terms that [`Block::across`] computes at once.
const SPAN: usize = 256;

/// Neighbouring events of a job. Where blocks are cut depends on the threads, so results must not.
pub(crate) struct Block<'b> {
    /// The position of the first event in the job.
    pub first: usize,
    /// At most [`TILE`](crate::simd::TILE).
    pub len: usize,
    pub(super) inputs: &'b [Lines<'b>],
}

impl<'b> Block<'b> {
    /// Each input's rows.
    #[inline(always)]
    pub(crate) fn lines<const N: usize>(&self) -> [Lines<'b>; N] {
        std::array::from_fn(|input| self.inputs[input])
    }

    /// One event's row of each input.
    #[inline(always)]
    pub(crate) fn rows<const N: usize>(&self, event: usize) -> [&'b [f64]; N] {
        let mut rows = [&[][..]; N];
        for (row, input) in rows.iter_mut().zip(&self.inputs[..N]) {
            *row = input.row(event);
        }
        rows
    }

    /// Fills `out` with `term` of each event's `arguments` in turn, in vector tiles that span events.
    #[inline(always)]
    pub(crate) fn across<const N: usize, const K: usize, I: Iterator<Item = [f64; K]>>(
        &self,
        mut out: &mut [f64],
        arguments: impl Fn([&'b [f64]; N]) -> I,
        term: impl Fn([Lane<f64>; K]) -> Lane<f64> + Copy,
    ) {
        let flush: &mut dyn FnMut(&[[f64; SPAN]; K], usize) = &mut |tiles, len| {
            Blank::over(out.split_off_mut(..len).expect("there is a slot for each term")).compute_long(
                tiles.each_ref().map(|tile| &tile[..]),
                #[inline(always)]
                move |row| {
                    term(std::array::from_fn(
                        #[inline(always)]
                        |k| Lane(row[k]),
                    ))
                    .0
                },
            );
        };
        let (mut tiles, mut len) = ([[0.0; SPAN]; K], 0);
        for event in 0..self.len {
            len = arguments(self.rows(event)).fold(len, |len, row| {
                (0..K).for_each(|k| tiles[k][len % SPAN] = row[k]);
                if len == SPAN - 1 {
                    flush(&tiles, SPAN);
                }
                (len + 1) % SPAN
            });
        }
        flush(&tiles, len);
    }
}
