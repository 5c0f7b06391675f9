//! Importance weights, and resampling by them.

use super::moments::Moments;
use super::{check_each, flattened, gathered, uniform_points};
use crate::engine::{Input, filled_vec, map, reserve};
use crate::error::ensure;
use crate::math::{Lane, exp};
use crate::{Float, IntoOperand, Key, Result};
use ndarray::{Array1, ArrayView1, aview1};

/// A way to draw indices in proportion to weights. Each is unbiased, and they differ in variance.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Resampling {
    /// Evenly spaced positions with one random offset. Every count is within 1 of its expectation.
    Systematic,
    /// One random position in each of the equal slices.
    Stratified,
    /// The whole part of each expected count, and multinomial draws for the rest.
    Residual,
    /// Independent draws.
    Multinomial,
}

/// The weights of an importance sample or of a set of particles.
///
/// ```
/// use ndprob::monte_carlo::{Resampling, Weights};
///
/// let weights = Weights::from_log([-1000.0, f64::NEG_INFINITY, -1000.0])?;
/// assert_eq!(weights.effective_sample_size(), 2.0);
/// assert_eq!(weights.resample(Resampling::Systematic, 4, ndprob::Key::new(1))?.to_vec(), [0, 0, 2, 2]);
/// # Ok::<(), ndprob::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct Weights {
    logs: Vec<f64>,
    shares: Vec<f64>,
    log_mean: f64,
    /// The standard deviation of the weights over their mean.
    variation: f64,
}

impl Weights {
    /// From a vector of log-weights of any size. −∞ is a weight of 0, but NaN, +∞ and all −∞ are errors.
    pub fn from_log<'x, T: Float>(log_weights: impl IntoOperand<'x, T>) -> Result<Self> {
        let logs = log_weights.into_operand()?.plain()?;
        ensure!(
            matches!(logs.shape(), [1..=usize::MAX]),
            Shape,
            "Weights: the log-weights have shape {:?}, but must be a vector that is not empty",
            logs.shape()
        );
        check_each(("Weights", "log_weights"), &logs, "finite or −∞", |log| log < f64::INFINITY)?;
        Self::normalize(flattened(&logs, logs.shape())?)
    }

    #[inline]
    fn normalize(mut logs: Vec<f64>) -> Result<Self> {
        let top = logs.iter().copied().fold(f64::NEG_INFINITY, f64::max);
        ensure!(top.is_finite(), InvalidValue, "Weights: all {} log-weights are −∞", logs.len());
        let scaled = map(
            [Input::new(&aview1(&logs).into_dyn())],
            2,
            #[inline(always)]
            move |[log]: [f64; 1]| exp(Lane(log - top)).0,
        )?;
        let mut shares = scaled.into_raw_vec_and_offset().0;
        let (total, spread) = (compensated_sum(&shares), Moments::of(&shares, 1)?.columns[0].spread);
        let (log_total, mean) = (libm::log(total), total / shares.len() as f64);
        shares.iter_mut().for_each(|share| *share /= total);
        logs.iter_mut().for_each(|log| *log = (*log - top) - log_total);
        Ok(Self { logs, shares, log_mean: top + libm::log(mean), variation: spread / mean })
    }

    /// The weights, scaled to sum to 1.
    pub fn normalized(&self) -> ArrayView1<'_, f64> {
        aview1(&self.shares)
    }

    /// The logarithms of [`normalized`](Self::normalized), which stay finite where it underflows.
    pub fn log_normalized(&self) -> ArrayView1<'_, f64> {
        aview1(&self.logs)
    }

    /// Kish's (Σ w)² / Σ w², from 1 to the number of weights.
    pub fn effective_sample_size(&self) -> f64 {
        (self.shares.len() as f64 / (1.0 + self.variation * self.variation)).max(1.0)
    }

    /// The logarithm of the mean weight, which estimates the target's normalising constant.
    pub fn log_evidence(&self) -> f64 {
        self.log_mean
    }

    /// The standard error of [`log_evidence`](Self::log_evidence), to first order, if the draws were independent.
    pub fn log_evidence_error(&self) -> f64 {
        self.variation / (self.shares.len() as f64 - 1.0).sqrt()
    }

    /// `count` indices with replacement, in increasing order and in linear time. A weight of 0 is never chosen.
    #[inline]
    pub fn resample(&self, scheme: Resampling, count: usize, key: Key) -> Result<Array1<usize>> {
        let slice = |(i, u): (usize, f64)| (i as f64 + u) / count as f64;
        let indices = match scheme {
            Resampling::Systematic => {
                let offset = uniforms(1, key)?[0];
                locate(&self.shares, (0..count).map(|i| slice((i, offset))))?
            }
            Resampling::Stratified => locate(&self.shares, uniforms(count, key)?.into_iter().enumerate().map(slice))?,
            Resampling::Residual => self.residual(count, key)?,
            Resampling::Multinomial => multinomial(&self.shares, count, key)?,
        };
        Ok(indices.into())
    }

    /// `count` distinct indices, in the order of successive draws in proportion to the weights that are left.
    ///
    /// It keeps the greatest log-weights after adding Gumbel noise, so weights too small to hold keep their order.
    #[inline]
    pub fn sample_without_replacement(&self, count: usize, key: Key) -> Result<Array1<usize>> {
        let mut ranked = reserve(self.logs.len())?;
        let noisy = self.logs.iter().zip(uniforms(self.logs.len(), key)?).enumerate();
        ranked.extend(noisy.filter(|(_, (log, _))| log.is_finite()).map(|(index, (log, u))| {
            // The noise breaks ties between log-weights so large that they absorb it.
            let wait = libm::log(-libm::log(u));
            (wait - log, wait, index)
        }));
        ensure!(
            count <= ranked.len(),
            InvalidValue,
            "Weights: cannot draw {count} distinct indices from {} positive weights",
            ranked.len()
        );
        let order = |a: &(f64, f64, usize), b: &_| a.partial_cmp(b).expect("no key is NaN");
        if count < ranked.len() {
            ranked.select_nth_unstable_by(count, order);
        }
        ranked[..count].sort_unstable_by(order);
        Ok(gathered(ranked[..count].iter().map(|entry| entry.2))?.into())
    }

    #[inline]
    fn residual(&self, count: usize, key: Key) -> Result<Vec<usize>> {
        let mut indices = reserve(count)?;
        let (mut copies, mut rests) = (filled_vec(self.shares.len(), 0)?, filled_vec(self.shares.len(), 0.0)?);
        let mut left = count;
        for ((share, copies), rest) in self.shares.iter().zip(&mut copies).zip(&mut rests) {
            // An expected count that rounding left just short of a whole number is that number.
            let expected = share * count as f64;
            *copies = ((expected * (1.0 + 4.0 * f64::EPSILON)) as usize).min(left);
            (*rest, left) = ((expected - *copies as f64).max(0.0), left - *copies);
        }
        multinomial(&rests, left, key)?.into_iter().for_each(|index| copies[index] += 1);
        indices.extend(copies.into_iter().enumerate().flat_map(|(index, copies)| std::iter::repeat_n(index, copies)));
        Ok(indices)
    }
}

/// Kahan's sum, so that equal weights get equal shares to one rounding however many there are.
fn compensated_sum(values: &[f64]) -> f64 {
    let add = |(sum, excess): (f64, f64), value: &f64| {
        let term = value - excess;
        (sum + term, (sum + term - sum) - term)
    };
    values.iter().fold((0.0, 0.0), add).0
}

#[inline]
fn uniforms(count: usize, key: Key) -> Result<Vec<f64>> {
    Ok(uniform_points(0..count, 1, key)?.into_raw_vec_and_offset().0)
}

/// Sums of exponential gaps, over their total, are uniform draws that are already sorted.
#[inline]
fn multinomial(weights: &[f64], count: usize, key: Key) -> Result<Vec<usize>> {
    let (mut arrivals, mut time) = (uniforms(count.saturating_add(1), key)?, 0.0);
    for arrival in &mut arrivals {
        time -= libm::log(*arrival);
        *arrival = time;
    }
    let scale = compensated_sum(weights) / time;
    locate(weights, arrivals[..count].iter().map(|arrival| arrival * scale))
}

/// For each of the increasing `positions`, the first index whose cumulative weight passes it.
fn locate(weights: &[f64], positions: impl ExactSizeIterator<Item = f64>) -> Result<Vec<usize>> {
    // Rounding can put a position past the total, and it must not land on a weight of 0.
    let last = weights.iter().rposition(|&weight| weight > 0.0).unwrap_or(0);
    let (mut index, mut reached) = (0, weights[0]);
    gathered(positions.map(|position| {
        while reached <= position && index < last {
            index += 1;
            reached += weights[index];
        }
        index
    }))
}
