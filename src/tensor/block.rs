//! Folding the columns of one block of a [reduction](super::reduction), as vector code and in a fixed order.

use super::Element;
use crate::engine::{Input, Reader, Scratch, is_parallel};
use crate::simd::{TILE, dispatch_narrow, prefetch_beyond};
use std::ops::Range;

/// How many lanes are kept in registers.
const STRIP: usize = 32;
/// How many rows a strip takes before the next strip has its turn. Each is a stream for the prefetcher to follow.
const STREAMS: usize = 4;
/// The most terms that one lane adds up in order. Longer runs are halved.
const RUN: usize = 128;
/// The most columns in a block.
const WIDEST: usize = 2048;

/// About how many elements a block of short runs has, so that it stays in the cache.
const RUNS_TOGETHER: usize = 1 << 14;

/// Sets each element of a tile from itself and that of another tile.
pub(super) type Combine<A> = fn(&mut [A], &[A]);

/// Row-major slabs of rows × columns.
pub(super) struct Source<'a, A> {
    /// The elements, if they can be read where they lie.
    pub contiguous: Option<&'a [A]>,
    pub first: Input<'a, A>,
    pub second: Option<(Input<'a, A>, Combine<A>)>,
    pub rows: usize,
    pub columns: usize,
}

impl<'a, A> Source<'a, A> {
    /// The elements, if each slab is one short run of memory. A block then has several slabs as its columns, since one
    /// would not repay the block's overhead.
    pub fn short_runs(&self) -> Option<&'a [A]> {
        self.contiguous.filter(|_| self.columns == 1 && (1..=RUN * STRIP).contains(&self.rows))
    }

    /// The most columns that a block of this source may have.
    pub fn block_width(&self) -> usize {
        match self.contiguous {
            Some(_) if self.short_runs().is_some() => (RUNS_TOGETHER / self.rows).min(WIDEST),
            Some(_) => WIDEST,
            None => TILE,
        }
    }
}

/// All the rows of some neighbouring columns.
pub(super) struct Block<'a, A> {
    pub source: &'a Source<'a, A>,
    /// The position of its first element in the source.
    pub start: usize,
    pub width: usize,
}

/// Some rows of a block, in lines of one or more rows. The last line may be short.
#[derive(Clone, Copy)]
struct Lines<'a, A> {
    values: &'a [A],
    /// The distance in `values` from one line to the next.
    pitch: usize,
    /// The row-major position in the block of the first element.
    position: usize,
}

impl<A: Element> Block<'_, A> {
    /// How many elements go into each result.
    pub fn rows(&self) -> usize {
        self.source.rows
    }

    /// The columns, if they are [short runs](Source::short_runs).
    fn runs(&self) -> Option<impl Iterator<Item = &[A]>> {
        Some(self.source.short_runs()?[self.start..][..self.width * self.rows()].chunks_exact(self.rows()))
    }

    /// The row of a position that [`fold_with`](Self::fold_with) gave.
    pub fn row_at(&self, position: usize) -> usize {
        if self.source.short_runs().is_some() { position } else { position / self.width }
    }

    /// Shows `visit` these rows in order, `group` to a line. That must be 1 unless the block has all the columns.
    fn read(&self, rows: Range<usize>, group: usize, visit: &mut dyn FnMut(Lines<'_, A>)) {
        if rows.is_empty() {
            return;
        }
        let Source { contiguous, first, second, columns, .. } = self.source;
        let (shape, end) = (first.shape(), self.start + (rows.end - 1) * columns + self.width);
        if let Some(values) = contiguous {
            let values = &values[self.start + rows.start * columns..end];
            return visit(Lines { values, pitch: group * columns, position: rows.start * self.width });
        }
        let (mut scratch, mut more_scratch) = (Scratch::new(), Scratch::new());
        let mut first = Reader::new(*first, shape, end, &mut scratch);
        let mut second = second.map(|(input, combine)| (Reader::new(input, shape, end, &mut more_scratch), combine));
        let pitch = group * self.width;
        let together = if self.width == *columns { TILE / pitch * group } else { 1 };
        let mut combined = Vec::new();
        for row in rows.clone().step_by(together) {
            let (start, count) = (self.start + row * columns, together.min(rows.end - row) * self.width);
            let mut values = first.read(start, count);
            if let Some((second, combine)) = &mut second {
                values.clone_into(&mut combined);
                combine(&mut combined, second.read(start, count));
                values = &combined;
            }
            visit(Lines { values, pitch, position: row * self.width });
        }
    }

    /// Folds each column strictly from its first row to its last.
    pub fn fold_in_order<S: Copy>(&self, start: S, step: impl Fn(S, A) -> S) -> Vec<S> {
        if let Some(runs) = self.runs() {
            return runs.map(|run| run.iter().fold(start, |state, &x| step(state, x))).collect();
        }
        let mut states = vec![start; self.width];
        self.read(0..self.rows(), 1, &mut |Lines { values, pitch, .. }| match &mut states[..] {
            [state] => *state = values.iter().step_by(pitch).fold(*state, |state, &x| step(state, x)),
            states => values.chunks(pitch).for_each(|row| {
                states.iter_mut().zip(row).for_each(|(state, &x)| *state = step(*state, x));
            }),
        });
        states
    }

    /// Merges `term(x)` over each column, in a fixed tree. Both closures are compiled as vector code.
    pub fn fold<S: Copy + Send + Sync>(
        &self,
        identity: S,
        term: impl Fn(A) -> S + Sync + Copy,
        merge: impl Fn(S, S) -> S + Sync + Copy,
    ) -> Vec<S> {
        self.fold_with(
            &[(); WIDEST][..self.width],
            identity,
            #[inline(always)]
            move |x, (), _| term(x),
            merge,
        )
    }

    /// [`fold`](Self::fold) of `term(x, its column's context, its position)`.
    pub fn fold_with<C: Copy + Sync, S: Copy + Send + Sync>(
        &self,
        contexts: &[C],
        identity: S,
        term: impl Fn(A, C, usize) -> S + Sync + Copy,
        merge: impl Fn(S, S) -> S + Sync + Copy,
    ) -> Vec<S> {
        let add_with = |lanes: &mut [S], contexts: &[C], lines: Lines<'_, A>| {
            // Without a context, a term is next to no work.
            let light = const { size_of::<C>() == 0 };
            dispatch_narrow(
                light,
                lanes,
                #[inline(always)]
                move |lanes| add_terms(lanes, contexts, lines, term, merge),
            );
        };
        if let Some(runs) = self.runs() {
            let fold_run = |(values, &context)| {
                let mut lanes = [identity; STRIP];
                add_with(&mut lanes, &[context; STRIP], Lines { values, pitch: STRIP, position: 0 });
                for half in [16, 8, 4, 2, 1] {
                    (0..half).for_each(|k| lanes[k] = merge(lanes[k], lanes[k + half]));
                }
                lanes[0]
            };
            return runs.zip(contexts).map(fold_run).collect();
        }
        // A narrow block lays several rows side by side, to fill whole strips.
        let fill = STRIP >> self.width.trailing_zeros().min(STRIP.ilog2());
        let group =
            if self.width == self.source.columns { fill.min(1 << (TILE / self.width).max(1).ilog2()) } else { 1 };
        let contexts = contexts.repeat(group);
        let add_lines = |lanes: &mut [S], lines: Lines<'_, A>| add_with(lanes, &contexts, lines);
        let add_lanes = |lanes: &mut [S], more: &[S]| lanes.iter_mut().zip(more).for_each(|(a, &b)| *a = merge(*a, b));
        let tree = Tree { block: self, group, identity, add_lines: &add_lines, add_lanes: &add_lanes };
        let mut lanes = tree.over(0..self.rows());
        while lanes.len() > self.width {
            let half = lanes.len() / 2;
            let (low, high) = lanes.split_at_mut(half);
            add_lanes(low, high);
            lanes.truncate(half);
        }
        lanes
    }
}

/// Merges each line's terms into the lanes, in order.
#[inline(always)]
fn add_terms<A: Copy, C: Copy, S: Copy>(
    lanes: &mut [S],
    contexts: &[C],
    Lines { values, pitch, position }: Lines<'_, A>,
    term: impl Fn(A, C, usize) -> S,
    merge: impl Fn(S, S) -> S,
) {
    let width = lanes.len();
    // A short row cannot hide the time of a division.
    let per_pitch = |count: usize| if pitch.is_power_of_two() { count >> pitch.ilog2() } else { count / pitch };
    let (whole_lines, in_strips) = (per_pitch(values.len() + pitch - width), width / STRIP * STRIP);
    // Small elements come faster than the prefetcher follows. Their next turn is asked for, so two must fit the cache.
    let small = size_of::<A>() < 8;
    let turn = if width == STRIP { RUN } else { STREAMS >> usize::from(small) };
    for first in (0..).map(|turns| turns * turn).take_while(|&first| first < whole_lines) {
        let strips = lanes.as_chunks_mut::<STRIP>().0.iter_mut().zip(contexts.as_chunks::<STRIP>().0);
        for (column, (strip, contexts)) in (0..).step_by(STRIP).zip(strips) {
            let mut held = *strip;
            for line in first..whole_lines.min(first + turn) {
                let (piece, start) = (&values[line * pitch + column..][..STRIP], position + line * width + column);
                if width == STRIP {
                    // One line in each strip is enough to start the prefetcher on the next page.
                    prefetch_beyond(&piece[..1], 4096);
                } else if small {
                    prefetch_beyond(piece, turn * pitch * size_of::<A>());
                }
                for k in 0..STRIP {
                    held[k] = merge(held[k], term(piece[k], contexts[k], start + k));
                }
            }
            *strip = held;
        }
    }
    // What is left: the lanes past the last strip, and a short last line.
    for line in if in_strips < width { 0 } else { whole_lines }..per_pitch(values.len() + pitch - 1) {
        let (from, to) = (if line < whole_lines { in_strips } else { 0 }, width.min(values.len() - line * pitch));
        let (lanes, contexts, piece) = (&mut lanes[from..to], &contexts[from..to], &values[line * pitch..][from..to]);
        for k in 0..piece.len() {
            lanes[k] = merge(lanes[k], term(piece[k], contexts[k], position + line * width + from + k));
        }
    }
}

/// One fold of a block, with its operation erased.
struct Tree<'a, A, S> {
    block: &'a Block<'a, A>,
    /// How many rows lie side by side in the lanes.
    group: usize,
    identity: S,
    add_lines: &'a (dyn Fn(&mut [S], Lines<'_, A>) + Sync),
    add_lanes: &'a (dyn Fn(&mut [S], &[S]) + Sync),
}

impl<A: Element, S: Copy + Send + Sync> Tree<'_, A, S> {
    fn over(&self, rows: Range<usize>) -> Vec<S> {
        let run = RUN * self.group;
        if rows.len() <= run {
            // `vec!` would ask for zeroed memory, which skips the allocator's fast path.
            let mut lanes: Vec<S> = std::iter::repeat_n(self.identity, self.group * self.block.width).collect();
            self.block.read(rows, self.group, &mut |lines| (self.add_lines)(&mut lanes, lines));
            return lanes;
        }
        let middle = rows.start + rows.len().div_ceil(2 * run) * run;
        let (low, high) = (|| self.over(rows.start..middle), || self.over(middle..rows.end));
        let (mut lanes, more) = crate::engine::join(is_parallel(rows.len() * self.block.width, 1), low, high);
        (self.add_lanes)(&mut lanes, &more);
        lanes
    }
}
