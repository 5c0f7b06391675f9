//! A kernel's inputs: operands, precomputed tables and random variates, each a batch of rows.

use super::Block;
use crate::engine::{Operand, Reader, Scratch, collect, map, to_owned};
use crate::random::variates::{ARGUMENTS, Gamma, Noise, Variate};
use crate::shape::{PerAxis, Shape, unravel};
use crate::simd::{Blank, Filled, TILE};
use crate::{Float, Key, Result};
use ndarray::ArrayD;

/// Numbers derived from parameters: one contiguous row, on the last axis, for each distinct batch element.
#[derive(Clone)]
pub(crate) struct Table(Operand<'static, f64>);

impl Table {
    #[inline]
    pub(crate) fn new(rows: ArrayD<f64>) -> Self {
        Self(Operand::owned(rows))
    }

    pub(crate) fn rows<T: Float>(&self) -> Rows<'static, T> {
        let (batch, event) = self.0.shape().split_at(self.0.shape().len() - 1);
        Rows { batch: batch.into(), event: event.into(), data: Data::Wide(self.0.clone()), variate: None }
    }

    /// The table of the rows that `select` keeps.
    pub(crate) fn selected(
        &self,
        select: impl FnOnce(&Operand<'static, f64>) -> Operand<'static, f64>,
    ) -> Result<Self> {
        let part = select(&self.0);
        if part.input().as_slice().is_some() {
            return Ok(Self(part));
        }
        to_owned(part.input(), part.shape()).map(Self::new)
    }

    /// The start of each row as an event, stretched to `batch`.
    pub(crate) fn to_array<T: Float>(&self, batch: &[usize], event: &[usize]) -> Result<ArrayD<T>> {
        let job = super::Job::new(batch, [self.rows::<T>()], event.iter().product())?;
        collect(|target| job.fill(event, target, |[row], _, out| out.copy_from_slice(&row[..out.len()])))
    }
}

type Fill = for<'t> fn(Key, [&[f64]; ARGUMENTS], Blank<'t, f64>) -> Filled<'t, f64>;

/// Writes the rows of a block, given the job's other inputs.
pub(super) type Derive = fn(&Block<'_>, &mut [f64]);

#[derive(Clone)]
enum Data<'r, T> {
    Given(Operand<'r, T>),
    Wide(Operand<'r, f64>),
    Derived(Derive),
    Nothing,
}

/// One input of a kernel.
#[derive(Clone)]
pub(crate) struct Rows<'r, T> {
    /// With each stretched axis cut back to length 1.
    pub(super) batch: Shape,
    pub(super) event: Shape,
    data: Data<'r, T>,
    /// If present, the kernel gets variates, and the data are their arguments.
    variate: Option<(Fill, Key)>,
}

/// The axes of `shape` before an event of `rank` axes.
pub(crate) fn batch_axes(shape: &[usize], rank: usize) -> &[usize] {
    &shape[..shape.len().saturating_sub(rank)]
}

impl<'r, T: Float> Rows<'r, T> {
    /// The operand's last axes stretch to `event`.
    pub(crate) fn of(operand: &Operand<'r, T>, event: &[usize]) -> Result<Self> {
        let distinct = operand.distinct();
        let batch = Shape::new(batch_axes(distinct.shape(), event.len()));
        let data = Data::Given(distinct.stretched(&Shape::joined(&[&batch, event]))?);
        Ok(Self { batch, event: event.into(), data, variate: None })
    }

    /// `width` numbers for each event, which `derive` computes for a whole block so that short rows fill its vectors.
    /// It must be a job's first input.
    pub(crate) fn derived(width: usize, derive: Derive) -> Self {
        Self { batch: Shape::default(), event: [width].into(), data: Data::Derived(derive), variate: None }
    }

    pub(super) fn derivation(&self) -> Option<Derive> {
        if let Data::Derived(derive) = self.data { Some(derive) } else { None }
    }

    /// `width` independent variates for each event.
    pub(crate) fn noise<N: Noise>(key: Key, width: usize) -> Self {
        let variate = Some((N::fill::<f64> as Fill, key.widened(width)));
        Self { batch: Shape::default(), event: [width].into(), data: Data::Nothing, variate }
    }

    /// Gamma variates with these concentrations, in the form that `GammaDraw` reads.
    pub(crate) fn gamma(self, key: Key) -> Self {
        Self { variate: Some((Gamma::fill::<f64>, key.widened(self.width()))), ..self }
    }

    pub(crate) fn batch(&self) -> &[usize] {
        &self.batch
    }

    pub(crate) fn width(&self) -> usize {
        self.event.iter().product()
    }

    /// How many distinct rows there are.
    pub(crate) fn count(&self) -> usize {
        self.batch.iter().product()
    }

    fn stored(&self) -> Option<&[f64]> {
        match &self.data {
            Data::Given(operand) if !T::SINGLE => operand.input().as_slice().map(bytemuck::cast_slice),
            Data::Given(_) | Data::Derived(_) => None,
            Data::Wide(operand) => operand.input().as_slice(),
            Data::Nothing => Some(&[]),
        }
    }

    /// How many numbers of each event pass through a buffer.
    pub(super) fn buffered(&self) -> usize {
        self.width() * (usize::from(self.stored().is_none()) + usize::from(self.variate.is_some()))
    }

    /// Readies the rows for a job of shape `job`. If they are few, and many events share them, they are converted once.
    pub(super) fn settle(&mut self, job: &[usize]) -> Result<()> {
        let size = Shape::joined(&[job, &self.event]).size()?;
        if let Some((_, key)) = self.variate {
            key.check_room(size)?;
        }
        if let Data::Given(operand) = &self.data
            && self.stored().is_none()
            && self.count() * self.width() <= (size / 8).min(self.width().max(1 << 16))
        {
            self.data = Data::Wide(Operand::owned(map([operand.input()], 1, |[x]| x.widen())?));
        }
        Ok(())
    }
}

/// Where the rows of the events from `first` on start, in a row-major array of shape `batch` + `[width]`.
#[inline]
pub(super) fn locate(job: &[usize], batch: &[usize], width: usize, first: usize, starts: &mut [usize]) {
    let count: usize = batch.iter().product();
    if count == 1 {
        return starts.fill(0);
    }
    if count == job.iter().product() {
        return (first..).zip(starts).for_each(|(event, start)| *start = event * width);
    }
    let (mut strides, mut stride) = (PerAxis::from_elem(0, job.len()), width);
    for (slot, &len) in strides.iter_mut().rev().zip(batch.iter().rev()) {
        (*slot, stride) = (if len == 1 { 0 } else { stride }, stride * len);
    }
    let mut index = unravel(first, job);
    let (index, strides) = (&mut index[..], &strides[..]);
    let mut offset = index.iter().zip(strides).map(|(at, stride)| at * stride).sum();
    for start in starts {
        *start = offset;
        for axis in (0..job.len()).rev() {
            (index[axis], offset) = (index[axis] + 1, offset + strides[axis]);
            if index[axis] < job[axis] {
                break;
            }
            (index[axis], offset) = (0, offset - job[axis] * strides[axis]);
        }
    }
}

/// One input's rows for a block of events.
#[derive(Clone, Copy)]
pub(crate) struct Lines<'b> {
    pub(super) data: &'b [f64],
    starts: &'b [usize],
    width: usize,
}

impl<'b> Lines<'b> {
    /// A block of one event.
    #[inline]
    pub(crate) fn single(row: &'b [f64]) -> Self {
        Self { data: row, starts: &[0], width: row.len() }
    }

    /// The same without its first `count` events.
    #[inline]
    pub(crate) fn skip(self, count: usize) -> Self {
        Self { starts: &self.starts[count..], ..self }
    }

    #[inline(always)]
    pub(crate) fn width(self) -> usize {
        self.width
    }

    #[inline(always)]
    pub(crate) fn row(self, event: usize) -> &'b [f64] {
        &self.data[self.starts[event]..][..self.width]
    }
}

/// Reads one input a block at a time. Contiguous `f64` rows are never copied.
pub(super) struct Cursor<'c, T> {
    rows: &'c Rows<'c, T>,
    job: &'c [usize],
    reader: Option<Reader<'c, T>>,
    starts: Vec<usize>,
    buffer: Vec<f64>,
    variates: Vec<f64>,
}

impl<'c, T: Float> Cursor<'c, T> {
    pub(super) fn new(rows: &'c Rows<'c, T>, job: &'c [usize], end: usize, scratch: &'c mut Scratch<T>) -> Self {
        let reader = match &rows.data {
            Data::Given(operand) if rows.stored().is_none() => {
                Some(Reader::new(operand.input(), &Shape::joined(&[job, &rows.event]), end * rows.width(), scratch))
            }
            _ => None,
        };
        Self { rows, job, reader, starts: Vec::new(), buffer: Vec::new(), variates: Vec::new() }
    }

    pub(super) fn read(&mut self, first: usize, len: usize) -> Lines<'_> {
        let Self { rows, job, reader, starts, buffer, variates } = self;
        let (width, stored) = (rows.width(), rows.stored().unwrap_or(&[]));
        starts.resize(len, 0);
        if let Some(reader) = reader {
            buffer.resize(len * width, 0.0);
            for (start, chunk) in (first * width..).step_by(TILE).zip(buffer.chunks_mut(TILE)) {
                let tile = reader.read(start, chunk.len());
                chunk.iter_mut().zip(tile).for_each(|(slot, value)| *slot = value.widen());
            }
        } else if rows.derivation().is_none() {
            locate(job, &rows.batch, width, first, starts);
            if rows.variate.is_none() {
                return Lines { data: stored, starts, width };
            }
            buffer.clear();
            if !stored.is_empty() {
                starts.iter().for_each(|&start| buffer.extend_from_slice(&stored[start..][..width]));
            }
        }
        starts.iter_mut().enumerate().for_each(|(event, start)| *start = event * width);
        let Some((fill, key)) = rows.variate else { return Lines { data: buffer, starts, width } };
        variates.resize(len * width, 0.0);
        for (done, chunk) in (0..).step_by(TILE).zip(variates.chunks_mut(TILE)) {
            let arguments = [buffer.get(done..).unwrap_or(&[]); ARGUMENTS];
            fill(key.skip((first * width + done) as u64), arguments, Blank::over(chunk));
        }
        Lines { data: variates, starts, width }
    }
}
