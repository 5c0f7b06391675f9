//! Jobs that pair rows with columns, such as each of many values with each of many distributions.
//!
//! A tile of numbers would end with each row, and setting it up takes as long as a row of cheap numbers does. So if the
//! stage works number by number, a whole row counts as one event, and a tile holds several.

use super::{Argument, Effort, Plan, Slot, Stage, join_axes};
use crate::column::formula::LONG_ROW;
use crate::engine::{Operand, Target};
use crate::shape::{batch_axes, event_axes, size};
use crate::{Float, Result};

/// Longer rows fill the longest tiles as they are.
const LONGEST_ROW: usize = 2048;
/// Fewer rows do not repay a copy of the slots.
const LEAST_ROWS: usize = 16;

impl<T: Float> Plan<'_, T> {
    /// [`fill`](Self::fill) for a stage that takes single numbers, and would take rows of them alike.
    pub fn fill_number_by_number(&self, target: &mut Target<'_, T>, stage: &Stage<'_>) -> Result<()> {
        let Some((&width, rows)) = self.shape.split_last().filter(|(width, rows)| self.pairs_rows(**width, rows))
        else {
            return self.fill(&[], target, stage);
        };
        let mut slots = self.slots.to_vec();
        join_axes(&mut slots, 1)?;
        let events: Vec<_> = self.arguments.iter().map(|own| event_axes(own.operand.shape(), 1)).collect();
        let arguments: Vec<_> =
            self.arguments.iter().zip(&events).map(|(&own, event)| Argument { event, ..own }).collect();
        // A few rows are enough, and keep any intermediate results near the processor.
        let effort = Effort { breadth: 8 * width, ..self.effort.times(width) };
        Plan::new(rows, &slots, &arguments, effort).fill(&[width], target, stage)
    }

    /// Whether every input can be read where it lies, and one of them is a single row or a single column.
    fn pairs_rows(&self, width: usize, rows: &[usize]) -> bool {
        let (count, parameters) = (size(rows), self.slots.iter().filter_map(Slot::as_parameter));
        let mut operands = parameters.map(|own| &own.operand).chain(self.arguments.iter().map(|own| own.operand));
        let lies_flat = |own: &Operand<'_, T>| {
            own.input().as_slice().is_some() && [1, count].contains(&size(batch_axes(own.shape(), 1)))
        };
        (LONG_ROW..=LONGEST_ROW).contains(&width)
            && count >= LEAST_ROWS
            && operands.clone().all(lies_flat)
            && operands.any(|own| [width, count].contains(&size(own.shape())))
    }
}
