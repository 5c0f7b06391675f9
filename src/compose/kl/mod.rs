//! Kullback–Leibler divergence.
//!
//! Families are recognised by name and read through their parameters, so no family's kernels are compiled for it.

mod cross;
mod estimate;
mod events;
mod gaussian;
mod laws;
mod scalars;

pub use estimate::{KlEstimate, kl_monte_carlo, kl_monte_carlo_keyed};

use crate::distribution::raw::{Axes, Parameter, Parts, Raw, Statistic, parameters};
use crate::distribution::{Parameters, all_gradients};
use crate::engine::{IntoOperand, Operand};
use crate::error::{ensure, error};
use crate::shape::Shape;
use crate::transform::arrays::{Sinks, stretch, sum_last, total, with_unit_axes, zip};
use crate::{Distribution, Error, Float, Gradient, Result, broadcast_shapes};
use ndarray::ArrayD;
use std::cell::RefCell;

/// KL(p ‖ q) = E_p[ln p − ln q] in closed form, with the two batches broadcast.
///
/// It is infinite where `p` has mass that `q` lacks. It covers the pairs that torch.distributions does, in any
/// parameterisation, also inside [`Independent`](crate::Independent) or under one shared transform. Any other pair gives
/// [`ErrorKind::Unsupported`](crate::ErrorKind::Unsupported), and [`kl_monte_carlo`] serves instead.
///
/// ```
/// use ndprob::prelude::*;
///
/// let kl = kl_divergence(&Normal::new([0.0, 2.0], 1.0)?, &Normal::new(0.0, 1.0)?)?;
/// assert_eq!(kl.as_slice(), Some(&[0.0, 2.0][..]));
/// # Ok::<(), ndprob::Error>(())
/// ```
pub fn kl_divergence<T: Float>(p: &impl Distribution<T>, q: &impl Distribution<T>) -> Result<ArrayD<T>> {
    Pair::of(Outline::of(p), Outline::of(q))?.values()
}

/// −E_p[ln q]: the entropy of `p` plus [`kl_divergence`].
pub fn cross_entropy<T: Float>(p: &impl Distribution<T>, q: &impl Distribution<T>) -> Result<ArrayD<T>> {
    zip([&kl_divergence(p, q)?, &p.raw_statistic(Statistic::Entropy)?], &|[kl, entropy]| kl + entropy)
}

/// The sum of [`kl_divergence`] over the batch, with its gradients for the parameters of `p` and of `q`.
///
/// An infinite divergence has gradients of 0, as do the parameters of a shared transform.
///
/// ```
/// use ndprob::prelude::*;
///
/// let (by_p, by_q) = kl_divergence_grad(&Normal::new(2.0, 1.0)?, &Normal::new(0.0, 1.0)?)?;
/// assert_eq!((by_p.total(), by_p.param("loc")?.item()?, by_q.param("loc")?.item()?), (2.0, 2.0, -2.0));
/// # Ok::<(), ndprob::Error>(())
/// ```
pub fn kl_divergence_grad<T: Float>(
    p: &impl Distribution<T>,
    q: &impl Distribution<T>,
) -> Result<(Gradient<T>, Gradient<T>)> {
    gradients(Outline::of(p), Outline::of(q), Operand::scalar(T::one()))
}

/// The gradients of `Σ weights · kl_divergence`. The weights stretch to the batch.
pub fn kl_divergence_grad_weighted<'w, T: Float>(
    p: &impl Distribution<T>,
    q: &impl Distribution<T>,
    weights: impl IntoOperand<'w, T>,
) -> Result<(Gradient<T>, Gradient<T>)> {
    gradients(Outline::of(p), Outline::of(q), weights.into_operand()?)
}

fn gradients<'d, T: Float>(
    p: Outline<'d, T>,
    q: Outline<'d, T>,
    weights: Operand<'_, T>,
) -> Result<(Gradient<T>, Gradient<T>)> {
    let (of_p, of_q) = (p.parameters.clone(), q.parameters.clone());
    let pair = Pair::of(p, q)?;
    let weights = weights.stretched(&pair.shape[..pair.shape.len() - pair.axes])?;
    let sum = total(&pair.values()?, &weights)?;
    let weights = with_unit_axes(&weights, pair.axes).stretched(&pair.shape)?;
    let (no_value, mut by_q) = (Operand::scalar(T::zero()), RefCell::new(None));
    let by_p = all_gradients(&of_p, (&no_value, false), None, &|first| {
        let sinks = RefCell::new(first.parameters);
        let second = all_gradients(&of_q, (&no_value, false), None, &|second| {
            pair.differentiate(&weights, &mut sinks.borrow_mut(), second.parameters).map(|()| sum)
        })?;
        by_q.replace(Some(second));
        Ok(sum)
    })?;
    Ok((by_p, by_q.get_mut().take().expect("both gradients were taken together")))
}

/// The batch shape of a divergence.
fn joint_batch(p: Axes<'_>, q: Axes<'_>) -> Result<Shape> {
    let (first, second) = (p.event, q.event);
    ensure!(first == second, Shape, "KL divergence: the event shapes {first:?} and {second:?} differ");
    broadcast_shapes(&[p.batch, q.batch]).map_err(|error| error.within("KL divergence"))
}

/// What a divergence reads of a distribution. A `dyn Raw` would have all of the family's kernels compiled.
struct Outline<'d, T: Float> {
    axes: Axes<'d>,
    parameters: Parameters<'d, T>,
    parts: Parts<'d, T>,
}

impl<'d, T: Float> Outline<'d, T> {
    fn of<D: Raw<T> + ?Sized>(d: &'d D) -> Self {
        Self { axes: Axes::of(d), parameters: parameters(d).collect(), parts: d.raw_parts() }
    }
}

/// Two families, found inside any wrappers that they share. Their parameters come first among the wrappers'.
struct Pair<'d, T: Float> {
    p: Outline<'d, T>,
    q: Outline<'d, T>,
    /// Their joint batch, whose last `axes` are summed.
    shape: Shape,
    axes: usize,
}

impl<'d, T: Float> Pair<'d, T> {
    fn of(p: Outline<'d, T>, q: Outline<'d, T>) -> Result<Self> {
        let shape = joint_batch(p.axes, q.axes)?;
        match (&p.parts, &q.parts) {
            (Parts::Independent(p, axes), Parts::Independent(q, same)) if axes == same => {
                Self::of(Outline::of(*p), Outline::of(*q)).map(|inner| Self { axes: inner.axes + axes, ..inner })
            }
            (Parts::Transformed { base: first, structure }, Parts::Transformed { base: second, structure: same }) => {
                let (first, second) = (Outline::of(*first), Outline::of(*second));
                let (own, other) = (&p.parameters[first.parameters.len()..], &q.parameters[second.parameters.len()..]);
                let shared = structure == same && own.iter().zip(other).all(are_equal);
                ensure!(
                    shared,
                    Unsupported,
                    "KL(Transformed ‖ Transformed) has no closed form unless the transforms are the same"
                );
                Self::of(first, second)
            }
            (Parts::Custom, _) | (_, Parts::Custom) => Err(Self { p, q, shape, axes: 0 }.no_closed_form()),
            _ => Ok(Self { p, q, shape, axes: 0 }),
        }
    }

    fn no_closed_form(&self) -> Error {
        error!(
            Unsupported,
            "KL({} ‖ {}) has no closed form here; `kl_monte_carlo` estimates it", self.p.axes.name, self.q.axes.name
        )
    }

    fn values(&self) -> Result<ArrayD<T>> {
        let values = match (&self.p.parts, &self.q.parts) {
            (Parts::Events(p), Parts::Events(q)) => events::values(self, [p, q])?,
            _ => scalars::values(self)?,
        };
        sum_last(stretch(values, &self.shape)?, self.axes)
    }

    fn differentiate(&self, weights: &Operand<'_, T>, by_p: Sinks<'_, '_, T>, by_q: Sinks<'_, '_, T>) -> Result<()> {
        match (&self.p.parts, &self.q.parts) {
            (Parts::Events(p), Parts::Events(q)) => events::differentiate(self, [p, q], weights, by_p, by_q),
            _ => scalars::differentiate(self, weights, by_p, by_q),
        }
    }
}

fn are_equal<T: Float>((own, other): (&Parameter<'_, T>, &Parameter<'_, T>)) -> bool {
    let differences = zip([own.operand, other.operand], &|[own, other]| f64::from(own != other));
    own.name() == other.name() && differences.is_ok_and(|all| all.iter().all(T::is_zero))
}
