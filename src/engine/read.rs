//! Reading strided arrays a tile at a time.

use super::walk::{Spacing, Step, Table, Walk};
use crate::shape::{PerAxis, Shape, unravel};
use crate::simd::{Buffer, TILE, dispatch, prefetch};
use ndarray::{ArrayRef, Dimension};
use std::marker::PhantomData;
use std::mem::MaybeUninit;
use std::ops::Range;

/// Copies one run of elements, converting them if need be. Each offset must be that of an element.
#[derive(Clone, Copy)]
pub struct Gather<A>(unsafe fn(*const u8, isize, Spacing<'_>, &mut [MaybeUninit<A>]));

/// Turns a stored element into the one that a kernel reads.
pub trait Cast<A>: Copy {
    /// The converted value.
    fn cast(self) -> A;
}

#[derive(Clone, Copy)]
#[repr(transparent)]
struct Same<A>(A);

impl<A: Copy> Cast<A> for Same<A> {
    #[inline(always)]
    fn cast(self) -> A {
        self.0
    }
}

impl<A: Copy> Gather<A> {
    /// For memory that holds `E`.
    pub(super) fn from<E: Cast<A>>() -> Self {
        Self(gather::<E, A>)
    }
}

/// # Safety
/// `origin` must point into an array of `E`, and every offset of the run must be that of one of its elements.
unsafe fn gather<E: Cast<A>, A: Copy>(
    origin: *const u8,
    offset: isize,
    spacing: Spacing<'_>,
    out: &mut [MaybeUninit<A>],
) {
    // SAFETY: the caller's promise.
    let read = |step: isize| MaybeUninit::new(unsafe { *origin.cast::<E>().offset(offset + step) }.cast());
    // A literal stride lets the compiler use vector loads.
    match spacing {
        Spacing::Even(0) if out.len() >= 64 => dispatch(
            out,
            #[inline(always)]
            move |out| out.fill(read(0)),
        ),
        Spacing::Even(0) => out.fill(read(0)),
        Spacing::Even(1) => (0..).zip(out).for_each(|(i, slot)| *slot = read(i)),
        Spacing::Even(-1) => (0..).zip(out).for_each(|(i, slot)| *slot = read(-i)),
        Spacing::Even(stride) => (0..).zip(out).for_each(|(i, slot)| *slot = read(i * stride)),
        Spacing::Listed(steps) => steps.iter().zip(out).for_each(|(&step, slot)| *slot = read(step)),
    }
}

/// A borrowed array of any rank and strides, whose elements are read as `A`.
#[derive(Clone, Copy)]
pub struct Input<'a, A> {
    origin: *const u8,
    shape: &'a [usize],
    strides: &'a [isize],
    /// `None` where the memory holds `A` itself.
    converter: Option<Gather<A>>,
    borrow: PhantomData<&'a A>,
}

// SAFETY: an input is a shared borrow of `A`, or of plain integers that convert to it.
unsafe impl<A: Sync> Send for Input<'_, A> {}
// SAFETY: as above.
unsafe impl<A: Sync> Sync for Input<'_, A> {}

impl<'a, A: Copy> Input<'a, A> {
    /// # Safety
    /// For `'a`, each index in `shape` must lead through `strides` to an unchanging element of the type that
    /// `converter` reads, or of `A` if there is none.
    pub(super) unsafe fn from_parts(
        origin: *const u8,
        shape: &'a [usize],
        strides: &'a [isize],
        converter: Option<Gather<A>>,
    ) -> Self {
        Self { origin, shape, strides, converter, borrow: PhantomData }
    }

    pub(crate) fn new<D: Dimension>(array: &'a ArrayRef<A, D>) -> Self {
        // SAFETY: the parts are those of an array that is borrowed for `'a`.
        unsafe { Self::from_parts(array.as_ptr().cast(), array.shape(), array.strides(), None) }
    }

    /// `values` in row-major order, where `strides` is `row_major(shape)`.
    pub(crate) fn from_slice(values: &'a [A], shape: &'a [usize], strides: &'a [isize]) -> Self {
        assert!(values.len() == shape.iter().product() && *strides == *super::row_major(shape));
        // SAFETY: row-major strides reach exactly the elements of the slice.
        unsafe { Self::from_parts(values.as_ptr().cast(), shape, strides, None) }
    }

    pub(crate) fn shape(&self) -> &'a [usize] {
        self.shape
    }

    /// The shape with each stretched axis cut back to length 1.
    pub(crate) fn distinct_shape(&self) -> Shape {
        self.shape.iter().zip(self.strides).map(|(&len, &stride)| if stride == 0 { len.min(1) } else { len }).collect()
    }

    /// The same elements with each stretched axis cut back, so that each is visited once.
    pub(crate) fn distinct<'s>(&self, room: &'s mut Shape) -> Input<'s, A>
    where
        'a: 's,
    {
        *room = self.distinct_shape();
        Input { shape: room, ..*self }
    }

    /// The elements in row-major order, if that is how they are stored.
    #[inline]
    pub(crate) fn as_slice(&self) -> Option<&'a [A]> {
        let mut size = 1;
        for (&len, &stride) in self.shape.iter().zip(self.strides).rev() {
            if len != 1 && stride != size as isize {
                return None;
            }
            size *= len;
        }
        // SAFETY: the memory holds `A`, and the strides put all `size` elements in a row from the origin.
        (self.converter.is_none() && size > 0).then(|| unsafe { std::slice::from_raw_parts(self.origin.cast(), size) })
    }

    /// The element at `index`, which is aligned from the right and may run along stretched axes.
    pub(crate) fn get(&self, index: &[usize]) -> A {
        assert!(index.len() >= self.shape.len());
        let axes = self.shape.iter().zip(self.strides).rev().zip(index.iter().rev());
        let offset = axes.filter(|((len, _), _)| **len != 1).map(|((&len, &stride), &at)| {
            assert!(at < len);
            at as isize * stride
        });
        let mut value = [MaybeUninit::uninit()];
        // SAFETY: the index is in bounds, and the gather writes the one slot.
        unsafe {
            self.gather().0(self.origin, offset.sum(), Spacing::Even(0), &mut value);
            value[0].assume_init()
        }
    }

    fn gather(&self) -> Gather<A> {
        self.converter.unwrap_or(Gather::from::<Same<A>>())
    }
}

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
                let end = (start + 1).next_multiple_of(self.walk.axes[0].len);
                let is_full = len == TILE && start + len <= end;
                self.mode = Mode::Stretched { positions: if is_full { start..end } else { 0..0 } };
                self.gather(start, len)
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
    let mut scratch = [const { Scratch::new() }; N];
    let mut readers = [const { None }; N];
    // An input that is already a row of the whole job needs no reader, which is most of a small call's cost.
    let (mut rows, size) = ([&[][..]; N], job.iter().product());
    for (((reader, row), input), scratch) in readers.iter_mut().zip(&mut rows).zip(&inputs).zip(&mut scratch) {
        match input.map(|input| (input, input.as_slice())) {
            Some((_, Some(values))) if values.len() == size => *row = values,
            Some((input, _)) => *reader = Some(Reader::new(input, job, range.end, scratch)),
            None => {}
        }
    }
    let mut start = range.start;
    while start < range.end {
        let len = (TILE - start.wrapping_add(phase) % TILE).min(range.end - start);
        let mut tiles = [&[][..]; N];
        for ((tile, reader), row) in tiles.iter_mut().zip(&mut readers).zip(rows) {
            *tile = match reader {
                Some(reader) => reader.read(start, len),
                None => row.get(start..start + len).unwrap_or_default(),
            };
        }
        body(start..start + len, tiles);
        start += len;
    }
}

/// The index and value of the first element that `fault` finds, given each tile. Stretched axes are read once.
pub(crate) fn find<A: Copy>(input: Input<'_, A>, fault: &dyn Fn(&[A]) -> Option<usize>) -> Option<(PerAxis<usize>, A)> {
    if let Some(values) = input.as_slice() {
        return fault(values).map(|at| (unravel(at, input.shape), values[at]));
    }
    let mut room = Shape::default();
    let input = input.distinct(&mut room);
    let mut found = None;
    for_tiles([Some(input)], input.shape, 0..input.shape.iter().product(), 0, &mut |positions, [tile]| {
        if found.is_none() {
            found = fault(tile).map(|at| (unravel(positions.start + at, input.shape), tile[at]));
        }
    });
    found
}
