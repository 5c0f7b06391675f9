//! Consul's generalised Poisson distribution.

use crate::family::parts::counts::{Outline, likeliest, summed_tails};
use crate::family::parts::integrals::count_entropy;
use crate::family::{Family, Moments, Source, Summary};
use crate::math::{Level, Real, Tails, floor, ln_1p_ratio, one_minus, poisson_log_prob, sqrt, square};
use crate::numeric::{Around, summit};
use crate::random::variates::Progeny;

crate::family! {
    /// Consul's generalised Poisson distribution, with probability rate · m^(k − 1) exp(−m) / k! for k = 0, 1, …, where
    /// m = rate + dispersion · k.
    ///
    /// ```
    /// use ndprob::prelude::*;
    ///
    /// let below: f64 = GeneralizedPoisson::new(3.0, 0.3)?.cdf(4.0)?.item()?;
    /// assert!((below - 0.60079845).abs() < 1e-8);
    /// # Ok::<(), ndprob::Error>(())
    /// ```
    pub struct GeneralizedPoisson;

    /// From the rate and the dispersion, which is 0 for a Poisson distribution.
    fn new(rate: Moderate, dispersion: Probability) -> GeneralizedPoissonAt
    where
        dispersion: "at most 0.999" if dispersion <= 0.999_000_1;
        rate: "such that the mean is at most 1e9" if rate <= one_minus(dispersion) * 1e9;
    {
        GeneralizedPoissonAt { rate, dispersion }
    }
}

#[derive(Clone, Copy)]
struct GeneralizedPoissonAt<R> {
    rate: R,
    dispersion: R,
}

impl<R: Real> GeneralizedPoissonAt<R> {
    fn outline(self) -> Outline {
        let (rate, rest) = (self.rate.get(), 1.0 - self.dispersion.get());
        Outline {
            mean: rate / rest,
            stddev: sqrt(rate / rest) / rest,
            skewness: (3.0 - 2.0 * rest) / sqrt(rate * rest),
        }
    }
}

impl<R: Real> Family<R> for GeneralizedPoissonAt<R> {
    const DISCRETE: bool = true;
    const ITERATIVE: bool = true;

    #[inline(always)]
    fn support(self) -> (R, R) {
        (R::of(0.0), R::of(f64::INFINITY))
    }

    #[inline(always)]
    fn log_kernel(self, k: R) -> R {
        poisson_log_prob(k, self.rate + self.dispersion * k) - ln_1p_ratio(self.dispersion * k, self.rate)
    }

    fn tails(self, k: R) -> Tails<R> {
        summed_tails(&|k| self.log_kernel(R::of(k)), k.get(), k >= floor(self.mean()))
    }

    fn quantile(self, level: Level<R>) -> R {
        self.outline().quantile(self, level)
    }

    #[inline(always)]
    fn draw(self, source: &mut impl Source<R>) -> R {
        source.variate::<Progeny>([self.rate, self.dispersion, self.dispersion])
    }

    fn entropy(self) -> R {
        let Outline { mean, stddev, .. } = self.outline();
        count_entropy(&|k| self.log_kernel(R::of(k)), [0.0, f64::INFINITY], [mean, stddev], R::of(1.0))
    }

    fn mean(self) -> R {
        self.rate / one_minus(self.dispersion)
    }
}

impl Summary for GeneralizedPoissonAt<f64> {
    fn moments(self) -> Moments {
        let (outline, d) = (self.outline(), self.dispersion);
        outline.moments(square(outline.stddev), (1.0 + d * (8.0 + 6.0 * d)) / (self.rate * (1.0 - d)))
    }

    fn mode(self) -> f64 {
        let Outline { mean, stddev, .. } = self.outline();
        likeliest(self, floor(summit(&|k| self.log_kernel(k), Around::new(mean, stddev).within(1.0, f64::INFINITY))))
    }
}
