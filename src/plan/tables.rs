//! Which tables a plan computes before its tiles run, and how their gradients get back to the parameters.

use super::run::Gradients;
use super::{Argument, Content, Effort, Plan, Slot, Table, batch_of, distinct};
use crate::engine::{Destination, Operand, Sink, collect, on_cache_line};
use crate::shape::{Shape, size};
use crate::{Float, Result};
use ndarray::ArrayD;
use std::borrow::Cow;

/// A table is shared if each of its rows serves this many events.
const SHARED: usize = 4;
/// The least numbers in a job for which a table repays a plan of its own.
const LEAST_WORK: usize = 2048;

/// Says whether a slot's gradient is wanted.
pub(super) type Wanted<'w> = dyn Fn(usize) -> bool + 'w;

impl<'p, T: Float> Plan<'p, T> {
    /// Whether a gradient is wanted through slot `index`.
    pub(super) fn is_tracked(&self, index: usize, wanted: &Wanted<'_>) -> bool {
        match &self.slots[index].content {
            Content::Parameter(_) => wanted(index),
            Content::Table(table) => table.inputs(index).any(|input| self.is_tracked(input, wanted)),
        }
    }

    /// Whether a table whose inputs have up to `width` numbers for each event could repay a plan of its own.
    pub(super) fn is_large(&self, width: usize) -> bool {
        size(self.shape).saturating_mul(width) >= LEAST_WORK
    }

    /// Whether computing the table in slot `index` once is much less work than deriving it on every tile.
    pub(super) fn is_worth_computing(&self, index: usize, table: &Table, wanted: &Wanted<'_>) -> bool {
        let widths = table.inputs(index).map(|input| size(&self.slots[input].event));
        self.is_large(widths.max().unwrap_or(1))
            && batch_of(self.slots, index, wanted).is_ok_and(|batch| size(&batch) <= size(self.shape) / SHARED)
    }

    /// Runs `job` with the plan that derives the table in slot `index` for the batch shape `batch`, and the table's event.
    fn deriving<R>(&self, index: usize, batch: &[usize], job: impl FnOnce(Plan<'_, T>, &Table, &[usize]) -> R) -> R {
        let table = self.slots[index].as_table().expect("the slot is a table");
        let (given, (group, event)) = (table.given(index), self.slots[index].event.split_at(table.joined));
        let mut slots = Cow::Borrowed(&self.slots[given.clone()]);
        if table.joined > 0 || table.inputs(index).count() < given.len() {
            slots = vec![Slot::unused(); given.len()].into();
            for input in table.inputs(index) {
                let slot = &mut slots.to_mut()[input - given.start];
                *slot = self.slots[input].clone();
                slot.release_axes(table.joined);
            }
        }
        let breadth = slots.iter().map(|slot| size(&slot.event)).fold(size(event), usize::max);
        let (shape, effort) = (Shape::joined(&[batch, group]), Effort::of(self.effort.cost.min(10)).times(breadth));
        job(Plan::new(&shape, &slots, &[], effort), table, event)
    }

    /// The values of the table in slot `index`, in the shape that its parameters broadcast to.
    pub(crate) fn tabulate(&self, index: usize) -> Result<Operand<'static, f64>> {
        let (needed, whole) = (batch_of(self.slots, index, &|_| false)?, batch_of(self.slots, index, &|_| true)?);
        let values = self.deriving(index, &needed, |plan, table, event| {
            // An axis that is only stretched was cut back in the plan's shape, so it must be in the parameters too.
            let slots = distinct(plan.slots);
            collect(|target| Plan { slots: &slots, ..plan }.fill(event, target, &|tile| table.derive.call(tile.slots)))
        })?;
        Operand::owned(on_cache_line(values)?).stretched(&Shape::joined(&[&whole, &self.slots[index].event]))
    }

    /// Passes the gradient in the table of slot `index` on to its parameters, or to the `earlier` adjoints of the stored tables
    /// that it reads. Going through those tables too would factorise a matrix and undo that once more.
    pub(super) fn pull_table(
        &self,
        index: usize,
        adjoint: ArrayD<T>,
        gradients: Gradients<'_, '_, T>,
        earlier: &mut [(usize, &[usize], ArrayD<T>)],
    ) -> Result<()> {
        let batch = batch_of(self.slots, index, &|_| true)?;
        self.deriving(index, &batch, |plan, table, event| {
            let given = table.given(index);
            let mut own: Vec<_> = given.clone().map(|_| None).collect();
            let sinks = own.iter_mut().zip(&mut gradients[given.clone()]).zip(given);
            for ((slot, gradient), _) in sinks.filter(|(_, input)| table.inputs(index).any(|used| used == *input)) {
                *slot = gradient.as_mut().map(|gradient| Destination::Sink(gradient.sink()));
            }
            for (input, shape, sums) in earlier {
                let is_stored = self.slots[*input].as_table().is_some_and(|own| own.stored.is_some());
                if is_stored && table.inputs(index).any(|used| used == *input) {
                    own[*input - table.given(index).start] = Some(Destination::Sink(Sink::over(sums, shape)));
                }
            }
            let weights = Argument { operand: &Operand::owned(adjoint), event };
            plan.sum(Some(weights), None, &mut own, None, &|tile| table.derive.call(tile.slots))
        })
    }
}
