//! Changes to which batch elements a distribution covers.

use crate::Float;
use crate::engine::Operand;
use crate::shape::{Shape, unravel};
use ndarray::ArrayD;
use std::ops::Range;
use std::sync::Arc;

/// Axes are counted from the right, as the number of batch axes after them, which is how operands align.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Rebatch {
    Expand(Shape),
    Slice {
        after: usize,
        range: Range<usize>,
    },
    Index {
        after: usize,
        index: usize,
    },
    /// Replaces the `leading` axes with one, which holds their elements at row-major `positions`. This copies, so
    /// callers take a block at a time.
    Gather {
        after: usize,
        leading: Shape,
        positions: Arc<[usize]>,
    },
}

impl Rebatch {
    /// The new batch shape.
    #[inline]
    pub(crate) fn shape(&self, batch: &[usize]) -> Shape {
        let mut shape = Shape::new(batch);
        match self {
            Self::Expand(expanded) => shape = expanded.clone(),
            Self::Slice { after, range } => shape.0[batch.len() - 1 - after] = range.len(),
            Self::Index { after, .. } => drop(shape.0.remove(batch.len() - 1 - after)),
            Self::Gather { leading, positions, .. } => {
                shape = Shape::joined(&[&[positions.len()], &batch[leading.len()..]])
            }
        }
        shape
    }

    /// The new view of a parameter whose last `event_rank` axes are not batch axes. It stays unbroadcast.
    pub(crate) fn operand<'a, T: Float>(&self, operand: &Operand<'a, T>, event_rank: usize) -> Operand<'a, T> {
        let axis = |after: usize| operand.shape().len().checked_sub(event_rank + after + 1);
        match *self {
            Self::Slice { after, ref range } => match axis(after) {
                Some(axis) if operand.shape()[axis] != 1 => operand.clone().sliced(axis, range.clone(), 1),
                _ => operand.clone(),
            },
            Self::Index { after, index } => match axis(after) {
                Some(axis) => operand.clone().indexed(axis, if operand.shape()[axis] == 1 { 0 } else { index }),
                None => operand.clone(),
            },
            Self::Gather { after, ref leading, ref positions } => match axis(after) {
                Some(last) => gathered(operand, last + 1, leading, positions),
                None => operand.clone(),
            },
            Self::Expand(_) => operand.clone(),
        }
    }

    /// The same change for a base whose batch has the further axes `trailing`.
    pub(crate) fn for_base(&self, trailing: &[usize]) -> Self {
        match self.clone() {
            Self::Expand(shape) => Self::Expand(Shape::joined(&[&shape, trailing])),
            Self::Slice { after, range } => Self::Slice { after: after + trailing.len(), range },
            Self::Index { after, index } => Self::Index { after: after + trailing.len(), index },
            Self::Gather { after, leading, positions } => {
                Self::Gather { after: after + trailing.len(), leading, positions }
            }
        }
    }
}

/// The rows at `positions` of an operand whose first `rank` axes stretch to `leading`.
fn gathered<'a, T: Float>(
    operand: &Operand<'a, T>,
    rank: usize,
    leading: &[usize],
    positions: &[usize],
) -> Operand<'a, T> {
    let (own, rest) = operand.shape().split_at(rank);
    if own.iter().all(|&len| len == 1) {
        return own.iter().fold(operand.clone(), |operand, _| operand.indexed(0, 0));
    }
    let (input, width) = (operand.input(), rest.iter().product::<usize>());
    let (full, mut values) = (Shape::joined(&[leading, rest]), Vec::with_capacity(positions.len() * width));
    // Where a position's row is in the operand's own row-major order.
    let row = |&position: &usize| {
        let (mut left, mut row, mut stride) = (position, 0, 1);
        for (&len, &own) in leading.iter().rev().zip(own.iter().rev()) {
            (left, row, stride) = (left / len, row + if own == 1 { 0 } else { left % len * stride }, stride * own);
        }
        row
    };
    match input.as_slice().filter(|all| all.len() == own.iter().product::<usize>() * width) {
        Some(all) if own == leading && width == 1 => values.extend(positions.iter().map(|&position| all[position])),
        Some(all) => positions.iter().map(row).for_each(|row| values.extend_from_slice(&all[row * width..][..width])),
        None => {
            let places = positions.iter().flat_map(|position| position * width..(position + 1) * width);
            values.extend(places.map(|place| input.get(&unravel(place, &full))));
        }
    }
    let shape = Shape::joined(&[&[positions.len()], rest]);
    Operand::owned(ArrayD::from_shape_vec(&*shape, values).expect("there is a row for each position"))
}
