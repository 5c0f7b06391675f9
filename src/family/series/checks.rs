//! The checks that the series share, with errors that say where.

use crate::engine::{Operand, Vigil, check_or_defer};
use crate::error::{ensure, error};
use crate::shape::{batch_axes, size, unravel};
use crate::{Float, Result};

/// Checks that a path has a step.
pub(crate) fn check_steps(family: &str, steps: usize) -> Result<()> {
    ensure!(steps > 0, Shape, "{family}: steps is 0, but must be at least 1");
    Ok(())
}

/// Checks each vector or matrix of a parameter, which are its last `rank` axes. `fault` ends the sentence that starts
/// with that one's name and index.
pub(crate) fn check_parts<T: Float>(
    (family, name): (&'static str, &'static str),
    (operand, rank): (&Operand<'_, T>, usize),
    fault: fn(&[T]) -> Option<String>,
) -> Result<()> {
    check_or_defer(&[operand], Vigil::Always, move |own| {
        // A part that is only stretched along an axis is checked once.
        let (shape, distinct) = (own[0].shape(), own[0].input().distinct_shape());
        let batch = batch_axes(&distinct, rank);
        let cut = (0..batch.len()).fold(own[0].clone(), |all, axis| all.sliced(axis, 0..batch[axis], 1));
        let array = cut.to_array()?;
        let ordered = array.as_standard_layout();
        let parts = ordered.as_slice().expect("the layout is standard").chunks_exact(size(&shape[batch.len()..]));
        match parts.enumerate().find_map(|(number, part)| Some((number, fault(part)?))) {
            None => Ok(()),
            Some((_, cause)) if batch.is_empty() => Err(error!(InvalidParameter, "{family}: {name} {cause}")),
            Some((at, cause)) => Err(error!(InvalidParameter, "{family}: {name}{:?} {cause}", &*unravel(at, batch))),
        }
    })
}
