//! Draws from the components that a mixture chose, at a cost for each that does not grow with their number.

use super::base::{BLOCK, draw, gather};
use super::components::Components;
use crate::distribution::Rebatch;
use crate::distribution::raw::{Raw, parameters};
use crate::engine::filled;
use crate::shape::{Shape, unravel};
use crate::{DynDistribution, Float, Key, Result};
use ndarray::ArrayD;

/// About how many numbers are drawn in the time that a call takes to set up.
const CALL: usize = 256;

impl<T: Float> Components<'_, T> {
    /// Element i is what component `choices[i]` draws as element i of the key, whichever way it is computed.
    pub fn draw(&self, choices: &ArrayD<T>, key: Key) -> Result<ArrayD<T>> {
        let (shape, width) = (choices.shape(), self.event().iter().product::<usize>());
        let mut draws = filled(&Shape::joined(&[shape, self.event()]), T::zero())?;
        let slots = draws.as_slice_mut().expect("the engine's arrays are row-major");
        if slots.is_empty() {
            return Ok(draws);
        }
        let choices = choices.as_slice().expect("the engine's arrays are row-major");
        let choices: Vec<_> = choices.iter().map(|choice| choice.widen() as usize).collect();
        if let Self::Batched(batched) = self {
            // A few components with large parameters, such as matrices, are quicker to draw from than to gather.
            let copied = gathered_size(batched)?;
            if copied <= 2 * self.count() * width {
                let step = (BLOCK / copied.max(width)).max(1);
                return draw_gathered(batched, (&choices, step), key, slots).map(|()| draws);
            }
        }
        self.draw_each((&choices, shape), key, slots).map(|()| draws)
    }

    /// A common component draws every element and keeps its own. A rare one draws its own one by one.
    fn draw_each(&self, (choices, shape): (&[usize], &[usize]), key: Key, slots: &mut [T]) -> Result<()> {
        let (width, mut chosen) = (slots.len() / choices.len(), vec![Vec::new(); self.count()]);
        choices.iter().enumerate().for_each(|(i, &choice)| chosen[choice].push(i));
        for (index, own) in chosen.iter().enumerate().filter(|(_, own)| !own.is_empty()) {
            let one = self.one(index)?;
            if own.len() * (CALL + 4 * width) >= slots.len() {
                let drawn = draw(&one, shape, key)?;
                let drawn = drawn.as_slice().expect("the engine's arrays are row-major");
                own.iter().for_each(|i| slots[i * width..][..width].copy_from_slice(&drawn[i * width..][..width]));
                continue;
            }
            for &i in own {
                let drawn = draw(&element(&one, i)?, &[], key.skip(i as u64))?;
                slots[i * width..].iter_mut().zip(drawn).for_each(|(slot, value)| *slot = value);
            }
        }
        Ok(())
    }
}

/// The batch element that serves a row-major position of the draws.
fn element<'a, T: Float>(d: &DynDistribution<'a, T>, position: usize) -> Result<DynDistribution<'a, T>> {
    let index = unravel(position % d.raw_batch().iter().product::<usize>(), d.raw_batch());
    let changes = (0..index.len()).rev().zip(index).map(|(after, index)| Rebatch::Index { after, index });
    { changes }.try_fold(d.clone(), |part, change| part.raw_rebatch(&change))
}

/// How many numbers the parameters of one batch element hold.
fn gathered_size<T: Float>(d: &DynDistribution<'_, T>) -> Result<usize> {
    Ok(parameters(&element(d, 0)?).map(|one| one.operand.shape().iter().product::<usize>()).sum())
}

/// Copies out each draw's own parameters, for `step` draws at a time.
fn draw_gathered<T: Float>(
    batched: &DynDistribution<'_, T>,
    (choices, step): (&[usize], usize),
    key: Key,
    slots: &mut [T],
) -> Result<()> {
    let (batch, width) = (batched.raw_batch(), slots.len() / choices.len());
    let (&count, rows) = batch.split_last().expect("the components have an axis");
    let rows = rows.iter().product::<usize>();
    for ((first, choices), slots) in (0..).step_by(step).zip(choices.chunks(step)).zip(slots.chunks_mut(step * width)) {
        let positions: Vec<_> =
            (first..).zip(choices).map(|(i, choice): (usize, _)| i % rows * count + choice).collect();
        let drawn = draw(&batched.raw_rebatch(&gather(batch, &positions))?, &[choices.len()], key.skip(first as u64))?;
        slots.copy_from_slice(drawn.as_slice().expect("the engine's arrays are row-major"));
    }
    Ok(())
}
