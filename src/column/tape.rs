//! The record of one tile's steps, which is swept backwards for gradients.

use super::{Column, Starts};
use crate::engine::Arena;
use crate::simd::{Ahead, Blank};
use crate::{Float, Result};
use std::cell::{Cell, RefCell};

/// A slice of either float type.
#[derive(Clone, Copy)]
pub(crate) enum Numbers<'t> {
    Single(&'t [f32]),
    Double(&'t [f64]),
}

impl<'t> Numbers<'t> {
    #[inline(always)]
    pub fn of<T: Float>(values: &'t [T]) -> Self {
        if T::SINGLE { Self::Single(bytemuck::cast_slice(values)) } else { Self::Double(bytemuck::cast_slice(values)) }
    }

    /// The slice, if its type is `T`.
    #[inline(always)]
    pub fn get<T: Float>(self) -> Option<&'t [T]> {
        match self {
            Self::Single(values) => T::SINGLE.then(|| bytemuck::cast_slice(values)),
            Self::Double(values) => (!T::SINGLE).then(|| bytemuck::cast_slice(values)),
        }
    }

    #[inline(always)]
    pub fn part(self, range: std::ops::Range<usize>) -> Self {
        match self {
            Self::Single(values) => Self::Single(&values[range]),
            Self::Double(values) => Self::Double(&values[range]),
        }
    }

    #[inline]
    pub fn len(self) -> usize {
        match self {
            Self::Single(values) => values.len(),
            Self::Double(values) => values.len(),
        }
    }
}

/// The gradient of the tile's sum in each of a node's numbers.
pub(super) enum Adjoint<'t> {
    /// One gradient for them all. Most sums start as this, with 1.
    Same(f64),
    Single(&'t mut [f32]),
    Double(&'t mut [f64]),
}

/// Steps that can run on any tape.
pub(crate) type Job<'j> = dyn for<'a> Fn(&[Column<'a>]) -> Result<Column<'a>> + 'j;

/// Hands a step's adjoint on to the columns that it was made from.
type Pull<'t> = &'t mut (dyn FnMut(Column<'t>) + 't);

/// The numbers that one step made, or that one input holds, seen as rows. Many views can share numbers and an adjoint.
#[derive(Clone, Copy)]
pub(super) struct Node<'t> {
    pub tape: &'t Tape<'t>,
    pub numbers: Numbers<'t>,
    /// It has one if the numbers depend on an input whose gradient is wanted.
    pub adjoint: Option<&'t RefCell<Adjoint<'t>>>,
    /// Where each row lies among the numbers.
    pub starts: Starts<'t>,
    /// A column of one row is shared: it stands for every event, and steps on it are computed once.
    pub rows: usize,
    pub width: usize,
    /// Whether the rows are all of the numbers, in order. Only a view's may not be.
    pub is_whole: bool,
}

/// A step that gradients pass through.
struct Record<'t> {
    result: Column<'t>,
    pull: Pull<'t>,
    earlier: Option<&'t mut Record<'t>>,
}

/// What the columns of one tile share: their memory, and the steps that made them.
pub struct Tape<'t> {
    pub(crate) arena: &'t Arena,
    latest: Cell<Option<&'t mut Record<'t>>>,
    /// Whether the caller's numbers are `f32`.
    is_single: bool,
    is_precise: Cell<bool>,
    /// The memory that the tile's result will end up in.
    destination: Cell<Destination<'t>>,
    /// Arrays in memory that the tile's gradients will go to. The first formula on its rows fetches them while it computes.
    pub(crate) ahead: Cell<Ahead>,
    /// A bit for each table that was looked for and was absent.
    pub(crate) missed_tables: Cell<u128>,
}

#[derive(Default)]
enum Destination<'t> {
    #[default]
    Unknown,
    Single(Blank<'t, f32>),
    Double(Blank<'t, f64>),
}

impl<'t> Tape<'t> {
    #[inline]
    pub(crate) fn new(arena: &'t Arena, is_single: bool) -> &'t Self {
        let (latest, is_precise, destination, missed_tables) = Default::default();
        arena.put(Self {
            arena,
            latest,
            is_single,
            is_precise,
            destination,
            ahead: Ahead::NOTHING.into(),
            missed_tables,
        })
    }

    /// `rows` rows of `width` numbers, which nothing is differentiated through.
    #[inline(always)]
    pub(crate) fn column<T: Float>(&'t self, values: &'t [T], [rows, width]: [usize; 2]) -> Column<'t> {
        self.input(Numbers::of(values), [rows, width], false)
    }

    /// One number for each row.
    pub(crate) fn list(&'t self, rows: usize, value: impl FnMut(usize) -> f64) -> Column<'t> {
        self.column(self.arena.list(rows, value), [rows, 1])
    }

    /// One number for every row.
    #[inline]
    pub(crate) fn constant(&'t self, value: f64) -> Column<'t> {
        self.column(std::slice::from_ref(self.arena.put(value)), [1, 1])
    }

    #[inline(always)]
    pub(crate) fn input(&'t self, numbers: Numbers<'t>, [rows, width]: [usize; 2], is_tracked: bool) -> Column<'t> {
        let adjoint = is_tracked.then(|| &*self.arena.put(RefCell::new(Adjoint::Same(0.0))));
        let starts = Starts::Even { first: 0, pitch: if rows == 1 { 0 } else { width } };
        Column { node: self.arena.put(Node { tape: self, numbers, adjoint, starts, rows, width, is_whole: true }) }
    }

    /// The result of a step on `inputs`. If any is tracked, `pull` will be given the result's adjoint, once.
    #[inline]
    pub(crate) fn step<T: Float>(
        &'t self,
        (values, shape): (&'t [T], [usize; 2]),
        inputs: &[Column<'t>],
        pull: impl FnMut(Column<'t>) + 't,
    ) -> Column<'t> {
        let result = self.input(Numbers::of(values), shape, inputs.iter().any(|input| input.is_tracked()));
        if result.is_tracked() {
            self.record(result, self.arena.put(pull));
        }
        result
    }

    #[inline]
    pub(super) fn record(&'t self, result: Column<'t>, pull: Pull<'t>) {
        self.latest.set(Some(self.arena.put(Record { result, pull, earlier: self.latest.take() })));
    }

    /// Passes the adjoints back through every step, to the inputs.
    pub(crate) fn sweep(&'t self) {
        let mut next = self.latest.take();
        while let Some(Record { result, pull, earlier }) = next {
            if let Some(adjoint) = result.take_adjoint().filter(|_| result.rows() * result.width() > 0) {
                pull(adjoint);
            }
            next = earlier.take();
        }
    }

    /// Whether the caller's numbers are `f32`.
    pub(crate) fn is_single(&self) -> bool {
        self.is_single
    }

    /// Whether formulas round to `f32` just now.
    pub(crate) fn rounds_to_single(&self) -> bool {
        self.is_single && !self.is_precise.get()
    }

    /// Runs `job` with every formula in `f64`. For an `f32` distribution that is scalar code, so keep it for hard cases.
    pub(crate) fn precisely<R>(&self, job: impl FnOnce() -> R) -> R {
        let before = self.is_precise.replace(true);
        let result = job();
        self.is_precise.set(before);
        result
    }

    /// Runs `job` on untracked copies of `columns`, and then frees all that it made. A search calls this in each round.
    pub(crate) fn aside<R>(
        &self,
        columns: &[Column<'t>],
        job: impl for<'a> FnOnce(&'a Tape<'a>, &[Column<'a>]) -> R,
    ) -> R {
        self.arena.nested(|arena| {
            let tape = Tape::new(arena, self.is_single);
            tape.is_precise.set(self.is_precise.get());
            let result = job(tape, arena.list(columns.len(), |i| columns[i].moved_to(tape)));
            self.missed_tables.set(self.missed_tables.get() | tape.missed_tables.get());
            result
        })
    }

    /// The one number for each row that `job` gives. Unless a gradient needs them, its other columns are freed.
    #[inline]
    pub(crate) fn briefly(&'t self, columns: &[Column<'t>], job: &Job<'_>) -> Result<Column<'t>> {
        if columns.iter().any(|column| column.is_tracked()) {
            return job(columns);
        }
        let shape = [Column::most_rows(columns), 1];
        let room = self.arena.blank::<f64>(shape[0]);
        let values =
            self.aside(columns, |_, own| job(own).map(|result| room.copy(result.values(shape)).into_slice()))?;
        Ok(self.column(values, shape))
    }

    /// The one number that `job` gives for each row on its own. Only the slopes of a row outlive it, so a row may take
    /// as many steps as a quadrature does.
    #[inline]
    pub(crate) fn each_row(&'t self, columns: &[Column<'t>], job: &Job<'_>) -> Result<Column<'t>> {
        let rows = Column::most_rows(columns);
        let wide =
            self.arena.list(columns.len(), |i| if columns[i].rows() == 0 { columns[i] } else { columns[i].widened() });
        let tracked = || wide.iter().enumerate().filter(|(_, column)| column.is_tracked());
        let (values, slopes) =
            (wide[0].scratch(rows), wide[0].scratch(rows * tracked().map(|(_, own)| own.width()).sum::<usize>()));
        for (row, value) in values.iter_mut().enumerate() {
            self.aside(wide, |tape, moved| {
                let own = tape.arena.list(moved.len(), |i| match moved[i].rows() {
                    0 => moved[i],
                    _ => tape.input(
                        Numbers::Double(moved[i].lines().row(row)),
                        [1, moved[i].width()],
                        wide[i].is_tracked(),
                    ),
                });
                let (result, mut rest) = (job(own)?, &mut *slopes);
                *value = result.at(0);
                result.receive_column([1, 1], tape.constant(1.0));
                tape.sweep();
                for (i, width) in tracked().map(|(i, own)| (i, own.width())) {
                    let all = rest.split_off_mut(..rows * width).expect("the widths were summed");
                    own[i]
                        .take_adjoint()
                        .inspect(|adjoint| all[row * width..][..width].copy_from_slice(adjoint.values([1, width])));
                }
                Ok::<_, crate::Error>(())
            })?;
        }
        let mut rest = &*slopes;
        Ok(tracked().fold(self.column(values, [rows, 1]), |result, (_, &input)| {
            let own = rest.split_off(..rows * input.width()).expect("the widths were summed");
            result.with_slope(input, self.column(own, [rows, input.width()]))
        }))
    }

    /// Untracked copies of `columns`.
    #[inline]
    pub(crate) fn detached(&self, columns: &[Column<'t>]) -> &'t [Column<'t>] {
        self.arena.list(columns.len(), |i| columns[i].detached())
    }

    /// The columns of all the `lists`, one after another.
    #[inline]
    pub(crate) fn joined(&'t self, lists: &[&[Column<'t>]]) -> &'t [Column<'t>] {
        let mut all = lists.iter().copied().flatten();
        self.arena.list(lists.iter().map(|list| list.len()).sum(), |_| *all.next().expect("they were counted"))
    }

    /// Says where the tile's result will end up, so that a last step can write it there.
    #[inline]
    pub(crate) fn offer<T: Float>(&self, room: Blank<'t, T>) {
        self.destination.set(if T::SINGLE {
            Destination::Single(room.cast())
        } else {
            Destination::Double(room.cast())
        });
    }

    /// Where the tile's result will be written, for fetching that memory early. It may be null.
    #[inline]
    pub(crate) fn destination<T: Float>(&self) -> *const T {
        let destination = self.destination.take();
        let start = match &destination {
            Destination::Unknown => std::ptr::null(),
            Destination::Single(room) => room.as_ptr().cast(),
            Destination::Double(room) => room.as_ptr().cast(),
        };
        self.destination.set(destination);
        start
    }

    /// Room for a step that may be the tile's last.
    #[inline]
    pub(crate) fn last_room<T: Float>(&self, len: usize) -> Blank<'t, T> {
        match self.destination.take() {
            Destination::Single(room) if T::SINGLE && room.len() == len => room.cast(),
            Destination::Double(room) if !T::SINGLE && room.len() == len => room.cast(),
            _ => self.arena.blank(len),
        }
    }
}
