//! Draws.
//!
//! A family's `draw` is straight-line code that asks for variates. It is run in passes over a tile: one to learn the
//! arguments of each variate that takes any, and a last one for the result. Inlining strips each pass to what it needs.

use super::{Batch, Elementwise, Form, MAX_PARAMETERS, Pick, Rough, Row, columns, finished, lanes, row};
use crate::distribution::draw_shape;
use crate::engine::{Operand, Target, collect, for_tiles};
use crate::error::ensure;
use crate::family::{Family, Variates};
use crate::math::{Lane, Plain, Real, is_finite, max, min, successor};
use crate::random::variates::{ARGUMENTS, Variate};
use crate::simd::{Ahead, Blank, Buffer, Buffers, Filled, TILE, all_finite};
use crate::{Float, Key, Result};
use ndarray::ArrayD;
use smallvec::SmallVec;

/// The most variates in one draw.
const VARIATES: usize = 4;

type Fill<T> = for<'t> fn(Key, [&[T]; ARGUMENTS], Ahead, Blank<'t, T>) -> Filled<'t, T>;
type Arguments<T> = for<'t> fn(Inputs<'_, T>, usize, &'t mut Buffers<T, ARGUMENTS>) -> [&'t mut [T]; ARGUMENTS];
type FinishConstant<T> = for<'t> fn(Row<T>, [&[T]; VARIATES], Blank<'t, T>) -> Rough<'t, T>;
type Careful<T> = fn(Row<f64>, [f64; VARIATES], usize) -> (T, [f64; ARGUMENTS]);
type Inputs<'t, T> = (&'t Row<&'t [T]>, [&'t [T]; VARIATES]);

/// Notes which variates a draw asks for, and how many arguments each takes.
struct Survey<T>(SmallVec<[(Fill<T>, usize); VARIATES]>);

impl<T: Float> Variates<Lane<T>> for Survey<T> {
    #[inline(always)]
    fn variate<V: Variate>(&mut self, _: [Lane<T>; ARGUMENTS]) -> Lane<T> {
        self.0.push((V::fill_ahead::<T>, V::ARITY));
        Lane::of(0.5)
    }
}

/// Hands back variates that were drawn already, and keeps the arguments of variate number `watched`.
struct Replay<R> {
    variates: [R; VARIATES],
    next: usize,
    watched: usize,
    arguments: [R; ARGUMENTS],
}

impl<R: Real> Replay<R> {
    #[inline(always)]
    fn new(variates: [R; VARIATES], watched: usize) -> Self {
        Self { variates, next: 0, watched, arguments: [R::of(0.0); ARGUMENTS] }
    }
}

impl<R: Real> Variates<R> for Replay<R> {
    #[inline(always)]
    fn variate<V: Variate>(&mut self, arguments: [R; ARGUMENTS]) -> R {
        if V::ARITY > 0 && self.next == self.watched {
            self.arguments = arguments;
        }
        self.next += 1;
        self.variates[(self.next - 1) % VARIATES]
    }
}

/// With `LOG`, the kernels for the logarithms of draws.
pub(super) struct Kernels<T, const LOG: bool> {
    survey: Survey<T>,
    arguments: Arguments<T>,
    finish: for<'t> fn(Inputs<'_, T>, Blank<'t, T>) -> Rough<'t, T>,
    /// `finish` for constant parameters. It moves no draw into the support, but reports whether that is needed.
    finish_constant: FinishConstant<T>,
    /// The draw, and the arguments of the given variate.
    careful: Careful<T>,
}

impl<T: Float, const LOG: bool> Pick for Kernels<T, LOG> {
    fn of<F: Form>() -> Self {
        let mut survey = Survey(SmallVec::new());
        draw::<_, LOG>(F::at([Lane::of(0.5); MAX_PARAMETERS]), &mut survey);
        Self {
            survey,
            arguments: arguments::<F, T, LOG>,
            finish: finish::<F, T, LOG>,
            finish_constant: finish_constant::<F, T, LOG>,
            careful: careful::<F, T, LOG>,
        }
    }
}

#[inline(always)]
fn draw<R: Real, const LOG: bool>(at: impl Family<R>, source: &mut impl Variates<R>) -> R {
    if LOG { at.draw_log(source) } else { at.draw(source) }
}

/// The least and greatest draws. With no float strictly inside a continuous support, the greatest is `low`.
#[inline(always)]
fn inner_bounds<P: Plain>((low, high): (P, P), discrete: bool) -> (P, P) {
    if discrete {
        (max(low, P::of(-P::HUGE)), min(high, P::of(P::HUGE)))
    } else {
        (successor(low), max(-successor(-high), low))
    }
}

/// Moves a draw that rounded onto an edge of the support, or overflowed, to the nearest float inside.
#[inline(always)]
fn keep_inside<P: Plain>(x: P, bounds: (P, P), discrete: bool) -> P {
    let (least, greatest) = inner_bounds(bounds, discrete);
    min(max(x, least), greatest)
}

#[inline(always)]
fn bounds<R: Real, const LOG: bool>(at: impl Family<R>) -> (R, R) {
    if LOG { (R::of(f64::NEG_INFINITY), R::of(f64::INFINITY)) } else { at.support() }
}

const fn is_discrete<F: Form>() -> bool {
    <F::At<f64> as Family<f64>>::DISCRETE
}

#[inline(always)]
fn all_columns<'t, F: Form, T>((tiles, [u, v, w, z]): Inputs<'t, T>) -> [&'t [T]; MAX_PARAMETERS + VARIATES] {
    let [a, b, c, d, e] = columns::<F, T>(tiles, tiles[0]);
    [a, b, c, d, e, u, v, w, z]
}

fn arguments<'t, F: Form, T: Float, const LOG: bool>(
    inputs: Inputs<'_, T>,
    watched: usize,
    room: &'t mut Buffers<T, ARGUMENTS>,
) -> [&'t mut [T]; ARGUMENTS] {
    room.compute(
        inputs.0[0].len(),
        || ARGUMENTS,
        all_columns::<F, T>(inputs),
        #[inline(always)]
        move |[parameters @ .., u, v, w, z]| {
            let mut source = Replay::new([Lane(u), Lane(v), Lane(w), Lane(z)], watched);
            draw::<_, LOG>(F::at(lanes(parameters)), &mut source);
            let [first, second, third] = source.arguments;
            [first.0, second.0, third.0]
        },
    )
}

/// The draw, and its bounds.
#[inline(always)]
fn finish_one<F: Form, T: Float, const LOG: bool>(
    parameters: Row<T>,
    [u, v, w, z]: [T; VARIATES],
) -> (Lane<T>, (Lane<T>, Lane<T>)) {
    let at = F::at(lanes(parameters));
    (draw::<_, LOG>(at, &mut Replay::new([Lane(u), Lane(v), Lane(w), Lane(z)], VARIATES)), bounds::<_, LOG>(at))
}

fn finish<'t, F: Form, T: Float, const LOG: bool>(inputs: Inputs<'_, T>, out: Blank<'t, T>) -> Rough<'t, T> {
    out.compute_flagged(
        all_columns::<F, T>(inputs),
        #[inline(always)]
        |[parameters @ .., u, v, w, z]| {
            let (x, bounds) = finish_one::<F, T, LOG>(parameters, [u, v, w, z]);
            if is_finite(x) { keep_inside(x, bounds, const { is_discrete::<F>() }).0 } else { T::nan() }
        },
        T::is_nan,
    )
}

fn finish_constant<'t, F: Form, T: Float, const LOG: bool>(
    parameters: Row<T>,
    variates: [&[T]; VARIATES],
    out: Blank<'t, T>,
) -> Rough<'t, T> {
    out.compute_flagged(
        variates,
        #[inline(always)]
        move |variates| finish_one::<F, T, LOG>(parameters, variates).0.0,
        #[inline(always)]
        move |x| {
            let support = bounds::<_, LOG>(F::at(lanes(parameters)));
            let (least, greatest) = inner_bounds(support, const { is_discrete::<F>() });
            !((x >= least.0) & (x <= greatest.0))
        },
    )
}

fn careful<F: Form, T: Float, const LOG: bool>(
    parameters: Row<f64>,
    variates: [f64; VARIATES],
    watched: usize,
) -> (T, [f64; ARGUMENTS]) {
    let (at, mut source) = (F::at(parameters), Replay::new(variates, watched));
    let (x, (low, high)) = (draw::<_, LOG>(at, &mut source), bounds::<_, LOG>(at));
    (keep_inside(Lane::of(x), (Lane::of(low), Lane::of(high)), is_discrete::<F>()).0, source.arguments)
}

impl<T: Float, const LOG: bool> Kernels<T, LOG> {
    pub fn draw(
        &self,
        batch: &Batch<[Operand<'_, T>]>,
        shape: &[usize],
        key: Key,
        target: &mut Target<'_, T>,
    ) -> Result<()> {
        let (name, count) = (batch.spec.family, self.survey.0.len());
        ensure!(
            count <= VARIATES,
            Unsupported,
            "{name}: a draw asks for {count} variates, but the limit is {VARIATES}"
        );
        let keys: SmallVec<[Key; VARIATES]> = (0..count as u64).map(|number| key.stream(number)).collect();
        let cost = self.survey.0.iter().map(|&(_, arity)| if arity > 0 { 8 } else { 1 }).sum::<usize>().max(1);
        let (inputs, constants, phase) = (batch.inputs(), batch.constants(), (key.offset() % TILE as u64) as usize);
        target.fill(shape, cost, TILE, &|range, writer| match (constants, &self.survey.0[..]) {
            // The cheapest draws read no tiles of parameters unless one must be redone.
            (Some(constants), [(fill, 0)]) => {
                let mut room = Buffer::new();
                for_tiles::<T, 0>([], shape, range, phase, &mut |positions, []| {
                    let start = positions.start as u64;
                    writer.write(positions.len(), |out| {
                        let ahead = Ahead::new(out.as_ptr(), [&[]; 2]);
                        let noise = fill(keys[0].skip(start), [&[]; ARGUMENTS], ahead, room.blank(out.len()));
                        match (self.finish_constant)(constants, [&noise; VARIATES], out) {
                            (tile, false) => tile,
                            (tile, true) => self.redo_tile(constants, (&keys, start), tile),
                        }
                    });
                });
            }
            _ => for_tiles(inputs, shape, range, phase, &mut |positions, tiles| {
                let start = positions.start as u64;
                writer.write(positions.len(), |out| self.tile(&tiles, constants, (&keys, start), out));
            }),
        })
    }

    #[cold]
    fn redo_tile<'t>(&self, constants: Row<T>, place: (&[Key], u64), tile: Filled<'t, T>) -> Filled<'t, T> {
        let (mut room, mut tiles) = (Buffers::<T, MAX_PARAMETERS>::new(), [&[][..]; MAX_PARAMETERS]);
        for ((slot, buffer), constant) in tiles.iter_mut().zip(&mut room.0).zip(constants) {
            *slot = buffer.blank(tile.len()).splat(constant).into_slice();
        }
        self.tile(&tiles, None, place, Blank::over(tile.into_slice()))
    }

    fn tile<'t>(
        &self,
        tiles: &Row<&[T]>,
        constants: Option<Row<T>>,
        (keys, start): (&[Key], u64),
        out: Blank<'t, T>,
    ) -> Filled<'t, T> {
        let ahead = Ahead::new(out.as_ptr(), [tiles[0], tiles[1]]);
        let (mut drawn, mut room) = (Buffers::<T, VARIATES>::new(), Buffers::new());
        // Until a variate is drawn any tile stands in for it, since no earlier argument reads it.
        let mut variates = [tiles[0]; VARIATES];
        for (number, (&(fill, arity), buffer)) in self.survey.0.iter().zip(&mut drawn.0).enumerate() {
            let mut arguments = [&[][..]; ARGUMENTS];
            if arity > 0 {
                let computed = (self.arguments)((tiles, variates), number, &mut room);
                for (which, (slot, tile)) in arguments.iter_mut().zip(computed).enumerate().take(arity) {
                    let careful = |i: usize| (self.careful)(row(tiles, i), row(&variates, i), number).1[which];
                    if !all_finite(tile) {
                        let unfinished = tile.iter_mut().enumerate().filter(|(_, value)| !value.is_finite());
                        unfinished.for_each(|(i, value)| *value = T::narrow(careful(i)).min(T::max_value()));
                    }
                    *slot = tile;
                }
            }
            variates[number] = fill(keys[number].skip(start), arguments, ahead, buffer.blank(out.len())).into_slice();
        }
        let out = match constants {
            None => out,
            Some(constants) => match (self.finish_constant)(constants, variates, out) {
                (tile, false) => return tile,
                (tile, true) => Blank::over(tile.into_slice()),
            },
        };
        let rough = (self.finish)((tiles, variates), out);
        finished(rough, &|i| (self.careful)(row(tiles, i), row(&variates, i), VARIATES).0)
    }
}

pub(crate) fn draw_log<D: Elementwise>(d: &D, sample: &[usize], key: Key) -> Result<ArrayD<D::Float>> {
    let shape = draw_shape(sample, &d.batch().shape, key)?;
    collect(|target| d.pick::<Kernels<D::Float, true>>().draw(d.batch(), &shape, key, target))
}

/// Gives a family `sample_log` and its keyed form.
macro_rules! sample_log_methods {
    ($name:ident) => {
        impl<T: $crate::Float> $name<'_, T> {
            /// The logarithms of what `sample` draws. They stay accurate at tiny concentrations, where draws underflow.
            pub fn sample_log(
                &self,
                shape: &[usize],
                rng: &mut (impl rand::Rng + ?Sized),
            ) -> $crate::Result<ndarray::ArrayD<T>> {
                self.sample_log_keyed(shape, $crate::Key::from_rng(rng))
            }

            /// [`sample_log`](Self::sample_log) from a key.
            pub fn sample_log_keyed(&self, shape: &[usize], key: $crate::Key) -> $crate::Result<ndarray::ArrayD<T>> {
                $crate::family::elementwise::draw_log(self, shape, key)
            }
        }
    };
}
pub(crate) use sample_log_methods;
