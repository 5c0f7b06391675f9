//! How each input of a plan reaches its tiles.

use crate::column::{Column, Numbers, Starts, Tape};
use crate::engine::{Arena, Depth, Input, Operand, Reader, Row, Scratch, map};
use crate::shape::{PerAxis, Shape, batch_axes, size, unravel};
use crate::simd::TILE;
use crate::{Float, Result};
use smallvec::SmallVec;
use std::ops::Range;

/// Events at least this wide are never copied for each of the events that share them.
const WIDE: usize = 8;

/// One input, and the way that it is read.
#[derive(Clone, Copy)]
pub(super) struct Feed<'f, T> {
    pub event: &'f [usize],
    pub width: usize,
    pub way: Way<'f, T>,
    /// Whether its gradient is wanted.
    pub is_tracked: bool,
}

#[derive(Clone, Copy)]
pub(super) enum Way<'f, T> {
    /// A table that was not computed.
    Absent,
    /// A row for each event, in order.
    InPlace(Numbers<'f>),
    /// The same, gathered as the tiles pass.
    Gathered(&'f Operand<'f, T>),
    GatheredTable(&'f Operand<'f, f64>),
    /// Rows of this batch shape that many events share, in row-major order.
    Resident(&'f [f64], &'f [usize]),
}

impl<'f, T: Float> Feed<'f, T> {
    pub const ABSENT: Self = Self { event: &[], width: 0, way: Way::Absent, is_tracked: false };

    /// Makes this the feed of an operand for a job of `len` events. `gathered` says which float type that has.
    ///
    /// A feed that was returned would be written in pieces and at once copied whole, which stalls the processor.
    #[inline]
    pub fn open<A: Float>(
        &mut self,
        arena: &'f Arena,
        (operand, event): (&'f Operand<'_, A>, &'f [usize]),
        len: usize,
        is_tracked: bool,
        gathered: fn(&'f Operand<'f, A>) -> Way<'f, T>,
    ) -> Result<()> {
        operand.require_plain()?;
        let width = size(event);
        (self.event, self.width, self.is_tracked) = (event, width, is_tracked);
        if let Some(value) = operand.as_scalar() {
            self.way = Way::Resident(std::slice::from_ref(arena.put(value.widen())), &[]);
        } else if let Some(values) = operand.input().as_slice().filter(|values| values.len() == len * width) {
            self.way = Way::InPlace(Numbers::of(values));
        } else {
            // A gradient has an element for each of the operand's, even along axes that are stretched.
            let shape = if is_tracked { operand.shape() } else { &operand.input().distinct_shape() };
            let batch = batch_axes(shape, event.len());
            self.way = if width == 0 {
                Way::Resident(&[], &[])
            } else if size(batch) == len || (size(batch) > 1 && width < WIDE) {
                gathered(operand)
            } else {
                Way::Resident(resident(arena, operand, [batch, event])?, arena.list(batch.len(), |axis| batch[axis]))
            };
        }
        Ok(())
    }

    /// The shape of each event's terms of its gradient, unless its rows are resident.
    pub fn terms(&self) -> Option<&'f [usize]> {
        self.resident_len().is_none().then_some(self.event)
    }

    /// How many numbers its rows hold, if each part of a sum keeps its own adjoint of them all.
    pub fn resident_len(&self) -> Option<usize> {
        if let Way::Resident(values, _) = self.way { Some(values.len()) } else { None }
    }
}

/// The operand's elements for these batch and event axes, as `f64` in row-major order.
fn resident<'f, A: Float>(arena: &'f Arena, operand: &'f Operand<'_, A>, axes: [&[usize]; 2]) -> Result<&'f [f64]> {
    let len = size(axes[0]) * size(axes[1]);
    match operand.input().as_slice().filter(|values| values.len() == len) {
        Some(values) if !A::SINGLE => Ok(bytemuck::cast_slice(values)),
        Some(values) => Ok(arena.list(len, |i| values[i].widen())),
        None => {
            let distinct = operand.distinct().stretched(&Shape::joined(&axes))?;
            let converted = map([distinct.input()], 1, |[value]| value.widen())?;
            Ok(arena.blank(len).copy(converted.as_slice().expect("the engine's arrays are row-major")).into_slice())
        }
    }
}

/// Reads the inputs of one task, a tile at a time.
pub(super) struct Readers<'r, T> {
    feeds: &'r [Feed<'r, T>],
    job: &'r [usize],
    /// Whether a gathered number that is the same throughout a tile comes as a shared column.
    may_share: bool,
    /// In the order of the feeds that are gathered.
    own: SmallVec<[Reader<'r, T>; 6]>,
    tables: SmallVec<[Reader<'r, f64>; 4]>,
}

impl<'r, T: Float> Readers<'r, T> {
    #[inline(always)]
    pub fn new(feeds: &'r [Feed<'r, T>], job: &'r [usize], may_share: bool) -> Self {
        Self { feeds, job, may_share, own: SmallVec::new(), tables: SmallVec::new() }
    }

    /// Gets ready for the events before `end`.
    #[inline]
    pub fn start(&mut self, arena: &'r Arena, end: usize) {
        fn reader<'r, A: Float>(
            arena: &'r Arena,
            input: Input<'r, A>,
            [job, event]: [&[usize]; 2],
            end: usize,
        ) -> Reader<'r, A> {
            let scratch = arena.room(1)[0].write(Scratch::new());
            Reader::with_depth(Depth::Deep, input, &Shape::joined(&[job, event]), end * size(event), scratch)
        }
        let job = self.job;
        for feed in self.feeds {
            match feed.way {
                Way::Gathered(own) => self.own.push(reader(arena, own.input(), [job, feed.event], end)),
                Way::GatheredTable(own) => self.tables.push(reader(arena, own.input(), [job, feed.event], end)),
                _ => {}
            }
        }
    }

    /// How many numbers from position `start` on every reader can give without a copy.
    #[inline]
    pub fn reach(&mut self, start: usize) -> usize {
        #[inline(always)]
        fn least<A: Copy>(readers: &mut [Reader<'_, A>], start: usize) -> usize {
            readers.iter_mut().fold(usize::MAX, |least, own| least.min(own.rest_of_row(start).map_or(0, Row::len)))
        }
        least(&mut self.own, start).min(least(&mut self.tables, start))
    }

    /// Each feed's column for some events.
    #[inline]
    pub fn columns<'t>(&'t mut self, tape: &'t Tape<'t>, events: &Range<usize>) -> &'t [Column<'t>] {
        let Self { feeds, job, may_share, .. } = *self;
        let (mut own, mut tables) = (self.own.iter_mut(), self.tables.iter_mut());
        tape.arena.list(feeds.len(), |slot| {
            let feed @ Feed { width, way, is_tracked, .. } = &feeds[slot];
            let (numbers, rows) = match *way {
                // An absent table has no rows, and names its slot in place of a width.
                Way::Absent => return tape.column::<f64>(&[], [0, slot]),
                Way::InPlace(all) => (all.part(events.start * width..events.end * width), events.len()),
                Way::Resident(values, _) if values.len() == *width => (Numbers::Double(values), 1),
                Way::Resident(values, batch) => return feed.located(tape, values, [job, batch], events),
                Way::Gathered(_) => return feed.gathered(tape, own.next(), events, may_share),
                Way::GatheredTable(_) => return feed.gathered(tape, tables.next(), events, may_share),
            };
            tape.input(numbers, [rows, *width], *is_tracked)
        })
    }
}

impl<T> Feed<'_, T> {
    /// The column of some events, from resident rows of the shape `batch`.
    #[inline(never)]
    fn located<'t>(
        &self,
        tape: &'t Tape<'t>,
        rows: &'t [f64],
        [job, batch]: [&[usize]; 2],
        events: &Range<usize>,
    ) -> Column<'t> {
        let starts = locate(job, batch, self.width, events.start, tape.arena.list(events.len(), |_| 0));
        let shape = [events.len(), self.width];
        tape.input(Numbers::Double(rows), shape, self.is_tracked).viewed(Starts::Listed(starts), shape)
    }

    /// The column of some events, from this feed's reader.
    #[inline(never)]
    fn gathered<'t, A: Float>(
        &self,
        tape: &'t Tape<'t>,
        reader: Option<&'t mut Reader<'_, A>>,
        events: &Range<usize>,
        may_share: bool,
    ) -> Column<'t> {
        let (reader, may_share) =
            (reader.expect("each has a reader"), may_share && self.width == 1 && !self.is_tracked);
        let (start, len) = (events.start * self.width, events.len() * self.width);
        let numbers = match reader.rest_of_row(start) {
            Some(Row::Adjacent(values)) if len <= values.len() => &values[..len],
            Some(Row::Stretched(value, count)) if may_share && len <= count => std::slice::from_ref(value),
            _ => copied(tape.arena, reader, start..start + len),
        };
        let rows = if numbers.len() == self.width { 1 } else { events.len() };
        tape.input(Numbers::of(numbers), [rows, self.width], self.is_tracked)
    }
}

#[inline(never)]
fn copied<'p, A: Float>(arena: &'p Arena, reader: &'p mut Reader<'_, A>, range: Range<usize>) -> &'p [A] {
    if range.len() <= TILE {
        return reader.read(range.start, range.len());
    }
    let room = arena.blank(range.len());
    let values = room.fill_in_pieces(
        |_| TILE,
        |done, piece| {
            let tile = reader.read(range.start + done, piece.len());
            piece.copy(tile)
        },
    );
    values.into_slice()
}

/// Where the rows of the events from `first` on start, in a row-major array of shape `batch` + `[width]`.
#[inline]
fn locate<'s>(job: &[usize], batch: &[usize], width: usize, first: usize, starts: &'s mut [usize]) -> &'s [usize] {
    let (mut strides, mut stride) = (PerAxis::from_elem(0, job.len()), width);
    for (slot, &len) in strides.iter_mut().rev().zip(batch.iter().rev()) {
        (*slot, stride) = (if len == 1 { 0 } else { stride }, stride * len);
    }
    let mut index = unravel(first, job);
    let (index, strides) = (&mut index[..], &strides[..]);
    let mut offset = index.iter().zip(strides).map(|(at, stride)| at * stride).sum();
    for start in &mut *starts {
        *start = offset;
        for axis in (0..job.len()).rev() {
            (index[axis], offset) = (index[axis] + 1, offset + strides[axis]);
            if index[axis] < job[axis] {
                break;
            }
            (index[axis], offset) = (0, offset - job[axis] * strides[axis]);
        }
    }
    starts
}
