//! Reading strided arrays a tile at a time.

use super::input::{Gather, Input};
use super::walk::{Spacing, Step, Table, Walk};
use crate::simd::{Buffer, TILE, prefetch};
use std::mem::MaybeUninit;
use std::ops::Range;

/// Stack room for one [`Reader`].
pub(crate) struct Scratch<A> {
    buffer: Buffer<A>,
    table: Table,
}

impl<A: Copy> Scratch<A> {
    #[inline(always)]
    pub(crate) const fn new() -> Self {
        Self { buffer: Buffer::new(), table: Table::uninit() }
    }
}

/// Reads an input as if it had been stretched to the job's shape and laid out in row-major order.
pub(crate) struct Reader<'r, A> {
    input: Input<'r, A>,
    walk: Walk<'r>,
    room: &'r mut [MaybeUninit<A>],
    /// The position that reads will not pass.
    end: usize,
    mode: Mode<A>,
}

enum Mode<A> {
    Direct,
    /// A constant or a short repeating pattern, of which the first `ready` positions are in the buffer.
    Repeating {
        period: usize,
        ready: usize,
    },
    /// A long stretched last axis. The buffer is full of the one value at `positions`.
    Stretched {
        positions: Range<usize>,
    },
    /// A transposed array, read several rows at once so that each cache line is fetched once.
    Panel {
        values: Vec<A>,
        positions: Range<usize>,
    },
}

/// The least length of an axis that can hold two tiles.
const LONG: usize = 2 * TILE;

/// The rows in a panel: two cache lines of `f64`.
const PANEL_ROWS: usize = 16;

impl<'r, A: Copy> Reader<'r, A> {
    /// A reader for positions before `end`. `input` must stretch to `job`, and `job` must not be empty.
    pub(crate) fn new(input: Input<'r, A>, job: &[usize], end: usize, scratch: &'r mut Scratch<A>) -> Self {
        assert!(!job.contains(&0));
        let walk = Walk::new(input.shape, input.strides, job, &mut scratch.table);
        let period = walk.period();
        let mode = match walk.axes[..] {
            _ if period <= Buffer::<A>::CAPACITY - TILE && (period < end || period == 1) => {
                Mode::Repeating { period, ready: 0 }
            }
            [Step { len: 256..=16384, stride }, Step { len: 4.., stride: -1 | 1 }, ..]
                if stride.abs() >= 64 && input.converter.is_none() =>
            {
                Mode::Panel { values: Vec::new(), positions: 0..0 }
            }
            [Step { len: LONG.., stride: 0 }, ..] => Mode::Stretched { positions: 0..0 },
            _ => Mode::Direct,
        };
        Self { input, walk, room: scratch.buffer.room(), end, mode }
    }

    /// The `len` elements from position `start`, where `len` is at most [`TILE`].
    pub(crate) fn read(&mut self, start: usize, len: usize) -> &[A] {
        assert!(len <= TILE);
        let range = match self.mode {
            Mode::Direct => match self.walk.contiguous(start, len).filter(|_| self.input.converter.is_none()) {
                Some(offset) => {
                    // SAFETY: the walk gives offsets of elements only, and these are adjacent and of type `A`.
                    return unsafe { std::slice::from_raw_parts(self.input.origin.cast::<A>().offset(offset), len) };
                }
                None => self.gather(start, len),
            },
            Mode::Repeating { period, ready } => {
                let phase = if period == 1 { 0 } else { start % period };
                if phase + len > ready {
                    self.mode = Mode::Repeating { period, ready: self.gather(0, period - 1 + len).end };
                }
                phase..phase + len
            }
            Mode::Stretched { ref positions } if positions.start <= start && start + len <= positions.end => 0..len,
            Mode::Stretched { .. } => {
                let row = self.walk.row_at(start);
                let is_full = len == TILE && start + len <= row.end;
                self.mode = Mode::Stretched { positions: if is_full { start..row.end } else { 0..0 } };
                if is_full {
                    // SAFETY: the walk gives the offset of an element.
                    unsafe {
                        self.input.gather().0(self.input.origin, row.offset, Spacing::Even(0), &mut self.room[..len])
                    };
                    0..len
                } else {
                    self.gather(start, len)
                }
            }
            Mode::Panel { .. } => return self.read_panel(start, len),
        };
        // SAFETY: `gather` wrote this range, now or for an earlier tile with the same values.
        unsafe { &*(std::ptr::from_ref(&self.room[range]) as *const [A]) }
    }

    fn gather(&mut self, start: usize, len: usize) -> Range<usize> {
        let (Gather(gather), origin, out) = (self.input.gather(), self.input.origin, &mut self.room[..len]);
        // SAFETY: the walk gives offsets of elements only, wrapping round past the last position.
        self.walk.runs(start, len, |part, offset, spacing| unsafe { gather(origin, offset, spacing, &mut out[part]) });
        0..len
    }

    fn read_panel(&mut self, start: usize, len: usize) -> &[A] {
        let (walk, origin, end) = (&self.walk, self.input.origin.cast::<A>(), self.end);
        let (Mode::Panel { values, positions }, [column, row, ..]) = (&mut self.mode, &walk.axes[..]) else {
            unreachable!("only a panel reader calls this")
        };
        // The padding keeps the rows of the panel off the same cache sets.
        let pitch = column.len + 8;
        let (mut done, mut whole) = (0, None);
        while done < len {
            let position = start + done;
            if !positions.contains(&position) {
                let first = position / column.len;
                let rows = PANEL_ROWS
                    .min(row.len - first % row.len)
                    .min(end.div_ceil(column.len).saturating_sub(first))
                    .max(1);
                let corner = walk.offset(first * column.len);
                // SAFETY: `r` and `c` stay inside the two innermost axes, from a row's first element.
                let at = |r: usize, c: usize| unsafe {
                    *origin.offset(corner + r as isize * row.stride + c as isize * column.stride)
                };
                values.resize(values.len().max(rows * pitch), at(0, 0));
                // Squares small enough that both their source and their destination stay in the cache.
                for first in (0..column.len).step_by(8) {
                    // The processor cannot foresee these jumps.
                    for c in first + 16..column.len.min(first + 24) {
                        let ends = [0, rows - 1].map(|r| corner + r as isize * row.stride + c as isize * column.stride);
                        let lowest = origin.wrapping_offset(ends[0].min(ends[1]));
                        prefetch(std::ptr::slice_from_raw_parts(lowest, rows + 7));
                    }
                    for (r, line) in values.chunks_exact_mut(pitch).take(rows).enumerate() {
                        if first + 8 <= column.len {
                            line[first..first + 8]
                                .copy_from_slice(&std::array::from_fn::<_, 8, _>(|c| at(r, first + c)));
                        } else {
                            (first..column.len).for_each(|c| line[c] = at(r, c));
                        }
                    }
                }
                *positions = first * column.len..(first + rows) * column.len;
            }
            let (r, c) = ((position - positions.start) / column.len, position % column.len);
            let count = (column.len - c).min(len - done);
            if count == len {
                whole = Some(r * pitch + c);
                break;
            }
            for (slot, &value) in self.room[done..done + count].iter_mut().zip(&values[r * pitch + c..]) {
                slot.write(value);
            }
            done += count;
        }
        if let Some(first) = whole {
            return &values[first..first + len];
        }
        // SAFETY: the loop wrote the first `len` elements.
        unsafe { &*(std::ptr::from_ref(&self.room[..len]) as *const [A]) }
    }
}

type TileBody<'b, A, const N: usize> = dyn FnMut(Range<usize>, [&[A]; N]) + 'b;

/// Calls `body(positions, tiles)` for tiles that cover `range` of `job`. An absent input gives empty tiles.
///
/// Tiles end where `position + phase` is a multiple of [`TILE`].
pub(crate) fn for_tiles<A: Copy, const N: usize>(
    inputs: [Option<Input<'_, A>>; N],
    job: &[usize],
    range: Range<usize>,
    phase: usize,
    body: &mut TileBody<'_, A, N>,
) {
    if range.is_empty() {
        return;
    }
    let size = job.iter().product();
    let (mut rows, mut are_rows) = ([&[][..]; N], true);
    for (row, input) in rows.iter_mut().zip(&inputs) {
        *row = input.and_then(|input| input.as_slice()).filter(|values| values.len() == size).unwrap_or_default();
        are_rows &= input.is_none() || !row.is_empty();
    }
    let mut walk = |readers: &mut [Option<Reader<'_, A>>]| {
        let mut start = range.start;
        while start < range.end {
            let len = (TILE - start.wrapping_add(phase) % TILE).min(range.end - start);
            let mut tiles = [&[][..]; N];
            for (tile, row) in tiles.iter_mut().zip(&rows) {
                *tile = row.get(start..start + len).unwrap_or_default();
            }
            for (tile, reader) in tiles.iter_mut().zip(&mut *readers) {
                if let Some(reader) = reader {
                    *tile = reader.read(start, len);
                }
            }
            body(start..start + len, tiles);
            start += len;
        }
    };
    // An input that is already a row of the whole job needs no reader, which is most of a small call's cost.
    if are_rows {
        return walk(&mut []);
    }
    let (mut scratch, mut readers) = ([const { Scratch::new() }; N], [const { None }; N]);
    for (((reader, row), input), scratch) in readers.iter_mut().zip(&rows).zip(&inputs).zip(&mut scratch) {
        if let (Some(input), []) = (input, row) {
            *reader = Some(Reader::new(*input, job, range.end, scratch));
        }
    }
    walk(&mut readers);
}
