//! Sums along any axes, in an order that depends on the shapes alone.
//!
//! The job is cut into parts of a fixed length, whose sums merge in a fixed binary tree.

use super::alloc::{filled, filled_vec};
use super::fresh::Fresh;
use super::layout::{Layout, add_each};
use super::threads::{TASK_COST, is_parallel, join};
use super::{Input, for_tiles};
use crate::shape::{check_stretch, checked_size, size};
use crate::simd::{self, Ahead, Blank, TILE};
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
    /// A sink over a row-major `array` that is read as having `shape`, which has the same size.
    pub(crate) fn over(array: &'a mut ArrayD<T>, shape: &'a [usize]) -> Self {
        Self { shape, data: array.as_slice_mut().expect("the engine's arrays are row-major") }
    }

    pub(crate) fn reborrow(&mut self) -> Sink<'_, T> {
        Sink { shape: self.shape, data: self.data }
    }
}

/// The array that sums go to.
pub(crate) enum Destination<'a, T> {
    Sink(Sink<'a, T>),
    Fresh(Fresh<'a, T>),
}

impl<'a, T: Float> Destination<'a, T> {
    pub(crate) fn shape(&self) -> &'a [usize] {
        match self {
            Self::Sink(sink) => sink.shape,
            Self::Fresh(fresh) => fresh.shape,
        }
    }

    /// The array as a sink, which gives a new one its zeros.
    pub(crate) fn sink(&mut self) -> Sink<'_, T> {
        match self {
            Self::Sink(sink) => sink.reborrow(),
            Self::Fresh(fresh) => fresh.sink(),
        }
    }

    fn is_written(&self) -> bool {
        !matches!(self, Self::Fresh(fresh) if !fresh.written.get())
    }

    fn unwritten<'s>(&'s mut self, layout: &'s Layout<'s>) -> Share<'s, T> {
        match self {
            Self::Sink(sink) => Share::Owned(layout, sink.data),
            Self::Fresh(fresh) => Share::Unwritten(layout, fresh.cells),
        }
    }

    pub(crate) fn reborrow(&mut self) -> Destination<'_, T> {
        match self {
            Self::Sink(sink) => Destination::Sink(sink.reborrow()),
            Self::Fresh(Fresh { shape, cells, written }) => Destination::Fresh(Fresh { shape, cells, written }),
        }
    }
}

/// One of the sums that a job makes.
pub(crate) struct Sums<'a, T> {
    into: Destination<'a, T>,
    layout: Layout<'a>,
}

impl<'a, T: Float> Sums<'a, T> {
    /// Each position gives terms of the shape `event`, through [`Adder::add`]. Without one, each part hands over terms for
    /// the whole array, through [`Adder::add_whole`].
    #[inline(always)]
    pub(crate) fn new(into: Destination<'a, T>, job: &'a [usize], event: Option<&'a [usize]>) -> Self {
        Self { layout: Layout::new(into.shape(), job, event), into }
    }

    /// The share of the first part, which holds the array.
    #[inline(always)]
    fn share(&mut self, is_only_part: bool, cost: usize) -> Share<'_, T> {
        let Self { into, layout } = self;
        if layout.is_unsummed() && !into.is_written() {
            into.unwritten(layout)
        } else if size(into.shape()) == 1 {
            Share::Total(0.0, into.sink().data)
        } else if is_only_part || is_in_place(layout, cost) {
            Share::Owned(layout, into.sink().data)
        } else {
            Share::Private(layout, Box::default(), into.sink().data)
        }
    }
}

type PerSink<A> = SmallVec<[A; 12]>;

/// One part's share of a sink.
enum Share<'a, T> {
    /// No sum has this number.
    Absent,
    /// No other part touches these elements, so they are added to in place.
    Owned(&'a Layout<'a>, &'a mut [T]),
    /// One element for each term of the part that has not yet been given.
    Unwritten(&'a Layout<'a>, &'a mut [MaybeUninit<T>]),
    /// The part's sum, in `f64`, for a sink of one element. The first part holds that element.
    Total(f64, &'a mut [T]),
    /// Parts overlap, so each sums on its own, in `f64`. The first part holds the sink.
    Private(&'a Layout<'a>, Box<Partial>, &'a mut [T]),
}

/// Sums for the elements of a sink from `first` on.
#[derive(Default)]
struct Partial {
    first: usize,
    sums: Vec<f64>,
}

impl Partial {
    fn absorb(&mut self, later: &Self) {
        let overlap = &mut self.sums[later.first - self.first..];
        let (shared, beyond) = later.sums.split_at(overlap.len());
        overlap.iter_mut().zip(shared).for_each(|(sum, other)| *sum += other);
        self.sums.extend_from_slice(beyond);
    }
}

/// Takes one part's terms.
pub(crate) struct Adder<'a, 's, T> {
    range: Range<usize>,
    shares: &'a mut [Share<'s, T>],
}

impl<T: Float> Adder<'_, '_, T> {
    /// Adds the terms of the positions from `start` on to sum number `number`.
    pub(crate) fn add(&mut self, number: usize, start: usize, terms: &[T]) {
        match &mut self.shares[number] {
            Share::Unwritten(layout, cells) => {
                assert_eq!(cells.len(), (self.range.end - start) * layout.width, "a task gave its terms out of order");
                let written = cells.split_off_mut(..terms.len()).expect("the terms are in the part");
                // Adding to zero, as a sink would, turns −0 into 0.
                Blank::new(written).compute([terms], |[term]| T::zero() + term);
            }
            Share::Owned(layout, data) => layout.add(data, layout.window(&self.range).start, start, terms),
            Share::Total(sum, _) => *sum += simd::sum(terms),
            Share::Private(layout, partial, _) => layout.add(&mut partial.sums, partial.first, start, terms),
            Share::Absent => unreachable!("no sum has this number"),
        }
    }

    /// The memory that the terms from position `start` on will go to, in arrays that have an element for each.
    pub(crate) fn ahead(&self, start: usize) -> Ahead {
        Ahead::of(self.shares.iter().filter_map(|share| match share {
            Share::Unwritten(layout, cells) if layout.width == 1 => Some(cells.as_ptr().cast()),
            Share::Owned(layout, data) if layout.width == 1 && layout.positions() == 1 => {
                Some(data.as_ptr().wrapping_add(start - self.range.start))
            }
            _ => None,
        }))
    }

    /// Adds the part's own sums for every element of array number `number`.
    #[inline]
    pub(crate) fn add_whole(&mut self, number: usize, sums: &[f64]) {
        match &mut self.shares[number] {
            Share::Owned(_, data) => add_each(data, sums),
            Share::Total(sum, _) => *sum += sums[0],
            Share::Private(_, partial, _) => add_each(&mut partial.sums, sums),
            Share::Unwritten(..) | Share::Absent => unreachable!("this is not a sum of whole arrays"),
        }
    }
}

type Task<'t, T> = dyn Fn(Range<usize>, &mut Adder<'_, '_, T>) + Sync + 't;

/// The tree of parts.
struct Parts<'a, T> {
    part: usize,
    parallel: bool,
    task: &'a Task<'a, T>,
}

impl<T: Float> Parts<'_, T> {
    fn run(&self, range: Range<usize>, shares: &mut [Share<'_, T>]) -> Result<()> {
        if range.len() > self.part {
            return self.run_halves(range, shares);
        }
        for share in &mut *shares {
            if let Share::Private(layout, partial, _) = share {
                let window = layout.window(&range);
                **partial = Partial { first: window.start, sums: filled_vec(window.len(), 0.0)? };
            }
        }
        (self.task)(range.clone(), &mut Adder { range, shares });
        let is_written = |share: &Share<'_, T>| !matches!(share, Share::Unwritten(_, [_, ..]));
        assert!(shares.iter().all(is_written), "a task left out some of its terms");
        Ok(())
    }

    #[inline(never)]
    fn run_halves(&self, range: Range<usize>, shares: &mut [Share<'_, T>]) -> Result<()> {
        let middle = range.start + range.len().div_ceil(self.part) / 2 * self.part;
        let mut later = PerSink::new();
        for share in &mut *shares {
            later.push(match share {
                Share::Absent => Share::Absent,
                Share::Total(..) => Share::Total(0.0, &mut []),
                Share::Private(layout, ..) => Share::Private(layout, Box::default(), &mut []),
                Share::Unwritten(layout, cells) => {
                    let tail = cells.split_off_mut((middle - range.start) * layout.width..);
                    Share::Unwritten(layout, tail.expect("there is a cell for each position"))
                }
                Share::Owned(layout, data) => {
                    let tail = data.split_off_mut(layout.window(&(range.start..middle)).len()..);
                    Share::Owned(layout, tail.expect("the window is in the sink"))
                }
            });
        }
        let (left, right) =
            join(self.parallel, || self.run(range.start..middle, shares), || self.run(middle..range.end, &mut later));
        left.and(right)?;
        for pair in shares.iter_mut().zip(&later) {
            match pair {
                (Share::Total(earlier, _), Share::Total(later, _)) => *earlier += later,
                (Share::Private(_, earlier, _), Share::Private(_, later, _)) => earlier.absorb(later),
                _ => {}
            }
        }
        Ok(())
    }
}

/// The fewest positions that repay a part of their own.
fn grain(cost: usize) -> usize {
    (TASK_COST / cost).max(1).next_multiple_of(if cost < 50 { TILE } else { 1 })
}

/// The fewest positions for which a part's private sums are a small share of its work.
fn worth_private_sums(layout: &Layout<'_>, cost: usize) -> usize {
    8 * layout.kept / (cost / 4).max(1)
}

/// Whether the spans are short enough for each to lie within one part, which then needs no private sums.
fn is_in_place(layout: &Layout<'_>, cost: usize) -> bool {
    layout.positions() <= grain(cost).max(worth_private_sums(layout, cost))
}

/// How many positions make a part.
#[inline(never)]
fn part_len<T>(sums: &[Option<Sums<'_, T>>], len: usize, cost: usize) -> usize {
    let layouts =
        |in_place| sums.iter().flatten().map(|own| &own.layout).filter(move |own| is_in_place(own, cost) == in_place);
    let least = layouts(false).map(|own| worth_private_sums(own, cost)).fold(grain(cost).max(len / 256), usize::max);
    least.next_multiple_of(layouts(true).map(Layout::positions).max().unwrap_or(1))
}

/// Runs `task` on parts of a job of `len` positions, and adds the terms that it gives into the `sums`, which are numbered
/// by their places. No array may be empty. A new one that has an element for each term must be given every term, in order.
pub(crate) fn accumulate<T: Float>(
    len: usize,
    cost: usize,
    sums: &mut [Option<Sums<'_, T>>],
    task: &Task<'_, T>,
) -> Result<()> {
    let part = if len.saturating_mul(cost) <= TASK_COST { len } else { part_len(sums, len, cost) };
    let mut shares = PerSink::new();
    for own in &mut *sums {
        shares.push(match own {
            None => Share::Absent,
            Some(own) => own.share(len <= part, cost),
        });
    }
    Parts { part, parallel: is_parallel(len, cost), task }.run(0..len, &mut shares)?;
    for share in &mut shares {
        match share {
            Share::Total(sum, data) => data[0] += T::narrow(*sum),
            Share::Private(_, partial, data) => add_each(data, &partial.sums),
            _ => {}
        }
    }
    drop(shares);
    for Sums { into, .. } in sums.iter().flatten() {
        // `Parts::run` checked that each part wrote all of its cells.
        if let Destination::Fresh(fresh) = into {
            fresh.written.set(true);
        }
    }
    Ok(())
}

/// Sums `input` along the axes that `shape` would stretch.
pub(crate) fn sum_to<T: Float>(input: Input<'_, T>, shape: &[usize]) -> Result<ArrayD<T>> {
    let job = input.shape();
    check_stretch(shape, job)?;
    let mut totals = filled(shape, T::zero())?;
    let len = checked_size(job)?;
    if len == 0 {
        return Ok(totals);
    }
    let sums = Sums::new(Destination::Sink(Sink::over(&mut totals, shape)), job, Some(&[]));
    accumulate(len, 1, &mut [Some(sums)], &|range, adder| {
        for_tiles([Some(input)], job, range, 0, &mut |positions, [tile]| adder.add(0, positions.start, tile));
    })?;
    Ok(totals)
}
