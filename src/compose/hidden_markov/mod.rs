//! A Markov chain that is seen only through a draw from each state's distribution.

mod blocks;
mod chain;
mod emissions;
mod law;
mod moments;
mod recursions;
mod series;
mod viterbi;

use crate::constraint::{Domain, simplex_tolerance};
use crate::description::{Part, Recipe, Role};
use crate::distribution::{Batch, Call, Core, questions};
use crate::engine::{IntoOperand, Operand, map};
use crate::error::{ensure, error};
use crate::family::parts::classes::check_count;
use crate::family::series::checks::{check_parts, check_steps};
use crate::law::{Groups, Law, SharedLaw, Work};
use crate::plan::{Slot, Stage, join_axes};
use crate::shape::{Shape, batch_axes, checked_size, unravel};
use crate::{Distribution, Float, Key, Result, broadcast_shapes};
use emissions::Emissions;
use law::HiddenMarkovLaw;
use ndarray::ArrayD;
use series::{Impossible, Question, Series};
use std::sync::Arc;

const NAME: &str = "HiddenMarkov";

/// The draws from the `emission` of each state that a hidden Markov chain passes through.
///
/// A path has the shape `[steps]` and then the emission's event shape. The parameters are `initial`, `transition`, and
/// then the emission's, as in `emission.loc`.
///
/// ```
/// use ndprob::prelude::*;
///
/// let sticky = [[0.9, 0.1], [0.2, 0.8]];
/// let d = HiddenMarkov::new([0.5, 0.5], sticky, Normal::new([0.0, 5.0], 1.0)?, 4)?;
/// let path = [0.3, -0.8, 4.6, 5.1];
/// assert_eq!(d.likeliest_states(path)?.as_slice(), Some(&[0, 0, 1, 1][..]));
/// assert!(d.state_probabilities(path)?[[2, 1]] > 0.99);
/// assert!(d.forecast(path, 10)?.mean()?[0] > 3.99);
/// # Ok::<(), ndprob::Error>(())
/// ```
#[derive(Clone)]
pub struct HiddenMarkov<'a, T: Float = f64>(Batch<'a, T>, Arc<HiddenMarkovLaw<T>>);

crate::__distribution!(HiddenMarkov);

impl<'a, T: Float> HiddenMarkov<'a, T> {
    /// From the probabilities of the first state, those of moving from state i to j at `transition[i, j]`, and a
    /// distribution whose last batch axis has an element for each state.
    ///
    /// `initial` and each row of `transition` must sum to 1, to within a millionth.
    pub fn new(
        initial: impl IntoOperand<'a, T>,
        transition: impl IntoOperand<'a, T>,
        emission: impl Distribution<T> + 'a,
        steps: usize,
    ) -> Result<Self> {
        Self::build(initial.into_operand()?, transition.into_operand()?, emission.into_raw().grouped()?, steps)
    }

    fn build(
        initial: Operand<'a, T>,
        transition: Operand<'a, T>,
        emission: Batch<'a, T>,
        steps: usize,
    ) -> Result<Self> {
        let Some((&states @ 1.., of_initial)) = initial.shape().split_last() else {
            return Err(error!(
                Shape,
                "{NAME}: initial has shape {:?}, but must end with a state or more",
                initial.shape()
            ));
        };
        let (shape, own) = (transition.shape(), &emission.shape);
        ensure!(
            shape.ends_with(&[states, states]),
            Shape,
            "{NAME}: there are {states} states, but transition has shape {shape:?}"
        );
        ensure!(
            own.ends_with(&[states]),
            Shape,
            "{NAME}: there are {states} states, but emission has batch shape {own:?}"
        );
        let batch = broadcast_shapes(&[of_initial, batch_axes(shape, 2), batch_axes(own, 1)]);
        let batch = batch.map_err(|error| error.within(NAME))?;
        check_count::<T>(NAME, states)?;
        let mut slots = Vec::new();
        for (name, operand, rank) in [("initial", initial, 1), ("transition", transition, 2)] {
            Domain::NonNegative.check((NAME, name), &operand)?;
            check_parts((NAME, name), (&operand, 1), fault)?;
            slots.push(Slot::parameter(name, operand, rank, true));
        }
        slots.append(&mut Batch::slots_under(emission.slots, "emission"));
        let groups = Groups { own: join_axes(&mut slots[emissions::FIRST..], 1)?, full: [states].into() };
        let part = Part::one("emission", Role::Distribution([states].into()), emission.recipe);
        let emissions = Emissions::new(emission.law, groups, emission.event, Recipe::new(NAME).with(part));
        Self::assemble(batch, slots, Arc::new(emissions), steps)
    }

    fn assemble(batch: Shape, slots: Vec<Slot<'a, T>>, emissions: Arc<Emissions<T>>, steps: usize) -> Result<Self> {
        check_steps(NAME, steps)?;
        let (event, recipe) = (Shape::joined(&[&[steps], &emissions.event]), emissions.recipe.clone());
        ensure!(!event.contains(&0), Shape, "{NAME}: an event of shape {event:?} is empty");
        checked_size(&Shape::joined(&[&event, &[emissions.blend.count(), 8]])).map_err(|error| error.within(NAME))?;
        let law = Arc::new(HiddenMarkovLaw { emissions, steps });
        let batch = Batch::new(batch, event, slots, SharedLaw(law.clone()));
        Ok(Self(Batch { recipe: recipe.with_size("steps", steps), ..batch }, law))
    }

    /// The probability of each state at each step, given the whole path. The shape ends with `[steps, states]`.
    ///
    /// Like the other questions about a path, it is an error that names the step if the path is impossible.
    pub fn state_probabilities<'x>(&self, path: impl IntoOperand<'x, T>) -> Result<ArrayD<T>> {
        self.ask(path.into_operand()?, &[self.1.steps, self.1.states()], |series| series.state_probabilities())
    }

    /// The likeliest sequence of states given the path, by Viterbi's algorithm. The shape ends with `[steps]`.
    pub fn likeliest_states<'x>(&self, path: impl IntoOperand<'x, T>) -> Result<ArrayD<usize>> {
        as_indices(self.ask(path.into_operand()?, &[self.1.steps], viterbi::likeliest_states)?)
    }

    /// The hidden states behind what [`sample_keyed`](Distribution::sample_keyed) draws from the same shape and key.
    pub fn sample_states_keyed(&self, shape: &[usize], key: Key) -> Result<ArrayD<usize>> {
        let law = &*self.1;
        let drawing: &questions::Drawing<'_> = &|tile, noise| Ok(law.draw_states(tile.slots, noise));
        as_indices(questions::from_noise(&self.0, (shape, key), drawing, |call| {
            Call { result: Some(&[law.steps]), ..call }.array()
        })?)
    }

    /// The distribution of the next `steps` draws, given a path of this one. No parameter may be a `Var`.
    pub fn forecast<'x>(&self, path: impl IntoOperand<'x, T>, steps: usize) -> Result<Self> {
        let initial = self.ask(path.into_operand()?, &[self.1.states()], |series| series.next_state())?;
        let (shape, mut slots) = (batch_axes(initial.shape(), 1).into(), self.0.slots.to_vec());
        slots[0] = Slot::parameter("initial", Operand::owned(initial), 1, true);
        Self::assemble(shape, slots, self.1.emissions.clone(), steps)
    }

    /// The answer for each path, which has the shape `result`.
    fn ask(&self, path: Operand<'_, T>, result: &[usize], question: Question<T>) -> Result<ArrayD<T>> {
        let (law, shape) = (&*self.1, self.0.axes().job(path.shape())?);
        let stage: &Stage<'_> = &|tile| {
            question(&Series::new(law, tile.slots, tile.arguments[0]))?.map_err(|Impossible { row, step }| {
                let index = unravel(tile.first + row, &shape);
                let place = if shape.is_empty() { String::new() } else { format!(" at batch index {:?}", &*index) };
                error!(
                    InvalidValue,
                    "{NAME}: step {step} of the path{place} is NaN, or impossible after the earlier steps"
                )
            })
        };
        questions::at_values(&self.0, &[&path], (law.effort(Work::Density), None), stage, |call| {
            Call { result: Some(result), ..call }.array()
        })
    }
}

/// Why some probabilities are not a distribution, if they are not.
fn fault<T: Float>(probs: &[T]) -> Option<String> {
    let total: f64 = probs.iter().map(|own| own.widen()).sum();
    let tolerance = simplex_tolerance(T::SINGLE, probs.len()).max(1e-6);
    ((total - 1.0).abs() > tolerance).then(|| format!("sums to {total:?}, but must sum to 1"))
}

fn as_indices<T: Float>(states: ArrayD<T>) -> Result<ArrayD<usize>> {
    map([Operand::owned(states).input()], 1, |[state]| state.widen() as usize)
}
