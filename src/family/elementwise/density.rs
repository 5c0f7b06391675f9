//! Log-densities and their sums.

use super::hoist::Hoisted;
use super::{Batch, Form, MAX_PARAMETERS, Pick, Row, columns, lanes, redo_unfinished, row};
use crate::distribution::raw::weigh;
use crate::engine::{Operand, Sink, Target, accumulate, for_tiles, map_tiles};
use crate::family::Family;
use crate::family::scalar::log_prob_anywhere;
use crate::math::Lane;
use crate::simd::{self, Blank, Buffer, Filled};
use crate::{Float, Result};

const COST: usize = 2;

pub(super) struct Kernels<T> {
    /// The whole log-density.
    fused: for<'t> fn(&Row<&[T]>, &[T], Blank<'t, T>) -> Filled<'t, T>,
    hoisting: Option<Hoisting<T>>,
    careful: fn(Row<f64>, f64) -> f64,
}

struct Hoisting<T> {
    mask: u8,
    normalizer: for<'t> fn(&Row<&[T]>, Blank<'t, T>) -> Filled<'t, T>,
    /// The log-density, given the value and the normaliser.
    rest: for<'t> fn(&Row<&[T]>, [&[T]; 2], Blank<'t, T>) -> Filled<'t, T>,
}

/// A bit for each parameter that the family's normaliser uses.
pub(super) const fn normalizer_mask<F: Form>() -> u8 {
    F::SPEC.mask(<F::At<f64> as Family<f64>>::NORMALIZER_USES)
}

impl<T: Float> Pick for Kernels<T> {
    #[inline]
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
        Self { fused: fused::<F, T>, hoisting, careful: |parameters, x| log_prob_anywhere(F::at(parameters), x) }
    }
}

#[inline(always)]
fn finish<T: Float>(at: impl Family<Lane<T>>, x: T, normalizer: Lane<T>) -> T {
    let log_prob = at.log_kernel(Lane(x)) + normalizer;
    if at.contains(Lane(x)) { log_prob.0 } else { T::nan() }
}

fn fused<'t, F: Form, T: Float>(tiles: &Row<&[T]>, x: &[T], out: Blank<'t, T>) -> Filled<'t, T> {
    let [a, b, c, d, e] = columns::<F, T>(tiles, x);
    out.compute(
        [a, b, c, d, e, x],
        #[inline(always)]
        |[parameters @ .., x]| {
            let at = F::at(lanes(parameters));
            finish(at, x, at.log_normalizer())
        },
    )
}

fn normalizer<'t, F: Form, T: Float>(tiles: &Row<&[T]>, out: Blank<'t, T>) -> Filled<'t, T> {
    out.compute(
        columns::<F, T>(tiles, tiles[0]),
        #[inline(always)]
        |parameters| F::at(lanes(parameters)).log_normalizer().0,
    )
}

fn rest<'t, F: Form, T: Float>(tiles: &Row<&[T]>, [x, normalizer]: [&[T]; 2], out: Blank<'t, T>) -> Filled<'t, T> {
    let [a, b, c, d, e] = columns::<F, T>(tiles, x);
    out.compute(
        [a, b, c, d, e, x, normalizer],
        #[inline(always)]
        |[parameters @ .., x, normalizer]| finish(F::at(lanes(parameters)), x, Lane(normalizer)),
    )
}

impl<T: Float> Kernels<T> {
    fn hoist(&self, batch: &Batch<[Operand<'_, T>]>, job: &[usize]) -> Result<Option<Hoisted<T>>> {
        let Some(Hoisting { mask, normalizer, .. }) = self.hoisting else { return Ok(None) };
        Hoisted::new(batch, mask, 1, job.iter().product(), &|tiles, len, take| {
            take(0, &normalizer(tiles, Buffer::new().blank(len)))
        })
    }

    fn tile<'t>(&self, tiles: &Row<&[T]>, x: &[T], normalizer: &[T], out: Blank<'t, T>) -> Filled<'t, T> {
        let mut tile = match &self.hoisting {
            Some(hoisting) if !normalizer.is_empty() => (hoisting.rest)(tiles, [x, normalizer], out),
            _ => (self.fused)(tiles, x, out),
        };
        redo_unfinished(&mut tile, &|i| T::narrow((self.careful)(row(tiles, i), x[i].widen())));
        tile
    }

    pub fn score(
        &self,
        batch: &Batch<[Operand<'_, T>]>,
        value: &Operand<'_, T>,
        target: &mut Target<'_, T>,
    ) -> Result<()> {
        let job = batch.axes().job(value, None)?;
        target.check(&job)?;
        let (hoisted, [a, b, c, d, e]) = (self.hoist(batch, &job)?, batch.inputs());
        let inputs = [a, b, c, d, e, Some(value.input()), hoisted.as_ref().and_then(|hoisted| hoisted.input(0))];
        map_tiles(inputs, &job, COST, target, &|[tiles @ .., x, normalizer], out| self.tile(&tiles, x, normalizer, out))
    }

    #[inline]
    pub fn sum(
        &self,
        batch: &Batch<[Operand<'_, T>]>,
        value: &Operand<'_, T>,
        weights: Option<&Operand<'_, T>>,
        sink: Sink<'_, T>,
    ) -> Result<()> {
        match value.input().as_slice() {
            Some(values)
                if values.len() <= FEW && batch.shape.is_empty() && weights.is_none() && sink.shape.is_empty() =>
            {
                sink.data[0] += T::narrow(self.sum_few(batch, values));
                Ok(())
            }
            _ => self.sum_many(batch, value, weights, sink),
        }
    }

    /// The same sum for one distribution and a few values, without planning: the common call in a model's inner loop.
    #[inline]
    fn sum_few(&self, batch: &Batch<[Operand<'_, T>]>, values: &[T]) -> f64 {
        let mut constants = [const { [const { std::mem::MaybeUninit::uninit() }; FEW] }; MAX_PARAMETERS];
        let mut tiles = [&[][..]; MAX_PARAMETERS];
        for ((tile, room), operand) in tiles.iter_mut().zip(&mut constants).zip(&batch.operands) {
            *tile =
                Blank::new(room).splat(operand.as_scalar().unwrap_or_else(|| operand.input().get(&[]))).into_slice();
        }
        let mut room = [const { std::mem::MaybeUninit::uninit() }; FEW];
        match simd::sum(&(self.fused)(&tiles, values, Blank::new(&mut room[..values.len()]))) {
            total if total.is_finite() => total,
            _ => simd::sum(&self.tile(&tiles, values, &[], Blank::new(&mut room[..values.len()]))),
        }
    }

    fn sum_many(
        &self,
        batch: &Batch<[Operand<'_, T>]>,
        value: &Operand<'_, T>,
        weights: Option<&Operand<'_, T>>,
        sink: Sink<'_, T>,
    ) -> Result<()> {
        let job = batch.axes().job(value, weights)?;
        let (hoisted, [a, b, c, d, e]) = (self.hoist(batch, &job)?, batch.inputs());
        let normalizer = hoisted.as_ref().and_then(|hoisted| hoisted.input(0));
        let inputs = [a, b, c, d, e, Some(value.input()), normalizer, weights.map(Operand::input)];
        accumulate(&job, COST, &mut [Some(sink)], &|range, adder| {
            let (mut terms, mut weighted) = (Buffer::new(), Buffer::new());
            for_tiles(inputs, &job, range, 0, &mut |positions, [tiles @ .., x, normalizer, weights]| {
                let terms = self.tile(&tiles, x, normalizer, terms.blank(x.len()));
                let terms = if weights.is_empty() { terms } else { weigh(&terms, weights, weighted.blank(x.len())) };
                adder.add(0, positions.start, &terms);
            });
        })
    }
}

/// The most values that are summed without planning.
const FEW: usize = 32;
