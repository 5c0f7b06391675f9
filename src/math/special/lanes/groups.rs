//! Taking the elements of a tile in groups.

use super::{Lanes, Standard, Variables};
use crate::math::Lane;
use std::ops::Range;

/// The elements that iterate together. More would overlap better in the pipeline, but all wait for the slowest.
pub(crate) const GROUP: usize = 32;

/// Of `len` elements, those to take in groups, and then the few that are quicker one at a time. Both ways give the same bits.
#[inline]
pub(crate) fn many_and_few(len: usize) -> [Range<usize>; 2] {
    let many = len - if len % GROUP < 5 { len % GROUP } else { 0 };
    [0..many, many..len]
}

type GroupBody<'b, const W: usize, const N: usize> = dyn FnMut(&mut Variables<W>, &[Lanes<W>; N], Range<usize>) + 'b;

/// Gives `answer` the `inputs` at each `W` of the `positions`, and those positions. An input may be one number, or none.
#[inline]
pub(crate) fn for_groups<const W: usize, const N: usize>(
    standard: Standard,
    inputs: &[&[f64]],
    positions: Range<usize>,
    answer: &mut GroupBody<'_, W, N>,
) {
    if positions.is_empty() {
        return;
    }
    // The lanes start full of each input's first number, which serves both a shared input and a short last group.
    let first = |k: usize| inputs.get(k).and_then(|own| own.first()).map_or(f64::NAN, |&number| number);
    let (mut lanes, mut variables) = (std::array::from_fn(|k| [Lane(first(k)); W]), Variables::new(standard));
    for start in positions.clone().step_by(W) {
        for (lanes, input) in lanes.iter_mut().zip(inputs).filter(|(_, input)| input.len() > 1) {
            lanes.iter_mut().zip(&input[start..]).for_each(|(lane, number)| lane.0 = *number);
        }
        answer(&mut variables, &lanes, start..positions.end.min(start + W));
    }
}
