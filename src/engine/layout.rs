//! Which element of a sink each term of a job is added to.

use super::walk::{Listing, SHORT, Spacing, Table, Walk, row_major};
use crate::Float;
use crate::shape::{Shape, size};
use crate::simd::{self, dispatch};
use std::ops::Range;

/// Each `span` numbers of the job fall on their own `kept` adjacent elements of the sink.
pub(super) struct Layout<'a> {
    shape: &'a [usize],
    /// The job's shape, and that of the sink's event.
    job: [&'a [usize]; 2],
    /// How many numbers each position of the job gives.
    pub width: usize,
    span: usize,
    pub kept: usize,
    /// Whether the summed axes are neighbours, so that a span is a stack of rows of `kept`.
    is_stack: bool,
}

impl<'a> Layout<'a> {
    /// Each position gives terms of the shape `event`. Without one, any position may add to any element.
    #[inline(always)]
    pub fn new(shape: &'a [usize], job: &'a [usize], event: Option<&'a [usize]>) -> Self {
        let (elements, width) = (size(shape), event.map_or(1, size));
        let terms = size(job) * width;
        let (span, kept, is_stack) = match event {
            None => (terms, elements, false),
            Some(_) if elements == terms => (1, 1, true),
            Some(_) if elements == 1 => (terms, 1, true),
            Some(event) => summed_axes(shape, &Shape::joined(&[job, event])),
        };
        Self { shape, job: [job, event.unwrap_or(&[])], width, span, kept, is_stack }
    }

    /// Whether each term has an element to itself.
    #[inline]
    pub fn is_unsummed(&self) -> bool {
        self.span == 1 && self.is_stack
    }

    /// How many positions of the job share a span.
    pub fn positions(&self) -> usize {
        self.span.div_ceil(self.width)
    }

    /// The elements of the sink that these positions can fall on.
    pub fn window(&self, range: &Range<usize>) -> Range<usize> {
        range.start * self.width / self.span * self.kept..(range.end * self.width).div_ceil(self.span) * self.kept
    }

    /// Adds the terms of the positions from `position` on to `sums`, which are the sink's elements from `first` on.
    pub fn add<S: Float, T: Float>(&self, sums: &mut [S], first: usize, position: usize, terms: &[T]) {
        let start = position * self.width;
        if self.span == 1 {
            return add_each(&mut sums[start - first..], terms);
        }
        if !self.is_stack || (self.kept > 1 && self.span < 4 * SHORT) {
            return self.add_walking(sums, first, start, terms);
        }
        let (sums, within) = (&mut sums[start / self.span * self.kept - first..], start % self.span);
        let (head, rest) = terms.split_at(terms.len().min(self.span - within));
        if self.kept == 1 {
            sums[0] += S::narrow(simd::sum(head));
            add_totals(&mut sums[1..], rest, self.span);
        } else {
            let (own, later) = sums.split_at_mut(self.kept);
            let (partial, whole) = head.split_at(head.len().min(self.kept - within % self.kept));
            add_each(&mut own[within % self.kept..], partial);
            add_rows(own, whole);
            later.chunks_mut(self.kept).zip(rest.chunks(self.span)).for_each(|(sums, rows)| add_rows(sums, rows));
        }
    }

    fn add_walking<S: Float, T: Float>(&self, sums: &mut [S], first: usize, start: usize, terms: &[T]) {
        let mut table = Table::uninit();
        let mut walk = Walk::new(self.shape, &row_major(self.shape), &Shape::joined(&self.job), &mut table);
        walk.runs(start, terms.len(), |part, offset, spacing| {
            let (sums, terms) = (&mut sums[offset as usize - first..], &terms[part]);
            match spacing {
                Spacing::Even(0) => sums[0] += S::narrow(simd::sum(terms)),
                // A row-major sink's innermost kept axis has stride 1.
                Spacing::Even(_) => add_each(sums, terms),
                Spacing::Listed(Listing { steps, .. }) => {
                    steps.iter().zip(terms).for_each(|(&step, term)| sums[step as usize] += S::narrow(term.widen()));
                }
            }
        });
    }
}

/// The span, the kept elements and whether they make a stack, for a sink of `shape`.
#[inline(never)]
fn summed_axes(shape: &[usize], job: &[usize]) -> (usize, usize, bool) {
    let own = |axis: usize| (axis + shape.len()).checked_sub(job.len()).map_or(1, |axis| shape[axis]);
    let summed = || (0..job.len()).filter(|&axis| own(axis) != job[axis]);
    let (first, last) = (summed().next().unwrap_or(job.len()), summed().next_back().unwrap_or(job.len()));
    (job[first..].iter().product(), (first..job.len()).map(own).product(), (first..last).all(|axis| own(axis) == 1))
}

/// Adds each term to its own sum.
#[inline]
pub(crate) fn add_each<S: Float, T: Float>(sums: &mut [S], terms: &[T]) {
    if let ([sum, ..], [term]) = (&mut *sums, terms) {
        return *sum += S::narrow(term.widen());
    }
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

/// Adds the total of each row of `len` terms to its own sum. The last row may be cut short.
pub(crate) fn add_totals<S: Float, T: Float>(sums: &mut [S], rows: &[T], len: usize) {
    /// A constant length lets neighbouring rows share a vector. It returns how many rows were whole.
    fn whole<S: Float, T: Float, const LEN: usize>(sums: &mut [S], rows: &[T]) -> usize {
        let rows = rows.as_chunks::<LEN>().0;
        sums.iter_mut().zip(rows).for_each(|(sum, row)| *sum += S::narrow(simd::sum(row)));
        rows.len()
    }
    let done = match len {
        2 => whole::<S, T, 2>(sums, rows),
        3 => whole::<S, T, 3>(sums, rows),
        4 => whole::<S, T, 4>(sums, rows),
        5 => whole::<S, T, 5>(sums, rows),
        6 => whole::<S, T, 6>(sums, rows),
        7 => whole::<S, T, 7>(sums, rows),
        _ => 0,
    };
    sums[done..]
        .iter_mut()
        .zip(rows[done * len..].chunks(len))
        .for_each(|(sum, row)| *sum += S::narrow(simd::sum(row)));
}

/// Adds rows as long as `sums`, of which the last may be cut short.
pub(crate) fn add_rows<S: Float, T: Float>(sums: &mut [S], rows: &[T]) {
    let len = sums.len();
    if len >= SHORT {
        return rows.chunks(len).for_each(|row| add_each(sums, row));
    }
    // Eight short rows make whole vectors, which are summed first.
    let mut stack = [[0.0; 8]; SHORT];
    dispatch(
        &mut stack[..len],
        #[inline(always)]
        |stack| {
            for rows in rows.chunks(8 * len) {
                let (vectors, rest) = rows.as_chunks::<8>();
                for (lanes, terms) in stack.iter_mut().zip(vectors) {
                    // This keeps the compiler from vectorising across the vectors, with gathers.
                    std::hint::black_box(());
                    *lanes = std::array::from_fn(|lane| lanes[lane] + terms[lane].widen());
                }
                for (lane, term) in rest.iter().enumerate() {
                    stack[vectors.len()][lane] += term.widen();
                }
            }
        },
    );
    for (column, sum) in sums.iter_mut().enumerate() {
        *sum += S::narrow((0..8).map(|row| stack.as_flattened()[row * len + column]).sum());
    }
}
