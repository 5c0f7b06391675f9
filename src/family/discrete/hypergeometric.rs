//! The hypergeometric distribution.

use crate::family::parts::counts::{Outline, log_short_sum, tails_from_log};
use crate::family::{Family, Moments, Source, Summary};
use crate::math::special::cross_ratio_tails;
use crate::math::{Level, Real, Tails, count_peak, floor, max, min, sqrt, table_deviance};
use crate::random::variates;

crate::family! {
    /// The hypergeometric distribution: the successes among `draws` items taken without replacement. The probability
    /// of k is C(successes, k) C(population − successes, draws − k) / C(population, draws).
    ///
    /// It matches `scipy.stats.hypergeom(population, successes, draws)`.
    ///
    /// ```
    /// use ndprob::prelude::*;
    ///
    /// // Fisher's lady names all four of the eight cups that had the milk first.
    /// let p_value = Hypergeometric::<f64>::new(8, 4, 4)?.sf(3)?.item()?;
    /// assert!((p_value - 1.0 / 70.0).abs() < 1e-15);
    /// # Ok::<(), ndprob::Error>(())
    /// ```
    pub struct Hypergeometric;

    /// From the size of the population, the successes in it, and the number of items drawn.
    fn new(population: Count, successes: Count, draws: Count) -> HypergeometricAt
    where
        successes: "at most population" if successes <= population;
        draws: "at most population" if draws <= population;
    { HypergeometricAt { population, successes, draws } }
}

#[derive(Clone, Copy)]
struct HypergeometricAt<R> {
    population: R,
    successes: R,
    draws: R,
}

impl<R: Real> HypergeometricAt<R> {
    /// Successes and failures by row, and drawn and left by column.
    #[inline(always)]
    fn table(self, k: R) -> [[R; 2]; 2] {
        let Self { population, successes, draws } = self;
        [[k, successes - k], [draws - k, max((population - successes) - (draws - k), R::of(0.0))]]
    }

    fn plain(self) -> HypergeometricAt<f64> {
        HypergeometricAt { population: self.population.get(), successes: self.successes.get(), draws: self.draws.get() }
    }
}

impl HypergeometricAt<f64> {
    /// The distribution of the cell of the table with the least mean, where floats are densest.
    fn least_cell(self) -> Self {
        let rarer = |count: f64| min(count, self.population - count);
        Self { successes: rarer(self.successes), draws: rarer(self.draws), ..self }
    }

    /// The shares of the population that `count` and the rest are.
    fn shares(self, count: f64) -> (f64, f64) {
        let total = max(self.population, 1.0);
        (count / total, (self.population - count) / total)
    }

    fn variance(self) -> f64 {
        let (total, (p, q), (_, left)) = (self.population, self.shares(self.successes), self.shares(self.draws));
        self.draws * p * q * left * (total / max(total - 1.0, 1.0))
    }

    fn outline(self) -> Outline {
        let (total, stddev) = (self.population, sqrt(self.variance()));
        let tilt = |count: f64| total - count - count;
        let skewness = tilt(self.successes) / total * (tilt(self.draws) / max(total - 2.0, 1.0)) / stddev;
        Outline { mean: self.draws * self.shares(self.successes).0, stddev, skewness }
    }

    #[inline]
    fn summed_tails(self, k: f64) -> Tails<f64> {
        let Self { population, successes, draws } = self;
        let halved = |count: f64, other: f64| count == population - count && 2.0 * k + 1.0 == other;
        if halved(successes, draws) || halved(draws, successes) {
            return Tails::new(0.5, 0.5);
        }
        let ([[_, left], [missed, rest]], cell) = (self.table(k), self.least_cell());
        let (k, reversed) = match (cell.successes < successes, cell.draws < draws) {
            (false, false) => (k, false),
            (true, false) => (missed - 1.0, true),
            (false, true) => (left - 1.0, true),
            (true, true) => (rest, false),
        };
        cell.least_cell_tails(k).swapped_if(reversed)
    }

    #[inline]
    fn least_cell_tails(self, k: f64) -> Tails<f64> {
        if k >= self.support().1 {
            return Tails::certain(true);
        }
        let upper = k + 0.5 > self.draws * self.shares(self.successes).0;
        let first = if upper { k + 1.0 } else { k };
        // Along the tail one diagonal of the table falls to 0, and the other rises.
        let [[a, b], [c, d]] = self.table(first);
        let (falling, rising) = if upper { ([b, c], [d, a]) } else { ([d, a], [b, c]) };
        let step = |j: f64| (falling[0] - j) / (rising[0] + j + 1.0) * ((falling[1] - j) / (rising[1] + j + 1.0));
        if let Some(log_sum) = log_short_sum(step, min(falling[0], falling[1]) + 1.0) {
            return tails_from_log(upper, self.log_kernel(first) + self.log_normalizer() + log_sum);
        }
        let [[a, b], [c, d]] = self.table(k);
        cross_ratio_tails([[a + 1.0, b], [c, d + 1.0]]).swapped()
    }
}

impl<R: Real> Family<R> for HypergeometricAt<R> {
    const DISCRETE: bool = true;
    const ITERATIVE: bool = true;
    const NORMALIZER_USES: &[&str] = &["population", "successes", "draws"];

    #[inline(always)]
    fn support(self) -> (R, R) {
        let Self { population, successes, draws } = self;
        let (fewer, more) = (min(successes, draws), max(successes, draws));
        (max(fewer - (population - more), R::of(0.0)), fewer)
    }

    #[inline(always)]
    fn log_normalizer(self) -> R {
        let Self { population, successes, draws } = self;
        let of_rows = count_peak(successes) + count_peak(population - successes);
        count_peak(population) - of_rows - (count_peak(draws) + count_peak(population - draws))
    }

    #[inline(always)]
    fn log_kernel(self, k: R) -> R {
        let [[a, b], [c, d]] = self.table(k);
        // Halving keeps the rounded sum of the cells finite.
        let deviance = table_deviance([[a * 0.5, b * 0.5], [c * 0.5, d * 0.5]]) * 2.0;
        (count_peak(a) + count_peak(b)) + (count_peak(c) + count_peak(d)) - deviance
    }

    fn careful_log_prob(self, k: R) -> R {
        if self.population == 0.0 { R::of(0.0) } else { self.log_kernel(k) + self.log_normalizer() }
    }

    fn tails(self, k: R) -> Tails<R> {
        self.plain().summed_tails(k.get()).map(R::of)
    }

    fn quantile(self, level: Level<R>) -> R {
        self.plain().outline().quantile(self, level)
    }

    #[inline(always)]
    fn draw(self, source: &mut impl Source<R>) -> R {
        source.variate::<variates::Hypergeometric>([self.population, self.successes, self.draws])
    }

    fn entropy(self) -> R {
        let cell = self.plain().least_cell();
        R::of(cell.outline().entropy(cell))
    }
}

impl Summary for HypergeometricAt<f64> {
    fn moments(self) -> Moments {
        let (total, variance) = (self.population, self.variance());
        let ((p, q), (taken, left)) = (self.shares(self.successes), self.shares(self.draws));
        let main =
            (1.0 + 1.0 / total - 6.0 * (p * q + taken * left)) * (total / (total - 2.0)) * (total / (total - 3.0));
        let kurtosis = main / variance + (30.0 + 24.0 / (total - 2.0)) / (total - 3.0);
        // A population this small leaves at most two values.
        self.outline().moments(variance, if total <= 3.0 { 1.0 / variance - 6.0 } else { kurtosis })
    }

    fn mode(self) -> f64 {
        let (low, high) = self.support();
        min(max(floor((self.draws + 1.0) * ((self.successes + 1.0) / (self.population + 2.0))), low), high)
    }
}
