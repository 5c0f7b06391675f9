//! The values of one tile, and the steps that make one from others.
//!
//! Every distribution, wrapper, transform and divergence is written as steps on [`Column`]s, once. A step computes its
//! result for the whole tile on vectors. If a gradient is wanted it also leaves a record on the [`Tape`], so the same code
//! gives gradients:
//!
//! - `formula` applies a formula on `Real` to each number, with slopes from dual numbers.
//! - `events` does the same for a formula of a whole event.
//! - `rows` sums, picks, joins and regroups, and `running` adds or multiplies along each event.
//! - `weights` and `log_sum` normalise weights, and add probabilities that are held as logarithms.
//! - `matrix`, `low_rank` and `spectrum` factorise and solve, with the adjoints that `linalg` has.

mod events;
#[allow(missing_docs, reason = "public only for the macro")]
pub(crate) mod formula;
mod lines;
mod log_sum;
mod low_rank;
mod matrix;
mod operators;
mod rows;
mod running;
mod spectrum;
mod tape;
mod weights;

pub use events::EventFormula;
pub(crate) use formula::{Formula, Kernel, Redo};
pub(crate) use lines::{Lines, Starts};
pub(crate) use low_rank::LowRankColumns;
pub(crate) use matrix::MatrixForm;
pub(crate) use spectrum::{Power, Spectrum};
pub(crate) use tape::{Numbers, Tape};
pub(crate) use weights::WeightForm;

use crate::Float;
use crate::engine::{add_each, add_rows, add_totals};
use crate::simd;
use lines::AdjointLines;
use tape::{Adjoint, Node};

/// A number, vector or matrix for each event of a tile. An [`EventFamily`](crate::custom::EventFamily) computes with these.
///
/// Write the mathematics of one event, and it runs on all of them at once, with its gradient. The arithmetic operators
/// and [`formula!`](crate::formula!) work number by number, and stretch a single number against a vector. A matrix lies in
/// row-major order.
///
/// Columns of different widths do not combine unless one has width 1, and a step that is given them panics.
#[derive(Clone, Copy)]
pub struct Column<'t> {
    /// A column is one pointer, so that it passes from step to step in a register.
    node: &'t Node<'t>,
}

/// Runs the body with `$values` as the slice inside some [`Numbers`].
macro_rules! either_float {
    ($numbers:expr, |$values:ident| $body:expr) => {
        match $numbers {
            Numbers::Single($values) => $body,
            Numbers::Double($values) => $body,
        }
    };
}

impl<'t> Column<'t> {
    /// How many numbers each event has.
    #[inline(always)]
    pub fn width(self) -> usize {
        self.node.width
    }

    /// A number that is the same for every event.
    #[inline]
    pub fn constant(self, value: f64) -> Self {
        self.tape().constant(value)
    }

    /// A vector that is the same for every event, whose number i is `number(i)`.
    #[inline]
    pub fn vector(self, width: usize, number: impl FnMut(usize) -> f64) -> Self {
        self.tape().column(self.tape().arena.list(width, number), [1, width])
    }

    #[inline(always)]
    pub(crate) fn rows(self) -> usize {
        self.node.rows
    }

    #[inline(always)]
    fn starts(self) -> Starts<'t> {
        self.node.starts
    }

    #[inline(always)]
    pub(crate) fn shape(self) -> [usize; 2] {
        [self.rows(), self.width()]
    }

    #[inline(always)]
    pub(crate) fn tape(self) -> &'t Tape<'t> {
        self.node.tape
    }

    #[inline(always)]
    pub(crate) fn is_shared(self) -> bool {
        self.rows() == 1
    }

    #[inline(always)]
    pub(crate) fn is_tracked(self) -> bool {
        self.node.adjoint.is_some()
    }

    /// The same values, with no gradient through them.
    #[inline]
    pub(crate) fn detached(self) -> Self {
        if self.is_tracked() { self.moved_to(self.tape()) } else { self }
    }

    fn moved_to<'a>(self, tape: &'a Tape<'a>) -> Column<'a>
    where
        't: 'a,
    {
        let Node { numbers, starts, rows, width, is_whole, .. } = *self.node;
        Column { node: tape.arena.put(Node { tape, numbers, adjoint: None, starts, rows, width, is_whole }) }
    }

    /// The table, if the plan computed it. If not, it has no rows and its width is the number of its slot, by which the plan
    /// learns that it would have been used.
    #[inline]
    pub(crate) fn present(self) -> Option<Self> {
        if self.rows() == 0 {
            self.tape().missed_tables.update(|missed| missed | 1 << (self.width() % 128));
        }
        (self.rows() > 0).then_some(self)
    }

    /// [`present`](Self::present), unless the table was computed in `f32` and more digits are wanted just now.
    #[inline]
    pub(crate) fn present_in_full(self) -> Option<Self> {
        if self.tape().is_single() == self.tape().rounds_to_single() { self.present() } else { None }
    }

    /// The same numbers and adjoint, seen as other rows.
    #[inline]
    pub(crate) fn viewed(self, starts: Starts<'t>, [rows, width]: [usize; 2]) -> Self {
        let starts = if rows == 1 { Starts::Even { first: starts.of(0), pitch: 0 } } else { starts };
        let is_whole = self.node.numbers.len() == rows * width
            && matches!(starts, Starts::Even { first: 0, pitch } if rows == 1 || pitch == width);
        Self { node: self.tape().arena.put(Node { starts, rows, width, is_whole, ..*self.node }) }
    }

    /// The shape that some columns stretch to.
    #[inline]
    pub(crate) fn common_shape(columns: impl IntoIterator<Item = Self>) -> [usize; 2] {
        columns.into_iter().fold([1, 1], |shape, column| column.stretched_with(shape))
    }

    /// The number of rows that some columns stretch to, whatever their widths. It is 0 if one of them is empty.
    #[inline]
    fn common_rows(columns: &[Self]) -> usize {
        columns.iter().fold(1, |rows, column| joined(rows, column.rows()))
    }

    /// The shape that it and another shape stretch to.
    #[inline(always)]
    fn stretched_with(self, [rows, width]: [usize; 2]) -> [usize; 2] {
        [joined(rows, self.rows()), joined(width, self.width())]
    }

    /// The number of events that some columns have between them. A table that is absent, and so has no rows, does not count.
    #[inline]
    pub(crate) fn most_rows<'c>(columns: impl IntoIterator<Item = &'c Self>) -> usize
    where
        't: 'c,
    {
        columns.into_iter().map(|column| column.rows()).fold(1, usize::max)
    }

    /// Where the rows start, if they have this shape and follow each other.
    #[inline(always)]
    fn contiguous(self, shape: [usize; 2]) -> Option<usize> {
        let Starts::Even { first, pitch } = self.starts() else { return None };
        (self.rows() == shape[0] && self.width() == shape[1] && (self.rows() == 1 || pitch == self.width()))
            .then_some(first)
    }

    /// Whether it has this shape, and is all of its numbers in order.
    #[inline(always)]
    fn is_whole(self, [rows, width]: [usize; 2]) -> bool {
        self.node.is_whole && self.rows() == rows && self.width() == width
    }

    /// The numbers, stretched to `shape`, in row-major order.
    #[inline(always)]
    pub(crate) fn values<T: Float>(self, shape @ [rows, width]: [usize; 2]) -> &'t [T] {
        self.node.numbers.get().filter(|_| self.is_whole(shape)).unwrap_or_else(|| self.other_values(rows, width))
    }

    #[inline(never)]
    fn other_values<T: Float>(self, rows: usize, width: usize) -> &'t [T] {
        match (self.node.numbers.get(), self.contiguous([rows, width])) {
            (Some(values), Some(first)) => &values[first..][..rows * width],
            _ => self.copied([rows, width]),
        }
    }

    /// The numbers if they are at hand as a row of `T`, and otherwise none.
    #[inline]
    pub(crate) fn at_hand<T: Float>(self) -> &'t [T] {
        let found = self.node.numbers.get().zip(self.contiguous(self.shape()));
        found.map_or(&[], |(values, first)| &values[first..][..self.rows() * self.width()])
    }

    /// [`values`](Self::values) in new memory.
    #[inline(always)]
    pub(crate) fn copied<T: Float>(self, [rows, width]: [usize; 2]) -> &'t mut [T] {
        if self.shape() == [1, 1] { self.repeated(rows * width) } else { self.copied_rows(rows, width) }
    }

    #[inline(never)]
    fn repeated<T: Float>(self, len: usize) -> &'t mut [T] {
        let (arena, number) = (self.tape().arena, T::narrow(self.at(0)));
        if len == 1 { std::slice::from_mut(arena.put(number)) } else { arena.blank(len).splat(number).into_slice() }
    }

    #[inline(never)]
    fn copied_rows<T: Float>(self, rows: usize, width: usize) -> &'t mut [T] {
        assert!(
            (self.rows() == rows || self.rows() == 1) && (self.width() == width || self.width() == 1),
            "a column does not stretch that far"
        );
        let (room, shape) = (self.tape().arena.blank::<T>(rows * width), [rows, width]);
        if rows * width == 0 {
            return &mut [];
        }
        let filled = either_float!(self.node.numbers, |all| match self.contiguous(shape) {
            Some(first) => room.compute([&all[first..]], |[value]| T::narrow(value.widen())),
            None if width == 1 => match self.starts() {
                Starts::Listed(starts) => room.fill_with(|row| T::narrow(all[starts[row]].widen())),
                Starts::Even { first, pitch } => room.fill_with(|row| T::narrow(all[first + row * pitch].widen())),
            },
            None => {
                let mut values = room.splat(T::zero());
                match width {
                    2 => self.copy_rows(all, 2, &mut values),
                    3 => self.copy_rows(all, 3, &mut values),
                    4 => self.copy_rows(all, 4, &mut values),
                    _ => self.copy_rows(all, width, &mut values),
                }
                values
            }
        });
        filled.into_slice()
    }

    /// Stretches each row to `width`. A short loop is quick only if its length is known when it is compiled.
    #[inline(always)]
    fn copy_rows<S: Float, T: Float>(self, all: &[S], width: usize, out: &mut [T]) {
        let rows = out.chunks_exact_mut(width).enumerate().map(|(row, slots)| (self.starts().of(row), slots));
        if self.width() == 1 {
            return rows.for_each(|(start, slots)| slots.fill(T::narrow(all[start].widen())));
        }
        for (start, slots) in rows {
            slots.iter_mut().zip(&all[start..][..width]).for_each(|(slot, value)| *slot = T::narrow(value.widen()));
        }
    }

    /// The column's own numbers, in row-major order.
    #[inline]
    pub(crate) fn numbers(self) -> &'t [f64] {
        self.values(self.shape())
    }

    /// The first number of one row.
    #[inline]
    pub(crate) fn at(self, row: usize) -> f64 {
        either_float!(self.node.numbers, |all| all[self.starts().of(row)].widen())
    }

    /// Whether any number passes `test`, which runs as a vector kernel.
    #[inline]
    pub(crate) fn any(self, test: impl Fn(f64) -> bool + Copy) -> bool {
        match self.node.numbers {
            _ if self.shape() == [1, 1] => test(self.at(0)),
            Numbers::Single(_) => !simd::all(self.values::<f32>(self.shape()), move |value| !test(value.into())),
            Numbers::Double(_) => !simd::all(self.numbers(), move |value| !test(value)),
        }
    }

    /// Adds `terms`, the gradient in the numbers as they were stretched to `shape`, to the adjoint.
    #[inline]
    pub(crate) fn receive<T: Float>(self, shape: [usize; 2], terms: &'t mut [T]) {
        let Some(adjoint) = self.node.adjoint.filter(|_| !terms.is_empty()) else { return };
        if self.shape() == [1, 1] {
            return self.receive_total(simd::sum(terms));
        }
        let adjoint = &mut *adjoint.borrow_mut();
        let is_whole = self.is_whole(shape) && self.node.numbers.get::<T>().is_some();
        match adjoint {
            Adjoint::Same(0.0) if is_whole && T::SINGLE => *adjoint = Adjoint::Single(bytemuck::cast_slice_mut(terms)),
            Adjoint::Same(0.0) if is_whole => *adjoint = Adjoint::Double(bytemuck::cast_slice_mut(terms)),
            _ => match self.spelt_out(adjoint) {
                Adjoint::Single(sums) => self.add_terms(sums, shape, terms),
                Adjoint::Double(sums) => self.add_terms(sums, shape, terms),
                Adjoint::Same(_) => unreachable!("it was spelt out"),
            },
        }
    }

    /// [`receive`](Self::receive) for a column of one number, given the sum of the terms.
    #[inline]
    fn receive_total(self, total: f64) {
        let Some(adjoint) = self.node.adjoint else { return };
        match &mut *adjoint.borrow_mut() {
            Adjoint::Same(same) if self.node.is_whole => *same += total,
            adjoint => match self.spelt_out(adjoint) {
                Adjoint::Single(sums) => sums[self.starts().of(0)] += total as f32,
                Adjoint::Double(sums) => sums[self.starts().of(0)] += total,
                Adjoint::Same(_) => unreachable!("it was spelt out"),
            },
        }
    }

    /// [`receive`](Self::receive) for terms that are a column, which stretches to `shape`.
    #[inline]
    pub(crate) fn receive_column(self, shape: [usize; 2], terms: Self) {
        let Some(adjoint) = self.node.adjoint else { return };
        if terms.shape() == [1, 1]
            && self.is_whole(shape)
            && let Adjoint::Same(same) = &mut *adjoint.borrow_mut()
        {
            return *same += terms.at(0);
        }
        match self.node.numbers {
            Numbers::Single(_) => self.receive(shape, terms.copied::<f32>(shape)),
            Numbers::Double(_) => self.receive(shape, terms.copied::<f64>(shape)),
        }
    }

    /// Gives the adjoint a place for each number.
    #[inline]
    fn spelt_out<'a>(self, adjoint: &'a mut Adjoint<'t>) -> &'a mut Adjoint<'t> {
        if let Adjoint::Same(same) = *adjoint {
            let (arena, len) = (self.tape().arena, self.node.numbers.len());
            *adjoint = match self.node.numbers {
                Numbers::Single(_) => Adjoint::Single(arena.blank(len).splat(same as f32).into_slice()),
                Numbers::Double(_) => Adjoint::Double(arena.blank(len).splat(same).into_slice()),
            };
        }
        adjoint
    }

    #[inline(never)]
    fn add_terms<S: Float, T: Float>(self, sums: &mut [S], shape @ [rows, width]: [usize; 2], terms: &[T]) {
        match self.contiguous(self.shape()) {
            Some(first) if self.shape() == shape => add_each(&mut sums[first..], terms),
            Some(first) if self.shape() == [rows, 1] => add_totals(&mut sums[first..], terms, width),
            Some(first) if self.shape() == [1, width] => add_rows(&mut sums[first..][..width], terms),
            _ if width == 1 => {
                let starts = self.starts();
                terms.iter().enumerate().for_each(|(row, term)| sums[starts.of(row)] += S::narrow(term.widen()));
            }
            _ => {
                for (row, terms) in terms.chunks_exact(width).enumerate() {
                    match &mut sums[self.starts().of(row)..][..self.width()] {
                        [sum] => *sum += S::narrow(simd::sum(terms)),
                        sums => sums.iter_mut().zip(terms).for_each(|(sum, term)| *sum += S::narrow(term.widen())),
                    }
                }
            }
        }
    }

    /// The adjoint of a column that is all of its node, unless it is 0. It may be shared.
    #[inline]
    pub(crate) fn take_adjoint(self) -> Option<Self> {
        match self.node.adjoint?.replace(Adjoint::Same(0.0)) {
            Adjoint::Same(0.0) => None,
            Adjoint::Same(same) => Some(self.constant(same)),
            Adjoint::Single(sums) => Some(self.tape().column(sums, self.shape())),
            Adjoint::Double(sums) => Some(self.tape().column(sums, self.shape())),
        }
    }

    /// Has an `f64` input add its adjoint into `sums`, which outlive the tile.
    pub(crate) fn add_adjoint_to(self, sums: &'t mut [f64]) {
        self.node.adjoint.expect("the input is tracked").replace(Adjoint::Double(sums));
    }

    /// The same numbers as `f64`, which the steps on whole events need.
    #[inline]
    pub(crate) fn widened(self) -> Self {
        if let Numbers::Double(_) = self.node.numbers { self } else { self.stretched(self.shape()) }
    }

    /// The rows. The column must be [`widened`](Self::widened), or it is copied.
    #[inline]
    pub(crate) fn lines(self) -> Lines<'t> {
        let column = self.widened();
        Lines::new(column.node.numbers.get().expect("it was widened"), column.starts(), self.width())
    }

    /// Runs `job` on the rows of the adjoint, if the column is tracked. It must be [`widened`](Self::widened).
    #[inline]
    pub(crate) fn with_adjoint(self, job: impl FnOnce(AdjointLines<'_>)) {
        if let Some(adjoint) = self.node.adjoint {
            let mut adjoint = adjoint.borrow_mut();
            let Adjoint::Double(sums) = self.spelt_out(&mut adjoint) else { unreachable!("the column was widened") };
            job(AdjointLines::new(sums, self.starts(), self.width()));
        }
    }
}

/// The length that two lengths stretch to.
#[inline(always)]
fn joined(first: usize, second: usize) -> usize {
    #[cold]
    #[inline(never)]
    fn refuse(first: usize, second: usize) -> ! {
        panic!("columns of {first} and {second} numbers do not combine")
    }
    match second {
        1 => first,
        _ if first == second || first == 1 => second,
        _ => refuse(first, second),
    }
}

impl std::fmt::Debug for Column<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_list().entries(self.numbers().chunks(self.width().max(1))).finish()
    }
}
