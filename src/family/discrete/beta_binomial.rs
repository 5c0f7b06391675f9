//! The beta-binomial distribution.

use crate::family::continuous::beta::BetaAt;
use crate::family::parts::counts::{Outline, log_short_sum, tails_from_log};
use crate::family::{Family, Moments, Source, Summary};
use crate::math::special::{LEAST_MARGIN, beta_quantile, cross_ratio_tails, through_scalar};
use crate::math::{
    Level, Real, Tails, count_peak, floor, gamma_peak, is_finite, ln, ln_1p, ln_add_exp, ln_ratio, max, min, sqrt,
    table_deviance,
};
use crate::numeric::{discrete_entropy, partial_entropy};

crate::family! {
    /// The beta-binomial distribution, with probability C(n, k) B(k + a, n − k + b) / B(a, b) for k = 0, …, n, where n
    /// is `total_count`, a is `concentration1` and b is `concentration0`.
    ///
    /// It matches `scipy.stats.betabinom(total_count, concentration1, concentration0)`.
    ///
    /// ```
    /// use ndprob::prelude::*;
    ///
    /// // With a flat prior every count is equally likely.
    /// let p: f64 = BetaBinomial::new(9, 1.0, 1.0)?.prob(3)?.item()?;
    /// assert!((p - 0.1).abs() < 1e-14);
    /// # Ok::<(), ndprob::Error>(())
    /// ```
    pub struct BetaBinomial;

    /// From the number of trials, and the pseudo-counts of successes and of failures.
    fn new(total_count: Count, concentration1: Positive, concentration0: Positive) -> BetaBinomialAt
    where concentration0: "small enough that the three parameters have a finite sum"
        if is_finite((total_count + concentration1 + concentration0) * 1.000_001);
    { BetaBinomialAt { trials: total_count, a: concentration1, b: concentration0 } }
}

#[derive(Clone, Copy)]
pub(super) struct BetaBinomialAt<R> {
    pub trials: R,
    pub a: R,
    pub b: R,
}

impl<R: Real> BetaBinomialAt<R> {
    #[inline(always)]
    fn prior(self) -> BetaAt<R> {
        BetaAt { a: self.a, b: self.b }
    }

    /// The distribution of the failures. Floats are densest near 0, so sums near the top use this.
    fn mirrored(self) -> Self {
        Self { a: self.b, b: self.a, ..self }
    }

    /// The same with tiny concentrations raised to a size that is still negligible, since subnormal arithmetic is slow.
    fn raised(self) -> Self {
        Self { a: max(self.a, R::of(1e-30)), b: max(self.b, R::of(1e-30)), ..self }
    }

    fn concentration(self) -> f64 {
        (self.a + self.b).get()
    }

    /// The variance over that of the binomial distribution with the same mean.
    fn inflation(self) -> f64 {
        1.0 + (self.trials.get() - 1.0).max(0.0) / (self.concentration() + 1.0)
    }

    fn outline(self) -> Outline {
        let (n, (p, q)) = (self.trials.get(), BetaAt { a: self.a.get(), b: self.b.get() }.mean_shares());
        let stddev = sqrt(n * p * q) * sqrt(self.inflation());
        Outline {
            mean: n * p,
            stddev,
            skewness: (q - p) * (1.0 + (n - 1.0) / (self.concentration() / 2.0 + 1.0)) / stddev,
        }
    }

    /// The log of the total probability of `count` values, from these successes and failures down, unless the sum is
    /// long. Either number may be too small to be found from the other.
    fn log_mass_below(self, [k, failures]: [f64; 2], count: f64) -> Option<R> {
        let Self { a, b, .. } = self;
        // The probability of k − 1 over that of k, as a quotient of two factors that cannot overflow.
        let step = |j: f64| (b + (failures + j)) / (failures + j + 1.0) / ((a + (k - j - 1.0)) / (k - j));
        let log_sum = log_short_sum(step, count)?;
        // Only a spike at the end, from a tiny concentration, makes the sum overflow.
        let (j, log_sum) = if is_finite(log_sum) { (0.0, log_sum) } else { (count - 1.0, R::of(0.0)) };
        Some(self.log_kernel_given([k - j, failures + j].map(R::of), self.peaks()) + self.log_normalizer() + log_sum)
    }

    /// The tails at a point with `below` values at or under it, and `above` over it.
    fn tails_between(self, below: f64, above: f64) -> Tails<R> {
        let Self { a, b, .. } = self;
        // A tiny concentration can put nearly all the mass on the side away from the mean.
        let away =
            |at: Self, count: f64, rest: f64| at.log_mass_below([count - 1.0, rest], count).filter(|&log| log < -0.1);
        if let Some(log) = away(self, below, above) {
            return tails_from_log(false, log);
        }
        if below.min(above) >= LEAST_MARGIN {
            return cross_ratio_tails([[a, b], [R::of(below), R::of(above)]]);
        }
        if let Some(log) = away(self.mirrored(), above, below) {
            return tails_from_log(true, log);
        }
        // The long side is the smaller. Its first values are summed, which leaves a table with large enough margins.
        let (upper, at, short) = if below < above { (true, self, below) } else { (false, self.mirrored(), above) };
        let beyond = self.trials.get() + 1.0 - LEAST_MARGIN;
        let far = cross_ratio_tails([[at.a, at.b], [LEAST_MARGIN, beyond].map(R::of)]).log_sf;
        let near = at.log_mass_below([LEAST_MARGIN - 1.0, beyond], LEAST_MARGIN - short);
        tails_from_log(upper, near.map_or(far, |near| ln_add_exp(near, far)))
    }

    #[inline(never)]
    fn summed_tails(self, k: f64) -> Tails<R> {
        let (below, above) = (k + 1.0, self.trials.get() - k);
        if self.a == self.b && below == above && !R::DUAL {
            return Tails::new(R::of(0.5), R::of(0.5));
        }
        if min(self.a, self.b) < 1e-200 {
            // The tail away from the spike is a share of the prior's total, times a factor that raising leaves alone.
            let (upper, raised) = (self.a < self.b, self.raised());
            let rarity = |Self { a, b, .. }| ln_ratio(a + b, if upper { a } else { b });
            let log_tail = raised.summed_tails(k).swapped_if(upper).log_cdf;
            return tails_from_log(upper, log_tail + rarity(raised) - rarity(self));
        }
        let (p, q) = BetaAt { a: self.a.get(), b: self.b.get() }.mean_shares();
        if (below - 0.5) * q > (above - 0.5) * p {
            self.mirrored().tails_between(above, below).swapped()
        } else {
            self.tails_between(below, above)
        }
    }

    #[inline(always)]
    fn peaks(self) -> [R; 2] {
        [gamma_peak(self.a), gamma_peak(self.b)]
    }

    /// [`log_kernel`](Family::log_kernel), given the failures and the [`peaks`](Self::peaks).
    #[inline(always)]
    fn log_kernel_given(self, [k, failures]: [R; 2], [peak_a, peak_b]: [R; 2]) -> R {
        let Self { a, b, .. } = self;
        // Each pair of peaks stays together, so that at the ends their steep slopes cancel exactly.
        let peaks = (peak_a - gamma_peak(k + a)) + (peak_b - gamma_peak(failures + b));
        peaks + count_peak(k) + count_peak(failures) - table_deviance([[k, failures], [a, b]])
    }
}

impl BetaBinomialAt<f64> {
    /// The log-probability, with all that does not depend on the count found once.
    #[inline]
    fn log_probs(self) -> impl Fn(f64) -> f64 {
        // Between the ends a tiny concentration matters only through the factor ab / (a + b).
        let raised = self.raised();
        let factor = |Self { a, b, .. }| ln(a.min(b)) - ln_1p(a.min(b) / a.max(b));
        let (peaks, shift) = (raised.peaks(), factor(self) - factor(raised));
        let normalizer = raised.log_normalizer() + shift;
        move |k| match k > 0.0 && k < self.trials {
            true => raised.log_kernel_given([k, self.trials - k], peaks) + normalizer,
            false => self.careful_log_prob(k),
        }
    }

    #[inline]
    fn summed_entropy(self) -> f64 {
        let (at, n) = (if self.b < self.a { self.mirrored() } else { self }, self.trials);
        if at.b >= 1.0 || n == 0.0 {
            let Outline { mean, stddev, .. } = at.outline();
            return discrete_entropy(&at.log_probs(), n, mean, stddev);
        }
        // There is a peak at each end.
        let down_from = |at: Self, k: f64| partial_entropy(&at.log_probs(), k, 0.0, k);
        down_from(at, floor(n / 2.0)) + down_from(at.mirrored(), n - floor(n / 2.0) - 1.0)
    }
}

impl<R: Real> Family<R> for BetaBinomialAt<R> {
    const DISCRETE: bool = true;
    const ITERATIVE: bool = true;
    const NORMALIZER_USES: &[&str] =
        &["total_count", "concentration1", "concentration0", "population", "successes", "failures"];

    #[inline(always)]
    fn support(self) -> (R, R) {
        (R::of(0.0), self.trials)
    }

    #[inline(always)]
    fn log_normalizer(self) -> R {
        let Self { trials, a, b } = self;
        gamma_peak(trials + (a + b)) - gamma_peak(a + b) - count_peak(trials)
    }

    #[inline(always)]
    fn log_kernel(self, k: R) -> R {
        self.log_kernel_given([k, self.trials - k], self.peaks())
    }

    fn tails(self, k: R) -> Tails<R> {
        let (trials, k) = (self.trials.get(), k.get());
        through_scalar(
            [self.a, self.b],
            |[a, b]| BetaBinomialAt { trials, a, b }.summed_tails(k),
            |[a, b]| BetaBinomialAt { trials: Real::of(trials), a, b }.summed_tails(k),
        )
    }

    fn quantile(self, level: Level<R>) -> R {
        let n = self.trials.get();
        if n < 100.0 {
            return self.outline().quantile(self, level);
        }
        // The beta distribution with the same mean and variance is worth its cost once the sums are long.
        let shrink = (n - 1.0) / n / (1.0 + self.concentration() / n);
        let [a, b] = [self.a, self.b].map(|shape| (shape.get() * shrink).max(f64::MIN_POSITIVE));
        self.search_quantile(level, n * beta_quantile(a, b, level.cast()).cdf)
    }

    #[inline(always)]
    fn draw(self, source: &mut impl Source<R>) -> R {
        let (success, failure) = self.prior().draw_shares(source);
        source.binomial(self.trials, success, failure)
    }

    fn entropy(self) -> R {
        let plain = BetaBinomialAt { trials: self.trials.get(), a: self.a.get(), b: self.b.get() };
        R::of(if R::DUAL { f64::NAN } else { plain.summed_entropy() })
    }

    fn mean(self) -> R {
        self.trials * (self.a / (self.a + self.b))
    }
}

impl Summary for BetaBinomialAt<f64> {
    fn moments(self) -> Moments {
        let (t, (p, q)) = (self.concentration(), self.prior().mean_shares());
        let variance = self.trials * p * q * self.inflation();
        let binomial_part = t / (t + 2.0) * ((t - 1.0) / (t + 3.0) - 6.0 * p * q * (t / (t + 3.0))) / variance;
        let beta_part = 6.0 * ((t + 1.0) / (t + 2.0) / (p * q) - 5.0 + 4.0 / (t + 2.0)) / (t + 3.0);
        self.outline().moments(variance, binomial_part + beta_part)
    }

    fn mode(self) -> f64 {
        min(floor((self.trials + 1.0) * self.prior().mode()), self.trials)
    }
}
