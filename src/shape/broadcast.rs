//! NumPy's broadcasting rule.

use super::{Shape, checked_size};
use crate::Result;
use crate::error::{ensure, error};

/// The shape that all of `shapes` stretch to: align them from the right, and stretch the axes of length 1.
///
/// ```
/// assert_eq!(ndprob::broadcast_shapes(&[&[2, 1], &[3]])?, [2, 3]);
/// assert_eq!(ndprob::broadcast_shapes(&[&[2, 2, 1], &[0]])?, [2, 2, 0]);
/// # Ok::<(), ndprob::Error>(())
/// ```
#[inline(always)]
pub fn broadcast_shapes(shapes: &[&[usize]]) -> Result<Shape> {
    // Nearly always the shapes are all endings of the longest.
    let longest = shapes.iter().fold(&[][..], |longest, &own| if own.len() > longest.len() { own } else { longest });
    if shapes.iter().all(|own| own.iter().rev().zip(longest.iter().rev()).all(|(own, other)| own == other)) {
        return checked_size(longest).map(|_| Shape::new(longest));
    }
    stretched_together(shapes)
}

fn stretched_together(shapes: &[&[usize]]) -> Result<Shape> {
    let rank = shapes.iter().map(|shape| shape.len()).max().unwrap_or(0);
    let mut result = Shape(smallvec::smallvec![1; rank]);
    let length_at = |shape: &[usize], axis: usize| (axis + shape.len()).checked_sub(rank).map_or(1, |own| shape[own]);
    for (axis, length) in result.0.iter_mut().enumerate() {
        let mut setter: &[usize] = &[];
        for &shape in shapes {
            match length_at(shape, axis) {
                1 => {}
                own if *length == 1 => (*length, setter) = (own, shape),
                own if own == *length => {}
                own => {
                    return Err(error!(
                        Shape,
                        "shapes {setter:?} and {shape:?} do not broadcast: axis {axis} of the result is {length} in one \
                         and {own} in the other"
                    ));
                }
            }
        }
    }
    checked_size(&result)?;
    Ok(result)
}

/// Checks that `from` stretches to exactly `to`.
pub(crate) fn check_stretch(from: &[usize], to: &[usize]) -> Result<()> {
    ensure!(from.len() <= to.len(), Shape, "shape {from:?} does not broadcast to {to:?}, which has fewer axes");
    for (axis, &own) in (to.len() - from.len()..).zip(from) {
        let wanted = to[axis];
        ensure!(
            own == 1 || own == wanted,
            Shape,
            "shape {from:?} does not broadcast to {to:?}: axis {axis} would go from {own} to {wanted}"
        );
    }
    checked_size(to).map(drop)
}
