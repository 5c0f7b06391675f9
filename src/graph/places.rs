//! Lists of addresses, kept as runs where that is shorter.

use crate::engine::{Arena, add_each};
use crate::shape::{PerAxis, size};
use crate::simd;
use crate::simd::lanes::{LANES, sum_of_run};
use std::ops::Range;
use std::sync::Arc;

/// Runs that are on average shorter than this are slower to follow than a plain list.
const SHORT_RUN: usize = 8;

/// Evenly spaced addresses.
#[derive(Clone, Copy, PartialEq)]
pub(crate) struct Run {
    pub first: usize,
    pub step: isize,
    pub len: usize,
}

impl Run {
    pub fn one(address: usize) -> Self {
        Self { first: address, step: 0, len: 1 }
    }

    #[inline(always)]
    pub fn at(self, index: usize) -> usize {
        self.first.wrapping_add_signed(index as isize * self.step)
    }

    #[inline(always)]
    pub fn part(self, range: Range<usize>) -> Self {
        Self { first: self.at(range.start), len: range.len(), ..self }
    }

    #[inline(always)]
    fn copy_to(self, source: &[f64], out: &mut [f64]) {
        let out = &mut out[..self.len];
        match self.step {
            0 => out.fill(source[self.first]),
            1 => out.copy_from_slice(&source[self.first..][..self.len]),
            _ => out.iter_mut().enumerate().for_each(|(i, slot)| *slot = source[self.at(i)]),
        }
    }

    #[inline(always)]
    fn is_contiguous(self) -> bool {
        self.step == 1 || self.len == 1
    }
}

/// Several runs, one after another.
#[derive(PartialEq)]
pub(crate) struct Runs {
    /// Each run, after the position of its first address in the list.
    all: Vec<(usize, Run)>,
    /// For some evenly spaced positions, the number of the run that holds each. A tile then finds its first at once.
    signposts: Vec<usize>,
    /// The logarithm to base 2 of their spacing.
    shift: u32,
}

impl Runs {
    fn new(all: Vec<(usize, Run)>, len: usize) -> Self {
        let shift = (4 * len / all.len()).ilog2();
        let signposts =
            (0..len).step_by(1 << shift).map(|at| all.partition_point(|(position, _)| *position <= at) - 1).collect();
        Self { all, signposts, shift }
    }

    /// The runs from the one that holds a position on.
    #[inline(always)]
    fn from(&self, position: usize) -> &[(usize, Run)] {
        let mut rest = &self.all[self.signposts[position >> self.shift]..];
        while let [_, next, ..] = rest
            && next.0 <= position
        {
            rest = &rest[1..];
        }
        rest
    }
}

#[derive(Clone, PartialEq)]
pub(crate) enum Places {
    Even(Run),
    Runs(Arc<Runs>),
    Listed(Arc<Vec<usize>>),
}

impl Places {
    pub fn range(range: Range<usize>) -> Self {
        Self::Even(Run { first: range.start, step: 1, len: range.len() })
    }

    /// The elements of a strided array, in row-major order.
    pub fn strided(offset: isize, shape: &[usize], strides: &[isize]) -> Self {
        if size(shape) == 0 {
            return Self::range(0..0);
        }
        let mut axes: PerAxis<_> =
            shape.iter().copied().zip(strides.iter().copied()).filter(|axis| axis.0 > 1).collect();
        let (mut len, step) = axes.pop().unwrap_or((1, 0));
        while axes.last().is_some_and(|&(_, stride)| stride == step * len as isize) {
            len *= axes.pop().map_or(1, |axis| axis.0);
        }
        let (mut listing, mut index, mut first) = (Listing::default(), PerAxis::from_elem(0, axes.len()), offset);
        for _ in 0..size(shape) / len {
            listing.push(Run { first: first as usize, step, len });
            for (at, &(len, stride)) in index.iter_mut().zip(&axes).rev() {
                (*at, first) = (*at + 1, first + stride);
                if *at < len {
                    break;
                }
                (*at, first) = (0, first - len as isize * stride);
            }
        }
        listing.finish()
    }

    #[inline]
    pub fn len(&self) -> usize {
        match self {
            Self::Even(run) => run.len,
            Self::Runs(runs) => runs.all.last().map_or(0, |(position, run)| position + run.len),
            Self::Listed(list) => list.len(),
        }
    }

    /// The addresses, if they follow each other.
    pub fn as_range(&self) -> Option<Range<usize>> {
        match *self {
            Self::Even(run) if run.is_contiguous() => Some(run.first..run.first + run.len),
            _ => None,
        }
    }

    /// Whether one address is all that it holds.
    #[inline(always)]
    pub fn is_uniform(&self) -> bool {
        matches!(self, Self::Even(run) if run.step == 0 || run.len == 1)
    }

    pub fn at(&self, position: usize) -> usize {
        let mut found = 0;
        self.for_runs(position..position + 1, |_, run| found = run.first);
        found
    }

    /// Visits the addresses at some positions. Each run comes with its own position among those.
    #[inline(always)]
    pub fn for_runs(&self, range: Range<usize>, mut visit: impl FnMut(usize, Run)) {
        match self {
            _ if range.is_empty() => {}
            Self::Even(run) => visit(0, run.part(range)),
            Self::Runs(runs) => {
                for &(position, run) in runs.from(range.start).iter().take_while(|(position, _)| *position < range.end)
                {
                    let skipped = range.start.saturating_sub(position);
                    visit(position + skipped - range.start, run.part(skipped..run.len.min(range.end - position)));
                }
            }
            Self::Listed(list) => list[range].iter().enumerate().for_each(|(i, &address)| visit(i, Run::one(address))),
        }
    }

    /// The addresses at the `positions`.
    pub fn pick(&self, positions: &Self) -> Self {
        let mut listing = Listing::default();
        positions.for_runs(0..positions.len(), |_, run| listing.push_from(self, run));
        listing.finish()
    }

    /// The least range that holds the addresses at some positions.
    pub fn window(&self, range: Range<usize>) -> Range<usize> {
        let (mut low, mut end) = (usize::MAX, 0);
        self.for_runs(range, |_, run| {
            let last = run.at(run.len - 1);
            (low, end) = (low.min(run.first).min(last), end.max(run.first + 1).max(last + 1));
        });
        low.min(end)..end
    }

    /// The numbers at some positions. They are copied only if they do not follow each other.
    #[inline(always)]
    pub fn read<'t>(&self, source: &'t [f64], range: Range<usize>, arena: &'t Arena) -> &'t [f64] {
        match self {
            Self::Even(run) if run.step == 1 || range.len() == 1 => &source[run.at(range.start)..][..range.len()],
            _ => self.gather(source, range, arena),
        }
    }

    fn gather<'t>(&self, source: &[f64], range: Range<usize>, arena: &'t Arena) -> &'t [f64] {
        match self {
            Self::Even(run) if run.step == 0 && run.len > 0 => {
                arena.blank(range.len()).splat(source[run.first]).into_slice()
            }
            Self::Listed(list) => {
                let list = &list[range];
                arena.list(list.len(), |i| source[list[i]])
            }
            _ => {
                let out = arena.blank(range.len() + LANES).splat(0.0).into_slice();
                simd::dispatch(
                    out,
                    #[inline(always)]
                    |out| self.spell(source, range.clone(), out),
                );
                &out[..range.len()]
            }
        }
    }

    /// [`copy_to`](Self::copy_to) for a kernel, with room for a vector more than is wanted.
    #[inline(always)]
    fn spell(&self, source: &[f64], range: Range<usize>, out: &mut [f64]) {
        // Whole vectors are quicker to write than their exact number, and the next run writes over the excess.
        // The black box stops the compiler from spreading those vectors across lanes.
        self.for_runs(
            range,
            #[inline(always)]
            |position, run| match run.step {
                0 => {
                    let (vectors, each) = (out[position..].as_chunks_mut().0, [source[run.first]; LANES]);
                    for own in &mut vectors[..run.len.div_ceil(LANES)] {
                        std::hint::black_box(());
                        *own = each;
                    }
                }
                _ => run.copy_to(source, &mut out[position..]),
            },
        );
    }

    #[inline(always)]
    pub fn copy_to(&self, source: &[f64], range: Range<usize>, out: &mut [f64]) {
        self.for_runs(
            range,
            #[inline(always)]
            |position, run| run.copy_to(source, &mut out[position..]),
        );
    }

    /// Adds the `terms` to the sums at the positions from `start` on. `sums` begins at the address `base`, which may wrap.
    #[inline(always)]
    pub fn add(&self, start: usize, terms: &[f64], sums: &mut [f64], base: usize) {
        match self {
            Self::Even(run) if run.step == 0 => sums[run.first.wrapping_sub(base)] += simd::sum(terms),
            Self::Even(run) if run.step == 1 => add_each(&mut sums[run.at(start).wrapping_sub(base)..], terms),
            _ => self.scatter(start, terms, sums, base),
        }
    }

    fn scatter(&self, start: usize, terms: &[f64], sums: &mut [f64], base: usize) {
        if let Self::Listed(list) = self {
            return list[start..]
                .iter()
                .zip(terms)
                .for_each(|(address, term)| sums[address.wrapping_sub(base)] += term);
        }
        simd::dispatch_knowing(
            sums,
            #[inline(always)]
            |sums, running| {
                self.for_runs(
                    start..start + terms.len(),
                    #[inline(always)]
                    |position, run| {
                        let (own, run) =
                            (position..position + run.len, Run { first: run.first.wrapping_sub(base), ..run });
                        if run.step == 0 {
                            return sums[run.first] += sum_of_run(terms, own, running);
                        }
                        let terms = &terms[own];
                        match run.step {
                            1 => sums[run.first..].iter_mut().zip(terms).for_each(|(sum, term)| *sum += term),
                            _ => terms.iter().enumerate().for_each(|(i, term)| sums[run.at(i)] += term),
                        }
                    },
                );
            },
        );
    }
}

/// [`Places`] that are being listed.
#[derive(Default)]
pub(crate) struct Listing {
    runs: smallvec::SmallVec<[(usize, Run); 1]>,
    /// Takes over from the runs once they have proved short.
    list: Vec<usize>,
    len: usize,
}

impl Listing {
    pub fn push(&mut self, run: Run) {
        if !self.list.is_empty() {
            self.list.extend((0..run.len).map(|i| run.at(i)));
        } else if run.len > 0 && !self.extend_last(run) {
            self.runs.push((self.len, run));
        }
        self.len += run.len;
        if self.runs.len() > 4096 {
            self.spell_out_short_runs();
        }
    }

    /// Appends the addresses that `places` has at the `positions`.
    pub fn push_from(&mut self, places: &Places, positions: Run) {
        match places {
            Places::Even(run) => {
                self.push(Run { first: run.at(positions.first), step: run.step * positions.step, ..positions })
            }
            _ if positions.step == 1 => {
                places.for_runs(positions.first..positions.first + positions.len, |_, run| self.push(run))
            }
            _ if positions.step == 0 && positions.len > 0 => {
                self.push(Run { first: places.at(positions.first), ..positions })
            }
            _ => (0..positions.len).for_each(|i| self.push(Run::one(places.at(positions.at(i))))),
        }
    }

    fn extend_last(&mut self, run: Run) -> bool {
        let Some((_, last)) = self.runs.last_mut() else { return false };
        let gap = run.first.wrapping_sub(last.at(last.len - 1)) as isize;
        let fits = (last.len == 1 || last.step == gap) && (run.len == 1 || run.step == gap);
        if fits {
            (last.step, last.len) = (gap, last.len + run.len);
        }
        fits
    }

    fn spell_out_short_runs(&mut self) {
        if self.runs.len() > 1 && self.runs.len() * SHORT_RUN > self.len {
            self.list = self.runs.drain(..).flat_map(|(_, run)| (0..run.len).map(move |i| run.at(i))).collect();
        }
    }

    pub fn finish(mut self) -> Places {
        self.spell_out_short_runs();
        match self.runs[..] {
            [] if self.list.is_empty() => Places::range(0..0),
            [] => Places::Listed(self.list.into()),
            [(_, run)] => Places::Even(run),
            _ => Places::Runs(Runs::new(self.runs.into_vec(), self.len).into()),
        }
    }
}
