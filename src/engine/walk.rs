//! The plan for one array: where each row-major position of the job lies in its memory.

use crate::shape::PerAxis;
use std::ops::Range;

/// Runs shorter than this are joined through a table of offsets.
const SHORT: usize = 32;
const TABLE: usize = 128;

/// Room for a walk's table of offsets.
pub(super) type Table = std::mem::MaybeUninit<[isize; TABLE]>;

#[derive(Clone, Copy, Debug)]
pub(super) struct Step {
    pub len: usize,
    pub stride: isize,
}

/// How the elements of one run lie, relative to the run's offset.
#[derive(Clone, Copy)]
pub(super) enum Spacing<'t> {
    Even(isize),
    Listed(&'t [isize]),
}

/// The positions of one run of the innermost axis.
#[derive(Clone, Copy, Default)]
pub(super) struct Row {
    pub start: usize,
    pub end: usize,
    /// The offset of position `start`.
    pub offset: isize,
    /// The number of the run that starts at `end`.
    next: usize,
}

pub(super) struct Walk<'t> {
    /// Innermost first. Unit axes are dropped, contiguous ones merged, and stretched outer ones left implicit.
    pub axes: PerAxis<Step>,
    /// The offsets of the first positions, when the innermost axis is short. It spans the first `tabled` axes, and a
    /// whole number of steps along the next.
    table: &'t [isize],
    tabled: usize,
    row: Row,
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
        let mut walk = Self { axes, table: &[], tabled: 0, row: Row::default() };
        if walk.axes.len() > 1 && walk.axes[0].len < SHORT {
            walk.tabulate(room.write([0; TABLE]));
        }
        walk
    }

    fn tabulate(&mut self, table: &'t mut [isize; TABLE]) {
        let mut filled = 1;
        for (number, axis) in self.axes.iter().enumerate() {
            let steps = axis.len.min(TABLE / filled);
            for position in filled..filled * steps {
                table[position] = table[position - filled] + axis.stride;
            }
            (filled, self.tabled) = (filled * steps, number);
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
        let [Step { stride: 1, .. }, ..] = self.axes[..] else { return None };
        let row = self.row_at(start);
        (start + len <= row.end).then(|| row.offset + (start - row.start) as isize)
    }

    /// The run of the innermost axis that holds `position`. It is remembered, since a division takes as long as a tenth
    /// of a cheap tile.
    #[inline]
    pub fn row_at(&mut self, position: usize) -> Row {
        if !(self.row.start..self.row.end).contains(&position) {
            let len = self.axes[0].len;
            let number = if position == self.row.end { self.row.next } else { position / len };
            let offset = offset_along(&self.axes[1..], number);
            self.row = Row { start: number * len, end: (number + 1) * len, offset, next: number + 1 };
        }
        self.row
    }

    pub fn offset(&self, position: usize) -> isize {
        offset_along(&self.axes, position)
    }

    /// Calls `run(part, offset, spacing)` for parts that cover `0..len`, which stands for the positions from `start`.
    #[inline(always)]
    pub fn runs(&self, start: usize, len: usize, mut run: impl FnMut(Range<usize>, isize, Spacing<'_>)) {
        let Some((&row, outer)) = self.axes[self.tabled..].split_first() else {
            return run(0..len, 0, Spacing::Even(0));
        };
        let block: usize = self.axes[..self.tabled].iter().map(|axis| axis.len).product();
        let (mut within, mut along, mut rest) = (start % block, start / block % row.len, start / block / row.len);
        let mut index = PerAxis::<usize>::new();
        let mut base = 0;
        for axis in outer {
            index.push(rest % axis.len);
            base += (rest % axis.len) as isize * axis.stride;
            rest /= axis.len;
        }
        let table_steps = self.table.len() / block;
        let mut done = 0;
        while done < len {
            let offset = base + along as isize * row.stride;
            let steps = if self.table.is_empty() { row.len - along } else { table_steps.min(row.len - along) };
            let count = (steps * block - within).min(len - done);
            let spacing = match self.table {
                [] => Spacing::Even(row.stride),
                table => Spacing::Listed(&table[within..within + count]),
            };
            run(done..done + count, offset, spacing);
            (done, within, along) = (done + count, 0, along + steps);
            if along == row.len {
                along = 0;
                for (position, axis) in index.iter_mut().zip(outer) {
                    (*position, base) = (*position + 1, base + axis.stride);
                    if *position < axis.len {
                        break;
                    }
                    (*position, base) = (0, base - axis.len as isize * axis.stride);
                }
            }
        }
    }
}

#[inline]
fn offset_along(axes: &[Step], mut position: usize) -> isize {
    let mut offset = 0;
    for axis in axes {
        if position < axis.len {
            return offset + position as isize * axis.stride;
        }
        offset += (position % axis.len) as isize * axis.stride;
        position /= axis.len;
    }
    offset
}

/// The strides of a row-major array, in elements.
#[inline]
pub(crate) fn row_major(shape: &[usize]) -> PerAxis<isize> {
    let mut strides = PerAxis::from_elem(0, shape.len());
    let mut size = 1isize;
    for (stride, &len) in strides.iter_mut().zip(shape).rev() {
        (*stride, size) = (size, size.wrapping_mul(len as isize));
    }
    strides
}
