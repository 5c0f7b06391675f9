//! The law of a hidden Markov model's paths.

use super::chain::Chain;
use super::emissions::Emissions;
use super::moments;
use super::series::Series;
use crate::column::Column;
use crate::law::{Kind, Law, Noise, Statistic, Traits, Work};
use crate::plan::Effort;
use crate::shape::size;
use crate::{Float, Result};
use std::sync::Arc;

pub(super) struct HiddenMarkovLaw<T> {
    pub emissions: Arc<Emissions<T>>,
    pub steps: usize,
}

impl<T: Float> HiddenMarkovLaw<T> {
    pub fn states(&self) -> usize {
        self.emissions.blend.count()
    }

    /// The numbers that one step emits.
    pub fn width(&self) -> usize {
        size(&self.emissions.event)
    }

    pub fn draw_states<'t>(&self, slots: &[Column<'t>], noise: Noise<'t>) -> Column<'t> {
        Chain::new(slots).draw(self.steps, noise.stream(0))
    }
}

impl<T: Float> Law<T> for HiddenMarkovLaw<T> {
    fn traits(&self) -> Traits {
        Traits { has_draw_slopes: false, ..self.emissions.blend.traits() }
    }

    fn outline(&self) -> String {
        self.emissions.blend.outline()
    }

    fn effort(&self, work: Work) -> Effort {
        let step = self.emissions.blend.effort(work).and(Effort::of(10 + self.states().pow(2)));
        // A density holds the emissions' terms for only one block of steps at a time.
        (if work == Work::Density { Effort { breadth: self.width(), ..step } } else { step }).times(self.steps)
    }

    fn log_prob<'t>(&self, slots: &[Column<'t>], x: Column<'t>) -> Result<Column<'t>> {
        Series::new(self, slots, x).log_prob()
    }

    fn draw<'t>(&self, slots: &[Column<'t>], noise: Noise<'t>) -> Result<Column<'t>> {
        let (slots, steps, rows) = (noise.tape.detached(slots), self.steps, noise.rows);
        let states = self.draw_states(slots, noise).ungrouped(rows, &[steps], &[steps]);
        let own = Emissions::<T>::slots(slots, states, [rows, steps]);
        let draws = self.emissions.blend.draw(own, noise.stream(1).widened(steps))?;
        Ok(draws.spread(self.width()).grouped(rows, steps))
    }

    fn bounds<'t>(&self, slots: &[Column<'t>]) -> Result<[Column<'t>; 2]> {
        let width = self.width();
        let repeated =
            |end: Column<'t>| if width == 1 { end } else { end.reordered(self.steps * width, |at| at % width) };
        Ok(self.emissions.blend.bounds(slots)?.map(repeated))
    }

    fn statistic<'t>(&self, slots: &[Column<'t>], statistic: Statistic) -> Result<Column<'t>> {
        match statistic {
            Statistic::Mode | Statistic::Entropy => Err(self.traits().lacks_statistic(statistic)),
            Statistic::Covariance => moments::covariance(self, slots),
            _ => moments::of_each_step(self, slots, statistic),
        }
    }

    fn atoms<'t>(&self, _: &[Column<'t>], x: Column<'t>) -> Result<Column<'t>> {
        match self.traits().kind {
            Kind::Continuous => Ok(x.constant(0.0)),
            Kind::Discrete => Ok(x.constant(x.width() as f64)),
            Kind::Mixed => Err(self.traits().lacks("count of its atoms, so it cannot be mixed again")),
        }
    }
}
