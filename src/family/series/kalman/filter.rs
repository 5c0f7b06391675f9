//! Kalman's (1960) filter.

use super::products::{add_dots, add_product, add_transposed_product, make_symmetric};
use super::{Sizes, System};
use crate::column::Column;
use crate::linalg::{add_scaled, dot_in_order, transpose};
use crate::math::{LN_SQRT_2PI, ln, square};

/// What one observation leaves for the smoother. F is the covariance of the surprise v = y − H x. The rows and columns
/// of a missing output are 0.
pub(super) struct Update<'u> {
    /// The state, given this observation and the earlier ones.
    pub mean: &'u mut [f64],
    pub covariance: &'u mut [f64],
    /// The transpose of Kalman's gain: F⁻¹ H P.
    pub gain: &'u mut [f64],
    /// F⁻¹, and F⁻¹ v.
    pub precision: &'u mut [f64],
    pub scaled_surprise: &'u mut [f64],
}

impl<'u> Update<'u> {
    pub fn len(sizes @ Sizes { states, outputs }: Sizes) -> usize {
        sizes.belief() + outputs * (states + outputs + 1)
    }

    #[inline(always)]
    pub fn over(numbers: &'u mut [f64], Sizes { states, outputs }: Sizes) -> Self {
        let (mean, rest) = numbers.split_at_mut(states);
        let (covariance, rest) = rest.split_at_mut(states * states);
        let (gain, rest) = rest.split_at_mut(outputs * states);
        let (precision, scaled_surprise) = rest.split_at_mut(outputs * outputs);
        Self { mean, covariance, gain, precision, scaled_surprise }
    }
}

pub(super) struct Filter<'t> {
    pub sizes: Sizes,
    /// The mean and then the covariance P of the coming state.
    pub belief: &'t mut [f64],
    /// The numbers of the latest [`Update`].
    pub update: &'t mut [f64],
    /// The logarithm of the constant in the latest observation's density.
    log_normalizer: f64,
    /// Whether P has stopped changing, so that only the mean needs work until an output is missing.
    is_steady: bool,
    surprise: &'t mut [f64],
    wide: &'t mut [f64],
    squares: [&'t mut [f64]; 2],
}

impl<'t> Filter<'t> {
    /// A filter whose memory comes from the tile of this column.
    #[inline]
    pub fn new(tile: Column<'t>, sizes @ Sizes { states, outputs }: Sizes) -> Self {
        Self {
            sizes,
            belief: tile.scratch(sizes.belief()),
            update: tile.scratch(Update::len(sizes)),
            log_normalizer: 0.0,
            is_steady: false,
            surprise: tile.scratch(outputs),
            wide: tile.scratch(outputs * states),
            squares: [0; 2].map(|_| tile.scratch(states * states)),
        }
    }

    #[inline]
    pub fn start(&mut self, system: &System<'_>) {
        let (mean, covariance) = self.belief.split_at_mut(self.sizes.states);
        mean.copy_from_slice(system.initial_loc);
        covariance.copy_from_slice(system.initial_covariance);
        make_symmetric(covariance, self.sizes.states);
        self.is_steady = false;
    }

    /// Goes back to an earlier [`belief`](Self::belief).
    #[inline]
    pub fn resume(&mut self, belief: &[f64]) {
        self.belief.copy_from_slice(belief);
        self.is_steady = false;
    }

    /// Takes in an observation, whose missing outputs are NaN, and gives its log-density given the earlier ones.
    #[inline]
    pub fn step(&mut self, system: &System<'_>, y: &[f64]) -> f64 {
        let (Sizes { states, outputs }, is_complete) = (self.sizes, !y.iter().any(|own| own.is_nan()));
        if !(self.is_steady && is_complete) {
            self.update_covariance(system, y);
            self.is_steady = self.predict_covariance(system) && is_complete;
        }
        let (Update { mean, gain, precision, scaled_surprise, .. }, coming) =
            (Update::over(self.update, self.sizes), &mut self.belief[..states]);
        for (j, (surprise, y)) in self.surprise.iter_mut().zip(y).enumerate() {
            *surprise = if y.is_nan() { 0.0 } else { y - dot_in_order(coming, &system.observation[j * states..]) };
        }
        for (j, scaled) in scaled_surprise.iter_mut().enumerate() {
            *scaled = dot_in_order(self.surprise, &precision[j * outputs..]);
        }
        for (i, own) in mean.iter_mut().enumerate() {
            *own = (0..outputs).fold(coming[i], |sum, j| sum + gain[j * states + i] * self.surprise[j]);
        }
        for (i, own) in coming.iter_mut().enumerate() {
            *own = dot_in_order(mean, &system.transition[i * states..]);
        }
        self.log_normalizer - 0.5 * dot_in_order(self.surprise, scaled_surprise)
    }

    #[inline]
    fn update_covariance(&mut self, system: &System<'_>, y: &[f64]) {
        let (Sizes { states, outputs }, seen) = (self.sizes, &mut *self.wide);
        let (Update { covariance, gain, precision, .. }, prior) =
            (Update::over(self.update, self.sizes), &self.belief[states..]);
        seen.fill(0.0);
        add_product(seen, 1.0, system.observation, prior, [states, states]);
        precision.copy_from_slice(system.observation_covariance);
        add_dots(precision, 1.0, seen, system.observation, states);
        make_symmetric(precision, outputs);
        self.log_normalizer = invert_observed(precision, y);
        gain.fill(0.0);
        add_product(gain, 1.0, precision, seen, [outputs, states]);
        covariance.copy_from_slice(prior);
        add_transposed_product(covariance, -1.0, gain, seen, [states, states]);
        // Joseph's form subtracts a further term that is 0 but for rounding. It restores what a vague prior cancelled.
        seen.fill(0.0);
        add_dots(seen, 1.0, system.observation, covariance, states);
        add_product(seen, -1.0, system.observation_covariance, gain, [outputs, states]);
        add_transposed_product(covariance, -1.0, gain, seen, [states, states]);
        make_symmetric(covariance, states);
    }

    /// Sets P for the next step, and says whether it moved by no more than rounding.
    #[inline]
    fn predict_covariance(&mut self, system: &System<'_>) -> bool {
        let (states, [moved, next]) = (self.sizes.states, &mut self.squares);
        moved.fill(0.0);
        add_product(moved, 1.0, system.transition, Update::over(self.update, self.sizes).covariance, [states, states]);
        transpose(moved, states);
        next.copy_from_slice(system.transition_covariance);
        add_product(next, 1.0, system.transition, moved, [states, states]);
        make_symmetric(next, states);
        let before = &mut self.belief[states..];
        let is_still = |i: usize, j: usize| {
            let change = next[i * states + j] - before[i * states + j];
            let [first, second] = [i, j].map(|k| next[k * (states + 1)]);
            change == 0.0 || (change / first * (change / second)).abs() <= square(2.0 * f64::EPSILON)
        };
        let is_steady = (0..states).all(|i| (0..=i).all(|j| is_still(i, j)));
        before.copy_from_slice(next);
        is_steady
    }
}

/// Inverts the part of a covariance that belongs to the observed outputs, by Gauss–Jordan elimination, and clears the
/// rest. It gives the logarithm of the constant in their normal density.
#[inline]
fn invert_observed(matrix: &mut [f64], y: &[f64]) -> f64 {
    let (dim, mut log_normalizer) = (y.len(), 0.0);
    for k in 0..dim {
        if y[k].is_nan() {
            (0..dim).for_each(|j| (matrix[k * dim + j], matrix[j * dim + k]) = (0.0, 0.0));
            continue;
        }
        let (before, rest) = matrix.split_at_mut(k * dim);
        let (row, after) = rest.split_at_mut(dim);
        let pivot = std::mem::replace(&mut row[k], 1.0);
        log_normalizer -= 0.5 * ln(pivot) + LN_SQRT_2PI;
        row.iter_mut().for_each(|entry| *entry /= pivot);
        for i in 0..dim - 1 {
            let other = if i < k { &mut before[i * dim..][..dim] } else { &mut after[(i - k) * dim..][..dim] };
            let factor = std::mem::take(&mut other[k]);
            add_scaled(other, -factor, row);
        }
    }
    log_normalizer
}
