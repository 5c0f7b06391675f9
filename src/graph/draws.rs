//! Draws from a distribution whose parameters are on a graph.

use super::stages::{Staged, staged_step};
use super::step::{Op, Step};
use super::tiles::store;
use super::{Graph, View};
use crate::column::Column;
use crate::law::Noise;
use crate::plan::{KeptStage, Plan, Tile};
use crate::{Key, Result, Shape};
use std::sync::Arc;

pub(crate) type KeptDrawing = dyn for<'t> Fn(Tile<'t>, Noise<'t>) -> Result<Column<'t>> + Send + Sync;

/// The stage that gives each tile its part of the key's noise. The plan has `joined` rows for each element of the key.
#[inline]
pub(crate) fn keyed_stage((drawing, joined): (Arc<KeptDrawing>, usize), key: Key) -> KeptStage {
    let key = key.widened(joined);
    Arc::new(move |tile| drawing(tile, Noise::new(tile.tape, key.skip(tile.first as u64), tile.rows)))
}

/// A step that is not among a model's own, and is given a new key each time that it runs.
pub(crate) struct Draws {
    step: Step,
    drawing: (Arc<KeptDrawing>, usize),
    pub inputs: Vec<View>,
    pub shape: Shape,
}

impl Graph {
    #[inline]
    pub fn draws(&mut self, plan: Plan<'_, f64>, event: &[usize], drawing: (Arc<KeptDrawing>, usize)) -> Result<Draws> {
        let (staged, inputs) = self.plan_inputs(plan, None, keyed_stage(drawing.clone(), Key::new(0)))?;
        let (step, shape) = (staged_step(staged, &inputs, [plan.shape, event])?, Shape::joined(&[plan.shape, event]));
        Ok(Draws { step, drawing, inputs: inputs.into_iter().map(|(view, _)| view).collect(), shape })
    }
}

impl Draws {
    #[inline]
    pub fn write(&self, key: Key, values: &[f64], out: &mut [f64]) -> Result<()> {
        let Op::Staged(staged) = &self.step.op else { unreachable!("it was made so") };
        let staged = Staged { stage: keyed_stage(self.drawing.clone(), key), ..(**staged).clone() };
        if out.is_empty() {
            Ok(())
        } else {
            store(&Step { op: Op::Staged(staged.into()), ..self.step.clone() }, values, out)
        }
    }
}
