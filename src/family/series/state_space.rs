//! The linear Gaussian state-space model.

use super::checks::{check_parts, check_steps};
use super::kalman::{self, Given, Parameters, root};
use crate::column::{Column, EventFormula};
use crate::constraint::Domain;
use crate::distribution::{Call, questions};
use crate::engine::{IntoOperand, Operand, Vigil, check_each, to_owned};
use crate::error::ensure;
use crate::kernel::{Declaration, EventFamily, Layout};
use crate::law::{Noise, Statistic, Work};
use crate::math::Real;
use crate::math::taped::dot;
use crate::plan::Stage;
use crate::shape::checked_size;
use crate::{ErrorKind, Float, Result};
use ndarray::ArrayD;
use smallvec::{SmallVec, smallvec};

const NAME: &str = "LinearGaussianStateSpace";

crate::event_family! {
    struct StateSpaceAt<'t> {
        initial_loc: Column<'t>,
        initial_covariance: Column<'t>,
        transition: Column<'t>,
        transition_covariance: Column<'t>,
        observation: Column<'t>,
        observation_covariance: Column<'t>,
        steps: usize,
    }

    /// The observations y\[t\] = observation · x\[t\] + noise of a hidden vector x\[t + 1\] = transition · x\[t\] + noise.
    ///
    /// Both noises and x\[0\] are normal and independent. A path has shape `[steps, outputs]`, and a NaN in it is a missing
    /// observation. The log-density is that of statsmodels' `KalmanFilter` after `initialize_known`.
    ///
    /// ```
    /// use ndprob::prelude::*;
    ///
    /// // A level that wanders, seen through noise. The second observation is missing.
    /// let d = LinearGaussianStateSpace::new(0.0, [[1.0]], [[1.0]], [[0.5]], [[1.0]], [[1.0]], 3)?;
    /// let path = [[2.0], [f64::NAN], [6.0]];
    /// let (levels, _covariances) = d.smooth(path)?;
    /// assert!((levels[[1, 0]] - 3.0).abs() < 1e-14);
    /// assert!((d.forecast(path, 2)?.mean()?[[1, 0]] - 4.0).abs() < 1e-14);
    /// # Ok::<(), ndprob::Error>(())
    /// ```
    pub struct LinearGaussianStateSpace;
}

impl<'a, T: Float> LinearGaussianStateSpace<'a, T> {
    /// From the mean and covariance of the first state, and each equation's matrix and the covariance of its noise.
    ///
    /// Each covariance may be singular, so long as every output gets some noise of its own at every step: from the
    /// observation's, or from the state's.
    pub fn new(
        initial_loc: impl IntoOperand<'a, T>,
        initial_covariance: impl IntoOperand<'a, T>,
        transition: impl IntoOperand<'a, T>,
        transition_covariance: impl IntoOperand<'a, T>,
        observation: impl IntoOperand<'a, T>,
        observation_covariance: impl IntoOperand<'a, T>,
        steps: usize,
    ) -> Result<Self> {
        Self::build(
            [initial_loc.into_operand()?, initial_covariance.into_operand()?],
            [
                transition.into_operand()?,
                transition_covariance.into_operand()?,
                observation.into_operand()?,
                observation_covariance.into_operand()?,
            ],
            steps,
        )
    }

    fn build(
        [initial_loc, initial_covariance]: [Operand<'a, T>; 2],
        [transition, transition_covariance, observation, observation_covariance]: [Operand<'a, T>; 4],
        steps: usize,
    ) -> Result<Self> {
        Self::declare(|own| {
            check_steps(NAME, steps)?;
            let states = own.event_of("transition", &transition, 2)?[0];
            let outputs = own.event_of("observation", &observation, 2)?[0];
            own.event(&[steps, outputs])?;
            checked_size(&[steps, states + outputs, 8]).map_err(|error| error.within(NAME))?;
            own.size("steps", steps);
            own.cost = states.saturating_mul(states).saturating_add(20);
            own.vector_of(states, "initial_loc", initial_loc, Domain::Finite)?;
            declare_covariance(own, "initial_covariance", initial_covariance, states)?;
            declare_matrix(own, "transition", transition, [states, states])?;
            declare_covariance(own, "transition_covariance", transition_covariance, states)?;
            declare_matrix(own, "observation", observation, [outputs, states])?;
            declare_covariance(own, "observation_covariance", observation_covariance, outputs)?;
            let inputs = ["initial_covariance", "transition_covariance", "observation", "observation_covariance"];
            own.derive("is_noisy", 1, &inputs, kalman::is_noisy)?;
            let cause = "leaves a combination of the outputs with no noise that rounding would not hide, so a path has \
                         no density: add noise to the observations or to the states that they show";
            own.verify(("is_noisy", "observation_covariance"), Vigil::Always, |flag| flag[0] == 1.0, move |_| cause)
        })
    }

    /// The means and the covariances of the states, each given the path up to its own step.
    ///
    /// Their shapes end with `[steps, states]` and `[steps, states, states]`.
    pub fn filter<'x>(&self, path: impl IntoOperand<'x, T>) -> Result<(ArrayD<T>, ArrayD<T>)> {
        self.beliefs(path.into_operand()?, &self.0.event[..1], |own, y| kalman::states(own, y, Given::UpToItsStep))
    }

    /// The same as [`filter`](Self::filter), each given the whole path.
    pub fn smooth<'x>(&self, path: impl IntoOperand<'x, T>) -> Result<(ArrayD<T>, ArrayD<T>)> {
        self.beliefs(path.into_operand()?, &self.0.event[..1], |own, y| kalman::states(own, y, Given::All))
    }

    /// The distribution of the next `steps` observations, given a path of this one. No parameter may be a `Var`.
    pub fn forecast<'x>(&self, path: impl IntoOperand<'x, T>, steps: usize) -> Result<Self> {
        let (mean, covariance) = self.beliefs(path.into_operand()?, &[], kalman::next_state)?;
        Self::build(
            [mean, covariance].map(Operand::owned),
            [2, 3, 4, 5].map(|slot| super::parameter(&self.0, slot)),
            steps,
        )
    }

    /// The means and the covariances that `find` gives for each path, with these `axes` after the batch.
    fn beliefs(
        &self,
        path: Operand<'_, T>,
        axes: &[usize],
        find: for<'t> fn(Parameters<'t>, Column<'t>) -> Column<'t>,
    ) -> Result<(ArrayD<T>, ArrayD<T>)> {
        check_each(ErrorKind::InvalidValue, (NAME, "path"), &path, "finite, or NaN if missing", |y| !y.is_infinite())?;
        let (layout, states) = (Layout::of(&*self.0.law).expect("it is an event family"), self.0.slots[2].event[0]);
        let stage: &Stage<'_> =
            &|tile| Ok(find(layout.read::<StateSpaceAt<'_>>(tile.slots).parameters(), tile.arguments[0]));
        let result = [axes, &[1 + states, states]].concat();
        let both = questions::at_values(&self.0, &[&path], (self.0.law.effort(Work::Density), None), stage, |call| {
            Call { result: Some(&result), ..call }.array()
        })?;
        let (axis, both) = (both.ndim() - 2, Operand::owned(both));
        let (means, covariances) = (both.clone().indexed(axis, 0), both.sliced(axis, 1..1 + states, 1));
        Ok((to_owned(means.input(), means.shape())?, to_owned(covariances.input(), covariances.shape())?))
    }
}

fn declare_matrix<'a, T: Float>(
    own: &mut Declaration<'a, T>,
    name: &'static str,
    matrix: Operand<'a, T>,
    wanted: [usize; 2],
) -> Result<()> {
    let shape = matrix.shape();
    ensure!(shape.ends_with(&wanted), Shape, "{NAME}: {name} has shape {shape:?}, but must end with {wanted:?}");
    own.matrix(name, matrix, Domain::Finite).map(drop)
}

fn declare_covariance<'a, T: Float>(
    own: &mut Declaration<'a, T>,
    name: &'static str,
    matrix: Operand<'a, T>,
    dim: usize,
) -> Result<()> {
    declare_matrix(own, name, matrix.clone(), [dim, dim])?;
    check_parts((NAME, name), (&matrix, 2), root::fault)
}

impl<'t> StateSpaceAt<'t> {
    fn parameters(self) -> Parameters<'t> {
        [
            self.initial_loc,
            self.initial_covariance,
            self.transition,
            self.transition_covariance,
            self.observation,
            self.observation_covariance,
        ]
    }

    /// The numbers in a path.
    fn len(self) -> usize {
        self.steps * self.observation_covariance.side()
    }

    /// The path that `noise` gives, which is asked for a number for each state and output at each step.
    #[inline]
    fn path(self, noise: impl FnOnce(usize) -> Column<'t>) -> Column<'t> {
        let [loc, initial, transition, moves, observation, errors] = self.parameters();
        let z = noise(self.steps * loc.width() + self.len());
        let inputs = [loc, root::of(initial), transition, root::of(moves), observation, root::of(errors), z];
        Column::from_formula(inputs, self.len(), Path)
    }
}

impl<'t> EventFamily<'t> for StateSpaceAt<'t> {
    const IS_NORMAL: bool = true;
    const REPARAMETERIZED: bool = true;
    const TAKES_MISSING: bool = true;

    #[inline]
    fn log_prob(self, y: Column<'t>) -> Column<'t> {
        kalman::log_likelihood(self.parameters(), y)
    }

    #[inline]
    fn draw(self, noise: &mut Noise<'t>) -> Column<'t> {
        self.path(|len| noise.normal(len))
    }

    #[inline]
    fn statistic(self, statistic: Statistic) -> Option<Column<'t>> {
        let zero = self.initial_loc.constant(0.0);
        Some(match statistic {
            Statistic::Variance => kalman::variances(self.parameters(), self.steps),
            Statistic::Covariance => kalman::covariance(self.parameters(), self.steps),
            // A normal vector's log-density is on average below its peak by a half for each number.
            Statistic::Entropy => {
                let centred = Self { initial_loc: zero.spread(self.initial_loc.width()), ..self };
                -centred.log_prob(zero.spread(self.len())) + 0.5 * self.len() as f64
            }
            Statistic::Skewness | Statistic::Kurtosis => zero,
            _ => self.path(|len| zero.spread(len)),
        })
    }
}

/// The observations, from the parameters with a root in place of each covariance, and standard normal noise.
#[derive(Clone, Copy)]
struct Path;

impl EventFormula<7> for Path {
    fn apply<R: Real>(self, [loc, initial, transition, moves, observation, errors, z]: [&[R]; 7], out: &mut [R]) {
        let (states, outputs) = (loc.len(), errors.len().isqrt());
        let mut room: SmallVec<[R; 32]> = smallvec![R::of(0.0); 2 * states];
        let (mut state, mut before) = room.split_at_mut(states);
        for (step, (y, z)) in out.chunks_exact_mut(outputs).zip(z.chunks_exact(states + outputs)).enumerate() {
            let (for_state, for_output) = z.split_at(states);
            std::mem::swap(&mut state, &mut before);
            for (i, own) in state.iter_mut().enumerate() {
                *own = match step {
                    0 => loc[i] + dot(for_state, &initial[i * states..]),
                    _ => dot(before, &transition[i * states..]) + dot(for_state, &moves[i * states..]),
                };
            }
            for (j, own) in y.iter_mut().enumerate() {
                *own = dot(state, &observation[j * states..]) + dot(for_output, &errors[j * outputs..]);
            }
        }
    }
}
