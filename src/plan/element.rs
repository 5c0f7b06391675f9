//! The slots of one distribution, kept so that its steps can run on one number at a time with no plan.

use super::{Content, Effort, Plan, Slot};
use crate::column::{Column, Tape};
use crate::engine::Arena;
use crate::{Float, Result};

/// Each slot's one row. A table that was never computed has none.
pub(crate) struct Element {
    rows: Vec<Option<Box<[f64]>>>,
    is_single: bool,
}

impl Element {
    /// From slots whose batch has one element. Every table is computed now, since each will serve many calls.
    pub fn new<T: Float>(slots: &[Slot<'_, T>]) -> Result<Self> {
        let plan = Plan::new(&[], slots, &[], Effort::of(1));
        let row = |(index, slot): (usize, &Slot<'_, T>)| -> Result<Option<Box<[f64]>>> {
            Ok(Some(match &slot.content {
                Content::Parameter(own) => own.operand.to_array()?.iter().map(|value| value.widen()).collect(),
                Content::Table(table) => table
                    .stored
                    .as_deref()
                    .cloned()
                    .map_or_else(|| plan.tabulate(index), Ok)?
                    .to_array()?
                    .iter()
                    .copied()
                    .collect(),
            }))
        };
        Ok(Self { rows: slots.iter().enumerate().map(row).collect::<Result<_>>()?, is_single: T::SINGLE })
    }

    /// From columns of one row.
    #[inline]
    pub fn of_columns(columns: &[Column<'_>]) -> Self {
        let rows = columns.iter().map(|column| column.present().map(|column| column.numbers().into()));
        Self { rows: rows.collect(), is_single: columns[0].tape().is_single() }
    }

    /// Runs `job` on the slots.
    #[inline]
    pub fn with<R>(&self, job: impl for<'t> FnOnce(&[Column<'t>]) -> R) -> R {
        Arena::with(|arena| {
            let tape = Tape::new(arena, self.is_single);
            let column = |i: usize| {
                let row = self.rows[i].as_deref();
                tape.column(row.unwrap_or_default(), row.map_or([0, 0], |row| [1, row.len()]))
            };
            job(arena.list(self.rows.len(), column))
        })
    }
}
