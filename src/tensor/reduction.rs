//! The plan behind every reduction.
//!
//! The array is seen as slabs of rows × columns, where the rows run over the reduced axes and each column gives one
//! result. A few columns of a slab make a [`Block`], which an operation may fold several times while it is in cache. Every
//! cut follows from the shape and strides alone, so threads do not change a bit.

use super::parallel::{self, GRAIN};
use super::sealed::Sealed;
use super::{Element, storage};
use crate::engine::{Input, Reader, Scratch};
use crate::error::ensure;
use crate::shape::{PerAxis, axis_mask};
use crate::simd::TILE;
use crate::{Result, Shape, broadcast_arrays, simd};
use ndarray::{ArrayD, ArrayRef, ArrayViewD, Axis, Dimension};
use std::mem::MaybeUninit;
use std::ops::{Range, RangeFull};

/// A narrow block folds several rows side by side, in about this many lanes, so that its loop vectorises.
const LANES: usize = 64;
/// The most rows that one lane adds up in order. Longer runs are halved.
const RUN: usize = 512;

/// The axes to reduce: an `Axis`, an array or slice of distinct ones, or `..` for all. It is sealed.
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

impl Along for &[Axis] {
    fn mask(&self, shape: &[usize]) -> Result<PerAxis<bool>> {
        axis_mask(shape, self)
    }
}

impl<const N: usize> Along for [Axis; N] {
    fn mask(&self, shape: &[usize]) -> Result<PerAxis<bool>> {
        axis_mask(shape, self)
    }
}

/// `array` with its axes in this order: the kept ones before `split`, the reduced ones, the other kept ones.
pub(super) fn arranged<'a, A>(array: ArrayViewD<'a, A>, reduced: &[bool], split: usize) -> ArrayViewD<'a, A> {
    let mut order: PerAxis<usize> = (0..reduced.len()).collect();
    order.sort_by_key(|&axis| if reduced[axis] { 1 } else { 2 * usize::from(axis >= split) });
    array.permuted_axes(&order[..])
}

/// Sets each element of a tile from itself and that of another tile.
pub(super) type Combine<A> = fn(&mut [A], &[A]);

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

    /// Leaves the reduced axes in the result, with length 1.
    pub fn keeping_axes(self) -> Self {
        Self { keeps_axes: true, ..self }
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
        if self.rows() * columns < LANES { from(0) } else { (split, columns) }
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
            first: Input::new(&first),
            second: second.as_ref().map(|(view, combine)| (Input::new(view), *combine)),
            rows,
            columns,
        };
        let mut result = storage::reserve(size)?;
        let blocks = |start: usize, first_column: usize, out: &mut [MaybeUninit<B>]| {
            for (column, out) in (first_column..).step_by(TILE).zip(out.chunks_mut(TILE)) {
                let values = work(&Block { source: &source, start: start + column, width: out.len() });
                assert_eq!(values.len(), out.len(), "a block gives one result per column");
                out.iter_mut().zip(values).for_each(|(out, value)| _ = out.write(value));
            }
            Ok(())
        };
        parallel::try_chunks(&mut result.spare_capacity_mut()[..size], columns, rows, |first, slabs| {
            (first..).zip(slabs.chunks_mut(columns)).try_for_each(|(slab, out)| {
                parallel::try_chunks(out, TILE, rows, |block, out| blocks(slab * rows * columns, block * TILE, out))
            })
        })?;
        // SAFETY: the chunks cover the first `size` elements, and each was written whole.
        unsafe { result.set_len(size) };
        storage::shaped(&shape, result)
    }
}

struct Source<'a, A> {
    first: Input<'a, A>,
    second: Option<(Input<'a, A>, Combine<A>)>,
    rows: usize,
    columns: usize,
}

/// All the rows of some neighbouring columns.
pub(super) struct Block<'a, A> {
    source: &'a Source<'a, A>,
    /// The position of its first element in the source.
    start: usize,
    width: usize,
}

impl<A: Element> Block<'_, A> {
    /// How many elements go into each result.
    pub fn rows(&self) -> usize {
        self.source.rows
    }

    /// Shows `visit` these rows in order, a multiple of `group` at a time but for the last, with the position in the
    /// block of the first element shown.
    fn read(&self, rows: Range<usize>, group: usize, visit: &mut dyn FnMut(usize, &[A])) {
        let Source { first, second, columns, .. } = self.source;
        if rows.is_empty() {
            return;
        }
        let (shape, end) = (first.shape(), self.start + (rows.end - 1) * columns + self.width);
        let (mut scratch, mut more_scratch) = (Scratch::new(), Scratch::new());
        let mut first = Reader::new(*first, shape, end, &mut scratch);
        let mut second = second.map(|(input, combine)| (Reader::new(input, shape, end, &mut more_scratch), combine));
        let together = if self.width == *columns { TILE / (group * self.width) * group } else { 1 };
        let mut combined = Vec::new();
        for row in rows.clone().step_by(together) {
            let (start, count) = (self.start + row * columns, together.min(rows.end - row) * self.width);
            let mut tile = first.read(start, count);
            if let Some((second, combine)) = &mut second {
                tile.clone_into(&mut combined);
                combine(&mut combined, second.read(start, count));
                tile = &combined;
            }
            visit(row * self.width, tile);
        }
    }

    /// Folds each column strictly from its first row to its last.
    pub fn fold_in_order<S: Copy>(&self, start: S, step: impl Fn(S, A) -> S) -> Vec<S> {
        let mut states = vec![start; self.width];
        self.read(0..self.rows(), 1, &mut |_, tile| match &mut states[..] {
            [state] => *state = tile.iter().fold(*state, |state, &x| step(state, x)),
            states => tile.chunks(self.width).for_each(|row| {
                states.iter_mut().zip(row).for_each(|(state, &x)| *state = step(*state, x));
            }),
        });
        states
    }

    /// Merges `term(x)` over each column, in a fixed tree. Both closures are compiled as vector code.
    pub fn fold<S: Copy + Send + Sync>(
        &self,
        identity: S,
        term: impl Fn(A) -> S + Sync,
        merge: impl Fn(S, S) -> S + Sync,
    ) -> Vec<S> {
        self.fold_with(
            &[(); TILE][..self.width],
            identity,
            #[inline(always)]
            |x, (), _| term(x),
            merge,
        )
    }

    /// [`fold`](Self::fold) of `term(x, its column's context, its row-major position in the block)`.
    pub fn fold_with<C: Copy + Sync, S: Copy + Send + Sync>(
        &self,
        contexts: &[C],
        identity: S,
        term: impl Fn(A, C, usize) -> S + Sync,
        merge: impl Fn(S, S) -> S + Sync,
    ) -> Vec<S> {
        let group = if self.width == self.source.columns { 1 << (LANES / self.width).max(1).ilog2() } else { 1 };
        let contexts = contexts.repeat(group);
        let add_tile = |lanes: &mut [S], start: usize, tile: &[A]| {
            simd::dispatch(
                lanes,
                #[inline(always)]
                |lanes| {
                    for (number, piece) in tile.chunks(lanes.len()).enumerate() {
                        let (start, count) = (start + number * lanes.len(), piece.len());
                        let (lanes, contexts) = (&mut lanes[..count], &contexts[..count]);
                        for lane in 0..count {
                            lanes[lane] = merge(lanes[lane], term(piece[lane], contexts[lane], start + lane));
                        }
                    }
                },
            );
        };
        let add_lanes = |lanes: &mut [S], more: &[S]| lanes.iter_mut().zip(more).for_each(|(a, &b)| *a = merge(*a, b));
        let mut lanes =
            Tree { block: self, group, identity, add_tile: &add_tile, add_lanes: &add_lanes }.over(0..self.rows());
        while lanes.len() > self.width {
            let half = lanes.len() / 2;
            let (low, high) = lanes.split_at_mut(half);
            add_lanes(low, high);
            lanes.truncate(half);
        }
        lanes
    }
}

/// Adds a tile, whose first element has the given position, to the lanes.
type AddTile<'a, A, S> = &'a (dyn Fn(&mut [S], usize, &[A]) + Sync);

/// One fold of a block, with its operation erased.
struct Tree<'a, A, S> {
    block: &'a Block<'a, A>,
    /// How many rows lie side by side in the lanes.
    group: usize,
    identity: S,
    add_tile: AddTile<'a, A, S>,
    add_lanes: &'a (dyn Fn(&mut [S], &[S]) + Sync),
}

impl<A: Element, S: Copy + Send + Sync> Tree<'_, A, S> {
    fn over(&self, rows: Range<usize>) -> Vec<S> {
        let run = RUN * self.group;
        if rows.len() <= run {
            let mut lanes = vec![self.identity; self.group * self.block.width];
            self.block.read(rows, self.group, &mut |start, tile| (self.add_tile)(&mut lanes, start, tile));
            return lanes;
        }
        let middle = rows.start + rows.len().div_ceil(2 * run) * run;
        let (low, high) = (|| self.over(rows.start..middle), || self.over(middle..rows.end));
        let (mut lanes, more) =
            if rows.len() * self.block.width > GRAIN { rayon::join(low, high) } else { (low(), high()) };
        (self.add_lanes)(&mut lanes, &more);
        lanes
    }
}
