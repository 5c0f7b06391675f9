//! Runs a family's gradient kernels over a job, and sums their terms.

use super::{Kernels, TERMS, Terms, Vector};
use crate::distribution::raw::{Request, weigh};
use crate::engine::{Adder, Destination, Operand, Sink, accumulate_into, for_tiles};
use crate::family::elementwise::hoist::Hoisted;
use crate::family::elementwise::{Batch, MAX_PARAMETERS, Row, row};
use crate::simd::{Ahead, Buffer, Buffers, CHAINS, TILE, all_finite, positions};
use crate::{Float, Result};
use std::ops::Range;

impl<T: Float> Kernels<T> {
    pub fn run(&self, batch: &Batch<[Operand<'_, T>]>, request: Request<'_, '_, T>) -> Result<T> {
        let Request { value, weights, parameters, mut by_value } = request;
        let sinks = std::iter::once(by_value.as_mut().map(Sink::reborrow));
        let sinks = sinks.chain(parameters.iter_mut().map(|sink| sink.as_mut().map(Sink::reborrow)));
        self.run_into(batch, (value, weights), &mut sinks.map(|sink| sink.map(Destination::Sink)))
    }

    /// `destinations` are the value's and then each parameter's.
    pub fn run_into<'d>(
        &self,
        batch: &Batch<[Operand<'_, T>]>,
        (value, weights): (&Operand<'_, T>, Option<&Operand<'_, T>>),
        destinations: &mut dyn Iterator<Item = Option<Destination<'d, T>>>,
    ) -> Result<T> {
        let job = batch.axes().job(value, weights)?;
        let mut total = T::zero();
        let mut sinks: Terms<_> = [const { None }; TERMS];
        sinks[0] = Some(Destination::Sink(Sink::scalar(&mut total)));
        sinks[1..].iter_mut().zip(destinations).for_each(|(slot, destination)| *slot = destination);
        let wanted = sinks.each_ref().map(Option::is_some);

        // The normaliser's slopes, digamma and the like, are computed only for a parameter that is asked for.
        let staged = self.vector.as_ref().filter(|vector| vector.mask != 0).map(|vector| {
            let slopes = (0..MAX_PARAMETERS).any(|index| wanted[2 + index] && vector.mask >> index & 1 == 1);
            (vector.mask, if slopes { 2 + batch.operands.len() } else { 1 }, vector.normalizer[usize::from(slopes)])
        });
        let hoisted = match staged {
            None => None,
            Some((mask, count, normalizer)) => {
                Hoisted::of_parameters(batch, mask, count, job.iter().product(), &|tiles, len, take| {
                    normalizer(tiles, len, &mut Buffers::new())
                        .iter()
                        .take(count)
                        .enumerate()
                        .for_each(|(number, tile)| take(number, tile));
                })?
            }
        };
        let term = |number: usize| {
            let used = number == 0 || staged.is_some_and(|(mask, ..)| mask >> (number - 2) & 1 == 1);
            hoisted.as_ref().filter(|_| used).and_then(|hoisted| hoisted.input(number))
        };
        let ([a, b, c, d, e], constant) = (batch.inputs(), batch.is_constant(u8::MAX));
        let rest = self
            .vector
            .as_ref()
            .map(|vector| if batch.is_constant(vector.mask) { vector.rest_shared } else { vector.rest });
        let (x, weights) = (Some(value.input()), weights.map(Operand::input));
        let inputs = [a, b, c, d, e, x, weights, term(0), term(2), term(3), term(4), term(5), term(6)];

        accumulate_into(&job, if self.vector.is_some() { 4 } else { 100 }, &mut sinks, &|range, adder| {
            let (mut staging, mut room) = (Buffers::new(), Buffers::new());
            let only_sums = constant && weights.is_none() && (2..TERMS).all(|sink| adder.takes_sums(sink));
            for_tiles(inputs, &job, range, 0, &mut |positions, [a, b, c, d, e, x, weights, n, na, nb, nc, nd, ne]| {
                let tiles = [a, b, c, d, e];
                let normalizer = match staged {
                    Some((.., normalizer)) if n.is_empty() => {
                        normalizer(&tiles, x.len(), &mut staging).map(|tile| &*tile)
                    }
                    _ => [n, &[], na, nb, nc, nd, ne],
                };
                if let Some(vector) = &self.vector
                    && only_sums
                    && vector.add_constant(&tiles, x, normalizer, positions.clone(), adder)
                {
                    return;
                }
                let mut terms = match rest {
                    Some(rest) => rest(&tiles, x, normalizer, Ahead::of(adder.next_cells()), &mut room),
                    None => room.0.each_mut().map(|buffer| buffer.blank(x.len()).splat(T::nan()).into_slice()),
                };
                self.redo_unfinished(&mut terms, &tiles, x, weights);
                add_terms(&terms, wanted, weights, positions.start, adder);
            });
        })?;
        Ok(total)
    }

    fn redo_unfinished(&self, terms: &mut Terms<&mut [T]>, tiles: &Row<&[T]>, x: &[T], weights: &[T]) {
        if all_finite(terms[0]) {
            return;
        }
        if let Some(Vector { stable: Some(stable), .. }) = self.vector {
            let mut room = Buffers::new();
            let stable = stable(tiles, x, &mut room);
            for i in positions(terms[0], &mut [0; TILE], T::is_nan).iter().map(|&place| usize::from(place)) {
                terms
                    .iter_mut()
                    .zip(&stable)
                    .filter(|(tile, _)| !tile.is_empty())
                    .for_each(|(tile, stable)| tile[i] = stable[i]);
            }
        }
        for i in (0..x.len()).filter(|&i| weights.get(i) != Some(&T::zero())) {
            if terms[0][i].is_nan() {
                let careful = (self.scalar)(row(tiles, i), x[i].widen());
                terms
                    .iter_mut()
                    .zip(careful)
                    .filter(|(tile, _)| !tile.is_empty())
                    .for_each(|(tile, term)| tile[i] = T::narrow(term));
            }
        }
    }
}

impl<T: Float> Vector<T> {
    /// Adds a tile's terms in one pass, unless it is ragged or some element must be redone.
    fn add_constant(
        &self,
        tiles: &Row<&[T]>,
        x: &[T],
        normalizer: Terms<&[T]>,
        positions: Range<usize>,
        adder: &mut Adder<'_, '_, T>,
    ) -> bool {
        let first = |tile: &[T]| tile.first().copied().unwrap_or_default();
        let mut sums = [0.0; TERMS];
        let added = x.len().is_multiple_of(CHAINS)
            && adder.try_add(1, positions, |out| {
                let by_value;
                (by_value, sums) = (self.constant)(tiles.map(first), x, normalizer.map(first), out);
                (by_value, sums.iter().all(|sum| sum.is_finite()))
            });
        if added {
            (0..TERMS).filter(|&sink| sink != 1).for_each(|sink| adder.add_sum(sink, sums[sink]));
        }
        added
    }
}

fn add_terms<T: Float>(
    terms: &Terms<&mut [T]>,
    wanted: Terms<bool>,
    weights: &[T],
    start: usize,
    adder: &mut Adder<'_, '_, T>,
) {
    let mut room = Buffer::new();
    for (sink, tile) in terms.iter().enumerate().filter(|&(sink, _)| wanted[sink]) {
        match weights {
            [] => adder.add(sink, start, tile),
            _ => adder.add(sink, start, &weigh(tile, weights, room.blank(tile.len()))),
        }
    }
}
