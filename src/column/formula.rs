//! The step that applies a formula on [`Real`] to each number of some columns.
//!
//! One formula is compiled as a vector loop for values, a vector loop on dual numbers for slopes, and scalar `f64` code
//! for the elements that a loop could not finish. Everything around those is shared by all formulas.

use super::{Column, Numbers, Tape};
use crate::Float;
use crate::engine::Arena;
use crate::linalg::dot;
use crate::math::{Dual, Lane, LoneLane, Plain, Real, Repr, is_nan, nan_unless, nan_unless_finite};
use crate::simd::{
    self, Ahead, Blank, Differentiated, Filled, Masks, OUTPUTS, Rooms, SlopesCode, Terms, has_formula_loops,
    slopes_loop, unrolled, values_loop,
};
use bytemuck::cast_slice;

/// The most inputs of a formula. One that has slopes may have eight.
pub(crate) const INPUTS: usize = 10;
type Row<T> = [T; INPUTS];
/// Rows of this many numbers get a vector loop each, so that nothing is stretched to fill the tile.
pub(crate) const LONG_ROW: usize = 64;

/// Which of a vector loop's results are computed again in scalar code.
#[derive(Clone, Copy, PartialEq)]
pub enum Redo {
    Never,
    /// A lane gives NaN to ask for that.
    Nan,
    /// An infinity too, which may be an overflow.
    Unfinished,
}

impl Redo {
    #[inline(always)]
    fn wants<T: Float>(self, value: T) -> bool {
        if self == Self::Unfinished { !value.is_finite() } else { value.is_nan() }
    }
}

/// A function of `N` numbers.
pub trait Formula<const N: usize>: Masks {
    const REDO: Redo = Redo::Nan;

    /// The form for vector loops. It may give up on a hard element.
    fn quick<R: Real>(inputs: [R; N]) -> R;

    /// The form for scalar code.
    #[inline(always)]
    fn careful<R: Real>(inputs: [R; N]) -> R {
        Self::quick(inputs)
    }
}

#[inline(always)]
fn wrapped<P: Plain, const N: usize>(row: &[P::Float]) -> [P; N] {
    let mut inputs = [P::of(0.0); N];
    unrolled!(k < N, { inputs[k] = P::wrap(row[k]) });
    inputs
}

#[inline(always)]
pub(crate) fn variables<P: Plain, F: Masks, const N: usize>(row: &[P::Float]) -> [Dual<P, N>; N] {
    let mut inputs = [Dual::of(0.0); N];
    unrolled!(k < N, {
        inputs[k] =
            if F::VARIED >> k & 1 == 1 { Dual::variable(P::wrap(row[k]), k) } else { Dual::constant(P::wrap(row[k])) };
    });
    inputs
}

/// The value and the slopes. The value is NaN if any must be redone, so that one test finds them all.
#[inline(always)]
fn marked<P: Plain, F: Formula<N>, const N: usize>(row: &[P::Float]) -> (P::Float, [P::Float; N]) {
    let dual = F::quick(variables::<P, F, N>(row));
    let (mut all, mut slopes) = (if F::REDO == Redo::Nan { P::of(-0.0) } else { dual.value }, [dual.value.float(); N]);
    unrolled!(k < N, {
        slopes[k] = dual.slopes[k].float();
        if F::VARIED >> k & 1 == 1 {
            all = all + dual.slopes[k];
        }
    });
    let value = match F::REDO {
        Redo::Nan => nan_unless(!is_nan(all), dual.value),
        _ => nan_unless_finite(all, dual.value),
    };
    (value.float(), slopes)
}

#[inline(always)]
fn listed<T: Float, const N: usize>((value, slopes): (T, [T; N])) -> [T; OUTPUTS] {
    let mut terms = [value; OUTPUTS];
    unrolled!(k < N, { terms[(1 + k) % OUTPUTS] = slopes[k] });
    terms
}

/// The row with NaN for each input that is not used, as a vector loop reads it.
#[inline(always)]
fn masked<F: Masks, T: Float, const N: usize>(row: &Row<T>) -> [T; N] {
    let mut used = [T::nan(); N];
    unrolled!(k < N, { used[k] = if F::USED >> k & 1 == 1 { row[k] } else { T::nan() } });
    used
}

/// A formula's loop, with the function of one element that stands in where there are no vectors.
#[derive(Clone, Copy)]
pub struct Loop<V, L> {
    vector: V,
    lone: L,
    pub(crate) used: u16,
    pub(crate) shared: u16,
}

pub type ValuesLoop<T> = Loop<for<'t> fn(&[&[T]], Blank<'t, T>) -> (Filled<'t, T>, bool), fn(&Row<T>) -> T>;
pub type SlopesLoop<T> = Loop<SlopesCode<T>, fn(&Row<T>) -> [T; OUTPUTS]>;

/// Makes each function that is compiled for a formula a method of its [home](Masks::Home).
trait AtHome {
    fn values_loop<'t, F: Formula<N>, M: Masks, T: Float, const N: usize>(
        inputs: &[&[T]],
        out: Blank<'t, T>,
    ) -> (Filled<'t, T>, bool) {
        if const { !cfg!(vector_kernels) } {
            unreachable!("this build has no vector loops");
        }
        values_loop::<M, T, N>(
            inputs,
            out,
            #[inline(always)]
            |row| F::quick(wrapped::<Lane<T>, N>(&row)).0,
            #[inline(always)]
            |value| F::REDO.wants(value),
        )
    }

    fn lone_value<F: Formula<N>, T: Float, const N: usize>(row: &Row<T>) -> T {
        F::quick(wrapped::<LoneLane<T>, N>(&masked::<F, T, N>(row))).0
    }

    fn lone_slopes<F: Formula<N>, T: Float, const N: usize>(row: &Row<T>) -> [T; OUTPUTS] {
        listed(marked::<LoneLane<T>, F, N>(&masked::<F, T, N>(row)))
    }

    fn careful_value<F: Formula<N>, const N: usize>(row: &Row<f64>) -> f64 {
        F::careful(wrapped::<f64, N>(row))
    }

    fn careful_slopes<F: Formula<N>, const N: usize>(row: &Row<f64>) -> [f64; OUTPUTS] {
        let dual = F::careful(variables::<f64, F, N>(row));
        if dual.value.is_nan() { [f64::NAN; OUTPUTS] } else { listed((dual.value, dual.slopes)) }
    }
}

impl<H> AtHome for H {}

/// The loop for the values of `F`, knowing the masks `M`.
#[inline(always)]
pub(crate) const fn values_of<F: Formula<N>, M: Masks, T: Float, const N: usize>() -> ValuesLoop<T> {
    let (vector, lone) = (F::Home::values_loop::<F, M, T, N>, F::Home::lone_value::<F, T, N>);
    Loop { vector, lone, used: M::USED, shared: M::SHARED }
}

/// A formula in a lane, with its slopes.
pub(crate) struct Quick<F>(F);

impl<F: Formula<N>, T: Float, const N: usize> Differentiated<T, N> for Quick<F> {
    #[inline(always)]
    fn terms(row: [T; N]) -> (T, [T; N]) {
        marked::<Lane<T>, F, N>(&row)
    }
}

/// The loop for the values and slopes of `F`, knowing the masks `M`.
#[inline(always)]
pub(crate) const fn slopes_of<F: Formula<N>, M: Masks, T: Float, const N: usize>() -> SlopesLoop<T> {
    Loop {
        vector: slopes_loop::<Quick<F>, M, T, N>(),
        lone: F::Home::lone_slopes::<F, T, N>,
        used: M::USED,
        shared: M::SHARED,
    }
}

/// Writes a formula's values for a whole tile in `f64`, or NaN to ask for scalar code. An input may be one number.
pub(crate) type TileFormula = fn(&[&[f64]], &mut [f64]);

/// The same for its values and slopes.
pub(crate) type TileSlopes = fn(&[&[f64]], &mut Terms<'_, f64>);

/// A formula in scalar `f64`.
#[derive(Clone, Copy)]
pub struct Careful {
    value: fn(&Row<f64>) -> f64,
    slopes: fn(&Row<f64>) -> [f64; OUTPUTS],
    /// What to try first for values, if the formula iterates and so has no loop.
    pub(crate) by_tile: Option<TileFormula>,
    pub(crate) slopes_by_tile: Option<TileSlopes>,
    pub(crate) used: u16,
    pub(crate) varied: u16,
}

impl Careful {
    /// For a term that only the quick form of a later formula reads, so that no scalar code is needed.
    pub(crate) const fn unneeded(used: u16, varied: u16) -> Self {
        Self { value: |_| f64::NAN, slopes: |_| [f64::NAN; OUTPUTS], by_tile: None, slopes_by_tile: None, used, varied }
    }

    #[inline(always)]
    pub(crate) const fn of<F: Formula<N>, const N: usize>() -> Self {
        Self { value: F::Home::careful_value::<F, N>, ..Self::only_slopes::<F, N>() }
    }

    /// For a formula that is only ever applied to tracked columns.
    #[inline(always)]
    pub(crate) const fn only_slopes<F: Formula<N>, const N: usize>() -> Self {
        let none = Self::unneeded(F::USED & ((1 << N) - 1), F::VARIED & ((1 << N) - 1));
        if const { F::VARIED & ((1 << N) - 1) == 0 } {
            none
        } else {
            Self { slopes: F::Home::careful_slopes::<F, N>, ..none }
        }
    }
}

/// A formula, compiled for `T`. Without loops it runs as scalar `f64`.
#[derive(Clone, Copy)]
pub struct Kernel<T> {
    pub careful: Careful,
    pub redo: Redo,
    /// The loop to try first, and perhaps a slower one for the elements that it leaves unfinished.
    pub values: [Option<ValuesLoop<T>>; 2],
    pub slopes: [Option<SlopesLoop<T>>; 2],
}

impl<T: Float> Kernel<T> {
    #[inline(always)]
    pub const fn of<F: Formula<N>, const N: usize>() -> Self {
        let slopes = if const { F::VARIED & ((1 << N) - 1) == 0 } { None } else { Some(slopes_of::<F, F, T, N>()) };
        Self { values: [Some(values_of::<F, F, T, N>()), None], slopes: [slopes, None], ..Self::scalar::<F, N>() }
    }

    #[inline(always)]
    pub const fn scalar<F: Formula<N>, const N: usize>() -> Self {
        Self::from_careful(Careful::of::<F, N>(), F::REDO)
    }

    #[inline(always)]
    pub(crate) const fn from_careful(careful: Careful, redo: Redo) -> Self {
        Self { careful, redo, values: [None; 2], slopes: [None; 2] }
    }

    /// The formula of each number of the inputs, which stretch against each other.
    pub fn apply<'t>(&self, inputs: &[Column<'t>]) -> Column<'t> {
        self.run(inputs, false)
    }

    /// [`apply`](Self::apply) for a step whose result may be the tile's, and so can be written in its final place.
    pub(crate) fn apply_last<'t>(&self, inputs: &[Column<'t>]) -> Column<'t> {
        self.run(inputs, true)
    }

    /// The formula in scalar code as a function of its first input, given the others.
    #[inline]
    pub(crate) fn of_first(&self, input: impl Fn(usize) -> f64) -> Box<dyn Fn(f64) -> f64 + Send + Sync> {
        let (value, others) = (self.careful.value, std::array::from_fn(input));
        Box::new(move |first| {
            let mut row: Row<f64> = others;
            row[0] = first;
            value(&row)
        })
    }

    /// The first input, with the slopes that keep the formula's value fixed as the others move.
    #[inline(never)]
    pub(crate) fn apply_implicitly<'t>(&self, inputs: &[Column<'t>]) -> Column<'t> {
        fn solved<'t, T: Float>(inputs: &[Column<'t>], shape: [usize; 2], terms: Terms<'t, T>) -> Column<'t> {
            let (_, mut slopes) = terms.into_parts();
            let (_, by_root) = slopes.next().expect("the first input varies");
            let others = slopes.map(|(k, slopes)| {
                for (slope, &own) in slopes.iter_mut().zip(&*by_root) {
                    *slope = if slope.is_zero() || own.is_infinite() { T::zero() } else { -*slope / own };
                }
                (k, slopes)
            });
            record(inputs, (inputs[0].values(shape), shape), others)
        }
        let (tape, shape) = (inputs[0].tape(), Column::common_shape(inputs.iter().copied()));
        match self.slopes[0].as_ref().filter(|_| !T::SINGLE || tape.rounds_to_single()) {
            Some(first) => solved(inputs, shape, self.finished_slopes(first, inputs, shape)),
            None => solved(inputs, shape, self.careful.all_slopes(inputs, shape)),
        }
    }

    #[inline(never)]
    fn run<'t>(&self, inputs: &[Column<'t>], is_last: bool) -> Column<'t> {
        let (tape, mut shape, mut tracked) = (inputs[0].tape(), [1, 1], 0);
        for (k, input) in inputs.iter().enumerate().filter(|(k, _)| self.careful.used >> k & 1 == 1) {
            (shape, tracked) = (input.stretched_with(shape), tracked | u16::from(input.is_tracked()) << k);
        }
        let [rows, width] = shape;
        let has_loops = !T::SINGLE || tape.rounds_to_single();
        if rows * width == 0 {
            tape.column::<T>(&[], shape)
        } else if tracked & self.careful.varied != 0 {
            match self.slopes[0].as_ref().filter(|_| has_loops) {
                Some(first) => recorded(inputs, shape, self.finished_slopes(first, inputs, shape)),
                None => recorded(inputs, shape, self.careful.all_slopes(inputs, shape)),
            }
        } else if let Some(first) = self.values[0].as_ref().filter(|_| has_loops) {
            let room = if is_last { tape.last_room(rows * width) } else { tape.arena.blank(rows * width) };
            tape.column(self.finished_values(first, inputs, shape, room), shape)
        } else {
            tape.column(self.careful.all_values(inputs, shape), shape)
        }
    }

    fn finished_values<'t>(
        &self,
        first: &ValuesLoop<T>,
        inputs: &[Column<'t>],
        shape: [usize; 2],
        room: Blank<'t, T>,
    ) -> &'t [T] {
        let (mut values, unfinished) = first.run_on(inputs, shape, room);
        if unfinished && self.redo != Redo::Never {
            if let Some(second) = &self.values[1] {
                let room = inputs[0].tape().arena.blank(values.len());
                let (others, _) = second.run_on(inputs, shape, room);
                let pairs = values.iter_mut().zip(others.iter());
                pairs.for_each(|(value, &other)| *value = if self.redo.wants(*value) { other } else { *value });
            }
            let tiles = read::<T>(inputs, [self.careful.used, shared_mask(inputs)], shape);
            for (i, value) in values.iter_mut().enumerate().filter(|(_, value)| self.redo.wants(**value)) {
                *value = T::narrow((self.careful.value)(&row(tiles, i)));
            }
        }
        values.into_slice()
    }

    #[inline(always)]
    fn finished_slopes<'t>(&self, first: &SlopesLoop<T>, inputs: &[Column<'t>], shape: [usize; 2]) -> Terms<'t, T> {
        let (terms, unfinished) = first.run_on(inputs, shape);
        if unfinished && self.redo != Redo::Never { self.mended(terms, inputs, shape) } else { terms }
    }

    #[cold]
    #[inline(never)]
    fn mended<'t>(&self, mut terms: Terms<'t, T>, inputs: &[Column<'t>], shape: [usize; 2]) -> Terms<'t, T> {
        let second = self.slopes[1].as_ref().map(|own| own.run_on(inputs, shape).0);
        let tiles = read::<T>(inputs, [self.careful.used, shared_mask(inputs)], shape);
        for i in 0..shape[0] * shape[1] {
            match &second {
                _ if !terms.get(0)[i].is_nan() => {}
                Some(others) if !others.get(0)[i].is_nan() => {
                    terms.set(i, std::array::from_fn(|k| others.get(k).get(i).copied().unwrap_or(T::zero())));
                }
                _ => terms.set(i, (self.careful.slopes)(&row(tiles, i)).map(T::narrow)),
            }
        }
        terms
    }
}

impl Kernel<f64> {
    /// The value and the slopes for each number of the inputs, which stretch to `shape`.
    #[inline]
    pub(crate) fn terms<'t>(&self, inputs: &[Column<'t>], shape: [usize; 2]) -> Terms<'t, f64> {
        match &self.slopes[0] {
            Some(first) => self.finished_slopes(first, inputs, shape),
            None => self.careful.all_slopes(inputs, shape),
        }
    }
}

impl Careful {
    #[inline]
    fn all_values<'t>(&self, inputs: &[Column<'t>], shape @ [rows, width]: [usize; 2]) -> &'t [f64] {
        let (tiles, arena) = (read::<f64>(inputs, [self.used, shared_mask(inputs)], shape), inputs[0].tape().arena);
        let Some(by_tile) = self.by_tile else {
            let mut scan = Scan::new(arena, tiles, rows * width);
            return arena.list(rows * width, |i| (self.value)(scan.at(i)));
        };
        let values = inputs[0].scratch(rows * width);
        by_tile(tiles, values);
        if !simd::all_finite(values) {
            for (i, value) in values.iter_mut().enumerate().filter(|(_, value)| !value.is_finite()) {
                *value = (self.value)(&row(tiles, i));
            }
        }
        values
    }

    #[inline]
    fn all_slopes<'t>(&self, inputs: &[Column<'t>], shape: [usize; 2]) -> Terms<'t, f64> {
        let tiles = read::<f64>(inputs, [self.used, shared_mask(inputs)], shape);
        let (rooms, len) = (rooms(inputs[0].tape(), shape, self.varied), shape[0] * shape[1]);
        let Some(by_tile) = self.slopes_by_tile else {
            let mut scan = Scan::new(inputs[0].tape().arena, tiles, len);
            return rooms.fill_with(|i| (self.slopes)(scan.at(i)));
        };
        let mut terms = rooms.zeroed();
        by_tile(tiles, &mut terms);
        if !simd::all_finite(terms.get(0)) {
            for i in 0..len {
                if !terms.get(0)[i].is_finite() {
                    terms.set(i, (self.slopes)(&row(tiles, i)));
                }
            }
        }
        terms
    }
}

impl<T: Float> ValuesLoop<T> {
    /// Also says whether any result may need to be redone.
    #[inline]
    pub(crate) fn run<'t>(&self, tiles: &[&[T]], out: Blank<'t, T>) -> (Filled<'t, T>, bool) {
        if has_formula_loops() {
            (self.vector)(tiles, out)
        } else {
            (out.fill_with(|i| (self.lone)(&row(tiles, i))), true)
        }
    }

    /// [`run`](Self::run) on columns that stretch to `shape`. Those that it takes as shared must be in their [`lone_mask`].
    #[inline]
    pub(crate) fn run_on<'t>(
        &self,
        inputs: &[Column<'t>],
        shape: [usize; 2],
        out: Blank<'t, T>,
    ) -> (Filled<'t, T>, bool) {
        if shape[1] >= LONG_ROW && inputs.iter().any(|own| own.shape() != shape && own.shape() != [1, 1]) {
            return self.run_by_rows(inputs, shape[1], out);
        }
        self.run(read(inputs, [self.used, self.shared], shape), out)
    }

    #[inline(never)]
    fn run_by_rows<'t>(&self, inputs: &[Column<'t>], width: usize, out: Blank<'t, T>) -> (Filled<'t, T>, bool) {
        let (arena, mut is_unfinished) = (inputs[0].tape().arena, false);
        let numbers =
            arena.list(inputs.len(), |k| match (inputs[k].shape(), self.used >> k & 1, self.shared >> k & 1) {
                (_, 0, _) => &[][..],
                ([1, 1], _, 0) => inputs[k].values([1, width]),
                (own, ..) => inputs[k].values(own),
            });
        let values = out.fill_in_pieces(
            |_| width,
            |done, piece| {
                arena.nested(|arena| {
                    let tiles = arena.list(inputs.len(), |k| match (numbers[k], inputs[k].shape()) {
                        (all, [1, _]) | (all @ [], _) => all,
                        (all, [_, 1]) if self.shared >> k & 1 == 1 => &all[done / width..][..1],
                        (all, [_, 1]) => arena.blank(width).splat(all[done / width]).into_slice(),
                        (all, _) => &all[done..],
                    });
                    let (values, is_flagged) = self.run(tiles, piece);
                    is_unfinished |= is_flagged;
                    values
                })
            },
        );
        (values, is_unfinished)
    }
}

impl<T: Float> SlopesLoop<T> {
    /// Also says whether any result needs to be redone.
    #[inline(always)]
    pub(crate) fn run<'t>(&self, tiles: &[&[T]], rooms: Rooms<'t, T>) -> (Terms<'t, T>, bool) {
        self.vector.run(tiles, rooms, Ahead::NOTHING, move |i| (self.lone)(&row(tiles, i)))
    }

    /// [`run`](Self::run) on columns that stretch to `shape`. It fetches any memory that the tape has ahead.
    #[inline(always)]
    fn run_on<'t>(&self, inputs: &[Column<'t>], shape: [usize; 2]) -> (Terms<'t, T>, bool) {
        let tape = inputs[0].tape();
        let (tiles, rooms) = (read(inputs, [self.used, self.shared], shape), rooms(tape, shape, self.vector.varied));
        let ahead = if shape[0] > 1 { tape.ahead.replace(Ahead::NOTHING) } else { Ahead::NOTHING };
        self.vector.run(tiles, rooms, ahead, move |i| (self.lone)(&row(tiles, i)))
    }

    /// Its vector loop, if this process can run that.
    #[cfg(feature = "model")]
    pub(crate) fn code(&self) -> Option<SlopesCode<T>> {
        has_formula_loops().then_some(self.vector)
    }
}

#[inline(always)]
fn rooms<'t, T: Float>(tape: &Tape<'t>, [rows, width]: [usize; 2], varied: u16) -> Rooms<'t, T> {
    Rooms::new(rows * width, varied, |len| tape.arena.room(len))
}

/// A bit for each input that is one number.
#[inline]
pub(crate) fn shared_mask(inputs: &[Column<'_>]) -> u16 {
    inputs.iter().rev().fold(0, |mask, input| mask << 1 | u16::from(input.rows() == 1 && input.width() == 1))
}

/// A bit for each input that is one number throughout a vector loop. Without a gradient, that may be for one row.
#[inline]
pub(crate) fn lone_mask(inputs: &[Column<'_>]) -> u16 {
    let is_by_rows = inputs.iter().any(|own| own.width() >= LONG_ROW) && !inputs.iter().any(|own| own.is_tracked());
    inputs.iter().rev().fold(0, |mask, own| mask << 1 | u16::from(own.width() == 1 && (is_by_rows || own.is_shared())))
}

/// The numbers of each input that is used. Those that are shared stay one number.
#[inline(always)]
fn read<'t, T: Float>(inputs: &[Column<'t>], masks: [u16; 2], [rows, width]: [usize; 2]) -> &'t [&'t [T]] {
    // Lone numbers cross a call in registers. A pair would be read back from memory, after every earlier store.
    #[inline(never)]
    fn each<'t, T: Float>(inputs: &[Column<'t>], [used, shared]: [u16; 2], rows: usize, width: usize) -> &'t [&'t [T]] {
        inputs[0]
            .tape()
            .arena
            .blank(inputs.len())
            .fill_with(|k| match (used >> k & 1, shared >> k & 1) {
                (0, _) => &[][..],
                (_, shared) => inputs[k].values(if shared == 1 { [1, 1] } else { [rows, width] }),
            })
            .into_slice()
    }
    each(inputs, masks, rows, width)
}

/// Element `i` of each tile, or its only one.
#[inline]
fn row<T: Float, U: Float>(tiles: &[&[T]], i: usize) -> Row<U> {
    let mut row = [U::nan(); INPUTS];
    for (slot, tile) in row.iter_mut().zip(tiles).filter(|(_, tile)| !tile.is_empty()) {
        *slot = U::narrow(tile[i.min(tile.len() - 1)].widen());
    }
    row
}

/// Gives each [`row`] of some tiles in turn. It writes several ahead, because a formula that read a row which had only just
/// been written would wait for the one before it to finish.
struct Scan<'s> {
    tiles: &'s [&'s [f64]],
    rows: &'s mut [Row<f64>],
}

impl<'s> Scan<'s> {
    const AHEAD: usize = 32;

    #[inline]
    fn new(arena: &'s Arena, tiles: &'s [&'s [f64]], len: usize) -> Self {
        let first = row(tiles, 0);
        Self { tiles, rows: arena.list(len.min(Self::AHEAD), |_| first) }
    }

    /// `i` must count up from 0.
    #[inline(always)]
    fn at(&mut self, i: usize) -> &Row<f64> {
        if i.is_multiple_of(Self::AHEAD) {
            for (k, tile) in self.tiles.iter().enumerate().filter(|(_, tile)| tile.len() > 1) {
                self.rows.iter_mut().zip(&tile[i..]).for_each(|(row, &number)| row[k] = number);
            }
        }
        &self.rows[i % Self::AHEAD]
    }
}

#[inline(always)]
fn recorded<'t, T: Float>(inputs: &[Column<'t>], shape: [usize; 2], terms: Terms<'t, T>) -> Column<'t> {
    let (values, slopes) = terms.into_parts();
    record(inputs, (values, shape), slopes)
}

/// The column of the values, whose adjoint will go to each input times its slopes.
#[inline(always)]
fn record<'t, T: Float>(
    inputs: &[Column<'t>],
    (values, shape): (&'t [T], [usize; 2]),
    slopes: impl Iterator<Item = (usize, &'t mut [T])>,
) -> Column<'t> {
    let tape = inputs[0].tape();
    let (targets, mut count) = (tape.arena.defaults(inputs.len()), 0);
    for (k, slopes) in slopes.filter(|&(k, _)| inputs[k].is_tracked()) {
        (targets[count], count) = (Some((inputs[k], slopes)), count + 1);
    }
    let (result, targets) = (tape.input(Numbers::of(values), shape, count > 0), &mut targets[..count]);
    let pull = move |upstream: Column<'t>| {
        let weights = (upstream.shape() != [1, 1] || upstream.at(0) != 1.0).then(|| upstream.values::<T>(shape));
        for (input, slopes) in targets.iter_mut().filter_map(Option::take) {
            if let Some(weights) = weights {
                // One number's gradient is a dot product, which needs no pass over memory of its own.
                if !T::SINGLE
                    && input.shape() == [1, 1]
                    && let total = dot(cast_slice(slopes), cast_slice(weights))
                    && !total.is_nan()
                {
                    input.receive_total(total);
                    continue;
                }
                weigh(slopes, weights);
            }
            input.receive(shape, slopes);
        }
    };
    tape.record(result, tape.arena.put(pull));
    result
}

/// Multiplies each term by its weight. Zero times anything is zero, so that a result that goes unused cannot spread NaN.
pub(crate) fn weigh<T: Float>(terms: &mut [T], weights: &[T]) {
    simd::dispatch(
        terms,
        #[inline(always)]
        |terms| {
            for (term, &weight) in terms.iter_mut().zip(weights) {
                let is_zero = (weight == T::zero()) | ((*term == T::zero()) & (weight.abs() == T::infinity()));
                *term = if is_zero { T::zero() } else { *term * weight };
            }
        },
    );
}

/// Applies a formula to each number of up to eight [`Column`](crate::custom::Column)s, as one vector kernel with its
/// gradient.
///
/// `formula!([a, x, total = a.sum()] => body)` names the columns, and in the body each name is one number of a type `R`
/// that is [`Real`](crate::math::Real). Names after a semicolon get no gradient. The body can use no other variable.
#[macro_export]
macro_rules! formula {
    ([$($inputs:tt)+] => $body:expr) => { $crate::formula!(@with f64, of, [$($inputs)+] $body) };
    // For a rare or a branching formula, whose loops would not repay their time to compile.
    (scalar [$($inputs:tt)+] => $body:expr) => { $crate::formula!(@with f64, scalar, [$($inputs)+] $body) };
    // In the distribution's own float type.
    ($float:ty: [$($inputs:tt)+] => $body:expr) => { $crate::formula!(@with $float, of, [$($inputs)+] $body) };
    (@with $float:ty, $compile:ident, [$($varied:ident $(= $of:expr)?),* $(; $($fixed:ident $(= $given:expr)?),+)?] $body:expr) => {{
        $crate::formula!(@declare [$($varied),* $(; $($fixed),+)?] $body);
        $crate::__private::Kernel::<$float>::$compile::<Body, COUNT>()
            .apply(&[$($crate::formula!(@input $varied $(= $of)?),)* $($($crate::formula!(@input $fixed $(= $given)?)),+)?])
    }};
    (@declare [$($varied:ident),* $(; $($fixed:ident),+)?] $body:expr) => {
        const VARIED: usize = <[&str]>::len(&[$(stringify!($varied)),*]);
        const COUNT: usize = VARIED $(+ [$(stringify!($fixed)),+].len())?;
        struct Body;
        impl $crate::__private::Masks for Body {
            type Home = Self;
            const VARIED: u16 = (1 << VARIED) - 1;
        }
        impl $crate::__private::Formula<COUNT> for Body {
            #[inline(always)]
            fn quick<R: $crate::math::Real>([$($varied,)* $($($fixed),+)?]: [R; COUNT]) -> R {
                $body
            }
        }
    };
    (@input $name:ident) => { $name };
    (@input $name:ident = $column:expr) => { $column };
}
