//! Changes to which batch elements a distribution covers.

use crate::Float;
use crate::engine::Operand;
use crate::shape::Shape;
use std::ops::Range;

/// Axes are counted from the right, as the number of batch axes after them, which is how operands align.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Rebatch {
    Expand(Shape),
    Slice { after: usize, range: Range<usize> },
    Index { after: usize, index: usize },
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
            Self::Expand(_) => operand.clone(),
        }
    }

    /// The same change for a base whose batch has the further axes `trailing`.
    pub(crate) fn for_base(&self, trailing: &[usize]) -> Self {
        match self.clone() {
            Self::Expand(shape) => Self::Expand(Shape::joined(&[&shape, trailing])),
            Self::Slice { after, range } => Self::Slice { after: after + trailing.len(), range },
            Self::Index { after, index } => Self::Index { after: after + trailing.len(), index },
        }
    }
}
