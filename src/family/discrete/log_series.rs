//! Fisher's logarithmic series distribution.

use crate::family::parts::counts::tails_from_log;
use crate::family::parts::integrals::{count_entropy, is_within};
use crate::family::parts::power::moments_from_cumulant;
use crate::family::{Chance, Family, Moments, Source, Summary};
use crate::math::special::beta_tails;
use crate::math::{Level, Real, Tails, exp, floor, ln, ln_1m_exp, ln_1p, one_minus};

crate::family! {
    /// Fisher's logarithmic series distribution, with probability in proportion to probs^k / k for k = 1, 2, ….
    ///
    /// It matches `scipy.stats.logser(probs)`.
    ///
    /// ```
    /// use ndprob::prelude::*;
    ///
    /// let below: f64 = LogSeries::new(0.7)?.cdf(2.0)?.item()?;
    /// assert!((below - 0.78490145).abs() < 1e-8);
    /// # Ok::<(), ndprob::Error>(())
    /// ```
    pub struct LogSeries;

    /// From the ratio that the probabilities tend to.
    fn new(probs: Probability) -> LogSeriesAt
    where
        probs: "at least 1e-30, and below 1" if is_within(probs, 1e-30, 1.0) && probs < 1.0;
    {
        LogSeriesAt { probs }
    }
}

#[derive(Clone, Copy)]
struct LogSeriesAt<R> {
    probs: R,
}

impl<R: Real> LogSeriesAt<R> {
    /// The sum of the series.
    #[inline(always)]
    fn total(self) -> R {
        -ln_1p(-self.probs)
    }
}

impl<R: Real> Family<R> for LogSeriesAt<R> {
    const DISCRETE: bool = true;
    const ITERATIVE: bool = true;
    const NORMALIZER_USES: &[&str] = &["probs"];

    #[inline(always)]
    fn support(self) -> (R, R) {
        (R::of(1.0), R::of(f64::INFINITY))
    }

    #[inline(always)]
    fn log_normalizer(self) -> R {
        ln(self.probs / self.total())
    }

    #[inline(always)]
    fn log_kernel(self, k: R) -> R {
        (k - 1.0) * ln(self.probs) - ln(k)
    }

    fn tails(self, k: R) -> Tails<R> {
        // The rest of the series is the limit of an incomplete beta function, as its second shape tends to 0.
        const SHAPE: f64 = 1e-20;
        let rest = beta_tails(k + 1.0, R::of(SHAPE), Chance::from_probs(self.probs).as_tails());
        tails_from_log(true, rest.log_cdf - ln(self.total() * SHAPE))
    }

    fn quantile(self, level: Level<R>) -> R {
        let (scale, total) = (-1.0 / ln(self.probs.get()), self.total().get());
        let depth = -level.log_sf().get() - ln(total);
        self.search_quantile(
            level,
            if depth > 2.0 { scale * (depth - ln(depth)) } else { 0.6 * exp(level.cdf().get() * total) },
        )
    }

    /// A geometric count whose ratio is random (Kemp, 1981).
    #[inline(always)]
    fn draw(self, source: &mut impl Source<R>) -> R {
        let ln_ratio = ln_1m_exp(-self.total() * source.uniform());
        floor(-source.exponential() / ln_ratio) + 1.0
    }

    fn entropy(self) -> R {
        count_entropy(&|k| self.careful_log_prob(R::of(k)), [1.0, f64::INFINITY], [1.0, 1e3], R::of(1.0))
    }

    fn mean(self) -> R {
        self.probs / one_minus(self.probs) / self.total()
    }
}

impl Summary for LogSeriesAt<f64> {
    fn moments(self) -> Moments {
        let (p, q) = (self.probs, 1.0 - self.probs);
        if p < 0.3 {
            // Nearly all the mass may be on 1, and then raw moments would cancel.
            return Moments::numeric(&|f| {
                (1..60).map(f64::from).map(|k| f(k - 1.0) * exp(self.careful_log_prob(k))).sum()
            })
            .affine(1.0, 1.0);
        }
        let raw = [1.0, 1.0 / q, (1.0 + p) / q / q, (1.0 + p * (4.0 + p)) / q / q / q];
        moments_from_cumulant(1.0, &|order| ln(self.mean() * raw[order as usize - 1]))
    }

    fn mode(self) -> f64 {
        1.0
    }
}
