//! One batch element's data and its solution, in `f64`.

use super::FitStatus;
use crate::engine::filled_vec;
use crate::math::{abs, ln, ln_1p_shortfall, sqrt, square};
use ndarray::{ArrayD, ArrayView2};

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
    /// If any observation is censored, the upper end of each. The observations then lie in the order of what is [`Known`].
    pub highs: Vec<f64>,
    /// If the data is truncated, the interval (from, to] of each observation, or one that all share.
    pub window: [Vec<f64>; 2],
    /// For each parameter, any value that it has for each observation. It is then also fixed, at the greatest of those.
    pub each: Vec<Vec<f64>>,
    /// The number of each observation in the caller's data.
    pub origins: Vec<usize>,
}

/// What is known of an observation.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Known {
    Exact,
    Above,
    AtMost,
    Between,
}

impl Known {
    pub fn of(low: f64, high: f64) -> Self {
        match (low, high) {
            _ if low == high => Self::Exact,
            (_, f64::INFINITY) => Self::Above,
            (f64::NEG_INFINITY, _) => Self::AtMost,
            _ => Self::Between,
        }
    }
}

/// The parameters' elements lie one parameter after another.
#[derive(Clone)]
pub struct Solution {
    pub values: Vec<f64>,
    pub errors: Vec<f64>,
    /// A square matrix, whose rows' outer products sum to the covariance. If it is empty, the estimates are uncorrelated.
    pub factor: Vec<f64>,
    /// It is +∞ if the likelihood is unbounded.
    pub log_likelihood: f64,
    pub status: FitStatus,
}

impl Solution {
    pub fn without_maximum(values: Vec<f64>, log_likelihood: f64) -> Self {
        Self {
            errors: vec![f64::NAN; values.len()],
            values,
            factor: Vec::new(),
            log_likelihood,
            status: FitStatus::NoMaximum,
        }
    }

    pub fn converged(values: Vec<f64>, errors: Vec<f64>, log_likelihood: f64) -> Self {
        Self { values, errors, factor: Vec::new(), log_likelihood, status: FitStatus::Converged }
    }

    /// The better of two solutions. A search that ended well beats one that did not, and a maximum beats a limit that it equals.
    #[inline]
    pub fn or_better(self, other: Self) -> Self {
        let rank = |own: &Self| {
            let (log, is_peak) = (own.reported_log_likelihood(), own.status == FitStatus::Converged);
            (
                log.is_finite() && own.status != FitStatus::NotConverged,
                log + if is_peak { 1e-10 * (1.0 + abs(log)) } else { 0.0 },
            )
        };
        if rank(&other) > rank(&self) { other } else { self }
    }

    /// The log-likelihood, or −∞ if the estimates fit nothing. Such a fit then loses every comparison.
    pub fn reported_log_likelihood(&self) -> f64 {
        let is_fit = self.log_likelihood < f64::INFINITY && self.values.iter().all(|value| !value.is_nan());
        if is_fit { self.log_likelihood } else { f64::NEG_INFINITY }
    }
}

/// Why a batch element has no solution.
pub enum Refusal {
    /// No parameters that are allowed give this one of the caller's observations any probability.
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
    /// The `kept` ones among all of a caller's observations, in the order and the form that the fields promise.
    #[inline]
    pub fn prepared(mut self, mut kept: Vec<usize>) -> Self {
        if kept.iter().all(|&row| self.known(row) == Known::Exact) {
            self.highs.clear();
        }
        if !self.highs.is_empty() {
            kept.sort_by_key(|&row| self.known(row));
        }
        if kept.len() < self.weights.len() || !self.highs.is_empty() {
            self = self.picked(&kept, kept.iter().map(|&row| self.weights[row]).collect());
        }
        if self.window.iter().all(|ends| ends.iter().all(|&end| end == ends[0])) {
            self.window.iter_mut().for_each(|ends| ends.truncate(1));
        }
        for (fixed, each) in self.fixed.iter_mut().zip(&self.each).filter(|(_, each)| !each.is_empty()) {
            *fixed = Some(vec![each.iter().copied().fold(f64::NEG_INFINITY, f64::max)]);
        }
        Self { total_weight: self.weights.iter().sum(), origins: kept, ..self }
    }

    /// Some of the observations, with new weights.
    #[inline]
    pub fn picked(&self, rows: &[usize], weights: Vec<f64>) -> Self {
        fn pick<A: Copy>(all: &[A], rows: &[usize], count: usize) -> Vec<A> {
            let width = all.len() / count;
            if width == 0 {
                all.into()
            } else {
                rows.iter().flat_map(|row| &all[row * width..][..width]).copied().collect()
            }
        }
        let numbers = |all: &Vec<f64>| pick(all, rows, self.weights.len());
        Self {
            values: numbers(&self.values),
            total_weight: weights.iter().sum(),
            weights,
            fixed: self.fixed.clone(),
            starts: self.starts.clone(),
            highs: numbers(&self.highs),
            window: self.window.each_ref().map(numbers),
            each: self.each.iter().map(numbers).collect(),
            origins: pick(&self.origins, rows, self.weights.len()),
        }
    }

    /// The upper end of each observation.
    pub fn upper_ends(&self) -> &[f64] {
        if self.highs.is_empty() { &self.values } else { &self.highs }
    }

    pub fn known(&self, row: usize) -> Known {
        self.highs.get(row).map_or(Known::Exact, |&high| Known::of(self.values[row], high))
    }

    /// Whether the observations are exact, and are draws from one distribution.
    pub fn is_plain(&self) -> bool {
        self.highs.is_empty() && self.window[0].is_empty() && self.each.iter().all(Vec::is_empty)
    }

    /// A number that stands for an observation: the middle of its interval, or its one finite end.
    pub fn typical(&self, row: usize) -> f64 {
        let (low, high) = (self.values[row], self.upper_ends()[row]);
        if low.is_infinite() {
            high
        } else if high.is_infinite() {
            low
        } else {
            low.midpoint(high)
        }
    }

    /// A plain problem of the [`typical`](Self::typical) numbers that are finite.
    #[inline]
    pub fn simplified(&self) -> Self {
        let rows: Vec<_> = (0..self.weights.len()).filter(|&row| self.typical(row).is_finite()).collect();
        let own = self.picked(&rows, rows.iter().map(|&row| self.weights[row]).collect());
        let (values, each) = (rows.iter().map(|&row| self.typical(row)).collect(), vec![Vec::new(); self.each.len()]);
        Self { values, highs: Vec::new(), window: Default::default(), each, ..own }
    }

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

    /// A row for each observation.
    pub fn rows(&self) -> ArrayView2<'_, f64> {
        let shape = (self.weights.len(), self.values.len() / self.weights.len());
        ArrayView2::from_shape(shape, &self.values).expect("each weight has one event")
    }

    /// The weighted mean of `f` of each coordinate and its number.
    pub fn means_of(&self, f: impl Fn(f64, usize) -> f64) -> crate::Result<Vec<f64>> {
        let mut means = filled_vec(self.rows().ncols(), 0.0)?;
        for (row, weight) in self.values.chunks(means.len()).zip(&self.weights) {
            means
                .iter_mut()
                .zip(row)
                .enumerate()
                .for_each(|(j, (mean, &x))| *mean += weight / self.total_weight * f(x, j));
        }
        Ok(means)
    }

    /// The solution at estimates that are a maximum, unless the fixed ones rule out an observation.
    pub fn solved(&self, values: Vec<f64>, errors: Vec<f64>, log_probs: &ArrayD<f64>) -> Outcome {
        if let Some(observation) = log_probs.iter().position(|&term| term == f64::NEG_INFINITY) {
            return Err(Refusal::Impossible(self.origins[observation]));
        }
        let log_likelihood = log_probs.iter().zip(&self.weights).map(|(term, weight)| term * weight).sum();
        Ok(Solution::converged(values, errors, log_likelihood))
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
