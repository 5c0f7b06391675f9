//! The Kumaraswamy distribution.

use crate::family::parts::power::exponential_moments;
use crate::family::parts::range::unless_tiny;
use crate::family::{Family, Moments, Source, Summary, rescue};
use crate::math::special::{digamma, ln_beta};
use crate::math::{EULER_GAMMA, Level, Real, Tails, exp, ln, ln_1m_exp, ln_1p, one_minus, recip, weighted};
use std::f64::consts::PI;

crate::family! {
    /// The Kumaraswamy distribution, with density a b x^(a−1) (1 − x^a)^(b−1) on [0, 1], where a is `concentration1` and b is
    /// `concentration0`.
    ///
    /// SciPy has none; x^a follows `scipy.stats.beta(1, b)`.
    ///
    /// ```
    /// use ndprob::prelude::*;
    ///
    /// assert_eq!(Kumaraswamy::new(1.0, 1.0)?.log_prob(0.3)?.item()?, 0.0);
    /// # Ok::<(), ndprob::Error>(())
    /// ```
    pub struct Kumaraswamy;

    /// From the two shapes.
    fn new(concentration1: Positive, concentration0: Positive) -> KumaraswamyAt {
        KumaraswamyAt { a: concentration1, b: concentration0 }
    }
}

#[derive(Clone, Copy)]
struct KumaraswamyAt<R> {
    a: R,
    b: R,
}

impl<R: Real> KumaraswamyAt<R> {
    /// ln(1 − x^a).
    #[inline(always)]
    fn ln_rest(self, x: R) -> R {
        rescue(ln_1m_exp(-unless_tiny(-self.a * ln(x))), || ln(self.a) + ln(-ln(x)))
    }

    /// ln x^a, at the point with this cumulative hazard.
    #[inline(always)]
    fn ln_power(self, hazard: R, log_hazard: impl FnOnce() -> R) -> R {
        let quick = ln_1m_exp(-unless_tiny(unless_tiny(hazard) / self.b));
        rescue(quick, || {
            let log = log_hazard() - ln(self.b);
            if log < -46.0 { log } else { ln_1m_exp(-exp(log)) }
        })
    }
}

impl<R: Real> Family<R> for KumaraswamyAt<R> {
    const NORMALIZER_USES: &[&str] = &["concentration1", "concentration0"];

    #[inline(always)]
    fn support(self) -> (R, R) {
        (R::of(0.0), R::of(1.0))
    }

    #[inline(always)]
    fn log_normalizer(self) -> R {
        ln(self.a) + ln(self.b)
    }

    #[inline(always)]
    fn log_kernel(self, x: R) -> R {
        weighted(self.a - 1.0, ln(x)) + weighted(self.b - 1.0, self.ln_rest(x))
    }

    #[inline(always)]
    fn tails(self, x: R) -> Tails<R> {
        let depth = -self.ln_rest(x);
        let log_hazard = ln(self.b) + if depth < 1e-20 { self.a * ln(x) } else { ln(depth) };
        Tails::from_hazard(rescue(self.b * unless_tiny(depth), || exp(log_hazard)), log_hazard)
    }

    #[inline(always)]
    fn quantile(self, level: Level<R>) -> R {
        exp(self.ln_power(-level.log_sf(), || level.log_hazard()) / self.a)
    }

    #[inline(always)]
    fn draw(self, source: &mut impl Source<R>) -> R {
        let hazard = source.exponential();
        exp(self.ln_power(hazard, || ln(hazard)) / self.a)
    }

    #[inline(always)]
    fn entropy(self) -> R {
        let harmonic = if self.b < 1e-6 {
            self.b * (-self.b * ZETA_3 + PI * PI / 6.0)
        } else {
            digamma(self.b + 1.0) + EULER_GAMMA
        };
        one_minus(recip(self.b)) + harmonic - harmonic / self.a - self.log_normalizer()
    }

    fn mean(self) -> R {
        self.b * exp(ln_beta(recip(self.a) + 1.0, self.b))
    }
}

const ZETA_3: f64 = 1.202_056_903_159_594_2;

impl Summary for KumaraswamyAt<f64> {
    #[inline]
    fn moments(self) -> Moments {
        let cumulant = |t: f64| ln(self.b) + ln_beta(1.0 + t, self.b);
        exponential_moments(1.0 / self.a, &cumulant, &|level| self.ln_power(-level.log_sf(), || level.log_hazard()))
    }

    fn mode(self) -> f64 {
        let Self { a, b } = self;
        if a > 1.0 && b > 1.0 { exp(-ln_1p((b - 1.0) * (a / (a - 1.0))) / a) } else { f64::from(a > b) }
    }
}
