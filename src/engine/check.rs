//! Finding the element of an array that breaks a rule.

use super::{Input, Operand, Vigil, check_or_defer, for_tiles};
use crate::shape::{PerAxis, Shape, unravel};
use crate::{Error, ErrorKind, Float, Result, simd};

/// Fails, naming the element of the argument `names.1` of `names.0`, unless each `follows` the `rule`.
pub(crate) fn check_each<T: Float>(
    kind: ErrorKind,
    names: (&'static str, &'static str),
    operand: &Operand<'_, T>,
    rule: &'static str,
    follows: impl Fn(T) -> bool + Copy + Send + Sync + 'static,
) -> Result<()> {
    check_or_defer(&[operand], Vigil::Always, move |own| match first_misfit(own[0].input(), follows) {
        Some((index, value)) => Err(Error::element(kind, names, &index, value, rule)),
        None => Ok(()),
    })
}

/// The index and value of the first element that does not pass `test`, which runs as a vector kernel.
pub(crate) fn first_misfit<A: Copy>(
    input: Input<'_, A>,
    test: impl Fn(A) -> bool + Copy,
) -> Option<(PerAxis<usize>, A)> {
    find(input, &|tile| if simd::all(tile, test) { None } else { tile.iter().position(|&value| !test(value)) })
}

/// The first element that `fault` finds, given each tile. Stretched axes are read once.
fn find<A: Copy>(input: Input<'_, A>, fault: &dyn Fn(&[A]) -> Option<usize>) -> Option<(PerAxis<usize>, A)> {
    if let Some(values) = input.as_slice() {
        return fault(values).map(|at| (unravel(at, input.shape), values[at]));
    }
    let mut room = Shape::default();
    let input = input.distinct(&mut room);
    let mut found = None;
    for_tiles([Some(input)], input.shape, 0..input.shape.iter().product(), 0, &mut |positions, [tile]| {
        if found.is_none() {
            found = fault(tile).map(|at| (unravel(positions.start + at, input.shape), tile[at]));
        }
    });
    found
}
