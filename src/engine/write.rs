//! Writing a job's results, to a new array or to the caller's.

use super::alloc::{filled, reserve, shaped};
use super::scatter::Scatterer;
use super::threads::for_ranges;
use super::{Input, for_tiles};
use crate::error::ensure;
use crate::random::variates::{FromWords, noise};
use crate::shape::{broadcast_shapes, checked_size};
use crate::simd::{Blank, Buffer, Filled, TILE};
use crate::{Float, Key, Result};
use ndarray::{ArrayD, ArrayRef, ArrayViewMutD, Dimension};
use std::mem::MaybeUninit;
use std::ops::Range;

/// Where a job's results go.
pub struct Target<'a, A> {
    given: Option<ArrayViewMutD<'a, A>>,
    /// Whether the caller's array is a plain list, which takes results of any shape that has its size.
    is_flat: bool,
    made: Option<ArrayD<A>>,
}

/// Runs `job`, which must fill its target, and returns the new array.
pub(crate) fn collect<A>(job: impl FnOnce(&mut Target<'_, A>) -> Result<()>) -> Result<ArrayD<A>> {
    let mut target = Target { given: None, is_flat: false, made: None };
    job(&mut target)?;
    Ok(target.made.expect("the job fills its target"))
}

/// A pointer that threads write through at positions of their own.
struct Origin<A>(*mut A);

// SAFETY: each writer has its own range of positions, and distinct positions of a mutable array never alias.
unsafe impl<A: Send> Sync for Origin<A> {}

impl<'a, A: Copy + Send + Sync> Target<'a, A> {
    /// The caller's array, of any strides.
    pub(crate) fn given<D: Dimension>(array: &'a mut ArrayRef<A, D>) -> Self {
        Self { given: Some(array.view_mut().into_dyn()), is_flat: false, made: None }
    }

    /// The caller's list.
    pub(crate) fn flat(values: &'a mut [A]) -> Self {
        Self { given: Some(ndarray::aview_mut1(values).into_dyn()), is_flat: true, made: None }
    }

    /// The shape of the caller's array, and whether it is a plain list.
    pub(crate) fn given_shape(&self) -> (&[usize], bool) {
        (self.given.as_ref().map_or(&[], |given| given.shape()), self.is_flat)
    }

    /// Fills the target with a copy of `input`.
    pub(crate) fn copy_from(&mut self, input: Input<'_, A>) -> Result<()> {
        map_tiles([Some(input)], input.shape(), 1, self, &|[tile], out| out.copy(tile))
    }

    /// Checks that results of this shape fit, so that a job can fail before it starts.
    pub(crate) fn check(&self, shape: &[usize]) -> Result<usize> {
        if let Some(given) = &self.given {
            ensure!(
                given.shape() == shape || (self.is_flat && given.len() == checked_size(shape)?),
                Shape,
                "the output has shape {:?}, but the result has shape {shape:?}",
                given.shape()
            );
        }
        checked_size(shape)
    }

    /// Whether this is the caller's array, which a job that fails must leave as it was.
    pub(crate) fn is_given(&self) -> bool {
        self.given.is_some()
    }

    /// The results' memory set to zero, for sums to be added to, unless the caller's array is not row-major.
    pub(crate) fn zeroed(&mut self, shape: &[usize]) -> Result<Option<&mut [A]>>
    where
        A: Default,
    {
        self.check(shape)?;
        let mut values = match &mut self.given {
            Some(given) => given.as_slice_mut(),
            None => return Ok(self.made.insert(filled(shape, A::default())?).as_slice_mut()),
        };
        values.iter_mut().for_each(|values| values.fill(A::default()));
        Ok(values)
    }

    /// Runs `task` in parallel on ranges of `shape` that start at multiples of `granule`. It must write every position
    /// of its range, in order.
    pub(crate) fn fill(
        &mut self,
        shape: &[usize],
        cost: usize,
        granule: usize,
        task: &(dyn Fn(Range<usize>, &mut Writer<'_, A>) + Sync),
    ) -> Result<()> {
        let len = self.check(shape)?;
        // Without strides the array is row-major.
        let run = |origin: &Origin<A>, strides: Option<&[isize]>| {
            for_ranges(len, cost, granule, &|range| {
                let write = |scatterer: Option<Scatterer<'_, A>>| {
                    let mut writer = Writer { origin: origin.0, scatterer, left: range.clone() };
                    task(range, &mut writer);
                    assert!(writer.left.is_empty(), "a task left part of its range unwritten");
                };
                match strides {
                    Some(strides) => Scatterer::with(shape, strides, |scatterer| write(Some(scatterer))),
                    None => write(None),
                }
            });
        };
        if let Some(given) = &mut self.given {
            run(&Origin(given.as_mut_ptr()), (!given.is_standard_layout()).then(|| given.strides()));
        } else {
            let mut values = reserve(len)?;
            run(&Origin(values.as_mut_ptr()), None);
            // SAFETY: the ranges cover `0..len`, and the assertion above found each one written.
            unsafe { values.set_len(len) };
            self.made = Some(shaped(shape, values));
        }
        Ok(())
    }

    /// [`fill`](Self::fill) with a kernel that reads no input, and gets the position of its tile.
    pub(crate) fn fill_by_position(
        &mut self,
        shape: &[usize],
        cost: usize,
        kernel: &PositionKernel<'_, A>,
    ) -> Result<()> {
        self.fill(shape, cost, TILE, &|range, writer| {
            for start in range.clone().step_by(TILE) {
                writer.write(TILE.min(range.end - start), |out| kernel(start, out));
            }
        })
    }
}

type PositionKernel<'k, A> = dyn for<'t> Fn(usize, Blank<'t, A>) -> Filled<'t, A> + Sync + 'k;

/// Writes one range of a target, in order.
pub(crate) struct Writer<'w, A> {
    origin: *mut A,
    /// Absent if the array is row-major.
    scatterer: Option<Scatterer<'w, A>>,
    left: Range<usize>,
}

impl<A: Copy> Writer<'_, A> {
    /// The most elements that one [`write`](Self::write) takes. A strided array's pass through a buffer.
    pub(crate) fn capacity(&self) -> usize {
        if self.scatterer.is_some() { TILE } else { usize::MAX }
    }

    /// Has `kernel` write the next `len` elements.
    pub(crate) fn write(&mut self, len: usize, kernel: impl for<'t> FnOnce(Blank<'t, A>) -> Filled<'t, A>) {
        assert!(len <= self.left.len());
        let start = self.left.start;
        let direct = self.scatterer.as_mut().map_or(Some(start as isize), |strided| strided.contiguous(start, len));
        let mut room = Buffer::new();
        let blank = match direct {
            // SAFETY: these adjacent elements are in this writer's range, so nothing else refers to them.
            Some(offset) => Blank::new(unsafe {
                std::slice::from_raw_parts_mut(self.origin.offset(offset).cast::<MaybeUninit<A>>(), len)
            }),
            None => room.blank(len),
        };
        let tile = blank.write(kernel);
        if let (None, Some(scatterer)) = (direct, &mut self.scatterer) {
            // SAFETY: what is left of the range is this writer's, and it writes in order.
            unsafe { scatterer.write(self.origin, self.left.clone(), &tile) };
        }
        self.left.start += len;
    }
}

/// A kernel that turns `N` tiles into one.
pub(crate) type TileKernel<'k, B, A, const N: usize> =
    dyn for<'t> Fn([&[B]; N], Blank<'t, A>) -> Filled<'t, A> + Sync + 'k;

/// Stretches `inputs` to `shape` and fills `target` with `kernel` of their tiles.
pub(crate) fn map_tiles<B: Copy + Sync, A: Copy + Send + Sync, const N: usize>(
    inputs: [Option<Input<'_, B>>; N],
    shape: &[usize],
    cost: usize,
    target: &mut Target<'_, A>,
    kernel: &TileKernel<'_, B, A, N>,
) -> Result<()> {
    // Costly elements are worth sharing out even when there are few.
    target.fill(shape, cost, if cost < 50 { TILE } else { 1 }, &|range, writer| {
        for_tiles(inputs, shape, range, 0, &mut |positions, tiles| {
            writer.write(positions.len(), |out| kernel(tiles, out))
        });
    })
}

/// Broadcasts `inputs` and applies `element` as a vector kernel. Mark the closure `#[inline(always)]`.
#[inline]
pub(crate) fn map<B: Copy + Sync, A: Copy + Send + Sync, const N: usize>(
    inputs: [Input<'_, B>; N],
    cost: usize,
    element: impl Fn([B; N]) -> A + Sync + Copy,
) -> Result<ArrayD<A>> {
    let shape = broadcast_shapes(&inputs.map(|input| input.shape()))?;
    collect(|target| map_tiles(inputs.map(Some), &shape, cost, target, &move |tiles, out| out.compute(tiles, element)))
}

/// A row-major copy of `input`, stretched to `shape`.
pub(crate) fn to_owned<A: Copy + Send + Sync>(input: Input<'_, A>, shape: &[usize]) -> Result<ArrayD<A>> {
    crate::shape::check_stretch(input.shape(), shape)?;
    collect(|target| map_tiles([Some(input)], shape, 1, target, &|[tile], out| out.copy(tile)))
}

/// An array of the key's noise.
pub(crate) fn noise_array<N: FromWords, T: Float>(shape: &[usize], key: Key) -> Result<ArrayD<T>> {
    collect(|target| target.fill_by_position(shape, 1, &|start, out| noise::<N, T>(key.skip(start as u64), out)))
}
