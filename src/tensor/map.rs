//! Parallel maps over operands that may differ in type.

use super::{ArrayLike, Element, storage};
use crate::engine::{Input, Reader, Scratch, alone, is_parallel, join, try_chunks};
use crate::shape::{check_stretch, checked_size};
use crate::simd::{LEAD, TILE, dispatch_narrow, prefetch_beyond};
use crate::{Result, Shape, broadcast_shapes};
use ndarray::{ArrayD, ArrayViewD, ArrayViewMutD, Axis};

/// The engine's estimate of an element's time, in nanoseconds.
const COST: usize = 1;
/// How many elements are mapped between requests for more memory.
const STRIP: usize = 64;
/// The most elements of a strided array that are copied out at once to be updated.
const PIECE: usize = 1 << 14;

/// Declares a reader of each view, under the view's name.
macro_rules! readers {
    ($shape:expr, $end:expr; $($view:ident)*) => {$(
        let mut scratch = Scratch::new();
        let mut $view = Reader::new(Input::new(&$view), $shape, $end, &mut scratch);
    )*};
}

macro_rules! maps {
    ($($(#[$doc:meta])+ $name:ident($($operand:ident: $type:ident),+);)+) => {$(
        $(#[$doc])+
        pub fn $name<$($type: Element,)+ R: Copy + Send + Sync>(
            $($operand: impl ArrayLike<$type>,)+
            f: impl Fn($($type),+) -> R + Sync,
        ) -> Result<ArrayD<R>> {
            // The kernel does not depend on how the operands were passed.
            fn run<$($type: Element,)+ R: Copy + Send + Sync>(
                $($operand: ArrayViewD<'_, $type>,)+
                f: impl Fn($($type),+) -> R + Sync,
            ) -> Result<ArrayD<R>> {
                let shape = broadcast_shapes(&[$($operand.shape()),+])?;
                let size = shape.size()?;
                let mut values = storage::reserve(size)?;
                try_chunks(&mut values.spare_capacity_mut()[..size], 1, COST, |first, run| {
                    readers!(&shape, first + run.len(); $($operand)+);
                    for (start, tile) in (first..).step_by(TILE).zip(run.chunks_mut(TILE)) {
                        $(let $operand = $operand.read(start, tile.len());)+
                        let f = &f;
                        // With several operands, a map is nearly always arithmetic that waits for memory.
                        let light = const { [$(stringify!($operand)),+].len() > 1 };
                        dispatch_narrow(light, tile, #[inline(always)] move |tile| {
                            let (strips, rest) = tile.as_chunks_mut::<STRIP>();
                            let done = strips.len() * STRIP;
                            for (number, strip) in strips.iter_mut().enumerate() {
                                $(let $operand = &$operand[number * STRIP..][..STRIP];)+
                                $(prefetch_beyond($operand, LEAD);)+
                                prefetch_beyond(strip, LEAD);
                                for i in 0..STRIP {
                                    strip[i].write(f($($operand[i]),+));
                                }
                            }
                            $(let $operand = &$operand[done..][..rest.len()];)+
                            for i in 0..rest.len() {
                                rest[i].write(f($($operand[i]),+));
                            }
                        });
                    }
                    Ok(())
                })?;
                // SAFETY: the runs cover the first `size` elements, and the loops wrote each of those.
                unsafe { values.set_len(size) };
                storage::shaped(&shape, values)
            }
            run($($operand.as_dyn_view(),)+ f)
        }
    )+};
}

maps! {
    /// `f` of each element, in parallel. If `f` is simple enough to inline, it runs as vector code.
    map1(a: A);
    /// [`map1`] over two operands that broadcast.
    ///
    /// ```
    /// use ndprob::ndarray::array;
    ///
    /// let scaled = ndprob::tensor::map2([1.5, 2.5], array![[2], [3]], |x: f64, n: i32| x * f64::from(n))?;
    /// assert_eq!(scaled, array![[3.0, 5.0], [4.5, 7.5]].into_dyn());
    /// # Ok::<(), ndprob::Error>(())
    /// ```
    map2(a: A, b: B);
    /// [`map1`] over three operands that broadcast.
    map3(a: A, b: B, c: C);
    /// [`map1`] over four operands that broadcast.
    map4(a: A, b: B, c: C, d: D);
}

macro_rules! updates {
    ($($name:ident($($operand:ident: $type:ident),*);)+) => {$(
        /// Replaces each element `x` of `target` by `f(x, …)` of the operands, which broadcast to it.
        pub(super) fn $name<A: Element, $($type: Element),*>(
            target: ArrayViewMutD<'_, A>,
            $($operand: ArrayViewD<'_, $type>,)*
            f: impl Fn(A, $($type),*) -> A + Sync,
        ) -> Result<()> {
            let shape = Shape::new(target.shape());
            $(check_stretch($operand.shape(), &shape)?;)*
            if checked_size(&shape)? > 0 {
                update_runs(target, 0, &|first, run| {
                    readers!(&shape, first + run.len(); $($operand)*);
                    for (_start, tile) in (first..).step_by(TILE).zip(run.chunks_mut(TILE)) {
                        $(let $operand = $operand.read(_start, tile.len());)*
                        let f = &f;
                        dispatch_narrow(true, tile, #[inline(always)] move |tile| {
                            $(let $operand = &$operand[..tile.len()];)*
                            for i in 0..tile.len() {
                                tile[i] = f(tile[i], $($operand[i]),*);
                            }
                        });
                    }
                });
            }
            Ok(())
        }
    )+};
}

updates! {
    update1(b: B);
    update2(b: B, c: C);
    update3(b: B, c: C, d: D);
}

/// Has `update` change runs of `target` that cover it, given each run's row-major position counted from `first`.
pub(super) fn update_runs<A: Element>(
    mut target: ArrayViewMutD<'_, A>,
    first: usize,
    update: &(dyn Fn(usize, &mut [A]) + Sync),
) {
    let parallel = is_parallel(target.len(), COST);
    let divisible = target.len() > PIECE && (parallel || !target.is_standard_layout());
    if let Some(axis) = target.shape().iter().position(|&length| divisible && length > 1) {
        let middle = target.shape()[axis] / 2;
        let (low, high) = target.split_at(Axis(axis), middle);
        let second = first + low.len();
        join(parallel, || update_runs(low, first, update), || update_runs(high, second, update));
    } else if let Some(run) = target.as_slice_mut() {
        alone(|| update(first, run));
    } else {
        let mut copy = ArrayD::default(target.raw_dim());
        copy.assign(&target);
        alone(|| update(first, copy.as_slice_mut().expect("a new array is row-major")));
        target.assign(&copy);
    }
}
