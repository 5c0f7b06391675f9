//! Sums along any axes, in an order that depends on the shapes alone.
//!
//! The job is cut into parts of a fixed length, whose sums merge in a fixed binary tree.

use super::alloc::{filled, filled_vec};
use super::threads::{TASK_COST, is_parallel};
use super::walk::{Spacing, Table, Walk, row_major};
use super::{Input, for_tiles};
use crate::shape::{check_stretch, checked_size};
use crate::simd::{self, TILE, dispatch};
use crate::{Float, Result};
use ndarray::ArrayD;
use smallvec::SmallVec;
use std::ops::Range;

/// A row-major array that sums are added into. Its shape stretches to the job's, along the axes to be summed.
pub struct Sink<'a, T> {
    pub(crate) shape: &'a [usize],
    pub(crate) data: &'a mut [T],
}

impl<'a, T> Sink<'a, T> {
    pub(crate) fn scalar(total: &'a mut T) -> Self {
        Self { shape: &[], data: std::slice::from_mut(total) }
    }

    /// A sink over a row-major `array` that is read as having `shape`, which has the same size.
    pub(crate) fn over(array: &'a mut ArrayD<T>, shape: &'a [usize]) -> Self {
        Self { shape, data: array.as_slice_mut().expect("the engine's arrays are row-major") }
    }

    pub(crate) fn reborrow(&mut self) -> Sink<'_, T> {
        Sink { shape: self.shape, data: self.data }
    }
}

type PerSink<A> = SmallVec<[A; 7]>;

/// Each `span` positions of the job fall on their own `kept` adjacent elements of the sink.
#[derive(Clone, Copy)]
struct Layout<'a> {
    shape: &'a [usize],
    span: usize,
    kept: usize,
}

impl<'a> Layout<'a> {
    fn new(shape: &'a [usize], job: &[usize]) -> Self {
        let own = |axis: usize| (axis + shape.len()).checked_sub(job.len()).map_or(1, |axis| shape[axis]);
        let first_summed = (0..job.len()).find(|&axis| own(axis) != job[axis]).unwrap_or(job.len());
        Self { shape, span: job[first_summed..].iter().product(), kept: (first_summed..job.len()).map(own).product() }
    }

    fn window(&self, range: &Range<usize>) -> Range<usize> {
        range.start / self.span * self.kept..range.end.div_ceil(self.span) * self.kept
    }
}

/// One part's share of a sink.
enum Share<'a, T> {
    Absent,
    /// No other part touches these elements, so they are added to in place.
    Owned(&'a mut [T]),
    /// Parts overlap, so each sums on its own, in `f64`.
    Private(Partial),
}

/// Sums for the elements of a sink from `first` on.
#[derive(Default)]
struct Partial {
    first: usize,
    sums: SmallVec<[f64; 2]>,
}

impl Partial {
    fn zeros(window: Range<usize>) -> Result<Self> {
        let sums = match window.len() {
            len @ 0..=2 => SmallVec::from_elem(0.0, len),
            len => filled_vec(len, 0.0)?.into(),
        };
        Ok(Self { first: window.start, sums })
    }

    fn absorb(&mut self, later: &Self) {
        let overlap = &mut self.sums[later.first - self.first..];
        let (shared, beyond) = later.sums.split_at(overlap.len());
        overlap.iter_mut().zip(shared).for_each(|(sum, other)| *sum += other);
        self.sums.extend_from_slice(beyond);
    }
}

/// Takes one part's terms.
pub(crate) struct Adder<'a, 's, T> {
    shape: &'a [usize],
    layouts: &'a [Layout<'a>],
    range: Range<usize>,
    shares: &'a mut [Share<'s, T>],
}

impl<T: Float> Adder<'_, '_, T> {
    /// Adds the terms at the positions from `start` to sink number `sink`, if that is present.
    pub(crate) fn add(&mut self, sink: usize, start: usize, terms: &[T]) {
        let (layout, job) = (self.layouts[sink], self.shape);
        match &mut self.shares[sink] {
            Share::Absent => {}
            Share::Owned(data) if layout.span == 1 => add_each(&mut data[start - self.range.start..], terms),
            Share::Owned(data) => add_strided(data, layout.window(&self.range).start, layout.shape, job, start, terms),
            Share::Private(partial) if layout.shape.iter().all(|&len| len == 1) => partial.sums[0] += simd::sum(terms),
            Share::Private(partial) => add_strided(&mut partial.sums, partial.first, layout.shape, job, start, terms),
        }
    }
}

fn add_each<S: Float, T: Float>(sums: &mut [S], terms: &[T]) {
    dispatch(
        sums,
        #[inline(always)]
        |sums| {
            for (sum, term) in sums.iter_mut().zip(terms) {
                *sum += S::narrow(term.widen());
            }
        },
    );
}

fn add_strided<S: Float, T: Float>(
    sums: &mut [S],
    first: usize,
    shape: &[usize],
    job: &[usize],
    start: usize,
    terms: &[T],
) {
    let mut table = Table::uninit();
    Walk::new(shape, &row_major(shape), job, &mut table).runs(start, terms.len(), |part, offset, spacing| {
        let (sums, terms) = (&mut sums[offset as usize - first..], &terms[part]);
        match spacing {
            Spacing::Even(0) => sums[0] += S::narrow(simd::sum(terms)),
            // A row-major sink's innermost kept axis has stride 1.
            Spacing::Even(_) => add_each(sums, terms),
            Spacing::Listed(steps) => {
                steps.iter().zip(terms).for_each(|(&step, term)| sums[step as usize] += S::narrow(term.widen()));
            }
        }
    });
}

type Task<'t, T> = dyn Fn(Range<usize>, &mut Adder<'_, '_, T>) + Sync + 't;

struct Job<'a, T> {
    shape: &'a [usize],
    layouts: PerSink<Layout<'a>>,
    part: usize,
    parallel: bool,
    task: &'a Task<'a, T>,
}

impl<T: Float> Job<'_, T> {
    fn run(&self, range: Range<usize>, shares: &mut [Share<'_, T>]) -> Result<()> {
        if range.len() <= self.part {
            for (share, layout) in shares.iter_mut().zip(&self.layouts) {
                if let Share::Private(partial) = share {
                    *partial = Partial::zeros(layout.window(&range))?;
                }
            }
            (self.task)(range.clone(), &mut Adder { shape: self.shape, layouts: &self.layouts, range, shares });
            return Ok(());
        }
        let middle = range.start + range.len().div_ceil(self.part) / 2 * self.part;
        let mut later = PerSink::new();
        for (share, layout) in shares.iter_mut().zip(&self.layouts) {
            later.push(match share {
                Share::Absent => Share::Absent,
                Share::Private(_) => Share::Private(Partial::default()),
                Share::Owned(data) => {
                    let (head, tail) = std::mem::take(data).split_at_mut(layout.window(&(range.start..middle)).len());
                    *data = head;
                    Share::Owned(tail)
                }
            });
        }
        let (mut left, mut right) =
            (|| self.run(range.start..middle, shares), || self.run(middle..range.end, &mut later));
        let (left, right) = if self.parallel { rayon::join(left, right) } else { (left(), right()) };
        left.and(right)?;
        for pair in shares.iter_mut().zip(&later) {
            if let (Share::Private(earlier), Share::Private(later)) = pair {
                earlier.absorb(later);
            }
        }
        Ok(())
    }
}

/// Runs `task` on parts of `shape`, and adds the terms that it gives each sink into that sink.
pub(crate) fn accumulate<T: Float>(
    shape: &[usize],
    cost: usize,
    sinks: &mut [Option<Sink<'_, T>>],
    task: &Task<'_, T>,
) -> Result<()> {
    let len = checked_size(shape)?;
    sinks.iter().flatten().try_for_each(|sink| check_stretch(sink.shape, shape))?;
    if len == 0 {
        return Ok(());
    }
    let layouts: PerSink<_> =
        sinks.iter().map(|sink| Layout::new(sink.as_ref().map_or(&[], |sink| sink.shape), shape)).collect();
    // A part's private sums must be a small share of its work, and whole spans need none.
    let grain = (TASK_COST / cost).max(1).next_multiple_of(if cost < 50 { TILE } else { 1 });
    let in_place = |layout: &Layout<'_>| layout.span <= grain.max(8 * layout.kept);
    let least = layouts
        .iter()
        .filter(|layout| !in_place(layout))
        .map(|layout| 8 * layout.kept)
        .fold(grain.max(len / 256), usize::max);
    let part = least.next_multiple_of(
        layouts.iter().filter(|layout| in_place(layout)).map(|layout| layout.span).max().unwrap_or(1),
    );

    let mut shares: PerSink<_> = (sinks.iter_mut().zip(&layouts))
        .map(|(sink, layout)| match sink {
            None => Share::Absent,
            Some(sink) if sink.data.len() > 1 && (len <= part || in_place(layout)) => Share::Owned(sink.data),
            Some(_) => Share::Private(Partial::default()),
        })
        .collect();
    Job { shape, layouts, part, parallel: is_parallel(len, cost), task }.run(0..len, &mut shares)?;
    let partials: PerSink<_> = shares
        .into_iter()
        .map(|share| if let Share::Private(partial) = share { partial } else { Partial::default() })
        .collect();
    for (sink, partial) in sinks.iter_mut().zip(partials) {
        for (total, sum) in sink.iter_mut().flat_map(|sink| sink.data.iter_mut()).zip(partial.sums) {
            *total += T::narrow(sum);
        }
    }
    Ok(())
}

/// Stretches `input` to `job` and adds its sums into `sink`.
pub(crate) fn sum_into<T: Float>(input: Input<'_, T>, job: &[usize], sink: Sink<'_, T>) -> Result<()> {
    accumulate(job, 1, &mut [Some(sink)], &|range, adder| {
        for_tiles([Some(input)], job, range, 0, &mut |positions, [tile]| adder.add(0, positions.start, tile));
    })
}

/// Sums `input` along the axes that `shape` would stretch.
pub(crate) fn sum_to<T: Float>(input: Input<'_, T>, shape: &[usize]) -> Result<ArrayD<T>> {
    check_stretch(shape, input.shape())?;
    let mut sums = filled(shape, T::zero())?;
    sum_into(input, input.shape(), Sink::over(&mut sums, shape))?;
    Ok(sums)
}
