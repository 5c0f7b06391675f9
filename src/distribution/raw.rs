//! What a distribution implements. Operand types are erased here, and every method but one works through `dyn`.

use super::Rebatch;
use super::events::Batch;
use crate::engine::{Fresh, Operand, Sink, Target, accumulate, for_tiles};
use crate::error::error;
use crate::math::Side;
use crate::shape::Shape;
use crate::simd::{Blank, Buffer, Filled};
use crate::transform::Constraint;
use crate::{Error, Float, Key, Result, broadcast_shapes};
use ndarray::ArrayD;
use smallvec::SmallVec;
use std::fmt;

/// A summary with one value (or one event) for each batch element.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Statistic {
    Mean,
    Variance,
    Stddev,
    Mode,
    Median,
    Skewness,
    Kurtosis,
    Entropy,
    Covariance,
}

/// One step of a parameter's path.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Segment {
    Name(&'static str),
    Number(usize),
}

/// A parameter as the user gave it.
#[derive(Clone)]
pub struct Parameter<'d, T> {
    /// Innermost first, so that a wrapper appends its own segment.
    path: SmallVec<[Segment; 6]>,
    pub(crate) operand: &'d Operand<'d, T>,
    /// Whether it has a gradient, which a whole-number parameter does not.
    pub(crate) real: bool,
    /// Whether a draw depends on one element only, which is not so for a mixture's parameters.
    pub(crate) elementwise: bool,
}

impl<'d, T> Parameter<'d, T> {
    pub(crate) fn new(name: &'static str, operand: &'d Operand<'d, T>, real: bool) -> Self {
        Self { path: SmallVec::from_slice(&[Segment::Name(name)]), operand, real, elementwise: true }
    }

    /// The same parameter as seen from a wrapper that holds its owner under `segment`.
    pub(crate) fn under(mut self, segment: Segment) -> Self {
        self.path.push(segment);
        self
    }

    pub(crate) fn is_named(&self, name: &str) -> bool {
        let mut parts = name.rsplit('.');
        let matches = self.path.iter().all(|segment| match (segment, parts.next()) {
            (Segment::Name(own), Some(part)) => *own == part,
            (Segment::Number(own), Some(part)) => part.parse() == Ok(*own),
            (_, None) => false,
        });
        matches && parts.next().is_none()
    }

    pub(crate) fn name(&self) -> String {
        let parts = self.path.iter().rev().map(|segment| match segment {
            Segment::Name(name) => name.to_string(),
            Segment::Number(number) => number.to_string(),
        });
        parts.collect::<Vec<_>>().join(".")
    }
}

/// Asks for the gradient of `Σ weights · f(value)`.
///
/// A sink's shape is that of its operand. Except for the log-density, it may be any shape between that and the job's.
/// Gradients are added, and a weight of 0 contributes exactly 0.
pub struct Request<'r, 's, T> {
    pub(crate) value: &'r Operand<'r, T>,
    pub(crate) weights: Option<&'r Operand<'r, T>>,
    /// One for each parameter, in order. An absent sink is a gradient that nobody wants.
    pub(crate) parameters: &'r mut [Option<Sink<'s, T>>],
    pub(crate) by_value: Option<Sink<'r, T>>,
}

/// The implementation behind [`Distribution`](super::Distribution).
///
/// Each method checks its own arguments; [`job_shape`] does that for a value.
#[doc(hidden)]
pub trait Raw<T: Float>: fmt::Debug + Send + Sync {
    /// The family's name, for messages and for finding a closed-form divergence.
    fn raw_name(&self) -> &'static str;

    fn raw_batch(&self) -> &[usize];

    fn raw_event(&self) -> &[usize] {
        &[]
    }

    /// Parameter number `index`, or `None` past the last.
    fn raw_parameter(&self, index: usize) -> Option<Parameter<'_, T>>;

    fn raw_support(&self) -> Result<Constraint<'_, T>>;

    /// The same distribution over other batch elements. The operation has been checked against the batch shape.
    fn raw_rebatch(&self, change: &Rebatch) -> Result<Self>
    where
        Self: Sized;

    /// Fills `target` with draws. `shape` is sample + batch, and the target's shape is that + event. Element i of
    /// `shape`, in row-major order, is element i of the key.
    fn raw_draw(&self, shape: &[usize], key: Key, target: &mut Target<'_, T>) -> Result<()>;

    /// Fills `target` with log-densities.
    fn raw_score(&self, value: &Operand<'_, T>, target: &mut Target<'_, T>) -> Result<()>;

    /// Adds weighted log-densities into `sink`.
    fn raw_score_sum(&self, value: &Operand<'_, T>, weights: Option<&Operand<'_, T>>, sink: Sink<'_, T>) -> Result<()>;

    /// What `raw_score_sum` gives for these values in any shape, if there is a shorter way to it.
    #[inline(always)]
    fn raw_score_row(&self, _values: &[T]) -> Option<Result<T>> {
        None
    }

    fn raw_statistic(&self, statistic: Statistic) -> Result<ArrayD<T>>;

    /// Fills `target` with one form of the tails.
    fn raw_tail(&self, _side: Side, _value: &Operand<'_, T>, _target: &mut Target<'_, T>) -> Result<()> {
        Err(unsupported(self.raw_name(), "tail probabilities"))
    }

    /// Fills `target` with quantiles. The levels have been checked.
    fn raw_quantile(&self, _side: Side, _level: &Operand<'_, T>, _target: &mut Target<'_, T>) -> Result<()> {
        Err(unsupported(self.raw_name(), "quantiles"))
    }

    /// The gradient of the log-density. It returns the weighted sum itself.
    fn raw_score_grad(&self, request: Request<'_, '_, T>) -> Result<T>;

    /// `raw_score_grad` of a value and its weights into new arrays: the value's, and then each parameter's.
    fn raw_score_grad_fresh(
        &self,
        operands: (&Operand<'_, T>, Option<&Operand<'_, T>>),
        fresh: Vec<Option<Fresh<'_, T>>>,
    ) -> Result<T> {
        super::gradient::zeroed(operands, fresh, &|request| self.raw_score_grad(request))
    }

    /// The gradient of `log_sf` if `upper`, and of `log_cdf` otherwise. It returns the weighted sum itself.
    fn raw_tail_grad(&self, _upper: bool, _request: Request<'_, '_, T>) -> Result<T> {
        Err(unsupported(self.raw_name(), "tail probabilities"))
    }

    /// The gradient of the entropy. It ignores the request's value, and returns the weighted sum.
    fn raw_entropy_grad(&self, _request: Request<'_, '_, T>) -> Result<T> {
        Err(unsupported(self.raw_name(), "gradient of its entropy"))
    }

    /// The pathwise gradient of draws. The request's value is what `key` drew, and its weights are per number, not
    /// per event: they stretch to the draws' shape.
    fn raw_draw_grad(&self, _key: Key, _request: Request<'_, '_, T>) -> Result<()> {
        Err(unsupported(self.raw_name(), "pathwise derivatives"))
    }

    /// Whether [`raw_draw_grad`](Self::raw_draw_grad) works, so that `rsample` can fail before it draws.
    fn raw_has_draw_grad(&self) -> bool {
        false
    }

    /// Whether some single values have positive probability although the support is not discrete.
    fn raw_has_atoms(&self) -> bool {
        false
    }

    /// The distributions that this one is built from, for closed-form divergences.
    fn raw_parts(&self) -> Parts<'_, T> {
        Parts::None
    }
}

/// What a wrapper is made of.
pub enum Parts<'d, T: Float> {
    None,
    /// A family from another crate, which may share its name with one of ours.
    Custom,
    /// A base, with this many of its batch axes taken as an event.
    Independent(&'d dyn Raw<T>, usize),
    /// The parameters and tables of a family that has an event axis.
    #[allow(private_interfaces, reason = "the enum is public only to seal the trait")]
    Events(&'d Batch<'d, T>),
    /// A base, and a description of its transform that leaves out the values of the parameters.
    Transformed {
        base: &'d dyn Raw<T>,
        structure: String,
    },
}

pub(crate) fn unsupported(name: &str, what: impl fmt::Display) -> Error {
    error!(Unsupported, "{name} has no {what}")
}

/// Every parameter, in order.
pub(crate) fn parameters<T: Float, D: Raw<T> + ?Sized>(d: &D) -> impl Iterator<Item = Parameter<'_, T>> {
    (0..).map_while(|index| d.raw_parameter(index))
}

/// A distribution's name and shapes.
#[derive(Clone, Copy)]
pub(crate) struct Axes<'d> {
    pub name: &'static str,
    pub batch: &'d [usize],
    pub event: &'d [usize],
}

impl<'d> Axes<'d> {
    #[inline]
    pub(crate) fn of<T: Float, D: Raw<T> + ?Sized>(d: &'d D) -> Self {
        Self { name: d.raw_name(), batch: d.raw_batch(), event: d.raw_event() }
    }

    /// The shape of the log-densities of `value`, stretched against any `weights`.
    pub(crate) fn job<T: Float>(self, value: &Operand<'_, T>, weights: Option<&Operand<'_, T>>) -> Result<Shape> {
        let Self { name, batch, event } = self;
        let Some(own) = value.shape().strip_suffix(event) else {
            return Err(error!(
                Shape,
                "{name}: the value has shape {:?}, but must end with the event shape {event:?}",
                value.shape()
            ));
        };
        let weights = weights.map_or(&[][..], Operand::shape);
        broadcast_shapes(&[batch, own, weights]).map_err(|error| error.within(name))
    }
}

/// The shape of the log-densities of `value`, or the error that says why there is none.
pub(crate) fn job_shape<T: Float, D: Raw<T> + ?Sized>(d: &D, value: &Operand<'_, T>) -> Result<Shape> {
    Axes::of(d).job(value, None)
}

/// `terms · weights`, where a weight of 0 gives 0 whatever the term.
pub(crate) fn weigh<'t, T: Float>(terms: &[T], weights: &[T], out: Blank<'t, T>) -> Filled<'t, T> {
    out.compute(
        [terms, weights],
        #[inline(always)]
        |[term, weight]| if weight == T::zero() { T::zero() } else { term * weight },
    )
}

/// Adds `terms · weights`, both stretched to `job`, into `sink`.
pub(crate) fn add_weighted<T: Float>(
    terms: &Operand<'_, T>,
    weights: Option<&Operand<'_, T>>,
    job: &[usize],
    sink: Sink<'_, T>,
) -> Result<()> {
    accumulate(job, 1, &mut [Some(sink)], &|range, adder| {
        let mut room = Buffer::new();
        for_tiles(
            [Some(terms.input()), weights.map(Operand::input)],
            job,
            range,
            0,
            &mut |positions, [terms, weights]| match weights {
                [] => adder.add(0, positions.start, terms),
                _ => adder.add(0, positions.start, &weigh(terms, weights, room.blank(terms.len()))),
            },
        );
    })
}
