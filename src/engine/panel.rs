//! A transposed array is read or written several rows at once, so that each cache line is fetched once.

use super::walk::{SHORT, Step, Walk};
use crate::simd::prefetch;
use std::mem::MaybeUninit;
use std::ops::{DerefMut, Range};

/// The elements that a panel aims for, which stay in the second-level cache.
pub(super) const USUAL: usize = 1 << 14;

/// The columns that move together, so that both their source and their destination stay in the cache.
const STRIP: usize = 8;

/// How many long rows a panel aims for. Each of their columns lies on a page of its own, which is slow to reach, so a deep
/// panel is a tenth quicker on a large array. It takes twice the memory.
#[derive(Clone, Copy)]
pub(crate) enum Depth {
    Shallow = 16,
    Deep = 32,
}

/// Whole rows of an array, in row-major order. `S` is its room.
pub(super) struct Panel<S> {
    along: Step,
    across: Step,
    /// The distance between rows in `values`.
    pitch: usize,
    values: S,
    pub positions: Range<usize>,
    /// The offset of the first position in the array.
    corner: isize,
}

impl<A: Copy, S: DerefMut<Target = [MaybeUninit<A>]>> Panel<S> {
    /// An empty panel in `room(len)`, with `len` at most `most`, if the array is transposed and large enough to gain.
    #[inline]
    pub fn for_walk(walk: &Walk<'_>, most: usize, depth: Depth, room: impl FnOnce(usize) -> S) -> Option<Self> {
        let [along, across @ Step { len: 4.., stride: -1 | 1 }, ..] = walk.axes[..] else { return None };
        // The padding keeps long rows off the same cache sets.
        let (pitch, stride) = (along.len + if along.len >= 256 { STRIP } else { 0 }, along.stride.unsigned_abs());
        let rows = (USUAL / pitch).clamp(depth as usize, 128).min(most / pitch).min(across.len);
        let gains = along.len >= SHORT && rows >= 3 && stride >= 8 && stride.saturating_mul(along.len) >= USUAL;
        gains.then(|| Self { along, across, pitch, values: room(rows * pitch), positions: 0..0, corner: 0 })
    }

    pub fn row_len(&self) -> usize {
        self.along.len
    }

    /// Stands for the rows from number `first`, and for none from number `end`. Its values are then stale.
    pub fn place(&mut self, walk: &mut Walk<'_>, first: usize, end: usize) {
        let (len, most) = (self.along.len, self.values.len() / self.pitch);
        let rows = most.min(self.across.len - first % self.across.len).min(end - first);
        self.positions = first * len..(first + rows) * len;
        self.corner = walk.in_one_row(first * len, len).expect("the rows are long");
    }

    /// The slots for `position` and those that follow it in memory, up to `most` in all.
    pub fn slots(&mut self, position: usize, most: usize) -> &mut [MaybeUninit<A>] {
        let (len, within) = (self.along.len, position - self.positions.start);
        let (first, count) = match self.pitch == len {
            true => (within, self.positions.end - position),
            false => (within / len * self.pitch + within % len, len - within % len),
        };
        &mut self.values[first..][..count.min(most)]
    }

    /// Calls `exchange(slot, element)` for each position, where `origin` is that of the walk's array.
    #[inline(always)]
    pub fn transfer(&mut self, origin: *const A, exchange: impl Fn(&mut MaybeUninit<A>, *const A)) {
        let Self { along, across, pitch, corner, .. } = *self;
        let rows = self.positions.len() / along.len;
        let element = |r: usize, c: usize| {
            origin.wrapping_offset(corner + r as isize * across.stride + c as isize * along.stride)
        };
        let early = rows.min(32);
        for first in (0..along.len).step_by(STRIP) {
            // The processor cannot foresee these jumps.
            for c in first + 2 * STRIP..along.len.min(first + 3 * STRIP) {
                prefetch(std::ptr::slice_from_raw_parts(element(0, c).min(element(early - 1, c)), early + 7));
            }
            for (r, line) in self.values.chunks_exact_mut(pitch).take(rows).enumerate() {
                let line = &mut line[first..along.len];
                let each = |(c, slot): (usize, &mut _)| exchange(slot, element(r, first + c));
                match line.first_chunk_mut::<STRIP>() {
                    Some(strip) => strip.iter_mut().enumerate().for_each(each),
                    None => line.iter_mut().enumerate().for_each(each),
                }
            }
        }
    }
}
