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

    fn unwritten(&mut self) -> Share<'_, T> {
        match self {
            Self::Sink(sink) => Share::Owned(sink.data),
            Self::Fresh(fresh) => Share::Unwritten(fresh.cells),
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
    pub into: Destination<'a, T>,
    /// The shape of the terms that each position gives, through [`Adder::add`]. If it is absent, each part adds up terms
    /// for the whole array by itself, and hands them to [`Adder::add_whole`].
    pub event: Option<&'a [usize]>,
}

type PerSink<A> = SmallVec<[A; 7]>;

/// One part's share of a sink.
enum Share<'a, T> {
    /// No other part touches these elements, so they are added to in place.
    Owned(&'a mut [T]),
    /// One element for each position of the part that has not yet given its term.
    Unwritten(&'a mut [MaybeUninit<T>]),
    /// The part's sum, in `f64`, for a sink of one element. The first part holds that element.
    Total(f64, &'a mut [T]),
    /// Parts overlap, so each sums on its own, in `f64`. The first part holds the sink.
    Private(Partial, &'a mut [T]),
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
    layouts: &'a [Layout<'a>],
    range: Range<usize>,
    shares: &'a mut [Share<'s, T>],
}

impl<T: Float> Adder<'_, '_, T> {
    /// Adds the terms of the positions from `start` on to sum number `number`.
    pub(crate) fn add(&mut self, number: usize, start: usize, terms: &[T]) {
        let layout = &self.layouts[number];
        match &mut self.shares[number] {
            Share::Unwritten(cells) => {
                assert_eq!(cells.len(), (self.range.end - start) * layout.width, "a task gave its terms out of order");
                let written = cells.split_off_mut(..terms.len()).expect("the terms are in the part");
                // Adding to zero, as a sink would, turns −0 into 0.
                Blank::new(written).compute([terms], |[term]| T::zero() + term);
            }
            Share::Owned(data) => layout.add(data, layout.window(&self.range).start, start, terms),
            Share::Total(sum, _) => *sum += simd::sum(terms),
            Share::Private(partial, _) => layout.add(&mut partial.sums, partial.first, start, terms),
        }
    }

    /// The memory that the terms from position `start` on will go to, in arrays that have an element for each.
    pub(crate) fn ahead(&self, start: usize) -> Ahead {
        Ahead::of(self.shares.iter().zip(self.layouts).filter_map(|(share, layout)| match share {
            _ if layout.width != 1 || layout.positions() != 1 => None,
            Share::Unwritten(cells) => Some(cells.as_ptr().cast()),
            Share::Owned(data) => Some(data.as_ptr().wrapping_add(start - self.range.start)),
            _ => None,
        }))
    }

    /// Adds the part's own sums for every element of array number `number`.
    pub(crate) fn add_whole(&mut self, number: usize, sums: &[f64]) {
        match &mut self.shares[number] {
            Share::Owned(data) => add_each(data, sums),
            Share::Total(sum, _) => *sum += sums[0],
            Share::Private(partial, _) => add_each(&mut partial.sums, sums),
            Share::Unwritten(_) => unreachable!("only an array with an element for each term is left unwritten"),
        }
    }
}

type Task<'t, T> = dyn Fn(Range<usize>, &mut Adder<'_, '_, T>) + Sync + 't;

/// The tree of parts.
struct Parts<'a, T> {
    layouts: &'a [Layout<'a>],
    part: usize,
    parallel: bool,
    task: &'a Task<'a, T>,
}

impl<T: Float> Parts<'_, T> {
    fn run(&self, range: Range<usize>, shares: &mut [Share<'_, T>]) -> Result<()> {
        if range.len() <= self.part {
            for (share, layout) in shares.iter_mut().zip(self.layouts) {
                if let Share::Private(partial, _) = share {
                    let window = layout.window(&range);
                    *partial = Partial { first: window.start, sums: filled_vec(window.len(), 0.0)? };
                }
            }
            (self.task)(range.clone(), &mut Adder { layouts: self.layouts, range, shares });
            let is_written = |share: &Share<'_, T>| !matches!(share, Share::Unwritten([_, ..]));
            assert!(shares.iter().all(is_written), "a task left out some of its terms");
            return Ok(());
        }
        self.run_halves(range, shares)
    }

    #[inline(never)]
    fn run_halves(&self, range: Range<usize>, shares: &mut [Share<'_, T>]) -> Result<()> {
        let middle = range.start + range.len().div_ceil(self.part) / 2 * self.part;
        let mut later = PerSink::new();
        for (share, layout) in shares.iter_mut().zip(self.layouts) {
            later.push(match share {
                Share::Total(..) => Share::Total(0.0, &mut []),
                Share::Private(..) => Share::Private(Partial::default(), &mut []),
                Share::Unwritten(cells) => Share::Unwritten(
                    cells
                        .split_off_mut((middle - range.start) * layout.width..)
                        .expect("there is a cell for each position"),
                ),
                Share::Owned(data) => {
                    let (head, tail) = std::mem::take(data).split_at_mut(layout.window(&(range.start..middle)).len());
                    *data = head;
                    Share::Owned(tail)
                }
            });
        }
        let (left, right) =
            join(self.parallel, || self.run(range.start..middle, shares), || self.run(middle..range.end, &mut later));
        left.and(right)?;
        for pair in shares.iter_mut().zip(&later) {
            match pair {
                (Share::Total(earlier, _), Share::Total(later, _)) => *earlier += later,
                (Share::Private(earlier, _), Share::Private(later, _)) => earlier.absorb(later),
                _ => {}
            }
        }
        Ok(())
    }
}

/// How many positions make a part, and for each layout whether its spans lie within parts.
#[inline(never)]
fn divide(layouts: &[Layout<'_>], len: usize, cost: usize) -> (usize, PerSink<bool>) {
    // A part's private sums must be a small share of its work, and whole spans need none.
    let grain = (TASK_COST / cost).max(1).next_multiple_of(if cost < 50 { TILE } else { 1 });
    let worthwhile = |layout: &Layout<'_>| 8 * layout.kept / (cost / 4).max(1);
    let in_place = |layout: &Layout<'_>| layout.positions() <= grain.max(worthwhile(layout));
    let least =
        layouts.iter().filter(|layout| !in_place(layout)).map(worthwhile).fold(grain.max(len / 256), usize::max);
    let span = layouts.iter().filter(|one| in_place(one)).map(Layout::positions).max().unwrap_or(1);
    (least.next_multiple_of(span), layouts.iter().map(in_place).collect())
}

/// Runs `task` on parts of `shape`, and adds the terms that it gives into the `sums`, whose shapes must stretch to the
/// job's. No array may be empty. A new one that has an element for each term must be given every term, in order.
pub(crate) fn accumulate<T: Float>(
    shape: &[usize],
    cost: usize,
    sums: &mut [Sums<'_, T>],
    task: &Task<'_, T>,
) -> Result<()> {
    let len = checked_size(shape)?;
    if len == 0 {
        return Ok(());
    }
    let (mut layouts, mut shares) = (PerSink::new(), PerSink::new());
    sums.iter().for_each(|own| layouts.push(Layout::new(own.into.shape(), (shape, len), own.event)));
    let (part, in_place) =
        if len.saturating_mul(cost) <= TASK_COST { (len, PerSink::new()) } else { divide(&layouts, len, cost) };
    for (number, (Sums { into, event }, layout)) in sums.iter_mut().zip(&layouts).enumerate() {
        let elements = size(into.shape());
        shares.push(if !into.is_written() && event.is_some() && elements == len * layout.width {
            into.unwritten()
        } else if elements == 1 {
            Share::Total(0.0, into.sink().data)
        } else if len <= part || in_place[number] {
            Share::Owned(into.sink().data)
        } else {
            Share::Private(Partial::default(), into.sink().data)
        });
    }
    Parts { layouts: &layouts, part, parallel: is_parallel(len, cost), task }.run(0..len, &mut shares)?;
    for share in &mut shares {
        match share {
            Share::Total(sum, data) => data[0] += T::narrow(*sum),
            Share::Private(partial, data) => add_each(data, &partial.sums),
            _ => {}
        }
    }
    drop(shares);
    for Sums { into, .. } in sums {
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
    let sums = Sums { into: Destination::Sink(Sink::over(&mut totals, shape)), event: Some(&[]) };
    accumulate(job, 1, &mut [sums], &|range, adder| {
        for_tiles([Some(input)], job, range, 0, &mut |positions, [tile]| adder.add(0, positions.start, tile));
    })?;
    Ok(totals)
}
