//! The plan behind every reduction.
//!
//! The array is seen as slabs of rows × columns, where the rows run over the reduced axes and each column gives one
//! result. A few columns of a slab make a [`Block`], which an operation may fold several times while it is in cache. Every
//! cut follows from the shape and strides alone, so threads do not change a bit.

use super::block::{Block, Combine, Source};
use super::sealed::Sealed;
use super::{Element, storage};
use crate::engine::Input;
use crate::engine::try_chunks;
use crate::error::ensure;
use crate::shape::{PerAxis, axis_mask};
use crate::{Result, Shape, broadcast_arrays};
use ndarray::{ArrayD, ArrayRef, ArrayViewD, Axis, Dimension};
use std::mem::MaybeUninit;
use std::ops::RangeFull;

/// A slab with fewer elements than this is not worth a block of its own.
const SMALL_SLAB: usize = 128;

/// The axes to reduce: an `Axis`, an array, slice or `Vec` of distinct ones, or `..` for all. It is sealed.
#[diagnostic::on_unimplemented(
    message = "`{Self}` does not name axes",
    note = "write `Axis(0)` for one axis, `[Axis(0), Axis(2)]` for several, or `..` for all"
)]
pub trait Along: Sealed {
    /// Whether each axis of `shape` is among them.
    #[doc(hidden)]
    fn mask(&self, shape: &[usize]) -> Result<PerAxis<bool>>;
}

impl Sealed for Axis {}
impl Sealed for RangeFull {}

impl Along for Axis {
    fn mask(&self, shape: &[usize]) -> Result<PerAxis<bool>> {
        axis_mask(shape, &[*self])
    }
}

impl Along for RangeFull {
    fn mask(&self, shape: &[usize]) -> Result<PerAxis<bool>> {
        Ok(PerAxis::from_elem(true, shape.len()))
    }
}

macro_rules! lists {
    ($([$($parameter:tt)*] $list:ty;)+) => {$(
        impl<$($parameter)*> Along for $list {
            fn mask(&self, shape: &[usize]) -> Result<PerAxis<bool>> {
                axis_mask(shape, &self[..])
            }
        }
    )+};
}

lists! {
    [] &[Axis];
    [] Vec<Axis>;
    [] &Vec<Axis>;
    [const N: usize] [Axis; N];
    [const N: usize] &[Axis; N];
}

/// `array` with its axes in this order: the kept ones before `split`, the reduced ones, the other kept ones.
pub(super) fn arranged<'a, A>(array: ArrayViewD<'a, A>, reduced: &[bool], split: usize) -> ArrayViewD<'a, A> {
    let mut order: PerAxis<usize> = (0..reduced.len()).collect();
    order.sort_by_key(|&axis| if reduced[axis] { 1 } else { 2 * usize::from(axis >= split) });
    array.permuted_axes(&order[..])
}

/// An array, or two that are combined as they are read, with the axes to reduce.
pub(super) struct Reduction<'a, A> {
    first: ArrayViewD<'a, A>,
    second: Option<(ArrayViewD<'a, A>, Combine<A>)>,
    reduced: PerAxis<bool>,
    keeps_axes: bool,
}

impl<'a, A: Element> Reduction<'a, A> {
    pub fn new<D: Dimension>(array: &'a ArrayRef<A, D>, axes: impl Along) -> Result<Self> {
        Ok(Self { reduced: axes.mask(array.shape())?, first: array.view().into_dyn(), second: None, keeps_axes: false })
    }

    /// The views broadcast against each other.
    pub fn of_pair(
        first: ArrayViewD<'a, A>,
        second: ArrayViewD<'a, A>,
        combine: Combine<A>,
        axes: impl Along,
    ) -> Result<Self> {
        let mut views = broadcast_arrays([first, second])?;
        let (second, first) = (views.remove(1), views.remove(0));
        Ok(Self { reduced: axes.mask(first.shape())?, first, second: Some((second, combine)), keeps_axes: false })
    }

    /// A reduction that leaves the `reduced` axes in the result, with length 1.
    pub fn keeping_axes(array: ArrayViewD<'a, A>, reduced: &[bool]) -> Self {
        Self { first: array, second: None, reduced: reduced.into(), keeps_axes: true }
    }

    /// Refuses to reduce no elements.
    pub fn nonempty(self, quantity: &str) -> Result<Self> {
        ensure!(self.rows() > 0, Shape, "there is no {quantity} of no elements, in shape {:?}", self.first.shape());
        Ok(self)
    }

    fn axes(&self) -> impl Iterator<Item = (usize, bool)> {
        self.first.shape().iter().copied().zip(self.reduced.iter().copied())
    }

    fn rows(&self) -> usize {
        self.axes().filter_map(|(length, reduced)| reduced.then_some(length)).product()
    }

    /// The kept axes from the first number on become columns, and the second number is how many those are.
    fn columns(&self) -> (usize, usize) {
        let from = |split| {
            (split, self.axes().skip(split).filter_map(|(length, reduced)| (!reduced).then_some(length)).product())
        };
        // Whichever axis is closest in memory should be the innermost that is read.
        let moving = self.first.axes().filter(|axis| axis.len > 1 && axis.stride != 0);
        let split = match moving.min_by_key(|axis| axis.stride.unsigned_abs()).map(|axis| axis.axis.0) {
            Some(axis) if !self.reduced[axis] => self.reduced[..axis].iter().rposition(|&reduced| reduced).unwrap_or(0),
            _ => self.reduced.len(),
        };
        // Small slabs would be all overhead, so they are laid side by side as one.
        let (split, columns): (usize, usize) = from(split);
        if self.rows() * columns < SMALL_SLAB { from(0) } else { (split, columns) }
    }

    /// [`run`](Self::run), with `finish` applied to each result.
    pub fn each<S, B: Copy + Send>(
        self,
        work: impl Fn(&Block<'_, A>) -> Vec<S> + Sync,
        finish: impl Fn(S) -> B + Sync,
    ) -> Result<ArrayD<B>> {
        self.run(&|block| work(block).into_iter().map(&finish).collect())
    }

    /// Collects what `work` gives for the columns of each block.
    pub fn run<B: Copy + Send>(self, work: &(dyn Fn(&Block<'_, A>) -> Vec<B> + Sync)) -> Result<ArrayD<B>> {
        let kept = |(length, reduced)| if reduced { self.keeps_axes.then_some(1) } else { Some(length) };
        let shape: Shape = self.axes().filter_map(kept).collect();
        let (size, rows) = (shape.size()?, self.rows());
        let (split, columns) = self.columns();
        let arrange = |view: &ArrayViewD<'a, A>| arranged(view.clone(), &self.reduced, split);
        let (first, second) =
            (arrange(&self.first), self.second.as_ref().map(|(view, combine)| (arrange(view), *combine)));
        let source = Source {
            contiguous: first.as_slice().filter(|_| second.is_none()),
            first: Input::new(&first),
            second: second.as_ref().map(|(view, combine)| (Input::new(view), *combine)),
            rows,
            columns,
        };
        let (mut result, width) = (storage::reserve(size)?, source.block_width());
        // The columns of `out` begin `spacing` apart from `start`.
        let blocks = |start: usize, spacing: usize, out: &mut [MaybeUninit<B>]| {
            try_chunks(out, width, rows, |first, run| {
                for (block, out) in (first..).zip(run.chunks_mut(width)) {
                    let values =
                        work(&Block { source: &source, start: start + block * width * spacing, width: out.len() });
                    assert_eq!(values.len(), out.len(), "a block gives one result per column");
                    out.iter_mut().zip(values).for_each(|(out, value)| _ = out.write(value));
                }
                Ok(())
            })
        };
        let room = &mut result.spare_capacity_mut()[..size];
        match source.short_runs() {
            Some(_) => blocks(0, rows, room),
            None => try_chunks(room, columns, rows, |first, slabs| {
                (first..)
                    .zip(slabs.chunks_mut(columns))
                    .try_for_each(|(slab, out)| blocks(slab * rows * columns, 1, out))
            }),
        }?;
        // SAFETY: the chunks cover the first `size` elements, and each was written whole.
        unsafe { result.set_len(size) };
        storage::shaped(&shape, result)
    }
}
