//! Whole-array arithmetic, from which transforms and wrappers are built.

use crate::distribution::raw::add_weighted;
use crate::engine::{Input, Operand, Sink, collect, filled, map_tiles, sum_into, to_owned};
use crate::shape::{Shape, unravel};
use crate::{Float, Result, broadcast_shapes};
use ndarray::ArrayD;

/// An operand or a computed array.
pub(crate) trait Values<T> {
    fn tiles(&self) -> Input<'_, T>;
}

impl<T: Float> Values<T> for Operand<'_, T> {
    fn tiles(&self) -> Input<'_, T> {
        self.input()
    }
}

impl<T: Float> Values<T> for ArrayD<T> {
    fn tiles(&self) -> Input<'_, T> {
        Input::new(self)
    }
}

impl<T, V: Values<T>> Values<T> for &V {
    fn tiles(&self) -> Input<'_, T> {
        V::tiles(self)
    }
}

/// One sink for each parameter. An absent one is a gradient that nobody wants.
pub(crate) type Sinks<'r, 's, T> = &'r mut [Option<Sink<'s, T>>];

/// Broadcasts `inputs` and applies scalar `f64` code. It compiles to far less than [`lanewise`].
pub(crate) fn zip<T: Float, const N: usize>(
    inputs: [&dyn Values<T>; N],
    element: &(dyn Fn([f64; N]) -> f64 + Sync),
) -> Result<ArrayD<T>> {
    let inputs = inputs.map(Values::tiles);
    let shape = broadcast_shapes(&inputs.map(|input| input.shape()))?;
    collect(|target| {
        map_tiles(inputs.map(Some), &shape, 15, target, &|tiles, out| {
            out.fill_with(|i| T::narrow(element(std::array::from_fn(|input| tiles[input][i].widen()))))
        })
    })
}

/// Broadcasts the inputs and runs the body as a vector kernel, with each name bound to a `Lane`.
macro_rules! lanewise {
    ([$($input:expr),+], |$($name:ident),+| $body:expr) => {
        $crate::engine::map(
            [$($crate::transform::arrays::Values::tiles($input)),+],
            3,
            #[inline(always)]
            move |[$($name),+]| {
                $(let $name = $crate::math::Lane($name);)+
                let result: $crate::math::Lane<_> = $body;
                result.0
            },
        )
    };
}
pub(crate) use lanewise;

/// `values` in an array of `shape`, copied only if they must be stretched.
pub(crate) fn stretch<T: Float>(values: ArrayD<T>, shape: &[usize]) -> Result<ArrayD<T>> {
    if values.shape() == shape { Ok(values) } else { to_owned(values.tiles(), shape) }
}

/// A row-major copy.
pub(crate) fn copy<T: Float>(values: &Operand<'_, T>) -> Result<ArrayD<T>> {
    to_owned(values.input(), values.shape())
}

/// `shape` followed by `count` unit axes.
pub(crate) fn padded(shape: &[usize], count: usize) -> Shape {
    shape.iter().copied().chain(std::iter::repeat_n(1, count)).collect()
}

/// The same elements, followed by `count` unit axes.
pub(crate) fn with_unit_axes<'a, T: Float>(values: &Operand<'a, T>, count: usize) -> Operand<'a, T> {
    (0..count).fold(values.clone(), |values, _| values.with_unit_axis(0))
}

/// Sums over the last `count` axes.
pub(crate) fn sum_last<T: Float>(values: ArrayD<T>, count: usize) -> Result<ArrayD<T>> {
    if count == 0 {
        return Ok(values);
    }
    let kept = &values.shape()[..values.ndim() - count];
    let mut sums = filled(kept, T::zero())?;
    sum_into(values.tiles(), values.shape(), Sink::over(&mut sums, &padded(kept, count))).map(|()| sums)
}

/// Adds `terms` into `sink`, if anyone wants them.
pub(crate) fn add_to<T: Float>(
    sink: &mut Option<Sink<'_, T>>,
    terms: impl FnOnce() -> Result<ArrayD<T>>,
) -> Result<()> {
    let Some(sink) = sink else { return Ok(()) };
    let terms = terms()?;
    sum_into(terms.tiles(), terms.shape(), sink.reborrow())
}

/// `weight · x`, where a weight of 0 gives 0 whatever `x` is.
pub(crate) fn times(weight: f64, x: f64) -> f64 {
    if weight == 0.0 { 0.0 } else { weight * x }
}

/// `Σ weights · terms`, over the weights' shape.
pub(crate) fn total<T: Float>(terms: &ArrayD<T>, weights: &Operand<'_, T>) -> Result<T> {
    let mut total = T::zero();
    add_weighted(&Operand::borrowed(terms), Some(weights), weights.shape(), Sink::scalar(&mut total)).map(|()| total)
}

/// The index of the first element that passes `test`.
pub(crate) fn first_index<T: Float>(values: &ArrayD<T>, test: impl Fn(T) -> bool) -> Option<Shape> {
    values.iter().position(|&value| test(value)).map(|position| Shape(unravel(position, values.shape())))
}

/// `a + b`.
pub(crate) fn plus<T: Float>(a: &ArrayD<T>, b: &ArrayD<T>) -> Result<ArrayD<T>> {
    lanewise!([a, b], |a, b| a + b)
}
