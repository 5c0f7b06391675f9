//! The divergence of any pair, by sampling.

use super::pair::joint_batch;
use crate::distribution::{Core, draw_shape, key_for_rows, questions};
use crate::engine::{Operand, filled};
use crate::error::ensure;
use crate::law::{Kind, Law, Work};
use crate::{Distribution, Float, Key, Result};
use ndarray::ArrayD;
use rand::Rng;

/// A Monte Carlo estimate of a divergence, for each batch element.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct KlEstimate<T = f64> {
    /// The mean of ln p − ln q over the draws.
    pub value: ArrayD<T>,
    /// The standard error of that mean. It is NaN where the mean is infinite.
    pub standard_error: ArrayD<T>,
}

/// Estimates KL(p ‖ q) for any pair, from `draws` draws of `p`, which are held a block at a time.
///
/// ```
/// use ndprob::prelude::*;
///
/// let (p, q) = (Logistic::new(0.0, 1.0)?, Normal::new(0.0, 2.0)?);
/// let estimate = kl_monte_carlo(&p, &q, 10_000, &mut ndprob::rng(1))?;
/// assert!(estimate.standard_error.item()? < 0.01);
/// # Ok::<(), ndprob::Error>(())
/// ```
pub fn kl_monte_carlo<T: Float>(
    p: &impl Distribution<T>,
    q: &impl Distribution<T>,
    draws: usize,
    rng: &mut (impl Rng + ?Sized),
) -> Result<KlEstimate<T>> {
    kl_monte_carlo_keyed(p, q, draws, Key::from_rng(rng))
}

/// [`kl_monte_carlo`] from a key.
pub fn kl_monte_carlo_keyed<T: Float>(
    p: &impl Distribution<T>,
    q: &impl Distribution<T>,
    draws: usize,
    key: Key,
) -> Result<KlEstimate<T>> {
    estimate(&p.expand(&joint_batch(p.raw().axes(), q.raw().axes())?)?, q, draws, key)
}

/// How many numbers of each value lie on atoms.
fn atoms<T: Float>(d: &impl Core<T>, x: &Operand<'_, T>) -> Result<ArrayD<T>> {
    let law = d.law();
    questions::at_values(
        d,
        &[x],
        (law.effort(Work::Density), None),
        &|tile| law.atoms(tile.slots, tile.arguments[0]),
        |call| call.array(),
    )
}

fn estimate<T: Float>(
    p: &impl Distribution<T>,
    q: &impl Distribution<T>,
    draws: usize,
    key: Key,
) -> Result<KlEstimate<T>> {
    ensure!(draws >= 2, InvalidValue, "a standard error needs at least 2 draws, but {draws} were asked for");
    let (kind, batch, names) =
        (p.raw().law().traits().kind, p.batch_shape(), [p.raw().axes().name, q.raw().axes().name]);
    ensure!(
        kind == q.raw().law().traits().kind,
        Unsupported,
        "KL({} ‖ {}) compares probabilities with densities",
        names[0],
        names[1]
    );
    draw_shape(&[draws], batch, key)?;
    // Welford's running mean and sum of squares.
    let mut running = filled(batch, (0.0, 0.0))?;
    let step = ((1 << 16) / running.len().saturating_mul(p.event_shape().iter().product()).max(1)).max(1);
    for first in (0..if running.is_empty() { 0 } else { draws }).step_by(step) {
        let rows = first..draws.min(first + step);
        let key = key_for_rows(&rows, batch, key)?;
        let x = Operand::owned(p.sample_keyed(&[rows.len()], key)?);
        let mut gaps = p.log_prob(x.clone())? - q.log_prob(x.clone())?;
        if kind == Kind::Mixed {
            // Where `p` has a mass and `q` only a density, `q` cannot give the draw.
            gaps.zip_mut_with(&(atoms(p.raw(), &x)? - atoms(q.raw(), &x)?), |gap, &extra| {
                *gap = if extra > T::zero() { T::infinity() } else { *gap }
            });
        }
        for (row, gaps) in rows.zip(gaps.outer_iter()) {
            running.zip_mut_with(&gaps, |(mean, squares): &mut (f64, f64), gap| {
                let offset = gap.widen() - *mean;
                *mean += if mean.is_finite() { offset / (row + 1) as f64 } else { 0.0 };
                *squares += offset * (gap.widen() - *mean);
            });
        }
    }
    Ok(KlEstimate {
        value: running.mapv(|(mean, _)| T::narrow(mean)),
        standard_error: running.mapv(|(_, squares)| T::narrow((squares / draws as f64 / (draws - 1) as f64).sqrt())),
    })
}
