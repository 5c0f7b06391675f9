//! Sums along any axes, in an order that depends on the shapes alone.
//!
//! The job is cut into parts of a fixed length, whose sums merge in a fixed binary tree.

use super::alloc::{filled, filled_vec};
use super::layout::{Layout, add_each};
use super::threads::{TASK_COST, is_parallel};
use super::{Fresh, Input, for_tiles};
use crate::shape::{check_stretch, checked_size};
use crate::simd::{self, Blank, Buffer, Filled, TILE};
use crate::{Float, Result};
use ndarray::ArrayD;
use smallvec::SmallVec;
use std::mem::MaybeUninit;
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

/// Where sums go.
pub(crate) enum Destination<'a, T> {
    Sink(Sink<'a, T>),
    Fresh(Fresh<'a, T>),
}

impl<'a, T> Destination<'a, T> {
    fn shape(&self) -> &'a [usize] {
        match self {
            Self::Sink(sink) => sink.shape,
            Self::Fresh(fresh) => fresh.shape,
        }
    }
}

type PerSink<A> = SmallVec<[A; 7]>;

/// One part's share of a sink.
enum Share<'a, T> {
    Absent,
    /// No other part touches these elements, so they are added to in place.
    Owned(&'a mut [T]),
    /// One element for each position of the part that has not yet given its term.
    Unwritten(&'a mut [MaybeUninit<T>]),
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
    /// Where the next terms will be written, for each sink that is a new array.
    pub(crate) fn next_cells(&self) -> impl Iterator<Item = *const MaybeUninit<T>> {
        self.shares
            .iter()
            .filter_map(|share| if let Share::Unwritten(cells) = share { Some(cells.as_ptr()) } else { None })
    }

    /// Whether a sink is absent or is one number, so that [`add_sum`](Self::add_sum) serves.
    pub(crate) fn takes_sums(&self, sink: usize) -> bool {
        matches!(self.shares[sink], Share::Absent | Share::Private(_)) && self.layouts[sink].is_scalar()
    }

    /// [`add`](Self::add), given the terms' [`sum`](simd::sum).
    pub(crate) fn add_sum(&mut self, sink: usize, sum: f64) {
        if let Share::Private(partial) = &mut self.shares[sink] {
            partial.sums[0] += sum;
        }
    }

    /// [`add`](Self::add) for terms that `kernel` writes, in their final place if that is possible. The kernel's flag,
    /// which is passed on, says whether they stand.
    pub(crate) fn try_add(
        &mut self,
        sink: usize,
        positions: Range<usize>,
        kernel: impl for<'t> FnOnce(Blank<'t, T>) -> (Filled<'t, T>, bool),
    ) -> bool {
        let run = |blank: Blank<'_, T>, then: &mut dyn FnMut(&[T])| {
            let mut stands = false;
            let terms = blank.write(|blank| {
                let terms;
                (terms, stands) = kernel(blank);
                terms
            });
            if stands {
                then(&terms);
            }
            stands
        };
        let Share::Unwritten(cells) = &mut self.shares[sink] else {
            return run(Buffer::new().blank(positions.len()), &mut |terms| self.add(sink, positions.start, terms));
        };
        assert_eq!(positions.start + cells.len(), self.range.end, "a task gave its terms out of order");
        let stands = run(Blank::new(&mut cells[..positions.len()]), &mut |_| {});
        if stands {
            *cells = &mut std::mem::take(cells)[positions.len()..];
        }
        stands
    }

    /// Adds the terms at the positions from `start` to sink number `sink`, if that is present.
    pub(crate) fn add(&mut self, sink: usize, start: usize, terms: &[T]) {
        let (layout, job) = (self.layouts[sink], self.shape);
        match &mut self.shares[sink] {
            Share::Absent => {}
            Share::Unwritten(cells) => {
                assert_eq!(start + cells.len(), self.range.end, "a task gave its terms out of order");
                let cells = cells.split_off_mut(..terms.len()).expect("the terms are in the part");
                // Adding to zero, as a sink would, turns −0 into 0.
                Blank::new(cells).compute([terms], |[term]| T::zero() + term);
            }
            Share::Owned(data) if layout.span == 1 => add_each(&mut data[start - self.range.start..], terms),
            Share::Owned(data) => layout.add(data, layout.window(&self.range).start, job, start, terms),
            Share::Private(partial) if layout.is_scalar() => partial.sums[0] += simd::sum(terms),
            Share::Private(partial) => layout.add(&mut partial.sums, partial.first, job, start, terms),
        }
    }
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
            let is_written = |share: &Share<'_, T>| !matches!(share, Share::Unwritten([_, ..]));
            assert!(shares.iter().all(is_written), "a task left out some of its terms");
            return Ok(());
        }
        let middle = range.start + range.len().div_ceil(self.part) / 2 * self.part;
        let mut later = PerSink::new();
        for (share, layout) in shares.iter_mut().zip(&self.layouts) {
            later.push(match share {
                Share::Absent => Share::Absent,
                Share::Private(_) => Share::Private(Partial::default()),
                Share::Unwritten(cells) => Share::Unwritten(
                    cells.split_off_mut(middle - range.start..).expect("there is a cell for each position"),
                ),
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
    let mut sinks: PerSink<_> =
        sinks.iter_mut().map(|sink| sink.as_mut().map(|sink| Destination::Sink(sink.reborrow()))).collect();
    accumulate_into(shape, cost, &mut sinks, task)
}

/// [`accumulate`] for any destinations. A fresh one must be given a term for every position, in order.
pub(crate) fn accumulate_into<T: Float>(
    shape: &[usize],
    cost: usize,
    sinks: &mut [Option<Destination<'_, T>>],
    task: &Task<'_, T>,
) -> Result<()> {
    let len = checked_size(shape)?;
    sinks.iter().flatten().try_for_each(|sink| check_stretch(sink.shape(), shape))?;
    if len == 0 {
        return Ok(());
    }
    for sink in sinks.iter_mut() {
        let sums_several = |sink: &mut _| matches!(sink, Destination::Fresh(fresh) if fresh.cells.len() != len);
        if let Some(Destination::Fresh(fresh)) = sink.take_if(sums_several) {
            *sink = Some(Destination::Sink(fresh.into_sink()));
        }
    }
    let layouts: PerSink<_> =
        sinks.iter().map(|sink| Layout::new(sink.as_ref().map_or(&[], Destination::shape), shape)).collect();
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
            Some(Destination::Fresh(fresh)) => Share::Unwritten(fresh.cells),
            Some(Destination::Sink(sink)) if sink.data.len() > 1 && (len <= part || in_place(layout)) => {
                Share::Owned(sink.data)
            }
            Some(_) => Share::Private(Partial::default()),
        })
        .collect();
    Job { shape, layouts, part, parallel: is_parallel(len, cost), task }.run(0..len, &mut shares)?;
    let partials: PerSink<_> = shares
        .into_iter()
        .map(|share| if let Share::Private(partial) = share { partial } else { Partial::default() })
        .collect();
    for (sink, partial) in sinks.iter_mut().zip(partials) {
        match sink {
            Some(Destination::Sink(sink)) => {
                sink.data.iter_mut().zip(partial.sums).for_each(|(total, sum)| *total += T::narrow(sum));
            }
            // `Job::run` checked that each part wrote all of its cells.
            Some(Destination::Fresh(fresh)) => fresh.written.set(true),
            None => {}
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
