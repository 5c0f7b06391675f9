//! One step of a path, which is a mixture of the emissions.

use super::NAME;
use crate::column::Column;
use crate::compose::blend::{Blend, Weighing};
use crate::compose::components::Components;
use crate::description::Recipe;
use crate::error::error;
use crate::law::{Groups, Noise, Sampler, SharedLaw};
use crate::math::ln;
use crate::shape::Shape;
use crate::{Float, Result, formula};

/// The emission's first slot. Before it are the initial probabilities and the transition matrix.
pub(super) const FIRST: usize = 2;

/// What the distributions of paths of any length share.
pub(super) struct Emissions<T> {
    /// In place of the chain's two slots, it reads the probabilities of the states at its step, or the state itself.
    pub blend: Blend<T>,
    pub event: Shape,
    /// The recipe of a path, without its length.
    pub recipe: Recipe,
}

impl<T: Float> Emissions<T> {
    pub fn new(law: SharedLaw<T>, groups: Groups, event: Shape, recipe: Recipe) -> Self {
        let components = Components::Batched { law, first: FIRST, groups };
        Self { blend: Blend::new(NAME, AtStep, components, &event), event, recipe }
    }

    /// The log-density of `x` in each state.
    pub fn log_probs<'t>(&self, slots: &[Column<'t>], x: Column<'t>) -> Result<&'t [Column<'t>]> {
        Ok(match self.blend.terms(slots, x)? {
            [together] => x.tape().arena.list(self.blend.count(), |state| together.get(state)),
            apart => apart,
        })
    }

    /// The blend's slots for each of `steps` steps of `rows` paths. `weights` has a row for each of those already.
    pub fn slots<'t>(slots: &[Column<'t>], weights: Column<'t>, [rows, steps]: [usize; 2]) -> &'t [Column<'t>] {
        let own = |i: usize| if i < FIRST { weights } else { slots[i].ungrouped(rows, &[1], &[steps]) };
        weights.tape().arena.list(slots.len(), own)
    }
}

/// Weights that the chain has put in the first slot.
struct AtStep;

impl<T: Float> Weighing<T> for AtStep {
    fn keeps_empty_components(&self) -> bool {
        true
    }

    fn shares<'t>(&self, slots: &[Column<'t>]) -> Column<'t> {
        slots[0]
    }

    fn log_shares<'t>(&self, slots: &[Column<'t>]) -> Column<'t> {
        formula!(scalar [share = slots[0]] => ln(share))
    }

    fn choose<'t>(&self, slots: &[Column<'t>], _: Noise<'t>) -> Result<Column<'t>> {
        Ok(slots[0])
    }

    fn chooser(&self, _: &[Column<'_>]) -> Result<Sampler> {
        Err(error!(Unsupported, "{NAME} draws whole paths, and not single numbers"))
    }
}
