//! One batch element's data and its solution, in `f64`.

use super::FitStatus;
use crate::math::{abs, ln, ln_1p_shortfall, sqrt, square};

/// The observations of positive weight, and what the caller has set.
#[derive(Clone)]
pub struct Problem {
    /// One event after another.
    pub values: Vec<f64>,
    pub weights: Vec<f64>,
    pub total_weight: f64,
    /// For each parameter, its elements if they were given.
    pub fixed: Vec<Option<Vec<f64>>>,
    pub starts: Vec<Option<Vec<f64>>>,
}

/// The parameters' elements lie one parameter after another.
pub struct Solution {
    pub values: Vec<f64>,
    pub errors: Vec<f64>,
    /// It is +∞ if the likelihood is unbounded.
    pub log_likelihood: f64,
    pub status: FitStatus,
}

impl Solution {
    pub fn without_maximum(values: Vec<f64>, log_likelihood: f64) -> Self {
        Self { errors: vec![f64::NAN; values.len()], values, log_likelihood, status: FitStatus::NoMaximum }
    }

    /// The log-likelihood, or −∞ if the estimates fit nothing. Such a fit then loses every comparison.
    pub fn reported_log_likelihood(&self) -> f64 {
        let is_fit = self.log_likelihood < f64::INFINITY && self.values.iter().all(|value| !value.is_nan());
        if is_fit { self.log_likelihood } else { f64::NEG_INFINITY }
    }
}

/// Why a batch element has no solution.
pub enum Refusal {
    /// The fixed parameters or starting values give this observation no probability.
    Impossible(usize),
    Failed(crate::Error),
}

impl From<crate::Error> for Refusal {
    fn from(error: crate::Error) -> Self {
        Self::Failed(error)
    }
}

pub type Outcome = Result<Solution, Refusal>;

impl Problem {
    /// Parameter `index` if it is fixed, and `estimate` otherwise.
    pub fn fixed_or(&self, index: usize, estimate: f64) -> f64 {
        self.fixed[index].as_ref().map_or(estimate, |value| value[0])
    }

    /// The weighted mean of `f` of each number, summed in blocks so that rounding does not build up.
    pub fn mean_of(&self, f: impl Fn(f64) -> f64) -> f64 {
        let block =
            |(values, weights): (&[f64], &[f64])| values.iter().zip(weights).map(|(&x, w)| w * f(x)).sum::<f64>();
        self.values.chunks(1024).zip(self.weights.chunks(1024)).map(block).sum::<f64>() / self.total_weight
    }

    /// The mean of `f`, refined once so that it is exact for constant data.
    pub fn centre_of(&self, f: impl Fn(f64) -> f64) -> f64 {
        let rough = self.mean_of(&f);
        if rough.is_finite() { rough + self.mean_of(|x| f(x) - rough) } else { rough }
    }

    pub fn mean(&self) -> f64 {
        self.centre_of(|x| x)
    }

    /// The root mean square of `f`, scaled so that the squares neither overflow nor underflow.
    pub fn spread_of(&self, f: impl Fn(f64) -> f64) -> f64 {
        let unit = self.values.iter().fold(f64::MIN_POSITIVE, |most, &x| most.max(abs(f(x))));
        unit * sqrt(self.mean_of(|x| square(f(x) / unit)))
    }

    pub fn range(&self) -> (f64, f64) {
        self.values.iter().fold((f64::INFINITY, f64::NEG_INFINITY), |(low, high), &x| (low.min(x), high.max(x)))
    }

    /// The weighted quartiles.
    pub fn quartiles(&self) -> [f64; 3] {
        self.quantiles([0.25, 0.5, 0.75])
    }

    /// The weighted quantiles. Where a level falls between two observations, it is their midpoint.
    pub fn quantiles<const N: usize>(&self, levels: [f64; N]) -> [f64; N] {
        let mut sorted: Vec<_> = self.values.iter().copied().zip(self.weights.iter().copied()).collect();
        sorted.sort_unstable_by(|a, b| a.0.total_cmp(&b.0).then(a.1.total_cmp(&b.1)));
        let mut below = 0.0;
        sorted.iter_mut().for_each(|(_, weight)| (*weight, below) = (below + *weight, below + *weight));
        levels.map(|level| {
            let at = |index: usize| sorted[index.min(sorted.len() - 1)].0;
            at(sorted.partition_point(|pair| pair.1 < level * below))
                .midpoint(at(sorted.partition_point(|pair| pair.1 <= level * below)))
        })
    }

    /// The median and half the interquartile range, or a standard deviation where ties make that 0.
    #[inline]
    pub fn robust_placement(&self) -> (f64, f64) {
        let [lower, median, upper] = self.quartiles();
        (median, if upper > lower { 0.5 * upper - 0.5 * lower } else { self.spread_of(|x| x - median) })
    }
}

/// A term whose average over data with this mean is `ln(mean) − mean(ln x)`. It does not cancel on tight data.
pub fn log_gap(x: f64, mean: f64) -> f64 {
    if x > 0.5 * mean { ln_1p_shortfall((x - mean) / mean) } else { x / mean - 1.0 - ln(x) + ln(mean) }
}
