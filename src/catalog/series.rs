//! The entries of the series.

use super::Takes::{self, Matrix, Number, Size, Vector};
use super::families::listed;
use super::{Catalog, Entry, Listed};
use crate::constraint::Domain::{Finite, NonNegative, Positive};
use crate::{Autoregressive, Distribution, Float, GaussianRandomWalk, HiddenMarkov, LinearGaussianStateSpace};

listed! {
    GaussianRandomWalk on "paths":
        new(drift: Number(Finite), scale: Number(Positive), steps: Size) as
            |own| GaussianRandomWalk::new(own.numbers("drift")?, own.numbers("scale")?, own.size("steps")?),
        from_start(drift: Number(Finite), scale: Number(Positive), start: Number(Finite), steps: Size) as
            |own| GaussianRandomWalk::from_start(own.numbers("drift")?, own.numbers("scale")?, own.numbers("start")?, own.size("steps")?);
    Autoregressive on "paths":
        new(intercept: Number(Finite), coefficients: Vector(Finite), scale: Number(Positive), steps: Size) as
            |own| Autoregressive::new(own.numbers("intercept")?, own.numbers("coefficients")?, own.numbers("scale")?, own.size("steps")?),
        from_history(intercept: Number(Finite), coefficients: Vector(Finite), scale: Number(Positive), history: Vector(Finite), steps: Size) as
            |own| Autoregressive::from_history(
                own.numbers("intercept")?, own.numbers("coefficients")?, own.numbers("scale")?, own.numbers("history")?, own.size("steps")?,
            );
    LinearGaussianStateSpace on "paths of vectors":
        new(
            initial_loc: Vector(Finite), initial_covariance: Matrix(Finite),
            transition: Matrix(Finite), transition_covariance: Matrix(Finite),
            observation: Matrix(Finite), observation_covariance: Matrix(Finite),
            steps: Size
        ) as |own| LinearGaussianStateSpace::new(
            own.numbers("initial_loc")?, own.numbers("initial_covariance")?,
            own.numbers("transition")?, own.numbers("transition_covariance")?,
            own.numbers("observation")?, own.numbers("observation_covariance")?,
            own.size("steps")?,
        );
    HiddenMarkov on "paths of the emission's values":
        new(initial: Vector(NonNegative), transition: Matrix(NonNegative), emission: Takes::Distribution, steps: Size) as
            |own| HiddenMarkov::new(own.numbers("initial")?, own.numbers("transition")?, own.distribution("emission")?, own.size("steps")?);
}
