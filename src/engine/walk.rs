//! The plan for one array: where each row-major position of the job lies in its memory.

use crate::shape::{PerAxis, per_axis};
use std::ops::Range;

/// Runs shorter than this are joined through a table of offsets.
pub(super) const SHORT: usize = 32;
const TABLE: usize = 128;

/// Room for a walk's table of offsets.
pub(super) type Table = std::mem::MaybeUninit<[isize; TABLE]>;

#[derive(Clone, Copy, Debug)]
pub(super) struct Step {
    pub len: usize,
    pub stride: isize,
}

/// The implicit axes beyond an array's own.
const ENDLESS: Step = Step { len: isize::MAX as usize, stride: 0 };

/// How the elements of one run lie, relative to the run's offset.
#[derive(Clone, Copy)]
pub(super) enum Spacing<'t> {
    Even(isize),
    Listed(Listing<'t>),
}

/// The offsets of a run that crosses short rows.
#[derive(Clone, Copy)]
pub(super) struct Listing<'t> {
    pub steps: &'t [isize],
    pub row: Step,
    /// The place in `steps` where a row next starts.
    pub first_row: usize,
}

/// The positions that one offset serves: a row of the innermost axis, or as many as the table holds.
#[derive(Default)]
struct Window {
    positions: Range<usize>,
    offset: isize,
    /// Its start along the axis that it slides on.
    along: usize,
}

pub(super) struct Walk<'t> {
    /// Innermost first. Unit axes are dropped, contiguous ones merged, and stretched outer ones left implicit.
    pub axes: PerAxis<Step>,
    /// The offsets within a window, when the innermost axis is short.
    table: &'t [isize],
    /// The innermost axis.
    row: Step,
    /// A window spans whole axes that hold `block` positions, and at most `most_steps` along the next, `slide`.
    block: usize,
    most_steps: usize,
    slide: Step,
    /// The last one used. Tiles come in order, and a division takes as long as a tenth of a cheap one.
    window: Window,
}

impl<'t> Walk<'t> {
    /// The walk of an array that stretches to `job`, which must not be empty.
    pub fn new(shape: &[usize], strides: &[isize], job: &[usize], room: &'t mut Table) -> Self {
        assert!(shape.len() <= job.len(), "an operand has more axes than the job");
        let mut own = shape.iter().zip(strides).rev();
        let mut axes = PerAxis::<Step>::new();
        for &len in job.iter().rev() {
            let stride = match own.next() {
                None | Some((1, _)) => 0,
                Some((&own_len, &stride)) => {
                    // Memory safety rests on this, so it is not left to the callers.
                    assert_eq!(own_len, len, "an operand does not stretch to the job");
                    stride
                }
            };
            match axes.last_mut() {
                _ if len == 1 => {}
                Some(inner) if inner.stride.wrapping_mul(inner.len as isize) == stride => inner.len *= len,
                _ => axes.push(Step { len, stride }),
            }
        }
        // A lone short axis keeps its stretched neighbour, which lets the table span many repeats.
        let repeats_short_axis = axes.len() == 2 && axes[0].len < SHORT;
        if axes.last().is_some_and(|outer| outer.stride == 0) && !repeats_short_axis {
            axes.pop();
        }
        let [row, slide] = [0, 1].map(|axis| axes.get(axis).copied().unwrap_or(ENDLESS));
        let mut walk = Self { axes, table: &[], row, block: row.len, most_steps: 1, slide, window: Window::default() };
        if walk.axes.len() > 1 && row.len < SHORT {
            walk.tabulate(room.write([0; TABLE]));
        }
        walk.window.positions = 0..walk.most_steps * walk.block;
        walk
    }

    fn tabulate(&mut self, table: &'t mut [isize; TABLE]) {
        let mut filled = 1;
        for axis in &self.axes {
            let steps = axis.len.min(TABLE / filled);
            for position in filled..filled * steps {
                table[position] = table[position - filled] + axis.stride;
            }
            (self.slide, self.block, self.most_steps) = (*axis, filled, steps);
            filled *= steps;
            if steps < axis.len {
                break;
            }
        }
        self.table = &table[..filled];
    }

    /// After how many positions the offsets repeat.
    pub fn period(&self) -> usize {
        let repeats = usize::from(self.axes.last().is_some_and(|outer| outer.stride == 0));
        self.axes[..self.axes.len() - repeats].iter().map(|axis| axis.len).product()
    }

    /// The offset of position `start`, if it and the next `len - 1` are adjacent in memory.
    #[inline]
    pub fn contiguous(&mut self, start: usize, len: usize) -> Option<isize> {
        if self.row.stride == 1 { self.in_one_row(start, len) } else { None }
    }

    /// The offset of position `start`, if it and the next `len - 1` are in one long row of the innermost axis.
    #[inline]
    pub fn in_one_row(&mut self, start: usize, len: usize) -> Option<isize> {
        self.rest_of_row(start).filter(|(_, rest)| len <= rest.len).map(|(offset, _)| offset)
    }

    /// The offset of position `start`, and what is left from there of a long row of the innermost axis.
    #[inline]
    pub fn rest_of_row(&mut self, start: usize) -> Option<(isize, Step)> {
        if !self.table.is_empty() {
            return None;
        }
        let within = self.seek(start);
        Some((self.window.offset + within as isize * self.row.stride, Step { len: self.row.len - within, ..self.row }))
    }

    /// Moves the window over `position`, and gives its place there.
    #[inline(always)]
    fn seek(&mut self, position: usize) -> usize {
        let Window { ref positions, offset, along } = self.window;
        if !positions.contains(&position) {
            let (start, offset, along) = match along + self.most_steps {
                next if position == positions.end && next < self.slide.len => {
                    (position, offset + self.most_steps as isize * self.slide.stride, next)
                }
                _ => self.locate(position / self.block),
            };
            let len = self.most_steps.min(self.slide.len - along) * self.block;
            self.window = Window { positions: start..start + len, offset, along };
        }
        position - self.window.positions.start
    }

    /// The first position, the offset and the place along `slide` of a block. The blocks wrap round after the last.
    fn locate(&self, block: usize) -> (usize, isize, usize) {
        let (mut rest, mut offset) = (block * self.block, 0);
        for axis in &self.axes {
            offset += (rest % axis.len) as isize * axis.stride;
            rest /= axis.len;
        }
        (block * self.block, offset, block % self.slide.len)
    }

    /// Calls `run(part, offset, spacing)` for parts that cover `0..len`, which stands for the positions from `start`.
    #[inline(always)]
    pub fn runs(&mut self, start: usize, len: usize, mut run: impl FnMut(Range<usize>, isize, Spacing<'_>)) {
        let (row, mut done) = (self.row, 0);
        while done < len {
            let within = self.seek(start + done);
            let (count, offset) = ((self.window.positions.len() - within).min(len - done), self.window.offset);
            let (offset, spacing) = if self.table.is_empty() {
                (offset + within as isize * row.stride, Spacing::Even(row.stride))
            } else {
                let first_row = if within == 0 { 0 } else { within.next_multiple_of(row.len) - within };
                (offset, Spacing::Listed(Listing { steps: &self.table[within..][..count], row, first_row }))
            };
            run(done..done + count, offset, spacing);
            done += count;
        }
    }
}

/// The strides of a row-major array, in elements.
#[inline]
pub(crate) fn row_major(shape: &[usize]) -> PerAxis<isize> {
    if shape.len() == 1 {
        return per_axis(&[1]);
    }
    let mut strides = PerAxis::from_elem(0, shape.len());
    let mut size = 1isize;
    for (stride, &len) in strides.iter_mut().zip(shape).rev() {
        (*stride, size) = (size, size.wrapping_mul(len as isize));
    }
    strides
}
