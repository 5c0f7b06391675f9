//! Running a kernel on every event of a shape.

use super::rows::Cursor;
use super::{Block, Rows, Table};
use crate::engine::{Scratch, Target, collect, reserve};
use crate::error::error;
use crate::linalg::LANES;
use crate::shape::{Shape, check_stretch, checked_size, unravel};
use crate::simd::TILE;
use crate::{Float, Result, broadcast_shapes};
use smallvec::SmallVec;
use std::ops::Range;
use std::sync::Mutex;

/// The part of a job that does not depend on how many inputs it has.
pub(super) struct Plan<'j, T> {
    pub shape: &'j [usize],
    pub inputs: Vec<Rows<'j, T>>,
    pub cost: usize,
    room: usize,
}

/// `N` inputs, stretched to one shape of events.
pub(crate) struct Job<'j, T, const N: usize>(pub(super) Plan<'j, T>);

/// Takes a block, scratch room, and the block's results.
type BlockKernel<'k> = dyn Fn(&Block<'_>, &mut [f64], &mut [f64]) + Sync + 'k;

impl<'j, T: Float> Plan<'j, T> {
    pub(super) fn push(&mut self, mut rows: Rows<'j, T>) -> Result<()> {
        check_stretch(&rows.batch, self.shape)?;
        rows.settle(self.shape).map(|()| self.inputs.push(rows))
    }

    /// How many events go in a block, given the size of one's result. It fails if a block cannot be allocated.
    pub(super) fn block_len(&self, result: usize) -> Result<usize> {
        let width = self.inputs.iter().map(Rows::buffered).fold(result.max(1), usize::saturating_add);
        let len = if width > 1 << 16 { 1 } else { (4096 / width / LANES * LANES).clamp(LANES, TILE) };
        let needed = width.saturating_mul(len).saturating_add(self.room);
        if needed > 1 << 20 {
            reserve::<f64>(needed)?;
        }
        Ok(len)
    }

    pub(super) fn for_blocks(&self, range: Range<usize>, step: usize, body: &mut dyn FnMut(&Block<'_>, &mut [f64])) {
        let mut scratch = [const { Scratch::new() }; 8];
        let mut cursors: Vec<_> = (self.inputs.iter().zip(&mut scratch))
            .map(|(rows, scratch)| Cursor::new(rows, self.shape, range.end, scratch))
            .collect();
        let (mut room, mut derived) = (vec![0.0; self.room], Vec::new());
        for first in range.clone().step_by(step) {
            let len = step.min(range.end - first);
            let mut inputs: SmallVec<[_; 8]> = cursors.iter_mut().map(|cursor| cursor.read(first, len)).collect();
            if let Some(derive) = self.inputs.first().and_then(Rows::derivation) {
                derived.resize(len * self.inputs[0].width(), 0.0);
                derive(&Block { first, len, inputs: &inputs[1..] }, &mut derived);
                inputs[0].data = &derived;
            }
            body(&Block { first, len, inputs: &inputs }, &mut room);
        }
    }

    fn fill<U: Float>(&self, event: &[usize], target: &mut Target<'_, U>, kernel: &BlockKernel<'_>) -> Result<()> {
        let width = checked_size(event)?;
        let step = self.block_len(width)?;
        target.fill(&Shape::joined(&[self.shape, event]), self.cost.div_ceil(width), width, &|range, writer| {
            let mut results = Vec::new();
            self.for_blocks(range.start / width..range.end / width, step, &mut |block, room| {
                results.resize(block.len * width, 0.0);
                kernel(block, room, &mut results);
                for chunk in results.chunks(TILE) {
                    writer.write(chunk.len(), |out| out.compute([chunk], |[result]| U::narrow(result)));
                }
            });
        })
    }
}

impl<'j, T: Float, const N: usize> Job<'j, T, N> {
    /// `cost` is the rough time for one event, in nanoseconds.
    pub(crate) fn new(shape: &'j [usize], inputs: [Rows<'j, T>; N], cost: usize) -> Result<Self> {
        let mut plan = Plan { shape, inputs: Vec::with_capacity(N + 1), cost: cost.saturating_add(5), room: 0 };
        inputs.into_iter().try_for_each(|rows| plan.push(rows))?;
        Ok(Self(plan))
    }

    /// Gives the kernel `len` numbers of scratch room.
    pub(crate) fn with_room(mut self, len: usize) -> Self {
        self.0.room = len;
        self
    }

    /// Fills `target` a block at a time, with a result of shape `event` for each event.
    pub(crate) fn fill_blocks<U: Float>(
        &self,
        event: &[usize],
        target: &mut Target<'_, U>,
        kernel: &BlockKernel<'_>,
    ) -> Result<()> {
        self.0.fill(event, target, kernel)
    }

    /// Fills `target` with `kernel(rows, room, result)`, which must write the whole result.
    pub(crate) fn fill<U: Float>(
        &self,
        event: &[usize],
        target: &mut Target<'_, U>,
        kernel: impl Fn([&[f64]; N], &mut [f64], &mut [f64]) + Sync,
    ) -> Result<()> {
        self.0.fill(event, target, &|block, room, results| {
            for (i, result) in results.chunks_exact_mut(results.len() / block.len).enumerate() {
                kernel(block.rows(i), room, result);
            }
        })
    }
}

/// A row of `width` numbers for each distinct combination of the inputs. `names` are the family and the parameter.
///
/// The kernel gets `room` numbers of scratch. It may reject its rows by saying what is wrong with them.
pub(crate) fn tabulate<T: Float, const N: usize>(
    names: (&str, &str),
    inputs: [Rows<'_, T>; N],
    [width, room, cost]: [usize; 3],
    kernel: impl Fn([&[f64]; N], &mut [f64], &mut [f64]) -> Result<(), &'static str> + Sync,
) -> Result<Table> {
    let shape = broadcast_shapes(&inputs.each_ref().map(|rows| &*rows.batch))?;
    let (job, first_fault) = (Job::new(&shape, inputs, cost)?.with_room(room), Mutex::new(None));
    let rows = collect(|target| {
        job.fill_blocks(&[width], target, &|block, room, results| {
            for (i, result) in results.chunks_exact_mut(width).enumerate() {
                if let Err(cause) = kernel(block.rows(i), room, result) {
                    let (fault, mut first) = ((block.first + i, cause), first_fault.lock().expect("no holder panics"));
                    *first = Some(first.map_or(fault, |earlier| fault.min(earlier)));
                    break;
                }
            }
        })
    })?;
    let Some((position, cause)) = first_fault.into_inner().expect("no holder panics") else {
        return Ok(Table::new(rows));
    };
    let place =
        if shape.is_empty() { String::new() } else { format!(" at batch index {:?}", unravel(position, &shape)) };
    Err(error!(InvalidParameter, "{}: {}{place} {cause}", names.0, names.1))
}
