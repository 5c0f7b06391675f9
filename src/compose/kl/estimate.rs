//! The divergence of any pair, by sampling.

use super::joint_batch;
use crate::compose::base::{Kind, draw, score};
use crate::distribution::raw::{Axes, Raw};
use crate::distribution::{draw_shape, key_for_rows};
use crate::engine::{Operand, filled};
use crate::error::ensure;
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
    estimate(&p.expand(&joint_batch(Axes::of(p), Axes::of(q))?)?, q, draws, key)
}

fn estimate<T: Float>(p: &dyn Raw<T>, q: &dyn Raw<T>, draws: usize, key: Key) -> Result<KlEstimate<T>> {
    ensure!(draws >= 2, InvalidValue, "a standard error needs at least 2 draws, but {draws} were asked for");
    let comparable = !p.raw_event().is_empty() || Kind::of(p)? == Kind::of(q)?;
    ensure!(comparable, Unsupported, "KL({} ‖ {}) compares probabilities with densities", p.raw_name(), q.raw_name());
    let batch = p.raw_batch();
    draw_shape(&[draws], batch, key)?;
    // Welford's running mean and sum of squares.
    let mut running = filled(batch, (0.0, 0.0))?;
    let step = ((1 << 16) / running.len().saturating_mul(p.raw_event().iter().product()).max(1)).max(1);
    for first in (0..if running.is_empty() { 0 } else { draws }).step_by(step) {
        let rows = first..draws.min(first + step);
        let key = key_for_rows(&rows, batch, key)?;
        let x = Operand::owned(draw(p, &draw_shape(&[rows.len()], batch, key)?, key)?);
        let gaps = score(p, &x)? - score(q, &x)?;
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
