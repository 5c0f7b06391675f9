//! The discrete Laplace distribution.

use crate::family::{Family, Moments, Source, Summary};
use crate::math::{Level, Real, Tails, abs, exp, floor, ln_1m_exp, ln_1p, min, recip, select, sinh, square};

crate::family! {
    /// The discrete Laplace distribution, with probability in proportion to exp(−|k − loc| / scale) on all whole
    /// numbers.
    ///
    /// It matches `scipy.stats.dlaplace(1 / scale, loc)`.
    ///
    /// ```
    /// use ndprob::prelude::*;
    ///
    /// let below: f64 = DiscreteLaplace::new(1.0, 2.0)?.cdf(3.0)?.item()?;
    /// assert!((below - 0.86111055).abs() < 1e-8);
    /// # Ok::<(), ndprob::Error>(())
    /// ```
    pub struct DiscreteLaplace;

    /// From the centre and the scale.
    fn new(loc: Integer, scale: Moderate) -> DiscreteLaplaceAt {
        DiscreteLaplaceAt { loc, scale }
    }
}

#[derive(Clone, Copy)]
struct DiscreteLaplaceAt<R> {
    loc: R,
    scale: R,
}

impl<R: Real> DiscreteLaplaceAt<R> {
    /// Minus the logarithm of the chance of `loc` or more.
    #[inline(always)]
    fn depth(self) -> R {
        ln_1p(exp(-recip(self.scale)))
    }
}

impl<R: Real> Family<R> for DiscreteLaplaceAt<R> {
    const DISCRETE: bool = true;
    const NORMALIZER_USES: &[&str] = &["scale"];

    #[inline(always)]
    fn log_normalizer(self) -> R {
        ln_1m_exp(-recip(self.scale)) - self.depth()
    }

    #[inline(always)]
    fn log_kernel(self, k: R) -> R {
        -abs(k - self.loc) / self.scale
    }

    #[inline(always)]
    fn tails(self, k: R) -> Tails<R> {
        let log = -select(k >= self.loc, k - self.loc + 1.0, self.loc - k) / self.scale - self.depth();
        Tails::from_smaller(k >= self.loc, exp(log), log)
    }

    #[inline(always)]
    fn quantile(self, level: Level<R>) -> R {
        self.loc + level.signed(floor(-self.scale * (level.ln_smaller() + self.depth())))
    }

    #[inline(always)]
    fn draw(self, source: &mut impl Source<R>) -> R {
        self.loc + (floor(source.exponential() * self.scale) - floor(source.exponential() * self.scale))
    }

    #[inline(always)]
    fn entropy(self) -> R {
        recip(self.scale * sinh(min(recip(self.scale), R::of(80.0)))) - self.log_normalizer()
    }

    fn mean(self) -> R {
        self.loc
    }
}

impl Summary for DiscreteLaplaceAt<f64> {
    fn moments(self) -> Moments {
        let precision = 2.0 * square(sinh(0.5 / self.scale));
        Moments::new(self.loc, 1.0 / precision, 0.0, 3.0 + precision)
    }

    fn mode(self) -> f64 {
        self.loc
    }
}
