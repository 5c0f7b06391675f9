//! Terms that depend on few parameters, computed at the size of those parameters.

use super::{Batch, Row};
use crate::engine::{Input, Operand, filled_vec, for_tiles, row_major};
use crate::shape::{PerAxis, Shape};
use crate::simd::{Buffer, LINE, TILE, line_start};
use crate::{Float, Result};
use smallvec::SmallVec;

const INLINE: usize = 128;

/// Several arrays of one shape, one after another.
pub(super) struct Hoisted<T> {
    shape: Shape,
    strides: PerAxis<isize>,
    values: SmallVec<[T; INLINE]>,
    /// Where the first array starts in `values`.
    first: usize,
}

/// Computes a tile's terms, and passes each to the callback with its number.
pub(super) type Terms<'f, T> = dyn Fn(&Row<&[T]>, usize, &mut dyn FnMut(usize, &[T])) + 'f;

impl<T: Float> Hoisted<T> {
    /// `count` terms of the parameters in `mask`, unless a job of `job_len` elements would gain too little.
    pub fn of_parameters(
        batch: &Batch<[Operand<'_, T>]>,
        mask: u8,
        count: usize,
        job_len: usize,
        terms: &Terms<'_, T>,
    ) -> Result<Option<Self>> {
        if job_len < 32 {
            return Ok(None);
        }
        let shape = batch.varying_shape(mask)?;
        batch.with_distinct(mask, |inputs| Self::new(inputs, shape, count, job_len, terms))
    }

    /// `count` terms of `inputs`, which broadcast to `shape`. An absent input reads as NaN, so a term that does use it
    /// is redone with the rest of the density.
    pub fn new(
        inputs: Row<Option<Input<'_, T>>>,
        shape: Shape,
        count: usize,
        job_len: usize,
        terms: &Terms<'_, T>,
    ) -> Result<Option<Self>> {
        let len: usize = shape.iter().product();
        // Small jobs must not allocate, and a table that outgrows the cache is slower to read than to recompute.
        let affordable = count * len <= INLINE || (job_len >= 1 << 16 && len <= 1 << 16);
        if len == 0 || !affordable || 4 * len > job_len {
            return Ok(None);
        }
        let (mut values, first) = match count * len {
            all @ ..=INLINE => (SmallVec::from_elem(T::zero(), all), 0),
            all => {
                let mut values = filled_vec(all + LINE / size_of::<T>(), T::zero())?;
                let first = line_start(&values);
                values.truncate(first + all);
                (values.into(), first)
            }
        };
        let mut room = Buffer::new();
        let unknown = room.blank(len.min(TILE)).splat(T::nan());
        for_tiles(inputs, &shape, 0..len, 0, &mut |positions, tiles| {
            let tiles = tiles.map(|tile| if tile.is_empty() { &unknown[..positions.len()] } else { tile });
            terms(&tiles, positions.len(), &mut |number, tile| {
                values[first + number * len..][positions.clone()].copy_from_slice(tile)
            });
        });
        Ok(Some(Self { strides: row_major(&shape), shape, values, first }))
    }

    fn term(&self, number: usize) -> Option<&[T]> {
        self.values[self.first..].chunks(self.shape.iter().product()).nth(number)
    }

    /// The greatest absolute value of term number `number`, or infinity if it has a NaN.
    pub fn magnitude(&self, number: usize) -> T {
        let values = self.term(number).unwrap_or_default();
        values.iter().fold(T::zero(), |most, value| if value.is_nan() { T::infinity() } else { most.max(value.abs()) })
    }

    /// Term number `number`, if there is one.
    pub fn input(&self, number: usize) -> Option<Input<'_, T>> {
        let values = self.term(number)?;
        Some(Input::from_slice(values, &self.shape, &self.strides))
    }
}
