//! The functions that users call.

use super::pair::Pair;
use crate::distribution::Core;
use crate::engine::{IntoOperand, Operand, map};
use crate::shape::check_stretch;
use crate::{Distribution, Float, Gradient, Result};
use ndarray::ArrayD;

pub use super::estimate::{KlEstimate, kl_monte_carlo, kl_monte_carlo_keyed};

/// KL(p ‖ q) = E_p[ln p − ln q] in closed form, with the two batches broadcast.
///
/// It is infinite where `p` has mass that `q` lacks. It covers the pairs that torch.distributions does, in any
/// parameterisation, also inside [`Independent`](crate::Independent) or under one shared transform, and those that
/// [`register_kl`](crate::custom::register_kl) adds. Any other pair gives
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
    Pair::with(p.raw(), q.raw(), |pair| pair.call(|call| call.array()))
}

/// −E_p[ln q]: the entropy of `p` plus [`kl_divergence`].
pub fn cross_entropy<T: Float>(p: &impl Distribution<T>, q: &impl Distribution<T>) -> Result<ArrayD<T>> {
    let mut divergence = kl_divergence(p, q)?;
    divergence += &p.entropy()?;
    Ok(divergence)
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
    gradients(p.raw(), q.raw(), None)
}

/// The gradients of `Σ weights · kl_divergence`. The weights stretch to the batch.
pub fn kl_divergence_grad_weighted<'w, T: Float>(
    p: &impl Distribution<T>,
    q: &impl Distribution<T>,
    weights: impl IntoOperand<'w, T>,
) -> Result<(Gradient<T>, Gradient<T>)> {
    gradients(p.raw(), q.raw(), Some(&weights.into_operand()?))
}

/// The sum of [`cross_entropy`] over the batch, with its gradients for the parameters of `p` and of `q`.
pub fn cross_entropy_grad<T: Float>(
    p: &impl Distribution<T>,
    q: &impl Distribution<T>,
) -> Result<(Gradient<T>, Gradient<T>)> {
    cross_entropy_grad_weighted(p, q, Operand::scalar(T::one()))
}

/// The gradients of `Σ weights · cross_entropy`. The weights stretch to the batch.
pub fn cross_entropy_grad_weighted<'w, T: Float>(
    p: &impl Distribution<T>,
    q: &impl Distribution<T>,
    weights: impl IntoOperand<'w, T>,
) -> Result<(Gradient<T>, Gradient<T>)> {
    let weights = weights.into_operand()?;
    let (mut by_p, mut by_q) = gradients(p.raw(), q.raw(), Some(&weights))?;
    // An infinite cross-entropy has no gradient, so the entropy must add none there.
    let divergences = Operand::owned(kl_divergence(p, q)?);
    let finite = map(
        [weights.input(), divergences.input()],
        1,
        |[weight, kl]| if kl.is_infinite() { T::zero() } else { weight },
    )?;
    by_p.add(&p.entropy_grad_weighted(finite)?);
    by_q.total = by_p.total;
    Ok((by_p, by_q))
}

fn gradients<T: Float>(
    p: &impl Core<T>,
    q: &impl Core<T>,
    weights: Option<&Operand<'_, T>>,
) -> Result<(Gradient<T>, Gradient<T>)> {
    Pair::with(p, q, |pair| {
        let mut by_p = pair.call(|call| {
            weights.map_or(Ok(()), |weights| check_stretch(weights.shape(), call.shape))?;
            call.gradient(weights, 0)
        })?;
        let by_q = by_p.split_off(pair.real_count);
        Ok((by_p, by_q))
    })
}
