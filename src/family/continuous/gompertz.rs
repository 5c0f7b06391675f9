//! The Gompertz distribution.

use crate::family::parts::range::{tails_of_hazard, unless_tiny};
use crate::family::{Family, Moments, Source, Summary, rescue};
use crate::math::special::gamma_tails;
use crate::math::{Level, Real, Tails, exp, exp_m1, ln, ln_1p, ln_1p_ratio, one_minus};
use crate::numeric::expectation;

crate::family! {
    /// The Gompertz distribution, with the cumulative hazard concentration · (exp(rate · x) − 1) for x ≥ 0.
    ///
    /// It matches `scipy.stats.gompertz(concentration, scale=1 / rate)`.
    ///
    /// ```
    /// use ndprob::prelude::*;
    ///
    /// let below: f64 = Gompertz::new(0.5, 2.0)?.cdf(0.4)?.item()?;
    /// assert!((below - 0.45815238).abs() < 1e-8);
    /// # Ok::<(), ndprob::Error>(())
    /// ```
    pub struct Gompertz;

    /// From the concentration, and the rate at which the hazard grows.
    fn new(concentration: Moderate, rate: Positive) -> GompertzAt {
        GompertzAt { concentration, rate }
    }
}

#[derive(Clone, Copy)]
struct GompertzAt<R> {
    concentration: R,
    rate: R,
}

impl<R: Real> GompertzAt<R> {
    /// The value with this cumulative hazard.
    #[inline(always)]
    fn value(self, hazard: R, log_hazard: impl FnOnce() -> R) -> R {
        let growth = ln_1p_ratio(unless_tiny(hazard), self.concentration);
        rescue(unless_tiny(growth) / self.rate, || {
            if growth >= R::TINY { growth / self.rate } else { exp(log_hazard() - self.log_normalizer()) }
        })
    }

    /// The mean at a rate of 1.
    fn standard_mean(self) -> R {
        scaled_exponential_integral(self.concentration)
    }
}

/// `eˣ E₁(x)`. E₁(x) is the limit of Q(a, x) / a.
fn scaled_exponential_integral<R: Real>(x: R) -> R {
    const SHAPE: f64 = 1e-20;
    if x > 500.0 {
        (1..8).rev().fold(R::of(1.0), |rest, n| one_minus(rest * f64::from(n) / x)) / x
    } else {
        exp(gamma_tails(R::of(SHAPE), x, ln(x)).log_sf + x) / SHAPE
    }
}

impl<R: Real> Family<R> for GompertzAt<R> {
    const NORMALIZER_USES: &[&str] = &["concentration", "rate"];

    #[inline(always)]
    fn support(self) -> (R, R) {
        (R::of(0.0), R::of(f64::INFINITY))
    }

    #[inline(always)]
    fn log_normalizer(self) -> R {
        ln(self.concentration) + ln(self.rate)
    }

    #[inline(always)]
    fn log_kernel(self, x: R) -> R {
        let hazard = self.pivot(x);
        if hazard > R::HUGE { -hazard } else { self.rate * x - hazard }
    }

    #[inline(always)]
    fn tails(self, x: R) -> Tails<R> {
        tails_of_hazard(self.concentration, exp_m1(self.rate * x), || ln(x) + self.log_normalizer())
    }

    #[inline(always)]
    fn quantile(self, level: Level<R>) -> R {
        self.value(-level.log_sf(), || level.log_hazard())
    }

    #[inline(always)]
    fn draw(self, source: &mut impl Source<R>) -> R {
        let hazard = source.exponential();
        self.value(hazard, || ln(hazard))
    }

    #[inline(always)]
    fn pivot(self, x: R) -> R {
        self.concentration * exp_m1(self.rate * x)
    }

    #[inline(always)]
    fn entropy(self) -> R {
        if const { R::LANE } { R::of(f64::NAN) } else { one_minus(self.standard_mean()) - self.log_normalizer() }
    }

    fn mean(self) -> R {
        self.standard_mean() / self.rate
    }
}

impl Summary for GompertzAt<f64> {
    fn moments(self) -> Moments {
        let quantile = |level: Level<f64>| ln_1p(-level.log_sf() / self.concentration);
        Moments::numeric(&|f| expectation(&quantile, f)).affine(0.0, 1.0 / self.rate)
    }

    fn mode(self) -> f64 {
        (-ln(self.concentration)).max(0.0) / self.rate
    }
}
