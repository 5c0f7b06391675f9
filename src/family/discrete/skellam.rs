//! The Skellam distribution.

use super::poisson::PoissonAt;
use crate::family::parts::counts::{Outline, likeliest};
use crate::family::parts::noncentral::NoncentralGamma;
use crate::family::{Family, Moments, Source, Summary};
use crate::math::{Level, Real, Tails, exp, floor, ln, sqrt};

crate::family! {
    /// The Skellam distribution: that of the difference of two Poisson counts.
    ///
    /// It matches `scipy.stats.skellam(rate1, rate2)`.
    ///
    /// ```
    /// use ndprob::prelude::*;
    ///
    /// let below: f64 = Skellam::new(3.0, 1.5)?.cdf(2.0)?.item()?;
    /// assert!((below - 0.69456149).abs() < 1e-8);
    /// # Ok::<(), ndprob::Error>(())
    /// ```
    pub struct Skellam;

    /// From the means of the count that is added and of the one that is subtracted.
    fn new(rate1: NonNegative, rate2: NonNegative) -> SkellamAt
    where
        rate1: "at most 1e9" if rate1 <= 1e9;
        rate2: "at most 1e9" if rate2 <= 1e9;
    {
        SkellamAt { added: rate1, taken: rate2 }
    }
}

#[derive(Clone, Copy)]
struct SkellamAt<R> {
    added: R,
    taken: R,
}

impl<R: Real> SkellamAt<R> {
    /// The distribution of minus the value.
    fn mirrored(self) -> Self {
        Self { added: self.taken, taken: self.added }
    }

    /// For k ≥ 0, the time until the first count passes the second by k + 1, if it were to go on at a rate of 1.
    fn passage(self, k: R) -> NoncentralGamma<R> {
        NoncentralGamma { shape: k + 1.0, mean: self.taken }
    }

    fn outline(self) -> Outline {
        let (mean, variance) = (self.mean().get(), (self.added + self.taken).get());
        Outline { mean, stddev: sqrt(variance), skewness: mean / variance / sqrt(variance) }
    }
}

impl<R: Real> Family<R> for SkellamAt<R> {
    const DISCRETE: bool = true;
    const ITERATIVE: bool = true;

    #[inline(always)]
    fn support(self) -> (R, R) {
        (
            R::of(if self.taken > 0.0 { f64::NEG_INFINITY } else { 0.0 }),
            R::of(if self.added > 0.0 { f64::INFINITY } else { 0.0 }),
        )
    }

    #[inline(always)]
    fn log_kernel(self, x: R) -> R {
        if const { R::LANE } { R::of(f64::NAN) } else { self.careful_log_prob(x) }
    }

    fn careful_log_prob(self, k: R) -> R {
        let (at, k) = if k < 0.0 { (self.mirrored(), -k) } else { (self, k) };
        at.passage(k)
            .log_mixture(at.added, &|j| PoissonAt { rate: at.added, ln_rate: ln(at.added) }.careful_log_prob(k + j))
    }

    fn tails(self, k: R) -> Tails<R> {
        let (at, gap) = if k < 0.0 { (self.mirrored(), -k - 1.0) } else { (self, k) };
        at.passage(gap).tails(at.added, ln(at.added)).swapped_if(k >= 0.0)
    }

    fn quantile(self, level: Level<R>) -> R {
        self.outline().quantile(self, level)
    }

    #[inline(always)]
    fn draw(self, source: &mut impl Source<R>) -> R {
        source.poisson(self.added) - source.poisson(self.taken)
    }

    fn entropy(self) -> R {
        let Outline { mean, stddev, .. } = self.outline();
        let step = floor(stddev / 3.0).max(1.0);
        let reach = ((12.0 * stddev + 20.0) / step) as i32;
        let logs = (-reach..=reach).map(|n| self.careful_log_prob(R::of(floor(mean) + f64::from(n) * step)));
        logs.filter(|&log| log > -745.0).fold(R::of(0.0), |sum, log| sum - exp(log) * log * step)
    }

    fn mean(self) -> R {
        self.added - self.taken
    }
}

impl Summary for SkellamAt<f64> {
    fn moments(self) -> Moments {
        self.outline().moments(self.added + self.taken, 1.0 / (self.added + self.taken))
    }

    fn mode(self) -> f64 {
        likeliest(self, floor(self.mean()))
    }
}
