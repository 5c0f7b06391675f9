//! Log-densities and their sums. Every kernel here evaluates one formula, so they all give the same bits.

use super::hoist::Hoisted;
use super::separable::{Tables, Tabulators, log_normalizer, log_prob};
use super::{Batch, Form, MAX_PARAMETERS, Pick, Rough, Row, columns, lanes, row};
use crate::distribution::raw::weigh;
use crate::engine::{Input, IntoOperand, Operand, Sink, Target, accumulate, for_tiles};
use crate::family::Family;
use crate::family::scalar::log_prob_anywhere;
use crate::math::Lane;
use crate::simd::{self, Blank, Buffer, CHAINS, Filled, TILE, dispatch, short_sum};
use crate::{Float, Result};
use std::mem::MaybeUninit;

const COST: usize = 2;

type Fused<T> = for<'t> fn(&Row<&[T]>, &[T], Blank<'t, T>) -> Rough<'t, T>;
type Rest<T> = for<'t> fn(&Row<&[T]>, [&[T]; 2], Blank<'t, T>) -> Rough<'t, T>;
type Constant<T> = for<'t> fn(&Row<T>, &[T], Blank<'t, T>) -> Rough<'t, T>;

pub(super) struct Kernels<T> {
    fused: Fused<T>,
    constant: Constant<T>,
    hoisting: Option<Hoisting<T>>,
    /// For a separable family, its tables and the kernel for the elements where that form cancels.
    separable: Option<(Tabulators<T>, Fused<T>)>,
    careful: fn(Row<f64>, f64) -> f64,
}

struct Hoisting<T> {
    mask: u8,
    normalizer: for<'t> fn(&Row<&[T]>, Blank<'t, T>) -> Filled<'t, T>,
    /// The log-density, given the value and the normaliser.
    rest: Rest<T>,
}

/// A bit for each parameter that the family's normaliser uses.
pub(super) const fn normalizer_mask<F: Form>() -> u8 {
    F::SPEC.mask(<F::At<f64> as Family<f64>>::NORMALIZER_USES)
}

impl<T: Float> Pick for Kernels<T> {
    fn of<F: Form>() -> Self {
        let hoisting = if const { normalizer_mask::<F>() != 0 } {
            Some(Hoisting {
                mask: const { normalizer_mask::<F>() },
                normalizer: normalizer::<F, T>,
                rest: rest::<F, T>,
            })
        } else {
            None
        };
        let separable = if const { <F::At<Lane<T>> as Family<_>>::SEPARABLE } {
            Some((Tabulators::of::<F>(), fused::<F, T, false> as Fused<T>))
        } else {
            None
        };
        let careful = |parameters, x| log_prob_anywhere(F::at(parameters), x);
        Self { fused: fused::<F, T, true>, constant: constant::<F, T>, hoisting, separable, careful }
    }
}

fn fused<'t, F: Form, T: Float, const QUICK: bool>(tiles: &Row<&[T]>, x: &[T], out: Blank<'t, T>) -> Rough<'t, T> {
    let [a, b, c, d, e] = columns::<F, T>(tiles, x);
    out.compute_checked(
        [a, b, c, d, e, x],
        #[inline(always)]
        |[parameters @ .., x]| {
            let at = F::at(lanes(parameters));
            log_prob::<_, _, QUICK>(at, Lane(x), log_normalizer::<_, _, QUICK>(at)).0
        },
    )
}

/// The compiler moves all that depends on the parameters alone out of this loop.
fn constant<'t, F: Form, T: Float>(&parameters: &Row<T>, x: &[T], out: Blank<'t, T>) -> Rough<'t, T> {
    out.compute_checked(
        [x],
        #[inline(always)]
        move |[x]| {
            let at = F::at(lanes(parameters));
            log_prob::<_, _, true>(at, Lane(x), log_normalizer::<_, _, true>(at)).0
        },
    )
}

fn normalizer<'t, F: Form, T: Float>(tiles: &Row<&[T]>, out: Blank<'t, T>) -> Filled<'t, T> {
    out.compute(
        columns::<F, T>(tiles, tiles[0]),
        #[inline(always)]
        |parameters| log_normalizer::<_, _, true>(F::at(lanes(parameters))).0,
    )
}

fn rest<'t, F: Form, T: Float>(tiles: &Row<&[T]>, [x, normalizer]: [&[T]; 2], out: Blank<'t, T>) -> Rough<'t, T> {
    let [a, b, c, d, e] = columns::<F, T>(tiles, x);
    out.compute_checked(
        [a, b, c, d, e, x, normalizer],
        #[inline(always)]
        |[parameters @ .., x, normalizer]| {
            log_prob::<_, _, true>(F::at(lanes(parameters)), Lane(x), Lane(normalizer)).0
        },
    )
}

/// What is computed once for a call, at its own size. It is large, so it is filled in place.
#[allow(clippy::large_enum_variant, reason = "small calls must not allocate")]
enum Prepared<T> {
    Nothing,
    Constants(Row<T>),
    Normalizer(Hoisted<T>),
    Tables(Tables<T>),
}

/// The parameters, then the value, then a hoisted normaliser; or else five tables.
type Sources<A> = [A; MAX_PARAMETERS + 2];

/// One call's operands.
struct Job<'j, 'a, T> {
    batch: &'j Batch<[Operand<'a, T>]>,
    value: Input<'j, T>,
    shape: &'j [usize],
    prepared: &'j Prepared<T>,
}

impl<T: Float> Job<'_, '_, T> {
    /// What the vector kernel reads.
    fn inputs(&self) -> Sources<Option<Input<'_, T>>> {
        let with = |[a, b, c, d, e]: Row<_>, normalizer| [a, b, c, d, e, Some(self.value), normalizer];
        match self.prepared {
            Prepared::Nothing => with(self.batch.inputs(), None),
            Prepared::Constants(_) => with([None; MAX_PARAMETERS], None),
            Prepared::Normalizer(hoisted) => with(self.batch.inputs(), hoisted.input(0)),
            Prepared::Tables(tables) => {
                let [a, b, c, s, t] = tables.inputs();
                [a, b, c, s, t, None, None]
            }
        }
    }
}

impl<T: Float> Kernels<T> {
    fn prepare(
        &self,
        batch: &Batch<[Operand<'_, T>]>,
        value: &Operand<'_, T>,
        job: &[usize],
        prepared: &mut Prepared<T>,
    ) -> Result<()> {
        let len = job.iter().product();
        if let Some(constants) = batch.constants() {
            *prepared = Prepared::Constants(constants);
        } else if let Some((tabulators, _)) = &self.separable
            && let Some(tables) = tabulators.tabulate(batch, value, len)?
        {
            *prepared = Prepared::Tables(tables);
        } else if let Some(Hoisting { mask, normalizer, .. }) = self.hoisting
            && let Some(hoisted) = Hoisted::of_parameters(batch, mask, 1, len, &|tiles, len, take| {
                take(0, &normalizer(tiles, Buffer::new().blank(len)))
            })?
        {
            *prepared = Prepared::Normalizer(hoisted);
        }
        Ok(())
    }

    fn tile<'t>(&self, job: &Job<'_, '_, T>, start: usize, tiles: Sources<&[T]>, out: Blank<'t, T>) -> Filled<'t, T> {
        let [tiles @ .., x, normalizer] = tiles;
        let (mut tile, unfinished) = match (job.prepared, &self.hoisting) {
            (Prepared::Constants(constants), _) => (self.constant)(constants, x, out),
            (Prepared::Tables(tables), _) => tables.combine(tiles, out),
            (Prepared::Normalizer(_), Some(hoisting)) => (hoisting.rest)(&tiles, [x, normalizer], out),
            _ => (self.fused)(&tiles, x, out),
        };
        if unfinished {
            self.redo(job, start, &mut tile);
        }
        tile
    }

    /// Recomputes each element that is NaN or infinite, from the operands themselves.
    fn redo(&self, job: &Job<'_, '_, T>, start: usize, tile: &mut [T]) {
        let [a, b, c, d, e] = job.batch.inputs();
        let (inputs, range) = ([a, b, c, d, e, Some(job.value)], start..start + tile.len());
        for_tiles(inputs, job.shape, range, start.wrapping_neg(), &mut |_, [tiles @ .., x]| {
            if let Some((_, stable)) = &self.separable {
                let mut room = Buffer::new();
                let (stable, unfinished) = stable(&tiles, x, room.blank(x.len()));
                for (value, &stable) in tile.iter_mut().zip(stable.iter()) {
                    *value = if value.is_finite() { *value } else { stable };
                }
                if !unfinished {
                    return;
                }
            }
            for (i, value) in tile.iter_mut().enumerate().filter(|(_, value)| !value.is_finite()) {
                *value = T::narrow((self.careful)(row(&tiles, i), x[i].widen()));
            }
        });
    }

    pub fn score(
        &self,
        batch: &Batch<[Operand<'_, T>]>,
        value: &Operand<'_, T>,
        target: &mut Target<'_, T>,
    ) -> Result<()> {
        let shape = batch.axes().job(value, None)?;
        target.check(&shape)?;
        let mut prepared = Prepared::Nothing;
        self.prepare(batch, value, &shape, &mut prepared)?;
        let job = Job { batch, value: value.input(), shape: &shape, prepared: &prepared };
        target.fill(&shape, COST, TILE, &|range, writer| {
            for_tiles(job.inputs(), &shape, range, 0, &mut |positions, tiles| {
                writer.write(positions.len(), |out| self.tile(&job, positions.start, tiles, out));
            });
        })
    }

    pub fn sum(
        &self,
        batch: &Batch<[Operand<'_, T>]>,
        value: &Operand<'_, T>,
        weights: Option<&Operand<'_, T>>,
        sink: Sink<'_, T>,
    ) -> Result<()> {
        let shape = batch.axes().job(value, weights)?;
        let mut prepared = Prepared::Nothing;
        self.prepare(batch, value, &shape, &mut prepared)?;
        let job = Job { batch, value: value.input(), shape: &shape, prepared: &prepared };
        let [a, b, c, d, e, x, normalizer] = job.inputs();
        let inputs = [a, b, c, d, e, x, normalizer, weights.map(Operand::input)];
        accumulate(&shape, COST, &mut [Some(sink)], &|range, adder| {
            let (mut terms, mut weighted) = (Buffer::new(), Buffer::new());
            for_tiles(inputs, &shape, range, 0, &mut |positions, [tiles @ .., weights]| {
                let terms = self.tile(&job, positions.start, tiles, terms.blank(positions.len()));
                let terms =
                    if weights.is_empty() { terms } else { weigh(&terms, weights, weighted.blank(positions.len())) };
                adder.add(0, positions.start, &terms);
            });
        })
    }
}

/// The sum for one distribution and a row of values, which is the call in a model's inner loop. A few need no plan.
pub(super) struct RowSum<T> {
    short: fn(Row<T>, &[T]) -> f64,
    constant: Constant<T>,
    planned: fn(Row<T>, &[T]) -> Result<T>,
}

#[inline(always)]
fn short<F: Form, T: Float>(parameters: Row<T>, values: &[T]) -> f64 {
    dispatch(
        &mut (),
        #[inline(always)]
        move |()| {
            let at = F::at(lanes(parameters));
            let normalizer = log_normalizer::<_, _, true>(at);
            short_sum(
                values,
                #[inline(always)]
                |x| log_prob::<_, _, true>(at, Lane(x), normalizer).0,
            )
        },
    )
}

impl<T: Float> Pick for RowSum<T> {
    #[inline(always)]
    fn of<F: Form>() -> Self {
        // This rebuilds the batch, so that the caller's own can stay in registers.
        #[inline(never)]
        fn planned<F: Form, T: Float>(constants: Row<T>, values: &[T]) -> Result<T> {
            let (batch, mut total) = (Batch::of_constants(F::SPEC, constants), T::zero());
            Kernels::of::<F>().sum(&batch, &values.into_operand()?, None, Sink::scalar(&mut total)).map(|()| total)
        }
        Self { short: short::<F, T>, constant: constant::<F, T>, planned: planned::<F, T> }
    }
}

impl<T: Float> RowSum<T> {
    #[inline(always)]
    pub fn sum(self, batch: &Batch<[Operand<'_, T>]>, values: &[T]) -> Option<Result<T>> {
        let constants = batch.constants().filter(|_| batch.shape.is_empty())?;
        let total = if values.len() < CHAINS {
            (self.short)(constants, values)
        } else if let Some(room) = [const { MaybeUninit::uninit() }; 256].get_mut(..values.len()) {
            simd::sum(&(self.constant)(&constants, values, Blank::new(room)).0)
        } else {
            f64::NAN
        };
        if total.is_finite() {
            return Some(Ok(T::narrow(total)));
        }
        Some((self.planned)(constants, values))
    }
}
