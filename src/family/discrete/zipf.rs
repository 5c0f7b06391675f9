//! Zipf's distribution.

use crate::family::parts::integrals::{count_entropy, is_within};
use crate::family::parts::power::moments_from_cumulant;
use crate::family::{Family, Moments, Source, Summary};
use crate::math::special::{in_scalar_code, ln_power_sum};
use crate::math::{Level, Real, Tails, exp, ln, ln_1p_over, ln_add_exp};
use crate::random::variates::PowerLaw;

crate::family! {
    /// Zipf's distribution, with probability in proportion to k^−power for k = 1, …, count.
    ///
    /// It matches `scipy.stats.zipfian(power, count)`.
    ///
    /// ```
    /// use ndprob::prelude::*;
    ///
    /// let below: f64 = Zipf::new(10.0, 1.2)?.cdf(3.0)?.item()?;
    /// assert!((below - 0.69005413).abs() < 1e-8);
    /// # Ok::<(), ndprob::Error>(())
    /// ```
    pub struct Zipf;

    /// From the number of ranks and the power.
    fn new(count: Count, power: NonNegative) -> ZipfAt
    where
        count: "from 1 to 1e15" if is_within(count, 1.0, 1e15);
        power: "at most 1000" if power <= 1e3;
    {
        ZipfAt { count, power }
    }
}

/// An infinite count gives the zeta distribution.
#[derive(Clone, Copy)]
pub(super) struct ZipfAt<R> {
    pub count: R,
    pub power: R,
}

fn ln_total<R: Real>([count, power]: [R; 2]) -> R {
    ln_power_sum(power, 1.0, count.get())
}

impl<R: Real> ZipfAt<R> {
    /// The logarithm of the mean of a power of the rank, or ∞.
    fn cumulant(self, order: f64) -> R {
        let diverges = self.count == f64::INFINITY && self.power <= order + 1.0;
        if diverges { R::of(f64::INFINITY) } else { ln_total([self.count, self.power - order]) + self.log_normalizer() }
    }
}

impl<R: Real> Family<R> for ZipfAt<R> {
    const DISCRETE: bool = true;
    const ITERATIVE: bool = true;
    const NORMALIZER_USES: &[&str] = &["count", "power"];

    #[inline(always)]
    fn support(self) -> (R, R) {
        (R::of(1.0), self.count)
    }

    #[inline(always)]
    fn log_normalizer(self) -> R {
        -in_scalar_code([self.count, self.power], ln_total, ln_total)
    }

    #[inline(always)]
    fn log_kernel(self, k: R) -> R {
        -self.power * ln(k)
    }

    fn tails(self, k: R) -> Tails<R> {
        Tails::from_logit(
            ln_power_sum(self.power, 1.0, k.get()) - ln_power_sum(self.power, k.get() + 1.0, self.count.get()),
        )
    }

    fn quantile(self, level: Level<R>) -> R {
        // The sum above k is close to the integral from k + ½.
        let (lean, above) = (1.0 - self.power.get(), (level.log_sf() - self.log_normalizer()).get());
        let top = lean * ln(self.count.get() + 0.5);
        let ln_k = if lean < 0.0 {
            ln_add_exp(top, above + ln(-lean)) / lean
        } else {
            ln(self.count.get() + 0.5) - exp(above - top) * ln_1p_over(-lean * exp(above - top))
        };
        self.search_quantile(level, exp(ln_k))
    }

    #[inline(always)]
    fn draw(self, source: &mut impl Source<R>) -> R {
        source.variate::<PowerLaw>([self.count, self.power, self.power])
    }

    fn entropy(self) -> R {
        let normalizer = self.log_normalizer();
        count_entropy(&|k| self.log_kernel(R::of(k)) + normalizer, [1.0, self.count.get()], [1.0, 1e3], self.power)
    }

    fn mean(self) -> R {
        exp(self.cumulant(1.0))
    }
}

impl Summary for ZipfAt<f64> {
    fn moments(self) -> Moments {
        let normalizer = self.log_normalizer();
        if self.power > 12.0 || self.count < 100.0 {
            // Nearly all the mass may be on the first rank, and then raw moments would cancel.
            let ranks = || (1..=2000).map(f64::from).take_while(|&k| k <= self.count);
            return Moments::numeric(&|f| ranks().map(|k| f(k - 1.0) * exp(self.log_kernel(k) + normalizer)).sum())
                .affine(1.0, 1.0)
                .unless_constant();
        }
        let moments = moments_from_cumulant(1.0, &|order| self.cumulant(order));
        if self.count == f64::INFINITY { moments.finite_below(self.power - 1.0) } else { moments }
    }

    fn mode(self) -> f64 {
        1.0
    }
}
