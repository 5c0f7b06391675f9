//! Reading strided arrays a tile at a time.

use super::gather::Gather;
use super::input::Input;
use super::panel::{Depth, Panel};
use super::walk::{Step, Table, Walk};
use crate::simd::{Buffer, TILE};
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
    /// A long stretched last axis. The buffer is full of the element at the offset `held`.
    Stretched {
        held: Option<isize>,
    },
    Transposed(Panel<Box<[MaybeUninit<A>]>>),
}

/// Elements of an input that need no copy.
pub(crate) enum Row<'r, A> {
    Adjacent(&'r [A]),
    /// One element, and how many positions it stands for.
    Stretched(&'r A, usize),
}

impl<A> Row<'_, A> {
    #[inline]
    pub(crate) fn len(self) -> usize {
        match self {
            Self::Adjacent(values) => values.len(),
            Self::Stretched(_, len) => len,
        }
    }
}

/// The most elements that a reader keeps of a transposed array.
const LARGEST_PANEL: usize = 1 << 18;

/// The least length of an axis that can hold two tiles.
const LONG: usize = 2 * TILE;

impl<'r, A: Copy> Reader<'r, A> {
    /// A reader for positions before `end`. `input` must stretch to `job`, and `job` must not be empty.
    pub(crate) fn new(input: Input<'r, A>, job: &[usize], end: usize, scratch: &'r mut Scratch<A>) -> Self {
        Self::with_depth(Depth::Shallow, input, job, end, scratch)
    }

    /// [`new`](Self::new) with a choice of panel, in case the input is transposed.
    pub(crate) fn with_depth(
        depth: Depth,
        input: Input<'r, A>,
        job: &[usize],
        end: usize,
        scratch: &'r mut Scratch<A>,
    ) -> Self {
        assert!(!job.contains(&0));
        let walk = Walk::new(input.shape, input.strides, job, &mut scratch.table);
        let period = walk.period();
        let mode = match walk.axes[..] {
            _ if period <= Buffer::<A>::CAPACITY - TILE && (period < end || period == 1) => {
                Mode::Repeating { period, ready: 0 }
            }
            [Step { len: LONG.., stride: 0 }, ..] => Mode::Stretched { held: None },
            _ if input.converter.is_some() => Mode::Direct,
            _ => Panel::for_walk(&walk, LARGEST_PANEL, depth, Box::new_uninit_slice)
                .map_or(Mode::Direct, Mode::Transposed),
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
            Mode::Stretched { held } => match self.walk.in_one_row(start, len) {
                Some(offset) if held == Some(offset) => 0..len,
                offset => {
                    self.mode = Mode::Stretched { held: offset.filter(|_| len == TILE) };
                    self.gather(start, len)
                }
            },
            Mode::Transposed(_) => return self.read_panel(start, len),
        };
        // SAFETY: `gather` wrote this range, now or for an earlier tile with the same values.
        unsafe { assume_written(&self.room[range]) }
    }

    /// The elements from position `start` to the end of their row, if they can be read where they lie.
    #[inline]
    pub(crate) fn rest_of_row(&mut self, start: usize) -> Option<Row<'r, A>> {
        let (offset, Step { len, stride }) = self.walk.rest_of_row(start).filter(|_| self.input.converter.is_none())?;
        let first = self.input.origin.cast::<A>().wrapping_offset(offset);
        // SAFETY: the walk gives offsets of elements only, and these are adjacent and of type `A`.
        let elements = |len: usize| unsafe { std::slice::from_raw_parts(first, len) };
        match stride {
            0 => Some(Row::Stretched(&elements(1)[0], len)),
            1 => Some(Row::Adjacent(elements(len))),
            _ => None,
        }
    }

    fn gather(&mut self, start: usize, len: usize) -> Range<usize> {
        let (Gather(gather), origin, out) = (self.input.gather(), self.input.origin, &mut self.room[..len]);
        // SAFETY: the walk gives offsets of elements only, wrapping round past the last position.
        self.walk.runs(start, len, |part, offset, spacing| unsafe { gather(origin, offset, spacing, &mut out[part]) });
        0..len
    }

    fn read_panel(&mut self, start: usize, len: usize) -> &[A] {
        let Mode::Transposed(panel) = &mut self.mode else { unreachable!("only a panel's reader calls this") };
        let mut done = 0;
        while done < len {
            if !panel.positions.contains(&(start + done)) {
                let first = (start + done) / panel.row_len();
                panel.place(&mut self.walk, first, self.end.div_ceil(panel.row_len()).max(first + 1));
                // SAFETY: the panel gives elements of the walk's array, which holds `A`.
                panel.transfer(self.input.origin.cast(), |slot, element| *slot = MaybeUninit::new(unsafe { *element }));
            }
            let values = panel.slots(start + done, len - done);
            if values.len() == len {
                // SAFETY: the transfer wrote every position of the panel.
                return unsafe { assume_written(panel.slots(start, len)) };
            }
            self.room[done..][..values.len()].copy_from_slice(values);
            done += values.len();
        }
        // SAFETY: the loop copied written values to the first `len` elements.
        unsafe { assume_written(&self.room[..len]) }
    }
}

/// # Safety
/// Every slot must have been written.
#[inline(always)]
unsafe fn assume_written<A>(slots: &[MaybeUninit<A>]) -> &[A] {
    // SAFETY: the layouts agree, and the caller vouches for the contents.
    unsafe { &*(std::ptr::from_ref(slots) as *const [A]) }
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
