//! The arithmetic of a linear Gaussian state-space model, on one series at a time.
//!
//! The state moves as x′ = A x + noise of covariance Q, and is seen as y = H x + noise of covariance R. Matrices lie in
//! row-major order.

mod filter;
mod likelihood;
mod moments;
mod products;
pub(super) mod root;
mod smoother;

pub(super) use likelihood::log_likelihood;
pub(super) use moments::{covariance, is_noisy, variances};
pub(super) use smoother::{Given, next_state, states};

use crate::column::{Column, Lines};

/// The six parameters, in the order of the fields of [`System`].
pub(super) type Parameters<'t> = [Column<'t>; 6];

/// The parameters of one series.
#[derive(Clone, Copy)]
struct System<'s> {
    initial_loc: &'s [f64],
    initial_covariance: &'s [f64],
    transition: &'s [f64],
    transition_covariance: &'s [f64],
    observation: &'s [f64],
    observation_covariance: &'s [f64],
}

impl<'s> System<'s> {
    #[inline]
    fn new(parameters: [&'s [f64]; 6]) -> Self {
        let [initial_loc, initial_covariance, transition, transition_covariance, observation, observation_covariance] =
            parameters;
        Self { initial_loc, initial_covariance, transition, transition_covariance, observation, observation_covariance }
    }

    #[inline]
    fn of_row(lines: &[Lines<'s>; 6], row: usize) -> Self {
        Self::new(lines.map(|all| all.row(row)))
    }
}

/// The lengths of a state and of an observation.
#[derive(Clone, Copy)]
struct Sizes {
    states: usize,
    outputs: usize,
}

impl Sizes {
    #[inline]
    fn of(parameters: &Parameters<'_>) -> Self {
        Self { states: parameters[0].width(), outputs: parameters[5].side() }
    }

    /// The numbers in a state's mean and covariance together.
    fn belief(self) -> usize {
        self.states * (1 + self.states)
    }
}
